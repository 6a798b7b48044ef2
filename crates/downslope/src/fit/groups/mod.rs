//! One fit for each value of a column.

pub(super) mod lanes;
pub(super) mod layout;
mod report;

use std::ops::Range;

use downslope_kernel::{LANES, Lanes, Rows, threads};

use self::lanes::{Batch, LONGEST_IN_A_LANE};
use self::layout::Layout;
pub use self::report::{Fits, Remarks};
use super::analysis::Plan;
use super::input::Input;
use super::job::fit_rows;
use super::problem::Problem;
use super::relay::Relay;
use super::{Curve, Family, Fitting, pattern};
use crate::error::{Error, Result, refuse};
use crate::solve::Tolerances;
use crate::{Job, Method, Named, Options, Progress, Report, Status};

/// Fits a formula to each group of a table's rows.
pub struct Grouped<'a> {
    pub(super) fitting: Fitting<'a>,
    pub(super) by: &'a str,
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
    plan: &'a Plan,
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
        let first = self.layout.rows(group).start;
        let source = |row: usize| self.layout.source(first + row);
        let fit = self.with_problem(group, |problem| match problem.obstacle() {
            Some(obstacle) => Err(obstacle),
            None => {
                Ok(fit_rows(problem, self.input, &self.options, self.search, self.plan, &source))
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
                let remarks = Remarks::of(fit);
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
        let clean = batch.solve(start.iter().chain([&0.0]).copied().map(Lanes::splat));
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
            results.numbers.extend(batch.values[..count].iter().map(|values| values.0[lane]));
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
        let plan = Plan::new(&fitting.asked, &input)?;
        let labels = input.rows.groups.take().expect("the rows were read with groups");
        let (model, count) = (&input.model, labels.names.len());
        let layout = Layout::new(&input.columns(), &labels.of_row, count);

        let relay = Relay::new(options.watcher, count);
        let watch = |_: Progress| relay.advance(0);
        let all_linear = model.linear == model.free.len();
        let mut work = Work {
            input: &input,
            layout: &layout,
            columns: layout.columns.iter().map(|column| &**column).collect(),
            options: Options { watcher: Some(&watch), ..options.clone() },
            search: fitting.search,
            plan: &plan,
            start: input
                .variables
                .iter()
                .map(|variable| variable.start.or(all_linear.then_some(0.0)))
                .collect(),
            borrowed: false,
        };
        let plain = !fitting.search
            && plan.is_empty()
            && !matches!(fitting.family, Family::Relative | Family::Robust)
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
                    _ if relay.is_stopped() => groups.iter().for_each(|&group| {
                        work.fail(group, Status::Interrupted, Vec::new(), &mut results)
                    }),
                    Some((batch, start)) if groups.iter().all(fits) => {
                        work.together(batch, start, groups, &mut results)
                    }
                    _ => groups.iter().for_each(|&group| work.alone(group, &mut results)),
                }
            }
            let _ = relay.advance(groups.len());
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
            level: plan.level,
            remarks: Default::default(),
            noise: input.noise.clone(),
            notes: input.rows.notes.clone(),
            curve: Curve { time_scales: input.rows.time_scales.clone(), ..curve },
        };
        parts.into_iter().for_each(|results| fits.take(results));
        if relay.is_stopped() {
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
