//! Groups, bands, noise, outliers and comparisons.

use downslope::table::Labels;
use downslope::{Family, Fit, Table, compare, fit};
use downslope_plot::{Figure, Mark, Shape, Symbol, Ticks, View};

use crate::{assert_drawable, mark, texts};

fn example(name: &str) -> Table<'static> {
    Table::open(format!("{}/../../examples/{name}.csv", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn draw(fit: &Fit, table: &Table, view: View) -> Figure {
    let figure = Figure::of_fit(fit, table, &view).unwrap();
    assert_drawable(&figure);
    figure
}

fn shaped(figure: &Figure, panel: usize, shape: Shape) -> Vec<&Mark> {
    figure.marks(panel).filter(|mark| mark.shape == shape && !mark.points.is_empty()).collect()
}

fn assert_follows(line: &Mark, f: impl Fn(f64) -> f64) {
    let drawn: Vec<_> = line.points.iter().filter(|point| point[1].is_finite()).collect();
    assert!(drawn.len() > 100 && drawn.iter().all(|&&[x, y]| (f(x) - y).abs() < 1e-9));
}

/// Five days crossed with two lots, with three rows of each.
fn crossed() -> Table<'static> {
    let labels = |label: fn(usize) -> &'static str| (0..30).map(label).collect::<Labels>();
    let y = |k: usize| (k / 6 + (1 + k / 3 % 2) * (k % 3)) as f64 + 0.1 * (k as f64).sin();
    Table::new()
        .labels("day", labels(|k| ["mon", "tue", "wed", "thu", "fri"][k / 6]))
        .labels("lot", labels(|k| ["A", "B"][k / 3 % 2]))
        .column("x", (0..30).map(|k| f64::from(k % 3)).collect::<Vec<_>>())
        .column("y", (0..30).map(y).collect::<Vec<_>>())
}

#[test]
fn each_level_has_its_rows_curve_and_bands() {
    let table = example("enzyme");
    let job = fit("rate ~ Vm[state]*conc/(K + conc)", &table).derive("eff = Vm/K");
    let result = job.level(0.9).run().unwrap();
    let figure = draw(&result, &table, View::default());
    let data = mark(&figure, 0, "state untreated");
    let own = |shape| shaped(&figure, 0, shape).into_iter().find(|m| m.colour == data.colour);
    assert_eq!(data.points.len(), 12);
    let (top, half) = (result.params["Vm[untreated]"], result.params["K"]);
    assert_follows(own(Shape::Line).unwrap(), |x| top * x / (half + x));
    for (shape, kind) in [(Shape::Band, "confidence"), (Shape::FaintBand, "prediction")] {
        let [[x, low], [_, high]] = own(shape).unwrap().points.as_chunks().0[800];
        let ends = result.bands(&Table::new().column("conc", vec![x]), None).unwrap();
        assert_eq!([low, high], ["low", "high"].map(|end| ends[&*format!("{kind}_{end}")][1]));
        assert_eq!(mark(&figure, 0, &format!("90% {kind}")).shape, shape);
    }
    assert!(figure.frames[0].caption.contains("eff[treated] = 445 ± 17"));
}

#[test]
fn crossed_indices_show_their_first_groups() {
    let table = crossed();
    let result = fit("y ~ a[day] + b[lot]*x", &table).run().unwrap();
    let figure = draw(&result, &table, View::default());
    assert!(figure.frames[0].caption.starts_with("The first 8 of 10 groups"));
    assert_eq!(shaped(&figure, 0, Shape::Dots)[3].label, "day tue, lot B");
    let (a, b) = (result.params["a[tue]"], result.params["b[B]"]);
    assert_follows(shaped(&figure, 0, Shape::Line)[3], |x| a + b * x);
}

#[test]
fn without_a_predictor_the_groups_stand_side_by_side() {
    let table = crossed();
    let result = fit("y ~ m[lot]", &table).run().unwrap();
    let figure = draw(&result, &table, View { log_x: true, ..View::default() });
    assert_eq!(figure.panels[1].x.ticks, Ticks::Groups(vec!["A".into(), "B".into()]));
    assert!(mark(&figure, 0, "lot B").points.iter().all(|point| (point[0] - 1.0).abs() < 0.3));
    assert_follows(shaped(&figure, 0, Shape::Line)[1], |_| result.params["m[B]"]);
    assert_eq!(shaped(&figure, 0, Shape::FaintBand).len(), 2);
}

#[test]
fn residuals_are_the_fits_own_under_every_noise() {
    let table = Table::new()
        .column("x", vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0])
        .column("k", vec![2.0, 5.0, 6.0, 12.0, 13.0, 15.0])
        .column("n", vec![20.0, 25.0, 20.0, 30.0, 25.0, 20.0]);
    for job in [
        fit("k ~ a*x", &table).weights("n"),
        fit("k ~ a*x", &table).sigma("n"),
        fit("k ~ a*x", &table).noise(Family::Poisson),
        fit("k ~ a*x", &table).noise(Family::Relative).weights("n"),
        fit("k ~ a*x", &table).noise(Family::Robust),
        fit("k/n ~ sigmoid(a + b*x)", &table).noise(Family::Binomial),
    ] {
        let result = job.run().unwrap();
        let (figure, listing) = (draw(&result, &table, View::default()), result.residuals(&table));
        let listed = &listing.unwrap()["scaled_residual"];
        let drawn = &figure.panels[1].marks[0].points;
        assert_eq!(drawn.len() + result.outliers.len(), 6);
        assert!(drawn.iter().all(|&[x, y]| (listed[x as usize - 1] - y).abs() < 1e-12));
    }
}

#[test]
fn outliers_have_a_symbol_and_do_not_set_the_axis() {
    let table = example("calibration");
    let result = fit("absorbance ~ a + b*conc", &table).noise(Family::Robust).run().unwrap();
    let figure = draw(&result, &table, View::default());
    assert_eq!(mark(&figure, 0, "outlier").points, [[10.0, 0.381], [40.0, 0.832]]);
    assert_eq!(mark(&figure, 0, "data").points.len(), 22);
    let [low, high] = figure.panels[1].y.range;
    let [x, y] = shaped(&figure, 1, Shape::Marker(Symbol::Down))[0].points[0];
    assert!(high < 5.0 && x == 40.0 && low < y && y < 0.8 * low);
}

#[test]
fn a_zero_dose_has_a_place_on_a_log_axis() {
    let table = Table::new()
        .column("dose", vec![0.0, 0.1, 1.0, 10.0, 100.0, 1000.0])
        .column("y", vec![5.0, 9.0, 28.0, 76.0, 96.0, 99.0]);
    let result = fit("y ~ doseresponse(dose, low, high, half, 1)", &table).run().unwrap();
    let figure = draw(&result, &table, View { log_x: true, ..View::default() });
    let Ticks::Zero { at, cut } = figure.panels[0].x.ticks else { panic!("no place for zero") };
    assert!(at < cut && cut < 0.1 && !figure.frames[0].caption.contains("not shown"));
    assert_eq!(mark(&figure, 0, "data").points[0], [at, 5.0]);
    assert!((mark(&figure, 0, "fit").points[0][1] - result.params["low"]).abs() < 1e-12);
}

#[test]
fn a_band_breaks_at_a_pole_and_runs_off_a_log_axis() {
    let xs = [-3.0, -2.0, -1.0, 1.0, 2.0, 3.0];
    let table = Table::new().column("x", &xs[..]).column("y", vec![3.0, 1.0, 0.1, 6.0, 3.0, 4.5]);
    let result = fit("y ~ a + b/x", &table).run().unwrap();
    for log_y in [false, true] {
        let svg = draw(&result, &table, View { log_y, ..View::default() }).drawing().svg();
        let band = svg.lines().rfind(|line| line.contains("fill-opacity=\"0.12\"")).unwrap();
        assert_eq!(band.matches('M').count(), 2, "{band}");
    }
}

#[test]
fn rivals_share_the_data_and_show_their_scores() {
    let table = example("enzyme");
    let formulas = ["rate ~ Vm*conc/(K + conc)", "rate ~ Vm[state]*conc/(K + conc)"];
    let comparison = compare(&formulas, &table).run().unwrap();
    let figure = Figure::of_comparison(&comparison, &table, &View::default()).unwrap();
    assert_drawable(&figure);
    let count = |panel, shape| shaped(&figure, panel, shape).len();
    assert_eq!([count(0, Shape::Dashes), count(0, Shape::Line), count(1, Shape::Dots)], [1, 2, 3]);
    assert_eq!((count(0, Shape::Dots), mark(&figure, 0, "data").points.len()), (1, 24));
    let score = format!("ΔAICc {:.1}", comparison.models[0].delta_aicc);
    let legend = texts(&figure.drawing().svg());
    assert!(legend.iter().any(|text| text.starts_with("1: ") && text.ends_with(&score)));
}
