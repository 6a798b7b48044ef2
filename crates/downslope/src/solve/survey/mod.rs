//! Looks around the point where a run ended, before that is called a minimum.
//!
//! A zero slope is also found on saddles, maxima, inflections and plateaus. Curvature tells some of
//! these apart. Where it is zero or negative, only going to look does.

mod last_digits;
mod ray;
mod valleys;

use self::ray::{End, Lookout};
use super::past::Past;
use super::{Bounds, Objective, Spot, Stop, curvature};

pub enum Finding {
    Lower(Spot),

    End(Stop),
}

/// A line to follow both ways.
struct Line<'a> {
    direction: &'a [f64],
    first: f64,
    blur: f64,
}

/// The view from one point.
pub struct Survey<'a> {
    lookout: Lookout<'a>,
    past: &'a Past,
    /// Whether the value has been seen to change.
    varies: bool,
}

impl<'a> Survey<'a> {
    pub fn new(
        (objective, here, noise): (&'a mut dyn Objective, &'a Spot, f64),
        bounds: &'a Bounds,
        past: &'a Past,
    ) -> Self {
        let noise = noise.max(here.resolution());
        let lookout = Lookout { objective, bounds, here, noise, trial: here.clone() };
        Survey { lookout, past, varies: here.value < past.first_value }
    }

    /// Follows on from the variables that have moved most since `earlier`.
    pub fn ahead(&mut self, earlier: &[f64]) -> Option<Finding> {
        let point = &self.lookout.here.point;
        let share =
            |(x, before): (&f64, &f64)| (x - before).abs() / x.abs().max(before.abs()).max(1e-300);
        let most = point.iter().zip(earlier).map(share).fold(0.0, f64::max);
        let kept =
            |pair: (&f64, &f64)| if share(pair) > 1e-3 * most { pair.0 - pair.1 } else { 0.0 };
        let direction: Vec<f64> = point.iter().zip(earlier).map(kept).collect();
        if most == 0.0 {
            return None;
        }
        let ray = self.lookout.follow(&direction, 1.0, 0.0);
        if self.lookout.is_endless(&direction, &ray, Some(-1.0)) {
            return Some(Finding::End(self.lookout.runaway(&direction, &ray, 1.0)));
        }
        ray.lower.map(|distance| Finding::Lower(self.lookout.visit(&direction, distance).clone()))
    }

    /// Looks along every axis, and wherever the Hessian does not clearly curve up.
    /// Also says whether the slope is only rounding.
    pub fn in_full(&mut self, exact: bool) -> (Option<Finding>, bool) {
        let (hessian, _) = self.hessian(exact);
        let (here, n) = (self.lookout.here, self.past.sizes.len());
        let level = curvature::is_level(here, &hessian, self.lookout.noise);
        let curvatures: Vec<f64> = hessian.iter().step_by(n + 1).map(|entry| entry.abs()).collect();
        let mut direction = vec![0.0; n];
        for (i, curvature) in curvatures.iter().enumerate() {
            let visible = (100.0 * self.lookout.noise / curvature).sqrt();
            let size = if here.point[i].is_normal() {
                here.point[i].abs()
            } else {
                1e-6 * self.past.sizes[i]
            };
            let first = if size > 0.0 {
                visible.min(1e-6 * size).max(1e-14 * size)
            } else {
                1e-30f64.max(visible.min(1e-6))
            };
            direction[i] = 1.0;
            let found = self.both_ways(Line { direction: &direction, first, blur: 0.0 });
            direction[i] = 0.0;
            if found.is_some() {
                return (found, level);
            }
        }
        (self.off_the_axes(&hessian).or_else(|| self.flat()), level)
    }

    /// Where nothing has been seen to change, the point is no answer.
    fn flat(&self) -> Option<Finding> {
        let fixed = |i| {
            let (low, high) = self.lookout.bounds.range(i);
            low == high
        };
        (!self.varies && !(0..self.past.start.len()).all(fixed)).then_some(Finding::End(Stop::Flat))
    }

    /// With too many variables for a Hessian, looks ahead, and among those that have never moved.
    pub fn in_part(&mut self) -> Option<Finding> {
        if let Some(found) = self.ahead(&self.past.start) {
            return Some(found);
        }
        let mut random = fastrand::Rng::with_seed(1);
        let point = &self.lookout.here.point;
        let stir = |(x, start): (&f64, &f64)| match x == start {
            true => (random.f64() - 0.5) * if *x == 0.0 { 1.0 } else { *x },
            false => 0.0,
        };
        let direction: Vec<f64> = point.iter().zip(&self.past.start).map(stir).collect();

        let found = self.both_ways(Line { direction: &direction, first: 1e-7, blur: 0.0 });
        found.or_else(|| self.flat())
    }

    fn both_ways(&mut self, Line { direction, first, blur }: Line<'_>) -> Option<Finding> {
        let firsts = [first, -first];
        let rays = firsts.map(|first| self.lookout.follow(direction, first, blur));
        for (side, ray) in rays.iter().enumerate() {
            let behind = match rays[1 - side].end {
                End::Rises(distance) => Some(distance),
                _ => None,
            };
            self.varies |= behind.is_some();
            if self.lookout.is_endless(direction, ray, behind) {
                return Some(Finding::End(self.lookout.runaway(direction, ray, firsts[side])));
            }
            let Some(distance) = ray.lower else { continue };
            let here = self.lookout.here;
            let before = here.value;
            let spot = self.lookout.visit(direction, distance);
            // After several restarts, a vanishing variable is judged by the size that it once had.
            let sizes = if self.past.restarts < 5 { &here.point } else { &self.past.sizes };
            let within = |share: f64| {
                direction
                    .iter()
                    .zip(sizes)
                    .all(|(way, size)| (way * distance).abs() <= share * size.abs())
            };
            // A gradient from differences leaves the point a hair from the lowest.
            let trifle =
                before - spot.value < 1e-14 * (self.past.first_value - before) && within(1e-7);
            if !(trifle || within(1e-15)) {
                return Some(Finding::Lower(spot.clone()));
            }
        }
        None
    }
}
