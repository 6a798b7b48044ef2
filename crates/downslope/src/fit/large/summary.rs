//! What a pass over some rows boils down to.

use std::sync::Arc;

use downslope_kernel::Triangle;
use serde::{Deserialize, Serialize};

use crate::Named;
use crate::error::{Result, refuse};
use crate::fit::input::{Input, weigh};
use crate::fit::model::Model;
use crate::fit::notes::undefined;
use crate::fit::problem::Problem;
use crate::fit::{Family, Noise};
use crate::linalg::cholesky;
use crate::solve::least_squares::{Factor, Residuals};
use crate::solve::{Bounds, Variable};
use crate::table::Rows;

/// The loss, the gradient and a triangular factor of some rows, at one value of the parameters.
///
/// Its size does not depend on the number of rows, and the summaries of a table's parts
/// [merge](Summary::merge) into that of the whole. A fit needs nothing else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Summary {
    parameters: Arc<[String]>,
    point: Vec<f64>,
    rows: usize,
    /// Kept beside the triangle, as it need not be a sum of squares.
    loss: f64,
    triangle: Vec<f64>,
    pub(super) responses: Responses,
    /// Says where the model has no value, if it has none somewhere.
    pub(super) fault: Option<String>,
    pub(super) fingerprint: u64,
}

/// What does not depend on the parameters. The fields that [`Problem`] has too mean the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub(super) struct Responses {
    pub observations: usize,
    pub energy: f64,
    pub total: f64,
    /// The sum of the weights.
    pub weight: f64,
    mean: f64,
}

impl Responses {
    fn of(problem: &mut Problem, point: &[f64]) -> Self {
        let (spread, mut sums) = (&problem.model.spread, [0.0; 3]);
        let values = [problem.values(point), &[0.0]].concat();
        spread.evaluate(&mut spread.workspace(), &values, problem.rows, &mut sums);
        let Problem { observations, energy, total, .. } = *problem;
        match sums[1] / sums[0] {
            mean if mean.is_finite() => Self { observations, energy, total, weight: sums[0], mean },
            _ => Self { observations, ..Self::default() },
        }
    }

    /// By the formula of Chan, Golub and LeVeque, which loses no digits to a large mean.
    fn merge(self, other: Self) -> Self {
        let (weight, gap) = (self.weight + other.weight, other.mean - self.mean);
        let share = if weight > 0.0 { other.weight / weight } else { 0.0 };
        Self {
            observations: self.observations + other.observations,
            energy: self.energy + other.energy,
            total: self.total + other.total + self.weight * share * gap * gap,
            weight,
            mean: self.mean + share * gap,
        }
    }
}

/// What one pass asks of every row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub(super) struct Query {
    pub point: Vec<f64>,
    /// See [`Problem::tune`].
    pub tuning: f64,
    /// The first pass also sums up the responses, and checks that they suit the noise.
    pub is_first: bool,
    /// Whether the whole table is so well conditioned that a part of it need not be.
    pub is_benign: bool,
}

impl Query {
    /// The summary of no rows.
    pub fn blank(&self, model: &Model) -> Summary {
        Summary {
            parameters: (0..self.point.len()).map(|i| model.name(i).to_owned()).collect(),
            point: self.point.clone(),
            rows: 0,
            loss: 0.0,
            triangle: Triangle::new(self.point.len() + 1).entries,
            responses: Responses::default(),
            fault: None,
            fingerprint: 0,
        }
    }

    pub fn answer(
        &self,
        model: &Arc<Model>,
        variables: &[Variable],
        noise: &Noise,
        mut rows: Rows,
    ) -> Result<Summary> {
        let (mut summary, point) = (Summary { rows: rows.len(), ..self.blank(model) }, &self.point);
        if rows.is_empty() {
            return Ok(summary);
        }
        weigh(&mut rows, noise)?;
        let (model, variables, noise) = (model.clone(), variables.to_vec(), noise.clone());
        let mut input = Input { model, variables, bounds: Bounds::NONE, rows, noise, levels: None };
        if self.is_first && input.noise.family != Family::Normal {
            input.check_responses()?;
        }
        let (columns, mut factor) = (input.columns(), Factor::new(point.len()));
        let block = downslope_kernel::Rows::new(&columns, summary.rows);
        let mut problem = Problem::new(&input.model, &input.variables, &input.bounds, block);
        problem.tune(self.tuning);
        if !(self.is_benign && by_normal_matrix(&mut problem, point, &mut factor)) {
            problem.factor(point, &mut factor);
        }
        if self.is_first {
            summary.responses = Responses::of(&mut problem, point);
        }
        if factor.rss.is_finite() {
            (summary.loss, summary.triangle) = (factor.rss, factor.triangle);
        } else {
            summary.fault = Some(undefined(&mut problem, point, &|row| input.rows.place(row)));
        }
        Ok(summary)
    }
}

/// The quick way to a factor, for a block that may be singular, as one of a sorted table is.
/// A ridge little above the rounding error lets it through, and leaves the gradient exact.
fn by_normal_matrix(problem: &mut Problem, point: &[f64], factor: &mut Factor) -> bool {
    const RIDGE: f64 = 1e-14;
    let (jacobian, size, tuning) = (problem.model.whole(), point.len() + 1, problem.tuning());
    let Some(program) = &jacobian.normal else { return false };
    let (values, mut sums) =
        ([problem.values(point), &[tuning]].concat(), vec![0.0; jacobian.entries()]);
    program.evaluate(&mut program.workspace(), &values, problem.rows, &mut sums);
    let loss = sums[sums.len() - 1];
    sums.truncate(size * size);
    // The ridge of a column of zeros is too small to show beside any other block.
    sums.iter_mut().step_by(size + 1).for_each(|square| *square += RIDGE * *square + 1e-290);
    let found = cholesky(&mut sums, size) && sums.iter().chain([&loss]).all(|sum| sum.is_finite());
    if found {
        (factor.triangle, factor.rss) = (sums, loss.max(0.0));
    }
    found
}

impl Summary {
    /// The number of rows, without those that lack a value.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// What the fit minimises. NaN if the model is undefined on any row.
    pub fn loss(&self) -> f64 {
        if self.fault.is_some() { f64::NAN } else { self.loss }
    }

    /// The value of each parameter that is not fixed.
    pub fn point(&self) -> Named {
        Named::new(self.parameters.clone(), self.point.clone())
    }

    /// The loss's slope in each of those.
    pub fn gradient(&self) -> Named {
        let (mut factor, mut slopes) = (Factor::new(self.point.len()), self.point.clone());
        self.fill(&mut factor);
        factor.gradient(&mut slopes);
        Named::new(self.parameters.clone(), slopes)
    }

    /// `R` of `[J r] = QR`, row by row. Its columns are those of the point, then the residuals'.
    pub fn triangle(&self) -> &[f64] {
        &self.triangle
    }

    /// The summary of the rows of both.
    pub fn merge(mut self, other: Self) -> Result<Self> {
        let bits = |summary: &Self| summary.point.iter().map(|x| x.to_bits()).collect::<Vec<_>>();
        let size = self.point.len() + 1;
        let whole = [&self, &other].iter().all(|summary| summary.triangle.len() == size * size);
        if !whole || self.parameters != other.parameters || bits(&self) != bits(&other) {
            refuse!("summaries of different passes cannot be merged");
        }
        let triangle = |entries| {
            let mut triangle = Triangle::new(size);
            triangle.entries = entries;
            triangle
        };
        self.triangle = triangle(self.triangle).merge(triangle(other.triangle)).entries;
        (self.rows, self.loss) = (self.rows + other.rows, self.loss + other.loss);
        self.responses = self.responses.merge(other.responses);
        self.fault = self.fault.or(other.fault);
        self.fingerprint = self.fingerprint.wrapping_add(other.fingerprint);
        Ok(self)
    }

    pub(super) fn fill(&self, factor: &mut Factor) {
        if self.fault.is_some() {
            return *factor = Factor::new(self.point.len());
        }
        factor.triangle.clone_from(&self.triangle);
        factor.measure();
        if factor.rss.is_finite() {
            factor.rss = self.loss;
        }
    }
}
