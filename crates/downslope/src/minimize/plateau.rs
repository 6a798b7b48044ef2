//! Tells a variable that truly has no effect from one whose effect has underflowed to nothing.

use downslope_formula::Op::*;
use downslope_formula::{Id, Node};

use super::compiled::Compiled;
use super::nodes::Nodes;
use super::run::{Ending, Task};
use crate::solve::{Spot, Stop};

/// The most variables to look into.
const MOST: usize = 16;
/// The operations that a scan along one variable may spend.
const EFFORT: usize = 2_000_000_000;

/// If the run ended on a plateau, looks for its edge and goes on from there.
pub fn cross(compiled: &mut Compiled<'_>, mut ending: Ending, task: &mut Task<'_>) -> Ending {
    for _ in 0..MOST {
        let stranded = stranded(compiled, &ending.spot, task);
        if stranded.is_empty() || !matches!(ending.stop, Stop::Converged(_) | Stop::Flat) {
            return ending;
        }
        let Some(lower) =
            stranded.iter().find_map(|&variable| scan(compiled, &ending.spot, variable, task))
        else {
            let names =
                crate::report::text::list(stranded.iter().map(|&variable| &task.names[variable]));
            task.notes
                .push(format!("Here the effect of {names} is too small for a double to hold."));
            break;
        };
        task.driver.iterations += 1;
        ending = task.descend(&mut *compiled, task.method, &lower.point);
    }
    Ending { stop: Stop::Flat, ..ending }
}

/// The variables that change nothing nearby, and that feed a function whose slope has underflowed.
fn stranded(compiled: &mut Compiled<'_>, here: &Spot, task: &Task<'_>) -> Vec<usize> {
    let fades = |node: Node| {
        matches!(node, Node::Apply(Exp | Expm1 | Sigmoid | Softplus | Tanh | Erf | Erfc, _))
    };
    let mut fading: Vec<Id> = compiled.graph.reachable(&[compiled.root]);
    fading.retain(|&id| fades(compiled.graph[id]) && compiled.graph.varies(id));
    if fading.is_empty() {
        return Vec::new();
    }
    let level = |&i: &usize| here.gradient[i] == 0.0 && !task.bounds.touches(i, here.point[i]);
    let mut idle: Vec<usize> = (0..here.point.len()).filter(level).take(4 * MOST).collect();
    let mut trial = here.clone();
    idle.retain(|&i| {
        trial.point.copy_from_slice(&here.point);
        trial.point[i] += 1e-6 * if here.point[i] == 0.0 { 1.0 } else { here.point[i] };
        trial.evaluate(compiled, &task.bounds);
        trial.gradient[i] == 0.0 && !task.bounds.touches(i, trial.point[i])
    });
    if idle.is_empty() {
        return idle;
    }
    let graph = &mut compiled.graph;
    let steepness = |&id: &Id| {
        let slope = graph.local_slope(id, 0);
        if graph.per_row(slope) { graph.insert(Node::Sum(slope)) } else { slope }
    };
    let slopes: Vec<Id> = fading.iter().map(steepness).collect();
    let mut slopes =
        Nodes::new(graph, &slopes).at(&here.point, &compiled.data).to_vec().into_iter();
    fading.retain(|_| slopes.next() == Some(0.0));
    let beneath = graph.reachable(&fading);
    idle.retain(|&i| {
        graph.find(Node::Variable(i as u32)).is_some_and(|id| beneath.binary_search(&id).is_ok())
    });
    idle.truncate(MOST);
    idle
}

/// The nearest lower point along one variable, in strides fine enough to land in a narrow dip.
fn scan(
    compiled: &mut Compiled<'_>,
    here: &Spot,
    variable: usize,
    task: &Task<'_>,
) -> Option<Spot> {
    let strides = (EFFORT / compiled.work).clamp(30, 3000);
    let x = here.point[variable];
    let mut trial = here.clone();
    let mut moves = (0..strides).flat_map(|stride| {
        let share = stride as f64 / strides as f64;
        let distance = x.abs().max(1e-3) * 10f64.powf(14.0 * share - 2.0);
        [x + distance, x - distance, x * 10f64.powf(-14.0 * share)]
    });
    moves.find_map(|moved| {
        trial.point[variable] = moved;
        trial.evaluate(compiled, &task.bounds);
        (trial.value < here.value - 1e-14 * here.value.abs() && trial.is_defined())
            .then(|| trial.clone())
    })
}
