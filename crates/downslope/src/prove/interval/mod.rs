//! Closed sets of real numbers, with arithmetic that rounds outward.
//!
//! Invariants: no end is NaN; an infinite end stands for numbers without limit, never for infinity
//! itself. Arithmetic takes operands that are not empty. A result that is exact is not widened,
//! so `1 - x^2` is zero at 1 and `sqrt` may be taken of it.

mod gamma;
mod operations;
mod rounding;

use std::ops::{Add, Div, Mul, Neg, Sub};

pub use operations::{Shape, enclose, x_log_x};
use rounding::{add_down, div_down, div_up, mul_down, mul_up};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    pub lo: f64,
    pub hi: f64,
}

impl Interval {
    pub const EMPTY: Interval = Interval::new(f64::INFINITY, f64::NEG_INFINITY);
    pub const ALL: Interval = Interval::new(f64::NEG_INFINITY, f64::INFINITY);
    pub const POSITIVE: Interval = Interval::new(0.0, f64::INFINITY);
    pub const ZERO: Interval = Interval::point(0.0);
    pub const ONE: Interval = Interval::point(1.0);

    pub const fn new(lo: f64, hi: f64) -> Self {
        Interval { lo, hi }
    }

    pub const fn point(x: f64) -> Self {
        Interval::new(x, x)
    }

    /// Every number that rounds to `x`.
    pub const fn around(x: f64) -> Self {
        Interval::new(x.next_down(), x.next_up())
    }

    pub fn is_empty(self) -> bool {
        self.lo > self.hi
    }

    pub fn is_point(self) -> bool {
        self.lo == self.hi
    }

    pub fn is_finite(self) -> bool {
        self.lo.is_finite() && self.hi.is_finite()
    }

    pub fn contains(self, x: f64) -> bool {
        self.lo <= x && x <= self.hi
    }

    /// Whether it lies in `outer` and touches neither end.
    pub fn is_inside(self, outer: Interval) -> bool {
        outer.lo < self.lo && self.hi < outer.hi
    }

    pub fn width(self) -> f64 {
        self.hi - self.lo
    }

    /// A member: halfway if there is such a place, and otherwise the one nearest to zero.
    pub fn middle(self) -> f64 {
        let halfway = if self.is_finite() { 0.5 * self.lo + 0.5 * self.hi } else { 0.0 };
        halfway.max(self.lo).min(self.hi)
    }

    /// A member near the middle with as few decimal digits as any.
    pub fn simplest(self) -> f64 {
        let middle = self.middle();
        let rounded = (0..16).filter_map(|digits| format!("{middle:.digits$e}").parse().ok());
        [0.0].into_iter().chain(rounded).find(|&x| self.contains(x)).unwrap_or(middle)
    }

    pub fn hull(self, other: Interval) -> Self {
        Interval::new(self.lo.min(other.lo), self.hi.max(other.hi))
    }

    pub fn meet(self, other: Interval) -> Self {
        let both = Interval::new(self.lo.max(other.lo), self.hi.min(other.hi));
        if both.is_empty() { Interval::EMPTY } else { both }
    }

    /// Wider by `margin` at each end, and by one double at least.
    pub fn grown(self, margin: f64) -> Self {
        Interval::new((self.lo - margin).next_down(), (self.hi + margin).next_up())
    }

    pub fn abs(self) -> Self {
        Interval::new(self.lo.max(-self.hi).max(0.0), self.hi.max(-self.lo))
    }

    pub fn square(self) -> Self {
        let size = self.abs();
        Interval::new(mul_down(size.lo, size.lo), mul_up(size.hi, size.hi))
    }
}

impl From<f64> for Interval {
    fn from(x: f64) -> Self {
        Interval::point(x)
    }
}

impl Neg for Interval {
    type Output = Interval;

    fn neg(self) -> Interval {
        Interval::new(-self.hi, -self.lo)
    }
}

impl Add for Interval {
    type Output = Interval;

    #[inline]
    fn add(self, other: Interval) -> Interval {
        Interval::new(add_down(self.lo, other.lo), -add_down(-self.hi, -other.hi))
    }
}

impl Sub for Interval {
    type Output = Interval;

    #[inline]
    fn sub(self, other: Interval) -> Interval {
        self + -other
    }
}

impl Mul for Interval {
    type Output = Interval;

    #[inline]
    fn mul(self, other: Interval) -> Interval {
        let (a, b) = if self.lo >= 0.0 || self.hi <= 0.0 { (self, other) } else { (other, self) };
        let (a, b) = if a.hi <= 0.0 { (-a, -b) } else { (a, b) };
        if a.lo < 0.0 {
            let lo = mul_down(a.lo, b.hi).min(mul_down(a.hi, b.lo));
            return Interval::new(lo, mul_up(a.lo, b.lo).max(mul_up(a.hi, b.hi)));
        }
        Interval::new(
            mul_down(if b.lo < 0.0 { a.hi } else { a.lo }, b.lo),
            mul_up(if b.hi < 0.0 { a.lo } else { a.hi }, b.hi),
        )
    }
}

impl Div for Interval {
    type Output = Interval;

    /// The quotients by every divisor other than zero.
    fn div(self, other: Interval) -> Interval {
        let (a, b) = if other.hi <= 0.0 { (-self, -other) } else { (self, other) };
        match (a, b) {
            (_, Interval::ZERO) => Interval::EMPTY,
            (Interval::ZERO, _) => a,
            _ if b.lo < 0.0 => Interval::ALL,
            _ => Interval::new(
                div_down(a.lo, if a.lo < 0.0 { b.lo.abs() } else { b.hi }),
                div_up(a.hi, if a.hi > 0.0 { b.lo.abs() } else { b.hi }),
            ),
        }
    }
}

impl std::iter::Sum for Interval {
    fn sum<I: Iterator<Item = Interval>>(terms: I) -> Interval {
        terms.fold(Interval::ZERO, Add::add)
    }
}
