//! What a graph is like near a point, by sampling around it.

use fastrand::Rng;

use super::compiled::Compiled;
use super::nodes::Nodes;
use super::run::Task;
use super::soften::Roughness;
use crate::solve::{Bounds, Spot};

/// The point that lies `share` of the way between two others.
pub fn mix(from: &[f64], to: &[f64], share: f64) -> Vec<f64> {
    from.iter().zip(to).map(|(from, to)| from + share * (to - from)).collect()
}

/// A random point within `share` of each variable's size from `centre`.
pub fn scatter(centre: &[f64], sizes: &[f64], share: f64, random: &mut Rng) -> Vec<f64> {
    centre
        .iter()
        .zip(sizes)
        .map(|(x, size)| x + share * size * (2.0 * random.f64() - 1.0))
        .collect()
}

/// A size for each variable, from where it is and where it started.
pub fn own_sizes(point: &[f64], start: &[f64]) -> Vec<f64> {
    let size =
        |(x, start): (&f64, &f64)| Some(x.abs().max(0.1 * start.abs())).filter(|size| *size > 0.0);
    point.iter().zip(start).map(|pair| size(pair).unwrap_or(1.0)).collect()
}

/// Sizes over which each variable changes the value alike, if its own size is far from that.
pub fn balanced_sizes(
    compiled: &mut Compiled<'_>,
    here: &Spot,
    task: &Task<'_>,
) -> Option<Vec<f64>> {
    let mut sizes = own_sizes(&here.point, &task.start);
    let (mut random, mut slopes) = (Rng::with_seed(0), vec![0.0f64; sizes.len()]);
    for _ in 0..6 {
        let spot =
            Spot::at(&scatter(&here.point, &sizes, 0.3, &mut random), compiled, &task.bounds);
        slopes
            .iter_mut()
            .zip(&spot.gradient)
            .for_each(|(most, slope)| *most = most.max(slope.abs()));
    }
    let (mut least, mut most) = (f64::INFINITY, 0.0f64);
    for (size, slope) in sizes.iter_mut().zip(slopes).filter(|(_, slope)| slope.is_normal()) {
        (least, most) = (least.min(*size * slope), most.max(*size * slope));
        *size = here.value.abs() / slope;
    }
    (most > 1e3 * least && here.value != 0.0).then_some(sizes)
}

/// How large the rough places' arguments are, and how much the value changes, around `centre`.
pub fn measure(
    compiled: &Compiled<'_>,
    roughness: &mut Roughness,
    centre: &Spot,
    sizes: &[f64],
    task: &Task<'_>,
) -> (Vec<f64>, f64) {
    let mut random = Rng::with_seed(0);
    let root = roughness.root;
    let (graph, mut nodes) = roughness.magnitudes(compiled.data.count());
    nodes.push(root);
    let mut program = Nodes::new(graph, &nodes);
    let mut largest = vec![0.0f64; nodes.len()];
    let scattered = [0.0, 0.3, 0.3, 0.3, 0.3, 0.03, 0.03, 1e-3, 1e-3]
        .map(|share| scatter(&centre.point, sizes, share, &mut random));
    for mut point in scattered.into_iter().chain([mix(&centre.point, &task.start, 0.1)]) {
        task.bounds.project(&mut point);
        let mut values = program.at(&point, &compiled.data).to_vec();
        values[nodes.len() - 1] -= centre.value;
        for (largest, value) in
            largest.iter_mut().zip(values).filter(|(_, value)| value.is_finite())
        {
            *largest = largest.max(value.abs());
        }
    }
    largest.iter_mut().filter(|size| **size == 0.0).for_each(|size| *size = 1.0);
    let value = largest.pop().unwrap_or(1.0);
    (largest, value)
}

/// Whether a slope changes as much over a tiny step as over a longer one, or ceases to exist.
/// There a run may have converged only in appearance.
pub fn is_creased(compiled: &mut Compiled<'_>, here: &Spot, task: &Task<'_>) -> bool {
    let sizes = own_sizes(&here.point, &task.start);
    let [near, far] = [1e-10, 1e-6].map(|share| {
        [share, -share].map(|share| {
            Spot::at(
                &scatter(&here.point, &sizes, share, &mut Rng::with_seed(0)),
                compiled,
                &Bounds::NONE,
            )
        })
    });
    let jump =
        |[ahead, behind]: &[Spot; 2], i: usize| (ahead.gradient[i] - behind.gradient[i]).abs();
    let inside = |&i: &usize| !task.bounds.touches(i, here.point[i]);
    (0..sizes.len()).filter(inside).any(|i| !(jump(&near, i) <= 0.1 * jump(&far, i)))
}

/// Whether the value is clearly higher twice as far from the start.
pub fn rises_outwards(compiled: &mut Compiled<'_>, here: &Spot, task: &Task<'_>) -> bool {
    let beyond = Spot::at(&mix(&task.start, &here.point, 2.0), compiled, &task.bounds);
    !(beyond.value <= here.value + 1e-9 * (compiled.outputs(&task.start)[0] - here.value))
}
