//! Evaluates a graph one number at a time, keeping every node's value. It serves messages and
//! tests; solvers use the kernel.

use crate::graph::{Graph, Id, Node};
use crate::ops::Op;

pub struct Evaluator<'a> {
    graph: &'a Graph,
    columns: &'a [&'a [f64]],
    rows: usize,
    values: Vec<f64>,
}

impl<'a> Evaluator<'a> {
    /// Computes every node that is the same on all rows.
    pub fn new(graph: &'a Graph, variables: &[f64], columns: &'a [&'a [f64]], rows: usize) -> Self {
        let mut this = Evaluator { graph, columns, rows, values: vec![f64::NAN; graph.len()] };
        for id in graph.ids().filter(|&id| !graph.per_row(id)) {
            this.values[id.index()] = match graph[id] {
                Node::Constant(bits) => f64::from_bits(bits),
                Node::Variable(index) => variables[index as usize],
                Node::Sum(body) => this.each_row(body).sum(),
                _ => this.compute(id, 0),
            };
        }
        this
    }

    /// The node's value; for a node with one for each row, on the row last visited.
    pub fn value(&self, id: Id) -> f64 {
        self.values[id.index()]
    }

    /// The value of `root` on each row in turn.
    pub fn each_row(&mut self, root: Id) -> impl Iterator<Item = f64> {
        let mut nodes = self.graph.reachable_through(&[root], |id| self.graph.per_row(id));
        nodes.retain(|&id| self.graph.per_row(id));
        (0..self.rows).map(move |row| {
            nodes.iter().for_each(|&id| self.values[id.index()] = self.compute(id, row));
            self.value(root)
        })
    }

    fn compute(&self, id: Id, row: usize) -> f64 {
        match self.graph[id] {
            Node::Column(index) => self.columns[index as usize][row],
            Node::Apply(op, operands) => op.value(operands.map(|operand| self.value(operand))),
            _ => self.value(id),
        }
    }

    /// The operation where a NaN or infinity in `root` first arises, and on which row.
    pub fn culprit(&mut self, root: Id) -> Option<(Id, Option<usize>)> {
        let (mut id, mut row) = (root, None);
        if self.graph.per_row(root) {
            row = Some(self.each_row(root).position(|value| !value.is_finite())?);
        } else if self.value(root).is_finite() {
            return None;
        }
        loop {
            let operands = match self.graph[id] {
                Node::Sum(body) => {
                    row = self.each_row(body).position(|value| !value.is_finite());
                    vec![body]
                }
                Node::Apply(Op::If, [test, then, otherwise]) => {
                    vec![if self.value(test) != 0.0 { then } else { otherwise }]
                }
                node => node.operands().to_vec(),
            };
            let undefined = operands.iter().find(|&&operand| self.value(operand).is_nan());
            match undefined.or(operands.iter().find(|&&operand| self.value(operand).is_infinite()))
            {
                Some(&operand) => id = operand,
                None => return Some((id, row.filter(|_| self.graph.per_row(id)))),
            }
        }
    }
}
