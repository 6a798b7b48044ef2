//! Variable projection (Golub and Pereyra, 1973): the linear parameters are solved for at every
//! point, so that only the others have to be searched. The Jacobian is Kaufman's.

use super::problem::{Problem, Solution};
use crate::solve::least_squares::{Factor, LevenbergMarquardt, Residuals};
use crate::solve::{Bounds, Driver};

pub struct Projection<'p, 'a> {
    pub problem: &'p mut Problem<'a>,
    /// The point last projected, linear parameters included.
    pub point: Vec<f64>,
    /// The rough number of operations spent so far.
    pub work: usize,
    linear: Factor,
    whole: Factor,
    step: Vec<f64>,
    /// The linear parameters that sit on a bound.
    held: Vec<bool>,
    /// The length of the linear terms, which may be far greater than that of their sum.
    magnitude: f64,
}

impl<'p, 'a> Projection<'p, 'a> {
    pub fn new(problem: &'p mut Problem<'a>) -> Self {
        let (size, linear) = (problem.size(), problem.model.linear);
        let (point, step, held) = (vec![0.0; size], vec![0.0; linear], vec![false; linear]);
        Projection {
            problem,
            point,
            work: 0,
            linear: Factor::new(linear),
            whole: Factor::new(size),
            step,
            held,
            magnitude: 0.0,
        }
    }

    /// The least sum of squares with the nonlinear parameters at `rest`; infinite if undefined.
    pub fn score(&mut self, rest: &[f64]) -> f64 {
        let (count, bounds) = (self.step.len(), self.problem.bounds);
        self.point[..count].fill(0.0);
        self.point[count..].copy_from_slice(rest);
        self.held.fill(false);
        loop {
            self.work += self.problem.model.linear_part().work(self.problem.rows.count);
            self.problem.factor_linear(&self.point, &mut self.linear);
            if self.linear.rss.is_nan() {
                return f64::INFINITY;
            }
            self.linear.hold_all(&self.held);
            self.linear.solve(&mut self.step);
            let outside = |&i: &usize| {
                !self.held[i]
                    && self.step[i] != self.step[i].clamp(bounds.range(i).0, bounds.range(i).1)
            };
            if !self.step.iter().all(|step| step.is_finite()) {
                return f64::INFINITY;
            }
            let Some(i) = (0..count).find(outside) else {
                (0..count).for_each(|i| self.point[i] += self.step[i]);
                return self.linear.row(count)[count].powi(2);
            };
            (self.point[i], self.held[i]) =
                (self.step[i].clamp(bounds.range(i).0, bounds.range(i).1), true);
        }
    }

    /// Descends from `rest` with the parameter `pinned`, if any, kept where it is.
    pub fn polish(
        &mut self,
        rest: &[f64],
        pinned: Option<usize>,
        driver: &mut Driver,
        iterations: usize,
    ) -> Solution {
        let (count, bounds) = (self.step.len(), self.problem.bounds);
        let range = |i: usize| {
            if pinned == Some(i) { (rest[i - count], rest[i - count]) } else { bounds.range(i) }
        };
        let bounds = Bounds::new((count..self.point.len()).map(range));
        let mut solver = LevenbergMarquardt::new(self, rest, &bounds);
        solver.slack = 1000.0;
        let stop = driver.run_for(&mut solver, iterations);
        let (rest, mut factor) = solver.finish();
        self.factor(&rest, &mut factor);
        Solution {
            point: self.point.clone(),
            factor: Factor { rss: factor.rss, ..self.whole.clone() },
            stop,
        }
    }
}

impl Residuals for Projection<'_, '_> {
    fn factor(&mut self, rest: &[f64], factor: &mut Factor) {
        factor.rss = f64::NAN;
        if self.score(rest).is_infinite() {
            return;
        }
        self.work += self.problem.model.whole().work(self.problem.rows.count);
        self.problem.factor(&self.point, &mut self.whole);
        if self.whole.rss.is_nan() {
            return;
        }
        let count = self.step.len();
        self.magnitude =
            self.point.iter().zip(&self.whole.norms).map(|(x, norm)| (x * norm).abs()).sum();
        self.whole.hold_all(&self.held);
        for (i, row) in factor.triangle.chunks_exact_mut(rest.len() + 1).enumerate() {
            row.copy_from_slice(&self.whole.row(count + i)[count..]);
        }
        factor.measure();
        if count == 0 {
            // The loss need not be a sum of squares then.
            factor.rss = self.whole.rss;
        }
        factor.drop_traces(&self.whole.norms[count..]);
    }

    fn count(&self) -> usize {
        self.problem.observations.saturating_sub(self.step.len()).max(1)
    }

    fn magnitude(&self) -> f64 {
        self.problem.magnitude() + self.magnitude
    }
}
