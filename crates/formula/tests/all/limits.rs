//! Huge formulas are refused or handled, on a small stack.

use downslope_formula::{Algebra, Formula, Scope, TooLarge, limits};

use crate::common::{read, try_read};

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

fn repeated(count: usize, piece: impl Fn(usize) -> String) -> String {
    (1..=count).map(piece).collect()
}

const NESTS: [(&str, &str); 9] = [
    ("(", ")"),
    ("sin(", ")"),
    ("-", ""),
    ("x^", ""),
    ("√", ""),
    ("if(x < 1, x, ", ")"),
    ("1 + x/(", ")"),
    ("sum(i = 1..1, ", ")"),
    ("max(x, ", ")"),
];

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_past_it() {
    on_small_stack(|| {
        for (before, after) in NESTS {
            let nested = |depth| format!("{}x{}", before.repeat(depth), after.repeat(depth));
            let formula = read(&nested(limits::NESTING));
            formula.rewritten();
            let mut algebra = Algebra::new(&formula, &[]);
            let slope = algebra.slope(algebra.body(), 0).unwrap();
            read(&algebra.text(slope));
            assert!(try_read(&nested(100_000)).unwrap_err().message.contains("nested"), "{before}");
        }
    });
}

#[test]
fn formulas_past_a_limit_are_refused() {
    on_small_stack(|| {
        let calls = |count, body: &str| {
            let line = |k| format!("f{k}(x) = {}; ", body.replace('F', &format!("f{}", k - 1)));
            format!("f0(x) = x + 1; {}f{count}(x)", repeated(count, line))
        };
        let cases = [
            ("x+".repeat(limits::TEXT), "bytes"),
            (calls(60, "F(F(x))"), "operations"),
            (calls(5000, "F(x)"), "levels"),
            (calls(5000, "sum(i = 1..1, w[F(1)])"), "levels"),
            ("sum(i = 1..1e14, w[i])".into(), "operations"),
            ("sum(i = 1..9999, sum(j = 1..9999, w[i, j]))".into(), "operations"),
            (format!("sum(i = 1..900000, {})", "x".repeat(1 << 20)), "operations"),
            (format!("f({}z) = 1; f(1)", repeated(100_000, |k| format!("a{k}, "))), "parameters"),
        ];
        for (text, words) in cases {
            let error = try_read(&text).unwrap_err();
            assert!(error.message.contains(words) && error.to_string().len() < 1000, "{error}");
        }
    });
}

#[test]
fn many_names_and_definitions_are_handled() {
    on_small_stack(|| {
        const MANY: usize = 50_000;
        let cases = [
            (
                format!(
                    "u0 = x; {}u{MANY}",
                    repeated(MANY, |k| format!("u{k} = u{} + qq(x); ", k - 1))
                ),
                2,
            ),
            (
                format!(
                    "u0 = x; {}u{MANY}",
                    repeated(MANY, |k| format!("u{k} = log(u{} + {k}); ", k - 1))
                ),
                1,
            ),
            (
                format!(
                    "u0 = x; {}u60",
                    repeated(60, |k| format!("u{k} = u{0} + u{0}/exp(u{0}); ", k - 1))
                ),
                1,
            ),
            (repeated(MANY, |k| format!("+w{k}(x)")), MANY + 1),
        ];
        for (text, variables) in cases {
            let formula = read(&text);
            assert_eq!(formula.variables.len(), variables);
            assert!(formula.rewritten().graph.len() < 10 * formula.graph.len());
            let mut algebra = Algebra::new(&formula, &[]);
            let slope = algebra.gradient(algebra.body()).unwrap()[0];
            assert!(algebra.text(slope).len() < 30 * text.len());
        }
    });
}

#[test]
fn many_names_bind_to_many_columns() {
    let mut columns: Vec<String> = (1..=10_000).map(|k| format!("x{k}")).collect();
    columns.push("y".into());
    let text = format!("y ~ c{}", repeated(10_000, |k| format!(" + beta{k}*(x{k} - cx{k})")));
    let scope = Scope { columns: Some(&columns), fit: true, ..Scope::default() };
    let formula = Formula::parse(&text).unwrap().bind(&scope).unwrap();
    assert_eq!((formula.variables.len(), formula.columns.len()), (20_001, 10_001));
}

#[test]
fn a_derivative_too_large_to_write_is_refused() {
    let mut algebra = Algebra::new(&read(&repeated(20_000, |k| format!("(x + {k})"))), &[]);
    assert_eq!(algebra.slope(algebra.body(), 0), Err(TooLarge));
}
