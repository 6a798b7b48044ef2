//! A small network in training. It is only a formula, minimised like any other.

use downslope::{Method, Result, Table, objective};
use downslope_plot::{Axis, Colour, Field, Figure, Mark, Panel, Scale, Shape, Symbol, View};

use super::{Context, Wiring, descent, pattern};
use crate::explore::command::Command;
use crate::explore::picture::{Grip, Sketch, hang, still};
use crate::explore::reply::{Reply, numeral};
use crate::explore::scene::Scene;
use crate::explore::typeset::mathml;

const MOST_UNITS: usize = 8;
/// The nodes along each side of the map of predictions.
const SIDE: usize = 49;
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
    let names: Vec<&str> = names.iter().map(String::as_str).chain(["u", "v"]).collect();
    let mut chance = objective(&format!("{network} sigmoid(score)"), None, &names)?;
    let mut point = [&now.point[..], &[0.0; 2]].concat();
    let mut chance = |place: [f64; 2]| {
        point[now.point.len()..].copy_from_slice(&place);
        chance.value_and_gradient(&point).map_or(f64::NAN, |(value, _)| value)
    };

    let rows = table.rows(&[0, 1, 2], None)?;
    let examples: Vec<[f64; 3]> =
        (0..rows.len()).map(|row| [0, 1, 2].map(|k| rows.columns[k][row])).collect();
    let right =
        examples.iter().filter(|&&[u, v, side]| (chance([u, v]) - side).abs() < 0.5).count();
    let pointer = ["u", "v"].map(|name| scene.at.get(name).copied().unwrap_or(0.0));
    let distance = |[u, v, _]: &[f64; 3]| (u - pointer[0]).hypot(v - pointer[1]);
    let chosen = *examples
        .iter()
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
        .expect("a pattern has points");
    let values = now.point.iter().chain(&chosen).copied();
    let values: Vec<(&str, f64)> = names.iter().copied().chain(["side"]).zip(values).collect();

    let title = "What the network predicts. Click an example to follow it through the graph.";
    let grip = Grip::Point { names: vec!["u".into(), "v".into()] };
    let sketches = [Sketch::new(title, map(chance, &examples, chosen), grip)];
    let command = Command::new("minimize", &formula)
        .word(format!("{}.csv", scene.pattern))
        .flag("method", [Method::Adam])
        .number("rate", *rate)
        .flag("iterations", [iterations])
        .flag("seed", [seed]);
    Ok(Reply {
        maths: equations(activation, *units),
        pictures: hang(
            sketches.into_iter().chain(panels.pop().map(Sketch::loss)).collect(),
            context.screen,
        ),
        caption: format!(
            "Step {step}:  loss = {},  {right} of {} on the right side",
            numeral(now.value, 3),
            examples.len()
        ),
        notes: descent::failures(&runs),
        commands: vec![command.line()],
        last,
        wiring: Wiring::new(&format!("{network} {LOSS}"), &values, *units),
        ..Reply::default()
    })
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

/// The chance of side 1 everywhere, under the examples.
fn map(mut chance: impl FnMut([f64; 2]) -> f64, examples: &[[f64; 3]], chosen: [f64; 3]) -> Panel {
    let [x, y] = ["u", "v"].map(|name| Axis::over(name, Scale::Linear, [-2.0, 2.0]));
    let ticks = x.spread(SIDE);
    let field = Field {
        z: Axis::over("chance", Scale::Linear, [0.0, 1.0]),
        side: SIDE,
        heights: (0..SIDE * SIDE).map(|k| chance([ticks[k % SIDE], ticks[k / SIDE]])).collect(),
        levels: vec![0.1, 0.3, 0.5, 0.7, 0.9],
    };
    let side = |side: f64, symbol, colour| {
        let points = examples.iter().filter(|row| row[2] == side).map(|&[u, v, _]| [u, v]);
        Mark::new(Shape::Marker(symbol), colour, points.collect()).label(format!("side {side}"))
    };
    let marks = vec![
        side(0.0, Symbol::Disc, Colour::Blue),
        side(1.0, Symbol::Up, Colour::Red),
        Mark::new(Shape::Marker(Symbol::Ring), Colour::Ink, vec![[chosen[0], chosen[1]]])
            .label("the example in the graph"),
    ];
    Panel { field: Some(field), ..Panel::new(x, y, marks) }
}
