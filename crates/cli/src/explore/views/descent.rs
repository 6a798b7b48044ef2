//! Optimisers racing from one start. A race is so quick that each step shown runs it afresh.

use downslope::report::text::list;
use downslope::solve::Iterate;
use downslope::{Method, Minimum, Options, Result};
use downslope_formula::Scope;
use downslope_plot::{Figure, Shape, View};

use super::{Context, extrema, slope};
use crate::explore::command::Command;
use crate::explore::picture::{Sketch, hang, still};
use crate::explore::reply::{Knob, Reply, Section, numeral};
use crate::explore::typeset::{function, mathml};

/// The rows and the variables in a table of steps.
const MOST_ROWS: usize = 8;
const MOST_COLUMNS: usize = 3;

pub fn show(context: &Context) -> Result<Reply> {
    let (scene, data, iterations) = (context.scene, context.table()?, context.iterations()?);
    let table = data.as_ref().map(|(_, table)| &**table);
    let columns = table.map(|table| table.names());
    let formula = context.formula(&Scope { columns, ..Scope::default() })?;
    let (names, mut methods) = (&formula.variables, scene.methods.clone());
    methods.truncate(Method::ALL.len());
    let wanted = |has: fn(Method) -> bool, value| methods.iter().any(|&m| has(m)).then_some(value);
    let (rate, beta) =
        (wanted(Method::is_first_order, scene.rate), wanted(Method::has_beta, scene.beta));
    let options = Options { start: scene.values(names), rate, beta, ..Options::default() };
    let job = table.iter().fold(downslope::minimize(&scene.formula), |job, table| job.data(table));
    let runs = job
        .options(options)
        .iterations(iterations)
        .trace()
        .watcher(context.watcher)
        .race(&methods)?
        .runs;

    let last = runs.iter().map(|run| run.iterations).max().unwrap_or(0);
    let step = scene.step.unwrap_or(last).min(last);
    let angle = scene.surface.then(|| scene.angle.unwrap_or_default());
    let view = View { angle, ..scene.framing() };
    let (mut panels, caption) = still(Figure::of_descent_at(&runs, table, &view, step)?);
    let loss = panels.pop().map(Sketch::loss);
    let ranges = panels.first().map(|panel| [panel.x.range, panel.y.range]);

    let start: Vec<(&str, f64)> = runs[0].start.iter().map(|(name, &x)| (name, x)).collect();
    let command = Command::new("minimize", &scene.formula)
        .word(data.as_ref().map(|(name, _)| name.clone()))
        .values("start", &start)
        .flag("method", &methods)
        .number("rate", rate)
        .number("beta", beta)
        .flag("iterations", [iterations])
        .switch("trace", true)
        .flag("plot", ["descent.gif"]);
    let mut reply = Reply {
        maths: match columns {
            Some(columns) => {
                vec![mathml(&format!("{} = {}", function(names), formula.to_latex(columns)))]
            }
            None => slope::equations(&downslope::diff(&scene.formula).run()?),
        },
        caption,
        notes: failures(&runs),
        knobs: Knob::each(&runs[0].start, |k, x| {
            ranges.map_or(Knob::usual_range(x), |ranges| ranges[k])
        }),
        sections: runs.iter().map(|run| steps(run, step)).collect(),
        commands: vec![command.line()],
        last,
        ..Reply::default()
    };
    match ranges.filter(|_| table.is_none()) {
        _ if !scene.extrema => {}
        Some(ranges) => {
            let survey = extrema::survey(context, names, ranges)?;
            for panel in &mut panels {
                // Over the curve, and under the runs.
                let place = panel.marks.iter().take_while(|mark| mark.shape == Shape::Line).count();
                panel.marks.splice(place..place, survey.marks.clone());
            }
            reply.notes.extend(survey.doubt.clone());
            reply.commands.push(survey.command.clone());
            reply.sections.push(Section::text("Extrema", &survey.report));
        }
        None => {
            reply.notes.push("Extrema are shown in one or two variables, with no table.".into())
        }
    }
    let ground = panels.into_iter().rev().map(|panel| Sketch::ground(panel, names));
    Ok(Reply { pictures: hang(ground.chain(loss).collect(), context.screen), ..reply })
}

/// What went wrong, said once for all the methods that it befell.
pub fn failures(runs: &[Minimum]) -> Vec<String> {
    let climbed = |run: &Minimum| run.steps().first().is_some_and(|first| run.value > first.value);
    let failed: Vec<&Minimum> =
        runs.iter().filter(|run| !run.is_answer() || climbed(run)).collect();
    let say = |runs: &[&Minimum]| {
        format!("{}: {}", list(runs.iter().map(|run| run.method)), runs[0].notes.join(" "))
    };
    failed.chunk_by(|a, b| a.notes == b.notes).map(say).collect()
}

/// The stretch of a run's steps that leads up to `step`.
fn steps(run: &Minimum, step: usize) -> Section {
    let names = run.point.names().iter().take(MOST_COLUMNS);
    let slopes = names.clone().map(|name| format!("slope in {name}"));
    let heading =
        ["step".into()].into_iter().chain(names.cloned()).chain(["loss".into()]).chain(slopes);
    let current = step.min(run.steps().len().saturating_sub(1));
    let first = (current + 1).saturating_sub(MOST_ROWS);
    let row = |Iterate { iteration, point, value, gradient }: &Iterate| {
        let place = point.iter().take(MOST_COLUMNS).chain([value]).map(|&x| numeral(x, 5));
        let slopes = gradient.iter().take(MOST_COLUMNS).map(|&slope| numeral(slope, 3));
        [iteration.to_string()].into_iter().chain(place).chain(slopes).collect()
    };
    let rows =
        [heading.collect()].into_iter().chain(run.steps()[first..].iter().take(MOST_ROWS).map(row));
    Section::table(&format!("Steps of {}", run.method), rows.collect(), Some(current - first))
}
