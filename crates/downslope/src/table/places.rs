//! Where the user finds each row.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A row's address has its number in this many low bits, and above them the index of its part.
const NUMBER_BITS: u32 = 40;

/// The address of number 0 in a part.
pub fn part_address(part: usize) -> u64 {
    (part as u64) << NUMBER_BITS
}

/// A file, or a partition on a cluster.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Part {
    /// Empty if the table has no other part.
    pub name: String,
    /// Whether its numbers are those of lines, rather than of rows.
    pub lines: bool,
}

/// The address of each row. Only breaks in the count take memory.
#[derive(Clone, Debug, Default)]
pub struct Places {
    /// `None` for columns in memory.
    pub parts: Option<Arc<Vec<Part>>>,
    /// Rows from which the numbering starts afresh, each with its address.
    pub jumps: Vec<[u64; 2]>,
}

impl FromIterator<u64> for Places {
    fn from_iter<I: IntoIterator<Item = u64>>(addresses: I) -> Self {
        let mut places = Self::default();
        addresses.into_iter().enumerate().for_each(|(row, address)| places.note(row, address));
        places
    }
}

impl Places {
    /// Records a row's address. Rows come in ascending order.
    #[inline]
    pub fn note(&mut self, row: usize, address: u64) {
        let [from, first] = self.jumps.last().copied().unwrap_or_default();
        if first + (row as u64 - from) != address {
            self.jumps.push([row as u64, address]);
        }
    }

    /// Takes in some `rows` of `other` as those from `first` on, with `base` added to each address.
    pub fn append(&mut self, first: usize, other: &Self, rows: Range<usize>, base: u64) {
        if !rows.is_empty() {
            self.note(first, base + other.address(rows.start));
            for &[row, address] in &other.jumps[other.after(rows.start)..other.after(rows.end - 1)]
            {
                self.note(first + row as usize - rows.start, base + address);
            }
        }
    }

    /// The index of the first jump past `row`.
    fn after(&self, row: usize) -> usize {
        self.jumps.partition_point(|&[from, _]| from <= row as u64)
    }

    pub fn address(&self, row: usize) -> u64 {
        let [from, first] = self.jumps[..self.after(row)].last().copied().unwrap_or_default();
        first + (row as u64 - from)
    }

    pub fn number(&self, row: usize) -> usize {
        (self.address(row) % part_address(1)) as usize
    }

    fn part(&self, row: usize) -> Option<&Part> {
        self.parts.as_ref()?.get((self.address(row) >> NUMBER_BITS) as usize)
    }

    pub fn noun(&self, row: usize) -> &'static str {
        if self.part(row).is_some_and(|part| part.lines) { "line" } else { "row" }
    }

    pub fn of(&self, row: usize) -> String {
        let place = format!("{} {}", self.noun(row), self.number(row));
        match self.part(row).filter(|part| !part.name.is_empty()) {
            Some(part) => format!("{place} of {}", part.name),
            None => place,
        }
    }
}
