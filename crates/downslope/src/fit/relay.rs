//! Shares one watcher among threads.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread::{self, ThreadId};

use crate::{Progress, Watcher};

/// Only the caller's thread may call the watcher. The others learn from here whether to stop.
pub struct Relay<'a> {
    watcher: Option<Watcher<'a>>,
    caller: ThreadId,
    total: usize,
    done: AtomicUsize,
    stopped: AtomicBool,
}

impl<'a> Relay<'a> {
    pub fn new(watcher: Option<Watcher<'a>>, total: usize) -> Self {
        Relay {
            watcher,
            caller: thread::current().id(),
            total,
            done: 0.into(),
            stopped: false.into(),
        }
    }

    /// Counts more fits as done.
    pub fn advance(&self, fits: usize) -> ControlFlow<()> {
        let done = self.done.fetch_add(fits, Relaxed) + fits;
        let progress = Progress { done, total: Some(self.total), value: f64::NAN };
        if thread::current().id() == self.caller
            && self.watcher.is_some_and(|watcher| watcher(progress).is_break())
        {
            self.stopped.store(true, Relaxed);
        }
        if self.is_stopped() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Relaxed)
    }
}
