//! Ctrl-C, and the library's errors as exceptions.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use downslope::Error;
use pyo3::prelude::*;

use crate::reports::wrap;

pyo3::import_exception!(downslope._errors, InputError);
pyo3::import_exception!(downslope._errors, NoAnswerError);

/// Taking the GIL from a busy thread costs 5 ms, so signals are looked for only this often.
const PAUSE: Duration = Duration::from_millis(50);

/// Lets Python's signal handlers run during a job, and keeps what they raise.
#[derive(Default)]
pub struct Watch(Mutex<(Option<Instant>, Option<PyErr>)>);

impl Watch {
    /// Called without the GIL.
    pub fn check(&self) -> ControlFlow<()> {
        let (last, raised) = &mut *self.0.lock().expect("no holder panics");
        if raised.is_none() && last.get_or_insert_with(Instant::now).elapsed() > PAUSE {
            *raised = Python::attach(|py| py.check_signals()).err();
            *last = Some(Instant::now());
        }
        if raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// The job's answer, unless it has none or a handler raised an exception.
    pub fn finish<T>(self, py: Python<'_>, outcome: downslope::Result<T>) -> PyResult<T> {
        match (self.0.into_inner().expect("no holder panics").1, outcome) {
            (None, outcome) => outcome.map_err(|error| raise(py, error)),
            (Some(raised), Err(Error::NoAnswer(report))) => Err(attach(py, raised, *report)),
            (Some(raised), _) => Err(raised),
        }
    }
}

pub fn raise(py: Python<'_>, error: Error) -> PyErr {
    let message = error.to_string().trim_end().to_owned();
    match error {
        Error::NoAnswer(report) => attach(py, NoAnswerError::new_err(message), *report),
        _ => InputError::new_err(message),
    }
}

fn attach(py: Python<'_>, exception: PyErr, report: downslope::Report) -> PyErr {
    let attached =
        wrap(py, report).and_then(|report| exception.value(py).setattr("report", report));
    attached.err().unwrap_or(exception)
}
