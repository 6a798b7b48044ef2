//! Where a run begins.

use fastrand::Rng;

use crate::solve::{Bounds, Objective, Spot, Variable};

const DRAWS: i32 = 200;

/// The given starts, with random ones for the rest. A draw with no value or no slope is made again.
pub fn choose(
    objective: &mut impl Objective,
    variables: &[Variable],
    bounds: &Bounds,
    seed: u64,
) -> Vec<f64> {
    if let Some(start) = variables.iter().map(|variable| variable.start).collect() {
        return start;
    }
    let mut random = Rng::with_seed(seed);
    let mut best: Option<(u8, Vec<f64>)> = None;
    for attempt in 0..DRAWS {
        let draw = |variable: &Variable| {
            variable.start.unwrap_or_else(|| draw(variable, attempt, &mut random))
        };
        let spot = Spot::at(&variables.iter().map(draw).collect::<Vec<_>>(), objective, bounds);
        let sloped = spot.gradient.iter().any(|&slope| slope != 0.0);
        match (spot.is_defined(), sloped) {
            (true, true) => return spot.point,
            (defined, _) if best.as_ref().is_none_or(|(rank, _)| *rank < u8::from(defined)) => {
                best = Some((defined.into(), spot.point));
            }
            _ => {}
        }
    }
    best.map(|(_, point)| point).unwrap_or_default()
}

/// Between -1 and 1 at first. Later attempts take turns at being positive, wider and narrower.
fn draw(variable: &Variable, attempt: i32, random: &mut Rng) -> f64 {
    let Variable { low, high, .. } = *variable;
    let share = 0.05 + 0.9 * random.f64();
    if low.is_finite() && high.is_finite() {
        return (low * (1.0 - share) + high * share).clamp(low, high);
    }
    let decades = f64::from(attempt / 4) / 3.0;
    let size = share * 10f64.powf(if attempt % 4 == 3 { -decades } else { decades });
    let x = if attempt % 2 == 1 || random.bool() { size } else { -size };
    if x <= low {
        low + size * low.abs().max(1.0)
    } else if x >= high {
        high - size * high.abs().max(1.0)
    } else {
        x
    }
}

/// A point close to `spot` that has a slope, where `spot` itself has only a value.
pub fn nudged(objective: &mut impl Objective, spot: &Spot, bounds: &Bounds) -> Option<Spot> {
    let mut random = Rng::with_seed(0);
    let mut trial = spot.clone();
    (0..DRAWS / 4).find_map(|attempt| {
        for (i, (moved, &x)) in trial.point.iter_mut().zip(&spot.point).enumerate() {
            let step = 1e-6 * (0.5 + random.f64()) * if x == 0.0 { 1.0 } else { x.abs() };
            let up = attempt == 0 || (attempt > 1 && random.bool());
            let (low, high) = bounds.range(i);
            *moved = if x <= low || (up && x < high) { x + step } else { x - step };
        }
        trial.evaluate(objective, bounds);
        trial.is_defined().then(|| trial.clone())
    })
}
