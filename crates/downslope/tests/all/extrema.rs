use std::f64::consts::{E, PI};
use std::ops::ControlFlow;

use downslope::prove::{BreakKind, Kind, Trend};
use downslope::{Error, Extrema, Report, Status, extrema};

fn report(outcome: downslope::Result<Extrema>) -> Extrema {
    outcome.unwrap_or_else(|error| match error {
        Error::NoAnswer(report) => match *report {
            Report::Extrema(found) => found,
            other => panic!("{other}"),
        },
        other => panic!("{other}"),
    })
}

fn line(formula: &str, low: f64, high: f64) -> Extrema {
    report(extrema(formula).bounds("x", low, high).run())
}

fn square(formula: &str, size: f64) -> Extrema {
    report(extrema(formula).bounds("x", -size, size).bounds("y", -size, size).run())
}

/// The numbers of minima, maxima, saddles and flat places.
fn counts(found: &Extrema) -> [usize; 4] {
    [Kind::Minimum, Kind::Maximum, Kind::Saddle, Kind::Flat]
        .map(|kind| found.extrema.iter().filter(|extremum| extremum.kind == kind).count())
}

#[test]
fn points_on_a_line_are_placed_and_classified() {
    use Kind::*;
    let root = (5.0f64 / 3.0).sqrt();
    let cases: &[(&str, &[(Kind, f64)])] = &[
        ("x^3 - 3x^2 - 2x", &[(Maximum, 1.0 - root), (Minimum, 1.0 + root)]),
        ("x^3", &[(Saddle, 0.0)]),
        ("x^4", &[(Minimum, 0.0)]),
        ("1 - (x - 0.1)^6", &[(Maximum, 0.1)]),
        ("x^3 - 3x^2 + 3x", &[(Saddle, 1.0)]),
        ("x^4 - 4x^3 + 6x^2 - 4x", &[(Minimum, 1.0)]),
        ("x^6 - 6x^5 + 15x^4 - 20x^3 + 15x^2 - 6x", &[(Minimum, 1.0)]),
        ("x*e^(-200x)", &[(Maximum, 0.005)]),
        ("x - sin(x)", &[(Saddle, 0.0)]),
        ("x^3 - 3e-30*x", &[(Maximum, -1e-15), (Minimum, 1e-15)]),
        ("abs(x)", &[(Minimum, 0.0)]),
        ("abs(x^2 - 1)", &[(Minimum, -1.0), (Maximum, 0.0), (Minimum, 1.0)]),
        ("abs(x) + 2x", &[]),
        ("1/x", &[]),
        ("x + 1/x", &[(Maximum, -1.0), (Minimum, 1.0)]),
        ("x*log(x)", &[(Minimum, 1.0 / E)]),
        ("cos(x)", &[(Minimum, -PI), (Maximum, 0.0), (Minimum, PI)]),
        ("exp(-1000x^2)", &[(Maximum, 0.0)]),
        ("-exp(-((x - 3.7)/1e-6)^2)", &[(Minimum, 3.7)]),
    ];
    for (formula, expected) in cases {
        let found = line(formula, -5.0, 5.0);
        assert_eq!(
            (found.status, found.extrema.len()),
            (Status::Proved, expected.len()),
            "{formula}\n{found}"
        );
        for (extremum, &(kind, x)) in found.extrema.iter().zip(*expected) {
            let close = (extremum.point["x"] - x).abs() <= 1e-14 * x.abs();
            assert!(close && extremum.kind == kind, "{formula}\n{found}");
        }
    }
}

#[test]
fn breaks_and_trends_are_listed() {
    use BreakKind::*;
    use Trend::*;
    type Places = &'static [(BreakKind, f64)];
    let cases: &[(&str, Places, &[Trend])] = &[
        ("abs(x - 1)", &[(Kink, 1.0)], &[Falls, Rises]),
        ("1/x", &[(Pole, 0.0)], &[Falls, Falls]),
        ("log(x)", &[(Pole, 0.0)], &[Undefined, Rises]),
        ("sqrt(1 - x)", &[(Edge, 1.0)], &[Falls, Undefined]),
        ("x + sign(x)", &[(Jump, 0.0)], &[Rises, Rises]),
        ("relu(x)", &[(Kink, 0.0)], &[Level, Rises]),
        ("tan(x)", &[(Pole, -PI / 2.0), (Pole, PI / 2.0)], &[Rises, Rises, Rises]),
        ("x^3", &[], &[Rises]),
        ("7", &[], &[Level]),
    ];
    for (formula, breaks, trends) in cases {
        let found = line(formula, -2.0, 2.0);
        let listed = found.breaks.iter().zip(*breaks);
        let right = listed
            .filter(|(got, (kind, x))| got.kind == *kind && (got.point["x"] - x).abs() < 1e-14);
        assert_eq!(
            (right.count(), found.breaks.len()),
            (breaks.len(), breaks.len()),
            "{formula}\n{found}"
        );
        assert!(
            found.stretches.iter().map(|stretch| &stretch.trend).eq(*trends),
            "{formula}\n{found}"
        );
        assert_eq!(found.status, Status::Proved, "{formula}\n{found}");
    }
}

#[test]
fn the_boundary_is_not_interior() {
    assert_eq!(counts(&line("cos(x)", 0.0, 2.0 * PI)), [1, 0, 0, 0]);
    assert_eq!(counts(&line("x^3", 0.0, 1.0)), [0; 4]);
}

#[test]
fn surfaces_are_counted() {
    for (formula, size, expected) in [
        ("(x^2 + y - 11)^2 + (x + y^2 - 7)^2", 5.0, [4, 1, 4, 0]),
        ("x*y", 1.0, [0, 0, 1, 0]),
        ("1e-12*x^2 - 1e12*y^2", 1.0, [0, 0, 1, 0]),
        ("cos(x) + cos(y)", 10.0, [16, 9, 24, 0]),
        ("x^4 + y^4", 1.0, [1, 0, 0, 0]),
        ("-abs(x) - abs(y - 0.3)", 1.0, [0, 1, 0, 0]),
        ("0*x*y", 1.0, [0, 0, 0, 1]),
    ] {
        let found = square(formula, size);
        assert_eq!(
            (found.status, counts(&found)),
            (Status::Proved, expected),
            "{formula}\n{found}"
        );
    }
}

#[test]
fn a_curve_of_minima_is_one_unproved_entry() {
    for (formula, expected) in [("(x - y)^2", [0, 0, 0, 1]), ("(x^2 + y^2 - 1)^2", [0, 1, 0, 1])] {
        let found = square(formula, 2.0);
        assert_eq!((found.status, counts(&found)), (Status::Converged, expected), "{found}");
        let flat = found.extrema.iter().find(|extremum| extremum.kind == Kind::Flat).unwrap();
        assert!(!flat.proved && flat.value < 1e-10, "{found}");
    }
}

#[test]
fn a_break_that_may_hide_stationary_points_is_no_proof() {
    for formula in ["x^2*sin(1/x)", "sin(x)/x"] {
        let found = line(formula, -20.0, 30.0);
        assert_eq!(found.status, Status::Converged, "{formula}\n{found}");
    }
}

#[test]
fn without_bounds_the_range_is_endless_or_stated() {
    for (formula, expected) in
        [("x^4 - 1000x^3 + x", [2, 1, 0, 0]), ("sin(3x) + 0.1x^2", [15, 14, 0, 0])]
    {
        let found = extrema(formula).run().unwrap();
        assert_eq!((counts(&found), found.bounds["x"][1]), (expected, f64::INFINITY), "{found}");
    }
    let found = extrema("sin(x)").run().unwrap();
    assert_eq!((counts(&found), found.bounds["x"]), ([32, 32, 0, 0], [-100.0, 100.0]));
    assert!(found.notes[0].contains("only x from -100 to 100"));
}

#[test]
fn every_change_of_slope_on_a_grid_is_found() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..40 {
        let waves = [0; 4].map(|_| [random.f64(), 9.0 * random.f64(), 6.0 * random.f64()]);
        let formula = waves.map(|[a, k, p]| format!("{a}*sin({k}*x + {p})")).join(" + ");
        let rises =
            |x: f64| waves.iter().map(|[a, k, p]| a * k * (k * x + p).cos()).sum::<f64>() > 0.0;
        let grid = |i: i32| f64::from(i) / 1e4;
        let turns: Vec<_> = (0..50_000).filter(|&i| rises(grid(i)) != rises(grid(i + 1))).collect();
        let found = line(&formula, 0.0, 5.0);
        assert_eq!((found.status, found.extrema.len()), (Status::Proved, turns.len()), "{formula}");
        for (extremum, i) in found.extrema.iter().zip(turns) {
            assert!((grid(i)..=grid(i + 1)).contains(&extremum.point["x"]), "{formula}");
            assert_eq!(extremum.kind == Kind::Maximum, rises(grid(i)), "{formula}");
        }
    }
}

#[test]
fn a_search_cut_short_is_no_answer() {
    let job = || {
        extrema("sin(x*y*z) + cos(x + y^2 + z^3)")
            .bounds("x", 1.0, 99.0)
            .bounds("y", 1.0, 99.0)
            .bounds("z", 1.0, 99.0)
    };
    assert_eq!(report(job().seconds(0.02).run()).status, Status::IterationLimit);
    assert_eq!(
        report(job().watcher(&|_| ControlFlow::Break(())).run()).status,
        Status::Interrupted
    );
    assert_eq!(line("log(x)", -2.0, -1.0).status, Status::Undefined);
}

#[test]
fn fixed_variables_are_constants() {
    let found = extrema("(x - a)^2").fix("a", 3.0).run().unwrap();
    assert_eq!(found.extrema[0].point.values(), [3.0, 3.0]);
    let refusal = extrema("x").fix("x", 1.0).run().unwrap_err().to_string();
    assert!(refusal.contains("every variable is fixed"), "{refusal}");
}
