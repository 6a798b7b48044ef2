//! One run of any method on any problem, from its start to its verdict.

use std::sync::Arc;

use super::{Errors, Minimum, start};
use crate::error::{Result, refuse};
use crate::solve::{
    Bounds, Descent, Driver, Lbfgs, Newton, Objective, Past, Spot, Stop, Test, Tolerances,
    Variable, descend,
};
use crate::{Method, Options};

/// Newton's method holds three square matrices, and factors one at each step.
const MOST_FOR_NEWTON: usize = 2000;

/// An objective, with whatever more is known about it.
pub trait Problem {
    fn objective(&mut self) -> &mut impl Objective;

    /// The rough number of operations in one evaluation.
    fn work(&self) -> usize;

    fn suits_newton(&self) -> bool;

    /// Goes on from an ending that the problem's structure can improve on, or overturn.
    fn review(&mut self, ending: Ending, _task: &mut Task<'_>) -> Ending {
        ending
    }

    /// Goes on to all the rows, if `ending` was reached on a sample of them.
    fn enlarge(&mut self, ending: Ending, _task: &mut Task<'_>) -> Ending {
        ending
    }

    /// Says which part has no value, or no slope, at `point`.
    fn explain_undefined(&mut self, _point: &[f64]) -> Option<String> {
        None
    }
}

/// Where and why a run ended.
#[derive(Clone)]
pub struct Ending {
    pub stop: Stop,
    pub spot: Spot,
}

/// What is asked of a run, and what it has to tell so far.
pub struct Task<'a> {
    pub names: Arc<[String]>,
    pub variables: &'a [Variable],
    pub options: &'a Options<'a>,
    pub bounds: Bounds,
    pub method: Method,
    pub start: Vec<f64>,
    pub driver: Driver<'a>,
    pub notes: Vec<String>,
    /// Whether the objective is the negative of what the user wants to be greatest.
    pub maximize: bool,
    /// The confidence of the intervals, if standard errors are wanted.
    pub level: Option<f64>,
    pub on_kink: bool,
}

/// Runs Newton or L-BFGS from `start` to a surveyed ending.
pub fn descend_by(
    method: Method,
    objective: impl Objective,
    start: &[f64],
    bounds: &Bounds,
    tolerances: Tolerances,
    driver: &mut Driver<'_>,
) -> Ending {
    fn finish(mut stepper: impl Descent, bounds: &Bounds, driver: &mut Driver<'_>) -> Ending {
        let stop = descend(&mut stepper, bounds, driver);
        Ending { stop, spot: stepper.parts().1.clone() }
    }
    match method {
        Method::Newton => finish(Newton::new(objective, start, bounds, tolerances), bounds, driver),
        _ => finish(Lbfgs::new(objective, start, bounds, tolerances), bounds, driver),
    }
}

impl<'a> Task<'a> {
    pub fn new(
        names: Arc<[String]>,
        variables: &'a [Variable],
        options: &'a Options<'a>,
    ) -> Result<Self> {
        match options.method {
            Method::Lm => refuse!("the method `lm` needs residuals, so it is for `fit` only"),
            Method::Newton if names.len() > MOST_FOR_NEWTON => {
                refuse!(
                    "Newton's method takes at most {MOST_FOR_NEWTON} variables, not {}; use lbfgs",
                    names.len()
                )
            }
            _ if names.is_empty() => refuse!("there is no variable to change"),
            _ => {}
        }
        Ok(Task {
            names,
            variables,
            options,
            bounds: Bounds::of(variables),
            method: options.method,
            start: Vec::new(),
            driver: Driver::new(options, 0, 1),
            notes: Vec::new(),
            maximize: false,
            level: None,
            on_kink: false,
        })
    }

    pub fn run(mut self, problem: &mut impl Problem) -> Minimum {
        if self.method == Method::Auto {
            self.method = if problem.suits_newton() { Method::Newton } else { Method::Lbfgs };
        }
        let limit = match self.method {
            Method::Newton => 10_000,
            _ => 100_000.max(10 * self.names.len()),
        };
        self.driver = Driver::new(self.options, limit, problem.work());
        self.start =
            start::choose(problem.objective(), self.variables, &self.bounds, self.options.seed);
        let mut ending = if self.method.is_first_order() {
            self.follow_gradient(problem)
        } else {
            self.go_down(problem, self.start.clone())
        };
        ending = problem.enlarge(ending, &mut self);
        if let Stop::Converged(test) = ending.stop {
            ending.stop = self.second_opinion(problem, &ending.spot, test);
        }
        let errors =
            self.level.map(|level| Errors::new(problem.objective(), &ending, &mut self, level));
        Minimum::new(self, ending, errors)
    }

    /// [`descend_by`] within the task's bounds, tolerances and budget.
    pub fn descend(&mut self, objective: impl Objective, method: Method, start: &[f64]) -> Ending {
        descend_by(
            method,
            objective,
            start,
            &self.bounds,
            Tolerances::of(self.options),
            &mut self.driver,
        )
    }

    pub fn go_down(&mut self, problem: &mut impl Problem, start: Vec<f64>) -> Ending {
        let mut ending = self.descend(problem.objective(), self.method, &start);
        if ending.stop == Stop::Undefined {
            let near = ending
                .spot
                .value
                .is_finite()
                .then(|| start::nudged(problem.objective(), &ending.spot, &self.bounds));
            let Some(near) = near.flatten() else {
                self.notes.extend(problem.explain_undefined(&start));
                return ending;
            };
            self.driver.iterations += 1;
            ending = self.descend(problem.objective(), self.method, &near.point);
        }
        let stuck =
            matches!(ending.stop, Stop::Stalled | Stop::IterationLimit | Stop::Unbounded { .. });
        if stuck && let Some(stop) = self.plunge(problem, &ending) {
            return Ending { stop, ..ending };
        }
        let ending = problem.review(ending, self);
        if ending.stop == Stop::Stalled
            && let Some(stop) = self.plunge(problem, &ending)
        {
            return Ending { stop, ..ending };
        }
        let lost = match ending.stop {
            Stop::Unbounded { towards, .. } => towards.is_infinite(),
            stop => stop == Stop::Stalled || stop == Stop::IterationLimit,
        };
        if lost
            && self.options.method == Method::Auto
            && self.method == Method::Newton
            && self.options.iterations.is_none()
        {
            return self.try_another_way(problem, ending);
        }
        ending
    }

    /// After a fall out of all proportion, no more is to be learnt by going on.
    fn plunge(&self, problem: &mut impl Problem, ending: &Ending) -> Option<Stop> {
        let past = Past::new(&Spot::at(&self.start, problem.objective(), &self.bounds));
        match ending.stop {
            Stop::Unbounded { .. } => past.has_plunged(ending.spot.value).then_some(ending.stop),
            Stop::IterationLimit if self.options.iterations.is_some() => None,
            _ => past.plunge(&ending.spot, &self.bounds),
        }
    }

    /// Newton's path may lead off along a valley that another path from the same start avoids.
    fn try_another_way(&mut self, problem: &mut impl Problem, first: Ending) -> Ending {
        let fresh = Driver::new(self.options, 2000, problem.work());
        let first_driver = std::mem::replace(&mut self.driver, fresh);
        let mut second = self.descend(problem.objective(), Method::Lbfgs, &self.start.clone());
        let ended = matches!(second.stop, Stop::Interrupted | Stop::Unbounded { .. });
        if !ended && second.spot.value <= first.spot.value {
            self.driver.limit += 3000;
            second = self.descend(problem.objective(), Method::Newton, &second.spot.point);
        }
        let lower = second.spot.value < first.spot.value - 1e-9 * first.spot.value.abs();
        if lower && matches!(second.stop, Stop::Converged(_)) {
            self.notes.push(
                "Newton's method lost its way from the start, so L-BFGS took the first steps."
                    .into(),
            );
            return second;
        }
        self.driver = first_driver;
        if second.stop == Stop::Interrupted { Ending { stop: second.stop, ..first } } else { first }
    }

    /// Goes on from `point` to full precision, leaving no mark on the count or the trace.
    pub(super) fn look_beyond(&self, problem: &mut impl Problem, point: &[f64]) -> Ending {
        let options = Options { watcher: self.options.watcher, ..Options::default() };
        let mut driver = Driver::new(&options, 300, problem.work());
        descend_by(
            Method::Lbfgs,
            problem.objective(),
            point,
            &self.bounds,
            Tolerances::default(),
            &mut driver,
        )
    }

    /// A small gradient is also found at a saddle, and on a slope that fades but never ends.
    fn second_opinion(&mut self, problem: &mut impl Problem, spot: &Spot, test: Test) -> Stop {
        let own_rule = Tolerances::of(self.options).any();
        if test != Test::Gradient || (own_rule && self.names.len() > 20) {
            return Stop::Converged(test);
        }
        let beyond = self.look_beyond(problem, &spot.point);
        let fall = spot.value - beyond.spot.value - 1e-12 * spot.value.abs();
        let moves = spot.point.iter().zip(&beyond.spot.point).zip(&spot.gradient);
        // In a bowl, the slope accounts for all of the fall that is left.
        let explained: f64 = moves.map(|((from, to), slope)| ((from - to) * slope).abs()).sum();
        let whole_fall =
            Spot::at(&self.start, problem.objective(), &self.bounds).value - beyond.spot.value;
        match beyond.stop {
            Stop::Unbounded { .. } | Stop::Flat | Stop::Interrupted => beyond.stop,
            _ if fall <= 1e-9 * whole_fall => Stop::Converged(test),
            _ if fall > 2.0 * explained => Stop::Saddle,
            _ if !own_rule && fall > 1e-6 * whole_fall => Stop::Stalled,
            _ => Stop::Converged(test),
        }
    }
}
