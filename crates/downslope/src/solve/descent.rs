//! Runs Newton or L-BFGS until the ending can be trusted.

use super::past::Past;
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
    let mut past = Past::new(stepper.point(), stepper.value());
    let (mut stretch, mut restarts) = (1, 0);
    loop {
        let stop = driver.run_for(stepper, stretch);
        past.see(stepper.point());
        let paused = stop == Stop::IterationLimit && driver.iterations < driver.limit;
        if paused && stretch >= 8 {
            past.note_growth(stepper.point());
        }
        // A valley that curves on its way to infinity is followed until time or precision runs out.
        if !paused && let Some(runaway) = past.runaway(stepper.point(), bounds) {
            let adrift = match stop {
                Stop::IterationLimit => stretch >= 4096,
                Stop::Stalled => true,
                Stop::Converged(Test::Precision) => {
                    past.start.len() <= SURVEYED
                        && Survey::new(stepper.parts(), bounds, &past).is_singular()
                }
                _ => false,
            };
            if adrift {
                return runaway;
            }
        }
        let found = match stop {
            Stop::IterationLimit if paused && stretch < 32 => None,
            Stop::IterationLimit if paused => {
                let mut survey = Survey::new(stepper.parts(), bounds, &past);
                survey.ahead(&past.earlier).filter(|found| matches!(found, Finding::End(_)))
            }
            Stop::Converged(_) | Stop::Stalled => Some(inspect(stepper, stop, bounds, &past)),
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
        past.earlier.copy_from_slice(stepper.point());
    }
}

fn inspect<D: Descent>(stepper: &mut D, stop: Stop, bounds: &Bounds, past: &Past) -> Finding {
    let parts = stepper.parts();
    if let Stop::Converged(Test::Gradient | Test::Step | Test::Value) = stop {
        // The caller has said what is close enough.
        return Finding::Nothing { level: true };
    }
    match Survey::new(parts, bounds, past).tidied(stop == Stop::Stalled) {
        Some(Finding::Lower(spot)) => stepper.restart(spot),
        Some(found) => return found,
        None => {}
    }
    let mut survey = Survey::new(stepper.parts(), bounds, past);
    survey.listen();
    if D::EXACT_HESSIAN || past.start.len() <= SURVEYED {
        survey.in_full(D::EXACT_HESSIAN)
    } else {
        survey.in_part()
    }
}
