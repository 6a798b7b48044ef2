//! Carries a sample's verdict over to all the rows.

use super::passes::Passes;
use crate::error::Result;
use crate::fit::noise::likelihood::pressed_row;
use crate::fit::problem::{Problem, Solution};
use crate::fit::uncertainty::{Uncertainty, is_sharp};
use crate::fit::verdict::{Doubt, MOST_INFLATION, Verdict, is_faint};
use crate::solve::least_squares::{Factor, Residuals};
use crate::solve::{Bounds, Driver, Stop, Test, Tolerances};

/// A pass is dear, and from a sample's answer a few do. These many allow for a slow approach.
const ITERATIONS: usize = 60;
/// For a start that the sample did not bear out.
const DOUBTFUL_ITERATIONS: usize = 12;

pub struct Finish<'f, 'a> {
    pub sample: &'f mut Problem<'a>,
    pub passes: &'f mut Passes<'a>,
    pub tolerances: Tolerances,
    pub driver: &'f mut Driver<'a>,
}

impl Finish<'_, '_> {
    pub fn run(
        &mut self,
        Verdict { solution: rough, doubts: mut earlier, .. }: Verdict,
    ) -> Result<Verdict> {
        let mut best = self.descend(
            &rough.point,
            if rough.converged() { ITERATIONS } else { DOUBTFUL_ITERATIONS },
        )?;
        let mut doubts = Vec::new();
        for doubt in &earlier {
            if let (Doubt::Rival(_, start), true) = (doubt, best.stop != Stop::Interrupted) {
                doubts.extend(self.compare(&mut best, start)?);
            }
        }
        if matches!(best.stop, Stop::Stalled | Stop::IterationLimit)
            && self.driver.iterations < self.driver.limit
            && self.sample.model.has_kinks()
            && let Some(corner) = self.settle_on_kink(&best)?
        {
            best = corner;
            doubts.push(Doubt::Kink);
        }
        let values = self.sample.values(&best.point).to_vec();
        if best.converged() && pressed_row(self.sample, &values).is_some() {
            // One count is spread over all the rows. `pressed_floor` spreads it over those nearest the
            // edge, which needs them in order, and so gives larger errors.
            self.passes.tuning = self.passes.responses.weight.recip().min(0.1);
            let floored = self.descend(&best.point, 0)?;
            best.factor = Factor { rss: best.factor.rss, ..floored.factor };
            if floored.stop == Stop::Interrupted {
                best.stop = floored.stop;
            }
        }
        let uncertainty =
            Uncertainty::new(&best.factor, |i| self.sample.bounds.touches(i, best.point[i]));
        // On a plateau any point passes for a minimum, so only a clear one overturns the sample.
        let clear = best.converged()
            && is_sharp(&best, self.passes.count())
            && uncertainty.inflation < MOST_INFLATION;
        let hopeless = matches!(rough.stop, Stop::Unbounded { .. })
            || earlier.iter().any(|doubt| matches!(doubt, Doubt::NeedsCentring { .. }));
        let stands = hopeless && !clear && best.stop != Stop::Interrupted;
        if stands {
            best.stop = rough.stop;
        }
        earlier.retain(|doubt| match *doubt {
            Doubt::StartAbandoned => true,
            Doubt::Numb(i) => is_faint(best.point[i], best.factor.norms[i], self.variance(&best)),
            Doubt::NeedsCentring { .. } | Doubt::Cancelling(_) => stands,
            _ => false,
        });
        doubts.extend(earlier);
        Ok(Verdict { solution: best, uncertainty, doubts })
    }

    fn descend(&mut self, start: &[f64], iterations: usize) -> Result<Solution> {
        self.passes.descend(start, (self.sample.bounds, self.tolerances), self.driver, iterations)
    }

    fn variance(&self, solution: &Solution) -> f64 {
        let dof = self.passes.count().saturating_sub(solution.point.len()).max(1);
        if self.sample.model.spec.family.counts() { 1.0 } else { solution.rss() / dof as f64 }
    }

    /// All the rows may tell apart two valleys that the sample could not.
    fn compare(&mut self, best: &mut Solution, start: &[f64]) -> Result<Option<Doubt>> {
        let mut rival = self.descend(start, DOUBTFUL_ITERATIONS)?;
        if rival.stop == Stop::Interrupted {
            best.stop = rival.stop;
        } else if rival.rss() < best.rss() {
            std::mem::swap(best, &mut rival);
        }
        let (excess, variance) = (rival.rss() - best.rss(), self.variance(best));
        let close = rival.converged() && (1e-3 * variance..4.0 * variance).contains(&excess);
        Ok(close.then(|| Doubt::Rival(rival.rss(), rival.point)))
    }

    /// At a corner the slope is never zero. It is a minimum if, with the other parameters at their
    /// best, the slope in the one that makes the corner points back to it from both sides.
    fn settle_on_kink(&mut self, stuck: &Solution) -> Result<Option<Solution>> {
        for i in self.sample.model.linear..stuck.point.len() {
            let reach = 1e-3 * self.variance(stuck).sqrt() / stuck.factor.norms[i];
            let at = self.pinned(&stuck.point, i, 0.0)?;
            let mut rises = at.converged() && reach.is_finite();
            for step in [reach, -reach] {
                if rises {
                    let (beside, mut slopes) = (self.pinned(&at.point, i, step)?, at.point.clone());
                    beside.factor.gradient(&mut slopes);
                    rises = beside.stop != Stop::Interrupted && !(slopes[i] * step < 0.0);
                }
            }
            if rises {
                return Ok(Some(Solution { stop: Stop::Converged(Test::Precision), ..at }));
            }
        }
        Ok(None)
    }

    /// The best fit near `point` with parameter `i` held a `step` away.
    fn pinned(&mut self, point: &[f64], i: usize, step: f64) -> Result<Solution> {
        let ranges = (0..point.len()).map(|j| match self.sample.bounds.range(j) {
            (low, high) if j == i => [(point[i] + step).clamp(low, high); 2].into(),
            range => range,
        });
        let bounds = Bounds::new(ranges);
        self.passes.descend(point, (&bounds, self.tolerances), self.driver, DOUBTFUL_ITERATIONS)
    }
}
