//! `downslope.minimize` and `maximize`.

use downslope::{Error, Report, read_formula};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{Given, keep};
use crate::data::Data;
use crate::options::Keywords;
use crate::plot::Origin;
use crate::reports::{remember, wrap};
use crate::watch::{Watch, raise};

macro_rules! optimum {
    ($(#[$doc:meta])* $verb:ident) => {
        $(#[$doc])*
        #[pyfunction]
        #[pyo3(signature = (
            formula, data=None, *, start=None, bounds=None, fix=None, global_=false, seconds=None,
            errors=false, level=None, sheet=None, **options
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
            errors: bool,
            level: Option<f64>,
            sheet: Option<&str>,
            options: Option<&Bound<'py, PyDict>>,
        ) -> PyResult<Py<PyAny>> {
            let formula = read_formula(formula).map_err(|error| raise(py, error))?;
            let keywords = Keywords::new([start, bounds, fix], options)?;
            let watch = Watch::default();
            let watcher = |_| watch.check();
            let job = || downslope::$verb(&formula).options(keywords.options(&watcher));
            let outcome = Data::run_on_any(py, data, (sheet, keywords.memory), |table| {
                let job = table.into_iter().fold(job(), |job, table| job.data(table));
                let refusal = |message: &str| Err(Error::Input(message.into()));
                match (global_, seconds) {
                    _ if level.is_some() && !errors => refusal("level needs errors=True"),
                    (false, None) if errors => job.errors().level(level).run().map(Report::Minimum),
                    (false, None) => job.run().map(Report::Minimum),
                    (false, Some(_)) => refusal("seconds needs global_=True"),
                    (true, _) if errors => refusal("a global search gives no errors"),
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
    /// data: a dict of columns, a data frame, or one or more paths or patterns, for `sum(...)` and
    ///     `mean(...)` to run over.
    /// start: {name: value}. "w" covers w[1], w[2] and so on. A missing start is drawn from `seed`.
    /// bounds: {name: (low, high)}, with None for an open side.
    /// fix: {name: value} for variables to hold.
    /// global_: searches everywhere within the bounds, for at most `seconds`, and returns a
    ///     GlobalMinimum, with a proof if possible.
    /// errors: gives standard errors, taking the formula as a negative log-likelihood, or for
    ///     `maximize` a log-likelihood.
    /// level: the confidence of their intervals, 0.95 by default.
    /// sheet: the sheet of a workbook to read.
    /// memory: the most memory for files' data, such as "256M". The rest goes to a temporary file.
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
