//! The report of one fit for each group.

use std::path::PathBuf;

use downslope::fit::Remarks;
use downslope::{Named, OutputFile};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};
use serde::Serialize;

use super::class::{class, plain};
use super::fit::listed;
use crate::watch::raise;

class! {
    /// One fit for each group. Arrays follow the order in which the groups first appear.
    Fits(downslope::Fits)
    attributes {
        /// The name of the column that was grouped by.
        by,
        /// The groups' labels, in their own type. Those from a file are text.
        groups = |fits, py| {
            let arguments = (&fits.report.groups, fits.source(py)?.0);
            helpers(py)?.call_method1("typed", arguments)?.into_py_any(py)
        },
        /// How each fit ended: "converged", or why it failed.
        status = |fits, py| {
            let names = plain(py, &fits.report.status)?;
            py.import("numpy")?.call_method1("array", (names,))?.into_py_any(py)
        },
        /// For each parameter by name, an array of its values, with NaN for a failed group.
        params = |fits, py| arrays(py, &fits.report.params),
        /// The standard errors, likewise.
        stderr = |fits, py| arrays(py, &fits.report.stderr),
        /// For each parameter, an array with each group's interval as a row of (low, high).
        intervals = |fits, py| {
            let intervals = fits.report.intervals();
            let pairs = intervals.iter().map(|(name, each)| Ok((name, pairs(py, each.iter().copied())?)));
            pairs.collect::<PyResult<Vec<_>>>()?.into_py_dict(py)?.into_py_any(py)
        },
        /// For each derived quantity, arrays of its value, stderr and interval.
        derived = |fits, py| {
            let all = PyDict::new(py);
            for (name, each) in fits.report.derived().iter() {
                let own = PyDict::new(py);
                own.set_item("value", PyArray1::from_iter(py, each.iter().map(|one| one.value)))?;
                own.set_item("stderr", PyArray1::from_iter(py, each.iter().map(|one| one.stderr)))?;
                own.set_item("interval", pairs(py, each.iter().map(|one| one.interval))?)?;
                all.set_item(name, own)?;
            }
            all.into_py_any(py)
        },
        /// For each group of a robust fit, its outliers.
        outliers = |fits, py| fits.each(py, |remarks| &remarks.outliers),
        /// Each group's weighted sum of squared residuals.
        rss = |fits, py| PyArray1::from_slice(py, &fits.report.rss).into_py_any(py),
        /// Each group's degrees of freedom.
        dof = |fits, py| counts(py, &fits.report.dof),
        /// The number of rows fitted in each group.
        rows = |fits, py| counts(py, &fits.report.rows),
        /// For each group, the parameters that its data do not determine.
        unidentifiable = |fits, py| fits.each(py, |remarks| &remarks.unidentifiable),
        /// For each group, what went wrong or is in doubt.
        group_notes = |fits, py| fits.each(py, |remarks| &remarks.notes),
        /// What concerns the whole table.
        notes,
    }
    methods {
        fn __len__(&self) -> usize {
            self.report.groups.len()
        }

        /// A frame with a row for each group.
        ///
        /// `library` is "pandas" or "polars". The default is Polars for Polars data, else pandas.
        #[pyo3(signature = (library=None))]
        fn to_frame<'py>(
            this: &Bound<'py, Self>,
            library: Option<&str>,
        ) -> PyResult<Bound<'py, PyAny>> {
            let usual = if this.get().source(this.py())?.1 { "polars" } else { "pandas" };
            helpers(this.py())?.call_method1("frame", (this, listed(this.py(), Ok(this.get().report.listing()))?, library.unwrap_or(usual)))
        }

        /// Writes the table as CSV, with every digit, or returns the text if no path is given.
        ///
        /// A label that a spreadsheet would run as a formula gets an apostrophe in front.
        #[pyo3(signature = (path=None))]
        fn to_csv(&self, py: Python<'_>, path: Option<PathBuf>) -> PyResult<Option<String>> {
            let Some(path) = path else { return Ok(Some(self.report.to_csv())) };
            let written = OutputFile::new(path).and_then(|file| file.write(self.report.to_csv().as_bytes()));
            written.map(|()| None).map_err(|error| raise(py, error))
        }
    }
}

impl Fits {
    /// What `_groups.typed` needs to give the labels their type, and whether the data was Polars.
    fn source(&self, py: Python<'_>) -> PyResult<(Option<Py<PyAny>>, bool)> {
        self.context.as_ref().map_or(Ok((None, false)), |context| context.extract(py))
    }

    fn each<T: Serialize>(
        &self,
        py: Python<'_>,
        part: fn(&Remarks) -> &[T],
    ) -> PyResult<Py<PyAny>> {
        let own = |group| self.report.remarks.get(&group).map_or(&[][..], part);
        plain(py, &(0..self.report.groups.len()).map(own).collect::<Vec<_>>())
    }
}

fn helpers(py: Python<'_>) -> PyResult<Bound<'_, PyModule>> {
    py.import("downslope._groups")
}

fn arrays(py: Python<'_>, named: &Named<Vec<f64>>) -> PyResult<Py<PyAny>> {
    let arrays = named.iter().map(|(name, values)| (name, PyArray1::from_slice(py, values)));
    arrays.into_py_dict(py)?.into_py_any(py)
}

fn pairs(py: Python<'_>, pairs: impl ExactSizeIterator<Item = [f64; 2]>) -> PyResult<Py<PyAny>> {
    let shape = [pairs.len(), 2];
    PyArray1::from_iter(py, pairs.flatten()).reshape(shape)?.into_py_any(py)
}

fn counts(py: Python<'_>, counts: &[usize]) -> PyResult<Py<PyAny>> {
    PyArray1::from_iter(py, counts.iter().map(|&count| count as i64)).into_py_any(py)
}
