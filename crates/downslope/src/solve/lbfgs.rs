//! Limited-memory BFGS (Liu and Nocedal, 1989), projected into the bounds.

use std::ops::ControlFlow::{self, Break, Continue};

use super::descent::Descent;
use super::history::History;
use super::line_search::{self, Outcome};
use super::{Bounds, Objective, Spot, Stepper, Stop, Test, Tolerances, metric};
use crate::linalg::norm;

/// A step this small beside every variable gains no useful digit.
const LEAST_STEP: f64 = 1e-12;

/// L-BFGS with bounds.
pub struct Lbfgs<'b, O> {
    objective: O,
    bounds: &'b Bounds,
    tolerances: Tolerances,
    here: Spot,
    trial: Spot,
    direction: Vec<f64>,
    history: History,
    /// The magnitude that each variable has had, by which one that vanishes is judged.
    sizes: Vec<f64>,
    first_value: f64,
    /// The largest norm of the gradient at a start, and the norm when a step last gained.
    first_slope: f64,
    least_slope: f64,
    /// Counts the steps in a row that have brought nothing.
    idle: usize,
    steps: usize,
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
            first_value: here.value,
            first_slope: slope,
            here,
            direction: vec![0.0; start.len()],
            history: History::default(),
            sizes: start.iter().map(|x| x.abs()).collect(),
            least_slope: slope,
            idle: 0,
            steps: 0,
            last_exhausted: f64::INFINITY,
            passed: tolerances.passed(slope, f64::NAN, f64::NAN),
        }
    }

    fn forget(&mut self) {
        self.history.clear();
        self.idle = 0;
    }

    fn aim(&mut self) {
        let Lbfgs { direction, here, .. } = self;
        self.history.aim(here, direction);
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
        let (from, to) = (&self.here, &self.trial);
        let step = self.history.learn(from, to);
        let fall = from.value - to.value;
        let slope = norm(&to.gradient);
        let within = |share: f64, floor: f64| {
            let mut variables = step.iter().zip(&to.point).zip(&self.sizes);
            variables.all(|((step, x), size)| step.abs() <= share * x.abs().max(floor * size))
        };
        let trifling = fall < 1e-24 * (self.first_value - to.value);
        let unseen = (trifling || fall <= from.resolution()) && slope > 0.9 * self.least_slope;
        if within(LEAST_STEP, 1e-3) {
            self.idle += 10;
        } else if unseen || (trifling && within(1e-8, 1.0)) {
            self.idle += 1;
        } else {
            (self.idle, self.least_slope) = (0, slope);
        }
        if self.tolerances.any() {
            let length = if self.tolerances.step > 0.0 { norm(step) } else { f64::NAN };
            self.passed = self.tolerances.passed(slope, length, fall);
        }

        std::mem::swap(&mut self.here, &mut self.trial);
    }

    /// Variables in very different units hide each other's slopes. So when steps stop gaining, or
    /// take long, the run goes on with a unit for each.
    fn change_metric(&mut self) -> bool {
        let Lbfgs { objective, here, trial, .. } = self;
        self.sizes.iter_mut().zip(&here.point).for_each(|(size, x)| *size = size.max(x.abs()));
        let fall = self.first_value - here.value;
        let gain = std::mem::replace(&mut self.last_exhausted, here.value) - here.value;
        if !(gain > 1e-12 * here.value.abs() + 1e-30 * fall)
            || here.gradient.iter().all(|&slope| slope == 0.0)
        {
            return false;
        }
        let height = here.value.abs().min(fall).max(1e-12 * fall);
        let metric = metric::estimate(objective, self.bounds, here, height, trial);
        if metric.is_none() && self.history.metric.is_empty() {
            return false;
        }
        self.history.metric = metric.unwrap_or_default();
        self.forget();
        true
    }

    /// At a kink the steps shrink too, but the slope does not.
    fn ending(&self) -> Stop {
        let Spot { point, value, gradient } = &self.here;
        let sensitivity: f64 = gradient.iter().zip(point).map(|(slope, x)| (slope * x).abs()).sum();
        let level = norm(gradient) <= 1e-7 * self.first_slope || sensitivity < 1e-9 * value.abs();
        if level { Stop::Converged(Test::Precision) } else { Stop::Stalled }
    }
}

impl<O: Objective> Stepper for Lbfgs<'_, O> {
    fn step(&mut self) -> ControlFlow<Stop> {
        if self.history.is_empty() && !self.here.is_defined() {
            return Break(Stop::Undefined);
        }
        if let Some(test) = self.passed {
            return Break(Stop::Converged(test));
        }
        self.steps += 1;
        if self.steps >= 128 && self.steps.is_power_of_two() {
            self.change_metric();
            self.last_exhausted = f64::INFINITY;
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
                Outcome::Endless => return Break(Stop::falling(here, &trial.point)),
                Outcome::Failed if self.history.is_empty() => self.idle = usize::MAX,
                Outcome::Failed => self.history.clear(),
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
        self.sizes.iter_mut().zip(&spot.point).for_each(|(size, x)| *size = x.abs());
        self.least_slope = norm(&spot.gradient);
        self.first_slope = self.first_slope.max(self.least_slope);
        (self.here, self.passed, self.last_exhausted) = (spot, None, f64::INFINITY);
        self.forget();
    }
}
