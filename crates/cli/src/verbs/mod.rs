//! Each verb has its flags, and hands them to the library.

mod compare;
mod diff;
mod extrema;
mod fit;
mod minimize;
mod predict;

use std::process::ExitCode;

use clap::CommandFactory;
use downslope::Result;

pub use self::compare::Compare;
pub use self::diff::Diff;
pub use self::extrema::Extrema;
pub use self::fit::Fit;
pub use self::minimize::Minimize;
pub use self::predict::Predict;
use crate::arguments::{Arguments, Verb};
use crate::output::print;

pub fn run(verb: Verb) -> Result<ExitCode> {
    match verb {
        Verb::Diff(flags) => diff::run(&flags),
        Verb::Minimize(flags) => minimize::run(&flags, false),
        Verb::Maximize(flags) => minimize::run(&flags, true),
        Verb::Fit(flags) => fit::run(&flags),
        Verb::Compare(flags) => compare::run(&flags),
        Verb::Predict(flags) => predict::run(&flags),
        Verb::Extrema(flags) => extrema::run(&flags),
        Verb::Explore(flags) => crate::explore::explore(&flags),
        Verb::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "downslope", &mut script);
            print(|out| out.write_all(&script))
        }
    }
}
