//! Comma-separated text with a header.

use super::rows::{Places, Rows};
use crate::error::{Result, refuse};

#[derive(Debug)]
pub(super) struct Text(String);

fn cells(line: &str) -> impl Iterator<Item = &str> {
    line.split(',').map(|cell| cell.trim().trim_matches('"'))
}

impl Text {
    pub fn new(content: String) -> (Vec<String>, Self) {
        (content.lines().take(1).flat_map(cells).map(String::from).collect(), Self(content))
    }

    pub fn read(&self, used: &[usize], by: Option<usize>) -> Result<Rows<'static>> {
        let mut rows = Rows { places: Places::new("line"), ..Rows::default() };
        rows.columns.resize(used.len(), Vec::new().into());
        let mut labels = Vec::new();
        for (line, number) in self.0.lines().zip(1..).skip(1).filter(|(l, _)| !l.is_empty()) {
            let cell = |index| cells(line).nth(index).unwrap_or("");
            for (column, &index) in rows.columns.iter_mut().zip(used) {
                column.to_mut().push(match (cell(index), cell(index).parse()) {
                    (_, Ok(value)) => value,
                    ("" | "NA" | "#N/A", _) => f64::NAN,
                    (text, _) => {
                        refuse!("line {number}, column {}: {text:?} is not a number", index + 1)
                    }
                });
            }
            labels.extend(by.map(cell));
            rows.places.note(rows.len, number);
            rows.len += 1;
        }
        rows.groups = by.map(|_| labels.into_iter().collect());
        Ok(rows)
    }
}
