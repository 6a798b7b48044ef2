//! Finds a minimum on a kink or an edge, as the limit of the minima of ever less softened graphs.

use fastrand::Rng;

use super::compiled::Compiled;
use super::nearby::{balanced_sizes, is_creased, measure, mix, own_sizes, rises_outwards, scatter};
use super::run::{Ending, Task, descend_by};
use super::soften::{Roughness, Scales};

use crate::solve::{Bounds, Driver, Objective, Spot, Stop, Test, Tolerances};
use crate::{Method, Options};

/// Each stage is this many times less soft than the last.
const HARDENING: f64 = 10.0;
/// The last stage, and the softest one whose minimum vouches for a point.
const HARDEST: f64 = 1e-14;
const VOUCHING: f64 = 2e-5;

/// How often to start a new path, when the last one led on to another kink.
const ROUNDS: usize = 6;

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

/// The lowest point on a path of minima, or at its limit.
struct Limit {
    spot: Spot,
    /// How much lower the true minimum may be.
    slack: f64,
    /// Whether the path went far enough, and slowed enough, to vouch for the point.
    settled: bool,
}

/// Goes on from a run that got stuck, if the graph has kinks or edges that could be the cause.
pub fn round_off(compiled: &mut Compiled<'_>, mut stuck: Ending, task: &mut Task<'_>) -> Ending {
    let Some(mut roughness) = Roughness::of(compiled) else { return stuck };
    let converged = |ending: &Ending| matches!(ending.stop, Stop::Converged(_));
    if converged(&stuck) && !is_creased(compiled, &stuck.spot, task) {
        return stuck;
    }
    let mut balanced = false;
    for _ in 0..ROUNDS {
        let sizes = if balanced {
            balanced_sizes(compiled, &stuck.spot, task)
        } else {
            Some(own_sizes(&stuck.spot.point, &task.start))
        };
        let Some(sizes) = sizes else { break };
        let limit = match find_limit(compiled, &mut roughness, &stuck, &sizes, task) {
            Ok(Some(limit)) => limit,
            Ok(None) if !balanced => {
                balanced = true;
                continue;
            }
            Ok(None) => break,
            Err(stop) => return Ending { stop, ..stuck },
        };
        if task.driver.iterations == task.options.iterations.unwrap_or(usize::MAX) {
            return Ending { stop: Stop::IterationLimit, ..stuck };
        }
        task.driver.iterations += 1;
        task.driver.limit = task.options.iterations.unwrap_or(task.driver.iterations + 300);
        let mut ending = task.descend(&mut *compiled, task.method, &limit.spot.point);
        let runs_off =
            |stop| matches!(stop, Stop::Unbounded { towards, .. } if towards.is_infinite());
        if ending.stop == Stop::Interrupted || runs_off(ending.stop) {
            return ending;
        }
        let bounded = limit.settled
            && (!runs_off(stuck.stop) || rises_outwards(compiled, &ending.spot, task));
        if matches!(stuck.stop, Stop::Unbounded { .. }) && !bounded {
            return Ending { stop: stuck.stop, ..ending };
        }
        let vouched = limit.settled && ending.spot.value >= limit.spot.value - limit.slack;
        ending.stop = if vouched { Stop::Converged(Test::Precision) } else { Stop::Stalled };
        balanced = vouched && !balanced;
        stuck = ending;
    }
    if converged(&stuck) {
        task.on_kink = true;
        task.notes
            .push("The point lies on a kink or an edge, where the slope need not be zero.".into());
    }
    stuck
}

/// Where the softened minima lead from `stuck`, if that is any better.
fn find_limit(
    compiled: &mut Compiled<'_>,
    roughness: &mut Roughness,
    stuck: &Ending,
    sizes: &[f64],
    task: &Task<'_>,
) -> Result<Option<Limit>, Stop> {
    let centre = &stuck.spot.point;

    let (arguments, value) = measure(compiled, roughness, &stuck.spot, sizes, task);
    let scales = Scales { arguments: &arguments, value, centre, sizes };
    // Much softening may lead to another valley, and a higher one.
    for softest in [1e-2, 1e-5] {
        let (graph, root) = roughness.softened(&scales, compiled.data.count());
        let smooth = Compiled::new(graph, root, compiled.data.borrowed(), compiled.free());
        let path = follow(
            &mut Softened { compiled: smooth, inputs: [centre, &[0.0][..]].concat() },
            &scales,
            softest,
            task,
        )?;
        let [.., (_, before), (softness, last)] = &path[..] else { continue };
        let beyond = mix(last, before, -1.0 / (HARDENING - 1.0));
        let [before, last, beyond] =
            [before, last, &beyond].map(|point| Spot::at(point, compiled, &task.bounds));
        let change = (before.value - last.value).abs();
        let settled = *softness < VOUCHING
            && change < (300.0 * softness).max(1e-4) * value.max(stuck.spot.value - last.value);
        let slack = 10.0 * change + 1e-12 * (last.value.abs() + value);
        let gain = stuck.spot.value - last.value;
        if matches!(stuck.stop, Stop::Converged(_)) && !(gain > slack) {
            break;
        }
        if gain >= -slack {
            let mut gaps = centre.iter().zip(&last.point).zip(sizes);
            let near = gaps.all(|((a, b), size)| (a - b).abs() <= 1e-4 * size);
            let others = [Some(&beyond), near.then_some(&stuck.spot)].into_iter().flatten();
            let spot = others
                .fold(&last, |best, spot| if spot.value < best.value { spot } else { best })
                .clone();
            return Ok(Some(Limit { spot, slack, settled }));
        }
    }
    Ok(None)
}

fn lowest(
    soft: &mut Softened<'_>,
    points: impl IntoIterator<Item = Vec<f64>>,
    bounds: &Bounds,
) -> Option<Spot> {
    let spots = points.into_iter().map(|point| Spot::at(&point, soft, bounds));
    spots.filter(Spot::is_defined).min_by(|a, b| a.value.total_cmp(&b.value))
}

/// The minimum at each softness from `softest`, for as long as it can be found.
fn follow(
    soft: &mut Softened<'_>,
    scales: &Scales<'_>,
    softest: f64,
    task: &Task<'_>,
) -> Result<Vec<(f64, Vec<f64>)>, Stop> {
    let (stuck, n, bounds) = (scales.centre, scales.centre.len(), &task.bounds);
    let mut random = Rng::with_seed(0);
    let (method, limit) = if n <= 300 { (Method::Newton, 500) } else { (Method::Lbfgs, 5000) };
    let options = Options { watcher: task.options.watcher, ..Options::default() };
    let mut driver = Driver::new(&options, 0, soft.compiled.work);
    let mut path: Vec<(f64, Vec<f64>)> = Vec::new();
    let mut softness = softest;
    while softness > 0.5 * HARDEST {
        soft.inputs[n] = softness;

        // On a kink the minimum moves in proportion to the softness, and on an edge as its square.
        let onward = match &path[..] {
            [.., (_, before), (_, last)] => [0.0, 1.0 / HARDENING, HARDENING.powi(-2)]
                .map(|share| mix(last, before, -share))
                .to_vec(),
            path => path.iter().map(|(_, last)| last.clone()).collect(),
        };
        let start = lowest(soft, onward, bounds).or_else(|| {
            // A point right on an edge is a poor start, so others are tried around it.
            let centre = path.last().map_or(stuck, |(_, last)| last);
            let around = (0..8).map(|_| scatter(centre, scales.sizes, softness, &mut random));
            lowest(soft, around.chain([stuck.to_vec(), mix(centre, &task.start, softness)]), bounds)
        });
        let Some(start) = start else { break };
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
