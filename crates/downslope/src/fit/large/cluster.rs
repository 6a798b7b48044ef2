//! Rows in partitions that some other system holds. It runs our tasks, and merges their results.

use std::fmt::Debug;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::summary::{Query, Summary};
use crate::error::{Error, Result, refuse};
use crate::fit::input::Input;
use crate::fit::request::Request;
use crate::fit::{Family, Noise, Weighting};
use crate::table::TimeScale;
use crate::table::large::Sample;
use crate::{Options, Table};

/// Whatever holds the partitions of a [`Table::on_cluster`].
pub trait Cluster: Debug + Send + Sync {
    /// [Runs](Task::run) `task` on every partition, and [merges](Partial::merge) the results.
    fn reduce(&self, task: &Task) -> Result<Partial>;
}

/// Work for each partition. It is small, and running it again gives the same result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Task {
    columns: Vec<String>,
    /// Without one, the task is to draw a sample.
    pass: Option<Box<Pass>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
struct Pass {
    formula: Arc<str>,
    header: Arc<[String]>,
    family: Family,
    weighting: Weighting,
    scales: Vec<TimeScale>,
    /// Every variable, with its value if it is fixed.
    variables: Vec<(String, Option<f64>)>,
    query: Query,
}

/// The result of a [`Task`] on some of the partitions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub enum Partial {
    /// From the first task of a fit.
    Sample(Sample),
    /// From each later one.
    Summary(Summary),
}

impl Partial {
    /// The result for the partitions of both.
    pub fn merge(self, later: Self) -> Result<Self> {
        match (self, later) {
            (Self::Sample(first), Self::Sample(later)) => first.merge(later).map(Self::Sample),
            (Self::Summary(first), Self::Summary(later)) => first.merge(later).map(Self::Summary),
            _ => refuse!("a sample and a summary cannot be merged"),
        }
    }
}

impl Task {
    /// The only columns that a partition needs.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Messages call the partition `name`.
    pub fn run(&self, partition: &Table, name: &str) -> Result<Partial> {
        let outcome = match &self.pass {
            None => Sample::of(partition, &self.columns, name).map(Partial::Sample),
            Some(pass) => pass.run(partition, &self.columns).map(|mut summary| {
                summary.fault = summary.fault.map(|fault| format!("In {name}: {fault}"));
                Partial::Summary(summary)
            }),
        };
        outcome.map_err(|error| match error {
            Error::Input(problem) => Error::Input(format!("{name}: {problem}")),
            other => other,
        })
    }
}

impl Pass {
    fn run(&self, partition: &Table, columns: &[String]) -> Result<Summary> {
        let mut options = Options::default();
        for (name, fixed) in &self.variables {
            let given = if fixed.is_some() { &mut options.fix } else { &mut options.start };
            given.push((name, fixed.unwrap_or(0.0)));
        }
        let (family, header) = (self.family, &*self.header);
        let weight =
            self.weighting.column().and_then(|name| header.iter().position(|known| known == name));
        let request =
            Request { text: &self.formula, header, options: &options, family, weight, by: None };
        let model = request.model()?;
        let variables = options.resolve(&model.formula.variables)?;
        let used = model.formula.columns.len() + usize::from(weight.is_some());
        if model.free.len() != self.query.point.len() || used != columns.len() {
            refuse!("the task is damaged, or from another version of downslope");
        }
        let rows = partition.complete_rows_on(&partition.places_of(columns)?, &self.scales)?;
        let fingerprint = rows.fingerprint(columns);
        let noise = Noise { family, weighting: self.weighting.clone() };
        let mut summary = self.query.answer(&model, &variables, &noise, rows)?;
        summary.fingerprint = fingerprint;
        Ok(summary)
    }
}

pub(crate) fn sample(cluster: &dyn Cluster, columns: Vec<String>) -> Result<Sample> {
    match cluster.reduce(&Task { columns, pass: None })? {
        Partial::Sample(sample) => Ok(sample),
        Partial::Summary(_) => refuse!("the cluster answered with the result of another task"),
    }
}

/// One pass over partitions that had these names and fingerprints when they were sampled.
pub(super) fn summarise(
    cluster: &dyn Cluster,
    census: &[(String, u64)],
    input: &Input,
    query: Query,
) -> Result<Summary> {
    let (model, formula) = (&input.model, &input.model.formula);
    let used = formula.columns.iter().map(|&column| &*model.header[column]);
    let columns = used.chain(input.noise.weighting.column()).map(String::from).collect();
    let fixed = input.variables.iter().map(|variable| variable.start.filter(|_| variable.fixed));
    let pass = Pass {
        formula: formula.text.clone(),
        header: model.header.clone(),
        family: input.noise.family,
        weighting: input.noise.weighting.clone(),
        scales: input.rows.time_scales.clone(),
        variables: formula.variables.iter().cloned().zip(fixed).collect(),
        query,
    };
    let task = Task { columns, pass: Some(pass.into()) };
    let Partial::Summary(summary) = cluster.reduce(&task)? else {
        refuse!("the cluster answered with the result of another task");
    };
    if summary.fingerprint == census.iter().fold(0, |sum: u64, part| sum.wrapping_add(part.1)) {
        return Ok(summary);
    }
    let now: rustc_hash::FxHashSet<_> = sample(cluster, task.columns)?.census().collect();
    let changed = census.iter().find(|part| !now.contains(part));
    refuse!(
        "{} changed between passes; the rows must stay the same until the fit ends",
        changed.map_or("the data", |(name, _)| name)
    )
}
