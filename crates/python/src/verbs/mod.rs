//! Hands each verb's arguments to the library.

#![expect(clippy::too_many_arguments, reason = "they are Python's keywords")]

pub mod diff;
pub mod extrema;
pub mod fit;
pub mod minimize;

use pyo3::prelude::*;
use pyo3::types::PyString;

type Given<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

fn keep(given: Given<'_, '_>) -> Option<Py<PyAny>> {
    given.map(|value| value.clone().unbind())
}

/// One text, or a list of them.
fn texts(given: Given<'_, '_>) -> PyResult<Vec<String>> {
    match given {
        Some(text) if text.is_instance_of::<PyString>() => Ok(vec![text.extract()?]),
        texts => texts.map_or(Ok(Vec::new()), |texts| texts.extract()),
    }
}
