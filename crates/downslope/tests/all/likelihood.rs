//! Standard errors from `minimize`, against closed forms.

use downslope::{Errors, Method, Minimum, Table, maximize, minimize};

fn errors(run: downslope::Result<Minimum>) -> Errors {
    *run.unwrap().errors.unwrap()
}

#[track_caller]
fn assert_close(got: f64, wanted: f64) {
    assert!((got - wanted).abs() <= 1e-9 * wanted.abs(), "{got}, not {wanted}");
}

#[test]
fn a_normal_sample_has_the_textbook_errors_in_any_unit() {
    let mut random = fastrand::Rng::with_seed(1);
    let draws: Vec<f64> = (0..200).map(|_| 3.0 + random.f64()).collect();
    let mean = draws.iter().sum::<f64>() / 200.0;
    let deviation = (draws.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / 200.0).sqrt();
    for unit in [1e-30, 1.0, 1e25] {
        let table = Table::new().column("x", draws.iter().map(|x| x * unit).collect::<Vec<_>>());
        let job =
            maximize("-sum(log(s) + (x - m)^2/(2s^2))").start("m", 3.0 * unit).start("s", unit);
        let found = errors(job.data(&table).errors().level(0.9).run());
        assert_close(found.stderr["m"], unit * deviation / 200f64.sqrt());
        assert_close(found.stderr["s"], unit * deviation / 400f64.sqrt());
        assert_close(found.intervals["m"][1], unit * mean + 1.6448536269514722 * found.stderr["m"]);
        assert!(found.correlation["m"]["s"].abs() < 1e-9 && found.unidentifiable.is_empty());
    }
}

/// The inverse of its Hessian is [[2, -1], [-1, 2]] / 3.
const BOWL: &str = "a^2 + a*b + b^2 - a";

#[test]
fn a_quadratic_gives_the_inverse_of_its_matrix() {
    for method in [Method::Auto, Method::Lbfgs] {
        let found = errors(minimize(BOWL).method(method).errors().run());
        assert_close(found.stderr["b"], (2.0f64 / 3.0).sqrt());
        assert_close(found.correlation["a"]["b"], -0.5);
        assert_close(found.intervals["a"][0], 2.0 / 3.0 - 1.959963984540054 * found.stderr["a"]);
    }
}

#[test]
fn a_held_variable_has_no_error_and_counts_as_known() {
    for job in [minimize(BOWL).fix("b", 1.0), minimize(BOWL).bounds("b", 1.0, 2.0)] {
        let found = errors(job.errors().run());
        assert_close(found.stderr["a"], 0.5f64.sqrt());
        assert!(found.stderr["b"].is_nan() && found.correlation["a"]["b"].is_nan());
        assert!(found.unidentifiable.is_empty());
    }
}

#[test]
fn what_the_curvature_does_not_determine_has_no_error() {
    let cases = [
        ("(a*b - 6)^2 + (c - 1)^2/2", "ab"),
        ("(a + 1e9b - 6)^2 + (c - 1)^2/2", "ab"),
        ("(a - 1)^4 + (c - 1)^2/2", "a"),
        ("0a + (c - 1)^2/2", "a"),
    ];
    for (formula, undetermined) in cases {
        let found = errors(minimize(formula).errors().run());
        assert_eq!(found.unidentifiable.concat(), undetermined, "{formula}");
        assert!(found.stderr["a"].is_nan() && found.intervals["a"][0].is_nan());
        assert_close(found.stderr["c"], 1.0);
    }
}

#[test]
fn a_kink_or_an_unfinished_run_has_no_errors() {
    let unfinished = minimize("x^2").start("x", 1.0).method(Method::Gd).iterations(3);
    for (job, why) in [(minimize("abs(x - 1) + x^2/9"), "kink"), (unfinished, "did not converge")] {
        let run = job.errors().run().unwrap();
        assert!(run.notes.last().unwrap().contains(why), "{run}");
        assert!(run.errors.unwrap().stderr["x"].is_nan());
    }
}

#[test]
fn a_level_is_a_probability() {
    for level in [0.0, 1.0, 95.0, f64::NAN] {
        let message = minimize(BOWL).errors().level(level).run().unwrap_err().to_string();
        assert!(message.contains("level"), "{message}");
    }
}
