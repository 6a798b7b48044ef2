//! The limits of a search: time, memory and the watcher's patience.

use std::time::{Duration, Instant};

use crate::error::{Result, refuse};
use crate::{Progress, Watcher};

pub const DEFAULT_SECONDS: f64 = 10.0;
/// The most bytes of cells to keep.
pub const MOST_MEMORY: usize = 400 << 20;

pub struct Clock<'a> {
    pub seconds: f64,
    start: Instant,
    last_seen: Duration,
    watcher: Option<Watcher<'a>>,
    pub interrupted: bool,
}

impl<'a> Clock<'a> {
    pub fn start(seconds: f64, watcher: Option<Watcher<'a>>) -> Result<Self> {
        if !(seconds > 0.0) {
            refuse!("the number of seconds must be positive, not {seconds}");
        }
        let (start, last_seen) = (Instant::now(), Duration::ZERO);
        Ok(Clock { seconds, start, last_seen, watcher, interrupted: false })
    }

    pub fn has_run_out(&self) -> bool {
        self.interrupted || self.start.elapsed().as_secs_f64() >= self.seconds
    }

    /// Now and then shows the progress to the watcher. Returns whether to go on.
    pub fn tick(&mut self, done: usize, value: f64) -> bool {
        if let Some(watcher) = self.watcher
            && self.start.elapsed() > self.last_seen + Duration::from_millis(1)
        {
            self.interrupted |= watcher(Progress { done, total: None, value }).is_break();
            self.last_seen = self.start.elapsed();
        }
        !self.has_run_out()
    }
}
