//! Among points that give the very same curve, picks the one that a person would.
//!
//! Nothing is assumed of the model: each move is tried, and kept only if the fit is unchanged.

use std::f64::consts::TAU;

use downslope_formula::{Evaluator, Graph, Id};

use super::structure::{Set, Structure, members, phases};
use crate::fit::projection::Projection;
use crate::solve::least_squares::{Factor, Residuals};

pub struct Natural<'s> {
    structure: &'s Structure,
    graph: Graph,
    phases: Vec<(usize, Id)>,
    starts: Vec<Option<f64>>,
    linear: usize,
}

impl<'s> Natural<'s> {
    pub fn new(projection: &Projection, structure: &'s Structure) -> Self {
        let model = projection.problem.model;
        let mut graph =
            if structure.waves.is_empty() { Graph::default() } else { model.graph.clone() };
        let phases = phases(model, structure, &mut graph);
        Natural {
            structure,
            graph,
            phases,
            starts: projection.problem.starts().collect(),
            linear: model.linear,
        }
    }

    /// Lower is more natural. In order: like the starts given, positive shapes, positive
    /// amplitudes, and like features in rising order.
    fn oddness(&self, point: &[f64]) -> [f64; 4] {
        let distance = |(x, start): (&f64, &Option<f64>)| match *start {
            Some(start) if start * x > 0.0 => (x / start).ln().powi(2).min(1e3),
            Some(start) => 1e3 * f64::from(start != 0.0),
            None => 0.0,
        };
        let (linear, rest) = point.split_at(self.linear);
        let is_phase = |i: usize| self.phases.iter().any(|&(phase, _)| phase == i);
        let first = |set: Set| rest[set.trailing_zeros() as usize].abs();
        [
            (1e6 * point.iter().zip(&self.starts).map(distance).sum::<f64>()).round(),
            (0..rest.len()).filter(|&i| rest[i] < 0.0 && !is_phase(i)).count() as f64,
            linear.iter().filter(|&&x| x < 0.0).count() as f64,
            self.twins().filter(|&(a, b)| first(a) > first(b)).count() as f64,
        ]
    }

    /// Pairs of features that might trade places.
    fn twins(&self) -> impl Iterator<Item = (Set, Set)> {
        let features = &self.structure.features;
        let pairs = features
            .iter()
            .enumerate()
            .flat_map(|(i, &a)| features[i + 1..].iter().map(move |&b| (a, b)));
        pairs.filter(|&(a, b)| a & b == 0 && a.count_ones() == b.count_ones())
    }

    fn moves(&self, rest: &[f64], periods: &[f64]) -> Vec<Vec<f64>> {
        let changed = |change: &dyn Fn(&mut [f64])| {
            let mut moved = rest.to_vec();
            change(&mut moved);
            moved
        };
        let mut moves = Vec::new();
        for i in (0..rest.len()).filter(|&i| {
            rest[i] < 0.0 || self.starts[self.linear + i].is_some_and(|start| start < 0.0)
        }) {
            moves
                .extend((0..rest.len()).map(|j| changed(&|x| (x[j], x[i]) = (-rest[j], -rest[i]))));
        }
        for (&(phase, _), period) in self.phases.iter().zip(periods) {
            let turned = rest[phase] - (period / 2.0).copysign(rest[phase]);
            moves.push(changed(&|x| x[phase] = turned));
            // A wave runs the other way with its phase reflected.
            moves.extend(
                (0..rest.len()).map(|i| changed(&|x| (x[i], x[phase]) = (-rest[i], -turned))),
            );
        }
        moves.extend(self.twins().map(|(a, b)| {
            changed(&|x| members(a).zip(members(b)).for_each(|(i, j)| x.swap(i, j)))
        }));
        moves
    }

    /// The most natural point with the same curve as `point`.
    pub fn choose(&self, projection: &mut Projection, point: &[f64]) -> Vec<f64> {
        let mut factor = Factor::new(point.len() - self.linear);
        projection.factor(&point[self.linear..], &mut factor);
        let (rss, bounds) = (factor.rss, projection.problem.bounds);
        let (blur, rough) =
            (projection.problem.blur(rss), 1e-5 * projection.problem.energy + rss * 1.01);
        let mut same_curve = |projection: &mut Projection, rest: &[f64]| {
            let inside =
                |(x, i): (&f64, usize)| (bounds.range(i).0..=bounds.range(i).1).contains(x);
            rest.iter().zip(self.linear..).all(inside) && projection.score(rest) <= rough && {
                projection.factor(rest, &mut factor);
                (factor.rss - rss).abs() <= blur
            }
        };
        let rows = projection.problem.rows;
        let values =
            projection.problem.values(point).iter().copied().chain([0.0]).collect::<Vec<_>>();
        let slopes = Evaluator::new(&self.graph, &values, rows.columns, rows.count);
        let periods: Vec<f64> =
            self.phases.iter().map(|&(_, slope)| TAU / slopes.value(slope).abs()).collect();
        let mut best = point.to_vec();
        for (&(phase, slope), period) in self.phases.iter().zip(&periods) {
            // A shift in time is left among the data; only a true phase is brought near zero.
            let (mut rest, centre) =
                (best[self.linear..].to_vec(), self.starts[self.linear + phase].unwrap_or(0.0));
            rest[phase] -= period * ((rest[phase] - centre) / period).round();
            if !self.graph.varies(slope) && same_curve(projection, &rest) {
                best.clone_from(&projection.point);
            }
        }
        loop {
            let oddness = self.oddness(&best);
            let mut moves = self.moves(&best[self.linear..], &periods).into_iter();
            if !moves.any(|rest| {
                same_curve(projection, &rest) && self.oddness(&projection.point) < oddness
            }) {
                return best;
            }
            best.clone_from(&projection.point);
        }
    }
}
