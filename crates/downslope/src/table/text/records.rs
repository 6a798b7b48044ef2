//! Splits text into records and cells.
//!
//! Unlike a general CSV parser, this one reads a number in the same pass that finds its end,
//! knows aligned columns, and never lets a stray quote swallow the rows after it.

use memchr::{memchr, memchr2_iter, memchr3};

use crate::table::MAX_LINE_BYTES;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
    /// A tab or at least two spaces, so that a cell may hold several words.
    Gaps,
}

impl Separator {
    pub fn is_blank(self) -> bool {
        !matches!(self, Self::Byte(_))
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Cell<'t> {
    Number(f64),
    /// Trimmed, without its outer quotes. Inner ones are still doubled.
    Text(&'t str),
}

impl<'t> Cell<'t> {
    pub fn text(self) -> Option<&'t str> {
        match self {
            Self::Number(_) => None,
            Self::Text(text) => Some(text),
        }
    }

    pub fn is_empty(self) -> bool {
        matches!(self, Self::Text(""))
    }
}

/// A record goes on past the end of the text at hand.
pub struct Cut;

/// Leaves every cell as text.
pub fn no_numbers(_: usize, _: &[u8]) -> Option<(f64, usize)> {
    None
}

pub struct Records<'t> {
    text: &'t str,
    separator: Separator,
    /// Whether the file ends where the text does. If not, the text ends with a whole line.
    complete: bool,
    /// Where the next record starts.
    pub at: usize,
    /// How many lines lie before that.
    pub lines: usize,
}

impl<'t> Records<'t> {
    pub fn new(text: &'t str, separator: Separator, complete: bool) -> Self {
        Self { text, separator, complete, at: 0, lines: 0 }
    }

    /// Appends the next record's cells. `number` is given a column and the text from the start
    /// of its cell, and may claim a number of some length there.
    #[inline(always)]
    pub fn read(
        &mut self,
        cells: &mut Vec<Cell<'t>>,
        number: impl Fn(usize, &[u8]) -> Option<(f64, usize)>,
    ) -> Result<(), Cut> {
        let bytes = self.text.as_bytes();
        let mut at = self.at;
        for column in 0.. {
            at = self.after_padding(at);
            if self.separator.is_blank() && column > 0 && ends_line(bytes.get(at)) {
                break;
            }
            match number(column, &bytes[at..]) {
                Some((value, length)) if self.ends_cell(at + length) => {
                    cells.push(Cell::Number(value));
                    at += length;
                }
                _ => cells.push(Cell::Text(self.text_cell(&mut at)?)),
            }
            if ends_line(bytes.get(at)) {
                break;
            }
            at += 1;
        }
        self.at = after_line_end(bytes, at);
        self.lines += 1;
        Ok(())
    }

    #[inline(always)]
    fn after_padding(&self, mut at: usize) -> usize {
        let is_padding =
            |byte| byte == b' ' || (byte == b'\t' && self.separator != Separator::Byte(byte));
        while self.text.as_bytes().get(at).is_some_and(|&byte| is_padding(byte)) {
            at += 1;
        }
        at
    }

    #[inline(always)]
    fn ends_cell(&self, at: usize) -> bool {
        let bytes = self.text.as_bytes();
        let Some(&byte) = bytes.get(at) else { return true };
        let separates = match self.separator {
            Separator::Byte(separator) => byte == separator,
            Separator::Gaps if byte == b' ' => {
                bytes.get(at + 1).is_none_or(u8::is_ascii_whitespace)
            }
            _ => byte == b' ' || byte == b'\t',
        };
        separates || ends_line(Some(&byte))
    }

    /// The cell at `at`, which moves to its end.
    fn text_cell(&mut self, at: &mut usize) -> Result<&'t str, Cut> {
        let (bytes, start) = (self.text.as_bytes(), *at);
        if bytes.get(start) == Some(&b'"')
            && let Some(close) = self.closing_quote(start)?
        {
            *at = if self.separator.is_blank() { close + 1 } else { self.after_padding(close + 1) };
            let inner = &bytes[start + 1..close];
            let breaks = memchr2_iter(b'\n', b'\r', inner);
            self.lines += breaks.filter(|&end| after_line_end(inner, end) == end + 1).count();
            return Ok(trim(&self.text[start + 1..close]));
        }
        let end = match self.separator {
            Separator::Byte(byte) => {
                memchr3(byte, b'\n', b'\r', &bytes[start..]).map(|n| start + n)
            }
            _ => (start..bytes.len()).find(|&end| self.ends_cell(end)),
        };
        *at = end.unwrap_or(bytes.len());
        Ok(trim(&self.text[start..*at]))
    }

    /// `None` unless the next lone quote ends a cell: the opening one is then an ordinary letter.
    fn closing_quote(&self, open: usize) -> Result<Option<usize>, Cut> {
        let bytes = self.text.as_bytes();
        let reach = &bytes[..bytes.len().min(open + MAX_LINE_BYTES)];
        let mut from = open + 1;
        while let Some(found) = reach.get(from..).and_then(|rest| memchr(b'"', rest)) {
            let quote = from + found;
            if bytes.get(quote + 1) != Some(&b'"') {
                let closes =
                    self.ends_cell(quote + 1) || self.ends_cell(self.after_padding(quote + 1));
                return Ok(closes.then_some(quote));
            }
            from = quote + 2;
        }
        if self.complete || reach.len() < bytes.len() { Ok(None) } else { Err(Cut) }
    }
}

/// Fixed-width exports pad with NUL, and joined files carry byte-order marks inside.
fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\0' | '\u{1a}' | '\u{feff}'))
}

fn ends_line(byte: Option<&u8>) -> bool {
    matches!(byte, None | Some(b'\n' | b'\r'))
}

/// The start of the line after the one that ends at `end`.
pub fn after_line_end(bytes: &[u8], end: usize) -> usize {
    bytes.len().min(end + 1 + usize::from(bytes[end..].starts_with(b"\r\n")))
}
