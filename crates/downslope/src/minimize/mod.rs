//! The verbs `minimize` and `maximize`.

mod closure;
mod first_order;
mod minimum;
mod run;
mod start;

pub use closure::{MinimizeFn, minimize_fn, minimize_objective, minimize_with_gradient};
pub use minimum::Minimum;
