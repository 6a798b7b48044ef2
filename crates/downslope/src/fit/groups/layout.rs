//! Sorts rows into their groups.

use std::borrow::Cow;
use std::ops::Range;

/// The rows, with each group's together.
pub struct Layout<'a> {
    pub columns: Vec<Cow<'a, [f64]>>,
    /// Where each group starts, and then the end.
    edges: Vec<usize>,
    /// Where each row came from, unless none has moved.
    sources: Option<Vec<usize>>,
}

impl<'a> Layout<'a> {
    pub fn new(columns: &[&'a [f64]], of_row: &[u32], groups: usize) -> Self {
        let (mut edges, mut runs) = (vec![0; groups + 1], 0);
        let mut in_order = true;
        let mut rest = of_row;
        while let Some(&group) = rest.first() {
            let length = rest.iter().position(|&other| other != group).unwrap_or(rest.len());
            edges[group as usize + 1] += length;
            in_order &= group >= runs;
            (runs, rest) = (group + 1, &rest[length..]);
        }
        (0..groups).for_each(|group| edges[group + 1] += edges[group]);
        if in_order {
            return Layout {
                columns: columns.iter().copied().map(Cow::Borrowed).collect(),
                edges,
                sources: None,
            };
        }
        let (mut next, mut sources) = (edges.clone(), vec![0; of_row.len()]);
        for (row, &group) in of_row.iter().enumerate() {
            sources[next[group as usize]] = row;
            next[group as usize] += 1;
        }
        let columns =
            columns.iter().map(|column| sources.iter().map(|&row| column[row]).collect()).collect();
        Layout { columns, edges, sources: Some(sources) }
    }

    pub fn count(&self) -> usize {
        self.edges.len() - 1
    }

    /// Where a row was before.
    pub fn source(&self, row: usize) -> usize {
        self.sources.as_ref().map_or(row, |sources| sources[row])
    }

    pub fn rows(&self, group: usize) -> Range<usize> {
        self.edges[group]..self.edges[group + 1]
    }
}
