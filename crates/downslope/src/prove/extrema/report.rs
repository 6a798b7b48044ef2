//! The report of `extrema`.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use crate::report::text::{count, list, number, table};
use crate::{Named, Status};

/// The most rows that any one table of the report shows.
const MOST_SHOWN: usize = 200;

/// The stationary points of a formula inside its bounds.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Extrema {
    /// `Proved`, or `Converged` if none is missed but some entry is in doubt.
    pub status: Status,
    /// In ascending order of their points.
    pub extrema: Vec<Extremum>,
    /// Where the formula is not smooth. In one variable, every such place is listed.
    pub breaks: Vec<Break>,
    /// In one variable, how the formula runs from the lower bound to the upper.
    pub stretches: Vec<Stretch>,
    /// The box that was searched.
    pub bounds: Named<[f64; 2]>,
    pub notes: Vec<String>,
    /// The formula as it was typed.
    #[serde(skip)]
    pub formula: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Extremum {
    pub kind: Kind,
    pub point: Named,
    pub value: f64,
    /// A box around the true point, or around all of a level region.
    pub region: Named<[f64; 2]>,
    /// Whether the formula has no slope here.
    pub kink: bool,
    /// If not, the region may hold several stationary points, a curve of them, or none.
    pub proved: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Break {
    pub kind: BreakKind,
    pub point: Named,
    pub region: Named<[f64; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Stretch {
    pub trend: Trend,
    pub from: f64,
    pub to: f64,
}

macro_rules! words {
    ($($name:ident { $($(#[$doc:meta])* $word:ident,)+ })+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
        #[serde(rename_all = "lowercase")]
        #[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
        pub enum $name { $($(#[$doc])* $word),+ }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )+};
}

words! {
    Kind {
        Minimum,
        Maximum,
        /// Level, with higher and lower ground beside it, as `x^3` is at 0.
        Saddle,
        /// Level over a whole region, or so level that its kind cannot be told.
        Flat,
    }
    BreakKind {
        Kink,
        Jump,
        Pole,
        /// The end of the formula's domain.
        Edge,
        /// A point at which the formula may have no value.
        Gap,
        /// A region that could not be cleared of stationary points.
        Undecided,
    }
    Trend {
        Rises,
        Falls,
        Level,
        Undefined,
        Undecided,
    }
}

/// "x from -1 to 1, y = 2".
fn ranges(region: &Named<[f64; 2]>, digits: usize) -> String {
    list(region.iter().map(|(name, ends)| match ends.map(|end| number(end, digits)) {
        _ if ends.iter().all(|end| end.is_infinite()) => format!("any {name}"),
        [low, high] if low == high => format!("{name} = {low}"),
        [low, high] => format!("{name} from {low} to {high}"),
    }))
}

/// A table of at most `MOST_SHOWN` rows and a blank line, or nothing if there are no rows.
fn section(
    f: &mut fmt::Formatter<'_>,
    heading: Vec<String>,
    rows: impl ExactSizeIterator<Item = Vec<String>>,
) -> fmt::Result {
    let total = rows.len();
    if total == 0 {
        return Ok(());
    }
    table(f, &[heading].into_iter().chain(rows.take(MOST_SHOWN)).collect::<Vec<_>>())?;
    if total > MOST_SHOWN {
        writeln!(f, "  and {} more", total - MOST_SHOWN)?;
    }
    writeln!(f)
}

impl Extrema {
    /// "2 minima and 1 maximum".
    fn tally(&self) -> String {
        let nouns = [
            (Kind::Minimum, "minimum", "minima"),
            (Kind::Maximum, "maximum", "maxima"),
            (Kind::Saddle, "saddle", "saddles"),
            (Kind::Flat, "flat place", "flat places"),
        ];
        list(nouns.into_iter().filter_map(|(kind, one, several)| {
            let found = self.extrema.iter().filter(|extremum| extremum.kind == kind).count();
            (found > 0).then(|| format!("{found} {}", if found == 1 { one } else { several }))
        }))
    }

    fn doubts(&self) -> impl Iterator<Item = String> {
        let unproved = self.extrema.iter().filter(|extremum| !extremum.proved).map(|extremum| {
            let region = ranges(&extremum.region, 6);
            format!(
                "The {} entry may be one point, several or a whole curve, within {region}.",
                extremum.kind
            )
        });
        let undecided = self.breaks.iter().filter(|found| found.kind == BreakKind::Undecided);
        unproved.chain(undecided.map(|found| {
            format!("Stationary points could not be ruled out within {}.", ranges(&found.region, 6))
        }))
    }
}

impl fmt::Display for Extrema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Searched: {}\n", ranges(&self.bounds, 10))?;
        let row = |label: String, point: &Named, last: Option<f64>| {
            let numbers = point.values().iter().copied().chain(last).map(|x| number(x, 10));
            [label].into_iter().chain(numbers).collect::<Vec<_>>()
        };
        let heading = |last: &[&str]| {
            let names = self.bounds.names().iter().map(String::as_str);
            [""].into_iter().chain(names).chain(last.iter().copied()).map(String::from).collect()
        };
        let extrema = self
            .extrema
            .iter()
            .map(|found| row(found.kind.to_string(), &found.point, Some(found.value)));
        section(f, heading(&["value"]), extrema)?;
        let breaks: Vec<_> =
            self.breaks.iter().filter(|found| found.kind != BreakKind::Undecided).collect();
        section(
            f,
            heading(&[]),
            breaks.iter().map(|found| row(found.kind.to_string(), &found.point, None)),
        )?;
        let stretch = |&Stretch { trend, from, to }| {
            vec![trend.to_string(), number(from, 10), number(to, 10)]
        };
        section(
            f,
            ["", "from", "to"].map(String::from).into(),
            self.stretches.iter().map(stretch),
        )?;

        let found = self.tally();
        match self.status {
            Status::Proved if self.extrema.is_empty() => {
                writeln!(f, "Proved: there is no stationary point inside the bounds.")?
            }
            Status::Proved => {
                writeln!(f, "Proved: {found}, and no other stationary point inside the bounds.")?
            }
            Status::Converged => writeln!(
                f,
                "Found {found}. Not proved, though there is no stationary point elsewhere:"
            )?,
            Status::Undefined => {
                writeln!(f, "The formula has no value anywhere within the bounds.")?
            }
            Status::Interrupted => {
                writeln!(f, "Interrupted, having found {found}. There may be more.")?
            }
            _ => writeln!(
                f,
                "Ran out of time or memory, having found {found}. There may be more: allow more seconds, or narrow the bounds."
            )?,
        }
        self.doubts().take(10).try_for_each(|doubt| writeln!(f, "{doubt}"))?;
        if let rest @ 1.. = self.doubts().count().saturating_sub(10) {
            writeln!(f, "The same holds of {}.", count(rest, "more region"))?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
