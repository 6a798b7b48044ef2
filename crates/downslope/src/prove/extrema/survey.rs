//! Turns clusters of cells into the entries of a report.

use super::{Break, BreakKind, Extrema, Extremum, Kind, Stretch};
use crate::prove::cluster::{Cluster, gather, overlap, simplest};
use crate::prove::interval::{Interval, Shape};
use crate::prove::matrix::{Linearised, is_indefinite, is_positive_definite};
use crate::prove::model::Model;
use crate::prove::piece::Piece;
use crate::prove::prune::Cell;
use crate::prove::ranges::Ranges;
use crate::{Named, Status};

/// Places that are closer together than this, in their units, count as one.
const RESOLUTION: f64 = 1e-12;

pub struct Survey<'m> {
    pub piece: &'m Piece<'m>,
    pub model: &'m Model,
    pub ranges: Ranges<'m>,
    extrema: Vec<Extremum>,
    breaks: Vec<Break>,
    pub stretches: Vec<Stretch>,
}

impl<'m> Survey<'m> {
    pub fn new(piece: &'m Piece<'m>, model: &'m Model) -> Self {
        let (extrema, breaks, stretches) = Default::default();
        Survey { piece, model, ranges: Ranges::new(&model.tape), extrema, breaks, stretches }
    }

    /// Computes the derivatives up to `order` over a box, and returns the function's shape there.
    pub fn look(&mut self, order: usize, sides: &[Interval]) -> Shape {
        self.model.compute(&mut self.ranges, order, sides);
        self.ranges.shapes[self.model.root]
    }

    /// The shape in a box and just beyond it.
    pub fn look_around(&mut self, order: usize, sides: &[Interval]) -> Shape {
        let mut padded = Vec::new();
        self.model.pad(sides, &mut padded);
        self.look(order, &padded)
    }

    fn slopes(&self, slots: &[usize]) -> Vec<Interval> {
        slots.iter().map(|&slot| self.ranges.slope(slot)).collect()
    }

    /// Whether the function is constant throughout a box.
    pub fn is_level(&mut self, sides: &[Interval]) -> bool {
        self.look_around(1, sides) == Shape::Smooth
            && self.slopes(&self.model.gradient).iter().all(|&slope| slope == Interval::ZERO)
    }

    pub fn is_one_point(&self, sides: &[Interval]) -> bool {
        self.model.largest(sides) < RESOLUTION
    }

    pub fn is_interior(&self, sides: &[Interval]) -> bool {
        sides
            .iter()
            .zip(&self.model.domain)
            .all(|(side, all)| side.grown(2.0 * f64::EPSILON * side.abs().lo).is_inside(*all))
    }

    fn named(&self, free: &[f64]) -> Named {
        let point =
            self.piece.source.point(self.piece.variables.iter().copied().zip(free.iter().copied()));
        Named::new(self.piece.source.names(), point)
    }

    fn region(&self, sides: &[Interval]) -> Named<[f64; 2]> {
        let ends =
            |end: fn(&Interval) -> f64| self.named(&sides.iter().map(end).collect::<Vec<_>>());
        let (lows, highs) = (ends(|side| side.lo), ends(|side| side.hi));
        let pairs = lows.values().iter().zip(highs.values()).map(|(&low, &high)| [low, high]);
        Named::new(self.piece.source.names(), pairs.collect())
    }

    /// Lists a point of `sample`, which stands for `region`.
    pub fn add(&mut self, kind: Kind, sample: &[Interval], region: &[Interval], proved: bool) {
        let kink = self.look_around(0, sample) != Shape::Smooth;
        let point = simplest(sample);
        let value =
            self.model.value_at(&mut self.ranges, &point).map_or(f64::NAN, Interval::simplest);
        let (point, region) = (self.named(&point), self.region(region));
        self.extrema.push(Extremum { kind, point, value, region, kink, proved });
    }

    pub fn add_break(&mut self, kind: BreakKind, region: &[Interval]) {
        let (point, region) = (self.named(&simplest(region)), self.region(region));
        self.breaks.push(Break { kind, point, region });
    }

    /// Lists a cluster that is more than a point, and is not known to be exactly level.
    pub fn add_wide(&mut self, cluster: &Cluster) {
        let size = |cell: &&Cell| self.model.largest(&cell.sides);
        let interior = cluster.cells.iter().filter(|cell| self.is_interior(&cell.sides));
        let smallest =
            interior.min_by(|a, b| size(a).total_cmp(&size(b))).unwrap_or(&cluster.cells[0]);
        let is_minute = size(&smallest) < 1e-6;
        let smooth = self.look_around(1, &smallest.sides) == Shape::Smooth;
        let underflows =
            self.slopes(&self.model.gradient).iter().all(|slope| slope.abs().hi < 1e-280);
        if smooth && is_minute && !underflows && cluster.hull.iter().all(|side| side.is_finite()) {
            self.add(Kind::Flat, &smallest.sides, &cluster.hull, false);
        } else {
            self.add_break(BreakKind::Undecided, &cluster.hull);
        }
    }

    /// Settles a cluster by interval Newton on a box around it: it holds no stationary point, or
    /// exactly one, whose Hessian gives its kind. Returns false if that cannot be shown.
    pub fn settle(&mut self, hull: &[Interval]) -> bool {
        let (model, n) = (self.model, hull.len());
        let all: Vec<usize> = (0..n).collect();
        let centre: Vec<Interval> = hull.iter().map(|side| side.middle().into()).collect();
        self.look(1, &centre);
        let gradient = self.slopes(&model.gradient);
        for (widths, units) in
            [(2.0, 0.0), (8.0, 1e-15), (32.0, 1e-13), (32.0, 1e-11), (32.0, 1e-8)]
        {
            let margin = |i: usize| {
                widths * (hull[i].width() + f64::EPSILON * hull[i].abs().hi + model.grain(i))
                    + units * model.unit(i, hull[i])
            };
            let mut sides: Vec<Interval> = (0..n).map(|i| hull[i].grown(margin(i))).collect();
            if self.look(2, &sides) != Shape::Smooth {
                return false;
            }
            let hessian = self.slopes(&model.hessian);
            let system = Linearised { centre: &centre, gradient: &gradient, hessian: &hessian };
            let outcome = system.newton(&all, &mut sides);
            if outcome.is_none() || !overlap(&sides, hull) {
                return true;
            } else if outcome == Some(false) {
                continue;
            }
            let kind = match () {
                _ if is_positive_definite(hessian.clone(), n) => Kind::Minimum,
                _ if is_positive_definite(hessian.iter().map(|&x| -x).collect(), n) => {
                    Kind::Maximum
                }
                _ if is_indefinite(&hessian, n) => Kind::Saddle,
                _ => return false,
            };
            let sample: Vec<_> =
                sides.iter().zip(hull).map(|(side, old)| side.meet(*old)).collect();
            let gains =
                !self.is_one_point(hull) && model.largest(&sample) < 0.25 * model.largest(hull);
            if !(gains && self.settle(&sample)) && self.is_interior(&sides) {
                self.add(kind, &sample, &sides, true);
            }
            return true;
        }
        false
    }

    /// Lists what is certain among the finished cells of a search that was cut short.
    pub fn keep_certain(&mut self, cells: Vec<Cell>) {
        for cluster in
            gather(self.model, cells).iter().filter(|cluster| cluster.is_narrow(self.model))
        {
            self.settle(&cluster.hull);
        }
    }

    /// The status of a search that ran to its end.
    pub fn status(&mut self) -> Status {
        self.look(0, &self.model.domain);
        let undefined =
            self.stretches.iter().map(|stretch| stretch.trend).eq([super::Trend::Undefined]);
        let doubts = self.extrema.iter().any(|extremum| !extremum.proved)
            || self.breaks.iter().any(|found| found.kind == BreakKind::Undecided);
        match self.ranges.values[self.model.root] {
            _ if undefined && self.breaks.is_empty() => Status::Undefined,
            Interval::EMPTY => Status::Undefined,
            _ if doubts => Status::Converged,
            _ => Status::Proved,
        }
    }

    pub fn report(mut self, status: Status) -> Extrema {
        let order =
            |a: &Named, b: &Named| a.values().partial_cmp(b.values()).expect("no point is NaN");
        self.extrema.sort_by(|a, b| order(&a.point, &b.point));
        self.breaks.sort_by(|a, b| order(&a.point, &b.point));
        let bounds = self.region(&self.model.domain);
        let formula = self.piece.source.formula.text.clone();
        let Survey { extrema, breaks, stretches, .. } = self;
        Extrema { status, extrema, breaks, stretches, bounds, notes: Vec::new(), formula }
    }
}
