//! Everything that is reported at a point: value, slopes, tangent and directions.

use downslope_formula::print::{number, spelled};
use downslope_formula::{Estimate, Evaluator, Measured, Rewritten};

use super::differences::Stencil;
use super::exact::Exact;
use super::report::label;
use super::{Derivative, Diff, Differences, Method, Problem, working};
use crate::report::text::count;
use crate::{Named, Result, Status};

/// The most derivatives whose flaws are spelled out.
const MOST_FLAWS: usize = 10;

pub(super) fn add(
    job: &Diff,
    problem: &Problem,
    point: Vec<f64>,
    report: &mut Derivative,
) -> Result<()> {
    let Problem { formula, wrt, names } = problem;
    let named = |values: Vec<f64>| Named::new(names.clone(), values);
    report.at = Named::new(formula.variables.clone(), point.clone());

    let mut exact = Exact::new(problem);
    let (mut ladders, mut printed) = (Vec::new(), Vec::new());
    for (k, &variable) in wrt.iter().enumerate() {
        ladders.push(exact.ladder(variable, job.order)?);
        printed.push(report.derivatives.values().get(k));
    }
    // The tangent needs the first derivatives, whatever the order.
    for &variable in wrt.iter().filter(|_| job.order > 1) {
        ladders.push(exact.ladder(variable, 1)?);
        printed.push(None);
    }
    let pure = ladders.len();
    let pairs =
        (0..if job.hessian { wrt.len() } else { 0 }).flat_map(|i| (0..=i).map(move |j| (i, j)));
    if job.hessian {
        ladders.extend(exact.hessian(wrt)?);
        let texts = report.second_derivatives.as_ref();
        printed.extend(pairs.clone().map(|(i, j)| texts.map(|rows| &rows.values()[i].values()[j])));
    }
    let (value, slopes) = exact.at(&point, &ladders, &printed);
    report.value = Some(value);
    if !value.is_finite() {
        let cause = formula.blame(&point, &[], 0).map_or("it overflows".into(), |(cause, _)| cause);
        report.notes.insert(0, format!("The formula has no value at this point: {cause}."));
        report.status = Status::Undefined;
    }
    let numbers: Vec<f64> =
        slopes.iter().map(|slope| slope.map_or(f64::NAN, |slope| slope.value)).collect();
    let labels = names.iter().map(|name| label(&[name], job.order));
    let labels = labels.chain(pairs.map(|(i, j)| label(&[&names[j], &names[i]], 2)));
    let shown = slopes[..wrt.len()].iter().chain(&slopes[pure..]);
    let mut flaws = labels.zip(shown).filter_map(|(label, slope)| match *slope {
        Err(flaw) => Some(format!("{label} {flaw}.")),
        Ok(Estimate { value, error }) => (error > 1e-9 + 1e-6 * value.abs()).then(|| {
            format!("{label} is what is left of terms that cancel, and rounding may have moved it by {error:.0e}.")
        }),
    });
    report.notes.extend(flaws.by_ref().take(MOST_FLAWS));
    if let more @ 1.. = flaws.count() {
        report.notes.push(format!("The like holds for {}.", count(more, "more derivative")));
    }

    report.gradient = named(numbers[..wrt.len()].to_vec());
    if job.hessian {
        let entry = |i: usize, j: usize| numbers[pure + i.max(j) * (i.max(j) + 1) / 2 + i.min(j)];
        let row = |i| named((0..wrt.len()).map(|j| entry(i, j)).collect());
        report.hessian = Some(Named::new(names.clone(), (0..wrt.len()).map(row).collect()));
    }
    let first = &numbers[pure - wrt.len()..pure];
    if first.iter().all(|slope| slope.is_finite()) {
        report.tangent = Some(tangent(problem, &point, value, first));
        let length = first.iter().fold(0.0, |length: f64, &slope| length.hypot(slope));
        let towards =
            |sign: f64| named(first.iter().map(|slope| sign * slope / length + 0.0).collect());
        [report.ascent, report.descent] =
            [1.0, -1.0].map(|sign| (length > 0.0).then(|| towards(sign)));
    }
    if job.steps {
        report.backward = working::backward(formula, &point, &mut report.notes);
    }
    if job.method != Method::Exact && value.is_finite() {
        add_differences(job, problem, point, report);
    }
    Ok(())
}

/// Through the point, as `3 + 2(x - 1)`: an intercept far from it would lose digits.
fn tangent(problem: &Problem, point: &[f64], value: f64, slopes: &[f64]) -> String {
    let mut text = if value == 0.0 { String::new() } else { number(value) };
    let minus = |negative: bool| if negative { " - " } else { " + " };
    for (&variable, &slope) in problem.wrt.iter().zip(slopes).filter(|(_, slope)| **slope != 0.0) {
        let (name, x) = (spelled(&problem.formula.variables[variable]), point[variable]);
        let size = number(slope.abs());
        text +=
            if text.is_empty() { ["", "-"][usize::from(slope < 0.0)] } else { minus(slope < 0.0) };
        text += &match (size.as_str(), x) {
            ("1", 0.0) => name,
            (_, 0.0) => format!("{size}*{name}"),
            _ => {
                let size = if size == "1" { "" } else { &size };
                format!("{size}({name}{}{})", minus(x > 0.0), number(x.abs()))
            }
        };
    }
    if text.is_empty() { "0".into() } else { text }
}

/// Puts differences in the place of the exact derivatives, which are kept beside them.
fn add_differences(job: &Diff, problem: &Problem, mut point: Vec<f64>, report: &mut Derivative) {
    let Rewritten { graph, body, .. } = problem.formula.rewritten();
    let estimate = |&variable: &usize| {
        let x = point[variable];
        let f = |x| {
            point[variable] = x;
            Some(Evaluator::new(&graph, &point, &[], 0).value(body))
                .filter(|value| value.is_normal())
                .unwrap_or_else(|| Measured::new(&graph, &point).estimate(body).value)
        };
        let (slope, h) = Stencil { method: job.method, order: job.order, x, f }.estimate(job.h);
        point[variable] = x;
        (slope + 0.0, h)
    };
    let (slopes, steps): (Vec<f64>, Vec<f64>) = problem.wrt.iter().map(estimate).unzip();
    if let Some(k) = slopes.iter().position(|slope| !slope.is_finite()) {
        let (h, name) = (number(steps[k]), &problem.names[k]);
        report.notes.push(format!(
            "A step of {h} in {name} leaves the formula without a value. Try a smaller step, or a difference to the other side."
        ));
        report.status = Status::Undefined;
    }
    let named = |values| Named::new(problem.names.clone(), values);
    let errors =
        slopes.iter().zip(report.gradient.values()).map(|(slope, exact)| slope - exact).collect();
    let exact = std::mem::replace(&mut report.gradient, named(slopes));
    report.differences =
        Some(Differences { method: job.method, h: named(steps), exact, error: named(errors) });
}
