//! The record of a run, step by step.

use std::fmt;
use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::Named;
use crate::linalg::norm;
use crate::report::text::{number, table};

/// Where a run stood after some iterations.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Iterate<Values = Vec<f64>> {
    pub iteration: usize,
    pub point: Values,
    pub value: f64,
    pub gradient: Values,
}

impl Iterate {
    #[cold]
    pub(super) fn record(
        trace: &mut Vec<Self>,
        iteration: usize,
        point: &[f64],
        value: f64,
        gradient: &[f64],
    ) {
        trace.pop_if(|last| last.iteration == iteration);
        trace.push(Iterate {
            iteration,
            point: point.to_vec(),
            value,
            gradient: gradient.to_vec(),
        });
    }

    /// Keeps no gradient, no long point, and ever fewer of the iterations as the run goes on.
    #[cold]
    pub(super) fn sketch(trace: &mut Vec<Self>, iteration: usize, point: &[f64], value: f64) {
        if matches!(&trace[..], [.., a, b] if b.iteration - a.iteration < iteration / 500) {
            trace.pop();
        }
        Iterate::record(trace, iteration, if point.len() <= 256 { point } else { &[] }, value, &[]);
    }
}

/// Every iteration from 0. It displays as a table, and serialises as a list with values by name.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Trace {
    pub names: Arc<[String]>,
    pub steps: Vec<Iterate>,
}

impl Serialize for Trace {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let named = |values: &[f64]| Named::new(self.names.clone(), values.to_vec());
        serializer.collect_seq(self.steps.iter().map(|step| Iterate {
            iteration: step.iteration,
            point: named(&step.point),
            value: step.value,
            gradient: named(&step.gradient),
        }))
    }
}

impl fmt::Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_VARIABLES: usize = 6;
        let shown = &self.names[..self.names.len().min(MOST_VARIABLES)];
        let each_slope = self.names.len() <= 3;
        let mut header = [&["step".into()], shown, &["value".into()]].concat();
        if each_slope {
            header.extend(shown.iter().map(|name| format!("slope in {name}")));
        } else {
            header.push("norm of gradient".into());
        }
        let mut rows = vec![header];
        for step in &self.steps {
            let slopes = if each_slope { &step.gradient[..] } else { &[norm(&step.gradient)] };
            let cells = step.point[..shown.len()].iter().chain([&step.value]).chain(slopes);
            let mut row = vec![step.iteration.to_string()];
            row.extend(cells.map(|&cell| number(cell, 7)));
            rows.push(row);
        }
        table(f, &rows)?;
        if shown.len() < self.names.len() {
            writeln!(f, "  (The first {} of {} variables.)", shown.len(), self.names.len())?;
        }
        Ok(())
    }
}
