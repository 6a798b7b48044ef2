//! Standard errors for a negative log-likelihood, from the inverse of its exact Hessian.

use std::sync::Arc;

use serde::Serialize;

use super::run::{Ending, Task};
use super::{Minimize, Minimum};
use crate::error::Result;
use crate::linalg::{dot, eigen_spectrum, norm};
use crate::report::text::list;
use crate::solve::{Objective, Spot, Stop};
use crate::statistics::{LEVEL, check_level, coverage_factor};
use crate::{Job, Named, Table};

/// The Hessian's spectrum takes a time that grows as the cube of this.
pub const MOST_VARIABLES: usize = 500;

/// Finds the optimum of a log-likelihood, and how uncertain it is.
pub struct Likelihood<'a> {
    optimum: Minimize<'a>,
    level: f64,
}

impl<'a> Job<'a, Minimize<'a>> {
    /// Adds standard errors. The formula is taken to be a negative log-likelihood, or for
    /// `maximize` a log-likelihood.
    ///
    /// ```
    /// // Forty events were counted, and their number is Poisson.
    /// let best = downslope::maximize("40 log(rate) - rate").errors().run()?;
    /// assert!((best.errors.unwrap().stderr["rate"] - 40f64.sqrt()).abs() < 1e-9);
    /// # Ok::<(), downslope::Error>(())
    /// ```
    pub fn errors(self) -> Job<'a, Likelihood<'a>> {
        Job { verb: Likelihood { optimum: self.verb, level: LEVEL }, options: self.options }
    }
}

impl<'a> Job<'a, Likelihood<'a>> {
    /// The table whose rows `sum(...)` and `mean(...)` run over.
    pub fn data(mut self, table: &'a Table<'a>) -> Self {
        self.verb.optimum.table = Some(table);
        self
    }

    /// The confidence of the intervals. The default is 0.95.
    pub fn level(mut self, level: impl Into<Option<f64>>) -> Self {
        self.verb.level = level.into().unwrap_or(LEVEL);
        self
    }

    pub fn run(self) -> Result<Minimum> {
        let Job { verb: Likelihood { optimum, level }, options } = self;
        Job { verb: optimum, options }.run_at(Some(check_level(level)?))
    }
}

/// How uncertain the optimum of a log-likelihood is. A number that does not exist is NaN.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Errors {
    pub stderr: Named,
    /// The normal intervals at `level`.
    pub intervals: Named<[f64; 2]>,
    pub level: f64,
    /// `correlation["a"]["b"]`.
    pub correlation: Named<Named>,
    /// The variables that the curvature does not determine.
    pub unidentifiable: Vec<String>,
}

impl Errors {
    pub(super) fn new(
        objective: &mut impl Objective,
        ending: &Ending,
        task: &mut Task<'_>,
        level: f64,
    ) -> Self {
        let (Ending { stop, spot }, n) = (ending, ending.spot.point.len());
        let mut hessian = vec![0.0; n * n];
        let obstacle = match stop {
            Stop::Converged(_) if task.on_kink => {
                Some("the curvature at a kink says nothing of them")
            }
            Stop::Converged(_) => (!objective.hessian(&spot.point, &mut hessian))
                .then_some("the formula is too large for its exact Hessian"),
            _ => Some("the run did not converge"),
        };
        task.notes.extend(obstacle.map(|why| format!("There are no standard errors, as {why}.")));
        let is_free = |&i: &usize| obstacle.is_none() && !task.bounds.touches(i, spot.point[i]);
        let (curved, mut vague): (Vec<usize>, Vec<usize>) =
            (0..n).filter(is_free).partition(|&i| is_bowl(objective, spot, i, hessian[i * n + i]));
        let mut roots: Vec<Option<Vec<f64>>> = vec![None; n];
        for (root, &i) in covariance_roots(&hessian, spot, &curved).into_iter().zip(&curved) {
            vague.extend(root.is_none().then_some(i));
            roots[i] = root;
        }
        vague.sort_unstable();
        let unidentifiable: Vec<String> = vague.iter().map(|&i| task.names[i].clone()).collect();
        if !vague.is_empty() {
            task.notes.push(format!(
                "The curvature here does not determine {}, so there is no standard error. Fix a variable, or add data.",
                list(&unidentifiable)
            ));
        }
        Self::from_roots(&task.names, &spot.point, &roots, level, unidentifiable)
    }

    fn from_roots(
        names: &Arc<[String]>,
        point: &[f64],
        roots: &[Option<Vec<f64>>],
        level: f64,
        unidentifiable: Vec<String>,
    ) -> Self {
        let stderr: Vec<f64> =
            roots.iter().map(|root| root.as_deref().map_or(f64::NAN, norm)).collect();
        let reach = coverage_factor(level, None);
        let intervals =
            point.iter().zip(&stderr).map(|(x, error)| [x - reach * error, x + reach * error]);
        let correlation = |i: usize, j: usize| match (&roots[i], &roots[j]) {
            (Some(_), Some(_)) if i == j => 1.0,
            (Some(a), Some(b)) => (dot(a, b) / (stderr[i] * stderr[j])).clamp(-1.0, 1.0),
            _ => f64::NAN,
        };
        let row =
            |i| Named::new(names.clone(), (0..names.len()).map(|j| correlation(i, j)).collect());
        Self {
            intervals: Named::new(names.clone(), intervals.collect()),
            correlation: Named::new(names.clone(), (0..names.len()).map(row).collect()),
            stderr: Named::new(names.clone(), stderr),
            level,
            unidentifiable,
        }
    }
}

/// Whether `curvature` describes the valley along one variable. A move of one standard error
/// raises the value by a half, and not by far more, as in `x^4`, or far less, as on a plateau.
fn is_bowl(objective: &mut impl Objective, spot: &Spot, i: usize, curvature: f64) -> bool {
    let reach = curvature.sqrt().recip();
    if !(0.0 < reach && reach.is_finite()) {
        return false;
    }
    // Rounding can pass for curvature only where it makes the error larger than the value.
    if reach < spot.point[i].abs() {
        return true;
    }
    let (mut moved, mut slopes) = (spot.point.clone(), spot.gradient.clone());
    let rises = [-reach, reach].map(|step| {
        moved[i] = spot.point[i] + step;
        objective.value_and_gradient(&moved, &mut slopes) - spot.value
    });
    !matches!(rises[0].min(rises[1]), ..5e-3 | 50.0..)
}

/// For each of the `free` variables, a row whose products with the others are their covariances;
/// or `None` if it has a part in a direction that does not curve up.
fn covariance_roots(hessian: &[f64], spot: &Spot, free: &[usize]) -> Vec<Option<Vec<f64>>> {
    let n = spot.point.len();
    // In units of each variable's own curvature, no test below depends on the user's.
    let scales: Vec<f64> = free.iter().map(|&i| hessian[i * n + i].sqrt()).collect();
    let scaled = || free.iter().copied().zip(&scales);
    let matrix: Vec<f64> = scaled()
        .flat_map(|(i, a)| scaled().map(move |(j, b)| hessian[i * n + j] / a / b))
        .collect();
    if !matrix.iter().all(|entry| entry.is_finite()) {
        return vec![None; free.len()];
    }
    // Beside the floor of a level valley, the curvature along it is as large as the miss.
    let length = |part: &dyn Fn(usize, f64) -> f64| {
        norm(&scaled().map(|(i, &s)| part(i, s)).collect::<Vec<_>>())
    };
    let miss = length(&|i, scale| spot.gradient[i] / scale)
        / length(&|i, scale| spot.point[i] * scale).max(1.0);
    let floor = (1e-13 * free.len() as f64 + 10.0 * miss).min(1e-4);
    let spectrum = eigen_spectrum(&matrix, free.len());
    let (firm, level) = spectrum.split_at(spectrum.partition_point(|(value, _)| *value > floor));
    // A level direction is uncertain by the floor over the gap to the next value.
    let blur = firm.last().map_or(0.0, |(least, _)| floor / least).clamp(1e-9, 1e-2);
    let root = |k: usize| {
        let determined = level.iter().all(|(_, vector)| vector[k].abs() <= blur);
        determined.then(|| {
            firm.iter().map(|(value, vector)| vector[k] / value.sqrt() / scales[k]).collect()
        })
    };
    (0..free.len()).map(root).collect()
}
