//! The named shapes, and indices that are names.

use downslope_formula::syntax::SHAPES;
use downslope_formula::{Formula, Scope};

use crate::common::{is_close, read, try_read, value};

#[test]
fn each_shape_has_the_landmarks_that_its_arguments_name() {
    let e = std::f64::consts::E;
    let cases = [
        ("gauss(7, 3, 5, 2)", 3.0 / e.sqrt()),
        ("lorentz(7, 3, 5, 2)", 1.5),
        ("pseudovoigt(7, 3, 5, 2, 0.3)", 1.5),
        ("pseudovoigt(9, 5, 5, 2, 1)", 1.0),
        ("lognormal(5*exp(2), 3, 5, 2)", 3.0 / e.sqrt()),
        ("logistic(5 + log(3)/2, 4, 5, 2)", 3.0),
        ("gompertz(5.5, 3, 5, 2)", 3.0 * (-1.0 / e).exp()),
        ("hill(10, 5, 5, 2)", 4.0),
        ("hill(0, 5, 5, 2) + hill(0, 7, 5, -2)", 7.0),
        ("doseresponse(10, 1, 6, 5, 2)", 5.0),
        ("michaelis(6, 4, 2)", 3.0),
        ("expdecay(2, 3, 2)", 3.0 / e),
        ("stretchedexp(8, 3, 2, 0.5)", 3.0 / (e * e)),
        ("dampedsine(2, 3, 2, pi/8, pi/4)", 3.0 / e),
        ("gauss(x) = 2x; gauss(4)", 8.0),
        ("hill = 2; hill(3 + 1)", 8.0),
    ];
    for (text, want) in cases {
        assert!(is_close(value(text, &[]), want, 1e-14, 0.0), "{text}");
    }
    let manual = include_str!("../../../../docs/formulas.md");
    assert!(manual.contains(SHAPES), "the manual lists the shapes as they are");
}

#[test]
fn a_shape_is_blamed_where_it_was_called() {
    let formula = read("1 + lognormal(x, 1, 2, 3)");
    let (fault, _) = formula.blame(&[-1.0], &[], 0).unwrap();
    assert!(fault.starts_with("`lognormal(x, 1, 2, 3)` is undefined"), "{fault}");
    for slip in ["gauss(x, a, b)", "gaussian(x, a, b, c)", "Gaus(x, a, b, c)"] {
        let help = try_read(slip).unwrap_err().help.unwrap();
        assert!(help.contains("gauss(x, height, centre, sigma)"), "{slip}: {help}");
    }
}

#[test]
fn only_a_fit_takes_a_column_as_an_index() {
    let columns = ["y", "x", "Plate no", "well"].map(String::from);
    let scope = Scope { columns: Some(&columns), fit: true, ..Scope::default() };
    let text = "y ~ a[`Plate no`, Well]*x + sum(i = 1..2, w[i, well])";
    let formula = Formula::parse(text).unwrap().bind(&scope).unwrap();
    let keyed: Vec<_> =
        formula.keyed.iter().map(|keyed| (keyed.name_at("q"), &keyed.columns[..])).collect();
    assert_eq!(
        keyed,
        [("a[q]".into(), &[2, 3][..]), ("w[1,q]".into(), &[3]), ("w[2,q]".into(), &[3])]
    );
    assert!(try_read("a[well]").unwrap_err().message.contains("whole number"));
}
