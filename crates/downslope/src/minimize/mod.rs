//! The verbs `minimize` and `maximize`.
//!
//! `formula` and `closure` turn what the user gave into a problem, `run` takes any method over it,
//! and `minimum` reports. What needs the graph, and so cannot live in [`crate::solve`], is here:
//! `soften` and `continuation` for kinks and edges, and `plateau` for underflow.
//! `large` sums over rows on disk, and `errors` reads a likelihood's curvature.

mod batches;
mod closure;
mod compiled;
mod continuation;
mod errors;
mod first_order;
pub(crate) mod formula;
mod landscape;
mod large;
mod looped;
mod loss;
mod minimum;
mod nearby;
mod nodes;
mod plateau;
mod race;
mod run;
mod soften;
mod start;

pub use closure::{MinimizeFn, minimize_fn, minimize_objective, minimize_with_gradient};
pub(crate) use compiled::Compiled;
pub use errors::{Errors, Likelihood};
pub use formula::{Minimize, maximize, minimize};

pub use loss::{Loss, objective};
pub use minimum::Minimum;
pub(crate) use nodes::Data;
pub use race::Race;
