//! Finds the best fit with no starting values, or with only some.
//!
//! Each round draws many points, polishes the most promising, and then redraws one feature at a
//! time for as long as that helps. Rounds go on until several agree. The draws are seeded and
//! the budget counts operations, so the result is the same on every run.

mod draw;
mod natural;
mod periodogram;
mod structure;
mod survey;

use downslope_formula::Evaluator;
use downslope_kernel::Rows;

use self::draw::Drawer;
use self::natural::Natural;
pub use self::structure::MOST_NONLINEAR;
use self::structure::{Set, Structure, members};
use self::survey::Survey;
use super::pattern;
use super::problem::{Problem, Solution};
use super::projection::Projection;
use crate::solve::{Driver, Stop};

/// The operations after which no new round starts: some tens of milliseconds.
const BUDGET: usize = 60_000_000;
const MOST_ROUNDS: usize = 60;
/// Iterations for a polish that only has to show where a point leads.
const SHORT: usize = 30;

/// Different valleys of `sample`, the lowest first, each in its natural form. `all` are the rows
/// that it was drawn from. The stop says whether the watcher interrupted.
pub fn search(
    sample: &mut Problem,
    all: Rows,
    hints: &[&[f64]],
    driver: &mut Driver,
) -> (Vec<Solution>, Stop) {
    let (model, bounds, rows) = (sample.model, sample.bounds, sample.rows);
    let structure = Structure::new(model);
    let values = sample.values(&[]).to_vec();
    let drawer = Drawer::new(
        model,
        &structure,
        bounds,
        Survey::new(model, &structure, &values, rows, all),
        &values,
    );
    let starts = sample.starts().skip(model.linear).collect();
    let mut search = Search {
        projection: Projection::new(sample),
        structure: &structure,
        drawer,
        driver,
        starts,
        found: Vec::new(),
        interrupted: false,
    };
    for hint in hints {
        let solution = search.polish(&hint[model.linear..], 20 * SHORT);
        search.found.push(solution);
    }
    search.run();
    let stop = if search.interrupted { Stop::Interrupted } else { Stop::IterationLimit };
    (search.valleys(), stop)
}

struct Search<'s, 'p, 'a, 'd> {
    projection: Projection<'p, 'a>,
    structure: &'s Structure,
    drawer: Drawer<'s>,
    driver: &'s mut Driver<'d>,
    starts: Vec<Option<f64>>,
    /// Every point that was polished.
    found: Vec<Solution>,
    interrupted: bool,
}

impl Search<'_, '_, '_, '_> {
    fn linear(&self) -> usize {
        self.projection.problem.model.linear
    }

    fn is_lower(&self, a: f64, b: f64) -> bool {
        a + 100.0 * self.projection.problem.blur(a) < b
    }

    fn polish(&mut self, rest: &[f64], iterations: usize) -> Solution {
        let solution = self.projection.polish(
            rest,
            None,
            self.driver,
            if self.interrupted { 0 } else { iterations },
        );
        self.interrupted |= solution.stop == Stop::Interrupted;
        solution
    }

    fn run(&mut self) {
        let size = self.starts.len();
        let everything = Set::MAX >> (Set::BITS as usize - size);
        let missing = members(everything)
            .filter(|&i| self.starts[i].is_none())
            .fold(0, |set, i| set | 1 << i);
        let given: Vec<f64> = self.starts.iter().map(|start| start.unwrap_or(1.0)).collect();
        let (mut lowest, mut agreeing, mut needed) = (f64::INFINITY, 0, 0);
        for round in 0..MOST_ROUNDS {
            let which = if round % 2 == 0 && missing != 0 { missing } else { everything };
            let Some(first) = self.best_of(&given, which, 30 + 20 * size, 3) else { continue };
            let solution = self.improve(first);
            if self.is_lower(solution.rss(), lowest) {
                let patterned = pattern::find(self.projection.problem, &solution.point)
                    .is_some_and(|found| found.strength > 2.0);
                let sound = solution.converged()
                    && !(0..solution.point.len()).any(|i| solution.factor.is_dependent(i));
                (lowest, agreeing, needed) =
                    (solution.rss(), 0, if patterned || !sound { 8 } else { 3 });
            }
            agreeing += usize::from(!self.is_lower(lowest, solution.rss()));
            self.found.push(solution);
            let budget = BUDGET * if needed > 3 { 2 } else { 1 } * size.div_ceil(8);
            if agreeing >= needed || self.projection.work > budget || self.interrupted {
                return;
            }
        }
    }

    /// Redraws `which` many times, and polishes the few best draws.
    fn best_of(
        &mut self,
        rest: &[f64],
        which: Set,
        draws: usize,
        polishes: usize,
    ) -> Option<Solution> {
        let is_redraw = which.count_ones() < rest.len() as u32 && !self.found.is_empty();
        let mut scored: Vec<(f64, Vec<f64>)> = Vec::with_capacity(draws);
        for draw in 0..draws {
            let mut point = rest.to_vec();
            self.drawer.draw(&mut point, which);
            if is_redraw && draw % 4 == 0 && self.projection.problem.model.has_kinks() {
                // No slope leads across a jump, so short moves must be tried as well.
                let share = self.drawer.between(3e-3, 0.3);
                members(which).for_each(|i| point[i] = rest[i] + share * (point[i] - rest[i]));
            }
            let score = self.projection.score(&point);
            self.projection.work += 1000;
            self.interrupted |= self.driver.tick(f64::NAN).is_break();
            scored.extend(score.is_finite().then_some((score, point)));
            if self.interrupted {
                break;
            }
        }
        scored.sort_by(|a, b| a.0.total_cmp(&b.0));
        // The best few are often neighbours, so the later ones come from further down.
        let chosen =
            (0..polishes).filter_map(|turn| scored.get(turn * turn * scored.len() / 32 + turn));
        let polished: Vec<Solution> = chosen.map(|(_, point)| self.polish(point, SHORT)).collect();
        let best = polished.iter().min_by(|a, b| a.rss().total_cmp(&b.rss())).cloned();
        self.found.extend(polished);
        best.filter(|best| best.rss().is_finite())
    }

    /// Redraws each feature in turn, against what the others leave unexplained.
    fn improve(&mut self, mut best: Solution) -> Solution {
        let (features, linear) = (&self.structure.features, self.linear());
        let (mut failures, mut changed) = (0, true);
        for &feature in features.iter().cycle().take(6 * features.len()) {
            if failures == features.len() || self.interrupted {
                break;
            }
            if std::mem::take(&mut changed) {
                self.drawer.survey.look_at(&self.projection.problem.residuals(&best.point));
            }
            failures += 1;
            let draws = 12 + 14 * feature.count_ones() as usize;
            if let Some(other) = self
                .best_of(&best.point[linear..], feature, draws, 1)
                .filter(|other| other.rss() < best.rss())
            {
                failures = if other.rss() < 0.999 * best.rss() { 0 } else { failures };
                (best, changed) = (other, true);
            }
        }
        if best.stop == Stop::IterationLimit {
            self.polish(&best.point[linear..], 5 * SHORT)
        } else {
            best
        }
    }

    /// How far the waves turn over the data. Of two aliases, the lower turns less.
    fn turning(&mut self, point: &[f64]) -> f64 {
        if self.structure.waves.is_empty() {
            return 0.0;
        }
        let problem = &mut self.projection.problem;
        let (model, rows) = (problem.model, problem.rows);
        let values: Vec<f64> = problem.values(point).iter().copied().chain([0.0]).collect();
        let mut evaluator = Evaluator::new(&model.graph, &values, rows.columns, rows.count.min(8));
        let turn = |&(angle, _): &_| {
            evaluator
                .each_row(angle)
                .collect::<Vec<_>>()
                .windows(2)
                .map(|pair| (pair[1] - pair[0]).abs())
                .sum::<f64>()
        };
        self.structure.waves.iter().map(turn).sum()
    }

    fn valleys(mut self) -> Vec<Solution> {
        const MOST: usize = 4;
        let mut found = std::mem::take(&mut self.found);
        found.retain(|solution| solution.rss().is_finite());
        let (natural, mut valleys) =
            (Natural::new(&self.projection, self.structure), Vec::<Solution>::new());
        while let Some(lowest) =
            found.iter().map(Solution::rss).reduce(f64::min).filter(|_| valleys.len() < MOST)
        {
            // Equal points keep the order in which they were found, and the user's own came first.
            let (equal, higher): (Vec<_>, Vec<_>) =
                found.into_iter().partition(|other| !self.is_lower(lowest, other.rss()));
            found = higher;
            let any_converged = equal.iter().any(Solution::converged);
            let mut best: Option<(f64, Solution)> = None;
            for solution in
                equal.into_iter().filter(|solution| solution.converged() == any_converged)
            {
                let turning = self.turning(&solution.point);
                if best.as_ref().is_none_or(|(least, _)| turning < 0.99 * least) {
                    best = Some((turning, solution));
                }
            }
            let variance =
                self.projection.problem.variance(valleys.first().map_or(lowest, Solution::rss));
            if valleys.first().is_some_and(|first| lowest > first.rss() + 30.0 * variance) {
                break;
            }
            valleys.extend(best.map(|(_, best)| Solution {
                point: natural.choose(&mut self.projection, &best.point),
                ..best
            }));
        }
        valleys
    }
}
