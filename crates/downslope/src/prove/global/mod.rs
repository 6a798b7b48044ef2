//! The global minimum: the lowest value, a bound beneath it, and every point that reaches it.

mod hunt;
mod multistart;
mod report;

use downslope_formula::{Op, Rewritten};

use super::clock::{Clock, DEFAULT_SECONDS, MOST_MEMORY};
use super::interval::Interval;
use super::model::Model;
use super::piece::{Piece, Source};
use crate::error::refuse;
use crate::minimize::formula::{Landscape, read, remarks};
use crate::report::text::{count, list, number};
use crate::solve::Variable;
use crate::{Error, Job, Method, Minimize, Named, Options, Report, Result, Status, Table};
use hunt::{Finding, Hunt};
pub use report::GlobalMinimum;

/// The most numbers in the list of minimisers.
const MOST_LISTED: usize = 1_000_000;

/// Finds the lowest or the highest point of all.
pub struct Global<'a> {
    local: Minimize<'a>,
    seconds: f64,
}

impl<'a> Job<'a, Minimize<'a>> {
    /// Searches everywhere within the bounds, and proves the answer if it can.
    ///
    /// ```
    /// let job = downslope::minimize("(x^2 - 1)^2 + 3").bounds("x", -5.0, 5.0);
    /// let lowest = job.global().run()?;
    /// assert_eq!((lowest.status, lowest.value), (downslope::Status::Proved, 3.0));
    /// assert_eq!((lowest.minimizers[0]["x"], lowest.minimizers[1]["x"]), (-1.0, 1.0));
    /// # Ok::<(), downslope::Error>(())
    /// ```
    pub fn global(self) -> Job<'a, Global<'a>> {
        Job { verb: Global { local: self.verb, seconds: DEFAULT_SECONDS }, options: self.options }
    }
}

impl<'a> Job<'a, Global<'a>> {
    /// The table whose rows `sum(...)` and `mean(...)` run over.
    pub fn data(mut self, table: &'a Table<'a>) -> Self {
        self.verb.local.table = Some(table);
        self
    }

    /// How long to search before settling for the best point so far. The default is 10.
    pub fn seconds(mut self, seconds: f64) -> Self {
        self.verb.seconds = seconds;
        self
    }

    pub fn run(self) -> Result<GlobalMinimum> {
        let Job { verb: Global { local: Minimize { formula, table, maximize }, seconds }, options } =
            self;
        refuse_steering(&options, "a global search")?;
        let mut clock = Clock::start(seconds, options.watcher)?;
        let (formula, rows) = read(formula, table, &options.given())?;
        let variables = options.resolve(&formula.variables)?;
        if variables.is_empty() {
            refuse!("there is no variable to change");
        }
        let source = Source::new(&formula, &rows, &variables)?;
        let pieces = source.whole(maximize).separate();
        let findings = hunt_all(&pieces, maximize, options.seed, &mut clock);
        let mut report = GlobalMinimum::new(&source, &pieces, &findings, maximize);
        if report.status == Status::Undefined {
            let columns: Vec<&[f64]> = rows.columns.iter().map(|column| &**column).collect();
            let blame = formula.blame(report.point.values(), &columns, rows.len());
            report.notes.extend(blame.map(|(fault, _)| format!("At the point shown, {fault}.")));
        } else if clock.interrupted && report.status != Status::Proved {
            report.status = Status::Interrupted;
            report.notes.push("Interrupted. This is the best point so far.".into());
        } else if report.status != Status::Proved || findings.iter().any(|piece| piece.runs_off) {
            // Without a proof, the best point must at least be a local minimum.
            let at_best = |(mut variable, &x): (Variable, &f64)| {
                variable.start = Some(x);
                variable
            };
            let variables: Vec<_> =
                variables.iter().copied().zip(report.point.values()).map(at_best).collect();
            let Rewritten { mut graph, body, .. } = formula.rewritten();
            let root = if maximize { graph.apply(Op::Neg, &[body]) } else { body };
            let options = Options { watcher: options.watcher, ..Options::default() };
            report.review(
                Landscape::new(graph, root, &formula, &rows, &variables, &options)?
                    .run(maximize)?,
            );
            let open = variables
                .iter()
                .zip(&*formula.variables)
                .filter(|(v, _)| (v.high - v.low).is_infinite());
            report.explain_gap(&findings, &clock, &open.map(|(_, name)| name).collect::<Vec<_>>());
        }
        report.notes.extend(remarks(&rows));
        match report.status {
            Status::Proved | Status::Converged => Ok(report),
            _ => Err(Error::NoAnswer(Box::new(Report::Global(report)))),
        }
    }
}

/// Refuses the options that steer a descent, which a search would silently ignore.
pub(super) fn refuse_steering(options: &Options<'_>, search: &str) -> Result<()> {
    let Options { method, iterations, tolerance, step_tolerance, value_tolerance, .. } = options;
    let given = [
        ("method", *method != Method::Auto),
        ("count of iterations", iterations.is_some()),
        ("tolerance", tolerance.or(*step_tolerance).or(*value_tolerance).is_some()),
        ("trace", options.trace),
    ];
    match given.iter().find(|(_, given)| *given) {
        Some((option, _)) => refuse!("{search} takes no {option}; limit it by its seconds"),
        None => Ok(()),
    }
}

/// Gives each piece a round in turn, until all are done or the time is up.
fn hunt_all(
    pieces: &[Piece<'_>],
    maximize: bool,
    seed: u64,
    clock: &mut Clock<'_>,
) -> Vec<Finding> {
    let models: Vec<Model> = pieces.iter().map(|piece| Model::new(piece, piece.domain())).collect();
    let mut hunts: Vec<Hunt> =
        pieces.iter().zip(&models).map(|(piece, model)| Hunt::new(piece, model, seed)).collect();
    let mut active: Vec<usize> = (0..hunts.len()).collect();
    loop {
        let memory = MOST_MEMORY / active.len();
        active.retain(|&i| hunts[i].advance(clock, memory));
        let value: f64 = hunts.iter().map(Hunt::ceiling).sum();
        let examined = hunts.iter().map(|hunt| hunt.search.examined).sum();
        if active.is_empty() || !clock.tick(examined, if maximize { -value } else { value }) {
            return hunts.into_iter().map(Hunt::finding).collect();
        }
    }
}

impl GlobalMinimum {
    /// Adds up the pieces. Their minimisers combine in every way.
    fn new(
        source: &Source<'_>,
        pieces: &[Piece<'_>],
        findings: &[Finding],
        maximize: bool,
    ) -> Self {
        let combination = |mut index: usize| {
            let chosen = pieces.iter().zip(findings).flat_map(|(piece, finding)| {
                let point = &finding.points[index % finding.points.len()];
                index /= finding.points.len();
                piece.variables.iter().copied().zip(point.iter().copied())
            });
            Named::new(source.names(), source.point(chosen))
        };
        let point = combination(0);
        let value: Option<Interval> = findings.iter().map(|finding| finding.value).sum();
        let floors = findings
            .iter()
            .map(|finding| Interval::new(finding.floor.min(f64::MAX), f64::INFINITY));
        let bounds = Interval::new(
            floors.sum::<Interval>().lo,
            value.map_or(f64::INFINITY, |value| value.hi),
        );
        let (value, bounds) = match value.map_or(f64::NAN, |value| value.meet(bounds).simplest()) {
            value if maximize => (0.0 - value, -bounds),
            value => (value, bounds),
        };
        let proved = findings.iter().all(|finding| finding.proved);
        let ways: f64 = findings.iter().map(|finding| finding.points.len() as f64).product();
        let listed = if proved {
            (ways as usize).min((MOST_LISTED / point.values().len()).max(1))
        } else {
            1
        };
        let mut minimizers: Vec<Named> = (0..listed).map(combination).collect();
        minimizers.sort_by(|a, b| a.values().partial_cmp(b.values()).expect("no point is NaN"));

        let (status, mut notes) = match (value.is_nan(), proved) {
            (true, _) => (
                Status::Undefined,
                vec!["No point was found at which the formula surely has a value.".into()],
            ),
            (_, true) => (Status::Proved, Vec::new()),
            _ => (Status::IterationLimit, Vec::new()),
        };
        let isolated = proved && findings.iter().all(|finding| finding.isolated);
        if proved && !isolated {
            notes.push("Other points reach this value too, or come too close to tell: perhaps a whole curve or region. Those shown are samples.".into());
        }
        if proved && ways > listed as f64 {
            notes.push(format!(
                "There are {} such points in all, and {listed} are listed.",
                number(ways, 9)
            ));
        }
        GlobalMinimum {
            status,
            value,
            point,
            iterations: findings.iter().map(|finding| finding.examined).sum(),
            lower_bound: bounds.lo + 0.0,
            upper_bound: bounds.hi + 0.0,
            minimizers,
            complete: isolated && ways == listed as f64,
            notes,
            maximize,
            formula: source.formula.text.clone(),
            bounds: Named::new(
                source.names(),
                source.variables.iter().map(|v| [v.low, v.high]).collect(),
            ),
        }
    }

    /// Takes the verdict of a descent from the best point.
    fn review(&mut self, local: crate::Minimum) {
        let mut status = local.status;
        let endless = (self.upper_bound - self.lower_bound).is_infinite();
        match status {
            Status::Converged if self.status == Status::Proved => return,
            // The search went so close to a pole that a descent overflows at once.
            Status::Undefined | Status::Stalled if endless && self.value.abs() > 1e100 => {
                status = Status::Unbounded;
                self.notes = vec!["The value runs off without limit near this point.".into()];
            }
            Status::Undefined => status = Status::Stalled,
            Status::Converged if (self.lower_bound..=self.upper_bound).contains(&local.value) => {
                (self.value, self.point) = (local.value, local.point);
            }
            Status::Converged => {}
            Status::Unbounded | Status::Interrupted => self.notes = local.notes[..1].to_vec(),
            _ if self.status == Status::Proved => {
                self.notes =
                    vec!["The value comes this close far away, and may never be reached.".into()];
            }
            _ => {}
        }
        (self.status, self.minimizers, self.complete) = (status, vec![self.point.clone()], false);
    }

    fn explain_gap(&mut self, findings: &[Finding], clock: &Clock<'_>, unbounded: &[&String]) {
        if !matches!(self.status, Status::Converged | Status::Stalled | Status::IterationLimit) {
            return;
        }
        let starts = count(findings.iter().map(|finding| finding.descents).sum(), "start");
        let effort = format!("This is the best of {} and {starts}", count(self.iterations, "cell"));
        self.notes.push(match unbounded {
            [] if clock.has_run_out() => {
                let seconds = number(clock.seconds, 6);
                format!("{effort}, tried in {seconds} s. More time or narrower bounds may close the gap.")
            }
            [] => format!("{effort}. A pole, a jump or rounding keeps the gap open."),
            _ => format!("{effort}. Bounds on {} may close the gap.", list(unbounded)),
        });
    }
}
