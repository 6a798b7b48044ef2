//! The report of one fit.

use std::cell::Cell;
use std::sync::Arc;

use downslope::Named;
use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyString};

use super::class::{class, plain};
use crate::data::Data;
use crate::watch::raise;

class! {
    /// A fitted model. A number that does not exist, such as a fixed parameter's error, is NaN.
    Fit(downslope::Fit)
    attributes {
        /// "converged", unless this is the report of a NoAnswerError.
        status,
        /// The value of each parameter by name, in order of first use.
        params = |fit, py| by_name(py, &fit.report.params),
        /// The standard error of each parameter.
        stderr = |fit, py| by_name(py, &fit.report.stderr),
        /// The 95% confidence interval of each parameter, as [low, high].
        intervals = |fit, py| plain(py, &fit.report.intervals()),
        /// The correlation of each pair of parameters: `correlation["a"]["k"]`.
        correlation = |fit, py| plain(py, &fit.report.correlation()),
        /// The covariance matrix, in the order of `params`.
        covariance = covariance,
        /// The weighted sum of squared residuals, which is chi-square with `sigma`.
        rss,
        /// The share of the response's variance that the model explains.
        r_squared,
        /// The degrees of freedom.
        dof,
        /// The number of rows that were fitted.
        rows,
        /// The parameters that the data do not determine.
        unidentifiable,
        /// The parameters that were held.
        fixed,
        /// The method that ran.
        method,
        /// The number of iterations taken.
        iterations,
        /// With `trace=True`, the iteration, point, value and gradient of each step from 0.
        trace,
        /// What is in doubt, in plain words, and anything else worth knowing.
        notes,
    }
    methods {
        /// The model on each row of `data`, which needs only the columns that the model reads.
        ///
        /// Dates are counted as they were in the fit. A row with a missing value gives NaN.
        #[pyo3(signature = (data, *, sheet=None))]
        fn predict<'py>(
            &self,
            data: &Bound<'py, PyAny>,
            sheet: Option<&str>,
        ) -> PyResult<Bound<'py, PyArray1<f64>>> {
            let values = Data::new(data, sheet)?.run(|table| self.report.predict(table))?;
            Ok(PyArray1::from_vec(data.py(), values.map_err(|error| raise(data.py(), error))?))
        }
    }
}

/// A dict of these values. A loop of small fits has the same names each time, and making their
/// strings again would take a twentieth of its time, so the last ones are kept.
fn by_name(py: Python<'_>, values: &Named) -> PyResult<Py<PyAny>> {
    type Keys = (Arc<[String]>, Vec<Py<PyString>>);
    thread_local!(static LAST: Cell<Option<Keys>> = const { Cell::new(None) });
    let names = values.names();
    let fresh =
        || (names.clone(), names.iter().map(|name| PyString::intern(py, name).unbind()).collect());
    let keys = LAST.take().filter(|(known, _)| Arc::ptr_eq(known, names)).unwrap_or_else(fresh);
    let dict = keys.1.iter().zip(values.values()).into_py_dict(py);
    LAST.set(Some(keys));
    Ok(dict?.into_any().unbind())
}

fn covariance(Fit { report, .. }: &Fit, py: Python<'_>) -> PyResult<Py<PyAny>> {
    let count = report.params.values().len();
    let entries = (0..count * count).map(|entry| report.covariance(entry / count, entry % count));
    PyArray1::from_iter(py, entries).reshape([count; 2])?.into_py_any(py)
}
