//! Limited-memory BFGS (Liu and Nocedal, 1989), projected into the bounds.

use std::collections::VecDeque;
use std::ops::ControlFlow::{self, Break, Continue};

use super::descent::Descent;
use super::line_search::{self, Outcome};
use super::{Bounds, Objective, Spot, Stepper, Stop, Test, Tolerances};
use crate::linalg::{add_scaled, dot, norm};

const MEMORY: usize = 8;
/// A step this small beside every variable gains no useful digit.
const LEAST_STEP: f64 = 1e-12;

/// One past step, and the change in the gradient over it.
struct Pair {
    step: Vec<f64>,
    change: Vec<f64>,
    /// One over their dot product.
    inverse: f64,
}

/// L-BFGS with bounds.
pub struct Lbfgs<'b, O> {
    objective: O,
    bounds: &'b Bounds,
    tolerances: Tolerances,
    here: Spot,
    trial: Spot,
    direction: Vec<f64>,
    /// Oldest first. Pairs no longer in use wait in `spare`.
    history: VecDeque<Pair>,
    spare: Vec<Pair>,
    /// The inverse Hessian before any pair is `gain` times this diagonal, or the identity if empty.
    metric: Vec<f64>,
    gain: f64,
    /// The largest magnitude that each variable has had at a restart.
    sizes: Vec<f64>,
    first: (f64, f64),
    least_slope: f64,
    /// Counts the steps in a row that have brought nothing.
    idle: usize,
    /// The value when the metric last changed.
    last_exhausted: f64,
    passed: Option<Test>,
}

impl<'b, O: Objective> Lbfgs<'b, O> {
    pub fn new(
        mut objective: O,
        start: &[f64],
        bounds: &'b Bounds,
        tolerances: Tolerances,
    ) -> Self {
        let here = Spot::at(start, &mut objective, bounds);
        let slope = norm(&here.gradient);
        Lbfgs {
            objective,
            bounds,
            tolerances,
            trial: here.clone(),
            first: (here.value, slope),
            here,
            direction: vec![0.0; start.len()],
            history: VecDeque::with_capacity(MEMORY),
            spare: Vec::new(),
            metric: Vec::new(),
            gain: 1.0,
            sizes: start.iter().map(|x| x.abs()).collect(),
            least_slope: slope,
            idle: 0,
            last_exhausted: f64::INFINITY,
            passed: tolerances.passed(slope, f64::NAN, f64::NAN),
        }
    }

    fn forget(&mut self) {
        self.spare.extend(self.history.drain(..));
        self.idle = 0;
    }

    /// Multiplies the gradient by minus the inverse Hessian that the history implies.
    fn aim(&mut self) {
        let Lbfgs { direction, here, history, .. } = self;
        let mut weights = [0.0; MEMORY];
        direction.iter_mut().zip(&here.gradient).for_each(|(entry, slope)| *entry = -slope);
        for (pair, weight) in history.iter().zip(&mut weights).rev() {
            *weight = pair.inverse * dot(&pair.step, direction);
            add_scaled(direction, -*weight, &pair.change);
        }
        direction.iter_mut().zip(&self.metric).for_each(|(entry, metric)| *entry *= metric);
        if history.is_empty() {
            let largest =
                |values: &[f64]| values.iter().fold(0.0, |most: f64, x| most.max(x.abs()));
            let size = Some(0.1 * largest(&here.point)).filter(|size| *size > 0.0);
            self.gain = (size.unwrap_or(1.0) / largest(direction)).min(1e300);
        }
        direction.iter_mut().for_each(|entry| *entry *= self.gain);
        for (pair, weight) in history.iter().zip(weights) {
            let factor = weight - pair.inverse * dot(&pair.change, direction);
            add_scaled(direction, factor, &pair.step);
        }
        if !self.bounds.is_none() {
            for (i, entry) in direction.iter_mut().enumerate() {
                let (x, slope) = (here.point[i], here.gradient[i]);
                if self.bounds.holds(i, x, -*entry) || (slope == 0.0 && self.bounds.touches(i, x)) {
                    *entry = 0.0;
                }
            }
        }
    }

    /// Moves to the trial point, and learns from the step.
    fn accept(&mut self) {
        let n = self.direction.len();
        let oldest = (self.history.len() == MEMORY).then(|| self.history.pop_front()).flatten();
        let fresh = || Pair { step: vec![0.0; n], change: vec![0.0; n], inverse: 0.0 };
        let mut pair = oldest.or_else(|| self.spare.pop()).unwrap_or_else(fresh);
        let (from, to) = (&self.here, &self.trial);
        subtract(&mut pair.step, &to.point, &from.point);
        subtract(&mut pair.change, &to.gradient, &from.gradient);
        let fall = from.value - to.value;
        let slope = norm(&to.gradient);
        let mut variables = pair.step.iter().zip(&to.point).zip(&self.sizes);
        if variables.all(|((step, x), size)| step.abs() <= LEAST_STEP * x.abs().max(1e-3 * size)) {
            self.idle += 10;
        } else if fall <= from.resolution() && slope > 0.9 * self.least_slope {
            self.idle += 1;
        } else {
            (self.idle, self.least_slope) = (0, slope);
        }
        if self.tolerances.any() {
            let length = if self.tolerances.step > 0.0 { norm(&pair.step) } else { f64::NAN };
            self.passed = self.tolerances.passed(slope, length, fall);
        }
        let squares = if self.metric.is_empty() {
            dot(&pair.change, &pair.change)
        } else {
            pair.change
                .iter()
                .zip(&self.metric)
                .map(|(change, metric)| change * metric * change)
                .sum()
        };
        let curvature = dot(&pair.step, &pair.change);
        pair.inverse = 1.0 / curvature;
        if curvature > 0.0 && pair.inverse.is_finite() && (curvature / squares).is_normal() {
            self.gain = curvature / squares;
            self.history.push_back(pair);
        } else {
            self.spare.push(pair);
        }
        std::mem::swap(&mut self.here, &mut self.trial);
    }

    /// Variables of very different sizes hide each other's slopes. So when steps stop gaining,
    /// the run goes on with each measured by its own size, and back again, while that helps.
    fn change_metric(&mut self) -> bool {
        let value = self.here.value;
        let before = std::mem::replace(&mut self.last_exhausted, value);
        self.sizes.iter_mut().zip(&self.here.point).for_each(|(size, x)| *size = size.max(x.abs()));
        let moving = self.sizes.iter().filter(|size| **size > 0.0);
        let (least, most) =
            moving.fold((f64::INFINITY, 0.0f64), |(a, b), &size| (a.min(size), b.max(size)));
        let negligible = 1e-12 * value.abs() + 1e-24 * (self.first.0 - value);
        if !(before - value > negligible && most > 100.0 * least) {
            return false;
        }
        if self.metric.is_empty() {
            self.metric.extend(self.sizes.iter().map(|size| (size.max(least) / most).powi(2)));
        } else {
            self.metric.clear();
        }
        self.forget();
        true
    }

    /// At a kink the steps shrink too, but the slope does not.
    fn ending(&self) -> Stop {
        let Spot { point, value, gradient } = &self.here;
        let sensitivity: f64 = gradient.iter().zip(point).map(|(slope, x)| (slope * x).abs()).sum();
        let level = norm(gradient) <= 1e-7 * self.first.1 || sensitivity < 1e-9 * value.abs();
        if level { Stop::Converged(Test::Precision) } else { Stop::Stalled }
    }
}

fn subtract(difference: &mut [f64], a: &[f64], b: &[f64]) {
    difference.iter_mut().zip(a.iter().zip(b)).for_each(|(difference, (a, b))| *difference = a - b);
}

impl<O: Objective> Stepper for Lbfgs<'_, O> {
    fn step(&mut self) -> ControlFlow<Stop> {
        if self.history.is_empty() && !self.here.is_defined() {
            return Break(Stop::Undefined);
        }
        if let Some(test) = self.passed {
            return Break(Stop::Converged(test));
        }
        loop {
            if self.idle >= 20 && !self.change_metric() {
                return Break(self.ending());
            }
            self.aim();
            let Lbfgs { objective, here, direction, trial, .. } = self;
            match line_search::search(objective, self.bounds, here, direction, trial) {
                Outcome::Lower => {
                    self.accept();
                    return Continue(());
                }
                Outcome::Endless => return Break(Stop::falling(&here.point, &trial.point)),
                Outcome::Failed if self.history.is_empty() => self.idle = usize::MAX,
                Outcome::Failed => self.forget(),
            }
        }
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

impl<O: Objective> Descent for Lbfgs<'_, O> {
    const EXACT_HESSIAN: bool = false;

    fn parts(&mut self) -> (&mut dyn Objective, &Spot, f64) {
        (&mut self.objective, &self.here, 0.0)
    }

    fn restart(&mut self, spot: Spot) {
        self.least_slope = norm(&spot.gradient);
        self.first.1 = self.first.1.max(self.least_slope);
        (self.here, self.passed, self.last_exhausted) = (spot, None, f64::INFINITY);
        self.forget();
    }
}
