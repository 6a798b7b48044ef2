//! Minimises a formula.

use std::ops::ControlFlow;
use std::sync::Arc;

use downslope_formula::{Formula, Looped, Op, Rewritten, Scope};

use super::Minimum;
use super::compiled::Compiled;
use super::errors::MOST_VARIABLES;
pub use super::landscape::Landscape;
use super::landscape::{MOST_FOR_AUTO_NEWTON, compile};
use super::looped::Loops;
use super::nodes::Data;
use super::run::{Problem, Task};
use crate::error::refuse;
use crate::recent::{Key, Recent};
use crate::report::text::count;
use crate::solve::Stop;
use crate::table::Rows;
use crate::{Job, Method, Options, Progress, Result, Table};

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

/// Parses `text`, and reads all the rows that it uses.
pub(crate) fn read<'t>(
    text: &str,
    table: Option<&'t Table<'_>>,
    given: &[&str],
) -> Result<(Formula, Rows<'t>)> {
    let (formula, rows) = with_rows(parse(text, table, given)?, table)?;
    if rows.is_sample() {
        refuse!(
            "a `global` search, like an `objective`, needs all the rows in memory, and there are too many"
        );
    }
    Ok((formula, rows))
}

fn parse(text: &str, table: Option<&Table<'_>>, given: &[&str]) -> Result<Formula> {
    let scope = Scope { columns: table.map(Table::names), given, ..Scope::default() };
    let formula = Formula::parse(text)?.bind(&scope)?;
    let header = scope.columns.unwrap_or_default();
    if let Some(name) = given.iter().find(|name| header.iter().any(|column| column == *name)) {
        refuse!("`{name}` is a column of the data, so it cannot also be a variable");
    }
    Ok(formula)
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
    left_out(rows.skipped).into_iter().chain(rows.notes.iter().cloned()).collect()
}

pub(crate) fn left_out(rows: usize) -> Option<String> {
    (rows > 0).then(|| format!("Left out {} with a missing value.", count(rows, "row")))
}

impl<'a> Job<'a, Minimize<'a>> {
    /// The table whose rows `sum(...)` and `mean(...)` run over.
    pub fn data(mut self, table: &'a Table<'a>) -> Self {
        self.verb.table = Some(table);
        self
    }

    pub fn run(self) -> Result<Minimum> {
        self.run_at(None)
    }

    /// With standard errors, if there is a `level` for their intervals.
    pub(super) fn run_at(self, level: Option<f64>) -> Result<Minimum> {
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
        if kept.is_none() && table.is_none() && level.is_none() {
            looped = run_looped(formula, &given, &options, maximize, &key)?;
        }
        // The next run without errors may want loops, and would not look for them.
        let keep = looped.is_none() && (level.is_none() || table.is_some());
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
            (None, None) => (with_rows(parse(formula, table, &given)?, table)?, None),
        };
        let variables = options.resolve(&formula.variables)?;
        if level.is_some() && variables.len() > MOST_VARIABLES {
            refuse!("`errors` takes at most {MOST_VARIABLES} variables, not {}", variables.len());
        }
        let compiled = compiled.unwrap_or_else(|| {
            let Rewritten { mut graph, body, .. } = formula.rewritten();
            let root = if maximize { graph.apply(Op::Neg, &[body]) } else { body };
            compile(graph, root, &variables)
        });
        let mut landscape = Landscape::of(compiled, &formula, &rows, &variables, &options)?;
        let mut minimum = landscape.run_at(maximize, level)?;
        let compiled = landscape.compiled.over(Data::default());
        if let Some(table) = table {
            let names = formula.columns.iter().map(|&column| table.names()[column].clone());
            minimum.data = Some((names.collect(), rows.whole_len()));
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
