//! Gauss-Newton on eight small tables at once, one in each lane.
//!
//! This is the way that nearly every group takes. A lane that meets any trouble (a step that does
//! not help, a bound, a poor condition) is simply given up, and the full solver takes that group.

use downslope_kernel::{Groups, LANES, Lanes, Program, Workspace, vectorised};

use crate::fit::model::Model;
use crate::fit::verdict::{MOST_INFLATION, is_faint};
use crate::solve::Bounds;
use crate::solve::least_squares::normal::{self, LEAST_PIVOT, Real};

/// A larger group fills the lanes with its own rows just as well.
pub const LONGEST_IN_A_LANE: usize = 2000;
const MOST_ITERATIONS: usize = 25;

pub struct Batch<'a> {
    model: &'a Model,
    program: &'a Program,
    bounds: &'a Bounds,
    work: Workspace,
    pub groups: Groups,
    /// The rows of each table that carry any weight.
    pub observations: [usize; LANES],
    /// Every variable, in the formula's order, and then the tuning of the loss.
    pub values: Vec<Lanes>,
    /// Each free parameter's standard error, were the residuals' deviation 1.
    pub errors: Vec<Lanes>,
    pub rss: Lanes,
    point: Vec<Lanes>,
    step: Vec<Lanes>,
    norms: Vec<Lanes>,
    matrix: Vec<Lanes>,
    inverse: Vec<Lanes>,
}

impl<'a> Batch<'a> {
    pub fn new(model: &'a Model, program: &'a Program, bounds: &'a Bounds) -> Self {
        let (size, zeros) = (model.free.len(), |count| vec![Lanes::default(); count]);
        Batch {
            model,
            program,
            bounds,
            work: program.workspace(),
            groups: Groups::default(),
            observations: [0; LANES],
            values: Vec::new(),
            errors: zeros(size),
            rss: Lanes::default(),
            point: zeros(size),
            step: zeros(size),
            norms: zeros(size),
            matrix: zeros(model.whole().entries()),
            inverse: zeros(size * size),
        }
    }

    /// Lays side by side the tables that start at these rows and have these counts, none zero.
    pub fn load(&mut self, columns: &[&[f64]], firsts: [usize; LANES], counts: [usize; LANES]) {
        let longest = counts.into_iter().max().unwrap_or(0);
        self.groups.counts = counts;
        self.groups.columns.resize_with(columns.len(), Vec::new);
        for (side_by_side, column) in self.groups.columns.iter_mut().zip(columns) {
            side_by_side.resize(longest, Lanes::default());
            for lane in 0..LANES {
                let own = &column[firsts[lane]..][..counts[lane]];
                let (filled, rest) = side_by_side.split_at_mut(own.len());
                filled.iter_mut().zip(own).for_each(|(vector, &value)| vector.0[lane] = value);
                rest.iter_mut().for_each(|vector| vector.0[lane] = own[0]);
            }
        }
        let weights = self.model.spec.weighted.then(|| columns[self.model.formula.columns.len()]);
        let weightless = |lane: usize| {
            weights.map_or(0, |all| {
                all[firsts[lane]..][..counts[lane]].iter().filter(|&&w| w == 0.0).count()
            })
        };
        self.observations = std::array::from_fn(|lane| counts[lane] - weightless(lane));
    }

    /// Fits every lane from `start`, and says which ended cleanly.
    pub fn solve(&mut self, start: impl Iterator<Item = Lanes>) -> [bool; LANES] {
        self.values.clear();
        self.values.extend(start);
        vectorised(
            #[inline(always)]
            || self.iterate(),
        )
    }

    #[inline(always)]
    fn iterate(&mut self) -> [bool; LANES] {
        let size = self.point.len();
        let dof = Lanes::from_fn(|lane| self.observations[lane].saturating_sub(size) as f64);
        let (mut moving, mut clean) = (dof.0.map(|dof| dof > 0.0), [false; LANES]);
        let (mut earlier_rss, mut earlier_fall) =
            (Lanes::splat(f64::INFINITY), Lanes::splat(f64::NAN));
        // A finished lane keeps its last step aside, so that its matrix comes out the same each time.
        let (mut rss, mut fall) = (Lanes::default(), Lanes::default());
        for _ in 0..MOST_ITERATIONS {
            self.program.evaluate_groups(
                &mut self.work,
                &self.values,
                &self.groups,
                &mut self.matrix,
            );
            rss = self.matrix[self.matrix.len() - 1];
            let condition = normal::factorise(&mut self.matrix, &mut self.norms);
            fall = normal::solve(&self.matrix, &mut self.step);
            for (x, &variable) in self.point.iter_mut().zip(&self.model.free) {
                *x = self.values[variable];
            }
            let variance = rss / dof;
            let stride =
                normal::relative_size(&self.step, &self.point, &self.norms, variance.root());
            for lane in 0..LANES {
                let healthy = (condition.0[lane] * LEAST_PIVOT < 1.0)
                    & (rss.0[lane] <= earlier_rss.0[lane] * (1.0 + 1e-12));
                let last = normal::is_last(
                    || stride.0[lane],
                    [fall.0[lane], earlier_fall.0[lane]],
                    variance.0[lane],
                    1.0,
                );
                clean[lane] |= moving[lane] & healthy & last;
                moving[lane] &= healthy & !last;
            }
            if moving == [false; LANES] {
                break;
            }
            self.advance(moving, &mut clean, &mut moving);
            (earlier_rss, earlier_fall) = (rss, fall);
        }
        self.advance(clean, &mut clean, &mut moving);
        self.rss = rss - fall;
        normal::invert(&self.matrix, &self.norms, &mut self.inverse);
        for (i, row) in self.inverse.chunks_exact(size).enumerate() {
            let inflation = row
                .iter()
                .fold(
                    Lanes::default(),
                    #[inline(always)]
                    |sum, &entry| sum + entry * entry,
                )
                .root();
            self.errors[i] = inflation / self.norms[i];
            for (lane, clean) in clean.iter_mut().enumerate() {
                let faint = is_faint(
                    self.point[i].0[lane],
                    self.norms[i].0[lane],
                    rss.0[lane] / dof.0[lane],
                );
                *clean &=
                    (inflation.0[lane] < MOST_INFLATION) & !(faint & (i >= self.model.linear));
            }
        }
        clean
    }

    /// Takes the step in the `chosen` lanes, and gives up those where it meets a bound.
    #[inline(always)]
    fn advance(
        &mut self,
        chosen: [bool; LANES],
        clean: &mut [bool; LANES],
        moving: &mut [bool; LANES],
    ) {
        for (i, &variable) in self.model.free.iter().enumerate() {
            let (from, to) = (self.point[i], self.point[i] + self.step[i]);
            self.values[variable] =
                Lanes::from_fn(|lane| if chosen[lane] { to.0[lane] } else { from.0[lane] });
            for lane in (0..LANES).filter(|_| !self.bounds.is_none()) {
                if chosen[lane] && self.bounds.touches(i, to.0[lane]) {
                    (clean[lane], moving[lane]) = (false, false);
                }
            }
        }
    }
}
