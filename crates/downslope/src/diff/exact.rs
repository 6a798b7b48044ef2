//! Exact derivatives at a point. Where the chain rule cannot be trusted, limits decide.

use downslope_formula::{
    Estimate, Formula, Graph, Id, Measured, Node, Op, Rewritten, Scope, limits,
};
use rustc_hash::FxHashMap;

use super::Problem;
use super::limit::{Flaw, agree, settle};
use crate::error::{Result, refuse};

/// The most operations, summed over the derivatives at one point, whose limits are taken.
const MOST_CHECKED: usize = 50_000;

type Outcome = std::result::Result<Estimate, Flaw>;

/// The value and its successive derivatives, of which the last is taken along `variable`.
pub(super) struct Ladder {
    pub rungs: Vec<Id>,
    pub variable: usize,
}

/// The graph of a formula and of the derivatives that were asked for.
pub(super) struct Exact<'a> {
    places: FxHashMap<&'a str, usize>,
    graph: Graph,
    body: Id,
    gradient: Vec<Id>,
    /// Whether the formula as written chooses between values.
    has_choices: bool,
    /// The operations left for higher derivatives.
    budget: usize,
}

impl<'a> Exact<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        let Rewritten { mut graph, body, .. } = problem.formula.rewritten();
        let gradient = graph.gradient(body, problem.formula.variables.len());
        let places = problem.formula.variables.iter().map(String::as_str).zip(0..).collect();
        let written = &problem.formula.graph;
        let has_choices = written.ids().any(|id| is_choice(written[id]));
        Exact {
            has_choices,
            budget: limits::HIGHER_ORDER + 20 * graph.len(),
            places,
            graph,
            body,
            gradient,
        }
    }

    pub fn ladder(&mut self, variable: usize, order: usize) -> Result<Ladder> {
        let slope = self.gradient[variable];
        let Some(mut rungs) = self.graph.derivatives(slope, variable, order - 1, &mut self.budget)
        else {
            refuse!("order {order} takes too many operations; lower it, or name one variable");
        };
        rungs.insert(0, self.body);
        Ok(Ladder { rungs, variable })
    }

    /// Row by row, up to the diagonal.
    pub fn hessian(&mut self, wrt: &[usize]) -> Result<Vec<Ladder>> {
        let mut ladders = Vec::new();
        for (row, &first) in wrt.iter().enumerate() {
            let slope = self.gradient[first];
            let before = self.graph.len();
            let second = self.graph.gradient(slope, self.gradient.len());
            let Some(left) = self.budget.checked_sub(self.graph.len() - before) else {
                refuse!("the Hessian takes too many operations; name fewer variables");
            };
            self.budget = left;
            let ladder = |&variable: &usize| Ladder {
                rungs: vec![self.body, slope, second[variable]],
                variable,
            };
            ladders.extend(wrt[..=row].iter().map(ladder));
        }
        Ok(ladders)
    }

    /// The value, and the top of each ladder. `printed` has the formula of each top, where known.
    pub fn at(
        &self,
        point: &[f64],
        ladders: &[Ladder],
        printed: &[Option<&String>],
    ) -> (f64, Vec<Outcome>) {
        let measured = Measured::new(&self.graph, point);
        let value = measured.estimate(self.body).value;
        // Rewrites choose between forms of one smooth function, which is no kink.
        let matters =
            |&id: &Id| measured.is_singular(id) && (self.has_choices || !is_choice(self.graph[id]));
        let singular: Vec<Id> = self.graph.ids().filter(matters).collect();
        let mut doubtful = vec![false; point.len()];
        for id in self.graph.reachable(&singular) {
            if let Node::Variable(k) = self.graph[id] {
                doubtful[k as usize] = true;
            }
        }
        let mut checked = 0;
        let top = |(ladder, printed): (&Ladder, &Option<&String>)| {
            let direct = measured.estimate(ladder.rungs[ladder.rungs.len() - 1]);
            let slope = if !value.is_finite() {
                Estimate { value: f64::NAN, error: 0.0 }
            } else if direct.value.is_finite() && !doubtful[ladder.variable] {
                let has_cancelled = !(direct.error <= 1e-13 * direct.value.abs());
                let other =
                    printed.filter(|_| has_cancelled).and_then(|text| self.evaluate(text, point));
                other
                    .filter(|&other| 4.0 * other.error < direct.error && agree(other, direct))
                    .unwrap_or(direct)
            } else if checked > MOST_CHECKED {
                return Err(Flaw::Unchecked);
            } else {
                let (graph, rungs) =
                    self.graph.rebuild(&ladder.rungs, |graph, _, node| graph.insert(node));
                checked += graph.len() + self.graph.len() / 100;
                Estimate { value: settle(&graph, &Ladder { rungs, ..*ladder }, point)?, error: 0.0 }
            };
            // Adding zero turns -0 into 0.
            Ok(Estimate { value: slope.value + 0.0, ..slope })
        };
        (value + 0.0, ladders.iter().zip(printed).map(top).collect())
    }

    /// A printed derivative has had its cancelling terms taken out, so it may keep a tail that
    /// the chain rule loses, as `1/(1 + x)^2` does for `x/(1 + x)`.
    fn evaluate(&self, text: &str, point: &[f64]) -> Option<Estimate> {
        let given: Vec<&str> =
            ["pi", "e"].into_iter().filter(|name| self.places.contains_key(name)).collect();
        let formula =
            Formula::parse(text).ok()?.bind(&Scope { given: &given, ..Scope::default() }).ok()?;
        let values =
            formula.variables.iter().map(|name| Some(point[*self.places.get(name.as_str())?]));
        let Rewritten { graph, body, .. } = formula.rewritten();
        Some(Measured::new(&graph, &values.collect::<Option<Vec<f64>>>()?).estimate(body))
    }
}

fn is_choice(node: Node) -> bool {
    matches!(node, Node::Apply(Op::Min | Op::Max | Op::Less, _))
}
