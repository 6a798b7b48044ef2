//! Hands each verb's arguments to the library.

#![expect(clippy::too_many_arguments, reason = "they are Python's keywords")]

pub mod diff;
pub mod extrema;
pub mod fit;
pub mod minimize;

use pyo3::prelude::*;

type Given<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

fn keep(given: Given<'_, '_>) -> Option<Py<PyAny>> {
    given.map(|value| value.clone().unbind())
}
