//! A formula over its rows, as a problem that knows its own structure.

use std::sync::Arc;

use downslope_formula::{Evaluator, Formula, Graph, Id, Node};

use super::batches::Batches;
use super::compiled::Compiled;
use super::large::{Disk, polish};
use super::nodes::{Data, Extent};
use super::run::{Ending, Problem, Task};
use super::{Minimum, continuation, plateau};
use crate::error::refuse;
use crate::fit::large::account;
use crate::report::text::{list, number};
use crate::solve::{Objective, Stop, Test, Variable};
use crate::table::Rows;
use crate::{Options, Result};

/// Newton's method is the surer, and up to this many variables it takes only milliseconds.
pub const MOST_FOR_AUTO_NEWTON: usize = 100;

/// A node of a graph to minimise, with the formula and the rows that it came from.
pub struct Landscape<'a> {
    pub(super) compiled: Compiled<'a>,
    formula: &'a Formula,
    rows: &'a Rows<'a>,
    variables: &'a [Variable],
    options: &'a Options<'a>,
    /// All the rows, if `rows` are a sample.
    disk: Option<Arc<Disk>>,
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

    pub(super) fn of(
        compiled: Compiled<'_>,
        formula: &'a Formula,
        rows: &'a Rows<'a>,
        variables: &'a [Variable],
        options: &'a Options<'a>,
    ) -> Result<Self> {
        let (disk, mut data) = (Disk::behind(rows)?, Data::borrowing(&rows.columns, rows.len()));
        if disk.is_some() {
            data.extent = Extent::Sample(rows.whole_len());
        }
        let mut compiled = compiled.over(data);
        match options.batch {
            Some(_) if disk.is_some() => {
                refuse!("there can be no `batch` when the rows are too many for memory")
            }
            Some(_) if rows.is_empty() => {
                refuse!("mini-batches are drawn from the rows of a table, and there is none")
            }
            Some(size) if size < rows.len() => {
                compiled.batches = Some(Batches::new(&compiled, size, options.seed))
            }
            _ => {}
        }
        Ok(Landscape { compiled, formula, rows, variables, options, disk })
    }

    /// Runs the method that the options name. The report is `Ok` even if it holds no answer.
    pub fn run(&mut self, maximize: bool) -> Result<Minimum> {
        self.run_at(maximize, None)
    }

    /// With standard errors, if there is a `level` for their intervals.
    pub(super) fn run_at(&mut self, maximize: bool, level: Option<f64>) -> Result<Minimum> {
        let (options, names) = (self.options, Arc::clone(&self.formula.variables));
        let mut task = Task::new(names, self.variables, options)?;
        (task.maximize, task.level) = (maximize, level);
        let Some(disk) = self.disk.clone() else { return Ok(task.run(self)) };
        // A trace, or a count of iterations, is about steps on the data as given.
        let direct =
            options.method.is_first_order() || options.trace || options.iterations.is_some();
        if direct {
            self.leave_sample();
        }
        let mut minimum = task.run(self);
        disk.check()?;
        minimum.notes.extend((!direct).then(|| account(self.rows.len(), disk.passes())));
        Ok(minimum)
    }

    fn is_interrupted(&self) -> bool {
        self.disk.as_ref().is_some_and(|disk| disk.is_interrupted())
    }

    /// Turns to all the rows. Says whether the sums had been over a sample.
    fn leave_sample(&mut self) -> bool {
        let data = &mut self.compiled.data;
        let (Some(disk), &Extent::Sample(whole)) = (&self.disk, &data.extent) else { return false };
        self.compiled.work = self.compiled.work.saturating_mul(whole / data.rows);
        (data.rows, data.extent) = (whole, Extent::Disk(disk.clone()));
        true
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

pub fn compile(graph: Graph, root: Id, variables: &[Variable]) -> Compiled<'static> {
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

    fn enlarge(&mut self, mut ending: Ending, task: &mut Task<'_>) -> Ending {
        if !matches!(ending.stop, Stop::Undefined | Stop::Interrupted) && self.leave_sample() {
            let near = matches!(ending.stop, Stop::Converged(_));
            let start = if near { ending.spot.point.clone() } else { task.start.clone() };
            let smooth = near && !task.on_kink && self.suits_newton();
            (task.notes, task.on_kink) = Default::default();
            let polished = smooth.then(|| polish(&mut self.compiled, ending.spot.clone(), task));
            let whole = polished.flatten().unwrap_or_else(|| task.go_down(self, start));
            // An interruption may have come before any value was known.
            if whole.spot.value.is_finite() || !self.is_interrupted() {
                ending = whole;
            }
        }
        if self.is_interrupted() {
            task.notes.clear();
            ending.stop = Stop::Interrupted;
        }
        ending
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
