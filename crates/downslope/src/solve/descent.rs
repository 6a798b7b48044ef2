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

/// Runs `stepper`. Between ever longer stretches it looks ahead for a slope without end. At the
/// end it looks around for lower ground, and goes on from there.
pub fn descend<D: Descent>(stepper: &mut D, bounds: &Bounds, driver: &mut Driver<'_>) -> Stop {
    let mut past = Past::new(stepper.parts().1);
    let mut stretch = 1;
    loop {
        let stop = driver.run_for(stepper, stretch);
        past.see(stepper.point());
        let found = match stop {
            Stop::IterationLimit if driver.iterations < driver.limit => {
                if stretch >= 8 {
                    past.note_growth(stepper.point());
                }
                stretch = (2 * stretch).max(4);
                (stretch > 32).then(|| look_ahead(stepper, bounds, &past)).flatten()
            }
            Stop::IterationLimit if stretch >= 4096 => {
                let point = stepper.point();
                return past
                    .runaway(point, bounds)
                    .map_or(stop, |i| Stop::running_off(i, point[i]));
            }
            Stop::Converged(Test::Precision) | Stop::Stalled => {
                Some(look_around(stepper, stop, bounds, &past))
            }
            _ => return stop,
        };
        match found {
            None => {}
            Some(Finding::End(stop)) => {
                driver.record(stepper.point(), stepper.value(), stepper.gradient());
                return stop;
            }
            Some(Finding::Lower(_)) if past.restarts == RESTARTS => return Stop::Stalled,
            Some(Finding::Lower(_)) if driver.iterations >= driver.limit => {
                return Stop::IterationLimit;
            }
            Some(Finding::Lower(spot)) => {
                past.restarts += 1;
                driver.iterations += 1;
                stepper.restart(spot);
            }
        }
        past.earlier.copy_from_slice(stepper.point());
    }
}

fn look_ahead(stepper: &mut impl Descent, bounds: &Bounds, past: &Past) -> Option<Finding> {
    let mut survey = Survey::new(stepper.parts(), bounds, past);
    let endless = survey.ahead(&past.earlier).filter(|found| matches!(found, Finding::End(_)));
    // Towards a flat minimum at zero, every step looks large beside what is left.
    endless.or_else(|| {
        survey.tidied(false).filter(|found| match found {
            Finding::Lower(spot) => spot.gradient.iter().all(|&slope| slope == 0.0),
            Finding::End(_) => true,
        })
    })
}

fn look_around<D: Descent>(stepper: &mut D, stop: Stop, bounds: &Bounds, past: &Past) -> Finding {
    let few = past.start.len() <= SURVEYED;
    let mut survey = Survey::new(stepper.parts(), bounds, past);
    let runaway = survey.adrift(stop == Stop::Stalled, few);
    match runaway
        .or(survey.pole())
        .map(Finding::End)
        .or_else(|| survey.tidied(stop == Stop::Stalled))
    {
        Some(Finding::Lower(spot)) => stepper.restart(spot),
        Some(found) => return found,
        None => {}
    }
    let mut survey = Survey::new(stepper.parts(), bounds, past);
    let smooth = survey.listen();
    let (found, level) = if D::EXACT_HESSIAN || few {
        survey.in_full(D::EXACT_HESSIAN)
    } else {
        (survey.in_part(), false)
    };
    let converged = smooth && (level || stop != Stop::Stalled);
    found.unwrap_or(Finding::End(if converged {
        Stop::Converged(Test::Precision)
    } else {
        Stop::Stalled
    }))
}
