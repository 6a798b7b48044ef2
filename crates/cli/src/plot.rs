//! The flags of `--plot`, and where a figure goes.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use downslope::{Error, Report, Result, Table};
use downslope_plot::{Angle, Figure, PlotFile, Terminal, View};

use crate::output::print;
use crate::values;

#[derive(Args)]
#[command(next_help_heading = "Plot")]
pub struct PlotFlags {
    /// Draw the result into a .svg, .png, .gif or .html file, or - for the terminal
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Make the horizontal axis logarithmic
    #[arg(long, requires = "plot")]
    log_x: bool,
    /// Make the vertical axis logarithmic
    #[arg(long, requires = "plot")]
    log_y: bool,
    /// The range of the horizontal axis
    #[arg(long, requires = "plot", value_name = "LOW:HIGH", allow_hyphen_values = true, value_parser = values::pair)]
    x_range: Option<[f64; 2]>,
    /// The range of the vertical axis
    #[arg(long, requires = "plot", value_name = "LOW:HIGH", allow_hyphen_values = true, value_parser = values::pair)]
    y_range: Option<[f64; 2]>,
    /// Show a surface from here: degrees round, and degrees up
    #[arg(long, requires = "plot", value_name = "ROUND:UP", allow_hyphen_values = true, value_parser = values::pair)]
    angle: Option<[f64; 2]>,
}

pub struct Plot {
    pub view: View,
    /// `None` for the terminal.
    file: Option<PlotFile>,
}

impl PlotFlags {
    /// Finds any fault in the flags before the work starts.
    pub fn check(&self, json: bool) -> Result<Option<Plot>> {
        let Some(path) = &self.plot else { return Ok(None) };
        let angle = self.angle.map(|[azimuth, elevation]| Angle { azimuth, elevation });
        let view =
            View { x: self.x_range, y: self.y_range, log_x: self.log_x, log_y: self.log_y, angle };
        view.check()?;
        let file = (path != Path::new("-")).then(|| PlotFile::new(path)).transpose()?;
        if json && file.is_none() {
            return Err(Error::Input("with --json, --plot needs the name of a file".into()));
        }
        Ok(Some(Plot { view, file }))
    }
}

impl Plot {
    pub fn is_animated(&self) -> bool {
        self.file.as_ref().is_some_and(PlotFile::is_animated)
    }

    /// A run with no answer is drawn too, as that often shows why, but never over an older file.
    pub fn show(&self, figure: Result<Figure>, answered: bool) -> Result<()> {
        match (&self.file, figure) {
            (_, Err(error)) if !answered => eprintln!("There is no plot: {error}."),
            (Some(file), _) if !answered && file.path().exists() => {
                eprintln!(
                    "`{}` is left as it was; name a new file to see this run.",
                    file.path().display()
                )
            }
            (Some(file), figure) => file.write(&figure?)?,
            (None, figure) => {
                let columns = console::Term::stdout().size().1.into();
                let text = figure?.text(Terminal { columns, colour: console::colors_enabled() });
                print(|out| write!(out, "\n{text}"))?;
            }
        }
        Ok(())
    }
}

/// Prints a run's outcome with `report`, and then draws it if there is a plot.
pub fn and_draw<T: Clone + Into<Report>>(
    plot: Option<Plot>,
    table: Option<&Table>,
    outcome: Result<T>,
    report: impl FnOnce(Result<T>) -> Result<ExitCode>,
) -> Result<ExitCode> {
    let (plot, drawn, answered) = match (plot, &outcome) {
        (Some(plot), Ok(answer)) => (plot, answer.clone().into(), true),
        (Some(plot), Err(Error::NoAnswer(ending))) => (plot, Report::clone(ending), false),
        _ => return report(outcome),
    };
    let code = report(outcome)?;
    plot.show(Figure::of(&drawn, table, &plot.view), answered)?;
    Ok(code)
}
