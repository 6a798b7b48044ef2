//! Parses the body of a text table on all cores, in one pass.
//!
//! Each stretch is parsed on the guess that its first line starts a record. Stretches are handed
//! over in order, and one whose guess proves wrong (a quoted cell hid a line end) is parsed again.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::{Mutex, PoisonError};

use downslope_kernel::threads;

use super::column::Column;
use super::layout::Layout;
use super::lines::is_summary;
use super::records::Cell;
use super::{Attempt, Fault, Precedent, Record, Text};
use crate::table::cell::{Holds, is_missing, quote};
use crate::table::file::{Batch, Sink};
use crate::table::labels::Grouper;
use crate::table::places::Places;

/// Bytes in a stretch: few enough to stay in cache between reading and parsing.
const STRETCH: usize = 1 << 18;

/// Stretches for each thread between pauses, which bound how far any runs ahead of the slowest.
const ROUND: usize = 32;

/// A row labelled as a total is refused if it is among this many last rows.
const FOOTER_ROWS: usize = 4;

struct Scan<'t> {
    text: &'t Text,
    columns: Vec<Column<'t>>,
    by: Option<usize>,
}

/// The rows of one stretch.
#[derive(Default)]
struct Piece {
    columns: Vec<Vec<f64>>,
    groups: Grouper,
    rows: usize,
    places: Places,
    /// The first row that is labelled as a total, and its label.
    summary: Option<(usize, String)>,
    /// Where the next piece must start, and the lines before that.
    end: usize,
    lines: usize,
}

/// How much of a text has been handed over.
pub struct Position {
    /// Where the next record starts, and its line.
    pub offset: usize,
    line: usize,
    rows: usize,
    /// The first row that is labelled as a total, and its place and label.
    summary: Option<(usize, String)>,
}

impl Position {
    pub fn first(layout: &Layout) -> Self {
        Self { offset: layout.start, line: layout.line, rows: 0, summary: None }
    }
}

/// Hands over pieces in order, whatever order they arrive in.
struct Joiner<'j> {
    position: &'j mut Position,
    sink: Sink<'j>,
    outcome: Attempt<()>,
    next: usize,
    waiting: BTreeMap<usize, (Range<usize>, Attempt<Piece>)>,
}

/// Goes on from `position` to the end, or to a fault.
pub fn scan(
    text: &Text,
    (used, by): (&[usize], Option<usize>),
    precedent: Precedent,
    position: &mut Position,
    sink: Sink,
) -> Attempt<()> {
    let columns =
        used.iter().map(|&index| Column::new(text, index, precedent)).collect::<Attempt<_>>()?;
    let scan = Scan { text, columns, by };
    let (start, len) = (position.offset, text.content.len());
    let stretches = (len - start).div_ceil(STRETCH);
    let round = if stretches > ROUND { ROUND * threads::count() } else { ROUND };
    let joiner = Joiner { position, sink, outcome: Ok(()), next: 0, waiting: BTreeMap::new() };
    let joiner = Mutex::new(joiner);
    let lock = || joiner.lock().unwrap_or_else(PoisonError::into_inner);
    for first in (0..stretches).step_by(round) {
        threads::map(first..stretches.min(first + round), Vec::new, |buffer, index| {
            let from = start + index * STRETCH;
            let guess = if index == 0 { Some(from) } else { text.line_start(from, buffer) };
            let stretch = guess.unwrap_or(from + STRETCH)..from + STRETCH;
            let piece = scan.parse(stretch.clone(), buffer);
            let mut joiner = lock();
            joiner.waiting.insert(index, (stretch, piece));
            joiner.join_ready(&scan, buffer);
        });
        lock().outcome.clone()?;
    }
    match &*lock().position {
        Position { summary: Some((row @ 2.., label)), rows, .. } if row + FOOTER_ROWS >= *rows => {
            Err(Fault::Told(format!(
                "{label} looks like a summary of the rows above; delete it, or rename it if it is data"
            )))
        }
        _ => Ok(()),
    }
}

impl Joiner<'_> {
    fn join_ready(&mut self, scan: &Scan, buffer: &mut Vec<u8>) {
        while self.outcome.is_ok()
            && let Some((stretch, mut piece)) = self.waiting.remove(&self.next)
        {
            self.next += 1;
            if stretch.start != self.position.offset {
                piece = scan.parse(self.position.offset..stretch.end, buffer);
            }
            let piece = piece.map_err(|fault| fault.placed(scan.text.noun, self.position.line));
            self.outcome = piece.and_then(|piece| self.hand_over(scan, piece));
        }
    }

    fn hand_over(&mut self, scan: &Scan, piece: Piece) -> Attempt<()> {
        let Piece { columns, groups, rows, places, summary, end, lines } = piece;
        let (at, text) = (&mut *self.position, scan.text);
        if let (None, Some((row, label))) = (&at.summary, summary) {
            let line = at.line + places.number(row);
            at.summary = Some((at.rows + row, format!("{} {line}: {label}", text.noun)));
        }
        let batch = Batch {
            columns: columns.into_iter().zip(scan.columns.iter().map(|c| c.holds)).collect(),
            groups: scan.by.map(|_| groups.finish()),
            len: rows,
            places,
            base: at.line,
            done: end as f64 / text.content.len() as f64,
        };
        (at.offset, at.line, at.rows) = (end, at.line + lines, at.rows + rows);
        (self.sink)(batch).map_err(|error| Fault::Told(error.to_string()))
    }
}

impl Scan<'_> {
    fn parse(&self, stretch: Range<usize>, buffer: &mut Vec<u8>) -> Attempt<Piece> {
        // A column that also groups the rows must keep its text.
        let mut quick = vec![None; self.text.layout.names.len()];
        for column in &self.columns {
            if column.holds == Holds::Numbers && Some(column.index) != self.by {
                quick[column.index] = Some(column);
            }
        }
        let number = |index: usize, bytes: &[u8]| (*quick.get(index)?)?.leading_number(bytes);
        let mut piece = Piece { columns: vec![Vec::new(); self.columns.len()], ..Piece::default() };
        let walked = self.text.walk(stretch, buffer, number, |record| {
            self.add(&mut piece, record).map(ControlFlow::Continue)
        })?;
        (piece.end, piece.lines) = walked;
        Ok(piece)
    }

    #[inline(always)]
    fn add(&self, piece: &mut Piece, Record { cells, lines }: Record) -> Attempt<()> {
        if cells.len() != self.text.layout.names.len() {
            self.check_width(cells, lines)?;
        }
        for (values, column) in piece.columns.iter_mut().zip(&self.columns) {
            values.push(column.value(cells.get(column.index), lines)?);
        }
        if let Some(by) = self.by {
            match cells.get(by).and_then(|cell| cell.text()).filter(|label| !is_missing(label)) {
                Some(label) if label.contains('"') => {
                    piece.groups.push(&label.replace("\"\"", "\""))
                }
                label => piece.groups.push(label.unwrap_or("")),
            }
        }
        if let Some(Cell::Text(label)) = cells.iter().find(|cell| !cell.is_empty())
            && piece.summary.is_none()
            && is_summary(label)
        {
            piece.summary = Some((piece.rows, quote(label)));
        }
        piece.places.note(piece.rows, lines as u64);
        piece.rows += 1;
        Ok(())
    }

    /// Empty cells at the end of a row may be added or left off, unless blanks separate cells.
    #[cold]
    fn check_width(&self, cells: &[Cell], lines: usize) -> Attempt<()> {
        let (layout, found) = (&self.text.layout, cells.len());
        let width = layout.names.len();
        let advice = match cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            true => "put quotes round a cell that holds the separator",
            false if found < width && layout.separator.is_blank() => "write NA for a missing value",
            false => return Ok(()),
        };
        let plural = if found == 1 { "" } else { "s" };
        Err(Fault::After(
            lines,
            format!(": {found} cell{plural} in a table of {width} columns; {advice}"),
        ))
    }
}
