//! Exact derivatives at a point. Where the chain rule cannot be trusted, limits decide.

use downslope_formula::{Evaluator, Graph, Id, Node, Op, Rewritten, limits};

use super::Problem;
use super::limit::{Flaw, settle};
use crate::error::{Result, refuse};

/// The most operations, summed over the derivatives at one point, whose limits are taken.
const MOST_CHECKED: usize = 50_000;

/// The value and its successive derivatives, of which the last is taken along `variable`.
pub(super) struct Ladder {
    pub rungs: Vec<Id>,
    pub variable: usize,
}

/// The graph of a formula and of the derivatives that were asked for.
pub(super) struct Exact {
    graph: Graph,
    body: Id,
    gradient: Vec<Id>,
}

impl Exact {
    pub fn new(problem: &Problem) -> Exact {
        let Rewritten { mut graph, body, .. } = problem.formula.rewritten();
        let gradient = graph.gradient(body, problem.formula.variables.len());
        Exact { graph, body, gradient }
    }

    pub fn ladder(&mut self, variable: usize, order: usize) -> Result<Ladder> {
        let rungs = match order {
            1 => Some(vec![self.body, self.gradient[variable]]),
            _ => self.graph.derivatives(self.body, variable, order),
        };
        let Some(rungs) = rungs.filter(|_| order == 1 || self.has_room()) else {
            refuse!(
                "order {order} takes too many operations for this formula; ask for a lower one"
            );
        };
        Ok(Ladder { rungs, variable })
    }

    fn has_room(&self) -> bool {
        self.graph.len() <= 2 * limits::OPERATIONS
    }

    /// Row by row, up to the diagonal.
    pub fn hessian(&mut self, wrt: &[usize]) -> Result<Vec<Ladder>> {
        let mut ladders = Vec::new();
        for (row, &first) in wrt.iter().enumerate() {
            let slope = self.gradient[first];
            let second = self.graph.gradient(slope, self.gradient.len());
            if !self.has_room() {
                refuse!("the Hessian takes more than {} operations", 2 * limits::OPERATIONS);
            }
            let ladder = |&variable: &usize| Ladder {
                rungs: vec![self.body, slope, second[variable]],
                variable,
            };
            ladders.extend(wrt[..=row].iter().map(ladder));
        }
        Ok(ladders)
    }

    /// The value, and the top of each ladder.
    pub fn at(
        &self,
        point: &[f64],
        ladders: &[Ladder],
    ) -> (f64, Vec<std::result::Result<f64, Flaw>>) {
        let values = Evaluator::new(&self.graph, point, &[], 0);
        let value = values.value(self.body);
        let doubts: Vec<Id> =
            self.graph.ids().filter(|&id| self.is_doubtful(id, &values)).collect();
        let mut doubtful = vec![false; point.len()];
        for id in self.graph.reachable(&doubts) {
            if let Node::Variable(k) = self.graph[id] {
                doubtful[k as usize] = true;
            }
        }
        let mut checked = 0;
        let top = |ladder: &Ladder| {
            let direct = values.value(ladder.rungs[ladder.rungs.len() - 1]);
            match () {
                () if !value.is_finite() => Ok(f64::NAN),
                // Adding zero turns -0 into 0.
                () if direct.is_finite() && !doubtful[ladder.variable] => Ok(direct + 0.0),
                () if checked > MOST_CHECKED => Err(Flaw::Unchecked),
                () => {
                    let (graph, rungs) =
                        self.graph.rebuild(&ladder.rungs, |graph, _, node| graph.insert(node));
                    checked += graph.len() + self.graph.len() / 100;
                    settle(&graph, &Ladder { rungs, ..*ladder }, point).map(|slope| slope + 0.0)
                }
            }
        };
        (value + 0.0, ladders.iter().map(top).collect())
    }

    /// Whether the node sits on a kink or a jump, or has taken zero times infinity as zero.
    fn is_doubtful(&self, id: Id, values: &Evaluator) -> bool {
        let Node::Apply(op, operands) = self.graph[id] else { return false };
        let [a, b, _] = operands.map(|operand| values.value(operand));
        match op {
            Op::Chain | Op::Tamed => (a * b).is_nan() && values.value(id) == 0.0,
            Op::Abs | Op::Sign | Op::Relu => a == 0.0,
            Op::Floor => a.fract() == 0.0,
            Op::Min | Op::Max | Op::Less | Op::LessEqual | Op::Equal => a == b,
            Op::Atan2 => a == 0.0 && b <= 0.0,
            // A value that has come back from infinity, as atan(1/x) does at 0.
            _ => (a.is_infinite() || b.is_infinite()) && values.value(id).is_finite(),
        }
    }
}
