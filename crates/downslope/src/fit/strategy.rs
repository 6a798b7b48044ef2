//! From the starts given, if any, to the best solution that can be found.

use super::noise::{Family, likelihood, robust};
use super::problem::{Problem, Solution};
use super::search::{MOST_NONLINEAR, search};
use super::uncertainty::{Uncertainty, is_sharp};
use super::verdict::{Doubt, Verdict};
use super::{offset, pattern};
use crate::solve::least_squares::Residuals;
use crate::solve::least_squares::normal::Few;
use crate::solve::{Driver, Stop, Tolerances};
use crate::{Options, Watcher};

/// A start that has not converged in this many iterations is a poor one.
pub const LOCAL_ITERATIONS: usize = 200;
pub const FINAL_ITERATIONS: usize = 1000;

/// Rows for the search, and for a second search if the first leaves a doubt.
const SAMPLES: [usize; 2] = [500, 4000];

/// A driver for work that the report does not count or trace.
pub fn aside<'a>(problem: &Problem, watcher: Option<Watcher<'a>>) -> Driver<'a> {
    Driver::new(
        &Options { watcher, ..Options::default() },
        usize::MAX,
        problem.model.whole().work(problem.rows.count),
    )
}

/// Fits from the starts if all are given, and searches if any is missing or that ends badly.
pub fn solve(
    problem: &mut Problem,
    options: &Options,
    always_search: bool,
    driver: &mut Driver,
) -> Verdict {
    let (model, tolerances) = (problem.model, Tolerances::of(options));
    if model.spec.family != Family::Normal {
        return by_likelihood(problem, options, always_search, driver);
    }
    let nonlinear = problem.size() - model.linear;
    let start: Option<Few> =
        problem.starts().map(|start| start.or((nonlinear == 0).then_some(0.0))).collect();
    let searchable = (1..=MOST_NONLINEAR).contains(&nonlinear);
    let iterations =
        options.iterations.unwrap_or(if searchable { LOCAL_ITERATIONS } else { FINAL_ITERATIONS });
    let local = start.as_ref().map(|start| {
        let solution = problem.descend_by_stages(start, tolerances, driver, iterations);
        Verdict::first_look(problem, solution)
    });
    let local = match local {
        Some(verdict) if verdict.solution.stop == Stop::Interrupted => return verdict,
        Some(verdict)
            if verdict.solution.stop == Stop::IterationLimit && options.iterations.is_some() =>
        {
            return verdict;
        }
        Some(verdict) if !always_search && is_final(problem, &verdict) => {
            return verdict;
        }
        local => local,
    };
    let mut side = aside(problem, options.watcher);
    let (mut best, small) = (local, problem.rows.count <= 2 * SAMPLES[0]);
    for (turn, rows) in SAMPLES.into_iter().enumerate().filter(|_| searchable) {
        let settled = |best: &Verdict| {
            best.is_sound()
                && !pattern::find(problem, &best.solution.point)
                    .is_some_and(|found| found.is_obvious())
        };

        if turn > 0
            && (small
                || best.as_ref().is_some_and(|best| best.solution.stop == Stop::Interrupted)
                || best.as_ref().is_some_and(settled))
        {
            break;
        }
        let hints: Vec<&[f64]> = start
            .as_deref()
            .into_iter()
            .chain(best.iter().map(|best| &best.solution.point[..]))
            .collect();
        let mut fresh = Driver::new(options, usize::MAX, model.whole().work(problem.rows.count));
        let Some(mut found) = searched(problem, rows, &hints, tolerances, [&mut side, &mut fresh])
        else {
            continue;
        };
        let blur = problem.blur(found.solution.rss());
        let keep = |best: &mut Verdict| {
            best.solution.converged() && best.solution.rss() <= found.solution.rss() + blur
        };
        if let Some(best) = best.as_mut().and_then(|best| keep(best).then_some(best)) {
            best.doubts.append(&mut found.doubts);
            if found.solution.stop == Stop::Interrupted {
                best.solution.stop = Stop::Interrupted;
            }
        } else {
            found
                .doubts
                .extend((start.is_some() && !always_search).then_some(Doubt::StartAbandoned));
            (driver.iterations, driver.trace, best) = (fresh.iterations, fresh.trace, Some(found));
        }
    }
    let mut verdict = best.unwrap_or_else(|| {
        let point: Vec<f64> = problem.starts().map(|start| start.unwrap_or(1.0)).collect();
        let solution = problem.descend(&point, tolerances, driver, FINAL_ITERATIONS);
        Verdict::first_look(problem, solution)
    });
    if verdict.solution.stop != Stop::Interrupted {
        verdict = offset::reconsider(problem, verdict, &mut side);
        verdict.examine(problem, &mut side);
    }
    verdict
}

fn by_likelihood(
    problem: &mut Problem,
    options: &Options,
    search: bool,
    driver: &mut Driver,
) -> Verdict {
    let mut side = aside(problem, options.watcher);
    let sample = SAMPLES[1].max(20 * problem.size());
    let ending = if problem.model.spec.family == Family::Robust && problem.rows.count > 2 * sample {
        let rough =
            problem.with_sample(sample, 1, |sample| robust::solve(sample, search, &mut side));
        robust::finish(problem, rough, &mut side)
    } else {
        likelihood::solve(problem, search, driver, &mut side)
    };
    problem.tune(ending.tuning);
    let (point, is_over) = (
        problem.point(&ending.values),
        ending.stop == Stop::Interrupted || !ending.doubts.is_empty(),
    );
    let mut solution = problem.descend(
        &point,
        Tolerances::of(options),
        driver,
        if is_over { 0 } else { FINAL_ITERATIONS },
    );
    if is_over || ending.stop == Stop::IterationLimit && options.iterations.is_some() {
        solution.stop = ending.stop;
    }
    let mut verdict = Verdict::first_look(problem, solution);
    verdict.doubts.extend(ending.doubts);
    if verdict.solution.stop != Stop::Interrupted && driver.iterations < driver.limit {
        verdict.examine(problem, &mut side);
    }
    let values = problem.values(&verdict.solution.point).to_vec();
    if let Some(floor) =
        likelihood::pressed_floor(problem, &values).filter(|_| verdict.solution.converged())
    {
        let (mut solution, loss) = (verdict.solution.clone(), verdict.solution.factor.rss);
        problem.tune(floor);
        problem.factor(&solution.point, &mut solution.factor);
        verdict = Verdict::first_look(problem, solution);
        verdict.solution.factor.rss = loss;
        problem.tune(0.0);
    }
    verdict
}

/// Whether a local fit leaves nothing for a search, or a moved origin, to improve on.
pub fn is_final(problem: &Problem, verdict: &Verdict) -> bool {
    let linear = problem.size() == problem.model.linear;
    verdict.is_sound()
        && verdict.uncertainty.inflation < 1e9
        && (linear || !verdict.explains_nothing(problem))
}

/// The best point of one search, with no second thoughts.
pub fn search_once(problem: &mut Problem, hint: &[f64], driver: &mut Driver) -> Option<Solution> {
    let mut side = aside(problem, driver.watcher());
    let searchable = problem.size() - problem.model.linear <= MOST_NONLINEAR;
    let found = searchable.then(|| {
        searched(problem, SAMPLES[0], &[hint], Tolerances::default(), [&mut side, driver])
    });
    Some(found??.solution)
}

/// Searches a sample, then finishes on all the rows.
fn searched(
    problem: &mut Problem,
    rows: usize,
    hints: &[&[f64]],
    tolerances: Tolerances,
    [side, driver]: [&mut Driver; 2],
) -> Option<Verdict> {
    let (all, rows) = (problem.rows, rows.max(20 * problem.size()));
    let (mut valleys, stop) =
        problem.with_sample(rows, 1, |sample| search(sample, all, hints, side));
    if stop == Stop::Interrupted {
        let point = valleys
            .first()
            .map_or_else(|| vec![f64::NAN; problem.size()], |best| best.point.clone());
        let solution = Solution { stop, ..problem.descend(&point, tolerances, side, 0) };
        return Some(Verdict::first_look(problem, solution));
    }
    if all.count > 2 * rows && valleys.len() > 1 {
        // What a small sample cannot decide, a larger one may.
        problem.with_sample(16 * rows, 1, |sample| {
            valleys
                .iter_mut()
                .for_each(|valley| *valley = sample.descend(&valley.point, tolerances, side, 30));
            let (least, blur) = valleys
                .iter()
                .map(Solution::rss)
                .reduce(f64::min)
                .map_or((0.0, 0.0), |least| (least, sample.blur(least)));
            valleys.sort_by(|a, b| a.rss().max(least + blur).total_cmp(&b.rss().max(least + blur)));
            valleys.retain(|valley| valley.rss() <= least + 10.0 * sample.variance(least) + blur);
        });
    }
    let mut finished = valleys.iter().enumerate().map(|(place, valley)| {
        let (driver, iterations) =
            if place == 0 { (&mut *driver, FINAL_ITERATIONS) } else { (&mut *side, 30) };
        let iterations = iterations.min(20 + 20_000_000 / all.count);
        problem.descend_by_stages(&valley.point, tolerances, driver, iterations)
    });
    let mut best = finished.next()?;
    let mut rivals: Vec<Solution> =
        if best.stop == Stop::Interrupted { Vec::new() } else { finished.collect() };
    for rival in &mut rivals {
        if rival.rss() + 100.0 * problem.blur(rival.rss()) < best.rss() {
            std::mem::swap(rival, &mut best);
        }
    }
    let mut verdict = Verdict::first_look(problem, best);
    let rival = rivals.into_iter().find(|rival| is_rival(problem, &verdict, rival));
    verdict.doubts.extend(rival.map(|rival| Doubt::Rival(rival.rss(), rival.point)));
    Some(verdict)
}

/// Whether another valley fits about as well, though its parameters lie outside the intervals.
fn is_rival(problem: &Problem, verdict: &Verdict, other: &Solution) -> bool {
    let Verdict { solution, uncertainty: Uncertainty { errors, .. }, .. } = verdict;
    let factor = &solution.factor;
    let (variance, excess) = (problem.variance(factor.rss), other.rss() - factor.rss);
    let apart =
        |i: usize| (other.point[i] - solution.point[i]).abs() > 3.0 * errors[i] * variance.sqrt();
    other.converged()
        && is_sharp(other, problem.observations)
        && Uncertainty::new(&other.factor, |_| false).inflation
            < 1e3 * verdict.uncertainty.inflation
        && (100.0 * problem.blur(factor.rss)..4.0 * variance).contains(&excess)
        && (0..errors.len()).any(apart)
}
