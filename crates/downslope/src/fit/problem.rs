//! A model with its rows: the sum of squares that the solver sees.
//!
//! A point here lists the free parameters in the model's order, linear ones first.

use std::sync::Arc;

use downslope_kernel::Rows;
use fastrand::Rng;

use super::model::{Model, Spaces};
use crate::report::text::count;
use crate::solve::least_squares::normal::{self, Few};
use crate::solve::least_squares::{Factor, LevenbergMarquardt, Residuals};
use crate::solve::{Bounds, Driver, Stop, Tolerances, Variable};

/// The errors date from before the last step. Past this many rows that step is made so short that
/// they are right to eight digits too, and so the same however the rows are split.
const FEW_ROWS: usize = 500;

pub struct Problem<'a> {
    pub model: &'a Arc<Model>,
    pub variables: &'a [Variable],
    pub bounds: &'a Bounds,
    pub rows: Rows<'a>,
    /// The rows that carry any weight.
    pub observations: usize,
    /// The weighted sum of the squared responses.
    pub energy: f64,
    /// Whether a double can hold the squares of the responses.
    squares_fit: bool,
    /// The sum of squares that a constant would leave.
    pub total: f64,
    /// Every variable's value, fixed ones included, and then the tuning of the loss.
    values: Few,
    /// Where the normal matrix stops being trusted.
    pub least_pivot: f64,
    /// Absent only once the problem is dropped.
    spaces: Option<Box<Spaces>>,
}

impl Drop for Problem<'_> {
    fn drop(&mut self) {
        self.model.swap_spaces(self.spaces.take());
    }
}

/// Where a run of the solver ended.
#[derive(Clone, Debug)]
pub struct Solution {
    pub point: Vec<f64>,
    pub factor: Factor,
    pub stop: Stop,
}

impl Solution {
    /// The sum of squares, or infinity where there is none.
    pub fn rss(&self) -> f64 {
        if self.factor.rss.is_nan() { f64::INFINITY } else { self.factor.rss }
    }

    pub fn converged(&self) -> bool {
        matches!(self.stop, Stop::Converged(_))
    }
}

impl<'a> Problem<'a> {
    pub fn new(
        model: &'a Arc<Model>,
        variables: &'a [Variable],
        bounds: &'a Bounds,
        rows: Rows<'a>,
    ) -> Self {
        let mut values: Few =
            variables.iter().map(|variable| variable.start.unwrap_or(1.0)).chain([0.0]).collect();
        let (mut spaces, mut sums) = (model.swap_spaces(None).unwrap_or_default(), [0.0; 3]);
        let work = spaces.spread.get_or_insert_with(|| model.spread.workspace());
        model.spread.evaluate(work, &values, rows, &mut sums);
        let (mean, energy) = (sums[1] / sums[0], sums[2]);
        let total = |[weight, first, second]: [f64; 3]| (second - first / weight * first).max(0.0);
        if total(sums) < 1e-6 * energy {
            values[variables.len()] = mean;
            model.spread.evaluate(work, &values, rows, &mut sums);
            values[variables.len()] = 0.0;
        }
        let weights = model.spec.weighted.then(|| rows.columns[model.formula.columns.len()]);
        let weightless =
            weights.map_or(0, |weights| weights.iter().filter(|&&weight| weight == 0.0).count());
        Problem {
            model,
            variables,
            bounds,
            rows,
            observations: rows.count - weightless,
            energy: if energy.is_finite() { energy } else { 0.0 },
            squares_fit: !(energy < 1e-250 && mean != 0.0
                || energy.is_infinite() && mean.is_finite()),
            total: total(sums),
            values,
            least_pivot: normal::LEAST_PIVOT,
            spaces: Some(spaces),
        }
    }

    /// Runs `work` on the same model with other columns, which stand for `rows` rows.
    pub fn with_columns<T>(
        &self,
        columns: &[impl AsRef<[f64]>],
        work: impl FnOnce(&mut Problem) -> T,
    ) -> T {
        let columns: Vec<&[f64]> = columns.iter().map(AsRef::as_ref).collect();
        let count = columns[0].len();
        let rows = Rows {
            columns: &columns,
            count,
            scale: self.rows.scale * self.rows.count as f64 / count as f64,
        };
        let mut problem = Problem::new(self.model, self.variables, self.bounds, rows);
        problem.tune(self.tuning());
        work(&mut problem)
    }

    /// Sets the floor or the cut-off of a loss that has one.
    pub fn tune(&mut self, tuning: f64) {
        self.values[self.variables.len()] = tuning;
    }

    pub fn tuning(&self) -> f64 {
        self.values[self.variables.len()]
    }

    /// Runs `work` on about `most` rows, in runs of `run` from evenly spread places, or on all the
    /// rows if there are not many more. The places are jittered, so no period in the data fools them.
    pub fn with_sample<T>(
        &mut self,
        most: usize,
        run: usize,
        work: impl FnOnce(&mut Problem) -> T,
    ) -> T {
        if self.rows.count <= 2 * most {
            return work(self);
        }
        let (mut rng, runs) = (Rng::with_seed(0), most / run);
        let edge = |index: usize| index * self.rows.count / runs;
        let starts: Vec<usize> =
            (0..runs).map(|index| rng.usize(edge(index)..=edge(index + 1) - run)).collect();
        let gather = |column: &&[f64]| {
            let mut sample = Vec::with_capacity(most);
            starts.iter().for_each(|&start| sample.extend_from_slice(&column[start..start + run]));
            sample
        };
        self.with_columns(&self.rows.columns.iter().map(gather).collect::<Vec<_>>(), work)
    }

    /// Why these rows cannot be fitted, if they cannot.
    pub fn obstacle(&self) -> Option<String> {
        if self.observations < self.size().max(1) {
            let (parameters, rows) =
                (count(self.size(), "parameter"), count(self.observations, "usable row"));
            return Some(format!(
                "{rows} cannot determine {parameters}; add data, or fix some parameters"
            ));
        }
        let advice = "the responses are too large or too small to square; rescale them to between 1e-120 and 1e150";
        (!self.squares_fit).then(|| advice.into())
    }

    pub fn size(&self) -> usize {
        self.model.free.len()
    }

    /// The start that the user gave for each parameter.
    pub fn starts(&self) -> impl Iterator<Item = Option<f64>> {
        self.model.free.iter().map(|&variable| self.variables[variable].start)
    }

    /// Every variable's value at `point`, in the formula's order.
    pub fn values(&mut self, point: &[f64]) -> &[f64] {
        self.model.free.iter().zip(point).for_each(|(&variable, &x)| self.values[variable] = x);
        &self.values[..self.variables.len()]
    }

    pub fn residuals(&mut self, point: &[f64]) -> Vec<f64> {
        self.values(point);
        let program = self.model.residuals();
        let work = self
            .spaces
            .get_or_insert_default()
            .residuals
            .get_or_insert_with(|| program.workspace());
        program.columns(work, &self.values, self.rows).remove(0)
    }

    /// The factor in the linear parameters alone.
    pub fn factor_linear(&mut self, point: &[f64], factor: &mut Factor) {
        // This one only ranks points and starts them off, so it can do with fewer digits.
        const LEAST_PIVOT: f64 = 1e-10;
        self.values(point);
        self.model.linear_part().factor(
            &mut self.spaces.get_or_insert_default().linear,
            &self.values,
            self.rows,
            LEAST_PIVOT,
            factor,
        );
    }

    /// The variance of one residual that `rss` implies.
    pub fn variance(&self, rss: f64) -> f64 {
        let dof = self.observations.saturating_sub(self.size()).max(1);
        if self.model.spec.family.counts() { 1.0 } else { rss / dof as f64 }
    }

    /// The difference between two sums of squares near `rss` that means nothing.
    pub fn blur(&self, rss: f64) -> f64 {
        let rounding = 1e-26 * self.energy;
        1e-8 * rss + (rss * rounding).sqrt() + rounding
    }

    /// Runs Levenberg-Marquardt on all the parameters.
    pub fn descend(
        &mut self,
        start: &[f64],
        tolerances: Tolerances,
        driver: &mut Driver,
        iterations: usize,
    ) -> Solution {
        let bounds = self.bounds;
        let slack = if self.rows.count > FEW_ROWS && self.rows.scale == 1.0 { 1e-3 } else { 1.0 };
        let mut solver = LevenbergMarquardt::new(self, start, bounds);
        (solver.tolerances, solver.slack) = (tolerances, slack);
        let stop = driver.run_for(&mut solver, iterations);
        let (point, factor) = solver.finish();
        Solution { point, factor, stop }
    }

    /// As [`Problem::descend`], with the first steps taken on a sample of a large table.
    pub fn descend_by_stages(
        &mut self,
        start: &[f64],
        tolerances: Tolerances,
        driver: &mut Driver,
        iterations: usize,
    ) -> Solution {
        const LEAST_SAMPLE: usize = 4096;
        let sample = (self.rows.count / 32).max(LEAST_SAMPLE).max(50 * self.size());
        // A trace, or a count of iterations, is about steps on the data as given.
        if self.rows.count <= 4 * sample || driver.trace.is_some() || driver.limit < usize::MAX {
            return self.descend(start, tolerances, driver, iterations);
        }
        let rough = self
            .with_sample(sample, 8, |sample| sample.descend(start, tolerances, driver, iterations));
        let near = rough.converged() && super::uncertainty::is_sharp(&rough, sample);
        let solution = match rough.stop {
            Stop::Interrupted => {
                return Solution {
                    stop: rough.stop,
                    ..self.descend(&rough.point, tolerances, driver, 0)
                };
            }
            _ => self.descend(
                if near { &rough.point } else { start },
                tolerances,
                driver,
                iterations,
            ),
        };
        if near && solution.stop == Stop::Undefined {
            self.descend(start, tolerances, driver, iterations)
        } else {
            solution
        }
    }
}

impl Residuals for Problem<'_> {
    fn factor(&mut self, point: &[f64], factor: &mut Factor) {
        self.values(point);
        self.model.whole().factor(
            &mut self.spaces.get_or_insert_default().whole,
            &self.values,
            self.rows,
            self.least_pivot,
            factor,
        );
    }

    fn count(&self) -> usize {
        self.observations
    }

    fn magnitude(&self) -> f64 {
        self.energy.sqrt()
    }
}
