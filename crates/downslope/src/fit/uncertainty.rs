//! Standard errors and correlations, from the undamped factor with its columns scaled.

use super::problem::Solution;
use crate::linalg::{norm, singular_spectrum};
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
    /// The directions in which they can move with no effect.
    pub idle: Vec<Vec<f64>>,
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
            idle: Vec::new(),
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
        for (_, vector) in &spectrum[kept..] {
            let part = |i: usize| match factor.norms[i] {
                _ if !self.unidentifiable.contains(&i) || vector[i].abs() < 1e-3 * blur => 0.0,
                0.0 => vector[i],
                norm => vector[i] / norm,
            };
            let direction: Vec<f64> = (0..size).map(part).collect();
            self.idle.extend(direction.iter().any(|&part| part != 0.0).then_some(direction));
        }
        self.rank = kept + (0..size).filter(|&i| held(i)).count();
    }

    /// How far parameter `i` moves along each independent direction of the noise, were the
    /// residuals' deviation 1. Their products add up to the covariances.
    #[inline]
    pub fn loadings(&self, i: usize, norm: f64) -> impl Iterator<Item = f64> {
        let (size, scale) = (self.errors.len(), if norm > 0.0 { 1.0 / norm } else { 0.0 });
        self.rows[i * size..][..size].iter().map(move |entry| entry * scale)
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
