//! A fit's formula, with all that is needed to evaluate it on other rows.

use std::sync::Arc;

use downslope_formula::{Evaluator, Formula, Id, Node, Scope};
use downslope_kernel::Rows;

use super::model::Model;
use super::pattern::order_by;
use crate::error::Result;
use crate::statistics::median;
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
    /// The lowest and highest value in each used column that the model reads, or NaN.
    pub spans: Vec<[f64; 2]>,
    /// The places in `header` of the columns that index parameters.
    pub keys: Vec<usize>,
    /// Each set of labels that those columns had, in order of first appearance.
    pub cells: Vec<Vec<String>>,
    /// In a weighted fit, points along the only predictor with the factor on the residuals there.
    /// With several predictors, one point with the median factor.
    pub factors: Vec<[f64; 2]>,
    pub time_scales: Vec<TimeScale>,
}

pub(super) fn sums(formula: &Formula) -> impl Iterator<Item = Id> {
    formula.graph.ids().filter(|&id| matches!(formula.graph[id], Node::Sum(_)))
}

/// Exact for a short column. A long one is judged by its ends and an even sample.
#[inline]
fn span(column: &[f64]) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], &x: &f64| {
        [if x < low { x } else { low }, if x > high { x } else { high }]
    };
    let ends = column.last().into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], widen);
    match column.len() / 4096 {
        0 => {
            // Separate chains keep the processor busy.
            let (blocks, rest) = column.as_chunks::<4>();
            let spans = blocks.iter().fold([ends; 4], |spans, block| {
                std::array::from_fn(|i| widen(spans[i], &block[i]))
            });
            spans.as_flattened().iter().chain(rest).filter(|x| x.is_finite()).fold(ends, widen)
        }
        stride => column.iter().step_by((4 * stride) | 1).fold(ends, widen),
    }
}

fn factors(model: &Model, rows: Rows) -> Vec<[f64; 2]> {
    const POINTS: usize = 24;
    let all = rows.columns[model.formula.columns.len()];
    let chosen = || (0..rows.count).step_by((rows.count / 256) | 1).filter(|&row| all[row] > 0.0);
    let mut factors: Vec<f64> = chosen().map(|row| all[row]).collect();
    let &[predictor] = &model.predictors[..] else { return vec![[0.0, median(&mut factors)]] };
    let xs: Vec<f64> = chosen().map(|row| rows.columns[predictor][row]).collect();
    let (order, mut points) = (order_by(&xs), Vec::new());
    let mut rest = &order[..];
    while !rest.is_empty() {
        let mut length = order.len().div_ceil(POINTS).min(rest.len());
        length += rest[length..].iter().take_while(|&&row| xs[row] == xs[rest[length - 1]]).count();
        let unit = factors[rest[0]];
        let variance = rest[..length].iter().map(|&row| (unit / factors[row]).powi(2)).sum::<f64>()
            / length as f64;
        points.push([xs[rest[length / 2]], unit / variance.sqrt()]);
        rest = &rest[length..];
    }
    points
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
        let mut spans = vec![[f64::NAN; 2]; formula.columns.len()];
        model
            .predictors
            .iter()
            .for_each(|&column| spans[column] = span(&rows.columns[column][..rows.count]));
        Curve {
            formula: formula.text.clone(),
            header: model.header.clone(),
            used: formula.columns.clone(),
            parameters: formula.variables.clone(),
            sums: sums(formula).map(value).collect(),
            spans,
            keys: Vec::new(),
            cells: Vec::new(),
            factors: if model.spec.weighted { factors(model, rows) } else { Vec::new() },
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

    /// The parameter that each variable of the formula, as [read](Curve::read), stands for on the
    /// rows that have these labels in the key columns.
    pub fn names_at(&self, formula: &Formula, cell: &[String]) -> Vec<String> {
        let label = |column: &usize| &*cell[self.keys.partition_point(|key| key < column)];
        let mut names = formula.variables.to_vec();
        for keyed in &formula.keyed {
            names[keyed.variable] =
                keyed.name_at(&keyed.columns.iter().map(label).collect::<Vec<_>>().join(","));
        }
        names
    }

    /// The factor on the residual of a new row at `x` that has no weight of its own.
    pub(super) fn factor_at(&self, x: f64) -> f64 {
        let next = self.factors.partition_point(|point| point[0] < x);
        match (next.checked_sub(1).map(|last| self.factors[last]), self.factors.get(next)) {
            (Some([left, low]), Some([right, high])) => {
                let share = (x - left) / (right - left);
                ((1.0 - share) / low + share / high).recip()
            }
            (Some([_, factor]), None) | (None, Some(&[_, factor])) => factor,
            (None, None) => 1.0,
        }
    }
}
