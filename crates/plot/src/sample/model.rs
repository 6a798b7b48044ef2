//! A fit's model beside the rows that it was fitted to.

use std::borrow::Cow;

use downslope::fit::{Curve as Fitted, Noise};
use downslope::table::Labels;
use downslope::{Fit, Result, Table, table};
use downslope_formula::{Formula, Id, Node, Rewritten};
use downslope_kernel::{RowProgram, Rows};

/// What runs along the horizontal axis.
#[derive(Clone, PartialEq)]
pub enum Across {
    /// The one column that the model reads.
    Column(String),
    /// The groups side by side, for a model that reads no column.
    Groups,
    /// The model's own value, for one that reads several.
    Fitted,
}

impl Across {
    /// An axis that suits all of these.
    pub fn of(curves: &[&Fitted]) -> Result<Across> {
        let mut names = Vec::new();
        for curve in curves {
            let formula = curve.read()?;
            let Rewritten { graph, body, .. } = formula.rewritten();
            let name = |id: Id| match graph[id] {
                Node::Column(k) => Some(&curve.header[formula.columns[k as usize]]),
                _ => None,
            };
            names.extend(graph.reachable(&[body]).into_iter().filter_map(name));
        }
        names.dedup();
        Ok(match names[..] {
            [only] => Across::Column(only.clone()),
            [] if curves.iter().all(|curve| curve.keys == curves[0].keys) => Across::Groups,
            _ => Across::Fitted,
        })
    }
}

pub struct Model<'a> {
    /// The formula's columns, then those of the noise and of the axis if it lacks them.
    pub rows: table::Rows<'a>,
    /// The columns that divide the rows into groups.
    pub keys: Vec<&'a str>,
    pub noise: &'a Noise,
    pub across: &'a Across,
    /// The left side, as it was written.
    pub response: String,
    names: Vec<String>,
    labels: Vec<Labels>,
    formula: Formula,
    observed: RowProgram,
    fitted: RowProgram,
}

impl<'a> Model<'a> {
    /// `by` is the column of a fit by groups.
    pub fn new(
        curve: &'a Fitted,
        noise: &'a Noise,
        by: Option<&'a str>,
        across: &'a Across,
        table: &'a Table,
    ) -> Result<Self> {
        let find = |name: &str| match table.names().iter().position(|known| known == name) {
            Some(place) => Ok(place),
            None => {
                refuse!("a plot of a fit needs the table that was fitted, with its column `{name}`")
            }
        };
        let formula = curve.read()?;
        let mut names: Vec<String> =
            formula.columns.iter().map(|&k| curve.header[k].clone()).collect();
        let predictor = if let Across::Column(name) = across { Some(&**name) } else { None };
        for name in noise.weighting.column().into_iter().chain(predictor) {
            names.extend((!names.iter().any(|known| known == name)).then(|| name.into()));
        }
        let keys: Vec<&str> = curve.keys.iter().map(|&key| &*curve.header[key]).chain(by).collect();
        let used: Vec<usize> = names.iter().map(|name| find(name)).collect::<Result<_>>()?;
        let by: Vec<usize> = keys.iter().map(|name| find(name)).collect::<Result<_>>()?;
        let (rows, labels) = match by[..] {
            [_, _, ..] => table.labelled_rows(&used, &by)?,
            _ => {
                let mut rows = table.rows(&used, by.first().copied())?;
                let labels = rows.groups.take().into_iter().collect();
                (rows, labels)
            }
        };
        let response = formula.response.map_or(String::new(), |id| match formula.graph[id] {
            Node::Column(column) => axis_label(&rows, &names[column as usize]),
            _ => formula.excerpt(id),
        });
        let Rewritten { graph, response: left, body } = formula.rewritten();
        let [observed, fitted] =
            [left.unwrap_or(body), body].map(|root| RowProgram::new(&graph, &[root]));
        Ok(Model { rows, keys, noise, across, response, names, labels, formula, observed, fitted })
    }

    pub fn across_label(&self) -> String {
        match self.across {
            Across::Column(name) => axis_label(&self.rows, name),
            Across::Groups => self.keys.join(", "),
            Across::Fitted => format!("fitted {}", self.response),
        }
    }

    /// The place of a column among those of `rows`.
    pub fn column(&self, name: &str) -> usize {
        self.names.iter().position(|known| known == name).expect("the column was read")
    }

    /// The columns of the rows that have these labels, and the places among them of the rows whose
    /// numbers are `marked`.
    pub fn select(&self, cell: &[String], marked: &[usize]) -> (Vec<Cow<'_, [f64]>>, Vec<usize>) {
        let code = |(labels, label): (&Labels, &String)| {
            labels.names.iter().position(|known| known == label).map(|code| code as u32)
        };
        let codes: Vec<Option<u32>> = self.labels.iter().zip(cell).map(code).collect();
        let belongs = |row: usize| {
            self.labels.iter().zip(&codes).all(|(labels, &code)| Some(labels.of_row[row]) == code)
        };
        let numbers = self.rows.numbering().1.take(if marked.is_empty() { 0 } else { usize::MAX });
        let own = numbers.enumerate().filter(|&(row, _)| belongs(row)).enumerate();
        let places = own.filter(|(_, (_, number))| marked.binary_search(number).is_ok());
        let rows: Option<Vec<usize>> =
            (!cell.is_empty()).then(|| (0..self.rows.len()).filter(|&row| belongs(row)).collect());
        let columns = self.rows.columns.iter().map(|column| match &rows {
            Some(rows) => rows.iter().map(|&row| column[row]).collect(),
            None => Cow::Borrowed(&**column),
        });
        (columns.collect(), places.map(|(place, _)| place).collect())
    }

    /// The value of each of the formula's variables on the rows that have these labels.
    pub fn params(&self, fit: &Fit, cell: &[String]) -> Vec<f64> {
        let names = fit.curve.names_at(&self.formula, cell);
        names.iter().map(|name| fit.params.get(name).copied().unwrap_or(f64::NAN)).collect()
    }

    /// The left side on each row of `columns`.
    pub fn observed(&self, params: &[f64], columns: &[&[f64]]) -> Vec<f64> {
        run(&self.observed, params, columns)
    }

    /// The right side on each row of `columns`.
    pub fn fitted(&self, params: &[f64], columns: &[&[f64]]) -> Vec<f64> {
        run(&self.fitted, params, columns)
    }

    /// The right side at these values of its one column.
    pub fn along(&self, params: &[f64], xs: &[f64]) -> Vec<f64> {
        self.fitted(params, &vec![xs; self.rows.columns.len()])
    }
}

fn axis_label(rows: &table::Rows, name: &str) -> String {
    rows.time_scales.iter().find_map(|scale| scale.label(name)).unwrap_or_else(|| name.into())
}

fn run(program: &RowProgram, params: &[f64], columns: &[&[f64]]) -> Vec<f64> {
    let rows = Rows::new(columns, columns.first().map_or(0, |column| column.len()));
    program.columns(&mut program.workspace(), params, rows).remove(0)
}
