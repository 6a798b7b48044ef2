//! Intervals from refits to simulated data.

use downslope_kernel::{LANES, Lanes, threads};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::{Binomial, Distribution, Gamma, Poisson, StandardNormal};
use serde::Serialize;

use super::derived::Quantity;
use crate::fit::fitter::Fitter;
use crate::fit::groups::lanes::{Batch, LONGEST_IN_A_LANE};
use crate::fit::relay::Relay;
use crate::fit::{Family, Fit};
use crate::solve::Stop;
use crate::statistics::{normal_quantile, normal_share};
use crate::{Named, Options};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Bootstrap {
    pub refits: usize,
    /// How many did not converge.
    pub failed: usize,
    pub seed: u64,
    /// The standard deviation over the refits, of each parameter and then each derived quantity.
    pub stderr: Named,
    pub intervals: Named<[f64; 2]>,
}

/// How one row's response is simulated.
enum Draw {
    Exactly(f64),
    /// The mean, and the size of a weighted residual that is drawn from the fit's own.
    Resampled(f64, f64),
    Normal(f64, f64),
    Poisson(Poisson<f64>),
    Binomial(Binomial, f64),
    Gamma(Gamma<f64>, f64),
}

struct Simulator {
    rows: Vec<Draw>,
    residuals: Vec<f64>,
    seed: u64,
}

impl Simulator {
    /// Noise that is known, or that follows the model, is drawn afresh. Otherwise the residuals are
    /// drawn with replacement, widened to make up for what the fit took from them.
    fn new(fitter: &dyn Fitter, fit: &Fit, seed: u64) -> Simulator {
        let [means, responses, weights] = fitter.sides(fit.params.values());
        let counted = (0..means.len()).filter(|&row| weights[row] > 0.0);
        let mut residuals: Vec<f64> =
            counted.map(|row| (responses[row] - means[row]) * weights[row]).collect();
        let count = residuals.len() as f64;
        let centre = if fit.noise.family == Family::Robust {
            0.0
        } else {
            residuals.iter().sum::<f64>() / count
        };
        let widening = (count / (count - fitter.size() as f64).max(fit.dof as f64)).sqrt();
        residuals.iter_mut().for_each(|residual| *residual = (*residual - centre) * widening);
        let draw = |(&mean, &weight): (&f64, &f64)| {
            let draw = match fit.noise.family {
                _ if weight == 0.0 => None,
                Family::Poisson => Poisson::new(mean)
                    .ok()
                    .map(Draw::Poisson)
                    .or(Some(Draw::Exactly(mean.max(0.0)))),
                Family::Binomial => {
                    let trials = (weight * weight).round().max(1.0);
                    Binomial::new(trials as u64, mean.clamp(0.0, 1.0))
                        .ok()
                        .map(|draw| Draw::Binomial(draw, trials))
                }
                Family::Relative => {
                    let shape = (weight / fit.deviation).powi(2);
                    Gamma::new(shape, shape.recip()).ok().map(|draw| Draw::Gamma(draw, mean))
                }
                _ if fit.noise.is_known() => Some(Draw::Normal(mean, weight.recip())),
                _ => Some(Draw::Resampled(mean, weight.recip())),
            };
            draw.unwrap_or(Draw::Exactly(mean))
        };
        Simulator { rows: means.iter().zip(&weights).map(draw).collect(), residuals, seed }
    }

    /// Each refit has a stream of its own, so threads change nothing.
    fn simulate(&self, refit: usize, responses: &mut Vec<f64>) {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(self.seed.rotate_left(32) ^ refit as u64);
        responses.clear();
        responses.extend(self.rows.iter().map(|row| match *row {
            Draw::Exactly(mean) => mean,
            Draw::Resampled(mean, size) => {
                mean + size * self.residuals[rng.random_range(..self.residuals.len())]
            }
            Draw::Normal(mean, size) => mean + size * rng.sample::<f64, _>(StandardNormal),
            Draw::Poisson(ref draw) => draw.sample(&mut rng),
            Draw::Binomial(ref draw, trials) => draw.sample(&mut rng) as f64 / trials,
            Draw::Gamma(ref draw, mean) => mean * draw.sample(&mut rng),
        }));
    }
}

/// `None` if interrupted.
pub fn run(
    fitter: &dyn Fitter,
    fit: &Fit,
    quantities: &[Quantity],
    refits: usize,
    options: &Options,
) -> Option<Bootstrap> {
    let (values, rows) = (fit.params.values(), fitter.rows());
    let (simulator, relay) =
        (Simulator::new(fitter, fit, options.seed), Relay::new(options.watcher, refits));
    let (model, columns) = fitter.model().with_responses(rows, rows.columns[0]);
    let in_lanes = model.formula.keyed.is_empty() && rows.count <= LONGEST_IN_A_LANE;
    let program = in_lanes.then(|| model.whole().normal.as_ref()).flatten();
    let bounds = if in_lanes { model.bounds(fitter.variables()) } else { Default::default() };
    let prepare = || {
        let mut batch = program.map(|program| Batch::new(&model, program, &bounds));
        batch.iter_mut().for_each(|batch| batch.load(&columns, [0; LANES], [rows.count; LANES]));
        (batch, <[Vec<f64>; LANES]>::default())
    };
    let share = LANES * (2000 / rows.count).clamp(1, 16);
    let parts = threads::map((0..refits).step_by(share), prepare, |(batch, responses), first| {
        let (mut found, mut failed, end) = (Vec::new(), 0, refits.min(first + share));
        for first in (first..end).step_by(LANES).take_while(|_| !relay.is_stopped()) {
            (first..)
                .zip(responses.iter_mut())
                .for_each(|(refit, responses)| simulator.simulate(refit, responses));
            let clean = batch.as_mut().map_or([false; LANES], |batch| {
                let column = batch.groups.columns.last_mut().expect("the responses come last");
                column
                    .iter_mut()
                    .enumerate()
                    .for_each(|(row, lanes)| *lanes = Lanes::from_fn(|lane| responses[lane][row]));
                batch.solve(values.iter().chain([&fit.tuning]).copied().map(Lanes::splat))
            });
            for lane in 0..LANES.min(end - first) {
                let start = found.len();
                match batch.as_ref().filter(|_| clean[lane]) {
                    Some(batch) => found
                        .extend(batch.values[..values.len()].iter().map(|values| values.0[lane])),
                    None => {
                        let ending = fitter.refit(&responses[lane], values, fit.tuning);
                        failed += usize::from(!matches!(ending.stop, Stop::Converged(_)));
                        found.extend(ending.values.iter().map(|value| value + 0.0 * ending.loss));
                    }
                }
                for quantity in quantities {
                    found.push(quantity.value(&found[start..]));
                }
            }
        }
        let _ = relay.advance(end - first);
        (found, failed)
    });
    if relay.is_stopped() {
        return None;
    }
    let estimates: Vec<f64> = values
        .iter()
        .copied()
        .chain(fit.derived.values().iter().map(|derived| derived.value))
        .collect();
    let factor = fit.coverage_factor(fit.level);
    let is_open = |i: usize| match i.checked_sub(values.len()) {
        Some(derived) => fit.derived.values()[derived].stderr.is_nan(),
        None => fitter.variables()[i].fixed || fit.unidentifiable.contains(&fit.params.names()[i]),
    };
    let summarise = |i: usize| {
        let all = parts.iter().flat_map(|(found, _)| found.iter().skip(i).step_by(estimates.len()));
        summary(
            all.copied().filter(|value| !value.is_nan() && !is_open(i)).collect(),
            estimates[i],
            factor,
        )
    };
    let (stderr, intervals) = (0..estimates.len()).map(summarise).unzip();
    let failed = parts.iter().map(|(_, failed)| failed).sum();
    Some(Bootstrap {
        refits,
        failed,
        seed: options.seed,
        stderr: fit.name_all(stderr),
        intervals: fit.name_all(intervals),
    })
}

/// The standard deviation, and the bias-corrected percentile interval (Efron, 1981). `factor`
/// stands in for the normal quantile, which widens it where the noise is itself an estimate.
fn summary(mut values: Vec<f64>, estimate: f64, factor: f64) -> (f64, [f64; 2]) {
    let count = values.len() as f64;
    if count < 2.0 {
        return (f64::NAN, [f64::NAN; 2]);
    }
    let mean = values.iter().sum::<f64>() / count;
    let deviation =
        (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0)).sqrt();
    let below = values
        .iter()
        .map(|&value| if value == estimate { 0.5 } else { f64::from(value < estimate) });
    let bias = normal_quantile(below.sum::<f64>() / count).clamp(-factor / 2.0, factor / 2.0);
    let ends = [-factor, factor].map(|side| {
        let place =
            (normal_share(2.0 * bias + side) * (count + 1.0) - 1.0).round().clamp(0.0, count - 1.0);
        *values.select_nth_unstable_by(place as usize, f64::total_cmp).1
    });
    (deviation, ends)
}
