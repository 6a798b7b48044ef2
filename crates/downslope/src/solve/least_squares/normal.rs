//! The small solves of a Gauss-Newton step, for one problem or for one in each lane.
//!
//! A matrix here is square and row-major. Its last column belongs to the residual.

use std::ops::{Add, Div, Mul, Sub};

use downslope_kernel::Lanes;
use smallvec::SmallVec;

/// A squared pivot below this share of its diagonal entry means that the normal matrix has lost
/// too many digits, and that the rows must be factored directly.
pub const LEAST_PIVOT: f64 = 1e-7;

/// One entry for each parameter, with no allocation while they are few.
pub type Few<T = f64> = SmallVec<[T; 8]>;

/// Runs `work` with `size` as a constant if it is small, so that the loops inlined into it unroll.
#[inline(always)]
pub fn unrolled<T>(size: usize, mut work: impl FnMut(usize) -> T) -> T {
    match size {
        1 => work(1),
        2 => work(2),
        3 => work(3),
        4 => work(4),
        5 => work(5),
        6 => work(6),
        7 => work(7),
        8 => work(8),
        _ => work(size),
    }
}

pub trait Real:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn splat(value: f64) -> Self;

    fn zip(self, other: Self, f: impl Fn(f64, f64) -> f64) -> Self;

    #[inline(always)]
    fn root(self) -> Self {
        self.zip(self, |x, _| x.sqrt())
    }

    /// The larger, or NaN if either is.
    #[inline(always)]
    fn larger(self, other: Self) -> Self {
        self.zip(other, |a, b| if (a > b) | a.is_nan() { a } else { b })
    }
}

impl Real for f64 {
    #[inline(always)]
    fn splat(value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn zip(self, other: f64, f: impl Fn(f64, f64) -> f64) -> f64 {
        f(self, other)
    }
}

impl Real for Lanes {
    #[inline(always)]
    fn splat(value: f64) -> Lanes {
        Lanes::splat(value)
    }

    #[inline(always)]
    fn zip(self, other: Lanes, f: impl Fn(f64, f64) -> f64) -> Lanes {
        Lanes::zip(self, other, f)
    }
}

/// Turns the upper triangle of `[J r]ᵀ[J r]` into that of its Cholesky factor, but for the last
/// entry, and sets `norms` to the lengths of the columns of `J`.
///
/// Returns the greatest ratio of a diagonal entry to its squared pivot: NaN on failure.
#[inline(always)]
pub fn factorise<T: Real>(matrix: &mut [T], norms: &mut [T]) -> T {
    let (size, stride) = (norms.len(), norms.len() + 1);
    for (i, norm) in norms.iter_mut().enumerate() {
        // Squares this small have lost digits to underflow.
        *norm = matrix[i * stride + i]
            .zip(T::splat(1e-280), |x, least| if x > least { x.sqrt() } else { f64::NAN });
    }
    let mut worst = T::splat(1.0);
    for (i, &norm) in norms.iter().enumerate() {
        let (row, below) = matrix[i * stride..].split_at_mut(stride);
        // The next pivot waits for this division alone, and not for the square root too.
        let inverse = T::splat(1.0) / row[i];
        for j in i + 1..size {
            let (later, share) = (&mut below[(j - i - 1) * stride..][j..stride], row[j] * inverse);
            for (entry, &above) in later.iter_mut().zip(&row[j..]) {
                *entry = *entry - share * above;
            }
        }
        let scale = inverse.root();
        worst = worst.larger(norm * scale * norm * scale);
        for entry in &mut row[i..] {
            *entry = *entry * scale;
        }
    }
    worst
}

/// Sets `step` to the one that minimises `|J step + r|`, and returns the fall in the sum of
/// squares that it promises. A parameter whose pivot is zero stays where it is.
#[inline(always)]
pub fn solve<T: Real>(triangle: &[T], step: &mut [T]) -> T {
    let (size, stride) = (step.len(), step.len() + 1);
    let mut fall = T::splat(0.0);
    for i in (0..size).rev() {
        let row = &triangle[i * stride..][..stride];
        let inverse =
            T::splat(-1.0).zip(row[i], |one, pivot| if pivot == 0.0 { 0.0 } else { one / pivot });
        let mut sum = row[size];
        for j in (i + 1..size).rev() {
            sum = sum + row[j] * step[j];
        }
        step[i] = sum * inverse;
        fall = fall + row[size] * row[size];
    }
    fall
}

/// Sets `inverse` to the inverse of the triangle with its columns scaled to unit length, so that
/// `inverse * inverseᵀ` is the covariance of the scaled parameters.
#[inline(always)]
pub fn invert<T: Real>(triangle: &[T], norms: &[T], inverse: &mut [T]) {
    let (size, stride) = (norms.len(), norms.len() + 1);
    for i in (0..size).rev() {
        let (row, pivot) =
            (&triangle[i * stride..][..size], T::splat(1.0) / triangle[i * stride + i]);
        let (own, below) = inverse[i * size..].split_at_mut(size);
        own.fill(T::splat(0.0));
        own[i] = pivot * norms[i];
        for k in i + 1..size {
            let share = row[k] / norms[k] * own[i];
            for (entry, &later) in own[k..].iter_mut().zip(&below[(k - i - 1) * size..][k..size]) {
                *entry = *entry - share * later;
            }
        }
    }
}

/// The size of a step: its greatest ratio to a parameter, where a parameter near zero counts as
/// a small part of its standard error. `noise` is the standard deviation of a residual.
#[inline(always)]
pub fn relative_size<T: Real>(step: &[T], point: &[T], norms: &[T], noise: T) -> T {
    let mut largest = T::splat(0.0);
    for ((&step, &x), &norm) in step.iter().zip(point).zip(norms) {
        let size =
            (x * norm).zip(noise, |effect, noise| effect.abs() + 0.01 * noise + f64::MIN_POSITIVE);
        largest = largest.larger((step * norm).zip(size, |step, size| step.abs() / size));
    }
    largest
}

/// Whether a Gauss-Newton step is the last that is needed, so that it can be taken unseen.
///
/// `size` is its [`relative_size`]. `fall` is what it promises, and `earlier` what the one before did. Their ratio gives
/// the rate of convergence, and so the error that will be left. No test depends on units.
#[inline(always)]
pub fn is_last(
    size: impl FnOnce() -> f64,
    [fall, earlier]: [f64; 2],
    variance: f64,
    slack: f64,
) -> bool {
    // Most steps are over a hundredth of a standard error, and need no closer look.
    if !(fall <= 1e-4 * variance) {
        return false;
    }
    let (size, rate, errors) = (size(), (fall / earlier).sqrt(), (fall / variance).sqrt());
    let left = if rate < 1.0 { (rate / (1.0 - rate)).clamp(1e-3, 100.0) } else { 1.0 };
    size <= 3e-6 * slack && size * left <= 1e-8 * slack && errors * left <= 1e-4 * slack
}
