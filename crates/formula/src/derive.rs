//! Reverse-mode derivatives, as a pass from graph to graph.
//!
//! A gradient adds a bounded number of nodes for each node of the value, however many variables
//! there are. Its nodes are ordinary nodes, so a Hessian is the gradient of each of them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::graph::{Graph, Id, Node};
use crate::ops::Op;

/// The slope of the root with respect to a node, as `shared * rest`. Under a sum over rows,
/// `shared` collects the factors that are the same on every row, to be applied once afterwards.
#[derive(Clone, Copy)]
struct Adjoint {
    shared: Id,
    rest: Id,
}

impl Graph {
    /// The slope of `root` with respect to each of the first `variables` variables.
    /// If `root` has a value for each row, so have the slopes: they are a row of the Jacobian.
    pub fn gradient(&mut self, root: Id, variables: usize) -> Vec<Id> {
        let mut slopes = vec![self.constant(0.0); variables];
        for (variable, slope) in self.sparse_gradient(root) {
            if let Some(place) = slopes.get_mut(variable) {
                *place = slope;
            }
        }
        slopes
    }

    /// The slope of `root` with respect to each variable that it depends on.
    pub fn sparse_gradient(&mut self, root: Id) -> Vec<(usize, Id)> {
        let leaves = self.sweep(root, false);
        let variable = |(leaf, adjoint): (Id, Adjoint)| match self[leaf] {
            Node::Variable(index) => Some((index as usize, adjoint.rest)),
            _ => None,
        };
        leaves.into_iter().filter_map(variable).collect()
    }

    /// The derivatives of `root` with respect to one variable, of orders 0 to `order`, or `None`
    /// if they use up `budget`, which counts operations. `root` must not sum over rows.
    ///
    /// Repeating [`Graph::gradient`] would grow exponentially. Here Leibniz's rule is applied to
    /// `y' = slope * operand'`, in which the slope is one more node with derivatives of its own.
    pub fn derivatives(
        &mut self,
        root: Id,
        variable: usize,
        order: usize,
        budget: &mut usize,
    ) -> Option<Vec<Id>> {
        let [zero, one] = [0.0, 1.0].map(|value| self.constant(value));
        let mut known = FxHashMap::<(Id, usize), Id>::default();
        let mut slopes = FxHashMap::<(Id, usize), Id>::default();
        let mut pending: Vec<(Id, usize)> = (1..=order).map(|k| (root, k)).collect();
        while let Some(&(id, k)) = pending.last() {
            let (node, waiting) = (self[id], pending.len());
            let mut total =
                if k == 1 && node == Node::Variable(variable as u32) { one } else { zero };
            let is_new = !known.contains_key(&(id, k));
            let mut derivative = |graph: &Graph, id: Id, k: usize| match known.get(&(id, k)) {
                _ if k == 0 => Some(id),
                _ if !graph.varies(id) => Some(zero),
                None => {
                    pending.push((id, k));
                    None
                }
                found => found.copied(),
            };
            for (place, &operand) in node.operands().iter().enumerate().filter(|_| is_new) {
                let mut binomial = 1.0;
                for j in 0..k {
                    if let Some(inner) = derivative(self, operand, k - j).filter(|&d| d != zero) {
                        let slope = *slopes
                            .entry((id, place))
                            .or_insert_with(|| self.local_slope(id, place));
                        if let Some(outer) = derivative(self, slope, j) {
                            let (count, product) =
                                (self.constant(binomial), self.apply(Op::Chain, &[outer, inner]));
                            let term = self.apply(Op::Chain, &[count, product]);
                            total = self.apply(Op::Add, &[total, term]);
                        }
                    }
                    binomial = binomial * (k - 1 - j) as f64 / (j + 1) as f64;
                }
                *budget = budget.checked_sub(k)?;
            }
            if pending.len() == waiting {
                known.entry((id, k)).or_insert(total);
                pending.pop();
            }
        }
        Some([root].into_iter().chain((1..=order).map(|k| known[&(root, k)])).collect())
    }

    /// The slope of an operation's node with respect to one of its operands, from the table.
    pub fn local_slope(&mut self, id: Id, operand: usize) -> Id {
        let Node::Apply(op, [a, b, c]) = self[id] else { panic!("{id:?} is not an operation") };
        let slope = op.slope(operand);
        let mut new = [Id::default(); 16];
        for old in slope.graph.ids() {
            new[old.index()] = match slope.graph[old].map(|operand| new[operand.index()]) {
                Node::Variable(index) => [a, b, c, id][index as usize],
                Node::Apply(Op::Mul, [a, b, _]) => self.apply(Op::Chain, &[a, b]),
                node => self.folded(node),
            };
        }
        new[slope.root.index()]
    }

    /// Carries slopes back from `root` to the variables or, under a sum, to the first nodes that
    /// are the same on every row.
    fn sweep(&mut self, root: Id, under_sum: bool) -> Vec<(Id, Adjoint)> {
        let one = self.constant(1.0);
        let mut pending = BTreeMap::from([(root, Adjoint { shared: one, rest: one })]);
        let (mut leaves, mut slopes) = (Vec::new(), Vec::new());
        while let Some((id, adjoint)) = pending.pop_last() {
            match self[id] {
                _ if !self.varies(id) => {}
                _ if under_sum && !self.per_row(id) => leaves.push((id, adjoint)),
                Node::Sum(body) => slopes = self.slopes_of_sum(body),
                node @ Node::Apply(..) => {
                    for (place, &operand) in node.operands().iter().enumerate() {
                        if self.varies(operand) {
                            slopes.push((operand, self.local_slope(id, place)));
                        }
                    }
                }
                _ => leaves.push((id, adjoint)),
            }
            for (operand, slope) in slopes.drain(..) {
                if self.as_constant(slope) == Some(0.0) {
                    continue;
                }
                let mut share = self.scaled(adjoint, slope, under_sum);
                if let Some(&earlier) = pending.get(&operand) {
                    share = self.added(earlier, share);
                }
                pending.insert(operand, share);
            }
        }
        leaves
    }

    /// Sums of slopes, all of which the pass that computes the sum itself can add up.
    fn slopes_of_sum(&mut self, body: Id) -> Vec<(Id, Id)> {
        let leaves = self.sweep(body, true).into_iter();
        leaves
            .map(|(leaf, Adjoint { shared, rest })| {
                let sum = self.insert(Node::Sum(rest));
                (leaf, self.apply(Op::Chain, &[shared, sum]))
            })
            .collect()
    }

    fn scaled(&mut self, mut adjoint: Adjoint, slope: Id, under_sum: bool) -> Adjoint {
        let factors = match self[slope] {
            Node::Apply(Op::Mul | Op::Chain, [a, b, _])
                if under_sum && self.per_row(a) != self.per_row(b) =>
            {
                [a, b]
            }
            _ => [slope, self.constant(1.0)],
        };
        for factor in factors {
            let shared = under_sum && !self.per_row(factor);
            let part = if shared { &mut adjoint.shared } else { &mut adjoint.rest };
            *part = self.apply(Op::Chain, &[*part, factor]);
        }
        adjoint
    }

    fn added(&mut self, a: Adjoint, b: Adjoint) -> Adjoint {
        if a.shared == b.shared {
            return Adjoint { rest: self.apply(Op::Add, &[a.rest, b.rest]), ..a };
        }
        let whole = [a, b].map(|part| self.apply(Op::Chain, &[part.shared, part.rest]));
        Adjoint { shared: self.constant(1.0), rest: self.apply(Op::Add, &whole) }
    }
}
