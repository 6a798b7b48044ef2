//! Columns far from zero, such as Unix time or calendar years.
//!
//! The fit is made with the column's origin moved to the data. If the model can absorb a shift,
//! the origin is then walked back to zero, each fit starting the next.

use super::problem::{Problem, Solution};
use super::projection::Projection;
use super::search::{MOST_NONLINEAR, search};
use super::strategy::FINAL_ITERATIONS;
use super::uncertainty::Uncertainty;
use super::verdict::{Doubt, Verdict};
use crate::solve::{Bounds, Driver, Stop, Tolerances, Variable};

/// A column counts as far from zero at this many times its own span.
const FAR: f64 = 10.0;
const SAMPLE: usize = 500;

/// The better of `verdict` and what a moved origin leads to.
pub fn reconsider(problem: &mut Problem, mut verdict: Verdict, driver: &mut Driver) -> Verdict {
    if problem.size() - problem.model.linear > MOST_NONLINEAR {
        return verdict;
    }
    let outcome = problem.with_sample(SAMPLE.max(20 * problem.size()), 1, |sample| {
        let (column, origin, span) =
            sample.model.predictors.iter().find_map(|&column| far_column(sample, column))?;
        let own = sample.descend(&verdict.solution.point, Tolerances::default(), driver, 30);
        let walk = Walk { sample, column, origin, span };
        Some((walk.run(&own, driver)?, column, origin))
    });
    match outcome {
        Some((Ok(point), ..)) => {
            let solution =
                problem.descend_by_stages(&point, Tolerances::default(), driver, FINAL_ITERATIONS);
            if solution.rss() < verdict.solution.rss() {
                Verdict::first_look(problem, solution)
            } else {
                verdict
            }
        }
        Some((Err(()), column, origin)) => {
            verdict.solution.stop = Stop::Stalled;
            verdict.doubts = vec![Doubt::NeedsCentring { column, origin }];
            verdict
        }
        None => verdict,
    }
}

/// The column, a round number beside its values, and their span.
fn far_column(problem: &Problem, column: usize) -> Option<(usize, f64, f64)> {
    let values = problem.rows.columns[column].iter();
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    let unit = 10f64.powf((high - low).log10().floor() - 1.0);
    (high > low && low.abs() > FAR * (high - low))
        .then(|| (column, (low / unit).floor() * unit, high - low))
}

struct Walk<'p, 'a> {
    sample: &'p Problem<'a>,
    column: usize,
    origin: f64,
    span: f64,
}

impl Walk<'_, '_> {
    /// Runs `work` with zero moved to `origin`. Starts and bounds mean nothing there.
    fn at<T>(&self, origin: f64, work: impl FnOnce(&mut Problem) -> T) -> T {
        let Problem { model, variables, rows, .. } = *self.sample;
        let moved: Vec<f64> = rows.columns[self.column].iter().map(|x| x - origin).collect();
        let mut columns = rows.columns.to_vec();
        columns[self.column] = &moved;
        let variables: Vec<Variable> = variables
            .iter()
            .map(|&known| if known.fixed { known } else { Variable::FREE })
            .collect();
        work(&mut Problem::new(
            model,
            &variables,
            &Bounds::NONE,
            downslope_kernel::Rows { columns: &columns, ..rows },
        ))
    }

    fn fit(&self, origin: f64, point: &[f64], driver: &mut Driver) -> Solution {
        self.at(origin, |problem| {
            let rough = Projection::new(problem).polish(
                &point[self.sample.model.linear..],
                None,
                driver,
                100,
            );
            problem.descend(&rough.point, Tolerances::default(), driver, 30)
        })
    }

    /// A better point for the origin as given, or an error if doubles cannot hold one.
    /// `None` if `own` is as good as any, or if the origin is part of the model's meaning.
    fn run(&self, own: &Solution, driver: &mut Driver) -> Option<Result<Vec<f64>, ()>> {
        let start = match own.point.len() == self.sample.model.linear {
            true => own.point.clone(),
            false => self
                .at(self.origin, |problem| search(problem, problem.rows, &[], driver).0)
                .first()?
                .point
                .clone(),
        };
        let centred = self.fit(self.origin, &start, driver);
        let rank = |solution: &Solution| Uncertainty::new(&solution.factor, |_| false).rank;
        let matches = |other: &Solution, share: f64| {
            (other.rss() - centred.rss()).abs()
                <= share * (centred.rss() + 1e-9 * self.sample.total)
        };
        if !centred.converged()
            || (own.rss() < centred.rss() || matches(own, 1e-5)) && rank(own) >= rank(&centred)
        {
            return None;
        }
        let (mut earlier, mut later) = ((0.0, centred.clone()), (0.0, centred.clone()));
        let mut distance = 0.01 * self.span.copysign(self.origin);
        while later.0 != self.origin {
            let ahead =
                if later.0 == 0.0 { 0.0 } else { (distance - later.0) / (later.0 - earlier.0) };
            let guess: Vec<f64> = later
                .1
                .point
                .iter()
                .zip(&earlier.1.point)
                .map(|(b, a)| b + ahead * (b - a))
                .collect();
            let next = self.fit(self.origin - distance, &guess, driver);
            if distance.abs() < self.span && !matches(&next, 1e-7) {
                return None;
            }
            if !matches(&next, 1e-3) || rank(&next) < rank(&centred) {
                return self.sample.bounds.is_none().then_some(Err(()));
            }
            earlier = std::mem::replace(&mut later, (distance, next));
            distance = (4.0 * distance.abs()).min(self.origin.abs()).copysign(distance);
        }
        Some(Ok(later.1.point))
    }
}
