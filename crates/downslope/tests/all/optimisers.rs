//! The optimisers on closures, against hand calculation and independent answers.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering};

use downslope::solve::{Bounds, FirstOrder, Stepper, Stop, WithGradient};
use downslope::{
    Error, Method, Minimum, Options, Report, Result, Status, minimize_fn, minimize_with_gradient,
};

/// The report, whether or not it holds an answer.
pub fn report(result: Result<Minimum>) -> Minimum {
    match result {
        Ok(minimum) => minimum,
        Err(Error::NoAnswer(report)) => match *report {
            Report::Minimum(minimum) => minimum,
            #[allow(unreachable_patterns)]
            other => panic!("{other}"),
        },
        Err(error) => panic!("{error}"),
    }
}

#[track_caller]
pub fn assert_near(got: &[f64], want: &[f64], tolerance: f64) {
    let near = |(got, want): (&f64, &f64)| {
        (got - want).abs() <= tolerance * if *want == 0.0 { 1.0 } else { want.abs() }
    };
    assert!(got.len() == want.len() && got.iter().zip(want).all(near), "{got:?} is not {want:?}");
}

fn parabola(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient[0] = 2.0 * (x[0] - 3.0);
    (x[0] - 3.0).powi(2)
}

fn rosenbrock(x: &[f64], gradient: &mut [f64]) -> f64 {
    let pairs = x.chunks(2).zip(gradient.chunks_mut(2));
    pairs
        .map(|(x, gradient)| {
            let (bend, gap) = (x[1] - x[0] * x[0], 1.0 - x[0]);
            gradient.copy_from_slice(&[-400.0 * x[0] * bend - 2.0 * gap, 200.0 * bend]);
            100.0 * bend * bend + gap * gap
        })
        .sum()
}

#[test]
fn first_steps_follow_the_published_rules() {
    let adagrad = 4.9 - 0.1 * 3.8 / (16.0f64 + 3.8 * 3.8).sqrt();
    let rmsprop = 5.0 - 0.1 * 4.0 / 1.6f64.sqrt();
    let slope = 2.0 * (rmsprop - 3.0);
    let (mean, square) =
        ((0.09 * 4.0 + 0.1 * 3.8) / 0.19, (0.000999 * 16.0 + 0.001 * 3.8 * 3.8) / 0.001999);
    for (method, want) in [
        (Method::Gd, [4.6, 4.28]),
        (Method::Sign, [4.9, 4.8]),
        (Method::Momentum, [4.6, 3.92]),
        (Method::Nesterov, [4.24, 4.24 - 0.1 * (2.48 + 0.9 * (3.6 + 2.48))]),
        (Method::Adagrad, [4.9, adagrad]),
        (Method::Rmsprop, [rmsprop, rmsprop - 0.1 * slope / (1.44 + 0.1 * slope * slope).sqrt()]),
        (Method::Adam, [4.9, 4.9 - 0.1 * mean / f64::sqrt(square)]),
    ] {
        let options = Options { method, rate: Some(0.1), ..Options::default() };
        let bounds = Bounds::NONE;
        let mut stepper = FirstOrder::new(WithGradient(parabola), &[5.0], &bounds, &options);
        for want in want {
            assert!(stepper.step().is_continue());
            assert_near(stepper.point(), &[want], 1e-8);
        }
    }
}

#[test]
fn every_method_runs_with_or_without_a_gradient() {
    for (_, method) in Method::ALL.into_iter().filter(|(_, method)| *method != Method::Lm) {
        let rate =
            method.is_first_order().then_some(if method == Method::Adagrad { 0.5 } else { 0.001 });
        let options = Options { method, rate, tolerance: Some(0.002), ..Options::default() };
        let with = minimize_with_gradient(parabola, &[5.0]).options(options.clone()).run();
        let without = minimize_fn(|x| (x[0] - 3.0).powi(2), &[5.0]).options(options).run();
        for minimum in [with, without] {
            assert_near(minimum.unwrap().point.values(), &[3.0], 1e-3);
        }
    }
}

#[test]
fn rosenbrocks_valley_is_followed_at_any_size() {
    for (method, n) in
        [(Method::Newton, 2), (Method::Newton, 30), (Method::Lbfgs, 2), (Method::Auto, 5000)]
    {
        let start = [-1.2, 1.0].repeat(n / 2);
        let minimum = minimize_with_gradient(rosenbrock, &start).method(method).run().unwrap();
        assert_near(minimum.point.values(), &vec![1.0; n], 1e-9);
        assert!(minimum.iterations < 100, "{minimum}");
    }
    for method in [Method::Newton, Method::Lbfgs] {
        let minimum = minimize_fn(|x| rosenbrock(x, &mut [0.0; 2]), &[-1.2, 1.0])
            .method(method)
            .run()
            .unwrap();
        assert_near(minimum.point.values(), &[1.0, 1.0], 1e-6);
    }
}

#[test]
fn bounded_quadratics_agree_with_coordinate_descent() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..150 {
        let n = random.usize(1..9);
        let mut draw =
            |count: usize| (0..count).map(|_| 2.0 * random.f64() - 1.0).collect::<Vec<_>>();
        let (rows, target) = ((0..n + 3).map(|_| draw(n)).collect::<Vec<_>>(), draw(n + 3));
        let start: Vec<f64> = draw(n).iter().map(|x| x.clamp(-0.2, 0.3)).collect();
        let loss = |x: &[f64], gradient: &mut [f64]| {
            gradient.fill(0.0);
            let residuals = rows.iter().zip(&target).map(|(row, target)| {
                let residual = downslope::linalg::dot(row, x) - target;
                downslope::linalg::add_scaled(gradient, 2.0 * residual, row);
                residual * residual
            });
            residuals.sum::<f64>()
        };
        let (mut want, mut gradient) = (start.clone(), vec![0.0; n]);
        for i in (0..n).cycle().take(2000 * n) {
            loss(&want, &mut gradient);
            let curvature: f64 = rows.iter().map(|row| 2.0 * row[i] * row[i]).sum();
            want[i] = (want[i] - gradient[i] / curvature).clamp(-0.2, 0.3);
        }
        for method in [Method::Newton, Method::Lbfgs] {
            let minimum =
                minimize_with_gradient(loss, &start).bounds("x", -0.2, 0.3).method(method).run();
            assert_near(minimum.unwrap().point.values(), &want, 1e-6);
        }
    }
}

#[test]
fn the_rate_named_after_divergence_works() {
    for (method, rate, status) in [
        (Method::Gd, 1.1, Status::Diverged),
        (Method::Gd, 1.0, Status::Stalled),
        (Method::Momentum, 50.0, Status::Diverged),
        (Method::Nesterov, 2.0, Status::Diverged),
    ] {
        let run = |rate| minimize_with_gradient(parabola, &[5.0]).method(method).rate(rate).run();
        let failed = report(run(rate));
        assert_eq!(failed.status, status);
        let (_, advice) = failed.notes.last().unwrap().split_once("With a rate of ").unwrap();
        let better = advice.split_once(',').unwrap().0.parse().unwrap();
        assert_near(run(better).unwrap().point.values(), &[3.0], 1e-8);
    }
}

#[test]
fn counted_iterations_are_all_taken_and_are_an_answer() {
    for (iterations, status) in
        [(0, Status::IterationLimit), (3, Status::IterationLimit), (5000, Status::Converged)]
    {
        let minimum = minimize_with_gradient(parabola, &[5.0])
            .method(Method::Gd)
            .iterations(iterations)
            .run()
            .unwrap();
        assert_eq!((minimum.iterations, minimum.status), (iterations, status));
    }
    let cut_short = minimize_with_gradient(rosenbrock, &[-1.2, 1.0]).iterations(3).run();
    assert!(
        matches!(cut_short, Err(Error::NoAnswer(report)) if report.status() == Status::IterationLimit)
    );
}

#[test]
fn an_interrupted_run_reports_its_best_point() {
    let calls = AtomicUsize::new(0);
    let watcher = |_| match calls.fetch_add(1, Ordering::Relaxed) {
        0 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    };
    let mut lowest = f64::INFINITY;
    let recorded = |x: &[f64], gradient: &mut [f64]| {
        lowest = lowest.min(parabola(x, gradient));
        parabola(x, gradient)
    };
    let job = minimize_with_gradient(recorded, &[5.0]).method(Method::Sign).rate(0.3);
    let minimum = report(job.iterations(usize::MAX).watcher(&watcher).run());
    assert_eq!((minimum.stop, minimum.value), (Stop::Interrupted, lowest));
}

#[test]
fn options_are_matched_to_names() {
    let names = ["rate", "w[1]", "w[2]"].map(String::from);
    let options = Options {
        start: vec![("w[2]", 2.0), ("w", 1.0)],
        fix: vec![("rate", 4.0)],
        ..Options::default()
    };
    let variables = options.resolve(&names).unwrap();
    assert_eq!(variables.iter().map(|v| v.start.unwrap()).collect::<Vec<_>>(), [4.0, 1.0, 2.0]);
    assert_eq!((variables[0].fixed, variables[0].low, variables[0].high), (true, 4.0, 4.0));

    let none = Options::default;
    for (options, message) in [
        (Options { start: vec![("raet", 1.0)], ..none() }, "did you mean `rate`?"),
        (Options { fix: vec![("z", 1.0)], ..none() }, "the variables are rate, w[1] and w[2]"),
        (Options { start: vec![("w", 1.0), ("w", 2.0)], ..none() }, "twice"),
        (Options { start: vec![("rate", 1.0), ("rate", 2.0)], ..none() }, "twice"),
        (Options { start: vec![("rate", f64::NAN)], ..none() }, "finite"),
        (Options { bounds: vec![("w", 2.0, 1.0)], ..none() }, "lower one first"),
        (
            Options { bounds: vec![("w", 0.0, 1.0)], start: vec![("w[2]", 3.0)], ..none() },
            "outside",
        ),
        (Options { rate: Some(0.1), ..none() }, "has no rate"),
        (Options { method: Method::Gd, beta: Some(0.5), ..none() }, "has no beta"),
        (Options { method: Method::Gd, rate: Some(-1.0), ..none() }, "positive"),
    ] {
        let error = options.resolve(&names).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }

    let many: Vec<String> = (0..50_000).map(|i| format!("w[{i}]")).collect();
    let options =
        Options { start: many.iter().map(|name| (name.as_str(), 1.0)).collect(), ..none() };
    assert!(options.resolve(&many).unwrap().iter().all(|variable| variable.start == Some(1.0)));
}
