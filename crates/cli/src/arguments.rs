//! The verbs, and the flags that several of them share. Help and completions are made from these.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use downslope::fit::Fitting;
use downslope::{Error, Family, Job, Method, Options, Result, Watcher};

use crate::values::{self, List};
use crate::verbs::{Compare, Diff, Extrema, Fit, Minimize, Predict};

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
    /// Fit `response ~ model` to a table
    Fit(Box<Fit>),
    /// Fit several formulas to one table, and say which the data favour
    Compare(Compare),
    /// Use a saved fit on new points
    Predict(Predict),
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
#[command(next_help_heading = "Noise")]
pub struct NoiseFlags {
    /// How the responses scatter [default: normal]
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(Family::ALL.map(|(name, _)| name)).try_map(|name| name.parse::<Family>()))]
    noise: Option<Family>,
    /// The column of each row's standard deviation; errors are then absolute
    #[arg(long, value_name = "COLUMN")]
    sigma: Option<String>,
    /// The column of relative weights on the squared residuals, or of binomial trials
    #[arg(long, value_name = "COLUMN")]
    weights: Option<String>,
}

impl NoiseFlags {
    pub fn apply<'a, Verb: AsMut<Fitting<'a>>>(&'a self, job: Job<'a, Verb>) -> Job<'a, Verb> {
        job.noise(self.noise.unwrap_or_default())
            .sigma(self.sigma.as_deref())
            .weights(self.weights.as_deref())
    }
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
    /// Seeds random starts, mini-batches and the bootstrap [default: 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Show every iteration
    #[arg(long)]
    pub trace: bool,
}

impl Solver {
    pub fn check_one_method(&self) -> Result<()> {
        match self.method.len() {
            0 | 1 => Ok(()),
            _ => {
                Err(Error::Input("a fit takes one method; only minimize and maximize race".into()))
            }
        }
    }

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
