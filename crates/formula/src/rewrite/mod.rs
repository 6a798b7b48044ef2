//! Rewrites that remove a needless overflow, NaN or cancellation.
//!
//! None changes a defined value beyond rounding. Each looks at one node whose operands are
//! already rewritten, and only a bounded way beneath it.

mod exponential;

use std::f64::consts::{E, LN_2};

use crate::graph::{Graph, Id, Node};
use crate::ops::Op::{self, *};

/// How deep a rule looks beneath its node.
const REACH: usize = 5;

/// The graph of `roots`, rewritten, and the new roots.
pub(crate) fn rewrite(written: &Graph, roots: &[Id]) -> (Graph, Vec<Id>) {
    let mut spare = 50_000 + 8 * written.len();
    written.rebuild(roots, |graph, _, node| match node {
        Node::Apply(op, _) => Rewriter { graph, spare: &mut spare }.op(op, node.operands()),
        _ => graph.insert(node),
    })
}

struct Rewriter<'a> {
    graph: &'a mut Graph,
    /// How many more terms of long sums may be looked at, so that the pass stays linear.
    spare: &'a mut usize,
}

impl Rewriter<'_> {
    fn op(&mut self, op: Op, operands: &[Id]) -> Id {
        let id = self.graph.apply(op, operands);
        let Node::Apply(op, [a, b, _]) = self.graph[id] else { return id };
        let better = match op {
            Add => self.one_plus(id).and_then(|term| self.complement(term, true)),
            Sub => self.difference(a, b),
            Mul => self.product(a, b),
            Div => self.quotient(a, b),
            Pow => self.power(a, b),
            Log => self.logarithm(a, REACH),
            Log2 | Log10 => {
                let per_unit = op.value([E; 3]);
                self.logarithm(a, REACH).map(|natural| self.with(Mul, natural, per_unit))
            }
            Log1p => self.graph.unary(Exp, a).map(|u| self.graph.apply(Softplus, &[u])),
            Sqrt => self.root(a),
            _ => None,
        };
        better.unwrap_or(id)
    }

    fn spend(&mut self) -> bool {
        *self.spare = self.spare.saturating_sub(1);
        *self.spare > 0
    }

    /// Whether the node is `sqrt(u^2 + 1)`.
    fn is_hypot_with_one(&self, id: Id, u: Id) -> bool {
        self.graph
            .binary(Hypot, id)
            .is_some_and(|(a, b)| a == u && self.is(b, 1.0) || b == u && self.is(a, 1.0))
    }

    fn is(&self, id: Id, value: f64) -> bool {
        self.graph.as_constant(id) == Some(value)
    }

    /// `op(-u)`.
    fn negated(&mut self, op: Op, u: Id) -> Id {
        let minus = self.graph.apply(Neg, &[u]);
        self.graph.apply(op, &[minus])
    }

    /// `op(u, value)`.
    fn with(&mut self, op: Op, u: Id, value: f64) -> Id {
        let value = self.graph.constant(value);
        self.graph.apply(op, &[u, value])
    }

    /// The `u` of `1 + u`.
    fn one_plus(&self, id: Id) -> Option<Id> {
        let (a, b) = self.graph.binary(Add, id)?;
        [(a, b), (b, a)].into_iter().find(|&(one, _)| self.is(one, 1.0)).map(|(_, u)| u)
    }

    /// The `u` of `1 + exp(u)`.
    fn one_plus_exp(&self, id: Id) -> Option<Id> {
        self.graph.unary(Exp, self.one_plus(id)?)
    }

    /// The `u` of `u^2` or `u*u`.
    fn squared(&self, id: Id) -> Option<Id> {
        match self.graph[id] {
            Node::Apply(Pow, [u, two, _]) if self.is(two, 2.0) => Some(u),
            Node::Apply(Mul, [u, v, _]) if u == v => Some(u),
            _ => None,
        }
    }

    fn difference(&mut self, a: Id, b: Id) -> Option<Id> {
        if self.is(b, 1.0) {
            return self.complement(a, false).map(|rest| self.graph.apply(Neg, &[rest]));
        }
        if self.graph.unary(Softplus, a) == Some(b) {
            return Some(self.negated(Softplus, b));
        }
        self.is(a, 1.0).then(|| self.complement(b, false))?
    }

    /// `1 - term`, or with `plus` `1 + term`, where a function holds the tail that this would lose.
    fn complement(&mut self, term: Id, plus: bool) -> Option<Id> {
        let Node::Apply(op, [u, ..]) = self.graph[term] else { return None };
        let u = if plus && matches!(op, Erf | Tanh) { self.graph.apply(Neg, &[u]) } else { u };
        let (rest, factor) = match (op, plus) {
            (Erf, _) => (self.graph.apply(Erfc, &[u]), 1.0),
            (Tanh, _) => {
                let doubled = self.with(Mul, u, -2.0);
                (self.graph.apply(Sigmoid, &[doubled]), 2.0)
            }
            (_, true) => return None,
            (Sigmoid, _) => (self.negated(Sigmoid, u), 1.0),
            (Exp, _) => (self.graph.apply(Expm1, &[u]), -1.0),
            (Cos | Cosh, _) => {
                let half = self.with(Mul, u, 0.5);
                let sine = self.graph.apply(if op == Cos { Sin } else { Sinh }, &[half]);
                (self.with(Pow, sine, 2.0), if op == Cos { 2.0 } else { -2.0 })
            }
            _ => {
                let u = self.graph.unary(Tanh, self.squared(term)?)?;
                let cosh = self.graph.apply(Cosh, &[u]);
                (self.with(Pow, cosh, -2.0), 1.0)
            }
        };
        Some(self.with(Mul, rest, factor))
    }

    /// Whether the node can become infinite only as slowly as a logarithm does.
    fn is_logarithmic(&self, id: Id, reach: usize) -> bool {
        let Node::Apply(op, [a, b, _]) = self.graph[id] else { return false };
        let slow = |id| reach > 0 && self.is_logarithmic(id, reach - 1);
        let leaf = |id: Id| self.graph[id].operands().is_empty();
        match op {
            Log | Log2 | Log10 | Log1p => true,
            Neg => slow(a),
            Pow | Div => slow(a) && self.graph.as_constant(b).is_some(),
            Add | Sub | Mul | Tamed => slow(a) && (leaf(b) || slow(b)) || leaf(a) && slow(b),
            _ => false,
        }
    }

    /// The `c` and `u` of `c*exp(u)`.
    fn scaled_exp(&mut self, id: Id) -> Option<(Id, Id)> {
        let (a, b) = self.graph.binary(Mul, id).unwrap_or_else(|| (self.graph.constant(1.0), id));
        [(a, b), (b, a)].into_iter().find_map(|(c, side)| Some((c, self.graph.unary(Exp, side)?)))
    }

    fn product(&mut self, a: Id, b: Id) -> Option<Id> {
        if let (Some((c, u)), Some((d, v))) = (self.scaled_exp(a), self.scaled_exp(b)) {
            let (factor, exponent) =
                (self.graph.apply(Mul, &[c, d]), self.graph.apply(Add, &[u, v]));
            let growth = self.graph.apply(Exp, &[exponent]);
            return Some(self.graph.apply(Mul, &[factor, growth]));
        }
        let tamed = self.is_logarithmic(a, REACH) || self.is_logarithmic(b, REACH);
        tamed.then(|| self.graph.apply(Tamed, &[a, b]))
    }

    fn power(&mut self, base: Id, exponent: Id) -> Option<Id> {
        if self.is(base, E) {
            return Some(self.graph.apply(Exp, &[exponent]));
        }
        if let Some(u) = self.one_plus_exp(base) {
            let logarithm = self.graph.apply(Softplus, &[u]);
            let product = self.graph.apply(Mul, &[exponent, logarithm]);
            return Some(self.graph.apply(Exp, &[product]));
        }
        let Node::Apply(inner, [u, v, _]) = self.graph[base] else { return None };
        match (inner, self.graph.as_constant(exponent)?) {
            (Abs, power) if power % 2.0 == 0.0 => Some(self.graph.apply(Pow, &[u, exponent])),
            (Exp, power) if power.is_finite() => {
                let product = self.with(Mul, u, power);
                Some(self.graph.apply(Exp, &[product]))
            }
            (Cbrt, 3.0) => Some(u),
            (Sqrt, 2.0) => {
                let (negative, undefined) =
                    (self.with(Less, u, 0.0), self.graph.constant(f64::NAN));
                Some(self.graph.apply(If, &[negative, undefined, u]))
            }
            (Hypot, 2.0) => {
                let squares = [u, v].map(|side| self.op(Pow, &[side, exponent]));
                Some(self.graph.apply(Add, &squares))
            }
            (_, 0.5) => self.root(base),
            _ => None,
        }
    }

    fn root(&mut self, radicand: Id) -> Option<Id> {
        if let Some(u) = self.squared(radicand) {
            return Some(self.graph.apply(Abs, &[u]));
        }
        let (a, b) = self.graph.binary(Add, radicand)?;
        let side = |id| self.squared(id).or(self.is(id, 1.0).then_some(id));
        let sides = [side(a)?, side(b)?];
        Some(self.graph.apply(Hypot, &sides))
    }

    fn logarithm(&mut self, argument: Id, reach: usize) -> Option<Id> {
        let Node::Apply(inner, [u, v, _]) = self.graph[argument] else { return None };
        // The logarithm as written where `test` holds, and `far` elsewhere.
        let beyond = |this: &mut Self, test: Id, far: Id| {
            let near = this.graph.apply(Log, &[argument]);
            this.graph.apply(If, &[test, near, far])
        };
        match inner {
            Sigmoid => {
                let positive = self.negated(Softplus, u);
                return Some(self.graph.apply(Neg, &[positive]));
            }
            Cosh => {
                let size = self.graph.apply(Abs, &[u]);
                let (small, line) = (self.with(Less, size, 20.0), self.with(Sub, size, LN_2));
                let dip = self.complement(argument, false)?;
                let near = self.negated(Log1p, dip);
                return Some(self.graph.apply(If, &[small, near, line]));
            }
            // Both forms of `log(1 - exp(v))` are computed, which is too dear on every row.
            Neg if !self.graph.per_row(u) && self.graph.unary(Expm1, u).is_some() => {
                let v = self.graph.unary(Expm1, u)?;
                let (edge, tail) = (self.graph.constant(-0.7), self.graph.apply(Exp, &[v]));
                let (near_zero, far) =
                    (self.graph.apply(Less, &[edge, v]), self.negated(Log1p, tail));
                return Some(beyond(self, near_zero, far));
            }
            Gamma => {
                let (negative, direct) = (self.with(Less, u, 0.0), self.graph.apply(Lgamma, &[u]));
                return Some(beyond(self, negative, direct));
            }
            Sub if self.is(u, 1.0) => return Some(self.negated(Log1p, v)),
            Add if self.is_hypot_with_one(u, v) || self.is_hypot_with_one(v, u) => {
                return Some(self.graph.apply(Asinh, &[u.min(v)]));
            }
            Mul | Div if reach > 0 && (self.is_exponential(u) || self.is_exponential(v)) => {
                let mut side = |id| {
                    self.logarithm(id, reach - 1).unwrap_or_else(|| self.graph.apply(Log, &[id]))
                };
                let sides = [side(u), side(v)];
                return Some(self.graph.apply(if inner == Mul { Add } else { Sub }, &sides));
            }
            _ => {}
        }
        if self.one_plus_exp(argument).is_none()
            && let Some(logarithm) = self.log_sum_exp(argument)
        {
            return Some(logarithm);
        }
        self.one_plus(argument).map(|u| self.op(Log1p, &[u]))
    }
}
