//! The L-BFGS of argmin and of basin, on the problems of `contests/lbfgs.py`.

use std::convert::Infallible;
use std::slice;

use argmin::core::State;
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;

/// As many steps as downslope remembers.
const MEMORY: usize = 7;
const MOST_ITERATIONS: u64 = 100_000;

enum Problem<'a> {
    Pairs,
    Chain { loads: &'a [f64] },
}

impl Problem<'_> {
    /// Inlined, so that a caller pays only for the half that it uses.
    #[inline(always)]
    fn evaluate(&self, x: &[f64], mut gradient: Option<&mut [f64]>) -> f64 {
        let mut value = 0.0;
        let mut set = |i: usize, slope| gradient.iter_mut().for_each(|slopes| slopes[i] = slope);
        match self {
            Problem::Pairs => {
                let (a, b) = x.split_at(x.len() / 2);
                for (i, (a, b)) in a.iter().zip(b).enumerate() {
                    let (side, along) = (b - a * a, 1.0 - a);
                    value += 100.0 * side * side + along * along;
                    set(i, -400.0 * a * side - 2.0 * along);
                    set(i + x.len() / 2, 200.0 * side);
                }
            }
            Problem::Chain { loads } => {
                let mut before = 0.0;
                for (i, (here, load)) in x.iter().zip(*loads).enumerate() {
                    let (after, cube) = (x.get(i + 1).unwrap_or(here) - here, here.powi(3));
                    value += 100.0 * after * after + (cube + here - load) * here;
                    set(i, 4.0 * cube + 2.0 * here - load + 200.0 * (before - after));
                    before = after;
                }
            }
        }
        value
    }

    fn slopes(&self, x: &[f64]) -> Vec<f64> {
        let mut gradient = vec![0.0; x.len()];
        self.evaluate(x, Some(&mut gradient));
        gradient
    }
}

impl argmin::core::CostFunction for Problem<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, x: &Vec<f64>) -> Result<f64, argmin::core::Error> {
        Ok(self.evaluate(x, None))
    }
}

impl argmin::core::Gradient for Problem<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, x: &Vec<f64>) -> Result<Vec<f64>, argmin::core::Error> {
        Ok(self.slopes(x))
    }
}

impl basin::CostFunction for Problem<'_> {
    type Param = Vec<f64>;
    type Output = f64;
    type Error = Infallible;

    fn cost(&self, x: &Vec<f64>) -> Result<f64, Infallible> {
        Ok(self.evaluate(x, None))
    }
}

impl basin::Gradient for Problem<'_> {
    type Gradient = Vec<f64>;

    fn gradient(&self, x: &Vec<f64>) -> Result<Vec<f64>, Infallible> {
        Ok(self.slopes(x))
    }

    fn cost_and_gradient_into(&self, x: &Vec<f64>, into: &mut Vec<f64>) -> Result<f64, Infallible> {
        Ok(self.evaluate(x, Some(into)))
    }
}

fn argmin_lbfgs(problem: Problem, start: Vec<f64>, tolerance: f64) -> Option<Vec<f64>> {
    let solver = LBFGS::new(MoreThuenteLineSearch::new(), MEMORY).with_tolerance_grad(tolerance);
    let executor =
        argmin::core::Executor::new(problem, solver.ok()?.with_tolerance_cost(0.0).ok()?);
    let executor = executor.configure(|state| state.param(start).max_iters(MOST_ITERATIONS));
    executor.ctrlc(false).run().ok()?.state.get_param().cloned()
}

fn basin_lbfgs(problem: Problem, start: Vec<f64>, tolerance: f64) -> Option<Vec<f64>> {
    let solver = basin::Lbfgs::new().with_m_capacity(MEMORY);
    let solver = solver.with_absolute_gradient_l2_tolerance(tolerance);
    let executor = basin::Executor::new(problem, solver, basin::FirstOrderState::new(start));
    Some(executor.max_iter(MOST_ITERATIONS).run().ok()?.param().clone())
}

macro_rules! export {
    ($name:ident, $solve:ident) => {
        /// # Safety
        /// Each pointer must lead to `size` numbers, except that `loads` is null for the pairs.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            start: *const f64,
            loads: *const f64,
            end: *mut f64,
            size: usize,
            tolerance: f64,
        ) {
            let read = |numbers| unsafe { slice::from_raw_parts(numbers, size) };
            let problem = if loads.is_null() {
                Problem::Pairs
            } else {
                Problem::Chain { loads: read(loads) }
            };
            if let Some(point) = $solve(problem, read(start).to_vec(), tolerance) {
                unsafe { slice::from_raw_parts_mut(end, size) }.copy_from_slice(&point);
            }
        }
    };
}
export!(by_argmin, argmin_lbfgs);
export!(by_basin, basin_lbfgs);
