//! The size of residuals that include outliers, and the precision of a robust fit.

use crate::fit::fitter::Fitter;
use crate::statistics::{coverage_factor, median};

/// The cut-off, in scales, at which the bisquare loss of normal noise averages a half.
pub const RESISTANT: f64 = 1.547_645;

/// The weighted residuals at one point.
pub struct Misses {
    pub of_row: Vec<f64>,
    weights: Vec<f64>,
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
    pub fn scale(&self) -> f64 {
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

    /// The bisquare loss, counting 1 for each row beyond the cut-off.
    pub fn loss(&self, cutoff: f64) -> f64 {
        self.of_row.iter().map(|miss| 1.0 - (1.0 - (miss / cutoff).powi(2).min(1.0)).powi(3)).sum()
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
