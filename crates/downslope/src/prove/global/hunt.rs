//! The search for the lowest point of one piece: when to descend, when to stop, and what was found.

use super::multistart::Multistart;
use crate::prove::clock::Clock;
use crate::prove::cluster::{Cluster, gather, simplest};
use crate::prove::interval::Interval;
use crate::prove::model::Model;
use crate::prove::piece::Piece;
use crate::prove::prune::Goal;
use crate::prove::search::Search;

/// The search aims at this gap, as a share of the value.
const AIM: f64 = 1e-9;
/// No wider gap counts as a proof. Only a cusp or rounding stops a search short of its aim.
const WIDEST: f64 = 1e-6;
/// The steps on intervals to spend on telling minimisers apart, once the gap is closed.
const AFTERMATH: usize = 100_000_000;
/// The most cells that are worth gathering into minimisers.
const MOST_GATHERED: usize = 200_000;

pub struct Hunt<'m> {
    pub search: Search<'m>,
    multistart: Multistart<'m>,
    /// The usual size of the value, by which to judge a gap around zero.
    usual: f64,
    /// The lowest floor among the first so many finished cells.
    finished_floor: (f64, usize),
    /// The count of cells at which the gap's fate was sealed.
    decided: Option<usize>,
}

pub struct Finding {
    /// At least one point. The first has `value`, unless the piece was nowhere defined.
    pub points: Vec<Vec<f64>>,
    pub value: Option<Interval>,
    pub floor: f64,
    pub proved: bool,
    /// Whether every minimiser lies very close to one of the points.
    pub isolated: bool,
    /// Whether the lowest value may be approached at infinity.
    pub runs_off: bool,
    pub examined: usize,
    pub descents: usize,
}

impl<'m> Hunt<'m> {
    pub fn new(piece: &'m Piece<'m>, model: &'m Model, seed: u64) -> Self {
        let mut search = Search::new(model, Goal::Lowest);
        let mut multistart = Multistart::new(piece, model, seed);
        let start = piece.starts().zip(&model.domain).map(|(x, side)| x.unwrap_or(side.middle()));
        search.pruner.offer(&start.collect::<Vec<_>>());
        let samples = (0..5).filter_map(|_| search.pruner.offer(&multistart.anywhere()));
        let mut sizes: Vec<f64> = samples.map(|value| value.abs().hi).collect();
        sizes.sort_by(f64::total_cmp);
        let usual = sizes.get(sizes.len() / 2).copied().unwrap_or(1.0).max(1e-290);
        Hunt { search, multistart, usual, finished_floor: (f64::INFINITY, 0), decided: None }
    }

    pub fn ceiling(&self) -> f64 {
        self.search.pruner.best.ceiling
    }

    fn scale(&self) -> f64 {
        self.ceiling().abs().max(self.usual.min(1.0)).min(f64::MAX)
    }

    /// The gap that rounding at the best point excuses.
    fn rounding(&self) -> f64 {
        (4.0 * self.search.pruner.best.doubt).min(WIDEST * self.usual)
    }

    /// Does one round of work, and says whether another is wanted.
    pub fn advance(&mut self, clock: &Clock<'_>, memory: usize) -> bool {
        let target = self.ceiling() - self.rounding().max(AIM * self.scale());
        let (search, full) = (&mut self.search, self.multistart.alone);
        if !full {
            search.round(target);
        }
        if let Some(point) = search.most_promising(target).map(|cell| simplest(&cell.sides))
            && search.examined.is_power_of_two()
        {
            search.pruner.offer(&point);
        }
        let (floor, seen) = &mut self.finished_floor;
        *floor = search.finished[*seen..].iter().fold(*floor, |floor, cell| floor.min(cell.floor));
        *seen = search.finished.len();
        let closed = search.most_promising(target).is_none();
        if closed || *floor == f64::NEG_INFINITY {
            self.decided.get_or_insert(search.examined);
        }
        if search.open() == 0 || closed && search.is_crowded() {
            return false;
        }
        self.multistart.alone |= search.memory() > memory;
        self.multistart.help(search, closed, clock);
        let spent = |decided| (search.examined - decided) * (search.model.ends[2] + 100);
        let allowed = if closed { AFTERMATH } else { AFTERMATH / 10 };
        self.decided.is_none_or(|decided| !full && spent(decided) < allowed)
    }

    pub fn finding(mut self) -> Finding {
        let ceiling = self.ceiling();
        let finished = self.search.finished.iter().filter(|cell| cell.floor <= ceiling).count();
        let (model, cells) = (self.search.model, self.search.take_cells());
        let floor = cells.iter().map(|cell| cell.floor).fold(self.ceiling(), f64::min);
        let best = self.search.pruner.best.point.clone();
        let value = self.search.pruner.offer(&best);
        let gap = self.ceiling() - floor;
        let mut finding = Finding {
            points: vec![best],
            value,
            floor: value.map_or(floor, |value| floor.min(value.lo)),
            proved: value.is_some() && gap <= (WIDEST * self.scale()).max(self.rounding()),
            isolated: cells.len() == finished && finished <= MOST_GATHERED,
            runs_off: cells.iter().any(|cell| cell.sides.iter().any(|side| !side.is_finite())),
            examined: self.search.examined,
            descents: self.multistart.descents,
        };
        if !finding.proved || cells.len() > MOST_GATHERED {
            return finding;
        }
        let low_enough = self.ceiling() + (AIM * self.scale()).max(2.0 * gap);
        let mut lowest = Vec::new();
        for mut cluster in gather(model, cells) {
            finding.isolated &= cluster.is_narrow(model);
            match self.lowest_in(&mut cluster, &finding.points[0]) {
                Some((point, value)) if value.lo <= low_enough => lowest.push((point, value)),
                _ => finding.isolated = false,
            }
        }
        // The best point's own cluster goes first, and so do round numbers among equals.
        lowest.sort_by(|a, b| a.0.partial_cmp(&b.0).expect("no point is NaN"));
        let first = lowest.iter().position(|(_, value)| value.lo <= self.ceiling()).unwrap_or(0);
        if let Some(&(_, value)) = lowest.get(first) {
            lowest.swap(0, first);
            finding.points = lowest.into_iter().map(|(point, _)| point).collect();
            (finding.value, finding.floor) = (Some(value), finding.floor.min(value.lo));
        }
        finding
    }

    /// The round number in a cluster, unless another point of it is surely lower.
    fn lowest_in(&mut self, cluster: &mut Cluster, best: &[f64]) -> Option<(Vec<f64>, Interval)> {
        cluster.cells.sort_by(|a, b| b.floor.total_cmp(&a.floor));
        let Cluster { cells, hull } = &*cluster;
        let holds_best = hull.iter().zip(best).all(|(side, &x)| side.contains(x));
        let candidates = [simplest(hull)].into_iter().chain(holds_best.then(|| best.to_vec()));
        let others = cells.iter().take(32).map(|cell| simplest(&cell.sides));
        let (model, ranges) = (self.search.model, &mut self.search.pruner.middle);
        let valued = candidates.chain(others).filter_map(|point| {
            let value = model.value_at(ranges, &point)?;
            Some((point, value))
        });
        valued.reduce(|kept, next| if next.1.hi < kept.1.lo { next } else { kept })
    }
}
