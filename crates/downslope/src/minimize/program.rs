//! Evaluates chosen nodes of a graph.

use downslope_formula::{Evaluator, Graph, Id};
pub struct Program {
    graph: Graph,
    outputs: Vec<Id>,
    out: Vec<f64>,
}
impl Program {
    pub fn new(graph: &Graph, outputs: &[Id]) -> Self {
        let (graph, outputs) = graph.rebuild(outputs, |g, _, n| g.insert(n));
        Program { graph, out: vec![0.0; outputs.len()], outputs }
    }
    pub fn run<C: AsRef<[f64]>>(&mut self, point: &[f64], columns: &[C], rows: usize) -> &[f64] {
        let columns: Vec<&[f64]> = columns.iter().map(|c| c.as_ref()).collect();
        let e = Evaluator::new(&self.graph, point, &columns, rows);
        for (o, id) in self.out.iter_mut().zip(&self.outputs) {
            *o = e.value(*id);
        }
        &self.out
    }
}
