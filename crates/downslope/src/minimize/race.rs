//! Several methods on one problem, from one start.

use std::fmt;

use serde::Serialize;

use super::{Minimize, Minimum};
use crate::error::refuse;
use crate::report::text::{list, number, table};
use crate::{Error, Job, Method, Options, Report, Result, Status};

/// The most variables that the table shows.
const MOST_SHOWN: usize = 4;

/// The report of each method in turn, whether or not it found an answer.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Race {
    pub runs: Vec<Minimum>,
}

impl<'a> Job<'a, Minimize<'a>> {
    /// Runs each method. The rate, beta and batch size go to the methods that have them.
    ///
    /// ```
    /// use downslope::Method::{Gd, Newton};
    /// let race = downslope::minimize("x^2").start("x", 1.0).rate(0.1).race(&[Gd, Newton])?;
    /// assert!(race.runs[1].iterations < race.runs[0].iterations);
    /// # Ok::<(), downslope::Error>(())
    /// ```
    pub fn race(self, methods: &[Method]) -> Result<Race> {
        if methods.is_empty() {
            refuse!("a race needs at least one method");
        }
        let mut runs = Vec::new();
        for &method in methods {
            // An option that suits no method is passed on, to be refused.
            let passes = |has: fn(Method) -> bool| has(method) || !methods.iter().any(|&m| has(m));
            let options = Options {
                method,
                rate: self.options.rate.filter(|_| passes(Method::is_first_order)),
                batch: self.options.batch.filter(|_| passes(Method::is_first_order)),
                beta: self.options.beta.filter(|_| passes(Method::has_beta)),
                ..self.options.clone()
            };
            let run = match (Job { verb: self.verb, options }).run() {
                Err(Error::NoAnswer(report)) => match *report {
                    Report::Minimum(run) => run,
                    _ => return Err(Error::NoAnswer(report)),
                },
                outcome => outcome?,
            };
            runs.push(run);
            if runs.iter().any(|run| run.status == Status::Interrupted) {
                break;
            }
        }
        Ok(Race { runs })
    }
}

impl fmt::Display for Race {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(first) = self.runs.first() else { return Ok(()) };
        let start = first.start.iter().map(|(name, &x)| format!("{name} = {}", number(x, 10)));
        writeln!(f, "Start: {}\n", list(start))?;
        for (run, trace) in self.runs.iter().filter_map(|run| Some((run, run.trace.as_ref()?))) {
            writeln!(f, "Steps of {}:\n{trace}", run.method)?;
        }
        let headings = ["method", "status", "iterations", "value"].map(String::from);
        let names = first.point.names().iter().take(MOST_SHOWN).cloned();
        let mut rows = vec![headings.into_iter().chain(names).collect()];
        for run in &self.runs {
            let words = [
                run.method.to_string(),
                run.status.name().replace('_', " "),
                run.iterations.to_string(),
            ];
            let numbers =
                [&run.value].into_iter().chain(run.point.values().iter().take(MOST_SHOWN));
            rows.push(words.into_iter().chain(numbers.map(|&x| number(x, 6))).collect());
        }
        table(f, &rows)?;
        let mut failed = self.runs.iter().filter(|run| !run.is_answer());
        failed.try_for_each(|run| writeln!(f, "\n{}: {}", run.method, run.notes.join(" ")))
    }
}
