//! Figures. A result remembers the call that made it, so that it can be drawn later.

use std::path::PathBuf;

use downslope::{Comparison, Error, Method, Options, Report, Table};
use downslope_plot::{Angle, PlotFile, Terminal, View};
use pyo3::prelude::*;

use crate::data::Data;
use crate::options::Keywords;
use crate::watch::{Watch, raise};

/// A picture of a result. A notebook shows it, and `print` draws it as text.
#[pyclass(frozen, module = "downslope")]
pub struct Figure(downslope_plot::Figure);

#[pymethods]
impl Figure {
    /// Writes a .svg, .png, .gif or .html file.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(|error| raise(py, error))
    }

    fn _repr_svg_(&self) -> String {
        self.0.drawing().svg()
    }

    fn __str__(&self) -> String {
        self.0.text(Terminal::default())
    }

    fn __repr__(&self) -> String {
        format!("<Figure: {}>", self.0.title)
    }
}

/// The arguments of a verb. The data is referred to, and not copied.
pub struct Origin {
    pub data: Option<Py<PyAny>>,
    pub sheet: Option<String>,
    /// What was given for `sigma`, `weights` and `by`.
    pub columns: [Option<Py<PyAny>>; 3],
    pub search: bool,
    pub keywords: Keywords,
}

impl Origin {
    pub fn clone_ref(&self, py: Python<'_>) -> Origin {
        let copy = |given: &Option<Py<PyAny>>| given.as_ref().map(|given| given.clone_ref(py));
        let (data, columns) = (copy(&self.data), self.columns.each_ref().map(copy));
        Origin {
            data,
            columns,
            sheet: self.sheet.clone(),
            keywords: self.keywords.clone_ref(py),
            ..*self
        }
    }

    /// The data as the verb had it.
    pub fn data<'py>(&self, py: Python<'py>) -> PyResult<Option<Data<'py>>> {
        let Some(source) = &self.data else { return Ok(None) };
        let mut data =
            Data::new(source.bind(py), self.sheet.as_deref())?.within(self.keywords.memory);
        for (column, option) in self.columns.iter().zip(["sigma", "weights", "by"]) {
            data.option(column.as_ref().map(|column| column.bind(py)), option)?;
        }
        Ok(Some(data))
    }
}

/// What a figure can be made of.
pub enum Subject {
    Report(Box<Report>),
    Comparison(Comparison),
}

macro_rules! subjects {
    ($($report:ident),*) => {$(
        impl From<downslope::$report> for Subject {
            fn from(report: downslope::$report) -> Subject {
                Subject::Report(Box::new(report.into()))
            }
        }
    )*};
}
subjects!(Derivative, Minimum, GlobalMinimum, Extrema, Fit, Fits);

impl From<Comparison> for Subject {
    fn from(comparison: Comparison) -> Subject {
        Subject::Comparison(comparison)
    }
}

/// The arguments of `plot`.
pub struct Request {
    pub path: Option<PathBuf>,
    pub ranges: [Option<[f64; 2]>; 2],
    pub logs: [bool; 2],
    pub angle: Option<[f64; 2]>,
    pub methods: Option<Vec<String>>,
}

impl Request {
    pub fn draw(
        self,
        py: Python<'_>,
        subject: Subject,
        origin: Option<&Origin>,
    ) -> PyResult<Figure> {
        let Request { path, ranges: [x, y], logs: [log_x, log_y], angle, methods } = self;
        let angle = angle.map(|[azimuth, elevation]| Angle { azimuth, elevation });
        let view = View { x, y, log_x, log_y, angle };
        let file = path.map(PlotFile::new).transpose().map_err(|error| raise(py, error))?;
        let (animated, watch) =
            (file.as_ref().is_some_and(PlotFile::is_animated), Watch::default());
        let watcher = |_| watch.check();
        let draw = |table: Option<&Table>| {
            let methods =
                methods.as_ref().map(|names| names.iter().map(|name| name.parse()).collect());
            let again = origin.map(|origin| {
                (Options { sketch: true, ..origin.keywords.options(&watcher) }, origin.search)
            });
            let figure = match (&subject, table) {
                (Subject::Report(report), _) => {
                    figure(report, table, again, methods.transpose()?, animated, &view)
                }
                (Subject::Comparison(comparison), Some(table)) => {
                    downslope_plot::Figure::of_comparison(comparison, table, &view)
                }
                _ => Err(Error::Input("a plot of a comparison needs its data".into())),
            }?;
            file.iter().try_for_each(|file| file.write(&figure)).map(|()| figure)
        };
        let outcome = match origin.map(|origin| origin.data(py)).transpose()?.flatten() {
            None => py.detach(|| draw(None)),
            Some(mut data) => data.run(|table| draw(Some(table)))?,
        };
        watch.finish(py, outcome).map(Figure)
    }
}

/// Runs are repeatable and keep no steps unasked, so one that is to be watched is run `again`.
fn figure(
    report: &Report,
    table: Option<&Table>,
    again: Option<(Options, bool)>,
    methods: Option<Vec<Method>>,
    animated: bool,
    view: &View,
) -> downslope::Result<downslope_plot::Figure> {
    use downslope::fit::Weighting;
    use downslope_plot::Figure;
    match (report, table, again) {
        (Report::Minimum(run), _, Some((options, _))) => {
            let verb = if run.maximize { downslope::maximize } else { downslope::minimize };
            let job = verb(run.formula.as_deref().unwrap_or_default());
            let methods = methods.unwrap_or(vec![options.method]);
            let job = table.into_iter().fold(job.options(options), |job, table| job.data(table));
            Figure::of_descent(&job.race(&methods)?.runs, table, view)
        }
        _ if methods.is_some() => {
            Err(Error::Input("only a result fresh from minimize or maximize can race".into()))
        }
        (Report::Fit(fit), Some(table), Some((options, search))) if animated => {
            let job = downslope::fit(&fit.curve.formula, table).search(search).options(options);
            let job = job.noise(fit.noise.family).level(fit.level);
            let job = match &fit.noise.weighting {
                Weighting::Equal => job,
                Weighting::Sigma(column) => job.sigma(&**column),
                Weighting::Weights(column) => job.weights(&**column),
            };
            match job.run() {
                Err(Error::NoAnswer(ending)) => Figure::of(&ending, Some(table), view),
                outcome => Figure::of_fit(&outcome?, table, view),
            }
        }
        _ => Figure::of(report, table, view),
    }
}
