//! Data in partitions: the tasks that go to them, and the results that come back.

use std::sync::{Mutex, PoisonError};

use downslope::fit::large::{self, Cluster, Partial};
use downslope::{Error, Named};
use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict, PyTuple, PyType};

use crate::data::Data;
use crate::reports::{Fits, decode, plain};
use crate::watch::{InputError, raise};

/// A `downslope.Partitions`, and what its `reduce` last raised.
#[derive(Debug)]
pub struct Partitions {
    pub object: Py<PyAny>,
    raised: Mutex<Option<PyErr>>,
}

impl Partitions {
    pub fn new(object: Py<PyAny>) -> Self {
        Self { object, raised: Mutex::default() }
    }

    /// Raises what `reduce` did, in place of the library's account of it.
    pub fn check(&self) -> PyResult<()> {
        self.raised.lock().unwrap_or_else(PoisonError::into_inner).take().map_or(Ok(()), Err)
    }
}

impl Cluster for Partitions {
    fn reduce(&self, task: &large::Task) -> downslope::Result<Partial> {
        let outcome = Python::attach(|py| {
            unwrap(&self.object.bind(py).call_method1("reduce", (Task(task.clone()),))?)
        });
        outcome.map_err(|raised| {
            *self.raised.lock().unwrap_or_else(PoisonError::into_inner) = Some(raised);
            Error::Input("the partitions could not be read".into())
        })
    }
}

fn wrap(py: Python<'_>, partial: downslope::Result<Partial>) -> PyResult<Py<PyAny>> {
    match partial.map_err(|error| raise(py, error))? {
        Partial::Sample(sample) => Sample(sample).into_py_any(py),
        Partial::Summary(summary) => Summary(summary).into_py_any(py),
    }
}

fn unwrap(result: &Bound<'_, PyAny>) -> PyResult<Partial> {
    match (result.cast::<Sample>(), result.cast::<Summary>()) {
        (Ok(sample), _) => Ok(Partial::Sample(sample.get().0.clone())),
        (_, Ok(summary)) => Ok(Partial::Summary(summary.get().0.clone())),
        _ => Err(InputError::new_err(format!(
            "expected the result of a task, not {}",
            result.get_type().name()?
        ))),
    }
}

/// Defines a class for one of the library's types that travel between machines.
macro_rules! message {
    ($(#[$doc:meta])* $name:ident { $($methods:tt)* }) => {
        $(#[$doc])*
        #[pyclass(frozen, module = "downslope")]
        pub struct $name(large::$name);

        #[pymethods]
        impl $name {
            fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyTuple>> {
                let state = (env!("CARGO_PKG_VERSION"), bitcode::encode(&this.get().0));
                (this.getattr("_restore")?, state).into_pyobject(this.py())
            }

            #[classmethod]
            fn _restore(_class: &Bound<'_, PyType>, version: &str, bytes: &[u8]) -> PyResult<Self> {
                decode(version, bytes).map(Self)
            }

            $($methods)*
        }
    };
}

message! {
    /// Work for each partition of a fit's data. Calling it again gives the same result.
    Task {
        /// The only columns that a partition needs.
        #[getter]
        fn columns(&self) -> &[String] {
            self.0.columns()
        }

        /// Runs on a partition, which is any data that `fit` takes. Messages call it `name`.
        #[pyo3(signature = (partition, name="a partition"))]
        fn __call__(&self, partition: &Bound<'_, PyAny>, name: &str) -> PyResult<Py<PyAny>> {
            let py = partition.py();
            // The library names the partition in its own errors, but does not convert columns.
            let named = |error: PyErr| match error.is_instance_of::<InputError>(py) {
                true => InputError::new_err(format!("{name}: {}", error.value(py))),
                false => error,
            };
            let outcome = Data::new(partition, None)?.run(|table| self.0.run(table, name));
            wrap(py, outcome.map_err(named)?)
        }
    }
}

message! {
    /// An even sample of some partitions, from a fit's first task. `+` merges two.
    Sample {
        /// The number of rows that were drawn from.
        #[getter]
        fn rows(&self) -> usize {
            self.0.rows()
        }

        fn __add__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> PyResult<Py<PyAny>> {
            wrap(this.py(), unwrap(this)?.merge(unwrap(other)?))
        }
    }
}

message! {
    /// What a pass over some partitions boils down to, at one value of the parameters. `+` merges two.
    Summary {
        /// The number of rows, without those that lack a value.
        #[getter]
        fn rows(&self) -> usize {
            self.0.rows()
        }

        /// What the fit minimises. NaN if the model is undefined on any row.
        #[getter]
        fn loss(&self) -> f64 {
            self.0.loss()
        }

        /// The value of each parameter that is not fixed.
        #[getter]
        fn point(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
            plain(py, &self.0.point())
        }

        /// The loss's slope in each of those.
        #[getter]
        fn gradient(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
            plain(py, &self.0.gradient())
        }

        /// R of [J r] = QR, with a column for each parameter of `point` and one for the residuals.
        #[getter]
        fn triangle(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
            let point: Named = self.0.point();
            PyArray1::from_slice(py, self.0.triangle()).reshape([point.values().len() + 1; 2])?.into_py_any(py)
        }

        fn __add__(this: &Bound<'_, Self>, other: &Bound<'_, PyAny>) -> PyResult<Py<PyAny>> {
            wrap(this.py(), unwrap(this)?.merge(unwrap(other)?))
        }
    }
}

/// The fits of some groups, and the place of each among all.
type Placed<'py> = (Bound<'py, Fits>, Vec<usize>);

/// Fits each group where the partitions are, from the columns at `used` and with these `keywords`.
pub fn fit_groups(
    data: &mut Data<'_>,
    formula: &str,
    (used, by): (&[usize], usize),
    keywords: &Bound<'_, PyDict>,
) -> PyResult<Py<PyAny>> {
    let py = keywords.py();
    // This pass finds bad values while rows still have their places, and one scale for all dates.
    let survey = data.run(|table| {
        let rows = table.rows(used, None)?;
        Ok((
            rows.whole_len() + rows.skipped,
            rows.notes,
            rows.time_scales,
            table.names()[by].clone(),
        ))
    });
    let (rows, notes, scales, name) = survey?.map_err(|error| raise(py, error))?;
    let partitions = data.partitions().expect("only partitions leave columns unread");
    let arguments = (formula, used, by, bitcode::encode(&scales), keywords);
    let (labels, parts): (Bound<PyAny>, Vec<Placed>) =
        partitions.bind(py).call_method1("_fit_groups", arguments)?.extract()?;

    let mut labels = Data::new([(&name, labels)].into_py_dict(py)?.as_any(), None)?;
    let groups = labels.run(|table| table.all_labels(0))?.map_err(|error| raise(py, error))?.names;
    let parts: Vec<_> =
        parts.iter().map(|(fits, places)| (&fits.get().report, &places[..])).collect();
    let fits = large::join(groups, &parts, rows, notes).map_err(|error| raise(py, error))?;
    Fits::with(fits, Some((labels.label_type(&name), false).into_py_any(py)?)).into_py_any(py)
}
