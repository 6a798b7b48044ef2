//! How much memory a table may take.

use std::fmt;
use std::str::FromStr;

use bytesize::ByteSize;
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::error::{Error, Result, refuse};

/// Any machine has this much, so a small table is spared the asking.
const TRIFLE: usize = 32 << 20;

/// What is taken to be free where the system says less, or nothing.
const LEAST_FREE: u64 = 1 << 27;

/// A limit on memory, such as `"256M".parse()`. The default is three quarters of what is free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memory(Option<usize>);

impl Memory {
    pub fn bytes(limit: usize) -> Self {
        Self(Some(limit))
    }

    /// The default is looked up once, when it is first needed.
    pub(super) fn limit(&mut self) -> usize {
        *self.0.get_or_insert_with(|| {
            (free().unwrap_or(0).max(LEAST_FREE) / 4 * 3).try_into().unwrap_or(usize::MAX)
        })
    }

    pub(super) fn allows(&mut self, bytes: usize) -> bool {
        self.0.is_none() && bytes <= TRIFLE || bytes <= self.limit()
    }
}

/// What the system can spare, or what a container or a batch job has left, if that is less.
fn free() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let allowance = sysinfo::get_current_pid().ok().and_then(|own| {
        let (which, what) = (ProcessesToUpdate::Some(&[own]), ProcessRefreshKind::nothing());
        system.refresh_processes_specifics(which, false, what.without_tasks());
        system.process(own)?.cgroup_limits()
    });
    // A group's own figure for free memory counts cached files as taken.
    let left = allowance.map_or(u64::MAX, |group| group.total_memory.saturating_sub(group.rss));
    Some(system.available_memory().min(left))
}

impl FromStr for Memory {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().parse() {
            Ok(ByteSize(bytes @ 1..)) => Ok(Self::bytes(bytes.try_into().unwrap_or(usize::MAX))),
            _ => refuse!("the memory must be a size such as 256M or 4G, not `{text}`"),
        }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ByteSize(self.clone().limit() as u64).display().si().fmt(f)
    }
}
