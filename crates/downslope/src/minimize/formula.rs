//! Minimises a formula.

use std::ops::ControlFlow;
use std::sync::Arc;

use downslope_formula::{Evaluator, Formula, Graph, Id, Looped, Node, Op, Rewritten, Scope};

use super::batches::Batches;
use super::compiled::Compiled;
use super::looped::Loops;
use super::nodes::Data;
use super::run::{Ending, Problem, Task};
use super::{Minimum, continuation, plateau};
use crate::error::refuse;
use crate::recent::{Key, Recent};
use crate::report::text::{count, list, number};
use crate::solve::{Objective, Stop, Test, Variable};
use crate::table::Rows;
use crate::{Job, Method, Options, Progress, Result, Table};

/// Newton's method is the surer, and up to this many variables it takes only milliseconds.
const MOST_FOR_AUTO_NEWTON: usize = 100;

static WRITTEN_OUT: Recent<(Formula, Compiled<'static>)> = Recent::new();
static LOOPED: Recent<(Arc<[String]>, Loops)> = Recent::new();

/// Finds the lowest or the highest point of a formula.
#[derive(Clone, Copy)]
pub struct Minimize<'a> {
    pub(crate) formula: &'a str,
    pub(crate) table: Option<&'a Table<'a>>,
    pub(crate) maximize: bool,
}

/// Finds a local minimum of `formula`.
///
/// ```
/// let minimum = downslope::minimize("x^2 - 4x + 2").start("x", 5.0).run()?;
/// assert!((minimum.point["x"] - 2.0).abs() < 1e-15 && minimum.value == -2.0);
/// # Ok::<(), downslope::Error>(())
/// ```
pub fn minimize(formula: &str) -> Job<'_, Minimize<'_>> {
    Job::new(Minimize { formula, table: None, maximize: false })
}

/// Finds a local maximum of `formula`.
pub fn maximize(formula: &str) -> Job<'_, Minimize<'_>> {
    Job::new(Minimize { formula, table: None, maximize: true })
}

/// Parses `text`, and reads the rows that it uses.
pub(crate) fn read<'t>(
    text: &str,
    table: Option<&'t Table<'_>>,
    given: &[&str],
) -> Result<(Formula, Rows<'t>)> {
    let scope = Scope { columns: table.map(Table::names), given, ..Scope::default() };
    let formula = Formula::parse(text)?.bind(&scope)?;
    let header = scope.columns.unwrap_or_default();
    if let Some(name) = given.iter().find(|name| header.iter().any(|column| column == *name)) {
        refuse!("`{name}` is a column of the data, so it cannot also be a variable");
    }
    with_rows(formula, table)
}

fn with_rows<'t>(formula: Formula, table: Option<&'t Table<'_>>) -> Result<(Formula, Rows<'t>)> {
    let Some(table) = table else { return Ok((formula, Rows::default())) };
    let rows = table.rows(&formula.columns, None)?;
    if rows.is_empty() && !formula.columns.is_empty() {
        refuse!("the data has no row with a value in every column that the formula uses");
    }
    Ok((formula, rows))
}

/// What a report should say of the rows that were read.
pub(crate) fn remarks(rows: &Rows<'_>) -> Vec<String> {
    let skipped = format!("Left out {} with a missing value.", count(rows.skipped, "row"));
    (rows.skipped > 0).then_some(skipped).into_iter().chain(rows.notes.iter().cloned()).collect()
}

impl<'a> Job<'a, Minimize<'a>> {
    /// The table whose rows `sum(...)` and `mean(...)` run over.
    pub fn data(mut self, table: &'a Table<'a>) -> Self {
        self.verb.table = Some(table);
        self
    }

    pub fn run(self) -> Result<Minimum> {
        let Job { verb: Minimize { formula, table, maximize }, options } = self;
        // The watcher sees the formula's own value, not the negative that is minimised.
        let watcher = options.watcher;
        let flipped = |progress: Progress| {
            watcher.map_or(ControlFlow::Continue(()), |watcher| {
                watcher(Progress { value: -progress.value, ..progress })
            })
        };
        let options = Options {
            watcher: if maximize && watcher.is_some() { Some(&flipped) } else { watcher },
            ..options
        };
        let given = options.given();
        let answer = |mut minimum: Minimum| {
            minimum.formula = Some(formula.into());
            if !minimum.steps().is_empty() {
                let variables = options.resolve(minimum.point.names())?;
                minimum.bounds = variables.iter().map(|v| [v.low, v.high]).collect();
            }
            minimum.answer()
        };
        let key = key(formula, table, &options, maximize);
        let (kept, mut looped) = (WRITTEN_OUT.take(&key), None);
        if kept.is_none() && table.is_none() {
            looped = run_looped(formula, &given, &options, maximize, &key)?;
        }
        let keep = looped.is_none();
        let ((formula, rows), compiled) = match (kept, looped) {
            (Some((formula, compiled)), _) => (with_rows(formula, table)?, Some(compiled)),
            // Only the graph, written out, can explain a missing value or round off a kink.
            (_, Some(minimum))
                if matches!(minimum.stop, Stop::Undefined | Stop::Stalled | Stop::Flat) =>
            {
                match read(formula, table, &given) {
                    Ok(read) => (read, None),
                    Err(_) => return answer(minimum),
                }
            }
            (_, Some(minimum)) => return answer(minimum),
            (None, None) => (read(formula, table, &given)?, None),
        };
        let variables = options.resolve(&formula.variables)?;
        let compiled = compiled.unwrap_or_else(|| {
            let Rewritten { mut graph, body, .. } = formula.rewritten();
            let root = if maximize { graph.apply(Op::Neg, &[body]) } else { body };
            compile(graph, root, &variables)
        });
        let mut landscape = Landscape::of(compiled, &formula, &rows, &variables, &options)?;
        let mut minimum = landscape.run(maximize)?;
        let compiled = landscape.compiled.over(Data::default());
        if let Some(table) = table {
            let names = formula.columns.iter().map(|&column| table.names()[column].clone());
            minimum.data = Some((names.collect(), rows.len()));
        }
        minimum.notes.extend(remarks(&rows));
        if keep {
            WRITTEN_OUT.put(key, 3 * compiled.graph.len(), (formula, compiled));
        }
        answer(minimum)
    }
}

/// All that a formula's code depends on.
fn key(text: &str, table: Option<&Table>, options: &Options, maximize: bool) -> Key {
    let mut key = Key::default();
    let (header, given) = (table.map_or(&[][..], Table::names), options.given());
    let flags = [maximize, table.is_some(), options.batch.is_some()].map(usize::from);
    let counts = [header.len(), options.start.len(), options.fix.len(), given.len()];
    let numbers = flags.into_iter().chain(counts).chain([options.method as usize]);
    numbers.for_each(|number| key.number(number as u64));
    header.iter().map(String::as_str).chain(given).chain([text]).for_each(|text| key.text(text));
    // Fixed values are compiled in.
    let pinned =
        options.bounds.iter().map(|&(_, low, high)| if low == high { low } else { f64::NAN });
    pinned.chain(options.fix.iter().map(|entry| entry.1)).for_each(|x| key.number(x.to_bits()));
    key
}

/// Runs a formula in many variables with its long sums as loops, if it has any.
fn run_looped(
    text: &str,
    given: &[&str],
    options: &Options<'_>,
    maximize: bool,
    key: &Key,
) -> Result<Option<Minimum>> {
    let suits = options.method != Method::Newton && options.batch.is_none();
    let compile = || {
        let Looped { variables, parts } = suits.then(|| Looped::parse(text, given))??;
        let sign = if maximize { -1.0 } else { 1.0 };
        (variables.len() > MOST_FOR_AUTO_NEWTON)
            .then(|| (variables.into(), Loops::new(parts, sign)))
    };
    let Some((names, mut loops)) = LOOPED.take(key).or_else(compile) else { return Ok(None) };
    let variables = options.resolve(&names)?;
    let mut task = Task::new(names.clone(), &variables, options)?;
    task.maximize = maximize;
    let minimum = task.run(&mut loops);
    LOOPED.put(key.clone(), names.len() + loops.work() / 20, (names, loops));
    Ok(Some(minimum))
}

/// A node of a graph to minimise, with the formula and the rows that it came from.
pub struct Landscape<'a> {
    compiled: Compiled<'a>,
    formula: &'a Formula,
    rows: &'a Rows<'a>,
    variables: &'a [Variable],
    options: &'a Options<'a>,
}

impl<'a> Landscape<'a> {
    /// `graph` numbers its variables as `formula` does, and its columns as `rows` does.
    pub fn new(
        graph: Graph,
        root: Id,
        formula: &'a Formula,
        rows: &'a Rows<'a>,
        variables: &'a [Variable],
        options: &'a Options<'a>,
    ) -> Result<Self> {
        Self::of(compile(graph, root, variables), formula, rows, variables, options)
    }

    fn of(
        compiled: Compiled<'_>,
        formula: &'a Formula,
        rows: &'a Rows<'a>,
        variables: &'a [Variable],
        options: &'a Options<'a>,
    ) -> Result<Self> {
        let mut compiled = compiled.over(Data::borrowing(&rows.columns, rows.len()));
        match options.batch {
            Some(_) if rows.is_empty() => {
                refuse!("mini-batches are drawn from the rows of a table, and there is none")
            }
            Some(size) if size < rows.len() => {
                compiled.batches = Some(Batches::new(&compiled, size, options.seed))
            }
            _ => {}
        }
        Ok(Landscape { compiled, formula, rows, variables, options })
    }

    /// Runs the method that the options name. The report is `Ok` even if it holds no answer.
    pub fn run(&mut self, maximize: bool) -> Result<Minimum> {
        let mut task =
            Task::new(Arc::clone(&self.formula.variables), self.variables, self.options)?;
        task.maximize = maximize;
        Ok(task.run(self))
    }

    /// The first part of the formula that has a value but no slope, and on which row.
    fn steep_part(&self, point: &[f64], columns: &[&[f64]]) -> Option<(String, Option<usize>)> {
        let written = &self.formula.graph;
        let mut graph = written.clone();
        let mut slopes = Vec::new();
        for id in written.ids().filter(|&id| matches!(written[id], Node::Apply(..))) {
            let varying = written[id]
                .operands()
                .iter()
                .enumerate()
                .filter(|(_, operand)| written.varies(**operand));
            slopes.extend(varying.map(|(place, _)| (id, graph.local_slope(id, place))));
        }
        let mut values = Evaluator::new(&graph, point, columns, self.rows.len());
        let (id, row) =
            slopes.into_iter().find_map(|(id, slope)| Some((id, values.culprit(slope)?.1)))?;
        Some((format!("`{}` has no finite slope", self.formula.excerpt(id)), row))
    }
}

fn compile(graph: Graph, root: Id, variables: &[Variable]) -> Compiled<'static> {
    let (graph, root) = with_fixed_values(graph, root, variables);
    Compiled::new(graph, root, Data::default(), variables.iter().map(|variable| !variable.fixed))
}

/// Puts in the fixed variables as numbers, so that `x^a` with `a` fixed at 2 is a plain square.
fn with_fixed_values(graph: Graph, root: Id, variables: &[Variable]) -> (Graph, Id) {
    if !variables.iter().any(|variable| variable.fixed) {
        return (graph, root);
    }
    let (graph, roots) = graph.rebuild(&[root], |graph, _, node| match node {
        Node::Variable(k) if variables[k as usize].fixed => {
            graph.constant(variables[k as usize].low)
        }
        _ => graph.folded(node),
    });
    (graph, roots[0])
}

impl Problem for Landscape<'_> {
    fn objective(&mut self) -> &mut impl Objective {
        &mut self.compiled
    }

    fn work(&self) -> usize {
        self.compiled.batches.as_ref().map_or(self.compiled.work, Batches::work)
    }

    fn suits_newton(&self) -> bool {
        let n = self.variables.len();
        n <= MOST_FOR_AUTO_NEWTON && n * self.compiled.size <= 500_000
    }

    fn review(&mut self, mut ending: Ending, task: &mut Task<'_>) -> Ending {
        if let Stop::Converged(_) | Stop::Flat = ending.stop {
            ending = plateau::cross(&mut self.compiled, ending, task);
        }
        let spent = task.options.iterations == Some(task.driver.iterations);
        match ending.stop {
            Stop::Converged(Test::Precision)
            | Stop::Stalled
            | Stop::IterationLimit
            | Stop::Unbounded { .. }
                if !spent =>
            {
                continuation::round_off(&mut self.compiled, ending, task)
            }
            _ => ending,
        }
    }

    fn explain_undefined(&mut self, point: &[f64]) -> Option<String> {
        let columns: Vec<&[f64]> = self.rows.columns.iter().map(|column| &**column).collect();
        let blamed = self.formula.blame(point, &columns, self.rows.len());
        let (fault, row) = blamed.or_else(|| self.steep_part(point, &columns))?;
        let values = self
            .formula
            .variables
            .iter()
            .zip(point)
            .map(|(name, &x)| format!("{name} = {}", number(x, 6)));
        let place = row.map(|row| format!(" on {}", self.rows.place(row))).unwrap_or_default();
        Some(format!("At {}, {fault}{place}.", list(values)))
    }
}
