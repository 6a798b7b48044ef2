//! The report of one fit.

use std::cell::Cell;
use std::path::PathBuf;
use std::sync::Arc;

use downslope::report::Cells;
use downslope::{Listing, Named, OutputFile};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyString};

use super::class::{class, plain};
use crate::data::Data;
use crate::watch::{InputError, raise};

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
        /// The confidence interval of each parameter and derived quantity. An open end is infinite.
        intervals = |fit, py| plain(py, &fit.report.intervals()),
        /// Where the intervals come from: "stderr", "profile" or "bootstrap".
        interval_method = |fit, py| fit.report.interval_method().into_py_any(py),
        /// The confidence of the intervals.
        level,
        /// For each derived quantity by name, its value, stderr and interval.
        derived,
        /// After a bootstrap, its refits, failed, seed, stderr and intervals.
        bootstrap,
        /// For a robust fit, the outliers' rows from 0, or their lines in a file.
        outliers,
        /// The kind of noise.
        noise = |fit, py| plain(py, &fit.report.noise.family),
        /// The standard deviation of a weighted residual: 1 if the noise is known.
        deviation,
        /// The correlation of each pair of parameters: `correlation["a"]["k"]`.
        correlation = |fit, py| plain(py, &fit.report.correlation()),
        /// The covariance matrix, in the order of `params`.
        covariance = covariance,
        /// The weighted sum of squared residuals, or with `sigma` chi-square, or the deviance.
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

        /// The curve and its bands on each row of `data`, as a dict of arrays: the columns read,
        /// fitted, stderr, confidence_low, confidence_high, prediction_low and prediction_high.
        ///
        /// Without a column that indexes parameters, each row is repeated for each of its levels.
        #[pyo3(signature = (data, *, level=None, sheet=None))]
        fn bands(&self, data: &Bound<'_, PyAny>, level: Option<f64>, sheet: Option<&str>) -> PyResult<Py<PyAny>> {
            listed(data.py(), Data::new(data, sheet)?.run(|table| self.report.bands(table, level))?)
        }

        /// For each response in `data`, the one missing column, with the ends of its intervals as in
        /// `bands`. Those of confidence take the response as exact, and those of prediction as measured.
        ///
        /// A response has a row for each solution among the data, or else for the nearest beyond.
        #[pyo3(signature = (data, *, level=None, sheet=None))]
        fn invert(&self, data: &Bound<'_, PyAny>, level: Option<f64>, sheet: Option<&str>) -> PyResult<Py<PyAny>> {
            listed(data.py(), Data::new(data, sheet)?.run(|table| self.report.invert(table, level))?)
        }

        /// Each row of the fitted data, or of other `data`, as a dict of arrays: the columns read,
        /// fitted, residual, scaled_residual (in standard deviations), and for a robust fit outlier.
        #[pyo3(signature = (data=None))]
        fn residuals(&self, py: Python<'_>, data: Option<&Bound<'_, PyAny>>) -> PyResult<Py<PyAny>> {
            listed(py, self.list_residuals(py, data)?)
        }

        /// Writes `residuals` to a CSV file, all at once.
        #[pyo3(signature = (path, data=None))]
        fn export(&self, py: Python<'_>, path: PathBuf, data: Option<&Bound<'_, PyAny>>) -> PyResult<()> {
            let listing = self.list_residuals(py, data)?;
            py.detach(|| OutputFile::new(path)?.write(listing?.to_csv().as_bytes())).map_err(|error| raise(py, error))
        }

        /// Writes a JSON file, all at once, that `downslope.load` reads in every later release.
        fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
            py.detach(|| self.report.save(path)).map_err(|error| raise(py, error))
        }
    }
}

impl Fit {
    fn list_residuals<'py>(
        &self,
        py: Python<'py>,
        data: Option<&Bound<'py, PyAny>>,
    ) -> PyResult<downslope::Result<Listing>> {
        let data = match (data, self.origin.get()) {
            (Some(data), _) => Some(Data::new(data, None)?),
            (None, origin) => origin.map(|origin| origin.data(py)).transpose()?.flatten(),
        };
        let lacking =
            || InputError::new_err("a fit that was loaded or pickled has no data; pass it");
        data.ok_or_else(lacking)?.run(|table| self.report.residuals(table))
    }
}

/// A `downslope.Listing`.
pub(super) fn listed(py: Python<'_>, listing: downslope::Result<Listing>) -> PyResult<Py<PyAny>> {
    let (listing, columns) = (listing.map_err(|error| raise(py, error))?, PyDict::new(py));
    for (name, cells) in listing.columns {
        match cells {
            Cells::Numbers(numbers) => columns.set_item(name, PyArray1::from_vec(py, numbers)),
            Cells::Counts(counts) => columns.set_item(
                name,
                PyArray1::from_iter(py, counts.into_iter().map(|count| count as i64)),
            ),
            Cells::Text(texts) => {
                columns.set_item(name, py.import("numpy")?.call_method1("array", (texts,))?)
            }
        }?;
    }
    py.import("downslope._listing")?
        .call_method1("Listing", (columns, listing.notes))?
        .into_py_any(py)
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
