use downslope::table::Labels;
use downslope::{Table, fit};
use downslope_plot::{Figure, Scale, Shape, View};

use crate::{assert_drawable, mark};

fn table() -> Table<'static> {
    Table::new()
        .column("time (s)", vec![0.0, 1.0, 2.0, 3.0])
        .column("y", vec![1.0, 2.0, 6.0, 7.0])
        .column("z", vec![1.0, 0.0, 0.0, 2.0])
        .column("s", vec![0.5; 4])
}

#[test]
fn data_bars_curve_and_residuals() {
    let table = table();
    let line = fit("y ~ a + b*`time (s)`", &table).sigma("s").run().unwrap();
    let figure = Figure::of_fit(&line, &table, &View::default()).unwrap();
    assert_eq!([&*figure.panels[1].x.label, &*figure.panels[0].y.label], ["time (s)", "y"]);
    assert_eq!(mark(&figure, 0, "data").points, [[0.0, 1.0], [1.0, 2.0], [2.0, 6.0], [3.0, 7.0]]);
    assert_eq!(mark(&figure, 0, "data").errors, [0.5; 4]);
    assert!(mark(&figure, 0, "fit").points.iter().all(|[x, y]| (0.7 + 2.2 * x - y).abs() < 1e-9));
    let residuals = figure.panels[1].marks[0].points.iter().zip([0.6, -1.8, 1.8, -0.6]);
    assert!(residuals.into_iter().all(|(point, expected)| (point[1] - expected).abs() < 1e-9));
    assert_drawable(&figure);
}

#[test]
fn several_columns_are_drawn_against_the_fitted_values() {
    let table = table();
    let plane = fit("log(y) ~ a + b*z + c*`time (s)`", &table).run().unwrap();
    let figure = Figure::of_fit(&plane, &table, &View::default()).unwrap();
    assert_eq!(figure.panels[1].x.label, "fitted log(y)");
    let points = &mark(&figure, 0, "data").points;
    assert!((points[2][0] - plane.predict(&table).unwrap()[2]).abs() < 1e-12);
    assert!((points[2][1] - 6f64.ln()).abs() < 1e-12);
}

#[test]
fn a_log_axis_owns_up_to_what_it_leaves_out() {
    let table = table();
    let line = fit("z ~ a + b*y", &table).run().unwrap();
    let view = View { log_x: true, log_y: true, ..View::default() };
    let figure = Figure::of_fit(&line, &table, &view).unwrap();
    assert_eq!(figure.panels[0].x.scale, Scale::Log);
    assert!(figure.frames[0].caption.starts_with("2 rows at or below zero not shown"));
    assert_drawable(&figure);
}

#[test]
fn the_curve_settles_from_its_start() {
    let table = table();
    let job = fit("y ~ a*exp(k*`time (s)`)", &table).start("a", 5.0).start("k", 0.0);
    let result = job.sketch().run().unwrap();
    assert!(result.trace.is_none());
    let figure = Figure::of_fit(&result, &table, &View::default()).unwrap();
    assert_eq!(figure.frames.len(), result.iterations + 1);
    assert!(figure.frames[0].marks[0][0].points.iter().all(|point| point[1] == 5.0));
    let (a, k) = (result.params["a"], result.params["k"]);
    assert!(
        mark(&figure, 0, "fit").points.iter().all(|[x, y]| (a * (k * x).exp() - y).abs() < 1e-9)
    );
    assert_drawable(&figure);
}

#[test]
fn each_group_has_its_own_rows_and_curve() {
    let table = table().labels("well", ["A", "B", "A", "B"].into_iter().collect::<Labels>());
    let fits = fit("y ~ a + b*`time (s)`", &table).by("well").run().unwrap();
    let figure = Figure::of_fits(&fits, &table, &View::default()).unwrap();
    let second = mark(&figure, 0, "well B");
    assert_eq!(second.points, [[1.0, 2.0], [3.0, 7.0]]);
    let curve =
        figure.marks(0).find(|mark| mark.shape == Shape::Line && mark.colour == second.colour);
    assert!(curve.unwrap().points.iter().all(|[x, y]| (2.5 * x - 0.5 - y).abs() < 1e-9));
}

#[test]
fn one_outlier_shows_among_many_rows() {
    let mut random = fastrand::Rng::with_seed(1);
    let x: Vec<f64> = (0..300_000).map(|_| random.f64()).collect();
    let mut y: Vec<f64> = x.iter().map(|x| x + 0.1 * random.f64()).collect();
    y[1234] = 3.0;
    let table = Table::new().column("x", &x[..]).column("y", y);
    let figure =
        Figure::of_fit(&fit("y ~ a*x + b", &table).run().unwrap(), &table, &View::default())
            .unwrap();
    let drawing = figure.drawing();
    assert!(drawing.svg().len() < 300_000);
    let picture = tiny_skia::Pixmap::decode_png(&drawing.png()).unwrap();
    let red_at = |y: f64| {
        let [across, down] =
            drawing.to_pixel(0, [x[1234], y], 0.0).map(|pixel| (2.0 * pixel) as u32);
        picture.pixel(across, down).unwrap().red()
    };
    assert!(red_at(3.0) < 128 && red_at(2.8) > 200);
}
