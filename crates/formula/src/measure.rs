//! Evaluates a graph with care: nothing overflows on the way, and each value has a bound on its
//! rounding error. It serves single answers, where the kernel serves many.

use crate::graph::{Graph, Id, Node};
use crate::ops::Op;
use crate::wide::Wide;

/// Errors are tried at this many times their size, so that rounding does not hide their effect.
const MAGNIFIED: f64 = 16.0;

/// A number, and about how far rounding may have moved it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    pub value: f64,
    pub error: f64,
}

/// Every node of a graph that has no columns, at one point.
pub struct Measured<'a> {
    graph: &'a Graph,
    values: Vec<Wide>,
    errors: Vec<Wide>,
}

impl<'a> Measured<'a> {
    pub fn new(graph: &'a Graph, variables: &[f64]) -> Self {
        let mut this = Measured { graph, values: Vec::new(), errors: Vec::new() };
        for id in graph.ids() {
            let (value, error) = match graph[id] {
                Node::Constant(bits) => (f64::from_bits(bits).into(), 0.0.into()),
                Node::Variable(index) => (variables[index as usize].into(), 0.0.into()),
                Node::Apply(op, operands) => this.apply(op, operands),
                Node::Column(_) | Node::Sum(_) => (f64::NAN.into(), 0.0.into()),
            };
            this.values.push(value);
            this.errors.push(error);
        }
        this
    }

    fn apply(&self, op: Op, ids: [Id; 3]) -> (Wide, Wide) {
        let operands = ids.map(|id| self.values[id.index()]);
        let value = Wide::apply(op, operands);
        let is_exact = op.jumps() || !value.proxy().is_normal();
        let mut error = if is_exact { 0.0.into() } else { value.abs().with(Op::Mul, f64::EPSILON) };
        for (place, id) in ids[..op.arity()].iter().enumerate() {
            let (mut moved, theirs) = (operands, self.errors[id.index()]);
            if theirs.proxy() == 0.0 {
                continue;
            }
            moved[place] = moved[place].with(Op::Add, theirs.with(Op::Mul, MAGNIFIED));
            let moved = Wide::apply(op, moved);
            // A negative base has only whole powers, so its exponent must have been exact.
            let was_whole = op == Op::Pow && place == 1 && moved.proxy().is_nan();
            if moved != value && !was_whole {
                error =
                    error.with(Op::Add, moved.with(Op::Sub, value).abs().with(Op::Div, MAGNIFIED));
            }
        }
        (value, error)
    }

    pub fn estimate(&self, id: Id) -> Estimate {
        Estimate {
            value: self.values[id.index()].narrow(),
            error: self.errors[id.index()].narrow(),
        }
    }

    /// Whether the chain rule may fail at this node: it sits on a kink or a jump, or has taken
    /// zero times infinity as zero.
    pub fn is_singular(&self, id: Id) -> bool {
        let Node::Apply(op, operands) = self.graph[id] else { return false };
        let [first, second, _] = operands.map(|operand| self.values[operand.index()]);
        let (a, b, result) = (first.proxy(), second.proxy(), self.values[id.index()].proxy());
        match op {
            Op::Chain | Op::Tamed => (a * b).is_nan() && result == 0.0,
            Op::Abs | Op::Sign | Op::Relu => a == 0.0,
            Op::Floor => first.narrow().fract() == 0.0,
            Op::Min | Op::Max | Op::Less | Op::LessEqual | Op::Equal => first == second,
            Op::Atan2 => a == 0.0 && b <= 0.0,
            // A value that has come back from infinity, as atan(1/x) does at 0.
            _ => (a.is_infinite() || b.is_infinite()) && result.is_finite(),
        }
    }
}
