//! Finds the minimum of a loss other than least squares, which supplies the start.

use super::Family;
use super::losses::EDGE;
use super::robust;
use crate::fit::fitter::{Ending, Fitter};
use crate::solve::{Driver, Stop};

/// Fits from the starts if all are given, and searches if any is missing or that ends badly.
pub fn solve(
    fitter: &mut dyn Fitter,
    always_search: bool,
    driver: &mut Driver,
    side: &mut Driver,
) -> Ending {
    if fitter.model().spec.family == Family::Robust {
        return robust::solve(fitter, always_search, side);
    }
    let mut best = fitter.start().map(|start| settle(fitter, start, driver));
    let is_spent = driver.iterations >= driver.limit;
    if let Some(local) = best.take_if(|local| {
        is_spent || local.stop == Stop::Interrupted || local.sound && !always_search
    }) {
        return local;
    }
    let mut factors = fitter.rough_factors();
    // The second turn is weighted by the first one's curve, and so may choose another valley.
    for _ in 0..2 {
        let pilot = fitter.least_squares(&factors, None, always_search, side);
        if pilot.is_hopeless() {
            return pilot;
        }
        let found = Ending { doubts: pilot.doubts, ..settle(fitter, pilot.values, side) };
        let better = |best: &Ending| {
            !(best.loss <= found.loss * (1.0 + 1e-8) && (best.sound || !found.sound))
        };
        let kept = best
            .filter(|best| {
                found.stop != Stop::Interrupted && (!better(best) || found.loss.is_nan())
            })
            .unwrap_or(found);
        if kept.sound || kept.stop == Stop::Interrupted || !kept.loss.is_finite() {
            return kept;
        }
        factors =
            fitter.working_factors(&kept.values, first_floor(fitter.model().spec.family) / 10.0);
        best = Some(kept);
    }
    best.expect("each turn keeps an ending")
}

fn first_floor(family: Family) -> f64 {
    if family == Family::Poisson { 1.0 } else { 0.1 }
}

/// How far the model is inside the range that a mean can have.
fn room(family: Family, mean: f64, response: f64) -> f64 {
    match family {
        Family::Normal | Family::Robust => f64::INFINITY,
        Family::Poisson => mean,
        Family::Binomial => mean.min(1.0 - mean),
        Family::Relative => mean / response,
    }
}

/// A row whose response the model rules out, with the two of them.
pub fn impossible_row(fitter: &dyn Fitter, values: &[f64]) -> Option<(usize, f64, f64)> {
    let (family, [means, responses, _]) = (fitter.model().spec.family, fitter.sides(values));
    let mut rows = (0..means.len()).map(|row| (row, means[row], responses[row]));
    rows.find(|&(_, mean, response)| {
        room(family, mean, response) <= 0.0 && (mean - response).abs() > EDGE
    })
}

/// Descends under ever lower floors until no row meets one, and then under none.
pub fn settle(fitter: &mut dyn Fitter, mut values: Vec<f64>, driver: &mut Driver) -> Ending {
    let family = fitter.model().spec.family;
    let mut floor = first_floor(family);
    while floor > EDGE {
        let ending = fitter.descend(&values, floor, driver);
        if matches!(ending.stop, Stop::Interrupted | Stop::Undefined) {
            return Ending { tuning: 0.0, ..ending };
        }
        values = ending.values;
        let [means, responses, _] = fitter.sides(&values);
        let room =
            means.iter().zip(&responses).map(|(&mean, &response)| room(family, mean, response));
        // A model that only comes close to the edge, as a decay does, needs no help to stay inside.
        floor = if room.fold(f64::INFINITY, f64::min) > 0.0 { 0.0 } else { floor / 10.0 };
    }
    fitter.descend(&values, 0.0, driver)
}

/// A row on which the model is pressed against an edge, such as a mean count of zero.
pub fn pressed_row(fitter: &dyn Fitter, values: &[f64]) -> Option<usize> {
    let family = Some(fitter.model().spec.family).filter(|family| family.counts())?;
    let [means, ..] = fitter.sides(values);
    means.iter().position(|&mean| room(family, mean, 1.0) < 0.0)
}

/// The floor under which to take the errors of a pressed fit. The edge itself would make them
/// vanish, though the rows near it could have held one count more and given the same data.
pub fn pressed_floor(fitter: &dyn Fitter, values: &[f64]) -> Option<f64> {
    let (row, family) = (pressed_row(fitter, values)?, fitter.model().spec.family);
    let group = fitter.groups().into_iter().find(|rows| rows.contains(&row))?;
    let [means, _, weights] = fitter.sides(values);
    let mut rows: Vec<[f64; 2]> =
        group.map(|row| [room(family, means[row], 1.0).max(0.0), weights[row].powi(2)]).collect();
    rows.sort_by(|a, b| a[0].total_cmp(&b[0]));
    // That count is poured over the lowest rows until they are level.
    let (mut counts, mut trials) = (1.0, 0.0);
    for [room, weight] in rows {
        if room * trials >= counts {
            break;
        }
        (counts, trials) = (counts + room * weight, trials + weight);
    }
    Some((counts / trials).min(0.4))
}
