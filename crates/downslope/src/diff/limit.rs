//! A derivative as the limit of its values on either side of a point.
//!
//! Each side is sampled at distances that halve. Every sample carries a bound on its
//! rounding error, so the closest ones that cancellation has spared can be extrapolated.

use std::fmt;

use downslope_formula::{Estimate, Graph, Measured};

use super::exact::Ladder;
use crate::report::text::number;

/// Why a derivative has no number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Flaw {
    Jump,
    Kink { order: usize, left: f64, right: f64 },
    Infinite(f64),
    Unsettled,
    Unchecked,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Flaw::Jump => write!(f, "does not exist: the formula jumps here"),
            Flaw::Kink { order, left, right } => {
                let what =
                    if order == 1 { "the slope".into() } else { format!("derivative {order}") };
                let [left, right] = [left, right].map(|side| number(side, 10));
                write!(
                    f,
                    "does not exist: there is a kink here, where {what} is {left} on the left and {right} on the right"
                )
            }
            Flaw::Infinite(sign) => {
                write!(f, "is {}infinite here", if sign < 0.0 { "negative and " } else { "" })
            }
            Flaw::Unsettled => write!(f, "has no value here, and settles on none nearby"),
            Flaw::Unchecked => {
                write!(f, "is in doubt, and there are too many such to check; ask for it alone")
            }
        }
    }
}

pub(super) fn agree(a: Estimate, b: Estimate) -> bool {
    let gap = (a.value - b.value).abs();
    a.value == b.value
        || gap.is_finite() && gap <= 8.0 * (a.error + b.error) + 1e-12 * a.value.abs()
}

/// The shortest decimal within the error.
fn rounded(Estimate { value, error }: Estimate) -> f64 {
    let shorter = (0..16).filter_map(|places| format!("{value:.places$e}").parse().ok());
    [0.0]
        .into_iter()
        .chain(shorter)
        .find(|short| (short - value).abs() <= 2.0 * error)
        .unwrap_or(value)
}

/// The top of the ladder at `point`, provided that every rung below it is continuous there.
pub(super) fn settle(graph: &Graph, ladder: &Ladder, point: &[f64]) -> Result<f64, Flaw> {
    let here = sample(graph, ladder, point);
    let sides: Vec<_> =
        [-1.0, 1.0].iter().filter_map(|&side| approach(graph, ladder, point, side)).collect();
    let mut top = Err(Flaw::Unsettled);
    for (order, &direct) in here.iter().enumerate() {
        let limits: Option<Vec<Estimate>> = sides.iter().map(|side| side[order]).collect();
        let direct = Estimate { error: 0.0, ..direct };
        top = match limits.as_deref() {
            Some(limits) if order == 0 && !limits.iter().all(|&limit| agree(limit, direct)) => {
                return Err(Flaw::Jump);
            }
            Some(&[left, right]) if !agree(left, right) => {
                return Err(Flaw::Kink { order, left: rounded(left), right: rounded(right) });
            }
            Some(&[limit, ..]) if limit.value.is_infinite() => Err(Flaw::Infinite(limit.value)),
            Some(&[limit, ..]) if agree(limit, direct) => Ok(direct.value),
            Some(&[limit, ..]) => Ok(rounded(limit)),
            _ if direct.value.is_infinite() => Err(Flaw::Infinite(direct.value)),
            _ => Err(Flaw::Unsettled),
        };
    }
    top
}

/// The limit of each rung from one side, or `None` if the formula is undefined on that side.
fn approach(
    graph: &Graph,
    ladder: &Ladder,
    point: &[f64],
    side: f64,
) -> Option<Vec<Option<Estimate>>> {
    let (mut near, x) = (point.to_vec(), point[ladder.variable]);
    let first = if x == 0.0 { 1.0 } else { x.abs().log2().floor().exp2() };
    let distances =
        (1..=70).map(|k| first * 0.5f64.powi(k)).take_while(|h| x + h != x && x - h != x);
    let samples: Vec<Vec<Estimate>> = distances
        .map(|h| {
            near[ladder.variable] = x + side * h;
            sample(graph, ladder, &near)
        })
        .collect();
    let closest = &samples[samples.len().saturating_sub(8)..];
    let rung =
        |order: usize| limit(&samples.iter().map(|sample| sample[order]).collect::<Vec<_>>());
    let is_defined = closest.iter().any(|sample| !sample[0].value.is_nan());
    is_defined.then(|| (0..ladder.rungs.len()).map(rung).collect())
}

/// The value of each rung, with the rounding error that it has gathered.
fn sample(graph: &Graph, ladder: &Ladder, point: &[f64]) -> Vec<Estimate> {
    let measured = Measured::new(graph, point);
    ladder.rungs.iter().map(|&id| measured.estimate(id)).collect()
}

/// Where the samples are heading, by Aitken's extrapolation, which is exact for `L + c*h^p`.
fn limit(samples: &[Estimate]) -> Option<Estimate> {
    let is_sharp =
        |sample: &Estimate| sample.value.is_finite() && sample.error <= 1e-9 * sample.value.abs();
    let Some(run) = samples.windows(4).rfind(|run| run.iter().all(is_sharp)) else {
        let all_noise = samples.iter().all(|sample| sample.value.abs() <= 4.0 * sample.error);
        return samples.first().copied().filter(|_| all_noise);
    };
    let noise: f64 = run.iter().map(|sample| sample.error).sum();
    let steps = [0, 1, 2].map(|k| run[k + 1].value - run[k].value);
    if steps[1].abs().max(steps[2].abs()) <= 4.0 * noise {
        return Some(Estimate { value: run[3].value, error: steps[2].abs() + run[3].error });
    }
    let ratios = [steps[1] / steps[0], steps[2] / steps[1]];
    if ratios.iter().all(|&ratio| ratio > 0.99) && (ratios[0] / ratios[1] - 1.0).abs() < 0.2 {
        return Some(Estimate { value: f64::INFINITY.copysign(steps[2]), error: 0.0 });
    }
    let [earlier, value] =
        [0, 1].map(|k| run[k + 2].value + steps[k + 1] * ratios[k] / (1.0 - ratios[k]));
    let error = (value - earlier).abs() + noise;
    let size = run.iter().map(|sample| sample.value.abs()).fold(0.0, f64::max);
    (error <= 1e-3 * size).then_some(Estimate { value, error })
}
