//! The `downslope` command: flags in, reports out. Defaults and checks belong to the library.

mod arguments;
mod data;
mod explore;
mod output;
mod plot;
mod values;
mod verbs;
mod watch;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;

/// Runs the command on `arguments`, the first of which is its own name.
///
/// This is for a `main` function: it may catch Ctrl-C, and may end the process.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    verbs::run(arguments::Arguments::parse_from(arguments).verb).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(output::BAD_INPUT)
    })
}
