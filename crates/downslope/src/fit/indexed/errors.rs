//! The covariance of a fit with indexed parameters.

use super::blocks::Blocks;
use super::reduced::{Joint, Reduced};
use crate::fit::covariance::Covariance;
use crate::fit::uncertainty::Uncertainty;
use crate::fit::verdict::{MOST_INFLATION, is_faint};
use crate::linalg::{add_scaled, dot, norm};
use crate::solve::least_squares::normal::Few;
use crate::solve::least_squares::{Factor, Residuals};

/// The errors for a deviation of 1, built up a group at a time.
pub struct Errors {
    pub covariance: Covariance,
    /// The parameters that the data cannot tell from others, and those that they hardly notice.
    pub tangled: Vec<usize>,
    pub numb: Vec<usize>,
    /// The groups that need a closer look.
    pub suspects: Vec<usize>,
    pub rank: usize,
    pub squares: f64,
}

impl Errors {
    pub fn new(blocks: &Blocks, values: &[f64], tuning: f64, variance: f64) -> Errors {
        let (shared, count): (Vec<usize>, _) = (blocks.shared().collect(), blocks.inner.free.len());
        let is_held = |i: usize| blocks.variables[i].touches(values[i]);
        let (mut reduced, mut outer) =
            (Reduced::new(blocks, values, tuning, &[]), Factor::new(shared.len()));
        reduced.is_at_rest = true;
        reduced.factor(&shared.iter().map(|&i| values[i]).collect::<Few>(), &mut outer);
        let common = Uncertainty::new(&outer, |i| is_held(shared[i]));
        let loadings: Vec<Vec<f64>> =
            (0..shared.len()).map(|i| common.loadings(i, outer.norms[i]).collect()).collect();
        let mut this = Errors {
            covariance: Covariance {
                groups: vec![None; values.len()],
                ..Covariance::new(values.len(), shared.len(), count)
            },
            tangled: common.unidentifiable.iter().map(|&i| shared[i]).collect(),
            numb: Vec::new(),
            suspects: Vec::new(),
            rank: common.rank,
            squares: 0.0,
        };
        shared
            .iter()
            .zip(&loadings)
            .for_each(|(&i, loadings)| this.covariance.set(i, loadings.iter().copied()));
        let moves = |places: &[usize], steps: &[f64]| {
            places.iter().copied().zip(steps.iter().copied()).filter(|step| step.1 != 0.0).collect()
        };
        this.covariance.idle =
            common.idle.iter().map(|direction| moves(&shared, direction)).collect();
        let (mut joint, mut leading, mut follows) =
            (Joint::new(blocks), Factor::new(count), Vec::new());
        for group in 0..blocks.layout.count() {
            let own: Few<usize> = blocks.own(group).collect();
            joint.evaluate(blocks, group, (&[], values), tuning);
            this.squares += joint.factor.squares();
            for (i, row) in leading.triangle.chunks_exact_mut(count + 1).enumerate() {
                row.copy_from_slice(&joint.factor.row(i)[..=count]);
            }
            leading.norms.copy_from_slice(&joint.factor.norms[..count]);
            let alone = Uncertainty::new(&leading, |i| is_held(own[i]));
            this.rank += alone.rank - own.iter().filter(|&&i| blocks.variables[i].fixed).count();
            this.tangled.extend(alone.unidentifiable.iter().map(|&i| own[i]));
            this.covariance.idle.extend(alone.idle.iter().map(|direction| moves(&own, direction)));
            joint.hold(blocks, group, &own.iter().map(|&i| values[i]).collect::<Few>());
            follow(&joint.factor, count, &mut follows);
            for (i, &place) in own.iter().enumerate() {
                let (follows, mut row) = (
                    &follows[i * shared.len()..][..shared.len()],
                    Few::from_elem(0.0, shared.len()),
                );
                follows
                    .iter()
                    .zip(&loadings)
                    .for_each(|(&share, loadings)| add_scaled(&mut row, share, loadings));
                this.covariance
                    .set(place, row.into_iter().chain(alone.loadings(i, leading.norms[i])));
                this.covariance.groups[place] = Some(group);
                for (direction, idle) in common.idle.iter().zip(&mut this.covariance.idle) {
                    let effects: Few = direction
                        .iter()
                        .zip(&joint.factor.norms[count..])
                        .map(|(step, norm)| step * norm)
                        .collect();
                    let step = dot(follows, direction);
                    if (step * leading.norms[i]).abs() > 1e-6 * norm(&effects) {
                        idle.push((place, step));
                        this.tangled.push(place);
                    }
                }
            }
            let left: f64 =
                (0..count).map(|i| joint.factor.row(i)[joint.factor.size()].powi(2)).sum();
            let faint = (blocks.inner.linear..count)
                .any(|i| !is_held(own[i]) && is_faint(values[own[i]], leading.norms[i], variance));
            if faint
                || !(alone.inflation < MOST_INFLATION)
                || left > 1e-4 * variance + 1e-24 * blocks.energy
            {
                this.suspects.push(group);
            }
        }
        this
    }
}

/// Sets how the first `count` parameters of a factor follow each of the others, row by row.
fn follow(factor: &Factor, count: usize, follows: &mut Vec<f64>) {
    let others = factor.size() - count;
    follows.clear();
    follows.resize(count * others, 0.0);
    for (i, j) in (0..count)
        .rev()
        .filter(|&i| factor.row(i)[i] != 0.0)
        .flat_map(|i| (0..others).map(move |j| (i, j)))
    {
        let (row, later) = (factor.row(i), i + 1..count);
        follows[i * others + j] = -(row[count + j]
            + later.map(|k| row[k] * follows[k * others + j]).sum::<f64>())
            / row[i];
    }
}
