//! Dates and times.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime;
use jiff::fmt::temporal::Pieces;

use super::Readings;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// Moments of different kinds cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub enum Kind {
    /// A date, with or without a time, in no stated zone.
    Local,
    /// A date and time that came with an offset.
    Utc,
    /// A time of day or an elapsed time.
    Clock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub kind: Kind,
    /// From the start of 1970, or from 00:00 on a clock.
    pub elapsed: SignedDuration,
}

impl Moment {
    pub fn seconds_since(self, origin: Self) -> f64 {
        (self.elapsed - origin.elapsed).as_secs_f64()
    }

    fn on(date: Date, time: SignedDuration, offset: Option<i32>) -> Self {
        let shift = SignedDuration::from_secs(offset.unwrap_or(0).into());
        let kind = if offset.is_some() { Kind::Utc } else { Kind::Local };
        Self { kind, elapsed: date.duration_since(EPOCH.date()) + time - shift }
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let at = EPOCH.saturating_add(self.elapsed);
        match self.kind {
            Kind::Clock => write!(f, "{}", at.time()),
            Kind::Local if at.time() == Time::midnight() => write!(f, "{}", at.date()),
            Kind::Local => write!(f, "{} {}", at.date(), at.time()),
            Kind::Utc => write!(f, "{} {} UTC", at.date(), at.time()),
        }
    }
}

pub fn read(text: &str) -> Readings<Moment> {
    if text.as_bytes().get(4) == Some(&b'-')
        && let Ok(iso) = Pieces::parse(text)
    {
        let time = iso.time().unwrap_or_default().duration_since(Time::midnight());
        let offset = iso.to_numeric_offset().map(|offset| offset.seconds());
        return [Some(Moment::on(iso.date(), time, offset)); 2];
    }
    let Some(colon) = text.find(':') else {
        return dates(text).map(|date| Some(Moment::on(date?, SignedDuration::ZERO, None)));
    };
    let (date, time) = text.split_at(text[..colon].rfind([' ', 'T']).map_or(0, |gap| gap + 1));
    let Some((elapsed, offset)) = time_and_offset(time) else { return [None; 2] };
    if date.is_empty() {
        return [offset.is_none().then_some(Moment { kind: Kind::Clock, elapsed }); 2];
    }
    let in_day = elapsed <= SignedDuration::from_hours(24);
    dates(date.trim_end_matches([' ', 'T', ',']))
        .map(|date| date.filter(|_| in_day).map(|date| Moment::on(date, elapsed, offset)))
}

fn whole(text: &str) -> Option<i16> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

fn dates(text: &str) -> Readings<Date> {
    let mut fields = text.split(['-', '/', '.', ' ', ',']).filter(|field| !field.is_empty());
    let fields: [_; 4] = std::array::from_fn(|_| fields.next());
    let named = |field: &str| field.starts_with(char::is_alphabetic);
    let either = |date| [date; 2];
    if !text.starts_with(char::is_alphanumeric) {
        return [None; 2];
    }
    match fields {
        [Some(y), Some(m), None, _] if y.len() == 4 && !named(y) && text.contains('-') => {
            either(date(y, m, "1"))
        }
        [Some(m), Some(y), None, _] if y.len() == 4 && named(m) => either(date(y, m, "1")),
        [Some(a), Some(b), Some(c), None] => match () {
            () if named(a) => either(date(c, a, b)),
            () if a.len() == 4 => either(date(a, b, c)),
            () if named(b) => either(date(c, b, a)),
            // Nobody writes the month first with dots. `1.2.34` is a slip rather than a date.
            () if text.contains('.') && (c.len() == 4 || text.len() == 8) => either(date(c, b, a)),
            () if text.contains('/') || (text.contains('-') && c.len() == 4) => {
                [date(c, b, a), date(c, a, b)]
            }
            () => [None; 2],
        },
        _ => [None; 2],
    }
}

fn date(year: &str, month: &str, day: &str) -> Option<Date> {
    let year = match year.len() {
        4 => whole(year)?,
        2 => strtime::parse("%y", year).ok()?.year()?,
        _ => return None,
    };
    let month = match whole(month) {
        Some(month) => month.try_into().ok()?,
        None => strtime::parse(if month.len() == 3 { "%b" } else { "%B" }, month).ok()?.month()?,
    };
    Date::new(year, month, whole(day)?.try_into().ok()?).ok()
}

/// Reads `h:mm`, `h:mm:ss.f` or `m:ss.f`, and then `AM`, `PM` or a zone. Hours may pass 24.
fn time_and_offset(text: &str) -> Option<(SignedDuration, Option<i32>)> {
    let end = text.find(|c| !matches!(c, '0'..='9' | ':' | '.' | ',')).unwrap_or(text.len());
    let (digits, suffix) = (&text[..end], text[end..].trim_start());
    let (fields, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
    let sixtieths = |field: &str| whole(field).filter(|&count| field.len() == 2 && count < 60);
    let (first, rest) = fields.split_once(':')?;
    let (hours, minutes, seconds) = match rest.split_once(':') {
        Some((minutes, seconds)) => (whole(first)?, sixtieths(minutes)?, sixtieths(seconds)?),
        None if fraction.is_empty() => (whole(first)?, sixtieths(rest)?, 0),
        None => (0, whole(first)?, sixtieths(rest)?),
    };
    let (hours, offset) = match suffix {
        "" => (hours, None),
        "AM" | "am" if hours <= 12 => (hours % 12, None),
        "PM" | "pm" if hours <= 12 => (hours % 12 + 12, None),
        "Z" | "UTC" | "GMT" => (hours, Some(0)),
        _ => {
            let format = if suffix.contains(':') { "%:z" } else { "%z" };
            (hours, Some(strtime::parse(format, suffix).ok()?.offset()?.seconds()))
        }
    };
    let padded = fraction.chars().chain(std::iter::repeat('0')).take(9);
    let nanos = padded.map(|c| c.to_digit(10)).try_fold(0, |sum, digit| Some(10 * sum + digit?))?;
    let seconds = (i64::from(hours) * 60 + i64::from(minutes)) * 60 + i64::from(seconds);
    Some((SignedDuration::new(seconds, nanos as i32), offset))
}
