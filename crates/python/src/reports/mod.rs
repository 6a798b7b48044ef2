//! The library's reports as Python classes.

mod class;
mod comparison;
mod fit;
mod fits;

use downslope::Report;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use self::class::class;
pub use self::class::{decode, plain};
pub use self::comparison::Comparison;
pub use self::fit::Fit;
pub use self::fits::Fits;
use crate::plot::Origin;

pub fn wrap(py: Python<'_>, report: Report) -> PyResult<Py<PyAny>> {
    match report {
        Report::Derivative(report) => Derivative::from(report).into_py_any(py),
        Report::Minimum(report) => Minimum::from(report).into_py_any(py),
        Report::Global(report) => GlobalMinimum::from(report).into_py_any(py),
        Report::Extrema(report) => Extrema::from(report).into_py_any(py),
        Report::Fit(report) => Fit::from(report).into_py_any(py),
        Report::Fits(report) => Fits::from(report).into_py_any(py),
    }
}

/// Tells a result, or the report on an exception, which call it came from.
pub fn remember(
    py: Python<'_>,
    result: PyResult<Py<PyAny>>,
    origin: Origin,
) -> PyResult<Py<PyAny>> {
    let report = match &result {
        Ok(report) => Some(report.bind(py).clone()),
        Err(error) => error.value(py).getattr("report").ok(),
    };
    macro_rules! slot {
        ($report:ident: $($class:ty),*) => { None$(.or_else(|| Some(&$report.cast::<$class>().ok()?.get().origin)))* };
    }
    if let Some(slot) = report
        .as_ref()
        .and_then(|report| slot!(report: Fit, Minimum, Fits, GlobalMinimum, Comparison))
    {
        slot.get_or_init(|| origin);
    }
    result
}

class! {
    /// Where a run of `minimize` or `maximize` ended, and why.
    Minimum(downslope::Minimum)
    attributes {
        /// "converged", or "iteration_limit" after the steps asked of a first-order method.
        status,
        /// The formula's value at `point`.
        value,
        /// The value of each variable, by name.
        point,
        /// With `errors=True`, the standard error of each variable, or NaN where it has none.
        stderr = |run, py| plain(py, &run.report.errors.as_ref().map(|errors| &errors.stderr)),
        /// With `errors=True`, the confidence interval of each variable, as (low, high).
        intervals = |run, py| plain(py, &run.report.errors.as_ref().map(|errors| &errors.intervals)),
        /// With `errors=True`, the correlation of each pair of variables: `correlation["a"]["b"]`.
        correlation = |run, py| plain(py, &run.report.errors.as_ref().map(|errors| &errors.correlation)),
        /// With `errors=True`, the variables that the curvature does not determine.
        unidentifiable = |run, py| {
            plain(py, &run.report.errors.as_ref().map(|errors| &errors.unidentifiable))
        },
        /// Where the run began, random starts included.
        start,
        /// The number of iterations taken.
        iterations,
        /// The method that ran.
        method,
        /// With `trace=True`, the iteration, point, value and gradient of each step from 0.
        trace,
        /// The verdict in plain words, then anything else worth knowing.
        notes,
    }
    methods {}
}

class! {
    /// The lowest point within the bounds, or for `maximize` the highest.
    GlobalMinimum(downslope::GlobalMinimum)
    attributes {
        /// "proved", or "converged" for a local minimum that is merely the best found.
        status,
        /// The formula's value at `point`.
        value,
        /// The value of each variable, by name.
        point,
        /// The true optimum is no lower than this, whatever the status.
        lower_bound,
        /// The true optimum is no higher than this.
        upper_bound,
        /// The points that reach the value. Without a proof, only the best.
        minimizers,
        /// Whether it is proved that there are no others.
        complete,
        /// The number of cells examined.
        iterations,
        /// Anything else worth knowing.
        notes,
    }
    methods {}
}

class! {
    /// The stationary points of a formula inside its bounds.
    Extrema(downslope::Extrema)
    attributes {
        /// "proved", or "converged" if none is missed but some entry is in doubt.
        status,
        /// A dict for each, with its kind (minimum, maximum, saddle or flat), point and value.
        extrema,
        /// Where the formula is not smooth.
        breaks,
        /// In one variable, where the formula rises and falls.
        stretches,
        /// The box that was searched.
        bounds,
        /// Anything else worth knowing.
        notes,
    }
    methods {}
}

class! {
    /// A formula's derivatives. A number that does not exist is NaN, and a note says why.
    Derivative(downslope::Derivative)
    attributes {
        /// "undefined" if the formula has no value at the point, and otherwise "converged".
        status,
        /// The formula as it was read.
        formula,
        /// The derivative by each variable, as text that parses back.
        derivatives,
        /// The same as LaTeX.
        latex,
        /// The formula's value at the point, or None without one.
        value,
        /// The value of each of `derivatives` at the point; empty without one.
        gradient,
        /// The tangent line or plane at the point, as a formula.
        tangent,
        /// The direction of steepest ascent, of length 1.
        ascent,
        /// The direction of steepest descent, of length 1.
        descent,
        /// With `hessian=True`, every second derivative as text: `second_derivatives["x"]["y"]`.
        second_derivatives,
        /// The value of each of `second_derivatives` at the point.
        hessian,
        /// With a finite difference, its method, and its h, exact value and error by variable.
        differences,
        /// With `steps=True`, the derivation of each of `derivatives`, outermost rule first.
        steps,
        /// With `steps=True` and a point, the table of back-propagation.
        backward,
        /// With `table=`, the variable and its rows.
        table,
        /// Anything else worth knowing.
        notes,
    }
    methods {}
}
