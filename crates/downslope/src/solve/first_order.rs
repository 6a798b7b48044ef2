//! The methods that follow the gradient at a given rate.

use std::ops::ControlFlow::{self, Break, Continue};

use super::{Bounds, Objective, Stepper, Stop, Test, Tolerances};
use crate::linalg::{dot, norm};
use crate::{Method, Options};

/// Keeps the adaptive methods from dividing by zero.
const GUARD: f64 = 1e-8;
/// The share of the mean square slope that Adam keeps.
const ADAM_MEMORY: f64 = 0.999;
/// By default a run has converged when the gradient has shrunk by this factor.
const SHRINKAGE: f64 = 1e-9;

/// Gradient descent, sign descent, momentum, Nesterov, AdaGrad, RMSProp or Adam.
pub struct FirstOrder<'b, O> {
    objective: O,
    bounds: &'b Bounds,
    method: Method,
    rate: f64,
    beta: f64,
    tolerances: Tolerances,
    /// Whether a number of iterations was asked for, so that only a given tolerance cuts it short.
    counted: bool,
    batches: usize,
    point: Vec<f64>,
    value: f64,
    gradient: Vec<f64>,
    /// The running sums or means of the slopes, and of their squares.
    velocity: Vec<f64>,
    squares: Vec<f64>,
    /// The total weights in Adam's two means.
    weights: [f64; 2],
    steps: usize,
    /// The point and value when the tolerances were last tested.
    tested: (Vec<f64>, f64),
    first_slope: f64,
    /// A value above this has diverged.
    ceiling: f64,
    /// The lowest value and squared slope so far, and the same at half as many steps.
    lowest: [f64; 2],
    lowest_before: [f64; 2],
}

impl Method {
    pub fn default_rate(self) -> f64 {
        if matches!(self, Method::Adam | Method::Rmsprop) { 0.001 } else { 0.01 }
    }
}

impl<'b, O: Objective> FirstOrder<'b, O> {
    /// Takes the method, rate, beta and stopping rules from `options`. Any method that is not of
    /// the first order means gradient descent.
    pub fn new(mut objective: O, start: &[f64], bounds: &'b Bounds, options: &Options<'_>) -> Self {
        let zeros = || vec![0.0; start.len()];
        let mut gradient = zeros();
        let value = objective.value_and_gradient(start, &mut gradient);
        bounds.release(start, &mut gradient);
        let first_slope = norm(&gradient);
        let rate = options.rate.unwrap_or(options.method.default_rate());
        FirstOrder {
            batches: objective.batches(),
            objective,
            bounds,
            method: options.method,
            rate,
            beta: options.beta.unwrap_or(0.9),
            tolerances: Tolerances::of(options),
            counted: options.iterations.is_some(),
            point: start.to_vec(),
            value,
            gradient,
            velocity: zeros(),
            squares: zeros(),
            weights: [0.0; 2],
            steps: 0,
            tested: (vec![f64::NAN; start.len()], f64::NAN),
            first_slope,
            ceiling: value + 1e12 * (value.abs() + rate * first_slope * (1.0 + first_slope)),
            lowest: [f64::INFINITY; 2],
            lowest_before: [f64::INFINITY; 2],
        }
    }

    /// What holds at the current point, whether or not the run is meant to go on from it.
    pub fn verdict(&mut self) -> Option<Stop> {
        if self.batches > 1 {
            self.value = self.objective.value_and_gradient(&self.point, &mut self.gradient);
            self.bounds.release(&self.point, &mut self.gradient);
        }
        let slope = norm(&self.gradient);
        if !(self.value.is_finite() && self.value <= self.ceiling && slope.is_finite()) {
            return Some(self.failure());
        }
        if !self.tolerances.any() {
            return (slope <= SHRINKAGE * self.first_slope)
                .then_some(Stop::Converged(Test::Gradient));
        }
        let (point, value) = &mut self.tested;
        point.iter_mut().zip(&self.point).for_each(|(before, now)| *before -= now);
        let passed = self.tolerances.passed(slope, norm(point), self.value - *value);
        point.copy_from_slice(&self.point);
        *value = self.value;
        passed.map(Stop::Converged)
    }

    #[cold]
    fn failure(&self) -> Stop {
        if self.steps > 0 && self.value < -1e100 {
            let size = |&i: &usize| self.point[i].abs().to_bits();
            let variable = (0..self.point.len()).max_by_key(size).unwrap_or(0);
            Stop::running_off(variable, self.point[variable])
        } else if self.steps > 0 && self.value > self.ceiling {
            Stop::Diverged
        } else {
            Stop::Undefined
        }
    }

    /// Whether the second half of the run so far has brought neither a lower value nor less slope.
    fn has_stopped_gaining(&mut self) -> bool {
        self.lowest = [
            self.lowest[0].min(self.value),
            self.lowest[1].min(dot(&self.gradient, &self.gradient)),
        ];
        if self.steps < 512 || !self.steps.is_power_of_two() {
            return false;
        }
        let [value, slope] = std::mem::replace(&mut self.lowest_before, self.lowest);
        self.lowest[0] >= value - 1e-13 * value.abs() && self.lowest[1] >= 0.99 * slope
    }

    #[inline]
    fn advance(&mut self) {
        let (rate, beta) = (self.rate, self.beta);
        match self.method {
            Method::Sign => self.update(|g, _, _| if g == 0.0 { 0.0 } else { rate.copysign(g) }),
            Method::Momentum => self.update(|g, z, _| {
                *z = beta * *z + g;
                rate * *z
            }),
            Method::Nesterov => self.update(|g, z, _| {
                *z = beta * *z + g;
                rate * (g + beta * *z)
            }),
            Method::Adagrad => self.update(|g, _, square| {
                *square += g * g;
                rate * g / (square.sqrt() + GUARD)
            }),
            Method::Rmsprop => self.update(|g, _, square| {
                *square = beta * *square + (1.0 - beta) * g * g;
                rate * g / (square.sqrt() + GUARD)
            }),
            Method::Adam => {
                let [first, second] = &mut self.weights;
                *first = beta * *first + (1.0 - beta);
                *second = ADAM_MEMORY * *second + (1.0 - ADAM_MEMORY);
                // Both corrections for the means' start at zero are folded into two constants.
                let root = second.sqrt();
                let (rate, guard) = (rate * root / *first, GUARD * root);
                self.update(|g, mean, square| {
                    *mean = beta * *mean + (1.0 - beta) * g;
                    *square = ADAM_MEMORY * *square + (1.0 - ADAM_MEMORY) * g * g;
                    rate * *mean / (square.sqrt() + guard)
                });
            }
            _ => self.update(|g, _, _| rate * g),
        }
    }

    /// Moves each variable back by `rule(slope, velocity, square)`.
    #[inline]
    fn update(&mut self, rule: impl Fn(f64, &mut f64, &mut f64) -> f64) {
        let memory = self.velocity.iter_mut().zip(&mut self.squares);
        for ((x, &slope), (velocity, square)) in
            self.point.iter_mut().zip(&self.gradient).zip(memory)
        {
            *x -= rule(slope, velocity, square);
        }
    }
}

impl<O: Objective> Stepper for FirstOrder<'_, O> {
    const MAY_CLIMB: bool = true;

    #[inline]
    fn step(&mut self) -> ControlFlow<Stop> {
        let tests = !self.counted || self.tolerances.any();
        // Mini-batches are too noisy to judge by, so the tests wait for the end of each pass.
        if tests && (self.batches == 1 || self.steps.is_multiple_of(self.batches)) {
            if let Some(stop) = self.verdict() {
                return Break(stop);
            }
            if !self.counted && self.batches == 1 && self.has_stopped_gaining() {
                return Break(Stop::Oscillating);
            }
        }
        if !(self.value <= self.ceiling && self.value > f64::NEG_INFINITY) {
            return Break(self.failure());
        }
        if self.batches > 1 {
            self.value = self.objective.next_batch(&self.point, &mut self.gradient);
            self.bounds.release(&self.point, &mut self.gradient);
        }
        self.advance();
        self.bounds.project(&mut self.point);
        self.steps += 1;
        if self.batches == 1 {
            self.value = self.objective.value_and_gradient(&self.point, &mut self.gradient);
            self.bounds.release(&self.point, &mut self.gradient);
        }
        Continue(())
    }

    fn point(&self) -> &[f64] {
        &self.point
    }

    /// With mini-batches, this and the gradient are the estimates that the last step used.
    fn value(&self) -> f64 {
        self.value
    }

    fn gradient(&self) -> &[f64] {
        &self.gradient
    }
}
