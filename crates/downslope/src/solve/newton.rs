//! Newton's method in a trust region, with bounds.
//!
//! Each variable is measured by the root of its own curvature, so units do not matter. Where the
//! value is too coarse to show whether a step helped, the slopes at its two ends decide.

use std::ops::ControlFlow::{self, Break, Continue};

use super::descent::Descent;
use super::region::Quadratic;
use super::{Bounds, Objective, Spot, Stepper, Stop, Test, Tolerances, curvature};
use crate::linalg::{dot, norm};

/// The share of its last scale that a variable keeps, so that it cannot leap off a plateau.
const MEMORY: f64 = 0.6;

/// Trust-region Newton. Without an exact Hessian it takes differences of the gradient.
pub struct Newton<'b, O> {
    objective: O,
    bounds: &'b Bounds,
    tolerances: Tolerances,
    here: Spot,
    trial: Spot,
    hessian: Vec<f64>,
    scale: Vec<f64>,
    /// The largest magnitude that each variable has had.
    sizes: Vec<f64>,
    /// NaN until the first step.
    radius: f64,
    /// The variables that the step may move, and the model in those, scaled.
    free: Vec<usize>,
    model: Quadratic,
    step: Vec<f64>,
    /// The rounding error seen in the value, and the most that could be put down to rounding.
    noise: f64,
    most_noise: f64,
    /// The least gain promised by a full step too small for the value to show, and the number of
    /// such steps that have promised no less.
    least_gain: f64,
    idle: usize,
    /// Counts the steps in a row that are nothing beside the whole way from the first value.
    crawls: usize,
    first_value: f64,
    passed: Option<Test>,
}

impl<'b, O: Objective> Newton<'b, O> {
    pub fn new(
        mut objective: O,
        start: &[f64],
        bounds: &'b Bounds,
        tolerances: Tolerances,
    ) -> Self {
        let n = start.len();
        let here = Spot::at(start, &mut objective, bounds);
        Newton {
            objective,
            bounds,
            tolerances,
            trial: here.clone(),
            crawls: 0,
            first_value: here.value,
            here,
            hessian: vec![0.0; n * n],
            scale: vec![0.0; n],
            sizes: vec![0.0; n],
            radius: f64::NAN,
            free: Vec::with_capacity(n),
            model: Quadratic::default(),
            step: vec![0.0; n],
            noise: 0.0,
            most_noise: 0.0,
            least_gain: f64::INFINITY,
            idle: 0,
            passed: None,
        }
    }

    /// Finds the Hessian and the scales at the current point.
    fn measure(&mut self) {
        let Newton { objective, here, hessian, sizes, .. } = self;
        sizes.iter_mut().zip(&here.point).for_each(|(size, x)| *size = size.max(x.abs()));
        if !objective.hessian(&here.point, hessian) {
            curvature::by_differences(
                objective,
                self.bounds,
                here,
                sizes,
                &mut self.trial,
                hessian,
            );
        }
        hessian.iter_mut().filter(|entry| !entry.is_finite()).for_each(|entry| *entry = 0.0);
        let mut terms = here.value.abs();
        for ((scale, x), entry) in
            self.scale.iter_mut().zip(&here.point).zip(hessian.iter().step_by(sizes.len() + 1))
        {
            *scale = entry.abs().sqrt().max(MEMORY * *scale);
            terms += entry.abs() * x * x;
        }
        self.most_noise = (1e-12 * terms).max(0.9 * self.most_noise);
    }

    /// Chooses the first radius, and gives a scale to the variables that have no curvature.
    fn begin(&mut self) {
        let reach = |x: f64, scale: f64| match (x == 0.0, scale == 0.0) {
            (true, true) => 1.0,
            (true, false) => f64::INFINITY,
            _ => x.abs(),
        };
        let variables = self.here.point.iter().zip(&self.here.gradient).zip(&self.scale);
        let gains = variables.map(|((&x, slope), &scale)| {
            (slope / scale).powi(2).min(slope.abs() * reach(x, scale))
        });
        let radius = gains.sum::<f64>().sqrt().clamp(1e-150, 1e150);
        for (scale, &x) in self.scale.iter_mut().zip(&self.here.point) {
            *scale = scale.max(0.1 * radius / reach(x, *scale));
        }
        self.choose_free();
        self.build_model();
        self.radius = 0.2 * radius;
        if self.model.newton_step() {
            let length = norm(&self.model.step);
            let mut moves = self.free.iter().zip(&self.model.step);
            let near = moves
                .all(|(&i, step)| step.abs() <= 0.1 * (self.here.point[i] * self.scale[i]).abs());
            if near || length <= 1e3 * radius {
                self.radius = radius.max(1.01 * length);
            }
        }
    }

    fn choose_free(&mut self) {
        let Spot { point, gradient, .. } = &self.here;
        let n = point.len();
        self.free.clear();
        self.free.extend((0..n).filter(|&i| {
            let (low, high) = self.bounds.range(i);
            let curved = || self.hessian[i * n..][..n].iter().any(|&entry| entry != 0.0);
            gradient[i] != 0.0 || (low < point[i] && point[i] < high && curved())
        }));
    }

    fn build_model(&mut self) {
        let Newton { free, scale, hessian, model, .. } = self;
        model.gradient.clear();
        model.gradient.extend(free.iter().map(|&i| self.here.gradient[i] / scale[i]));
        model.hessian.clear();
        for &i in &*free {
            let (row, inverse) = (&hessian[i * scale.len()..], 1.0 / scale[i]);
            model.hessian.extend(free.iter().map(|&j| row[j] * inverse / scale[j]));
        }
    }

    /// The fall that the model promises for `step`.
    fn promise(&self) -> f64 {
        let rows =
            self.hessian.chunks_exact(self.step.len()).zip(&self.step).zip(&self.here.gradient);
        -rows.map(|((row, step), slope)| step * (slope + 0.5 * dot(row, &self.step))).sum::<f64>()
    }

    /// Sets `step` within the region and the bounds. Returns whether it is Newton's full step.
    fn propose(&mut self) -> bool {
        self.choose_free();
        loop {
            self.build_model();
            let full = self.free.is_empty() || self.model.minimise(self.radius);
            self.step.fill(0.0);
            self.free
                .iter()
                .zip(&self.model.step)
                .for_each(|(&i, step)| self.step[i] = step / self.scale[i]);
            if self.bounds.is_none() {
                return full;
            }
            let room = |i: usize| self.bounds.room(i, self.here.point[i], self.step[i]);
            let before = self.free.len();
            self.free.retain(|&i| room(i) > 0.0);
            if self.free.len() == before {
                let share = self.free.iter().map(|&i| room(i)).fold(1.0, f64::min);
                if share < 1.0 {
                    self.bend_or_shorten(share);
                }
                return full && share == 1.0;
            }
        }
    }

    /// Bends the step along the bounds, or stops it at the first, whichever promises more.
    fn bend_or_shorten(&mut self, share: f64) {
        let mut limit = |share: f64| {
            for (&i, step) in self.free.iter().zip(&self.model.step) {
                let (x, (low, high)) = (self.here.point[i], self.bounds.range(i));
                self.step[i] = (share * step / self.scale[i]).clamp(low - x, high - x);
            }
            self.promise()
        };
        if limit(share * (1.0 + 1e-9)) > limit(1.0) {
            limit(share * (1.0 + 1e-9));
        }
    }

    /// The share of the promised fall that the trial gained, and whether the value could show it.
    fn judge(&mut self, promised: f64) -> (f64, bool) {
        if !self.trial.is_defined() {
            return (f64::NAN, true);
        }
        let by_value = self.here.value - self.trial.value;
        let by_slopes =
            -0.5 * (dot(&self.here.gradient, &self.step) + dot(&self.trial.gradient, &self.step));
        let doubt = by_value.abs().max(promised);
        if by_value < 0.1 * promised
            && (by_slopes / promised - 1.0).abs() < 0.01
            && doubt < self.most_noise
        {
            self.noise = self.noise.max(4.0 * doubt);
        }
        let shown = doubt > self.noise.max(self.here.resolution());
        (if shown { by_value } else { by_slopes } / promised, shown)
    }

    /// A Hessian that is singular to rounding cannot say how far a valley runs, and the full step
    /// falls short. The slopes at its two ends can.
    fn extend(&mut self) {
        let slope = |spot: &Spot| dot(&spot.gradient, &self.step);
        let (before, after) = (slope(&self.here), slope(&self.trial));
        if !(after < 0.5 * before) {
            return;
        }
        let reached = self.trial.value;
        let mut distance = if after > before { (before / (before - after)).min(1e6) } else { 4.0 };
        loop {
            self.trial.walk(
                (&self.here.point, &self.step, distance),
                &mut self.objective,
                self.bounds,
            );
            if distance == 1.0
                || (self.trial.is_defined() && self.trial.value < reached - self.here.resolution())
            {
                return;
            }
            distance = (distance / 16.0).max(1.0);
        }
    }

    /// Whether the step changes no variable by more than `share` of its size. A variable that
    /// vanishes keeps `floor` times the largest size that it has had.
    fn is_within(&self, share: f64, floor: f64) -> bool {
        let mut variables = self.step.iter().zip(&self.here.point).zip(&self.sizes);
        variables.all(|((step, x), size)| !(step.abs() > share * x.abs().max(floor * size)))
    }

    fn accept(&mut self, promised: f64, idling: bool) {
        let change = self.here.value - self.trial.value;
        std::mem::swap(&mut self.here, &mut self.trial);
        if change > 100.0 * self.noise.max(self.trial.resolution()) {
            (self.noise, self.least_gain, self.idle) = (0.0, f64::INFINITY, 0);
        } else if idling {
            self.idle += usize::from(promised > 0.9 * self.least_gain);
            self.least_gain = self.least_gain.min(promised);
        }
        // Near a singular minimum, steps can crawl on long after they have ceased to matter.
        let spent = promised < 1e-24 * (self.first_value - self.here.value)
            && self.is_within(1e-10, 1.0)
            && self.is_within(0.05, 1e-30);
        self.crawls = if spent { self.crawls + 1 } else { 0 };
        if self.crawls == 10 {
            self.passed = Some(Test::Precision);
        } else if self.tolerances.any() {
            self.passed =
                self.tolerances.passed(norm(&self.here.gradient), norm(&self.step), change);
        }
    }

    fn ending(&self) -> Stop {
        let level = curvature::is_level(&self.here, &self.hessian, self.noise);
        if level { Stop::Converged(Test::Precision) } else { Stop::Stalled }
    }
}

impl<O: Objective> Stepper for Newton<'_, O> {
    fn step(&mut self) -> ControlFlow<Stop> {
        if !self.here.is_defined() {
            return Break(Stop::Undefined);
        }
        if let Some(test) = self.passed {
            return Break(Stop::Converged(test));
        }
        self.measure();
        if self.here.gradient.iter().all(|&slope| slope == 0.0) {
            return Break(Stop::Converged(Test::Precision));
        }
        if self.idle >= 30 {
            return Break(self.ending());
        }
        if self.radius.is_nan() {
            self.begin();
        }
        self.scale.iter_mut().for_each(|scale| *scale = scale.max(1e-160));
        let mut failures = 0;
        loop {
            let full = self.propose();
            // Any longer step may still mend the last digit.
            if self.is_within(0.5 * f64::EPSILON, 1e-100) {
                if full || failures > 0 || self.radius > 1e150 {
                    break;
                }
                self.radius *= 1e3;
                continue;
            }
            self.trial.walk((&self.here.point, &self.step, 1.0), &mut self.objective, self.bounds);
            if self.trial.value == f64::NEG_INFINITY {
                return Break(Stop::falling(&self.here, &self.trial.point));
            }
            // Rounding may have changed a short step.
            for ((step, to), from) in
                self.step.iter_mut().zip(&self.trial.point).zip(&self.here.point)
            {
                *step = to - from;
            }
            let promised = self.promise();
            let (gained, shown) =
                if promised > 0.0 { self.judge(promised) } else { (f64::NAN, true) };
            let length = norm(&self.model.step).min(self.radius);
            if gained > 0.75 {
                self.radius = self.radius.max(2.0 * length).min(1e150);
            } else if !(gained > 0.25) {
                self.radius = length * 0.25f64.powi(1 + failures / 4);
            }
            if gained > 0.01 {
                if full {
                    self.extend();
                }
                let idle = self.idle;
                self.accept(promised, !shown);
                if full && self.idle > idle {
                    self.idle += 9;
                }
                return Continue(());
            }
            failures += 1;
            if !(self.radius > 1e-300) {
                break;
            }
        }
        Break(self.ending())
    }

    fn point(&self) -> &[f64] {
        &self.here.point
    }

    fn value(&self) -> f64 {
        self.here.value
    }

    fn gradient(&self) -> &[f64] {
        &self.here.gradient
    }
}

impl<O: Objective> Descent for Newton<'_, O> {
    const EXACT_HESSIAN: bool = true;

    fn parts(&mut self) -> (&mut dyn Objective, &Spot, f64) {
        (&mut self.objective, &self.here, self.noise)
    }

    fn restart(&mut self, spot: Spot) {
        self.here = spot;
        self.scale.fill(0.0);
        self.crawls = 0;
        (self.radius, self.least_gain, self.idle, self.passed) = (f64::NAN, f64::INFINITY, 0, None);
    }
}
