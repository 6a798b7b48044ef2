//! Fits several formulas to the very same rows and responses.

mod scores;

use downslope_formula::syntax::stem;

pub use self::scores::{Candidate, Comparison, Test};
use super::input::Input;
use super::{Family, Fitting, fit, job};
use crate::error::{Error, Result, refuse};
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
        if inputs.iter().any(|input| input.rows.is_sample()) {
            refuse!("a comparison needs data that fit in memory");
        }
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
