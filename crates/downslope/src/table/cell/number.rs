//! Numbers as people and programs write them.

use lexical_parse_float::format::STANDARD;
use lexical_parse_float::{FromLexicalWithOptions, Options};

use super::decimal::leading_decimal;
use super::{COMMA, POINT, Readings};

const WITH_POINT: Options = Options::new();
const WITH_COMMA: Options = Options::builder().decimal_point(b',').build_strict();

/// The plain, finite number with which `bytes` starts, and its length. While the column's
/// decimal mark is unknown, only a whole number will do.
#[inline(always)]
pub fn leading_number(bytes: &[u8], mark: Option<usize>) -> Option<(f64, usize)> {
    let quick =
        mark.and_then(|mark| leading_decimal(bytes, if mark == COMMA { b',' } else { b'.' }));
    quick.or_else(|| any_leading_number(bytes, mark))
}

fn any_leading_number(bytes: &[u8], mark: Option<usize>) -> Option<(f64, usize)> {
    let parsed = match mark {
        Some(COMMA) => f64::from_lexical_partial_with_options::<STANDARD>(bytes, &WITH_COMMA),
        _ => f64::from_lexical_partial_with_options::<STANDARD>(bytes, &WITH_POINT),
    };
    let (value, length) = parsed.ok()?;
    (value.is_finite() && (mark.is_some() || !bytes[..length].contains(&b'.')))
        .then_some((value, length))
}

fn plain(text: &str, mark: usize) -> Option<f64> {
    let (value, length) = leading_number(text.as_bytes(), Some(mark))?;
    (length == text.len()).then_some(value)
}

pub fn is_plain(text: &str) -> bool {
    plain(text, POINT).is_some()
}

pub fn read(text: &str) -> Readings<f64> {
    [POINT, COMMA].map(|mark| plain(text, mark).or_else(|| plain(&tidy(text, mark)?, mark)))
}

/// Rewrites thousands separators, typographic minus signs and Fortran's exponent letter.
fn tidy(text: &str, mark: usize) -> Option<String> {
    let (decimal, thousands) = if mark == POINT { ('.', ',') } else { (',', '.') };
    let unsigned = text.strip_prefix(['-', '+', '−', '–']).unwrap_or(text);
    let sign = &text[..text.len() - unsigned.len()];
    let (whole, rest) =
        unsigned.split_at(unsigned.find([decimal, 'e', 'E', 'd', 'D']).unwrap_or(unsigned.len()));
    let separators = [thousands, ' ', '\u{a0}', '\u{2009}', '\u{202f}', '\'', '’'];
    let mut groups = whole.split(separators);
    let first = groups.next()?;
    let grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && !rest.contains(char::is_alphabetic)
        && groups.all(|group| group.len() == 3);
    // Without a sign after it, a `d` is more likely part of a name such as `1D2`.
    let fortran = rest.starts_with(decimal) || rest.contains(['+', '-']);
    if !(first == whole || grouped) || !first.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let digits = whole.chars().filter(|c| !separators.contains(c));
    let tidied = sign.chars().chain(digits).chain(rest.chars()).map(|c| match c {
        '−' | '–' => '-',
        'd' | 'D' if fortran => 'e',
        c => c,
    });
    Some(tidied.collect())
}
