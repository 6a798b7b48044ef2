//! The report of a global search.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::report::text::{count, list, number, table};
use crate::{Named, Status};

/// The most points, and the most variables, that the report shows.
const MOST_SHOWN: usize = 100;
/// With more variables than this, each has a row and not a column.
const MOST_ACROSS: usize = 6;

/// The lowest point within the bounds, or for `maximize` the highest.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct GlobalMinimum {
    /// `Proved`, or `Converged` for a local minimum that is merely the best found.
    pub status: Status,
    pub value: f64,
    pub point: Named,
    /// The number of cells examined.
    pub iterations: usize,
    /// The true optimum lies between the two bounds, whatever the status.
    pub lower_bound: f64,
    pub upper_bound: f64,
    /// The points that reach the value, in ascending order. Without a proof, only the best.
    pub minimizers: Vec<Named>,
    /// Whether it is proved that there are no others.
    pub complete: bool,
    pub notes: Vec<String>,
    #[serde(skip)]
    pub maximize: bool,
    /// The formula as it was typed.
    #[serde(skip)]
    pub formula: Arc<str>,
    /// The box that was searched.
    #[serde(skip)]
    pub bounds: Named<[f64; 2]>,
}

impl fmt::Display for GlobalMinimum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.point.names();
        writeln!(f, "Variables: {}\n", list(names.iter()))?;
        let across = names.len() <= MOST_ACROSS;
        let shown = self.minimizers.len().min(if across { MOST_SHOWN } else { MOST_ACROSS });
        let cell = |point: usize, variable: usize| match (point, variable) {
            (0, 0) => String::new(),
            (0, _) => names[variable - 1].clone(),
            (_, 0) => format!("point {point}"),
            _ => number(self.minimizers[point - 1].values()[variable - 1], 10),
        };
        let (points, variables) = (0..=shown, 0..=names.len().min(MOST_SHOWN));
        let rows: Vec<Vec<String>> = match across {
            true => points.map(|p| variables.clone().map(|v| cell(p, v)).collect()).collect(),
            false => variables.map(|v| points.clone().map(|p| cell(p, v)).collect()).collect(),
        };
        table(f, &rows)?;
        let hidden = [
            (names.len().saturating_sub(MOST_SHOWN), "more variable"),
            (self.minimizers.len() - shown, "more point"),
        ];
        for (rest, noun) in hidden.into_iter().filter(|(rest, _)| *rest > 0) {
            writeln!(f, "  and {}", count(rest, noun))?;
        }

        let (goal, beyond, bound) = match self.maximize {
            false => ("minimum", "below", self.lower_bound),
            true => ("maximum", "above", self.upper_bound),
        };
        let (value, gap) = (number(self.value, 10), number((self.value - bound).abs(), 2));
        let limit = format!("no value is {beyond} {}", number(bound, 17));
        match self.status {
            Status::Proved if self.complete => writeln!(
                f,
                "\nGlobal {goal}: {value}\nProved: {limit}, and no other point reaches the {goal}."
            )?,
            Status::Proved => writeln!(f, "\nGlobal {goal}: {value}\nProved: {limit}.")?,
            Status::Undefined => writeln!(f)?,
            _ if bound.is_finite() => writeln!(
                f,
                "\nBest value found: {value}\nNot proved: {limit}, which leaves a gap of {gap}."
            )?,
            _ => writeln!(
                f,
                "\nBest value found: {value}\nNot proved: no bound {beyond} it was found."
            )?,
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
