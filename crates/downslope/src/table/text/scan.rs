//! Parses the body of a text table on all cores, in one pass.
//!
//! Each stretch is parsed on the guess that its first line starts a record. Stretches are joined
//! in order, and one whose guess proves wrong (a quoted cell hid a line end) is parsed again.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use downslope_kernel::threads;

use super::column::Column;
use super::lines::is_summary;
use super::records::Cell;
use super::{Attempt, Fault, Record, Text};
use crate::table::Parsed;
use crate::table::cell::{Holds, is_missing, quote};
use crate::table::labels::Grouper;
use crate::table::rows::Places;

/// Bytes in a stretch: few enough to stay in cache between reading and parsing.
const STRETCH: usize = 1 << 18;

/// A row labelled as a total is refused if it is among this many last rows.
const FOOTER_ROWS: usize = 4;

struct Scan<'t> {
    text: &'t Text,
    columns: Vec<Column<'t>>,
    by: Option<usize>,
}

/// The rows of one stretch, or of several joined.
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

/// Joins pieces in order, whatever order they arrive in.
struct Joiner {
    whole: Attempt<Piece>,
    next: usize,
    waiting: BTreeMap<usize, (Range<usize>, Attempt<Piece>)>,
}

pub fn scan(text: &Text, used: &[usize], by: Option<usize>) -> Attempt<Parsed> {
    let columns = used.iter().map(|&index| Column::new(text, index)).collect::<Attempt<_>>()?;
    let scan = Scan { text, columns, by };
    let (start, len) = (text.layout.start, text.content.len());
    let whole = Piece {
        columns: vec![Vec::new(); used.len()],
        places: Places::new(text.noun),
        end: start,
        lines: text.layout.line,
        ..Piece::default()
    };
    let joiner = Mutex::new(Joiner { whole: Ok(whole), next: 0, waiting: BTreeMap::new() });
    let failed = AtomicBool::new(false);
    threads::map((start..len).step_by(STRETCH).enumerate(), Vec::new, |buffer, (index, from)| {
        if failed.load(Ordering::Relaxed) {
            return;
        }
        let guess = if index == 0 { Some(from) } else { text.line_start(from, buffer) };
        let stretch = guess.unwrap_or(from + STRETCH)..from + STRETCH;
        let piece = scan.parse(stretch.clone(), buffer);
        let mut joiner = joiner.lock().unwrap_or_else(PoisonError::into_inner);
        joiner.waiting.insert(index, (stretch, piece));
        joiner.join_ready(&scan, buffer);
        failed.store(joiner.whole.is_err(), Ordering::Relaxed);
    });
    scan.finish(joiner.into_inner().unwrap_or_else(PoisonError::into_inner).whole?)
}

impl Joiner {
    fn join_ready(&mut self, scan: &Scan, buffer: &mut Vec<u8>) {
        while let Ok(whole) = &mut self.whole
            && let Some((stretch, mut piece)) = self.waiting.remove(&self.next)
        {
            self.next += 1;
            if stretch.start != whole.end {
                piece = scan.parse(whole.end..stretch.end, buffer);
            }
            match piece {
                Ok(piece) => whole.append(piece, scan.text.content.len()),
                Err(fault) => self.whole = Err(fault.placed(scan.text.noun, whole.lines)),
            }
        }
    }
}

impl Piece {
    fn append(&mut self, piece: Self, file_size: usize) {
        for (column, values) in self.columns.iter_mut().zip(piece.columns) {
            if column.is_empty() {
                *column = values;
                // Pages reserved and never touched cost nothing, whereas growing copies.
                let stretches_left = (file_size - piece.end).div_ceil(STRETCH);
                let _ = column.try_reserve(piece.rows * stretches_left * 9 / 8);
            } else {
                column.extend(values);
            }
        }
        self.groups.append(piece.groups);
        self.places.append(&piece.places, self.rows..self.rows + piece.rows, self.lines);
        if self.summary.is_none() {
            self.summary = piece.summary.map(|(row, label)| (self.rows + row, label));
        }
        self.rows += piece.rows;
        self.lines += piece.lines;
        self.end = piece.end;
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
        piece.places.note(piece.rows, lines);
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

    fn finish(&self, whole: Piece) -> Attempt<Parsed> {
        let Piece { columns, groups, rows, places, summary, .. } = whole;
        if let Some((row, label)) = summary.filter(|&(row, _)| row > 1 && row + FOOTER_ROWS >= rows)
        {
            return Err(Fault::Told(format!(
                "{}: {label} looks like a summary of the rows above; delete it, or rename it if it is data",
                places.of(row)
            )));
        }
        let (noun, remarks) = (self.text.noun, &self.text.layout.remarks);
        Ok(Parsed {
            columns: columns
                .into_iter()
                .zip(self.columns.iter().map(|column| column.holds))
                .collect(),
            groups: self.by.map(|_| groups.finish()),
            len: rows,
            places,
            notes: remarks.iter().map(|(line, remark)| format!("{noun} {line} {remark}")).collect(),
        })
    }
}
