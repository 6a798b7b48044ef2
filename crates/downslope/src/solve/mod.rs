//! Optimisers. They see an [`Objective`] on plain slices, and never a formula.
//!
//! Each is a [`Stepper`]: a state machine that owns its problem and moves one iteration at a time.
//! The [`Driver`] runs any of them, and owns the budget, the watcher, the trace and the best point.

mod bounds;
mod curvature;
mod descent;
mod driver;
mod first_order;
mod history;
mod lbfgs;
pub mod least_squares;
mod line_search;
mod metric;
mod newton;
mod objective;
mod past;
mod region;
mod spot;
mod survey;
mod trace;
mod variables;

use std::ops::ControlFlow;

pub use bounds::Bounds;
pub use descent::{Descent, descend};
pub use driver::Driver;
pub use first_order::FirstOrder;
pub use lbfgs::Lbfgs;
pub use newton::Newton;
pub use objective::{Objective, ValueOnly, WithGradient};
pub(crate) use past::Past;
pub use spot::Spot;
pub use trace::{Iterate, Trace};
pub use variables::Variable;

use crate::Status;

/// A variable beyond this has gone to infinity.
const FAR: f64 = 1e150;

/// `copy_from_slice`, but a few numbers that were only just written are moved one at a time,
/// which spares the processor a stall.
#[inline(always)]
pub(crate) fn copy(to: &mut [f64], from: &[f64]) {
    if to.len() > 4 {
        return to.copy_from_slice(from);
    }
    (0..4).for_each(|i| to.get_mut(i).into_iter().for_each(|to| *to = from[i]));
}

/// An optimiser at some point of its run.
pub trait Stepper {
    /// Whether the value may rise, so that the best point may be an earlier one.
    const MAY_CLIMB: bool = false;

    /// Takes one iteration, or says why there is none to take.
    fn step(&mut self) -> ControlFlow<Stop>;

    fn point(&self) -> &[f64];

    fn value(&self) -> f64;

    fn gradient(&self) -> &[f64];
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub enum Stop {
    Converged(Test),
    IterationLimit,
    /// No step helps, yet the slope is not zero.
    Stalled,
    /// The slope is zero, yet there is lower ground close by.
    Saddle,
    /// Nothing changes near the point, so no way leads down.
    Flat,
    /// The steps overshoot by more and more.
    Diverged,
    /// The steps swing to and fro, and come no closer.
    Oscillating,
    /// The value keeps falling as `variable` goes `towards` an infinity or a pole.
    Unbounded {
        variable: usize,
        towards: f64,
    },
    /// There is no value, or no slope, at the point.
    Undefined,
    Interrupted,
}

/// The test that a converged run passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub enum Test {
    Gradient,
    Step,
    Value,
    /// No further digit can be had in double precision.
    Precision,
}

impl Stop {
    /// The ending for a variable that runs off on the side that the sign of `way` gives.
    pub(crate) fn running_off(variable: usize, way: f64) -> Stop {
        Stop::Unbounded { variable, towards: f64::INFINITY.copysign(way) }
    }

    /// The ending for a value that falls without limit between two points.
    fn falling(from: &Spot, to: &[f64]) -> Stop {
        let way = |i: usize| from.point[i] - to[i];
        let blame =
            |i: usize| ((way(i) * from.gradient[i]).max(0.0).to_bits(), way(i).abs().to_bits());
        let variable = (0..to.len()).max_by_key(|&i| blame(i)).unwrap_or(0);
        let (from, to) = (from.point[variable], to[variable]);
        let outwards = (to - from).abs() > 1e-6 * from.abs() && to.abs() > from.abs();
        Stop::Unbounded {
            variable,
            towards: if outwards { f64::INFINITY.copysign(to) } else { to },
        }
    }

    pub fn status(self) -> Status {
        match self {
            Stop::Converged(_) => Status::Converged,
            Stop::IterationLimit => Status::IterationLimit,
            Stop::Stalled | Stop::Saddle | Stop::Flat | Stop::Oscillating => Status::Stalled,
            Stop::Diverged => Status::Diverged,
            Stop::Unbounded { .. } => Status::Unbounded,
            Stop::Undefined => Status::Undefined,
            Stop::Interrupted => Status::Interrupted,
        }
    }
}

/// The caller's own stopping rules, which apply beside a method's. Zero never passes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerances {
    pub gradient: f64,
    pub step: f64,
    pub value: f64,
}

impl Tolerances {
    pub fn of(options: &crate::Options<'_>) -> Self {
        Tolerances {
            gradient: options.tolerance.unwrap_or(0.0),
            step: options.step_tolerance.unwrap_or(0.0),
            value: options.value_tolerance.unwrap_or(0.0),
        }
    }

    /// Whether the caller gave any rule.
    pub fn any(&self) -> bool {
        *self != Tolerances::default()
    }

    /// The first test passed, given the norms of the gradient and of the last step, and the
    /// change in value over that step.
    pub fn passed(&self, gradient: f64, step: f64, change: f64) -> Option<Test> {
        if gradient < self.gradient {
            Some(Test::Gradient)
        } else if step < self.step {
            Some(Test::Step)
        } else {
            (change.abs() < self.value).then_some(Test::Value)
        }
    }
}
