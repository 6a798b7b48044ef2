//! Rows in a temporary file, as blocks of plain numbers.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{fmt, io};

use downslope_kernel::threads;

use super::Sample;
use crate::error::{Error, Result};
use crate::table::cell::Moment;
use crate::table::content::{Spool, read_at};
use crate::table::file::Stamp;
use crate::table::places::{Part, Places};
use crate::table::{Observer, Rows, Sweep, TimeScale};

/// Blocks between one look at the observer and the next. Their results are held until then.
const ROUND: usize = 256;

/// On disk, each column in turn and then the jumps of the rows' places.
struct Block {
    offset: u64,
    rows: usize,
    jumps: usize,
}

pub struct Spill {
    spool: Spool,
    bytes: u64,
    blocks: Vec<Block>,
    /// For each column of dates, what its seconds count from and the scale that they belong on.
    dates: Vec<Option<(Moment, TimeScale)>>,
    parts: Arc<Vec<Part>>,
    stamps: Vec<Stamp>,
    observer: Option<Observer>,
    passes: AtomicUsize,
}

impl fmt::Debug for Spill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Spill").field("bytes", &self.bytes).finish_non_exhaustive()
    }
}

fn failure(error: io::Error) -> Error {
    Error::Input(error.to_string())
}

impl Spill {
    pub(in crate::table) fn new(observer: Option<Observer>) -> Result<Self> {
        Ok(Self {
            spool: Spool::new().map_err(failure)?,
            bytes: 0,
            blocks: Vec::new(),
            dates: Vec::new(),
            parts: Arc::default(),
            stamps: Vec::new(),
            observer,
            passes: AtomicUsize::new(0),
        })
    }

    pub(in crate::table) fn write(&mut self, rows: &Rows) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let jumps = &rows.places.jumps;
        self.blocks.push(Block { offset: self.bytes, rows: rows.len(), jumps: jumps.len() });
        let columns = rows.columns.iter().map(|column| bytemuck::cast_slice(column));
        for bytes in columns.chain([bytemuck::cast_slice(jumps)]) {
            self.spool.write(bytes).map_err(failure)?;
            self.bytes += bytes.len() as u64;
        }
        Ok(())
    }

    /// Takes what is known only when every file has been read.
    pub(in crate::table) fn complete(
        &mut self,
        sample: &Sample,
        parts: Arc<Vec<Part>>,
        stamps: Vec<Stamp>,
    ) -> Result<()> {
        for (span, name) in sample.spans.iter().zip(&sample.names) {
            self.dates.push(span.start().zip(span.scale(name, &mut [], None)?));
        }
        (self.parts, self.stamps) = (parts, stamps);
        Ok(())
    }

    fn read<'b>(&self, block: &Block, buffer: &'b mut Vec<f64>) -> Result<Rows<'b>> {
        let cells = block.rows * self.dates.len();
        buffer.resize(cells + 2 * block.jumps, 0.0);
        read_at(&self.spool.0, bytemuck::cast_slice_mut(buffer), block.offset)
            .map_err(|error| Error::Input(format!("cannot read back a temporary file: {error}")))?;
        let (values, jumps) = buffer.split_at_mut(cells);
        let columns =
            values.chunks_exact_mut(block.rows).zip(&self.dates).map(|(values, dates)| {
                dates.iter().for_each(|(start, scale)| scale.convert(values, *start));
                (&*values).into()
            });
        let places =
            Places { parts: Some(self.parts.clone()), jumps: bytemuck::cast_slice(jumps).to_vec() };
        Ok(Rows { columns: columns.collect(), len: block.rows, places, ..Rows::default() })
    }

    /// One pass: runs `work` on every block, on all cores, and has `merge` add the results to `sum`
    /// in order, until it breaks off. `None` if the observer interrupted the pass.
    pub fn fold<T: Send>(
        &self,
        mut sum: T,
        work: impl Fn(Rows) -> Result<T> + Sync,
        merge: impl Fn(T, T) -> Result<ControlFlow<T, T>>,
    ) -> Result<Option<T>> {
        let pass = self.passes.fetch_add(1, Relaxed) + 1;
        for (index, round) in self.blocks.chunks(ROUND).enumerate() {
            let done = (index * ROUND) as f64 / self.blocks.len() as f64;
            if self
                .observer
                .as_ref()
                .is_some_and(|observer| observer(Sweep { pass, done }).is_break())
            {
                return Ok(None);
            }
            for part in threads::map(round.iter(), Vec::new, |buffer, block| {
                work(self.read(block, buffer)?)
            }) {
                sum = match merge(sum, part?)? {
                    ControlFlow::Continue(sum) => sum,
                    ControlFlow::Break(sum) => return Ok(Some(sum)),
                };
            }
        }
        self.stamps.iter().try_for_each(Stamp::check).map(|()| Some(sum))
    }

    /// How many passes have begun.
    pub fn passes(&self) -> usize {
        self.passes.load(Relaxed)
    }
}
