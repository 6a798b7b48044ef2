//! A formula with long indexed sums, run as loops: each term is a row for the kernel.

use std::sync::{Mutex, PoisonError};

use downslope_formula::{Id, Input, Node, Part};
use downslope_kernel::{RowProgram, Rows, Workspace};
use smallvec::SmallVec;

use super::run::Problem;
use crate::solve::Objective;

/// One part of the formula, with room for its terms.
struct Loop {
    terms: usize,
    inputs: Vec<Input>,
    program: RowProgram,
    workspace: Workspace,
    /// Each input's value: in `columns` if it differs between terms, and otherwise in `shared`.
    columns: Vec<Vec<f64>>,
    shared: Vec<f64>,
    /// For each term, the value and then the slope with respect to each input.
    results: Mutex<Vec<Vec<f64>>>,
}

pub struct Loops {
    loops: Vec<Loop>,
    totals: Vec<f64>,
    /// The slope of the whole with respect to each total.
    weights: Vec<f64>,
    sign: f64,
    work: usize,
}

impl Loop {
    fn new(Part { terms, expression, inputs }: Part) -> Self {
        let mut graph = expression.graph;
        let slopes = graph.gradient(expression.body, inputs.len());
        let outputs: Vec<Id> = [expression.body].into_iter().chain(slopes).collect();
        let mut columns = Vec::new();
        let leaves: Vec<Node> = (inputs.iter().zip(0..))
            .map(|(input, k)| {
                columns.push(match *input {
                    Input::Index(first) => {
                        (first..).take(terms).map(|index| index as f64).collect()
                    }
                    Input::Each(_) => vec![0.0; terms],
                    _ => return Node::Variable(k),
                });
                Node::Column(columns.len() as u32 - 1)
            })
            .collect();
        let (graph, outputs) = graph.rebuild(&outputs, |graph, _, node| match node {
            Node::Variable(k) => graph.insert(leaves[k as usize]),
            _ => graph.insert(node),
        });
        let program = RowProgram::new(&graph, &outputs);
        let results = Mutex::new(vec![vec![0.0; terms]; outputs.len()]);
        Loop {
            terms,
            shared: vec![0.0; inputs.len()],
            inputs,
            workspace: program.workspace(),
            program,
            columns,
            results,
        }
    }

    /// Computes every term and its slopes, and returns the total.
    fn forward(&mut self, point: &[f64], totals: &[f64]) -> f64 {
        let mut columns = self.columns.iter_mut();
        for (input, shared) in self.inputs.iter().zip(&mut self.shared) {
            match input {
                Input::Variable(variable) => *shared = point[*variable],
                Input::Total(part) => *shared = totals[*part],
                Input::Index(_) => _ = columns.next(),
                Input::Each(each) => {
                    let column = columns.next().map_or(&mut [][..], Vec::as_mut_slice);
                    column
                        .iter_mut()
                        .zip(each)
                        .for_each(|(cell, &variable)| *cell = point[variable as usize]);
                }
            }
        }
        let columns: SmallVec<[&[f64]; 16]> = self.columns.iter().map(Vec::as_slice).collect();
        self.program.fold(
            &mut self.workspace,
            &self.shared,
            Rows::new(&columns, self.terms),
            || (),
            |(), block| {
                let mut results = self.results.lock().unwrap_or_else(PoisonError::into_inner);
                for (index, result) in results.iter_mut().enumerate() {
                    result[block.rows.clone()].copy_from_slice(block.result(index));
                }
            },
        );
        sum(&self.results.get_mut().unwrap_or_else(PoisonError::into_inner)[0])
    }

    /// Adds the slopes, times `weight`, to those of the variables and of earlier totals.
    fn backward(&mut self, weight: f64, gradient: &mut [f64], weights: &mut [f64]) {
        let results = self.results.get_mut().unwrap_or_else(PoisonError::into_inner);
        for (input, slopes) in self.inputs.iter().zip(&results[1..]) {
            match input {
                Input::Variable(variable) => gradient[*variable] += weight * sum(slopes),
                Input::Total(part) => weights[*part] += weight * sum(slopes),
                Input::Index(_) => {}
                Input::Each(each) => {
                    each.iter().zip(slopes).for_each(|(&variable, slope)| {
                        gradient[variable as usize] += weight * slope
                    });
                }
            }
        }
    }
}

/// Adds pairwise, so that rounding grows only with the logarithm of the length.
fn sum(values: &[f64]) -> f64 {
    if values.len() > 256 {
        let (left, right) = values.split_at(values.len() / 2);
        return sum(left) + sum(right);
    }
    let (chunks, rest) = values.as_chunks::<8>();
    let lanes = chunks
        .iter()
        .fold([0.0; 8], |sums, chunk| std::array::from_fn(|lane| sums[lane] + chunk[lane]));
    lanes.iter().chain(rest).sum()
}

impl Loops {
    /// The formula, times `sign`.
    pub fn new(parts: Vec<Part>, sign: f64) -> Self {
        let work = parts.iter().map(|part| part.terms * part.expression.graph.len()).sum();
        let zeros = vec![0.0; parts.len()];
        Loops {
            loops: parts.into_iter().map(Loop::new).collect(),
            totals: zeros.clone(),
            weights: zeros,
            sign,
            work,
        }
    }
}

impl Objective for Loops {
    fn value_and_gradient(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        let last = self.loops.len() - 1;
        for (part, each) in self.loops.iter_mut().enumerate() {
            self.totals[part] = each.forward(point, &self.totals);
        }
        gradient.fill(0.0);
        self.weights.fill(0.0);
        self.weights[last] = self.sign;
        for (part, each) in self.loops.iter_mut().enumerate().rev() {
            // A total in a branch that is not taken must not spoil a slope.
            if self.weights[part] != 0.0 {
                each.backward(self.weights[part], gradient, &mut self.weights);
            }
        }
        self.sign * self.totals[last]
    }
}

impl Problem for Loops {
    fn objective(&mut self) -> &mut impl Objective {
        self
    }

    fn work(&self) -> usize {
        self.work
    }

    fn suits_newton(&self) -> bool {
        false
    }
}
