//! The report of `minimize` and `maximize`.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::Errors;
use super::run::{Ending, Task};
use crate::report::Report;
use crate::report::text::{count, list, number, rounded_to, table};
use crate::solve::{Iterate, Stop, Test, Trace, Variable};
use crate::{Error, Method, Named, Result, Status};

/// The most variables that the report lists.
const MOST_SHOWN: usize = 100;

/// Where a run of `minimize` or `maximize` ended, and why.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Minimum {
    pub status: Status,
    pub value: f64,
    pub point: Named,
    pub iterations: usize,
    /// If they were asked for.
    #[serde(flatten)]
    pub errors: Option<Box<Errors>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    /// The method that ran, never `auto`.
    pub method: Method,
    pub start: Named,
    /// The verdict in plain words, then anything else worth knowing.
    pub notes: Vec<String>,
    /// The ending in more detail than `status` gives.
    #[serde(skip)]
    pub stop: Stop,
    /// The columns that the formula used, and the number of rows.
    #[serde(skip)]
    pub data: Option<(Vec<String>, usize)>,
    #[serde(skip)]
    pub maximize: bool,
    /// The formula's text, unless a closure was minimised.
    #[serde(skip)]
    pub formula: Option<Arc<str>>,
    /// The lowest and highest value of each variable of a formula, if its steps were recorded.
    #[serde(skip)]
    pub bounds: Vec<[f64; 2]>,
    #[serde(skip)]
    pub(crate) sketch: Vec<Iterate>,
    /// Whether a first-order method took all the iterations that were asked for.
    #[serde(skip)]
    counted: bool,
}

impl Minimum {
    pub(super) fn new(
        task: Task<'_>,
        Ending { stop, spot }: Ending,
        errors: Option<Errors>,
    ) -> Self {
        let counted = task.method.is_first_order()
            && task.options.iterations == Some(task.driver.iterations)
            && !matches!(stop, Stop::Diverged | Stop::Undefined | Stop::Interrupted)
            && spot.value.is_finite();
        let mut notes = vec![task.verdict(stop)];
        let short = counted && !matches!(stop, Stop::Converged(_) | Stop::IterationLimit);
        let stop = if short { Stop::IterationLimit } else { stop };
        notes.extend(task.remarks(&spot.point));
        notes.extend(task.notes);

        // Adding zero turns -0 into 0.
        let signed = |x: f64| if task.maximize { 0.0 - x } else { x + 0.0 };
        let mut trace = task.driver.trace.map(|steps| Trace { names: task.names.clone(), steps });
        for step in trace.iter_mut().flat_map(|trace| &mut trace.steps) {
            step.gradient.iter_mut().chain([&mut step.value]).for_each(|x| *x = signed(*x));
        }
        let sketch = trace.take_if(|_| !task.options.trace).map_or(Vec::new(), |trace| trace.steps);
        Minimum {
            status: stop.status(),
            value: signed(spot.value),
            point: Named::new(
                task.names.clone(),
                spot.point.into_iter().map(|x| x + 0.0).collect(),
            ),
            iterations: task.driver.iterations,
            errors: errors.map(Box::new),
            trace,
            method: task.method,
            start: Named::new(task.names, task.start),
            notes,
            stop,
            data: None,
            maximize: task.maximize,
            formula: None,
            bounds: Vec::new(),
            sketch,
            counted,
        }
    }

    /// The steps of the trace or the sketch; none if neither was asked for.
    pub fn steps(&self) -> &[Iterate] {
        self.trace.as_ref().map_or(&self.sketch, |trace| &trace.steps)
    }

    /// Whether the run converged, or took the iterations that were asked of it.
    pub fn is_answer(&self) -> bool {
        self.counted || matches!(self.status, Status::Converged | Status::Proved)
    }

    pub(super) fn answer(self) -> Result<Minimum> {
        if self.is_answer() {
            Ok(self)
        } else {
            Err(Error::NoAnswer(Box::new(Report::Minimum(self))))
        }
    }
}

impl Task<'_> {
    fn verdict(&self, stop: Stop) -> String {
        let (goal, falling, grows, beyond) = match self.maximize {
            false => ("minimum", "falling", "grows", "lower"),
            true => ("maximum", "rising", "falls", "higher"),
        };
        let iterations = count(self.driver.iterations, "iteration");
        match stop {
            Stop::Converged(test) => {
                let reason = match test {
                    Test::Gradient if self.options.tolerance.is_some() => ": the gradient is within the tolerance",
                    Test::Step => ": the last step is within the tolerance",
                    Test::Value => ": the change in value is within the tolerance",
                    _ => "",
                };
                format!("Converged to a {goal} in {iterations}{reason}.")
            }
            Stop::IterationLimit if self.options.iterations.is_some() => {
                format!("Took the {iterations} asked for, and had not yet converged.")
            }
            Stop::IterationLimit => format!("Had not converged after {iterations}. Allow more, or start closer."),
            Stop::Stalled => format!(
                "Stalled after {iterations}: no step helps, yet this is not shown to be a {goal}. There may be \
                 a jump, a kink or an edge here. Try another start or method, or give bounds."
            ),
            Stop::Saddle => format!(
                "Stopped where the ground is level, but this is not a {goal}: there is {beyond} ground \
                 nearby. Try another start, or the method `auto` with no tolerance."
            ),
            Stop::Flat => "The value does not change near this point, so there is no slope to follow. Try another start.".into(),
            Stop::Diverged => format!("Diverged after {iterations}: each step overshoots, and the value {grows}."),
            Stop::Oscillating => format!("After {iterations} the steps only swing to and fro, and come no closer."),
            Stop::Unbounded { variable, towards } => {
                let name = &self.names[variable];
                let way = match towards {
                    f64::INFINITY => "grows without limit".into(),
                    f64::NEG_INFINITY => "goes to minus infinity".into(),
                    pole => format!("approaches {}", number(pole, 10)),
                };
                format!(
                    "No {goal} lies this way: the value keeps {falling} as {name} {way}. Give {name} bounds, or try another start."
                )
            }
            Stop::Undefined if self.driver.iterations == 0 => "There is no value, or no slope, at the start. Try another.".into(),
            Stop::Undefined => format!("Step {} led to where there is no value, or no slope.", self.driver.iterations),
            Stop::Interrupted => format!("Interrupted after {iterations}. This is the best point so far."),
        }
    }

    /// Which variables started at random, are fixed, or ended on a bound.
    fn remarks(&self, point: &[f64]) -> Vec<String> {
        let mut remarks = Vec::new();
        let mut remark = |test: &dyn Fn(&Variable, f64) -> bool, what: fmt::Arguments<'_>| {
            let all = self.variables.iter().zip(point).zip(&*self.names);
            let mut names = all
                .filter(|((variable, x), _)| test(variable, **x))
                .map(|(_, name)| name)
                .peekable();
            if names.peek().is_some() {
                remarks.push(format!("{what}: {}.", list(names)));
            }
        };
        remark(
            &|v, _| v.start.is_none(),
            format_args!("Started at random, from seed {}", self.options.seed),
        );
        remark(&|v, _| v.fixed, format_args!("Held fixed"));
        remark(&|v, x| !v.fixed && x == v.low, format_args!("At the lower bound"));
        remark(&|v, x| !v.fixed && x == v.high, format_args!("At the upper bound"));
        remarks
    }
}

impl fmt::Display for Minimum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((columns, rows)) = &self.data {
            writeln!(f, "Columns: {} ({})", list(columns), count(*rows, "row"))?;
        }
        writeln!(f, "Variables: {}\nMethod: {}\n", list(self.point.names().iter()), self.method)?;
        if let Some(trace) = &self.trace {
            writeln!(f, "{trace}")?;
        }
        let (heading, title) = match (self.status, self.maximize) {
            (Status::Converged | Status::Proved, false) => ("minimum at", "Minimum"),
            (Status::Converged | Status::Proved, true) => ("maximum at", "Maximum"),
            _ => ("reached", "Value reached"),
        };
        let mut rows = vec![vec![String::new(), heading.into(), "start".into()]];
        for ((name, &x), &start) in self.point.iter().zip(self.start.values()).take(MOST_SHOWN) {
            rows.push(vec![name.into(), number(x, 10), number(start, 10)]);
        }
        if let Some(Errors { stderr, intervals, level, .. }) = self.errors.as_deref() {
            rows[0].splice(
                2..2,
                ["std error".into(), format!("{}% interval", number(100.0 * level, 6))],
            );
            for (row, (&error, ends)) in
                rows[1..].iter_mut().zip(stderr.values().iter().zip(intervals.values()))
            {
                let [low, high] = ends.map(|end| rounded_to(end, error));
                let cells = match error.is_nan() {
                    true => ["none".into(), String::new()],
                    false => [rounded_to(error, error), format!("{low} to {high}")],
                };
                row.splice(2..2, cells);
            }
        }
        table(f, &rows)?;
        if let rest @ 1.. = self.point.values().len().saturating_sub(MOST_SHOWN) {
            writeln!(f, "  and {rest} more")?;
        }
        write!(f, "\n{title}: {}", number(self.value, 10))?;
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))?;
        writeln!(f)
    }
}
