//! All of a large table's rows, as the solver sees them.

use std::ops::ControlFlow;

use super::cluster;
use super::summary::{Query, Responses, Summary};
use crate::error::{Error, Result};
use crate::fit::input::Input;
use crate::fit::problem::Solution;
use crate::fit::verdict::Verdict;
use crate::solve::least_squares::{Factor, LevenbergMarquardt, Residuals};
use crate::solve::{Bounds, Driver, Stop, Tolerances};
use crate::table::large::Store;

/// The errors come from the last pass, so the step after it must be too small to change them.
const SLACK: f64 = 1e-3;

/// Up to this inflation, the normal matrix gives standard errors nine digits.
const BENIGN_INFLATION: f64 = 300.0;

pub struct Passes<'a> {
    input: &'a Input<'a>,
    store: &'a Store,
    pub count: usize,
    pub tuning: f64,
    is_benign: bool,
    /// Known after the first pass.
    pub responses: Responses,
    /// Where the model had no value in the last pass.
    pub fault: Option<String>,
    /// After either of these, no pass is made and every point is undefined.
    failure: Option<Error>,
    interrupted: bool,
}

impl<'a> Passes<'a> {
    pub fn new(input: &'a Input<'a>, store: &'a Store, sample: &Verdict) -> Self {
        let is_benign = sample.is_sound()
            && sample.uncertainty.inflation < BENIGN_INFLATION
            && sample.solution.factor.norms.iter().all(|&norm| norm > 1e-100);
        let responses = Responses::default();
        Self {
            input,
            store,
            count: 0,
            tuning: 0.0,
            is_benign,
            responses,
            fault: None,
            failure: None,
            interrupted: false,
        }
    }

    /// `None` if it was interrupted.
    fn summarise(&self, point: &[f64]) -> Result<Option<Summary>> {
        let Input { model, variables, noise, .. } = self.input;
        let query = Query {
            point: point.to_vec(),
            tuning: self.tuning,
            is_first: self.count == 1,
            is_benign: self.is_benign,
        };
        let spill = match self.store {
            Store::Disk(spill) => spill,
            Store::Cluster(cluster, census) => {
                return cluster::summarise(&**cluster, census, self.input, query).map(Some);
            }
        };
        spill.fold(
            query.blank(model),
            |rows| query.answer(model, variables, noise, rows),
            |sum, part| {
                let sum = sum.merge(part)?;
                Ok(if sum.fault.is_some() {
                    ControlFlow::Break(sum)
                } else {
                    ControlFlow::Continue(sum)
                })
            },
        )
    }

    /// Runs Levenberg-Marquardt for at most this many iterations.
    pub fn descend(
        &mut self,
        start: &[f64],
        (bounds, tolerances): (&Bounds, Tolerances),
        driver: &mut Driver,
        iterations: usize,
    ) -> Result<Solution> {
        let mut solver = LevenbergMarquardt::new(self, start, bounds);
        (solver.tolerances, solver.slack) = (tolerances, SLACK);
        let stop = driver.run_for(&mut solver, iterations);
        let (point, factor) = solver.finish();
        self.failure.take().map_or(Ok(()), Err)?;
        Ok(Solution {
            point,
            factor,
            stop: if self.interrupted { Stop::Interrupted } else { stop },
        })
    }
}

impl Residuals for Passes<'_> {
    fn factor(&mut self, point: &[f64], factor: &mut Factor) {
        *factor = Factor::new(point.len());
        if self.failure.is_some() || self.interrupted {
            return;
        }
        self.count += 1;
        match self.summarise(point) {
            Ok(Some(summary)) => {
                summary.fill(factor);
                if self.count == 1 {
                    self.responses = summary.responses;
                }
                self.fault = summary.fault;
            }
            Ok(None) => self.interrupted = true,
            Err(error) => self.failure = Some(error),
        }
    }

    fn count(&self) -> usize {
        self.responses.observations
    }

    fn magnitude(&self) -> f64 {
        self.responses.energy.sqrt()
    }
}
