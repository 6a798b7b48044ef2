//! The verb `fit`.
//!
//! `input` and `model` read the job, and `problem` makes of it a sum of squares. `strategy` solves
//! that, calling on `search` where starts are missing or poor. `verdict` judges the ending, and
//! `notes` and `report` put it into words. `groups` does all this for many small tables at once.

mod curve;
mod groups;
mod input;
mod jacobian;
pub mod large;
mod model;
mod notes;
mod offset;
mod pattern;
mod problem;
mod projection;
mod report;
mod search;
mod strategy;
mod uncertainty;
mod verdict;

use downslope_formula::{Node, Op};
use downslope_kernel::Rows;

pub use self::curve::Curve;
pub use self::groups::{Fits, Grouped, Remarks};
use self::input::Input;
use self::problem::{Problem, Solution};
pub use self::report::{Fit, Noise};
use self::verdict::Verdict;
use crate::error::{Error, Result, refuse};
use crate::minimize::formula::Landscape;

use crate::solve::{Driver, Iterate, Tolerances, Trace};
use crate::{Job, Method, Options, Report, Status, Table};

/// Fits a formula to a table.
pub struct Fitting<'a> {
    formula: &'a str,
    table: &'a Table<'a>,
    sigma: Option<&'a str>,
    weights: Option<&'a str>,
    search: bool,
}

/// Fits `response ~ model` to `table` by least squares. Starting values are optional.
///
/// ```
/// let table = downslope::Table::new()
///     .column("t", vec![0.0, 1.0, 2.0, 3.0, 4.0])
///     .column("y", vec![8.0, 4.0, 2.0, 1.0, 0.5]);
/// let fit = downslope::fit("y ~ a*2^(-t/half)", &table).run()?;
/// assert!((fit.params["half"] - 1.0).abs() < 1e-12);
/// # Ok::<(), downslope::Error>(())
/// ```
pub fn fit<'a>(formula: &'a str, table: &'a Table<'a>) -> Job<'a, Fitting<'a>> {
    Job::new(Fitting { formula, table, sigma: None, weights: None, search: false })
}

impl<'a> Job<'a, Fitting<'a>> {
    /// Takes each row's standard deviation from this column. The errors are then absolute.
    pub fn sigma(mut self, column: impl Into<Option<&'a str>>) -> Self {
        self.verb.sigma = column.into();
        self
    }

    /// Multiplies each squared residual by this column. Only the weights' ratios matter.
    pub fn weights(mut self, column: impl Into<Option<&'a str>>) -> Self {
        self.verb.weights = column.into();
        self
    }

    /// Searches for the best fit even when every parameter has a start.
    pub fn search(mut self, always: bool) -> Self {
        self.verb.search = always;
        self
    }

    /// Makes a separate fit for each value of this column.
    pub fn by(self, column: &'a str) -> Job<'a, Grouped<'a>> {
        Job { verb: Grouped { fitting: self.verb, by: column }, options: self.options }
    }

    pub fn run(self) -> Result<Fit> {
        let Job { verb, options } = self;
        let input = Input::read(&verb, &options, None)?;
        if input.rows.is_sample() {
            return large::fit(&input, &options, verb.search);
        }
        let columns = input.columns();
        let mut problem = Problem::new(
            &input.model,
            &input.variables,
            &input.bounds,
            Rows::new(&columns, input.rows.len()),
        );
        if let Some(obstacle) = problem.obstacle() {
            refuse!("{obstacle}");
        }
        let (mut fit, answered) = match options.method {
            Method::Auto | Method::Lm => {
                let fit =
                    least_squares(&mut problem, &input.noise, &options, verb.search, &|row| {
                        input.rows.place(row)
                    });
                let answered = fit.status == Status::Converged;
                (fit, answered)
            }
            _ => by_another_method(&mut problem, &input, &options, verb.search)?,
        };
        fit.notes.extend_from_slice(&input.rows.notes);
        fit.curve.time_scales.clone_from(&input.rows.time_scales);
        if answered { Ok(fit) } else { Err(Error::NoAnswer(Box::new(Report::Fit(fit)))) }
    }
}

fn least_squares(
    problem: &mut Problem,
    noise: &Noise,
    options: &Options,
    search: bool,
    place: &dyn Fn(usize) -> String,
) -> Fit {
    let mut driver =
        Driver::new(options, usize::MAX, problem.model.whole().work(problem.rows.count));
    let verdict = strategy::solve(problem, options, search, &mut driver);
    let mut fit = Fit::new(problem, &verdict, noise);
    (fit.iterations, fit.notes) =
        (driver.iterations, notes::notes(problem, &verdict, driver.iterations, place));
    fit.trace = driver.trace.map(|steps| {
        let in_order = |step: Iterate| {
            if step.point.len() < problem.size() {
                return step;
            }
            let mut gradient = vec![0.0; problem.variables.len()];
            problem
                .model
                .free
                .iter()
                .zip(step.gradient)
                .for_each(|(&variable, slope)| gradient[variable] = slope);
            Iterate { point: problem.values(&step.point).to_vec(), gradient, ..step }
        };
        Trace {
            steps: steps.into_iter().map(in_order).collect(),
            names: fit.params.names().clone(),
        }
    });
    fit.sketch = fit.trace.take_if(|_| !options.trace).map_or(Vec::new(), |trace| trace.steps);
    fit
}

/// Minimises the sum of squares as `minimize` would. Also says whether the result is an answer.
fn by_another_method(
    problem: &mut Problem,
    input: &Input,
    options: &Options,
    search: bool,
) -> Result<(Fit, bool)> {
    let (model, mut variables) = (&input.model, input.variables.clone());
    let mut aside = strategy::aside(problem, options.watcher);
    // A first-order method is there to be watched, so it is not handed the answer unasked.
    if search || !options.method.is_first_order() && problem.starts().any(|start| start.is_none()) {
        let plain = Options { watcher: options.watcher, ..Options::default() };
        let found = strategy::solve(problem, &plain, search, &mut aside).solution.point;
        model.free.iter().zip(found).for_each(|(&variable, x)| variables[variable].start = Some(x));
    }
    let mut graph = model.graph.clone();
    let two = graph.constant(2.0);
    let square = graph.apply(Op::Pow, &[model.residual, two]);
    let loss = graph.insert(Node::Sum(square));
    let minimum = Landscape::new(graph, loss, &model.formula, &input.rows, &variables, options)?
        .run(false)?;
    let point: Vec<f64> =
        model.free.iter().map(|&variable| minimum.point.values()[variable]).collect();
    let solution = Solution {
        stop: minimum.stop,
        ..problem.descend(&point, Tolerances::default(), &mut aside, 0)
    };
    let verdict = Verdict::first_look(problem, solution);
    let (mut fit, answered) = (Fit::new(problem, &verdict, &input.noise), minimum.is_answer());
    fit.sketch = minimum.sketch;
    (fit.method, fit.iterations, fit.trace, fit.notes) =
        (minimum.method, minimum.iterations, minimum.trace, minimum.notes);
    if verdict.solution.converged() {
        fit.notes.extend(notes::notes(problem, &verdict, minimum.iterations, &|row| {
            input.rows.place(row)
        }));
    }
    Ok((fit, answered))
}
