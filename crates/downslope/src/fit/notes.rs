//! A verdict in plain words, each doubt with its remedy.

use std::fmt;

use downslope_formula::syntax::is_plain_name;

use super::fitter::Fitter;
use super::noise::likelihood::{impossible_row, pressed_row};
use super::problem::Problem;
use super::verdict::{Doubt, Verdict};
use super::{Fit, pattern};
use crate::Status;
use crate::report::text::{count, list, number};
use crate::solve::Stop;
use crate::statistics::chi_square_tail;
use crate::table::Rows;

/// `place` says where the user finds a row. An ordinary fit has no notes.
pub fn notes(
    problem: &mut Problem,
    verdict: &Verdict,
    iterations: usize,
    place: &dyn Fn(usize) -> String,
) -> Vec<String> {
    let (model, point) = (problem.model, &verdict.solution.point);
    let names = |parameters: &[usize]| list(parameters.iter().map(|&i| model.name(i)));
    let explained = verdict
        .doubts
        .iter()
        .any(|doubt| matches!(doubt, Doubt::NeedsCentring { .. } | Doubt::Cancelling(_)));
    let mut notes = Vec::new();
    notes.extend(match verdict.solution.stop {
        Stop::Converged(_) => None,
        _ if explained => None,
        Stop::Undefined => Some(undefined(problem, point, place)),
        stop => ending(stop, iterations, &|i| model.name(i)),
    });
    notes.extend(verdict.doubts.iter().map(|doubt| match doubt {
        Doubt::Numb(i) => numb(model.name(*i)),
        Doubt::Rival(rss, rival) => {
            let mut order: Vec<usize> = (0..rival.len()).collect();
            order.sort_by_key(|&i| model.free[i]);
            let values = order.into_iter().map(|i| format!("{} = {}", model.name(i), number(rival[i], 4)));
            format!("A different solution fits about as well (sum of squares {}): {}. Choose between them with starts or bounds.", number(*rss, 5), list(values))
        }
        Doubt::StartAbandoned => "The starts given led to no good minimum, so this one was found by a search.".into(),
        Doubt::Kink => "The best fit lies on a corner or an edge of the model, so the standard errors are only a rough guide.".into(),
        Doubt::Cancelling(parameters) => format!(
            "{} grow without limit while their terms cancel, so there is no best fit. The model has more terms than the data support: drop one, or give bounds.",
            names(parameters)
        ),
        Doubt::NeedsCentring { column, origin } => format!(
            "{} is so far from zero that double precision cannot hold this curve in the form given. Move the origin: {}",
            model.column_name(*column),
            centred(problem, *column, *origin)
        ),
    }));
    if !verdict.solution.converged() {
        return notes;
    }
    let unidentifiable = verdict.uncertainty.unidentifiable.iter().copied();
    let (idle, tangled): (Vec<usize>, Vec<usize>) =
        unidentifiable.partition(|&i| verdict.solution.factor.norms[i] == 0.0);
    if !idle.is_empty() {
        notes.push(format!(
            "A small change in {} has no effect on the fit, so there is no standard error for it.",
            names(&idle)
        ));
    }
    if !tangled.is_empty() {
        notes.push(inseparable(&names(&tangled)));
    }
    for i in (0..point.len()).filter(|&i| problem.bounds.touches(i, point[i])) {
        notes.push(at_bound(model.name(i), point[i] <= problem.bounds.range(i).0));
    }
    if let Some(found) = pattern::find(problem, point).filter(pattern::Pattern::is_obvious) {
        notes.push(patterned(model.column_name(found.column), found.correlation));
    }
    notes
}

/// Why a run that had a value did not converge.
pub fn ending<'n>(
    stop: Stop,
    iterations: usize,
    name: &dyn Fn(usize) -> &'n str,
) -> Option<String> {
    match stop {
        Stop::Converged(_) => None,
        Stop::Interrupted => Some("Interrupted. This is the best fit so far.".into()),
        Stop::IterationLimit => Some(format!("Had not converged after {}. Allow more, give closer starts, or fix a parameter.", count(iterations, "iteration"))),
        Stop::Unbounded { variable, towards } => Some(format!(
            "{0} runs off to {1}infinity: the data set it no limit, so there is no best fit. Give {0} bounds, fix it, or use a simpler model.",
            name(variable),
            if towards < 0.0 { "minus " } else { "" },
        )),
        _ => Some("Stalled: no step helps, yet this is not a minimum. The best fit may lie at the edge of where the model is defined. Try other starts, or bounds.".into()),
    }
}

pub fn numb(name: &str) -> String {
    format!(
        "The fit hardly changes with {name} here, so the data do not determine it. Fix {name}, or add data where it matters."
    )
}

pub fn inseparable(names: &str) -> String {
    format!(
        "The data cannot tell {names} apart: other values give the same curve. Fix one of them, or merge them."
    )
}

pub fn at_bound(name: &str, is_lower: bool) -> String {
    let side = if is_lower { "lower" } else { "upper" };
    format!(
        "{name} is at its {side} bound, so it has no standard error and the others take it as known. Check that the bound is meant."
    )
}

pub fn patterned(column: &str, correlation: f64) -> String {
    format!(
        "The residuals follow a pattern along {column} (neighbours correlate by {correlation:.2}), so the standard errors are too small. The model may lack a term, or another solution may fit better."
    )
}

/// Adds what the noise has to say, and numbers the outliers as the user does. `source` gives the
/// place among `rows` of each of the fitter's.
#[inline]
pub fn add_noise_notes(
    fitter: &dyn Fitter,
    fit: &mut Fit,
    rows: &Rows,
    source: &dyn Fn(usize) -> usize,
) {
    if !fit.outliers.is_empty() {
        let mut places: Vec<usize> = fit.outliers.iter().map(|&row| source(row)).collect();
        places.sort_unstable();
        let (noun, numbers) = rows.numbering();
        let mut wanted = places.iter().peekable();
        let numbers = numbers.enumerate().take(places[places.len() - 1] + 1);
        fit.outliers = numbers
            .filter(|(row, _)| wanted.next_if_eq(&row).is_some())
            .map(|(_, number)| number)
            .collect();
        let plural = if places.len() == 1 { "" } else { "s" };
        let listed = match rows.is_joined() {
            true => {
                list(places.iter().map(|&row| fmt::from_fn(move |f| f.write_str(&rows.place(row)))))
            }
            false => format!("{noun}{plural} {}", list(&fit.outliers)),
        };
        fit.notes.push(format!("Outlier{plural}, with little or no say in the fit: {listed}."));
    }
    if !fit.noise.family.counts() || fit.status != Status::Converged {
        return;
    }
    if let Some(row) = pressed_row(fitter, fit.params.values()) {
        fit.notes.push(format!(
            "On {} the model is at the edge of what a mean can be, so the standard errors are only a rough guide. A profile gives better intervals.",
            rows.place(source(row))
        ));
    }
    let excess = fit.rss.min(fit.squares);
    if excess > 1.2 * fit.dof as f64 && fit.dof > 0 && chi_square_tail(excess, fit.dof) < 1e-3 {
        fit.notes.push(format!(
            "The data scatter {} times as widely as {} noise allows, so the standard errors are too small. The model may lack a term, or there may be other noise.",
            number((fit.squares / fit.dof as f64).sqrt(), 2),
            fit.noise.family
        ));
    }
}

pub fn undefined(problem: &mut Problem, point: &[f64], place: &dyn Fn(usize) -> String) -> String {
    let (formula, rows, family) = (&problem.model.formula, problem.rows, problem.model.spec.family);
    let values = problem.values(point).to_vec();
    let at = list(
        formula
            .variables
            .iter()
            .zip(&values)
            .map(|(name, &x)| format!("{name} = {}", number(x, 6))),
    );
    match formula.blame(&values, rows.columns, rows.count) {
        Some((fault, row)) => {
            let place = row.map(|row| format!(" on {}", place(row))).unwrap_or_default();
            format!(
                "At {at}, {fault}{place}. Leave out such rows, change the model, or give starts where it is defined."
            )
        }
        None if let Some((row, mean, response)) = impossible_row(problem, &values) => format!(
            "At {at}, the model is {} on {}, which cannot give a response of {} under {family} noise. Change the model, or give other starts.",
            number(mean, 6),
            place(row),
            number(response, 6)
        ),
        None => format!(
            "At {at}, the sum of squares or its slope is not finite. Give starts closer to the data, or rescale them."
        ),
    }
}

/// The formula with a column replaced by its distance from `origin`.
fn centred(problem: &Problem, column: usize, origin: f64) -> String {
    let formula = &problem.model.formula;
    let node = formula.graph.find(downslope_formula::Node::Column(column as u32));
    let name = node.map(|id| formula.excerpt(id)).unwrap_or_default();
    let moved =
        format!("({name} {} {})", if origin < 0.0 { '+' } else { '-' }, number(origin.abs(), 15));
    let (mut text, mut done) = (String::new(), 0);
    for (at, _) in formula.text.match_indices(&name) {
        let (before, after) = (&formula.text[..at], &formula.text[at + name.len()..]);
        let joined_before = before
            .trim_end_matches(|c: char| c.is_ascii_digit())
            .ends_with(|c: char| c.is_alphabetic() || c == '_');
        let joined_after =
            after.chars().next().is_some_and(|next| is_plain_name(&format!("{name}{next}")));
        if !joined_before && !joined_after {
            text += &formula.text[done..at];
            text += &moved;
            done = at + name.len();
        }
    }
    text + &formula.text[done..]
}
