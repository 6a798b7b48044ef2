//! An even sample of rows that arrive in pieces, in any order and any number.
//!
//! Every row has a random key, and those with the lowest keys are kept, so two samples merge into
//! a sample of both. The rows with a column's least or greatest value are kept too: they are where
//! a model is undefined and a weight is negative, and they show a rare column's only values.

use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::{Store, Whole};
use crate::Table;
use crate::error::{Error, Result, refuse};
use crate::table::cell::Holds;
use crate::table::places::{Part, Places, part_address};
use crate::table::rows::retain;
use crate::table::span::Span;
use crate::table::{Rows, TimeScale};

/// Enough rows to start a fit within a few passes of its end, and to show a model's shape.
const MOST_ROWS: usize = 1 << 16;
const FEWEST_ROWS: usize = 1 << 11;

/// The most values in a partition's sample, which must travel.
const MOST_SENT: usize = 1 << 16;

/// A random sample of a table's rows. Those of its parts [merge](Sample::merge) into one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Sample {
    pub(super) names: Vec<String>,
    pub(in crate::table) spans: Vec<Span>,
    pub(in crate::table) parts: Vec<Part>,
    /// One for each of `parts`, if they are partitions.
    fingerprints: Vec<u64>,
    /// The rows drawn from, and those left out of that count for a missing value.
    seen: usize,
    skipped: usize,
    most: usize,
    /// Every row with a key below this is here.
    share: f64,
    keys: Vec<f64>,
    addresses: Vec<u64>,
    columns: Vec<Vec<f64>>,
}

/// Where the least and the greatest are. None is NaN.
fn extremes(values: &[f64]) -> impl Iterator<Item = usize> {
    // Separate lanes, and no care for NaN, let this vectorise.
    let (mut lows, mut highs) = ([f64::INFINITY; 8], [f64::NEG_INFINITY; 8]);
    let mut widen = |values: &[f64]| {
        for ((low, high), &value) in lows.iter_mut().zip(&mut highs).zip(values) {
            (*low, *high) = (
                if value < *low { value } else { *low },
                if value > *high { value } else { *high },
            );
        }
    };
    let (blocks, tail) = values.as_chunks::<8>();
    blocks.iter().for_each(|block| widen(block));
    widen(tail);
    let ends = [lows.into_iter().reduce(f64::min), highs.into_iter().reduce(f64::max)];
    ends.into_iter().flatten().filter_map(move |end| {
        let first = 8 * blocks.iter().take_while(|block| !block.contains(&end)).count();
        Some(first + values[first..].iter().position(|&value| value == end)?)
    })
}

impl Sample {
    pub(in crate::table) fn new(names: Vec<String>, most: usize) -> Self {
        Self {
            spans: vec![Span::Unknown; names.len()],
            columns: vec![Vec::new(); names.len()],
            most: most.clamp(FEWEST_ROWS, MOST_ROWS),
            names,
            parts: Vec::new(),
            fingerprints: Vec::new(),
            seen: 0,
            skipped: 0,
            share: 1.0,
            keys: Vec::new(),
            addresses: Vec::new(),
        }
    }

    /// Draws from these columns of one partition, which messages call `name`.
    pub(crate) fn of(table: &Table, names: &[String], name: &str) -> Result<Self> {
        let used = table.places_of(names)?;
        let mut rows = table.all_rows(&used)?;
        // The unit of dates is chosen only once all are known.
        let scales: Vec<_> = rows.time_scales.iter().map(TimeScale::in_seconds).collect();
        if !scales.is_empty() {
            rows = table.all_rows_on(&used, &scales)?;
        }
        let mut sample = Self::new(names.to_vec(), MOST_SENT / names.len().max(2));
        for ((span, values), &index) in sample.spans.iter_mut().zip(&rows.columns).zip(&used) {
            let start = scales.iter().find_map(|scale| scale.start_of(&table.names()[index]));
            *span = Span::of(values, start.map_or(Holds::Numbers, Holds::Moments));
        }
        rows.close_gaps(names)?;
        sample.parts.push(Part { name: name.into(), lines: rows.numbering().0 == "line" });
        sample.fingerprints.push(rows.fingerprint(names));
        sample.add(&rows);
        sample.thin();
        Ok(sample)
    }

    /// The number of rows that this is a sample of.
    pub fn rows(&self) -> usize {
        self.seen
    }

    /// Draws from further rows, none of which lacks a value.
    pub(in crate::table) fn add(&mut self, rows: &Rows) {
        let ends = rows.columns.iter().flat_map(|column| [column.first(), column.last()]).flatten();
        let seed =
            ends.fold(self.seen as u64, |seed, end| Rng::with_seed(seed ^ end.to_bits()).u64(..));
        let mut random = Rng::with_seed(seed);
        let pinned = rows.columns.iter().flat_map(|column| extremes(column));
        let mut picks: Vec<(usize, f64)> = pinned.map(|row| (row, 1.0)).collect();
        // Of many rows, few can stay. The gaps between those are geometric, so the rest cost nothing.
        if rows.len() > 2 * self.most {
            self.share = self.share.min(2.0 * self.most as f64 / rows.len() as f64);
        }
        let gap = |random: &mut Rng| ((1.0 - random.f64()).ln() / (-self.share).ln_1p()) as usize;
        let mut row = gap(&mut random);
        while row < rows.len() {
            picks.push((row, self.share * random.f64()));
            row += 1 + gap(&mut random);
        }
        picks.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        picks.dedup_by_key(|pick| pick.0);
        for (kept, column) in self.columns.iter_mut().zip(&rows.columns) {
            kept.extend(picks.iter().map(|&(row, _)| column[row]));
        }
        self.keys.extend(picks.iter().map(|&(_, key)| key));
        self.addresses.extend(picks.iter().map(|&(row, _)| rows.places.address(row)));
        (self.seen, self.skipped) = (self.seen + rows.len(), self.skipped + rows.skipped);
        if self.keys.len() > 2 * self.most {
            self.thin();
        }
    }

    /// The sample of this one's rows and then of those of `later`.
    pub fn merge(mut self, mut later: Self) -> Result<Self> {
        if self.names != later.names {
            refuse!("samples of different columns cannot be merged");
        }
        for (slot, values) in later.columns.iter_mut().enumerate() {
            self.spans[slot].join(later.spans[slot], values, &self.names[slot]).map_err(
                |error| {
                    let name = later.parts.first().map_or("", |part| &part.name);
                    Error::Input(format!("from {name} on, {error}"))
                },
            )?;
            self.columns[slot].append(values);
        }
        let base = part_address(self.parts.len());
        self.addresses.extend(later.addresses.iter().map(|address| base + address));
        self.keys.extend(later.keys);
        self.parts.extend(later.parts);
        self.fingerprints.extend(later.fingerprints);
        (self.seen, self.skipped) = (self.seen + later.seen, self.skipped + later.skipped);
        self.share = self.share.min(later.share);
        self.thin();
        Ok(self)
    }

    fn thin(&mut self) {
        if self.keys.len() > self.most {
            let cut = *self.keys.clone().select_nth_unstable_by(self.most, f64::total_cmp).1;
            self.share = self.share.min(cut);
        }
        let mut keep: Vec<bool> = self.keys.iter().map(|&key| key < self.share).collect();
        self.columns.iter().flat_map(|column| extremes(column)).for_each(|row| keep[row] = true);
        self.columns.iter_mut().chain([&mut self.keys]).for_each(|values| retain(values, &keep));
        retain(&mut self.addresses, &keep);
    }

    /// The name and the fingerprint of each partition.
    pub(crate) fn census(&self) -> impl Iterator<Item = (String, u64)> {
        self.parts.iter().map(|part| part.name.clone()).zip(self.fingerprints.iter().copied())
    }

    /// A sample that happens to hold every row is an ordinary table, with no need of a `store`.
    pub(in crate::table) fn into_rows(
        mut self,
        store: impl FnOnce(&Self) -> Store,
    ) -> Result<Rows<'static>> {
        self.thin();
        let len = self.keys.len();
        let whole = (len < self.seen).then(|| Whole { len: self.seen, store: store(&self) });
        let places =
            Places { parts: Some(self.parts.into()), ..self.addresses.into_iter().collect() };
        let columns = self.columns.into_iter().map(Into::into).collect();
        let mut rows =
            Rows { columns, len, places, whole, skipped: self.skipped, ..Rows::default() };
        rows.scale_dates(&self.names, &self.spans, None)?;
        Ok(rows)
    }
}
