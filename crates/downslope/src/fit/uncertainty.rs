//! Standard errors and correlations, from the undamped factor with its columns scaled.

use super::problem::Solution;
use crate::linalg::{dot, norm, singular_spectrum};
use crate::solve::least_squares::normal::{self, Few, unrolled};
use crate::solve::least_squares::{DEPENDENT, Factor};

pub struct Uncertainty {
    /// For each parameter, a row whose products with the others are the scaled covariances.
    rows: Vec<f64>,
    /// The length of each of those rows.
    lengths: Few,
    /// Each standard error, were the residuals' deviation 1. NaN for a parameter that has none.
    pub errors: Few,
    /// The parameters that the data cannot tell apart, or that have no effect.
    pub unidentifiable: Vec<usize>,
    /// The number of independent directions that were fitted.
    pub rank: usize,
    /// The most that other parameters multiply any one's standard error.
    pub inflation: f64,
}

impl Uncertainty {
    /// Parameters that are `held` count as known.
    pub fn new(factor: &Factor, held: impl Fn(usize) -> bool) -> Uncertainty {
        let size = factor.size();
        let mut this = Uncertainty {
            rows: vec![f64::NAN; size * size],
            lengths: Few::new(),
            errors: Few::new(),
            unidentifiable: Vec::new(),
            rank: size,
            inflation: 0.0,
        };
        unrolled(
            size,
            #[inline(always)]
            |size| {
                let (triangle, rows) =
                    (&factor.triangle[..(size + 1) * (size + 1)], &mut this.rows[..size * size]);
                normal::invert(triangle, &factor.norms[..size], rows);
                this.lengths.extend((0..size).map(|i| norm(&rows[i * size..][..size])));
            },
        );
        if (0..size).any(|i| held(i) || !(this.lengths[i] * DEPENDENT < 0.1)) {
            this.decompose(factor, &held);
        }
        for i in 0..size {
            let length = if held(i) || this.unidentifiable.contains(&i) {
                f64::NAN
            } else {
                this.lengths[i]
            };
            this.inflation = this.inflation.max(length);
            this.errors.push(length / factor.norms[i]);
        }
        this
    }

    /// The pseudo-inverse. A parameter with a part in its null space has no error of its own.
    fn decompose(&mut self, factor: &Factor, held: impl Fn(usize) -> bool) {
        let size = factor.size();
        let entry = |i: usize, j: usize| {
            if held(j) || factor.norms[j] == 0.0 { 0.0 } else { factor.row(i)[j] / factor.norms[j] }
        };
        let spectrum = singular_spectrum(
            (0..size).map(|j| (0..size).map(|i| entry(i, j)).collect()).collect(),
        );
        let kept = spectrum.iter().take_while(|(value, _)| *value > DEPENDENT).count();
        // A null vector is uncertain by the rounding error over the gap to the next value.
        let blur =
            spectrum[..kept].last().map_or(0.0, |(least, _)| 1e-14 / least).clamp(1e-9, 1e-2);
        for i in 0..size {
            for (k, (value, vector)) in spectrum.iter().enumerate() {
                self.rows[i * size + k] = if k < kept { vector[i] / value } else { 0.0 };
            }
            self.lengths[i] = norm(&self.rows[i * size..][..size]);
            if !held(i) && spectrum[kept..].iter().any(|(_, vector)| vector[i].abs() > blur) {
                self.unidentifiable.push(i);
            }
        }
        self.rank = kept + (0..size).filter(|&i| held(i)).count();
    }

    /// Calls `set` with each pair of parameters that have errors, and their correlation.
    pub fn correlations(&self, mut set: impl FnMut(usize, usize, f64)) {
        let size = self.errors.len();
        let (row, has_error) =
            (|i: usize| &self.rows[i * size..][..size], |&i: &usize| !self.errors[i].is_nan());
        for i in (0..size).filter(has_error) {
            set(i, i, 1.0);
            for j in (0..i).filter(has_error) {
                set(
                    i,
                    j,
                    (dot(row(i), row(j)) / (self.lengths[i] * self.lengths[j])).clamp(-1.0, 1.0),
                );
            }
        }
    }
}

/// Whether a fit to this many rows pins down every parameter, unless that is as good as zero.
pub fn is_sharp(solution: &Solution, rows: usize) -> bool {
    let (factor, uncertainty) = (&solution.factor, Uncertainty::new(&solution.factor, |_| false));
    let noise = (factor.rss / rows as f64).sqrt();
    let strongest = solution
        .point
        .iter()
        .zip(&factor.norms)
        .map(|(x, norm)| (x * norm).abs())
        .fold(0.0, f64::max);
    let is_felt =
        |i: usize| solution.point[i].abs() * factor.norms[i] > 1e-3 * noise.min(1e-6 * strongest);
    uncertainty.unidentifiable.is_empty() && (0..factor.size()).all(is_felt)
}

/// How many standard errors either side of an estimate hold 95% of the probability: Student's
/// quantile for these degrees of freedom, or the normal one where the noise is known.
pub fn coverage_factor(dof: Option<usize>) -> f64 {
    const NORMAL: f64 = 1.959963984540054;
    let Some(dof) = dof.map(|dof| dof as f64) else { return NORMAL };
    let z = NORMAL;
    // The Cornish-Fisher series is exact to rounding for many degrees, and else starts Newton's method.
    let terms = [z, (z.powi(3) + z) / 4.0, (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / 96.0];
    let mut t = terms.iter().rev().fold(0.0, |sum, term| sum / dof + term);
    if dof == 0.0 || dof > 1e4 {
        return if dof == 0.0 { f64::NAN } else { t };
    }
    let height = (pxfm::f_lgamma((dof + 1.0) / 2.0) - pxfm::f_lgamma(dof / 2.0)).exp()
        / (dof * std::f64::consts::PI).sqrt();
    for _ in 0..20 {
        let share = dof / (dof + t * t);
        let step = (pxfm::f_betainc_reg(dof / 2.0, 0.5, share) - 0.05)
            / (2.0 * height * share.powf((dof + 1.0) / 2.0));
        t += step;
        if step.abs() < 1e-7 * t {
            break;
        }
    }
    t
}

#[cfg(test)]
mod tests {
    #[test]
    fn coverage_factors_match_the_tables() {
        let known = [
            (1, 12.7062047362),
            (2, 4.3026527297),
            (12, 2.1788128297),
            (1000, 1.9623390808),
            (100_000, 1.9599877075),
        ];
        for (dof, want) in known {
            assert!((super::coverage_factor(Some(dof)) - want).abs() < 1e-9, "{dof}");
        }
    }
}
