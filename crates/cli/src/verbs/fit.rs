//! `downslope fit`.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use downslope::{Error, Listing, OutputFile, Result, Table, read_formula};
use serde::Serialize;

use super::predict::points;
use crate::arguments::{Common, NoiseFlags, Solver};
use crate::data::Reading;
use crate::output::{NO_ANSWER, print, print_csv, report};
use crate::plot::{Plot, PlotFlags, and_draw};
use crate::watch::watched;

#[derive(Args)]
pub struct Fit {
    #[command(flatten)]
    pub common: Common,
    /// The table: CSV or other text, gzip, xlsx or Parquet, or - for standard input. Several files, or a pattern, are read as one
    #[arg(required = true)]
    pub data: Vec<PathBuf>,
    #[command(flatten)]
    pub reading: Reading,
    /// Make one fit for each value of this column
    #[arg(long, value_name = "COLUMN", conflicts_with_all = ["predict", "inverse", "export", "save"])]
    pub by: Option<String>,
    /// Print only the table of --by, --predict or --inverse, as CSV
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
    /// Search for the best fit even when every parameter has a start
    #[arg(long)]
    pub search: bool,
    #[command(flatten)]
    pub noise: NoiseFlags,
    #[command(flatten)]
    pub analysis: Analysis,
    #[command(flatten)]
    pub solver: Solver,
    #[command(flatten)]
    pub plot: PlotFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Analysis")]
pub struct Analysis {
    /// A quantity made of the parameters, to be given an error too
    #[arg(long, value_name = "eff = Vm/K", allow_hyphen_values = true)]
    derive: Vec<String>,
    /// Take the intervals from the profile of the loss
    #[arg(long)]
    profile: bool,
    /// Take the intervals from this many refits to simulated data
    #[arg(long, value_name = "N")]
    bootstrap: Option<usize>,
    /// The confidence of intervals and bands [default: 0.95]
    #[arg(long, value_name = "L")]
    level: Option<f64>,
    /// Give the curve and its bands at these points, or at a file's rows
    #[arg(long, value_name = "x=1,2,5")]
    predict: Option<String>,
    /// Solve for the predictor at these responses, or at a file's
    #[arg(long, value_name = "y=0.4,0.8")]
    inverse: Option<String>,
    /// Write each row's fitted value and residual to a CSV file
    #[arg(long, value_name = "FILE")]
    export: Option<PathBuf>,
    /// Write the fit to a JSON file, for `downslope predict`
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

/// A fit, with the tables that were asked of it.
#[derive(Serialize)]
struct Used {
    #[serde(flatten)]
    fit: downslope::Fit,
    #[serde(skip_serializing_if = "Option::is_none")]
    predictions: Option<Listing>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inverse: Option<Listing>,
}

impl fmt::Display for Used {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.fit)?;
        self.predictions.iter().try_for_each(|listing| write!(f, "\nPredictions:\n{listing}"))?;
        self.inverse.iter().try_for_each(|listing| write!(f, "\nInverse:\n{listing}"))
    }
}

pub fn run(flags: &Fit) -> Result<ExitCode> {
    let (json, plot, analysis) =
        (flags.common.json, flags.plot.check(flags.common.json)?, &flags.analysis);
    flags.solver.check_one_method()?;
    if flags.csv
        && [&flags.by, &analysis.predict, &analysis.inverse]
            .iter()
            .filter(|table| table.is_some())
            .count()
            != 1
    {
        return Err(Error::Input(
            "--csv prints one table: that of --by, --predict or --inverse".into(),
        ));
    }
    let files = flags.output_files()?;
    let [predict, inverse] =
        [&analysis.predict, &analysis.inverse].map(|text| text.as_deref().map(points).transpose());
    let asked = [predict?, inverse?];
    let (formula, table) = (read_formula(&flags.common.formula)?, flags.reading.open(&flags.data)?);
    let job = flags
        .noise
        .apply(downslope::fit(&formula, &table))
        .search(flags.search)
        .level(analysis.level);
    let job = job.profile(analysis.profile).bootstrap(analysis.bootstrap);
    let job = analysis.derive.iter().fold(job, |job, definition| job.derive(definition));
    let Some(by) = &flags.by else {
        let sketch = plot.as_ref().is_some_and(Plot::is_animated);
        let outcome = watched(|watcher| job.options(flags.solver.options(watcher, sketch)).run());
        return and_draw(plot, Some(&table), outcome, |outcome| {
            match outcome.and_then(|fit| put_to_use(fit, &table, &asked, &files)) {
                Ok(used) if flags.csv => {
                    print_csv(&used.predictions.or(used.inverse).unwrap_or_default())
                }
                outcome => report(outcome, json),
            }
        });
    };
    let outcome = watched(|watcher| job.options(flags.solver.options(watcher, false)).by(by).run());
    let any_failed = outcome.as_ref().is_ok_and(|fits| fits.failures() > 0);
    let code = and_draw(plot, Some(&table), outcome, |outcome| match outcome {
        Ok(fits) if flags.csv => print(|out| out.write_all(fits.to_csv().as_bytes())),
        outcome => report(outcome, json),
    })?;
    Ok(if any_failed { NO_ANSWER.into() } else { code })
}

impl Fit {
    /// The files of `--export` and `--save`, neither of which may be one that is in use.
    fn output_files(&self) -> Result<[Option<OutputFile>; 2]> {
        let Analysis { export, save, predict, inverse, .. } = &self.analysis;
        let whole = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
        let read = predict
            .iter()
            .chain(inverse)
            .map(Path::new)
            .chain(self.data.iter().map(PathBuf::as_path));
        let mut in_use: Vec<_> =
            read.filter(|_| export.is_some() || save.is_some()).map(whole).collect();
        let [export, save] = [export, save].map(|path| {
            let Some(path) = path else { return Ok(None) };
            if in_use.contains(&whole(path)) || path == Path::new("-") {
                return Err(Error::Input(format!(
                    "`{}` is in use here already; name another file to write",
                    path.display()
                )));
            }
            in_use.push(whole(path));
            OutputFile::new(path).map(Some)
        });
        Ok([export?, save?])
    }
}

/// Works out everything before it writes anything.
fn put_to_use(
    fit: downslope::Fit,
    table: &Table,
    [predict, inverse]: &[Option<Table>; 2],
    [export, save]: &[Option<OutputFile>; 2],
) -> Result<Used> {
    let predictions = predict.as_ref().map(|points| fit.bands(points, None)).transpose()?;
    let inverse = inverse.as_ref().map(|points| fit.invert(points, None)).transpose()?;
    if let Some(file) = export {
        file.write(fit.residuals(table)?.to_csv().as_bytes())?;
    }
    save.iter().try_for_each(|file| fit.save(file.path()))?;
    Ok(Used { fit, predictions, inverse })
}
