//! `downslope minimize` and `maximize`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use downslope::{Error, Result, read_formula};
use downslope_plot::Figure;

use crate::arguments::{Common, Solver};
use crate::data::Reading;
use crate::output::{NO_ANSWER, report};
use crate::plot::{PlotFlags, and_draw};
use crate::watch::watched;

#[derive(Args)]
pub struct Minimize {
    #[command(flatten)]
    pub common: Common,
    /// Files or patterns for `sum(...)` and `mean(...)` to run over, or - for standard input
    pub data: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
    /// Search everywhere within the bounds, and prove the answer if possible
    #[arg(long, conflicts_with = "method")]
    pub global: bool,
    /// How long a global search may take [default: 10]
    #[arg(long, value_name = "S", requires = "global")]
    pub seconds: Option<f64>,
    /// Give standard errors, taking the formula as a negative log-likelihood (for maximize, a
    /// log-likelihood)
    #[arg(long, conflicts_with = "global")]
    pub errors: bool,
    /// The confidence of the intervals [default: 0.95]
    #[arg(long, value_name = "P", requires = "errors")]
    pub level: Option<f64>,
    #[command(flatten)]
    pub solver: Solver,
    #[command(flatten)]
    pub plot: PlotFlags,
}

pub fn run(flags: &Minimize, highest: bool) -> Result<ExitCode> {
    let (json, plot) = (flags.common.json, flags.plot.check(flags.common.json)?);
    let formula = read_formula(&flags.common.formula)?;
    let table = (!flags.data.is_empty()).then(|| flags.reading.open(&flags.data)).transpose()?;
    let job = if highest { downslope::maximize(&formula) } else { downslope::minimize(&formula) };
    let job = table.iter().fold(job, |job, table| job.data(table));
    let (solver, sketch) = (&flags.solver, plot.is_some());
    if flags.global {
        let job = flags.seconds.into_iter().fold(job.global(), |job, seconds| job.seconds(seconds));
        let outcome = watched(|watcher| job.options(solver.options(watcher, false)).run());
        return and_draw(plot, table.as_ref(), outcome, |outcome| report(outcome, json));
    }
    if solver.method.len() < 2 {
        let outcome = watched(|watcher| {
            let job = job.options(solver.options(watcher, sketch));
            if flags.errors { job.errors().level(flags.level).run() } else { job.run() }
        });
        return and_draw(plot, table.as_ref(), outcome, |outcome| report(outcome, json));
    }
    if flags.errors {
        return Err(Error::Input("--errors takes one method, and not a race".into()));
    }
    let race =
        watched(|watcher| job.options(solver.options(watcher, sketch)).race(&solver.method))?;
    let (code, answers) =
        (report(Ok(&race), json)?, race.runs.iter().filter(|run| run.is_answer()).count());
    if let Some(plot) = plot {
        plot.show(Figure::of_descent(&race.runs, table.as_ref(), &plot.view), answers > 0)?;
    }
    Ok(if answers < solver.method.len() { NO_ANSWER.into() } else { code })
}
