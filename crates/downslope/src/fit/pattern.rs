//! Looks for structure left in the residuals.

use super::Family;
use super::problem::Problem;
use crate::linalg::dot;

/// How alike neighbouring residuals are, in the order of one column.
#[derive(Clone, Copy)]
pub struct Pattern {
    pub column: usize,
    pub correlation: f64,
    /// The correlation in units of what chance gives.
    pub strength: f64,
}

impl Pattern {
    pub fn new(column: usize, ordered: &[f64], family: Family) -> Pattern {
        let (lagged, rss) = (dot(&ordered[1..], ordered), dot(ordered, ordered));
        let mut chance = rss / (ordered.len() as f64).sqrt();
        if family.counts() {
            // A long run of zeros has next to no residuals, so it does not add to the evidence.
            chance = chance.max(
                ordered.windows(2).map(|pair| (pair[0] * pair[1]).powi(2)).sum::<f64>().sqrt(),
            );
        }
        Pattern { column, correlation: lagged / rss, strength: lagged / chance }
    }

    /// Pure noise passes this about once in a thousand fits.
    pub fn is_obvious(&self) -> bool {
        self.strength > 3.0 && self.correlation > 0.15
    }
}

/// With no early exit, so that it vectorises.
fn is_sorted(x: &[f64]) -> bool {
    x.iter().zip(&x[1..]).fold(true, |sorted, (a, b)| sorted & (a <= b))
}

/// The rows in order of `column`.
pub fn order_by(column: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..column.len()).collect();
    order.sort_by(|&a, &b| column[a].total_cmp(&column[b]));
    order
}

/// The strongest pattern along any of the first few predictors. Rounding error has none.
pub fn find(problem: &mut Problem, point: &[f64]) -> Option<Pattern> {
    problem.with_sample(2048, 1, |sample| {
        let residuals = sample.residuals(point);
        let rss = dot(&residuals, &residuals);
        let family = sample.model.spec.family;
        let along = |&column: &usize| {
            let x = sample.rows.columns[column];
            match is_sorted(x) {
                true => Pattern::new(column, &residuals, family),
                false => Pattern::new(
                    column,
                    &order_by(x).iter().map(|&row| residuals[row]).collect::<Vec<_>>(),
                    family,
                ),
            }
        };
        let columns = sample
            .model
            .predictors
            .iter()
            .take(4)
            .filter(|_| rss * sample.rows.scale > 1e-20 * sample.energy);
        columns.map(along).max_by(|a, b| a.strength.total_cmp(&b.strength))
    })
}
