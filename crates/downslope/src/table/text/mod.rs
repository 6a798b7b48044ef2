//! Tables saved as text.
//!
//! Opening one reads its first lines, to find the [`layout`]. Asking for columns runs a [`scan`]
//! of the rest on all cores, in which each [`column`] learns how its values are written.

mod column;
mod header;
mod layout;
mod lines;
mod records;
mod scan;

use std::ops::{ControlFlow, Range};

use memchr::{memchr2, memchr2_iter, memrchr2};

use self::layout::Layout;
pub use self::records::Separator;
use self::records::{Cell, Records, after_line_end};
use super::content::Content;
use super::{MAX_LINE_BYTES, Parsed};
use crate::error::{Error, Result};

/// Bytes read beyond a stretch to finish its last record, each tried if the one before is too few.
const OVERRUNS: [usize; 3] = [1 << 12, 1 << 18, 2 * MAX_LINE_BYTES];

/// The layout is found in the first of these many bytes that holds values and enough lines.
const HEADS: [usize; 4] = [1 << 16, 1 << 18, MAX_PREAMBLE_BYTES, 2 * MAX_LINE_BYTES];
const MAX_PREAMBLE_BYTES: usize = 1 << 20;
const HEAD_LINE_ENDS: usize = 32;

/// Why reading stopped.
#[derive(Clone, Debug)]
enum Fault {
    /// The problem is this many lines after the start of a stretch. Its text follows the place.
    After(usize, String),
    Told(String),
    /// The text must be decoded and read again.
    NotUtf8,
}

type Attempt<T> = std::result::Result<T, Fault>;

impl Fault {
    fn too_long(lines: usize) -> Self {
        Self::After(lines, format!(": longer than the limit of {} MiB", MAX_LINE_BYTES >> 20))
    }

    /// Names the place, now that the stretch is known to start at `line`.
    fn placed(self, noun: &str, line: usize) -> Self {
        match self {
            Self::After(lines, problem) => Self::Told(format!("{noun} {}{problem}", line + lines)),
            told => told,
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        Self::Told(format!("cannot be read: {error}"))
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Input(match fault.placed("line", 1) {
            Fault::Told(message) => message,
            _ => "the text is in an unknown encoding".to_owned(),
        })
    }
}

#[derive(Debug)]
pub struct Text {
    content: Content,
    layout: Layout,
    /// What the user calls a line.
    noun: &'static str,
}

/// A record of the table's body.
struct Record<'r, 't> {
    cells: &'r [Cell<'t>],
    /// Lines since the start of the stretch.
    lines: usize,
}

impl Text {
    /// Finds the layout. `separator` is given when the text was made from a sheet.
    pub fn open(content: Content, separator: Option<Separator>) -> Result<Self> {
        match find_layout(&content, separator) {
            Ok(layout) => {
                Ok(Self { content, layout, noun: if separator.is_some() { "row" } else { "line" } })
            }
            Err(Fault::NotUtf8) => Self::open(content.decoded().map_err(Fault::from)?, separator),
            Err(fault) => Err(fault.into()),
        }
    }

    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    pub fn read(&self, used: &[usize], by: Option<usize>) -> Result<Parsed> {
        match scan::scan(self, used, by) {
            Err(Fault::NotUtf8) => {
                let mut decoded = Self::open(self.content.decoded().map_err(Fault::from)?, None)?;
                decoded.layout.names.clone_from(&self.layout.names);
                decoded.read(used, by)
            }
            parsed => Ok(parsed?),
        }
    }

    /// Where the first line at or after `from` starts, if soon. It may lie inside a quoted cell.
    fn line_start(&self, from: usize, buffer: &mut Vec<u8>) -> Option<usize> {
        OVERRUNS[..2].iter().find_map(|overrun| {
            let range = from - 1..self.content.len().min(from + overrun);
            let bytes = self.content.window(range, buffer).ok()?;
            Some(from - 1 + after_line_end(bytes, memchr2(b'\n', b'\r', bytes)?))
        })
    }

    /// Visits the data records that start in `stretch`, which itself starts at a record.
    /// Returns where the next record starts, and the number of lines passed.
    #[inline(always)]
    fn walk(
        &self,
        stretch: Range<usize>,
        buffer: &mut Vec<u8>,
        number: impl Fn(usize, &[u8]) -> Option<(f64, usize)>,
        mut visit: impl FnMut(Record) -> Attempt<ControlFlow<()>>,
    ) -> Attempt<(usize, usize)> {
        let (mut at, mut lines) = (stretch.start, 0);
        let end = stretch.end.min(self.content.len());
        for overrun in OVERRUNS {
            if at >= end {
                break;
            }
            let (text, complete) = whole_lines(&self.content, at..end + overrun, buffer)?;
            let mut records = Records::new(text, self.layout.separator, complete);
            records.lines = lines;
            let (base, mut cells) = (at, Vec::new());
            while at < end && records.at < text.len() && records.read(&mut cells, &number).is_ok() {
                let line = &text[at - base..records.at];
                if line.len() > MAX_LINE_BYTES {
                    return Err(Fault::too_long(lines));
                }
                if self.layout.is_data(line, &cells)
                    && visit(Record { cells: &cells, lines })?.is_break()
                {
                    return Ok((self.content.len(), lines));
                }
                (at, lines) = (base + records.at, records.lines);
                cells.clear();
            }
        }
        if at < end { Err(Fault::too_long(lines)) } else { Ok((at, lines)) }
    }
}

/// The text in `range` up to its last line end, and whether that is the end of the file.
fn whole_lines<'b>(
    content: &'b Content,
    range: Range<usize>,
    buffer: &'b mut Vec<u8>,
) -> Attempt<(&'b str, bool)> {
    let complete = range.end >= content.len();
    let mut bytes = content.window(range.start..range.end.min(content.len()), buffer)?;
    if !complete {
        // The last byte is left out of the search, as it may be the first half of CR LF.
        let last = memrchr2(b'\n', b'\r', &bytes[..bytes.len() - 1]);
        bytes = &bytes[..last.map_or(0, |end| after_line_end(bytes, end))];
    }
    Ok((str::from_utf8(bytes).map_err(|_| Fault::NotUtf8)?, complete))
}

fn find_layout(content: &Content, separator: Option<Separator>) -> Attempt<Layout> {
    let mut buffer = Vec::new();
    for size in HEADS {
        let (head, complete) = whole_lines(content, 0..size, &mut buffer)?;
        let longest = size > MAX_LINE_BYTES;
        if longest {
            let unfinished = if complete { 0 } else { size - head.len() };
            let lengths = head.lines().flat_map(|line| line.split('\r')).map(str::len);
            if let Some(lines) = lengths.chain([unfinished]).position(|n| n > MAX_LINE_BYTES) {
                return Err(Fault::too_long(lines));
            }
        }
        let mut line_ends = memchr2_iter(b'\n', b'\r', head.as_bytes());
        if complete || longest || line_ends.nth(HEAD_LINE_ENDS).is_some() {
            let found = Layout::find(head, complete, separator);
            let has_values = found.as_ref().is_ok_and(|found| found.value_columns.contains(&true));
            if has_values || complete || size >= MAX_PREAMBLE_BYTES {
                return found;
            }
        }
    }
    unreachable!("the longest head always gives an answer")
}
