//! Every verb and flag, from which the help and the shell completions are made.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use downslope::{Method, Options, Watcher, diff};

use crate::plot::PlotFlags;
use crate::values::{self, List};

/// Differentiates a formula, minimises it, or fits it to a data file.
#[derive(Parser)]
#[command(name = "downslope", version, after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    pub verb: Verb,
}

const EXAMPLES: &str = "\
Examples:
  downslope diff \"x^3 - 3x^2 - 2x\" --at x=2
  downslope minimize \"(1 - x)^2 + 100(y - x^2)^2\" --start x=-1,y=1
  downslope fit \"y ~ a*exp(-t/tau) + c\" decay.csv

The exit code is 0 for an answer, 1 for a run that found none, and 2 for bad input.";

#[derive(Subcommand)]
pub enum Verb {
    /// Differentiate a formula
    Diff(Diff),
    /// Find where a formula is lowest
    #[command(alias = "minimise")]
    Minimize(Minimize),
    /// Find where a formula is highest
    #[command(alias = "maximise")]
    Maximize(Minimize),
    /// Fit `response ~ model` to a table by least squares
    Fit(Fit),
    /// Find every minimum, maximum and saddle, with proof
    Extrema(Extrema),
    /// Open a page on which to drag tangents, race optimisers and fit data
    Explore(crate::explore::Explore),
    /// Print a script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
}

/// What every verb takes.
#[derive(Args)]
pub struct Common {
    /// The formula, or @FILE to read it from a file
    #[arg(allow_hyphen_values = true)]
    pub formula: String,
    /// Print the report as JSON
    #[arg(long)]
    pub json: bool,
}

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

#[derive(Args)]
pub struct Minimize {
    #[command(flatten)]
    pub common: Common,
    /// A table for `sum(...)` and `mean(...)` to run over, or - for standard input
    pub data: Option<PathBuf>,
    /// The sheet of a workbook to read
    #[arg(long, value_name = "NAME", requires = "data")]
    pub sheet: Option<String>,
    /// Search everywhere within the bounds, and prove the answer if possible
    #[arg(long, conflicts_with = "method")]
    pub global: bool,
    /// How long a global search may take [default: 10]
    #[arg(long, value_name = "S", requires = "global")]
    pub seconds: Option<f64>,
    #[command(flatten)]
    pub solver: Solver,
    #[command(flatten)]
    pub plot: PlotFlags,
}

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

#[derive(Args)]
pub struct Fit {
    #[command(flatten)]
    pub common: Common,
    /// The table: CSV or other text, gzip, xlsx or Parquet, or - for standard input
    pub data: PathBuf,
    /// The sheet of a workbook to read
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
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

#[derive(Args)]
#[command(next_help_heading = "Solver", allow_negative_numbers = true)]
pub struct Solver {
    /// Starting values
    #[arg(long, value_name = "a=5,k=0.1", value_parser = values::numbers)]
    pub start: Vec<List<f64>>,
    /// Limits, either of which may be left out
    #[arg(long, value_name = "a=0:1,k=0:", value_parser = values::ranges)]
    pub bounds: Vec<List<(f64, f64)>>,
    /// Values to hold fixed
    #[arg(long, value_name = "c=0", value_parser = values::numbers)]
    pub fix: Vec<List<f64>>,
    /// The optimiser; minimize races several, as in gd,momentum,adam [default: auto]
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = PossibleValuesParser::new(Method::ALL.map(|(name, _)| name)).try_map(|name| name.parse::<Method>()))]
    pub method: Vec<Method>,
    /// The learning rate of a first-order method [default: 0.01; 0.001 for adam and rmsprop]
    #[arg(long, value_name = "R")]
    pub rate: Option<f64>,
    /// The share of the past that momentum, nesterov, rmsprop and adam keep [default: 0.9]
    #[arg(long, value_name = "B")]
    pub beta: Option<f64>,
    /// The most iterations to take
    #[arg(long, value_name = "N")]
    pub iterations: Option<usize>,
    /// Stop when the gradient's norm is below this
    #[arg(long, value_name = "T")]
    pub tolerance: Option<f64>,
    /// Stop when a step is shorter than this
    #[arg(long, value_name = "T")]
    pub step_tolerance: Option<f64>,
    /// Stop when the loss falls by less than this
    #[arg(long, value_name = "T")]
    pub value_tolerance: Option<f64>,
    /// The number of rows in each mini-batch
    #[arg(long, value_name = "N")]
    pub batch: Option<usize>,
    /// Seeds random starts and mini-batches [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Show every iteration
    #[arg(long)]
    pub trace: bool,
}

impl Solver {
    pub fn options<'a>(&'a self, watcher: Watcher<'a>, sketch: bool) -> Options<'a> {
        Options {
            start: values::entries(&self.start).collect(),
            bounds: values::entries(&self.bounds)
                .map(|(name, (low, high))| (name, low, high))
                .collect(),
            fix: values::entries(&self.fix).collect(),
            method: self.method.first().copied().unwrap_or_default(),
            rate: self.rate,
            beta: self.beta,
            iterations: self.iterations,
            tolerance: self.tolerance,
            step_tolerance: self.step_tolerance,
            value_tolerance: self.value_tolerance,
            batch: self.batch,
            seed: self.seed.unwrap_or_default(),
            trace: self.trace,
            sketch,
            watcher: Some(watcher),
        }
    }
}
