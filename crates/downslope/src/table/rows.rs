//! The numbers taken from a table, and where each row came from.

use std::borrow::Cow;

use downslope_kernel::threads;

use super::large::Whole;
use super::places::Places;
use super::span::Span;
use super::{Labels, TimeScale};
use crate::error::{Result, refuse};

/// Values that one thread scans at a time. Fewer are not worth waking another for.
const SCAN_BLOCK: usize = 1 << 18;

/// The used columns of a table, all of one length.
#[derive(Clone, Debug, Default)]
pub struct Rows<'a> {
    /// The numbers, in the order that the columns were asked for.
    pub columns: Vec<Cow<'a, [f64]>>,
    /// The group of each row, if a column was named for that.
    pub groups: Option<Labels>,
    /// How many rows were left out for a missing value.
    pub skipped: usize,
    /// What a reader of the result should know, such as the unit and origin of dates.
    pub notes: Vec<String>,
    /// How each column of dates or times became numbers.
    pub time_scales: Vec<TimeScale>,
    pub(super) len: usize,
    pub(super) places: Places,
    /// The rows left out, as indices among all rows, ascending.
    pub(super) dropped: Vec<usize>,
    /// What these rows are a sample of, if they are one.
    pub(crate) whole: Option<Whole>,
}

impl Rows<'_> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether these rows are only a sample of a table that is too large to hold.
    pub fn is_sample(&self) -> bool {
        self.whole.is_some()
    }

    /// The number of rows in the whole table, which is more than [`Rows::len`] for a sample.
    pub fn whole_len(&self) -> usize {
        self.whole.as_ref().map_or(self.len, |whole| whole.len)
    }

    /// Where the user finds a row: `line 17` in a file, `line 17 of b.csv` among several,
    /// or `row 16` (from 0) in memory.
    pub fn place(&self, row: usize) -> String {
        let original = self.dropped.iter().fold(row, |row, &gap| row + usize::from(gap <= row));
        self.places.of(original)
    }

    /// Each row's index among all the rows, those left out included.
    pub fn originals(&self) -> impl Iterator<Item = usize> {
        let mut gaps = self.dropped.iter().peekable();
        (0..self.len + self.dropped.len()).filter(move |row| gaps.next_if_eq(&row).is_none())
    }

    /// Whether the rows come from several files or partitions.
    pub fn is_joined(&self) -> bool {
        self.places.parts.as_ref().is_some_and(|parts| parts.len() > 1)
    }

    /// A noun, and each row's number under it: that of [`Rows::place`], or in a joined table, where
    /// lines would repeat, its index among all the rows.
    pub fn numbering(&self) -> (&'static str, impl Iterator<Item = usize>) {
        let number = |row| if self.is_joined() { row } else { self.places.number(row) };
        (if self.is_joined() { "row" } else { self.places.noun(0) }, self.originals().map(number))
    }

    pub(super) fn add_scale(&mut self, scale: TimeScale) {
        self.notes.push(scale.to_string());
        self.time_scales.push(scale);
    }

    /// Gives a scale to each column that holds seconds from its span's start.
    pub(super) fn scale_dates(
        &mut self,
        names: &[String],
        spans: &[Span],
        earlier: Option<&[TimeScale]>,
    ) -> Result<()> {
        for (slot, (name, span)) in names.iter().zip(spans).enumerate() {
            if let Some(scale) = span.scale(name, self.columns[slot].to_mut(), earlier)? {
                self.add_scale(scale);
            }
        }
        Ok(())
    }

    /// A number that changes with the values, but not with the order of the rows. Those of a
    /// table's parts add up to its own. Dates are left out, as their values depend on the scale.
    pub(crate) fn fingerprint(&self, names: &[String]) -> u64 {
        let is_date = |name| self.time_scales.iter().any(|scale| scale.start_of(name).is_some());
        // Without the shift, the sum would miss two changes of sign.
        let mixed = |value: &f64| value.to_bits() ^ (value.to_bits() >> 29);
        let sum = |slot: usize| self.columns[slot].iter().map(mixed).fold(0, u64::wrapping_add);
        let columns = (0..self.columns.len()).filter(|&slot| !is_date(&names[slot]));
        columns
            .map(|slot| sum(slot).wrapping_mul(2 * slot as u64 + 1))
            .fold(self.len as u64, u64::wrapping_add)
    }

    /// Whether any value is missing. Refuses an infinity.
    pub(super) fn has_gaps<'n>(&self, name: impl Fn(usize) -> &'n str) -> Result<bool> {
        let mut gaps = false;
        for (index, column) in self.columns.iter().enumerate().filter(|(_, c)| !all_finite(c)) {
            if let Some(row) = column.iter().position(|value| value.is_infinite()) {
                refuse!("{}, column {:?}: the value is infinite", self.place(row), name(index));
            }
            gaps = true;
        }
        Ok(gaps)
    }

    /// Leaves out each row that lacks a value or a label.
    pub(super) fn drop_gaps(&mut self) {
        let mut keep = match &self.groups {
            Some(groups) => groups.of_row.iter().map(|&group| group != Labels::MISSING).collect(),
            None => vec![true; self.len],
        };
        for column in &self.columns {
            keep.iter_mut().zip(column.iter()).for_each(|(keep, value)| *keep &= !value.is_nan());
        }
        for column in &mut self.columns {
            retain(column.to_mut(), &keep);
        }
        if let Some(groups) = &mut self.groups {
            retain(&mut groups.of_row, &keep);
        }
        self.dropped = (0..self.len).filter(|&row| !keep[row]).collect();
        self.skipped = self.dropped.len();
        self.len -= self.skipped;
    }

    /// Leaves out each row that lacks a value, and keeps only the places of the others.
    pub(super) fn close_gaps(&mut self, names: &[String]) -> Result<()> {
        if self.has_gaps(|slot| &names[slot])? {
            self.drop_gaps();
            let left: Places = self.originals().map(|row| self.places.address(row)).collect();
            (self.places.jumps, self.dropped) = (left.jumps, Vec::new());
        }
        Ok(())
    }
}

pub(super) fn retain<T>(values: &mut Vec<T>, keep: &[bool]) {
    let mut keep = keep.iter();
    values.retain(|_| keep.next() == Some(&true));
}

fn all_finite(values: &[f64]) -> bool {
    // Zero times a value is NaN unless the value is finite, and separate sums vectorise.
    let scan = |values: &[f64]| {
        let (blocks, tail) = values.as_chunks::<16>();
        let mut sums = [0.0; 16];
        for block in blocks {
            sums.iter_mut().zip(block).for_each(|(sum, value)| *sum += value * 0.0);
        }
        sums.iter().chain(tail).all(|value| value.is_finite())
    };
    if values.len() <= SCAN_BLOCK {
        return scan(values);
    }
    threads::map(values.chunks(SCAN_BLOCK), || (), |(), block| scan(block)).iter().all(|&ok| ok)
}
