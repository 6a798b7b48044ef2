//! Fits that outliers cannot pull, with a scale of their own.
//!
//! The answer is a point and a scale that agree: the point minimises Tukey's bisquare loss at 4.685
//! scales, which keeps 95% of the precision of least squares, and the scale is the M-estimate of
//! its residuals that half of the rows cannot spoil (Yohai, 1987). There may be several such
//! pairs, so several starts are tried.

use fastrand::Rng;

use super::misses::{Misses, RESISTANT};
use crate::fit::fitter::{Ending, Fitter};
use crate::fit::pattern::order_by;
use crate::linalg::norm;
use crate::solve::{Driver, Stop};
use crate::statistics::median;

/// The cut-off of the fit, in scales.
const EFFICIENT: f64 = 4.685;

pub fn solve(fitter: &mut dyn Fitter, always_search: bool, driver: &mut Driver) -> Ending {
    let weights = fitter.rough_factors();
    let plain = fitter.least_squares(&weights, None, always_search, driver);
    if plain.is_hopeless() {
        return plain;
    }
    let [_, responses, _] = fitter.sides(&plain.values);
    let mut best = settle(fitter, plain.values, Start::Pulled, driver);
    let mut tried = vec![weights.clone()];
    for turn in 0..5 {
        let factors = match turn {
            _ if best.stop == Stop::Interrupted => break,
            1 => smooth_rows(fitter, &responses, &weights, 3),
            2 => smooth_rows(fitter, &responses, &weights, 8),
            4 => {
                let working = fitter.working_factors(&best.values, best.tuning);
                Some(
                    working
                        .iter()
                        .zip(&weights)
                        .map(|(&factor, &weight)| if factor < 0.1 * weight { 0.0 } else { weight })
                        .collect(),
                )
            }
            _ => None,
        };
        let start = match (turn, factors.filter(|factors| !tried.contains(factors))) {
            (0, _) => fitter.start(),
            (3, _) => from_few_rows(fitter, &best.values, &weights, driver),
            (_, factors) => factors.map(|factors| {
                let ending = fitter.least_squares(&factors, None, always_search, driver);
                tried.push(factors);
                ending.values
            }),
        };
        if let Some(other) = start.map(|start| settle(fitter, start, Start::Clean, driver))
            && (other.stop == Stop::Interrupted || is_better(fitter, &other, &best))
        {
            best = other;
        }
    }
    best
}

/// Carries an ending on a sample over to all the rows.
pub fn finish(fitter: &mut dyn Fitter, rough: Ending, driver: &mut Driver) -> Ending {
    if rough.is_hopeless() { rough } else { settle(fitter, rough.values, Start::Clean, driver) }
}

/// A slightly smaller scale can always be had by disowning good rows. So between like scales it is
/// the loss at the larger one that decides.
fn is_better(fitter: &dyn Fitter, other: &Ending, best: &Ending) -> bool {
    let loss =
        |ending: &Ending| Misses::at(fitter, &ending.values).loss(other.tuning.max(best.tuning));
    match other.tuning / best.tuning {
        0.6..1.6 => loss(other) + if other.sound && !best.sound { -0.1 } else { 1e-3 } < loss(best),
        ratio => ratio < 1.0,
    }
}

#[derive(PartialEq)]
enum Start {
    /// Outliers may have pulled it away from good rows, so the cut-off comes down by halves.
    Pulled,
    Clean,
}

fn settle(fitter: &mut dyn Fitter, values: Vec<f64>, start: Start, driver: &mut Driver) -> Ending {
    let mut ending = Ending::undefined(values);
    for _ in 0..200 {
        let misses = Misses::at(fitter, &ending.values);
        let wanted = EFFICIENT * misses.scale();
        if !wanted.is_finite() || (wanted / ending.tuning - 1.0).abs() < 1e-7 {
            break;
        }
        let inside =
            misses.of_row.iter().map(|miss| miss.abs()).filter(|&size| size < ending.tuning);
        let gradual = (2.0 * inside.fold(0.0, f64::max)).min(ending.tuning / 2.0);
        let cutoff = if start == Start::Pulled { wanted.max(gradual) } else { wanted };
        ending = fitter.descend(&ending.values, cutoff, driver);
        if matches!(ending.stop, Stop::Interrupted | Stop::Undefined) {
            break;
        }
    }
    ending
}

/// Weights without the rows that stand out from the median of their neighbours, `reach` on each side.
/// This needs no model. Outliers that crowd together may pass once, so it is done twice.
fn smooth_rows(
    fitter: &dyn Fitter,
    responses: &[f64],
    weights: &[f64],
    reach: usize,
) -> Option<Vec<f64>> {
    let &[predictor] = &fitter.model().predictors[..] else { return None };
    let mut smooth = vec![0.0; weights.len()];
    for group in fitter.groups() {
        let mut order = order_by(&fitter.rows().columns[predictor][group.clone()]);
        order.iter_mut().for_each(|row| *row += group.start);
        for _ in 0..2 {
            let jump = |(place, &row): (usize, &usize)| {
                let near = &order[place.saturating_sub(reach)..order.len().min(place + reach + 1)];
                let mut near: Vec<f64> = near.iter().map(|&row| responses[row]).collect();
                let middle = median(&mut near);
                near.iter_mut().for_each(|response| *response = (*response - middle).abs());
                (responses[row] - middle).abs() / median(&mut near)
            };
            let mut jumps = order.iter().enumerate().map(jump).collect::<Vec<_>>().into_iter();
            order.retain(|_| !(jumps.next() > Some(5.0)));
        }
        order.into_iter().for_each(|row| smooth[row] = weights[row]);
    }
    (smooth.iter().filter(|&&weight| weight > 0.0).count() > fitter.size()).then_some(smooth)
}

/// The best of many fits to a few random rows. Only this can unmask outliers far out along a
/// predictor, which pull the curve right through themselves (Rousseeuw and Leroy, 1987).
fn from_few_rows(
    fitter: &mut dyn Fitter,
    near: &[f64],
    weights: &[f64],
    driver: &mut Driver,
) -> Option<Vec<f64>> {
    const WORK: usize = 4_000_000;
    let (size, rows, mut rng) = (fitter.size(), weights.len(), Rng::with_seed(0));
    let tries =
        if fitter.groups().len() == 1 && rows > size + 2 { (WORK / rows).clamp(20, 60) } else { 0 };
    let mut best = (f64::INFINITY, None);
    for turn in 0..tries {
        let mut few = vec![0.0; rows];
        for row in rng.choose_multiple(0..rows, size + turn % 3) {
            few[row] = weights[row];
        }
        if norm(&few) == 0.0 {
            continue;
        }
        let mut values = fitter.least_squares(&few, Some(near), false, driver).values;
        let mut scale = Misses::at(fitter, &values).scale();
        if scale < 2.0 * best.0 {
            let factors = fitter.working_factors(&values, RESISTANT * scale);
            values = fitter.least_squares(&factors, Some(&values), false, driver).values;
            scale = Misses::at(fitter, &values).scale();
        }
        if scale < best.0 {
            best = (scale, Some(values));
        }
    }
    best.1
}
