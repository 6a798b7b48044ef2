//! A fit's model beside the rows that it was fitted to.

use downslope::fit::{Curve as Fitted, Noise};
use downslope::{Result, Table, table};
use downslope_formula::{Graph, Id, Node, Rewritten};
use downslope_kernel::{RowProgram, Rows};

pub struct Model<'t> {
    /// The formula's columns, then that of the noise if there is one.
    pub rows: table::Rows<'t>,
    /// The left side, as it was written.
    pub response: String,
    /// The place in `rows` and the name of the column that the right side reads, if just one.
    pub predictor: Option<(usize, String)>,
    observed: RowProgram,
    fitted: RowProgram,
}

fn columns_of(graph: &Graph, root: Id) -> Vec<usize> {
    let column = |id: Id| if let Node::Column(k) = graph[id] { Some(k as usize) } else { None };
    graph.reachable(&[root]).into_iter().filter_map(column).collect()
}

impl<'t> Model<'t> {
    pub fn new(curve: &Fitted, noise: &Noise, by: Option<&str>, table: &'t Table) -> Result<Self> {
        let find = |name: &str| match table.names().iter().position(|known| known == name) {
            Some(place) => Ok(place),
            None => {
                refuse!("a plot of a fit needs the table that was fitted, with its column `{name}`")
            }
        };
        let noise = noise.weighting.column();
        let formula = curve.read()?;
        let names: Vec<&str> =
            formula.columns.iter().map(|&k| &*curve.header[k]).chain(noise).collect();
        let places: Vec<usize> = names.iter().map(|name| find(name)).collect::<Result<_>>()?;
        let rows = table.rows(&places, by.map(find).transpose()?)?;
        let label = |column: usize| {
            let scale = rows.time_scales.iter().find_map(|scale| scale.label(names[column]));
            scale.unwrap_or_else(|| names[column].into())
        };
        let response = formula.response.map_or(String::new(), |id| match formula.graph[id] {
            Node::Column(column) => label(column as usize),
            _ => formula.excerpt(id),
        });
        let Rewritten { graph, response: left, body } = formula.rewritten();
        let predictor = if let [only] = columns_of(&graph, body)[..] {
            Some((only, label(only)))
        } else {
            None
        };
        let [observed, fitted] =
            [left.unwrap_or(body), body].map(|root| RowProgram::new(&graph, &[root]));
        Ok(Model { rows, response, predictor, observed, fitted })
    }

    /// The left side on each row of `columns`.
    pub fn observed(&self, params: &[f64], columns: &[&[f64]]) -> Vec<f64> {
        run(&self.observed, params, columns)
    }

    /// The right side on each row of `columns`.
    pub fn fitted(&self, params: &[f64], columns: &[&[f64]]) -> Vec<f64> {
        run(&self.fitted, params, columns)
    }

    /// The right side as a function of its one column.
    pub fn along(&self, params: &[f64]) -> impl Fn(&[f64]) -> Vec<f64> {
        move |xs| self.fitted(params, &vec![xs; self.rows.columns.len()])
    }
}

fn run(program: &RowProgram, params: &[f64], columns: &[&[f64]]) -> Vec<f64> {
    let rows = Rows::new(columns, columns.first().map_or(0, |column| column.len()));
    program.columns(&mut program.workspace(), params, rows).remove(0)
}
