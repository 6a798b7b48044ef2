//! The report of `diff`.

use std::fmt;
use std::sync::Arc;

use downslope_formula::Formula;
use serde::Serialize;

use super::{Backward, Method, Step, Tabulated};
use crate::report::text::{list, number, table};
use crate::{Named, Status};

const DIGITS: usize = 12;

/// The most variables that a line of the report lists.
const MOST_SHOWN: usize = 20;

/// A formula's derivatives. A number that does not exist is NaN, and a note says why.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Derivative {
    /// `Undefined` if the run has no answer.
    #[serde(skip_serializing_if = "is_answer")]
    pub status: Status,
    /// The formula as it was read.
    pub formula: String,
    pub formula_latex: String,
    pub order: usize,
    /// The derivative of that order by each variable, as text that parses back.
    pub derivatives: Named<String>,
    pub latex: Named<String>,
    /// The point; empty if none was given.
    #[serde(skip_serializing_if = "is_empty")]
    pub at: Named,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    /// The value of each of `derivatives` at the point; empty if none was given.
    #[serde(skip_serializing_if = "is_empty")]
    pub gradient: Named,
    /// The tangent line or plane, as a formula.
    pub tangent: Option<String>,
    /// The direction of steepest ascent, of length 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ascent: Option<Named>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub descent: Option<Named>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_derivatives: Option<Named<Named<String>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub second_latex: Option<Named<Named<String>>>,
    /// The value of each of `second_derivatives` at the point.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hessian: Option<Named<Named>>,
    /// Present when `gradient` holds differences.
    #[serde(flatten)]
    pub differences: Option<Differences>,
    /// The derivation of each of `derivatives` from the order below, outermost rule first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub steps: Option<Named<Vec<Step>>>,
    /// Back-propagation at the point, in the order of the forward pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backward: Option<Vec<Backward>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<Tabulated>,
    pub notes: Vec<String>,
    /// Every variable of the formula.
    #[serde(skip)]
    pub variables: Arc<[String]>,
    /// The formula as it was typed.
    #[serde(skip)]
    pub text: Arc<str>,
}

/// How differences compare with the exact derivatives.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Differences {
    pub method: Method,
    pub h: Named,
    pub exact: Named,
    /// The difference less the exact value.
    pub error: Named,
}

fn is_answer(status: &Status) -> bool {
    *status != Status::Undefined
}

fn is_empty(named: &Named) -> bool {
    named.values().is_empty()
}

/// `df/dx`, `d^3f/dx^3` or `d^2f/dx dy`.
pub(super) fn label(names: &[&str], order: usize) -> String {
    match names {
        [x, y] if x != y => format!("d^2f/d{x} d{y}"),
        _ if order == 1 => format!("df/d{}", names[0]),
        _ => format!("d^{order}f/d{}^{order}", names[0]),
    }
}

/// The first few of `items`, between commas.
fn few(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = (items.len() > MOST_SHOWN).then(|| "...".into());
    items.take(MOST_SHOWN).chain(more).collect::<Vec<_>>().join(", ")
}

fn pairs(values: &Named, digits: usize) -> String {
    few(values.iter().map(|(name, &value)| format!("{name} = {}", number(value, digits))))
}

impl Derivative {
    pub(super) fn new(order: usize, formula: &Formula) -> Derivative {
        fn empty<T>() -> Named<T> {
            Named::new([].into(), Vec::new())
        }
        Derivative {
            status: Status::Converged,
            formula: String::new(),
            formula_latex: String::new(),
            order,
            derivatives: empty(),
            latex: empty(),
            at: empty(),
            value: None,
            gradient: empty(),
            tangent: None,
            ascent: None,
            descent: None,
            second_derivatives: None,
            second_latex: None,
            hessian: None,
            differences: None,
            steps: None,
            backward: None,
            table: None,
            notes: Vec::new(),
            variables: formula.variables.clone(),
            text: formula.text.clone(),
        }
    }

    fn write_formulas(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "f({}) = {}", few(self.variables.iter().cloned()), self.formula)?;
        for (name, text) in self.derivatives.iter() {
            writeln!(f, "{} = {text}", label(&[name], self.order))?;
        }
        for (row, (x, texts)) in self.second_derivatives.iter().flat_map(Named::iter).enumerate() {
            for (y, text) in texts.iter().skip(row + usize::from(self.order == 2)) {
                writeln!(f, "{} = {text}", label(&[x, y], 2))?;
            }
        }
        for (name, steps) in self.steps.iter().flat_map(Named::iter) {
            writeln!(f, "\nSteps for {}:", label(&[name], self.order))?;
            for Step { depth, rule, expression, working, result, .. } in steps {
                let indent = "  ".repeat(depth + 1);
                let working =
                    working.as_ref().map(|working| format!("{working} = ")).unwrap_or_default();
                writeln!(f, "{indent}d/d{name}[{expression}] = {working}{result}    ({rule})")?;
            }
        }
        Ok(())
    }

    fn write_point(&self, f: &mut fmt::Formatter<'_>, value: f64) -> fmt::Result {
        writeln!(f, "\nAt {}:", pairs(&self.at, 17))?;
        let mut rows = vec![vec!["f".into(), number(value, DIGITS)]];
        if let Some(Differences { method, .. }) = &self.differences {
            rows.insert(
                0,
                ["", &method.to_string(), "exact", "error", "h"].map(String::from).into(),
            );
        }
        for (k, (name, &slope)) in self.gradient.iter().enumerate() {
            let mut row = vec![label(&[name], self.order), number(slope, DIGITS)];
            if let Some(Differences { h, exact, error, .. }) = &self.differences {
                let cells = [(exact, DIGITS), (error, 3), (h, 3)];
                row.extend(cells.map(|(values, digits)| number(values.values()[k], digits)));
            }
            rows.push(row);
        }
        table(f, &rows)?;
        if let Some(tangent) = &self.tangent {
            let shape = if self.gradient.values().len() == 1 { "line" } else { "plane" };
            writeln!(f, "\nTangent {shape}: {tangent}")?;
            match (&self.ascent, &self.descent) {
                (Some(ascent), Some(descent)) => {
                    let along = |way: &Named| few(way.values().iter().map(|&part| number(part, 6)));
                    let names = few(ascent.names().iter().cloned());
                    writeln!(f, "Steepest ascent in ({names}): ({})", along(ascent))?;
                    writeln!(f, "Steepest descent in ({names}): ({})", along(descent))?;
                }
                _ => writeln!(f, "The ground is level in {}.", list(self.gradient.names().iter()))?,
            }
        }
        if let Some(hessian) = &self.hessian {
            writeln!(f, "\nHessian:")?;
            let mut rows =
                vec![[String::new()].iter().chain(hessian.names().iter()).cloned().collect()];
            for (name, row) in hessian.iter() {
                let numbers = row.values().iter().map(|&entry| number(entry, DIGITS));
                rows.push([name.into()].into_iter().chain(numbers).collect());
            }
            table(f, &rows)?;
        }
        Ok(())
    }
}

fn write_backward(f: &mut fmt::Formatter<'_>, nodes: &[Backward]) -> fmt::Result {
    writeln!(f, "\nBack-propagation (values go down the table, and gradients come back up):")?;
    let mut rows = vec![["part", "value", "local slopes", "gradient"].map(String::from).into()];
    for (k, Backward { node, value, slopes, gradient }) in nodes.iter().enumerate() {
        let slopes = few(slopes
            .iter()
            .map(|&(row, slope)| format!("{} to [{}]", number(slope, 6), row + 1)));
        rows.push(vec![
            format!("[{}] {node}", k + 1),
            number(*value, 6),
            slopes,
            number(*gradient, 6),
        ]);
    }
    table(f, &rows)
}

impl fmt::Display for Derivative {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_formulas(f)?;
        self.value.map_or(Ok(()), |value| self.write_point(f, value))?;
        self.backward.as_ref().map_or(Ok(()), |nodes| write_backward(f, nodes))?;
        if let Some(Tabulated { variable, rows }) = &self.table {
            let mut cells =
                vec![vec![variable.clone(), "f".into(), label(&[variable], self.order)]];
            let digits = |row: &super::Row| {
                vec![number(row.at, 15), number(row.value, 8), number(row.slope, 8)]
            };
            cells.extend(rows.iter().map(digits));
            writeln!(f)?;
            table(f, &cells)?;
        }
        if !self.notes.is_empty() {
            writeln!(f, "\n{}", self.notes.join("\n"))?;
        }
        Ok(())
    }
}
