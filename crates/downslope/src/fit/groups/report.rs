//! The report of one fit for each group.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use crate::fit::wording::{introduce, span};
use crate::fit::{Curve, Derived, Family, Fit, Noise};
use crate::report::text::{count, number, rounded_to, table};
use crate::report::{Cells, Listing};
use crate::statistics::coverage_factor;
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
    /// The confidence of the intervals.
    pub level: f64,
    /// What concerns the whole table.
    pub notes: Vec<String>,
    pub curve: Curve,
}

#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Remarks {
    pub unidentifiable: Vec<String>,
    pub notes: Vec<String>,
    pub derived: Named<Derived>,
    /// The parameters' intervals, if a profile or a bootstrap gave them.
    pub limits: Vec<[f64; 2]>,
    pub outliers: Vec<usize>,
}

impl Remarks {
    pub(super) fn of(fit: Fit) -> Remarks {
        let limits = fit
            .limits()
            .map_or(Vec::new(), |limits| limits.values()[..fit.params.values().len()].to_vec());
        let Fit { unidentifiable, notes, derived, outliers, .. } = fit;
        Remarks { unidentifiable, notes, derived, limits, outliers }
    }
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

    /// The derived quantities' names. Every group that converged has the same.
    fn derived_names(&self) -> Arc<[String]> {
        let names = self.remarks.values().map(|remarks| remarks.derived.names());
        names.max_by_key(|names| names.len()).cloned().unwrap_or_default()
    }

    /// Each derived quantity in each group.
    pub fn derived(&self) -> Named<Vec<Derived>> {
        let names = self.derived_names();
        let own = |place: usize, group: usize| {
            self.remarks.get(&group)?.derived.values().get(place).copied()
        };
        let each = |place: usize| {
            (0..self.groups.len()).map(|group| own(place, group).unwrap_or_default()).collect()
        };
        Named::new(names.clone(), (0..names.len()).map(each).collect())
    }

    /// Each parameter's confidence interval in each group.
    pub fn intervals(&self) -> Named<Vec<[f64; 2]>> {
        let (mut factors, mut all) =
            (BTreeMap::new(), vec![Vec::new(); self.params.values().len()]);
        for (group, &dof) in self.dof.iter().enumerate() {
            let factor = *factors.entry(dof).or_insert_with(|| {
                coverage_factor(self.level, (!self.noise.is_known()).then_some(dof))
            });
            let limits = self.remarks.get(&group).map_or(&[][..], |remarks| &remarks.limits);
            for (place, (value, error)) in self.estimates(group).enumerate() {
                all[place].push(
                    limits
                        .get(place)
                        .copied()
                        .unwrap_or([value - factor * error, value + factor * error]),
                );
            }
        }
        Named::new(self.params.names().clone(), all)
    }

    /// Whether the intervals say more than the standard errors do.
    fn has_limits(&self) -> bool {
        self.remarks.values().any(|remarks| !remarks.limits.is_empty())
    }

    /// Each parameter and then each derived quantity, in each group.
    fn quantities(&self) -> Vec<(String, Vec<Derived>)> {
        let (intervals, derived) = (self.intervals(), self.derived());
        let parameters = self.params.iter().zip(self.stderr.values()).zip(intervals.values());
        let parameters = parameters.map(|(((name, values), errors), intervals)| {
            let own = |group: usize| Derived {
                value: values[group],
                stderr: errors[group],
                interval: intervals[group],
            };
            (name.to_string(), (0..self.groups.len()).map(own).collect())
        });
        parameters
            .chain(derived.iter().map(|(name, each)| (name.to_string(), each.clone())))
            .collect()
    }

    /// A row for each group. It has the ends of the intervals after a profile or a bootstrap.
    pub fn listing(&self) -> Listing {
        let mut listing = Listing::default();
        listing.push(&self.by, Cells::Text(self.groups.clone()));
        listing.push(
            "status",
            Cells::Text(self.status.iter().map(|status| status.name().into()).collect()),
        );
        for (name, each) in self.quantities() {
            let suffixes = ["", "_stderr", "_low", "_high"]
                .into_iter()
                .take(if self.has_limits() { 4 } else { 2 });
            for (part, suffix) in suffixes.enumerate() {
                let cells = each
                    .iter()
                    .map(|own| [own.value, own.stderr, own.interval[0], own.interval[1]][part]);
                listing.push(&format!("{name}{suffix}"), Cells::Numbers(cells.collect()));
            }
        }
        listing.push("rss", Cells::Numbers(self.rss.clone()));
        listing.push("dof", Cells::Counts(self.dof.clone()));
        listing.push("rows", Cells::Counts(self.rows.clone()));
        listing
    }

    /// The table with every digit. A number that does not exist is an empty cell.
    pub fn to_csv(&self) -> String {
        self.listing().to_csv()
    }
}

impl fmt::Display for Fits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_REMARKS: usize = 20;
        introduce(f, &self.noise, &self.curve, self.rows.iter().sum())?;
        writeln!(f, "Groups: {} by {}\n", self.groups.len(), self.by)?;
        let label = |group: usize| self.groups[group].replace(char::is_control, " ");
        let (quantities, has_limits) = (self.quantities(), self.has_limits());
        let header = [&self.by].into_iter().chain(quantities.iter().map(|(name, _)| name)).cloned();
        let mut rows =
            vec![header.chain(["rss", "rows", "status"].map(String::from)).collect::<Vec<_>>()];
        for group in 0..self.groups.len() {
            let estimates = quantities.iter().map(|(_, each)| {
                let Derived { value, stderr: error, interval } = each[group];
                match (value.is_nan(), error.is_nan()) {
                    (true, _) => String::new(),
                    _ if has_limits && !interval[0].is_nan() => {
                        format!("{} ({})", rounded_to(value, error), span(interval, value, error))
                    }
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
        let noted = || self.remarks.iter().filter(|(_, remarks)| !remarks.notes.is_empty());
        for (&group, remarks) in noted().take(MOST_REMARKS) {
            remarks.notes.iter().try_for_each(|note| writeln!(f, "{}: {note}", label(group)))?;
        }
        if let rest @ 1.. = noted().count().saturating_sub(MOST_REMARKS) {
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
            intervals: Named<[f64; 2]>,
            #[serde(skip_serializing_if = "Option::is_none")]
            derived: Option<Named<Derived>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            outliers: Option<&'a [usize]>,
        }
        fn own<T: Copy>(all: &Named<Vec<T>>, group: usize) -> Named<T> {
            Named::new(all.names().clone(), all.values().iter().map(|each| each[group]).collect())
        }
        let (intervals, derived) = (self.intervals(), self.derived());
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
            intervals: own(&intervals, place),
            derived: (!derived.values().is_empty()).then(|| own(&derived, place)),
            outliers: (self.noise.family == Family::Robust)
                .then(|| self.remarks.get(&place).map_or(&[][..], |remarks| &remarks.outliers)),
        });
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("groups", &groups.collect::<Vec<_>>())?;
        map.serialize_entry("noise", &self.noise.family)?;
        map.serialize_entry("weighting", &self.noise.weighting)?;
        map.serialize_entry("level", &self.level)?;
        map.serialize_entry("notes", &self.notes)?;
        map.end()
    }
}
