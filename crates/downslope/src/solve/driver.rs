//! The one loop that runs every optimiser.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::{Iterate, Stepper, Stop};
use crate::{Options, Progress, Watcher};

/// Runs steppers within one budget. Several runs in a row share its count and its trace.
pub struct Driver<'a> {
    /// The iterations taken so far.
    pub iterations: usize,
    /// The count of iterations at which to stop.
    pub limit: usize,
    /// Every iteration from 0, if the options ask for a trace; or the sketch that they ask for.
    pub trace: Option<Vec<Iterate>>,
    sketch: bool,
    /// The lowest point of the last run of a stepper that may climb.
    pub best: Vec<f64>,
    total: Option<usize>,
    watcher: Option<Watcher<'a>>,
    /// The clock is read only when this runs out, and then it starts again from `stride`.
    countdown: usize,
    stride: usize,
    last_seen: Option<Instant>,
}

impl<'a> Driver<'a> {
    /// `limit` applies unless the options give one. `work` is the rough number of operations in
    /// an iteration, by which a short run is spared the clock.
    #[inline]
    pub fn new(options: &Options<'a>, limit: usize, work: usize) -> Self {
        let stride = ((1 << 18) >> work.max(1).ilog2().min(18)).min(1024);
        Driver {
            iterations: 0,
            limit: options.iterations.unwrap_or(limit),
            trace: (options.trace || options.sketch).then(Vec::new),
            sketch: !options.trace,
            best: Vec::new(),
            total: options.iterations,
            watcher: options.watcher,
            countdown: stride,
            stride,
            last_seen: None,
        }
    }

    pub fn watcher(&self) -> Option<Watcher<'a>> {
        self.watcher
    }

    /// Steps until the stepper stops, the budget is spent or the watcher interrupts.
    #[inline]
    pub fn run<S: Stepper>(&mut self, stepper: &mut S) -> Stop {
        self.run_for(stepper, usize::MAX)
    }

    /// As [`run`](Self::run), but for at most `iterations` more.
    #[inline]
    pub fn run_for<S: Stepper>(&mut self, stepper: &mut S, iterations: usize) -> Stop {
        let limit = self.limit.min(self.iterations.saturating_add(iterations));
        let mut lowest = f64::INFINITY;
        if S::MAY_CLIMB {
            stepper.point().clone_into(&mut self.best);
        }
        loop {
            if S::MAY_CLIMB && stepper.value() < lowest {
                lowest = stepper.value();
                super::copy(&mut self.best, stepper.point());
            }
            self.record(stepper.point(), stepper.value(), stepper.gradient());
            if self.iterations >= limit {
                return Stop::IterationLimit;
            }
            if let ControlFlow::Break(stop) = stepper.step() {
                return stop;
            }
            self.iterations += 1;
            if self.tick(stepper.value()).is_break() {
                return Stop::Interrupted;
            }
        }
    }

    /// Makes this the trace's entry for the current iteration.
    #[inline]
    pub fn record(&mut self, point: &[f64], value: f64, gradient: &[f64]) {
        match &mut self.trace {
            Some(trace) if self.sketch => Iterate::sketch(trace, self.iterations, point, value),
            Some(trace) => Iterate::record(trace, self.iterations, point, value, gradient),
            None => {}
        }
    }

    /// Counts an iteration's worth of work, and now and then shows `value` to the watcher.
    #[inline]
    pub fn tick(&mut self, value: f64) -> ControlFlow<()> {
        self.countdown -= 1;
        if self.countdown == 0 { self.show(value) } else { ControlFlow::Continue(()) }
    }

    #[cold]
    fn show(&mut self, value: f64) -> ControlFlow<()> {
        const PAUSE: Duration = Duration::from_millis(1);
        let Some(watcher) = self.watcher else {
            self.countdown = usize::MAX;
            return ControlFlow::Continue(());
        };
        let now = Instant::now();
        // The first iterations may each be long, so the watcher is asked at once.
        let elapsed = self.last_seen.map_or(2 * PAUSE, |last| now - last);
        if elapsed < PAUSE {
            self.stride *= 2;
            self.countdown = self.stride;
            return ControlFlow::Continue(());
        }
        self.stride = (self.stride as f64 * (2 * PAUSE).div_duration_f64(elapsed)).ceil() as usize;
        (self.countdown, self.last_seen) = (self.stride, Some(now));
        watcher(Progress { done: self.iterations, total: self.total, value })
    }
}
