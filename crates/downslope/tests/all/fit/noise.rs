//! Noise other than normal, against closed forms and its own invariances.

use downslope::{Family, Status, Table, fit};
use fastrand::Rng;

use super::{assert_near, decay, failed, points, refusal, table};

#[test]
fn a_rate_a_share_and_a_mean_have_their_textbook_values() {
    let (x, y) = (vec![1.0, 2.0, 3.0, 4.0, 5.0], vec![0.0, 3.0, 2.0, 9.0, 6.0]);
    let data = table((x, y)).column("n", vec![4.0, 10.0, 6.0, 9.0, 21.0]);
    let rate = fit("y ~ r*x", &data).noise(Family::Poisson).run().unwrap();
    assert_near(rate.params["r"], 20.0 / 15.0, 1e-9);
    assert_near(rate.stderr["r"], 20f64.sqrt() / 15.0, 1e-7);
    let share = fit("y/n ~ p", &data).noise(Family::Binomial).start("p", 0.9).run().unwrap();
    assert_near(share.params["p"], 0.4, 1e-9);
    assert_near(share.stderr["p"], (0.4 * 0.6 / 50f64).sqrt(), 1e-7);
    let ratio = fit("n ~ r*x", &data).noise(Family::Relative).run().unwrap();
    assert_near(ratio.params["r"], (4.0 + 5.0 + 2.0 + 2.25 + 4.2) / 5.0, 1e-9);
}

#[test]
fn a_background_that_wants_to_be_negative_stops_at_the_edge() {
    let x: Vec<f64> = (0..100).map(f64::from).collect();
    let y: Vec<f64> = x.iter().map(|x| (30.0 * (-x / 5.0).exp()).floor()).collect();
    let data = table((x, y));
    let [free, without] = ["y ~ a*exp(-x/t) + b", "y ~ a*exp(-x/t)"]
        .map(|formula| fit(formula, &data).noise(Family::Poisson).profile(true).run().unwrap());
    assert!(free.params["b"].abs() < 1e-5 && free.notes[0].contains("at the edge"), "{free}");
    assert_near(free.params["t"], without.params["t"], 1e-4);
    // About two counts in the empty rows are the most that they allow.
    assert!((0.01..0.05).contains(&free.intervals()["b"][1]) && free.stderr["b"] > 1e-3, "{free}");
}

#[test]
fn a_large_table_is_fitted_robustly_from_a_sample() {
    let (x, mut y) = points(20_000, 0.03, decay);
    y.iter_mut().step_by(10).for_each(|y| *y += 5.0);
    let found = fit("y ~ a*exp(-x/t) + c", &table((x, y))).noise(Family::Robust).run().unwrap();
    assert!((found.params["t"] - 2.0).abs() < 3.0 * found.stderr["t"], "{found}");
    assert_eq!(found.outliers, (0..20_000).step_by(10).collect::<Vec<_>>());
}

#[test]
fn outcomes_that_separate_have_no_best_fit() {
    for successes in [[0.0, 0.0, 0.0, 5.0, 5.0, 5.0], [0.0, 0.0, 2.0, 5.0, 5.0, 5.0]] {
        let data =
            table(((0..6).map(f64::from).collect(), successes.into())).column("n", vec![5.0; 6]);
        for formula in ["y/n ~ sigmoid(a + b*x)", "y/n ~ logistic(x, 1, m, k)"] {
            assert_eq!(
                failed(fit(formula, &data).noise(Family::Binomial).run()).status,
                Status::Unbounded,
                "{formula}"
            );
        }
    }
}

#[test]
fn counts_that_scatter_too_widely_are_remarked_on() {
    let (x, y) = points(60, 30.0, |x| 200.0 + x);
    let found = fit("y ~ a + b*x", &table((x, y.iter().map(|y| y.round()).collect())))
        .noise(Family::Poisson)
        .run()
        .unwrap();
    assert!(found.notes.iter().any(|note| note.contains("times as widely")), "{found}");
}

#[test]
fn responses_that_the_noise_cannot_give_are_refused_with_their_place() {
    let data = table((vec![1.0, 2.0, 3.0], vec![0.5, -1.0, 2.0])).column("s", vec![0.5, 0.25, 1.0]);
    for family in [Family::Poisson, Family::Binomial, Family::Relative] {
        assert!(
            refusal(fit("y ~ a*x", &data).noise(family).run()).starts_with("row 1: y is -1, but")
        );
        assert!(
            refusal(fit("x ~ a*s", &data).noise(family).sigma("s").run())
                .contains("standard deviations")
        );
    }
    assert!(
        refusal(fit("s ~ a*x", &data).noise(Family::Binomial).run()).contains("how many trials")
    );
    let impossible = failed(fit("x ~ a*(1 - s)", &data).noise(Family::Poisson).run());
    assert!(impossible.notes[0].contains("the model is 0 on row 2"), "{impossible}");
}

#[test]
fn outliers_are_listed_and_have_no_say() {
    let peak = |x: f64| 3.0 * (-(x - 4.0).powi(2)).exp() + 1.0;
    let cases: [(&str, &dyn Fn(f64) -> f64); 3] = [
        ("y ~ a + b*x", &|x| 1.0 + 2.0 * x),
        ("y ~ a*exp(-x/t) + c", &decay),
        ("y ~ gauss(x, h, m, s) + c", &peak),
    ];
    for (seed, (formula, curve)) in (0..12).zip(cases.iter().cycle()) {
        let ((x, mut y), mut rng) = (points(60, 0.03, curve), Rng::with_seed(seed));
        let mut spoilt = rng.choose_multiple(0..60, 10);
        spoilt.sort_unstable();
        let mut clean = y.clone();
        for &row in &spoilt {
            (y[row], clean[row]) = (y[row] + 10f64.powf(3.0 * rng.f64()), f64::NAN);
        }
        let robust = fit(formula, &table((x.clone(), y))).noise(Family::Robust).run().unwrap();
        let plain = fit(formula, &table((x, clean))).run().unwrap();
        assert_eq!(robust.outliers, spoilt, "{robust}");
        for (name, value) in plain.params.iter() {
            assert!((robust.params[name] - value).abs() < 0.5 * plain.stderr[name], "{robust}");
            assert_near(robust.stderr[name], plain.stderr[name], 0.15);
        }
    }
}

#[test]
fn outliers_far_along_the_predictor_are_unmasked() {
    let (mut x, y) = points(30, 0.1, |x| 1.0 + 2.0 * x);
    x[..4].copy_from_slice(&[40.0, 41.0, 42.0, 43.0]);
    assert_eq!(
        fit("y ~ a + b*x", &table((x, y))).noise(Family::Robust).run().unwrap().outliers,
        [0, 1, 2, 3]
    );
}

#[test]
fn outliers_are_named_by_their_line_in_the_file() {
    let rows: String = (0..12)
        .map(|x| {
            format!("{x},{}\n", f64::from(2 * x + 50 * i32::from(x == 7)) + f64::from(x % 3) / 10.0)
        })
        .collect();
    let data =
        Table::from_reader(format!("# title\nx,y\n\n99,NA\n{rows}").as_bytes(), "file").unwrap();
    assert_eq!(fit("y ~ a + b*x", &data).noise(Family::Robust).run().unwrap().outliers, [12]);
}

#[test]
fn outliers_in_several_files_are_named_with_their_file() {
    let folder = tempfile::tempdir().unwrap();
    let paths = [0, 1].map(|file| {
        let row = |x: i32| {
            format!(
                "{x},{}\n",
                f64::from(2 * x + 50 * i32::from(x == 7 && file == 1)) + f64::from(x % 3) / 10.0
            )
        };
        let path = folder.path().join(format!("{file}.csv"));
        std::fs::write(&path, "x,y\n".to_string() + &(0..10).map(row).collect::<String>()).unwrap();
        path
    });
    let data = downslope::table::Reading::default().open(&paths).unwrap();
    let found = fit("y ~ a + b*x", &data).noise(Family::Robust).run().unwrap();
    assert!(
        found.outliers == [17] && found.notes.iter().any(|note| note.contains("line 9 of ")),
        "{found}"
    );
    assert_eq!(found.residuals(&data).unwrap().to_csv().matches(",1\n").count(), 1);
}

#[test]
fn rescaling_the_response_or_the_weights_changes_no_conclusion() {
    let (x, mut y) = points(40, 0.03, decay);
    y[11] += 1.0;
    for family in [Family::Normal, Family::Relative, Family::Robust] {
        let run = |unit: f64, weight: f64| {
            let scaled = |values: &[f64], by: f64| {
                values.iter().map(|value| (value + 0.5) * by).collect::<Vec<_>>()
            };
            let data = table((x.clone(), scaled(&y, unit))).column("w", scaled(&x, weight));
            let found = fit("y ~ a*exp(-x/t) + c", &data)
                .noise(family)
                .weights("w")
                .profile(true)
                .bootstrap(200)
                .run()
                .unwrap();
            let bands = found.bands(&Table::new().column("x", vec![2.2]), None).unwrap();
            let inverse = found.invert(&Table::new().column("y", vec![3.0 * unit]), None).unwrap();
            let bootstrap = found.bootstrap.as_ref().unwrap().intervals["t"];
            let numbers = [
                found.stderr["a"] / unit,
                found.intervals()["t"][1],
                bootstrap[0],
                bands["prediction_high"][0] / unit,
                inverse["prediction_low"][0],
            ];
            (numbers, found.outliers)
        };
        let usual = run(1.0, 1.0);
        for (unit, weight) in [(1e-3, 1.0), (1e12, 1e-9), (1e-12, 25.0)] {
            let other = run(unit, weight);
            other.0.iter().zip(usual.0).for_each(|(&got, want)| assert_near(got, want, 1e-5));
            assert_eq!(other.1, usual.1);
        }
    }
}

#[test]
fn groups_are_fitted_as_each_would_be_alone() {
    let (x, y) = points(480, 1.0, |x| 10.0 * decay(x));
    let y: Vec<f64> = y.iter().map(|y| y.round()).collect();
    let data = table((x.clone(), y.clone()))
        .column("g", (0..480).map(|row| f64::from(row % 12)).collect::<Vec<_>>());
    let third = |values: &[f64]| values.iter().skip(3).step_by(12).copied().collect();
    for family in [Family::Poisson, Family::Relative, Family::Robust] {
        let alone = fit("y ~ a*exp(-x/t) + c", &table((third(&x), third(&y))))
            .noise(family)
            .derive("k = 1/t")
            .profile(true)
            .run()
            .unwrap();
        let job = || fit("y ~ a*exp(-x/t) + c", &data).noise(family);
        assert_near(job().by("g").run().unwrap().stderr["t"][3], alone.stderr["t"], 1e-5);
        let fits = job().derive("k = 1/t").profile(true).by("g").run().unwrap();
        assert_eq!(
            (fits.derived()["k"][3], fits.intervals()["t"][3]),
            (alone.derived["k"], alone.intervals()["t"])
        );
    }
}
