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
use self::records::{Cell, Records, after_line_end, no_numbers};
use self::scan::Position;
use super::content::Content;
use super::file::Sink;
use super::{MAX_LINE_BYTES, Memory};
use crate::error::{Error, Result};

/// Bytes read beyond a stretch to finish its last record, each tried if the one before is too few.
const OVERRUNS: [usize; 3] = [1 << 12, 1 << 18, 2 * MAX_LINE_BYTES];

/// The layout is found in the first of these many bytes that holds values and enough lines.
const HEADS: [usize; 4] = [1 << 16, 1 << 18, MAX_PREAMBLE_BYTES, 2 * MAX_LINE_BYTES];
const MAX_PREAMBLE_BYTES: usize = 1 << 20;
const HEAD_LINE_ENDS: usize = 32;

/// A last line is judged against the rows in this many bytes before it.
const TAIL_BYTES: usize = 1 << 16;
/// Among fewer rows than this, the last may well have the shortest cell.
const TELLING_ROWS: usize = 100;

/// Which of a cell's two readings the table's other files follow in the column at this place.
pub type Precedent<'p> = &'p (dyn Fn(usize) -> Option<usize> + Sync);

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
    memory: Memory,
}

/// A record of the table's body.
struct Record<'r, 't> {
    cells: &'r [Cell<'t>],
    /// Lines since the start of the stretch.
    lines: usize,
}

impl Text {
    /// Finds the layout. `separator` is given when the text was made from a sheet.
    pub fn open(content: Content, separator: Option<Separator>, memory: Memory) -> Result<Self> {
        let noun = if separator.is_some() { "row" } else { "line" };
        match find_layout(&content, separator) {
            Ok(layout) => Ok(Self { content, layout, noun, memory }),
            Err(Fault::NotUtf8) => {
                Self::open(content.decoded(0, memory).map_err(Fault::from)?, separator, memory)
            }
            Err(fault) => Err(fault.into()),
        }
    }

    pub fn names(&self) -> &[String] {
        &self.layout.names
    }

    pub fn notes(&self) -> Vec<String> {
        let remarks = self.layout.remarks.iter();
        remarks.map(|(line, remark)| format!("{} {line} {remark}", self.noun)).collect()
    }

    /// False for a sheet, which has rows.
    pub fn has_lines(&self) -> bool {
        self.noun == "line"
    }

    pub fn read(
        &self,
        used: &[usize],
        by: Option<usize>,
        precedent: Precedent,
        sink: Sink,
    ) -> Result<()> {
        let mut position = Position::first(&self.layout);
        match scan::scan(self, (used, by), precedent, &mut position, sink) {
            Err(Fault::NotUtf8) => {
                let content =
                    self.content.decoded(position.offset, self.memory).map_err(Fault::from)?;
                let decoded = Self { content, layout: self.layout.clone(), ..*self };
                Ok(scan::scan(&decoded, (used, by), precedent, &mut position, sink)?)
            }
            outcome => Ok(outcome?),
        }
    }

    /// This file's answer to a [`Precedent`].
    pub fn convention(&self, column: usize) -> Option<usize> {
        column::Column::new(self, column, &|_| None).ok()?.proven()
    }

    /// Whether the last line has no end, and less in it than any line shortly before it.
    pub fn looks_cut(&self) -> bool {
        let (len, mut buffer) = (self.content.len(), Vec::new());
        let last_byte = self.content.window(len.saturating_sub(1)..len, &mut buffer);
        if matches!(last_byte, Ok([] | [b'\n' | b'\r'])) {
            return false;
        }
        let from = match len.saturating_sub(TAIL_BYTES) {
            from if from <= self.layout.start => self.layout.start,
            from => self.line_start(from, &mut buffer).unwrap_or(len),
        };
        let mut shapes = Vec::new();
        let walked = self.walk(from..len, &mut buffer, no_numbers, |Record { cells, .. }| {
            shapes.push((cells.len(), cells[cells.len() - 1].text().map_or(0, str::len)));
            Ok(ControlFlow::Continue(()))
        });
        let (Ok(_), Some((cells, length))) = (walked, shapes.pop()) else { return false };
        let telling = shapes.len() >= TELLING_ROWS || length == 0;
        let is_fuller = |&(others, longer): &(usize, usize)| {
            others > cells || others == cells && telling && longer > length
        };
        !shapes.is_empty() && shapes.iter().all(is_fuller)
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
