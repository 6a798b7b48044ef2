//! A function with its tangent, its secant and the working of its derivative.

use downslope::diff::{Backward, Method, Step};
use downslope::{Derivative, Result};
use downslope_formula::Scope;
use downslope_plot::{Axis, Colour, Figure, Mark, Panel, Scale, Shape, Symbol};

use super::Context;
use crate::explore::command::Command;
use crate::explore::picture::{Grip, Sketch, hang, still};
use crate::explore::reply::{Body, Knob, Line, Reply, Section, numeral};
use crate::explore::typeset::{derivative, function, mathml};

/// The most variables whose derivatives are written out.
const MOST_WRITTEN: usize = 6;
const MOST_LINES: usize = 40;

pub fn show(context: &Context) -> Result<Reply> {
    let scene = context.scene;
    let mut names = context.formula(&Scope::default())?.variables.to_vec();
    if names.is_empty() {
        names.push("x".into());
    }
    let value = |name: &String| scene.at.get(name).copied().unwrap_or(1.0);
    let at: Vec<(&str, f64)> = names.iter().map(|name| (name.as_str(), value(name))).collect();
    let job = at.iter().fold(downslope::diff(&scene.formula), |job, &(name, x)| job.at(name, x));
    let secant =
        (names.len() == 1 && scene.difference != Method::Exact).then_some(scene.difference);
    let exact = either_way!(Derivative, job.clone().steps().run())?;
    let by = |method| either_way!(Derivative, job.method(method).h(scene.h).run());
    let drawn = secant.map(by).transpose()?;
    let figure = Figure::of_derivative(drawn.as_ref().unwrap_or(&exact), &scene.framing())?;

    let (panels, caption) = still(figure);
    let ranges: Vec<[f64; 2]> = match names.len() {
        2 => vec![panels[0].x.range, panels[0].y.range],
        _ => panels.iter().map(|panel| panel.x.range).collect(),
    };
    let sketches = match &names[..] {
        [_] => {
            let title = "The curve above its derivative. Drag to move the point.".into();
            let curve = Sketch { title, panels, grip: Grip::Point { names: names.clone() } };
            let errors = secant.map(|_| errors(&exact, scene.h)).transpose()?.flatten();
            [curve].into_iter().chain(errors).collect()
        }
        [_, _] => panels.into_iter().rev().map(|panel| Sketch::ground(panel, &names)).collect(),
        _ => panels
            .into_iter()
            .zip(names.chunks(1))
            .map(|(p, name)| Sketch::ground(p, name))
            .collect(),
    };
    let command = Command::new("diff", &scene.formula)
        .values("at", &at)
        .flag("method", secant)
        .number("h", secant.map(|_| scene.h))
        .switch("steps", true)
        .flag("plot", ["slope.svg"]);
    let tangent =
        exact.tangent.as_ref().map(|tangent| format!(",  tangent: {}", tangent.replace('-', "−")));
    Ok(Reply {
        maths: equations(&exact),
        pictures: hang(sketches, context.screen),
        caption: caption + &tangent.unwrap_or_default(),
        knobs: Knob::each(&exact.at, |k, x| ranges.get(k).copied().unwrap_or(Knob::usual_range(x))),
        sections: [working(&exact)]
            .into_iter()
            .chain(exact.backward.as_deref().map(backward))
            .collect(),
        commands: vec![command.line()],
        notes: exact.notes,
        ..Reply::default()
    })
}

/// The function, and its derivative by each of the first few variables.
pub fn equations(report: &Derivative) -> Vec<String> {
    let names = &report.variables;
    let slopes = report.latex.iter().take(MOST_WRITTEN);
    let slopes =
        slopes.map(|(name, latex)| format!("{} = {latex}", derivative("f", name, names.len())));
    let whole = format!("{} = {}", function(names), report.formula_latex);
    [whole].into_iter().chain(slopes).map(|latex| mathml(&latex)).collect()
}

fn working(report: &Derivative) -> Section {
    let all = report.steps.iter().flat_map(|steps| steps.iter());
    let mut all = all.flat_map(|(name, steps)| steps.iter().map(move |step| (name, step)));
    let line = |(name, step): (&str, &Step)| {
        let Step { depth, rule, expression_latex, result_latex, .. } = step;
        let sign = derivative("", name, report.variables.len());
        let latex = format!(r"{sign}\left[{expression_latex}\right] = {result_latex}");
        Line { depth: *depth, mathml: mathml(&latex), rule: rule.clone() }
    };
    let lines: Vec<Line> = all.by_ref().take(MOST_LINES).map(line).collect();
    let title = if all.next().is_some() { "The first rules" } else { "Rule by rule" };
    Section { title: title.into(), body: Body::Working { lines } }
}

fn backward(nodes: &[Backward]) -> Section {
    let heading = ["part", "value", "local slopes", "gradient"].map(String::from).to_vec();
    let rows = nodes.iter().zip(1..).map(|(Backward { node, value, slopes, gradient }, k)| {
        let slopes =
            slopes.iter().map(|&(row, slope)| format!("{} to [{}]", numeral(slope, 4), row + 1));
        let slopes = slopes.collect::<Vec<_>>().join(", ");
        vec![format!("[{k}]  {node}"), numeral(*value, 5), slopes, numeral(*gradient, 5)]
    });
    Section::table("Back-propagation", [heading].into_iter().chain(rows).collect(), None)
}

/// Each difference's error against its step: truncation on the right, rounding on the left.
fn errors(report: &Derivative, h: f64) -> Result<Option<Sketch>> {
    let (&[x], &[slope]) = (report.at.values(), report.gradient.values()) else { return Ok(None) };
    let loss = downslope::objective(&report.text, None, &[]);
    let Some(mut loss) = loss.ok().filter(|loss| loss.names().len() == 1) else { return Ok(None) };
    let mut f = |x: f64| loss.value_and_gradient(&[x]).map_or(f64::NAN, |(value, _)| value);
    let across = Axis::over("h", Scale::Log, [1e-16, 10.0]);
    let up = Axis::over("error in the slope", Scale::Log, [1e-17, 1e3]);
    let mut marks = vec![Mark::new(Shape::Rule, Colour::Grey, up.range.map(|y| [h, y]).into())];
    for (method, colour, shape) in [
        (Method::Forward, Colour::Red, Shape::Line),
        (Method::Backward, Colour::Blue, Shape::Dashes),
        (Method::Central, Colour::Green, Shape::Line),
    ] {
        let mut error = |h: f64| (method.difference(&mut f, x, h) - slope).abs();
        let label = match error(h) {
            _ if !slope.is_finite() => format!("{method}: no slope to miss"),
            error => format!("{method}: off by {}", numeral(error, 2)),
        };
        // An exact hit rests on the foot of the axis.
        let mut place = |h: f64| [h, error(h).clamp(up.range[0], f64::INFINITY)];
        let (now, line) = (place(h), across.spread(4 * 17 + 1).into_iter().map(place).collect());
        marks.push(Mark::new(shape, colour, line).label(label));
        marks.push(Mark::new(Shape::Marker(Symbol::Disc), colour, vec![now]));
    }
    let title = "The error of each difference. Drag to change h.";
    Ok(Some(Sketch::new(title, Panel::new(across, up, marks), Grip::H)))
}
