//! Descents that look for a low point, so that the search can throw more away.
//!
//! Where no proof is in reach they are all that there is. Some start anywhere, and others hop from
//! the best point, as in monotonic basin hopping (Leary, 2000).

use std::ops::ControlFlow;

use downslope_kernel::threads;
use fastrand::Rng;

use crate::minimize::{Compiled, Data};
use crate::prove::clock::Clock;
use crate::prove::interval::Interval;
use crate::prove::model::Model;
use crate::prove::piece::Piece;
use crate::prove::search::Search;
use crate::solve::{Bounds, Driver, Lbfgs, Stepper, Tolerances};
use crate::{Options, Progress};

/// A search that has examined this many cells times variables is worth helping.
const PATIENCE: usize = 1000;

pub struct Multistart<'m> {
    piece: &'m Piece<'m>,
    domain: &'m [Interval],
    random: Rng,
    pub descents: usize,
    /// Whether the search has stopped, so that all the time is left to descents.
    pub alone: bool,
    /// The value that the last descents left as the best.
    polished: f64,
}

impl<'m> Multistart<'m> {
    pub fn new(piece: &'m Piece<'m>, model: &'m Model, seed: u64) -> Self {
        let (domain, random) = (&model.domain, Rng::with_seed(seed));
        Multistart { piece, domain, random, descents: 0, alone: false, polished: f64::INFINITY }
    }

    /// A number within the side, or at some distance from its end if it has only one.
    fn draw(&mut self, side: Interval) -> f64 {
        let share = self.random.f64();
        let offset = (2.0 * share - 1.0) * 10f64.powf(3.0 * self.random.f64() - 1.0);
        let x = match side.middle() {
            _ if side.is_finite() => side.lo * (1.0 - share) + side.hi * share,
            middle if side.contains(middle + offset) => middle + offset,
            middle => middle - offset,
        };
        x.clamp(side.lo, side.hi)
    }

    pub fn anywhere(&mut self) -> Vec<f64> {
        self.domain.iter().map(|&side| self.draw(side)).collect()
    }

    /// Moves a few variables or all of them, by any share of the way to a random point.
    fn hop(&mut self, from: &[f64]) -> Vec<f64> {
        let (n, to) = (from.len(), self.anywhere());
        let length = 10f64.powf(1.0 - 3.5 * self.random.f64()).min(1.0);
        let (moving, surely) = ((n as f64).powf(-self.random.f64().sqrt()), self.random.usize(..n));
        let moved = |i: usize| match i == surely || self.random.f64() < moving {
            true => from[i] * (1.0 - length) + to[i] * length,
            false => from[i],
        };
        (0..n).map(moved).collect()
    }

    /// Descends from a batch of starts if it is their turn. The more variables, the more turns.
    pub fn help(&mut self, search: &mut Search<'_>, closed: bool, clock: &Clock<'_>) {
        let (n, best) = (self.domain.len(), search.pruner.best.clone());
        let due = (search.examined * n * n.min(20) / PATIENCE).min(search.examined);
        let behind = !closed && (self.alone || self.descents < due);
        if search.examined * n < PATIENCE && !behind || clock.has_run_out() {
            return;
        }
        let mut starts = Vec::new();
        if best.ceiling < self.polished - 1e-9 * best.ceiling.abs() {
            starts.push(best.point.clone());
        }
        if behind {
            let batch = (self.descents / 8).clamp(4, 64);
            let start = |i| if i % 4 == 0 { self.anywhere() } else { self.hop(&best.point) };
            starts.extend((0..batch).map(start));
        }
        if starts.is_empty() {
            return;
        }
        self.descents += starts.len();
        let lowest =
            self.descend(starts, clock).into_iter().filter(|(value, _)| *value < best.ceiling);
        if let Some((_, point)) = lowest.min_by(|a, b| a.0.total_cmp(&b.0)) {
            search.pruner.offer(&point);
            // A minimum at round numbers is then met exactly, which a descent never does.
            let rounded = |(&x, &side): (&f64, &Interval)| {
                Interval::point(x)
                    .grown(1e-6 * side.width().min(x.abs().max(1.0)))
                    .meet(side)
                    .simplest()
            };
            search.pruner.offer(&point.iter().zip(self.domain).map(rounded).collect::<Vec<_>>());
        }
        self.polished = search.pruner.best.ceiling;
    }

    fn descend(&self, starts: Vec<Vec<f64>>, clock: &Clock<'_>) -> Vec<(f64, Vec<f64>)> {
        let (Piece { graph, root, source, .. }, n) = (self.piece, self.domain.len());
        let bounds = Bounds::new(self.domain.iter().map(|side| (side.lo, side.hi)));
        let in_time = |_: Progress| match clock.has_run_out() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        let options = Options { watcher: Some(&in_time), ..Options::default() };
        let compile = || {
            let data = Data::borrowing(&source.rows.columns, source.rows.len());
            Compiled::new(graph.clone(), *root, data, std::iter::repeat_n(true, n))
        };
        threads::map(starts.into_iter(), compile, |compiled, start| {
            let mut driver = Driver::new(&options, 100 + 20 * n, compiled.work);
            let mut stepper = Lbfgs::new(compiled, &start, &bounds, Tolerances::default());
            driver.run(&mut stepper);
            (stepper.value(), stepper.point().to_vec())
        })
    }
}
