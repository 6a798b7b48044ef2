//! A node of a graph, over its data, as an objective.

use downslope_formula::{Graph, Id};

use super::batches::Batches;
use super::nodes::{Data, Nodes};
use crate::solve::{Objective, copy};

/// Past this many nodes, differences of the gradient stand in for the Hessian's graph.
const MOST_HESSIAN_NODES: usize = 3_000_000;

pub struct Compiled<'a> {
    pub graph: Graph,
    pub root: Id,
    pub data: Data<'a>,
    /// The node of each variable's slope; `None` for a fixed variable.
    pub slopes: Vec<Option<Id>>,
    pub batches: Option<Batches>,
    /// The rough number of operations in one evaluation.
    pub work: usize,
    /// The number of nodes in the value and the gradient.
    pub size: usize,
    first: Nodes,
    /// The entries of the Hessian's lower triangle that can be other than zero. Built on first use.
    second: Option<(Nodes, Vec<(usize, usize)>)>,
}

fn value_and_slopes(graph: &mut Graph, root: Id, slopes: &[Option<Id>]) -> Vec<Id> {
    let zero = graph.constant(0.0);
    [root].into_iter().chain(slopes.iter().map(|slope| slope.unwrap_or(zero))).collect()
}

impl<'a> Compiled<'a> {
    /// `free` says of each variable whether its slope is wanted. A point may hold further values,
    /// for variables of the graph beyond those.
    pub fn new(
        mut graph: Graph,
        root: Id,
        data: Data<'a>,
        free: impl ExactSizeIterator<Item = bool>,
    ) -> Self {
        let all = graph.gradient(root, free.len());
        let slopes: Vec<_> =
            all.into_iter().zip(free).map(|(slope, free)| free.then_some(slope)).collect();
        let outputs = value_and_slopes(&mut graph, root, &slopes);
        let (first, size) = (Nodes::new(&graph, &outputs), graph.len());
        let work = first.work(&data);
        Compiled { graph, root, data, slopes, batches: None, work, size, first, second: None }
    }

    /// The same code over other data, and without mini-batches.
    pub fn over<'b>(self, data: Data<'b>) -> Compiled<'b> {
        let Compiled { graph, root, slopes, size, first, second, .. } = self;
        let work = first.work(&data);
        Compiled { graph, root, data, slopes, batches: None, work, size, first, second }
    }

    pub fn into_owned(mut self) -> Compiled<'static> {
        let data = std::mem::take(&mut self.data).into_owned();
        self.over(data)
    }

    pub fn free(&self) -> impl ExactSizeIterator<Item = bool> {
        self.slopes.iter().map(Option::is_some)
    }

    /// The value, then the gradient.
    #[inline]
    pub fn outputs(&mut self, point: &[f64]) -> &[f64] {
        self.first.at(point, &self.data)
    }

    /// The value, the gradient, and then the entries of the Hessian at the places given.
    pub fn with_second_derivatives(&mut self) -> (Nodes, Vec<(usize, usize)>) {
        let first = value_and_slopes(&mut self.graph, self.root, &self.slopes);
        self.second_derivatives(first)
    }

    fn second_derivatives(&mut self, mut nodes: Vec<Id>) -> (Nodes, Vec<(usize, usize)>) {
        let mut places = Vec::new();
        for (i, slope) in self.slopes.iter().enumerate() {
            let row = slope.map(|slope| self.graph.sparse_gradient(slope)).unwrap_or_default();
            for (j, node) in row.into_iter().filter(|&(j, _)| j <= i && self.slopes[j].is_some()) {
                nodes.push(node);
                places.push((i, j));
            }
        }
        (Nodes::new(&self.graph, &nodes), places)
    }
}

impl Objective for Compiled<'_> {
    #[inline]
    fn value_and_gradient(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let outputs = self.outputs(point);
        copy(gradient, &outputs[1..]);
        outputs[0]
    }

    fn hessian(&mut self, point: &[f64], hessian: &mut [f64]) -> bool {
        let n = self.slopes.len();
        if self.second.is_none() && n * self.size <= MOST_HESSIAN_NODES {
            self.second = Some(self.second_derivatives(Vec::new()));
        }
        let Some((nodes, places)) = &mut self.second else { return false };
        hessian.fill(0.0);
        for (&entry, &(i, j)) in nodes.at(point, &self.data).iter().zip(&*places) {
            (hessian[i * n + j], hessian[j * n + i]) = (entry, entry);
        }
        true
    }

    fn batches(&self) -> usize {
        self.batches.as_ref().map_or(1, Batches::count)
    }

    fn next_batch(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        match &mut self.batches {
            Some(batches) => batches.draw(&self.data).value_and_gradient(point, gradient),
            None => self.value_and_gradient(point, gradient),
        }
    }
}
