//! Finds the least-squares fit of groups with no starting values.
//!
//! Ordinary fits, to single groups and to all of them pooled, suggest the shared values. Each
//! suggestion is tried on a few groups, with a search for their own values. The best one starts
//! every group, and any that it does not suit gets a search.

use downslope_kernel::{Rows, threads};

use super::blocks::Blocks;
use crate::fit::fitter::Ending;
use crate::fit::model::Spec;
use crate::fit::problem::Problem;
use crate::fit::relay::Relay;
use crate::fit::strategy::{self, FINAL_ITERATIONS, LOCAL_ITERATIONS};
use crate::solve::{Driver, Stop, Tolerances, Variable};
use crate::statistics::median;
use crate::{Options, Progress};

/// The groups on which a suggestion is tried.
const FEW: usize = 8;

impl Blocks<'_> {
    /// Fits from the starts if all are given, and searches if any is missing or that ends badly.
    pub fn solve(&self, always_search: bool, driver: &mut Driver, side: &mut Driver) -> Ending {
        let is_linear = self.model.linear == self.model.free.len();
        let start = |variable: &Variable| {
            variable.start.or(is_linear.then(|| 0f64.clamp(variable.low, variable.high)))
        };
        let start: Option<Vec<f64>> = self.variables.iter().map(start).collect();
        let mut local = start.map(|start| self.descend_for(&start, 0.0, driver, LOCAL_ITERATIONS));
        let is_over = is_linear || driver.iterations >= driver.limit;
        if let Some(local) = local.take_if(|local| {
            is_over || local.stop == Stop::Interrupted || local.sound && !always_search
        }) {
            return local;
        }
        let found = self.search(side);
        let is_kept = |local: &Ending| {
            matches!(local.stop, Stop::Converged(_)) && !(found.loss * (1.0 + 1e-8) < local.loss)
        };
        local.filter(|local| found.stop != Stop::Interrupted && is_kept(local)).unwrap_or(found)
    }

    fn search(&self, driver: &mut Driver) -> Ending {
        let longer =
            &self.active[(self.active.len() / 2).min(self.active.len().saturating_sub(FEW))..];
        let count = longer.len().min(FEW);
        let few = Blocks {
            active: (0..count).map(|turn| longer[turn * longer.len() / count]).collect(),
            ..self.clone()
        };
        let sources = few.active.iter().rev().take(4).map(|&group| Some(group));
        let mut sources: Vec<Option<usize>> = sources.collect();
        sources.insert(1, None);
        let mut best: Option<Ending> = None;
        for source in sources {
            let Some(values) = self.suggestion(source, driver) else { continue };
            let ending = few.refine(values, 0.0, driver);
            let agrees = best.as_ref().is_some_and(|best| {
                best.sound
                    && (best.loss - ending.loss).abs() <= 1e-6 * best.loss + 1e-20 * self.energy
            });
            let is_over = agrees || ending.stop == Stop::Interrupted;
            if ending.stop == Stop::Interrupted
                || !agrees
                    && best
                        .as_ref()
                        .is_none_or(|best| ending.loss < best.loss || best.loss.is_nan())
            {
                best = Some(ending);
            }
            if is_over {
                break;
            }
        }
        let best = best.expect("the pooled fit always suggests something");
        if best.stop == Stop::Interrupted || few.active.len() == self.active.len() {
            return best;
        }
        // The others start from the most ordinary of the few.
        let mut values = best.values;
        let lead = |&group: &usize| self.own(group).last().map_or(0.0, |place| values[place]);
        let mut order = few.active.clone();
        order.sort_by(|a, b| lead(a).total_cmp(&lead(b)));
        for &group in self.active.iter().filter(|group| !few.active.contains(group)) {
            for (place, like) in self.own(group).zip(self.own(order[count / 2])) {
                let Variable { start, low, high, .. } = self.variables[place];
                values[place] = start.unwrap_or(values[like].clamp(low, high));
            }
        }
        let mut variances: Vec<f64> = few
            .active
            .iter()
            .map(|&group| {
                few.with_group(group, &values, 0.0, |problem, point| {
                    let rss = problem.descend(point, Tolerances::default(), driver, 0).rss();
                    problem.variance(rss)
                })
            })
            .collect();
        self.refine(values, median(&mut variances), driver)
    }

    /// Every parameter, from an ordinary fit to one group or to all the rows.
    fn suggestion(&self, group: Option<usize>, driver: &mut Driver) -> Option<Vec<f64>> {
        let (levels, spec) = (self.levels, &self.model.spec);
        let model =
            levels.pooled.variant(Spec { fixed: levels.pooled.spec.fixed.clone(), ..spec.clone() });
        let mut columns =
            group.map_or_else(|| self.columns.clone(), |group| self.columns_of(group).to_vec());
        columns.drain(model.formula.columns.len()..self.model.formula.columns.len());
        // An option on a single level says nothing of the others.
        let common = |variable: usize| {
            let mut own = (0..self.variables.len())
                .filter(|&i| levels.origins[i] == variable)
                .map(|i| self.variables[i]);
            let (first, same) = (self.variables[levels.place(variable, 0)], |v: &Variable| {
                (v.start, v.low, v.high)
            });
            if own.all(|other| same(&other) == same(&first)) { first } else { Variable::FREE }
        };
        let variables: Vec<Variable> = (0..model.formula.variables.len()).map(common).collect();
        let bounds = model.bounds(&variables);
        let mut problem =
            Problem::new(&model, &variables, &bounds, Rows::new(&columns, columns[0].len()));
        if group.is_some() && problem.observations <= problem.size() {
            return None;
        }
        let options = Options { watcher: driver.watcher(), ..Options::default() };
        let found = problem.with_sample(1000, 1, |sample| {
            let verdict = strategy::solve(
                sample,
                &options,
                true,
                &mut strategy::aside(sample, options.watcher),
            );
            sample.values(&verdict.solution.point).to_vec()
        });
        let value = |(variable, &origin): (&Variable, &usize)| {
            found[origin].clamp(variable.low, variable.high)
        };
        Some(self.variables.iter().zip(&levels.origins).map(value).collect())
    }

    /// Takes turns at searching the groups and descending, until the search finds nothing new.
    /// A group whose residuals are like `variance`, and small for its data, needs no search.
    fn refine(&self, values: Vec<f64>, variance: f64, driver: &mut Driver) -> Ending {
        let iterations = if variance > 0.0 { 2 } else { 0 };
        let mut ending = self.descend_for(&values, 0.0, driver, iterations);
        for turn in 0..5 {
            let relay = Relay::new(driver.watcher(), self.active.len());
            let searchable =
                if self.inner.linear < self.inner.free.len() { &self.active[..] } else { &[] };
            let found = threads::map(
                searchable.iter(),
                || (),
                |(), &group| {
                    let better = self.with_group(group, &ending.values, 0.0, |problem, point| {
                        reseat(problem, point, variance, turn == 0, &relay)
                    });
                    let _ = relay.advance(1);
                    better.map(|point| (group, point))
                },
            );
            if relay.is_stopped() || ending.stop == Stop::Interrupted {
                return Ending { stop: Stop::Interrupted, ..ending };
            }
            if turn > 0 && found.iter().all(Option::is_none) {
                break;
            }
            for (group, point) in found.into_iter().flatten() {
                self.own(group).zip(point).for_each(|(place, value)| ending.values[place] = value);
            }
            ending = self.descend_for(&ending.values, 0.0, driver, FINAL_ITERATIONS / 4);
        }
        ending
    }
}

/// A better point for one group, if there is reason to look for one and there is one.
fn reseat(
    problem: &mut Problem,
    point: &[f64],
    variance: f64,
    wary: bool,
    relay: &Relay,
) -> Option<Vec<f64>> {
    let watch = |_: Progress| relay.advance(0);
    let mut driver = strategy::aside(problem, Some(&watch));
    let here = problem.descend(point, Tolerances::default(), &mut driver, 1);
    let dof = problem.observations.saturating_sub(problem.size()) as f64;
    let is_usual =
        here.rss() <= variance * (dof + 4.0 * (2.0 * dof).sqrt()) + problem.blur(here.rss());
    if relay.is_stopped() || is_usual && !(wary && here.rss() > 0.2 * problem.total) {
        return None;
    }
    let found = strategy::search_once(problem, &here.point, &mut driver)?;
    (found.rss() + 1e-3 * problem.variance(found.rss()) + problem.blur(found.rss()) < here.rss())
        .then_some(found.point)
}
