//! From a graph as written to sums and products.

use super::{Algebra, Form, Number, Term};
use crate::graph::{Graph, Id, Node};
use crate::ops::Op;

/// The operations whose runs are read as one.
#[derive(Clone, Copy, PartialEq)]
enum Run {
    Terms,
    Factors,
}

fn run(node: Node) -> Option<Run> {
    match node {
        Node::Apply(Op::Add | Op::Sub, _) => Some(Run::Terms),
        Node::Apply(Op::Mul | Op::Chain | Op::Tamed | Op::Div, _) => Some(Run::Factors),
        _ => None,
    }
}

impl Algebra {
    /// The terms of `roots`. `leaves` has one for each variable, then one for each column.
    pub(super) fn read(&mut self, graph: &Graph, roots: &[Id], leaves: &[Term]) -> Vec<Term> {
        // A node used once, in a run of its own kind, is read with that run: it counts 1 here.
        let mut uses = vec![0u8; graph.len()];
        for id in graph.ids() {
            for &operand in graph[id].operands() {
                let in_run = run(graph[id]).is_some() && run(graph[id]) == run(graph[operand]);
                uses[operand.index()] = uses[operand.index()].saturating_add(2 - u8::from(in_run));
            }
        }
        roots.iter().for_each(|root| uses[root.index()] = 2);

        let mut terms = vec![Term::ZERO; graph.len()];
        let (mut members, mut pending) = (Vec::new(), Vec::new());
        for id in graph.ids().filter(|id| uses[id.index()] != 1) {
            pending.extend(run(graph[id]).map(|_| (id, Number::ONE)));
            while let Some((member, sign)) = pending.pop() {
                match graph[member] {
                    Node::Apply(op, [a, b, _]) if member == id || uses[member.index()] == 1 => {
                        let inverse = matches!(op, Op::Sub | Op::Div);
                        pending.extend([(b, if inverse { -sign } else { sign }), (a, sign)]);
                    }
                    _ => members.push((terms[member.index()], sign)),
                }
            }
            terms[id.index()] = match (graph[id], run(graph[id])) {
                (_, Some(Run::Factors)) => self.product(members.drain(..)),
                (_, Some(Run::Terms)) => self.sum(
                    members.drain(..).map(|(term, sign)| Term { scale: term.scale * sign, ..term }),
                ),
                (Node::Constant(bits), _) => {
                    let value = f64::from_bits(bits);
                    let named = self.constant(value);
                    named.map_or_else(|| Term::number(Number::decimal(value)), Term::from)
                }
                (Node::Variable(index), _) => leaves[index as usize],
                (Node::Column(index), _) => leaves[self.variables + index as usize],
                (Node::Sum(body), _) => self.intern(Form::Rows(terms[body.index()])).into(),
                (Node::Apply(Op::Neg, [a, ..]), _) => terms[a.index()].negated(),
                (Node::Apply(op, operands), _) => {
                    self.call(op, &operands.map(|id| terms[id.index()])[..op.arity()])
                }
            };
        }
        roots.iter().map(|root| terms[root.index()]).collect()
    }
}
