//! Long indexed sums, kept as loops rather than written out term by term.
//!
//! A loop's body is expanded once. In it, names that no user can type stand for the index and for
//! each indexed name that depends on the index; around it, another stands for the loop's total.

use rustc_hash::FxHashMap;

use crate::bind::Scope;
use crate::evaluate::Evaluator;
use crate::expand::{Unbound, expand_with};
use crate::formula::Rewritten;
use crate::graph::{Id, Node};
use crate::limits;

/// A formula without data, split into loops and what is done with their totals.
pub struct Looped {
    /// The names of the variables. Those of a loop come in the order that its terms use them.
    pub variables: Vec<String>,
    /// Each loop, then the whole formula. A part uses only the totals of parts before it.
    pub parts: Vec<Part>,
}

/// An expression to add up over `terms` terms.
pub struct Part {
    pub terms: usize,
    pub expression: Rewritten,
    /// What each `Variable(k)` of the expression stands for.
    pub inputs: Vec<Input>,
}

pub enum Input {
    /// The same variable in every term.
    Variable(usize),
    /// A variable for each term.
    Each(Vec<u32>),
    /// The index, which starts from this.
    Index(i64),
    /// The total of an earlier part.
    Total(usize),
}

/// What the expander notes of loops.
#[derive(Default)]
pub(crate) struct Loops {
    /// The first index, the number of terms and the body of each loop.
    pub sums: Vec<(i64, usize, Id)>,
    /// The stem and the indices of each indexed name that depends on a loop's index.
    pub slots: Vec<(String, Vec<Id>)>,
    /// Whether a loop's body is being expanded.
    pub inside: bool,
}

/// The names that stand for the index, and that begin those of totals and slots.
pub(crate) const INDEX: &str = "`index";
pub(crate) const TOTAL: &str = "`total ";
pub(crate) const SLOT: &str = "`slot ";
/// A shorter sum is written out.
pub(crate) const LEAST_TERMS: i64 = 100;

impl Looped {
    /// `None` if the formula has no long sum, or has something that only writing it out can
    /// handle or explain. `given` is as in [`Scope`].
    pub fn parse(text: &str, given: &[&str]) -> Option<Looped> {
        if !text.contains("..") {
            return None;
        }
        let (whole, loops) = expand_with(text, Some(Loops::default())).ok()?;
        let Loops { sums, slots, .. } = loops.filter(|loops| !loops.sums.is_empty())?;
        let terms = sums.iter().map(|sum| sum.1).fold(0, usize::saturating_add);
        let copied = sums.len() * whole.graph.len();
        if terms.saturating_mul(slots.len().max(1)) > limits::LOOPED_NAMES
            || copied > limits::OPERATIONS
        {
            return None;
        }
        let mut variables = Variables::default();
        let mut parts = Vec::new();
        for (first, terms, body) in sums.into_iter().chain([(0, 1, whole.body)]) {
            let formula = Unbound { body, ..whole.clone() }
                .bind(&Scope { given, ..Scope::default() })
                .ok()?;
            let numbered = |name: &str, prefix| name.strip_prefix(prefix)?.parse::<usize>().ok();
            let (mut inputs, mut pending) = (Vec::new(), Vec::new());
            for name in &*formula.variables {
                inputs.push(if name == INDEX {
                    Input::Index(first)
                } else if let Some(part) = numbered(name, TOTAL) {
                    Input::Total(part)
                } else if let Some(slot) = numbered(name, SLOT) {
                    let (stem, indices) = &slots[slot];
                    let indices = indices.iter().map(|&id| index_values(&whole, id, first, terms));
                    pending.push((inputs.len(), stem, indices.collect::<Option<Vec<_>>>()?));
                    Input::Each(Vec::with_capacity(terms))
                } else {
                    Input::Variable(variables.number(name) as usize)
                });
            }
            let mut name = String::new();
            for term in 0..terms {
                for (input, stem, indices) in &pending {
                    spell(&mut name, stem, indices.iter().map(|values| values[term]));
                    if let Input::Each(each) = &mut inputs[*input] {
                        each.push(variables.number(&name));
                    }
                }
            }
            parts.push(Part { terms, expression: formula.rewritten(), inputs });
        }
        Some(Looped { variables: variables.in_order(), parts })
    }
}

/// Writes `stem[1,2]`.
fn spell(name: &mut String, stem: &str, indices: impl Iterator<Item = i64>) {
    stem.clone_into(name);
    for (place, index) in indices.enumerate() {
        name.push(if place == 0 { '[' } else { ',' });
        name.push_str(itoa::Buffer::new().format(index));
    }
    name.push(']');
}

/// The node's value in each term, if it is a whole number made from the index and numbers alone.
fn index_values(formula: &Unbound, node: Id, first: i64, terms: usize) -> Option<Vec<i64>> {
    let mut known = true;
    let (graph, roots) = formula.graph.rebuild(&[node], |graph, _, node| match node {
        Node::Variable(symbol) => {
            known &= formula.symbols[symbol as usize].name == INDEX;
            graph.insert(Node::Column(0))
        }
        _ => graph.insert(node),
    });
    let index: Vec<f64> = (first..).take(terms).map(|index| index as f64).collect();
    let whole = |value: f64| {
        (known && value.abs() < 1e15 && value as i64 as f64 == value).then_some(value as i64)
    };
    Evaluator::new(&graph, &[], &[&index], terms).each_row(roots[0]).map(whole).collect()
}

#[derive(Default)]
struct Variables(FxHashMap<String, u32>);

impl Variables {
    fn number(&mut self, name: &str) -> u32 {
        let next = self.0.len() as u32;
        self.0.get(name).copied().unwrap_or_else(|| *self.0.entry(name.into()).or_insert(next))
    }

    fn in_order(self) -> Vec<String> {
        let mut names = vec![String::new(); self.0.len()];
        self.0.into_iter().for_each(|(name, number)| names[number as usize] = name);
        names
    }
}
