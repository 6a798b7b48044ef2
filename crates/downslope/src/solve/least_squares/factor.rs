//! A least-squares problem near one point, boiled down to a triangle.

use smallvec::smallvec;

use super::normal::{self, Few, unrolled};

/// A pivot below this share of its column's length is rounding error: the column depends on
/// those before it.
pub const DEPENDENT: f64 = 1e-12;

/// The triangle `R` of `[J r] = QR`, where `J` is the Jacobian and `r` the residuals. It says
/// all that a step or a covariance needs, however many rows there are.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Factor {
    /// Row by row, each one longer than the number of parameters.
    pub triangle: Vec<f64>,
    /// The length of each column of `J`.
    pub norms: Few,
    /// The loss, which is as a rule the sum of squared residuals. NaN where they or their slopes are not finite.
    pub rss: f64,
}

impl Factor {
    pub fn new(parameters: usize) -> Factor {
        let triangle = vec![f64::NAN; (parameters + 1).pow(2)];
        Factor { triangle, norms: smallvec![0.0; parameters], rss: f64::NAN }
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.norms.len()
    }

    #[inline]
    pub fn row(&self, i: usize) -> &[f64] {
        &self.triangle[i * (self.size() + 1)..][..=self.size()]
    }

    pub fn copy_from(&mut self, other: &Factor) {
        self.triangle.clone_from(&other.triangle);
        self.norms.clone_from(&other.norms);
        self.rss = other.rss;
    }

    /// Sets `norms` and `rss` from the triangle.
    pub fn measure(&mut self) {
        let stride = self.size() + 1;
        let length =
            |j: usize| (0..=j).fold(0.0, |sum, i| length(sum, self.triangle[i * stride + j]));
        self.norms.iter_mut().enumerate().for_each(|(j, norm)| *norm = length(j));
        self.rss = length(stride - 1).powi(2);
        if !self.norms.iter().chain([&self.rss]).all(|x| x.is_finite()) {
            self.rss = f64::NAN;
        }
    }

    /// The sum of squared residuals, whatever the loss is.
    pub fn squares(&self) -> f64 {
        (0..=self.size()).map(|i| self.row(i)[self.size()].powi(2)).sum()
    }

    /// Adds one more residual, given as its slopes and then its value. `row` ends up zero.
    pub fn add_row(&mut self, row: &mut [f64]) {
        rotate_into(&mut self.triangle, row, 0);
    }

    /// The gradient of the sum of squares.
    pub fn gradient(&self, gradient: &mut [f64]) {
        unrolled(
            self.size(),
            #[inline(always)]
            |size| {
                let triangle = &self.triangle[..(size + 1) * (size + 1)];
                for (j, slope) in gradient[..size].iter_mut().enumerate() {
                    let term =
                        |i: usize| triangle[i * (size + 1) + j] * triangle[i * (size + 1) + size];
                    *slope = 2.0 * (0..j + 1).map(term).sum::<f64>();
                }
            },
        )
    }

    /// Factors the normal matrix that `triangle` holds, unless a pivot is below `least_pivot`.
    pub fn factorise(&mut self, least_pivot: f64) -> bool {
        unrolled(
            self.size(),
            #[inline(always)]
            |size| {
                let triangle = &mut self.triangle[..(size + 1) * (size + 1)];
                let condition = normal::factorise(triangle, &mut self.norms[..size]);
                let explained: f64 =
                    (0..size).map(|i| triangle[i * (size + 1) + size].powi(2)).sum();
                triangle[triangle.len() - 1] = (self.rss - explained).max(0.0).sqrt();
                condition * least_pivot < 1.0
            },
        )
    }

    /// The fall in the sum of squares that the linear model promises for `step`.
    pub fn promise(&self, step: &[f64]) -> f64 {
        let fall = |i: usize| {
            let change = crate::linalg::dot(&step[i..], &self.row(i)[i..]);
            -change * (2.0 * self.row(i)[self.size()] + change)
        };
        (0..self.size()).map(fall).sum()
    }

    #[inline]
    pub fn is_dependent(&self, i: usize) -> bool {
        !(self.row(i)[i].abs() > DEPENDENT * self.norms[i] + 1e-300)
    }

    /// Takes a parameter out of the problem: its row and column become zero.
    pub fn hold(&mut self, i: usize) {
        let stride = self.size() + 1;
        (0..=i).for_each(|above| self.triangle[above * stride + i] = 0.0);
        let (row, below) = self.triangle[i * stride..].split_at_mut(stride);
        rotate_into(below, row, i + 1);
    }

    /// Holds each of the first parameters that `held` marks, or that depends on earlier ones.
    pub fn hold_all(&mut self, held: &[bool]) {
        for (i, &held) in held.iter().enumerate() {
            if held || self.is_dependent(i) {
                self.hold(i);
            }
        }
    }

    /// Holds each parameter whose column other parameters have explained, so that what is left of
    /// its `whole` length is only rounding error.
    pub fn drop_traces(&mut self, whole: &[f64]) {
        for (i, whole) in whole.iter().enumerate() {
            if self.norms[i] <= DEPENDENT * whole {
                self.hold(i);
                self.norms[i] = 0.0;
            }
        }
    }

    /// Adds a row that pulls parameter `i` towards a zero step. `row` is scratch space.
    pub fn damp(&mut self, i: usize, weight: f64, row: &mut Vec<f64>) {
        row.clear();
        row.resize(self.size() + 1, 0.0);
        row[i] = weight;
        rotate_into(&mut self.triangle[i * row.len()..], row, i);
    }

    /// The best step, and the fall that it promises.
    pub fn solve(&self, step: &mut [f64]) -> f64 {
        unrolled(
            self.size(),
            #[inline(always)]
            |size| normal::solve(&self.triangle[..(size + 1) * (size + 1)], &mut step[..size]),
        )
    }
}

/// Folds `row` into the rows of a triangle from `first` on, by Givens rotations, leaving it zero.
fn rotate_into(rows: &mut [f64], row: &mut [f64], first: usize) {
    for (target, i) in rows.chunks_exact_mut(row.len()).zip(first..) {
        if row[i] == 0.0 {
            continue;
        }
        let length = length(target[i], row[i]);
        let (cosine, sine) = (target[i] / length, row[i] / length);
        for (a, b) in target[i..].iter_mut().zip(&mut row[i..]) {
            (*a, *b) = (cosine * *a + sine * *b, cosine * *b - sine * *a);
        }
        row[i] = 0.0;
    }
}

/// `hypot`, which is slow, only where squaring is not safe.
fn length(a: f64, b: f64) -> f64 {
    let squares = a * a + b * b;
    if (1e-280..1e280).contains(&squares) { squares.sqrt() } else { a.hypot(b) }
}
