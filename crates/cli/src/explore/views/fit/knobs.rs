//! The sliders of a fit.

use downslope::Fit;
use downslope_formula::syntax::stem;

use crate::explore::reply::Knob;

/// An indexed parameter has a slider for as many levels as the picture shows.
const MOST_LEVELS: usize = 8;

pub fn of(fit: &Fit) -> Vec<Knob> {
    let names = fit.params.names();
    let is_shown = |k: usize| {
        let is_late_level = k >= MOST_LEVELS && stem(&names[k - MOST_LEVELS]) == stem(&names[k]);
        !is_late_level || fit.curve.parameters.contains(&names[k])
    };
    let knob = |(k, (name, &value)): (usize, (&str, &f64))| {
        let range = range(value, fit.stderr.values()[k]);
        (is_shown(k) && value.is_finite()).then(|| Knob { name: name.into(), value, range })
    };
    fit.params.iter().enumerate().filter_map(knob).collect()
}

/// Wide enough to spoil the fit visibly, and fine enough to find it again.
fn range(value: f64, error: f64) -> [f64; 2] {
    let reach = match value.abs() {
        size if error > 1e-6 * size => size.clamp(5.0 * error, 100.0 * error),
        0.0 => 1.0,
        size => size,
    };
    [value - reach, value + reach]
}
