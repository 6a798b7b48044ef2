//! Prints a report, and chooses the exit code.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use downslope::{Error, Listing, Result};
use serde::Serialize;

pub const NO_ANSWER: u8 = 1;
pub const BAD_INPUT: u8 = 2;

/// Writes to standard output. A reader that stops early, as `head` does, is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<ExitCode> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::Input(format!("cannot write the report: {error}")))
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// The notes go to standard error, since they are no part of the table.
pub fn print_csv(listing: &Listing) -> Result<ExitCode> {
    listing.notes.iter().for_each(|note| eprintln!("{note}"));
    print(|out| out.write_all(listing.to_csv().as_bytes()))
}

fn print_report(report: &(impl Display + Serialize), json: bool) -> Result<ExitCode> {
    print(|out| match json {
        true => serde_json::to_writer(&mut *out, report)
            .map_err(io::Error::from)
            .and_then(|()| writeln!(out)),
        false => write!(out, "{report}"),
    })
}

/// A run that found no answer still has its report printed.
pub fn report(outcome: Result<impl Display + Serialize>, json: bool) -> Result<ExitCode> {
    match outcome {
        Ok(report) => print_report(&report, json),
        Err(Error::NoAnswer(report)) => print_report(&report, json).map(|_| NO_ANSWER.into()),
        Err(error) => Err(error),
    }
}
