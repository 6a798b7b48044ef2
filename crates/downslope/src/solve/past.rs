//! What a run has been through. It gives each variable a size, and shows one that is running off.

use super::{Bounds, Spot, Stop};
use crate::linalg::norm;

pub struct Past {
    pub start: Vec<f64>,
    pub first_value: f64,
    pub first_slope: f64,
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
        let streaks = vec![0; start.len()];
        Past {
            start: start.to_vec(),
            first_value,
            first_slope,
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

    /// The variable that has grown most steadily, if it is free to go on for ever.
    pub fn runaway(&self, point: &[f64], bounds: &Bounds) -> Option<Stop> {
        let open = |i: usize| bounds.room(i, point[i], point[i]).is_infinite();
        let growing = (0..point.len()).filter(|&i| self.streaks[i] >= 3 && open(i));
        let variable = growing.max_by_key(|&i| self.streaks[i])?;
        Some(Stop::Unbounded { variable, towards: f64::INFINITY.copysign(point[variable]) })
    }
}
