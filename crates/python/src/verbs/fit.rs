//! `downslope.fit`.

use downslope::{Error, read_formula};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{Given, keep};
use crate::cluster::fit_groups;
use crate::data::Data;
use crate::options::Keywords;
use crate::plot::Origin;
use crate::reports::{Fit, Fits, remember};
use crate::watch::{Watch, raise};

/// Fits `response ~ model` by least squares, and returns a Fit, or with `by` a Fits.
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
/// search: searches for the best fit even when every parameter has a start.
/// sheet: the sheet of a workbook to read.
/// options: as for `minimize`, `memory` among them. The default method is Levenberg-Marquardt.
///
/// Raises InputError for bad input, and NoAnswerError if the fit fails. A failed group raises
/// nothing: it has NaN parameters and its status.
#[pyfunction]
#[pyo3(signature = (
    formula, data, *, start=None, bounds=None, fix=None, sigma=None, weights=None, by=None,
    search=false, sheet=None, **options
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
    macro_rules! job {
        ($table:ident) => {
            downslope::fit(&formula, $table)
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
                send!(start, bounds, fix, sigma, weights, search);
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
