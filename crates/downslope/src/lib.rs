//! Differentiate, minimise and fit a typed formula, on machine code made for it.

mod error;
mod job;
pub mod linalg;
mod minimize;
pub mod report;
pub mod solve;
pub mod table;

pub use error::{Error, Result};
pub use job::{Job, Method, Options, Progress, Watcher};
pub use minimize::{
    Loss, Minimize, MinimizeFn, Minimum, maximize, minimize, minimize_fn, minimize_objective,
    minimize_with_gradient, objective,
};
pub use report::{Named, Report, Status};
pub use table::Table;
