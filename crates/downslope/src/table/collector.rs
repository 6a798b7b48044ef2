//! Gathers the batches of a table's files: in memory while they fit, and then on disk.

use std::borrow::Cow;
use std::sync::Arc;

use super::file::{Batch, Stamp};
use super::labels::Grouper;
use super::large::{Sample, Spill, Store};
use super::places::{Part, Places, part_address};
use super::span::Span;
use super::{Memory, Reading, Rows, Wanted};
use crate::error::{Result, refuse};

/// The fewest rows in a block on disk, if memory allows. Blocks have up to twice as many.
const BLOCK_ROWS: usize = 1 << 13;

/// What sorting a row into its group takes.
const GROUPING_BYTES: usize = 12;

pub struct Collector<'c> {
    names: Vec<String>,
    wanted: Wanted<'c>,
    reading: &'c Reading,
    memory: Memory,
    spans: Vec<Span>,
    parts: Arc<Vec<Part>>,
    stamps: Vec<Stamp>,
    /// The rows that are in memory, with dates as seconds from their span's start.
    held: Rows<'static>,
    groups: Grouper,
    spilled: Option<(Spill, Sample)>,
}

impl<'c> Collector<'c> {
    pub fn new(names: Vec<String>, wanted: Wanted<'c>, reading: &'c Reading) -> Self {
        Self {
            spans: vec![Span::Unknown; names.len()],
            held: Rows { columns: vec![Cow::default(); names.len()], ..Rows::default() },
            memory: reading.memory,
            parts: Arc::default(),
            stamps: Vec::new(),
            groups: Grouper::default(),
            spilled: None,
            names,
            wanted,
            reading,
        }
    }

    /// The batches that follow are of this file.
    pub fn begin(&mut self, part: Part, stamp: Option<Stamp>) {
        Arc::make_mut(&mut self.parts).push(part);
        self.stamps.extend(stamp);
    }

    pub fn has_spilled(&self) -> bool {
        self.spilled.is_some()
    }

    fn row_bytes(&self) -> usize {
        size_of::<f64>() * self.names.len() + self.wanted.by.map_or(0, |_| GROUPING_BYTES)
    }

    pub fn take(&mut self, batch: Batch) -> Result<()> {
        let (held, row_bytes) = (self.held.len, self.row_bytes());
        for (slot, (mut values, holds)) in batch.columns.into_iter().enumerate() {
            self.spans[slot].join(Span::of(&values, holds), &mut values, &self.names[slot])?;
            let column = self.held.columns[slot].to_mut();
            if held > 0 {
                column.extend(values);
                continue;
            }
            *column = values;
            if self.spilled.is_none() && batch.done < 1.0 {
                // Pages reserved and never touched cost nothing, whereas growing copies.
                let likely = (1.125 * batch.len as f64 / batch.done) as usize;
                if self.memory.allows(likely.saturating_mul(row_bytes)) {
                    let _ = column.try_reserve(likely - batch.len);
                }
            }
        }
        batch.groups.into_iter().for_each(|labels| self.groups.append(labels));
        let base = part_address(self.parts.len() - 1) + batch.base as u64;
        self.held.places.append(held, &batch.places, 0..batch.len, base);
        self.held.len += batch.len;

        // A fit needs as much again, for weights, samples and rows in another order.
        let needed = 2 * (self.held.len * row_bytes + size_of_val(&*self.held.places.jumps));
        if self.spilled.is_none() && !self.memory.allows(needed) {
            self.start_spilling()?;
        }
        if self.spilled.is_some() && self.held.len >= self.block_rows() {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn block_rows(&mut self) -> usize {
        (self.memory.limit() / 64 / self.row_bytes()).clamp(256, BLOCK_ROWS)
    }

    fn start_spilling(&mut self) -> Result<()> {
        if !self.wanted.may_sample || self.wanted.by.is_some() {
            let job = self.wanted.job();
            refuse!(
                "{job} needs all the rows in memory, and {} is too little; allow more with `memory`",
                self.memory
            );
        }
        let most = self.memory.limit() / 16 / self.row_bytes();
        self.spilled = Some((
            Spill::new(self.reading.observer.clone())?,
            Sample::new(self.names.clone(), most),
        ));
        Ok(())
    }

    /// Moves the held rows to disk, but for those with a missing value.
    fn flush(&mut self) -> Result<()> {
        let (len, blocks) = (self.held.len, (self.held.len / self.block_rows()).max(1));
        let Some((spill, sample)) = &mut self.spilled else { return Ok(()) };
        for range in (0..blocks).map(|block| block * len / blocks..(block + 1) * len / blocks) {
            let columns = self.held.columns.iter().map(|column| column[range.clone()].into());
            let mut places = Places { parts: Some(self.parts.clone()), jumps: Vec::new() };
            places.append(0, &self.held.places, range.clone(), 0);
            let mut block =
                Rows { columns: columns.collect(), len: range.len(), places, ..Rows::default() };
            block.close_gaps(&self.names)?;
            sample.add(&block);
            spill.write(&block)?;
        }
        self.held = Rows { columns: vec![Cow::default(); self.names.len()], ..Rows::default() };
        Ok(())
    }

    pub fn finish(mut self) -> Result<Rows<'static>> {
        if self.spilled.is_some() {
            self.flush()?;
        }
        let Self { names, spans, parts, stamps, held: mut rows, wanted, .. } = self;
        if let Some((mut spill, mut sample)) = self.spilled {
            stamps.iter().try_for_each(Stamp::check)?;
            (sample.spans, sample.parts) = (spans, parts.to_vec());
            spill.complete(&sample, parts, stamps)?;
            return sample.into_rows(|_| Store::Disk(Arc::new(spill)));
        }
        rows.places.parts = Some(parts);
        rows.groups = wanted.by.map(|_| self.groups.finish());
        rows.scale_dates(&names, &spans, wanted.scales)?;
        Ok(rows)
    }
}
