//! What a caller asks for: a verb, and the options that `fit` and `minimize` share.

use std::fmt;
use std::ops::ControlFlow;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, refuse};

/// The optimiser to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub enum Method {
    /// Levenberg-Marquardt for a fit; otherwise Newton, or L-BFGS in many variables.
    #[default]
    Auto,
    Gd,
    Sign,
    Momentum,
    Nesterov,
    Adagrad,
    Rmsprop,
    Adam,
    Lbfgs,
    Newton,
    /// Levenberg-Marquardt, for fits only.
    Lm,
}

impl Method {
    /// Every method, with the name that users type.
    pub const ALL: [(&str, Method); 11] = [
        ("auto", Method::Auto),
        ("gd", Method::Gd),
        ("sign", Method::Sign),
        ("momentum", Method::Momentum),
        ("nesterov", Method::Nesterov),
        ("adagrad", Method::Adagrad),
        ("rmsprop", Method::Rmsprop),
        ("adam", Method::Adam),
        ("lbfgs", Method::Lbfgs),
        ("newton", Method::Newton),
        ("lm", Method::Lm),
    ];
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Method::ALL[*self as usize].0)
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Method> {
        let plain = text.to_lowercase().replace('-', "");
        let Some(&(_, method)) = Method::ALL.iter().find(|(name, _)| *name == plain) else {
            let names = Method::ALL.map(|(name, _)| name).join(", ");
            refuse!("there is no method `{text}`; choose from {names}");
        };
        Ok(method)
    }
}

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub done: usize,
    /// The number of iterations or groups, where it is known in advance.
    pub total: Option<usize>,
    /// The loss so far; NaN where there is none to show.
    pub value: f64,
}

/// Called on the caller's thread, a millisecond or more apart. `Break` interrupts the run.
pub type Watcher<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

/// The options of `fit` and `minimize`. `None` means the method's default.
///
/// A plain name in `start`, `bounds` or `fix` also covers its indexed forms: `w` for `w[1]`.
#[derive(Clone, Default)]
pub struct Options<'a> {
    pub start: Vec<(&'a str, f64)>,
    /// Name, lowest and highest value. An open side is infinite.
    pub bounds: Vec<(&'a str, f64, f64)>,
    pub fix: Vec<(&'a str, f64)>,
    pub method: Method,
    pub rate: Option<f64>,
    pub beta: Option<f64>,
    pub iterations: Option<usize>,
    pub tolerance: Option<f64>,
    pub step_tolerance: Option<f64>,
    pub value_tolerance: Option<f64>,
    pub batch: Option<usize>,
    pub seed: u64,
    pub trace: bool,
    pub sketch: bool,
    pub watcher: Option<Watcher<'a>>,
}

impl<'a> Options<'a> {
    /// The names that have a start, bounds or a fixed value.
    pub(crate) fn given(&self) -> Vec<&'a str> {
        let valued = self.start.iter().chain(&self.fix).map(|entry| entry.0);
        valued.chain(self.bounds.iter().map(|entry| entry.0)).collect()
    }
}

/// A verb with its options, ready to `run`.
#[must_use = "a job does nothing until it is run"]
pub struct Job<'a, Verb> {
    pub(crate) verb: Verb,
    pub(crate) options: Options<'a>,
}

macro_rules! optional_setters {
    ($($(#[$doc:meta])* $name:ident: $type:ty,)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, $name: $type) -> Self {
            self.options.$name = Some($name);
            self
        }
    )*};
}

impl<'a, Verb> Job<'a, Verb> {
    pub(crate) fn new(verb: Verb) -> Self {
        Job { verb, options: Options::default() }
    }

    /// Replaces all the shared options at once.
    pub fn options(self, options: Options<'a>) -> Self {
        Job { options, ..self }
    }

    pub fn start(mut self, name: &'a str, value: f64) -> Self {
        self.options.start.push((name, value));
        self
    }

    /// Keeps `name` between `low` and `high`, either of which may be infinite.
    pub fn bounds(mut self, name: &'a str, low: f64, high: f64) -> Self {
        self.options.bounds.push((name, low, high));
        self
    }

    /// Holds `name` at `value`.
    pub fn fix(mut self, name: &'a str, value: f64) -> Self {
        self.options.fix.push((name, value));
        self
    }

    pub fn method(mut self, method: Method) -> Self {
        self.options.method = method;
        self
    }

    /// Seeds random starts and mini-batches.
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// Records every iteration in the report.
    pub fn trace(mut self) -> Self {
        self.options.trace = true;
        self
    }

    /// Records enough of the run to draw it. Unlike a trace, that stays small and is not printed.
    pub fn sketch(mut self) -> Self {
        self.options.sketch = true;
        self
    }

    optional_setters! {
        /// The learning rate of a first-order method.
        rate: f64,
        /// The share of the past that momentum, Nesterov, RMSProp and Adam keep.
        beta: f64,
        /// The most iterations to take.
        iterations: usize,
        /// Stops when the gradient's norm is below this.
        tolerance: f64,
        /// Stops when a step is shorter than this.
        step_tolerance: f64,
        /// Stops when the loss falls by less than this.
        value_tolerance: f64,
        /// The number of rows in each mini-batch.
        batch: usize,
        /// Sees progress, and may interrupt.
        watcher: Watcher<'a>,
    }
}
