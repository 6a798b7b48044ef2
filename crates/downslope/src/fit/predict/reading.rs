//! Takes from another table the numbers and labels that a fit needs.

use downslope_formula::find_column;
use rustc_hash::FxHashMap;

use super::predictor::Predictor;
use crate::Table;
use crate::error::{Result, refuse};
use crate::report::text::{list, number};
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
    pub responses: Option<Vec<f64>>,
    pub weights: Option<Vec<f64>>,
    /// Each row's place in `cells`, if it has every label.
    pub cell_of_row: Vec<Option<usize>>,
    /// Labels for the key columns, and the parameter that each variable stands for under them.
    pub cells: Vec<(Vec<String>, Vec<usize>)>,
    pub numbering: (&'static str, Vec<usize>),
    pub notes: Vec<String>,
}

impl Predictor<'_> {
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
                    let own =
                        self.fit.curve.names_at(&self.formula, &cell).into_iter().map(|name| {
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
}

fn require(table: &Table, name: &str) -> Result<usize> {
    let Some(place) = find_column(table.names(), name) else {
        refuse!("the model needs the column `{name}`, and the columns are {}", list(table.names()));
    };
    Ok(place)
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
