//! Fits that outliers cannot pull, with a scale of their own.
//!
//! The answer is a point and a scale that agree: the point minimises Tukey's bisquare loss at 4.685
//! scales, which keeps 95% of the precision of least squares, and the scale is the M-estimate of
//! its residuals that half of the rows cannot spoil (Yohai, 1987). There may be several such
//! pairs, so several starts are tried.

use fastrand::Rng;

use crate::fit::fitter::{Ending, Fitter};
use crate::fit::pattern::order_by;
use crate::linalg::norm;
use crate::solve::{Driver, Stop};
use crate::statistics::{coverage_factor, median};

/// The cut-offs, in scales, of the fit and of the scale itself.
const EFFICIENT: f64 = 4.685;
const RESISTANT: f64 = 1.547_645;

/// The weighted residuals at one point.
pub struct Misses {
    pub of_row: Vec<f64>,
    pub weights: Vec<f64>,
    /// The rows with any weight, less the parameters.
    dof: usize,
    /// Any scatter below this is rounding error.
    rounding: f64,
}

impl Misses {
    pub fn at(fitter: &dyn Fitter, values: &[f64]) -> Misses {
        let [mut of_row, mut sizes, weights] = fitter.sides(values);
        for ((miss, response), weight) in of_row.iter_mut().zip(&mut sizes).zip(&weights) {
            (*miss, *response) = ((*response - *miss) * weight, (*response * weight).abs());
        }
        sizes.retain(|&size| size > 0.0);
        let dof =
            weights.iter().filter(|&&weight| weight > 0.0).count().saturating_sub(fitter.size());
        Misses { of_row, weights, dof, rounding: (1e-11 * median(&mut sizes)).max(1e-150) }
    }

    /// The scale at which the bisquare losses, each at most 1, add up to half the degrees of freedom.
    fn scale(&self) -> f64 {
        if !self.of_row.iter().all(|miss| miss.is_finite()) {
            return f64::INFINITY;
        }
        let mut sizes: Vec<f64> =
            self.of_row.iter().map(|miss| miss.abs()).filter(|&size| size > 0.0).collect();
        let (mut scale, wanted) =
            (median(&mut sizes).max(self.rounding), self.dof.max(1) as f64 / 2.0);
        for _ in 0..200 {
            let (mut total, mut slope) = (0.0, 0.0);
            for size in &sizes {
                let v = (size / (RESISTANT * scale)).powi(2).min(1.0);
                total += 1.0 - (1.0 - v).powi(3);
                slope += 6.0 * v * (1.0 - v).powi(2);
            }
            // Newton's step in the logarithm, held back where few rows set the slope.
            let step = ((total - wanted) / slope.max(0.1 * wanted)).clamp(-0.5, 0.5);
            scale *= step.exp();
            if step.abs() < 1e-10 || scale < self.rounding {
                break;
            }
        }
        scale.max(self.rounding)
    }

    /// How precise the fit with this cut-off is, by Huber's formula on the rows that have any say.
    pub fn precision(&self, cutoff: f64) -> Precision {
        let (mut kept, mut pulls, mut slopes, mut squared_slopes, mut weights) =
            (0, 0.0, 0.0, 0.0, 0.0);
        let mut given = 0;
        for (&miss, _) in self.of_row.iter().zip(&self.weights).filter(|(_, weight)| **weight > 0.0)
        {
            given += 1;
            let v = (miss / cutoff).powi(2);
            if v < 1.0 {
                let (weight, slope) = ((1.0 - v).powi(2), (1.0 - v) * (1.0 - 5.0 * v));
                kept += 1;
                pulls += (miss * weight).powi(2);
                (slopes, squared_slopes, weights) =
                    (slopes + slope, squared_slopes + slope * slope, weights + weight);
            }
        }
        let (count, dof) = (kept as f64, self.dof.saturating_sub(given - kept));
        let (slope, weight) = (slopes / count, weights / count);
        let correction =
            1.0 + (1.0 - dof as f64 / count) * (squared_slopes / count / (slope * slope) - 1.0);
        let deviation = if dof == 0 {
            f64::NAN
        } else {
            correction * (pulls / dof as f64 * weight).sqrt() / slope
        };
        // Normal noise passes this on some row in about one fit of fifty.
        let limit = (deviation * coverage_factor(1.0 - 0.02 / count, Some(dof)))
            .min(cutoff)
            .max(self.rounding);
        let outliers =
            (0..self.of_row.len()).filter(|&row| self.of_row[row].abs() >= limit).collect();
        Precision {
            deviation,
            rise: deviation.powi(2) * slope / weight,
            ignored: given - kept,
            outliers,
        }
    }
}

pub struct Precision {
    pub deviation: f64,
    /// How much the loss rises one standard error from its minimum.
    pub rise: f64,
    /// The number of rows beyond the cut-off.
    pub ignored: usize,
    pub outliers: Vec<usize>,
}

pub fn solve(fitter: &mut dyn Fitter, always_search: bool, driver: &mut Driver) -> Ending {
    let weights = fitter.rough_factors();
    let plain = fitter.least_squares(&weights, None, always_search, driver);
    if plain.is_hopeless() {
        return plain;
    }
    let mut best = settle(fitter, plain.values, Start::Pulled, driver);
    for turn in 0..4 {
        if best.stop == Stop::Interrupted {
            break;
        }
        let mut search = |fitter: &mut dyn Fitter, factors: Option<Vec<f64>>| {
            Some(fitter.least_squares(&factors?, None, always_search, driver).values)
        };
        let start = match turn {
            0 => fitter.start(),
            1 => {
                let smooth = smooth_rows(fitter, &best.values, &weights);
                search(fitter, smooth)
            }
            2 => from_few_rows(fitter, &best.values, &weights, driver),
            _ => {
                let factors = fitter.working_factors(&best.values, best.tuning);
                let any_dropped =
                    factors.iter().zip(&weights).any(|(factor, weight)| *factor < 0.1 * weight);
                search(fitter, any_dropped.then_some(factors))
            }
        };
        let Some(start) = start else { continue };
        let other = settle(fitter, start, Start::Clean, driver);
        // A slightly smaller scale can always be had by disowning good rows.
        let gain = if other.sound == best.sound {
            0.8
        } else if other.sound {
            1.05
        } else {
            0.5
        };
        if other.tuning < gain * best.tuning || other.stop == Stop::Interrupted {
            best = other;
        }
    }
    best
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

/// Weights without the rows that stand out from their neighbours, whatever the model is.
fn smooth_rows(fitter: &dyn Fitter, values: &[f64], weights: &[f64]) -> Option<Vec<f64>> {
    const REACH: usize = 3;
    let [_, responses, _] = fitter.sides(values);
    let &[predictor] = &fitter.model().predictors[..] else { return None };
    let mut jumps = vec![0.0; responses.len()];
    for group in fitter.groups() {
        let order = order_by(&fitter.rows().columns[predictor][group.clone()]);
        for (place, &row) in order.iter().enumerate() {
            let near = &order[place.saturating_sub(REACH)..order.len().min(place + REACH + 1)];
            let mut near: Vec<f64> = near.iter().map(|&row| responses[group.start + row]).collect();
            let (row, middle) = (group.start + row, median(&mut near));
            near.iter_mut().for_each(|response| *response = (*response - middle).abs());
            jumps[row] = (responses[row] - middle).abs() / median(&mut near);
        }
    }
    let smooth: Vec<f64> = weights
        .iter()
        .zip(&jumps)
        .map(|(&weight, &jump)| if jump > 6.0 { 0.0 } else { weight })
        .collect();
    (smooth != weights && smooth.iter().filter(|&&weight| weight > 0.0).count() > fitter.size())
        .then_some(smooth)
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
