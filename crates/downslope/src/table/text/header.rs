//! Sorts the lines above the data into preamble, header and units.
//!
//! A line that might be data with a slip in it stays data, so that the slip is reported.

use super::layout::{Layout, Row, Shape};
use super::lines::is_unit;
use super::records::{Records, Separator, no_numbers};
use crate::table::MAX_COLUMNS;
use crate::table::cell::{is_missing, is_value, quote};

/// Where a table starts among the rows of the head.
struct Start {
    /// The table's first row, and the first that may be data. They differ if it has a header.
    top: usize,
    body: usize,
    names: Vec<String>,
    remarks: Vec<(usize, String)>,
}

/// The layout, and whether it has a header that bears out the separator.
pub fn find(rows: &[Row], shape: Shape) -> (Layout, bool) {
    let sound = rows.iter().position(|row| shape.is_sound(row));
    let has_value = |row: &Row| shape.count(row.cells, is_value) > 0;
    let first = sound.or_else(|| rows.iter().position(has_value)).unwrap_or(0);
    let Start { top, body, names, remarks } =
        under_header(rows, first, &shape).unwrap_or_else(|| without_header(rows, first, &shape));
    let header = (body > top).then(|| &rows[top]);

    let regular = rows[first..].iter().filter(|row| row.width == shape.width);
    let filled = regular.map(|row| row.cells.len()).max().unwrap_or(shape.width);
    let header_width = header.map_or(0, |row| row.width).max(names.len());
    let fits = header.is_some_and(|header| match header_width {
        _ if header_width < filled || names.iter().all(|name| is_prose(name)) => false,
        _ if names.iter().any(|name| is_value(name)) => false,
        // One word over `1,5` and `2,7` names a column of decimals. Over `1,0.5` it is a title.
        1 => {
            let sound =
                |row: &Row| row.comment || is_value(row.cells[0]) || is_missing(row.cells[0]);
            !header.text.trim().contains([' ', ',', ';', '|']) && rows[body..].iter().all(sound)
        }
        _ => rows[body.min(first)..first].iter().all(|row| row.comment || row.cells.len() > 1),
    });
    let width = match names.len() {
        0 => filled,
        named if shape.separator.is_blank() => named,
        named => named.max(header_width.min(filled)),
    };
    let (start, line) = match header {
        Some(_) => (rows[body - 1].span.end, rows[body - 1].lines.end),
        None => (rows[top].span.start, rows[top].lines.start),
    };
    let is_data = |row: &Row| {
        !row.comment && row.cells.len() > 1 && row.cells.iter().all(|cell| is_value(cell))
    };
    let follows_another = rows[..top].windows(2).any(|pair| pair.iter().all(is_data));
    let layout = Layout {
        separator: shape.separator,
        names: tidy(&names, width),
        value_columns: shape.value_columns,
        start,
        line,
        remarks,
        second_table: follows_another.then_some(rows[top].lines.start),
    };
    (layout, fits)
}

fn under_header(rows: &[Row], first: usize, shape: &Shape) -> Option<Start> {
    let (top, names) = shape.header(&rows[..first], &rows[first], false)?;
    let between = rows[top + 1..first].iter();
    let units = between.take_while(|row| row.comment || shape.is_units(row.cells));
    let remark =
        |row: &Row| (row.lines.start, format!("was read as units: {}", quote(row.text.trim())));
    let remarks = units.clone().filter(|row| !row.comment).map(remark).collect();
    Some(Start { top, body: top + 1 + units.count(), names, remarks })
}

/// With no plain header, the names may yet be numbers, or stand in a comment.
fn without_header(rows: &[Row], first: usize, shape: &Shape) -> Start {
    let title = rows[..first].iter().rposition(|row| shape.is_title(row));
    let top = (title.map_or(0, |title| title + 1)..first)
        .find(|&row| !rows[row].comment)
        .unwrap_or(first);
    if shape.has_numbers_as_names(&rows[top]) {
        let names = rows[top].cells.iter().map(|&name| name.to_owned()).collect();
        let remarks = vec![(rows[top].lines.start, "was read as the header".to_owned())];
        return Start { top, body: top + 1, names, remarks };
    }
    let names = shape.header(&rows[..top], &rows[first], true).map(|(_, names)| names);
    Start { top, body: top, names: names.unwrap_or_default(), remarks: Vec::new() }
}

/// With no value in sight, the first row is the header.
pub fn without_values(rows: &[Row], separator: Separator) -> Option<Layout> {
    let mut plain = rows.iter().filter(|row| !row.comment);
    let row = plain.clone().find(|row| row.cells.len() > 1).or_else(|| plain.next())?;
    Some(Layout {
        separator,
        names: tidy(row.cells, row.cells.len()),
        value_columns: vec![false; row.width],
        start: row.span.end,
        line: row.lines.end,
        remarks: Vec::new(),
        second_table: None,
    })
}

fn tidy(names: &[impl AsRef<str>], width: usize) -> Vec<String> {
    let name = |column: usize| match names.get(column).map(AsRef::as_ref) {
        None | Some("") => format!("${}", column + 1),
        Some(name) => {
            let parts = name.split(char::is_control).map(str::trim).filter(|part| !part.is_empty());
            parts.collect::<Vec<_>>().join(" ").replace("\"\"", "\"")
        }
    };
    // One too many is enough to have the table refused.
    (0..width.min(MAX_COLUMNS + 1)).map(name).collect()
}

/// Whether a cell could be a name, rather than a value, a missing mark or a mistyped number.
fn is_word(cell: &str) -> bool {
    let wordy = |c: char| c.is_alphabetic() || "([{_$%°'\"@∆".contains(c);
    let infinite = ["inf", "infinity"].iter().any(|word| cell.eq_ignore_ascii_case(word));
    (cell.starts_with(wordy) || is_unit(cell) && cell.len() > 1)
        && !infinite
        && !is_missing(cell)
        && !is_value(cell)
}

fn is_prose(cell: &str) -> bool {
    cell.split_whitespace().count() > 2
}

impl Shape {
    /// How many cells in the columns of values pass `test`.
    fn count<S: AsRef<str>>(&self, cells: &[S], test: impl Fn(&str) -> bool) -> usize {
        cells
            .iter()
            .zip(&self.value_columns)
            .filter(|&(cell, &is)| is && test(cell.as_ref()))
            .count()
    }

    fn values(&self) -> usize {
        self.value_columns.iter().filter(|&&is| is).count()
    }

    /// Whether a row is data beyond doubt.
    fn is_sound(&self, row: &Row) -> bool {
        !row.comment
            && row.width == self.width
            && self.count(row.cells, is_value) >= self.values().clamp(1, 2)
            && self.count(row.cells, |cell| !is_value(cell) && !is_missing(cell)) == 0
    }

    fn is_title(&self, row: &Row) -> bool {
        let other_shape = row.width != self.width || (row.cells.len() == 1 && self.width > 1);
        let first = row.cells[0];
        !row.comment
            && other_shape
            && !is_value(first)
            && !is_missing(first)
            && (!self.value_columns[0] && self.count(row.cells, is_value) == 0
                || self.value_columns[0]
                    && (row.width < self.width || !self.separator.is_blank() || is_word(first)))
    }

    fn is_units(&self, cells: &[impl AsRef<str>]) -> bool {
        let strays = self.count(cells, |cell| !(cell.is_empty() || is_word(cell) || is_unit(cell)));
        let filled = self.count(cells, |cell| !cell.is_empty());
        // A lone `V` or `T` is as likely a name.
        let telling =
            self.count(cells, |cell| is_unit(cell) && !(cell.len() == 1 && is_word(cell)));
        strays == 0 && filled > 0 && (3 * telling >= filled || self.count(cells, is_unit) == filled)
    }

    /// The nearest row of names among the plain rows or the comments `above` the data.
    fn header(&self, above: &[Row], data: &Row, comments: bool) -> Option<(usize, Vec<String>)> {
        let names = |index: usize| {
            let row = above.get(index).filter(|row| row.comment == comments)?;
            Some((index, self.names(row, data)?))
        };
        let filled = |names: &[String]| names.iter().filter(|name| !name.is_empty()).count();
        let mut found = (0..above.len()).rev().find_map(names)?;
        while let Some(upper) = found.0.checked_sub(1).and_then(names) {
            let (row, lower) = (&above[found.0], &found.1);
            let adjacent = above[upper.0].lines.end == row.lines.start;
            let repeats = |cell: &str| Some(cell) == lower.last().map(String::as_str);
            // A lone word, or the same in every column of values, is more likely a failed reading.
            let lone = filled(lower) == 1 && filled(&upper.1) > 1;
            let failed = !comments && (lone || self.count(lower, repeats) == self.values());
            if !adjacent || filled(&upper.1) < filled(lower) || !(self.is_units(lower) || failed) {
                break;
            }
            found = upper;
        }
        Some(found)
    }

    /// The names in a row, if it could be the header.
    fn names(&self, row: &Row, data: &Row) -> Option<Vec<String>> {
        let mut names: Vec<String> = row.cells.iter().map(|&cell| cell.to_owned()).collect();
        let blank = self.separator.is_blank();
        if row.comment || names[0] == "%" {
            names[0] = names[0].trim_start_matches(['#', '%', ' ']).to_owned();
        }
        if blank && names.len() > self.width {
            names = self.regroup(row, names);
        }
        // R gives no name to its column of quoted row names.
        if names.len() + 1 == self.width
            && row.width < self.width
            && data.text.starts_with('"')
            && row.text.starts_with('"')
            && !data.text.trim_end().ends_with('"')
        {
            names.insert(0, String::new());
        }
        let wide_enough = match blank || row.comment {
            true => names.len() == self.width,
            // Data that is wider than its header is a fault to report, unless that is a title.
            false => {
                names.len() >= data.cells.len()
                    || names.len() > 1 && !names.iter().any(|name| is_prose(name))
            }
        };
        let words = self.count(&names, is_word);
        let others = self.count(&names, |name| !name.is_empty()) - words;
        // Among several words, a name such as `450nm` or `#` is no slip.
        let odd_names = words > others
            && self.count(&names, |name| is_value(name) || (is_missing(name) && !name.is_empty()))
                == 0;
        (wide_enough && words > 0 && (others == 0 || odd_names)).then_some(names)
    }

    /// Makes one name of `Time (s)` or `Body mass`, and drops a lead-in such as `Data:`.
    fn regroup(&self, row: &Row, words: Vec<String>) -> Vec<String> {
        let lead_in = words[0].is_empty() || words[0].ends_with(':');
        let mut names: Vec<String> = Vec::new();
        for word in words.into_iter().skip(lead_in.into()) {
            match names.last_mut() {
                Some(name) if word.starts_with(['(', '[']) && !name.ends_with([')', ']']) => {
                    *name += &format!(" {word}")
                }
                _ => names.push(word),
            }
        }
        let mut cells = Vec::new();
        let mut spaced =
            Records::new(row.text.trim_start_matches(['#', ' ']), Separator::Gaps, true);
        if names.len() != self.width && spaced.read(&mut cells, no_numbers).is_ok() {
            return cells.iter().filter_map(|cell| cell.text()).map(String::from).collect();
        }
        names
    }

    /// Whether a row is a header such as `time,signal,450`, `time,0.1,1,10` or pandas' `,0,1`.
    fn has_numbers_as_names(&self, row: &Row) -> bool {
        let lettered =
            |cell: &str| cell.contains(char::is_alphabetic) && !is_value(cell) && !is_missing(cell);
        let mostly_words = self.count(row.cells, lettered) > self.count(row.cells, is_value).max(1);
        let (first, rest) = (row.cells[0], &row.cells[1..]);
        let numbers: Option<Vec<f64>> = rest.iter().map(|cell| cell.parse().ok()).collect();
        let is_series = |numbers: Vec<f64>| {
            let is_round =
                |cell: &&str| !cell.contains('.') || cell.trim_matches(['0', '.']).len() <= 3;
            let counts = numbers.iter().zip(0..).all(|(&number, index)| number == f64::from(index));
            let rises =
                numbers.is_sorted_by(|a, b| a < b) && (rest.len() > 4 || rest.iter().all(is_round));
            if first.is_empty() { counts } else { is_word(first) && rises }
        };
        row.width == self.width
            && (mostly_words
                || (self.value_columns[0] && rest.len() > 1 && numbers.is_some_and(is_series)))
    }
}
