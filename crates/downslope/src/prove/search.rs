//! Branch and bound: keeps the cells that may hold an answer, and works through them in rounds.
//!
//! What a round does depends only on the counts so far, and its results are merged in order, so
//! the number of threads changes nothing but the time.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use downslope_kernel::threads;

use super::interval::Interval;
use super::model::Model;
use super::prune::{Best, Cell, Fate, Goal, Pruner, cut};

/// The cells that one round begins from, once it is worth waking threads.
const TASKS: usize = 64;
/// The steps on intervals after which a search is no longer a small job, and the most in a task.
const SMALL_JOB: usize = 300_000;
const TASK_STEPS: usize = 50_000;
/// Newton's method leaves no cell this small to be cut, except at a degenerate answer.
const MINUTE: f64 = 1e-6;
/// After so many such cuts, and with so many cells waiting, the answers form a curve or a surface.
const CROWD: (usize, usize) = (1000, 20_000);

/// A cell in a queue. The lowest floor comes first, and then the largest cell.
struct Ranked {
    floor: f64,
    size: f64,
    cell: Cell,
}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        other.floor.total_cmp(&self.floor).then(self.size.total_cmp(&other.size))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Ranked {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Ranked {}

pub struct Search<'m> {
    pub model: &'m Model,
    goal: Goal,
    pub pruner: Pruner<'m>,
    /// Cells that may hold a lower value than the best, by more than the tolerance.
    promising: BinaryHeap<Ranked>,
    /// The other cells that are still to be examined.
    waiting: BinaryHeap<Ranked>,
    pub finished: Vec<Cell>,
    pub examined: usize,
    minute_cuts: usize,
}

/// What came of following one cell down.
#[derive(Default)]
struct Dive {
    open: Vec<Cell>,
    finished: Vec<Cell>,
    examined: usize,
    minute_cuts: usize,
}

fn dive(pruner: &mut Pruner<'_>, model: &Model, cell: Cell, quota: usize) -> Dive {
    let mut dive = Dive { open: vec![cell], ..Dive::default() };
    while dive.examined < quota
        && let Some(mut cell) = dive.open.pop()
    {
        dive.examined += 1;
        match pruner.examine(&mut cell) {
            None => {}
            Some(Fate::Finished) => dive.finished.push(cell),
            Some(Fate::Shrunk) => dive.open.push(cell),
            Some(Fate::Cut(axis)) => {
                dive.minute_cuts += usize::from(model.size(axis, cell.sides[axis]) < MINUTE);
                let mut other = cell.clone();
                [cell.sides[axis], other.sides[axis]] = cut(cell.sides[axis]);
                dive.open.extend([other, cell]);
            }
        }
    }
    dive
}

impl<'m> Search<'m> {
    pub fn new(model: &'m Model, goal: Goal) -> Self {
        let point = model.domain.iter().map(|side| side.middle()).collect();
        let pruner = Pruner::new(model, goal, Best { ceiling: f64::INFINITY, doubt: 0.0, point });
        let (promising, waiting, finished) = Default::default();
        let mut search = Search {
            model,
            goal,
            pruner,
            promising,
            waiting,
            finished,
            examined: 0,
            minute_cuts: 0,
        };
        search.enqueue(Cell { sides: model.domain.clone(), floor: f64::NEG_INFINITY });
        search
    }

    fn enqueue(&mut self, cell: Cell) {
        let size = (0..cell.sides.len()).map(|i| self.model.size(i, cell.sides[i])).sum();
        self.promising.push(Ranked { floor: cell.floor, size, cell });
    }

    /// The number of cells still to be examined.
    pub fn open(&self) -> usize {
        self.promising.len() + self.waiting.len()
    }

    /// The rough number of bytes that the cells take.
    pub fn memory(&self) -> usize {
        (self.open() + self.finished.len()) * (80 + size_of::<Interval>() * self.model.domain.len())
    }

    /// Whether the answers seem not to be separate points, so that more cuts would not help.
    pub fn is_crowded(&self) -> bool {
        self.minute_cuts > CROWD.0 && self.open() + self.finished.len() / 4 > CROWD.1
    }

    /// The open cell with the lowest floor, if that is below `target`.
    pub fn most_promising(&self, target: f64) -> Option<&Cell> {
        self.promising.peek().map(|ranked| &ranked.cell).filter(|cell| cell.floor < target)
    }

    /// The next cell. Once no floor is below `target`, the largest goes first.
    fn take(&mut self, target: f64) -> Option<Cell> {
        let ceiling = self.pruner.best.ceiling;
        while let Some(ranked) = self.promising.pop() {
            if ranked.floor < target {
                return Some(ranked.cell);
            } else if ranked.floor <= ceiling {
                self.waiting.push(Ranked { floor: 0.0, ..ranked });
            }
        }
        std::iter::from_fn(|| self.waiting.pop())
            .map(|ranked| ranked.cell)
            .find(|cell| cell.floor <= ceiling)
    }

    pub fn round(&mut self, target: f64) {
        let (model, goal, steps) = (self.model, self.goal, self.model.ends[2]);
        let dives = if self.examined * steps < SMALL_JOB {
            let cell = self.take(target);
            cell.map(|cell| dive(&mut self.pruner, model, cell, 1)).into_iter().collect()
        } else {
            // In a crowd a deep dive would spend everything on one spot.
            let deepest = if self.minute_cuts > CROWD.0 { 7 } else { 256 };
            let quota = (self.examined / (4 * TASKS)).min(TASK_STEPS / steps).clamp(1, deepest);
            let tasks = (TASKS * TASK_STEPS / steps).clamp(2, TASKS);
            let cells: Vec<Cell> = std::iter::from_fn(|| self.take(target)).take(tasks).collect();
            let best = &self.pruner.best;
            let results = threads::map(
                cells.into_iter(),
                || Pruner::new(model, goal, best.clone()),
                |pruner, cell| {
                    pruner.best.ceiling = best.ceiling;
                    let dive = dive(pruner, model, cell, quota);
                    (dive, (pruner.best.ceiling < best.ceiling).then(|| pruner.best.clone()))
                },
            );
            let (dives, bests): (Vec<_>, Vec<_>) = results.into_iter().unzip();
            if let Some(best) =
                bests.into_iter().flatten().min_by(|a, b| a.ceiling.total_cmp(&b.ceiling))
            {
                self.pruner.best = best;
            }
            dives
        };
        for Dive { open, finished, examined, minute_cuts } in dives {
            open.into_iter().for_each(|cell| self.enqueue(cell));
            self.finished.extend(finished);
            self.examined += examined;
            self.minute_cuts += minute_cuts;
        }
    }

    /// Every cell that may still hold an answer, finished or not.
    pub fn take_cells(&mut self) -> Vec<Cell> {
        let open = self.promising.drain().chain(self.waiting.drain()).map(|ranked| ranked.cell);
        let ceiling = self.pruner.best.ceiling;
        self.finished.drain(..).chain(open).filter(|cell| cell.floor <= ceiling).collect()
    }
}
