//! The directions in which the Hessian leaves a doubt.

use super::ray::Lookout;
use super::{Finding, Line, Survey};
use crate::linalg::{add_scaled, cholesky, dot, eigen_spectrum};
use crate::solve::{Stop, curvature};

/// A curvature this small, beside those along the axes, proves nothing.
const DOUBTFUL: f64 = 1e-6;

impl Survey<'_> {
    /// The Hessian, and whether it is exact.
    pub(super) fn hessian(&mut self, exact: bool) -> (Vec<f64>, bool) {
        let Lookout { objective, bounds, here, trial, .. } = &mut self.lookout;
        let mut hessian = vec![0.0; here.point.len().pow(2)];
        let exact = exact && objective.hessian(&here.point, &mut hessian);
        if !exact {
            curvature::by_differences(
                *objective,
                bounds,
                here,
                &self.past.sizes,
                trial,
                &mut hessian,
            );
        }
        hessian.iter_mut().filter(|entry| !entry.is_finite()).for_each(|entry| *entry = 0.0);
        (hessian, exact)
    }

    /// A slope that fades, or a valley that curves on its way to infinity, is followed until
    /// precision runs out. `few` says that a Hessian can be afforded.
    pub fn adrift(&mut self, stalled: bool, few: bool) -> Option<Stop> {
        let Lookout { here, bounds, .. } = self.lookout;
        let variable = self.past.runaway(&here.point, bounds)?;
        let far = self.past.far_out(&here.point, bounds);
        let faded = far.filter(|&far| self.has_faded(far));
        let variable = faded.unwrap_or(variable);
        let steady = far != Some(variable) || self.past.has_plunged(here.value);
        let adrift = stalled || faded.is_some() || (steady && few && self.is_singular());
        adrift.then(|| Stop::running_off(variable, here.point[variable]))
    }

    /// Whether a variable that mattered further in no longer does.
    fn has_faded(&mut self, variable: usize) -> bool {
        let here = self.lookout.here;
        let mut outwards = vec![0.0; here.point.len()];
        outwards[variable] = here.point[variable];
        let least = 1e-11 * (self.past.first_value - here.value);
        let mut matters = |factor: f64| {
            !((self.lookout.visit(&outwards, factor - 1.0).value - here.value).abs() <= least)
        };
        !matters(0.5) && !matters(1e3) && matters(1e-12)
    }

    /// Whether the curvature in some direction is lost in rounding.
    fn is_singular(&mut self) -> bool {
        let (mut hessian, exact) = self.hessian(true);
        let n = self.past.sizes.len();
        for entry in hessian.iter_mut().step_by(n + 1) {
            *entry =
                if *entry == 0.0 { 1.0 } else { *entry * (1.0 - if exact { 1e-11 } else { 1e-8 }) };
        }
        !cholesky(&mut hessian, n)
    }

    /// Looks along the eigenvectors of doubtful curvature, and along mixtures of them.
    pub(super) fn off_the_axes(&mut self, hessian: &[f64]) -> Option<Finding> {
        let Lookout { here, bounds, .. } = self.lookout;
        let n = here.point.len();
        let mut gradient = vec![0.0; n];
        if !bounds.is_none() {
            self.lookout.objective.value_and_gradient(&here.point, &mut gradient);
        }
        let free: Vec<usize> =
            (0..n).filter(|&i| !bounds.holds(i, here.point[i], gradient[i])).collect();
        let size = |i: usize| if self.past.sizes[i] > 0.0 { self.past.sizes[i] } else { 1.0 };
        let root = |i: usize| hessian[i * n + i].abs().sqrt();
        let reach = free.iter().map(|&i| root(i) * size(i)).fold(0.0, f64::max);
        let reach = if reach > 0.0 { reach } else { 1.0 };
        let unit = |&i: &usize| if root(i) > 0.0 { 1.0 / root(i) } else { size(i) / reach };
        let units: Vec<f64> = free.iter().map(unit).collect();
        let pairs = || free.iter().zip(&units);
        let scaled: Vec<f64> = pairs()
            .flat_map(|(i, a)| pairs().map(move |(j, b)| hessian[i * n + j] * a * b))
            .collect();
        let mut lowered = scaled.clone();
        lowered.iter_mut().step_by(free.len() + 1).for_each(|entry| *entry -= DOUBTFUL);
        if free.len() < 2 || cholesky(&mut lowered, free.len()) {
            return None;
        }
        let (stiff, ways): (Vec<_>, Vec<_>) = eigen_spectrum(&scaled, free.len())
            .into_iter()
            .partition(|(value, _)| *value >= DOUBTFUL);
        let unscaled = |way: &[f64]| {
            let mut direction = vec![0.0; n];
            pairs().zip(way).for_each(|((&i, unit), share)| direction[i] = unit * share);
            direction
        };
        let stiff: Vec<_> = stiff.iter().map(|(value, way)| (*value, unscaled(way))).collect();
        let mut ways: Vec<_> = ways.iter().rev().map(|(_, way)| unscaled(way)).collect();
        let mut random = fastrand::Rng::with_seed(1);
        let doubtful = ways.len();
        for _ in 0..if doubtful > 1 { 12 } else { 0 } {
            let mut mixture = vec![0.0; n];
            for way in &ways[..doubtful] {
                add_scaled(&mut mixture, random.f64() - 0.5, way);
            }
            ways.push(mixture);
        }
        ways.iter().find_map(|direction| {
            let fastest = free.iter().map(|&i| direction[i].abs() / size(i)).fold(0.0, f64::max);
            let blur = 8.0
                * f64::EPSILON
                * free.iter().map(|&i| (root(i) * direction[i]).powi(2)).sum::<f64>();
            let straight = self.both_ways(Line { direction, first: 1e-7 / fastest, blur });
            straight.or_else(|| self.round_the_bend(direction, &stiff, 1.0 / fastest, blur))
        })
    }

    /// A valley may curve away from the straight line. So this steps along `direction`, and then
    /// down to the floor along the `stiff` directions, which come with their curvatures.
    fn round_the_bend(
        &mut self,
        direction: &[f64],
        stiff: &[(f64, Vec<f64>)],
        reach: f64,
        blur: f64,
    ) -> Option<Finding> {
        let Lookout { here, noise, .. } = self.lookout;
        let least_fall = 100.0 * noise + 1e-14 * (self.past.first_value - here.value);
        [1e-3, -1e-3, 1e-1, -1e-1].into_iter().find_map(|share| {
            let distance = share * reach;
            let mut bent: Vec<f64> = direction.iter().map(|way| distance * way).collect();
            let gradient = &self.lookout.visit(&bent, 1.0).gradient;
            for (curvature, way) in stiff {
                add_scaled(&mut bent, -dot(gradient, way) / curvature, way);
            }
            let spot = self.lookout.visit(&bent, 1.0);
            let lower = spot.is_defined()
                && spot.value < here.value - least_fall - blur * distance * distance;
            lower.then(|| Finding::Lower(spot.clone()))
        })
    }
}
