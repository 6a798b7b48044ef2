//! Indexed parameters, against the same model written out with a column for each level.

use downslope::{Family, Fit, Status, Table, fit};
use fastrand::Rng;

use super::{assert_near, failed, noise, refusal};

/// Rows in random order, in groups of unequal size, with indicator columns for `g` and for `p`.
fn groups(seed: u64, curve: impl Fn(f64, f64, f64) -> f64) -> Table<'static> {
    let (mut rng, rows) = (Rng::with_seed(seed), 90);
    let g: Vec<f64> = (0..rows).map(|_| f64::from(rng.u8(..3))).collect();
    let p: Vec<f64> = (0..rows).map(|_| f64::from(rng.u8(..2))).collect();
    let x: Vec<f64> = (0..rows).map(|_| 10.0 * rng.f64()).collect();
    let y: Vec<f64> = noise(seed, rows, 0.3)
        .iter()
        .enumerate()
        .map(|(i, error)| curve(x[i], g[i], p[i]) + error)
        .collect();
    let is = |level: f64| g.iter().map(|&own| f64::from(own == level)).collect::<Vec<_>>();
    let counts: Vec<f64> = y.iter().map(|y| y.round().max(0.0)).collect();
    let table = Table::new().column("g0", is(0.0)).column("g1", is(1.0)).column("g2", is(2.0));
    let weights: Vec<f64> = x.iter().map(|x| 1.0 + x).collect();
    table
        .column("x", x)
        .column("y", y)
        .column("g", g)
        .column("p", p)
        .column("n", counts)
        .column("w", weights)
}

fn decays(seed: u64) -> Table<'static> {
    groups(seed, |x, g, p| (20.0 + 5.0 * g) * (-x / (1.5 + g)).exp() + 3.0 + p)
}

/// `a[1]` in one is `a1` in the other.
#[track_caller]
fn assert_same(indexed: &Fit, written: &Fit) {
    let plain = |name: &str| name.replace(['[', ']'], "");
    assert_eq!(
        (indexed.dof, indexed.params.values().len()),
        (written.dof, written.params.values().len())
    );
    assert_near(indexed.rss, written.rss, 1e-6);
    let (intervals, correlation) = (written.intervals(), written.correlation());
    for (name, ends) in indexed.intervals().iter().filter(|(_, ends)| !ends[0].is_nan()) {
        (0..2).for_each(|end| assert_near(ends[end], intervals[&plain(name)][end], 1e-5));
    }
    for (name, row) in indexed.correlation().iter() {
        for (other, value) in row.iter() {
            assert!(
                !((value - correlation[&plain(name)][&plain(other)]).abs() > 1e-5),
                "{name} {other}"
            );
        }
    }
}

const WRITTEN: &str = "(a0*g0 + a1*g1 + a2*g2)*exp(-x/(t0*g0 + t1*g1 + t2*g2))";

#[test]
fn the_answer_is_that_of_the_model_written_out() {
    let start = [("t0", 1.5), ("t1", 2.5), ("t2", 3.5), ("a0", 20.0), ("a1", 25.0), ("a2", 30.0)];
    for (seed, (family, response, weights)) in (0..).zip([
        (Family::Normal, "y", None),
        (Family::Normal, "y", Some("w")),
        (Family::Poisson, "n", None),
        (Family::Relative, "y", None),
        (Family::Robust, "y", None),
    ]) {
        let table = decays(seed);
        for (indexed, written) in [("c", "c"), ("c[p]", "c0*(1 - p) + c1*p")] {
            let formulas = [
                format!("{response} ~ a[g]*exp(-x/t[g]) + {indexed}"),
                format!("{response} ~ {WRITTEN} + {written}"),
            ];
            for profile in [false, true] {
                let job = |which: usize| {
                    fit(&formulas[which], &table).noise(family).weights(weights).profile(profile)
                };
                let reference =
                    start.iter().fold(job(1), |job, &(name, value)| job.start(name, value));
                let derived = "r0 = a0/t0; r1 = a1/t1; r2 = a2/t2; q = t2/t0";
                let found = job(0).derive("r = a/t[g]").derive("q = t[2]/t[0]").run().unwrap();
                assert_same(&found, &reference.derive(derived).run().unwrap());
            }
        }
    }
}

#[test]
fn options_reach_one_level_or_all() {
    let table = decays(7);
    let indexed = fit("y ~ a[g]*exp(-x/t[g]) + c", &table)
        .bounds("t[g]", 0.0, 3.0)
        .fix("a[1]", 24.0)
        .run()
        .unwrap();
    let formula = format!("y ~ {WRITTEN} + c");
    let written = ["t0", "t1", "t2"]
        .iter()
        .fold(fit(&formula, &table).fix("a1", 24.0), |job, name| job.bounds(name, 0.0, 3.0));
    assert_same(&indexed, &written.run().unwrap());
    assert_eq!((indexed.params["t[2]"], &indexed.fixed[..]), (3.0, &["a[1]".to_string()][..]));
    assert!(indexed.notes.iter().any(|note| note.contains("t[2] is at its upper bound")));
}

#[test]
fn a_sum_over_rows_is_over_all_the_groups() {
    let table = groups(3, |x, g, _| g + 2.0 * x);
    let written = fit("y ~ a0*g0 + a1*g1 + a2*g2 + b*(x - mean(x))", &table).run().unwrap();
    assert_same(&fit("y ~ a[g] + b*(x - mean(x))", &table).run().unwrap(), &written);
}

#[test]
fn levels_that_cannot_be_told_apart_are_named_but_their_differences_have_errors() {
    let table = groups(3, |x, g, p| g + 5.0 * p + 2.0 * x);
    let found = fit("y ~ a[g] + b[p] + c*x", &table)
        .derive("step = a[1] - a[0]; alone = 2a[1]")
        .run()
        .unwrap();
    let anchored = fit("y ~ a[g] + b[p] + c*x", &table).fix("a[0]", 0.0).run().unwrap();
    assert_eq!(found.unidentifiable.len(), 5);
    assert_near(found.derived["step"].stderr, anchored.stderr["a[1]"], 1e-8);
    assert!(found.derived["alone"].stderr.is_nan() && found.dof == anchored.dof);
}

#[test]
fn peaks_in_many_places_are_found_with_no_start() {
    let (mut rng, groups, rows) = (Rng::with_seed(1), 60, 40);
    let centres: Vec<f64> = (0..groups).map(|_| 1.0 + 8.0 * rng.f64()).collect();
    let (g, x): (Vec<f64>, Vec<f64>) =
        (0..groups * rows).map(|i| ((i / rows) as f64, (i % rows) as f64 / 4.0)).unzip();
    let peak =
        |(i, error): (usize, f64)| 3.0 * (-2.0 * (x[i] - centres[i / rows]).powi(2)).exp() + error;
    let y: Vec<f64> = noise(2, groups * rows, 0.1).into_iter().enumerate().map(peak).collect();
    let table = Table::new().column("g", g).column("x", x).column("y", y);
    let found = fit("y ~ gauss(x, h, c[g], s)", &table).run().unwrap();
    centres.iter().enumerate().for_each(|(group, &centre)| {
        assert_near(found.params[&format!("c[{group}]")], centre, 0.05)
    });
}

#[test]
fn a_group_with_no_answer_is_named_and_the_others_keep_their_errors() {
    let table =
        groups(5, |x, g, _| if g == 2.0 { 20.5 + 0.1 * x } else { 20.0 * (-x / (1.0 + g)).exp() });
    let report = failed(fit("y ~ a*exp(-x/t[g]^2)", &table).run());
    assert_eq!(report.status, Status::Unbounded);
    assert!(
        report.notes[0].starts_with("t[2] runs off") && report.stderr["t[0]"] < 0.1,
        "{report}"
    );
}

#[test]
fn bad_indices_are_refused() {
    let table = decays(1);
    assert!(refusal(fit("y ~ a[gg]*x", &table).run()).contains("`gg` is not a column"));
    assert!(
        refusal(fit("y ~ a[g]*x", &table).start("a[7]", 1.0).run()).contains("no such variable")
    );
    assert!(
        refusal(fit("y ~ a[x]*x + b", &table).run()).contains("90 usable rows cannot determine 91")
    );
    assert!(fit("y ~ a[g]*x", &table).by("p").run().is_err());
}
