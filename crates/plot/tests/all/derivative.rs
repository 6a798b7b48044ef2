use downslope::diff::Method;
use downslope_plot::{Angle, Figure, Mark, View};

use crate::{assert_drawable, diff_figure, mark};

fn over(low: f64, high: f64) -> View {
    View { x: Some([low, high]), ..View::default() }
}

fn slope(line: &Mark) -> f64 {
    let (a, b) = (line.points[0], line.points[line.points.len() - 1]);
    (b[1] - a[1]) / (b[0] - a[0])
}

/// The first and last `x` of each unbroken stretch of the function, to three decimals.
fn stretches(formula: &str, view: View) -> Vec<[f64; 2]> {
    let figure = diff_figure(formula, &[], view);
    let stretches = mark(&figure, 0, "f").points.split(|point| !point[1].is_finite());
    let ends = stretches.filter_map(|line| Some([line.first()?[0], line.last()?[0]]));
    ends.map(|ends| ends.map(|x| (x * 1e3).round() / 1e3)).filter(|[a, b]| a < b).collect()
}

#[test]
fn the_curves_and_lines_are_the_ones_worked_by_hand() {
    let job = downslope::diff("x^3 - 3x^2 - 2x").at("x", 2.0).method(Method::Forward).h(1.0);
    let figure = Figure::of_derivative(&job.run().unwrap(), &View::default()).unwrap();
    assert_eq!(figure.title, "f(x) = x³ − 3x² − 2x");
    for &[x, y] in &mark(&figure, 0, "f").points {
        assert!((y - (x * x * x - 3.0 * x * x - 2.0 * x)).abs() < 1e-12);
    }
    for &[x, y] in &mark(&figure, 1, "df/dx").points {
        assert!((y - (3.0 * x * x - 6.0 * x - 2.0)).abs() < 1e-12);
    }
    assert!((slope(mark(&figure, 0, "tangent")) + 2.0).abs() < 1e-12);
    assert!((slope(mark(&figure, 0, "secant")) - 2.0).abs() < 1e-12);
    assert!(mark(&figure, 0, "ascent").points[1][0] < 2.0);
    assert!(mark(&figure, 0, "descent").points[1][0] > 2.0);
}

#[test]
fn poles_jumps_and_undefined_stretches_leave_gaps() {
    assert_eq!(stretches("1/(x - 0.3337)", over(-1.0, 1.0)), [[-1.0, 0.334], [0.334, 1.0]]);
    assert_eq!(stretches("tan(x)", over(0.0, 5.0)), [[0.0, 1.571], [1.571, 4.712], [4.712, 5.0]]);
    assert_eq!(stretches("floor(x)", over(0.1, 2.4)), [[0.1, 1.0], [1.0, 2.0], [2.0, 2.4]]);
    assert_eq!(stretches("sqrt(x^2 - 1)", over(-3.0, 3.1)), [[-3.0, -1.0], [1.0, 3.1]]);
    for steep in ["tanh(5000x)", "cbrt(x)", "abs(x)"] {
        assert_eq!(stretches(steep, over(-1.0, 1.1)), [[-1.0, 1.1]], "{steep}");
    }
}

#[test]
fn a_pole_is_cut_off_but_a_peak_is_not() {
    let top = |formula| diff_figure(formula, &[], over(-5.0, 5.1)).panels[0].y.range[1];
    assert!(top("1/x^2") < 10.0);
    assert!(top("100exp(-400x^2)") > 99.0);
}

#[test]
fn the_range_suits_the_scale_of_the_function() {
    let cases = [
        ("sin(1e6 x)", 0.0, 1e-5),
        ("sin(x/1000)", 1.0, 1e4),
        ("exp(-(x - 5000)^2)", 5000.5, 4.0),
        ("exp(-1000x)", 0.001, 0.004),
        ("10x + 30", 2.0, 15.0),
        ("sin(x)^2 + cos(x)^2", 1.0, 4.0),
    ];
    for (formula, x, span) in cases {
        let axis = &diff_figure(formula, &[("x", x)], View::default()).panels[0].x;
        assert!((0.3..3.0).contains(&(axis.span() / span)), "{formula}: {axis:?}");
        assert!(axis.range[0] < x && x < axis.range[1], "{formula}: {axis:?}");
    }
}

#[test]
fn a_kink_has_no_tangent() {
    let report = match downslope::diff("abs(x)").at("x", 0.0).run() {
        Err(downslope::Error::NoAnswer(report)) => *report,
        outcome => downslope::Report::Derivative(outcome.unwrap()),
    };
    let figure = Figure::of(&report, None, &View::default()).unwrap();
    assert!(figure.marks(0).all(|mark| !mark.label.starts_with("tangent")));
}

#[test]
fn two_variables_have_a_plane_and_a_gradient() {
    let figure = diff_figure("x^2 + 3y", &[("x", 2.0), ("y", 1.0)], View::default());
    let plane = mark(&figure, 0, "tangent plane");
    for (&[x, y], z) in plane.points.iter().zip(&plane.heights) {
        assert!((z - (4.0 * x + 3.0 * y - 4.0)).abs() < 1e-12);
    }
    assert!((slope(mark(&figure, 1, "gradient")) - 0.75).abs() < 1e-12);
    assert!(mark(&figure, 1, "−gradient").points[1][0] < 2.0);
    let (panel, field) = (&figure.panels[1], figure.panels[1].field.as_ref().unwrap());
    assert!((panel.x.span() / panel.y.span() - 1.0).abs() < 1e-12, "right angles look right");
    let corner = panel.x.range[1].powi(2) + 3.0 * panel.y.range[0];
    assert!((field.heights[field.side - 1] - corner).abs() < 1e-12);
}

#[test]
fn pixels_map_back_to_points() {
    let view = View { angle: Some(Angle { azimuth: -40.0, elevation: 60.0 }), ..View::default() };
    let figure = diff_figure("x^2 + y^2", &[("x", 1.0), ("y", 0.5)], view);
    let drawing = figure.drawing();
    for (panel, tolerance) in [(0, 0.06), (1, 1e-12)] {
        let [x, y] = drawing.to_data(panel, drawing.to_pixel(panel, [0.5, -0.3], 0.34)).unwrap();
        assert!((x - 0.5).hypot(y + 0.3) < tolerance, "{x}, {y}");
    }
    assert_eq!(drawing.to_data(0, [0.0, 0.0]), None);
}

#[test]
fn random_formulas_can_all_be_drawn() {
    fn formula(random: &mut fastrand::Rng, depth: usize, leaves: &[&str]) -> String {
        let functions = ["exp", "log", "tan", "sqrt", "floor", "gamma", "asin", "abs", "sin"];
        match if depth == 0 { 0 } else { random.usize(1..4) } {
            0 => random.choice(leaves).unwrap().to_string(),
            1 => format!(
                "{}({})",
                random.choice(functions).unwrap(),
                formula(random, depth - 1, leaves)
            ),
            _ => {
                let [a, b] = [(); 2].map(|()| formula(random, depth - 1, leaves));
                format!("({a}){}({b})", random.choice(['+', '-', '*', '/', '^']).unwrap())
            }
        }
    }
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..120 {
        let other = if round % 6 == 0 { "y" } else { "x" };
        let text =
            formula(&mut random, 1 + round % 3, &["x", "x", other, "2", "0", "1e200", "1e-200"]);
        let mut value = || random.choice([0.0, 1.0, -2.5, 1e-300, 1e9, -1e300]).unwrap();
        let report = match downslope::diff(&text).at("x", value()).at("y", value()).run() {
            Err(downslope::Error::NoAnswer(report)) => *report,
            outcome => downslope::Report::Derivative(outcome.unwrap()),
        };
        assert_drawable(&Figure::of(&report, None, &View::default()).unwrap());
    }
}
