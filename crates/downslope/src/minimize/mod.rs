//! The verbs `minimize` and `maximize`.

mod batches;
mod closure;
mod compiled;
mod continuation;
mod first_order;
pub(crate) mod formula;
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
pub use formula::{Minimize, maximize, minimize};

pub use loss::{Loss, objective};
pub use minimum::Minimum;
pub use race::Race;
