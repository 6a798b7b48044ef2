//! Reduces a Jacobian and its residuals to a [`Factor`] in one pass, storing neither.

use std::sync::OnceLock;

use downslope_formula::{Graph, Id, Node, Op};
use downslope_kernel::{Program, RowProgram, Rows, Triangle, Workspace};

use crate::solve::least_squares::Factor;

/// With more parameters, the normal matrix no longer fits the cache, and blocks of rows are faster.
const MOST_FUSED: usize = 48;

pub struct Jacobian {
    graph: Graph,
    /// The slopes, then the residual.
    columns: Vec<Id>,
    /// The upper triangle of `[J r]ᵀ[J r]`, in a square.
    pub normal: Option<Program>,
    rows: OnceLock<RowProgram>,
}

#[derive(Default)]
pub struct Space {
    normal: Option<Workspace>,
    rows: Option<Workspace>,
}

impl Jacobian {
    pub fn new(graph: &Graph, slopes: &[Id], residual: Id) -> Jacobian {
        let (mut graph, columns) =
            graph.rebuild(&[slopes, &[residual]].concat(), |graph, _, node| graph.insert(node));
        let normal = (slopes.len() <= MOST_FUSED).then(|| {
            let mut entries = vec![graph.constant(0.0); columns.len().pow(2)];
            for (i, j) in (0..columns.len()).flat_map(|i| (i..columns.len()).map(move |j| (i, j))) {
                let product = graph.apply(Op::Mul, &[columns[i], columns[j]]);
                entries[i * columns.len() + j] = graph.insert(Node::Sum(product));
            }
            Program::new(&graph, &entries)
        });
        Jacobian { graph, columns, normal, rows: OnceLock::new() }
    }

    /// The rough number of operations in one pass.
    pub fn work(&self, rows: usize) -> usize {
        let direct = || (self.graph.len() + self.columns.len().pow(2)) * rows / 4;
        self.normal.as_ref().map_or_else(direct, |normal| normal.work(rows))
            + self.columns.len().pow(3)
            + 200
    }

    /// Goes by the normal matrix, which is fastest, unless that has a pivot below `least_pivot`.
    #[inline]
    pub fn factor(
        &self,
        space: &mut Space,
        variables: &[f64],
        rows: Rows,
        least_pivot: f64,
        factor: &mut Factor,
    ) {
        if let Some(program) = self.normal.as_ref().filter(|_| least_pivot < 1.0) {
            let work = space.normal.get_or_insert_with(|| program.workspace());
            program.evaluate(work, variables, rows, &mut factor.triangle);
            factor.rss = factor.triangle[factor.triangle.len() - 1];
            if !factor.rss.is_finite() {
                return factor.rss = f64::NAN;
            }
            if factor.factorise(least_pivot) {
                return;
            }
        }
        self.factor_directly(space, variables, rows, factor);
    }

    fn factor_directly(
        &self,
        space: &mut Space,
        variables: &[f64],
        rows: Rows,
        factor: &mut Factor,
    ) {
        let program = self.rows.get_or_init(|| RowProgram::new(&self.graph, &self.columns));
        let (work, empty) = (space.rows.get_or_insert_with(|| program.workspace()), || {
            Triangle::new(self.columns.len())
        });
        let parts = program.fold(work, variables, rows, empty, Triangle::absorb);
        factor.triangle = parts.into_iter().reduce(Triangle::merge).unwrap_or_else(empty).entries;
        factor.triangle.iter_mut().for_each(|entry| *entry *= rows.scale.sqrt());
        factor.measure();
    }
}
