//! Evaluates a fit on the rows of another table.

use downslope_formula::{Formula, Graph, Id, Node, find_column};
use downslope_kernel::{RowProgram, Rows};
use rustc_hash::FxHashMap;

use crate::Table;
use crate::error::{Result, refuse};
use crate::fit::Fit;
use crate::report::text::{list, number};
use crate::report::{Cells, Listing};
use crate::table::Labels;

/// Which columns to read.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    Predictors,
    /// Also any weights. Levels that are not given are filled in.
    Bands,
    /// Also any weights, and the response.
    Residuals,
    /// As for bands, with the response or else with this column of its values, and one predictor less.
    Inverse {
        unknown: usize,
        responses: Option<usize>,
    },
}

pub struct Points {
    /// Each of the formula's columns, empty if it was not read.
    pub columns: Vec<Vec<f64>>,
    /// The response's values, where they are given as a column of their own.
    responses: Option<Vec<f64>>,
    weights: Option<Vec<f64>>,
    /// Each row's place in `cells`, if it has every label.
    pub cell_of_row: Vec<Option<usize>>,
    /// Labels for the key columns, and the parameter that each variable stands for under them.
    pub cells: Vec<(Vec<String>, Vec<usize>)>,
    pub numbering: (&'static str, Vec<usize>),
    notes: Vec<String>,
}

pub struct Predictor<'f> {
    pub fit: &'f Fit,
    formula: Formula,
    graph: Graph,
    response: Id,
    /// The formula's columns that the model reads, and that the response does.
    pub predictors: Vec<usize>,
    observed: Vec<usize>,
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
        let [predictors, observed] = [body, response].map(|root| {
            let column = |id: Id| {
                if let Node::Column(index) = graph[id] { Some(index as usize) } else { None }
            };
            graph.reachable(&[root]).into_iter().filter_map(column).collect()
        });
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

    pub fn read(&self, table: &Table, wanted: Wanted) -> Result<Points> {
        let (curve, mut needed) = (&self.fit.curve, self.predictors.clone());
        let mut direct = None;
        match wanted {
            Wanted::Inverse { responses: Some(column), .. } => direct = Some(column),
            Wanted::Inverse { .. } | Wanted::Residuals => needed
                .extend(self.observed.iter().filter(|column| !self.predictors.contains(column))),
            _ => {}
        }
        needed.retain(
            |&column| !matches!(wanted, Wanted::Inverse { unknown, .. } if unknown == column),
        );
        let mut places: Vec<usize> = needed
            .iter()
            .map(|&column| require(table, self.column_name(column)))
            .collect::<Result<_>>()?;
        let weighting = &self.fit.noise.weighting;
        let weight = weighting
            .column()
            .filter(|_| wanted != Wanted::Predictors)
            .and_then(|name| find_column(table.names(), name));
        places.extend(direct.into_iter().chain(weight));
        let key = |&key: &usize| match wanted {
            Wanted::Predictors | Wanted::Residuals => require(table, &curve.header[key]).map(Some),
            _ => Ok(find_column(table.names(), &curve.header[key])),
        };
        let keys: Vec<Option<usize>> = curve.keys.iter().map(key).collect::<Result<_>>()?;
        let labels: Vec<Option<Labels>> = keys
            .iter()
            .map(|key| key.map(|key| table.all_labels(key)).transpose())
            .collect::<Result<_>>()?;
        let mut rows = table.all_rows_on(&places, &curve.time_scales)?;
        if rows.is_sample() {
            refuse!("a value for each row needs data that fit in memory");
        }
        if labels.iter().flatten().any(|labels| labels.of_row.len() != rows.len()) {
            refuse!("the columns of labels and of numbers have different lengths");
        }
        let (cells, pairs) = self.cells(&labels, rows.len())?;
        let numbers = (wanted == Wanted::Residuals).then(|| rows.numbering().1.collect());
        let numbering = (rows.numbering().0, numbers.unwrap_or_default());
        let mut take = || {
            let column = rows.columns.pop().expect("it was asked for");
            pairs.iter().map(|&(row, _)| column[row]).collect::<Vec<f64>>()
        };
        let weights =
            weight.map(|_| take().into_iter().map(|value| weighting.factor(value)).collect());
        let (responses, mut columns) =
            (direct.map(|_| take()), vec![Vec::new(); self.formula.columns.len()]);
        needed.iter().rev().for_each(|&column| columns[column] = take());
        let notes = curve.time_scales.iter().map(ToString::to_string).collect();
        Ok(Points {
            columns,
            responses,
            weights,
            cell_of_row: pairs.iter().map(|pair| pair.1).collect(),
            cells,
            numbering,
            notes,
        })
    }

    /// The sets of labels in use, and each row with each of its sets.
    #[expect(clippy::type_complexity, reason = "the parts are named where they are taken apart")]
    fn cells(
        &self,
        labels: &[Option<Labels>],
        rows: usize,
    ) -> Result<(Vec<(Vec<String>, Vec<usize>)>, Vec<(usize, Option<usize>)>)> {
        if labels.is_empty() {
            return Ok((
                vec![(Vec::new(), (0..self.formula.variables.len()).collect())],
                (0..rows).map(|row| (row, Some(0))).collect(),
            ));
        }
        let (fitted, names) = (&self.fit.curve.cells, self.fit.params.names());
        let places: FxHashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
        let spellings = |(key, labels): (usize, &Option<Labels>)| {
            labels
                .as_ref()
                .map(|labels| spell(&labels.names, fitted.iter().map(|cell| &*cell[key])))
        };
        let spellings: Vec<Option<Vec<String>>> =
            labels.iter().enumerate().map(spellings).collect();
        let (mut cells, mut pairs, mut known) =
            (Vec::new(), Vec::new(), FxHashMap::<Vec<u32>, std::ops::Range<usize>>::default());
        for row in 0..rows {
            let codes: Vec<u32> = labels
                .iter()
                .map(|labels| labels.as_ref().map_or(0, |labels| labels.of_row[row]))
                .collect();
            if codes.contains(&Labels::MISSING) {
                pairs.push((row, None));
                continue;
            }
            if !known.contains_key(&codes) {
                let given: Vec<Option<&String>> = spellings
                    .iter()
                    .zip(&codes)
                    .map(|(names, &code)| names.as_ref().map(|names| &names[code as usize]))
                    .collect();
                let agrees = |cell: &&Vec<String>| {
                    cell.iter()
                        .zip(&given)
                        .all(|(label, given)| given.is_none_or(|given| given == label))
                };
                let whole: Option<Vec<String>> = given.iter().map(|label| label.cloned()).collect();
                let first = cells.len();
                for cell in whole.map_or_else(
                    || fitted.iter().filter(agrees).cloned().collect(),
                    |cell| vec![cell],
                ) {
                    let own = (0..self.formula.variables.len()).map(|variable| {
                        let name = self.parameter_name(variable, &cell);
                        let Some(&place) = places.get(&*name) else {
                            refuse!(
                                "the fit has no `{name}`; its parameters are {}",
                                list(names.iter())
                            );
                        };
                        Ok(place)
                    });
                    cells.push((cell.clone(), own.collect::<Result<_>>()?));
                }
                if cells.len() == first {
                    refuse!("the fitted data had no row labelled {}", list(given.iter().flatten()));
                }
                known.insert(codes.clone(), first..cells.len());
            }
            pairs.extend(known[&codes].clone().map(|cell| (row, Some(cell))));
        }
        Ok((cells, pairs))
    }

    fn parameter_name(&self, variable: usize, cell: &[String]) -> String {
        let label =
            |column: &usize| &*cell[self.fit.curve.keys.partition_point(|key| key < column)];
        match self.formula.keyed.iter().find(|keyed| keyed.variable == variable) {
            Some(keyed) => {
                keyed.name_at(&keyed.columns.iter().map(label).collect::<Vec<_>>().join(","))
            }
            None => self.formula.variables[variable].clone(),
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

fn require(table: &Table, name: &str) -> Result<usize> {
    let Some(place) = find_column(table.names(), name) else {
        refuse!("the model needs the column `{name}`, and the columns are {}", list(table.names()));
    };
    Ok(place)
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

/// Each label as the fitted data spelt it: `1` may have been `1.0` or `01` there.
fn spell<'l>(labels: &[String], fitted: impl Iterator<Item = &'l str> + Clone) -> Vec<String> {
    let plain = |label: &str| {
        label.parse().map_or_else(|_| label.to_lowercase(), |value| number(value, 17))
    };
    let mut known: FxHashMap<String, &str> =
        fitted.clone().map(|label| (plain(label), label)).collect();
    known.extend(fitted.map(|label| (label.to_string(), label)));
    let spelt = |label: &String| {
        known
            .get(label)
            .or_else(|| known.get(&plain(label)))
            .map_or(&**label, |known| known)
            .to_string()
    };
    labels.iter().map(spelt).collect()
}
