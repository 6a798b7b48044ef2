//! The gamma function, its logarithm and their derivatives.
//!
//! Between two poles the derivatives of `lgamma` take turns at being convex and rising.

use downslope_formula::Op;

use super::operations::exp;
use super::{Interval, Shape};

pub fn gamma(a: Interval) -> (Interval, Shape) {
    match derivative(-1.0, a) {
        (logarithm @ (Interval::EMPTY | Interval::ALL), shape) => (logarithm, shape),
        (logarithm, shape) if a.lo < 0.0 && a.lo.floor() % 2.0 != 0.0 => (-exp(logarithm), shape),
        (logarithm, shape) => (exp(logarithm), shape),
    }
}

/// `polygamma(order, a)`, where the order 0 is `digamma` and -1 is `lgamma`.
pub fn derivative(order: f64, a: Interval) -> (Interval, Shape) {
    if order.fract() != 0.0 || order > 20.0 || a.lo < 0.0 && a.lo.ceil() <= a.hi || a.hi == 0.0 {
        return (Interval::ALL, Shape::Partial);
    }
    let shape = if a.lo == 0.0 { Shape::Partial } else { Shape::Smooth };
    let (left, right) = (at(order, a.lo), at(order, a.hi));
    if order % 2.0 == 0.0 {
        return (Interval::new(left.lo, right.hi), shape);
    }
    let lo = match [a.lo, a.hi].map(|x| at(order + 1.0, x)) {
        [slope, _] if slope.lo >= 0.0 => left.lo,
        [_, slope] if slope.hi <= 0.0 => right.lo,
        _ if !a.is_finite() => {
            if order < 0.0 {
                -1.0
            } else {
                0.0
            }
        }
        [first, last] => {
            let tangents = [left + first * (a - a.lo.into()), right + last * (a - a.hi.into())];
            tangents[0].lo.max(tangents[1].lo)
        }
    };
    (Interval::new(lo, left.hi.max(right.hi)), shape)
}

/// The value at one point, with a generous allowance for cancellation.
fn at(order: f64, x: f64) -> Interval {
    let (value, error) = match order {
        -1.0 => (pxfm::f_lgamma(x), 4e-15),
        0.0 | 1.0 => (Op::Polygamma.value([order, x, x]), 1e-13),
        _ => (Op::Polygamma.value([order, x, x]), 1e-10),
    };
    if x == 0.0 || !x.is_finite() || !value.is_finite() {
        return Interval::ALL;
    }
    let cancelled = match order {
        ..1.0 => 1.0,
        _ if x < 0.0 => (2.0 * order).powf(order + 1.0),
        _ => 1e-280,
    };
    Interval::point(value).grown(error * (value.abs() + cancelled))
}
