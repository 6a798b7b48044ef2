//! Quantities that are made of the parameters, such as `eff = Vm/K`.

use std::sync::Arc;

use downslope_formula::syntax::{self, closest, stem};
use downslope_formula::{Evaluator, Formula, Graph, Id, Node, Scope};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::error::{Result, refuse};
use crate::report::text::list;

/// The estimate of a derived quantity.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Derived {
    pub value: f64,
    pub stderr: f64,
    pub interval: [f64; 2],
}

impl Default for Derived {
    fn default() -> Self {
        Derived { value: f64::NAN, stderr: f64::NAN, interval: [f64::NAN; 2] }
    }
}

/// An expression with its slopes, and then the same without them.
struct Expression {
    graph: Graph,
    root: Id,
    slopes: Vec<Id>,
    plain: (Graph, Id),
}

pub struct Quantity {
    pub name: String,
    expression: Arc<Expression>,
    /// The parameter that each of its variables stands for.
    pub places: Vec<usize>,
}

impl Quantity {
    fn evaluate<'g>(&self, graph: &'g Graph, values: &[f64]) -> Evaluator<'g> {
        Evaluator::new(
            graph,
            &self.places.iter().map(|&place| values[place]).collect::<Vec<_>>(),
            &[],
            0,
        )
    }

    pub fn value(&self, values: &[f64]) -> f64 {
        self.evaluate(&self.expression.plain.0, values).value(self.expression.plain.1)
    }

    /// The value, and the slope in each parameter that it uses.
    pub fn at(&self, values: &[f64]) -> (f64, Vec<(usize, f64)>) {
        let Expression { graph, root, slopes, .. } = &*self.expression;
        let evaluator = self.evaluate(graph, values);
        (
            evaluator.value(*root),
            self.places
                .iter()
                .zip(slopes)
                .map(|(&place, &slope)| (place, evaluator.value(slope)))
                .collect(),
        )
    }
}

/// Reads definitions, each of which may use the ones before it. A name that stands for all the
/// levels of an indexed parameter makes one quantity for each level.
pub fn read(definitions: &[&str], names: &[String], fitted: &Formula) -> Result<Vec<Quantity>> {
    let places: FxHashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let given: Vec<&str> = fitted.variables.iter().map(|name| stem(name)).collect();
    let (mut earlier, mut quantities) = (String::new(), Vec::new());
    for statement in definitions
        .iter()
        .flat_map(|text| text.split(';'))
        .map(str::trim)
        .filter(|text| !text.is_empty())
    {
        let text = format!("{earlier}{statement}");
        let (name, is_definition) = match syntax::defined_name(statement) {
            Some((_, true)) => {
                earlier = text + "; ";
                continue;
            }
            Some((name, false)) => (name, true),
            None => (statement, false),
        };
        if is_definition
            && (given.contains(&name)
                || quantities.iter().any(|known: &Quantity| known.name == name))
        {
            refuse!("`{name}` is taken already; give the derived quantity another name");
        }
        let formula = Formula::parse(&text)?
            .bind_with_labels(&Scope { given: &given, ..Scope::default() })?;
        if formula.graph.ids().any(|id| matches!(formula.graph[id], Node::Sum(_))) {
            refuse!("`{name}` can use the parameters, but not the rows");
        }
        // For each variable: one parameter, or else the start of the names of all its levels.
        let meaning = |variable: &String| {
            let keyed = fitted.keyed.iter().find(|keyed| {
                let written = &fitted.variables[keyed.variable];
                written == variable || keyed.name_at("") == format!("{variable}[]")
            });
            match (places.get(&**variable), keyed) {
                (Some(&place), _) => Ok((Some(place), None)),
                (None, Some(keyed)) => Ok((None, Some(keyed))),
                (None, None) => {
                    let near = closest(variable, names.iter().map(String::as_str));
                    let hint =
                        near.map(|near| format!("did you mean `{near}`? ")).unwrap_or_default();
                    refuse!(
                        "`{variable}` in `{statement}` is not a parameter; {hint}the parameters are {}",
                        list(names)
                    )
                }
            }
        };
        let meanings: Vec<_> = formula.variables.iter().map(meaning).collect::<Result<_>>()?;
        let mut indexed = meanings.iter().filter_map(|meaning| meaning.1);
        let levels: Vec<Option<&str>> = match indexed.next() {
            None => vec![None],
            Some(first) if indexed.any(|other| other.columns != first.columns) => {
                refuse!(
                    "`{statement}` uses parameters with different indices; name a level of all but one, as in `a[first]`"
                )
            }
            Some(first) => {
                let opening = first.name_at("").trim_end_matches(']').to_string();
                names
                    .iter()
                    .filter_map(|name| name.strip_prefix(&opening)?.strip_suffix(']'))
                    .map(Some)
                    .collect()
            }
        };
        let rewritten = formula.rewritten();
        let (mut graph, root) = (rewritten.graph.clone(), rewritten.body);
        let slopes = graph.gradient(root, meanings.len());
        let expression =
            Arc::new(Expression { graph, root, slopes, plain: (rewritten.graph, root) });
        for level in levels {
            let place = |&(place, keyed): &(Option<usize>, Option<&downslope_formula::Keyed>)| {
                place.or_else(|| places.get(&*keyed?.name_at(level?)).copied())
            };
            let name = level.map_or_else(|| name.to_string(), |level| format!("{name}[{level}]"));
            let Some(places) = meanings.iter().map(place).collect() else { continue };
            quantities.push(Quantity { name, expression: expression.clone(), places });
        }
        if is_definition {
            earlier = text + "; ";
        }
    }
    Ok(quantities)
}
