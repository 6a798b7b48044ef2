//! Judges where a fit with indexed parameters ended, and what to doubt in it.

use super::blocks::Blocks;
use super::errors::Errors;
use crate::Status;
use crate::fit::analysis::profile::{Profile, Subject};
use crate::fit::fitter::{Ending, Fitter};
use crate::fit::noise::likelihood::pressed_floor;
use crate::fit::pattern::{Pattern, order_by};
use crate::fit::strategy::FINAL_ITERATIONS;
use crate::fit::verdict::{Doubt, Verdict};
use crate::fit::{Family, Fit, notes};
use crate::report::text::list;
use crate::solve::{Driver, Stop, Tolerances};

/// Completes `fit`, which has only the values that `ending` has.
pub fn judge(
    blocks: &mut Blocks,
    ending: &Ending,
    fit: &mut Fit,
    place: &dyn Fn(usize) -> String,
    driver: &mut Driver,
) {
    let (names, values, mut stop) = (fit.params.names().clone(), &ending.values[..], ending.stop);
    if stop == Stop::Undefined {
        let blame = |group: usize| {
            blocks.with_group(group, values, ending.tuning, |problem, point| {
                let first = blocks.layout.rows(group).start;
                let is_undefined = problem
                    .descend(
                        point,
                        Tolerances::default(),
                        &mut blocks.driver(&Default::default()),
                        0,
                    )
                    .factor
                    .rss
                    .is_nan();
                is_undefined.then(|| notes::undefined(problem, point, &|row| place(first + row)))
            })
        };
        return fit.notes.extend((0..blocks.layout.count()).find_map(blame));
    }
    let variance = match fit.noise.family {
        Family::Poisson | Family::Binomial => 1.0,
        _ => ending.loss / blocks.observations.saturating_sub(blocks.size()).max(1) as f64,
    };
    let mut errors = Errors::new(
        blocks,
        values,
        pressed_floor(blocks, values).unwrap_or(ending.tuning),
        variance,
    );
    fit.dof = blocks.observations.saturating_sub(errors.rank);
    let squares = if fit.noise.family == Family::Normal { ending.loss } else { errors.squares };
    fit.weigh_loss(blocks, [ending.loss, squares, blocks.total], ending.tuning);
    let is_settled = matches!(stop, Stop::Converged(_));
    if stop != Stop::Interrupted && driver.iterations < driver.limit {
        stop = errors.examine_shared(blocks, ending, variance, driver).unwrap_or(stop);
    }
    if matches!(stop, Stop::Converged(_)) {
        for group in std::mem::take(&mut errors.suspects) {
            stop = errors.examine_group(blocks, group, ending, driver).unwrap_or(stop);
        }
    }
    fit.status = stop.status();
    fit.notes.extend(notes::ending(stop, fit.iterations, &|i| &names[i]));
    // One group that runs off leaves the errors of the others as good as ever.
    let is_shared = |i: usize| errors.covariance.groups[i].is_none();
    if !is_settled
        || fit.status != Status::Converged
            && !matches!(stop, Stop::Unbounded { variable, .. } if !is_shared(variable))
    {
        return;
    }
    let Errors { mut covariance, mut tangled, numb, .. } = errors;
    tangled.retain(|i| !numb.contains(i));
    tangled.sort_unstable();
    tangled.dedup();
    let named = |places: &[usize]| list(places.iter().map(|&i| &names[i]));
    match tangled.len() {
        0 => {}
        1 => fit.notes.push(notes::numb(&named(&tangled))),
        _ => fit.notes.push(notes::inseparable(&named(&tangled))),
    }
    let mut unexplained = numb.clone();
    unexplained.retain(|&i| !matches!(stop, Stop::Unbounded { variable, .. } if variable == i));
    unexplained.dedup();
    fit.notes.extend((!unexplained.is_empty()).then(|| notes::numb(&named(&unexplained))));
    let is_held = |i: usize| blocks.variables[i].touches(values[i]);
    let pressed = (0..values.len()).filter(|&i| is_held(i) && !blocks.variables[i].fixed);
    let (lower, upper): (Vec<usize>, Vec<usize>) =
        pressed.partition(|&i| values[i] <= blocks.variables[i].low);
    for (places, is_lower) in
        [(lower, true), (upper, false)].into_iter().filter(|(places, _)| !places.is_empty())
    {
        let each = if places.len() > 1 { "Each of " } else { "" };
        fit.notes.push(notes::at_bound(&format!("{each}{}", named(&places)), is_lower));
    }
    if let Some(found) = pattern(blocks, ending).filter(Pattern::is_obvious) {
        fit.notes.push(notes::patterned(blocks.model.column_name(found.column), found.correlation));
    }
    let lengths: Vec<(usize, f64)> =
        (0..values.len()).filter(|&i| !is_held(i)).map(|i| (i, covariance.length(i))).collect();
    covariance.idle.extend(numb.iter().map(|&i| vec![(i, 1.0)]));
    fit.set_errors(covariance, &lengths, [tangled, numb].concat());
}

impl Errors {
    /// Looks for a vague shared parameter that could go anywhere, or out for ever, at no cost.
    fn examine_shared(
        &mut self,
        blocks: &mut Blocks,
        ending: &Ending,
        variance: f64,
        driver: &mut Driver,
    ) -> Option<Stop> {
        let (values, shared) = (&ending.values, blocks.shared().collect::<Vec<_>>());
        let is_adrift = !matches!(ending.stop, Stop::Converged(_));
        for i in shared.into_iter().filter(|i| !self.tangled.contains(i) && values[*i] != 0.0) {
            if !is_adrift && self.covariance.length(i) * variance.sqrt() < 10.0 * values[i].abs() {
                continue;
            }
            let profile = Profile {
                values,
                loss: ending.loss,
                tuning: ending.tuning,
                rise: 1e-2 * variance + 1e-20 * blocks.energy,
            };
            let ends =
                profile.limits(blocks, Subject::Parameter(i), 0.5 * values[i].abs(), driver)?.ends;
            match ends.map(f64::is_infinite) {
                [true, true] => self.numb.push(i),
                [low, high] if if values[i] > 0.0 { high } else { low } => {
                    return Some(Stop::Unbounded {
                        variable: i,
                        towards: f64::INFINITY.copysign(values[i]),
                    });
                }
                _ => {}
            }
        }
        None
    }

    /// Judges one group as a fit of its own, and returns how it failed if it did.
    fn examine_group(
        &mut self,
        blocks: &Blocks,
        group: usize,
        ending: &Ending,
        driver: &mut Driver,
    ) -> Option<Stop> {
        let verdict = blocks.with_group(group, &ending.values, ending.tuning, |problem, point| {
            let solution = problem.descend(point, Tolerances::default(), driver, FINAL_ITERATIONS);
            let mut verdict = Verdict::first_look(problem, solution);
            verdict.examine(problem, driver);
            verdict
        });
        let own: Vec<usize> = blocks.own(group).collect();
        self.tangled.extend(verdict.uncertainty.unidentifiable.iter().map(|&i| own[i]));
        for doubt in &verdict.doubts {
            if let Doubt::Numb(i) = doubt {
                self.numb.push(own[*i]);
            }
        }
        match verdict.solution.stop {
            Stop::Converged(_) => None,
            Stop::Unbounded { variable, towards } => {
                self.numb.extend(&own);
                Some(Stop::Unbounded { variable: own[variable], towards })
            }
            stop => Some(stop),
        }
    }
}

/// How alike neighbouring residuals are within the first groups.
fn pattern(blocks: &Blocks, ending: &Ending) -> Option<Pattern> {
    const MOST_ROWS: usize = 1024;
    let &column = blocks.levels.pooled.predictors.first()?;
    let mut ordered = Vec::new();
    for group in
        (0..blocks.layout.count()).take_while(|&group| blocks.layout.rows(group).start < MOST_ROWS)
    {
        blocks.with_group(group, &ending.values, ending.tuning, |problem, point| {
            problem.with_sample(MOST_ROWS, 1, |sample| {
                let residuals = sample.residuals(point);
                ordered.extend(
                    order_by(sample.rows.columns[column]).iter().map(|&row| residuals[row]),
                );
            })
        });
    }
    (ending.loss > 1e-20 * blocks.energy)
        .then(|| Pattern::new(column, &ordered, blocks.model.spec.family))
}
