//! A function of one variable as a line, broken at poles and jumps.

use super::quantiles;
use crate::axis::Axis;
use crate::figure::{GAP, Point};

const SAMPLES: usize = 1601;
/// Enough to bring the ends of a step between samples within rounding of each other.
const HALVINGS: usize = 36;

pub struct Curve {
    pub points: Vec<Point>,
    /// The lowest and highest value worth showing: all of them, unless there is a pole.
    pub extent: [f64; 2],
}

impl Curve {
    pub fn new(f: impl Fn(&[f64]) -> Vec<f64>, axis: &Axis) -> Curve {
        let xs = axis.spread(SAMPLES);
        let ys = f(&xs);
        let quantile = quantiles(&ys);
        let body = quantile(0.75) - quantile(0.25);
        let samples: Vec<Point> = xs.into_iter().zip(ys).map(|(x, y)| [x, y]).collect();
        let extent = [-1.0, 1.0].map(|way| {
            let (sampled, summit) = (quantile(0.5 + way / 2.0), summit(&f, &samples, way));
            let pole = way * (summit - sampled) > 100.0 * (quantile(1.0) - quantile(0.0));
            if pole && body > 0.0 { quantile(0.5 + way / 4.0) + way * 3.0 * body } else { sampled }
        });
        // A step of less than about a pixel needs no gap.
        let visible = (extent[1] - extent[0]) / 300.0 + 1e-13 * extent[1].abs();
        let is_step = |[a, b]: [Point; 2]| match (a[1].is_finite(), b[1].is_finite()) {
            (true, true) => (a[1] - b[1]).abs() > visible,
            (a, b) => a != b,
        };
        let mut steps: Vec<(usize, [Point; 2])> =
            samples.array_windows().copied().enumerate().collect();
        for _ in 0..HALVINGS {
            steps.retain(|step| is_step(step.1));
            if steps.is_empty() {
                break;
            }
            let middles: Vec<f64> = steps.iter().map(|(_, [a, b])| a[0].midpoint(b[0])).collect();
            for (((_, [a, b]), y), &x) in steps.iter_mut().zip(f(&middles)).zip(&middles) {
                let in_first_half = match (a[1].is_finite(), b[1].is_finite()) {
                    (true, true) => !((y - a[1]).abs() < (y - b[1]).abs()),
                    (first, _) => first != y.is_finite(),
                };
                *(if in_first_half { b } else { a }) = [x, y];
            }
        }
        let mut points = samples;
        for (place, [a, b]) in steps.into_iter().rev() {
            points.splice(place + 1..place + 1, [a, GAP, b]);
        }
        Curve { points, extent }
    }
}

/// The furthest that `f` goes up (`way` is 1) or down (-1), close to the furthest sample.
fn summit(f: impl Fn(&[f64]) -> Vec<f64>, samples: &[Point], way: f64) -> f64 {
    let (mut samples, mut summit) = (samples.to_vec(), f64::NAN);
    for _ in 0..6 {
        let finite = (0..samples.len()).filter(|&k| samples[k][1].is_finite());
        let Some(best) =
            finite.max_by(|&a, &b| (way * samples[a][1]).total_cmp(&(way * samples[b][1])))
        else {
            break;
        };
        summit = samples[best][1];
        let [low, high] =
            [best.saturating_sub(1), (best + 1).min(samples.len() - 1)].map(|k| samples[k][0]);
        let xs: Vec<f64> = (0..=32).map(|k| low + (high - low) * f64::from(k) / 32.0).collect();
        samples = xs.iter().zip(f(&xs)).map(|(&x, y)| [x, y]).collect();
    }
    summit
}
