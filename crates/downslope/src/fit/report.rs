//! The report of a fit.

use std::fmt;
use std::sync::Arc;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize, Serializer};

use super::Curve;
use super::problem::Problem;
use super::uncertainty::coverage_factor;
use super::verdict::{Doubt, Verdict};
use crate::report::text::{count, list, number, rounded_to, table};
use crate::solve::{Iterate, Trace};
use crate::{Method, Named, Result, Status, Table};

/// What is known of the noise on each row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub enum Noise {
    /// The same on every row, and estimated from the residuals.
    #[default]
    Equal,
    /// This column holds each row's standard deviation.
    Sigma(String),
    /// This column holds relative weights, and the level is estimated from the residuals.
    Weights(String),
}

impl Noise {
    /// The standard deviation of a weighted residual.
    #[inline(always)]
    pub(super) fn deviation(&self, rss: f64, dof: usize) -> f64 {
        match self {
            Noise::Sigma(_) => 1.0,
            _ if dof == 0 => f64::NAN,
            _ => (rss / dof as f64).sqrt(),
        }
    }

    /// The lines that start a report: what was read, and as what.
    pub(super) fn introduce(
        &self,
        f: &mut fmt::Formatter<'_>,
        curve: &Curve,
        rows: usize,
    ) -> fmt::Result {
        writeln!(f, "Columns: {} ({})", list(curve.columns()), count(rows, "row"))?;
        writeln!(f, "Parameters: {}", list(curve.parameters.iter()))?;
        match self {
            Noise::Equal => Ok(()),
            Noise::Sigma(column) => {
                writeln!(f, "Noise: absolute, with standard deviations from {column}")
            }
            Noise::Weights(column) => writeln!(
                f,
                "Noise: relative weights from {column}, with the level taken from the fit"
            ),
        }
    }
}

/// A fitted model. A number that does not exist, such as a fixed parameter's error, is NaN.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Fit {
    pub status: Status,
    pub params: Named,
    pub stderr: Named,
    /// The weighted sum of squared residuals, which is chi-square when the noise is `Sigma`.
    pub rss: f64,
    pub dof: usize,
    pub rows: usize,
    /// The parameters that the data do not determine.
    pub unidentifiable: Vec<String>,
    pub fixed: Vec<String>,
    /// The correlation of every pair of parameters, row by row.
    pub correlations: Vec<f64>,
    pub r_squared: f64,
    pub noise: Noise,
    pub method: Method,
    pub iterations: usize,
    /// What went wrong or is in doubt, in plain words, and anything else worth knowing.
    pub notes: Vec<String>,
    pub trace: Option<Trace>,
    pub curve: Curve,
    pub(super) sketch: Vec<Iterate>,
}

impl Fit {
    pub(super) fn new(problem: &mut Problem, verdict: &Verdict, noise: &Noise) -> Fit {
        let Verdict { solution, uncertainty, doubts } = verdict;
        let (model, names) = (problem.model, &problem.model.formula.variables);
        let (rss, dof) =
            (solution.factor.rss, problem.observations.saturating_sub(uncertainty.rank));
        let numb =
            |i: usize| doubts.iter().any(|doubt| matches!(doubt, Doubt::Numb(numb) if *numb == i));
        let (mut stderr, mut correlations) =
            (vec![f64::NAN; names.len()], vec![f64::NAN; names.len().pow(2)]);
        let mut unidentifiable = Vec::new();
        if solution.converged() {
            let deviation = noise.deviation(rss, dof);
            for (i, &variable) in model.free.iter().enumerate() {
                match numb(i) || uncertainty.unidentifiable.contains(&i) {
                    true => unidentifiable.push(variable),
                    false => stderr[variable] = uncertainty.errors[i] * deviation,
                }
            }
            uncertainty.correlations(|i, j, value| {
                let (i, j, value) = (
                    model.free[i],
                    model.free[j],
                    if numb(i) || numb(j) { f64::NAN } else { value },
                );
                (correlations[i * names.len() + j], correlations[j * names.len() + i]) =
                    (value, value);
            });
        }
        unidentifiable.sort_unstable();
        let (values, fixed) = (
            problem.values(&solution.point).to_vec(),
            names.iter().zip(problem.variables).filter(|(_, variable)| variable.fixed),
        );
        Fit {
            status: solution.stop.status(),
            curve: Curve::new(model, &values, problem.rows),
            params: Named::new(Arc::clone(names), values),
            stderr: Named::new(Arc::clone(names), stderr),
            rss,
            dof,
            rows: problem.rows.count,
            unidentifiable: unidentifiable
                .into_iter()
                .map(|variable| names[variable].clone())
                .collect(),
            fixed: fixed.map(|(name, _)| name.clone()).collect(),
            correlations,
            r_squared: if problem.total > 0.0 { 1.0 - rss / problem.total } else { f64::NAN },
            noise: noise.clone(),
            method: Method::Lm,
            iterations: 0,
            notes: Vec::new(),
            trace: None,
            sketch: Vec::new(),
        }
    }

    /// The steps of the trace or the sketch; none if neither was asked for.
    pub fn steps(&self) -> &[Iterate] {
        self.trace.as_ref().map_or(&self.sketch, |trace| &trace.steps)
    }

    /// The 95% confidence interval of each parameter, from its standard error.
    pub fn intervals(&self) -> Named<[f64; 2]> {
        let factor = coverage_factor((!matches!(self.noise, Noise::Sigma(_))).then_some(self.dof));
        let pairs = self.params.values().iter().zip(self.stderr.values());
        Named::new(
            self.params.names().clone(),
            pairs.map(|(x, error)| [x - factor * error, x + factor * error]).collect(),
        )
    }

    /// The correlations by name: `fit.correlation()["a"]["k"]`.
    pub fn correlation(&self) -> Named<Named> {
        let names = self.params.names();
        let rows = self
            .correlations
            .chunks(names.len())
            .map(|row| Named::new(names.clone(), row.to_vec()));
        Named::new(names.clone(), rows.collect())
    }

    /// The model on each row of `table`, which needs only the columns that the model reads.
    pub fn predict(&self, table: &Table) -> Result<Vec<f64>> {
        self.curve.predict(self.params.values(), table)
    }

    fn write_parameters(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows = vec![["", "value", "std error", "95% interval"].map(String::from).to_vec()];
        for (((name, &value), &error), &[low, high]) in
            self.params.iter().zip(self.stderr.values()).zip(self.intervals().values())
        {
            let round = |x: f64| rounded_to(x, error);
            rows.push(match () {
                () if error.is_finite() => vec![
                    name.into(),
                    round(value),
                    round(error),
                    format!("{} to {}", round(low), round(high)),
                ],
                () if self.fixed.iter().any(|fixed| fixed == name) => {
                    vec![name.into(), number(value, 15), "fixed".into()]
                }
                () => vec![name.into(), number(value, 7), "none".into()],
            });
        }
        table(f, &rows)
    }

    /// The whole triangle for a few parameters, and only the strongest pairs for many.
    fn write_correlations(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.params.names();
        let at = |i: usize, j: usize| self.correlations[i * names.len() + j];
        let show = |value: f64| {
            if (0.995..0.99995).contains(&value.abs()) {
                format!("{value:.4}")
            } else {
                format!("{value:.2}")
            }
        };
        let shown: Vec<usize> =
            (0..names.len()).filter(|&i| self.stderr.values()[i].is_finite()).collect();
        let mut rows = Vec::new();
        if shown.len() > 8 {
            let mut pairs: Vec<(usize, usize)> = shown
                .iter()
                .flat_map(|&i| shown.iter().filter(move |&&j| j > i).map(move |&j| (i, j)))
                .collect();
            pairs.sort_by(|a, b| at(b.0, b.1).abs().total_cmp(&at(a.0, a.1).abs()));
            rows.extend(
                pairs
                    .iter()
                    .take(8)
                    .map(|&(i, j)| vec![format!("{} and {}", names[i], names[j]), show(at(i, j))]),
            );
            writeln!(f, "\nStrongest correlations:")?;
        } else if let [earlier @ .., _] = &shown[..]
            && !earlier.is_empty()
        {
            rows.push(
                std::iter::once(String::new())
                    .chain(earlier.iter().map(|&j| names[j].clone()))
                    .collect(),
            );
            for (place, &i) in shown.iter().enumerate().skip(1) {
                rows.push(
                    std::iter::once(names[i].clone())
                        .chain(shown[..place].iter().map(|&j| show(at(i, j))))
                        .collect(),
                );
            }
            writeln!(f, "\nCorrelations:")?;
        }
        table(f, &rows)
    }

    fn write_quality(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let freedom = format!("{} of freedom", count(self.dof, "degree"));
        let (rss, reduced) = (number(self.rss, 6), self.rss / self.dof as f64);
        match self.noise {
            _ if self.dof == 0 => writeln!(f, "Sum of squares: {rss}, with no degrees of freedom"),
            Noise::Sigma(_) => {
                writeln!(f, "Chi-square: {rss} on {freedom} (reduced {})", number(reduced, 3))
            }
            _ => writeln!(
                f,
                "Sum of squares: {rss} on {freedom} (residual deviation {})",
                number(reduced.sqrt(), 3)
            ),
        }?;
        // Two digits of what is left unexplained, so that a close fit does not read as exactly 1.
        let decimals = (1.0 - (1.0 - self.r_squared).log10().floor()).clamp(4.0, 12.0);
        if self.r_squared.is_finite() {
            writeln!(f, "R²: {:.*}", decimals as usize, self.r_squared)
        } else {
            Ok(())
        }
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.noise.introduce(f, &self.curve, self.rows)?;
        writeln!(f)?;
        if let Some(trace) = &self.trace {
            writeln!(f, "{trace}")?;
        }
        if self.rss.is_finite() {
            self.write_parameters(f)?;
            self.write_correlations(f)?;
            writeln!(f)?;
            self.write_quality(f)?;
        }
        match self.status {
            // Any other method has put its ending into the first note.
            _ if self.method != Method::Lm => {}
            Status::Converged => writeln!(f, "Converged.")?,
            status => writeln!(f, "No answer: {}.", status.name().replace('_', " "))?,
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}

impl Serialize for Fit {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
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
            noise,
            method,
            iterations,
            notes
        );
        map.serialize_entry("intervals", &self.intervals())?;
        map.serialize_entry("correlation", &self.correlation())?;
        if self.trace.is_some() {
            fields!(trace);
        }
        map.end()
    }
}
