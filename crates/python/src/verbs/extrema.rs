//! `downslope.extrema`.

use downslope::read_formula;
use pyo3::prelude::*;

use super::Given;
use crate::options::Keywords;
use crate::reports::Extrema;
use crate::watch::Watch;

/// Finds every minimum, maximum and saddle inside the bounds, with proof, and returns an Extrema.
///
/// bounds: {name: (low, high)}, with None for an open side.
/// fix: {name: value} for variables to hold.
/// seconds: how long the search may take.
///
/// Raises InputError for bad input, and NoAnswerError if the search cannot be finished.
#[pyfunction]
#[pyo3(signature = (formula, *, bounds=None, fix=None, seconds=None))]
pub fn extrema<'py>(
    py: Python<'py>,
    formula: &str,
    bounds: Given<'_, 'py>,
    fix: Given<'_, 'py>,
    seconds: Option<f64>,
) -> PyResult<Extrema> {
    let (keywords, watch) = (Keywords::new([None, bounds, fix], None)?, Watch::default());
    let outcome = py.detach(|| {
        let (formula, watcher) = (read_formula(formula)?, |_| watch.check());
        let job = downslope::extrema(&formula).options(keywords.options(&watcher));
        seconds.into_iter().fold(job, |job, seconds| job.seconds(seconds)).run()
    });
    watch.finish(py, outcome).map(Extrema::from)
}
