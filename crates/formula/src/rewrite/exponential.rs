//! Quotients and logarithms of sums of exponentials, arranged so that none overflows.

use super::{REACH, Rewriter};
use crate::graph::{Id, Node};
use crate::ops::Op::*;

/// Up to this many terms, each exponential above a line is divided into those below, which keeps
/// the tails of the slopes. Longer sums are all scaled by their largest term.
const FEW: usize = 4;

/// `factor * exp(exponent)`, or `factor * expm1(exponent)`.
#[derive(Clone, Copy)]
struct Exponential {
    factor: Id,
    exponent: Id,
    less_one: bool,
}

impl Rewriter<'_> {
    /// The `u` of `exp(u)`, or of a power of a positive number.
    fn exponent(&mut self, id: Id) -> Option<Id> {
        match self.graph[id] {
            Node::Apply(Exp, [u, ..]) => Some(u),
            Node::Apply(Pow, [base, u, _]) if self.is_positive_number(base) => {
                let rate = self.graph.apply(Log, &[base]);
                Some(self.graph.apply(Mul, &[rate, u]))
            }
            _ => None,
        }
    }

    fn is_positive_number(&self, id: Id) -> bool {
        self.graph.as_constant(id).is_some_and(|value| value > 0.0 && value.is_finite())
    }

    /// A run of additions counts as one level, while there is work to spare.
    fn has_exponential(&mut self, mut id: Id, reach: usize) -> bool {
        let mut run = 0;
        while let Node::Apply(op, [a, b, _]) = self.graph[id]
            && reach > 0
        {
            let (first, last) = (a.min(b), a.max(b));
            match op {
                Exp | Expm1 => return true,
                Pow => return self.is_positive_number(a),
                Neg => id = a,
                Div => {
                    return self.has_exponential(a, reach - 1)
                        && !self.has_exponential(b, reach - 1);
                }
                Mul => return [a, b].into_iter().any(|side| self.has_exponential(side, reach - 1)),
                Add | Sub if run < FEW || self.spend() => {
                    let goes_on = matches!(self.graph[first], Node::Apply(Add | Sub, _));
                    let (term, rest) = if goes_on { (last, first) } else { (first, last) };
                    if self.has_exponential(term, reach - 1) {
                        return true;
                    }
                    (id, run) = (rest, run + 1);
                }
                _ => break,
            }
        }
        false
    }

    /// `id` as a sum of exponentials, in which any other term has the exponent 0.
    fn exponentials(&mut self, id: Id) -> Vec<Exponential> {
        let (mut terms, mut pending) = (Vec::new(), vec![(id, self.graph.constant(1.0), REACH)]);
        while let Some((id, factor, reach)) = pending.pop() {
            let opens = (terms.len() + pending.len() < FEW || self.spend())
                && self.has_exponential(id, reach);
            let (true, Node::Apply(op, [a, b, _])) = (opens, self.graph[id]) else {
                let (factor, exponent) =
                    (self.graph.apply(Mul, &[factor, id]), self.graph.constant(0.0));
                terms.push(Exponential { factor, exponent, less_one: false });
                continue;
            };
            match op {
                Neg => pending.push((a, self.graph.apply(Neg, &[factor]), reach)),
                Add => pending.extend([(b, factor, reach), (a, factor, reach)]),
                Sub => pending
                    .extend([(b, self.graph.apply(Neg, &[factor]), reach), (a, factor, reach)]),
                Mul | Div => {
                    let (inner, other) =
                        if self.has_exponential(a, reach - 1) { (a, b) } else { (b, a) };
                    pending.push((inner, self.graph.apply(op, &[factor, other]), reach - 1));
                }
                _ => {
                    let exponent = self.exponent(id).unwrap_or(a);
                    terms.push(Exponential { factor, exponent, less_one: op == Expm1 });
                }
            }
        }
        terms
    }

    /// The sum of `terms`, divided by `exp(shift)`.
    fn shifted(&mut self, terms: &[Exponential], shift: Id) -> Id {
        let mut total = self.graph.constant(0.0);
        for &Exponential { factor, exponent, less_one } in terms {
            let growth = match (less_one, exponent == shift) {
                (false, true) => self.graph.constant(1.0),
                (false, false) => {
                    let exponent = self.graph.apply(Sub, &[exponent, shift]);
                    self.graph.apply(Exp, &[exponent])
                }
                (true, true) => {
                    let negative = self.negated(Expm1, exponent);
                    self.graph.apply(Neg, &[negative])
                }
                (true, false) => {
                    let parts = [self.graph.apply(Expm1, &[exponent]), self.negated(Exp, shift)];
                    self.graph.apply(Mul, &parts)
                }
            };
            let term = self.graph.apply(Tamed, &[factor, growth]);
            total = self.graph.apply(Add, &[total, term]);
        }
        total
    }

    fn largest_exponent(&mut self, terms: &[Exponential]) -> Option<Id> {
        let larger = |a, b| if a == b { a } else { self.graph.apply(Max, &[a, b]) };
        terms.iter().map(|term| term.exponent).reduce(larger)
    }

    /// `a/b`, with a logistic denominator made a `sigmoid`.
    fn logistic_quotient(&mut self, a: Id, b: Id) -> Id {
        let Some(u) = self.one_plus_exp(b) else { return self.graph.apply(Div, &[a, b]) };
        let share = self.negated(Sigmoid, u);
        self.graph.apply(Mul, &[a, share])
    }

    /// `tanh(u/2)`.
    fn half_tanh(&mut self, u: Id) -> Id {
        let half = self.with(Mul, u, 0.5);
        self.graph.apply(Tanh, &[half])
    }

    pub(super) fn quotient(&mut self, a: Id, b: Id) -> Option<Id> {
        if let Some(u) = self.graph.unary(Sinh, a).filter(|&u| self.graph.unary(Cosh, b) == Some(u))
        {
            return Some(self.graph.apply(Tanh, &[u]));
        }
        if let Some((p, q)) = self.graph.binary(Sub, a)
            && self.graph.binary(Add, b) == Some((p.min(q), p.max(q)))
            && let [Some(u), Some(v)] = [p, q].map(|side| self.graph.unary(Exp, side))
        {
            let gap = self.graph.apply(Sub, &[u, v]);
            return Some(self.half_tanh(gap));
        }
        if !self.has_exponential(a, REACH) || !self.has_exponential(b, REACH) {
            return Some(self.logistic_quotient(a, b));
        }
        let [above, below] = [a, b].map(|side| self.exponentials(side));
        if let [Exponential { factor, exponent, less_one: true }] = above[..]
            && self.one_plus_exp(b) == Some(exponent)
        {
            let ratio = self.half_tanh(exponent);
            return Some(self.graph.apply(Mul, &[factor, ratio]));
        }
        // Opening `expm1` would lose what it keeps near zero.
        if above.iter().any(|term| term.less_one) {
            return Some(self.logistic_quotient(a, b));
        }
        if above.len().max(below.len()) > FEW {
            let top = self.largest_exponent(&below)?;
            let sides = [above, below].map(|side| self.shifted(&side, top));
            return Some(self.graph.apply(Div, &sides));
        }
        let mut total = self.graph.constant(0.0);
        for Exponential { factor, exponent, .. } in above {
            let below = self.shifted(&below, exponent);
            let term = self.logistic_quotient(factor, below);
            total = self.graph.apply(Add, &[total, term]);
        }
        Some(total)
    }

    /// The logarithm of a sum of exponentials, with the largest taken outside.
    pub(super) fn log_sum_exp(&mut self, argument: Id) -> Option<Id> {
        let mut terms =
            self.has_exponential(argument, REACH).then(|| self.exponentials(argument))?;
        if terms.iter().any(|term| term.less_one) && self.graph.unary(Expm1, argument).is_none() {
            return None;
        }
        let top = self.largest_exponent(&terms)?;
        let plain = terms.iter().all(|term| self.is(term.factor, 1.0) && !term.less_one);
        if let (true, [a, b]) = (plain, &terms[..]) {
            // At a tie `max` and `min` both follow their second operand, so each gets its own.
            let bottom = self.graph.apply(Min, &[b.exponent, a.exponent]);
            let gap = self.graph.apply(Sub, &[bottom, top]);
            let rest = self.graph.apply(Softplus, &[gap]);
            return Some(self.graph.apply(Add, &[top, rest]));
        }
        // Beside a 1, terms far below it would be rounded away.
        let rest = match terms.iter().position(|term| plain && self.is(term.exponent, 0.0)) {
            Some(one) => {
                terms.remove(one);
                let parts = [self.shifted(&terms, top), self.negated(Expm1, top)];
                let excess = self.graph.apply(Add, &parts);
                self.graph.apply(Log1p, &[excess])
            }
            None => {
                let scaled = self.shifted(&terms, top);
                self.graph.apply(Log, &[scaled])
            }
        };
        Some(self.graph.apply(Add, &[top, rest]))
    }

    /// Whether the node is surely above zero, and exponentially large or small.
    pub(super) fn is_exponential(&mut self, id: Id) -> bool {
        if matches!(self.graph[id], Node::Apply(Sigmoid | Cosh, _)) {
            return true;
        }
        let positive = |this: &Self, term: &Exponential| {
            !term.less_one && this.is_positive_number(term.factor)
        };
        self.has_exponential(id, REACH)
            && self.exponentials(id).iter().all(|term| positive(self, term))
    }
}
