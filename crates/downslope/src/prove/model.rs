//! A function on a box, with the derivatives that it is worth having.

use std::sync::OnceLock;

use super::interval::{Interval, Shape};
use super::piece::Piece;
use super::ranges::Ranges;
use super::tape::{Slot, Step, Tape};

/// The most variables for which the Hessian is built.
pub const MOST_FOR_HESSIAN: usize = 32;
/// Another order of derivatives is built only while steps times variables stay below this.
const MOST_WORK: usize = 4_000_000;
/// Along a side with no bound, the search goes no further from zero.
pub const FAR: f64 = 1e15;

pub struct Model {
    pub tape: Tape,
    pub domain: Vec<Interval>,
    pub root: Slot,
    /// Empty if it would be too large.
    pub gradient: Vec<Slot>,
    /// Row by row. Empty if it would be too large.
    pub hessian: Vec<Slot>,
    /// Where the steps of the value, the gradient and the Hessian end.
    pub ends: [Slot; 3],
    tower: OnceLock<(Tape, Vec<Slot>)>,
}

impl Model {
    pub fn new(piece: &Piece<'_>, domain: Vec<Interval>) -> Self {
        let (mut tape, n) = (Tape::default(), domain.len());
        let root = tape.record(piece);
        let (mut gradient, mut hessian, mut ends) = (Vec::new(), Vec::new(), [tape.steps.len(); 3]);
        if n * ends[0] <= MOST_WORK {
            gradient = (0..n).flat_map(|i| tape.differentiate(&[root], i)).collect();
        }
        ends[1] = tape.steps.len();
        if n <= MOST_FOR_HESSIAN && n * ends[1] <= MOST_WORK {
            let rows: Vec<_> = (0..n).map(|i| tape.differentiate(&gradient[..=i], i)).collect();
            hessian = (0..n * n).map(|k| rows[(k / n).max(k % n)][(k / n).min(k % n)]).collect();
        }
        ends[2] = tape.steps.len();
        Model { tape, domain, root, gradient, hessian, ends, tower: OnceLock::new() }
    }

    /// The ranges of the derivatives up to `order`, in a workspace of this model's.
    pub fn compute(&self, ranges: &mut Ranges<'_>, order: usize, sides: &[Interval]) {
        ranges.compute(0..self.ends[order], sides);
    }

    /// An enclosure of the value at a point, if it surely has one.
    pub fn value_at(&self, ranges: &mut Ranges<'_>, point: &[f64]) -> Option<Interval> {
        self.compute(ranges, 0, &point.iter().map(|&x| x.into()).collect::<Vec<_>>());
        let value = ranges.values[self.root];
        (ranges.shapes[self.root] != Shape::Partial && !value.is_empty()).then_some(value)
    }

    /// For one variable: a tape with the value and as many derivatives as come cheaply.
    fn derivatives(&self) -> &(Tape, Vec<Slot>) {
        self.tower.get_or_init(|| {
            let (mut tape, mut slots) = (self.tape.clone(), vec![self.root]);
            while slots.len() <= 16 && tape.steps.len() < 2000.min(100 * self.ends[0]) {
                slots.extend(tape.differentiate(&slots[slots.len() - 1..], 0));
            }
            (tape, slots)
        })
    }

    /// For one variable: whether the derivatives come to an end.
    pub fn is_polynomial(&self) -> bool {
        let (tape, slots) = self.derivatives();
        matches!(tape.steps[slots[slots.len() - 1]], Step::Constant(_))
    }

    /// For one variable: the range of the value, and then of each derivative.
    pub fn tower(&self, side: Interval) -> Vec<Interval> {
        let (tape, slots) = self.derivatives();
        let mut ranges = Ranges::new(tape);
        ranges.compute(0..tape.steps.len(), &[side]);
        slots.iter().map(|&slot| ranges.slope(slot)).collect()
    }

    /// For one variable: the slope's range by Taylor's series about a point. It is narrow where
    /// terms cancel, as those of a polynomial do at a repeated root and at infinity.
    pub fn slope_by_series(&self, side: Interval, about: f64) -> Interval {
        let (ranges, at) = (self.tower(side), self.tower(about.into()));
        // The derivative of each order is bounded by the next, by the mean value theorem.
        let orders = ranges.into_iter().zip(at).skip(1).rev();
        orders
            .fold(Interval::ALL, |next, (range, at)| range.meet(at + next * (side - about.into())))
    }

    /// Makes `padded` a little larger than the box, except where that would leave the domain.
    pub fn pad(&self, sides: &[Interval], padded: &mut Vec<Interval>) {
        let pad = |i: usize| sides[i].grown(0.01 * self.grain(i)).meet(self.domain[i]);
        padded.clear();
        padded.extend((0..sides.len()).map(pad));
    }

    /// The length against which a side is large or small.
    pub fn unit(&self, axis: usize, side: Interval) -> f64 {
        self.domain[axis].width().min(64.0 * side.abs().hi.max(1.0))
    }

    /// The length of a side in its unit: at most 1.
    pub fn size(&self, axis: usize, side: Interval) -> f64 {
        (side.width() / self.unit(axis, side)).min(1.0)
    }

    /// The longest side of a box, in its unit.
    pub fn largest(&self, sides: &[Interval]) -> f64 {
        sides.iter().enumerate().map(|(axis, &side)| self.size(axis, side)).fold(0.0, f64::max)
    }

    /// The shortest length worth telling apart near zero, where doubles have no such limit.
    pub fn grain(&self, axis: usize) -> f64 {
        1e-30 * self.domain[axis].width().min(1.0)
    }

    pub fn can_split(&self, axis: usize, side: Interval) -> bool {
        side.width() > (4.0 * f64::EPSILON * side.abs().lo).max(self.grain(axis)).max(1e-300)
    }

    /// Whether the side lies beyond the end of the search.
    pub fn is_far(&self, axis: usize, side: Interval) -> bool {
        let domain = self.domain[axis];
        domain.hi == f64::INFINITY && side.lo >= FAR.max(1e3 * domain.lo)
            || domain.lo == f64::NEG_INFINITY && side.hi <= (-FAR).min(1e3 * domain.hi)
    }
}
