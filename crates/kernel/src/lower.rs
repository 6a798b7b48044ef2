//! From graph to tape.

use downslope_formula::{Graph, Id, Node, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::tape::{Builder, Prim, Tape, Test, Value};

/// How closely a tape follows the table of operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// Fuses products into sums, multiplies by reciprocals, and leaves products unguarded.
    /// Wherever that matters beyond rounding, the result is not finite, and so is noticed.
    Fast,
    /// The second try for rows on which `Fast` gave no finite result.
    Careful,
    /// One number at a time, with the very bits that the table gives.
    Scalar,
}

/// A node whose value the tape needs from outside.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Input {
    pub node: Id,
    pub reciprocal: bool,
}

/// Whole powers up to this are multiplied out.
const HIGHEST_EXPANDED_POWER: f64 = 16.0;

pub struct Lowering<'a> {
    graph: &'a Graph,
    style: Style,
    tape: Builder,
    values: FxHashMap<Id, Value>,
    inputs: FxHashMap<Input, u32>,
    /// Nodes that feed a jump, such as `floor`, where the last bit can change everything.
    exact: FxHashSet<Id>,
    bases: FxHashSet<Value>,
    /// How often each node divides. One reciprocal serves a repeated divisor.
    divisions: FxHashMap<Id, usize>,
}

impl<'a> Lowering<'a> {
    /// Lowers `nodes`, which are in order. Whatever else they use becomes an input.
    pub fn new(graph: &'a Graph, nodes: &[Id], style: Style, scales: bool) -> Self {
        let (mut tape, (values, inputs, exact, bases, divisions)) =
            (Builder::default(), Default::default());
        tape.scales = scales;
        let mut this = Lowering { graph, style, tape, values, inputs, exact, bases, divisions };
        for &id in nodes.iter().rev().filter(|_| style == Style::Fast) {
            let Node::Apply(op, [_, divisor, _]) = graph[id] else { continue };
            if op.jumps() || this.exact.contains(&id) {
                this.exact.extend(graph[id].operands());
            }
            *this.divisions.entry(divisor).or_default() += usize::from(op == Op::Div);
        }
        for &id in nodes {
            let value = match graph[id] {
                Node::Column(index) => this.tape.push(Prim::Column(index), &[]),
                Node::Apply(op, operands) => this.operation(id, op, operands),
                _ => this.value(id),
            };
            this.values.insert(id, value);
        }
        this
    }

    pub fn accumulate(&mut self, sum: usize, id: Id) {
        let value = self.value(id);
        let (a, b) = self.tape.factors(value).unwrap_or_else(|| (value, self.tape.constant(1.0)));
        let ((a, minus_a), (b, minus_b)) = (self.tape.unsigned(a), self.tape.unsigned(b));
        self.tape.push(Prim::Accumulate { sum: sum as u32, minus: minus_a != minus_b }, &[a, b]);
    }

    pub fn store(&mut self, place: usize, id: Id) {
        let value = self.value(id);
        self.tape.push(Prim::Store(place as u32), &[value]);
    }

    pub fn finish(self) -> (Tape, Vec<Input>) {
        let mut inputs: Vec<(Input, u32)> = self.inputs.into_iter().collect();
        inputs.sort_unstable_by_key(|&(_, place)| place);
        (self.tape.finish(), inputs.into_iter().map(|(input, _)| input).collect())
    }

    fn value(&mut self, id: Id) -> Value {
        self.values.get(&id).copied().unwrap_or_else(|| self.input(id, false))
    }

    fn input(&mut self, node: Id, reciprocal: bool) -> Value {
        if let Some(value) = self.graph.as_constant(node) {
            return self.tape.constant(if reciprocal { 1.0 / value } else { value });
        }
        let next = self.inputs.len() as u32;
        let place = match self.style {
            Style::Scalar => node.index() as u32,
            _ => *self.inputs.entry(Input { node, reciprocal }).or_insert(next),
        };
        self.tape.push(Prim::Input(place), &[])
    }

    fn operation(&mut self, id: Id, op: Op, [first, second, third]: [Id; 3]) -> Value {
        let fast = self.style == Style::Fast && !self.exact.contains(&id);
        if op == Op::Div && fast {
            return self.quotient(first, second);
        }
        let (a, b) = (self.value(first), self.value(second));
        let [zero, one] = [0.0, 1.0].map(|value| self.tape.constant(value));
        let tape = &mut self.tape;
        match op {
            Op::Neg => tape.neg(a),
            Op::Add | Op::Sub => {
                let b = if op == Op::Sub { tape.neg(b) } else { b };
                match (tape.factors(b), tape.factors(a)) {
                    (Some((x, y)), _) if fast => tape.fma(x, y, a),
                    (_, Some((x, y))) if fast => tape.fma(x, y, b),
                    _ => tape.add(a, b),
                }
            }
            Op::Mul => tape.mul(a, b),
            Op::Chain if fast => tape.mul(a, b),
            Op::Chain | Op::Tamed => self.guarded_product(op, a, b),
            Op::Div => tape.push(Prim::Div, &[a, b]),
            Op::Pow => self.power(first, second, fast),
            Op::Less | Op::LessEqual | Op::Equal => tape.select(test_of(op), [a, b], one, zero),
            Op::If => self.conditional(first, b, third),
            Op::Sqrt => tape.push(Prim::Sqrt, &[a]),
            Op::Floor => tape.push(Prim::Floor, &[a]),
            Op::Abs => tape.abs(a),
            Op::Sign => {
                let (minus_one, rest) =
                    (tape.constant(-1.0), tape.select(Test::Less, [zero, a], one, a));
                tape.select(Test::Less, [a, zero], minus_one, rest)
            }
            Op::Min | Op::Max | Op::Relu => {
                let prim = if op == Op::Min { Prim::Min } else { Prim::Max };
                let chosen = tape.push(prim, &[a, if op == Op::Relu { zero } else { b }]);
                tape.select(Test::Equal, [a, a], chosen, a)
            }
            Op::Log if self.bases.contains(&a) => tape.log_of_base(a),
            _ => self.function(op, a, b),
        }
    }

    fn function(&mut self, op: Op, a: Value, b: Value) -> Value {
        let inlined = (self.style != Style::Scalar).then(|| self.tape.function(op, a, b));
        inlined.flatten().unwrap_or_else(|| self.tape.push(Prim::Call(op), &[a, b]))
    }

    fn guarded_product(&mut self, op: Op, a: Value, b: Value) -> Value {
        let product = self.tape.mul(a, b);
        if op == Op::Tamed || self.style == Style::Scalar {
            return self
                .tape
                .push(Prim::Patch(Test::Equal, op), &[product, product, product, a, b]);
        }
        let zero = self.tape.constant(0.0);
        [a, b]
            .into_iter()
            .fold(product, |rest, factor| self.tape.select(Test::Equal, [factor, zero], zero, rest))
    }

    fn quotient(&mut self, above: Id, below: Id) -> Value {
        let a = self.value(above);
        let reciprocal = match self.values.get(&below) {
            None => self.input(below, true),
            Some(&b) if self.divisions[&below] > 1 => self.tape.constant_first(Prim::Div, 1.0, b),
            Some(&b) => return self.tape.push(Prim::Div, &[a, b]),
        };
        if self.graph.as_constant(above) == Some(1.0) {
            reciprocal
        } else {
            self.tape.mul(a, reciprocal)
        }
    }

    fn conditional(&mut self, condition: Id, then: Value, otherwise: Id) -> Value {
        let otherwise = self.value(otherwise);
        if let Node::Apply(op @ (Op::Less | Op::LessEqual | Op::Equal), [a, b, _]) =
            self.graph[condition]
            && self.values.contains_key(&condition)
        {
            let sides = [self.value(a), self.value(b)];
            return self.tape.select(test_of(op), sides, then, otherwise);
        }
        let sides = [self.value(condition), self.tape.constant(0.0)];
        self.tape.select(Test::Equal, sides, otherwise, then)
    }

    fn power(&mut self, base: Id, exponent: Id, fast: bool) -> Value {
        let a = self.value(base);
        let known = self.graph.as_constant(exponent);
        let expands = |n: &f64| match self.style {
            Style::Scalar => [2.0, 3.0, 4.0].contains(n),
            _ => n.fract() == 0.0 && (1.0..=HIGHEST_EXPANDED_POWER).contains(&n.abs()),
        };
        if let Some(n) = known.filter(expands) {
            let a = if n < 0.0 { self.tape.constant_first(Prim::Div, 1.0, a) } else { a };
            return self.whole_power(a, n.abs() as u32);
        }
        if fast && known == Some(0.5) {
            return self.tape.push(Prim::Sqrt, &[a]);
        }
        // The slope of a power needs the next lower one, which is a division away.
        let higher = match self.graph.binary(Op::Sub, exponent) {
            Some((higher, one)) if self.graph.as_constant(one) == Some(1.0) => Some(higher),
            _ => known.and_then(|n| self.graph.find(Node::Constant((n + 1.0).to_bits()))),
        };
        let higher = higher.and_then(|n| self.graph.find(Node::Apply(Op::Pow, [base, n, base])));
        if let Some(&power) = higher.and_then(|id| self.values.get(&id)).filter(|_| fast) {
            return self.tape.push(Prim::Div, &[power, a]);
        }
        self.bases.extend((self.style != Style::Scalar).then_some(a));
        let b = self.value(exponent);
        self.function(Op::Pow, a, b)
    }

    fn whole_power(&mut self, a: Value, n: u32) -> Value {
        if n == 1 {
            return a;
        }
        let (larger, smaller) = (self.whole_power(a, n - n / 2), self.whole_power(a, n / 2));
        self.tape.mul(larger, smaller)
    }
}

fn test_of(comparison: Op) -> Test {
    match comparison {
        Op::Less => Test::Less,
        Op::LessEqual => Test::LessEqual,
        _ => Test::Equal,
    }
}
