//! A fit as a JSON file, from which to predict later.
//!
//! Users keep these files. So the structures here are the format, apart from those of the report:
//! a change needs a new version, and a way to read each older one.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::covariance::Covariance;
use super::indexed::Levels;
use super::{Bootstrap, Curve, Derived, Family, Fit, Noise, Weighting};
use crate::error::{Error, Result, refuse};
use crate::statistics::check_level;
use crate::table::TimeScale;
use crate::{Method, Named, OutputFile, Status};

const FORMAT: &str = "downslope fit";
const VERSION: u64 = 1;

/// JSON has no NaN or infinity, so those are written as text.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "Written", try_from = "Written")]
struct Number(f64);

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Written {
    Finite(f64),
    Text(String),
}

impl From<Number> for Written {
    fn from(Number(value): Number) -> Written {
        if value.is_finite() { Written::Finite(value) } else { Written::Text(value.to_string()) }
    }
}

impl TryFrom<Written> for Number {
    type Error = std::num::ParseFloatError;

    fn try_from(written: Written) -> std::result::Result<Number, Self::Error> {
        match written {
            Written::Finite(value) => Ok(Number(value)),
            Written::Text(text) => text.parse().map(Number),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Saved {
    format: String,
    version: u64,
    formula: String,
    status: Status,
    params: Vec<Estimate>,
    derived: Vec<Estimate>,
    level: f64,
    fixed: Vec<String>,
    unidentifiable: Vec<String>,
    noise: Family,
    weighting: Weighting,
    rss: Number,
    deviation: Number,
    r_squared: Number,
    dof: usize,
    rows: usize,
    outliers: Vec<usize>,
    method: Method,
    iterations: usize,
    notes: Vec<String>,
    bootstrap: Option<Refits>,
    covariance: Loadings,
    data: Data,
}

#[derive(Serialize, Deserialize)]
struct Estimate {
    name: String,
    value: Number,
    stderr: Number,
    #[serde(skip_serializing_if = "Option::is_none")]
    profile: Option<[Number; 2]>,
    /// The standard error, and then the interval.
    #[serde(skip_serializing_if = "Option::is_none")]
    bootstrap: Option<[Number; 3]>,
}

#[derive(Serialize, Deserialize)]
struct Refits {
    refits: usize,
    failed: usize,
    seed: u64,
}

/// As in [`Covariance`].
#[derive(Serialize, Deserialize)]
struct Loadings {
    shared: usize,
    own: usize,
    loadings: Vec<Number>,
    groups: Vec<Option<usize>>,
    idle: Vec<Vec<(usize, Number)>>,
}

/// As in [`Curve`].
#[derive(Serialize, Deserialize)]
struct Data {
    header: Vec<String>,
    variables: Vec<String>,
    sums: Vec<Number>,
    spans: Vec<[Number; 2]>,
    cells: Vec<Vec<String>>,
    factors: Vec<[Number; 2]>,
    time_scales: Vec<TimeScale>,
}

fn wrap(values: &[f64]) -> Vec<Number> {
    values.iter().copied().map(Number).collect()
}

fn unwrap(values: Vec<Number>) -> Vec<f64> {
    values.into_iter().map(|number| number.0).collect()
}

impl From<&Fit> for Saved {
    fn from(fit: &Fit) -> Saved {
        let (curve, covariance) = (&fit.curve, &fit.covariance);
        let names = fit.params.names().iter().chain(fit.derived.names().iter());
        let estimate = |(place, (name, (value, error))): (usize, (&String, (f64, f64)))| Estimate {
            name: name.into(),
            value: Number(value),
            stderr: Number(error),
            profile: fit.profile.as_ref().map(|profile| profile.values()[place].map(Number)),
            bootstrap: fit.bootstrap.as_ref().map(|bootstrap| {
                let [low, high] = bootstrap.intervals.values()[place];
                [bootstrap.stderr.values()[place], low, high].map(Number)
            }),
        };
        let mut params: Vec<Estimate> =
            names.zip(fit.estimates()).enumerate().map(estimate).collect();
        Saved {
            format: FORMAT.into(),
            version: VERSION,
            formula: curve.formula.to_string(),
            status: fit.status,
            derived: params.split_off(fit.params.values().len()),
            params,
            level: fit.level,
            fixed: fit.fixed.clone(),
            unidentifiable: fit.unidentifiable.clone(),
            noise: fit.noise.family,
            weighting: fit.noise.weighting.clone(),
            rss: Number(fit.rss),
            deviation: Number(fit.deviation),
            r_squared: Number(fit.r_squared),
            dof: fit.dof,
            rows: fit.rows,
            outliers: fit.outliers.clone(),
            method: fit.method,
            iterations: fit.iterations,
            notes: fit.notes.clone(),
            bootstrap: fit
                .bootstrap
                .as_deref()
                .map(|&Bootstrap { refits, failed, seed, .. }| Refits { refits, failed, seed }),
            covariance: Loadings {
                shared: covariance.shared,
                own: covariance.own,
                loadings: wrap(&covariance.loadings),
                groups: covariance.groups.clone(),
                idle: covariance
                    .idle
                    .iter()
                    .map(|moves| moves.iter().map(|&(i, step)| (i, Number(step))).collect())
                    .collect(),
            },
            data: Data {
                header: curve.header.to_vec(),
                variables: curve.parameters.to_vec(),
                sums: wrap(&curve.sums),
                spans: curve.spans.iter().map(|span| span.map(Number)).collect(),
                cells: curve.cells.clone(),
                factors: curve.factors.iter().map(|point| point.map(Number)).collect(),
                time_scales: curve.time_scales.clone(),
            },
        }
    }
}

impl Saved {
    fn curve(formula: String, data: Data) -> Result<Curve> {
        let pairs = |pairs: Vec<[Number; 2]>| {
            pairs.into_iter().map(|pair| pair.map(|number| number.0)).collect()
        };
        let mut curve = Curve {
            formula: formula.into(),
            header: data.header.into(),
            used: Vec::new(),
            parameters: data.variables.into(),
            sums: unwrap(data.sums),
            spans: pairs(data.spans),
            keys: Vec::new(),
            cells: data.cells,
            factors: pairs(data.factors),
            time_scales: data.time_scales,
        };
        let read = curve.read()?;
        (curve.keys, curve.used) = (Levels::key_columns(&read), read.columns);
        let has_labels = curve.cells.iter().all(|cell| cell.len() == curve.keys.len());
        if read.variables != curve.parameters
            || curve.spans.len() != curve.used.len()
            || !has_labels
        {
            refuse!("its formula and its columns do not agree");
        }
        Ok(curve)
    }

    fn into_fit(self) -> Result<Fit> {
        let (curve, count) = (Saved::curve(self.formula, self.data)?, self.params.len());
        let Loadings { shared, own, loadings, groups, idle } = self.covariance;
        let names: Arc<[String]> =
            self.params.iter().map(|estimate| estimate.name.clone()).collect();
        let has_errors =
            self.params.iter().any(|estimate| !estimate.stderr.0.is_nan()) || !loadings.is_empty();
        let is_sized = shared.checked_add(own).and_then(|width| width.checked_mul(count))
            == Some(loadings.len());
        let is_grouped = groups.len() == count || groups.is_empty() && own == 0;
        if has_errors && !(is_sized && is_grouped)
            || curve.keys.is_empty() && names != curve.parameters
        {
            refuse!("its parameters, formula and covariance do not agree");
        }
        let column = |part: fn(&Estimate) -> f64| {
            Named::new(names.clone(), self.params.iter().map(part).collect())
        };
        let noise = Noise { family: self.noise, weighting: self.weighting };
        let idle = idle
            .into_iter()
            .map(|moves| moves.into_iter().map(|(i, step)| (i, step.0)).collect())
            .collect();
        let mut fit = Fit {
            stderr: column(|estimate| estimate.stderr.0),
            level: check_level(self.level)?,
            fixed: self.fixed,
            unidentifiable: self.unidentifiable,
            rss: self.rss.0,
            deviation: self.deviation.0,
            r_squared: self.r_squared.0,
            dof: self.dof,
            rows: self.rows,
            outliers: self.outliers,
            method: self.method,
            iterations: self.iterations,
            notes: self.notes,
            covariance: Covariance { shared, own, loadings: unwrap(loadings), groups, idle },
            ..Fit::bare(self.status, column(|estimate| estimate.value.0), &[], &noise, curve)
        };
        let derived = |estimate: &Estimate| Derived {
            value: estimate.value.0,
            stderr: estimate.stderr.0,
            ..Derived::default()
        };
        let names = self.derived.iter().map(|estimate| estimate.name.clone()).collect();
        fit.derived = Named::new(names, self.derived.iter().map(derived).collect());
        let all = || self.params.iter().chain(&self.derived);
        let profile: Option<Vec<[f64; 2]>> =
            all().map(|estimate| Some(estimate.profile?.map(|end| end.0))).collect();
        let refitted: Option<Vec<[Number; 3]>> = all().map(|estimate| estimate.bootstrap).collect();
        fit.profile = profile.map(|intervals| fit.name_all(intervals));
        fit.bootstrap =
            self.bootstrap.zip(refitted).map(|(Refits { refits, failed, seed }, each)| {
                let (stderr, intervals) =
                    each.into_iter().map(|[error, low, high]| (error.0, [low.0, high.0])).unzip();
                Box::new(Bootstrap {
                    refits,
                    failed,
                    seed,
                    stderr: fit.name_all(stderr),
                    intervals: fit.name_all(intervals),
                })
            });
        fit.set_derived_intervals();
        Ok(fit)
    }
}

impl Fit {
    /// The text of a saved fit. It has all but the trace.
    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(&Saved::from(self)).expect("a fit is plain data") + "\n"
    }

    /// Writes a JSON file, all at once, so that a failure leaves it as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        OutputFile::new(path)?.write(self.to_json().as_bytes())
    }

    /// Reads a file that [`Fit::save`] wrote, in this release or any earlier one.
    pub fn load(path: impl AsRef<Path>) -> Result<Fit> {
        #[derive(Deserialize)]
        struct Label {
            format: String,
            version: u64,
        }
        let read = || {
            let text =
                std::fs::read_to_string(&path).map_err(|error| Error::Input(error.to_string()))?;
            let (text, damaged) = (text.trim_start_matches('\u{feff}'), |error| {
                Error::Input(format!("it is damaged: {error}"))
            });
            match serde_json::from_str::<Label>(text) {
                Err(error) if error.is_eof() => Err(damaged(error)),
                Ok(Label { format, version }) if format == FORMAT && version == VERSION => {
                    serde_json::from_str::<Saved>(text).map_err(damaged)?.into_fit()
                }
                Ok(Label { format, version }) if format == FORMAT => {
                    refuse!("it has version {version} of the format, which needs a newer downslope")
                }
                _ => {
                    refuse!("it is not a saved fit; make one with `--save`, or `save` in a program")
                }
            }
        };
        read().map_err(|error| {
            Error::Input(format!("cannot load {}: {error}", path.as_ref().display()))
        })
    }
}
