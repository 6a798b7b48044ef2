//! What a column has held so far, when it arrives in pieces.

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::TimeScale;
use super::cell::{Holds, Kind, Moment};
use super::time_scale::DAY;
use crate::error::{Result, refuse};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub enum Span {
    /// Only missing values.
    #[default]
    Unknown,
    Numbers,
    /// Seconds from the moment of `start` nanoseconds. The `landmarks` stand for them all when
    /// a scale is chosen: the earliest, the latest, and one at another time of day if any is.
    Dates {
        kind: Kind,
        start: i128,
        landmarks: [f64; 3],
    },
}

fn landmarks(values: &[f64]) -> [f64; 3] {
    let [earliest, latest] =
        [f64::min, f64::max].map(|pick| values.iter().copied().fold(f64::NAN, pick));
    let odd = values.iter().find(|&value| (value - earliest) % DAY > 0.0);
    [earliest, latest, odd.copied().unwrap_or(earliest)]
}

impl Span {
    pub fn of(values: &[f64], holds: Holds) -> Self {
        match holds {
            _ if values.iter().all(|value| value.is_nan()) => Self::Unknown,
            Holds::Numbers => Self::Numbers,
            Holds::Moments(Moment { kind, elapsed }) => {
                Self::Dates { kind, start: elapsed.as_nanos(), landmarks: landmarks(values) }
            }
        }
    }

    /// The moment that values count from, if they are dates.
    pub fn start(&self) -> Option<Moment> {
        let Self::Dates { kind, start, .. } = *self else { return None };
        Some(Moment { kind, elapsed: SignedDuration::from_nanos_i128(start) })
    }

    /// Takes in a later piece of the column, and makes its `values` count from this one's start.
    pub fn join(&mut self, later: Self, values: &mut [f64], column: &str) -> Result<()> {
        let shift =
            later.start().zip(self.start()).map_or(0.0, |(to, from)| to.seconds_since(from));
        match (&mut *self, later) {
            (_, Self::Unknown) | (Self::Numbers, Self::Numbers) => {}
            (Self::Unknown, _) => *self = later,
            (
                Self::Dates { kind, landmarks: own, .. },
                Self::Dates { kind: other, landmarks: new, .. },
            ) if *kind == other => {
                *own = landmarks([*own, new.map(|value| value + shift)].as_flattened());
                values.iter_mut().for_each(|value| *value += shift);
            }
            _ => refuse!("column {column:?} holds {}, but {} earlier", later.noun(), self.noun()),
        }
        Ok(())
    }

    fn noun(&self) -> &str {
        match self.start().map(|start| start.kind) {
            None => "numbers",
            Some(Kind::Local) => "dates with no zone",
            Some(Kind::Utc) => "dates with a zone",
            Some(Kind::Clock) => "times of day",
        }
    }

    /// Puts dates on the column's scale among `earlier`, or else on the one that suits them all.
    pub fn scale(
        &self,
        column: &str,
        values: &mut [f64],
        earlier: Option<&[TimeScale]>,
    ) -> Result<Option<TimeScale>> {
        let (Self::Dates { mut landmarks, .. }, Some(start)) = (*self, self.start()) else {
            return Ok(None);
        };
        let scale = TimeScale::apply(column, &mut landmarks, start, earlier)?;
        scale.convert(values, start);
        Ok(Some(scale))
    }
}
