//! Draws likely values for the nonlinear parameters, from the role that each plays.
//!
//! A function does something interesting only over some range of its argument: an exponential
//! where that changes by a few units, a sum where its terms are of like size. So a wish for each
//! argument is drawn at the top and handed down the graph, and at every step the data on two
//! rows turn it into a wish for the operands. What reaches a parameter is its value, in the
//! right units. No rule knows any particular model.

use std::f64::consts::PI;

use downslope_formula::{Id, Node, Op};
use fastrand::Rng;

use super::structure::{Set, Structure, members};
use super::survey::Survey;
use crate::fit::model::Model;
use crate::solve::Bounds;

/// Beneath this depth, parameters are drawn without regard to their role.
const DEEPEST: usize = 100;

/// What a node should be like.
#[derive(Clone, Copy, Default)]
struct Wish {
    /// Its value on the far row.
    level: Option<f64>,
    /// Its change from the near row to the far one.
    swing: Option<f64>,
    /// It is an angle, so its swing is meant exactly and its level is a phase.
    angle: bool,
    /// It should keep one sign, as a divisor or the argument of a logarithm must.
    one_sign: bool,
}

impl Wish {
    fn level(level: f64) -> Wish {
        Wish { level: Some(level), ..Wish::default() }
    }

    fn positive(level: f64) -> Wish {
        Wish { one_sign: true, ..Wish::level(level.abs()) }
    }

    fn times(self, factor: f64) -> Wish {
        Wish {
            level: self.level.map(|x| x * factor),
            swing: self.swing.map(|x| x * factor),
            ..self
        }
    }
}

pub struct Drawer<'a> {
    model: &'a Model,
    structure: &'a Structure,
    bounds: &'a Bounds,
    pub survey: Survey<'a>,
    pub rng: Rng,
    /// Every variable's value, in the formula's order.
    values: Vec<f64>,
    undrawn: Set,
    /// A row where a feature may sit, one at some distance from it, and the two ends of the data.
    rows: [usize; 4],
    /// Each node's value on one row, and the evaluation that found it.
    memo: Vec<(f64, usize)>,
    evaluation: usize,
    depth: usize,
}

const NEAR: usize = 0;
const FAR: usize = 1;

impl<'a> Drawer<'a> {
    pub fn new(
        model: &'a Model,
        structure: &'a Structure,
        bounds: &'a Bounds,
        survey: Survey<'a>,
        values: &[f64],
    ) -> Self {
        let (rng, memo) = (Rng::with_seed(0), vec![(0.0, 0); model.graph.len()]);
        Drawer {
            model,
            structure,
            bounds,
            survey,
            rng,
            values: values.to_vec(),
            undrawn: 0,
            rows: [0; 4],
            memo,
            evaluation: 0,
            depth: 0,
        }
    }

    /// Draws the parameters in `which` afresh, to suit the other entries of `point`.
    pub fn draw(&mut self, point: &mut [f64], which: Set) {
        let (variables, [body, response]) =
            (&self.model.free[self.model.linear..], self.model.sides);
        variables.iter().zip(&*point).for_each(|(&variable, &x)| self.values[variable] = x);
        (self.undrawn, self.rows) = (which, self.survey.pick_rows(&mut self.rng));
        self.steer(response, Wish::default());
        let level = Some(self.value(response, FAR)).filter(|level| level.is_normal());
        self.steer(body, Wish { level, ..Wish::default() });
        members(self.undrawn).for_each(|parameter| self.set(parameter, None));
        members(which).for_each(|parameter| point[parameter] = self.values[variables[parameter]]);
    }

    /// A number between `low` and `high`, with every order of magnitude as likely as another.
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        low * ((high / low).ln() * self.rng.f64()).exp()
    }

    fn chance(&mut self, probability: f64) -> bool {
        self.rng.f64() < probability
    }

    fn signed(&mut self, low: f64, high: f64, chance_of_minus: f64) -> f64 {
        self.between(low, high) * if self.chance(chance_of_minus) { -1.0 } else { 1.0 }
    }

    fn set(&mut self, parameter: usize, wished: Option<f64>) {
        let (low, high) = self.bounds.range(self.model.linear + parameter);
        let spread = if self.chance(0.7) { 4.0 } else { 1e4 };
        let mut value = wished
            .filter(|x| x.is_finite())
            .unwrap_or_else(|| self.signed(1.0 / spread, spread, 0.15));
        if !(low..=high).contains(&value) {
            value = -value;
        }
        if !(low..=high).contains(&value) || (high - low).is_finite() && self.chance(0.2) {
            value = match (low.is_finite(), high.is_finite()) {
                (true, true) if low > 0.0 && self.rng.bool() => self.between(low, high),
                (true, true) => low + (high - low) * self.rng.f64(),
                (true, false) => low + low.abs() * self.between(1e-3, 10.0),
                _ => high - high.abs() * self.between(1e-3, 10.0),
            };
        }
        self.values[self.model.free[self.model.linear + parameter]] = value;
        self.undrawn &= !(1 << parameter);
    }

    /// The value of a node on one of the chosen rows.
    fn value(&mut self, id: Id, which: usize) -> f64 {
        self.evaluation += 1;
        self.evaluate(id, self.rows[which], DEEPEST * 4)
    }

    fn evaluate(&mut self, id: Id, row: usize, depth: usize) -> f64 {
        let value = match self.model.graph[id] {
            Node::Constant(bits) => return f64::from_bits(bits),
            Node::Variable(index) => return self.values[index as usize],
            Node::Column(index) => return self.survey.rows.columns[index as usize][row],
            _ if self.memo[id.index()].1 == self.evaluation => return self.memo[id.index()].0,
            _ if depth == 0 => return f64::NAN,
            Node::Sum(body) => {
                self.evaluate(body, row, depth - 1)
                    * self.survey.rows.count as f64
                    * self.survey.rows.scale
            }
            Node::Apply(op, operands) => {
                op.value(operands.map(|operand| self.evaluate(operand, row, depth - 1)))
            }
        };
        self.memo[id.index()] = (value, self.evaluation);
        value
    }

    fn is_open(&self, id: Id) -> bool {
        self.structure.nonlinear[id.index()] & self.undrawn != 0
    }

    fn is_known(&self, id: Id) -> bool {
        !self.is_open(id) && !self.structure.has_linear[id.index()]
    }

    fn has_data(&self, id: Id) -> bool {
        self.model.graph.per_row(id)
    }

    fn steer(&mut self, id: Id, wish: Wish) {
        if !self.is_open(id) || self.depth > DEEPEST {
            return;
        }
        self.depth += 1;
        let (parts, wanted) = (&self.structure.parts[id.index()], wish.level.or(wish.swing));
        match self.model.graph[id] {
            Node::Variable(_) => {
                self.set(self.structure.nonlinear[id.index()].trailing_zeros() as usize, wanted)
            }
            Node::Apply(Op::Neg, [a, ..]) if parts.len() == 1 && parts[0].0 == a => {
                self.steer(a, wish.times(-1.0))
            }
            Node::Apply(Op::Add | Op::Sub | Op::Neg, _) => self.sum(parts, wish),
            Node::Apply(Op::Mul | Op::Tamed | Op::Div, _) => self.product(parts, wish),
            Node::Apply(Op::Pow, [base, exponent, _]) => self.power(base, exponent, wish),
            Node::Apply(Op::If, [condition, then, otherwise]) => {
                self.steer(condition, Wish::default());
                [then, otherwise].into_iter().for_each(|branch| self.steer_apart(branch, wish));
            }
            Node::Apply(op, [a, b, _]) if op.arity() == 2 => self.meet(a, b, wish),
            Node::Apply(op, [a, ..]) if self.has_data(a) => self.function(op, a, wish),
            Node::Apply(op, [a, ..]) => {
                let level = wanted.and_then(|level| inverse(op, level));
                self.steer(a, Wish { level, ..Wish::default() });
            }
            node => node.operands().iter().for_each(|&body| self.steer(body, Wish::default())),
        }
        self.depth -= 1;
    }

    /// Steers a feature that has its own place in the data.
    fn steer_apart(&mut self, id: Id, wish: Wish) {
        let others = self.survey.pick_rows(&mut self.rng);
        let own = std::mem::replace(&mut self.rows, others);
        self.steer(id, wish);
        self.rows = own;
    }

    /// The sum of the terms that are known, on one row.
    fn known_sum(&mut self, terms: &[(Id, bool)], which: usize) -> f64 {
        let value = |&(id, minus): &(Id, bool)| match self.is_known(id) {
            true => self.value(id, which) * if minus { -1.0 } else { 1.0 },
            false => 0.0,
        };
        terms.iter().map(value).sum()
    }

    fn sum(&mut self, terms: &[(Id, bool)], wish: Wish) {
        let mut first = true;
        for &(id, minus) in terms {
            if !(self.is_open(id) && self.has_data(id)) {
                continue;
            }
            let beside = Some(self.known_sum(terms, FAR)).filter(|sum| sum.is_normal());
            let own = match (wish.swing, wish.level, beside) {
                (Some(_), ..) if first => Wish { level: None, one_sign: false, ..wish },
                (Some(swing), ..) => {
                    Wish { swing: Some(swing * self.signed(0.02, 2.0, 0.5)), ..Wish::default() }
                }
                (_, Some(level), _) if beside.is_none() || self.chance(0.3) => {
                    Wish::level(level * self.signed(0.1, 2.0, 0.2))
                }
                (.., Some(beside)) => Wish::level(
                    beside * self.signed(0.05, 20.0, if wish.one_sign { 0.3 } else { 0.5 }),
                ),
                _ => Wish::default(),
            };
            let own = own.times(if minus { -1.0 } else { 1.0 });
            // A term that is steered by a level needs the rows that the level was read on.
            let has_feature = self.structure.nonlinear[id.index()].count_ones() > 1
                || self.structure.has_linear[id.index()];
            if !std::mem::take(&mut first) && has_feature {
                self.steer_apart(id, own)
            } else {
                self.steer(id, own)
            }
        }
        for &(id, minus) in terms {
            if self.is_open(id) {
                let level =
                    self.offset(terms, wish).map(|level| if minus { -level } else { level });
                self.steer(id, Wish { level, ..Wish::default() });
            }
        }
    }

    /// A value for a term that is the same on every row: a phase, a location or a rival in size.
    fn offset(&mut self, terms: &[(Id, bool)], wish: Wish) -> Option<f64> {
        let rest = [0, 1, 2, 3].map(|which| self.known_sum(terms, which));
        let (low, high) =
            rest.iter().fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
        let flat = !(high > low);
        if wish.angle {
            return Some(PI * (2.0 * self.rng.f64() - 1.0));
        }
        if let Some(level) = wish.level.filter(|_| flat || self.chance(0.3)) {
            return Some(level - rest[FAR]);
        }
        if flat {
            return (high != 0.0).then(|| high * self.signed(0.1, 10.0, 0.5));
        }
        let gap = (high - low) * self.between(1e-3, 10.0);
        let [inside, below, above] =
            if wish.one_sign { [0.15, 0.55, 0.65] } else { [0.75, 0.85, 0.92] };
        Some(match self.rng.f64() {
            luck if luck < inside => {
                (rest[FAR] - rest[NEAR]) * 0.1 * (self.rng.f64() - 0.5) - rest[NEAR]
            }
            luck if luck < below => gap - low,
            luck if luck < above => -gap - high,
            _ => rest[FAR] * self.between(0.1, 10.0),
        })
    }

    /// The product of the factors other than `skip`, on one row.
    fn other_factors(&mut self, factors: &[(Id, bool)], skip: usize, which: usize) -> f64 {
        let others = factors.iter().enumerate().filter(|&(place, _)| place != skip);
        others
            .map(|(_, &(id, divides))| self.value(id, which).powi(if divides { -1 } else { 1 }))
            .product()
    }

    fn product(&mut self, factors: &[(Id, bool)], wish: Wish) {
        let open = |this: &Self, data| {
            (0..factors.len())
                .filter(move |&k| this.has_data(factors[k].0) == data)
                .filter(|&k| this.is_open(factors[k].0))
                .collect::<Vec<_>>()
        };
        let shapes = open(self, true);
        // One factor is left to grant the wish: a plain one if there is any.
        let plain_ones = open(self, false)
            .iter()
            .fold(0, |all, &k| all | self.structure.nonlinear[factors[k].0.index()]);
        let shaping =
            shapes.iter().fold(0, |all, &k| all | self.structure.nonlinear[factors[k].0.index()]);
        let can_grant = factors.iter().all(|(id, _)| !self.structure.has_linear[id.index()]);
        let last_shape = shapes
            .last()
            .copied()
            .filter(|_| can_grant && plain_ones & self.undrawn & !shaping == 0);
        for (turn, &k) in shapes.iter().enumerate().filter(|&(_, &k)| Some(k) != last_shape) {
            let own = Wish { one_sign: factors[k].1, ..Wish::default() };
            if turn == 0 {
                self.steer(factors[k].0, own)
            } else {
                self.steer_apart(factors[k].0, own)
            }
        }
        let mut plain = open(self, false);
        self.rng.shuffle(&mut plain);
        let granter = last_shape.or_else(|| plain.pop());
        for k in plain.into_iter().filter(|&k| {
            last_shape.is_none() || self.structure.nonlinear[factors[k].0.index()] & shaping == 0
        }) {
            self.steer(factors[k].0, Wish::default());
        }
        let Some(k) = granter else { return };
        let (id, divides) = factors[k];
        let [near, far] = [NEAR, FAR].map(|which| self.other_factors(factors, k, which));
        let own = match (wish.swing, wish.level) {
            _ if !can_grant
                || factors.iter().any(|&(other, _)| {
                    other != id && self.is_open(other) && self.has_data(other)
                }) =>
            {
                Wish::default()
            }
            _ if near == far && !divides => wish.times(1.0 / far),
            (Some(swing), _) if near != far && (wish.angle || self.rng.bool()) => {
                Wish::level(swing / (far - near))
            }
            (Some(level), _) | (_, Some(level)) => Wish::level(level / far),
            _ => Wish::default(),
        };
        self.steer(
            id,
            if divides {
                Wish { level: own.level.map(f64::recip), one_sign: true, ..Wish::default() }
            } else {
                own
            },
        );
        factors.iter().for_each(|&(other, _)| self.steer(other, Wish::default()));
    }

    fn power(&mut self, base: Id, exponent: Id, wish: Wish) {
        if self.has_data(exponent) {
            let swing = self.signed(0.2, 10.0, 0.5);
            let unit = if self.is_known(base) { self.value(base, FAR).ln() } else { 1.0 };
            self.steer(exponent, Wish { swing: Some(swing / unit), ..Wish::default() });
            let change = self.value(exponent, FAR) - self.value(exponent, NEAR);
            return self.steer(base, Wish::positive((swing / change).exp()));
        }
        let wanted = wish.level.or(wish.swing).map(f64::abs);
        let usual = self.signed(0.3, 5.0, 0.3);
        let fitting =
            wanted.filter(|_| self.is_known(base) && (!self.has_data(base) || self.chance(0.3)));
        let level = fitting.map_or(usual, |level| level.ln() / self.value(base, FAR).ln());
        self.steer(exponent, Wish::level(level));
        let n = self.value(exponent, FAR);
        let size = wanted.map(|level| level.powf(1.0 / n));
        let own = match (self.has_data(base), n.fract() == 0.0) {
            (false, whole) => Wish {
                level: size.map(|size| {
                    if whole && n % 2.0 != 0.0 {
                        size.copysign(wish.level.unwrap_or(1.0))
                    } else {
                        size
                    }
                }),
                ..Wish::default()
            },
            (true, true) if n > 0.0 => Wish {
                swing: Some(size.unwrap_or(1.0) * self.signed(0.7, 1.4, 0.2)),
                ..Wish::default()
            },
            _ => Wish::positive(size.unwrap_or_else(|| self.between(0.3, 3.0))),
        };
        self.steer(base, own);
    }

    /// Makes the two sides of a comparison, or of `min` or `hypot`, meet within the data.
    fn meet(&mut self, a: Id, b: Id, wish: Wish) {
        let [first, second] = if self.is_open(a) && (!self.is_open(b) || !self.has_data(a)) {
            [b, a]
        } else {
            [a, b]
        };
        self.steer(first, wish);
        let (near, far) = (self.value(first, NEAR), self.value(first, FAR));
        let own = match near + (far - near) * 0.1 * self.rng.f64() {
            0.0 if self.has_data(second) => Wish {
                swing: Some(wish.level.unwrap_or(1.0) * self.signed(0.3, 3.0, 0.5)),
                ..Wish::default()
            },
            0.0 => Wish::level(far),
            level => Wish::level(level),
        };
        self.steer(second, own);
    }

    /// A function whose argument varies with the data.
    fn function(&mut self, op: Op, argument: Id, wish: Wish) {
        let swing = Some(self.signed(0.2, 10.0, 0.5));
        let own = match op {
            Op::Exp => {
                Wish { swing, level: wish.level.map(|level| level.abs().ln()), ..Wish::default() }
            }
            Op::Abs | Op::Relu => {
                Wish { swing: wish.swing.or(wish.level).or(swing), ..Wish::default() }
            }
            Op::Sqrt => Wish::positive(
                wish.level
                    .or(wish.swing)
                    .map_or_else(|| self.between(0.1, 10.0), |level| level * level),
            ),
            Op::Log | Op::Log2 | Op::Log10 | Op::Log1p | Op::Gamma | Op::Lgamma | Op::Acosh => {
                Wish::positive(self.between(0.1, 30.0))
            }
            Op::Asin | Op::Acos | Op::Atanh => Wish::level(self.signed(0.05, 1.0, 0.3)),
            Op::Sin | Op::Cos | Op::Tan => return self.wave(argument),
            _ => Wish { swing, ..Wish::default() },
        };
        self.steer(argument, own);
    }

    fn wave(&mut self, angle: Id) {
        let wave = self.structure.waves.iter().position(|&(known, _)| known == angle);
        let own = self.rows;
        let listed = wave.and_then(|wave| {
            Some((self.structure.waves[wave].1, self.survey.pick_frequency(wave, &mut self.rng)?))
        });
        let swing = match listed.filter(|_| self.chance(0.8)) {
            Some((data, frequency)) => {
                // The frequency holds over the whole of the data, and a square or `abs` doubles it.
                [self.rows[NEAR], self.rows[FAR]] = [own[2], own[3]];
                let span = self.value(data, FAR) - self.value(data, NEAR);
                (frequency * span + self.rng.f64() - 0.5) * if self.chance(0.2) { 0.5 } else { 1.0 }
            }
            None => self.between(0.5, 10.0),
        };
        self.steer(angle, Wish { swing: Some(swing), angle: true, ..Wish::default() });
        self.rows = own;
    }
}

/// The argument at which a function takes this value, where that is worth knowing.
fn inverse(op: Op, value: f64) -> Option<f64> {
    Some(match op {
        Op::Exp => value.abs().ln(),
        Op::Log => value.exp(),
        Op::Log2 => value.exp2(),
        Op::Log10 => 10f64.powf(value),
        Op::Sqrt => value * value,
        Op::Abs | Op::Relu | Op::Softplus | Op::Sinh => value.abs(),
        _ => return None,
    })
}
