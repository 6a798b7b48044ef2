//! `downslope fit`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use downslope::{Error, Result, read_formula};

use crate::arguments::{Common, Solver};
use crate::data::Reading;
use crate::output::{NO_ANSWER, print, report};
use crate::plot::{Plot, PlotFlags, and_draw};
use crate::watch::watched;

#[derive(Args)]
pub struct Fit {
    #[command(flatten)]
    pub common: Common,
    /// The table: CSV or other text, gzip, xlsx or Parquet, or - for standard input
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
    /// The column of each row's standard deviation; errors are then absolute
    #[arg(long, value_name = "COLUMN")]
    pub sigma: Option<String>,
    /// The column of relative weights on the squared residuals
    #[arg(long, value_name = "COLUMN")]
    pub weights: Option<String>,
    /// Make one fit for each value of this column
    #[arg(long, value_name = "COLUMN")]
    pub by: Option<String>,
    /// Print the groups' table as CSV
    #[arg(long, requires = "by", conflicts_with = "json")]
    pub csv: bool,
    /// Search for the best fit even when every parameter has a start
    #[arg(long)]
    pub search: bool,
    #[command(flatten)]
    pub solver: Solver,
    #[command(flatten)]
    pub plot: PlotFlags,
}

pub fn run(flags: &Fit) -> Result<ExitCode> {
    let (json, plot) = (flags.common.json, flags.plot.check(flags.common.json)?);
    if flags.solver.method.len() > 1 {
        return Err(Error::Input("a fit takes one method; only minimize and maximize race".into()));
    }
    let (formula, table) = (read_formula(&flags.common.formula)?, flags.reading.open(&flags.data)?);
    let job = downslope::fit(&formula, &table)
        .sigma(flags.sigma.as_deref())
        .weights(flags.weights.as_deref())
        .search(flags.search);
    let Some(by) = &flags.by else {
        let sketch = plot.as_ref().is_some_and(Plot::is_animated);
        let outcome = watched(|watcher| job.options(flags.solver.options(watcher, sketch)).run());
        return and_draw(plot, Some(&table), outcome, |outcome| report(outcome, json));
    };
    let outcome = watched(|watcher| job.options(flags.solver.options(watcher, false)).by(by).run());
    let any_failed = outcome.as_ref().is_ok_and(|fits| fits.failures() > 0);
    let code = and_draw(plot, Some(&table), outcome, |outcome| match outcome {
        Ok(fits) if flags.csv => print(|out| out.write_all(fits.to_csv().as_bytes())),
        outcome => report(outcome, json),
    })?;
    Ok(if any_failed { NO_ANSWER.into() } else { code })
}
