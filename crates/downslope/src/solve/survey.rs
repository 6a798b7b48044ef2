//! Looks around the point where a run ended, before that is called a minimum.
//!
//! A zero slope is also found on saddles, maxima, inflections and plateaus. Curvature tells some of
//! these apart. Where it is zero or negative, only going to look does.

use super::past::Past;
use super::ray::{End, Lookout};
use super::{Bounds, Objective, Spot, Stop, curvature};
use crate::linalg::{cholesky, eigen_spectrum, norm};

/// A curvature this small, beside those along the axes, proves nothing.
const DOUBTFUL: f64 = 1e-6;

pub enum Finding {
    /// Every way leads up, or along a valley floor. `level` says that the slope is only rounding.
    Nothing {
        level: bool,
    },
    Lower(Spot),
    /// The value falls for ever, or never changes.
    End(Stop),
}

/// A line to follow both ways.
struct Line<'a> {
    direction: &'a [f64],
    first: f64,
    growth: f64,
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
        Survey { lookout, past, varies: false }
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
        let ray = self.lookout.follow(&direction, 1.0, 4.0, 0.0);
        if self.lookout.is_endless(&direction, &ray, Some(-1.0)) {
            return Some(Finding::End(self.lookout.runaway(&direction, &ray, 1.0)));
        }
        ray.lower.map(|distance| Finding::Lower(self.lookout.visit(&direction, distance).clone()))
    }

    /// Tries zero for the variables that have all but vanished, and round numbers for the rest.
    /// Steps only approach a minimum or a pole that lies exactly there.
    pub fn tidied(&mut self, round: bool) -> Option<Finding> {
        let Lookout { objective, bounds, here, trial, .. } = &mut self.lookout;
        let (vanished, zeros) = ([1e-6, 1e-14], [true, false]);
        for (vanished, coarse) in vanished.into_iter().zip(zeros) {
            for ((tidy, &x), size) in trial.point.iter_mut().zip(&here.point).zip(&self.past.sizes)
            {
                let rounded = || format!("{x:.11e}").parse().unwrap_or(x);
                *tidy = if x.abs() < vanished * size {
                    0.0
                } else if round && coarse {
                    rounded()
                } else {
                    x
                };
            }
            if trial.point == here.point {
                return None;
            }
            trial.evaluate(*objective, bounds);
            if trial.value == f64::NEG_INFINITY {
                return Some(Finding::End(Stop::falling(&here.point, &trial.point)));
            }
            let no_steeper = round || !(norm(&trial.gradient) > norm(&here.gradient));
            if trial.value < here.value || (trial.value == here.value && no_steeper) {
                return Some(Finding::Lower(trial.clone()));
            }
        }
        None
    }

    /// Raises the noise to what is seen when the last digits of the point change.
    pub fn listen(&mut self) {
        let here = self.lookout.here;
        let mut random = fastrand::Rng::with_seed(1);
        let mut direction = here.point.clone();
        for distance in [3e-16, 1e-15, -2e-15, 4e-15] {
            direction.iter_mut().filter(|_| random.bool()).for_each(|way| *way = -*way);
            let spot = self.lookout.visit(&direction, distance);
            let moves =
                spot.point.iter().zip(&here.point).zip(spot.gradient.iter().zip(&here.gradient));
            let sloped: f64 =
                moves.map(|((to, from), (a, b))| (to - from).abs() * a.abs().max(b.abs())).sum();
            let unexplained = (spot.value - here.value).abs() - sloped;
            // More than this is a jump.
            if unexplained < 1e-9 * (1.0 + here.value.abs()) {
                self.lookout.noise = self.lookout.noise.max(8.0 * unexplained);
            }
        }
    }

    /// The Hessian, and whether it is exact.
    fn hessian(&mut self, exact: bool) -> (Vec<f64>, bool) {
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

    /// Whether the curvature in some direction is lost in rounding.
    pub fn is_singular(&mut self) -> bool {
        let (mut hessian, exact) = self.hessian(true);
        let n = self.past.sizes.len();
        for entry in hessian.iter_mut().step_by(n + 1) {
            *entry =
                if *entry == 0.0 { 1.0 } else { *entry * (1.0 - if exact { 1e-11 } else { 1e-8 }) };
        }
        !cholesky(&mut hessian, n)
    }

    /// Looks along every axis, and wherever the Hessian does not clearly curve up.
    pub fn in_full(&mut self, exact: bool) -> Finding {
        let (hessian, _) = self.hessian(exact);
        let (here, n) = (self.lookout.here, self.past.sizes.len());
        let level = curvature::is_level(here, &hessian, self.lookout.noise);
        let curvatures: Vec<f64> = hessian.iter().step_by(n + 1).map(|entry| entry.abs()).collect();
        let mut direction = vec![0.0; n];
        for (i, curvature) in curvatures.iter().enumerate() {
            let visible = (100.0 * self.lookout.noise / curvature).sqrt();
            let size = here.point[i].abs().max(1e-6 * self.past.sizes[i]);
            let first = if size > 0.0 {
                visible.min(1e-6 * size).max(1e-14 * size)
            } else {
                1e-30f64.max(visible.min(1e-6))
            };
            direction[i] = 1.0;
            let found =
                self.both_ways(Line { direction: &direction, first, growth: 4.0, blur: 0.0 });
            direction[i] = 0.0;
            if let Some(found) = found {
                return found;
            }
        }
        self.off_the_axes(&hessian)
            .or_else(|| self.across_a_plateau())
            .unwrap_or(Finding::Nothing { level })
    }

    /// Looks along the eigenvectors of doubtful curvature, and along mixtures of them.
    fn off_the_axes(&mut self, hessian: &[f64]) -> Option<Finding> {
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
        let spectrum = eigen_spectrum(&scaled, free.len()).into_iter().rev();
        let mut ways: Vec<_> =
            spectrum.take_while(|(value, _)| *value < DOUBTFUL).map(|(_, way)| way).collect();
        let mut random = fastrand::Rng::with_seed(1);
        let doubtful = ways.len();
        for _ in 0..if doubtful > 1 { 12 } else { 0 } {
            let mut mixture = vec![0.0; free.len()];
            for way in &ways[..doubtful] {
                crate::linalg::add_scaled(&mut mixture, random.f64() - 0.5, way);
            }
            ways.push(mixture);
        }
        let mut direction = vec![0.0; n];
        ways.iter().find_map(|way| {
            pairs().zip(way).for_each(|((&i, unit), share)| direction[i] = unit * share);
            let fastest = free.iter().map(|&i| direction[i].abs() / size(i)).fold(0.0, f64::max);
            let blur = 8.0
                * f64::EPSILON
                * free.iter().map(|&i| (root(i) * direction[i]).powi(2)).sum::<f64>();
            self.both_ways(Line { direction: &direction, first: 1e-7 / fastest, growth: 4.0, blur })
        })
    }

    /// Where nothing has been seen to change, a dip may lie between the strides.
    fn across_a_plateau(&mut self) -> Option<Finding> {
        let Lookout { here, bounds, .. } = self.lookout;
        let n = here.point.len();
        if self.varies || (0..n).all(|i| bounds.range(i).0 == bounds.range(i).1) {
            return None;
        }
        let mut axes =
            (0..n.min(10)).map(|i| (0..n).map(|j| f64::from(i == j)).collect::<Vec<_>>());
        let found = axes.find_map(|axis| {
            let first = 1e-12 * crate::linalg::dot(&axis, &self.past.sizes).max(1e-3);
            self.both_ways(Line { direction: &axis, first, growth: 1.02, blur: 0.0 })
        });
        found.or((!self.varies).then_some(Finding::End(Stop::Flat)))
    }

    /// With too many variables for a Hessian, looks ahead, and among those that have never moved.
    pub fn in_part(&mut self) -> Finding {
        if let Some(found) = self.ahead(&self.past.start) {
            return found;
        }
        let mut random = fastrand::Rng::with_seed(1);
        let point = &self.lookout.here.point;
        let stir = |(x, start): (&f64, &f64)| match x == start {
            true => (random.f64() - 0.5) * if *x == 0.0 { 1.0 } else { *x },
            false => 0.0,
        };
        let direction: Vec<f64> = point.iter().zip(&self.past.start).map(stir).collect();
        self.varies = point != &self.past.start;
        let found =
            self.both_ways(Line { direction: &direction, first: 1e-7, growth: 4.0, blur: 0.0 });
        found.or_else(|| self.across_a_plateau()).unwrap_or(Finding::Nothing { level: false })
    }

    fn both_ways(&mut self, Line { direction, first, growth, blur }: Line<'_>) -> Option<Finding> {
        let firsts = [first, -first];
        let rays = firsts.map(|first| self.lookout.follow(direction, first, growth, blur));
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
            let before = self.lookout.here.value;
            let spot = self.lookout.visit(direction, distance);
            let within = |share: f64| {
                let mut moves = direction.iter().zip(&self.past.sizes);
                moves.all(|(way, size)| (way * distance).abs() <= share * size)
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
