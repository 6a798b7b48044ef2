//! Samples a formula: where to look, and what it does there.

mod curve;
mod field;
mod model;
mod window;

use std::sync::Arc;

use downslope::{Result, Table};
use downslope_formula::{Formula, Graph, Id, Node, Rewritten, Scope};
use downslope_kernel::{Program, RowProgram, Rows, threads};

/// A function's value on each row of some columns.
type Moving<'a> = Box<dyn Fn(&[&[f64]]) -> Vec<f64> + 'a>;

pub use curve::Curve;
pub use field::alike;
pub use model::{Across, Model};

/// A sum over more rows than this is drawn from an even sample of them.
pub const MOST_ROWS: usize = 20_000;

/// A formula, to be evaluated with one or two of its variables moving.
#[derive(Clone)]
pub struct Function {
    graph: Graph,
    root: Id,
    pub names: Arc<[String]>,
    /// Where the variables are held while they do not move.
    pub point: Vec<f64>,
    columns: Vec<Vec<f64>>,
    /// The rows of the whole table.
    pub rows: usize,
}

impl Function {
    /// Reads `text` as a function of `names`, which it need not all use.
    pub fn new(
        text: &str,
        names: &Arc<[String]>,
        point: &[f64],
        table: Option<&Table>,
    ) -> Result<Function> {
        let given: Vec<&str> = names.iter().map(String::as_str).collect();
        let scope = Scope { columns: table.map(Table::names), given: &given, ..Scope::default() };
        let formula = Formula::parse(text)?.bind(&scope)?;
        let places: rustc_hash::FxHashMap<&str, u32> = given.iter().copied().zip(0..).collect();
        if let Some(name) = formula.variables.iter().find(|name| !places.contains_key(&***name)) {
            refuse!("the plot needs a value or a column for `{name}`");
        }
        let Rewritten { graph, body, .. } = formula.rewritten();
        let (graph, roots) = graph.rebuild(&[body], |graph, _, node| match node {
            Node::Variable(k) => {
                graph.insert(Node::Variable(places[&*formula.variables[k as usize]]))
            }
            _ => graph.insert(node),
        });
        let rows =
            table.map(|table| table.rows(&formula.columns, None)).transpose()?.unwrap_or_default();
        let stride = rows.len().div_ceil(MOST_ROWS).max(1);
        let columns =
            rows.columns.iter().map(|column| column.iter().copied().step_by(stride).collect());
        let (names, point, columns) = (names.clone(), point.to_vec(), columns.collect());
        Ok(Function { graph, root: roots[0], names, point, columns, rows: rows.whole_len() })
    }

    pub fn slope(&self, variable: usize) -> Function {
        let mut slope = self.clone();
        slope.root = slope.graph.gradient(self.root, self.names.len())[variable];
        slope
    }

    /// The value at `point`.
    pub fn value(&self) -> f64 {
        self.along(0)(&self.point[..1])[0]
    }

    /// The values as one variable runs through a list.
    pub fn along(&self, variable: usize) -> impl Fn(&[f64]) -> Vec<f64> {
        let values = self.moving(vec![variable]);
        move |xs| values(&[xs])
    }

    /// The values as each of `variables` runs through a list of its own, all in step.
    fn moving(&self, variables: Vec<usize>) -> Moving<'_> {
        if self.rows > 0 {
            let program = Program::new(&self.graph, &[self.root]);
            return Box::new(move |lists| self.one_by_one(&program, &variables, lists));
        }
        // With no table, the moving variables can be the columns of one.
        let (graph, roots) = self.graph.rebuild(&[self.root], |graph, _, node| {
            let column = variables.iter().position(|&k| node == Node::Variable(k as u32));
            graph.insert(column.map_or(node, |column| Node::Column(column as u32)))
        });
        let program = RowProgram::new(&graph, &roots);
        Box::new(move |lists| {
            let rows = Rows::new(lists, lists[0].len());
            program.columns(&mut program.workspace(), &self.point, rows).remove(0)
        })
    }

    fn one_by_one(&self, program: &Program, variables: &[usize], lists: &[&[f64]]) -> Vec<f64> {
        let columns: Vec<&[f64]> = self.columns.iter().map(Vec::as_slice).collect();
        let count = columns.first().map_or(self.rows, |column| column.len());
        let rows = Rows { columns: &columns, count, scale: self.rows as f64 / count as f64 };
        let prepare = || (program.workspace(), self.point.clone());
        threads::map(0..lists[0].len(), prepare, |(work, point), k| {
            variables.iter().zip(lists).for_each(|(&variable, list)| point[variable] = list[k]);
            let mut value = [0.0];
            program.evaluate(work, point, rows, &mut value);
            value[0]
        })
    }
}

/// The finite values in rising order, as a function from the share of them below to the value.
fn quantiles(values: &[f64]) -> impl Fn(f64) -> f64 + use<> {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    move |share| {
        let place = (share * (sorted.len() as f64 - 1.0)).round() as usize;
        sorted.get(place).copied().unwrap_or(f64::NAN)
    }
}
