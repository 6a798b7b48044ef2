//! The lowest point of a quadratic within a ball (Moré and Sorensen, 1983).

use crate::linalg::{add_scaled, cholesky, dot, norm, solve_upper, solve_upper_transposed};

/// The quadratic `gᵀp + ½pᵀHp`, with room to solve it.
#[derive(Default)]
pub struct Quadratic {
    pub hessian: Vec<f64>,
    pub gradient: Vec<f64>,
    /// The last solution.
    pub step: Vec<f64>,
    factor: Vec<f64>,
    work: Vec<f64>,
}

impl Quadratic {
    /// Factors the Hessian, its diagonal changed by `raise`, and solves for the step.
    fn solve(&mut self, raise: impl Fn(f64) -> f64) -> bool {
        let n = self.gradient.len();
        self.factor.clone_from(&self.hessian);
        self.factor.iter_mut().step_by(n + 1).for_each(|entry| *entry = raise(*entry));
        if !cholesky(&mut self.factor, n) {
            return false;
        }
        self.step.clear();
        self.step.extend(self.gradient.iter().map(|slope| -slope));
        solve_upper_transposed(&self.factor, n, &mut self.step);
        solve_upper(&self.factor, n, &mut self.step);
        true
    }

    /// Finds Newton's step, if the quadratic is convex.
    pub fn newton_step(&mut self) -> bool {
        let stride = self.gradient.len() + 1;
        if self.solve(|entry| entry) {
            let mut pivots = self.factor.iter().zip(&self.hessian).step_by(stride);
            if pivots.all(|(pivot, entry)| pivot * pivot > 1e-10 * entry) {
                return true;
            }
        }
        // A hair of damping lets a valley of equal minima pass as convex.
        [1e-14, 1e-12].iter().any(|hair| self.solve(|entry| entry * (1.0 + hair)))
    }

    /// Finds the lowest point, and returns whether that lies inside the ball, as Newton's step.
    pub fn minimise(&mut self, radius: f64) -> bool {
        let n = self.gradient.len();
        let convex = self.newton_step();
        if convex && norm(&self.step) <= radius {
            return true;
        }
        let pull = norm(&self.gradient) / radius;
        let row_sums = self.hessian.chunks_exact(n).map(|row| row.iter().map(|h| h.abs()).sum());
        let mut high = pull + 1.01 * row_sums.fold(0.0, f64::max);
        let mut low =
            self.hessian.iter().step_by(n + 1).fold(0.0, |low: f64, entry| low.max(-entry));
        let (mut damping, mut solved) = (0.0, convex);
        for _ in 0..60 {
            let mut next = f64::NAN;
            if solved {
                let length = norm(&self.step);
                if (length - radius).abs() <= 0.1 * radius {
                    return false;
                }
                *(if length > radius { &mut low } else { &mut high }) = damping;
                self.work.clone_from(&self.step);
                solve_upper_transposed(&self.factor, n, &mut self.work);
                next = damping + (length / norm(&self.work)).powi(2) * (length - radius) / radius;
            } else {
                low = low.max(damping);
            }
            if high - low <= 0.02 * high {
                break;
            }
            damping =
                if low < next && next < high { next } else { (low * high).sqrt().max(1e-3 * high) };
            solved = self.solve(|entry| entry + damping);
        }
        if self.solve(|entry| entry + high) {
            self.extend_to(radius);
        } else {
            self.step.clear();
            self.step.extend(self.gradient.iter().map(|slope| -slope / pull));
        }
        false
    }

    /// Lengthens a short step along the direction that curves down most, if there is one.
    fn extend_to(&mut self, radius: f64) {
        let n = self.gradient.len();
        let direction = &mut self.work;
        direction.clear();
        direction.extend((0..n).map(|i| 1.0 / (i as f64 + 1.7)));
        for _ in 0..3 {
            solve_upper_transposed(&self.factor, n, direction);
            solve_upper(&self.factor, n, direction);
            let length = norm(direction);
            direction.iter_mut().for_each(|entry| *entry /= length);
        }
        let rows = self.hessian.chunks_exact(n).zip(&*direction);
        if rows.map(|(row, entry)| entry * dot(row, direction)).sum::<f64>() < -1e-10 {
            let along = dot(&self.step, direction) / radius;
            let spare = (1.0 - (norm(&self.step) / radius).powi(2)).max(0.0);
            let distance = (along * along + spare).sqrt().copysign(along) - along;
            add_scaled(&mut self.step, radius * distance, direction);
        }
    }
}
