//! `downslope diff`.

use std::process::ExitCode;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use downslope::{Result, diff, read_formula};

use crate::arguments::Common;
use crate::output::{print, report};
use crate::plot::{PlotFlags, and_draw};
use crate::values::{self, List, entries};

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    pub common: Common,
    /// The point at which to evaluate
    #[arg(long, value_name = "x=2,y=1", value_parser = values::numbers)]
    pub at: Vec<List<f64>>,
    /// Differentiate only with respect to these variables
    #[arg(long, value_name = "x", value_parser = values::names)]
    pub wrt: Vec<List<()>>,
    /// How many times to differentiate
    #[arg(long, value_name = "N")]
    pub order: Option<usize>,
    /// Also give every second partial derivative
    #[arg(long)]
    pub hessian: bool,
    /// Exact derivatives, or a finite difference beside them
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(["exact", "forward", "backward", "central"]).try_map(|name| name.parse::<diff::Method>()))]
    pub method: Option<diff::Method>,
    /// The step of a finite difference [default: one that suits the point]
    #[arg(long, allow_hyphen_values = true)]
    pub h: Option<f64>,
    /// Show the working, with each rule named
    #[arg(long)]
    pub steps: bool,
    /// Tabulate the value and the slope, from:to:step
    #[arg(long, value_name = "x=-5:5:0.5", value_parser = values::grid)]
    pub table: Option<(String, [f64; 3])>,
    /// Print only the derivatives, as LaTeX
    #[arg(long, conflicts_with = "json")]
    pub latex: bool,
    #[command(flatten)]
    pub plot: PlotFlags,
}

pub fn run(flags: &Diff) -> Result<ExitCode> {
    let plot = flags.plot.check(flags.common.json)?;
    let formula = read_formula(&flags.common.formula)?;
    let mut job = downslope::diff(&formula);
    job = entries(&flags.at).fold(job, |job, (name, value)| job.at(name, value));
    job = entries(&flags.wrt).fold(job, |job, (name, ())| job.wrt(name));
    job = flags.order.into_iter().fold(job, downslope::Diff::order);
    job = flags.method.into_iter().fold(job, downslope::Diff::method);
    job = flags.h.into_iter().fold(job, downslope::Diff::h);
    job = flags
        .table
        .iter()
        .fold(job, |job, (name, [from, to, step])| job.table(name, *from, *to, *step));
    job = if flags.hessian { job.hessian() } else { job };
    job = if flags.steps { job.steps() } else { job };
    and_draw(plot, None, job.run(), |outcome| match outcome {
        Ok(derivative) if flags.latex => print(|out| {
            derivative.latex.values().iter().try_for_each(|latex| writeln!(out, "{latex}"))
        }),
        outcome => report(outcome, flags.common.json),
    })
}
