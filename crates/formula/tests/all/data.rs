//! Formulas bound to a table: columns, parameters and slips.

use downslope_formula::{Error, Formula, Scope};

/// The columns and the parameters of a fit, as "y x: a b".
fn reading(text: &str, columns: &str, given: &[&str]) -> Result<String, Error> {
    let columns: Vec<String> = columns.split(',').map(String::from).collect();
    let scope = Scope { columns: Some(&columns), given, fit: true, ..Scope::default() };
    let formula = Formula::parse(text)?.bind(&scope)?;
    let used: Vec<&str> = formula.columns.iter().map(|&place| &*columns[place]).collect();
    Ok(format!("{}: {}", used.join(" "), formula.variables.join(" ")))
}

#[test]
fn names_are_columns_or_parameters() {
    let cases = [
        ("y ~ a*x + b", "x,y", "y x: a b"),
        ("log(y) ~ a*x", "x,y", "y x: a"),
        ("y = a*x", "x,y", "y x: a"),
        ("`Count (n)` ~ a*`Time (s)`", "Time (s),Count (n)", "Count (n) Time (s): a"),
        ("$2 ~ a*$1", "p,q", "q p: a"),
        ("peak(a, m) = a*exp(-(x - m)^2); y ~ peak(a1, m1) + c", "x,y", "y x: a1 m1 c"),
        ("y ~ a*e^(k*x)", "x,y", "y x: a k"),
        ("y ~ d*x^3 + e*x^4", "x,y", "y x: d e"),
        ("y ~ a*e + pi", "e,y", "y e: a"),
        ("y ~ a*pi", "pi,y", "y pi: a"),
        ("signal ~ a*TIME", "Time,Signal", "Signal Time: a"),
        ("y ~ a*x", "X,Y", "Y X: a"),
        ("y ~ a*exp(-t/T)", "t,y", "y t: a T"),
        ("y ~ v*x/(k + x)", "x,y,K", "y x: v k"),
        ("y ~ a*(time - time0)", "time,y", "y time: a time0"),
        ("y ~ a*(x - cx)^2", "x,y", "y x: a cx"),
        ("y ~ b10*x10 + b11*x11", "x10,x11,y", "y x10 x11: b10 b11"),
        ("y ~ c", "y", "y: c"),
        ("y ~ a*(x - mean(x)) + b", "x,y", "y x: a b"),
    ];
    for (text, columns, want) in cases {
        assert_eq!(
            reading(text, columns, &[]).unwrap_or_else(|error| error.to_string()),
            want,
            "{text}"
        );
    }
}

#[test]
fn slips_are_refused_unless_the_name_has_a_start() {
    let cases: [(&str, &str, &str, &[&str]); 7] = [
        ("y ~ a*exp(-tmie/k) + b*time", "time,y", "did you mean time?", &["tmie"]),
        ("y ~ a*tim", "time,y", "did you mean time?", &["a", "tim"]),
        ("y ~ ax^2 + b*x", "x,y", "did you mean a*x?", &["ax"]),
        ("y ~ mx + c", "x,y", "did you mean m*x?", &["mx", "c"]),
        ("y ~ a*exp(-kx) + b*x", "x,y", "did you mean k*x?", &["kx"]),
        ("y ~ a*t + b", "x,y", "uses no column", &["a", "t", "b"]),
        ("y ~ ax² + b*x + c", "x,y", "did you mean a*x?", &["ax"]),
    ];
    for (text, columns, advice, given) in cases {
        let error = reading(text, columns, &[]).expect_err(text).to_string();
        assert!(error.contains(advice), "{text}: {error}");
        assert!(
            error.contains(&format!("the columns are {}", columns.replace(',', ", "))),
            "{error}"
        );
        assert!(reading(text, columns, given).is_ok(), "{text}");
    }
}

#[test]
fn a_fit_that_cannot_be_read_is_refused() {
    let cases = [
        ("y ~ e^x + e*x", "x,y", "both the base of a power and a parameter"),
        ("a*x + b", "x,y", "response ~ model"),
        ("z ~ a*x", "x,y", "the response `z` is not a column"),
        ("y ~ a*`Tme (s)`", "Time (s),y", "did you mean `Time (s)`?"),
        ("y ~ a*$3", "x,y", "`$3` is not a column"),
        ("y ~ a*$0", "x,y", "`$0` is not a column"),
        ("y ~ a*time", "Time,TIME,y", "matches several columns"),
    ];
    for (text, columns, words) in cases {
        let error = reading(text, columns, &[]).expect_err(text).to_string();
        assert!(error.contains(words), "{text}: {error}");
    }
}

#[test]
fn a_column_outside_a_sum_is_refused_in_a_loss() {
    let columns = ["x".to_string()];
    let bind =
        |text| Formula::parse(text)?.bind(&Scope { columns: Some(&columns), ..Scope::default() });
    assert!(bind("(a - x)^2").unwrap_err().to_string().contains("inside `sum(...)`"));
    let formula = bind("sum(log(x - a))").unwrap();
    let blame = formula.blame(&[2.0], &[&[5.0, 3.0, 1.0]], 3).unwrap();
    assert_eq!(blame, ("`log(x - a)` is undefined (it is log(-1))".into(), Some(2)));
}
