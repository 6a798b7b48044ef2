//! Rewrites keep defined values, and remove needless overflow, NaN and lost tails.

use downslope_formula::{Formula, Measured, Node, Op, Rewritten, Scope};

use crate::common::*;

#[test]
fn rewritten_equals_written() {
    for (text, point, want) in tame_cases(6, 10_000) {
        let got = value_and_slopes(&text, &point)[0];
        assert!(is_close(got, want, 1e-9, 1e-12), "{text} at {point:?}: {got}, not {want}");
    }
}

/// The formula, `x`, `y`, then the value and the slope in `x` from mpmath at 1200 digits.
#[rustfmt::skip]
#[allow(clippy::approx_constant)]
const HARD: &[(&str, f64, f64, f64, f64)] = &[
    ("exp(x)/(exp(x)+exp(y))", 1000.0, 999.0, 0.7310585786300049, 0.19661193324148185),
    ("exp(x)/(exp(x)+exp(y))", 50.0, 0.0, 1.0, 1.9287498479639178e-22),
    ("exp(x)/(exp(x)+exp(y)+exp(2*y))", -900.0, -901.0, 0.7310585786300049, 0.19661193324148185),
    ("exp(x)/(exp(x)+exp(y)+exp(2*y))", 50.0, 0.0, 1.0, 3.8574996959278356e-22),
    ("exp(y)/(sum(i=1..9,exp(x-i))+exp(y))", 1000.0, 999.0, 0.3873294504260677, -0.23730534725870805),
    ("log(sum(i=1..9,exp(x-i))+exp(y))", 1000.0, 999.0, 999.9484796550062, 0.6126705495739323),
    ("log(exp(x)+exp(y))", 1000.0, 1000.0, 1000.6931471805599, 0.5),
    ("log(exp(x)+exp(y))", -1000.0, -1001.0, -999.6867383124818, 0.7310585786300049),
    ("log(exp(x)+exp(y))", 0.0, -60.0, 8.75651076269652e-27, 1.0),
    ("log(1+exp(x)+exp(y))", -50.0, -51.0, 2.6382972641923883e-22, 1.9287498479639178e-22),
    ("log(1+exp(x)+exp(y))", 900.0, 901.0, 901.3132616875182, 0.2689414213699951),
    ("-log(exp(x)/(exp(x)+exp(y)+exp(2*y)))", -1000.0, 1.0, 1002.3132616875182, -1.0),
    ("(exp(x)-exp(-x))/(exp(x)+exp(-x))", 800.0, 0.0, 1.0, 0.0),
    ("(exp(x)-exp(-x))/(exp(x)+exp(-x))", 25.0, 0.0, 1.0, 7.714999391855671e-22),
    ("(exp(x)-exp(-x))/(exp(x)+exp(-x))", 1e-12, 0.0, 1e-12, 1.0),
    ("(exp(2*x)-1)/(exp(2*x)+1)", 800.0, 0.0, 1.0, 0.0),
    ("(exp(2*x)-1)/(exp(2*x)+1)", 1e-12, 0.0, 1e-12, 1.0),
    ("expm1(x)/(exp(x)+2)", 1e-12, 0.0, 3.333333333333889e-13, 0.33333333333344445),
    ("exp(x)/(exp(x)-1)", 800.0, 0.0, 1.0, -0.0),
    ("exp(x)/(exp(x)-1)", 1e-12, 0.0, 1000000000000.5, -1e24),
    ("sinh(x)/cosh(x)", 800.0, 0.0, 1.0, 0.0),
    ("1e22*tanh(x)", 25.0, 0.0, 1e22, 7.714999391855671),
    ("1-tanh(x)", 25.0, 0.0, 3.8574996959278356e-22, -7.714999391855671e-22),
    ("1+tanh(x)", -25.0, 0.0, 3.8574996959278356e-22, 7.714999391855671e-22),
    ("1-tanh(x)^2", 25.0, 0.0, 7.714999391855671e-22, -1.5429998783711343e-21),
    ("1-1/(1+exp(-x))", 50.0, 0.0, 1.9287498479639178e-22, -1.9287498479639178e-22),
    ("x+1/(1+exp(-x))", -800.0, 0.0, -800.0, 1.0),
    ("log(1-1/(1+exp(-x)))", 900.0, 0.0, -900.0, -1.0),
    ("exp(x)/(1+exp(x))^2", 800.0, 0.0, 0.0, -0.0),
    ("exp(x)/(1+exp(x))^2", 50.0, 0.0, 1.9287498479639178e-22, -1.9287498479639178e-22),
    ("10^x/(1+10^x)", 400.0, 0.0, 1.0, 0.0),
    ("10^x/(1+10^x)", 20.0, 0.0, 1.0, 2.3025850929940458e-20),
    ("log(1+exp(x))", 900.0, 0.0, 900.0, 1.0),
    ("log(1+exp(x))", -50.0, 0.0, 1.9287498479639178e-22, 1.9287498479639178e-22),
    ("log(1+exp(x))-x", 50.0, 0.0, 1.9287498479639178e-22, -1.9287498479639178e-22),
    ("log2(1+exp(x))", 900.0, 0.0, 1298.425536800067, 1.4426950408889634),
    ("log10(1+x)", 1e-20, 0.0, 4.342944819032518e-21, 0.4342944819032518),
    ("log(1-exp(-x))", 50.0, 0.0, -1.9287498479639178e-22, 1.9287498479639178e-22),
    ("log(1-exp(-x))", 1e-20, 0.0, -46.051701859880914, 1e20),
    ("log(exp(x)-1)", 900.0, 0.0, 900.0, 1.0),
    ("1-cos(x)", 1e-10, 0.0, 5.0000000000000005e-21, 1e-10),
    ("log(cosh(x))", 900.0, 0.0, 899.3068528194401, 1.0),
    ("log(cosh(x))", 1e-09, 0.0, 5e-19, 1e-09),
    ("log(gamma(x))", 500.0, 0.0, 2605.115850361734, 6.213607765088992),
    ("log(exp(-x^2/2)/sqrt(2*pi))", 50.0, 0.0, -1250.9189385332047, -50.0),
    ("1+erf(x)", -10.0, 0.0, 2.088487583762545e-45, 4.197656231354417e-44),
    ("log(x+sqrt(x^2+1))", -1000000000.0, 0.0, -21.416413017506358, 1e-09),
    ("sqrt(x^2+y^2)", 1e-200, 1e-200, 1.414213562373095e-200, 0.7071067811865476),
    ("sqrt(x^2+y^2)", 1e200, 3e200, 3.1622776601683794e200, 0.31622776601683794),
    ("x*exp(x)*exp(y)^2", 800.0, -400.0, 800.0, 801.0),
];

/// The same, for formulas whose parts leave the range of doubles.
#[rustfmt::skip]
#[allow(clippy::approx_constant)]
const WIDE: &[(&str, f64, f64, f64, f64)] = &[
    ("x^y/(3^y+x^y)", 2.99, 900.0, 0.04719999939226762, 13.536770402900935),
    ("x^y*exp(-x)/gamma(y+1)", 500.0, 480.0, 0.012137592474089784, -0.0004855036989635914),
    ("gamma(x+1)/gamma(x)", 500.0, 0.0, 500.0, 1.0),
    ("log(sinh(x))", 900.0, 0.0, 899.3068528194401, 1.0),
    ("log(erfc(x))", 40.0, 0.0, -1604.2615566532736, -80.02498439935778),
    ("log(1+x^2)", 1e200, 0.0, 921.0340371976183, 2e-200),
    ("log(x*y)", 1e-200, 1e-200, -921.0340371976183, 1e200),
    ("sqrt(x^2+y^2+1)", 1e200, 1e200, 1.414213562373095e200, 0.7071067811865476),
    ("x^3/y^2", -1e150, 1e160, -9.999999999999999e129, 2.9999999999999997e-20),
    ("sqrt(exp(x))", 1000.0, 0.0, 1.4035922178528375e217, 7.017961089264188e216),
];

#[test]
fn hard_values_and_slopes_are_right() {
    for &(text, x, y, value, slope) in HARD {
        let got = value_and_slopes(text, &[("x", x), ("y", y)]);
        let right = is_close(got[0], value, 1e-12, 0.0) && is_close(got[1], slope, 1e-11, 0.0);
        assert!(right, "{text} at {x}, {y}: {got:?}, not {value}, {slope}");
    }
}

#[test]
fn measuring_never_overflows_on_the_way() {
    for &(text, x, y, value, slope) in WIDE.iter().chain(HARD) {
        let formula = read(text);
        let Rewritten { mut graph, body, .. } = formula.rewritten();
        let place = formula.variables.iter().position(|name| name == "x").unwrap();
        let root = graph.gradient(body, 2)[place];
        let measured = Measured::new(&graph, &ordered(&formula, &[("x", x), ("y", y)]));
        let got = [body, root].map(|id| measured.estimate(id).value);
        let right = is_close(got[0], value, 1e-11, 0.0) && is_close(got[1], slope, 1e-9, 0.0);
        assert!(right, "{text} at {x}, {y}: {got:?}, not {value}, {slope}");
    }
}

#[test]
fn zeros_and_untaken_branches_spoil_nothing() {
    let at = |text, x, y| value_and_slopes(text, &[("x", x), ("y", y)]);
    assert_eq!(at("x*log(x) + y", 0.0, 1.0)[0], 1.0);
    assert_eq!(at("x^y + 2x + y", 0.0, 3.0), [3.0, 2.0, 1.0]);
    assert_eq!(at("if(x > 0, sqrt(x)*log(x), 2x)", -4.0, 0.0), [-8.0, 2.0, 0.0]);
    assert_eq!(at("sqrt(x^2 + y^2)^2 + 3x - y", 0.0, 0.0), [0.0, 3.0, -1.0]);
    assert_eq!(at("sqrt(x^2) + (y^2)^1.5", -5.0, -2.0), [13.0, -1.0, -12.0]);
    assert!(at("sqrt(x)^2", -1.0, 0.0)[0].is_nan());
}

#[test]
fn models_stay_linear_and_cheap() {
    // Each with its number of costly functions. Every `a` is linear, and so has a slope free of them.
    let models = [
        ("a1*exp(-k*x) + a2", 1),
        ("a1*(1 - exp(-k*x))", 1),
        ("a1/(1 + exp(m - k*x))", 1),
        ("a1*x^n/(k^n + x^n)", 1),
        ("a1 + (a2 - a1)/(1 + 10^(k*(m - x)))", 1),
        ("a1*exp(k*x)/(m + exp(k*x))", 1),
        ("(a1 + a2*exp(k*x))/(1 + exp(k*x))", 2),
        ("a1*exp(-k*x)*exp(-m*x^2)", 1),
        ("a1*(1 - cos(k*x))", 1),
        ("a1*log(x - m) + a2*x*log(x)", 2),
        ("a1*(1 + tanh(k*x))", 1),
        ("a1*(1 - exp(-k*x))/(1 + m*exp(-k*x))", 2),
    ];
    let columns = ["x", "y"].map(String::from);
    let scope = Scope { columns: Some(&columns), fit: true, ..Scope::default() };
    for (model, most) in models {
        let formula = Formula::parse(&format!("y ~ {model}")).unwrap().bind(&scope).unwrap();
        let Rewritten { mut graph, body, .. } = formula.rewritten();
        let is_costly = |id| match graph[id] {
            Node::Apply(Op::Pow, [_, exponent, _]) => graph.as_constant(exponent).is_none(),
            Node::Apply(op, _) => op.is_function(),
            _ => false,
        };
        let costly = graph
            .reachable(&[body])
            .into_iter()
            .filter(|&id| graph.per_row(id) && is_costly(id))
            .count();
        assert!(costly <= most, "{model} has {costly}");

        let slopes = graph.gradient(body, formula.variables.len());
        let is_linear = |k: usize| formula.variables[k].starts_with('a');
        let linear: Vec<_> =
            (0..slopes.len()).filter(|&k| is_linear(k)).map(|k| slopes[k]).collect();
        let has_linear = |id| matches!(graph[id], Node::Variable(k) if is_linear(k as usize));
        assert!(!graph.reachable(&linear).into_iter().any(has_linear), "{model}");
    }
}
