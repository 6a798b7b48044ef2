//! The bands about one value of the model.

use crate::fit::{Family, Fit};
use crate::report::{Cells, Listing};

/// The ends of the confidence band and then of the prediction band. `error` is the model's, `weight`
/// the factor on this row's residual, and `factor` the number of standard errors to reach.
pub fn about(fit: &Fit, mean: f64, error: f64, weight: f64, factor: f64) -> [f64; 4] {
    let reach = factor * error;
    // Each family's scale is one on which the estimate is nearer to normal, and stays in range.
    let [low, high] = match fit.noise.family {
        Family::Poisson if mean > 0.0 => [-reach, reach].map(|side| {
            (mean.sqrt() + side / (2.0 * mean.sqrt())).clamp(0.0, f64::INFINITY).powi(2)
        }),
        Family::Poisson => [mean - reach, mean + reach].map(|end| end.clamp(0.0, f64::INFINITY)),
        Family::Binomial if 0.0 < mean && mean < 1.0 => [-reach, reach]
            .map(|side| mean / (mean + (1.0 - mean) * (-side / (mean * (1.0 - mean))).exp())),
        Family::Binomial => [mean - reach, mean + reach].map(|end| end.clamp(0.0, 1.0)),
        _ => [mean - reach, mean + reach],
    };
    let spread = error.hypot(fit.deviation * fit.noise.variance(mean).sqrt() / weight);
    let [least, most] = match fit.noise.family {
        Family::Normal | Family::Robust => {
            return [low, high, mean - factor * spread, mean + factor * spread];
        }
        _ if spread.is_nan() => return [low, high, f64::NAN, f64::NAN],
        Family::Poisson => skewed(mean, spread, 2.0 / 3.0, factor),
        Family::Relative => {
            skewed(mean.abs(), spread, 1.0 / 3.0, factor).map(|end| end.copysign(mean))
        }
        Family::Binomial => {
            let rarer = mean.min(1.0 - mean);
            let ends =
                skewed(rarer, spread, 1.0 - (1.0 - 2.0 * rarer) / (3.0 - 3.0 * rarer), factor);
            ends.map(|end| if mean <= 0.5 { end.min(1.0) } else { 1.0 - end.min(1.0) })
        }
    };
    [low, high, least.min(most).min(low), most.max(least).max(high)]
}

/// The quantiles of a positive quantity whose `power` is about normal (Wilson and Hilferty, 1931).
fn skewed(mean: f64, spread: f64, power: f64, factor: f64) -> [f64; 2] {
    if !(mean > 0.0) {
        return [0.0; 2];
    }
    let ratio = spread / mean;
    let centre = 1.0 + power * (power - 1.0) * ratio * ratio / 2.0;
    [-factor, factor]
        .map(|side| mean * (centre + side * power * ratio).max(0.0).powf(power.recip()))
}

pub fn list(listing: &mut Listing, bands: &[[f64; 4]]) {
    for (end, name) in ["confidence_low", "confidence_high", "prediction_low", "prediction_high"]
        .into_iter()
        .enumerate()
    {
        listing.push(name, Cells::Numbers(bands.iter().map(|band| band[end]).collect()));
    }
}
