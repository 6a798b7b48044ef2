//! Gives an indexed parameter a place for each level of its columns.

use std::sync::Arc;

use downslope_formula::syntax::stem;
use downslope_formula::{Evaluator, Formula, Id, Keyed};
use rustc_hash::FxHashMap;

use crate::Options;
use crate::error::{Result, refuse};
use crate::fit::curve::sums;
use crate::fit::model::{Model, Spec};
use crate::fit::request::MOST_PARAMETERS;
use crate::solve::Variable;
use crate::solve::least_squares::normal::Few;
use crate::table::Labels;

/// The index with the most levels makes the groups. A parameter with another index is written out
/// as one shared parameter for each level.
pub struct Levels {
    /// Every parameter: the formula's variables in order, an indexed one at each of its levels.
    pub names: Arc<[String]>,
    /// For each parameter, the formula's variable that it is a level of.
    pub origins: Vec<usize>,
    /// The formula with every index dropped.
    pub pooled: Arc<Model>,
    /// The formula for one group, with the other indices written out.
    pub model: Arc<Model>,
    /// The columns that this adds, which number the levels of those indices.
    pub codes: Vec<Vec<f64>>,
    /// For each of its variables: its first parameter, and whether there is one for each group.
    pub places: Vec<(usize, bool)>,
    pub groups: Arc<Index>,
    /// Each set of labels that the rows have in all the indexing columns.
    pub cells: Vec<Vec<String>>,
}

/// The combinations of labels that some columns have, numbered in order of first appearance.
pub struct Index {
    pub of_row: Vec<u32>,
    /// The first row of each.
    firsts: Vec<usize>,
}

impl Index {
    fn new(columns: &[&Labels]) -> Index {
        let mut this = Index { of_row: vec![0; columns[0].of_row.len()], firsts: Vec::new() };
        for column in columns {
            let (mut known, mut last) = (FxHashMap::default(), None);
            this.firsts.clear();
            for (row, (level, &label)) in this.of_row.iter_mut().zip(&column.of_row).enumerate() {
                let (key, next) = ((*level, label), this.firsts.len() as u32);
                *level = match last {
                    Some((previous, level)) if previous == key => level,
                    _ => *known.entry(key).or_insert(next),
                };
                this.firsts.extend((*level == next).then_some(row));
                last = Some((key, *level));
            }
        }
        this
    }

    pub fn count(&self) -> usize {
        self.firsts.len()
    }

    /// The labels of each combination, in the columns that it was made from.
    fn labels<'l>(&self, columns: &[&'l Labels]) -> impl Iterator<Item = Few<&'l str>> {
        let label = |column: &'l Labels, row: usize| &*column.names[column.of_row[row] as usize];
        self.firsts
            .iter()
            .map(move |&row| columns.iter().map(|column| label(column, row)).collect())
    }
}

/// The options, with `Vm[state]` read as `Vm`: every level.
fn resolve(options: &Options, formula: &Formula, names: &[String]) -> Result<Vec<Variable>> {
    let mut options = options.clone();
    let given = options.start.iter_mut().chain(&mut options.fix).map(|entry| &mut entry.0);
    for name in given.chain(options.bounds.iter_mut().map(|entry| &mut entry.0)) {
        if formula.keyed.iter().any(|keyed| formula.variables[keyed.variable] == *name) {
            *name = stem(name);
        }
    }
    options.resolve(names)
}

/// A group's program would take `mean(x)` over its own rows, so such sums are worked out first.
fn without_sums(formula: &Formula, columns: &[&[f64]]) -> Result<Formula> {
    if let Some(sum) = sums(formula).find(|&id| formula.graph.varies(id)) {
        refuse!(
            "`{}` runs over the rows and has a parameter in it, which cannot go with an indexed one",
            formula.excerpt(sum)
        );
    }
    let values = vec![0.0; formula.variables.len()];
    let evaluator = Evaluator::new(&formula.graph, &values, columns, columns[0].len());
    let known: Vec<(Id, f64)> = sums(formula).map(|id| (id, evaluator.value(id))).collect();
    Ok(formula.clone().with_constants(&known))
}

impl Levels {
    /// The places in the table of the columns that index any parameter.
    pub fn key_columns(formula: &Formula) -> Vec<usize> {
        let mut columns: Vec<usize> =
            formula.keyed.iter().flat_map(|keyed| keyed.columns.clone()).collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    /// `labels` are those of the [key columns](Levels::key_columns). Also reads the options.
    pub fn new(
        written: &Model,
        columns: &[&[f64]],
        labels: &[Labels],
        options: &Options,
    ) -> Result<(Levels, Vec<Variable>)> {
        let (formula, key_columns) = (&written.formula, Levels::key_columns(&written.formula));
        let columns_of = |keyed: &Keyed| -> Vec<&Labels> {
            keyed
                .columns
                .iter()
                .map(|column| &labels[key_columns.partition_point(|known| known < column)])
                .collect()
        };
        let mut indices: Vec<Arc<Index>> = Vec::new();
        for keyed in &formula.keyed {
            let twin = formula
                .keyed
                .iter()
                .zip(&indices)
                .find(|(earlier, _)| earlier.columns == keyed.columns);
            indices.push(
                twin.map(|(_, index)| index.clone())
                    .unwrap_or_else(|| Index::new(&columns_of(keyed)).into()),
            );
        }
        let groups =
            indices.iter().max_by_key(|index| index.count()).expect("there is an index").clone();
        let (mut names, mut origins, mut places) = (Vec::new(), Vec::new(), Vec::new());
        for (variable, name) in formula.variables.iter().enumerate() {
            let keyed =
                formula.keyed.iter().zip(&indices).find(|(keyed, _)| keyed.variable == variable);
            places
                .push((names.len(), keyed.is_some_and(|(_, index)| index.of_row == groups.of_row)));
            match keyed {
                Some((keyed, index)) => names.extend(
                    index.labels(&columns_of(keyed)).map(|level| keyed.name_at(&level.join(","))),
                ),
                None => names.push(name.clone()),
            }
            origins.resize(names.len(), variable);
        }
        let variables = resolve(options, formula, &names)?;
        let all_fixed = |first: usize, count: usize| {
            variables[first..][..count].iter().all(|variable| variable.fixed)
        };
        let has_sums = sums(formula).next().is_some();
        let constant = without_sums(formula, columns)?;
        let model_of = |formula: &Formula, is_new: bool, fixed: Vec<bool>| match (Spec {
            fixed,
            ..written.spec.clone()
        }) {
            spec if is_new => Arc::new(Model::new(formula.clone(), written.header.clone(), spec)),
            spec => written.variant(spec),
        };
        let uniform = |(variable, &(first, _)): (usize, &(usize, bool))| {
            let mut levels = (first..names.len()).take_while(|&i| origins[i] == variable);
            levels.all(|i| variables[i].fixed && variables[i].start == variables[first].start)
        };
        let pooled =
            model_of(&constant, has_sums, places.iter().enumerate().map(uniform).collect());
        let (mut spread, mut codes) = (constant, Vec::new());
        for (keyed, index) in formula.keyed.iter().zip(&indices) {
            let ((first, is_local), count) = (places[keyed.variable], index.count());
            if is_local {
                continue;
            }
            if places.len() + count > MOST_PARAMETERS {
                refuse!(
                    "only one index can have many levels: the parameters with the others may number {MOST_PARAMETERS} in all"
                );
            }
            spread = spread.with_levels(keyed, &names[first..][..count]);
            places.extend((first + 1..first + count).map(|place| (place, false)));
            codes.push(index.of_row.iter().map(|&level| level.into()).collect());
        }
        let fixed = places
            .iter()
            .map(|&(first, is_local)| all_fixed(first, if is_local { groups.count() } else { 1 }));
        let model = model_of(&spread, has_sums || !codes.is_empty(), fixed.collect());
        let all: Vec<&Labels> = labels.iter().collect();
        let cells = if labels.len() == 1 { groups.clone() } else { Index::new(&all).into() };
        let cells =
            cells.labels(&all).map(|cell| cell.into_iter().map(String::from).collect()).collect();
        Ok((
            Levels { names: names.into(), origins, pooled, model, codes, places, groups, cells },
            variables,
        ))
    }

    /// The parameter that a variable of the group's model stands for.
    #[inline]
    pub fn place(&self, variable: usize, group: usize) -> usize {
        let (first, is_local) = self.places[variable];
        if is_local { first + group } else { first }
    }
}
