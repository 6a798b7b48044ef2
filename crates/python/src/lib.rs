//! The native half of the Python package, whose other half is in `python/downslope`.
//!
//! `data` and `options` turn arguments into the library's own, `verbs` runs it by way of `watch`,
//! and `reports` hands back what it found, which `plot` can draw. `cluster` deals with partitions.

mod cluster;
mod data;
mod loss;
mod options;
mod plot;
mod reports;
mod verbs;
mod watch;

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::prelude::*;

/// Runs the command line, and returns its exit code.
#[pyfunction]
fn _command(py: Python<'_>, arguments: Vec<OsString>) -> Option<u8> {
    let code = py.detach(|| downslope_cli::run(arguments));
    (0..=u8::MAX).find(|&number| ExitCode::from(number) == code)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::_command;
    #[pymodule_export]
    use crate::cluster::{Sample, Summary, Task};
    #[pymodule_export]
    use crate::loss::{Loss, objective};
    #[pymodule_export]
    use crate::plot::Figure;
    #[pymodule_export]
    use crate::reports::{Comparison, Derivative, Extrema, Fit, Fits, GlobalMinimum, Minimum};
    #[pymodule_export]
    use crate::verbs::{
        diff::diff, extrema::extrema, fit::compare, fit::fit, fit::load, minimize::maximize,
        minimize::minimize,
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals, reason = "the name is Python's")]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}
