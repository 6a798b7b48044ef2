//! Fits against closed forms, known truths and their own invariances.

mod coverage;
mod indexed;
mod intervals;
mod noise;
mod using;

use std::ops::ControlFlow;

use downslope::{Error, Fit, Method, Report, Status, Table, fit};
use fastrand::Rng;

pub fn noise(seed: u64, rows: usize, size: f64) -> Vec<f64> {
    let mut rng = Rng::with_seed(seed);
    (0..rows).map(|_| size * ((0..12).map(|_| rng.f64()).sum::<f64>() - 6.0)).collect()
}

/// `curve` with noise of this size, for `x` from 0 to 10.
pub fn points(rows: usize, size: f64, curve: impl Fn(f64) -> f64) -> (Vec<f64>, Vec<f64>) {
    let x: Vec<f64> = (0..rows).map(|row| 10.0 * row as f64 / (rows - 1) as f64).collect();
    let y = x.iter().zip(noise(1, rows, size)).map(|(&x, error)| curve(x) + error).collect();
    (x, y)
}

fn table((x, y): (Vec<f64>, Vec<f64>)) -> Table<'static> {
    Table::new().column("x", x).column("y", y)
}

fn data(curve: impl Fn(f64) -> f64) -> Table<'static> {
    table(points(60, 0.02, curve))
}

fn decay(x: f64) -> f64 {
    3.0 * (-x / 2.0).exp() + 1.0
}

#[track_caller]
pub fn assert_near(got: f64, want: f64, share: f64) {
    assert!((got - want).abs() <= share * want.abs(), "{got} is not {want}");
}

fn failed(outcome: downslope::Result<Fit>) -> Fit {
    match outcome {
        Err(Error::NoAnswer(report)) => match *report {
            Report::Fit(fit) => fit,
            other => panic!("{other}"),
        },
        other => panic!("{other:?}"),
    }
}

fn refusal(outcome: downslope::Result<impl std::fmt::Debug>) -> String {
    match outcome {
        Err(error @ (Error::Input(_) | Error::Formula(_))) => error.to_string(),
        other => panic!("{other:?}"),
    }
}

#[track_caller]
fn assert_notes(fit: &Fit, words: &str) {
    assert!(fit.notes.iter().any(|note| note.contains(words)), "{fit}");
}

#[test]
fn a_weighted_line_matches_the_closed_form() {
    for seed in 0..20 {
        let rows = Rng::with_seed(seed).usize(3..200);
        let (x, y) = (noise(seed, rows, 5.0), noise(seed + 100, rows, 2.0));
        let sd: Vec<f64> = noise(seed + 200, rows, 0.3).iter().map(|z| z.exp()).collect();
        let w: Vec<f64> = sd.iter().map(|sd| sd.powi(-2)).collect();
        let sum = |term: &dyn Fn(usize) -> f64| (0..rows).map(|i| w[i] * term(i)).sum::<f64>();
        let total = sum(&|_| 1.0);
        let (mx, my) = (sum(&|i| x[i]) / total, sum(&|i| y[i]) / total);
        let (sxx, syy) = (sum(&|i| (x[i] - mx).powi(2)), sum(&|i| (y[i] - my).powi(2)));
        let slope = sum(&|i| (x[i] - mx) * (y[i] - my)) / sxx;
        let rss = syy - slope * slope * sxx;
        let table = Table::new().column("x", &x).column("y", &y).column("sd", &sd).column("w", &w);
        let absolute = fit("y ~ a + b*x", &table).sigma("sd").run().unwrap();
        let relative = fit("y ~ a + b*x", &table).weights("w").run().unwrap();
        for (fit, level) in [(absolute, 1.0), (relative, (rss / (rows - 2) as f64).sqrt())] {
            let intercept_error = (1.0 / total + mx * mx / sxx).sqrt();
            assert_near(fit.params["b"], slope, 1e-9);
            assert_near(fit.params["a"], my - slope * mx, 1e-9);
            assert_near(fit.stderr["b"], level / sxx.sqrt(), 1e-9);
            assert_near(fit.stderr["a"], level * intercept_error, 1e-9);
            assert_near(fit.correlation()["a"]["b"], -mx / sxx.sqrt() / intercept_error, 1e-8);
            assert_near(fit.rss, rss, 1e-9);
            assert!((fit.r_squared - (1.0 - rss / syy)).abs() < 1e-10);
            assert_eq!((fit.dof, fit.rows), (rows - 2, rows));
        }
    }
}

#[test]
fn intervals_cover_the_truth_as_often_as_they_claim() {
    let (x, clean) = points(20, 0.0, decay);
    let covers = |&seed: &u64| {
        let y = clean.iter().zip(noise(seed, 20, 0.05)).map(|(y, error)| y + error).collect();
        let table = table((x.clone(), y));
        let job =
            fit("y ~ a*exp(-x/tau) + c", &table).start("a", 3.0).start("tau", 2.0).start("c", 1.0);
        let [low, high] = job.run().unwrap().intervals()["tau"];
        (low..high).contains(&2.0)
    };
    assert!((1870..1930).contains(&(0..2000).filter(covers).count()));
}

#[test]
fn every_method_and_every_start_reaches_the_same_fit() {
    let (table, formula) = (data(decay), "y ~ a*exp(-k*x) + c");
    let blind = fit(formula, &table).run().unwrap();
    assert_near(blind.params["k"], 0.5, 0.02);
    assert!(blind.notes.is_empty(), "{blind}");
    let from = |[a, k, c]: [f64; 3]| fit(formula, &table).start("a", a).start("k", k).start("c", c);
    let starts = [[1.0; 3], [0.0; 3], [1.0, 500.0, 1.0], [-5.0, -80.0, 1e6]].map(from);
    let methods =
        [Method::Newton, Method::Lbfgs, Method::Lm].map(|method| from([1.0; 3]).method(method));
    let others =
        [from([1.0; 3]).method(Method::Gd).rate(0.005), fit(formula, &table).start("k", 3.0)];
    for job in starts.into_iter().chain(methods).chain(others) {
        let other = job.run().unwrap();
        assert_near(other.params["k"], blind.params["k"], 1e-5);
        assert_near(other.stderr["k"], blind.stderr["k"], 1e-4);
    }
}

#[test]
fn units_and_origins_do_not_matter() {
    type Curve = fn(f64) -> f64;
    let cases: [(&str, Curve); 4] = [
        ("y ~ a*exp(-(x - m)^2/(2s^2)) + c", |x| 2.0 * (-(x - 6.0).powi(2)).exp()),
        ("y ~ a*sin(w*x + p) + c", |x| (3.0 * x + 1.0).sin()),
        ("y ~ a/(1 + exp(b - k*x))", |x| 4.0 / (1.0 + (5.0 - x).exp())),
        ("y ~ exp(b - k*x) + c", decay),
    ];
    for (formula, curve) in cases {
        let (x, y) = points(80, 0.02, curve);
        let plain = fit(formula, &table((x.clone(), y.clone()))).run().unwrap();
        for (x_unit, origin, y_unit) in
            [(1e12, 0.0, 1e-12), (1e-12, 0.0, 1e12), (60.0, 1.75e9, 1.0)]
        {
            let moved = table((
                x.iter().map(|x| x * x_unit + origin).collect(),
                y.iter().map(|y| y * y_unit).collect(),
            ));
            let other = fit(formula, &moved).run().unwrap();
            assert_near(other.rss, plain.rss * y_unit * y_unit, 1e-6);
            assert_eq!(other.unidentifiable, [""; 0]);
        }
    }
}

#[test]
fn a_curve_that_doubles_cannot_hold_comes_with_the_formula_that_works() {
    type Curve = fn(f64) -> f64;
    let cases: [(&str, Curve); 2] = [
        ("y ~ a + b*x + c*x^2 + d*x^3", |x| x - 0.3 * x * x + 0.02 * x.powi(3)),
        ("y ~ a*exp(-x/tau) + c", decay),
    ];
    for (formula, curve) in cases {
        let (x, y) = points(60, 0.02, curve);
        let unix = table((x.iter().map(|x| 1.75e9 + 60.0 * x).collect(), y.clone()));
        let report = failed(fit(formula, &unix).run());
        let offered = report.notes[0].split_once("origin: ").unwrap().1;
        assert_eq!(offered, formula.replace("*x", "*(x - 1.75e9)").replace("-x", "-(x - 1.75e9)"));
        assert_near(
            fit(offered, &unix).run().unwrap().rss,
            fit(formula, &table((x, y))).run().unwrap().rss,
            1e-6,
        );
    }
}

#[test]
fn equal_answers_come_in_their_natural_form() {
    let whole: Vec<f64> = (0..60).map(f64::from).collect();
    let wave = whole
        .iter()
        .zip(noise(2, 60, 0.01))
        .map(|(x, error)| error - 2.0 * (2.9 * x + 2.0).sin())
        .collect();
    let found = fit("y ~ a*sin(w*x + p)", &table((whole, wave))).run().unwrap();
    for (name, want) in [("a", 2.0), ("w", 2.9), ("p", 2.0 - std::f64::consts::PI)] {
        assert_near(found.params[name], want, 0.01);
    }
    let peaks = data(|x| (-(x - 7.0).powi(2)).exp() + 2.0 * (-4.0 * (x - 3.0).powi(2)).exp());
    let formula = "p(h, m, s) = h*exp(-((x - m)/s)^2); y ~ p(a, m, s) + p(b, n, t)";
    let found = fit(formula, &peaks).run().unwrap();
    found
        .params
        .values()
        .iter()
        .zip([2.0, 3.0, 0.5, 1.0, 7.0, 1.0])
        .for_each(|(&got, want)| assert_near(got, want, 0.03));
    assert_near(fit(formula, &peaks).start("m", 6.5).run().unwrap().params["m"], 7.0, 0.01);
}

#[test]
fn a_full_start_gives_a_local_fit_unless_a_search_is_asked_for() {
    let tones = data(|x| 2.0 * (2.0 * x).sin() + (7.0 * x).sin());
    let job = || fit("y ~ a*sin(w*x)", &tones).start("a", 1.0).start("w", 7.05);
    let local = job().run().unwrap();
    assert_near(local.params["w"], 7.0, 0.01);
    assert_notes(&local, "pattern along x");
    assert_near(job().search(true).run().unwrap().params["w"], 2.0, 0.01);
    assert_near(
        fit("y ~ a*sin(w*x)", &tones).bounds("w", 5.0, 9.0).run().unwrap().params["w"],
        7.0,
        0.01,
    );
}

#[test]
fn a_start_that_explains_nothing_gives_way_to_a_search() {
    let wave = data(|x| 2.0 * (5.0 * x + 1.0).sin());
    let ones = ["a", "w", "p", "c"]
        .into_iter()
        .fold(fit("y ~ a*sin(w*x + p) + c", &wave), |job, name| job.start(name, 1.0));
    let found = ones.run().unwrap();
    found
        .params
        .values()
        .iter()
        .zip([2.0, 5.0, 1.0])
        .for_each(|(&got, want)| assert_near(got, want, 0.02));
    assert_notes(&found, "found by a search");
}

#[test]
fn parameters_that_cannot_be_told_apart_get_no_error() {
    let table = data(|x| 2.0 * x + 1.0);
    let line = fit("y ~ b*x + c", &table).run().unwrap();
    for formula in ["y ~ a*b*x + c", "y ~ (a + b)*x + c", "y ~ a*x/b + c"] {
        let found = fit(formula, &table).run().unwrap();
        assert_eq!(found.unidentifiable, ["a", "b"]);
        assert!(found.stderr["a"].is_nan() && found.stderr["b"].is_nan());
        assert_near(found.stderr["c"], line.stderr["c"], 1e-8);
        assert_notes(&found, "cannot tell");
    }
}

#[test]
fn an_ill_conditioned_polynomial_keeps_its_digits_and_its_errors() {
    let x: Vec<f64> = (0..40).map(|row| 3.0 + f64::from(row) / 8.0).collect();
    let y = x.iter().map(|x| (0..=8).map(|power| x.powi(power)).sum()).collect();
    let found = fit("y ~ sum(i = 0..8, b[i]*x^i)", &table((x, y))).run().unwrap();
    assert_eq!(found.unidentifiable, [""; 0]);
    found.params.values().iter().for_each(|&b| assert_near(b, 1.0, 1e-3));
}

#[test]
fn a_bound_that_binds_is_the_same_as_fixing_there() {
    let (table, formula) = (data(decay), "y ~ a*exp(-k*x) + c");
    for (name, low, high, at) in [("c", 1.2, f64::INFINITY, 1.2), ("k", 0.0, 0.3, 0.3)] {
        let (bounded, fixed) = (
            fit(formula, &table).bounds(name, low, high).run().unwrap(),
            fit(formula, &table).fix(name, at).run().unwrap(),
        );
        assert_eq!(bounded.params[name], at);
        assert_near(bounded.params["a"], fixed.params["a"], 1e-7);
        assert_notes(&bounded, "bound");
        assert_eq!(fixed.fixed, [name]);
    }
}

#[test]
fn a_fit_with_no_finite_best_is_no_answer() {
    let convex = data(|x| x + 0.02 * x * x);
    let flat = table(points(60, 0.002, |x| {
        if x == 0.0 {
            0.0
        } else if x < 0.2 {
            3.1
        } else {
            3.0
        }
    }));
    let line = table(points(60, 0.0, |x| 2.0 * x + 1.0));
    for (job, words) in [
        (fit("y ~ v*x/(k + x)", &convex).bounds("k", 0.0, f64::INFINITY), "k runs off"),
        (fit("y ~ a*(1 - exp(-k*x))", &flat), "k runs off"),
        (fit("y ~ a*exp(-k*x) + c", &line), "a and c grow without limit"),
    ] {
        let report = failed(job.run());
        assert_eq!(report.status, Status::Unbounded);
        assert_notes(&report, words);
    }
}

#[test]
fn corners_jumps_and_level_points_are_fitted() {
    let step =
        fit("y ~ if(x < m, a, b)", &data(|x| if x < 3.3 { 1.0 } else { 2.0 })).run().unwrap();
    assert!((3.22..3.39).contains(&step.params["m"]) && step.stderr["m"].is_nan(), "{step}");
    let (x, mut y) = points(51, 0.002, |x| (x - 4.0).abs());
    y[20] -= 0.5;
    assert_near(fit("y ~ a*abs(x - m) + c", &table((x, y))).run().unwrap().params["m"], 4.0, 1e-6);
    assert!(fit("y ~ a^2*x + c", &data(|x| -x)).run().unwrap().params["a"].abs() < 1e-5);
}

#[test]
fn a_rival_solution_is_mentioned() {
    let twins =
        data(|x| 2.0 * (-4.0 * (x - 2.0).powi(2)).exp() + 2.0 * (-4.0 * (x - 8.0).powi(2)).exp());
    assert_notes(&fit("y ~ a*exp(-((x - m)/s)^2)", &twins).run().unwrap(), "A different solution");
}

#[test]
fn an_undefined_model_names_the_part_and_the_row() {
    let report = failed(fit("y ~ a*log(8 - x)", &data(decay)).run());
    assert_eq!(report.status, Status::Undefined);
    assert_notes(&report, "`log(8 - x)` is undefined (it is log(-0.135593)) on row 48");
}

#[test]
fn input_that_cannot_be_fitted_is_refused_with_its_cause() {
    let small = table((vec![1.0, 2.0], vec![2.0, 4.0]))
        .column("sd", vec![1.0, 0.0])
        .column("w", vec![-1.0, 1.0]);
    let tiny = table(points(9, 0.0, |x| 1e-200 * x));
    for (job, words) in [
        (fit("y ~ a + b*x + c*x^2", &small), "2 usable rows cannot determine 3 parameters"),
        (
            fit("y ~ a*x", &small).sigma("sd"),
            "row 1, column \"sd\": a standard deviation must be positive",
        ),
        (fit("y ~ a*x", &small).weights("w"), "row 0, column \"w\": a weight cannot be negative"),
        (fit("y ~ a*x", &small).sigma("sdd"), "did you mean `sd`?"),
        (fit("y ~ a*x", &small).start("x", 1.0), "`x` is a column"),
        (fit("y ~ 2x", &small), "no parameter"),
        (fit("y ~ a*x", &tiny), "too small to square"),
    ] {
        let message = refusal(job.run());
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn missing_and_weightless_rows_count_for_nothing() {
    let (x, y) = points(30, 0.02, decay);
    let kept =
        fit("y ~ a*exp(-k*x) + c", &table((x[2..].to_vec(), y[2..].to_vec()))).run().unwrap();
    let (mut gappy, mut w) = (y, vec![7.0; 30]);
    (gappy[0], gappy[1], w[1]) = (f64::NAN, 99.0, 0.0);
    let found =
        fit("y ~ a*exp(-k*x) + c", &table((x, gappy)).column("w", w)).weights("w").run().unwrap();
    assert_eq!(found.dof, kept.dof);
    assert_near(found.stderr["k"], kept.stderr["k"], 1e-5);
    assert_notes(&found, "Left out 1 row");
}

#[test]
fn a_prediction_keeps_the_sums_of_the_data_that_were_fitted() {
    let found =
        fit("y ~ a*(x - mean(x)) + c", &table(points(11, 0.0, |x| 2.0 * x + 1.0))).run().unwrap();
    let predicted = found.predict(&Table::new().column("x", vec![100.0, f64::NAN])).unwrap();
    assert_near(predicted[0], 201.0, 1e-12);
    assert!(predicted[1].is_nan());
    assert!(
        found
            .predict(&Table::new().column("t", vec![1.0]))
            .unwrap_err()
            .to_string()
            .contains("needs the column `x`")
    );
}

#[test]
fn a_large_table_gives_the_fit_to_all_its_rows() {
    let table =
        table(points(200_000, 0.5, |x| decay(x) + 3.0 * (-((x - 6.0) / 0.01).powi(2)).exp()));
    let formula = "y ~ a*exp(-k*x) + c + h*exp(-((x - m)/s)^2)";
    let staged = fit(formula, &table).run().unwrap();
    assert_near(staged.params["m"], 6.0, 1e-4);
    let direct = staged
        .params
        .iter()
        .fold(fit(formula, &table).trace(), |job, (name, x)| job.start(name, x * 1.0001))
        .run()
        .unwrap();
    staged
        .params
        .values()
        .iter()
        .zip(direct.params.values())
        .for_each(|(&a, &b)| assert_near(a, b, 1e-7));
    let trace = direct.trace.unwrap();
    assert_eq!(
        (trace.steps.len(), &trace.steps[direct.iterations].point[..]),
        (direct.iterations + 1, direct.params.values())
    );
}

#[test]
fn an_interrupted_search_reports_its_best_so_far() {
    let formula = "y ~ sum(i = 1..6, h[i]*exp(-((x - m[i])/s[i])^2))";
    let table = table(points(900, 0.1, |x| (3.0 * x).sin().abs()));
    let report = failed(fit(formula, &table).watcher(&|_| ControlFlow::Break(())).run());
    assert_eq!(report.status, Status::Interrupted);
    assert!(report.rss.is_finite());
}
