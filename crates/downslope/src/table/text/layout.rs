//! Finds the separator and the shape of a table from its first lines.

use std::cmp::Reverse;
use std::ops::Range;

use super::records::{Cell, Records, Separator, no_numbers};
use super::{Attempt, Fault, header, lines};
use crate::table::MAX_COLUMNS;
use crate::table::cell::{is_missing, is_value};

/// In order of preference: a comma is more often part of a cell than a semicolon or a tab is.
const SEPARATORS: [Separator; 6] = [
    Separator::Byte(b'\t'),
    Separator::Byte(b';'),
    Separator::Byte(b'|'),
    Separator::Byte(b','),
    Separator::Spaces,
    Separator::Gaps,
];

/// The shape is taken from this many rows at the end of the head, which are past any preamble.
const SAMPLE_ROWS: usize = 12;

#[derive(Clone, Debug)]
pub struct Layout {
    pub separator: Separator,
    pub names: Vec<String>,
    /// Which columns hold numbers or dates, as far as the first lines show.
    pub value_columns: Vec<bool>,
    /// The offset and the number of the line where the data starts.
    pub start: usize,
    pub line: usize,
    /// Lines that were passed over or might have been read otherwise, each with a remark.
    pub remarks: Vec<(usize, String)>,
    /// The line on which this table starts, if rows of another lie above it.
    pub second_table: Option<usize>,
}

/// A record of the head that is not blank.
pub struct Row<'h> {
    pub text: &'h str,
    /// Without the empty cells at the end.
    pub cells: &'h [&'h str],
    /// With them.
    pub width: usize,
    pub span: Range<usize>,
    pub lines: Range<usize>,
    pub comment: bool,
}

/// What the data rows have in common.
pub struct Shape {
    pub separator: Separator,
    pub width: usize,
    pub value_columns: Vec<bool>,
}

/// How well a separator explains the head. Fields compare in order.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    header_fits: bool,
    regular_rows: usize,
    /// Without a header to go by, how much of the text reads as values.
    explained: usize,
}

impl Layout {
    pub fn find(head: &str, complete: bool, separator: Option<Separator>) -> Attempt<Self> {
        let has = |byte| memchr::memchr(byte, head.as_bytes()).is_some();
        let worth_trying = |candidate: &Separator| match (separator, *candidate) {
            (Some(given), candidate) => candidate == given,
            (_, Separator::Byte(byte)) => has(byte),
            (_, Separator::Gaps) => has(b' ') && head.contains("  "),
            (_, Separator::Spaces) => true,
        };
        let mut best: Option<(Merit, Self)> = None;
        for candidate in SEPARATORS.into_iter().filter(worth_trying) {
            let Some((merit, layout)) = Self::assuming(candidate, head, complete) else { continue };
            let only_values =
                layout.value_columns.len() > 1 && !layout.value_columns.contains(&false);
            let perfect = (merit.header_fits && merit.regular_rows == SAMPLE_ROWS)
                || (only_values
                    && matches!(candidate, Separator::Byte(b'\t' | b';' | b'|'))
                    && merit.regular_rows > 2);
            if best.as_ref().is_none_or(|(best, _)| merit > *best) {
                best = Some((merit, layout));
            }
            if perfect {
                break;
            }
        }
        let problem = match best {
            None => "there is no table in it".to_owned(),
            Some((merit, _))
                if has(0) && (!merit.header_fits || head.bytes().take(2).any(|byte| byte == 0)) =>
            {
                "this is not text in a known encoding; save the table as UTF-8".to_owned()
            }
            Some((_, layout)) if layout.names.len() > MAX_COLUMNS => {
                format!("more columns than the limit of {MAX_COLUMNS}")
            }
            Some((_, Self { second_table: Some(line), .. })) => {
                format!(
                    "line {line} starts a second table; keep one, or start the other's lines with #"
                )
            }
            Some((_, layout)) => return Ok(layout),
        };
        Err(Fault::Told(problem))
    }

    fn assuming(separator: Separator, head: &str, complete: bool) -> Option<(Merit, Self)> {
        let mut texts = Vec::new();
        let rows = split(head, separator, complete, &mut texts);
        let has_value = |row: &&Row| !row.comment && row.cells.iter().any(|cell| is_value(cell));
        let mut sample: Vec<_> = rows.iter().rev().filter(has_value).take(SAMPLE_ROWS).collect();
        let count = |width| sample.iter().filter(|row| row.width == width).count();
        let Some(width) =
            sample.iter().map(|row| row.width).min_by_key(|&width| Reverse(count(width)))
        else {
            let layout = header::without_values(&rows, separator)?;
            let explained = if separator.is_blank() { 1 } else { layout.names.len() };
            return Some((Merit { explained, ..Merit::default() }, layout));
        };
        sample.retain(|row| row.width == width);

        let mut value_columns = vec![false; width];
        let mut explained = 0;
        for (column, holds_values) in value_columns.iter_mut().enumerate() {
            let cells = sample.iter().filter_map(|row| row.cells.get(column));
            let (mut values, mut others) = (0, 0);
            for cell in cells.filter(|cell| !is_missing(cell)) {
                if separator.is_blank() && cell.strip_suffix([',', ';']).is_some_and(is_value) {
                    return None;
                } else if is_value(cell) {
                    values += 1;
                    explained += cell.len() + 1;
                } else {
                    others += 1;
                }
            }
            *holds_values = values > 0 && values >= others;
        }
        let (layout, header_fits) = header::find(&rows, Shape { separator, width, value_columns });
        let explained = if header_fits { 0 } else { explained };
        Some((Merit { header_fits, regular_rows: sample.len(), explained }, layout))
    }

    /// Whether a record of the body is a row of the table.
    #[inline(always)]
    pub fn is_data(&self, line: &str, cells: &[Cell]) -> bool {
        let Cell::Text(first) = cells[0] else { return true };
        if lines::starts_comment(first) {
            // `#7` may be a label.
            return first.len() > 1
                && first[1..].starts_with(char::is_alphanumeric)
                && self.value_columns.first() == Some(&false)
                && cells.len() == self.value_columns.len();
        }
        !cells.iter().all(|cell| cell.is_empty()) && !lines::is_decoration(line)
    }
}

fn split<'h>(
    head: &'h str,
    separator: Separator,
    complete: bool,
    texts: &'h mut Vec<&'h str>,
) -> Vec<Row<'h>> {
    let mut records = Records::new(head, separator, complete);
    records.at = head.len() - head.trim_start_matches('\u{feff}').len();
    let (mut cells, mut rows, mut ranges) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        let (start, line) = (records.at, records.lines + 1);
        cells.clear();
        if start == head.len() || records.read(&mut cells, no_numbers).is_err() {
            break;
        }
        let text = &head[start..records.at];
        let Some(last) = cells.iter().rposition(|cell| !cell.is_empty()) else { continue };
        if !lines::is_decoration(text) {
            let from = texts.len();
            texts.extend(cells[..=last].iter().filter_map(|cell| cell.text()));
            ranges.push(from..texts.len());
            let (span, lines) = (start..records.at, line..records.lines + 1);
            let comment = lines::starts_comment(texts[from]);
            rows.push(Row { text, cells: &[], width: cells.len(), span, lines, comment });
        }
    }
    let texts = &*texts;
    rows.iter_mut().zip(ranges).for_each(|(row, range)| row.cells = &texts[range]);
    // Rows labelled `#1`, `#2` and so on are not comments if the table ends with one.
    let labelled = |row: &Row| row.comment && row.cells[0][1..].starts_with(char::is_alphanumeric);
    if rows.iter().rev().take(SAMPLE_ROWS).filter(|row| labelled(row)).count() * 2
        > rows.len().min(SAMPLE_ROWS)
    {
        rows.iter_mut().filter(|row| labelled(row)).for_each(|row| row.comment = false);
    }
    rows
}
