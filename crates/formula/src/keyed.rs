//! Parameters with a value for each level of a column, as in `Vm[state]`.

use crate::bind::{Scope, listed};
use crate::error::Error;
use crate::expand::Symbol;
use crate::formula::Formula;
use crate::graph::Node;
use crate::ops::Op;
use crate::syntax::closest;

/// In the graph it is one variable. Whoever has the data gives it each level's value in turn.
#[derive(Clone, Debug, PartialEq)]
pub struct Keyed {
    pub variable: usize,
    /// The places in the table of the columns whose labels choose the value.
    pub columns: Vec<usize>,
    /// What the name at each level starts with: `Vm[`, or `w[1,` for `w[1,state]`.
    opening: String,
}

impl Keyed {
    pub(crate) fn new(
        text: &str,
        symbol: &Symbol,
        variable: usize,
        scope: &Scope,
    ) -> Result<Keyed, Error> {
        let names = scope.columns.unwrap_or_default();
        let find = |(key, span): &(String, _)| {
            find_column(names, key).ok_or_else(|| {
                let near = closest(key, names.iter().map(String::as_str));
                let hint = near.map(|near| format!("did you mean {near}?\n")).unwrap_or_default();
                Error::new(text, *span, format!("the index `{key}` is not a column"))
                    .help(hint + &listed(scope))
            })
        };
        let (stem, indices) = symbol.name.split_once('[').unwrap_or_default();
        let is_number = |part: &&str| {
            part.parse::<i64>().is_ok() && symbol.keys.iter().all(|(key, _)| key != part)
        };
        let numbers = indices.trim_end_matches(']').split(',').filter(is_number);
        Ok(Keyed {
            variable,
            columns: symbol.keys.iter().map(find).collect::<Result<_, _>>()?,
            opening: numbers.fold(format!("{stem}["), |opening, number| opening + number + ","),
        })
    }

    /// The parameter's name at one level, such as `Vm[treated]`.
    pub fn name_at(&self, level: &str) -> String {
        [&self.opening, level, "]"].concat()
    }
}

/// The column that has this name exactly, or this position (`$2`), or this name in another case.
pub fn find_column(names: &[String], name: &str) -> Option<usize> {
    let position = || {
        name.strip_prefix('$')?
            .parse::<usize>()
            .ok()?
            .checked_sub(1)
            .filter(|&place| place < names.len())
    };
    let any_case = || {
        let mut alike =
            (0..names.len()).filter(|&place| names[place].to_lowercase() == name.to_lowercase());
        alike.next().filter(|_| alike.next().is_none())
    };
    names.iter().position(|known| known == name).or_else(position).or_else(any_case)
}

impl Formula {
    /// The formula with one variable for each of `names` in place of the `keyed` one, which becomes
    /// the first of them. The rest are added at the end, as is a column that numbers each row's level.
    pub fn with_levels(self, keyed: &Keyed, names: &[String]) -> Formula {
        let (first, column) = (self.variables.len() - 1, self.columns.len());
        let mut formula = self.replaced(|graph, _, node| {
            (node == Node::Variable(keyed.variable as u32)).then(|| {
                let (mut chosen, row) =
                    (graph.insert(node), graph.insert(Node::Column(column as u32)));
                for level in 1..names.len() {
                    let number = graph.constant(level as f64);
                    let is_here = graph.written(Op::Equal, &[row, number]);
                    let value = graph.insert(Node::Variable((first + level) as u32));
                    chosen = graph.written(Op::If, &[is_here, value, chosen]);
                }
                chosen
            })
        });
        formula.variables = formula.variables.iter().chain(&names[1..]).cloned().collect();
        formula.columns.push(keyed.columns[0]);
        formula
    }
}
