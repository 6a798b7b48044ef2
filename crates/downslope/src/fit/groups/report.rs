//! The report of one fit for each group.

use std::collections::BTreeMap;
use std::fmt;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::fit::{Curve, Noise};
use crate::report::text::{count, number, rounded_to, table};
use crate::{Named, Status};

/// One entry for each group, in order of first appearance. A failed group's numbers are NaN.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Fits {
    /// The column that was grouped by.
    pub by: String,
    pub groups: Vec<String>,
    pub status: Vec<Status>,
    pub params: Named<Vec<f64>>,
    pub stderr: Named<Vec<f64>>,
    pub rss: Vec<f64>,
    pub dof: Vec<usize>,
    pub rows: Vec<usize>,
    /// For the groups that have any, by their place.
    pub remarks: BTreeMap<usize, Remarks>,
    pub noise: Noise,
    /// What concerns the whole table.
    pub notes: Vec<String>,
    pub curve: Curve,
}

#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Remarks {
    pub unidentifiable: Vec<String>,
    pub notes: Vec<String>,
}

impl Fits {
    pub fn failures(&self) -> usize {
        self.status.iter().filter(|&&status| status != Status::Converged).count()
    }

    fn estimates(&self, group: usize) -> impl Iterator<Item = (f64, f64)> {
        self.params
            .values()
            .iter()
            .zip(self.stderr.values())
            .map(move |(values, errors)| (values[group], errors[group]))
    }

    /// The table with every digit. A number that does not exist is an empty cell.
    pub fn to_csv(&self) -> String {
        let estimates =
            self.params.names().iter().flat_map(|name| [name.clone(), format!("{name}_stderr")]);
        let header = [self.by.clone(), "status".into()]
            .into_iter()
            .chain(estimates)
            .chain(["rss", "dof", "rows"].map(String::from));
        let mut csv = header.map(|name| text_cell(&name)).collect::<Vec<_>>().join(",") + "\n";
        for (group, label) in self.groups.iter().enumerate() {
            csv += &format!("{},{}", text_cell(label), self.status[group].name());
            for value in self.estimates(group).flat_map(<[f64; 2]>::from).chain([self.rss[group]]) {
                csv += &if value.is_finite() { format!(",{value:?}") } else { ",".into() };
            }
            csv += &format!(",{},{}\n", self.dof[group], self.rows[group]);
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

impl fmt::Display for Fits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_REMARKS: usize = 20;
        self.noise.introduce(f, &self.curve, self.rows.iter().sum())?;
        writeln!(f, "Groups: {} by {}\n", self.groups.len(), self.by)?;
        let label = |group: usize| self.groups[group].replace(char::is_control, " ");
        let header = [&self.by].into_iter().chain(self.params.names().iter()).cloned();
        let mut rows =
            vec![header.chain(["rss", "rows", "status"].map(String::from)).collect::<Vec<_>>()];
        for group in 0..self.groups.len() {
            let estimates = self.estimates(group).map(|(value, error)| {
                match (value.is_nan(), error.is_nan()) {
                    (true, _) => String::new(),
                    (_, true) => number(value, 7),
                    _ => format!("{} ± {}", rounded_to(value, error), rounded_to(error, error)),
                }
            });
            let rss =
                if self.rss[group].is_nan() { String::new() } else { number(self.rss[group], 4) };
            let rest = [rss, self.rows[group].to_string(), self.status[group].name().into()];
            rows.push([label(group)].into_iter().chain(estimates).chain(rest).collect());
        }
        table(f, &rows)?;
        writeln!(
            f,
            "\n{} of {} converged.",
            self.groups.len() - self.failures(),
            count(self.groups.len(), "group")
        )?;
        for (&group, remarks) in self.remarks.iter().take(MOST_REMARKS) {
            remarks.notes.iter().try_for_each(|note| writeln!(f, "{}: {note}", label(group)))?;
        }
        if let rest @ 1.. = self.remarks.len().saturating_sub(MOST_REMARKS) {
            writeln!(f, "The JSON report has notes on {} more.", count(rest, "group"))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}

impl Serialize for Fits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Group<'a> {
            group: &'a str,
            status: Status,
            params: Named,
            stderr: Named,
            rss: f64,
            dof: usize,
            rows: usize,
            unidentifiable: &'a [String],
            notes: &'a [String],
        }
        let own = |all: &Named<Vec<f64>>, group: usize| {
            Named::new(all.names().clone(), all.values().iter().map(|each| each[group]).collect())
        };
        let groups = self.groups.iter().enumerate().map(|(place, group)| Group {
            group,
            status: self.status[place],
            params: own(&self.params, place),
            stderr: own(&self.stderr, place),
            rss: self.rss[place],
            dof: self.dof[place],
            rows: self.rows[place],
            unidentifiable: self.remarks.get(&place).map_or(&[], |remarks| &remarks.unidentifiable),
            notes: self.remarks.get(&place).map_or(&[], |remarks| &remarks.notes),
        });
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("groups", &groups.collect::<Vec<_>>())?;
        map.serialize_entry("noise", &self.noise)?;
        map.serialize_entry("notes", &self.notes)?;
        map.end()
    }
}
