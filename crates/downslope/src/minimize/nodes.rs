//! Chosen nodes of a graph, and the data to evaluate them on.

use std::borrow::Cow;
use std::sync::Arc;

use downslope_formula::{Graph, Id};
use downslope_kernel::{Program, Rows, Workspace};
use smallvec::SmallVec;

use super::large::Disk;

/// The columns that a graph reads.
#[derive(Clone, Default)]
pub struct Data<'a> {
    pub columns: Vec<Cow<'a, [f64]>>,
    pub rows: usize,
    pub extent: Extent,
}

/// Which rows a sum runs over.
#[derive(Clone, Default)]
pub enum Extent {
    #[default]
    Columns,
    /// The columns are a sample, and stand for this many rows.
    Sample(usize),
    Disk(Arc<Disk>),
}

impl<'a> Data<'a> {
    pub fn borrowing(columns: &'a [Cow<'_, [f64]>], rows: usize) -> Self {
        let columns = columns.iter().map(|column| Cow::Borrowed(&**column)).collect();
        Data { columns, rows, extent: Extent::Columns }
    }

    pub fn borrowed(&self) -> Data<'_> {
        Data { extent: self.extent.clone(), ..Data::borrowing(&self.columns, self.rows) }
    }

    pub fn into_owned(self) -> Data<'static> {
        let columns = self.columns.into_iter().map(|column| column.into_owned().into()).collect();
        Data { columns, rows: self.rows, extent: self.extent }
    }

    /// The value of `sum(1)`.
    pub fn count(&self) -> usize {
        if let Extent::Sample(whole) = self.extent { whole } else { self.rows }
    }
}

/// Nodes that have one value for all rows, ready to evaluate.
pub struct Nodes {
    program: Program,
    workspace: Workspace,
    values: Vec<f64>,
}

impl Nodes {
    pub fn new(graph: &Graph, nodes: &[Id]) -> Self {
        let program = Program::new(graph, nodes);
        Nodes { workspace: program.workspace(), program, values: vec![0.0; nodes.len()] }
    }

    /// The rough number of operations in one evaluation.
    pub fn work(&self, data: &Data<'_>) -> usize {
        1 + self.program.work(data.rows)
    }

    #[inline(always)]
    pub fn at(&mut self, point: &[f64], data: &Data<'_>) -> &[f64] {
        let Nodes { program, workspace, values } = self;
        if data.columns.is_empty() {
            program.evaluate(workspace, point, Rows::new(&[], data.rows), values);
        } else if let Extent::Disk(disk) = &data.extent {
            program.evaluate_in_blocks(workspace, point, values, |sums, total| {
                disk.add_up(sums, total)
            });
        } else {
            let columns: SmallVec<[&[f64]; 16]> =
                data.columns.iter().map(|column| &**column).collect();
            let mut rows = Rows::new(&columns, data.rows);
            if let Extent::Sample(whole) = data.extent {
                rows.scale = whole as f64 / data.rows as f64;
            }
            program.evaluate(workspace, point, rows, values);
        }
        values
    }
}
