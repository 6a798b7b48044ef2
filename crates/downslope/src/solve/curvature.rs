//! Second derivatives: where they come from, and what they say of a point.

use super::{Bounds, Objective, Spot};
use crate::linalg::{cholesky, dot, solve_upper_transposed};

/// Fills `hessian` from differences of the gradient. `sizes` are the variables' magnitudes.
pub fn by_differences(
    objective: &mut dyn Objective,
    bounds: &Bounds,
    here: &Spot,
    sizes: &[f64],
    scratch: &mut Spot,
    hessian: &mut [f64],
) {
    let n = here.point.len();
    let Spot { point, gradient, .. } = scratch;
    point.copy_from_slice(&here.point);
    let unreleased;
    let base = if bounds.is_none() {
        &here.gradient
    } else {
        objective.value_and_gradient(point, gradient);
        unreleased = gradient.clone();
        &unreleased
    };
    for (i, row) in hessian.chunks_exact_mut(n.max(1)).enumerate() {
        let (x, (low, high)) = (here.point[i], bounds.range(i));
        let size = x.abs().max(1e-2 * sizes[i]);
        let step = 1e-7 * if size > 0.0 { size } else { 1.0 };
        row.fill(0.0);
        for moved in [x + step, x - step].into_iter().filter(|moved| (low..=high).contains(moved)) {
            point[i] = moved;
            if objective.value_and_gradient(point, gradient).is_finite() {
                for ((entry, after), before) in row.iter_mut().zip(&*gradient).zip(base) {
                    *entry = (after - before) / (moved - x);
                }
                break;
            }
        }
        point[i] = x;
    }
    for (i, j) in (0..n).flat_map(|i| (0..i).map(move |j| (i, j))) {
        let mean = 0.5 * (hessian[i * n + j] + hessian[j * n + i]);
        (hessian[i * n + j], hessian[j * n + i]) = (mean, mean);
    }
}

/// Whether the slopes are so small beside the curvature that only rounding keeps them from zero.
pub fn is_level(here: &Spot, hessian: &[f64], noise: f64) -> bool {
    let n = here.point.len();
    let curvature = |i: usize| hessian[i * n + i].abs();
    let rounding: f64 =
        (0..n).map(|i| curvature(i) * (32.0 * f64::EPSILON * here.point[i]).powi(2)).sum();
    let sloped: Vec<usize> = (0..n).filter(|&i| here.gradient[i] != 0.0).collect();
    let entry = |i: usize, j: usize| hessian[i * n + j] * if i == j { 1.0 + 1e-10 } else { 1.0 };
    let mut factor: Vec<f64> =
        sloped.iter().flat_map(|&i| sloped.iter().map(move |&j| entry(i, j))).collect();
    let mut slopes: Vec<f64> = sloped.iter().map(|&i| here.gradient[i]).collect();
    if cholesky(&mut factor, sloped.len()) {
        solve_upper_transposed(&factor, sloped.len(), &mut slopes);
    } else {
        slopes.iter_mut().zip(&sloped).for_each(|(slope, &i)| *slope /= curvature(i).sqrt());
    }
    // This is twice the fall that Newton's step promises.
    dot(&slopes, &slopes) <= rounding + noise.max(here.resolution())
}
