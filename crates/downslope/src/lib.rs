//! Differentiate, minimise and fit a typed formula, on machine code made for it.

pub mod diff;
mod error;
pub mod fit;
mod job;
pub mod linalg;
mod minimize;
mod output;
pub mod prove;
mod recent;
pub mod report;
pub mod solve;
mod source;
mod statistics;
pub mod table;

pub use diff::{Derivative, Diff, diff, differentiate};
pub use error::{Error, Result};
pub use fit::{Comparison, Family, Fit, Fits, compare, fit};
pub use job::{Job, Method, Options, Progress, Watcher};
pub use minimize::{
    Errors, Likelihood, Loss, Minimize, MinimizeFn, Minimum, Race, maximize, minimize, minimize_fn,
    minimize_objective, minimize_with_gradient, objective,
};
pub use output::OutputFile;
pub use prove::{Extrema, GlobalMinimum, extrema};
pub use report::{Listing, Named, Report, Status};
pub use source::{constant, read_formula};
pub use table::Table;

/// Runs the Rust examples of the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
#[doc = include_str!("../../../docs/analysis.md")]
#[doc = include_str!("../../../docs/derivatives.md")]
#[doc = include_str!("../../../docs/minimize.md")]
#[doc = include_str!("../../../docs/proofs.md")]
#[doc = include_str!("../../../docs/tables.md")]
mod manual {}
