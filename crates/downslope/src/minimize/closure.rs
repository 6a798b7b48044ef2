//! Minimises a Rust closure.

use std::sync::Arc;

use super::Minimum;
use super::run::{Problem, Task};
use crate::solve::{Objective, ValueOnly, WithGradient};
use crate::{Job, Result};

/// Minimises a function given as code. Its variables are called `x[0]`, `x[1]` and so on, so that
/// an option for `x` covers them all.
pub struct MinimizeFn<'a, O> {
    objective: O,
    start: &'a [f64],
}

/// Minimises a closure that returns only its value.
///
/// ```
/// let bowl = |x: &[f64]| (x[0] - 1.0).powi(2) + (x[1] + 2.0).powi(2);
/// let minimum = downslope::minimize_fn(bowl, &[0.0, 0.0]).run()?;
/// assert!((minimum.point.values()[1] + 2.0).abs() < 1e-8);
/// # Ok::<(), downslope::Error>(())
/// ```
pub fn minimize_fn<F: FnMut(&[f64]) -> f64>(
    function: F,
    start: &[f64],
) -> Job<'_, MinimizeFn<'_, ValueOnly<F>>> {
    minimize_objective(ValueOnly::new(function), start)
}

/// Minimises a closure that returns its value and fills in its gradient.
pub fn minimize_with_gradient<F: FnMut(&[f64], &mut [f64]) -> f64>(
    function: F,
    start: &[f64],
) -> Job<'_, MinimizeFn<'_, WithGradient<F>>> {
    minimize_objective(WithGradient(function), start)
}

/// Minimises any [`Objective`], which may bring its own Hessian or mini-batches.
pub fn minimize_objective<O: Objective>(objective: O, start: &[f64]) -> Job<'_, MinimizeFn<'_, O>> {
    Job::new(MinimizeFn { objective, start })
}

impl<O: Objective> Problem for MinimizeFn<'_, O> {
    fn objective(&mut self) -> &mut impl Objective {
        &mut self.objective
    }

    fn work(&self) -> usize {
        // Nothing is known of the closure, so it is taken to be slow.
        1000 + 10 * self.start.len()
    }

    fn suits_newton(&self) -> bool {
        self.start.len() <= 20
    }
}

impl<O: Objective> Job<'_, MinimizeFn<'_, O>> {
    pub fn run(self) -> Result<Minimum> {
        let Job { verb: mut problem, options } = self;
        let names: Arc<[String]> = (0..problem.start.len()).map(|i| format!("x[{i}]")).collect();
        let mut variables = options.resolve(&names)?;
        for ((variable, &start), name) in variables.iter_mut().zip(problem.start).zip(&*names) {
            variable.start.get_or_insert(start);
            variable.check(name)?;
        }
        if options.batch.is_some() {
            crate::error::refuse!("a closure has no rows to draw mini-batches from");
        }
        Task::new(names, &variables, &options)?.run(&mut problem).answer()
    }
}
