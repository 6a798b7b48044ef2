//! The box that a point must stay in.

use super::Variable;

/// The lowest and highest value of each variable. Equal ends hold a variable fixed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bounds {
    /// Empty where nothing is bounded, so that loops over it cost nothing.
    ranges: Vec<(f64, f64)>,
}

impl Bounds {
    pub const NONE: Bounds = Bounds { ranges: Vec::new() };

    pub fn new(ranges: impl Iterator<Item = (f64, f64)> + Clone) -> Self {
        let any = ranges.clone().any(|(low, high)| low.is_finite() || high.is_finite());
        if any { Bounds { ranges: ranges.collect() } } else { Bounds::NONE }
    }

    pub fn of(variables: &[Variable]) -> Self {
        Bounds::new(variables.iter().map(|variable| (variable.low, variable.high)))
    }

    pub fn is_none(&self) -> bool {
        self.ranges.is_empty()
    }

    #[inline]
    pub fn range(&self, variable: usize) -> (f64, f64) {
        self.ranges.get(variable).copied().unwrap_or((f64::NEG_INFINITY, f64::INFINITY))
    }

    /// Moves `point` to the nearest place in the box.
    #[inline]
    pub fn project(&self, point: &mut [f64]) {
        for (x, &(low, high)) in point.iter_mut().zip(&self.ranges) {
            *x = x.clamp(low, high);
        }
    }

    /// Whether `variable`, at `x`, is fixed or is pressed against a bound by `slope`.
    #[inline]
    pub fn holds(&self, variable: usize, x: f64, slope: f64) -> bool {
        let (low, high) = self.range(variable);
        low == high || (x <= low && slope > 0.0) || (x >= high && slope < 0.0)
    }

    /// Whether `variable`, at `x`, lies on a bound.
    #[inline]
    pub fn touches(&self, variable: usize, x: f64) -> bool {
        let (low, high) = self.range(variable);
        x <= low || x >= high
    }

    /// Whether `variable` may go to infinity on the side that the sign of `way` gives.
    pub fn is_open(&self, variable: usize, way: f64) -> bool {
        self.room(variable, 0.0, way.signum()).is_infinite()
    }

    /// How many times `variable` can take `step` from `x` before it meets a bound.
    pub fn room(&self, variable: usize, x: f64, step: f64) -> f64 {
        let (low, high) = self.range(variable);
        if step == 0.0 { f64::INFINITY } else { (if step > 0.0 { high } else { low } - x) / step }
    }

    /// Zeroes the slopes of the variables that the box holds.
    #[inline]
    pub fn release(&self, point: &[f64], gradient: &mut [f64]) {
        for i in 0..self.ranges.len() {
            if self.holds(i, point[i], gradient[i]) {
                gradient[i] = 0.0;
            }
        }
    }
}
