//! One fit for each value of a column.

mod lanes;
mod report;

use std::borrow::Cow;
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use downslope_kernel::{LANES, Rows, threads};

use self::lanes::Batch;
pub use self::report::{Fits, Remarks};
use super::input::Input;
use super::problem::Problem;
use super::{Curve, Fitting, least_squares, pattern};
use crate::error::{Error, Result, refuse};
use crate::solve::Tolerances;
use crate::{Job, Method, Named, Options, Progress, Report, Status};

/// Fits a formula to each group of a table's rows.
pub struct Grouped<'a> {
    pub(super) fitting: Fitting<'a>,
    pub(super) by: &'a str,
}

/// A larger group fills the lanes with its own rows just as well.
const LONGEST_IN_A_LANE: usize = 2000;

/// The rows, with each group's together.
struct Layout<'a> {
    columns: Vec<Cow<'a, [f64]>>,
    /// Where each group starts, and then the end.
    edges: Vec<usize>,
    /// Where each row came from, unless none has moved.
    sources: Option<Vec<usize>>,
}

impl<'a> Layout<'a> {
    fn new(columns: &[&'a [f64]], of_row: &[u32], groups: usize) -> Self {
        let (mut edges, mut runs) = (vec![0; groups + 1], 0);
        let mut in_order = true;
        let mut rest = of_row;
        while let Some(&group) = rest.first() {
            let length = rest.iter().position(|&other| other != group).unwrap_or(rest.len());
            edges[group as usize + 1] += length;
            in_order &= group >= runs;
            (runs, rest) = (group + 1, &rest[length..]);
        }
        (0..groups).for_each(|group| edges[group + 1] += edges[group]);
        if in_order {
            return Layout {
                columns: columns.iter().copied().map(Cow::Borrowed).collect(),
                edges,
                sources: None,
            };
        }
        let (mut next, mut sources) = (edges.clone(), vec![0; of_row.len()]);
        for (row, &group) in of_row.iter().enumerate() {
            sources[next[group as usize]] = row;
            next[group as usize] += 1;
        }
        let columns =
            columns.iter().map(|column| sources.iter().map(|&row| column[row]).collect()).collect();
        Layout { columns, edges, sources: Some(sources) }
    }

    fn rows(&self, group: usize) -> Range<usize> {
        self.edges[group]..self.edges[group + 1]
    }
}

/// The fits of some groups. `numbers` has, for each, its values, its errors and its `rss`.
#[derive(Default)]
struct Results {
    endings: Vec<(usize, Status, usize)>,
    numbers: Vec<f64>,
    remarks: Vec<(usize, Remarks)>,
}

struct Work<'a> {
    input: &'a Input<'a>,
    layout: &'a Layout<'a>,
    columns: Vec<&'a [f64]>,
    /// The options for one group. Their watcher only says whether to stop.
    options: Options<'a>,
    search: bool,
    /// Every variable's value to try first, if there is any.
    start: Option<Vec<f64>>,
    /// Whether that start is another group's solution, and so may lead to the wrong valley.
    borrowed: bool,
}

impl Work<'_> {
    fn with_problem<T>(&self, group: usize, work: impl FnOnce(&mut Problem) -> T) -> T {
        let (rows, input) = (self.layout.rows(group), self.input);
        let columns: Vec<&[f64]> =
            self.columns.iter().map(|column| &column[rows.clone()]).collect();
        work(&mut Problem::new(
            &input.model,
            &input.variables,
            &input.bounds,
            Rows::new(&columns, rows.len()),
        ))
    }

    fn fail(&self, group: usize, status: Status, notes: Vec<String>, results: &mut Results) {
        results.endings.push((group, status, 0));
        results.numbers.extend(std::iter::repeat_n(f64::NAN, 2 * self.input.variables.len() + 1));
        results
            .remarks
            .extend((!notes.is_empty()).then(|| (group, Remarks { notes, ..Remarks::default() })));
    }

    /// Fits one group as a whole table would be.
    fn alone(&self, group: usize, results: &mut Results) {
        let first = self.layout.edges[group];
        let place = |row: usize| {
            self.input.rows.place(
                self.layout.sources.as_ref().map_or(first + row, |sources| sources[first + row]),
            )
        };
        let fit = self.with_problem(group, |problem| match problem.obstacle() {
            Some(obstacle) => Err(obstacle),
            None => {
                Ok(least_squares(problem, &self.input.noise, &self.options, self.search, &place))
            }
        });
        match fit {
            Err(note) => self.fail(group, Status::Undefined, vec![note], results),
            Ok(fit) if fit.status != Status::Converged => {
                self.fail(group, fit.status, fit.notes, results)
            }
            Ok(fit) => {
                results.endings.push((group, fit.status, fit.dof));
                results.numbers.extend(
                    fit.params.values().iter().chain(fit.stderr.values()).chain([&fit.rss]),
                );
                let remarks = Remarks { unidentifiable: fit.unidentifiable, notes: fit.notes };
                results.remarks.extend((remarks != Remarks::default()).then_some((group, remarks)));
            }
        }
    }

    /// Whether a fit from a borrowed start leaves so little, and so evenly, that none is better.
    fn is_convincing(&self, group: usize, point: &[f64], rss: f64) -> bool {
        self.with_problem(group, |problem| {
            let plenty = problem.observations >= (4 * problem.size()).max(16);
            plenty
                && rss < 0.2 * problem.total
                && pattern::find(problem, point).is_none_or(|found| found.strength < 1.5)
        })
    }

    /// Fits up to eight groups side by side, and alone those that this does not settle.
    fn together(&self, batch: &mut Batch, start: &[f64], groups: &[usize], results: &mut Results) {
        let (model, count) = (&self.input.model, self.input.variables.len());
        let rows: [Range<usize>; LANES] =
            std::array::from_fn(|lane| self.layout.rows(*groups.get(lane).unwrap_or(&groups[0])));
        batch.load(
            &self.columns,
            rows.each_ref().map(|rows| rows.start),
            rows.each_ref().map(Range::len),
        );
        let clean = batch.solve(start);
        for (lane, &group) in groups.iter().enumerate() {
            let (rss, dof) =
                (batch.rss.0[lane], batch.observations[lane].saturating_sub(model.free.len()));
            let point = || {
                model
                    .free
                    .iter()
                    .map(|&variable| batch.values[variable].0[lane])
                    .collect::<Vec<_>>()
            };
            if !clean[lane] || self.borrowed && !self.is_convincing(group, &point(), rss) {
                self.alone(group, results);
                continue;
            }
            results.endings.push((group, Status::Converged, dof));
            results.numbers.extend(batch.values.iter().map(|values| values.0[lane]));
            let (errors, deviation) = (results.numbers.len(), self.input.noise.deviation(rss, dof));
            results.numbers.resize(errors + count, f64::NAN);
            model.free.iter().zip(&batch.errors).for_each(|(&variable, error)| {
                results.numbers[errors + variable] = error.0[lane] * deviation
            });
            results.numbers.push(rss);
        }
    }

    /// Takes as the start the solution of one of the first groups.
    fn borrow_start(&mut self, groups: usize) {
        let mut results = Results::default();
        let found = (0..groups.min(3)).find(|&group| {
            results = Results::default();
            self.alone(group, &mut results);
            results.endings[0].1 == Status::Converged && results.remarks.is_empty()
        });
        (self.start, self.borrowed) =
            (found.map(|_| results.numbers[..self.input.variables.len()].to_vec()), true);
    }
}

impl<'a> Job<'a, Grouped<'a>> {
    /// A group that cannot be fitted has its status in the report, and spoils no other.
    pub fn run(self) -> Result<Fits> {
        let Job { verb: Grouped { fitting, by }, options } = self;
        if !matches!(options.method, Method::Auto | Method::Lm) || options.trace {
            refuse!("groups are fitted by the method `lm`, and without a trace");
        }
        let mut input = Input::read(&fitting, &options, Some(by))?;
        let labels = input.rows.groups.take().expect("the rows were read with groups");
        let (model, count) = (&input.model, labels.names.len());
        let layout = Layout::new(&input.columns(), &labels.of_row, count);

        let (caller, done, stopped) =
            (std::thread::current().id(), AtomicUsize::new(0), AtomicBool::new(false));
        let watch = |_: Progress| {
            let progress =
                Progress { done: done.load(Relaxed), total: Some(count), value: f64::NAN };
            if std::thread::current().id() == caller
                && options.watcher.is_some_and(|watcher| watcher(progress).is_break())
            {
                stopped.store(true, Relaxed);
            }
            if stopped.load(Relaxed) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let all_linear = model.linear == model.free.len();
        let mut work = Work {
            input: &input,
            layout: &layout,
            columns: layout.columns.iter().map(|column| &**column).collect(),
            options: Options { watcher: Some(&watch), ..options.clone() },
            search: fitting.search,
            start: input
                .variables
                .iter()
                .map(|variable| variable.start.or(all_linear.then_some(0.0)))
                .collect(),
            borrowed: false,
        };
        let plain = !fitting.search
            && options.iterations.is_none()
            && !Tolerances::of(&options).any()
            && !model.free.is_empty();
        let program = model.whole().normal.as_ref().filter(|_| plain);
        if program.is_some() && work.start.is_none() && count > LANES {
            work.borrow_start(count);
        }
        // Groups of like size go side by side, so that no lane waits long for another.
        let mut order: Vec<usize> = (0..count).collect();
        order.sort_by_key(|&group| layout.rows(group).len());
        let share = (count / 256).clamp(1, 32) * if work.start.is_some() { LANES } else { 1 };
        let prepare = || {
            program
                .zip(work.start.as_ref())
                .map(|(program, start)| (Batch::new(model, program, &input.bounds), start))
        };
        let parts = threads::map(order.chunks(share), prepare, |batch, groups| {
            let mut results = Results::default();
            for groups in groups.chunks(LANES) {
                let fits =
                    |&group: &usize| (1..=LONGEST_IN_A_LANE).contains(&layout.rows(group).len());
                match batch {
                    _ if stopped.load(Relaxed) => groups.iter().for_each(|&group| {
                        work.fail(group, Status::Interrupted, Vec::new(), &mut results)
                    }),
                    Some((batch, start)) if groups.iter().all(fits) => {
                        work.together(batch, start, groups, &mut results)
                    }
                    _ => groups.iter().for_each(|&group| work.alone(group, &mut results)),
                }
            }
            let _ = watch(Progress {
                done: done.fetch_add(groups.len(), Relaxed),
                total: None,
                value: f64::NAN,
            });
            results
        });

        let blank = Named::new(
            model.formula.variables.clone(),
            vec![vec![f64::NAN; count]; input.variables.len()],
        );
        let curve =
            Curve::new(model, &vec![f64::NAN; input.variables.len()], Rows::new(&work.columns, 0));
        let mut fits = Fits {
            by: by.trim_matches('`').into(),
            groups: labels.names,
            status: vec![Status::Interrupted; count],
            params: blank.clone(),
            stderr: blank,
            rss: vec![f64::NAN; count],
            dof: vec![0; count],
            rows: (0..count).map(|group| layout.rows(group).len()).collect(),
            remarks: Default::default(),
            noise: input.noise.clone(),
            notes: input.rows.notes.clone(),
            curve: Curve { time_scales: input.rows.time_scales.clone(), ..curve },
        };
        parts.into_iter().for_each(|results| fits.take(results));
        if stopped.into_inner() {
            Err(Error::NoAnswer(Box::new(Report::Fits(fits))))
        } else {
            Ok(fits)
        }
    }
}

impl Fits {
    fn take(&mut self, results: Results) {
        let numbers = results.numbers.chunks_exact(2 * self.params.values().len() + 1);
        for ((group, status, dof), numbers) in results.endings.into_iter().zip(numbers) {
            (self.status[group], self.dof[group]) = (status, dof);
            let columns = self
                .params
                .values_mut()
                .iter_mut()
                .chain(self.stderr.values_mut())
                .chain([&mut self.rss]);
            columns.zip(numbers).for_each(|(column, &number)| column[group] = number);
        }
        self.remarks.extend(results.remarks);
    }
}
