//! Follows a straight line from a point, in strides that grow, to see where the ground leads.

use crate::linalg::dot;
use crate::solve::{Bounds, FAR, Objective, Spot, Stop};

/// A point, and the means to look around it.
pub struct Lookout<'a> {
    pub objective: &'a mut dyn Objective,
    pub bounds: &'a Bounds,
    pub here: &'a Spot,
    /// A change in the value smaller than this may be rounding.
    pub noise: f64,
    pub trial: Spot,
}

/// What lies along one ray.
pub struct Ray {
    /// The distance to the lowest point, if that is clearly below the start.
    pub lower: Option<f64>,
    pub end: End,
    /// The last distance with a slope, and the first after it with none.
    sloped: Option<f64>,
    level: Option<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    /// The value rises, or ceases to exist, at this distance.
    Rises(f64),
    Bound,
    /// The value never rises again.
    Horizon,
    /// The value reaches minus infinity at this distance.
    Abyss(f64),
}

impl Lookout<'_> {
    pub fn visit(&mut self, direction: &[f64], distance: f64) -> &Spot {
        self.trial.walk((&self.here.point, direction, distance), self.objective, self.bounds);
        &self.trial
    }

    /// Starts at the distance `first`, which may be negative, .
    /// Rounding grows by `blur` times the square of the distance.
    pub fn follow(&mut self, direction: &[f64], first: f64, blur: f64) -> Ray {
        let sloped = (dot(&self.here.gradient, direction) != 0.0).then_some(0.0);
        let mut ray = Ray { lower: None, end: End::Horizon, sloped, level: None };
        let (mut distance, mut lowest) = (first, self.here.value);
        loop {
            let (value, slope) = {
                let spot = self.visit(direction, distance);
                (spot.value, dot(&spot.gradient, direction))
            };
            let noise = self.noise.max(self.trial.resolution()) + blur * distance * distance;
            if value == f64::NEG_INFINITY {
                return Ray { end: End::Abyss(distance), ..ray };
            }
            if !(value <= lowest + noise && value.is_finite()) {
                return Ray { end: End::Rises(distance), ..ray };
            }
            // Far out on level ground, a fall with no slope to show for it is rounding.
            let near = || {
                self.trial
                    .point
                    .iter()
                    .zip(&self.here.point)
                    .all(|(to, from)| to.abs() < 1e9 * from.abs().max(1.0))
            };
            let backed = slope != 0.0 || (ray.sloped.is_some() && ray.level.is_none()) || near();
            if backed && value < lowest.min(self.here.value - noise) && self.trial.is_defined() {
                (lowest, ray.lower) = (value, Some(distance));
            }
            if slope != 0.0 {
                (ray.sloped, ray.level) = (Some(distance), None);
            } else {
                ray.level.get_or_insert(distance);
            }
            let mut moves = self.trial.point.iter().zip(direction).enumerate();
            if moves.all(|(i, (&x, &way))| way == 0.0 || self.bounds.holds(i, x, -way * distance)) {
                return Ray { end: End::Bound, ..ray };
            }
            if self.trial.point.iter().any(|x| x.abs() > FAR) || distance.abs() > 1e300 {
                return ray;
            }
            distance *= if distance / first > 1e45 { 1e5 } else { 4.0 };
        }
    }

    /// Whether the value falls for ever along a ray. `behind` is a distance on the other side at
    /// which it is higher, if one is known.
    pub fn is_endless(&mut self, direction: &[f64], ray: &Ray, behind: Option<f64>) -> bool {
        match ray.end {
            End::Abyss(_) => return true,
            End::Horizon if ray.lower.is_some() || behind.is_some() => {}
            _ => return false,
        }
        let Some(mut level) = ray.level else {
            return ray.lower.is_some() || self.fades(direction, behind, ray.sloped);
        };
        let Some(mut sloped) = ray.sloped.or(behind) else { return false };
        // A slope that fades into underflow never really ends. One that stops short, as a
        // hinge's does, has reached a floor.
        for _ in 0..24 {
            let middle = 0.5 * (sloped + level);
            let flat = dot(&self.visit(direction, middle).gradient, direction) == 0.0;
            *(if flat { &mut level } else { &mut sloped }) = middle;
        }
        let gradient = &self.visit(direction, sloped).gradient;
        let last_slopes = gradient.iter().zip(direction).filter(|(_, way)| **way != 0.0);
        let steepest = last_slopes.fold(0.0, |most: f64, (slope, _)| most.max(slope.abs()));
        0.0 < steepest && steepest < 1e-200
    }

    /// Whether the slope at the far end of a level ray still points away from the higher side.
    fn fades(&mut self, direction: &[f64], behind: Option<f64>, end: Option<f64>) -> bool {
        let (Some(behind), Some(end)) = (behind, end) else { return false };
        dot(&self.visit(direction, end).gradient, direction) * behind > 0.0
    }

    /// Names the variable that runs off along an endless ray that set out at the distance `first`.
    pub fn runaway(&mut self, direction: &[f64], ray: &Ray, first: f64) -> Stop {
        if let End::Abyss(distance) = ray.end {
            self.visit(direction, distance);
            return Stop::falling(self.here, &self.trial.point);
        }
        let open = |&i: &usize| self.bounds.is_open(i, direction[i] * first);
        let speed = |&i: &usize| direction[i].abs().to_bits();
        let variable = (0..direction.len()).filter(open).max_by_key(speed).unwrap_or(0);
        Stop::running_off(variable, direction[variable] * first)
    }
}
