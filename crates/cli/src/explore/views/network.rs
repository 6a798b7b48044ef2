//! A small network in training. It is only a formula, minimised like any other.

use downslope::solve::Iterate;
use downslope::{Method, Result, Table};
use downslope_plot::{Figure, View};

use super::prediction::Prediction;
use super::{Context, Wiring, descent, pattern};
use crate::explore::command::Command;
use crate::explore::picture::{Grip, Sketch, hang, still};
use crate::explore::reply::{Reply, Section, numeral};
use crate::explore::scene::Scene;
use crate::explore::typeset::mathml;

const MOST_UNITS: usize = 8;
/// The cross-entropy of one example.
const LOSS: &str = "softplus(score) - side*score";

pub fn show(context: &Context) -> Result<Reply> {
    let Scene { units, activation, rate, seed, .. } = context.scene;
    if !(1..=MOST_UNITS).contains(units) || !["tanh", "relu", "sigmoid"].contains(&&**activation) {
        refuse!("the network has from 1 to {MOST_UNITS} units, of tanh, relu or sigmoid");
    }
    let network = format!(
        "h(j) = {activation}(a[j]*u + b[j]*v + c[j]); score = sum(j = 1..{units}, w[j]*h(j)) + d;"
    );
    let (scene, iterations) = (context.scene, context.iterations()?);
    let table = Table::from_reader(pattern::csv(&scene.pattern)?.as_bytes(), &scene.pattern)?;
    let formula = format!("{network} mean({LOSS})");
    let job = downslope::minimize(&formula).data(&table).rate(*rate).seed(*seed);
    let runs =
        job.iterations(iterations).trace().watcher(context.watcher).race(&[Method::Adam])?.runs;

    let (last, names) = (runs[0].iterations, runs[0].point.names());
    let step = scene.step.unwrap_or(last).min(last);
    let (mut panels, _) =
        still(Figure::of_descent_at(&runs, Some(&table), &View::default(), step)?);
    let now = runs[0].steps().get(step).unwrap_or(&runs[0].steps()[0]);
    let weights: Vec<(&str, f64)> =
        names.iter().map(String::as_str).zip(now.point.clone()).collect();
    let pointer = ["u", "v"].map(|name| scene.at.get(name).copied().unwrap_or(0.0));
    let map = Prediction::new(&format!("{network} score"), &weights, &table, pointer)?;

    let example = ["u", "v", "side"].into_iter().zip(map.chosen);
    let values: Vec<(&str, f64)> = weights.iter().copied().chain(example).collect();
    let title = "The network's score. Click an example to follow it through the graph.";
    let grip = Grip::Point { names: vec!["u".into(), "v".into()] };
    let sketches = [Sketch::new(title, map.panel, grip), Sketch::loss(panels.remove(0))];
    let command = Command::new("minimize", &formula)
        .word(format!("{}.csv", scene.pattern))
        .flag("method", [Method::Adam])
        .number("rate", *rate)
        .flag("iterations", [iterations])
        .flag("seed", [seed]);
    let (loss, right, all) = (numeral(now.value, 3), map.right, pattern::POINTS);
    Ok(Reply {
        maths: equations(activation, *units),
        pictures: hang(sketches.into(), context.screen),
        caption: format!("Step {step}:  loss = {loss},  {right} of {all} on the right side"),
        notes: descent::failures(&runs),
        sections: vec![weight_table(names, now, *units)],
        commands: vec![command.line()],
        last,
        wiring: Wiring::new(&format!("{network} {LOSS}"), &values, *units),
        ..Reply::default()
    })
}

/// A row for each unit, with the slope of the mean loss beside each of its weights.
fn weight_table(names: &[String], now: &Iterate, units: usize) -> Section {
    const STEMS: [&str; 4] = ["a", "b", "c", "w"];
    let row = |j: usize| {
        let places =
            STEMS.map(|stem| names.iter().position(|name| *name == format!("{stem}[{j}]")));
        let cells = places
            .into_iter()
            .flatten()
            .flat_map(|k| [numeral(now.point[k], 3), numeral(now.gradient[k], 2)]);
        [j.to_string()].into_iter().chain(cells).collect()
    };
    let heading = ["j"].into_iter().chain(STEMS.into_iter().flat_map(|stem| [stem, "gradient"]));
    let rows = [heading.map(String::from).collect()].into_iter().chain((1..=units).map(row));
    Section::table("The weights, and their gradients over all the examples", rows.collect(), None)
}

fn equations(activation: &str, units: usize) -> Vec<String> {
    let equations = [
        format!(r"h_j = \operatorname{{{activation}}}(a_j u + b_j v + c_j)"),
        format!(r"\text{{score}} = \textstyle\sum_{{j=1}}^{{{units}}} w_j h_j + d"),
        r"\text{loss} = \operatorname{softplus}(\text{score}) - \text{side} \cdot \text{score}"
            .into(),
    ];
    equations.iter().map(|latex| mathml(latex)).collect()
}
