//! Judges where a fit ended: whether it is an answer, and what to doubt in it.

use super::problem::{Problem, Solution};
use super::projection::Projection;
use super::uncertainty::Uncertainty;
use crate::solve::least_squares::{Factor, Residuals};
use crate::solve::{Driver, Stop, Test, Tolerances};

/// Past this inflation of a standard error, the normal matrix gives it too few digits.
pub const MOST_INFLATION: f64 = 1e4;

/// Parameters are named by their places in the model's order.
pub enum Doubt {
    /// The fit hardly notices this parameter: it sits on a plateau.
    Numb(usize),
    /// Another point and its sum of squares.
    Rival(f64, Vec<f64>),
    StartAbandoned,
    Kink,
    NeedsCentring {
        column: usize,
        origin: f64,
    },
    /// These grow without limit while their terms cancel.
    Cancelling(Vec<usize>),
}

pub struct Verdict {
    pub solution: Solution,
    pub uncertainty: Uncertainty,
    pub doubts: Vec<Doubt>,
}

/// Whether a nonlinear parameter is so near zero, for its effect, that it may be on a plateau.
#[inline(always)]
pub fn is_faint(value: f64, norm: f64, variance: f64) -> bool {
    !((value * norm).powi(2) > variance)
}

impl Verdict {
    /// The cheap checks, which every fit gets.
    pub fn first_look(problem: &mut Problem, mut solution: Solution) -> Verdict {
        let bounds = problem.bounds;
        let assess = |solution: &Solution| {
            Uncertainty::new(&solution.factor, |i| bounds.touches(i, solution.point[i]))
        };
        let mut uncertainty = assess(&solution);
        if uncertainty.inflation > MOST_INFLATION && solution.converged() {
            let usual = std::mem::replace(&mut problem.least_pivot, 1.0);
            problem.factor(&solution.point, &mut solution.factor);
            (problem.least_pivot, uncertainty) = (usual, assess(&solution));
        }
        let mut this = Verdict { solution, uncertainty, doubts: Vec::new() };
        for i in problem.model.linear..problem.size() {
            if this.solution.converged() && this.is_numb(problem, i) {
                this.doubts.push(Doubt::Numb(i));
            }
        }
        this
    }

    /// In a true valley, a move of one standard error raises the sum of squares by about one
    /// variance on both sides.
    fn is_numb(&self, problem: &mut Problem, i: usize) -> bool {
        let Solution { point, factor, .. } = &self.solution;
        let variance = problem.variance(factor.rss).max(1e4 * problem.blur(factor.rss));
        if self.uncertainty.errors[i].is_nan() || !is_faint(point[i], factor.norms[i], variance) {
            return false;
        }
        let (mut moved, mut there) = (point.clone(), Factor::new(point.len()));
        [-1.0, 1.0].into_iter().any(|side| {
            moved[i] = point[i] + side * variance.sqrt() / factor.norms[i];
            problem.factor(&moved, &mut there);
            there.rss - factor.rss < 0.01 * variance
        })
    }

    /// Whether the model does no better than it would on pure noise, as when a wave has the wrong
    /// frequency and so next to no amplitude.
    pub fn explains_nothing(&self, problem: &Problem) -> bool {
        let rss = self.solution.rss();
        problem.total - rss < 2.0 * problem.size() as f64 * problem.variance(rss)
    }

    pub fn is_sound(&self) -> bool {
        self.solution.converged()
            && self.uncertainty.unidentifiable.is_empty()
            && !self.doubts.iter().any(|doubt| matches!(doubt, Doubt::Numb(_)))
    }

    /// The slower checks, for the best point that could be found.
    pub fn examine(&mut self, problem: &mut Problem, driver: &mut Driver) {
        let hopeless = self.doubts.iter().any(|doubt| matches!(doubt, Doubt::NeedsCentring { .. }));
        if hopeless
            || !self.solution.rss().is_finite()
            || self.is_sound() && self.uncertainty.inflation < MOST_INFLATION
        {
            return;
        }
        let linear = problem.model.linear;
        if linear == problem.size() {
            return;
        }
        // Where outcomes are fitted exactly no slope is left, so no parameter follows another unasked.
        let is_loose = |&i: &usize| !(self.uncertainty.errors[i] < self.solution.point[i].abs());
        let counts = problem.model.spec.family.counts();
        let along: Vec<usize> = (0..problem.size()).filter(|i| counts && is_loose(i)).collect();
        let runaway = problem.with_sample(2000, 1, |sample| {
            (linear..sample.size())
                .find(|&i| runs_off(sample, &self.solution.point, i, &along, driver))
        });
        let Solution { point, factor, stop } = &self.solution;
        let deviation = problem.variance(factor.rss).sqrt();
        let is_vague =
            |&i: &usize| !(self.uncertainty.errors[i] * deviation < 30.0 * point[i].abs());
        let is_huge = |&i: &usize| (point[i] * factor.norms[i]).powi(2) > 1e8 * problem.energy;
        let cancelling: Vec<usize> = (0..linear).filter(is_vague).filter(is_huge).collect();
        // Errors that dwarf their values only through each other belong to a valley with no floor.
        let is_tangled = |&i: &usize| self.uncertainty.errors[i] * factor.norms[i] > MOST_INFLATION;
        let tangled: Vec<usize> = (0..point.len()).filter(is_vague).filter(is_tangled).collect();
        if let Some(variable) = runaway.or(cancelling.first().copied()) {
            self.solution.stop =
                Stop::Unbounded { variable, towards: f64::INFINITY.copysign(point[variable]) };
            self.doubts.retain(|doubt| !matches!(doubt, Doubt::Numb(_) | Doubt::Rival(..)));
            self.doubts.extend(runaway.is_none().then_some(Doubt::Cancelling(cancelling)));
        } else if *stop == Stop::Stalled
            || *stop == Stop::IterationLimit && problem.model.has_kinks()
        {
            self.settle_on_kink(problem, driver);
        } else if tangled.len() > 1 && tangled.iter().any(|&i| i >= linear) {
            self.uncertainty.unidentifiable.extend(tangled);
            self.uncertainty.unidentifiable.sort_unstable();
        }
    }

    /// At a corner or an edge the slope is never zero. It is a minimum if, with the other parameters at
    /// their best, a small move of the one that makes the corner raises the sum on both sides.
    fn settle_on_kink(&mut self, problem: &mut Problem, driver: &mut Driver) {
        for i in problem.model.linear..problem.size() {
            let reach =
                1e-3 * problem.variance(self.solution.rss()).sqrt() / self.solution.factor.norms[i];
            let mut beside = |step: f64| {
                pinned(problem, &self.solution.point, i, self.solution.point[i] + step, driver)
            };
            let at = beside(0.0);
            let steps = [1.0, -1.0, 1e-3, -1e-3, 1e-6, -1e-6].map(|share| share * reach);
            let lowest = steps
                .into_iter()
                .map(|step| beside(step).rss())
                .fold(self.solution.rss(), f64::min);
            if at.converged() && reach.is_finite() && at.rss() <= lowest + problem.blur(lowest) {
                let solution = Solution {
                    stop: Stop::Converged(Test::Precision),
                    ..problem.descend(&at.point, Tolerances::default(), driver, 0)
                };
                let doubts = std::mem::take(&mut self.doubts);
                *self = Verdict::first_look(problem, solution);
                self.doubts.extend(doubts.into_iter().chain([Doubt::Kink]));
                return;
            }
        }
    }
}

/// The best fit near `point` with the nonlinear parameter `i` held at `value`.
fn pinned(
    problem: &mut Problem,
    point: &[f64],
    i: usize,
    value: f64,
    driver: &mut Driver,
) -> Solution {
    let (linear, (low, high)) = (problem.model.linear, problem.bounds.range(i));
    let mut rest = point[linear..].to_vec();
    rest[i - linear] = value.clamp(low, high);
    Projection::new(problem).polish(&rest, Some(i), driver, 100)
}

/// Whether the fit is no worse however far out the parameter goes, but is worse further in.
/// Those `along` may have to go in step with it.
fn runs_off(
    problem: &mut Problem,
    point: &[f64],
    i: usize,
    along: &[usize],
    driver: &mut Driver,
) -> bool {
    let (low, high) = problem.bounds.range(i);
    if (if point[i] > 0.0 { high } else { low }).is_finite() || point[i] == 0.0 {
        return false;
    }
    let here = pinned(problem, point, i, point[i], driver);
    let ceiling = here.rss() + 1e-3 * problem.variance(here.rss()) + problem.blur(here.rss());
    // Each fit starts from the last, so that the other parameters can keep up. The walk ends
    // where the model overflows, and gives the number of steps taken and whether the fit got worse.
    let mut walk = |factor: f64, steps: usize| {
        let mut at = here.point.clone();
        for step in 0..steps {
            let value = at[i] * factor;
            let mut next = pinned(problem, &at, i, value, driver);
            if next.rss() > ceiling && along.len() > 1 {
                along.iter().for_each(|&other| at[other] *= factor);
                next = pinned(problem, &at, i, value, driver);
            }
            if next.rss() > ceiling || next.point[i].abs() < 1e-100 {
                return (step, next.rss() > ceiling && next.rss().is_finite());
            }
            at = next.point;
        }
        (steps, false)
    };
    matches!(walk(10.0, 12), (1.., false)) && walk(0.1, 400).1
}
