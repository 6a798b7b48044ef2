//! Runs a first-order method, and finds a better rate when it fails.

use super::run::{Ending, Problem, Task};
use crate::linalg::norm;
use crate::report::text::{count, number};
use crate::solve::{Driver, FirstOrder, Spot, Stepper, Stop, Tolerances};
use crate::{Method, Options};

/// The operations that the search for a better rate may spend on each rate.
const EFFORT: usize = 200_000_000;

impl Task<'_> {
    pub(super) fn follow_gradient(&mut self, problem: &mut impl Problem) -> Ending {
        let mut stepper =
            FirstOrder::new(problem.objective(), &self.start, &self.bounds, self.options);
        let first_value = stepper.value();
        let mut stop = self.driver.run(&mut stepper);
        if stop == Stop::IterationLimit {
            stop = stepper.verdict().unwrap_or(stop);
        }
        let point = stepper.point().to_vec();
        let mut spot = Spot::at(&point, problem.objective(), &self.bounds);
        let best = Spot::at(&self.driver.best, problem.objective(), &self.bounds);
        let counted = self.options.iterations.is_some();
        match stop {
            Stop::Converged(_) => return Ending { stop, spot },
            Stop::IterationLimit if counted => {
                if spot.value > first_value {
                    let side = if self.maximize { "below" } else { "above" };
                    self.notes.push(format!(
                        "The value is {side} where it started: the steps overshoot."
                    ));
                    self.suggest_rate(problem);
                }
                return Ending { stop, spot };
            }
            Stop::Undefined => {
                let culprit = if point.iter().any(|x| x.is_nan()) { &best.point } else { &point };
                self.notes.extend(problem.explain_undefined(culprit));
            }
            _ => {}
        }
        if !(spot.value <= best.value && spot.is_defined()) {
            spot = best;
        }
        let stuck = stop == Stop::IterationLimit || stop == Stop::Oscillating;
        if stuck && self.options.batch.is_none() {
            let beyond = self.look_beyond(problem, &spot.point).stop;
            if let Stop::Unbounded { .. } | Stop::Interrupted = beyond {
                return Ending { stop: beyond, spot };
            }
        }
        if stuck && self.options.batch.is_some() {
            self.notes.push("Mini-batches keep the point moving, so give the iterations to take or a tolerance to stop at.".into());
        }
        let fixed_steps = matches!(self.method, Method::Sign | Method::Rmsprop);
        if stop == Stop::Oscillating && fixed_steps && !Tolerances::of(self.options).any() {
            self.suggest_tolerance(&spot);
        } else if matches!(stop, Stop::Diverged | Stop::Oscillating | Stop::Undefined)
            && self.driver.iterations > 0
        {
            self.suggest_rate(problem);
        }
        Ending { stop, spot }
    }

    fn rate(&self) -> f64 {
        self.options.rate.unwrap_or(self.method.default_rate())
    }

    fn suggest_tolerance(&mut self, best: &Spot) {
        self.notes.push(format!(
            "The steps of `{}` stay about as long as the rate, so a rate of {} would come ten times \
             as close. A tolerance of {} accepts the best point so far.",
            self.method,
            number(self.rate() / 10.0, 3),
            number(1.1 * norm(&best.gradient), 2),
        ));
    }

    /// Tries ever lower rates, and names the first with which the run works.
    fn suggest_rate(&mut self, problem: &mut impl Problem) {
        let rate = self.rate();
        let top = rate.log10().ceil() as i32;
        let rungs =
            (top - 40..=top).rev().flat_map(|power| [3, 1].map(|digit| format!("{digit}e{power}")));
        let mut options =
            Options { iterations: None, trace: false, sketch: false, ..self.options.clone() };
        let limit = (EFFORT / problem.work().max(1)).clamp(50, 100_000);
        for lower in rungs.filter_map(|text| text.parse::<f64>().ok()).filter(|lower| *lower < rate)
        {
            options.rate = Some(lower);
            let mut driver = Driver::new(&options, limit, problem.work());
            let mut stepper =
                FirstOrder::new(problem.objective(), &self.start, &self.bounds, &options);
            let first_value = stepper.value();
            let result = match driver.run(&mut stepper) {
                Stop::Converged(_) if stepper.value() <= first_value => {
                    format!("converges in {}", count(driver.iterations, "iteration"))
                }
                Stop::IterationLimit if stepper.value() < first_value => {
                    format!("is stable, though {limit} iterations are not enough to converge")
                }
                Stop::Interrupted | Stop::Unbounded { .. } => return,
                _ => continue,
            };
            let (rate, lower) = (number(rate, 6), number(lower, 1));
            self.notes.push(format!(
                "The rate of {rate} is too large. With a rate of {lower}, the run {result}."
            ));
            return;
        }
        self.notes
            .push("No lower rate works either. Try the method `auto`, which needs none.".into());
    }
}
