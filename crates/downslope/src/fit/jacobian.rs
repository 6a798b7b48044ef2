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
    /// The sum of the loss, where that is not the square of the residual.
    loss: Option<Program>,
    /// The upper triangle of `[J r]ᵀ[J r]`, in a square, and then any other loss.
    pub normal: Option<Program>,
    rows: OnceLock<RowProgram>,
}

#[derive(Default)]
pub struct Space {
    normal: Option<Workspace>,
    rows: Option<Workspace>,
    loss: Option<Workspace>,
}

impl Jacobian {
    pub fn new(graph: &Graph, slopes: &[Id], residual: Id, loss: Option<Id>) -> Jacobian {
        let roots = [slopes, &[residual], loss.as_slice()].concat();
        let (mut graph, mut columns) = graph.rebuild(&roots, |graph, _, node| graph.insert(node));
        let loss = loss.and_then(|_| columns.pop()).map(|loss| graph.insert(Node::Sum(loss)));
        let normal = (slopes.len() <= MOST_FUSED).then(|| {
            let mut entries = vec![graph.constant(0.0); columns.len().pow(2)];
            for (i, j) in (0..columns.len()).flat_map(|i| (i..columns.len()).map(move |j| (i, j))) {
                let product = graph.apply(Op::Mul, &[columns[i], columns[j]]);
                entries[i * columns.len() + j] = graph.insert(Node::Sum(product));
            }
            entries.extend(loss);
            Program::new(&graph, &entries)
        });
        let loss = loss.map(|loss| Program::new(&graph, &[loss]));
        Jacobian { graph, columns, loss, normal, rows: OnceLock::new() }
    }

    /// The number of values that `normal` gives. The last is the loss.
    pub fn entries(&self) -> usize {
        self.columns.len().pow(2) + usize::from(self.loss.is_some())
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
            let square = factor.triangle.len();
            factor.triangle.resize(self.entries(), 0.0);
            program.evaluate(work, variables, rows, &mut factor.triangle);
            let loss = factor.triangle[factor.triangle.len() - 1];
            factor.triangle.truncate(square);
            factor.rss = factor.triangle[square - 1];
            if !(factor.rss + loss).is_finite() {
                return factor.rss = f64::NAN;
            }
            if factor.factorise(least_pivot) {
                return factor.rss = loss.max(0.0);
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
        if let Some(program) = self.loss.as_ref().filter(|_| !factor.rss.is_nan()) {
            let mut loss = [0.0];
            program.evaluate(
                space.loss.get_or_insert_with(|| program.workspace()),
                variables,
                rows,
                &mut loss,
            );
            factor.rss = if loss[0].is_finite() { loss[0].max(0.0) } else { f64::NAN };
        }
    }
}
