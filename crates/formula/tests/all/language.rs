//! What formulas mean, and what is refused.

use std::f64::consts::{E, PI};

use downslope_formula::{Formula, Op, Scope};

use crate::common::{is_close, read, try_read, value};

#[test]
fn formulas_mean_what_was_typed() {
    let point = [
        ("x", 3.0),
        ("a", 5.0),
        ("b", 2.0),
        ("w1", 7.0),
        ("ax", 11.0),
        ("θ", 0.5),
        ("gamma", 4.0),
        ("max", 9.0),
        ("min", 1.0),
        ("w[1]", 1.0),
        ("w[2]", 2.0),
        ("w[3]", 4.0),
        ("m[1,2]", 6.0),
    ];
    let cases = [
        ("-x^2", -9.0),
        ("2^3^2", 512.0),
        ("2^-x", 0.125),
        ("1/2", 0.5),
        ("x**2", 9.0),
        ("a - b - x", 0.0),
        ("a/b/x", 5.0 / 6.0),
        ("a*-b", -10.0),
        ("--x", 3.0),
        ("2^-x^2", 1.0 / 512.0),
        ("4x", 12.0),
        ("2(x+1)", 8.0),
        ("(a+b)(a-b)", 21.0),
        ("2 pi x", 6.0 * PI),
        ("0.1x^2", 0.9),
        ("1.5e2x", 450.0),
        ("3E-1", 0.3),
        (".5x", 1.5),
        ("2e", 2.0 * E),
        ("2exp(0)", 2.0),
        ("x^2 a", 45.0),
        ("a − b – 1", 2.0),
        ("a×b·x÷4", 7.5),
        ("2πx", 6.0 * PI),
        ("√(x + 1)", 2.0),
        ("√4", 2.0),
        ("x² + b³", 17.0),
        ("b⁻¹", 0.5),
        ("2θ", 1.0),
        ("w1", 7.0),
        ("ax", 11.0),
        ("a(x+1)", 20.0),
        ("log(e)", 1.0),
        ("ln(e^2)", 2.0),
        ("log2(8) + log10(100)", 5.0),
        ("cbrt(-27)", -3.0),
        ("gamma*x", 12.0),
        ("max - min", 8.0),
        ("gamma(gamma)", 6.0),
        ("gamma^((a - 1)/8)", 2.0),
        ("max(a, b, 8)", 8.0),
        ("atan2(0, -1)", PI),
        ("hypot(x, 4)", 5.0),
        ("floor(-0.5)", -1.0),
        ("if(a < b, 1, 2)", 2.0),
        ("if(a >= 5, 1, 2)", 1.0),
        ("if(a != 5, 1, 2)", 2.0),
        ("if(x > 0, 1, log(-1))", 1.0),
        ("u = 2x + 1; u^2", 49.0),
        ("u = 2x + 1\nu^2 # squared", 49.0),
        ("f(x) = x^2", 9.0),
        ("y = x +\n 1", 4.0),
        ("peak(a, m) = a*(x - m); peak(2, b) + a", 7.0),
        ("g(t) = t + x; h(x) = g(x); h(1)", 4.0),
        ("sum(i = 1..3, w[i]^2)", 21.0),
        ("sum(i = 1..2, w[i + 1] - w[i])", 3.0),
        ("mean(i = 1..3, i)", 2.0),
        ("n = 3; sum(i = 1..n, sum(j = i + 1..n, w[i]*w[j]))", 14.0),
        ("m[1, 2]", 6.0),
    ];
    for (text, want) in cases {
        let got = value(text, &point);
        assert!(is_close(got, want, 1e-15, 0.0), "{text} is {got}, not {want}");
    }
}

#[test]
fn every_documented_function_exists() {
    let names = "exp log ln log2 log10 log1p expm1 sqrt cbrt sin cos tan asin acos atan atan2 sinh cosh tanh \
        asinh acosh atanh erf erfc gamma lgamma abs sign floor min max hypot relu sigmoid softplus if";
    for name in names.split(' ') {
        assert!(Op::named(name).is_some(), "{name}");
    }
}

#[test]
fn a_constant_with_a_value_is_a_variable() {
    assert_eq!(*read("pi*e*x").variables, ["x"]);
    let formula =
        Formula::parse("pi*e*x").unwrap().bind(&Scope { given: &["e"], ..Scope::default() });
    assert_eq!(*formula.unwrap().variables, ["e", "x"]);
}

#[test]
fn errors_name_the_place_and_the_fix() {
    let cases = [
        ("1/2x", "1/2x", "`(1/2)*x` or `1/(2*x)`"),
        ("e^2x", "e^2x", "`(e^2)*x` or `e^(2*x)`"),
        ("a/b(c + 1)", "a/b(c + 1)", "two ways"),
        ("√2x", "√2x", "two ways"),
        ("sin x", "sin x", "`sin(x)` or `sin*x`"),
        ("sin^2(x)", "sin", "`sin(x)^2`"),
        ("a*epx(x)", "epx", "did you mean `exp`?"),
        ("Sin(x)", "Sin", "did you mean `sin`?"),
        ("xsin(x)", "xsin", "did you mean `x*sin`?"),
        ("np.exp(x)", "np.exp", "write `exp`"),
        ("arctan(x)", "arctan", "atan(x)"),
        ("peak(a) = a^2; paek(x)", "paek", "did you mean `peak`?"),
        ("g(x, y)", "g", "define it first"),
        ("2*(x + 1", "(", "never closed"),
        ("x + 1)", ")", "closes nothing"),
        ("x +", "", "ends too soon"),
        ("  ", "", "empty"),
        ("1,5*x", ",", "with a point"),
        ("x 2", "2", "write `*`"),
        ("|x|", "|", "abs(x)"),
        ("1e999", "1e999", "out of range"),
        ("log(x, 2)", "log(x, 2)", "log(x)/log(b)"),
        ("if(x, 1, 2)", ",", "if(a < b, p, q)"),
        ("x < 1", "<", "comparison"),
        ("f(x) = f(x - 1); f(2)", "f", "cannot call itself"),
        ("u = 1; u = 2; u", "u", "defined twice"),
        ("u = v; v = 2; u", "v", "used before"),
        ("w[x]", "x", "whole number"),
        ("sum(i = 3..1, i)", "3..1", "empty"),
        ("sum(x^2)", "sum(x^2)", "rows of a table"),
        ("y ~ a*x", "y", "is for `fit`"),
        ("x^2 = 4", "x^2", "equation"),
        ("`a\u{1b}[2J`", "`", "control character"),
    ];
    for (text, place, words) in cases {
        let error = try_read(text).expect_err(text);
        assert_eq!(&text[error.span.range()], place, "{text}");
        assert!(error.to_string().contains(words), "{text}: {error}");
    }
}

#[test]
fn an_error_points_at_its_place() {
    let shown = try_read("2*epx(x)").unwrap_err().to_string();
    let lines: Vec<&str> = shown.lines().collect();
    assert_eq!(lines[..4], ["unknown function `epx`", "  |", "1 | 2*epx(x)", "  |   ^^^"]);
}

#[test]
fn blame_names_the_part_without_a_value() {
    let blame = |text: &str| read(text).blame(&[1.0], &[], 0).map(|(message, _)| message);
    assert_eq!(blame("2 + log(x - 3)").unwrap(), "`log(x - 3)` is undefined (it is log(-2))");
    assert_eq!(blame("x + 1/(x - 1)").unwrap(), "`1/(x - 1)` is infinite (it is 1 / 0)");
    assert_eq!(blame("if(x > 0, x, log(-x))"), None);
}
