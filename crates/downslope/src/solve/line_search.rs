//! How far to go in a given direction.

use super::history::wide_dot;
use super::{Bounds, FAR, Objective, Spot};

pub enum Outcome {
    /// The trial is a better point.
    Lower,
    /// The value falls without limit on the way to the trial.
    Endless,
    Failed,
}

/// The value and slope at some distance along the line.
#[derive(Clone, Copy)]
struct Sample {
    distance: f64,
    value: f64,
    slope: f64,
}

/// Looks for a point that meets the weak Wolfe conditions, starting with the whole of `direction`.
/// The line bends along any bound that it meets.
pub fn search(
    objective: &mut impl Objective,
    bounds: &Bounds,
    here: &Spot,
    direction: &[f64],
    trial: &mut Spot,
) -> Outcome {
    let first_slope = wide_dot(&here.gradient, direction);
    if !(first_slope < 0.0) {
        return Outcome::Failed;
    }
    let mut near = Sample { distance: 0.0, value: here.value, slope: first_slope };
    let mut far: Option<Sample> = None;
    let mut distance = 1.0;
    for attempt in 0..100 {
        trial.walk((&here.point, direction, distance), objective, bounds);
        let (value, slope) = (trial.value, wide_dot(&trial.gradient, direction));
        if value == f64::NEG_INFINITY {
            return Outcome::Endless;
        }
        if value == here.value && trial.point == here.point && far.is_some() {
            break;
        }
        let expected = if bounds.is_none() {
            distance * first_slope
        } else {
            let moves = trial.point.iter().zip(&here.point).zip(&here.gradient);
            moves.map(|((to, from), slope)| (to - from) * slope).sum::<f64>().min(0.0)
        };
        // Where the value cannot show a fall, the slope does (Hager and Zhang, 2005).
        let unseen = (value - here.value).abs() <= 1e3 * here.resolution();
        let fell =
            if unseen { slope < -0.9 * first_slope } else { value < here.value + 1e-4 * expected };
        let sample = Sample { distance, value, slope };
        if !(fell && slope.is_finite()) {
            far = Some(sample);
        } else if slope >= 0.9 * first_slope {
            return Outcome::Lower;
        } else if far.is_none() && trial.point.iter().any(|x| x.abs() > FAR) {
            return Outcome::Endless;
        } else {
            near = sample;
        }
        distance = match far {
            None => distance * 4f64.powi(1 + attempt / 8),
            Some(far) if far.distance - near.distance < 1e-6 * near.distance => break,
            Some(far) => between(near, far, attempt),
        };
    }
    if near.value < here.value {
        trial.walk((&here.point, direction, near.distance), objective, bounds);
        return Outcome::Lower;
    }
    Outcome::Failed
}

/// The lowest point of the cubic through two samples, kept clear of both.
fn between(near: Sample, far: Sample, attempt: i32) -> f64 {
    let width = far.distance - near.distance;
    let bend = near.slope + far.slope - 3.0 * (far.value - near.value) / width;
    let root = (bend * bend - near.slope * far.slope).sqrt();
    let share = 1.0 - (far.slope + root - bend) / (far.slope - near.slope + 2.0 * root);
    let share = match (share.is_finite(), near.distance == 0.0) {
        (true, true) => share.clamp(0.01, 0.7),
        (true, false) => share.clamp(0.2, 0.8),
        (false, true) => 0.25f64.powi(1 + attempt / 4),
        (false, false) => 0.5,
    };
    near.distance + share * width
}
