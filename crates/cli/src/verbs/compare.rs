//! `downslope compare`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use downslope::{Error, Result, read_formula};
use downslope_plot::Figure;

use crate::arguments::{NoiseFlags, Solver};
use crate::data::Reading;
use crate::output::{NO_ANSWER, report};
use crate::plot::PlotFlags;
use crate::watch::watched;

#[derive(Args)]
pub struct Compare {
    /// Two or more formulas, each `response ~ model` or @FILE, and then the table
    #[arg(required = true, value_name = "FORMULAS... DATA")]
    words: Vec<String>,
    /// Each formula is a special case of the next larger one: test that
    #[arg(long)]
    nested: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    reading: Reading,
    /// Search for the best fit even when every parameter has a start
    #[arg(long)]
    search: bool,
    /// The confidence of each fit's intervals [default: 0.95]
    #[arg(long, value_name = "L")]
    level: Option<f64>,
    #[command(flatten)]
    noise: NoiseFlags,
    #[command(flatten)]
    solver: Solver,
    #[command(flatten)]
    plot: PlotFlags,
}

pub fn run(flags: &Compare) -> Result<ExitCode> {
    let plot = flags.plot.check(flags.json)?;
    flags.solver.check_one_method()?;
    let is_formula = |word: &&String| {
        word.starts_with('@') || word.contains(['~', '=']) && !PathBuf::from(word).exists()
    };
    let (formulas, data) = flags.words.split_at(flags.words.iter().take_while(is_formula).count());
    if data.is_empty() {
        return Err(Error::Input("give the data file after the formulas".into()));
    }
    let formulas: Vec<_> = formulas.iter().map(|text| read_formula(text)).collect::<Result<_>>()?;
    let formulas: Vec<&str> = formulas.iter().map(|text| &**text).collect();
    let table = flags.reading.open(&data.iter().map(PathBuf::from).collect::<Vec<_>>())?;
    let job = flags
        .noise
        .apply(downslope::compare(&formulas, &table))
        .search(flags.search)
        .level(flags.level)
        .nested(flags.nested);
    let comparison =
        match watched(|watcher| job.options(flags.solver.options(watcher, false)).run()) {
            Ok(comparison) => comparison,
            ending => return report(ending, flags.json),
        };
    let code = report(Ok(&comparison), flags.json)?;
    if let Some(plot) = plot {
        let figure = Figure::of_comparison(&comparison, &table, &plot.view);
        plot.show(figure, comparison.best.is_some())?;
    }
    Ok(if comparison.failures() > 0 { NO_ANSWER.into() } else { code })
}
