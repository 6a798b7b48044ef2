//! What a run has been through. It gives each variable a size, and shows one that is running off.

use super::{Bounds, Spot, Stop};
use crate::linalg::norm;

pub struct Past {
    pub start: Vec<f64>,
    pub first_value: f64,
    pub first_slope: f64,
    /// A value below this has fallen out of all proportion to the start.
    floor: f64,
    /// How often an ending has been overturned.
    pub restarts: usize,
    /// The largest magnitude that each variable has been seen to have.
    pub sizes: Vec<f64>,
    /// The point at the end of the last stretch of iterations.
    pub earlier: Vec<f64>,
    /// For each variable, the number of long stretches in a row over which it has grown.
    streaks: Vec<u8>,
}

impl Past {
    pub fn new(first: &Spot) -> Self {
        let (start, first_value, first_slope) = (&first.point, first.value, norm(&first.gradient));
        let sizes = start.iter().map(|x| x.abs()).collect();
        let reach = |(x, slope): (&f64, &f64)| slope.abs() * x.abs().max(1.0);
        let height = first_value.abs() + start.iter().zip(&first.gradient).map(reach).sum::<f64>();
        let floor = if height > 0.0 { -1e11 * (1.0 + height) } else { f64::NEG_INFINITY };
        let streaks = vec![0; start.len()];
        Past {
            start: start.to_vec(),
            first_value,
            first_slope,
            floor,
            restarts: 0,
            sizes,
            earlier: start.to_vec(),
            streaks,
        }
    }

    pub fn see(&mut self, point: &[f64]) {
        self.sizes.iter_mut().zip(point).for_each(|(size, x)| *size = size.max(x.abs()));
    }

    /// Notes which variables have grown over a long stretch that ends at `point`.
    pub fn note_growth(&mut self, point: &[f64]) {
        for ((streak, before), now) in self.streaks.iter_mut().zip(&self.earlier).zip(point) {
            *streak = if now / before > 1.1 { *streak + 1 } else { 0 };
        }
    }

    pub fn has_plunged(&self, value: f64) -> bool {
        value < self.floor
    }

    /// The ending of a run that has plunged and got stuck: a variable has run off or met a pole.
    pub fn plunge(&self, here: &Spot, bounds: &Bounds) -> Option<Stop> {
        if !self.has_plunged(here.value) {
            return None;
        }
        if let Some(variable) = self.far_out(&here.point, bounds) {
            return Some(Stop::running_off(variable, here.point[variable]));
        }
        let variable = (0..here.point.len()).max_by_key(|&i| here.gradient[i].abs().to_bits())?;
        let (x, slope) = (here.point[variable], here.gradient[variable]);
        let towards = if x.abs() < 1e-12 * self.sizes[variable] { 0.0 } else { x };
        (!(slope.abs() < 1e12 * self.first_slope)).then_some(Stop::Unbounded { variable, towards })
    }

    /// The variable that has grown most steadily or else furthest, if it is free to go on for ever.
    pub fn runaway(&self, point: &[f64], bounds: &Bounds) -> Option<usize> {
        let growing =
            (0..point.len()).filter(|&i| self.streaks[i] >= 3 && bounds.is_open(i, point[i]));
        growing.max_by_key(|&i| self.streaks[i]).or_else(|| self.far_out(point, bounds))
    }

    /// The variable that has grown most, if that is by many orders of magnitude.
    pub fn far_out(&self, point: &[f64], bounds: &Bounds) -> Option<usize> {
        let growth = |i: usize| {
            point[i].abs() / if self.start[i] == 0.0 { 1.0 } else { self.start[i].abs() }
        };
        let far = (0..point.len()).filter(|&i| growth(i) > 1e12 && bounds.is_open(i, point[i]));
        far.max_by_key(|&i| growth(i).to_bits())
    }
}
