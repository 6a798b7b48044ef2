//! `downslope extrema`.

use std::process::ExitCode;

use clap::Args;
use downslope::{Result, read_formula};

use crate::arguments::Common;
use crate::output::report;
use crate::plot::{PlotFlags, and_draw};
use crate::values::{self, List, entries};
use crate::watch::watched;

#[derive(Args)]
pub struct Extrema {
    #[command(flatten)]
    pub common: Common,
    /// The box to search [default: everywhere, or as far as a proof reaches]
    #[arg(long, value_name = "x=-5:5,y=0:", value_parser = values::ranges)]
    pub bounds: Vec<List<(f64, f64)>>,
    /// Values to hold fixed
    #[arg(long, value_name = "c=0", value_parser = values::numbers)]
    pub fix: Vec<List<f64>>,
    /// How long the search may take [default: 10]
    #[arg(long, value_name = "S")]
    pub seconds: Option<f64>,
    #[command(flatten)]
    pub plot: PlotFlags,
}

pub fn run(flags: &Extrema) -> Result<ExitCode> {
    let plot = flags.plot.check(flags.common.json)?;
    let formula = read_formula(&flags.common.formula)?;
    let outcome = watched(|watcher| {
        let mut job = downslope::extrema(&formula).watcher(watcher);
        job = entries(&flags.bounds)
            .fold(job, |job, (name, (low, high))| job.bounds(name, low, high));
        job = entries(&flags.fix).fold(job, |job, (name, value)| job.fix(name, value));
        flags.seconds.into_iter().fold(job, |job, seconds| job.seconds(seconds)).run()
    });
    and_draw(plot, None, outcome, |outcome| report(outcome, flags.common.json))
}
