//! A formula as written, with its names bound.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::error::{Error, Span};
use crate::evaluate::Evaluator;
use crate::expand::{Unbound, expand};
use crate::graph::{Graph, Id, Node};
use crate::keyed::Keyed;
use crate::rewrite::rewrite;

#[derive(Clone, Debug)]
pub struct Formula {
    pub text: Arc<str>,
    /// Exactly what was written: nothing is folded or reordered, and every node is used.
    pub graph: Graph,
    pub(crate) spans: Vec<Span>,
    pub(crate) rounded: FxHashSet<Id>,
    /// The left side of a fit.
    pub response: Option<Id>,
    pub body: Id,
    /// The name of each `Variable(k)`, in order of first use.
    pub variables: Arc<[String]>,
    /// The place in the table of each `Column(k)`.
    pub columns: Vec<usize>,
    /// The variables that have a value for each level of a column.
    pub keyed: Vec<Keyed>,
}

/// The graph to compute with. Variables and columns keep their numbers.
#[derive(Clone, Debug)]
pub struct Rewritten {
    pub graph: Graph,
    pub response: Option<Id>,
    pub body: Id,
}

impl Formula {
    pub fn parse(text: &str) -> Result<Unbound, Error> {
        expand(text)
    }

    /// Where the node was first written.
    pub fn span(&self, id: Id) -> Span {
        self.spans[id.index()]
    }

    /// The text of a node, shortened if it is long.
    pub fn excerpt(&self, id: Id) -> String {
        self.span(id).excerpt(&self.text)
    }

    /// Whether a constant may only be the double nearest to what was written, like 0.1 or pi.
    pub fn is_rounded(&self, id: Id) -> bool {
        self.rounded.contains(&id)
    }

    /// The formula with these nodes replaced by numbers.
    pub fn with_constants(self, values: &[(Id, f64)]) -> Formula {
        self.replaced(|graph, old, _| {
            values.iter().find(|(id, _)| *id == old).map(|&(_, value)| graph.constant(value))
        })
    }

    /// The formula with any node that `replace` builds in place of an old one.
    pub(crate) fn replaced(
        self,
        mut replace: impl FnMut(&mut Graph, Id, Node) -> Option<Id>,
    ) -> Formula {
        let (mut spans, mut rounded) = (Vec::new(), FxHashSet::default());
        let (graph, roots) = self.graph.rebuild(&self.roots(), |graph, old, node| {
            let id = replace(graph, old, node).unwrap_or_else(|| graph.insert(node));
            spans.resize(graph.len(), self.span(old));
            rounded.extend(self.is_rounded(old).then_some(id));
            id
        });
        let (response, body) = (self.response.map(|_| roots[0]), roots[roots.len() - 1]);
        Formula { graph, spans, rounded, response, body, ..self }
    }

    pub(crate) fn roots(&self) -> Vec<Id> {
        self.response.into_iter().chain([self.body]).collect()
    }

    /// The same values without needless overflow, NaN or cancellation.
    pub fn rewritten(&self) -> Rewritten {
        let (graph, roots) = rewrite(&self.graph, &self.roots());
        Rewritten { graph, response: self.response.map(|_| roots[0]), body: roots[roots.len() - 1] }
    }

    /// Says which part has no finite value, as in "`log(x - b)` is undefined (it is log(-2))",
    /// and on which row.
    pub fn blame(
        &self,
        variables: &[f64],
        columns: &[&[f64]],
        rows: usize,
    ) -> Option<(String, Option<usize>)> {
        let mut values = Evaluator::new(&self.graph, variables, columns, rows);
        let (id, row) = self.roots().into_iter().find_map(|root| values.culprit(root))?;
        let state = if values.value(id).is_nan() { "undefined" } else { "infinite" };
        let mut message = format!("`{}` is {state}", self.excerpt(id));
        if let node @ Node::Apply(op, _) = self.graph[id] {
            let short = |&id: &Id| format!("{:.5e}", values.value(id)).parse().unwrap_or(f64::NAN);
            let show = |value: f64| format!("{value:?}").trim_end_matches(".0").to_string();
            let operands: Vec<String> = node.operands().iter().map(short).map(show).collect();
            message += &if op.is_function() {
                format!(" (it is {}({}))", op.name(), operands.join(", "))
            } else {
                format!(" (it is {})", operands.join(&format!(" {} ", op.name())))
            };
        }
        Some((message, row))
    }
}
