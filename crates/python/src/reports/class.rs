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
            report: $report,
            context: Option<Py<PyAny>>,
            $($field: pyo3::sync::PyOnceLock<Py<PyAny>>,)*
        }

        impl $name {
            pub fn with(report: $report, context: Option<Py<PyAny>>) -> Self {
                Self { report, context, $($field: pyo3::sync::PyOnceLock::new(),)* }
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
