//! The triangular factor of a tall matrix, built up a block of rows at a time.

use crate::lanes::{LANES, Lanes, vectorised};
use crate::pass::Block;
use crate::routine::BLOCK;

/// `R` such that `RᵀR = AᵀA` for the rows `A` seen so far, by Householder reflections.
/// Unlike `AᵀA` itself, it does not square the condition number.
#[derive(Clone, Debug, PartialEq)]
pub struct Triangle {
    size: usize,
    /// Row by row, with zeros below the diagonal.
    pub entries: Vec<f64>,
}

impl Triangle {
    pub fn new(size: usize) -> Triangle {
        Triangle { size, entries: vec![0.0; size * size] }
    }

    /// Adds rows whose columns are the block's first results.
    pub fn absorb(&mut self, block: Block) {
        let (vectors, odd) = (block.rows.len().div_ceil(LANES), block.rows.len() % LANES);
        for column in block.results.chunks_exact_mut(BLOCK).filter(|_| odd > 0) {
            column[vectors - 1].0[odd..].fill(0.0);
        }
        self.reflect(block.results, BLOCK, vectors);
    }

    /// Adds the rows that another triangle has seen.
    pub fn merge(mut self, other: Triangle) -> Triangle {
        let (size, vectors) = (self.size, self.size.div_ceil(LANES));
        let entry =
            |row: usize, column| other.entries.get(row * size + column).copied().unwrap_or(0.0);
        let vector =
            |at: usize| Lanes::from_fn(|lane| entry(at % vectors * LANES + lane, at / vectors));
        let mut columns: Vec<Lanes> = (0..size * vectors).map(vector).collect();
        self.reflect(&mut columns, vectors, vectors);
        self
    }

    fn reflect(&mut self, columns: &mut [Lanes], stride: usize, vectors: usize) {
        let size = self.size;
        vectorised(
            #[inline(always)]
            || {
                for (i, row) in self.entries.chunks_exact_mut(size).enumerate() {
                    let (pivot, later) = columns[i * stride..].split_at_mut(stride);
                    let pivot = &mut pivot[..vectors];
                    let length = length_of(pivot);
                    if length < f64::MIN_POSITIVE {
                        continue;
                    }
                    // The reflection is I - weight*v*vᵀ, where v is 1 and then the scaled pivot.
                    let diagonal = -row[i].hypot(length).copysign(row[i]);
                    let (weight, scale) = (1.0 - row[i] / diagonal, 1.0 / (row[i] - diagonal));
                    row[i] = diagonal;
                    for vector in pivot.iter_mut() {
                        *vector = *vector * Lanes::splat(scale);
                    }
                    for (entry, column) in row[i + 1..].iter_mut().zip(later.chunks_mut(stride)) {
                        let share = weight * (*entry + dot(pivot, &column[..vectors]));
                        *entry -= share;
                        for (vector, &v) in column.iter_mut().zip(&*pivot) {
                            *vector = *vector - v * Lanes::splat(share);
                        }
                    }
                }
            },
        )
    }
}

#[inline(always)]
fn dot(a: &[Lanes], b: &[Lanes]) -> f64 {
    let mut sums = [Lanes::default(); 2];
    for (&a, &b) in a.iter().zip(b) {
        sums = [sums[1], sums[0] + a * b];
    }
    (sums[0] + sums[1]).total()
}

/// The Euclidean norm, even where the squares would overflow or vanish.
#[inline(always)]
fn length_of(column: &[Lanes]) -> f64 {
    match dot(column, column) {
        squares @ 1e-280..1e280 => squares.sqrt(),
        _ => Lanes::flatten(column)
            .iter()
            .filter(|x| **x != 0.0)
            .fold(0.0, |length, x| x.hypot(length)),
    }
}
