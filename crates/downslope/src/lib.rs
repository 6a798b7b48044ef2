//! Differentiate, minimise and fit a typed formula, on machine code made for it.

mod error;
mod job;
pub mod linalg;
pub mod report;
pub mod solve;
pub mod table;

pub use error::{Error, Result};
pub use job::{Job, Method, Options, Progress, Watcher};
pub use report::{Named, Status};
pub use table::Table;
