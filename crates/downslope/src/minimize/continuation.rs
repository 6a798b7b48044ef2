//! Finds a minimum on a kink or an edge, as the limit of the minima of ever less softened graphs.

use fastrand::Rng;

use super::compiled::Compiled;
use super::run::{Ending, Task, descend_by};
use super::soften::{Roughness, Scales};
use super::start::nudged;
use crate::solve::{Driver, Objective, Spot, Stop, Test, Tolerances};
use crate::{Method, Options};

/// Each stage is this many times less soft than the last.
const HARDENING: f64 = 10.0;
/// The last stage, and the softest one whose minimum vouches for a point.
const HARDEST: f64 = 1e-14;
const VOUCHING: f64 = 2e-6;

struct Softened<'a> {
    compiled: Compiled<'a>,
    /// The point, then the softness.
    inputs: Vec<f64>,
}

impl Objective for Softened<'_> {
    fn value_and_gradient(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.inputs[..point.len()].copy_from_slice(point);
        self.compiled.value_and_gradient(&self.inputs, gradient)
    }

    fn hessian(&mut self, point: &[f64], hessian: &mut [f64]) -> bool {
        self.inputs[..point.len()].copy_from_slice(point);
        self.compiled.hessian(&self.inputs, hessian)
    }
}

/// Goes on from a run that got stuck, if the graph has kinks or edges that could be the cause.
pub fn round_off(compiled: &mut Compiled<'_>, stuck: Ending, task: &mut Task<'_>) -> Ending {
    let Some(mut roughness) = Roughness::of(compiled) else { return stuck };
    let centre = &stuck.spot.point;
    let size =
        |(x, start): (&f64, &f64)| Some(x.abs().max(0.1 * start.abs())).filter(|size| *size > 0.0);
    let sizes: Vec<f64> =
        centre.iter().zip(&task.start).map(|pair| size(pair).unwrap_or(1.0)).collect();
    let (arguments, value) = measure(compiled, &mut roughness, &stuck.spot, &sizes, task);
    let scales = Scales { arguments: &arguments, value, centre, sizes: &sizes };
    let (graph, root) = roughness.softened(&scales, compiled.data.rows);

    // Much softening may lead to another valley, and a higher one.
    let mut soft = Softened {
        compiled: Compiled::new(graph, root, compiled.data.borrowed(), compiled.free()),
        inputs: [centre, &[0.0][..]].concat(),
    };
    let original = &mut Compiled::new(
        compiled.graph.clone(),
        compiled.root,
        compiled.data.borrowed(),
        compiled.free(),
    );
    for softest in [1e-2, 1e-5] {
        let path = match follow(&mut soft, centre, softest, task) {
            Ok(path) => path,
            Err(stop) => return Ending { stop, ..stuck },
        };
        let [.., (_, before), (softness, last)] = &path[..] else { continue };
        let limit: Vec<f64> = last
            .iter()
            .zip(before)
            .map(|(x, before)| x + (x - before) / (HARDENING - 1.0))
            .collect();
        let [before, last, limit] =
            [before, last, &limit].map(|point| Spot::at(point, original, &task.bounds));
        let settled = *softness < VOUCHING
            && (before.value - last.value).abs() < 1e-3 * value.max(stuck.spot.value - last.value);
        let slack = 10.0 * (before.value - last.value).abs() + 1e-12 * last.value.abs();
        if stuck.stop == Stop::Converged(Test::Precision)
            && !(last.value < stuck.spot.value - slack)
        {
            break;
        }
        if !(last.value <= stuck.spot.value + slack) {
            continue;
        }
        let best = [&limit, &stuck.spot]
            .into_iter()
            .fold(&last, |best, spot| if spot.value < best.value { spot } else { best });
        for (_, point) in &path {
            let spot = Spot::at(point, original, &task.bounds);
            task.driver.iterations += 1;
            task.driver.record(&spot.point, spot.value, &spot.gradient);
        }
        task.driver.limit = task.options.iterations.unwrap_or(task.driver.iterations + 200);
        let mut ending = task.descend(&mut *original, task.method, &best.point);
        let runs_off =
            matches!(ending.stop, Stop::Unbounded { towards, .. } if towards.is_infinite());
        if settled && !runs_off && ending.stop != Stop::Interrupted {
            ending.stop = Stop::Converged(Test::Precision);
            task.notes.push(
                "The point lies on a kink or an edge, where the slope need not be zero.".into(),
            );
        }
        return if settled || !matches!(stuck.stop, Stop::Unbounded { .. }) {
            ending
        } else {
            stuck
        };
    }
    stuck
}

/// How large the rough places' arguments are, and how much the value changes, around `centre`.
fn measure(
    compiled: &Compiled<'_>,
    roughness: &mut Roughness,
    centre: &Spot,
    sizes: &[f64],
    task: &Task<'_>,
) -> (Vec<f64>, f64) {
    let mut random = Rng::with_seed(0);
    let root = roughness.root;
    let (graph, mut nodes) = roughness.magnitudes(compiled.data.rows);
    nodes.push(root);
    let mut program = super::program::Program::new(graph, &nodes);
    let mut largest = vec![0.0f64; nodes.len()];
    for share in [0.0, 0.3, 0.3, 0.3, 0.3, 0.03, 0.03, 1e-3, 1e-3, f64::NAN] {
        let moved = |(x, size): (&f64, &f64)| x + share * size * (2.0 * random.f64() - 1.0);
        let mut point: Vec<f64> = centre.point.iter().zip(sizes).map(moved).collect();
        if share.is_nan() {
            point
                .iter_mut()
                .zip(&centre.point)
                .zip(&task.start)
                .for_each(|((x, end), start)| *x = end + 0.1 * (start - end));
        }
        task.bounds.project(&mut point);
        let mut values = program.run(&point, &compiled.data.columns, compiled.data.rows).to_vec();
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

/// The minimum at each softness from `softest`, for as long as it can be found.
fn follow(
    soft: &mut Softened<'_>,
    stuck: &[f64],
    softest: f64,
    task: &Task<'_>,
) -> Result<Vec<(f64, Vec<f64>)>, Stop> {
    let (n, bounds) = (stuck.len(), &task.bounds);
    let (method, limit) = if n <= 300 { (Method::Newton, 500) } else { (Method::Lbfgs, 5000) };
    let options = Options { watcher: task.options.watcher, ..Options::default() };
    let mut driver = Driver::new(&options, 0, soft.compiled.work);
    let mut path: Vec<(f64, Vec<f64>)> = Vec::new();
    let mut softness = softest;
    while softness > 0.5 * HARDEST {
        soft.inputs[n] = softness;
        let mix = |from: &[f64], to: &[f64], share: f64| {
            from.iter().zip(to).map(|(from, to)| from + share * (to - from)).collect()
        };
        let guesses: [Vec<f64>; 2] = match &path[..] {
            [] => [stuck.to_vec(), mix(stuck, &task.start, softness)],
            [(_, last)] => [last.clone(), last.clone()],
            [.., (_, before), (_, last)] => [last.clone(), mix(last, before, -1.0 / HARDENING)],
        };
        let spots = guesses.map(|guess| Spot::at(&guess, soft, bounds));
        let defined = spots
            .iter()
            .filter(|spot| spot.is_defined())
            .min_by(|a, b| a.value.total_cmp(&b.value));
        let Some(start) = defined.cloned().or_else(|| nudged(soft, &spots[0], bounds)) else {
            break;
        };
        driver.limit = driver.iterations + limit;
        let ending = descend_by(
            method,
            &mut *soft,
            &start.point,
            bounds,
            Tolerances::default(),
            &mut driver,
        );

        match ending.stop {
            Stop::Converged(_) => path.push((softness, ending.spot.point)),
            Stop::Interrupted => return Err(ending.stop),
            _ => break,
        }
        softness /= HARDENING;
    }
    Ok(path)
}
