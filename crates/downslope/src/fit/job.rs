//! A request for a fit, and the way that it takes.

use downslope_formula::{Node, Op};
use downslope_kernel::Rows;

use super::analysis::{Asked, Plan};
use super::input::Input;
use super::problem::{Problem, Solution};
use super::verdict::Verdict;
use super::{Family, Fit, Grouped, indexed, large, notes, strategy};
use crate::error::{Error, Result, refuse};
use crate::minimize::formula::Landscape;
use crate::solve::{Driver, Iterate, Tolerances, Trace};
use crate::{Job, Method, Options, Report, Status, Table};

/// Fits a formula to a table.
#[derive(Clone)]
pub struct Fitting<'a> {
    pub(super) formula: &'a str,
    pub(super) table: &'a Table<'a>,
    pub(super) sigma: Option<&'a str>,
    pub(super) weights: Option<&'a str>,
    pub(super) family: Family,
    pub(super) search: bool,
    pub(super) asked: Asked<'a>,
}

impl<'a> AsMut<Fitting<'a>> for Fitting<'a> {
    fn as_mut(&mut self) -> &mut Fitting<'a> {
        self
    }
}

/// Fits `response ~ model` to `table`. Starting values are optional.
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
    Job::new(Fitting {
        formula,
        table,
        sigma: None,
        weights: None,
        family: Family::Normal,
        search: false,
        asked: Asked::default(),
    })
}

impl<'a, Verb: AsMut<Fitting<'a>>> Job<'a, Verb> {
    /// Takes each row's standard deviation from this column. The errors are then absolute.
    pub fn sigma(mut self, column: impl Into<Option<&'a str>>) -> Self {
        self.verb.as_mut().sigma = column.into();
        self
    }

    /// Multiplies each squared residual by this column. Only the weights' ratios matter.
    pub fn weights(mut self, column: impl Into<Option<&'a str>>) -> Self {
        self.verb.as_mut().weights = column.into();
        self
    }

    /// Searches for the best fit even when every parameter has a start.
    pub fn search(mut self, always: bool) -> Self {
        self.verb.as_mut().search = always;
        self
    }

    /// Says how the responses scatter, and so which likelihood is maximised.
    pub fn noise(mut self, family: Family) -> Self {
        self.verb.as_mut().family = family;
        self
    }

    /// Sets the confidence of the intervals, which is 0.95 unless given.
    pub fn level(mut self, level: impl Into<Option<f64>>) -> Self {
        self.verb.as_mut().asked.level = level.into();
        self
    }
}

impl<'a> Job<'a, Fitting<'a>> {
    /// Adds a quantity made of the parameters, such as `eff = Vm/K`.
    pub fn derive(mut self, definition: &'a str) -> Self {
        self.verb.asked.derive.push(definition);
        self
    }

    /// Takes the intervals from the profile of the loss, and not from the standard errors.
    pub fn profile(mut self, wanted: bool) -> Self {
        self.verb.asked.profile = wanted;
        self
    }

    /// Refits this many seeded simulations of the data, and takes the intervals from them.
    pub fn bootstrap(mut self, refits: impl Into<Option<usize>>) -> Self {
        self.verb.asked.bootstrap = refits.into();
        self
    }

    /// Makes a separate fit for each value of this column.
    pub fn by(self, column: &'a str) -> Job<'a, Grouped<'a>> {
        Job { verb: Grouped { fitting: self.verb, by: column }, options: self.options }
    }

    pub fn run(self) -> Result<Fit> {
        let Job { verb, options } = &self;
        run(&Input::read(verb, options, None)?, verb, options)
    }
}

pub(super) fn run(input: &Input, verb: &Fitting, options: &Options) -> Result<Fit> {
    let (plan, mut answered) = (Plan::new(&verb.asked, input)?, false);
    let mut fit = if input.rows.is_sample() {
        let mut fit = large::fit(input, options, verb.search)?;
        plan.derive(&mut fit);
        fit
    } else if let Some(levels) = &input.levels {
        indexed::fit(input, levels, options, verb.search, &plan)?
    } else {
        let columns = input.columns();
        let rows = Rows::new(&columns, input.rows.len());
        let mut problem = Problem::new(&input.model, &input.variables, &input.bounds, rows);
        if let Some(obstacle) = problem.obstacle() {
            refuse!("{obstacle}");
        }
        if matches!(options.method, Method::Auto | Method::Lm) {
            fit_rows(&mut problem, input, options, verb.search, &plan, &|row| row)
        } else {
            let mut fit;
            (fit, answered) = by_another_method(&mut problem, input, options, verb.search)?;
            plan.carry_out(&mut problem, &mut fit, options);
            fit
        }
    };
    fit.notes.extend_from_slice(&input.rows.notes);
    fit.curve.time_scales.clone_from(&input.rows.time_scales);
    match fit.status {
        Status::Converged => Ok(fit),
        Status::IterationLimit if answered => Ok(fit),
        _ => Err(Error::NoAnswer(Box::new(Report::Fit(fit)))),
    }
}

/// Fits some or all of the input's rows. `source` gives the place of each among all.
pub(super) fn fit_rows(
    problem: &mut Problem,
    input: &Input,
    options: &Options,
    search: bool,
    plan: &Plan,
    source: &dyn Fn(usize) -> usize,
) -> Fit {
    let place = &|row| input.rows.place(source(row));
    let mut driver =
        Driver::new(options, usize::MAX, problem.model.whole().work(problem.rows.count));
    let verdict = strategy::solve(problem, options, search, &mut driver);
    let mut fit = Fit::new(problem, &verdict, &input.noise);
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
    notes::add_noise_notes(problem, &mut fit, &input.rows, source);
    plan.carry_out(problem, &mut fit, options);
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
