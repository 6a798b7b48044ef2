//! Forward, backward and central differences, and a step that suits the function.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, refuse};

/// How the numbers of a derivative are found.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub enum Method {
    #[default]
    Exact,
    /// `(f(x + h) - f(x))/h`.
    Forward,
    /// `(f(x) - f(x - h))/h`.
    Backward,
    /// `(f(x + h) - f(x - h))/(2h)`.
    Central,
}

impl Method {
    /// Every method, with the name that users type.
    pub const ALL: [(&str, Method); 4] = [
        ("exact", Method::Exact),
        ("forward", Method::Forward),
        ("backward", Method::Backward),
        ("central", Method::Central),
    ];

    /// This difference of a closure at `x`, with the step `h`. `Exact` gives the central one.
    pub fn difference(self, f: impl FnMut(f64) -> f64, x: f64, h: f64) -> f64 {
        Stencil { method: self, order: 1, x, f }.difference(h).0
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Method::ALL[*self as usize].0)
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(text: &str) -> Result<Method> {
        match Method::ALL.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
            Some(&(_, method)) => Ok(method),
            None => refuse!(
                "there is no method `{text}`; choose from exact, forward, backward, central"
            ),
        }
    }
}

/// The derivative of a closure, by central differences with the step `h`. With `None`, a step is
/// chosen at each point.
///
/// ```
/// let slope = downslope::differentiate(1e-6, |x| x * x);
/// assert!((slope(3.0) - 6.0).abs() < 1e-8);
/// let slope = downslope::differentiate(None, f64::ln);
/// assert!((slope(1e-12) / 1e12 - 1.0).abs() < 1e-8);
/// ```
pub fn differentiate(h: impl Into<Option<f64>>, f: impl Fn(f64) -> f64) -> impl Fn(f64) -> f64 {
    let h = h.into();
    move |x| Stencil { method: Method::Central, order: 1, x, f: &f }.estimate(h).0
}

/// A difference of some order, at a point.
pub(super) struct Stencil<F> {
    pub method: Method,
    pub order: usize,
    pub x: f64,
    pub f: F,
}

/// A difference, with the two errors that a step trades against each other.
#[derive(Clone, Copy)]
struct Trial {
    h: f64,
    slope: f64,
    rounding: f64,
    truncation: f64,
}

impl Trial {
    fn is_too_coarse(self) -> bool {
        !(self.truncation <= 8.0 * self.rounding && self.slope.is_finite())
    }
}

impl<F: FnMut(f64) -> f64> Stencil<F> {
    /// The derivative, and the step that was used.
    pub fn estimate(&mut self, h: Option<f64>) -> (f64, f64) {
        let h = h.unwrap_or_else(|| self.best_step());
        (self.difference(h).0, h)
    }

    /// The difference quotient, and its rounding error.
    fn difference(&mut self, h: f64) -> (f64, f64) {
        let n = self.order as f64;
        let (spacing, first) = match self.method {
            Method::Forward => (h, 0.0),
            Method::Backward => (h, -n),
            _ => (if self.order % 2 == 1 { 2.0 * h } else { h }, -n / 2.0),
        };
        let (mut total, mut size, mut weight) = (0.0, 0.0, (-1f64).powi(self.order as i32));
        for k in (0..=self.order).map(|k| k as f64) {
            let term = weight * (self.f)(self.x + (first + k) * spacing);
            (total, size) = (total + term, size + term.abs());
            weight *= (k - n) / (k + 1.0);
        }
        let divided = |sum: f64| (0..self.order).fold(sum, |sum, _| sum / spacing);
        (divided(total), divided(f64::EPSILON * size))
    }

    fn trial(&mut self, h: f64) -> Trial {
        let (slope, rounding) = self.difference(h);
        Trial { h, slope, rounding, truncation: (self.difference(2.0 * h).0 - slope).abs() }
    }

    /// Starts from the textbook's step for a function that varies on the scale of `x`, then moves
    /// until truncation and rounding balance. Steps are powers of two, so `x + h` is exact.
    fn best_step(&mut self) -> f64 {
        let accuracy = if self.method == Method::Central { 2.0 } else { 1.0 };
        let share = f64::EPSILON.powf(1.0 / (self.order as f64 + accuracy));
        let (size, good_enough) = (self.x.abs(), 30.0 * share.powf(accuracy));
        let scale = if size > 1e-290 { size } else { 1.0 };
        let mut best = self.trial((share * scale).log2().floor().exp2());
        let is_good = |error: f64, trial: Trial| error < good_enough * trial.slope.abs();
        if best.is_too_coarse() {
            // Where the slope is zero, no step is good and nothing but this count ends the search.
            for _ in 0..30 {
                if is_good(best.truncation, best)
                    || !best.is_too_coarse()
                    || best.h < 4.0 * f64::EPSILON * size
                {
                    break;
                }
                let finer = self.trial(best.h / 4.0);
                let is_noise = best.truncation < 1e-3 * best.slope.abs()
                    && !(finer.truncation < best.truncation && finer.slope != 0.0);
                if is_noise {
                    break;
                }
                best = finer;
            }
            return best.h;
        }
        while !is_good(best.rounding, best) && best.h < size.max(1.0) / 64.0 {
            let coarser = self.trial(4.0 * best.h);
            if coarser.is_too_coarse() {
                break;
            }
            best = coarser;
        }
        best.h
    }
}
