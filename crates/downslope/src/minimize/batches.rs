//! Mini-batches: a few rows at a time, each row once in a pass, in a seeded order.

use downslope_formula::{Id, Node, Op};
use fastrand::Rng;

use super::compiled::Compiled;
use super::nodes::{Data, Nodes};

pub struct Batches {
    /// The estimate, over the rows last drawn.
    estimate: Box<Compiled<'static>>,
    /// The rows before `next` have been drawn in this pass.
    order: Vec<usize>,
    next: usize,
    random: Rng,
}

impl Batches {
    /// A sum over a batch is scaled up to estimate the whole. Sums of data alone stay exact.
    pub fn new(whole: &Compiled<'_>, size: usize, seed: u64) -> Self {
        let Compiled { graph, data, .. } = whole;
        let mut known: Vec<Id> = graph.reachable(&[whole.root]);
        known.retain(|&id| matches!(graph[id], Node::Sum(_)) && !graph.varies(id));
        let values = Nodes::new(graph, &known).at(&[], data).to_vec();
        let (graph, roots) =
            graph.rebuild(&[whole.root], |graph, old, node| match known.binary_search(&old) {
                Ok(index) => graph.constant(values[index]),
                Err(_) if matches!(node, Node::Sum(_)) => {
                    let factors =
                        [graph.constant(data.rows as f64 / size as f64), graph.insert(node)];
                    graph.apply(Op::Mul, &factors)
                }
                Err(_) => graph.folded(node),
            });
        let columns = vec![vec![0.0; size].into(); data.columns.len()];
        let batch = Data { columns, rows: size, ..Data::default() };
        let estimate = Box::new(Compiled::new(graph, roots[0], batch, whole.free()));
        Batches { estimate, order: (0..data.rows).collect(), next: 0, random: Rng::with_seed(seed) }
    }

    /// The batches in a pass. With rows left over, a pass is never a single batch.
    pub fn count(&self) -> usize {
        self.order.len().div_ceil(self.estimate.data.rows)
    }

    pub fn work(&self) -> usize {
        self.estimate.work
    }

    pub fn draw(&mut self, whole: &Data<'_>) -> &mut Compiled<'static> {
        let (size, rows) = (self.estimate.data.rows, self.order.len());
        let first = if self.next + size <= rows { self.next } else { 0 };
        self.next = first + size;
        for place in first..self.next {
            self.order.swap(place, self.random.usize(place..rows));
        }
        for (batch, column) in self.estimate.data.columns.iter_mut().zip(&whole.columns) {
            batch
                .to_mut()
                .iter_mut()
                .zip(&self.order[first..])
                .for_each(|(cell, &row)| *cell = column[row]);
        }
        &mut self.estimate
    }
}
