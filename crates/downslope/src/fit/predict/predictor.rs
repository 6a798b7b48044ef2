//! Evaluates a fit on the rows of another table.

use downslope_formula::{Formula, Graph, Id, Node};
use downslope_kernel::{RowProgram, Rows};

use super::reading::Points;
use crate::error::Result;
use crate::fit::Fit;
use crate::report::{Cells, Listing};

pub struct Predictor<'f> {
    pub fit: &'f Fit,
    pub formula: Formula,
    graph: Graph,
    response: Id,
    /// The formula's columns that the model reads, and that the response does.
    pub predictors: Vec<usize>,
    pub observed: Vec<usize>,
    /// The model, and then its slopes if errors are wanted.
    program: RowProgram,
}

impl<'f> Predictor<'f> {
    pub fn new(fit: &'f Fit, with_errors: bool) -> Result<Self> {
        let formula = fit.curve.read()?;
        let rewritten = formula.rewritten();
        let (mut graph, body, response) =
            (rewritten.graph, rewritten.body, rewritten.response.expect("a fit has a response"));
        let slopes =
            if with_errors { graph.gradient(body, formula.variables.len()) } else { Vec::new() };
        let [predictors, observed] = [body, response].map(|root| graph.columns_under(root));
        let program = RowProgram::new(&graph, &[&[body], &slopes[..]].concat());
        Ok(Predictor { fit, formula, graph, response, predictors, observed, program })
    }

    pub fn column_name(&self, column: usize) -> &str {
        &self.fit.curve.header[self.formula.columns[column]]
    }

    pub fn is_response_computed(&self) -> bool {
        !matches!(self.graph[self.response], Node::Column(_))
    }

    pub fn response_name(&self) -> String {
        match self.graph[self.response] {
            Node::Column(column) => self.column_name(column as usize).into(),
            _ => self.formula.excerpt(self.formula.response.expect("a fit has a response")),
        }
    }

    /// The model and, if they are wanted, its standard errors, on rows that share their parameters.
    pub fn evaluate(
        &self,
        places: &[usize],
        columns: &[Vec<f64>],
        count: usize,
    ) -> (Vec<f64>, Vec<f64>) {
        let values: Vec<f64> =
            places.iter().map(|&place| self.fit.params.values()[place]).collect();
        let mut outputs = run(&self.program, &values, columns, count);
        let (mut means, mut slopes) = (outputs.remove(0), Vec::new());
        for &column in &self.predictors {
            means
                .iter_mut()
                .zip(&columns[column])
                .filter(|(_, x)| x.is_nan())
                .for_each(|(mean, _)| *mean = f64::NAN);
        }
        let error = |row: usize| {
            slopes.clear();
            slopes.extend(places.iter().zip(&outputs).map(|(&place, column)| (place, column[row])));
            self.fit.error_of(&slopes) + 0.0 * means[row]
        };
        let errors = (0..if outputs.is_empty() { 0 } else { count }).map(error).collect();
        (means, errors)
    }

    /// As [`Predictor::evaluate`], on every row.
    pub fn estimates(&self, points: &Points) -> (Vec<f64>, Vec<f64>) {
        let count = points.cell_of_row.len();
        if self.fit.curve.keys.is_empty() {
            return self.evaluate(&points.cells[0].1, &points.columns, count);
        }
        let (mut all, mut members) =
            ((vec![f64::NAN; count], vec![f64::NAN; count]), vec![Vec::new(); points.cells.len()]);
        points
            .cell_of_row
            .iter()
            .enumerate()
            .for_each(|(row, cell)| cell.iter().for_each(|&cell| members[cell].push(row)));
        for (rows, (_, places)) in members.iter().zip(&points.cells) {
            let columns: Vec<Vec<f64>> = points
                .columns
                .iter()
                .map(|column| rows.iter().filter_map(|&row| column.get(row)).copied().collect())
                .collect();
            let (means, errors) = self.evaluate(places, &columns, rows.len());
            rows.iter().zip(means).for_each(|(&row, mean)| all.0[row] = mean);
            rows.iter().zip(errors).for_each(|(&row, error)| all.1[row] = error);
        }
        all
    }

    /// The left side on every row.
    pub fn responses(&self, points: &Points) -> Vec<f64> {
        let computed = || {
            let (program, count) =
                (RowProgram::new(&self.graph, &[self.response]), points.cell_of_row.len());
            // Only a shared parameter has one value to give it.
            let value = |name: &String| self.fit.params.get(name).copied().unwrap_or(f64::NAN);
            run(
                &program,
                &self.formula.variables.iter().map(value).collect::<Vec<_>>(),
                &points.columns,
                count,
            )
            .remove(0)
        };
        points.responses.clone().unwrap_or_else(computed)
    }

    /// The factor on a row's residual: from its own weight, or else from its neighbours' in the fit.
    pub fn weight(&self, points: &Points, row: usize) -> f64 {
        let x = self.predictors.first().and_then(|&column| points.columns[column].get(row));
        self.weight_at(points, row, x.copied().unwrap_or(0.0))
    }

    pub fn weight_at(&self, points: &Points, row: usize, x: f64) -> f64 {
        points.weights.as_ref().map_or_else(|| self.fit.curve.factor_at(x), |weights| weights[row])
    }

    /// The labels and numbers that these rows were given.
    pub fn describe(&self, points: &Points, rows: &[usize]) -> Listing {
        let mut listing = Listing { notes: points.notes.clone(), ..Listing::default() };
        for (place, &key) in self.fit.curve.keys.iter().enumerate() {
            let label = |&row: &usize| {
                points.cell_of_row[row]
                    .map_or(String::new(), |cell| points.cells[cell].0[place].clone())
            };
            listing
                .push(&self.fit.curve.header[key], Cells::Text(rows.iter().map(label).collect()));
        }
        let order = self
            .predictors
            .iter()
            .chain(self.observed.iter().filter(|column| !self.predictors.contains(column)));
        let columns =
            order.map(|&column| (self.column_name(column).to_string(), &points.columns[column]));
        for (name, values) in
            columns.chain(points.responses.iter().map(|values| (self.response_name(), values)))
        {
            if values.len() == points.cell_of_row.len() {
                listing.push(&name, Cells::Numbers(rows.iter().map(|&row| values[row]).collect()));
            }
        }
        listing
    }
}

/// A column that was not read is not used either, so any of the right length can stand in for it.
fn run(program: &RowProgram, values: &[f64], columns: &[Vec<f64>], count: usize) -> Vec<Vec<f64>> {
    let filler = columns.iter().find(|column| column.len() == count);
    let columns = columns
        .iter()
        .filter_map(|column| if column.len() == count { Some(column) } else { filler });
    program.columns(
        &mut program.workspace(),
        values,
        Rows::new(&columns.map(Vec::as_slice).collect::<Vec<_>>(), count),
    )
}
