//! The last few steps of L-BFGS, and the inverse Hessian that they imply.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::Spot;

const MEMORY: usize = 7;

/// One past step, and the change in the gradient over it.
#[derive(Default)]
pub struct Pair {
    pub step: Vec<f64>,
    change: Vec<f64>,
    /// One over their dot product.
    inverse: f64,
}

#[derive(Default)]
pub struct History {
    /// Newest first. Only the first `used` count; the others are kept for their memory.
    pairs: [Pair; MEMORY],
    used: usize,
    /// Before any pair, the inverse Hessian is `gain` times this diagonal, or the identity if empty.
    pub metric: Vec<f64>,
    gain: f64,
}

impl History {
    pub fn is_empty(&self) -> bool {
        self.used == 0
    }

    pub fn clear(&mut self) {
        self.used = 0;
    }

    /// Learns from a move, unless the ground curved down along it. Returns the step.
    pub fn learn(&mut self, from: &Spot, to: &Spot) -> &[f64] {
        let [.., pair] = &mut self.pairs;
        subtract(&mut pair.step, &to.point, &from.point);
        subtract(&mut pair.change, &to.gradient, &from.gradient);
        let squares = if self.metric.is_empty() {
            wide_dot(&pair.change, &pair.change)
        } else {
            pair.change
                .iter()
                .zip(&self.metric)
                .map(|(change, metric)| change * metric * change)
                .sum()
        };
        let curvature = wide_dot(&pair.step, &pair.change);
        pair.inverse = 1.0 / curvature;
        if !(curvature > 0.0 && pair.inverse.is_finite() && (curvature / squares).is_normal()) {
            self.used = self.used.min(MEMORY - 1);
            return &self.pairs[MEMORY - 1].step;
        }
        self.gain = curvature / squares;
        self.used = MEMORY.min(self.used + 1);
        self.pairs.rotate_right(1);
        &self.pairs[0].step
    }

    /// Sets `direction` to minus the inverse Hessian times the gradient.
    pub fn aim(&self, here: &Spot, direction: &mut [f64]) {
        direction.iter_mut().zip(&here.gradient).for_each(|(entry, slope)| *entry = -slope);
        if self.is_empty() {
            self.weigh(direction);
            let largest =
                |values: &[f64]| values.iter().fold(0.0, |most: f64, x| most.max(x.abs()));
            let size = Some(0.1 * largest(&here.point)).filter(|size| *size > 0.0);
            let gain = (size.unwrap_or(1.0) / largest(direction)).min(1e300);
            return direction.iter_mut().for_each(|entry| *entry *= gain);
        }
        dispatch!(Level::new(), simd => self.two_loops(simd, direction));
    }

    #[inline(always)]
    fn weigh(&self, direction: &mut [f64]) {
        direction.iter_mut().zip(&self.metric).for_each(|(entry, metric)| *entry *= metric);
    }

    /// Each pass over the direction also takes the dot product that the next pass needs.
    #[inline(always)]
    fn two_loops(&self, simd: impl Simd, direction: &mut [f64]) {
        let pairs = &self.pairs[..self.used];
        let mut weights = [0.0; MEMORY];
        let mut product = dot(simd, &pairs[0].step, direction);
        for (k, pair) in pairs.iter().enumerate() {
            weights[k] = pair.inverse * product;
            let (scale, next) = match pairs.get(k + 1) {
                Some(older) => (1.0, &older.step),
                None => (self.gain, &pair.change),
            };
            product = pass(simd, direction, [scale, -scale * weights[k]], &pair.change, next);
        }
        if !self.metric.is_empty() {
            self.weigh(direction);
            product = dot(simd, &pairs[self.used - 1].change, direction);
        }
        for (k, pair) in pairs.iter().enumerate().rev() {
            let next = if k > 0 { &pairs[k - 1].change } else { &pair.step };
            product =
                pass(simd, direction, [1.0, weights[k] - pair.inverse * product], &pair.step, next);
        }
    }
}

fn subtract(difference: &mut Vec<f64>, a: &[f64], b: &[f64]) {
    difference.clear();
    dispatch!(Level::new(), _ => difference.extend(a.iter().zip(b).map(|(a, b)| a - b)));
}

/// A dot product in the widest registers that the processor has.
pub fn wide_dot(a: &[f64], b: &[f64]) -> f64 {
    dispatch!(Level::new(), simd => dot(simd, a, b))
}

#[inline(always)]
fn dot<S: Simd>(simd: S, a: &[f64], b: &[f64]) -> f64 {
    let ((a8, a_rest), (b8, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = f64x8::splat(simd, 0.0);
    for (a, b) in a8.iter().zip(b8) {
        sums += f64x8::from_slice(simd, a) * f64x8::from_slice(simd, b);
    }
    total(sums) + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// Sets `y` to `keep * y + add * x`, and returns its dot product with `next`.
#[inline(always)]
fn pass<S: Simd>(simd: S, y: &mut [f64], [keep, add]: [f64; 2], x: &[f64], next: &[f64]) -> f64 {
    let (y8, y_rest) = y.as_chunks_mut::<8>();
    let ((x8, x_rest), (next8, next_rest)) = (x.as_chunks::<8>(), next.as_chunks::<8>());
    let mut sums = f64x8::splat(simd, 0.0);
    for ((y, x), next) in y8.iter_mut().zip(x8).zip(next8) {
        let new = f64x8::from_slice(simd, y) * keep + f64x8::from_slice(simd, x) * add;
        new.store_slice(y);
        sums += new * f64x8::from_slice(simd, next);
    }
    let mut rest = 0.0;
    for ((y, x), next) in y_rest.iter_mut().zip(x_rest).zip(next_rest) {
        *y = keep * *y + add * x;
        rest += *y * next;
    }
    total(sums) + rest
}

#[inline(always)]
fn total<S: Simd>(sums: f64x8<S>) -> f64 {
    let [a, b, c, d, e, f, g, h] = sums.into();
    ((a + e) + (c + g)) + ((b + f) + (d + h))
}
