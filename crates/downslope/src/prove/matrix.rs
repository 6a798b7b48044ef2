//! What an enclosure of the Hessian proves. Matrices are square, and stored row by row.

use super::interval::Interval;
use crate::linalg::eigen_spectrum;

/// The gradient over a box lies in `gradient + hessian * (x - centre)`.
pub struct Linearised<'a> {
    pub centre: &'a [Interval],
    pub gradient: &'a [Interval],
    pub hessian: &'a [Interval],
}

impl Linearised<'_> {
    /// One interval Newton step (Hansen and Sengupta, 1981). It shrinks the sides in `free`,
    /// keeping every point at which their slopes vanish, and gives `None` if there is none.
    ///
    /// `Some(true)` proves that there is exactly one for each choice of the other variables.
    pub fn newton(&self, free: &[usize], sides: &mut [Interval]) -> Option<bool> {
        let (n, m) = (sides.len(), free.len());
        let middle = (0..m * m).map(|k| self.hessian[free[k / m] * n + free[k % m]].middle());
        let Some(inverse) = inverse(middle.collect(), m) else { return Some(false) };
        let mut unique = true;
        for (&i, weights) in free.iter().zip(inverse.chunks_exact(m.max(1))) {
            let combined = |entry: &dyn Fn(usize) -> Interval| -> Interval {
                let rows = free.iter().zip(weights).filter(|(_, weight)| **weight != 0.0);
                rows.map(|(&row, &weight)| Interval::point(weight) * entry(row)).sum()
            };
            let column = |j: usize| combined(&|row| self.hessian[row * n + j]);
            let others =
                (0..n).filter(|&j| j != i).map(|j| column(j) * (sides[j] - self.centre[j]));
            let (rest, pivot) = (combined(&|row| self.gradient[row]) + others.sum(), column(i));
            let reached = |pivot: Interval| match rest / pivot {
                Interval::EMPTY => Interval::EMPTY,
                step => self.centre[i] - step,
            };
            unique &= !pivot.contains(0.0) && reached(pivot).is_inside(sides[i]);
            sides[i] = match pivot {
                _ if !pivot.contains(0.0) => sides[i].meet(reached(pivot)),
                _ if rest.contains(0.0) => sides[i],
                Interval { lo, hi } => {
                    let parts = [Interval::new(lo, 0.0), Interval::new(0.0, hi)].map(reached);
                    sides[i].meet(parts[0]).hull(sides[i].meet(parts[1]))
                }
            };
            if sides[i].is_empty() {
                return None;
            }
        }
        Some(unique)
    }
}

/// A rough inverse, by Gauss-Jordan elimination. Its errors cost speed, never truth.
fn inverse(mut a: Vec<f64>, n: usize) -> Option<Vec<f64>> {
    let mut inverse: Vec<f64> = (0..n * n).map(|k| f64::from(k / n == k % n)).collect();
    for i in 0..n {
        let best = (i..n).max_by(|&p, &q| a[p * n + i].abs().total_cmp(&a[q * n + i].abs()))?;
        let pivot = a[best * n + i];
        for matrix in [&mut a, &mut inverse] {
            for j in 0..n {
                matrix.swap(i * n + j, best * n + j);
                matrix[i * n + j] /= pivot;
            }
        }
        for row in (0..n).filter(|&row| row != i) {
            let factor = a[row * n + i];
            for matrix in [&mut a, &mut inverse] {
                (0..n).for_each(|j| matrix[row * n + j] -= factor * matrix[i * n + j]);
            }
        }
    }
    inverse.iter().all(|x| x.is_finite()).then_some(inverse)
}

/// Whether every symmetric matrix in `a` is positive definite: all pivots are positive.
pub fn is_positive_definite(mut a: Vec<Interval>, n: usize) -> bool {
    for i in 0..n {
        let pivot = a[i * n + i];
        if pivot.lo <= 0.0 {
            return false;
        }
        for (row, j) in (i + 1..n).flat_map(|row| (row..n).map(move |j| (row, j))) {
            let (p, q) = (a[i * n + row], a[i * n + j]);
            a[row * n + j] = a[row * n + j] - if row == j { p.square() } else { p * q } / pivot;
        }
    }
    true
}

/// Whether every symmetric matrix in `a` curves up in one direction and down in another.
pub fn is_indefinite(a: &[Interval], n: usize) -> bool {
    let scale = |i: usize| Some(a[i * n + i].abs().lo.sqrt()).filter(|x| *x > 0.0).unwrap_or(1.0);
    let balanced: Vec<f64> =
        (0..n * n).map(|k| a[k].middle() / scale(k / n) / scale(k % n)).collect();
    if !balanced.iter().all(|entry| entry.abs() < 1e150) {
        return false;
    }
    let curvature = |(_, direction): &(f64, Vec<f64>)| -> Interval {
        let along = |i: usize| Interval::point(direction[i] / scale(i));
        (0..n * n).map(|k| along(k / n) * a[k] * along(k % n)).sum()
    };
    let spectrum = eigen_spectrum(&balanced, n);
    curvature(&spectrum[0]).lo > 0.0 && curvature(&spectrum[n - 1]).hi < 0.0
}
