//! A unit for each variable in which the curvatures are alike, from a few extra gradients.

use super::{Bounds, Objective, Spot};

const ROUNDS: usize = 4;
const SAMPLES: usize = 3;

/// Estimates one over each variable's curvature, unless all are alike as they stand.
///
/// The change in the gradient over a step of random signs gives the size of each row of the
/// Hessian, and the units are adjusted until those agree (Bradley and Murray, 2011). `height` is a
/// typical change in the value.
pub fn estimate(
    objective: &mut impl Objective,
    bounds: &Bounds,
    here: &Spot,
    height: f64,
    trial: &mut Spot,
) -> Option<Vec<f64>> {
    let mut random = fastrand::Rng::with_seed(1);
    let size = here.point.iter().fold(0.0, |most: f64, x| most.max(x.abs()));
    let mut steps: Vec<f64> = here
        .point
        .iter()
        .map(|x| 1e-6 * if *x == 0.0 { size.max(1e-3) } else { x.abs() })
        .collect();
    let mut metric = vec![0.0f64; steps.len()];
    for round in 0..ROUNDS {
        metric.fill(0.0);
        for _ in 0..SAMPLES {
            steps.iter_mut().for_each(|step| *step *= f64::from(random.i8(..) | 1).signum());
            trial.walk((&here.point, &steps, 1.0), objective, bounds);
            if !trial.is_defined() {
                return None;
            }
            for ((most, after), before) in
                metric.iter_mut().zip(&trial.gradient).zip(&here.gradient)
            {
                *most = most.max((after - before).abs()).max(f64::EPSILON * before.abs());
            }
        }
        let (mut least, mut most) = (f64::INFINITY, 0.0f64);
        for (i, (entry, step)) in metric.iter_mut().zip(&mut steps).enumerate() {
            *entry = step.abs() / *entry;
            if entry.is_finite() && !bounds.touches(i, here.point[i]) {
                (least, most) = (least.min(*entry), most.max(*entry));
                *step = (1e-6 * (height * *entry).sqrt()).max(1e-10 * here.point[i].abs());
            }
        }
        if !(least > 0.0 && least <= most) || (round == 0 && most < 1e4 * least) {
            return None;
        }
        metric
            .iter_mut()
            .for_each(|entry| *entry = if entry.is_finite() { *entry } else { least } / most);
    }
    Some(metric)
}
