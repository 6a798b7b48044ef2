//! How well the data support each of several fits.

use std::fmt;

use serde::Serialize;

use crate::error::{Result, refuse};
use crate::report::text::{count, number, table};
use crate::statistics::{chi_square_tail, f_tail};
use crate::{Fit, Status};

/// The formulas in the order given.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Comparison {
    pub models: Vec<Candidate>,
    /// The place of the one with the lowest AICc.
    pub best: Option<usize>,
    pub notes: Vec<String>,
}

/// One formula. Its scores are NaN if its fit failed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Candidate {
    pub formula: String,
    /// The number of independent parameters that were fitted.
    pub parameters: usize,
    /// How far it is above the lowest.
    pub delta_aicc: f64,
    pub delta_bic: f64,
    /// Akaike's weight: its share of the support among these formulas.
    pub weight: f64,
    /// For nested formulas, its test against the next simpler one.
    pub test: Option<Test>,
    pub fit: Fit,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Test {
    /// The place of the simpler formula.
    pub against: usize,
    /// F, or where the noise is known the fall in the loss, which is chi-square.
    pub statistic: f64,
    /// The number of parameters added.
    pub dof: usize,
    /// The chance of so large a gain, were the simpler formula true.
    pub p_value: f64,
}

impl Comparison {
    pub(super) fn new(fits: Vec<Fit>, observations: usize, nested: bool) -> Result<Comparison> {
        let (rows, is_known) = (observations as f64, fits[0].noise.is_known());
        let candidate = |fit: Fit| {
            let parameters = observations.saturating_sub(fit.dof);
            // The size of the noise is one more parameter, unless it is known.
            let size = (parameters + usize::from(!is_known)) as f64;
            let misfit = match fit.status {
                Status::Converged if is_known => fit.rss,
                Status::Converged => rows * fit.rss.max(f64::MIN_POSITIVE).ln(),
                _ => f64::NAN,
            };
            let delta_aicc = misfit + 2.0 * size * rows / (rows - size - 1.0).max(0.0);
            Candidate {
                formula: fit.curve.formula.to_string(),
                parameters,
                delta_aicc,
                delta_bic: misfit + size * rows.ln(),
                weight: f64::NAN,
                test: None,
                fit,
            }
        };
        let mut models: Vec<Candidate> = fits.into_iter().map(candidate).collect();
        let lowest =
            |score: fn(&Candidate) -> f64| models.iter().map(score).fold(f64::NAN, f64::min);
        let (aicc, bic) = (lowest(|model| model.delta_aicc), lowest(|model| model.delta_bic));
        for model in &mut models {
            (model.delta_aicc, model.delta_bic) = (model.delta_aicc - aicc, model.delta_bic - bic);
            model.weight = (-model.delta_aicc / 2.0).exp();
        }
        let total: f64 =
            models.iter().map(|model| model.weight).filter(|weight| !weight.is_nan()).sum();
        models.iter_mut().for_each(|model| model.weight /= total);
        let best = models.iter().position(|model| model.delta_aicc == 0.0);
        let mut this = Comparison { models, best, notes: Vec::new() };
        if nested {
            this.test()?;
        }
        for (place, model) in (1..).zip(&this.models) {
            let is_spent = model.fit.status == Status::Converged && !model.delta_aicc.is_finite();
            this.notes
                .extend(is_spent.then(|| format!("{place}: There are too few rows for its AICc.")));
            this.notes.extend(model.fit.notes.iter().map(|note| format!("{place}: {note}")));
        }
        Ok(this)
    }

    fn test(&mut self) -> Result<()> {
        let mut order: Vec<usize> = (0..self.models.len())
            .filter(|&i| self.models[i].fit.status == Status::Converged)
            .collect();
        order.sort_by_key(|&i| self.models[i].parameters);
        for (&against, &place) in order.iter().zip(order.iter().skip(1)) {
            let (simple, full) = (&self.models[against], &self.models[place]);
            let (dof, fall, both) = (
                full.parameters - simple.parameters,
                simple.fit.rss - full.fit.rss,
                format!("`{}` and `{}`", simple.formula, full.formula),
            );
            if dof == 0
                && simple.fit.unidentifiable.is_empty()
                && full.fit.unidentifiable.is_empty()
            {
                refuse!(
                    "{both} both have {}, so neither is nested in the other",
                    count(full.parameters, "parameter")
                );
            }
            if fall < -1e-6 * simple.fit.rss {
                refuse!(
                    "{both} are not nested, since the one with more parameters fits worse; or else it needs other starts"
                );
            }
            let (statistic, p_value) = match full.fit.noise.is_known() {
                _ if dof == 0 || full.fit.deviation.is_nan() => continue,
                true => (fall.max(0.0), chi_square_tail(fall, dof)),
                false => {
                    let ratio = fall.max(0.0) / dof as f64 / full.fit.deviation.powi(2);
                    (ratio, f_tail(ratio, [dof as f64, full.fit.dof as f64]))
                }
            };
            self.models[place].test = Some(Test { against, statistic, dof, p_value });
        }
        Ok(())
    }

    pub fn failures(&self) -> usize {
        self.models.iter().filter(|model| model.fit.status != Status::Converged).count()
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = &self.models[0].fit;
        writeln!(f, "Formulas: {} on {}", self.models.len(), count(first.rows, "row"))?;
        first.noise.describe().iter().try_for_each(|noise| writeln!(f, "Noise: {noise}"))?;
        let mut rows = vec![
            ["", "parameters", first.noise.loss_name(), "ΔAICc", "ΔBIC", "weight"]
                .map(String::from)
                .to_vec(),
        ];
        for (place, model) in (1..).zip(&self.models) {
            let mut row = vec![format!("{place}: {}", model.formula)];
            let decimals = |score: f64, digits: usize| {
                if score.is_finite() { format!("{score:.digits$}") } else { "none".into() }
            };
            row.extend(match model.fit.status {
                Status::Converged => vec![
                    model.parameters.to_string(),
                    number(model.fit.rss, 6),
                    decimals(model.delta_aicc, 1),
                    decimals(model.delta_bic, 1),
                    decimals(model.weight, 3),
                ],
                status => vec![String::new(), status.name().replace('_', " ")],
            });
            rows.push(row);
        }
        writeln!(f)?;
        table(f, &rows)?;
        writeln!(f)?;
        for (place, model) in (1..).zip(&self.models) {
            let Some(Test { against, statistic, dof, p_value }) = model.test else { continue };
            let name = if first.noise.is_known() {
                format!("chi-square({dof})")
            } else {
                format!("F({dof}, {})", model.fit.dof)
            };
            writeln!(
                f,
                "{place} against {}: {name} = {}, p = {}",
                against + 1,
                number(statistic, 4),
                number(p_value, 2)
            )?;
        }
        if let Some(best) = self.best {
            let close = self.models.iter().filter(|model| model.delta_aicc < 2.0).count();
            writeln!(
                f,
                "The data favour {}{}.",
                best + 1,
                if close > 1 { ", but not clearly: another is within 2" } else { "" }
            )?;
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
