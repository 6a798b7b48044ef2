//! The range of every step of a tape over a box, and what follows from those ranges.

use std::ops::Range;

use downslope_formula::Op;

use super::interval::{Interval, Shape, enclose, x_log_x};
use super::tape::{Slot, Step, Tape};

pub struct Ranges<'t> {
    steps: &'t [Step],
    pub values: Vec<Interval>,
    pub shapes: Vec<Shape>,
    /// What [`Ranges::narrow`] requires of each step.
    required: Vec<Interval>,
}

impl<'t> Ranges<'t> {
    pub fn new(tape: &'t Tape) -> Self {
        let (steps, size) = (&tape.steps, tape.steps.len());
        let (values, shapes) = (vec![Interval::ALL; size], vec![Shape::Smooth; size]);
        Ranges { steps, values, shapes, required: Vec::new() }
    }

    /// Computes `slots` over the box. The slots before them must be up to date.
    pub fn compute(&mut self, slots: Range<Slot>, sides: &[Interval]) {
        for slot in slots {
            (self.values[slot], self.shapes[slot]) = match self.steps[slot] {
                Step::Constant([lo, hi]) => {
                    (Interval::new(f64::from_bits(lo), f64::from_bits(hi)), Shape::Smooth)
                }
                Step::Variable(index) => (sides[index], Shape::Smooth),
                Step::Apply(op, operands) => self.apply(op, operands),
                Step::XLogX(a) if self.values[a].is_empty() => (Interval::EMPTY, Shape::Partial),
                Step::XLogX(a) => {
                    let (value, shape) = x_log_x(self.values[a]);
                    (value, shape.max(self.shapes[a]))
                }
            };
        }
    }

    #[inline(always)]
    fn apply(&self, op: Op, [i, j, k]: [Slot; 3]) -> (Interval, Shape) {
        let (a, b, inherited) =
            (self.values[i], self.values[j], self.shapes[i].max(self.shapes[j]));
        let compares = matches!(op, Op::Less | Op::LessEqual | Op::Equal);
        if op == Op::If {
            return match a {
                Interval::ONE => (b, self.shapes[j]),
                Interval::ZERO => (self.values[k], self.shapes[k]),
                _ => {
                    let (value, shape) = enclose(op, b, self.values[k]);
                    (value, shape.max(self.shapes[j]).max(self.shapes[k]))
                }
            };
        }
        // A comparison with something undefined is false, and in a slope a zero factor wins.
        if a.is_empty() || b.is_empty() {
            let zero = compares || op == Op::Chain && a.hull(b).contains(0.0);
            return if zero {
                (Interval::ZERO, Shape::Smooth)
            } else {
                (Interval::EMPTY, Shape::Partial)
            };
        }
        match enclose(op, a, b) {
            (Interval::ONE, _) if compares && inherited == Shape::Partial => {
                (Interval::new(0.0, 1.0), Shape::Jumps)
            }
            decided if compares => decided,
            (value, Shape::Kinked) if a.is_point() && b.is_point() => (value, inherited),
            (value, shape) => (value, shape.max(inherited)),
        }
    }

    /// The range of a derivative. Where its formula has no value, nothing is known of it.
    pub fn slope(&self, slot: Slot) -> Interval {
        if self.values[slot].is_empty() { Interval::ALL } else { self.values[slot] }
    }

    /// Shrinks the box, keeping every point at which each slot has a value in its target.
    /// Returns false if there is no such point.
    ///
    /// This is the backward pass of HC4 (Benhamou and others, 1999).
    pub fn narrow(
        &mut self,
        targets: impl Iterator<Item = (Slot, Interval)> + Clone,
        sides: &mut [Interval],
    ) -> bool {
        let Some(last) = targets.clone().map(|(slot, _)| slot).max() else { return true };
        let required = &mut self.required;
        self.values[..=last].clone_into(required);
        targets.for_each(|(slot, target)| required[slot] = required[slot].meet(target));
        for slot in (0..=last).rev() {
            let y = required[slot];
            match self.steps[slot] {
                _ if y == self.values[slot] => {}
                _ if y.is_empty() => return false,
                Step::Variable(index) => sides[index] = sides[index].meet(y),
                Step::Apply(op, [i, j, _])
                    if !required[i].is_empty() && !required[j].is_empty() =>
                {
                    let [a, b] = operands_for(op, y, required[i], required[j]);
                    required[i] = required[i].meet(a);
                    required[j] = required[j].meet(b);
                }
                _ => {}
            }
        }
        !sides.iter().any(|side| side.is_empty())
    }

    /// The sign of a slot throughout the box, if it is nowhere zero. This holds even where the
    /// value is too small for a double, as in the tails of `exp(-x^2)`.
    pub fn sign(&self, slot: Slot) -> Option<f64> {
        match self.values[slot] {
            Interval::EMPTY => None,
            value if value.lo >= 0.0 && self.avoids_zero(slot, &mut 200) => Some(1.0),
            value if value.hi <= 0.0 && self.avoids_zero(slot, &mut 200) => Some(-1.0),
            _ => None,
        }
    }

    fn avoids_zero(&self, slot: Slot, effort: &mut usize) -> bool {
        let clear = !self.values[slot].contains(0.0);
        let (false, 1.., Step::Apply(op, [i, j, _])) = (clear, *effort, self.steps[slot]) else {
            return clear;
        };
        *effort -= 1;
        let (a, b) = (self.values[i], if op == Op::Sub { -self.values[j] } else { self.values[j] });
        match op {
            Op::Exp | Op::Sigmoid | Op::Softplus | Op::Erfc => true,
            Op::Neg | Op::Div | Op::Pow | Op::Sqrt | Op::Abs => self.avoids_zero(i, effort),
            Op::Mul | Op::Chain => self.avoids_zero(i, effort) && self.avoids_zero(j, effort),
            Op::Add | Op::Sub if a.lo.min(b.lo) >= 0.0 || a.hi.max(b.hi) <= 0.0 => {
                self.avoids_zero(i, effort) || self.avoids_zero(j, effort)
            }
            _ => false,
        }
    }
}

/// Where each operand must lie for the result to lie in `y`. Knowing nothing is always safe.
fn operands_for(op: Op, y: Interval, a: Interval, b: Interval) -> [Interval; 2] {
    const ALL: Interval = Interval::ALL;
    let factor = |product: Interval, other: Interval| {
        if product.contains(0.0) && other.contains(0.0) { ALL } else { product / other }
    };
    let either_sign = |size: Interval| a.meet(size).hull(a.meet(-size));
    let of_y = |op| enclose(op, y, y).0;
    match op {
        Op::Neg => [-y, ALL],
        Op::Add => [y - b, y - a],
        Op::Sub => [y + b, a - y],
        Op::Mul | Op::Chain => [factor(y, b), factor(y, a)],
        Op::Div => [y * b, factor(a, y)],
        Op::Pow if b == 2.0.into() => [either_sign(of_y(Op::Sqrt)), ALL],
        Op::Pow if b.is_point() && b.lo > 0.0 && y.abs().hi < 1e-6 => {
            let size = enclose(op, Interval::new(0.0, y.abs().hi), Interval::ONE / b).0;
            [either_sign(size), ALL]
        }
        Op::Abs => [either_sign(y), ALL],
        Op::Sqrt => [y.square(), ALL],
        Op::Exp => [of_y(Op::Log), ALL],
        Op::Log => [of_y(Op::Exp), ALL],
        Op::Max | Op::Relu => [Interval::new(f64::NEG_INFINITY, y.hi); 2],
        Op::Hypot => [Interval::new(-y.hi, y.hi); 2],
        _ => [ALL; 2],
    }
}
