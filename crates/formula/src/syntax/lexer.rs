//! Splits a formula into tokens, reading typeset signs as their plain forms.

use crate::error::{Error, Span};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Token<'a> {
    Number {
        value: f64,
        exact: bool,
    },
    /// A raised whole number, such as `²` or `⁻¹`.
    Superscript(f64),
    Name(&'a str),
    Quoted(&'a str),
    /// An operator or bracket, in its plain spelling.
    Sign(&'static str),
    End,
}

/// Longer spellings come before those that they start with.
#[rustfmt::skip]
const SIGNS: &[(&str, &str)] = &[
    ("**", "^"), ("*", "*"), ("+", "+"), ("-", "-"), ("(", "("), (")", ")"), ("^", "^"), ("/", "/"),
    (",", ","), (";", ";"), ("~", "~"), ("[", "["), ("]", "]"), ("..", ".."),
    ("<=", "<="), (">=", ">="), ("==", "=="), ("!=", "!="), ("<", "<"), (">", ">"), ("=", "="),
    ("−", "-"), ("–", "-"), ("×", "*"), ("·", "*"), ("⋅", "*"), ("∗", "*"), ("÷", "/"), ("∕", "/"),
    ("√", "√"), ("≤", "<="), ("≥", ">="), ("≠", "!="), ("∼", "~"),
];

const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻";

pub fn tokens(text: &str) -> Result<Vec<(Token<'_>, Span)>, Error> {
    let mut tokens: Vec<(Token, Span)> = Vec::new();
    let (mut at, mut depth, mut line_break) = (0, 0, None);
    let span =
        |start: usize, length: usize| Span { start: start as u32, end: (start + length) as u32 };
    while let Some(first) = text[at..].chars().next() {
        if first == '#' {
            at += text[at..].find('\n').unwrap_or(text.len() - at);
            continue;
        }
        if first.is_whitespace() || matches!(first, '\u{feff}' | '\u{200b}') {
            if first == '\n' && depth == 0 {
                line_break = Some(span(at, 0));
            }
            at += first.len_utf8();
            continue;
        }
        let (token, length) = token(&text[at..], first).map_err(|(length, message, help)| {
            Error::new(text, span(at, length), message).help(help)
        })?;
        // A line break ends a statement, unless an operator on either side carries it on.
        let is_operator =
            |token| matches!(token, Token::Sign(s) if !matches!(s, "(" | ")" | "]" | "√"));
        if let (Some(place), Some(&(last, _))) = (line_break.take(), tokens.last())
            && !is_operator(last)
            && !is_operator(token)
        {
            tokens.push((Token::Sign(";"), place));
        }
        depth += i32::from(token == Token::Sign("(")) - i32::from(token == Token::Sign(")"));
        tokens.push((token, span(at, length)));
        at += length;
    }
    tokens.push((Token::End, span(tokens.last().map_or(0, |(_, last)| last.end as usize), 0)));
    Ok(tokens)
}

/// The length at fault, the message and the help.
type Fault = (usize, String, &'static str);

fn token(rest: &str, first: char) -> Result<(Token<'_>, usize), Fault> {
    if first.is_ascii_digit() || first == '.' && digits(&rest[1..]) > 0 {
        return number(rest);
    }
    if let length @ 1.. = name_length(rest) {
        return Ok((Token::Name(&rest[..length]), length));
    }
    if let Some((typed, plain)) = SIGNS.iter().find(|(typed, _)| rest.starts_with(typed)) {
        return Ok((Token::Sign(plain), typed.len()));
    }
    let fault = |help| (first.len_utf8(), format!("unexpected `{}`", first.escape_debug()), help);
    match first {
        '`' => match rest[1..].find('`') {
            Some(length)
                if rest[..=length].contains(|c: char| c.is_control() && !c.is_whitespace()) =>
            {
                Err((
                    1,
                    "this name holds a control character".into(),
                    "use the column's place: `$1`",
                ))
            }
            Some(length) => Ok((Token::Quoted(&rest[1..=length]), length + 2)),
            None => Err((1, "this backtick is never closed".into(), "end the name with another")),
        },
        '$' if digits(&rest[1..]) > 0 => {
            let length = 1 + digits(&rest[1..]);
            Ok((Token::Quoted(&rest[..length]), length))
        }
        _ if SUPERSCRIPTS.contains(first) => {
            let length = rest.find(|c| !SUPERSCRIPTS.contains(c)).unwrap_or(rest.len());
            let plain =
                |raised| SUPERSCRIPTS.chars().zip("0123456789-".chars()).find(|p| p.0 == raised);
            let plain: String = rest[..length].chars().filter_map(plain).map(|p| p.1).collect();
            let value = plain.parse().map_err(|_| fault("write the exponent after `^`"))?;
            Ok((Token::Superscript(value), length))
        }
        '|' => Err(fault("write `abs(x)` for an absolute value")),
        '{' | '}' => Err(fault("group with round brackets")),
        '!' => Err(fault("write `gamma(n + 1)` for a factorial")),
        '"' | '\'' => Err(fault("quote a column's name with backticks: `Time (s)`")),
        '$' => Err(fault("`$1` is the first column")),
        _ => Err(fault("a formula has numbers, names, round brackets and + - * / ^")),
    }
}

fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// The length of the name that `text` starts with. `π` is always a name by itself: `2πr`.
pub fn name_length(text: &str) -> usize {
    let starts = |c: char| (c.is_alphabetic() || c == '_') && c != 'π';
    let mut chars = text.char_indices().peekable();
    match chars.next() {
        Some((_, 'π')) => return 'π'.len_utf8(),
        Some((_, first)) if starts(first) => {}
        _ => return 0,
    }
    while let Some((at, c)) = chars.next() {
        let inner_dot = c == '.' && chars.peek().is_some_and(|&(_, next)| starts(next));
        if !(starts(c) || inner_dot || matches!(c, '0'..='9' | '₀'..='₉')) {
            return at;
        }
    }
    text.len()
}

fn number(rest: &str) -> Result<(Token<'_>, usize), Fault> {
    let mut length = digits(rest);
    if rest[length..].starts_with('.') && !rest[length..].starts_with("..") {
        length += 1 + digits(&rest[length + 1..]);
    }
    let mantissa = &rest[..length];
    let mut exponent = String::from("0");
    if let Some(after) = rest[length..].strip_prefix(['e', 'E']) {
        let unsigned = after.strip_prefix(['+', '-', '−', '–']).unwrap_or(after);
        if let count @ 1.. = digits(unsigned) {
            let sign = if after.starts_with(['-', '−', '–']) { "-" } else { "" };
            exponent = format!("{sign}{}", &unsigned[..count]);
            length = rest.len() - unsigned.len() + count;
        }
    }
    let value: f64 = format!("{mantissa}e{exponent}").parse().unwrap_or(f64::INFINITY);
    if value.is_infinite() || value == 0.0 && mantissa.contains(|c| matches!(c, '1'..='9')) {
        return Err((
            length,
            "this number is out of range".into(),
            "sizes run from 5e-324 to 1.8e308",
        ));
    }
    let exact = is_exact(mantissa, &exponent) == Some(true);
    Ok((Token::Number { value, exact }, length))
}

/// Whether the decimal is a small enough whole number times a power of two.
fn is_exact(mantissa: &str, exponent: &str) -> Option<bool> {
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    let power = exponent.parse::<i32>().ok()?.checked_sub(fraction.len() as i32)?;
    let fives = 5u128.checked_pow(power.unsigned_abs())?;
    let odd_part = match power {
        0.. => digits.checked_mul(fives)?,
        _ => digits.is_multiple_of(fives).then(|| digits / fives)?,
    };
    Some(odd_part <= 1 << 53)
}
