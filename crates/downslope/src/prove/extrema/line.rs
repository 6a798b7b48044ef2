//! What the clusters mean in one variable.
//!
//! Between two clusters the function is undefined, or is smooth with a slope that is never zero.
//! One sample therefore tells its trend, and the trends on each side tell what a cluster is.

use super::survey::Survey;
use super::{BreakKind, Kind, Stretch, Trend};
use crate::prove::cluster::{Cluster, overlap};
use crate::prove::interval::{Interval, Shape};
use crate::prove::prune::Cell;

/// A part of the line.
enum Part {
    Span(Interval, Trend),
    Spot(Interval),
}

impl Survey<'_> {
    pub fn walk_line(&mut self, cells: Vec<Cell>) {
        let parts = self.parts(cells);
        let trend = |place: Option<usize>| match parts.get(place?)? {
            Part::Span(_, trend) => Some(*trend),
            Part::Spot(_) => Some(Trend::Undecided),
        };
        let end = |place: Option<usize>, own: f64| match place.and_then(|place| parts.get(place)) {
            Some(Part::Spot(side)) => side.simplest(),
            _ => own,
        };
        let mut unbroken = false;
        for (place, part) in parts.iter().enumerate() {
            let (before, after) = (place.checked_sub(1), Some(place + 1));
            match *part {
                Part::Spot(side) => unbroken = self.add_spot(side, trend(before), trend(after)),
                Part::Span(side, trend) => {
                    let (from, to) = (end(before, side.lo), end(after, side.hi));
                    match self.stretches.last_mut() {
                        Some(last) if unbroken && last.trend == trend => last.to = to,
                        _ => self.stretches.push(Stretch { trend, from, to }),
                    }
                }
            }
        }
    }

    /// The line from end to end. Clusters that are more than a point are listed on the way.
    fn parts(&mut self, mut cells: Vec<Cell>) -> Vec<Part> {
        let model = self.model;
        cells.sort_by(|a, b| a.sides[0].lo.total_cmp(&b.sides[0].lo));
        let mut clusters: Vec<(Cluster, bool)> = Vec::new();
        for cell in cells {
            let (level, mut cluster) = (self.is_level(&cell.sides), Cluster::of(cell));
            while let Some((last, _)) = clusters.pop_if(|(last, was_level)| match level {
                true => *was_level && overlap(&last.hull, &cluster.hull),
                false => {
                    let is_slight = !*was_level || self.is_one_point(&last.hull);
                    is_slight && overlap(&last.reach(model), &cluster.reach(model))
                }
            }) {
                cluster = last.merged(cluster);
            }
            clusters.push((cluster, level));
        }
        let (mut parts, mut reached) = (Vec::new(), model.domain[0].lo);
        for (cluster, level) in &clusters {
            let side = cluster.hull[0];
            parts.extend(self.span(Interval::new(reached, side.lo)));
            parts.push(if *level {
                self.add(Kind::Flat, &[side.middle().into()], &[side], true);
                Part::Span(side, Trend::Level)
            } else if cluster.is_narrow(model) {
                Part::Spot(side)
            } else {
                self.add_wide(cluster);
                Part::Span(side, Trend::Undecided)
            });
            reached = side.hi;
        }
        parts.extend(self.span(Interval::new(reached, model.domain[0].hi)));
        parts
    }

    fn span(&mut self, side: Interval) -> Option<Part> {
        if side.lo >= side.hi {
            return None;
        }
        let near = side.middle();
        let step = near.abs().max(1.0);
        let window = side.meet(Interval::new(near - step, near + step));
        let samples = [0.5, 0.1, 0.9, 0.001, 0.999]
            .map(|share| window.lo * (1.0 - share) + window.hi * share);
        let trend = samples.into_iter().find_map(|x| {
            self.look(1, &[x.clamp(side.lo, side.hi).into()]);
            if self.ranges.values[self.model.root].is_empty() {
                return Some(Trend::Undefined);
            }
            Some(if self.ranges.sign(self.model.gradient[0])? > 0.0 {
                Trend::Rises
            } else {
                Trend::Falls
            })
        });
        Some(Part::Span(side, trend.unwrap_or(Trend::Undecided)))
    }

    /// Lists one point of the line, given the trend on each side of it that is within the bounds.
    /// Returns whether the function is continuous there.
    fn add_spot(&mut self, side: Interval, before: Option<Trend>, after: Option<Trend>) -> bool {
        let kind = match (before, after) {
            (Some(Trend::Falls), Some(Trend::Rises)) => Kind::Minimum,
            (Some(Trend::Rises), Some(Trend::Falls)) => Kind::Maximum,
            (Some(Trend::Rises | Trend::Falls), _) if before == after => Kind::Saddle,
            _ => Kind::Flat,
        };
        let (interior, turns) =
            (self.is_interior(&[side]), matches!(kind, Kind::Minimum | Kind::Maximum));
        let shape = self.look_around(0, &[side]);
        if shape == Shape::Smooth {
            if !self.settle(&[side]) && interior {
                let proved = kind != Kind::Flat && self.is_single(side, turns);
                self.add(if proved || turns { kind } else { Kind::Flat }, &[side], &[side], proved);
            }
            return true;
        }
        let value = self.ranges.values[self.model.root];
        let steady = value.is_finite() && value.width() <= 1e-12 * value.abs().hi.max(1.0);
        let unbroken = shape == Shape::Kinked || shape == Shape::Jumps && steady;
        let kind_of_break = match shape {
            _ if unbroken => BreakKind::Kink,
            Shape::Jumps => BreakKind::Jump,
            _ if !value.is_finite() && self.soars(side) => BreakKind::Pole,
            _ if before.into_iter().chain(after).any(|trend| trend == Trend::Undefined) => {
                BreakKind::Edge
            }
            _ => BreakKind::Gap,
        };
        let (single, at) = (self.is_one_point(&[side]), [side.simplest()]);
        let blurred =
            !single && value.is_finite() && self.model.value_at(&mut self.ranges, &at).is_some();
        if turns && (unbroken || blurred) {
            self.add(kind, &[side], &[side], single);
        } else if !single {
            self.add_break(BreakKind::Undecided, &[side]);
        }
        if interior || !unbroken {
            self.add_break(kind_of_break, &[side]);
        }
        unbroken
    }

    /// Whether a level place where the second derivative fails is one point, and not a huddle.
    fn is_single(&self, side: Interval, turns: bool) -> bool {
        let (over, at) = (self.model.tower(side), self.model.tower(side.simplest().into()));
        let keeps_sign = |range: &Interval| range.lo >= 0.0 || range.hi <= 0.0;
        // By Taylor's theorem, the first derivative that is not exactly zero has the last word.
        let leading = (1..at.len()).find(|&order| at[order] != Interval::ZERO);
        leading.is_some_and(|order| order > 1 && !over[order].contains(0.0))
            || over.get(if turns { 2 } else { 1 }).is_some_and(keeps_sign)
    }

    /// Whether the value keeps growing on the way to a point, as `1/x` does and `sin(x)/x` does not.
    fn soars(&mut self, side: Interval) -> bool {
        let step = 10.0 * side.width().max(1e-13 * self.model.unit(0, side));
        [-step, step].into_iter().any(|step| {
            let value =
                |steps: f64| self.model.value_at(&mut self.ranges, &[side.middle() + steps * step]);
            let [Some(close), Some(near), Some(far)] = [1.0, 10.0, 100.0].map(value) else {
                return false;
            };
            close.abs().lo > 1e300 || (close - near).abs().lo > 0.5 * (near - far).abs().hi
        })
    }
}
