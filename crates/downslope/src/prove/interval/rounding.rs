//! Sums, products, quotients and roots that err in a chosen direction, and only if they must.
//!
//! The processor rounds to nearest, so the true result is less than one double away.

/// Between these sizes a result has neither overflowed nor lost digits to underflow.
const ORDINARY: std::ops::Range<f64> = 1e-290..1e308;

/// `x` itself if it is exact, and otherwise one or two doubles below it.
#[inline]
fn lowered(x: f64, exact: bool) -> f64 {
    x - x.abs() * (f64::EPSILON * f64::from(u8::from(!exact)))
}

/// Whether the two significands are short enough for their product to fit in one.
#[inline]
fn multiply_exactly(a: f64, b: f64) -> bool {
    let [a, b] = [a, b].map(|x| (x.to_bits() | 1 << 52).trailing_zeros());
    (a + b > 52) | (a.max(b) == 52)
}

/// Below a product or quotient of `a` and `b` of extreme size, without crossing zero.
fn extreme_down(result: f64, a: f64, b: f64) -> f64 {
    if (a < 0.0) == (b < 0.0) { result.next_down().max(0.0) } else { result.next_down() }
}

#[inline]
pub fn add_down(a: f64, b: f64) -> f64 {
    let sum = a + b;
    if !sum.is_finite() {
        return sum.next_down();
    }
    // Knuth's two-sum gives the rounding error exactly.
    let from_b = sum - a;
    lowered(sum, (a - (sum - from_b)) + (b - from_b) >= 0.0)
}

#[inline]
pub fn mul_down(a: f64, b: f64) -> f64 {
    let product = a * b;
    if ORDINARY.contains(&product.abs()) {
        lowered(product, multiply_exactly(a, b))
    } else if a == 0.0 || b == 0.0 {
        0.0
    } else {
        extreme_down(product, a, b)
    }
}

#[inline]
pub fn mul_up(a: f64, b: f64) -> f64 {
    -mul_down(-a, b)
}

/// Whether `a * b` is `product` with no rounding.
fn is_product(a: f64, b: f64, product: f64) -> bool {
    a * b == product && multiply_exactly(a, b) && ORDINARY.contains(&product.abs())
}

pub fn div_down(a: f64, b: f64) -> f64 {
    let quotient = a / b;
    if ORDINARY.contains(&quotient.abs()) {
        lowered(quotient, is_product(quotient, b, a))
    } else if a == 0.0 || b.is_infinite() {
        0.0
    } else {
        extreme_down(quotient, a, b)
    }
}

pub fn div_up(a: f64, b: f64) -> f64 {
    -div_down(-a, b)
}

/// A double on each side of the square root.
pub fn root(x: f64) -> (f64, f64) {
    let root = x.sqrt();
    if x == 0.0 || is_product(root, root, x) {
        (root, root)
    } else {
        (root.next_down(), root.next_up())
    }
}
