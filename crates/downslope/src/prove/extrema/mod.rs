//! Every point at which a formula is level, and what kind of point each is.

mod line;
mod report;
mod space;
mod survey;

use super::clock::{Clock, DEFAULT_SECONDS, MOST_MEMORY};
use super::global::refuse_steering;
use super::interval::Interval;
use super::model::{MOST_FOR_HESSIAN, Model};
use super::piece::{Piece, Source};
use super::prune::Goal;
use super::search::Search;
use crate::error::refuse;
use crate::minimize::formula::read;
use crate::report::text::{list, number};
use crate::{Error, Job, Report, Result, Status};
pub use report::{Break, BreakKind, Extrema, Extremum, Kind, Stretch, Trend};
use survey::Survey;

/// How far to look along a side with no bound. Each is tried in turn, until one gives a proof.
const REACHES: [f64; 5] = [f64::INFINITY, 1e6, 1e3, 100.0, 10.0];
/// The cells to examine, and the places to find, before trying the next reach.
const TRIAL: (usize, usize) = (20_000, 300);

/// Finds every minimum, maximum and saddle of a formula.
pub struct FindExtrema<'a> {
    formula: &'a str,
    seconds: f64,
}

/// Finds every stationary point of `formula` inside its bounds, and proves that none is missed.
///
/// ```
/// let found = downslope::extrema("x^3 - 3x").bounds("x", -5.0, 5.0).run()?;
/// let [top, bottom] = &found.extrema[..] else { panic!("there are two") };
/// assert_eq!((top.kind, top.point["x"], top.value), (downslope::prove::Kind::Maximum, -1.0, 2.0));
/// assert_eq!((bottom.point["x"], found.status), (1.0, downslope::Status::Proved));
/// # Ok::<(), downslope::Error>(())
/// ```
pub fn extrema(formula: &str) -> Job<'_, FindExtrema<'_>> {
    Job::new(FindExtrema { formula, seconds: DEFAULT_SECONDS })
}

impl Job<'_, FindExtrema<'_>> {
    /// How long to search before reporting what has been found. The default is 10.
    pub fn seconds(mut self, seconds: f64) -> Self {
        self.verb.seconds = seconds;
        self
    }

    pub fn run(self) -> Result<Extrema> {
        let Job { verb: FindExtrema { formula, seconds }, options } = self;
        refuse_steering(&options, "the search for extrema")?;
        let mut clock = Clock::start(seconds, options.watcher)?;
        let (mut formula, rows) = read(formula, None, &options.given())?;
        if formula.variables.is_empty() {
            // A constant is a function of whatever has bounds.
            let named = options.bounds.iter().map(|entry| entry.0);
            formula.variables =
                named.chain(options.bounds.is_empty().then_some("x")).map(String::from).collect();
        }
        let variables = options.resolve(&formula.variables)?;
        let source = Source::new(&formula, &rows, &variables)?;
        let piece = source.whole(false);
        match piece.variables.len() {
            0 => refuse!("every variable is fixed, so there is nowhere to search"),
            1..=MOST_FOR_HESSIAN => {}
            n => refuse!(
                "the search for extrema takes at most {MOST_FOR_HESSIAN} variables, not {n}"
            ),
        }
        let mut model = Model::new(&piece, piece.domain());
        if model.hessian.is_empty() {
            refuse!("this formula is too long for its extrema to be found");
        }
        let report = search_outward(&piece, &mut model, &mut clock);
        match report.status {
            Status::Proved | Status::Converged => Ok(report),
            _ => Err(Error::NoAnswer(Box::new(Report::Extrema(report)))),
        }
    }
}

/// Searches the whole domain or, if that is endless and defeats a short search, a part of it.
fn search_outward(piece: &Piece<'_>, model: &mut Model, clock: &mut Clock<'_>) -> Extrema {
    let domain = piece.domain();
    let open: Vec<usize> = (0..domain.len()).filter(|&i| !domain[i].is_finite()).collect();
    let reaches = if open.is_empty() { &REACHES[..1] } else { &REACHES };
    let attempt = |(place, &reach): (usize, &f64)| {
        for &i in &open {
            let middle = domain[i].middle();
            let reach = reach * (0.1 * middle.abs()).max(1.0);
            model.domain[i] = domain[i].meet(Interval::new(middle - reach, middle + reach));
        }
        let mut report = search(piece, model, place + 1 == reaches.len(), clock)?;
        if reach.is_finite() {
            let range = |&i: &usize| {
                let (name, side) = (&piece.source.names()[piece.variables[i]], model.domain[i]);
                format!("{name} from {} to {}", number(side.lo, 10), number(side.hi, 10))
            };
            let ranges = list(open.iter().map(range));
            report
                .notes
                .push(format!("The search covered only {ranges}. Give bounds to look elsewhere."));
        }
        Some(report)
    };
    reaches.iter().enumerate().find_map(attempt).expect("the last attempt always reports")
}

/// Unless this is the `last` attempt, it gives up soon, and reports nothing short of a proof.
fn search(piece: &Piece<'_>, model: &Model, last: bool, clock: &mut Clock<'_>) -> Option<Extrema> {
    let mut search = Search::new(model, Goal::Level);
    let mut cut_short = false;
    while search.open() > 0 && !search.is_crowded() && !cut_short {
        search.round(f64::NEG_INFINITY);
        if !last && (search.examined > TRIAL.0 || search.finished.len() > TRIAL.1) {
            return None;
        }
        let go_on = clock.tick(search.examined, f64::NAN) && search.memory() < MOST_MEMORY;
        cut_short = !go_on && search.open() > 0;
    }
    let mut survey = Survey::new(piece, model);
    if cut_short {
        survey.keep_certain(search.finished);
    } else if model.domain.len() == 1 {
        survey.walk_line(search.take_cells());
    } else {
        survey.visit_space(search.take_cells(), clock);
    }
    let status = match cut_short {
        true if clock.interrupted => Status::Interrupted,
        true => Status::IterationLimit,
        false => survey.status(),
    };
    (last || status == Status::Proved).then(|| survey.report(status))
}
