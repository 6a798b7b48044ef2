//! A point, with what the objective says there.

use super::{Bounds, Objective};

/// A point with its value and slopes. A variable that the bounds hold has a slope of zero.
#[derive(Clone, Debug, PartialEq)]
pub struct Spot {
    pub point: Vec<f64>,
    pub value: f64,
    pub gradient: Vec<f64>,
}

impl Spot {
    pub fn at(point: &[f64], objective: &mut (impl Objective + ?Sized), bounds: &Bounds) -> Self {
        let mut spot = Spot { point: point.to_vec(), value: 0.0, gradient: vec![0.0; point.len()] };
        spot.evaluate(objective, bounds);
        spot
    }

    /// Moves the point into the bounds, and brings the value and slopes up to date.
    #[inline]
    pub fn evaluate(&mut self, objective: &mut (impl Objective + ?Sized), bounds: &Bounds) {
        bounds.project(&mut self.point);
        self.value = objective.value_and_gradient(&self.point, &mut self.gradient);
        bounds.release(&self.point, &mut self.gradient);
    }

    /// Puts the point at `from + distance * direction`, and evaluates it.
    #[inline]
    pub(super) fn walk(
        &mut self,
        (from, direction, distance): (&[f64], &[f64], f64),
        objective: &mut (impl Objective + ?Sized),
        bounds: &Bounds,
    ) {
        for ((x, from), direction) in self.point.iter_mut().zip(from).zip(direction) {
            *x = from + distance * direction;
        }
        self.evaluate(objective, bounds);
    }

    pub fn is_defined(&self) -> bool {
        self.value.is_finite() && self.gradient.iter().all(|slope| slope.is_finite())
    }

    /// The least change in the value that is surely more than rounding.
    pub(super) fn resolution(&self) -> f64 {
        16.0 * f64::EPSILON * self.value.abs()
    }
}
