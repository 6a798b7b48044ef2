//! A compiled formula for other libraries' optimisers.

use std::sync::{Arc, Mutex, PoisonError};

use downslope::read_formula;
use numpy::PyArray1;
use pyo3::prelude::*;

use crate::data::{Data, borrow};
use crate::watch::raise;

/// A compiled formula, as a function of its parameters alone. Call it for its value.
#[pyclass(frozen, module = "downslope")]
pub struct Loss {
    names: Arc<[String]>,
    compiled: Mutex<downslope::Loss<'static>>,
}

/// Compiles a formula as a function of `names`, in that order, for use with another optimiser.
///
/// "w" stands for w[1], w[2] and so on. Without `names`, the variables come in order of first
/// use. `sum(...)` and `mean(...)` run over a copy of the rows of `data`.
#[pyfunction]
#[pyo3(signature = (formula, data=None, names=None, *, sheet=None))]
pub fn objective(
    py: Python<'_>,
    formula: &str,
    data: Option<&Bound<'_, PyAny>>,
    names: Option<Vec<String>>,
    sheet: Option<&str>,
) -> PyResult<Loss> {
    let names: Vec<&str> = names.iter().flatten().map(String::as_str).collect();
    let formula = read_formula(formula).map_err(|error| raise(py, error))?;
    let compiled = Data::run_on_any(py, data, (sheet, Default::default()), |table| {
        downslope::objective(&formula, table, &names).map(downslope::Loss::into_owned)
    })?
    .map_err(|error| raise(py, error))?;
    Ok(Loss { names: compiled.names().clone(), compiled: Mutex::new(compiled) })
}

#[pymethods]
impl Loss {
    /// The variables, in the order that a point gives them.
    #[getter]
    fn names(&self) -> Vec<&String> {
        self.names.iter().collect()
    }

    /// The value and the slopes at `point`, as `scipy.optimize.minimize(jac=True)` wants them.
    ///
    /// Where the formula has none, they are NaN.
    fn value_and_gradient<'py>(
        &self,
        point: &Bound<'py, PyAny>,
    ) -> PyResult<(f64, Bound<'py, PyArray1<f64>>)> {
        let (py, array, copy) = (point.py(), borrow::<f64>(point), &mut Vec::new());
        let point = match &array {
            Some(array) => array.as_slice()?,
            None => {
                *copy = point.extract()?;
                copy
            }
        };
        let outcome = py.detach(|| {
            let mut compiled = self.compiled.lock().unwrap_or_else(PoisonError::into_inner);
            compiled.value_and_gradient(point).map(|(value, slopes)| (value, slopes.to_vec()))
        });
        let (value, slopes) = outcome.map_err(|error| raise(py, error))?;
        Ok((value, PyArray1::from_vec(py, slopes)))
    }

    fn __call__(&self, point: &Bound<'_, PyAny>) -> PyResult<f64> {
        Ok(self.value_and_gradient(point)?.0)
    }

    fn __repr__(&self) -> String {
        format!("<downslope.Loss of {}>", downslope::report::text::list(self.names.iter()))
    }
}
