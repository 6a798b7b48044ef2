//! The scalar functions that neither the standard library nor pxfm gives as the table needs them.

use std::f64::consts::PI;

pub fn power(base: f64, exponent: f64) -> f64 {
    match exponent {
        2.0 => base * base,
        3.0 => base * base * base,
        4.0 => (base * base) * (base * base),
        _ => base.powf(exponent),
    }
}

/// A product in the chain rule: a zero factor wins even over an undefined one.
pub fn chain(a: f64, b: f64) -> f64 {
    let product = a * b;
    if product.is_nan() && (a == 0.0 || b == 0.0) { 0.0 } else { product }
}

/// A product in which zero wins over infinity, as it does over a logarithm's.
pub fn tamed(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { chain(a, b) }
}

pub fn sign(x: f64) -> f64 {
    if x == 0.0 { x } else { x.signum() }
}

/// Unlike [`f64::min`], undefined if either side is.
pub fn min(a: f64, b: f64) -> f64 {
    if a < b || a.is_nan() { a } else { b }
}

pub fn max(a: f64, b: f64) -> f64 {
    if a > b || a.is_nan() { a } else { b }
}

pub fn sigmoid(x: f64) -> f64 {
    let tail = (-x.abs()).exp();
    (if x < 0.0 { tail } else { 1.0 }) / (1.0 + tail)
}

pub fn softplus(x: f64) -> f64 {
    max(x, 0.0) + (-x.abs()).exp().ln_1p()
}

/// The derivative of `digamma` of the given order, which is a whole number up to 100.
pub fn polygamma(order: f64, x: f64) -> f64 {
    match order {
        0.0 => return pxfm::f_digamma(x),
        1.0 => return pxfm::f_trigamma(x),
        2.0..=100.0 if order.fract() == 0.0 => {}
        _ => return f64::NAN,
    }
    let n = order as i32;
    let sign = if n % 2 == 0 { -1.0 } else { 1.0 };
    let series = if x > 0.0 {
        hurwitz_zeta(order + 1.0, x)
    } else if x.fract() == 0.0 || !x.is_finite() {
        return f64::NAN;
    } else {
        // The terms left of zero are a second series, cut off where this one starts.
        let right = x - x.floor();
        let left = hurwitz_zeta(order + 1.0, 1.0 - right) - hurwitz_zeta(order + 1.0, 1.0 - x);
        hurwitz_zeta(order + 1.0, right) + sign * left
    };
    sign * (1..=n).map(f64::from).product::<f64>() * series
}

/// The sum of `(x + k)^-s` over `k >= 0`, by the Euler-Maclaurin formula.
fn hurwitz_zeta(s: f64, x: f64) -> f64 {
    // B(2j)/(2j)! is 2 zeta(2j)/(2 pi)^(2j), with alternating signs; zeta is 1 past these.
    const ZETA: [f64; 6] = [
        PI * PI / 6.0,
        1.082323233711138,
        1.017343061984449,
        1.004077356197944,
        1.000994575127818,
        1.000246086553308,
    ];
    let direct = 20.0 + 2.0 * s;
    let head: f64 = (0..direct as i32).rev().map(|k| (x + f64::from(k)).powf(-s)).sum();
    let z = x + direct;
    let mut tail = z.powf(1.0 - s) / (s - 1.0) + 0.5 * z.powf(-s);
    let mut term = 2.0 * s * z.powf(-s - 1.0) / (4.0 * PI * PI);
    for (j, zeta) in (1..).map(f64::from).zip(ZETA) {
        tail += zeta * term;
        term *= -(s + 2.0 * j - 1.0) * (s + 2.0 * j) / (2.0 * PI * z).powi(2);
    }
    head + tail
}
