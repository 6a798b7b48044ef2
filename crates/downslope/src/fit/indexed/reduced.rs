//! The loss as a function of the shared parameters, with every group's own at their best.

use downslope_kernel::{LANES, Lanes, Rows, threads};

use super::blocks::Blocks;
use crate::Options;
use crate::fit::groups::lanes::{Batch, LONGEST_IN_A_LANE};
use crate::fit::jacobian::Space;
use crate::solve::least_squares::normal::{Few, LEAST_PIVOT};
use crate::solve::least_squares::{Factor, Residuals};
use crate::solve::{Bounds, Driver, Tolerances};

/// The rows that are worth a turn on another thread.
const SHARE: usize = 2000;
const INNER_ITERATIONS: usize = 100;

pub struct Reduced<'b, 'a> {
    blocks: &'b Blocks<'a>,
    tuning: f64,
    /// The groups whose own parameters are not eliminated, but follow the shared ones in a point.
    kept: &'b [usize],
    eliminated: Vec<usize>,
    /// Whether the groups are at their best already, as they are where a descent has ended.
    pub is_at_rest: bool,
    /// The parameters that a point lists.
    pub places: Vec<usize>,
    /// Every parameter at the lowest point so far, from which each group starts.
    best: (f64, Vec<f64>),
    /// Every parameter at the last point, and whether each group converged there.
    pub last: Vec<f64>,
    pub all_settled: bool,
    /// The length of each column before any elimination.
    pub whole_norms: Vec<f64>,
}

/// What some groups add to the problem.
struct Part {
    factor: Factor,
    squared_norms: Vec<f64>,
    /// Their own parameters, one group after another.
    own: Vec<f64>,
    settled: bool,
}

/// The memory for one group's factor, in its own parameters and then the shared ones.
pub struct Joint {
    space: Space,
    values: Vec<f64>,
    pub factor: Factor,
}

impl Joint {
    pub fn new(blocks: &Blocks) -> Joint {
        Joint {
            space: Space::default(),
            values: Vec::new(),
            factor: Factor::new(blocks.joint.free.len()),
        }
    }

    /// The group's own parameters are at `own`, and all others at `values`.
    pub fn evaluate(
        &mut self,
        blocks: &Blocks,
        group: usize,
        (own, values): (&[f64], &[f64]),
        tuning: f64,
    ) {
        let variables = (0..blocks.levels.places.len())
            .map(|variable| values[blocks.levels.place(variable, group)]);
        self.values.clear();
        self.values.extend(variables.chain([tuning]));
        blocks
            .inner
            .free
            .iter()
            .zip(own)
            .for_each(|(&variable, &value)| self.values[variable] = value);
        let columns = blocks.columns_of(group);
        let rows = Rows::new(&columns, columns[0].len());
        blocks.joint.whole().factor(
            &mut self.space,
            &self.values,
            rows,
            LEAST_PIVOT,
            &mut self.factor,
        );
    }

    /// Takes out those of the group's own parameters that cannot move, or that add nothing.
    pub fn hold(&mut self, blocks: &Blocks, group: usize, own: &[f64]) {
        let at_bound = |(place, &value): (usize, &f64)| blocks.variables[place].touches(value);
        self.factor.hold_all(&blocks.own(group).zip(own).map(at_bound).collect::<Few<bool>>());
    }
}

impl<'b, 'a> Reduced<'b, 'a> {
    pub fn new(blocks: &'b Blocks<'a>, values: &[f64], tuning: f64, kept: &'b [usize]) -> Self {
        Reduced {
            blocks,
            tuning,
            kept,
            is_at_rest: false,
            eliminated: blocks
                .active
                .iter()
                .copied()
                .filter(|group| !kept.contains(group))
                .collect(),
            places: blocks
                .shared()
                .chain(kept.iter().flat_map(|&group| blocks.own(group)))
                .collect(),
            best: (f64::INFINITY, values.to_vec()),
            last: Vec::new(),
            all_settled: false,
            whole_norms: Vec::new(),
        }
    }

    fn empty_part(&self) -> Part {
        let mut factor = Factor::new(self.places.len());
        factor.triangle.fill(0.0);
        factor.rss = 0.0;
        Part { factor, squared_norms: vec![0.0; self.places.len()], own: Vec::new(), settled: true }
    }

    /// Solves up to eight groups side by side, and alone those that this does not settle.
    fn settle(&self, batch: &mut Option<Batch>, groups: &[usize], part: &mut Part) {
        if self.is_at_rest {
            let places = groups.iter().flat_map(|&group| self.blocks.own(group));
            return part.own.extend(places.map(|place| self.last[place]));
        }
        let (blocks, lane_group) =
            (self.blocks, |lane: usize| *groups.get(lane).unwrap_or(&groups[0]));
        let rows: [_; LANES] = std::array::from_fn(|lane| blocks.layout.rows(lane_group(lane)));
        let mut clean = [false; LANES];
        if let Some(batch) =
            batch.as_mut().filter(|_| rows.iter().all(|rows| rows.len() <= LONGEST_IN_A_LANE))
        {
            batch.load(
                &blocks.columns,
                rows.each_ref().map(|rows| rows.start),
                rows.each_ref().map(|rows| rows.len()),
            );
            let start = |variable: usize| {
                Lanes::from_fn(|lane| self.last[blocks.levels.place(variable, lane_group(lane))])
            };
            clean = batch.solve(
                (0..blocks.levels.places.len()).map(start).chain([Lanes::splat(self.tuning)]),
            );
        }
        for (lane, &group) in groups.iter().enumerate() {
            if let Some(batch) = batch.as_ref().filter(|_| clean[lane]) {
                let own = blocks.inner.free.iter().map(|&variable| batch.values[variable].0[lane]);
                let is_inside = |(place, value): (usize, f64)| {
                    blocks.variables[place].low < value && value < blocks.variables[place].high
                };
                if blocks.own(group).zip(own.clone()).all(is_inside) {
                    part.own.extend(own);
                    continue;
                }
            }
            let solution = blocks.with_group(group, &self.last, self.tuning, |problem, start| {
                let mut driver = Driver::new(&Options::default(), usize::MAX, 1);
                problem.descend(start, Tolerances::default(), &mut driver, INNER_ITERATIONS)
            });
            part.settled &= solution.converged();
            part.own.extend(solution.point);
        }
    }

    /// Adds the rows of a group's factor from `first` on. `column` gives each column's new place.
    fn absorb(part: &mut Part, factor: &Factor, first: usize, column: impl Fn(usize) -> usize) {
        let mut row = Few::from_elem(0.0, part.factor.size() + 1);
        for i in first..=factor.size() {
            (i..factor.size()).for_each(|j| row[column(j)] = factor.row(i)[j]);
            row[part.factor.size()] = factor.row(i)[factor.size()];
            part.factor.add_row(&mut row);
        }
        (first..factor.size())
            .for_each(|j| part.squared_norms[column(j)] += factor.norms[j].powi(2));
        part.factor.rss += factor.rss;
    }
}

impl Residuals for Reduced<'_, '_> {
    fn factor(&mut self, point: &[f64], factor: &mut Factor) {
        self.last.clone_from(&self.best.1);
        self.places.iter().zip(point).for_each(|(&place, &value)| self.last[place] = value);
        let (blocks, count) = (self.blocks, self.blocks.inner.free.len());
        let share = (SHARE * blocks.layout.count() / blocks.columns[0].len())
            .max(1)
            .next_multiple_of(LANES);
        let program = blocks.inner.whole().normal.as_ref().filter(|_| count > 0);
        let prepare = || {
            (
                program.map(|program| Batch::new(&blocks.inner, program, const { &Bounds::NONE })),
                Joint::new(blocks),
            )
        };
        let parts =
            threads::map(self.eliminated.chunks(share), prepare, |(batch, joint), groups| {
                let mut part = self.empty_part();
                groups.chunks(LANES).for_each(|groups| self.settle(batch, groups, &mut part));
                for (place, &group) in groups.iter().enumerate() {
                    let own = &part.own[place * count..][..count];
                    joint.evaluate(blocks, group, (own, &self.last), self.tuning);
                    joint.hold(blocks, group, own);
                    Self::absorb(&mut part, &joint.factor, count, |j| j - count);
                }
                part
            });
        let (mut whole, shared) = (self.empty_part(), blocks.shared().count());
        for (part, groups) in parts.iter().zip(self.eliminated.chunks(share)) {
            let places = groups.iter().flat_map(|&group| blocks.own(group));
            places.zip(&part.own).for_each(|(place, &value)| self.last[place] = value);
            Self::absorb(&mut whole, &part.factor, 0, |j| j);
            whole
                .squared_norms
                .iter_mut()
                .zip(&part.squared_norms)
                .for_each(|(sum, part)| *sum += part);
            whole.settled &= part.settled;
        }
        let mut joint = Joint::new(blocks);
        for (place, &group) in self.kept.iter().enumerate() {
            joint.evaluate(blocks, group, (&[], &self.last), self.tuning);
            Self::absorb(&mut whole, &joint.factor, 0, |j| {
                if j < count { shared + place * count + j } else { j - count }
            });
        }
        let loss = whole.factor.rss;
        (*factor, self.all_settled) = (whole.factor, whole.settled);
        self.whole_norms = whole.squared_norms.into_iter().map(f64::sqrt).collect();
        factor.measure();
        if !factor.rss.is_nan() {
            factor.rss = loss;
            factor.drop_traces(&self.whole_norms);
        }
        if factor.rss < self.best.0 {
            self.best.0 = factor.rss;
            self.best.1.clone_from(&self.last);
        }
    }

    fn count(&self) -> usize {
        self.blocks
            .observations
            .saturating_sub(self.eliminated.len() * self.blocks.inner.free.len())
            .max(1)
    }

    fn magnitude(&self) -> f64 {
        // The groups' own terms are as large again, and the solver cannot see them.
        4.0 * self.blocks.energy.sqrt()
    }
}
