//! From a scene to its reply: one module for each tab of the page.

/// The report of a run, whether or not it found an answer, since a failure is worth seeing too.
macro_rules! either_way {
    ($kind:ident, $outcome:expr) => {
        match $outcome {
            Err(downslope::Error::NoAnswer(report)) => match *report {
                downslope::Report::$kind(report) => Ok(report),
                _ => Err(downslope::Error::NoAnswer(report)),
            },
            outcome => outcome,
        }
    };
}

mod descent;
mod extrema;
mod fit;
mod network;
pub mod pattern;
mod prediction;
mod slope;
mod wiring;

use std::sync::Arc;

use downslope::{Result, Table, Watcher};
use downslope_formula::{Formula, Scope};

use super::reply::Reply;
use super::scene::{Scene, Screen, Tab};
use super::tables::Tables;
pub use extrema::Memory;
pub use fit::download;
pub use wiring::Wiring;

/// Limits that keep the page quick. The command line's are far higher.
const MOST_TEXT: usize = 4000;
const MOST_OPERATIONS: usize = 2000;
const MOST_VARIABLES: usize = 40;
const MOST_ITERATIONS: usize = 3000;

pub struct Context<'a> {
    pub scene: &'a Scene,
    pub screen: &'a Screen,
    pub tables: &'a Tables,
    pub memory: &'a Memory,
    pub watcher: Watcher<'a>,
}

pub fn show(context: &Context) -> Result<Reply> {
    match context.scene.view {
        Tab::Slope => slope::show(context),
        Tab::Descent => descent::show(context),
        Tab::Fit => fit::show(context),
        Tab::Network => network::show(context),
    }
}

/// The formula, if it is small enough for the page.
fn small_formula(text: &str, scope: &Scope) -> Result<Formula> {
    if text.len() > MOST_TEXT {
        refuse!("the page takes a formula of at most {MOST_TEXT} bytes; the command takes more");
    }
    let formula = Formula::parse(text)?.bind(scope)?;
    if formula.graph.len() > MOST_OPERATIONS || formula.variables.len() > MOST_VARIABLES {
        refuse!(
            "the page takes at most {MOST_OPERATIONS} operations and {MOST_VARIABLES} \
                 variables; the command takes more"
        );
    }
    Ok(formula)
}

impl Context<'_> {
    fn formula(&self, scope: &Scope) -> Result<Formula> {
        small_formula(&self.scene.formula, scope)
    }

    fn iterations(&self) -> Result<usize> {
        match self.scene.iterations {
            iterations @ 1..=MOST_ITERATIONS => Ok(iterations),
            _ => {
                refuse!("the page takes from 1 to {MOST_ITERATIONS} steps; the command takes more")
            }
        }
    }

    /// The scene's table, if it has one, with its name on a command line.
    fn table(&self) -> Result<Option<(String, Arc<Table<'static>>)>> {
        let Scene { rows, file, .. } = self.scene;
        Ok(match (rows.trim(), file.as_str()) {
            ("", "") => None,
            ("", _) => Some((file.clone(), self.tables.get(file)?)),
            _ => {
                Some(("table.csv".into(), Table::from_reader(rows.as_bytes(), "the table")?.into()))
            }
        })
    }
}
