//! The range of every operation in the table, and how well it behaves there.

use std::f64::consts::{E, FRAC_2_PI, PI};

use downslope_formula::Op;
use pxfm::*;

use super::rounding::{mul_down, mul_up, root};
use super::{Interval, gamma};

/// The worst that a function may do within a box. Each allows fewer deductions than the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    /// It has derivatives of every order.
    Smooth,
    /// It is continuous, and has a slope almost everywhere.
    Kinked,
    /// It has a value everywhere.
    Jumps,
    /// It has a pole, or leaves its domain.
    Partial,
}

impl Shape {
    fn when(self, may_happen: bool) -> Shape {
        if may_happen { self } else { Shape::Smooth }
    }
}

const UNIT: Interval = Interval::new(-1.0, 1.0);
const SHARE: Interval = Interval::new(0.0, 1.0);

/// The values of `op` wherever it is defined on operands that are not empty.
#[inline(always)]
pub fn enclose(op: Op, a: Interval, b: Interval) -> (Interval, Shape) {
    match op {
        Op::Add => (a + b, Shape::Smooth),
        Op::Sub => (a - b, Shape::Smooth),
        Op::Mul | Op::Chain => (a * b, Shape::Smooth),
        Op::Neg => (-a, Shape::Smooth),
        Op::Pow if b == Interval::point(2.0) => (a.square(), Shape::Smooth),
        _ => enclose_any(op, a, b),
    }
}

fn enclose_any(op: Op, a: Interval, b: Interval) -> (Interval, Shape) {
    use Shape::*;
    let smooth = |range| (range, Smooth);
    let at_zero = |shape: Shape| shape.when(a.contains(0.0));
    let stepped = |range: Interval| (range, Jumps.when(!range.is_point()));
    let truth = |surely: bool, perhaps: bool| stepped(Interval::new(surely.into(), perhaps.into()));
    let odd = |f: fn(f64) -> f64, a| rising(f, a, (0.0, 0.0));
    let logarithm = |f| open(a, Interval::POSITIVE, |a| rising(f, a, (1.0, 0.0)));
    let meeting = Kinked.when(!a.meet(b).is_empty());
    match op {
        Op::Neg | Op::Add | Op::Sub | Op::Mul | Op::Chain => enclose(op, a, b),
        Op::Tamed => smooth(a * b),
        Op::Div => (a / b, Partial.when(b.contains(0.0))),
        Op::Pow => power(a, b),
        Op::Less => truth(a.hi < b.lo, a.lo < b.hi),
        Op::LessEqual => truth(a.hi <= b.lo, a.lo <= b.hi),
        Op::Equal => truth(a.is_point() && a == b, !a.meet(b).is_empty()),
        // Given the two branches, when either may be taken.
        Op::If => (a.hull(b), Jumps),
        Op::Exp => smooth(exp(a)),
        Op::Expm1 => smooth(odd(f_expm1, a).meet(Interval::new(-1.0, f64::INFINITY))),
        Op::Log => logarithm(f_log as fn(f64) -> f64),
        Op::Log2 => logarithm(f_log2),
        Op::Log10 => logarithm(f_log10),
        Op::Log1p => open(a, Interval::new(-1.0, f64::INFINITY), |a| odd(f_log1p, a)),
        Op::Sqrt => closed(a, Interval::POSITIVE, |a| Interval::new(root(a.lo).0, root(a.hi).1)),
        Op::Cbrt => (odd(f_cbrt, a), at_zero(Kinked)),
        Op::Sin => smooth(wave(f_sin, a, 1.0)),
        Op::Cos => smooth(wave(f_cos, a, 0.0)),
        Op::Tan if passes(quarter_turns(a), 1.0, 2.0) => (Interval::ALL, Partial),
        Op::Tan => smooth(ends(f_tan, a)),
        Op::Asin => closed(a, UNIT, |a| odd(f_asin, a)),
        Op::Acos => closed(a, UNIT, |a| rising(|x| f_acos(-x), -a, (-1.0, 0.0))),
        Op::Atan => smooth(odd(f_atan, a)),
        Op::Atan2 if a.contains(0.0) && b.lo <= 0.0 => (Interval::new(-PI, PI).grown(0.0), Jumps),
        Op::Atan2 => smooth(corners(f_atan2, a, b)),
        Op::Sinh => smooth(odd(f_sinh, a)),
        Op::Cosh => smooth(rising(f_cosh, a.abs(), (0.0, 1.0))),
        Op::Tanh => smooth(odd(f_tanh, a).meet(UNIT)),
        Op::Asinh => smooth(odd(f_asinh, a)),
        Op::Acosh => {
            closed(a, Interval::new(1.0, f64::INFINITY), |a| rising(f_acosh, a, (1.0, 0.0)))
        }
        Op::Atanh => open(a, UNIT, |a| odd(f_atanh, a)),
        Op::Erf => smooth(odd(f_erf, a).meet(UNIT)),
        Op::Erfc => smooth(rising(|x| f_erfc(-x), -a, (0.0, 1.0)).meet(Interval::new(0.0, 2.0))),
        Op::Gamma => gamma::gamma(a),
        Op::Lgamma => gamma::derivative(-1.0, a),
        Op::Digamma => gamma::derivative(0.0, a),
        Op::Polygamma if a.is_point() && a.lo >= 0.0 => gamma::derivative(a.lo, b),
        Op::Polygamma => (Interval::ALL, Partial),
        Op::Abs => (a.abs(), at_zero(Kinked)),
        Op::Sign | Op::Floor => stepped(Interval::new(op.value([a.lo; 3]), op.value([a.hi; 3]))),
        Op::Min => (Interval::new(a.lo.min(b.lo), a.hi.min(b.hi)), meeting),
        Op::Max => (Interval::new(a.lo.max(b.lo), a.hi.max(b.hi)), meeting),
        Op::Hypot => {
            let (a, b) = (a.abs(), b.abs());
            let range = Interval::new(near(f_hypot(a.lo, b.lo)).lo, near(f_hypot(a.hi, b.hi)).hi);
            (range.meet(Interval::POSITIVE), Kinked.when(a.lo == 0.0 && b.lo == 0.0))
        }
        Op::Relu => (Interval::new(a.lo.max(0.0), a.hi.max(0.0)), at_zero(Kinked)),
        Op::Sigmoid => smooth((Interval::ONE / (Interval::ONE + exp(-a))).meet(SHARE)),
        Op::Softplus => {
            let at = |x: f64| odd(f_log1p, exp((-x.abs()).into())) + x.max(0.0).into();
            let hi = if a.hi.is_finite() { at(a.hi).hi } else { a.hi };
            smooth(Interval::new(at(a.lo.max(f64::MIN)).lo, hi))
        }
    }
}

/// `a*log(a)`, which is 0 at 0. Its two factors, taken apart, have no bound there.
pub fn x_log_x(a: Interval) -> (Interval, Shape) {
    let at = |x: f64| match x {
        0.0 => Interval::ZERO,
        f64::INFINITY => Interval::POSITIVE,
        _ => rising(f_log, x.into(), (1.0, 0.0)) * x.into(),
    };
    let turn = Interval::ONE / Interval::around(E);
    closed(a, Interval::POSITIVE, |a| {
        let lowest = if a.meet(turn).is_empty() { Interval::EMPTY } else { -turn };
        at(a.lo).hull(at(a.hi)).hull(lowest)
    })
}

/// Where the truth lies, given one of pxfm's results. It claims half a unit in the last place;
/// this allows two.
fn near(x: f64) -> Interval {
    if x.is_nan() { Interval::ALL } else { Interval::around(x).grown(0.0) }
}

/// The range of `f` on `a`, if it neither turns nor breaks there. It is exact at zero.
fn ends(f: impl Fn(f64) -> f64, a: Interval) -> Interval {
    let at = |x: f64| if x == 0.0 { f(x).into() } else { near(f(x)) };
    if a.is_point() { at(a.lo) } else { at(a.lo).hull(at(a.hi)) }
}

fn corners(f: fn(f64, f64) -> f64, a: Interval, b: Interval) -> Interval {
    let edge = |x| near(f(x, b.lo)).hull(near(f(x, b.hi)));
    if a.is_point() { edge(a.lo) } else { edge(a.lo).hull(edge(a.hi)) }
}

/// The range of a rising function that passes exactly through `(x, y)`.
fn rising(f: impl Fn(f64) -> f64, a: Interval, (x, y): (f64, f64)) -> Interval {
    let low = near(f(a.lo));
    let (lo, hi) = (low.lo, if a.is_point() { low.hi } else { near(f(a.hi)).hi });
    Interval::new(if a.lo >= x { lo.max(y) } else { lo }, if a.hi <= x { hi.min(y) } else { hi })
}

pub(super) fn exp(a: Interval) -> Interval {
    rising(f_exp, a, (0.0, 1.0)).meet(Interval::POSITIVE)
}

/// A function that has values, but no slope, at the ends of its domain.
fn closed(a: Interval, domain: Interval, f: impl Fn(Interval) -> Interval) -> (Interval, Shape) {
    let within = a.meet(domain);
    let on_edge = [domain.lo, domain.hi].iter().any(|end| end.is_finite() && a.contains(*end));
    let shape = if within == a { Shape::Kinked.when(on_edge) } else { Shape::Partial };
    (if within.is_empty() { within } else { f(within) }, shape)
}

/// A function that has poles at the ends of its domain.
fn open(a: Interval, domain: Interval, f: impl Fn(Interval) -> Interval) -> (Interval, Shape) {
    if a.hi <= domain.lo || a.lo >= domain.hi {
        return (Interval::EMPTY, Shape::Partial);
    }
    let (range, shape) = closed(a, domain, f);
    (range, Shape::Partial.when(shape != Shape::Smooth))
}

fn quarter_turns(a: Interval) -> Interval {
    a * Interval::around(FRAC_2_PI)
}

/// Whether `a` may hold `offset` plus a multiple of `period`, which is 1, 2 or 4.
fn passes(a: Interval, offset: f64, period: f64) -> bool {
    if !(a.abs().hi < 1e15) {
        return true;
    }
    let first = a.lo as i64 + i64::from((a.lo as i64 as f64) < a.lo);
    (first + ((offset as i64 - first) & (period as i64 - 1))) as f64 <= a.hi
}

/// A sine or cosine, whose first crest is `crest` quarter turns from zero.
fn wave(f: fn(f64) -> f64, a: Interval, crest: f64) -> Interval {
    let turns = quarter_turns(a);
    match (passes(turns, crest + 2.0, 4.0), passes(turns, crest, 4.0)) {
        (true, true) => UNIT,
        (trough, crest) => {
            let Interval { lo, hi } = ends(f, a).meet(UNIT);
            Interval::new(if trough { -1.0 } else { lo }, if crest { 1.0 } else { hi })
        }
    }
}

fn power(base: Interval, exponent: Interval) -> (Interval, Shape) {
    let whole = exponent.lo as i32;
    if exponent == f64::from(whole).into() {
        let range = whole_power(base, whole.unsigned_abs());
        return match whole {
            0.. => (range, Shape::Smooth),
            _ => (Interval::ONE / range, Shape::Partial.when(base.contains(0.0))),
        };
    }
    let raised = |base: Interval| corners(f_pow, base.abs(), exponent).meet(Interval::POSITIVE);
    let (range, shape) = match exponent {
        _ if exponent.hi < 0.0 => open(base, Interval::POSITIVE, raised),
        _ => closed(base, Interval::POSITIVE, raised),
    };
    if base.lo < 0.0 && passes(exponent, 0.0, 1.0) {
        // A negative base has values at whole exponents.
        let size = raised(base).hi;
        return (Interval::new(-size, size), Shape::Partial);
    }
    (range, if shape == Shape::Kinked && exponent.lo <= 0.0 { Shape::Partial } else { shape })
}

fn whole_power(base: Interval, exponent: u32) -> Interval {
    fn by_squaring(x: f64, exponent: u32, times: impl Fn(f64, f64) -> f64) -> f64 {
        let Some(top) = exponent.checked_ilog2() else { return 1.0 };
        (0..top).rev().fold(x, |power, bit| match times(power, power) {
            square if exponent >> bit & 1 == 1 => times(square, x),
            square => square,
        })
    }
    let down = |x: f64| match x {
        0.0.. => by_squaring(x, exponent, mul_down),
        _ => -by_squaring(-x, exponent, mul_up),
    };
    if exponent % 2 == 1 {
        return Interval::new(down(base.lo), -down(-base.hi));
    }
    Interval::new(down(base.abs().lo), by_squaring(base.abs().hi, exponent, mul_up))
}
