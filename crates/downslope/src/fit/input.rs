//! Reads and checks all that a fit needs.

use std::borrow::Cow;
use std::sync::Arc;

use downslope_formula::syntax::closest;

use super::model::{Model, Request};
use super::search::MOST_NONLINEAR;
use super::{Fitting, Noise};
use crate::error::{Result, refuse};
use crate::report::text::{count, list, number};
use crate::solve::least_squares::normal::Few;
use crate::solve::{Bounds, Variable};
use crate::table::Rows;
use crate::{Options, Table};

pub struct Input<'a> {
    pub model: Arc<Model>,
    pub variables: Vec<Variable>,
    /// In the model's order.
    pub bounds: Bounds,
    /// The formula's columns, then the factor on each residual if there is one.
    pub rows: Rows<'a>,
    pub noise: Noise,
}

/// The column that an option names: exactly, in another letter case, or by its position.
fn find_column(table: &Table, name: &str, purpose: &str) -> Result<usize> {
    let (names, name) = (table.names(), name.trim_matches('`'));
    let position = || {
        name.strip_prefix('$')?
            .parse::<usize>()
            .ok()?
            .checked_sub(1)
            .filter(|&place| place < names.len())
    };
    let any_case = || {
        let mut alike =
            (0..names.len()).filter(|&place| names[place].to_lowercase() == name.to_lowercase());
        alike.next().filter(|_| alike.next().is_none())
    };
    let Some(place) =
        names.iter().position(|known| known == name).or_else(position).or_else(any_case)
    else {
        let hint = closest(name, names.iter().map(String::as_str))
            .map(|near| format!("did you mean `{near}`? "));
        refuse!(
            "there is no column `{name}` {purpose}; {}the columns are {}",
            hint.unwrap_or_default(),
            list(names)
        );
    };
    Ok(place)
}

impl<'a> Input<'a> {
    pub fn read(verb: &Fitting<'a>, options: &Options, by: Option<&str>) -> Result<Self> {
        let (table, header) = (verb.table, verb.table.names());
        let (weight, noise) = match (verb.sigma, verb.weights) {
            (None, None) => (None, Noise::Equal),
            (Some(name), None) => find_column(table, name, "of standard deviations")
                .map(|c| (Some(c), Noise::Sigma(header[c].clone())))?,
            (None, Some(name)) => find_column(table, name, "of weights")
                .map(|c| (Some(c), Noise::Weights(header[c].clone())))?,
            _ => refuse!("give standard deviations or weights, not both"),
        };
        let by = by.map(|name| find_column(table, name, "to group by")).transpose()?;
        let model = Request { text: verb.formula, header, options, weight, by }.model()?;
        let variables = options.resolve(&model.formula.variables)?;
        let nonlinear = model.free.len() - model.linear;
        if nonlinear > MOST_NONLINEAR
            && !options.method.is_first_order()
            && variables.iter().any(|variable| variable.start.is_none())
        {
            refuse!(
                "starts can be found for at most {MOST_NONLINEAR} nonlinear parameters, not {nonlinear}; give every start"
            );
        }
        let bounds = Bounds::new(
            model.free.iter().map(|&variable| (variables[variable].low, variables[variable].high)),
        );
        let mut rows = match weight {
            None => table.rows(&model.formula.columns, by)?,
            Some(column) => table.rows(&[&model.formula.columns[..], &[column]].concat(), by)?,
        };
        if rows.is_empty() {
            refuse!("the data has no row with a value in every column that the fit uses");
        }
        weigh(&mut rows, &noise)?;
        if rows.skipped > 0 {
            rows.notes.insert(
                0,
                format!("Left out {} with a missing value.", count(rows.skipped, "row")),
            );
        }
        Ok(Input { model, variables, bounds, rows, noise })
    }

    pub fn columns(&self) -> Few<&[f64]> {
        self.rows.columns.iter().map(|column| &**column).collect()
    }
}

/// Turns the last column into the factor on each residual.
pub fn weigh(rows: &mut Rows, noise: &Noise) -> Result<()> {
    let (name, rule, factor): (_, _, fn(f64) -> f64) = match noise {
        Noise::Equal => return Ok(()),
        Noise::Sigma(name) => (name, "a standard deviation must be positive", f64::recip),
        Noise::Weights(name) => (name, "a weight cannot be negative", f64::sqrt),
    };
    let last = rows.columns.len() - 1;
    let factors: Vec<f64> = rows.columns[last].iter().map(|&value| factor(value)).collect();
    if let Some(row) = factors.iter().position(|factor| !(0.0..f64::INFINITY).contains(factor)) {
        refuse!(
            "{}, column {name:?}: {rule}, and this is {}",
            rows.place(row),
            number(rows.columns[last][row], 6)
        );
    }
    rows.columns[last] = Cow::Owned(factors);
    Ok(())
}
