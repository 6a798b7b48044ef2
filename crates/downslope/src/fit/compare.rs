//! Several formulas on one table, and how well the data support each.

use std::fmt;

use serde::Serialize;

use super::input::Input;
use super::{Family, Fit, Fitting, fit, job};
use crate::error::{Error, Result, refuse};
use crate::report::text::{count, number, table};
use crate::statistics::{chi_square_tail, f_tail};
use crate::{Job, Options, Report, Status, Table};

/// Fits several formulas to one table, and compares them.
pub struct Comparing<'a> {
    formulas: &'a [&'a str],
    fitting: Fitting<'a>,
    nested: bool,
}

impl<'a> AsMut<Fitting<'a>> for Comparing<'a> {
    fn as_mut(&mut self) -> &mut Fitting<'a> {
        &mut self.fitting
    }
}

/// Compares formulas by AICc and BIC. An option on a parameter applies to each formula that has it.
///
/// ```
/// let table = downslope::Table::new()
///     .column("x", vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0])
///     .column("y", vec![1.1, 3.9, 9.2, 15.8, 25.1, 36.2, 48.9, 64.0]);
/// let comparison = downslope::compare(&["y ~ a + b*x", "y ~ a + b*x^2"], &table).run()?;
/// assert_eq!(comparison.best, Some(1));
/// # Ok::<(), downslope::Error>(())
/// ```
pub fn compare<'a>(formulas: &'a [&'a str], table: &'a Table<'a>) -> Job<'a, Comparing<'a>> {
    Job::new(Comparing { formulas, fitting: fit("", table).verb, nested: false })
}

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

impl<'a> Job<'a, Comparing<'a>> {
    /// Vouches that each formula is a special case of the next larger one, and adds a test of that.
    pub fn nested(mut self, nested: bool) -> Self {
        self.verb.nested = nested;
        self
    }

    /// A formula that cannot be fitted has its status in the report, and spoils no other.
    pub fn run(self) -> Result<Comparison> {
        let Job { verb: Comparing { formulas, fitting, nested }, options } = self;
        if formulas.len() < 2 {
            refuse!("a comparison needs at least two formulas, each written `response ~ model`");
        }
        if fitting.family == Family::Robust {
            refuse!(
                "robust fits have no likelihood to compare; leave out the outliers that one lists, and compare on the rest"
            );
        }
        let verbs: Vec<Fitting> =
            formulas.iter().map(|&formula| Fitting { formula, ..fitting.clone() }).collect();
        let own: Vec<Options> =
            verbs.iter().map(|verb| own_options(verb, &options)).collect::<Result<_>>()?;
        if let Some(name) =
            options.given().iter().find(|name| !own.iter().any(|own| own.given().contains(name)))
        {
            refuse!("`{name}` is not a parameter of any of the formulas");
        }
        let inputs: Vec<Input> = verbs
            .iter()
            .zip(&own)
            .map(|(verb, own)| Input::read(verb, own, None))
            .collect::<Result<_>>()?;
        check_alike(formulas, &inputs)?;
        let mut fits = Vec::new();
        for ((input, verb), own) in inputs.iter().zip(&verbs).zip(&own) {
            fits.push(match job::run(input, verb, own) {
                Err(Error::NoAnswer(report)) => match *report {
                    Report::Fit(fit) if fit.status != Status::Interrupted => fit,
                    report => return Err(Error::NoAnswer(Box::new(report))),
                },
                outcome => outcome?,
            });
        }
        if fits.iter().any(|fit| fit.rows != fits[0].rows) {
            refuse!(
                "the formulas use different rows, since a column that only some use has missing values"
            );
        }
        let factors = inputs[0].noise.weighting.column().and(inputs[0].rows.columns.last());
        let weightless =
            factors.map_or(0, |factors| factors.iter().filter(|&&factor| factor == 0.0).count());
        let observations = fits[0].rows - weightless;
        Comparison::new(fits, observations, nested)
    }
}

/// The options, without those on names that this formula lacks.
fn own_options<'a>(verb: &Fitting, options: &Options<'a>) -> Result<Options<'a>> {
    let (variables, mut own) = (verb.bind(options)?.variables, options.clone());
    let stem = |name: &str| name.split('[').next().map(String::from);
    let has = |name: &str| {
        variables
            .iter()
            .any(|known| known == name || known.contains('[') && stem(known) == stem(name))
    };
    own.start.retain(|entry| has(entry.0));
    own.bounds.retain(|entry| has(entry.0));
    own.fix.retain(|entry| has(entry.0));
    Ok(own)
}

/// Likelihoods mean nothing beside each other unless they are of the very same numbers.
fn check_alike(formulas: &[&str], inputs: &[Input]) -> Result<()> {
    let (first, responses) = (&inputs[0], inputs[0].responses());
    for (input, formula) in inputs.iter().zip(formulas).skip(1) {
        let both = format!("`{}` and `{formula}`", formulas[0]);
        if !input.rows.originals().eq(first.rows.originals()) {
            refuse!(
                "{both} use different rows ({} and {}), since a column that only one uses has missing values; leave those rows out of the data",
                first.rows.len(),
                input.rows.len()
            );
        }
        let same =
            |a: &[f64], b: &[f64]| a.iter().zip(b).all(|(a, b)| !((a - b).abs() > 1e-14 * a.abs()));
        if input.noise != first.noise
            || !responses.as_ref().zip(input.responses()).is_some_and(|(a, b)| same(a, &b))
        {
            refuse!(
                "{both} have different responses, so their fits cannot be compared; give both the same left side, with no parameter in it"
            );
        }
    }
    Ok(())
}

impl Comparison {
    fn new(fits: Vec<Fit>, observations: usize, nested: bool) -> Result<Comparison> {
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
