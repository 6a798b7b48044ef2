//! `downslope predict`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use downslope::{Fit, Result, Table};

use crate::data::Reading;
use crate::output::{print_csv, report};

#[derive(Args)]
pub struct Predict {
    /// A file from `downslope fit --save`
    fit: PathBuf,
    /// Points such as x=1,2,5 or x=0:10:0.5, a table's file, or - [default: show the fit]
    points: Option<String>,
    /// The points are responses: solve for the predictor
    #[arg(long, requires = "points")]
    inverse: bool,
    /// The confidence of the bands [default: that of the fit]
    #[arg(long, value_name = "L", requires = "points")]
    level: Option<f64>,
    /// Print the table as JSON
    #[arg(long)]
    json: bool,
    /// Print the table as CSV
    #[arg(long, requires = "points", conflicts_with = "json")]
    csv: bool,
}

/// Points that are typed out, or the file that has them.
pub fn points(text: &str) -> Result<Table<'static>> {
    match text.contains('=') && !Path::new(text).exists() {
        true => downslope::fit::points(text),
        false => Reading::default().open(&[text.into()]),
    }
}

pub fn run(flags: &Predict) -> Result<ExitCode> {
    let fit = Fit::load(&flags.fit)?;
    let Some(text) = &flags.points else { return report(Ok(fit), flags.json) };
    let listing =
        if flags.inverse { Fit::invert } else { Fit::bands }(&fit, &points(text)?, flags.level)?;
    if flags.csv { print_csv(&listing) } else { report(Ok(listing), flags.json) }
}
