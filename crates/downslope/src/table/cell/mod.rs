//! What one cell's text means: a number, a moment in time, or a missing value.

mod decimal;
mod moment;
mod number;

pub use moment::{Kind, Moment};
pub use number::leading_number;

/// A cell's value under each of two rival conventions, or `None` where it has none.
///
/// For numbers they are the decimal point and the decimal comma. For dates they are day first
/// and month first. Most cells mean the same under both, or are valid under only one.
pub type Readings<T> = [Option<T>; 2];

pub const POINT: usize = 0;
pub const COMMA: usize = 1;

/// Letter case matters, since `Na` and `Nan` are fair names for groups.
pub fn is_missing(text: &str) -> bool {
    matches!(
        text,
        "" | "NA" | "N/A" | "n/a" | "#N/A" | "<NA>" | "NaN" | "nan" | "-nan" | "NAN" | "NaT"
    )
}

pub fn is_value(text: &str) -> bool {
    number::is_plain(text) || number::read(text) != [None; 2] || moment::read(text) != [None; 2]
}

/// What a column holds. Its first value decides.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holds {
    Numbers,
    /// Read as seconds from the given moment, which keeps their fractions exact.
    Moments(Moment),
}

impl Holds {
    pub fn judging_by(text: &str) -> Self {
        let moment = moment::read(text).into_iter().flatten().next();
        moment.filter(|_| number::read(text) == [None; 2]).map_or(Self::Numbers, Self::Moments)
    }

    pub fn read(self, text: &str) -> Readings<f64> {
        match self {
            Self::Numbers => number::read(text),
            Self::Moments(first) => moment::read(text).map(|moment| {
                moment.filter(|moment| moment.kind == first.kind).map(|m| m.seconds_since(first))
            }),
        }
    }

    /// Says why a cell has no value.
    pub fn complaint(self, text: &str) -> String {
        let problem = match (self, self.read(text)) {
            (Self::Numbers, [None, None]) => "is not a number",
            (Self::Numbers, [None, _]) => "is not a number in a column with decimal points",
            (Self::Numbers, _) => "is not a number in a column with decimal commas",
            (_, [None, None]) => "is not a date or time like the column's first",
            (_, [None, _]) => "is not a date in a column that puts the day first",
            (_, _) => "is not a date in a column that puts the month first",
        };
        format!("{} {problem}", quote(text))
    }

    /// Says that a cell has two values, and how to choose.
    pub fn doubt(self, text: &str) -> String {
        let advice = match self {
            Self::Numbers => {
                let (whole, decimal) = (text.replace([',', '.'], ""), text.replace(',', "."));
                format!(
                    "could be {whole} or {decimal}, and nothing in the table decides; \
                     remove the thousands separators, or write this cell as {text}0 if it is a decimal"
                )
            }
            Self::Moments(_) => "could have the day or the month first, and nothing in the table \
                                 decides; write the dates as year-month-day"
                .to_owned(),
        };
        format!("{} {advice}", quote(text))
    }
}

/// A cell for a message: cut short, and with control characters escaped.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
