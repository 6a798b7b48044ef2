//! How the parameters' errors go together, in room that is linear in the number of groups.

use crate::linalg::{add_scaled, dot, norm};

/// For a deviation of 1. Each parameter's error is a sum of independent parts: some that all parameters share, and some
/// that only those of its own group do. A parameter that counts as known has none.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub(crate) struct Covariance {
    pub shared: usize,
    pub own: usize,
    /// For each parameter, the size of each shared part and then of each of its group's.
    pub loadings: Vec<f64>,
    /// Each parameter's group, if it has one. Empty if there are none.
    pub groups: Vec<Option<usize>>,
    /// The directions that the data leave open, each as its parameters and their moves.
    pub idle: Vec<Vec<(usize, f64)>>,
}

impl Covariance {
    #[inline]
    pub fn new(parameters: usize, shared: usize, own: usize) -> Covariance {
        Covariance {
            shared,
            own,
            loadings: vec![0.0; parameters * (shared + own)],
            ..Covariance::default()
        }
    }

    fn row(&self, i: usize) -> (&[f64], &[f64]) {
        self.loadings[i * (self.shared + self.own)..][..self.shared + self.own]
            .split_at(self.shared)
    }

    #[inline]
    pub fn set(&mut self, i: usize, loadings: impl Iterator<Item = f64>) {
        let row = &mut self.loadings[i * (self.shared + self.own)..][..self.shared + self.own];
        row.iter_mut().zip(loadings).for_each(|(entry, loading)| *entry = loading);
    }

    /// The standard error of one parameter.
    pub fn length(&self, i: usize) -> f64 {
        norm(&self.loadings[i * (self.shared + self.own)..][..self.shared + self.own])
    }

    pub fn correlation(&self, i: usize, j: usize) -> f64 {
        let ((shared_i, own_i), (shared_j, own_j)) = (self.row(i), self.row(j));
        let together = self.groups.get(i) == self.groups.get(j);
        let covariance = dot(shared_i, shared_j) + if together { dot(own_i, own_j) } else { 0.0 };
        (covariance / self.length(i) / self.length(j)).clamp(-1.0, 1.0)
    }

    /// The standard error of a quantity with these slopes in the parameters. It is NaN if the
    /// quantity changes along a direction that the data leave open.
    pub fn error_of(&self, slopes: &[(usize, f64)]) -> f64 {
        let slope_of =
            |i: usize| slopes.iter().filter(|slope| slope.0 == i).map(|slope| slope.1).sum::<f64>();
        for direction in &self.idle {
            let changes = direction.iter().map(|&(i, step)| slope_of(i) * step);
            let (net, gross) = changes
                .fold((0.0, 0.0), |(net, gross), change: f64| (net + change, gross + change.abs()));
            if f64::abs(net) > 1e-5 * gross {
                return f64::NAN;
            }
        }
        let mut parts = smallvec::SmallVec::<[f64; 32]>::from_elem(0.0, self.shared);
        let mut variance = 0.0;
        for &(i, slope) in slopes.iter().filter(|slope| slope.1 != 0.0) {
            add_scaled(&mut parts, slope, self.row(i).0);
            for &(j, other) in
                slopes.iter().filter(|(j, _)| self.own > 0 && self.groups[i] == self.groups[*j])
            {
                variance += slope * other * dot(self.row(i).1, self.row(j).1);
            }
        }
        norm(&parts).hypot(variance.max(0.0).sqrt())
    }
}
