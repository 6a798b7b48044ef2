//! A table of results, for the terminal, CSV or JSON.

use std::fmt::{self, Write};
use std::ops::Index;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::text::{number, table};

/// A column of a [`Listing`]. A number that does not exist is NaN.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    Numbers(Vec<f64>),
    Counts(Vec<usize>),
    Text(Vec<String>),
}

/// Named columns of one length. `listing["fitted"]` gives a column of numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    pub columns: Vec<(String, Cells)>,
    /// What a reader should know.
    pub notes: Vec<String>,
}

impl Listing {
    /// Adds a column. A name that is taken gets an underscore.
    pub fn push(&mut self, name: &str, cells: Cells) {
        let mut name = name.to_string();
        while self.columns.iter().any(|(known, _)| *known == name) {
            name.push('_');
        }
        self.columns.push((name, cells));
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, cells)| match cells {
            Cells::Numbers(cells) => cells.len(),
            Cells::Counts(cells) => cells.len(),
            Cells::Text(cells) => cells.len(),
        })
    }

    /// The table with every digit. A number that does not exist is an empty cell.
    pub fn to_csv(&self) -> String {
        let names: Vec<String> = self.columns.iter().map(|(name, _)| text_cell(name)).collect();
        let mut csv = names.join(",") + "\n";
        for row in 0..self.rows() {
            for (_, cells) in &self.columns {
                let _ = match cells {
                    Cells::Numbers(cells) if cells[row].is_nan() => write!(csv, ","),
                    Cells::Numbers(cells) => write!(csv, "{:?},", cells[row]),
                    Cells::Counts(cells) => write!(csv, "{},", cells[row]),
                    Cells::Text(cells) => write!(csv, "{},", text_cell(&cells[row])),
                };
            }
            csv.pop();
            csv.push('\n');
        }
        csv
    }
}

/// Quotes a label, and keeps a spreadsheet from running one that starts like a formula.
fn text_cell(text: &str) -> String {
    let is_number = text.parse::<f64>().is_ok_and(f64::is_finite);
    let runs = text.trim_start().starts_with(['=', '+', '-', '@']) && !is_number
        || text.starts_with(['\t', '\r']);
    let text = if runs { format!("'{text}") } else { text.into() };
    if runs || text.contains([',', ';', '"', '\n', '\r', '\t']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}

impl Index<&str> for Listing {
    type Output = [f64];

    fn index(&self, name: &str) -> &[f64] {
        match self.columns.iter().find(|(known, _)| known == name) {
            Some((_, Cells::Numbers(numbers))) => numbers,
            _ => panic!("there is no column of numbers called `{name}`"),
        }
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cell = |cells: &Cells, row: usize| match cells {
            Cells::Numbers(cells) if cells[row].is_nan() => "none".into(),
            Cells::Numbers(cells) => number(cells[row], 6),
            Cells::Counts(cells) => cells[row].to_string(),
            Cells::Text(cells) => cells[row].clone(),
        };
        let header = self.columns.iter().map(|(name, _)| name.clone()).collect();
        let rows = (0..self.rows())
            .map(|row| self.columns.iter().map(|(_, cells)| cell(cells, row)).collect());
        table(f, &std::iter::once(header).chain(rows).collect::<Vec<_>>())?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}

/// A list with an object for each row.
impl Serialize for Listing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Clone, Copy)]
        struct Row<'a>(&'a Listing, usize);
        impl Serialize for Row<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                let (mut map, Row(listing, row)) = (serializer.serialize_map(None)?, *self);
                for (name, cells) in &listing.columns {
                    match cells {
                        Cells::Numbers(cells) => map.serialize_entry(name, &cells[row]),
                        Cells::Counts(cells) => map.serialize_entry(name, &cells[row]),
                        Cells::Text(cells) => map.serialize_entry(name, &cells[row]),
                    }?;
                }
                map.end()
            }
        }
        serializer.collect_seq((0..self.rows()).map(|row| Row(self, row)))
    }
}
