//! The notation that users type.

use std::fmt::Write;

use super::layout::Notation;
use crate::ops::Op;
use crate::syntax::is_plain_name;

/// A name as it must be typed: in backticks, unless it is plain or a position such as `$1`.
pub fn spelled(name: &str) -> String {
    let mut text = String::new();
    Text::name(name, &mut text);
    text
}

/// The shortest text that reads back as `value`, with an exponent only when that helps.
pub fn number(value: f64) -> String {
    let mut text = String::new();
    Text::number(value, &mut text);
    text
}

pub(super) struct Text;

impl Notation for Text {
    const BRACKETS: [&str; 2] = ["(", ")"];
    const ROOT: [&str; 2] = ["sqrt(", ")"];
    const FRACTION: [&str; 3] = ["", "/", ""];
    const STACKS: bool = false;
    const FITS: &str = " ~ ";

    fn name(name: &str, out: &mut String) {
        let by_position = name.strip_prefix('$').is_some_and(|rest| rest.parse::<usize>().is_ok());
        let quote = if by_position || is_plain_name(name) { "" } else { "`" };
        out.extend([quote, name, quote]);
    }

    fn number(value: f64, out: &mut String) {
        let size = value.abs();
        let _ = match size {
            _ if !size.is_finite() => {
                write!(out, "({}/0)", if size.is_nan() { 0.0 } else { value.signum() })
            }
            _ if size < 1e6 && size.fract() == 0.0 => write!(out, "{}", value as i64),
            1e-4..1e6 => write!(out, "{value}"),
            1e6..1e15 if size % 1e5 != 0.0 => write!(out, "{value}"),
            _ => write!(out, "{value:e}"),
        };
    }

    fn times(before: &str, is_number: bool, next: &str) -> &'static str {
        let number = is_number.then_some(before);
        let starts_with_digit = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
        let reads_as_exponent = next.strip_prefix(['e', 'E']).is_some_and(starts_with_digit);
        let clear = !starts_with_digit(next) && !reads_as_exponent && !next.starts_with(['`', '$']);
        if clear && number.is_some_and(|number| !number.contains('e')) { "" } else { "*" }
    }

    fn call(op: Op, place: usize, out: &mut String) {
        match place {
            0 => out.extend([op.name(), "("]),
            _ if place == op.arity() => out.push(')'),
            _ => out.push_str(", "),
        }
    }

    fn rows(out: &mut String) {
        out.push_str("sum");
    }

    fn comparison(sign: &'static str) -> &'static str {
        sign
    }

    fn with_definitions(body: String, mut definitions: Vec<String>) -> String {
        if definitions.is_empty() {
            return body;
        }
        definitions.push(body);
        definitions.join("; ")
    }
}
