//! A formula and its derivatives as a list of steps on intervals.
//!
//! Invariants: operands precede their users, and equal steps share a slot. Constants are folded
//! in interval arithmetic, and every identity used here holds exactly for real numbers.

use downslope_formula::{Graph, Id, Node, Op};
use rustc_hash::FxHashMap;

use super::interval::{Interval, Shape, enclose};
use super::piece::Piece;

/// A step's place on the tape.
pub type Slot = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// The bits of its two ends.
    Constant([u64; 2]),
    Variable(usize),
    /// Places past the operation's arity repeat the first operand.
    Apply(Op, [Slot; 3]),
    XLogX(Slot),
}

#[derive(Clone, Default)]
pub struct Tape {
    pub steps: Vec<Step>,
    slots: FxHashMap<Step, Slot>,
}

impl Tape {
    /// Records the piece as it was written, with each sum over rows spelled out.
    pub fn record(&mut self, piece: &Piece<'_>) -> Slot {
        let graph = &piece.graph;
        let mut slots = vec![0; graph.len()];
        for id in graph.ids().filter(|&id| !graph.per_row(id)) {
            slots[id.index()] = match graph[id] {
                Node::Sum(body) => self.record_sum(piece, body, &mut slots),
                _ => self.record_node(piece, id, 0, &slots),
            };
        }
        slots[piece.root.index()]
    }

    fn record_sum(&mut self, piece: &Piece<'_>, body: Id, slots: &mut [Slot]) -> Slot {
        let graph: &Graph = &piece.graph;
        let mut nodes = graph.reachable_through(&[body], |id| graph.per_row(id));
        nodes.retain(|&id| graph.per_row(id));
        (0..piece.source.rows.len()).fold(self.number(0.0), |total, row| {
            for &id in &nodes {
                slots[id.index()] = self.record_node(piece, id, row, slots);
            }
            self.apply(Op::Add, &[total, slots[body.index()]])
        })
    }

    fn record_node(&mut self, piece: &Piece<'_>, id: Id, row: usize, slots: &[Slot]) -> Slot {
        match piece.graph[id] {
            Node::Constant(bits) => self.constant(piece.source.constant(bits)),
            Node::Variable(index) => self.insert(Step::Variable(index as usize)),
            Node::Column(index) => self.number(piece.source.rows.columns[index as usize][row]),
            Node::Apply(op, operands) => self.apply(op, &operands.map(|id| slots[id.index()])),
            Node::Sum(_) => unreachable!("a sum is the same on every row"),
        }
    }

    fn insert(&mut self, step: Step) -> Slot {
        *self.slots.entry(step).or_insert_with(|| {
            self.steps.push(step);
            self.steps.len() - 1
        })
    }

    fn constant(&mut self, value: Interval) -> Slot {
        self.insert(Step::Constant([value.lo, value.hi].map(|end| (end + 0.0).to_bits())))
    }

    fn number(&mut self, value: f64) -> Slot {
        self.constant(if value.is_finite() { value.into() } else { Interval::EMPTY })
    }

    fn known(&self, slot: Slot) -> Option<Interval> {
        let Step::Constant(bits) = self.steps[slot] else { return None };
        let [lo, hi] = bits.map(f64::from_bits);
        (lo <= hi).then_some(Interval::new(lo, hi))
    }

    fn apply(&mut self, op: Op, operands: &[Slot]) -> Slot {
        use Op::*;
        let [a, b, c] = [0, 1, 2].map(|i| operands[if i < op.arity() { i } else { 0 }]);
        if let (Some(a), Some(b), false) = (self.known(a), self.known(b), op == If)
            && let (value, shape) = enclose(op, a, b)
            && shape != Shape::Partial
        {
            return self.constant(value);
        }
        let exactly = |slot| self.known(slot).filter(|x| x.is_point()).map(|x| x.lo);
        match (op, exactly(a), exactly(b)) {
            (If, Some(condition), _) => return if condition != 0.0 { b } else { c },
            (If, ..) if b == c => return b,
            (Add, Some(0.0), _) | (Mul | Chain, Some(1.0), _) | (Chain, _, Some(0.0)) => return b,
            (Add | Sub, _, Some(0.0)) | (Mul | Chain | Div | Pow, _, Some(1.0)) => return a,
            (Chain, Some(0.0), _) => return a,
            (Sub, Some(0.0), _) | (Mul | Chain, Some(-1.0), _) => return self.apply(Neg, &[b]),
            (Mul | Chain, ..) if a == b => return self.with(Pow, a, 2.0),
            // Zero, but only where `a` is defined.
            (Sub, ..) if a == b => return self.with(Mul, a, 0.0),
            _ => {}
        }
        let step = Step::Apply(op, [a, b, c]);
        let better = match op {
            Mul => self.with_logarithm(a, b).or_else(|| self.with_logarithm(b, a)),
            Pow if a == b => Some(self.own_power(a)),
            Pow if self.known(a).is_some_and(|base| base.lo > 0.0 && !base.is_point()) => {
                let rate = self.apply(Log, &[a]);
                let exponent = self.apply(Mul, &[rate, b]);
                Some(self.apply(Exp, &[exponent]))
            }
            _ => None,
        };
        better.unwrap_or_else(|| self.insert(step))
    }

    /// `op(slot, value)`.
    fn with(&mut self, op: Op, slot: Slot, value: f64) -> Slot {
        let value = self.number(value);
        self.apply(op, &[slot, value])
    }

    /// The product, if it is a multiple of `u*log(u)`.
    fn with_logarithm(&mut self, factor: Slot, logarithm: Slot) -> Option<Slot> {
        let Step::Apply(op @ (Op::Log | Op::Log2 | Op::Log10), [u, ..]) = self.steps[logarithm]
        else {
            return None;
        };
        let mut rest = match self.steps[factor] {
            _ if factor == u => self.number(1.0),
            Step::Apply(Op::Neg, [a, ..]) if a == u => self.number(-1.0),
            Step::Apply(Op::Mul, [a, b, _]) if a == u || b == u => a + b - u,
            Step::Apply(Op::Pow, [a, b, _]) if a == u && self.known(b)?.lo > 1.0 => {
                let less = self.with(Op::Sub, b, 1.0);
                self.apply(Op::Pow, &[a, less])
            }
            _ => return None,
        };
        if op != Op::Log {
            let base = self.number(if op == Op::Log2 { 2.0 } else { 10.0 });
            let unit = self.apply(Op::Log, &[base]);
            rest = self.apply(Op::Div, &[rest, unit]);
        }
        let product = self.insert(Step::XLogX(u));
        Some(self.apply(Op::Mul, &[rest, product]))
    }

    /// `u^u`, in a form that stays close to 1 near zero.
    fn own_power(&mut self, u: Slot) -> Slot {
        let (written, exponent) =
            (self.insert(Step::Apply(Op::Pow, [u; 3])), self.insert(Step::XLogX(u)));
        let (negative, tamed) = (self.with(Op::Less, u, 0.0), self.apply(Op::Exp, &[exponent]));
        self.apply(Op::If, &[negative, written, tamed])
    }

    /// The slope of each of `roots` with respect to one variable, by the forward chain rule.
    pub fn differentiate(&mut self, roots: &[Slot], variable: usize) -> Vec<Slot> {
        let mut needed = vec![false; roots.iter().max().map_or(0, |last| last + 1)];
        roots.iter().for_each(|&root| needed[root] = true);
        for slot in (0..needed.len()).rev() {
            match self.steps[slot] {
                Step::Apply(_, operands) if needed[slot] => {
                    operands.iter().for_each(|&operand| needed[operand] = true)
                }
                Step::XLogX(operand) => needed[operand] |= needed[slot],
                _ => {}
            }
        }
        let zero = self.number(0.0);
        let mut slopes = vec![zero; needed.len()];
        for slot in (0..needed.len()).filter(|&slot| needed[slot]) {
            slopes[slot] = match self.steps[slot] {
                Step::Variable(index) if index == variable => self.number(1.0),
                Step::XLogX(u) if slopes[u] != zero => {
                    let logarithm = self.apply(Op::Log, &[u]);
                    let slope = self.with(Op::Add, logarithm, 1.0);
                    self.apply(Op::Chain, &[slope, slopes[u]])
                }
                Step::Apply(op, operands) if operands.iter().any(|&u| slopes[u] != zero) => {
                    self.chain_rule(op, slot, operands, &slopes)
                }
                _ => zero,
            };
        }
        roots.iter().map(|&root| slopes[root]).collect()
    }

    /// The table's rule, but for a few whose ranges are narrower in another form.
    fn chain_rule(&mut self, op: Op, y: Slot, operands: [Slot; 3], all: &[Slot]) -> Slot {
        let slopes = operands.map(|operand| all[operand]);
        let ([a, b, c], [da, db, dc], zero) = (operands, slopes, self.number(0.0));
        match op {
            Op::Add | Op::Sub | Op::Neg => self.apply(op, &slopes),
            Op::If => self.apply(Op::If, &[a, db, dc]),
            Op::Min | Op::Max => {
                let first = self.apply(Op::Less, &if op == Op::Min { [a, b] } else { [b, a] });
                self.apply(Op::If, &[first, da, db])
            }
            // With the exponential outside, the sign is known even where the size underflows.
            Op::Mul
                if let Some((other, growth, u)) =
                    self.exponential(a, b).or(self.exponential(b, a)) =>
            {
                let inner = self.apply(Op::Chain, &[other, all[u]]);
                let sum = self.apply(Op::Add, &[all[other], inner]);
                self.apply(Op::Mul, &[sum, growth])
            }
            Op::Div if da == zero => {
                let (square, minus) = (self.with(Op::Pow, b, 2.0), self.apply(Op::Neg, &[a]));
                let slope = self.apply(Op::Div, &[minus, square]);
                self.apply(Op::Chain, &[slope, db])
            }
            _ => (0..op.arity()).filter(|&i| slopes[i] != zero).fold(zero, |total, i| {
                let slope = self.table_slope(op, i, [a, b, c, y]);
                let term = self.apply(Op::Chain, &[slope, slopes[i]]);
                self.apply(Op::Add, &[total, term])
            }),
        }
    }

    /// The factors of `other * exp(u)`, and `u`.
    fn exponential(&self, other: Slot, growth: Slot) -> Option<(Slot, Slot, Slot)> {
        let Step::Apply(Op::Exp, [u, ..]) = self.steps[growth] else { return None };
        Some((other, growth, u))
    }

    fn table_slope(&mut self, op: Op, operand: usize, names: [Slot; 4]) -> Slot {
        let slope = op.slope(operand);
        let mut slots = Vec::with_capacity(slope.graph.len());
        for id in slope.graph.ids() {
            slots.push(match slope.graph[id] {
                Node::Variable(index) => names[index as usize],
                Node::Constant(bits) => match f64::from_bits(bits) {
                    exact if exact % 0.5 == 0.0 => self.number(exact),
                    rounded => self.constant(Interval::around(rounded)),
                },
                Node::Apply(op, operands) => {
                    let op = if op == Op::Mul { Op::Chain } else { op };
                    self.apply(op, &operands.map(|id| slots[id.index()]))
                }
                Node::Column(_) | Node::Sum(_) => unreachable!("a slope has no rows"),
            });
        }
        slots[slope.root.index()]
    }
}
