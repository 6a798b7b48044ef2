//! `downslope.fit`, `compare` and `load`.

use std::path::PathBuf;

use downslope::{Error, Family, read_formula};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{Given, keep, texts};
use crate::cluster::fit_groups;
use crate::data::Data;
use crate::options::Keywords;
use crate::plot::Origin;
use crate::reports::{Comparison, Fit, Fits, remember};
use crate::watch::{Watch, raise};

/// Fits `response ~ model`, and returns a Fit, or with `by` a Fits.
///
/// formula: such as "y ~ a*exp(-k*x) + c", or "@path". Names that are columns are data, and the
///     rest are parameters.
/// data: a dict of columns, a data frame (Dask's too), Partitions, or one or more paths or
///     patterns. Rows with a missing value are left out.
/// start: {name: value}. A parameter without one is searched for.
/// bounds: {name: (low, high)}, with None for an open side.
/// fix: {name: value} for parameters to hold.
/// sigma: each row's standard deviation, as a column's name or an array. Errors are then absolute.
/// weights: relative weights on the squared residuals, likewise.
/// by: makes one fit for each value of this column, likewise.
/// noise: "normal", "poisson", "binomial", "relative" or "robust".
/// derive: a quantity made of the parameters, such as "eff = Vm/K", or a list of them.
/// profile: takes the intervals from the profile of the loss.
/// bootstrap: takes them from this many refits to simulated data, seeded by `seed`.
/// level: the confidence of intervals and bands, 0.95 by default.
/// search: searches for the best fit even when every parameter has a start.
/// sheet: the sheet of a workbook to read.
/// options: as for `minimize`, `memory` among them. The default method is Levenberg-Marquardt.
///
/// Raises InputError for bad input, and NoAnswerError if the fit fails. A failed group raises
/// nothing: it has NaN parameters and its status.
#[pyfunction]
#[pyo3(signature = (
    formula, data, *, start=None, bounds=None, fix=None, sigma=None, weights=None, by=None,
    noise=None, derive=None, profile=false, bootstrap=None, level=None, search=false, sheet=None, **options
))]
pub fn fit<'py>(
    formula: &str,
    data: &Bound<'py, PyAny>,
    start: Given<'_, 'py>,
    bounds: Given<'_, 'py>,
    fix: Given<'_, 'py>,
    sigma: Given<'_, 'py>,
    weights: Given<'_, 'py>,
    by: Given<'_, 'py>,
    noise: Option<&str>,
    derive: Given<'_, 'py>,
    profile: bool,
    bootstrap: Option<usize>,
    level: Option<f64>,
    search: bool,
    sheet: Option<&str>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Py<PyAny>> {
    let (source, columns) = (keep(Some(data)), [sigma, weights, by].map(keep));
    let (py, data) = (data.py(), Data::new(data, sheet)?);
    let formula = read_formula(formula).map_err(|error| raise(py, error))?;
    let (keywords, watch) = (Keywords::new([start, bounds, fix], options)?, Watch::default());
    let mut data = data.within(keywords.memory);
    let (sigma, weights) = (data.option(sigma, "sigma")?, data.option(weights, "weights")?);
    let watcher = |_| watch.check();
    let (family, definitions) = (family(py, noise)?, texts(derive)?);
    macro_rules! job {
        ($table:ident) => {
            definitions
                .iter()
                .fold(downslope::fit(&formula, $table), |job, definition| job.derive(definition))
                .noise(family)
                .profile(profile)
                .bootstrap(bootstrap)
                .level(level)
                .sigma(sigma.as_deref())
                .weights(weights.as_deref())
                .search(search)
                .options(keywords.options(&watcher))
        };
    }
    let result = if let Some(by) = data.option(by, "by")? {
        match data.run(|table| job!(table).by(&by).run())? {
            Err(Error::Unread { numbers, labels: Some(by) }) => {
                // The workers call this function again, so each keyword that shapes a fit goes along.
                let along =
                    options.map_or_else(|| Ok(PyDict::new(py)), |options| options.copy())?;
                macro_rules! send {
                    ($($keyword:ident),*) => { $(along.set_item(stringify!($keyword), &$keyword)?;)* };
                }
                send!(
                    start, bounds, fix, sigma, weights, noise, derive, profile, bootstrap, level,
                    search
                );
                fit_groups(&mut data, &formula, (&numbers, by), &along)
            }
            outcome => watch.finish(py, outcome).and_then(|fits| {
                let labels = (data.label_type(&fits.by), data.is_polars()?).into_py_any(py)?;
                Fits::with(fits, Some(labels)).into_py_any(py)
            }),
        }
    } else {
        let outcome = data.run(|table| job!(table).run())?;
        watch.finish(py, outcome).and_then(|fit| Fit::from(fit).into_py_any(py))
    };
    let sheet = sheet.map(String::from);
    remember(py, result, Origin { data: source, sheet, columns, search, keywords })
}

fn family(py: Python<'_>, noise: Option<&str>) -> PyResult<Family> {
    noise.map_or(Ok(Family::Normal), str::parse).map_err(|error| raise(py, error))
}

/// Fits several formulas to the same data, and returns a Comparison by AICc and BIC.
///
/// nested: vouches that each formula is a special case of the next larger one, and tests that.
///
/// The other arguments are those of `fit`. One on a parameter applies to each formula that has it.
/// Raises InputError for bad input, such as formulas with different responses or rows. A formula
/// that cannot be fitted raises nothing: it has NaN scores, and its fit has the status.
#[pyfunction]
#[pyo3(signature = (
    formulas, data, *, nested=false, start=None, bounds=None, fix=None, sigma=None, weights=None,
    noise=None, level=None, search=false, sheet=None, **options
))]
pub fn compare<'py>(
    formulas: &Bound<'py, PyAny>,
    data: &Bound<'py, PyAny>,
    nested: bool,
    start: Given<'_, 'py>,
    bounds: Given<'_, 'py>,
    fix: Given<'_, 'py>,
    sigma: Given<'_, 'py>,
    weights: Given<'_, 'py>,
    noise: Option<&str>,
    level: Option<f64>,
    search: bool,
    sheet: Option<&str>,
    options: Option<&Bound<'py, PyDict>>,
) -> PyResult<Py<PyAny>> {
    let (py, source, columns) = (data.py(), keep(Some(data)), [sigma, weights, None].map(keep));
    let (keywords, watch) = (Keywords::new([start, bounds, fix], options)?, Watch::default());
    let mut data = Data::new(data, sheet)?.within(keywords.memory);
    let (sigma, weights) = (data.option(sigma, "sigma")?, data.option(weights, "weights")?);
    let (family, formulas, watcher) =
        (family(py, noise)?, texts(Some(formulas))?, |_| watch.check());
    let outcome = data.run(|table| {
        let formulas: Vec<_> =
            formulas.iter().map(|text| read_formula(text)).collect::<downslope::Result<_>>()?;
        let formulas: Vec<&str> = formulas.iter().map(|text| &**text).collect();
        let job = downslope::compare(&formulas, table)
            .sigma(sigma.as_deref())
            .weights(weights.as_deref());
        job.noise(family)
            .level(level)
            .nested(nested)
            .search(search)
            .options(keywords.options(&watcher))
            .run()
    })?;
    let result =
        watch.finish(py, outcome).and_then(|report| Comparison::from(report).into_py_any(py));
    remember(
        py,
        result,
        Origin { data: source, sheet: sheet.map(String::from), columns, search, keywords },
    )
}

/// Reads a Fit that its `save`, or the command's `--save`, wrote in this or any earlier release.
#[pyfunction]
pub fn load(py: Python<'_>, path: PathBuf) -> PyResult<Fit> {
    py.detach(|| downslope::Fit::load(path)).map(Fit::from).map_err(|error| raise(py, error))
}
