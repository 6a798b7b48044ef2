//! Symbolic derivatives, as text and as LaTeX.

use downslope_formula::{Algebra, Formula, Scope};

use crate::common::*;

/// The derivative of that order in the formula's first variable, as text and as LaTeX.
fn derivative(text: &str, order: usize) -> (String, String) {
    let mut algebra = Algebra::new(&read(text), &[]);
    let term = (0..order).fold(algebra.body(), |term, _| algebra.slope(term, 0).unwrap());
    (algebra.text(term), algebra.latex(term))
}

#[test]
fn derivatives_read_as_in_a_textbook() {
    let cases = [
        ("x^3 - 3x^2 - 2x", 1, "3x^2 - 6x - 2"),
        ("(2x + 1)^2", 1, "8x + 4"),
        ("x/(1+x)", 1, "1/(1 + x)^2"),
        ("sin(3w) + 0.1w^2 + 1.5", 1, "3cos(3w) + 0.2w"),
        ("0.1x^3", 1, "0.3x^2"),
        ("x^2/3", 1, "2x/3"),
        ("x^(1/3)", 1, "1/(3x^(2/3))"),
        ("x^x", 1, "x^x*(1 + log(x))"),
        ("x*exp(x)", 1, "(1 + x)*exp(x)"),
        ("x*log(x) - x", 1, "log(x)"),
        ("log(x)/x", 1, "(1 - log(x))/x^2"),
        ("e^(2x)", 1, "2e^(2x)"),
        ("2^x", 1, "2^x*log(2)"),
        ("asin(x)", 1, "1/sqrt(1 - x^2)"),
        ("atan(1/x)", 1, "-1/(x^2 + 1)"),
        ("x/sqrt(1 + x^2)", 1, "1/(1 + x^2)^(3/2)"),
        ("log(x + sqrt(x^2 + 1))", 1, "1/sqrt(x^2 + 1)"),
        ("(x+1)(x+2)(x+3)", 1, "3x^2 + 12x + 11"),
        ("4/3*pi*r^3", 1, "4pi*r^2"),
        ("sin(x)^2 + cos(x)^2", 1, "0"),
        ("sqrt(x^2)", 1, "sign(x)"),
        ("(x^2)^1.5", 1, "3x^2*sign(x)"),
        ("log(abs(x))", 1, "1/x"),
        ("if(x > 0, x^2, 3x)", 1, "if(x > 0, 2x, 3)"),
        ("6.626e-34x^3", 1, "1.9878e-33*x^2"),
        ("e1^2", 1, "2*e1"),
        ("`a b`^2", 1, "2*`a b`"),
        ("x/1e9", 1, "1/1e9"),
        ("(x - 1)^5", 2, "20(x - 1)^3"),
        ("x/(1 + x)", 5, "120/(1 + x)^6"),
        ("exp(-x^2)", 4, "4(4x^4 - 12x^2 + 3)*exp(-x^2)"),
        ("sin(x)", 100, "sin(x)"),
    ];
    for (text, order, want) in cases {
        assert_eq!(derivative(text, order).0, want, "{text}");
    }
}

#[test]
fn latex_is_typeset_and_names_stay_text() {
    let cases = [
        ("x/(1 + x)", 1, r"\frac{1}{\left(1 + x\right)^{2}}"),
        ("asin(θ)", 1, r"\frac{1}{\sqrt{1 - \theta^{2}}}"),
        ("w1*k_on*m[1,2]*1.5e-9", 0, r"1.5 \times 10^{-9} w_{1} k_{\text{on}} m_{1,2}"),
        ("3*2^x*abs(x)", 0, r"3 \cdot 2^{x} \left|x\right|"),
        (
            "if(x <= 1, x, 2)",
            0,
            r"\begin{cases} x & \text{if } x \le 1 \\ 2 & \text{otherwise} \end{cases}",
        ),
        ("2*top*b*conc", 0, r"2 \text{top} \, b \, \text{conc}"),
        (r"`\def{} %`", 0, r"\text{\textbackslash{}def\{\} \%}"),
    ];
    for (text, order, want) in cases {
        assert_eq!(derivative(text, order).1, want, "{text}");
    }
}

#[test]
fn a_whole_fit_prints() {
    let columns = ["Time (s)", "y"].map(String::from);
    let scope = Scope { columns: Some(&columns), fit: true, ..Scope::default() };
    let formula = Formula::parse("log(y) ~ a*exp(-$1/tau) + c").unwrap().bind(&scope).unwrap();
    assert_eq!(formula.to_text(&columns), "log(y) ~ a*exp(-`Time (s)`/tau) + c");
    let latex = r"\ln\left(y\right) \sim a \exp\left(-\frac{\text{Time (s)}}{\tau}\right) + c";
    assert_eq!(formula.to_latex(&columns), latex);
}

#[test]
fn printed_formulas_parse_back_to_the_same_value() {
    for (text, point, want) in tame_cases(7, 5000) {
        let printed = read(&text).to_text(&[]);
        let got = value(&printed, &point);
        assert!(
            is_close(got, want, 1e-9, 1e-11),
            "{text} as {printed} at {point:?}: {got}, not {want}"
        );
    }
}

#[test]
fn printed_derivatives_agree_with_reverse_mode() {
    for (text, point, _) in tame_cases(8, 3000) {
        let formula = read(&text);
        let mut algebra = Algebra::new(&formula, &[]);
        let slopes = value_and_slopes(&text, &point);
        for (name, term) in formula.variables.iter().zip(algebra.gradient(algebra.body()).unwrap())
        {
            let (printed, want) = (algebra.text(term), slopes[if name == "x" { 1 } else { 2 }]);
            let back = read(&printed);
            let got = downslope_formula::Measured::new(&back.graph, &ordered(&back, &point))
                .estimate(back.body);
            let right = is_close(got.value, want, 1e-8, 1e-9 + 10.0 * got.error);
            assert!(
                right || !want.is_finite(),
                "{text} in {name} as {printed} at {point:?}: {got:?}, not {want}"
            );
        }
    }
}

#[test]
fn shared_and_deep_parts_are_named() {
    for step in ["U*(1 - U)*2.5", "sin(U)"] {
        let line = |k: usize| format!("v{} = {}; ", k + 1, step.replace('U', &format!("v{k}")));
        let text = format!("v0 = u1; {}v1500 + u1", (0..1500).map(line).collect::<String>());
        let (printed, point) = (derivative(&text, 1).0, [("u1", 0.3)]);
        assert!(
            printed.starts_with("uu1 = ") && printed.len() < 30 * text.len(),
            "{}",
            printed.len()
        );
        assert!(is_close(value(&printed, &point), value_and_slopes(&text, &point)[1], 1e-12, 0.0));
    }
}
