//! What every report's class shares.

use std::fmt::Display;

use crate::watch::InputError;

/// Defines the Python class for one of the library's reports.
///
/// Each attribute is converted when it is first read, and then kept. It is the report's field of
/// the same name, in the form that JSON gives it, unless a function is given for it. `context` is
/// whatever else the class must remember, and is pickled with it.
macro_rules! class {
    (
        $(#[$doc:meta])* $name:ident($report:ty)
        attributes { $($(#[$about:meta])* $field:ident $(= $convert:expr)?,)* }
        methods { $($methods:tt)* }
    ) => {
        $(#[$doc])*
        #[pyclass(frozen, module = "downslope")]
        pub struct $name {
            pub(crate) report: $report,
            context: Option<Py<PyAny>>,
            pub(super) origin: std::sync::OnceLock<$crate::plot::Origin>,
            $($field: pyo3::sync::PyOnceLock<Py<PyAny>>,)*
        }

        impl $name {
            pub fn with(report: $report, context: Option<Py<PyAny>>) -> Self {
                let origin = std::sync::OnceLock::new();
                Self { report, context, origin, $($field: pyo3::sync::PyOnceLock::new(),)* }
            }
        }

        impl From<$report> for $name {
            fn from(report: $report) -> Self {
                Self::with(report, None)
            }
        }

        #[pymethods]
        impl $name {
            $(
                $(#[$about])*
                #[getter]
                fn $field(&self, py: Python<'_>) -> PyResult<&Py<PyAny>> {
                    self.$field.get_or_try_init(py, || class!(@value self, py, $field $(, $convert)?))
                }
            )*

            /// The report as the command's `--json` gives it, but with NaN for a missing number.
            fn to_dict<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
                Ok(pythonize::pythonize(py, &self.report)?)
            }

            /// Draws the result, writes it to `path` if one is given, and returns the Figure.
            ///
            /// path: a .svg, .png, .gif or .html file. The last two animate a descent or a fit.
            /// x_range, y_range: (low, high) for the first panel.
            /// log_x, log_y: logarithmic axes.
            /// angle: (round, up) in degrees, from where a surface is seen.
            /// methods: for a Minimum, the methods to race from its start.
            #[pyo3(signature = (
                path=None, *, x_range=None, y_range=None, log_x=false, log_y=false, angle=None,
                methods=None
            ))]
            #[expect(clippy::too_many_arguments, reason = "they are Python's keywords")]
            fn plot(
                &self,
                py: Python<'_>,
                path: Option<std::path::PathBuf>,
                x_range: Option<[f64; 2]>,
                y_range: Option<[f64; 2]>,
                log_x: bool,
                log_y: bool,
                angle: Option<[f64; 2]>,
                methods: Option<Vec<String>>,
            ) -> PyResult<$crate::plot::Figure> {
                let (ranges, logs) = ([x_range, y_range], [log_x, log_y]);
                let request = $crate::plot::Request { path, ranges, logs, angle, methods };
                request.draw(py, self.report.clone().into(), self.origin.get())
            }

            fn __str__(&self) -> String {
                self.report.to_string().trim_end().into()
            }

            fn __repr__(&self) -> String {
                $crate::reports::class::shortened(&self.report)
            }

            fn _repr_html_(&self, py: Python<'_>) -> PyResult<String> {
                let text = py.import("html")?.call_method1("escape", (self.__repr__(),))?;
                Ok(format!("<pre style=\"white-space: pre; overflow: auto\">{text}</pre>"))
            }

            fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, pyo3::types::PyTuple>> {
                let Self { report, context, .. } = this.get();
                let state = (env!("CARGO_PKG_VERSION"), bitcode::encode(report), context);
                (this.getattr("_restore")?, state).into_pyobject(this.py())
            }

            #[classmethod]
            fn _restore(
                _class: &Bound<'_, pyo3::types::PyType>,
                version: &str,
                bytes: &[u8],
                context: Option<Py<PyAny>>,
            ) -> PyResult<Self> {
                Ok(Self::with($crate::reports::class::decode(version, bytes)?, context))
            }

            $($methods)*
        }
    };
    (@value $this:ident, $py:ident, $field:ident) => {
        $crate::reports::class::plain($py, &$this.report.$field)
    };
    (@value $this:ident, $py:ident, $field:ident, $convert:expr) => {{
        let convert: fn(&Self, Python<'_>) -> PyResult<Py<PyAny>> = $convert;
        convert($this, $py)
    }};
}
pub(super) use class;

/// The encoding follows the reports' fields, so only the version that wrote it can read it.
pub fn decode<T: bitcode::DecodeOwned>(version: &str, bytes: &[u8]) -> pyo3::PyResult<T> {
    let report = (version == env!("CARGO_PKG_VERSION")).then(|| bitcode::decode(bytes).ok());
    report.flatten().ok_or_else(|| {
        InputError::new_err(format!("this pickle needs the downslope that wrote it ({version})"))
    })
}

/// A value as dicts, lists, strings and numbers.
pub fn plain(
    py: pyo3::Python<'_>,
    value: &impl serde::Serialize,
) -> pyo3::PyResult<pyo3::Py<pyo3::PyAny>> {
    Ok(pythonize::pythonize(py, value)?.unbind())
}

/// The report's text, without the middle of a long one.
pub fn shortened(report: &impl Display) -> String {
    const EDGE: usize = 30;
    let text = report.to_string();
    let mut lines: Vec<&str> = text.trim_end().lines().collect();
    let gap =
        format!("  ... ({} more lines; print() shows all)", lines.len().saturating_sub(2 * EDGE));
    if lines.len() > 3 * EDGE {
        lines.splice(EDGE..lines.len() - EDGE, [gap.as_str()]);
    }
    lines.join("\n")
}
