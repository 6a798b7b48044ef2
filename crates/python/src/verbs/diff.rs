//! `downslope.diff`.

use downslope::read_formula;
use pyo3::prelude::*;

use super::{Given, texts};
use crate::options::by_name;
use crate::reports::Derivative;
use crate::watch::raise;

/// Differentiates a formula, and returns a Derivative.
///
/// formula: such as "x^3 - 3x^2", or "@path".
/// at: {name: value}, the point at which to evaluate.
/// wrt: a variable, or a list of them. The default is every one.
/// order: how many times to differentiate.
/// hessian: adds every second derivative.
/// method: exact, or the finite difference forward, backward or central.
/// h: the step of a finite difference. The default suits the point.
/// steps: adds the working, with each rule named.
/// table: (name, first, last, step) tabulates the value and the slope along one variable.
///
/// Raises InputError for bad input, and NoAnswerError if the formula has no value at the point.
#[pyfunction]
#[pyo3(signature = (
    formula, *, at=None, wrt=None, order=1, hessian=false, method="exact", h=None, steps=false,
    table=None
))]
pub fn diff<'py>(
    py: Python<'py>,
    formula: &str,
    at: Given<'_, 'py>,
    wrt: Given<'_, 'py>,
    order: usize,
    hessian: bool,
    method: &str,
    h: Option<f64>,
    steps: bool,
    table: Option<(String, f64, f64, f64)>,
) -> PyResult<Derivative> {
    let at = by_name(at, "at", "a number")?;
    let wrt = texts(wrt)?;
    let outcome = py.detach(|| {
        let formula = read_formula(formula)?;
        let mut job = downslope::diff(&formula).order(order).method(method.parse()?);
        job = at.iter().fold(job, |job, (name, value)| job.at(name, *value));
        job = wrt.iter().fold(job, |job, name| job.wrt(name));
        job = h.into_iter().fold(job, downslope::Diff::h);
        job = table
            .iter()
            .fold(job, |job, (name, from, to, step)| job.table(name, *from, *to, *step));
        job = if hessian { job.hessian() } else { job };
        if steps { job.steps() } else { job }.run()
    });
    outcome.map(Derivative::from).map_err(|error| raise(py, error))
}
