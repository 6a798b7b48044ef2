//! What every report shares: the status, values by name, and the layout of numbers.

mod listing;
mod named;
pub mod text;

use serde::{Deserialize, Serialize};

pub use listing::{Cells, Listing};
pub use named::Named;

/// The report of any verb.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Report {
    Derivative(crate::Derivative),
    Minimum(crate::Minimum),
    Global(crate::GlobalMinimum),
    Extrema(crate::Extrema),
    Fit(crate::Fit),
    /// Groups give no answer as a whole only when they are interrupted.
    Fits(crate::Fits),
}

macro_rules! reports_from {
    ($($verb:ident($report:ident)),*) => {$(
        impl From<crate::$report> for Report {
            fn from(report: crate::$report) -> Report {
                Report::$verb(report)
            }
        }
    )*};
}
reports_from! {
    Derivative(Derivative), Minimum(Minimum), Global(GlobalMinimum), Extrema(Extrema), Fit(Fit),
    Fits(Fits)
}

impl Report {
    pub fn status(&self) -> Status {
        match self {
            Report::Derivative(derivative) => derivative.status,
            Report::Minimum(minimum) => minimum.status,
            Report::Global(minimum) => minimum.status,
            Report::Extrema(extrema) => extrema.status,
            Report::Fit(fit) => fit.status,
            Report::Fits(_) => Status::Interrupted,
        }
    }
}

impl std::fmt::Display for Report {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Report::Derivative(derivative) => derivative.fmt(f),
            Report::Minimum(minimum) => minimum.fmt(f),
            Report::Global(minimum) => minimum.fmt(f),
            Report::Extrema(extrema) => extrema.fmt(f),
            Report::Fit(fit) => fit.fmt(f),
            Report::Fits(fits) => fits.fmt(f),
        }
    }
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub enum Status {
    Converged,
    Proved,
    IterationLimit,
    /// No step helps, yet the point is not a minimum.
    Stalled,
    /// The steps overshoot, and the loss grows.
    Diverged,
    /// The loss keeps falling as a variable runs off.
    Unbounded,
    /// The formula has no value where it was needed.
    Undefined,
    Interrupted,
}

impl Status {
    /// The word used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Status::Converged => "converged",
            Status::Proved => "proved",
            Status::IterationLimit => "iteration_limit",
            Status::Stalled => "stalled",
            Status::Diverged => "diverged",
            Status::Unbounded => "unbounded",
            Status::Undefined => "undefined",
            Status::Interrupted => "interrupted",
        }
    }
}
