//! The keywords that `fit`, `minimize` and `maximize` share.

use downslope::table::Memory;
use downslope::{Options, Watcher};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyMapping};

use crate::data::name;
use crate::watch::raise;

/// Reads a value, and says whose it is if it has the wrong type.
fn read<'py, T: FromPyObjectOwned<'py>>(
    value: &Bound<'py, PyAny>,
    whose: impl FnOnce() -> String,
    kind: &str,
) -> PyResult<T> {
    value.extract().map_err(|_| {
        let shown: String = format!("{value:?}").chars().take(60).collect();
        PyTypeError::new_err(format!("{} must be {kind}, not {shown}", whose()))
    })
}

/// The entries of a mapping from names to values of one kind.
pub fn by_name<'py, T: FromPyObjectOwned<'py>>(
    given: Option<&Bound<'py, PyAny>>,
    option: &str,
    kind: &str,
) -> PyResult<Vec<(PyBackedStr, T)>> {
    let Some(given) = given else { return Ok(Vec::new()) };
    let entry = |(key, value): (Bound<'py, PyAny>, Bound<'py, PyAny>)| {
        Ok((name(&key)?, read(&value, || format!("{option}[{key:?}]"), kind)?))
    };
    if let Ok(dict) = given.cast::<PyDict>() {
        return dict.iter().map(entry).collect();
    }
    let mapping: Bound<PyMapping> = read(given, || option.into(), "a dict by name")?;
    mapping.items()?.iter().map(|item| entry(item.extract()?)).collect()
}

pub struct Keywords {
    start: Vec<(PyBackedStr, f64)>,
    bounds: Vec<(PyBackedStr, [Option<f64>; 2])>,
    fix: Vec<(PyBackedStr, f64)>,
    rest: Options<'static>,
    pub memory: Memory,
}

impl Keywords {
    pub fn clone_ref(&self, py: Python<'_>) -> Self {
        fn copy<T: Copy>(py: Python<'_>, entries: &[(PyBackedStr, T)]) -> Vec<(PyBackedStr, T)> {
            entries.iter().map(|(name, value)| (name.clone_ref(py), *value)).collect()
        }
        let (start, bounds, fix) =
            (copy(py, &self.start), copy(py, &self.bounds), copy(py, &self.fix));
        Keywords { start, bounds, fix, rest: self.rest.clone(), memory: self.memory }
    }

    pub fn new(
        [start, bounds, fix]: [Option<&Bound<'_, PyAny>>; 3],
        others: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let (mut rest, mut memory) = (Options::default(), Memory::default());
        for (key, value) in others.into_iter().flatten() {
            let key = name(&key)?;
            let number = || read(&value, || key.to_string(), "a number");
            let count = || read(&value, || key.to_string(), "a whole number, 0 or more");
            match &*key {
                "method" => {
                    let method: String = read(&value, || key.to_string(), "a name")?;
                    rest.method = method.parse().map_err(|error| raise(value.py(), error))?;
                }
                "memory" if value.is_none() => {}
                "memory" => {
                    memory = name(&value)?.parse().map_err(|error| raise(value.py(), error))?
                }
                "rate" => rest.rate = number()?,
                "beta" => rest.beta = number()?,
                "tolerance" => rest.tolerance = number()?,
                "step_tolerance" => rest.step_tolerance = number()?,
                "value_tolerance" => rest.value_tolerance = number()?,
                "iterations" => rest.iterations = count()?,
                "batch" => rest.batch = count()?,
                "seed" => rest.seed = count()?.map_or(rest.seed, |seed: usize| seed as u64),
                "trace" => rest.trace = value.is_truthy()?,
                _ => return Err(PyTypeError::new_err(format!("there is no option '{key}'"))),
            }
        }
        Ok(Keywords {
            start: by_name(start, "start", "a number")?,
            bounds: by_name(bounds, "bounds", "(low, high), with None for an open side")?,
            fix: by_name(fix, "fix", "a number")?,
            rest,
            memory,
        })
    }

    pub fn options<'a>(&'a self, watcher: Watcher<'a>) -> Options<'a> {
        let values = |all: &'a [(PyBackedStr, f64)]| {
            all.iter().map(|(name, value)| (&**name, *value)).collect()
        };
        let bounds = self.bounds.iter().map(|(name, [low, high])| {
            (&**name, low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY))
        });
        Options {
            start: values(&self.start),
            bounds: bounds.collect(),
            fix: values(&self.fix),
            watcher: Some(watcher),
            ..self.rest.clone()
        }
    }
}
