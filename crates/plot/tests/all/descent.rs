use downslope::{Method, Table, minimize};
use downslope_plot::{Figure, Mark, Scale, Shape, View};

use crate::{assert_drawable, ending, mark};

fn trail(marks: &[Mark]) -> &Mark {
    marks.iter().find(|mark| mark.shape == Shape::Trail).unwrap()
}

fn figure(outcome: downslope::Result<downslope::Minimum>) -> Figure {
    let figure = Figure::of_descent(&[ending(outcome)], None, &View::default()).unwrap();
    assert_drawable(&figure);
    figure
}

#[test]
fn each_frame_adds_a_step() {
    let job = minimize("(w - 3)^2").start("w", 5.0).method(Method::Gd).rate(0.25).iterations(2);
    let figure = figure(job.sketch().run());
    assert_eq!(figure.frames.len(), 3);
    assert_eq!(figure.frames[1].caption, "Step 1:  w = 4,  loss = 1");
    assert_eq!(trail(&figure.frames[1].marks[0]).points, [[5.0, 4.0], [4.0, 1.0]]);
    assert_eq!(trail(&figure.frames[2].marks[1]).points, [[0.0, 4.0], [1.0, 1.0], [2.0, 0.25]]);
}

#[test]
fn a_run_that_diverges_does_not_spoil_a_race() {
    let job = || minimize("x^2 + 10y^2").start("x", 3.0).start("y", 1.0).rate(0.11).sketch();
    let runs = [Method::Gd, Method::Adam].map(|method| ending(job().method(method).run()));
    let figure = Figure::of_descent(&runs, None, &View::default()).unwrap();
    assert!(figure.panels[0].y.span() < 10.0);
    assert_eq!(figure.panels[1].y.scale, Scale::Log);
    let (gd, adam) = (mark(&figure, 0, "gd: diverged"), mark(&figure, 0, "adam"));
    assert!(gd.colour != adam.colour && gd.shape != adam.shape);
    assert_drawable(&figure);
}

#[test]
fn only_free_variables_are_axes() {
    let job = || minimize("a^2 + b^2 + c^2 + a*c").sketch();
    assert_eq!(figure(job().run()).panels.len(), 1);
    let held = figure(job().fix("b", 1.0).bounds("a", 1.0, 9.0).start("a", 3.0).run());
    assert_eq!([&*held.panels[0].x.label, &*held.panels[0].y.label], ["a", "c"]);
    assert_eq!(mark(&held, 0, "bound").points[0][0], 1.0);
}

#[test]
fn the_ground_of_a_loss_comes_from_its_table() {
    let table = Table::new().column("x", vec![1.0, 2.0]).column("y", vec![3.0, 6.0]);
    let run = [minimize("sum((y - a*x)^2)").data(&table).start("a", 0.0).sketch().run().unwrap()];
    let figure = Figure::of_descent(&run, Some(&table), &View::default()).unwrap();
    for &[a, loss] in &figure.panels[0].marks[0].points {
        assert!((loss - 5.0 * (a - 3.0).powi(2)).abs() < 1e-10);
    }
    assert!(Figure::of_descent(&run, None, &View::default()).is_err());
}

#[test]
fn a_sketch_stays_small_and_out_of_the_report() {
    let job = || minimize("x^2").start("x", 1.0).method(Method::Gd).rate(1e-7).iterations(300_000);
    let (plain, sketched) = (job().run().unwrap(), job().sketch().run().unwrap());
    assert_eq!(plain.to_string(), sketched.to_string());
    assert!(sketched.steps().len() < 5000);
    assert_eq!(sketched.steps().last().unwrap().point, plain.point.values());
    assert_eq!(figure(Ok(sketched)).frames.len(), 60);
    let refusal = Figure::of_descent(&[plain], None, &View::default()).unwrap_err();
    assert!(refusal.to_string().contains("sketch"));
}

#[test]
fn every_ending_can_be_drawn() {
    for (formula, start) in [
        ("x", 0.0),
        ("x^2", 0.0),
        ("log(x)", 1.0),
        ("log(x)", -1.0),
        ("x*y", 1.0),
        ("-exp(x)", 1.0),
        ("floor(x)", 0.5),
        ("sum(i = 1..300, w[i]^2) + x^2", 1.0),
    ] {
        assert!(!figure(minimize(formula).start("x", start).sketch().run()).frames.is_empty());
    }
}

#[test]
fn a_winner_far_ahead_stays_in_view() {
    let job = minimize("x^4 + y^4").start("x", 3.0).start("y", 1.0).rate(0.01).iterations(200);
    let runs = job.sketch().race(&[Method::Gd, Method::Newton]).unwrap().runs;
    let figure = Figure::of_descent(&runs, None, &View::default()).unwrap();
    let (foot, head) = (figure.panels[1].y.range[0], figure.marks(1).last().unwrap());
    assert!(runs[1].value < foot);
    assert_eq!(head.points[0][1], foot);
}
