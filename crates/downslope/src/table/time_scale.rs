//! The unit and origin that turn dates and times into numbers.

use std::fmt;

use jiff::SignedDuration;

use super::cell::{Kind, Moment};
use crate::error::{Result, refuse};

const SECOND: f64 = 1.0;
const MINUTE: f64 = 60.0;
const HOUR: f64 = 3600.0;
pub(super) const DAY: f64 = 86_400.0;

/// How a column of dates or times was turned into numbers. Displays as a note for a report.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct TimeScale {
    column: String,
    kind: Kind,
    /// The origin, as a moment's nanoseconds.
    origin: i128,
    /// In seconds.
    unit: f64,
}

impl TimeScale {
    /// The label of an axis for `column`, if this is that column's scale.
    pub fn label(&self, column: &str) -> Option<String> {
        (self.column == column)
            .then(|| format!("{column} ({} since {})", self.unit_name(), self.origin()))
    }

    /// Puts `values`, which are seconds from `start`, on the column's scale among `earlier`, or
    /// on one that suits them if there is no earlier table.
    pub(super) fn apply(
        column: &str,
        values: &mut [f64],
        start: Moment,
        earlier: Option<&[Self]>,
    ) -> Result<Self> {
        let matches =
            |scale: &&Self| scale.column.eq_ignore_ascii_case(column) && scale.kind == start.kind;
        let scale = match earlier.map(|scales| scales.iter().find(matches)) {
            None => Self::suiting(column, values, start),
            Some(Some(scale)) => scale.clone(),
            Some(None) => refuse!(
                "column {column:?} holds dates or times of a kind that the first table's did not"
            ),
        };
        scale.convert(values, start);
        Ok(scale)
    }

    /// Puts `values`, which are seconds from `start`, on this scale.
    pub(super) fn convert(&self, values: &mut [f64], start: Moment) {
        let shift = self.origin().seconds_since(start);
        values.iter_mut().for_each(|value| *value = (*value - shift) / self.unit);
    }

    pub(super) fn in_seconds(&self) -> Self {
        Self { unit: SECOND, ..self.clone() }
    }

    /// The origin, if this is the scale of `column`.
    pub(super) fn start_of(&self, column: &str) -> Option<Moment> {
        (self.column == column).then(|| self.origin())
    }

    fn origin(&self) -> Moment {
        Moment { kind: self.kind, elapsed: SignedDuration::from_nanos_i128(self.origin) }
    }

    fn unit_name(&self) -> &str {
        match self.unit {
            SECOND => "seconds",
            MINUTE => "minutes",
            HOUR => "hours",
            _ => "days",
        }
    }

    fn suiting(column: &str, values: &[f64], start: Moment) -> Self {
        let (column, kind) = (column.to_owned(), start.kind);
        if kind == Kind::Clock {
            return Self { column, kind, origin: 0, unit: SECOND };
        }
        let earliest = values.iter().copied().reduce(f64::min).unwrap_or(0.0);
        let span = values.iter().copied().fold(earliest, f64::max) - earliest;
        let unit = match span {
            _ if values.iter().all(|value| !((value % DAY).abs() > 0.0)) => DAY,
            ..=600.0 => SECOND,
            ..=10_800.0 => MINUTE,
            ..=259_200.0 => HOUR,
            _ => DAY,
        };
        let shift = SignedDuration::from_micros((earliest * 1e6).round() as i64);
        Self { column, kind, origin: start.elapsed.saturating_add(shift).as_nanos(), unit }
    }
}

impl fmt::Display for TimeScale {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "column {:?} is in {} since {}", self.column, self.unit_name(), self.origin())?;
        if self.kind == Kind::Clock {
            write!(f, " (1:30 is an hour and a half)")?;
        }
        Ok(())
    }
}
