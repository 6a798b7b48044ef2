//! The verb `explore`: a page on loopback, for which the library does all the maths.
//!
//! The page sends its whole `scene` with every change, and one of the `views` makes of it a `reply`
//! that is ready to show. `server` speaks HTTP, `work` bounds each request's time, and `tables`
//! holds the only data that a request can name.

/// Returns [`downslope::Error::Input`] with a formatted message.
macro_rules! refuse {
    ($($message:tt)*) => { return Err(downslope::Error::Input(format!($($message)*))) };
}

mod assets;
mod command;
mod picture;
mod reply;
mod scene;
mod server;
mod tables;
mod typeset;
mod views;
mod work;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use downslope::{Result, read_formula};

use crate::data::open;
use crate::output::print;
use server::Server;
use tables::Tables;

#[derive(Args)]
pub struct Explore {
    /// The formula to begin with, or @FILE to read it from a file [default: a gallery]
    #[arg(allow_hyphen_values = true)]
    formula: Option<String>,
    /// A table to fit, or for `sum(...)` and `mean(...)` to run over, or - for standard input
    data: Option<PathBuf>,
    /// The port to serve on [default: 8642, or any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address, and open no browser
    #[arg(long)]
    no_open: bool,
}

pub fn explore(flags: &Explore) -> Result<ExitCode> {
    let (mut tables, mut state) =
        (Tables::default(), form_urlencoded::Serializer::new(String::new()));
    if let Some(formula) = &flags.formula {
        let formula = read_formula(formula)?;
        let view = match flags.data {
            _ if formula.contains('~') => "fit",
            Some(_) => "descent",
            None => "slope",
        };
        state.append_pair("view", view).append_pair("formula", &formula);
    }
    if let Some(path) = &flags.data {
        let name = path.to_string_lossy();
        tables = Tables::with(&name, open(path, None)?);
        state.append_pair("file", &name);
    }
    let server = Server::bind(flags.port, tables)?;
    let address = format!("http://{}/#{}", server.address, state.finish());
    let address = address.trim_end_matches('#');
    print(|out| writeln!(out, "{address}"))?;
    eprintln!("Open that address in a browser. Ctrl-C stops the server.");
    if !flags.no_open && std::io::stdout().is_terminal() {
        // Where there is no browser to start, the printed address will do.
        let _ = open::that_detached(address);
    }
    server.serve();
    Ok(ExitCode::SUCCESS)
}
