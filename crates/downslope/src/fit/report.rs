//! The report of a fit.

use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::covariance::Covariance;
use super::fitter::Fitter;
use super::noise::misses::Misses;
use super::problem::Problem;
use super::verdict::{Doubt, Verdict};
use super::{Bootstrap, Curve, Derived, Family, Noise};
use crate::solve::least_squares::normal::Few;
use crate::solve::{Iterate, Trace, Variable};
use crate::statistics::{LEVEL, coverage_factor};
use crate::{Method, Named, Status};

/// With more parameters than this, those of one group are left out of the table of correlations.
const MOST_CORRELATED: usize = 200;

/// A fitted model. A number that does not exist, such as a fixed parameter's error, is NaN.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Fit {
    pub status: Status,
    pub params: Named,
    pub stderr: Named,
    /// The weighted sum of squared residuals, or the loss that stands for it: see [`Noise::loss_name`].
    pub rss: f64,
    pub dof: usize,
    pub rows: usize,
    /// The parameters that the data do not determine.
    pub unidentifiable: Vec<String>,
    pub fixed: Vec<String>,
    pub r_squared: f64,
    pub noise: Noise,
    /// The standard deviation of a weighted residual: 1 if the noise is known, and else estimated.
    pub deviation: f64,
    /// The lines of a file, or the rows from 0 in memory, that a robust fit takes for outliers.
    pub outliers: Vec<usize>,
    pub derived: Named<Derived>,
    /// The confidence of the intervals.
    pub level: f64,
    /// The profile intervals, if they were asked for. An open end is infinite.
    pub profile: Option<Named<[f64; 2]>>,
    pub bootstrap: Option<Box<Bootstrap>>,
    pub method: Method,
    pub iterations: usize,
    /// What went wrong or is in doubt, in plain words, and anything else worth knowing.
    pub notes: Vec<String>,
    pub trace: Option<Trace>,
    pub curve: Curve,
    pub(super) covariance: Covariance,
    /// The loss's floor or cut-off.
    pub(super) tuning: f64,
    /// How much the loss rises one standard error from its minimum.
    pub(super) rise: f64,
    /// The sum of the squared weighted residuals, whatever the loss is.
    pub(super) squares: f64,
    pub(super) sketch: Vec<Iterate>,
}

impl Fit {
    /// A fit that knows only where it ended.
    #[inline]
    pub(super) fn bare(
        status: Status,
        params: Named,
        variables: &[Variable],
        noise: &Noise,
        curve: Curve,
    ) -> Fit {
        let fixed = params.names().iter().zip(variables).filter(|(_, variable)| variable.fixed);
        Fit {
            status,
            stderr: Named::new(Arc::clone(params.names()), vec![f64::NAN; params.values().len()]),
            fixed: fixed.map(|(name, _)| name.clone()).collect(),
            params,
            rss: f64::NAN,
            dof: 0,
            rows: 0,
            unidentifiable: Vec::new(),
            r_squared: f64::NAN,
            noise: noise.clone(),
            deviation: f64::NAN,
            outliers: Vec::new(),
            derived: Named::default(),
            level: LEVEL,
            profile: None,
            bootstrap: None,
            method: Method::Lm,
            iterations: 0,
            notes: Vec::new(),
            trace: None,
            curve,
            covariance: Covariance::default(),
            tuning: 0.0,
            rise: f64::NAN,
            squares: f64::NAN,
            sketch: Vec::new(),
        }
    }

    pub(super) fn new(problem: &mut Problem, verdict: &Verdict, noise: &Noise) -> Fit {
        let Verdict { solution, uncertainty, doubts } = verdict;
        let (model, factor, values) =
            (problem.model, &solution.factor, problem.values(&solution.point).to_vec());
        let curve = Curve::new(model, &values, problem.rows);
        let params = Named::new(Arc::clone(&model.formula.variables), values);
        let mut fit = Fit::bare(solution.stop.status(), params, problem.variables, noise, curve);
        (fit.rows, fit.dof) =
            (problem.rows.count, problem.observations.saturating_sub(uncertainty.rank));
        let squares = if noise.family == Family::Normal { factor.rss } else { factor.squares() };
        fit.weigh_loss(problem, [factor.rss, squares, problem.total], problem.tuning());
        if solution.converged() {
            let mut covariance = Covariance::new(problem.variables.len(), problem.size(), 0);
            let (mut errors, mut open) = (Few::new(), Vec::new());
            for (i, &variable) in model.free.iter().enumerate() {
                covariance.set(variable, uncertainty.loadings(i, factor.norms[i]));
                let is_numb =
                    doubts.iter().any(|doubt| matches!(doubt, Doubt::Numb(numb) if *numb == i));
                covariance.idle.extend(is_numb.then(|| vec![(variable, 1.0)]));
                match is_numb || uncertainty.unidentifiable.contains(&i) {
                    true => open.push(variable),
                    false => errors.push((variable, uncertainty.errors[i])),
                }
            }
            for direction in &uncertainty.idle {
                let moves = model.free.iter().copied().zip(direction.iter().copied());
                covariance.idle.push(moves.filter(|&(_, step)| step != 0.0).collect());
            }
            fit.set_errors(covariance, &errors, open);
        }
        fit
    }

    /// Takes in the loss, the sum of squared residuals and the sum that a constant would leave, and
    /// finds the size of the noise. Any outliers are noted by their places among the fitter's rows.
    #[inline]
    pub(super) fn weigh_loss(
        &mut self,
        fitter: &dyn Fitter,
        [loss, squares, total]: [f64; 3],
        tuning: f64,
    ) {
        (self.rss, self.squares, self.tuning) = (loss, squares, tuning);
        self.deviation = self.noise.deviation(squares, self.dof);
        self.rise = self.deviation.powi(2);
        match self.noise.family {
            Family::Normal if total > 0.0 => self.r_squared = 1.0 - loss / total,
            Family::Robust if loss.is_finite() => {
                let precision = Misses::at(fitter, self.params.values()).precision(tuning);
                (self.deviation, self.rise) = (precision.deviation, precision.rise);
                (self.dof, self.outliers) =
                    (self.dof.saturating_sub(precision.ignored), precision.outliers);
            }
            _ => {}
        }
    }

    /// Takes in the errors that a deviation of 1 would give, and the parameters that are left open.
    #[inline]
    pub(super) fn set_errors(
        &mut self,
        covariance: Covariance,
        errors: &[(usize, f64)],
        mut open: Vec<usize>,
    ) {
        self.covariance = covariance;
        errors.iter().for_each(|&(i, error)| self.stderr.values_mut()[i] = error * self.deviation);
        open.sort_unstable();
        open.dedup();
        open.iter().for_each(|&i| self.stderr.values_mut()[i] = f64::NAN);
        self.unidentifiable = open.into_iter().map(|i| self.params.names()[i].clone()).collect();
    }

    /// The standard error of a quantity with these slopes in the parameters.
    pub(super) fn error_of(&self, slopes: &[(usize, f64)]) -> f64 {
        let has_errors = !self.covariance.loadings.is_empty();
        if has_errors { self.covariance.error_of(slopes) * self.deviation } else { f64::NAN }
    }

    /// The steps of the trace or the sketch; none if neither was asked for.
    pub fn steps(&self) -> &[Iterate] {
        self.trace.as_ref().map_or(&self.sketch, |trace| &trace.steps)
    }

    /// How many standard errors either side of an estimate hold `level` of the probability.
    pub(super) fn coverage_factor(&self, level: f64) -> f64 {
        coverage_factor(level, (!self.noise.is_known()).then_some(self.dof))
    }

    /// The intervals from a profile, or else from a bootstrap.
    pub(super) fn limits(&self) -> Option<&Named<[f64; 2]>> {
        self.profile.as_ref().or(self.bootstrap.as_ref().map(|bootstrap| &bootstrap.intervals))
    }

    /// Where the intervals come from: `profile`, `bootstrap` or `stderr`.
    pub fn interval_method(&self) -> &'static str {
        match (&self.profile, &self.bootstrap) {
            (Some(_), _) => "profile",
            (_, Some(_)) => "bootstrap",
            _ => "stderr",
        }
    }

    /// The confidence interval of each parameter, and then of each derived quantity.
    pub fn intervals(&self) -> Named<[f64; 2]> {
        if let Some(limits) = self.limits() {
            return limits.clone();
        }
        let factor = self.coverage_factor(self.level);
        self.name_all(
            self.estimates().map(|(x, error)| [x - factor * error, x + factor * error]).collect(),
        )
    }

    /// The value and standard error of each parameter, and then of each derived quantity.
    pub(super) fn estimates(&self) -> impl Iterator<Item = (f64, f64)> {
        let parameters =
            self.params.values().iter().copied().zip(self.stderr.values().iter().copied());
        parameters
            .chain(self.derived.values().iter().map(|derived| (derived.value, derived.stderr)))
    }

    pub(super) fn set_derived_intervals(&mut self) {
        let intervals = self.intervals();
        let ends = &intervals.values()[self.params.values().len()..];
        self.derived
            .values_mut()
            .iter_mut()
            .zip(ends)
            .for_each(|(derived, ends)| derived.interval = *ends);
    }

    /// Names a value for each parameter and then each derived quantity.
    pub(super) fn name_all<T>(&self, values: Vec<T>) -> Named<T> {
        Named::new(
            self.params.names().iter().chain(self.derived.names().iter()).cloned().collect(),
            values,
        )
    }

    /// The covariance of the parameters at these places. NaN if either has no standard error.
    pub fn covariance(&self, i: usize, j: usize) -> f64 {
        self.correlation_of(i, j) * self.stderr.values()[i] * self.stderr.values()[j]
    }

    pub(super) fn correlation_of(&self, i: usize, j: usize) -> f64 {
        match (self.stderr.values()[i] + self.stderr.values()[j]).is_nan() {
            true => f64::NAN,
            false if i == j => 1.0,
            false => self.covariance.correlation(i, j),
        }
    }

    /// The places of the parameters whose correlations are reported.
    pub(super) fn correlated(&self) -> Vec<usize> {
        let (count, groups) = (self.params.values().len(), &self.covariance.groups);
        let is_shared = |&i: &usize| groups.get(i).is_none_or(Option::is_none);
        (0..count).filter(|i| count <= MOST_CORRELATED || is_shared(i)).collect()
    }

    /// The correlations by name: `fit.correlation()["a"]["k"]`. Past 200 parameters, those indexed
    /// by the column with the most levels are left out.
    pub fn correlation(&self) -> Named<Named> {
        let shown = self.correlated();
        let names: Arc<[String]> = shown.iter().map(|&i| self.params.names()[i].clone()).collect();
        let row = |&i: &usize| {
            Named::new(names.clone(), shown.iter().map(|&j| self.correlation_of(i, j)).collect())
        };
        Named::new(names.clone(), shown.iter().map(row).collect())
    }
}

impl Serialize for Fit {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        macro_rules! fields {
            ($($name:ident),*) => { $(map.serialize_entry(stringify!($name), &self.$name)?;)* };
        }
        fields!(
            status,
            params,
            stderr,
            rss,
            dof,
            rows,
            unidentifiable,
            fixed,
            r_squared,
            deviation,
            level,
            method,
            iterations,
            notes
        );
        map.serialize_entry("noise", &self.noise.family)?;
        map.serialize_entry("weighting", &self.noise.weighting)?;
        map.serialize_entry("interval_method", self.interval_method())?;
        map.serialize_entry("intervals", &self.intervals())?;
        map.serialize_entry("correlation", &self.correlation())?;
        if self.noise.family == Family::Robust {
            fields!(outliers);
        }
        if !self.derived.values().is_empty() {
            fields!(derived);
        }
        if self.bootstrap.is_some() {
            fields!(bootstrap);
        }
        if self.trace.is_some() {
            fields!(trace);
        }
        map.end()
    }
}
