//! The formula as written, cut into pieces that share no variable.
//!
//! The lowest value of a sum of such pieces is the sum of their lowest values, so ten variables
//! may cost ten searches along a line, and not one in ten dimensions.

use std::sync::Arc;

use downslope_formula::{Formula, Graph, Id, Node, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cluster::Partition;
use super::interval::Interval;
use crate::error::{Result, refuse};
use crate::solve::Variable;
use crate::table::Rows;

/// The most steps that a sum over rows may be spelled out to.
const MOST_STEPS: usize = 2_000_000;

/// What every piece of one formula reads.
pub struct Source<'a> {
    pub formula: &'a Formula,
    pub rows: &'a Rows<'a>,
    pub variables: &'a [Variable],
    /// The bits of the constants that only approximate what was written.
    rounded: FxHashSet<u64>,
}

pub struct Piece<'a> {
    pub source: &'a Source<'a>,
    pub graph: Graph,
    pub root: Id,
    /// The formula's number for each variable of the piece.
    pub variables: Vec<usize>,
}

impl<'a> Source<'a> {
    pub fn new(
        formula: &'a Formula,
        rows: &'a Rows<'a>,
        variables: &'a [Variable],
    ) -> Result<Self> {
        let graph = &formula.graph;
        let per_row = graph.ids().filter(|&id| graph.per_row(id)).count();
        if per_row * rows.len() > MOST_STEPS {
            refuse!(
                "a proof for this formula can take at most {} rows, and the data has {}",
                MOST_STEPS / per_row,
                rows.len()
            );
        }
        let rounded = graph.ids().filter(|&id| formula.is_rounded(id));
        let rounded = rounded.filter_map(|id| graph.as_constant(id)).map(f64::to_bits).collect();
        Ok(Source { formula, rows, variables, rounded })
    }

    pub fn constant(&self, bits: u64) -> Interval {
        let value = f64::from_bits(bits);
        if self.rounded.contains(&bits) { Interval::around(value) } else { value.into() }
    }

    pub fn names(&self) -> Arc<[String]> {
        self.formula.variables.clone()
    }

    /// Every variable's value, given those of the free ones by their numbers.
    pub fn point(&self, free: impl IntoIterator<Item = (usize, f64)>) -> Vec<f64> {
        let mut point: Vec<f64> = self.variables.iter().map(|variable| variable.low).collect();
        free.into_iter().for_each(|(variable, x)| point[variable] = x + 0.0);
        point
    }

    /// The whole formula as a function of its free variables, perhaps upside down.
    pub fn whole(&self, negated: bool) -> Piece<'_> {
        let variables: Vec<usize> =
            (0..self.variables.len()).filter(|&i| !self.variables[i].fixed).collect();
        let (mut graph, roots) =
            self.formula.graph.rebuild(&[self.formula.body], |graph, _, node| {
                let Node::Variable(index) = node else { return graph.insert(node) };
                match variables.binary_search(&(index as usize)) {
                    Ok(place) => graph.insert(Node::Variable(place as u32)),
                    Err(_) => graph.constant(self.variables[index as usize].low),
                }
            });
        let root = if negated { graph.written(Op::Neg, &roots) } else { roots[0] };
        Piece { source: self, graph, root, variables }
    }
}

impl<'a> Piece<'a> {
    pub fn domain(&self) -> Vec<Interval> {
        let variables = self.variables.iter().map(|&i| self.source.variables[i]);
        variables.map(|variable| Interval::new(variable.low, variable.high)).collect()
    }

    /// The start that the caller gave for each variable, if any.
    pub fn starts(&self) -> impl Iterator<Item = Option<f64>> {
        self.variables.iter().map(|&i| self.source.variables[i].start)
    }

    /// Pieces that add up to this one. The terms with no variable make one of their own.
    pub fn separate(mut self) -> Vec<Piece<'a>> {
        let terms = self.terms();
        let graph = &mut self.graph;
        let mut linked = Partition::new(graph.len());
        for id in graph.reachable(&terms) {
            let varying = graph[id].operands().iter().filter(|operand| graph.varies(**operand));
            varying.for_each(|operand| linked.join(id.index(), operand.index()));
        }
        let mut sums = std::collections::BTreeMap::new();
        for term in terms {
            let group = graph.varies(term).then(|| linked.leader(term.index()));
            let sum =
                sums.entry(group).and_modify(|sum| *sum = graph.written(Op::Add, &[*sum, term]));
            sum.or_insert(term);
        }
        sums.into_values().map(|root| self.part(root)).collect()
    }

    /// The terms of the outermost sum, with constant factors multiplied through.
    fn terms(&mut self) -> Vec<Id> {
        let graph = &mut self.graph;
        let (mut terms, mut pending) = (Vec::new(), vec![(self.root, graph.constant(1.0))]);
        let mut opened = FxHashSet::default();
        while let Some((id, factor)) = pending.pop() {
            match graph[id] {
                _ if !graph.varies(id) || !opened.insert(id) => terms.push((id, factor)),
                Node::Apply(Op::Add, [a, b, _]) => pending.extend([(b, factor), (a, factor)]),
                Node::Apply(Op::Sub, [a, b, _]) => {
                    pending.extend([(b, graph.written(Op::Neg, &[factor])), (a, factor)])
                }
                Node::Apply(Op::Neg, [a, ..]) => {
                    pending.push((a, graph.written(Op::Neg, &[factor])))
                }
                Node::Apply(op @ (Op::Mul | Op::Div), [a, b, _]) if !graph.varies(b) => {
                    pending.push((a, graph.written(op, &[factor, b])))
                }
                Node::Apply(Op::Mul, [a, b, _]) if !graph.varies(a) => {
                    pending.push((b, graph.written(Op::Mul, &[factor, a])))
                }
                _ => terms.push((id, factor)),
            }
        }
        terms.into_iter().map(|(id, factor)| graph.written(Op::Mul, &[factor, id])).collect()
    }

    /// What `root` needs, at a cost that depends on its size and not on the whole graph's.
    fn part(&self, root: Id) -> Piece<'a> {
        let (mut needed, mut pending) = (std::collections::BTreeSet::new(), vec![root]);
        while let Some(id) = pending.pop() {
            if needed.insert(id) {
                pending.extend(self.graph[id].operands());
            }
        }
        let (mut graph, mut variables, mut new) =
            (Graph::default(), Vec::new(), FxHashMap::default());
        for id in needed {
            let mut node = self.graph[id].map(|operand| new[&operand]);
            if let Node::Variable(index) = node {
                node = Node::Variable(variables.len() as u32);
                variables.push(self.variables[index as usize]);
            }
            new.insert(id, graph.insert(node));
        }
        Piece { source: self.source, graph, root: new[&root], variables }
    }
}
