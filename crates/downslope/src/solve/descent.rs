//! Runs Newton or L-BFGS until the ending can be trusted.

use super::survey::{Finding, Survey};
use super::{Bounds, Driver, Objective, Spot, Stepper, Stop, Test};

/// A stepper that only goes down, and can be moved to a point found some other way.
pub trait Descent: Stepper {
    /// Whether the objective's own Hessian is in use already, and so costs little more.
    const EXACT_HESSIAN: bool;

    /// The objective, the current point, and the rounding error seen in the value.
    fn parts(&mut self) -> (&mut dyn Objective, &Spot, f64);

    fn restart(&mut self, spot: Spot);
}

/// The most variables for which a survey works out a Hessian that the method does not need.
const SURVEYED: usize = 40;
/// How often an ending may be overturned.
const RESTARTS: usize = 30;

/// Runs `stepper`. On the way it looks ahead for a slope without end, and at the end it looks
/// around for lower ground, and goes on from there.
pub fn descend<D: Descent>(stepper: &mut D, bounds: &Bounds, driver: &mut Driver<'_>) -> Stop {
    let start = stepper.point().to_vec();
    let mut sizes: Vec<f64> = start.iter().map(|x| x.abs()).collect();
    let mut earlier = start.clone();
    let (mut stretch, mut restarts) = (1, 0);
    loop {
        let stop = driver.run_for(stepper, stretch);
        sizes.iter_mut().zip(stepper.point()).for_each(|(size, x)| *size = size.max(x.abs()));
        let paused = stop == Stop::IterationLimit && driver.iterations < driver.limit;
        let found = match stop {
            Stop::IterationLimit if paused && stretch < 32 => None,
            Stop::IterationLimit if paused => {
                let mut survey = Survey::new(stepper.parts(), bounds, &start, &sizes);
                survey.ahead(&earlier).filter(|found| matches!(found, Finding::End(_)))
            }
            Stop::Converged(_) | Stop::Stalled => {
                Some(inspect(stepper, stop, bounds, &start, &sizes))
            }
            _ => return stop,
        };
        match found {
            None => stretch = (2 * stretch).max(4),
            Some(Finding::End(stop)) => return stop,
            Some(Finding::Nothing { level }) => {
                driver.record(stepper.point(), stepper.value(), stepper.gradient());
                return if stop == Stop::Stalled && level {
                    Stop::Converged(Test::Precision)
                } else {
                    stop
                };
            }
            Some(Finding::Lower(_)) if restarts == RESTARTS => return Stop::Stalled,
            Some(Finding::Lower(_)) if driver.iterations >= driver.limit => {
                return Stop::IterationLimit;
            }
            Some(Finding::Lower(spot)) => {
                restarts += 1;
                driver.iterations += 1;
                stepper.restart(spot);
            }
        }
        earlier.copy_from_slice(stepper.point());
    }
}

fn inspect<D: Descent>(
    stepper: &mut D,
    stop: Stop,
    bounds: &Bounds,
    start: &[f64],
    sizes: &[f64],
) -> Finding {
    let parts = stepper.parts();
    if let Stop::Converged(Test::Gradient | Test::Step | Test::Value) = stop {
        // The caller has said what is close enough.
        return Finding::Nothing { level: true };
    }
    match Survey::new(parts, bounds, start, sizes).tidied(stop == Stop::Stalled) {
        Some(Finding::Lower(spot)) => stepper.restart(spot),
        Some(found) => return found,
        None => {}
    }
    let mut survey = Survey::new(stepper.parts(), bounds, start, sizes);
    if D::EXACT_HESSIAN || start.len() <= SURVEYED {
        survey.in_full(D::EXACT_HESSIAN)
    } else {
        survey.in_part()
    }
}
