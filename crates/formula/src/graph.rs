//! The flat graph that every later stage reads.
//!
//! Invariants: operands precede their users; equal nodes share an id; constants compare by
//! bits. Passes are loops over ids, so no depth of formula can overflow the stack.

use std::fmt;
use std::ops::Index;

use rustc_hash::FxHashMap;

use crate::ops::Op;

/// A node's place in its graph.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id(u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    /// The bits of an `f64`.
    Constant(u64),
    /// A variable or parameter: one value for all rows.
    Variable(u32),
    /// The current row's value in a column.
    Column(u32),
    /// The sum over all rows.
    Sum(Id),
    /// Places past the operation's arity repeat the first operand.
    Apply(Op, [Id; 3]),
}

impl Node {
    pub fn operands(&self) -> &[Id] {
        match self {
            Node::Sum(body) => std::slice::from_ref(body),
            Node::Apply(op, operands) => &operands[..op.arity()],
            _ => &[],
        }
    }

    /// The same node on other operands.
    pub fn map(self, mut new: impl FnMut(Id) -> Id) -> Node {
        match self {
            Node::Sum(body) => Node::Sum(new(body)),
            Node::Apply(op, operands) => Node::Apply(op, operands.map(new)),
            leaf => leaf,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Dependence {
    variable: bool,
    row: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Graph {
    nodes: Vec<Node>,
    dependence: Vec<Dependence>,
    ids: FxHashMap<Node, Id>,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u32).map(Id)
    }

    /// Adds a node exactly as given.
    pub fn insert(&mut self, node: Node) -> Id {
        *self.ids.entry(node).or_insert_with(|| {
            let mut own = Dependence {
                variable: matches!(node, Node::Variable(_)),
                row: matches!(node, Node::Column(_)),
            };
            for operand in node.operands() {
                let theirs = self.dependence[operand.index()];
                own.variable |= theirs.variable;
                own.row |= theirs.row && !matches!(node, Node::Sum(_));
            }
            self.nodes.push(node);
            self.dependence.push(own);
            Id(self.nodes.len() as u32 - 1)
        })
    }

    pub fn constant(&mut self, value: f64) -> Id {
        self.insert(Node::Constant(value.to_bits()))
    }

    /// Adds an operation exactly as given.
    pub fn written(&mut self, op: Op, operands: &[Id]) -> Id {
        assert_eq!(operands.len(), op.arity(), "operands of {op:?}");
        let padded = std::array::from_fn(|i| *operands.get(i).unwrap_or(&operands[0]));
        self.insert(Node::Apply(op, padded))
    }

    /// Adds an operation, folding constants and the identities that change no value.
    pub fn apply(&mut self, op: Op, operands: &[Id]) -> Id {
        use Op::*;
        let (a, b) = (operands[0], *operands.get(1).unwrap_or(&operands[0]));
        let c = operands[operands.len() - 1];
        let known = [a, b, c].map(|id| self.as_constant(id));
        if let [Some(a), Some(b), Some(c)] = known {
            // A number such as 3^900 is left for `Measured`, which can hold it.
            let value = op.value([a, b, c]);
            let is_lost = a.is_normal() && b.is_normal() && !value.is_normal() && !value.is_nan();
            return match op {
                Pow | Exp | Gamma if is_lost => self.written(op, operands),
                _ => self.constant(value),
            };
        }
        match (op, known[0], known[1]) {
            (If, Some(condition), _) => return if condition != 0.0 { b } else { c },
            (Add, Some(0.0), _) | (Mul | Chain | Tamed, Some(1.0), _) | (Chain, _, Some(0.0)) => {
                return b;
            }
            (Add | Sub, _, Some(0.0)) | (Mul | Chain | Tamed | Div | Pow, _, Some(1.0)) => {
                return a;
            }
            (Chain, Some(0.0), _) => return a,
            (Sub, Some(0.0), _) | (Mul | Chain, Some(-1.0), _) => return self.apply(Neg, &[b]),
            (Mul | Chain | Div, _, Some(-1.0)) => return self.apply(Neg, &[a]),
            _ => {}
        }
        let ordinary = known.iter().flatten().any(|value| value.is_normal());
        match (op, self.unary(Neg, a), self.unary(Neg, b)) {
            (Neg, Some(inner), _) => inner,
            (Add, _, Some(b)) => self.written(Sub, &[a, b]),
            (Add, Some(a), _) => self.written(Sub, &[b, a]),
            (Sub, _, Some(b)) => self.apply(Add, &[a, b]),
            (Chain | Tamed, ..) if ordinary => self.written(Mul, &[a.min(b), a.max(b)]),
            (Add | Mul | Chain, ..) => self.written(op, &[a.min(b), a.max(b)]),
            _ => self.written(op, operands),
        }
    }

    /// [`Graph::apply`] for an operation; any other node is added as it is.
    pub fn folded(&mut self, node: Node) -> Id {
        match node {
            Node::Apply(op, _) => self.apply(op, node.operands()),
            _ => self.insert(node),
        }
    }

    pub fn as_constant(&self, id: Id) -> Option<f64> {
        match self[id] {
            Node::Constant(bits) => Some(f64::from_bits(bits)),
            _ => None,
        }
    }

    /// The operand of `id`, if it is this operation.
    pub fn unary(&self, op: Op, id: Id) -> Option<Id> {
        self.binary(op, id).map(|(a, _)| a)
    }

    pub fn binary(&self, op: Op, id: Id) -> Option<(Id, Id)> {
        match self[id] {
            Node::Apply(found, [a, b, _]) if found == op => Some((a, b)),
            _ => None,
        }
    }

    /// The node, if the graph already has it.
    pub fn find(&self, node: Node) -> Option<Id> {
        self.ids.get(&node).copied()
    }

    /// Whether the node depends on any variable.
    pub fn varies(&self, id: Id) -> bool {
        self.dependence[id.index()].variable
    }

    /// Whether the node has a value for each row.
    pub fn per_row(&self, id: Id) -> bool {
        self.dependence[id.index()].row
    }

    /// Every node that `roots` need, themselves included, with operands first.
    pub fn reachable(&self, roots: &[Id]) -> Vec<Id> {
        self.reachable_through(roots, |_| true)
    }

    /// The number of each column that `root` reads.
    pub fn columns_under(&self, root: Id) -> Vec<usize> {
        let column =
            |id: Id| if let Node::Column(index) = self[id] { Some(index as usize) } else { None };
        self.reachable(&[root]).into_iter().filter_map(column).collect()
    }

    /// As [`Graph::reachable`], looking beneath only the nodes that `enter` accepts.
    pub fn reachable_through(&self, roots: &[Id], enter: impl Fn(Id) -> bool) -> Vec<Id> {
        let mut needed = vec![false; roots.iter().max().map_or(0, |id| id.index() + 1)];
        roots.iter().for_each(|root| needed[root.index()] = true);
        let ids = (0..needed.len() as u32).map(Id);
        for id in ids.clone().rev() {
            if needed[id.index()] && enter(id) {
                self[id].operands().iter().for_each(|operand| needed[operand.index()] = true);
            }
        }
        ids.filter(|id| needed[id.index()]).collect()
    }

    /// Copies what `roots` need into a new graph, and returns it with the new roots.
    ///
    /// `add` gets each old id and its node, already pointing at the new operands.
    pub fn rebuild(
        &self,
        roots: &[Id],
        mut add: impl FnMut(&mut Graph, Id, Node) -> Id,
    ) -> (Graph, Vec<Id>) {
        let (mut graph, mut new) = (Graph::default(), vec![Id::default(); self.len()]);
        for id in self.reachable(roots) {
            new[id.index()] = add(&mut graph, id, self[id].map(|operand| new[operand.index()]));
        }
        (graph, roots.iter().map(|root| new[root.index()]).collect())
    }

    /// The terms that `root` adds up, in order, each with whether it is subtracted.
    ///
    /// A sum that appears twice is opened once, and is a term the second time.
    pub fn terms(&self, root: Id) -> Vec<(Id, bool)> {
        let (mut terms, mut pending) = (Vec::new(), vec![(root, false)]);
        let mut opened = rustc_hash::FxHashSet::default();
        while let Some((id, minus)) = pending.pop() {
            match self[id] {
                Node::Apply(Op::Neg, [a, ..]) => pending.push((a, !minus)),
                Node::Apply(op @ (Op::Add | Op::Sub), [a, b, _]) if opened.insert(id) => {
                    pending.extend([(b, minus != (op == Op::Sub)), (a, minus)]);
                }
                _ => terms.push((id, minus)),
            }
        }
        terms
    }
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()]
    }
}

impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for id in self.ids() {
            write!(f, "%{} = ", id.0)?;
            match self[id] {
                Node::Constant(bits) => write!(f, "{}", f64::from_bits(bits))?,
                Node::Variable(index) => write!(f, "variable {index}")?,
                Node::Column(index) => write!(f, "column {index}")?,
                Node::Sum(_) => write!(f, "Sum")?,
                Node::Apply(op, _) => write!(f, "{op:?}")?,
            }
            self[id].operands().iter().try_for_each(|operand| write!(f, " %{}", operand.0))?;
            writeln!(f)?;
        }
        Ok(())
    }
}
