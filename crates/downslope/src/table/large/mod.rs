//! Tables too large for memory.
//!
//! Their [`Rows`](super::Rows) are a `sample`, with a handle on the [`Whole`]: a `spill` to disk,
//! or partitions that are held elsewhere.

mod sample;
mod spill;

use std::sync::Arc;

pub use self::sample::Sample;
pub use self::spill::Spill;
use crate::fit::large::Cluster;

/// All the rows that a sample was drawn from.
#[derive(Clone, Debug)]
pub struct Whole {
    /// Without those that lack a value.
    pub len: usize,
    pub store: Store,
}

#[derive(Clone, Debug)]
pub enum Store {
    Disk(Arc<Spill>),
    /// With the name and the fingerprint of each partition when the sample was drawn.
    Cluster(Arc<dyn Cluster>, Arc<[(String, u64)]>),
}
