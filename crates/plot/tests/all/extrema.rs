use downslope::{extrema, minimize};
use downslope_plot::{Figure, View};

use crate::{assert_drawable, mark};

fn figure(formula: &str, bounds: &[(&str, f64)]) -> Figure {
    let job = bounds.iter().fold(extrema(formula), |job, &(name, end)| job.bounds(name, -end, end));
    let figure = Figure::of_extrema(&job.run().unwrap(), &View::default()).unwrap();
    assert_drawable(&figure);
    figure
}

#[test]
fn each_kind_has_its_own_symbol() {
    let cubic = figure("x^3 - 3x", &[("x", 3.0)]);
    assert_eq!(cubic.panels[0].x.range, [-3.0, 3.0]);
    assert_eq!(mark(&cubic, 0, "minimum").points, [[1.0, -2.0]]);
    assert_eq!(mark(&cubic, 0, "maximum").points, [[-1.0, 2.0]]);
    let ground = figure("(x^2 + y - 11)^2 + (x + y^2 - 7)^2", &[("x", 5.0), ("y", 5.0)]);
    let [a, b, c] =
        ["minimum (4)", "maximum (1)", "saddle (4)"].map(|kind| mark(&ground, 1, kind).shape);
    assert!(a != b && b != c && a != c);
}

#[test]
fn the_range_closes_in_when_the_bounds_are_far_off() {
    for bounds in [&[][..], &[("x", 1e6)]] {
        assert!(figure("x^3 - 3x", bounds).panels[0].x.span() < 10.0);
    }
}

#[test]
fn poles_none_and_many_variables_can_be_drawn() {
    assert!(mark(&figure("x + 1/x", &[("x", 4.0)]), 0, "pole").points[0][0].abs() < 1e-6);
    assert!(figure("exp(x)", &[("x", 1.0)]).frames[0].caption.starts_with("0 stationary"));
    assert_eq!(mark(&figure("a^2 + b^2 - c^2 + 7", &[]), 0, "saddle").points, [[1.0, 7.0]]);
}

#[test]
fn a_global_search_marks_every_minimiser() {
    let lowest = minimize("(x^2 - 1)^2 + c").bounds("x", -2.0, 2.0).fix("c", 3.0).global().run();
    let figure = Figure::of_global(&lowest.unwrap(), None, &View::default()).unwrap();
    assert_eq!(mark(&figure, 0, "minimum").points, [[-1.0, 3.0], [1.0, 3.0]]);
}
