use std::f64::consts::E;
use std::ops::ControlFlow;

use downslope::{Error, GlobalMinimum, Method, Report, Status, Table, maximize, minimize};

/// Searches a box in which every `x[i]` has the same bounds.
fn search(formula: &str, low: f64, high: f64, seconds: f64) -> GlobalMinimum {
    report(minimize(formula).bounds("x", low, high).global().seconds(seconds).run())
}

fn report(outcome: downslope::Result<GlobalMinimum>) -> GlobalMinimum {
    outcome.unwrap_or_else(|error| match error {
        Error::NoAnswer(report) => match *report {
            Report::Global(found) => found,
            other => panic!("{other}"),
        },
        other => panic!("{other}"),
    })
}

#[test]
fn minima_are_proved_and_counted() {
    let shubert = "s(t) = sum(i = 1..5, i*cos((i + 1)*t + i)); s(x[1])*s(x[2])";
    for (formula, low, high, value, count) in [
        ("(x[1]^2 + x[2] - 11)^2 + (x[1] + x[2]^2 - 7)^2", -5.0, 5.0, 0.0, 4),
        (shubert, -10.0, 10.0, -186.730908831024, 18),
        ("sum(i = 1..40, 10 + x[i]^2 - 10cos(2pi*x[i]))", -4.0, 5.0, 0.0, 1),
        ("sum(i = 1..3, (x[i]^2 - 1)^2)/2", -2.0, 2.0, 0.0, 8),
        ("sum(i = 1..19, 100(x[i + 1] - x[i]^2)^2 + (1 - x[i])^2)", -5.0, 10.0, 0.0, 1),
        ("1 + (x[1] - x[2])^4 + x[2]^4", -1.0, 2.0, 1.0, 1),
        // On the boundary.
        ("-(x[1] - x[2])^2", 0.0, 1.0, -1.0, 2),
        ("sqrt(1 - x^2)", -1.0, 1.0, 0.0, 2),
        ("x^2", 0.0, 1.0, 0.0, 1),
        // At kinks, jumps and the edges of domains.
        ("abs(x[1] - x[2]) + abs(x[1] + x[2] - 0.3)", -1.0, 1.0, 0.0, 1),
        ("abs(x) + 0.5x", -1.0, 1.0, 0.0, 1),
        ("if(x < 0.5, 2 - x, x)", 0.0, 1.0, 0.5, 1),
        ("sqrt(x - 0.5) + x", 0.0, 1.0, 0.5, 1),
        ("x*log(x) + (1 - x)*log(1 - x)", 0.0, 1.0, -(2.0f64.ln()), 1),
        ("x^x", 0.0, 2.0, (-1.0 / E).exp(), 1),
        ("gamma(x)", 0.0, 5.0, 0.8856031944108887, 1),
        // With no bounds.
        ("x^4 - 4x^3", f64::NEG_INFINITY, f64::INFINITY, -27.0, 1),
        ("x + 1/x", 0.0, f64::INFINITY, 2.0, 1),
    ] {
        let found = search(formula, low, high, 60.0);
        let verdict = (found.status, found.minimizers.len(), found.complete);
        assert_eq!(verdict, (Status::Proved, count, true), "{formula}\n{found}");
        assert!((found.value - value).abs() < 1e-11, "{formula}\n{found}");
        assert!((value - 1e-9..=value + 1e-14).contains(&found.lower_bound), "{formula}\n{found}");
    }
}

#[test]
fn a_narrow_well_is_found_in_a_wide_box() {
    let found = search("x^2/1e4 - exp(-((x - 37.123)/1e-6)^2)", -50.0, 50.0, 60.0);
    assert!(found.status == Status::Proved && (found.point["x"] - 37.123).abs() < 1e-9, "{found}");
    let found = search("1 - exp(-((x[1] - 7.1)^2 + (x[2] - 93.3)^2)/1e-12)", 0.0, 100.0, 60.0);
    assert_eq!((found.status, found.point.values()), (Status::Proved, &[7.1, 93.3][..]));
}

#[test]
fn the_scale_of_the_value_does_not_matter() {
    for scale in ["1e-30", "1e30"] {
        let found = search(&format!("{scale}*(sin(3x) + 0.1x^2)"), -20.0, 20.0, 60.0);
        assert!(found.complete && found.minimizers.len() == 1, "{found}");
        assert!((found.point["x"] + 0.512214).abs() < 1e-6, "{found}");
    }
}

#[test]
fn decimal_constants_are_enclosed() {
    // The nearest double to 0.1 is above it.
    assert!(search("0.1 + x^2", -1.0, 1.0, 60.0).lower_bound < 0.1);
}

#[test]
fn a_maximum_is_bounded_from_above() {
    let found = maximize("x*(1 - x)").bounds("x", 0.0, 3.0).global().run().unwrap();
    assert_eq!((found.value, found.point["x"]), (0.25, 0.5));
    assert!((0.25..0.25 + 1e-12).contains(&found.upper_bound) && found.lower_bound <= 0.25);
}

#[test]
fn a_line_of_minima_has_a_proved_value_and_an_incomplete_list() {
    let found = search("(x[1] - x[2])^2 + 1", -1.0, 1.0, 60.0);
    assert_eq!((found.status, found.value, found.complete), (Status::Proved, 1.0, false));
}

#[test]
fn what_has_no_minimum_is_no_answer() {
    for (formula, low, high) in [
        ("1/x", -1.0, 1.0),
        ("x[1]/x[2] + x[1]", -1.0, 4.0),
        ("log(x)", 0.0, 1.0),
        ("x^3", f64::NEG_INFINITY, 0.0),
        ("1/x", 1.0, f64::INFINITY),
    ] {
        let found = search(formula, low, high, 60.0);
        assert_eq!(found.status, Status::Unbounded, "{formula}\n{found}");
    }
    assert_eq!(search("sqrt(x)", -2.0, -1.0, 60.0).status, Status::Undefined);
}

#[test]
fn many_variables_give_the_best_point_and_the_gap() {
    let formula = "sum(i = 1..29, sin(3x[i]*x[i + 1]) + cos(5x[i]) + x[i]^2/10)";
    let found = search(formula, -4.0, 4.0, 0.2);
    assert_eq!((found.status, found.complete), (Status::Converged, false), "{found}");
    assert!(found.lower_bound < found.value && found.to_string().contains("Not proved"));
    let job = minimize(formula).bounds("x", -4.0, 4.0).watcher(&|_| ControlFlow::Break(()));
    assert_eq!(report(job.global().run()).status, Status::Interrupted);
}

#[test]
fn sums_run_over_the_rows() {
    let t: Vec<f64> = (0..20).map(|i| f64::from(i).sqrt()).collect();
    let y: Vec<f64> = t.iter().map(|t| (7.3 * t).sin()).collect();
    let table = Table::new().column("t", t).column("y", y);
    let job = minimize("mean((y - sin(k*t))^2)").data(&table).bounds("k", 0.0, 50.0);
    let found = job.global().run().unwrap();
    assert!(found.complete && (found.point["k"] - 7.3).abs() < 1e-12, "{found}");
}

#[test]
fn options_that_would_be_ignored_are_refused() {
    let job = || minimize("x^2").global();
    assert!(job().method(Method::Adam).run().unwrap_err().to_string().contains("takes no method"));
    assert!(job().seconds(0.0).run().unwrap_err().to_string().contains("must be positive"));
}
