//! Reads and checks all that a fit needs.

use std::borrow::Cow;
use std::sync::Arc;

use downslope_formula::syntax::closest;
use downslope_formula::{Formula, Node, Op, Scope};
use downslope_kernel::RowProgram;

use super::indexed::Levels;
use super::model::Model;
use super::request::Request;
use super::search::MOST_NONLINEAR;
use super::{Family, Fitting, Noise, Weighting};
use crate::error::{Result, refuse};
use crate::minimize::formula::left_out;
use crate::report::text::{list, number};
use crate::solve::least_squares::normal::Few;
use crate::solve::{Bounds, Variable};
use crate::table::Rows;
use crate::{Method, Options, Table};

pub struct Input<'a> {
    pub model: Arc<Model>,
    /// What the options say of each parameter, and so of each level of an indexed one.
    pub variables: Vec<Variable>,
    /// In the model's order.
    pub bounds: Bounds,
    /// The formula's columns, then the factor on each residual if there is one.
    pub rows: Rows<'a>,
    pub noise: Noise,
    /// Present if any parameter is indexed by a column.
    pub levels: Option<Box<Levels>>,
}

/// The column that an option names.
fn find_column(table: &Table, name: &str, purpose: &str) -> Result<usize> {
    let (names, name) = (table.names(), name.trim_matches('`'));
    let Some(place) = downslope_formula::find_column(names, name) else {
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

/// The noise, and the place of its column.
fn noise(verb: &Fitting, options: &Options) -> Result<(Noise, Option<usize>)> {
    let (table, family) = (verb.table, verb.family);
    let (column, weighting): (_, fn(String) -> Weighting) = match (verb.sigma, verb.weights, family)
    {
        (Some(_), Some(_), _) => refuse!("give standard deviations or weights, not both"),
        (Some(_), _, Family::Poisson) | (_, Some(_), Family::Poisson) => refuse!(
            "counts set their own noise, so they take no weights or standard deviations; multiply the model by any exposure"
        ),
        (Some(_), _, Family::Binomial | Family::Relative) => {
            refuse!("{family} noise follows the model, so it takes no standard deviations")
        }
        (Some(name), ..) => {
            (Some(find_column(table, name, "of standard deviations")?), Weighting::Sigma)
        }
        (_, Some(name), _) => (Some(find_column(table, name, "of weights")?), Weighting::Weights),
        (.., Family::Binomial) => (trials(&verb.bind(options)?), Weighting::Weights),
        _ => (None, Weighting::Weights),
    };
    let weighting =
        column.map_or(Weighting::Equal, |column| weighting(table.names()[column].clone()));
    Ok((Noise { family, weighting }, column))
}

/// The column `n` in `k/n ~ model`.
fn trials(formula: &Formula) -> Option<usize> {
    match formula.graph[formula.graph.binary(Op::Div, formula.response?)?.1] {
        Node::Column(index) => Some(formula.columns[index as usize]),
        _ => None,
    }
}

impl Fitting<'_> {
    /// The formula alone, for a look at its names.
    pub(super) fn bind(&self, options: &Options) -> Result<Formula> {
        let columns = self.table.names();
        let spoken_for: Vec<usize> = (0..columns.len()).collect();
        let scope = Scope {
            columns: Some(columns),
            given: &options.given(),
            spoken_for: &spoken_for,
            fit: true,
        };
        Ok(Formula::parse(self.formula)?.bind(&scope)?)
    }
}

impl<'a> Input<'a> {
    pub fn read(verb: &Fitting<'a>, options: &Options, by: Option<&str>) -> Result<Self> {
        let (table, header, family) = (verb.table, verb.table.names(), verb.family);
        let (noise, weight) = noise(verb, options)?;
        let by = by.map(|name| find_column(table, name, "to group by")).transpose()?;
        let model = Request { text: verb.formula, header, options, family, weight, by }.model()?;
        let (formula, is_indexed) = (&model.formula, !model.formula.keyed.is_empty());
        if (is_indexed || family != Family::Normal)
            && !matches!(options.method, Method::Auto | Method::Lm)
        {
            refuse!(
                "indexed parameters, and noise other than normal, need the method `lm`, not `{}`",
                options.method
            );
        }
        if is_indexed && (by.is_some() || options.trace) {
            refuse!(
                "a formula with a parameter indexed by a column makes one fit, with no trace and no other grouping"
            );
        }
        let variables =
            if is_indexed { Vec::new() } else { options.resolve(&formula.variables)? };
        let used: Few<usize> = formula.columns.iter().copied().chain(weight).collect();
        let (mut rows, labels) = match is_indexed {
            true => table.labelled_rows(&used, &Levels::key_columns(formula))?,
            false => (table.rows(&used, by)?, Vec::new()),
        };
        if rows.is_empty() {
            refuse!("the data has no row with a value in every column that the fit uses");
        }
        weigh(&mut rows, &noise)?;
        if let Some(note) = left_out(rows.skipped) {
            rows.notes.insert(0, note);
        }
        let mut input = Input { model, variables, bounds: Bounds::NONE, rows, noise, levels: None };
        if is_indexed {
            if input.rows.is_sample() {
                refuse!("a parameter indexed by a column needs data that fit in memory");
            }
            let (levels, variables) =
                Levels::new(&input.model, &input.columns(), &labels, options)?;
            (input.levels, input.variables) = (Some(Box::new(levels)), variables);
        } else {
            input.bounds = input.model.bounds(&input.variables);
        }
        let nonlinear = input.model.free.len() - input.model.linear;
        if nonlinear > MOST_NONLINEAR
            && family == Family::Normal
            && !options.method.is_first_order()
            && input.variables.iter().any(|variable| variable.start.is_none())
        {
            refuse!(
                "starts can be found for at most {MOST_NONLINEAR} nonlinear parameters, not {nonlinear}; give every start"
            );
        }
        if !matches!(family, Family::Normal | Family::Robust) {
            input.check_responses()?;
        }
        Ok(input)
    }

    pub fn columns(&self) -> Few<&[f64]> {
        self.rows.columns.iter().map(|column| &**column).collect()
    }

    /// The name of each parameter, and so of each level of an indexed one.
    pub fn names(&self) -> &Arc<[String]> {
        self.levels.as_ref().map_or(&self.model.formula.variables, |levels| &levels.names)
    }

    /// The left side on each row. Absent if it has a parameter in it.
    pub fn responses(&self) -> Option<Vec<f64>> {
        let (graph, response) = (&self.model.graph, self.model.sides[1]);
        let program = (!graph.varies(response)).then(|| RowProgram::new(graph, &[response]))?;
        let columns = self.columns();
        program
            .columns(
                &mut program.workspace(),
                &[],
                downslope_kernel::Rows::new(&columns, self.rows.len()),
            )
            .pop()
    }

    pub fn check_responses(&mut self) -> Result<()> {
        let (Noise { family, weighting }, formula) = (&self.noise, &self.model.formula);
        let Some(responses) = self.responses() else {
            refuse!("with {family} noise, the response cannot have a parameter in it");
        };
        let name = formula.excerpt(formula.response.expect("a fit has a response"));
        let describe = |row: usize| {
            format!("{}: {name} is {}", self.rows.place(row), number(responses[row], 6))
        };
        for (row, &response) in responses.iter().enumerate() {
            if let Some(objection) = family.objection(response, responses[0]) {
                refuse!("{}, but {objection}", describe(row));
            }
        }
        match (family, responses.iter().position(|response| response.fract() != 0.0)) {
            (Family::Binomial, Some(row)) if *weighting == Weighting::Equal => refuse!(
                "{}, a share of how many trials? Write `successes/trials ~ ...`, or give the trials as the weights",
                describe(row)
            ),
            (Family::Poisson, Some(row)) => {
                let note = format!(
                    "On {}, which is no count. The errors hold only for raw counts.",
                    describe(row).replacen(':', ",", 1)
                );
                self.rows.notes.push(note);
            }
            _ => {}
        }
        Ok(())
    }
}

/// Turns the last column into the factor on each residual.
pub fn weigh(rows: &mut Rows, noise: &Noise) -> Result<()> {
    let (name, rule) = match &noise.weighting {
        Weighting::Equal => return Ok(()),
        Weighting::Sigma(name) => (name, "a standard deviation must be positive"),
        Weighting::Weights(name) => (name, "a weight cannot be negative"),
    };
    let last = rows.columns.len() - 1;
    let factors: Vec<f64> =
        rows.columns[last].iter().map(|&value| noise.weighting.factor(value)).collect();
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
