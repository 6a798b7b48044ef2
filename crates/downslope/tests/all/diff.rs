//! The verb `diff`.

use downslope::diff::Method;
use downslope::{Derivative, Diff, Error, Status, diff, differentiate, read_formula};
use serde_json::json;

fn at(formula: &str, x: f64) -> Derivative {
    diff(formula).at("x", x).run().unwrap()
}

#[track_caller]
fn assert_close(got: f64, want: f64, relative: f64) {
    assert!((got - want).abs() <= relative * want.abs(), "{got}, not {want}");
}

#[test]
fn the_json_has_formulas_numbers_and_directions() {
    let report = diff("x^2 + 3y").at("x", 2.0).at("y", 1.0).hessian().run().unwrap();
    let got = serde_json::to_value(&report).unwrap();
    assert_eq!(got["derivatives"], json!({"x": "2x", "y": "3"}));
    assert_eq!(got["latex"]["x"], "2 x");
    assert_eq!(got["value"], 7.0);
    assert_eq!(got["gradient"], json!({"x": 4.0, "y": 3.0}));
    assert_eq!(got["tangent"], "7 + 4(x - 2) + 3(y - 1)");
    assert_eq!(got["descent"], json!({"x": -0.8, "y": -0.6}));
    assert_eq!(got["hessian"], json!({"x": {"x": 2.0, "y": 0.0}, "y": {"x": 0.0, "y": 0.0}}));
    let bare = serde_json::to_value(diff("x^2").run().unwrap()).unwrap();
    assert!(bare.get("value").is_none() && bare.get("gradient").is_none());
}

#[test]
fn variables_are_chosen_by_name_or_stem() {
    let job = diff("a*sum(i = 1..3, i*w[i]^2)").wrt("w").at("a", 2.0).at("w", 1.0).at("w[3]", 0.5);
    assert_eq!(job.run().unwrap().gradient.values(), [4.0, 8.0, 6.0]);
    assert_eq!(diff("e^2").wrt("e").run().unwrap().derivatives["e"], "2e");
    assert_eq!(at("5", 1.0).gradient["x"], 0.0);
}

#[test]
fn mixed_and_high_derivatives_are_right() {
    let report = diff("x^2*y^3").at("x", 3.0).at("y", 2.0).hessian().run().unwrap();
    assert_eq!(report.second_derivatives.unwrap()["y"]["x"], "6x*y^2");
    assert_eq!(report.hessian.unwrap()["x"]["y"], 72.0);
    let nth = |formula, order| diff(formula).order(order).at("x", 0.5).run().unwrap().gradient["x"];
    let factorial: f64 = (1..=40).map(f64::from).product();
    assert_close(nth("1/(1 - x)", 40), factorial * 2f64.powi(41), 1e-13);
    assert_close(nth("sin(x)*exp(x)", 100), -2f64.powi(50) * 0.5f64.sin() * 0.5f64.exp(), 1e-13);
}

#[test]
fn tails_survive_cancellation_and_overflow() {
    assert_close(at("x/(1 + x)", 1e100).gradient["x"], 1e-200, 1e-14);
    assert_close(at("x/sqrt(1 + x^2)", 1e6).gradient["x"], (1.0 + 1e12f64).powf(-1.5), 1e-14);
    assert_eq!(at("x/sqrt(1 + x^2)", 1e200).value, Some(1.0));
    assert_close(at("x^900/(3^900 + x^900)", 3.0).gradient["x"], 75.0, 1e-11);
    assert!(at("((1 + x)^360.5 - 1)/x", 1e-12).notes[0].contains("rounding"));
}

#[test]
fn limits_decide_where_the_chain_rule_cannot() {
    let cases = [
        ("cos(sqrt(x))", 0.0, -0.5),
        ("cbrt(x^3)", 0.0, 1.0),
        ("acos(x)^2", 1.0, -2.0),
        ("x*abs(x)", 0.0, 0.0),
        ("x^2*log(x)", 0.0, 0.0),
        ("exp(-1/x^2)", 0.0, 0.0),
        ("if(x < 1, x^2, 2x - 1)", 1.0, 2.0),
        ("if(x == 0, 1, sin(x)/x)", 0.0, 0.0),
        ("if(x == 0, 1, (exp(x) - 1)/x)", 0.0, 0.5),
        ("x^(2 + 1) + 2x + if(x > 1, sqrt(x - 1), 0)", 0.0, 2.0),
        ("relu(x) - relu(-x)", 0.0, 1.0),
    ];
    for (formula, x, want) in cases {
        let report = at(formula, x);
        assert_eq!((report.gradient["x"], report.notes), (want, vec![]), "{formula}");
    }
    let report = diff("x^y + 2x + y").at("x", 0.0).at("y", 3.0).run().unwrap();
    assert_eq!(report.gradient.values(), [2.0, 1.0]);
    let second = diff("cos(sqrt(x))").order(2).at("x", 0.0).run().unwrap();
    assert_close(second.gradient["x"], 1.0 / 12.0, 1e-8);
}

#[test]
fn a_slope_that_does_not_exist_has_no_number() {
    let cases = [
        ("abs(x)", "is -1 on the left and 1 on the right"),
        ("max(x, 3x)", "is 1 on the left and 3 on the right"),
        ("floor(x)", "jumps"),
        ("atan(1/x)", "jumps"),
        ("sqrt(x)", "is infinite"),
        ("x*log(x)", "negative and infinite"),
    ];
    for (formula, words) in cases {
        let report = at(formula, 0.0);
        assert!(report.gradient["x"].is_nan() && report.tangent.is_none(), "{formula}");
        assert!(report.notes[0].contains(words), "{formula}: {:?}", report.notes);
    }
}

#[test]
fn an_undefined_point_is_no_answer() {
    let Err(Error::NoAnswer(report)) = diff("x + log(x - 3)").at("x", 1.0).run() else { panic!() };
    assert_eq!(report.status(), Status::Undefined);
    assert!(report.to_string().contains("`log(x - 3)` is undefined (it is log(-2))"), "{report}");
    let off_the_edge = diff("log(x)").at("x", 0.1).method(Method::Central).h(0.5).run();
    assert!(matches!(off_the_edge, Err(Error::NoAnswer(_))));
}

#[test]
fn differences_take_the_step_given() {
    for (method, want) in
        [(Method::Forward, 12.61), (Method::Backward, 11.41), (Method::Central, 12.01)]
    {
        let report = diff("x^3").at("x", 2.0).method(method).h(0.1).run().unwrap();
        assert_close(report.gradient["x"], want, 1e-13);
        assert_close(report.differences.unwrap().error["x"], want - 12.0, 1e-11);
    }
    let second = diff("x^4").order(2).at("x", 1.0).method(Method::Central).h(0.5).run().unwrap();
    assert_eq!(second.gradient["x"], 12.5);
    assert_eq!(differentiate(0.5, |x| x * x * x)(1.0), 3.25);
}

#[test]
fn the_default_step_suits_any_scale() {
    let cases = [
        ("log(x)", 2e-12),
        ("log(x)", 5e15),
        ("exp(x)", 1e-20),
        ("sin(x)", 1e6),
        ("sin(1e9x)", 0.0),
        ("log(x - 1)", 1.0 + 1e-9),
        ("1e6 + x^2", 1.0),
        ("x^2 - 2x + 1", 1.001),
    ];
    for (formula, x) in cases {
        for (method, tolerance) in [(Method::Central, 1e-8), (Method::Forward, 2e-5)] {
            let got = diff(formula).at("x", x).method(method).run().unwrap().gradient["x"];
            assert_close(got, at(formula, x).gradient["x"], tolerance);
        }
    }
}

#[test]
fn steps_name_each_rule_and_carry_gradients_back() {
    let report = diff("x*sin(x^2)/(1 + x)").steps().at("x", 2.0).run().unwrap();
    let steps = &report.steps.as_ref().unwrap()["x"];
    let rules: Vec<&str> = steps.iter().map(|step| step.rule.split(',').next().unwrap()).collect();
    assert_eq!(
        rules,
        [
            "quotient rule",
            "product rule",
            "chain rule and derivative of sin",
            "power rule",
            "sum rule"
        ]
    );
    assert_eq!(steps[0].result, report.derivatives["x"]);
    assert_close(report.backward.as_ref().unwrap()[0].gradient, report.gradient["x"], 1e-14);
}

#[test]
fn a_table_has_round_places_and_gaps() {
    let table =
        diff("a*abs(x)").at("a", 2.0).table("x", -0.3, 0.3, 0.1).run().unwrap().table.unwrap();
    let places: Vec<f64> = table.rows.iter().map(|row| row.at).collect();
    assert_eq!(places, [-0.3, -0.2, -0.1, 0.0, 0.1, 0.2, 0.3]);
    assert_eq!((table.rows[0].value, table.rows[0].slope), (0.6, -2.0));
    assert!(table.rows[3].slope.is_nan());
}

#[test]
fn bad_requests_are_refused() {
    let cases: [(Diff, &str); 11] = [
        (diff("x*y").at("x", 1.0), "needs a value for y"),
        (diff("ax^2").wrt("x"), "no variable `x`; it has ax"),
        (diff("x").at("x", f64::NAN), "finite"),
        (diff("x").at("x", 1.0).at("x", 2.0), "two values"),
        (diff("x").order(101), "from 1 to 100"),
        (diff("x").at("x", 1.0).h(0.1), "needs a method"),
        (diff("x").method(Method::Central), "needs a value for x"),
        (diff("x").table("x", 0.0, 1.0, -1.0), "do not lead"),
        (diff("x").table("x", 0.0, 1.0, 1e-9), "at most"),
        (diff("x^x^x").order(100).at("x", 1.0), "too many operations"),
        (diff("log(sum(i = 1..5000, exp(w[i])))"), "too long to write out"),
    ];
    for (job, words) in cases {
        let error = job.run().unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn numbers_are_given_where_formulas_are_too_long() {
    let report =
        diff("log(sum(i = 1..5000, exp(w[i])))").at("w", 900.0).at("w[7]", 901.0).run().unwrap();
    assert!(report.derivatives.values().is_empty());
    assert_close(report.gradient["w[1]"], 1.0 / (4999.0 + 1f64.exp()), 1e-12);
}

#[test]
fn only_read_formula_opens_files() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("formula.txt");
    std::fs::write(&path, "\u{feff}u = 2x\r\nu^2\r\n").unwrap();
    let name = format!("@{}", path.display());
    assert_eq!(diff(&read_formula(&name).unwrap()).run().unwrap().derivatives["x"], "8x");
    assert!(matches!(diff(&name).run(), Err(Error::Formula(_))));
    assert!(read_formula("@no such file").unwrap_err().to_string().contains("no such file"));
}
