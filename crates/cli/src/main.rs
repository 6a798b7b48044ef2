//! The `downslope` command: flags in, reports out. Defaults and checks belong to the library.

mod arguments;
mod explore;
mod output;
mod plot;
mod values;
mod verbs;
mod watch;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    verbs::run(arguments::Arguments::parse().verb).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(output::BAD_INPUT)
    })
}
