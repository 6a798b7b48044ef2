//! A column that is held in memory.

use std::borrow::Cow;

use jiff::SignedDuration;

use super::cell::{Kind, Moment};
use super::{Labels, Rows, TimeScale};
use crate::error::{Result, refuse};

/// A column that is held in memory. NaN marks a missing value.
#[derive(Debug)]
pub enum Column<'a> {
    Numbers(Cow<'a, [f64]>),
    Integers(&'a [i64]),
    Labels(Labels),
    /// Dates and times, as `seconds` after the Unix time `since`, which should be one of them.
    /// They get a unit and an origin as those in a file do.
    Times {
        seconds: &'a [f64],
        since: i64,
        utc: bool,
    },
    /// Values that are not worth fetching unless they are needed. A job that needs them ends
    /// with [`Error::Unread`](crate::Error::Unread), so that its caller can supply them.
    Unread,
}

impl Column<'_> {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Integers(values) => values.len(),
            Self::Labels(labels) => labels.of_row.len(),
            Self::Times { seconds, .. } => seconds.len(),
            Self::Unread => 0,
        }
    }

    /// Dates take their scale from `earlier`, if it is given, and leave it in `rows`.
    pub(super) fn numbers(
        &self,
        name: &str,
        earlier: Option<&[TimeScale]>,
        rows: &mut Rows,
    ) -> Result<Cow<'_, [f64]>> {
        Ok(match *self {
            Self::Numbers(ref values) => Cow::Borrowed(values),
            Self::Integers(values) => values.iter().map(|&value| value as f64).collect(),
            Self::Times { seconds, since, utc } => {
                let kind = if utc { Kind::Utc } else { Kind::Local };
                let start = Moment { kind, elapsed: SignedDuration::from_secs(since) };
                let mut values = seconds.to_vec();
                rows.add_scale(TimeScale::apply(name, &mut values, start, earlier)?);
                values.into()
            }
            Self::Labels(_) | Self::Unread => refuse!("column {name:?} holds labels, not numbers"),
        })
    }

    pub(super) fn labels(&self) -> Labels {
        match self {
            Self::Numbers(values) => Labels::from(&**values),
            Self::Integers(values) => Labels::from(*values),
            Self::Labels(labels) => labels.clone(),
            Self::Times { seconds, .. } => Labels::from(*seconds),
            Self::Unread => Labels::default(),
        }
    }
}
