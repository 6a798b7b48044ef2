//! `minimize` on formulas whose answers are known from calculus.

use downslope::solve::Stop;
use downslope::{Method, Minimum, Options, Status, maximize, minimize};

use crate::optimisers::{assert_near, report};

const INFINITY: f64 = f64::INFINITY;

/// Runs `formula` from `start`, written as `x=1,y=2`; `x=1 in 0:2` also gives bounds.
fn run(formula: &str, start: &str, method: Method) -> Minimum {
    let mut options = Options { method, ..Options::default() };
    for (name, given) in start.split(',').filter_map(|entry| entry.split_once('=')) {
        let (start, bounds) = given.split_once(" in ").unwrap_or((given, ":"));
        let (low, high) = bounds.split_once(':').unwrap();
        options.start.extend(start.parse().map(|start| (name, start)));
        options.bounds.push((
            name,
            low.parse().unwrap_or(-INFINITY),
            high.parse().unwrap_or(INFINITY),
        ));
    }
    report(minimize(formula).options(options).run())
}

/// Checks each case with `auto` and L-BFGS, and lists all that fail.
#[track_caller]
fn assert_all<T: Copy>(cases: &[(&str, &str, T)], holds: impl Fn(&Minimum, T) -> bool) {
    let mut failures = String::new();
    for &(formula, start, want) in cases {
        for method in [Method::Auto, Method::Lbfgs] {
            let got = run(formula, start, method);
            if !holds(&got, want) {
                let Minimum { stop, value, point, iterations, .. } = &got;
                let point = point.values();
                failures += &format!(
                    "{formula} from {start} by {method}: {stop:?} after {iterations}, {value:e} at {point:?}\n"
                );
            }
        }
    }
    assert!(failures.is_empty(), "\n{failures}");
}

fn is_near(got: f64, want: f64, tolerance: f64) -> bool {
    (got - want).abs() <= tolerance * if want == 0.0 { 1e-3 } else { want.abs() }
}

#[track_caller]
fn assert_points(cases: &[(&str, &str, &[f64])]) {
    assert_all(cases, |got, want| {
        let mut pairs = got.point.values().iter().zip(want);
        got.status == Status::Converged && pairs.all(|(&got, &want)| is_near(got, want, 1e-6))
    });
}

#[track_caller]
fn assert_values(cases: &[(&str, &str, f64)]) {
    assert_all(cases, |got, want| {
        got.status == Status::Converged && is_near(got.value, want, 1e-9)
    });
}

#[test]
fn smooth_minima_are_found_in_any_units() {
    assert_points(&[
        ("x^2 - 4x + 2", "x=5", &[2.0]),
        ("x^2 - 4x + 4", "x=2.0001", &[2.0]),
        ("(x - 2)^2", "x=2", &[2.0]),
        ("x^4 - 3x + 4", "x=0", &[0.9085602964160698]),
        ("1e-200*((x - 3)^2 + (y + 1)^2 + 2)", "x=0,y=0", &[3.0, -1.0]),
        ("1e200*((x - 3)^2 + (y + 1)^2 + 2)", "", &[3.0, -1.0]),
        ("(x/1e12 - 3)^2 + (1e12*y - 2)^2 + 1", "x=1e12,y=1e-12", &[3e12, 2e-12]),
        ("(x/1e12 - 3)^2 + (1e12*y - 2)^2 + 1", "", &[3e12, 2e-12]),
        ("1e20 + (x - 3)^2 + cosh(y - 1)", "x=0,y=5", &[3.0, 1.0]),
        ("sqrt(1 + (x - 1.7e9)^2)", "x=0", &[1.7e9]),
        ("x/1e30 - log(x)", "x=1", &[1e30]),
        ("1e30*x - log(x)", "x=5", &[1e-30]),
        ("exp(-x) + exp(x - 400)", "x=0", &[200.0]),
        ("exp(x^2)", "x=25", &[0.0]),
        ("100(y - x^2)^2 + (1 - x)^2", "x=-120,y=100", &[1.0, 1.0]),
        ("4.0e-20*((3.4e-10/r)^12 - (3.4e-10/r)^6)", "r=5e-10", &[3.816370964251868e-10]),
    ]);
}

#[test]
fn flat_minima_and_valleys_are_answers() {
    assert_points(&[
        ("x^4", "x=1", &[0.0]),
        ("(x - 1)^4 + (y + 2)^6", "", &[1.0, -2.0]),
        ("x^20", "x=3", &[0.0]),
    ]);
    assert_values(&[
        ("x^4", "x=0", 0.0),
        ("x^4 - x^6/100", "x=0", 0.0),
        ("(x + y - 1)^2", "", 0.0),
        ("x^2 + 2x*y + y^2 - 2x - 2y + 1", "", 0.0),
        ("x^4 - 8x^3 + 24x^2 - 32x + 16", "x=0", 0.0),
        ("(x*y - 2)^2 + 1", "x=3,y=5", 1.0),
        ("(x^2 + y^2 - 1)^2", "x=0,y=0", 0.0),
        ("x^2*y^2", "x=1,y=2", 0.0),
        ("(x - 1)^2 + 0*y", "", 0.0),
        ("relu(1 - x)^2", "x=-3", 0.0),
        ("max(0, 1 - x)", "x=-3", 0.0),
        ("max(0, 1 - x)", "x=5", 0.0),
        ("abs(x - 1) - abs(x - 3)", "x=2", -2.0),
        ("relu(x - 1) - x", "x=0", -1.0),
        ("abs(y + x/10 + 5log(x))", "", 0.0),
        ("(a + 10b)^2 + 5(c - d)^2 + (b - 2c)^4 + 10(a - d)^4", "a=3,b=-1,c=0,d=1", 0.0),
        ("(a + 10b - 11)^2 + 5(c - d)^2 + (b - 2c + 1)^4 + 10(a - d)^4", "a=3,b=-1,c=0,d=2", 0.0),
    ]);
}

#[test]
fn saddles_maxima_and_inflections_are_left_behind() {
    assert_values(&[
        ("(x - 2)^2 + y^4 - 2y^2", "x=5,y=0", -1.0),
        ("cos(x)", "x=0", -1.0),
        ("x^4 + y^4 - 4x*y", "x=0,y=0", -2.0),
        ("3x^4 - 4x^3", "x=0", -1.0),
        ("3x^4 - 4x^3", "x=-1", -1.0),
        ("3(x - 5)^4 - 4(x - 5)^3 + 7", "x=4", 6.0),
        ("x^6 - 1.5x^4", "x=0", -0.5),
        ("x^2 - 2abs(x) + (y - 1)^2", "x=0,y=0", -1.0),
        ("4(x^3 - 3x*y^2) + 3(x^2 + y^2)^2", "x=0,y=0", -1.0),
        ("(x*y*z - 1)^2", "x=0,y=0,z=0", 0.0),
        ("-x^2", "x=0 in 0:2", -4.0),
        ("x*y", "x=0 in -1:1,y=0 in -1:1", -1.0),
        ("-exp(-(x - 100)^2)", "x=0", -1.0),
        ("y^2 - exp(-(x - 100)^2)", "y=1,x=0", -1.0),
        ("sum(i = 1..300, (w[i]^2 - 1)^2)", "w=0", 0.0),
    ]);
    // Every straight line through the start leads up.
    assert_near(
        &[run("(y - x^2)(y - 3x^2) + x^8/2", "x=0,y=0", Method::Auto).value],
        &[-0.5],
        1e-12,
    );
}

#[test]
fn endless_descent_names_its_variable() {
    let cases = [
        ("x", "x=0", ("x", -INFINITY)),
        ("x^3", "x=0", ("x", -INFINITY)),
        ("x^3", "x=1", ("x", -INFINITY)),
        ("(x - 1)^3 + 5", "x=3", ("x", -INFINITY)),
        ("-abs(x)", "x=0", ("x", INFINITY)),
        ("-exp(x)", "x=0", ("x", INFINITY)),
        ("x^2 - y^2", "x=1,y=0.1", ("y", INFINITY)),
        ("(y - 2)^2 - log(x)", "x=1,y=0", ("x", INFINITY)),
        ("exp(-x)", "x=0", ("x", INFINITY)),
        ("exp(-x)", "x=1000", ("x", INFINITY)),
        ("(y - 2)^2 + 1 + exp(x)", "x=0,y=0", ("x", -INFINITY)),
        ("((x - 5)/(x - 3))^2", "x=0 in :2", ("x", -INFINITY)),
        ("(x - 3)^2 - x^2 + y^2", "", ("x", INFINITY)),
        ("1 + 1/x", "x=1", ("x", INFINITY)),
        ("tanh(x)", "x=0", ("x", -INFINITY)),
        ("atan(x) + y^2", "", ("x", -INFINITY)),
        ("exp(-x^2)", "x=0.1", ("x", INFINITY)),
        ("log(1 + exp(-x))", "x=0", ("x", INFINITY)),
        ("(x*y - 1)^2 + y^2", "x=1,y=1", ("x", INFINITY)),
        ("(y - x^2)^2 - x", "x=0,y=0", ("x", INFINITY)),
        ("1/(x - 1)", "x=0", ("x", 1.0)),
        ("log(x^2 - 2)", "x=3 in 0:", ("x", std::f64::consts::SQRT_2)),
        ("abs(y - 1) - x", "x=0,y=0", ("x", INFINITY)),
        ("x + y", "x=1 in 0:,y=1", ("y", -INFINITY)),
        ("log(abs(x))", "x=0.3", ("x", 0.0)),
        ("log(x)", "x=1", ("x", 0.0)),
        ("log(x - 1) + y^2", "x=3,y=1", ("x", 1.0)),
        ("-1/x^2", "x=1", ("x", 0.0)),
        ("1/x", "x=-1", ("x", 0.0)),
    ];
    assert_all(&cases, |got, (name, limit)| match got.stop {
        Stop::Unbounded { variable, towards } => {
            got.point.names()[variable] == name
                && (towards == limit || is_near(towards, limit, 1e-6))
        }
        _ => false,
    });
    let cases = [
        ("x^3 - 3x*y^2", "x=0,y=0", ()),
        ("(x - y)^2 + (x + y)^3", "x=1,y=2", ()),
        ("x*y", "", ()),
        ("(y + 3x)^2 + x", "", ()),
        ("(y + 3x)^4 + x", "", ()),
        ("abs(y + 3x) + x/2", "", ()),
    ];
    assert_all(&cases, |got, ()| got.status == Status::Unbounded);
}

#[test]
fn kinks_are_followed_to_their_corner() {
    assert_points(&[
        ("abs(x - 2) + 3abs(y + 1) + 1", "x=7.3,y=4.1", &[2.0, -1.0]),
        ("abs(x/1e9 - 2) + 3abs(1e9*y + 1)", "x=7e9,y=4e-9", &[2e9, -1e-9]),
        ("abs(x/1e13 - 2) + abs(x/1e13 + 1e13*y)", "", &[2e13, -2e-13]),
        ("10abs(x - y) + abs(x + y - 2)", "x=5,y=5", &[1.0, 1.0]),
        ("abs(x^2 - 2)", "x=5", &[std::f64::consts::SQRT_2]),
        ("10abs(y - x^2) + (1 - x)^2", "x=-1.2,y=1", &[1.0, 1.0]),
        ("max(x + y, max(2 - 3x + y, 1 - y))", "", &[0.5, 0.25]),
        ("max(x^2 + y^2, (x - 2)^2 + (y - 2)^2)", "", &[1.0, 1.0]),
        ("sqrt((x - 1)^2 + (y - 2)^2) + x/2", "", &[1.0, 2.0]),
        ("sqrt(x^2 + y^2)", "x=0,y=0", &[0.0, 0.0]),
        ("3hypot(x, y) + hypot(x - 1, y) + hypot(x, y - 1)", "x=2,y=3", &[0.0, 0.0]),
        ("(x - 0.3)^2 + (y - 3)^2 + abs(x) + abs(y)", "", &[0.0, 2.5]),
        ("x + y + 10relu(x^2 + y^2 - 2)", "x=0,y=0.5", &[-1.0, -1.0]),
        ("if(x < y, 3(y - x), x - y) + (x + y - 2)^2", "x=4,y=-7", &[1.0, 1.0]),
        ("sqrt(abs(x - 3))", "x=1", &[3.0]),
        ("abs(x - y) + x/3", "x=3 in 1:,y=0", &[1.0, 1.0]),
    ]);
}

#[test]
fn edges_of_a_domain_are_kept_to() {
    assert_points(&[
        ("100x - log(x)", "x=5", &[0.01]),
        ("sqrt(x) + (y - 2)^2", "x=1,y=0", &[0.0, 2.0]),
        ("sqrt(x) + (y - 2)^2", "x=1 in 0:,y=0", &[0.0, 2.0]),
        ("sqrt(x) + (y - 2)^2", "x=0,y=0", &[0.0, 2.0]),
        ("sqrt(x - 1e6) + (y - 2)^2", "", &[1e6, 2.0]),
        ("x^1.5 + x + (y - 2)^2", "", &[0.0, 2.0]),
        ("sqrt(x - 2)^2 + (y - x)^2", "", &[2.0, 2.0]),
        ("sqrt(cos(abs(x - 5)))", "x=5.5", &[5.0 + std::f64::consts::FRAC_PI_2]),
        ("x - sqrt(x)", "x=0", &[0.25]),
        ("asin(x) + (y - x)^2", "", &[-1.0, -1.0]),
        (
            "x*log(x) + y*log(y) + 4x",
            "x=0.9 in 0:1,y=0 in 0:1",
            &[0.006737946999085467, 0.36787944117144233],
        ),
        ("-log(p) - 3log(1 - p)", "", &[0.25]),
        ("(x - 5)^2 + (y - x)^2", "x= in 0:1,y= in -3:", &[1.0, 1.0]),
    ]);
    assert_values(&[("sqrt(1 - x^2 - y^2) + x", "x=-0.3,y=0.4", -1.0)]);
}

#[test]
fn a_plateau_is_no_answer() {
    let cases = [
        ("-exp(-(x - 1e6)^2 - (y - 1e6)^2)", "x=0,y=0", ()),
        ("y^2 - exp(-(x - 1.2345e9)^2)", "x=0,y=1", ()),
        ("floor(x)", "x=0.5", ()),
    ];
    assert_all(&cases, |got, ()| !got.is_answer());
}

#[test]
fn first_order_methods_are_not_fooled_either() {
    assert_eq!(run("(x - 2)^2 + y^4 - 2y^2", "x=5,y=0", Method::Gd).stop, Stop::Saddle);
    assert_eq!(run("-x^2", "x=1", Method::Gd).status, Status::Unbounded);
    assert_eq!(run("-log(x)", "x=1", Method::Adam).status, Status::Unbounded);
    assert_eq!(run("x^2", "x=1.005", Method::Sign).stop, Stop::Oscillating);
    assert_eq!(run("100x - log(x)", "x=5", Method::Gd).status, Status::Undefined);
    assert_eq!(run("x^2 - 4x + 2", "x=5", Method::Adam).status, Status::Converged);
}

#[test]
fn maximize_reports_the_formula_as_written() {
    let maximum = maximize("6x - x^2 + a").fix("a", 1.0).start("x", 0.0).trace().run().unwrap();
    assert_near(&[maximum.value, maximum.point["x"], maximum.point["a"]], &[10.0, 3.0, 1.0], 1e-14);
    let first = &serde_json::to_value(&maximum).unwrap()["trace"][0];
    assert_eq!((&first["value"], &first["gradient"]["x"]), (&1.0.into(), &6.0.into()));
}

#[test]
fn long_sums_run_as_loops_and_agree_with_the_same_written_out() {
    for formula in [
        "sum(i = 1..149, 100(x[i + 1] - x[i]^2)^2 + (1 - x[i])^2)",
        "m = mean(i = 1..120, x[i]); sum(i = 1..120, (x[i] - m - sin(i*pi/7))^2) + (m - a)^2 + exp(x[3])",
        "f(t) = t^4; log(1 + sum(i = -60..60, sum(j = 1..3, f(w[i,j] - j*b[j]) + w[-i,1]*w[0,2]/99))^2)",
        "sum(i = 1..110, sum(j = 1..i, x[i]*x[j]))",
    ] {
        let job = maximize(formula).method(Method::Gd).rate(1e-6).iterations(1).trace();
        let trace = report(job.run()).trace.unwrap();
        let names: Vec<&str> = trace.names.iter().map(String::as_str).collect();
        let mut written_out = downslope::objective(formula, None, &names).unwrap();
        let (value, gradient) = written_out.value_and_gradient(&trace.steps[1].point).unwrap();
        assert_near(&[trace.steps[1].value], &[value], 1e-12);
        assert_near(&trace.steps[1].gradient, gradient, 1e-9);
    }
    // Written out, this one would pass the limit on size.
    let chain =
        minimize("sum(i = 1..150000, (x[i] - x[i + 1])^2/9 + (x[i] - 2)^2)").start("x", 0.0);
    assert_near(chain.run().unwrap().point.values(), &vec![2.0; 150_001], 1e-8);
    let undefined = run("sum(i = 1..300, log(x[i] - i))", "x=200", Method::Auto);
    assert!(undefined.notes[1].ends_with("`log(x[i] - i)` is undefined (it is log(-1))."));
    let lasso = run("sum(i = 1..120, (x[i] - i/60)^2 + abs(x[i]))", "", Method::Auto);
    let shrunk: Vec<f64> = (1..=120).map(|i| (f64::from(i) / 60.0 - 0.5).max(0.0)).collect();
    assert_near(lasso.point.values(), &shrunk, 1e-6);
    assert_eq!(lasso.status, Status::Converged);
}

#[test]
fn a_fixed_exponent_is_a_plain_number() {
    let minimum = minimize("x^a").fix("a", 2.0).start("x", -3.0).run().unwrap();
    assert_eq!(minimum.point.values(), [0.0, 2.0]);
    assert_eq!(minimum.notes[1..], ["Held fixed: a."]);
}

#[test]
fn a_formula_that_stays_compiled_follows_its_options_and_data() {
    let close = |run: downslope::Result<downslope::Minimum>, name: &str, wanted: f64| {
        assert!((run.unwrap().point[name] - wanted).abs() < 1e-9, "{name} is not {wanted}");
    };
    for a in [1.0, 2.0, 1.0] {
        close(minimize("(x - a)^2").fix("a", a).run(), "x", a);
        close(minimize("(x - a)^2").bounds("a", a, a).run(), "x", a);
        close(minimize("sum(i = 1..200, (w[i] - a)^2)").fix("a", a).run(), "w[7]", a);
        let table = downslope::Table::new().column("y", vec![a; a as usize]);
        close(minimize("mean((y - m)^2)").data(&table).run(), "m", a);
        close(minimize("sin(x)").start("x", 0.0).run(), "x", -std::f64::consts::FRAC_PI_2);
        close(maximize("sin(x)").start("x", 0.0).run(), "x", std::f64::consts::FRAC_PI_2);
    }
}
