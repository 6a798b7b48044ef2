//! Tables to learn from: back-propagation node by node, and values along a variable.

use downslope_formula::{Evaluator, Formula, Id, Node, Op};
use serde::Serialize;

use super::exact::Exact;
use super::{Problem, complete};
use crate::error::{Result, refuse};
use crate::report::text::list;

/// The most rows in a table of back-propagation.
const MOST_NODES: usize = 500;

/// The most rows in a table of values.
const MOST_ROWS: f64 = 100_000.0;

/// One part of the formula, in back-propagation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Backward {
    /// The part as it was written.
    pub node: String,
    pub value: f64,
    /// Its slope with respect to each operand that varies, which is given by its row from 0.
    pub slopes: Vec<(usize, f64)>,
    /// The slope of the whole formula with respect to it.
    pub gradient: f64,
}

/// The value and the derivative along one variable.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Tabulated {
    pub variable: String,
    pub rows: Vec<Row>,
}

/// A number that does not exist is NaN.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Row {
    pub at: f64,
    pub value: f64,
    pub slope: f64,
}

/// Follows the formula as it was written, so that the rows are the user's own parts.
pub(super) fn backward(
    formula: &Formula,
    point: &[f64],
    notes: &mut Vec<String>,
) -> Option<Vec<Backward>> {
    let mut graph = formula.graph.clone();
    let nodes: Vec<Id> = graph.ids().filter(|&id| graph.varies(id)).collect();
    if nodes.len() > MOST_NODES {
        notes.push(format!(
            "Back-propagation is shown for up to {MOST_NODES} parts, and this has {}.",
            nodes.len()
        ));
        return None;
    }
    let local = |&id: &Id| {
        let node = graph[id];
        let rows = node.operands().iter().map(|operand| nodes.binary_search(operand));
        let varying = rows.enumerate().filter_map(|(place, row)| Some((place, row.ok()?)));
        varying.map(|(place, row)| (row, graph.local_slope(id, place))).collect::<Vec<_>>()
    };
    let slopes: Vec<_> = nodes.iter().map(local).collect();
    let values = Evaluator::new(&graph, point, &[], 0);
    let row = |(&id, slopes): (&Id, Vec<(usize, Id)>)| Backward {
        node: match graph[id] {
            Node::Variable(k) => formula.variables[k as usize].clone(),
            _ => formula.excerpt(id).split_whitespace().collect::<Vec<_>>().join(" "),
        },
        value: values.value(id),
        slopes: slopes.into_iter().map(|(row, slope)| (row, values.value(slope))).collect(),
        gradient: f64::from(id == formula.body),
    };
    let mut rows: Vec<Backward> = nodes.iter().zip(slopes).map(row).collect();
    for k in (0..rows.len()).rev() {
        for (operand, slope) in rows[k].slopes.clone() {
            rows[operand].gradient += Op::Chain.value([rows[k].gradient, slope, 0.0]);
        }
    }
    Some(rows)
}

pub(super) fn table(
    problem: &Problem,
    mut values: Vec<Option<f64>>,
    name: &str,
    [from, to, step]: [f64; 3],
    order: usize,
    printed: Option<&String>,
) -> Result<Tabulated> {
    let variables = &problem.formula.variables;
    let Some(variable) = variables.iter().position(|known| known == name) else {
        refuse!("the formula has no variable `{name}`; it has {}", list(variables.iter()));
    };
    let steps = ((to - from) / step + 1e-9).floor();
    if !(steps >= 0.0 && steps.is_finite() && step.is_finite()) {
        refuse!("steps of {step} do not lead from {from} to {to}");
    }
    if steps > MOST_ROWS {
        refuse!("a table may have at most {MOST_ROWS} steps, and this has {steps}");
    }
    values[variable] = Some(from);
    let mut point = complete(problem, &values)?;
    let mut exact = Exact::new(problem);
    let ladder = [exact.ladder(variable, order)?];
    // Rounding to the last place that the ends can hold makes three steps of 0.1 come to 0.3.
    let places = (14.0 - from.abs().max(to.abs()).log10().floor()).clamp(0.0, 340.0) as usize;
    let row = |k: usize| {
        let at = from + k as f64 * step;
        point[variable] = format!("{at:.places$}").parse().unwrap_or(at) + 0.0;
        let (value, slopes) = exact.at(&point, &ladder, &[printed]);
        Row { at: point[variable], value, slope: slopes[0].map_or(f64::NAN, |slope| slope.value) }
    };
    Ok(Tabulated { variable: name.into(), rows: (0..=steps as usize).map(row).collect() })
}
