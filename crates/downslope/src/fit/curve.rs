//! A fit's formula, ready to be evaluated on other rows.

use std::sync::Arc;

use downslope_formula::{Evaluator, Formula, Id, Node, Scope};
use downslope_kernel::{RowProgram, Rows};

use super::model::Model;
use crate::Table;
use crate::error::{Result, refuse};
use crate::report::text::list;
use crate::table::TimeScale;

/// The formula, with all that gave its names their meaning. It is plain data.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Curve {
    pub formula: Arc<str>,
    /// The names of all the columns of the table that was fitted.
    pub header: Arc<[String]>,
    /// The places in `header` of the columns that the formula uses, the response's first.
    pub used: Vec<usize>,
    pub parameters: Arc<[String]>,
    /// The value that each sum over rows had in the fit: `mean(x)` means that of the data fitted.
    pub sums: Vec<f64>,
    pub time_scales: Vec<TimeScale>,
}

fn sums(formula: &Formula) -> impl Iterator<Item = Id> {
    formula.graph.ids().filter(|&id| matches!(formula.graph[id], Node::Sum(_)))
}

impl Curve {
    pub(super) fn new(model: &Model, values: &[f64], rows: Rows) -> Curve {
        let formula = &model.formula;
        let mut evaluator = None;
        let value = |id| {
            evaluator
                .get_or_insert_with(|| {
                    Evaluator::new(&formula.graph, values, rows.columns, rows.count)
                })
                .value(id)
        };
        Curve {
            formula: formula.text.clone(),
            header: model.header.clone(),
            used: formula.columns.clone(),
            parameters: formula.variables.clone(),
            sums: sums(formula).map(value).collect(),
            time_scales: Vec::new(),
        }
    }

    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.used.iter().map(|&column| self.header[column].as_str())
    }

    /// The formula as the fit read it, with each sum over rows replaced by its value there.
    pub fn read(&self) -> Result<Formula> {
        let given: Vec<&str> = self.parameters.iter().map(String::as_str).collect();
        let scope =
            Scope { columns: Some(&self.header), given: &given, spoken_for: &[], fit: true };
        let formula = Formula::parse(&self.formula)?.bind(&scope)?;
        let known: Vec<(Id, f64)> = sums(&formula).zip(self.sums.iter().copied()).collect();
        Ok(formula.with_constants(&known))
    }

    /// The model at these values of the parameters, on each row of `table`.
    pub fn predict(&self, values: &[f64], table: &Table) -> Result<Vec<f64>> {
        let formula = self.read()?;
        let rewritten = formula.rewritten();
        let (mut needed, mut wanted) = (Vec::new(), Vec::new());
        for id in rewritten.graph.reachable(&[rewritten.body]) {
            let Node::Column(index) = rewritten.graph[id] else { continue };
            let name = &self.header[formula.columns[index as usize]];
            let find = |same: fn(&str, &str) -> bool| {
                table.names().iter().position(|other| same(other, name))
            };
            let Some(place) = find(str::eq).or_else(|| find(str::eq_ignore_ascii_case)) else {
                refuse!(
                    "the model needs the column `{name}`, and the columns are {}",
                    list(table.names())
                );
            };
            needed.push(index as usize);
            wanted.push(place);
        }
        let rows = table.all_rows_on(&wanted, &self.time_scales)?;
        // The response's own columns are never read, so any of the right length can stand in.
        let filler = rows.columns.first().map_or(&[][..], |column| column);
        let mut columns = vec![filler; needed.iter().max().map_or(0, |last| last + 1)];
        needed.iter().zip(&rows.columns).for_each(|(&index, column)| columns[index] = column);
        let program = RowProgram::new(&rewritten.graph, &[rewritten.body]);
        let mut predictions = program
            .columns(&mut program.workspace(), values, Rows::new(&columns, rows.len()))
            .remove(0);
        for column in &rows.columns {
            predictions
                .iter_mut()
                .zip(column.iter())
                .filter(|(_, x)| x.is_nan())
                .for_each(|(y, _)| *y = f64::NAN);
        }
        Ok(predictions)
    }
}
