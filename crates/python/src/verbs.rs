//! Hands each verb's arguments to the library.

#![expect(clippy::too_many_arguments, reason = "they are Python's keywords")]

use downslope::{Error, Report, read_formula};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};

use crate::data::Data;
use crate::options::{Keywords, by_name};
use crate::plot::Origin;
use crate::reports::{Derivative, Extrema, Fit, Fits, remember, wrap};
use crate::watch::{Watch, raise};

type Given<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

fn keep(given: Given<'_, '_>) -> Option<Py<PyAny>> {
    given.map(|value| value.clone().unbind())
}

/// Fits `response ~ model` by least squares, and returns a Fit, or with `by` a Fits.
///
/// formula: such as "y ~ a*exp(-k*x) + c", or "@path". Names that are columns are data, and the
///     rest are parameters.
/// data: a dict of columns, a data frame or a file's path. Rows with a missing value are left out.
/// start: {name: value}. A parameter without one is searched for.
/// bounds: {name: (low, high)}, with None for an open side.
/// fix: {name: value} for parameters to hold.
/// sigma: each row's standard deviation, as a column's name or an array. Errors are then absolute.
/// weights: relative weights on the squared residuals, likewise.
/// by: makes one fit for each value of this column, likewise.
/// search: searches for the best fit even when every parameter has a start.
/// sheet: the sheet of a workbook to read.
/// options: as for `minimize`. The default method is Levenberg-Marquardt.
///
/// Raises InputError for bad input, and NoAnswerError if the fit fails. A failed group raises
/// nothing: it has NaN parameters and its status.
#[pyfunction]
#[pyo3(signature = (
    formula, data, *, start=None, bounds=None, fix=None, sigma=None, weights=None, by=None,
    search=false, sheet=None, **options
))]
pub fn fit<'py>(
    formula: &str,
    data: &Bound<'py, PyAny>,
    start: Given<'_, 'py>,
    bounds: Given<'_, 'py>,
    fix: Given<'_, 'py>,
    sigma: Given<'_, 'py>,
    weights: Given<'_, 'py>,
    by: Given<'_, 'py>,
    search: bool,
    sheet: Option<&str>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Py<PyAny>> {
    let (source, columns) = (keep(Some(data)), [sigma, weights, by].map(keep));
    let (py, mut data) = (data.py(), Data::new(data, sheet)?);
    let formula = read_formula(formula).map_err(|error| raise(py, error))?;
    let (keywords, watch) = (Keywords::new([start, bounds, fix], options)?, Watch::default());
    let (sigma, weights) = (data.option(sigma, "sigma")?, data.option(weights, "weights")?);
    let watcher = |_| watch.check();
    macro_rules! job {
        ($table:ident) => {
            downslope::fit(&formula, $table)
                .sigma(sigma.as_deref())
                .weights(weights.as_deref())
                .search(search)
                .options(keywords.options(&watcher))
        };
    }
    let result = if let Some(by) = data.option(by, "by")? {
        let outcome = data.run(|table| job!(table).by(&by).run())?;
        watch.finish(py, outcome).and_then(|fits| {
            let labels = (data.label_type(&fits.by), data.is_polars()?).into_py_any(py)?;
            Fits::with(fits, Some(labels)).into_py_any(py)
        })
    } else {
        let outcome = data.run(|table| job!(table).run())?;
        watch.finish(py, outcome).and_then(|fit| Fit::from(fit).into_py_any(py))
    };
    let sheet = sheet.map(String::from);
    remember(py, result, Origin { data: source, sheet, columns, search, keywords })
}

macro_rules! optimum {
    ($(#[$doc:meta])* $verb:ident) => {
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (
            formula, data=None, *, start=None, bounds=None, fix=None, global_=false, seconds=None,
            sheet=None, **options
        ))]
        pub fn $verb<'py>(
            py: Python<'py>,
            formula: &str,
            data: Given<'_, 'py>,
            start: Given<'_, 'py>,
            bounds: Given<'_, 'py>,
            fix: Given<'_, 'py>,
            global_: bool,
            seconds: Option<f64>,
            sheet: Option<&str>,
            options: Option<&Bound<'py, PyDict>>,
        ) -> PyResult<Py<PyAny>> {
            let formula = read_formula(formula).map_err(|error| raise(py, error))?;
            let keywords = Keywords::new([start, bounds, fix], options)?;
            let watch = Watch::default();
            let watcher = |_| watch.check();
            let job = || downslope::$verb(&formula).options(keywords.options(&watcher));
            let outcome = Data::run_on_any(py, data, sheet, |table| {
                let job = table.into_iter().fold(job(), |job, table| job.data(table));
                match (global_, seconds) {
                    (false, None) => job.run().map(Report::Minimum),
                    (false, Some(_)) => Err(Error::Input("seconds needs global_=True".into())),
                    (true, None) => job.global().run().map(Report::Global),
                    (true, Some(seconds)) => job.global().seconds(seconds).run().map(Report::Global),
                }
            })?;
            let result = watch.finish(py, outcome).and_then(|report| wrap(py, report));
            let (data, sheet, columns) = (keep(data), sheet.map(String::from), Default::default());
            remember(py, result, Origin { data, sheet, columns, search: false, keywords })
        }
    };
}

optimum! {
    /// Finds a local minimum of a formula, and returns a Minimum.
    ///
    /// formula: such as "x^2 - 4x + 2", or "@path".
    /// data: a dict of columns, a data frame or a path, for `sum(...)` and `mean(...)` to run over.
    /// start: {name: value}. "w" covers w[1], w[2] and so on. A missing start is drawn from `seed`.
    /// bounds: {name: (low, high)}, with None for an open side.
    /// fix: {name: value} for variables to hold.
    /// global_: searches everywhere within the bounds, for at most `seconds`, and returns a
    ///     GlobalMinimum, with a proof if possible.
    /// sheet: the sheet of a workbook to read.
    /// method: auto, gd, sign, momentum, nesterov, adagrad, rmsprop, adam, lbfgs or newton.
    /// rate, beta: the learning rate of a first-order method, and the share of the past it keeps.
    /// iterations: the most iterations to take.
    /// tolerance, step_tolerance, value_tolerance: stop when the gradient's norm, the step or the
    ///     fall in the loss is below this.
    /// batch: the number of rows in each mini-batch.
    /// seed: seeds random starts and mini-batches.
    /// trace: records every iteration.
    ///
    /// Raises InputError for bad input, and NoAnswerError if no minimum is found.
    minimize
}

optimum! {
    /// Finds a local maximum of a formula. The arguments and the result are those of `minimize`.
    maximize
}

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
    let wrt: Vec<String> = match wrt {
        Some(name) if name.is_instance_of::<PyString>() => vec![name.extract()?],
        names => names.map_or(Ok(Vec::new()), |names| names.extract())?,
    };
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
