//! Rewrites that remove a needless overflow, NaN or cancellation.
//!
//! None changes a defined value beyond rounding. Each looks at one node whose operands are
//! already rewritten, and only a bounded way beneath it.

use std::f64::consts::{E, LN_2};

use crate::graph::{Graph, Id, Node};
use crate::ops::Op::{self, *};

/// How deep a rule looks beneath its node.
const REACH: usize = 5;

pub(crate) fn rewrite(graph: &mut Graph, node: Node) -> Id {
    match node {
        Node::Apply(op, _) => Rewriter(graph).op(op, node.operands()),
        _ => graph.insert(node),
    }
}

/// `factor * exp(exponent)`.
#[derive(Clone, Copy)]
struct Exponential {
    factor: Id,
    exponent: Id,
}

struct Rewriter<'a>(&'a mut Graph);

impl Rewriter<'_> {
    fn op(&mut self, op: Op, operands: &[Id]) -> Id {
        let id = self.0.apply(op, operands);
        let Node::Apply(op, [a, b, _]) = self.0[id] else { return id };
        let better = match op {
            Add => {
                self.one_plus(id).and_then(|u| self.0.unary(Erf, u)).map(|u| self.negated(Erfc, u))
            }
            Sub => self.difference(a, b),
            Mul => self.product(a, b),
            Div => self.quotient(a, b),
            Pow => self.power(a, b),
            Log => self.logarithm(a),
            Log1p => self.0.unary(Exp, a).map(|u| self.0.apply(Softplus, &[u])),
            Sqrt => self.root(a),
            _ => None,
        };
        better.unwrap_or(id)
    }

    fn is(&self, id: Id, value: f64) -> bool {
        self.0.as_constant(id) == Some(value)
    }

    /// `op(-u)`.
    fn negated(&mut self, op: Op, u: Id) -> Id {
        let minus = self.0.apply(Neg, &[u]);
        self.0.apply(op, &[minus])
    }

    /// `op(u, value)`.
    fn with(&mut self, op: Op, u: Id, value: f64) -> Id {
        let value = self.0.constant(value);
        self.0.apply(op, &[u, value])
    }

    /// The `u` of `1 + u`.
    fn one_plus(&self, id: Id) -> Option<Id> {
        let (a, b) = self.0.binary(Add, id)?;
        [(a, b), (b, a)].into_iter().find(|&(one, _)| self.is(one, 1.0)).map(|(_, u)| u)
    }

    /// The `u` of `1 + exp(u)`.
    fn one_plus_exp(&self, id: Id) -> Option<Id> {
        self.0.unary(Exp, self.one_plus(id)?)
    }

    /// The `u` of `u^2` or `u*u`.
    fn squared(&self, id: Id) -> Option<Id> {
        match self.0[id] {
            Node::Apply(Pow, [u, two, _]) if self.is(two, 2.0) => Some(u),
            Node::Apply(Mul, [u, v, _]) if u == v => Some(u),
            _ => None,
        }
    }

    fn difference(&mut self, a: Id, b: Id) -> Option<Id> {
        if self.is(b, 1.0) {
            return self.0.unary(Exp, a).map(|u| self.0.apply(Expm1, &[u]));
        }
        let Node::Apply(op, [u, ..]) = self.0[b] else { return None };
        match op {
            _ if !self.is(a, 1.0) => None,
            Exp => {
                let less_one = self.0.apply(Expm1, &[u]);
                Some(self.0.apply(Neg, &[less_one]))
            }
            Sigmoid => Some(self.negated(Sigmoid, u)),
            Erf => Some(self.0.apply(Erfc, &[u])),
            _ => None,
        }
    }

    /// Whether the node can become infinite only as slowly as a logarithm does.
    fn is_logarithmic(&self, id: Id, reach: usize) -> bool {
        let Node::Apply(op, [a, b, _]) = self.0[id] else { return false };
        let slow = |id| reach > 0 && self.is_logarithmic(id, reach - 1);
        let leaf = |id: Id| self.0[id].operands().is_empty();
        match op {
            Log | Log2 | Log10 | Log1p => true,
            Neg => slow(a),
            Pow | Div => slow(a) && self.0.as_constant(b).is_some(),
            Add | Sub | Mul | Tamed => slow(a) && (leaf(b) || slow(b)) || leaf(a) && slow(b),
            _ => false,
        }
    }

    fn product(&mut self, a: Id, b: Id) -> Option<Id> {
        if let (Some(u), Some(v)) = (self.0.unary(Exp, a), self.0.unary(Exp, b)) {
            let exponent = self.0.apply(Add, &[u, v]);
            return Some(self.0.apply(Exp, &[exponent]));
        }
        let tamed = self.is_logarithmic(a, REACH) || self.is_logarithmic(b, REACH);
        tamed.then(|| self.0.apply(Tamed, &[a, b]))
    }

    /// `factor * id` as a sum of exponentials, in which any other term has the exponent 0.
    fn exponentials(&mut self, id: Id, factor: Id, reach: usize) -> Vec<Exponential> {
        if !self.has_exponential(id, reach) {
            let (factor, exponent) = (self.0.apply(Mul, &[factor, id]), self.0.constant(0.0));
            return vec![Exponential { factor, exponent }];
        }
        let Node::Apply(op, [a, b, _]) = self.0[id] else { unreachable!("only operations grow") };
        let minus = self.0.apply(Neg, &[factor]);
        let parts = match op {
            Exp => return vec![Exponential { factor, exponent: a }],
            Expm1 => vec![(self.0.apply(Exp, &[a]), factor), (self.0.constant(1.0), minus)],
            Neg => vec![(a, minus)],
            Add => vec![(a, factor), (b, factor)],
            Sub => vec![(a, factor), (b, minus)],
            _ if self.has_exponential(a, reach - 1) => vec![(a, self.0.apply(Mul, &[factor, b]))],
            _ => vec![(b, self.0.apply(Mul, &[factor, a]))],
        };
        parts
            .into_iter()
            .flat_map(|(id, factor)| self.exponentials(id, factor, reach - 1))
            .collect()
    }

    fn has_exponential(&self, id: Id, reach: usize) -> bool {
        match self.0[id] {
            Node::Apply(Exp | Expm1, _) => reach > 0,
            Node::Apply(Neg | Add | Sub | Mul, [a, b, _]) if reach > 1 => {
                self.has_exponential(a, reach - 1) || self.has_exponential(b, reach - 1)
            }
            _ => false,
        }
    }

    /// Whether the node is `±(exp(u) - 1)`, which is best left whole because it cancels.
    fn cancels(&self, id: Id) -> bool {
        self.0.unary(Expm1, self.0.unary(Neg, id).unwrap_or(id)).is_some()
    }

    /// The sum of `terms`, divided by `exp(shift)`.
    fn shifted(&mut self, terms: &[Exponential], shift: Id) -> Id {
        let mut total = self.0.constant(0.0);
        for &Exponential { mut factor, exponent } in terms {
            if exponent != shift {
                let exponent = self.0.apply(Sub, &[exponent, shift]);
                let growth = self.0.apply(Exp, &[exponent]);
                factor = self.0.apply(Tamed, &[factor, growth]);
            }
            total = self.0.apply(Add, &[total, factor]);
        }
        total
    }

    /// `a/b`, with a logistic denominator made a `sigmoid`.
    fn logistic_quotient(&mut self, a: Id, b: Id) -> Id {
        let Some(u) = self.one_plus_exp(b) else { return self.0.apply(Div, &[a, b]) };
        let share = self.negated(Sigmoid, u);
        self.0.apply(Mul, &[a, share])
    }

    /// With exponentials above and below, each one above is divided into those below.
    fn quotient(&mut self, a: Id, b: Id) -> Option<Id> {
        if !self.has_exponential(a, REACH) || !self.has_exponential(b, REACH) || self.cancels(b) {
            return Some(self.logistic_quotient(a, b));
        }
        let one = self.0.constant(1.0);
        let [above, below] = [a, b].map(|side| self.exponentials(side, one, REACH));
        let mut total = self.0.constant(0.0);
        for Exponential { factor, exponent } in above {
            let below = self.shifted(&below, exponent);
            let term = self.logistic_quotient(factor, below);
            total = self.0.apply(Add, &[total, term]);
        }
        Some(total)
    }

    fn power(&mut self, base: Id, exponent: Id) -> Option<Id> {
        if self.is(base, E) {
            return Some(self.0.apply(Exp, &[exponent]));
        }
        if let Some(u) = self.one_plus_exp(base) {
            let logarithm = self.0.apply(Softplus, &[u]);
            let product = self.0.apply(Mul, &[exponent, logarithm]);
            return Some(self.0.apply(Exp, &[product]));
        }
        let Node::Apply(inner, [u, v, _]) = self.0[base] else { return None };
        match (inner, self.0.as_constant(exponent)?) {
            (Abs, power) if power % 2.0 == 0.0 => Some(self.0.apply(Pow, &[u, exponent])),
            (Cbrt, 3.0) => Some(u),
            (Sqrt, 2.0) => {
                let (negative, undefined) = (self.with(Less, u, 0.0), self.0.constant(f64::NAN));
                Some(self.0.apply(If, &[negative, undefined, u]))
            }
            (Hypot, 2.0) => {
                let squares = [u, v].map(|side| self.op(Pow, &[side, exponent]));
                Some(self.0.apply(Add, &squares))
            }
            (_, 0.5) => self.root(base),
            _ => None,
        }
    }

    fn root(&mut self, radicand: Id) -> Option<Id> {
        if let Some(u) = self.squared(radicand) {
            return Some(self.0.apply(Abs, &[u]));
        }
        let (a, b) = self.0.binary(Add, radicand)?;
        let side = |id| self.squared(id).or(self.is(id, 1.0).then_some(id));
        let sides = [side(a)?, side(b)?];
        Some(self.0.apply(Hypot, &sides))
    }

    fn logarithm(&mut self, argument: Id) -> Option<Id> {
        let Node::Apply(inner, [u, v, _]) = self.0[argument] else { return None };
        // The logarithm as written where `test` holds, and `far` elsewhere.
        let beyond = |this: &mut Self, test: Id, far: Id| {
            let near = this.0.apply(Log, &[argument]);
            this.0.apply(If, &[test, near, far])
        };
        match inner {
            Sigmoid => {
                let positive = self.negated(Softplus, u);
                return Some(self.0.apply(Neg, &[positive]));
            }
            Cosh => {
                let size = self.0.apply(Abs, &[u]);
                let (small, line) = (self.with(Less, size, 20.0), self.with(Sub, size, LN_2));
                return Some(beyond(self, small, line));
            }
            Gamma => {
                let (negative, direct) = (self.with(Less, u, 0.0), self.0.apply(Lgamma, &[u]));
                return Some(beyond(self, negative, direct));
            }
            Sub if self.is(u, 1.0) => return Some(self.negated(Log1p, v)),
            _ => {}
        }
        let has_own_rule = self.one_plus_exp(argument).is_some() || self.cancels(argument);
        if self.has_exponential(argument, REACH) && !has_own_rule {
            let one = self.0.constant(1.0);
            let terms = self.exponentials(argument, one, REACH);
            let exponents = terms.iter().map(|term| term.exponent);
            let top = exponents.reduce(|a, b| self.0.apply(Max, &[a, b]))?;
            let scaled = self.shifted(&terms, top);
            let rest = self.0.apply(Log, &[scaled]);
            return Some(self.0.apply(Add, &[top, rest]));
        }
        self.one_plus(argument).map(|u| self.op(Log1p, &[u]))
    }
}
