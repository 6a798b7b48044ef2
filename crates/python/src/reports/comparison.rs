//! The report of several formulas on one table.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::Fit;
use super::class::{class, plain};

class! {
    /// Several formulas on one table, in the order given.
    Comparison(downslope::Comparison)
    attributes {
        /// A dict for each: formula, parameters, delta_aicc, delta_bic, weight, test and its Fit.
        /// With `nested=True`, test has against, statistic, dof and p_value.
        models = |comparison, py| {
            let models = plain(py, &comparison.report.models)?.into_bound(py);
            for (place, model) in comparison.report.models.iter().enumerate() {
                let fit = Fit::from(model.fit.clone());
                if let Some(origin) = comparison.origin.get() {
                    fit.origin.get_or_init(|| origin.clone_ref(py));
                }
                models.get_item(place)?.set_item("fit", fit)?;
            }
            models.into_py_any(py)
        },
        /// The place of the one with the lowest AICc, or None if none has one.
        best,
        /// What is in doubt in any of the fits.
        notes,
    }
    methods {}
}
