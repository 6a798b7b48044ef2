//! A formula as a function of its parameters alone, for use with any other optimiser.

use std::sync::Arc;

use downslope_formula::Node;

use super::compiled::Compiled;
use super::formula::read;
use super::nodes::Data;
use crate::error::refuse;
use crate::report::text::{count, list};
use crate::{Options, Result, Table};

/// A compiled formula with its data.
pub struct Loss<'a> {
    compiled: Compiled<'a>,
    names: Arc<[String]>,
}

/// Compiles `formula` as a function of `names`, in that order. `w` stands for `w[1]`, `w[2]` and so
/// on, and no names at all for every variable in order of first use.
///
/// ```
/// let table = downslope::Table::new().column("x", vec![1.0, 2.0]).column("y", vec![3.0, 6.0]);
/// let mut loss = downslope::objective("sum((y - a*x)^2)", Some(&table), &["a"])?;
/// assert_eq!(loss.value_and_gradient(&[1.0])?, (20.0, &[-20.0][..]));
/// # Ok::<(), downslope::Error>(())
/// ```
pub fn objective<'a>(
    formula: &str,
    table: Option<&'a Table<'_>>,
    names: &[&str],
) -> Result<Loss<'a>> {
    let (formula, rows) = read(formula, table, names)?;
    let variables = &formula.variables;
    // Each name's place is matched to the variables just as a start would be.
    let start = names.iter().enumerate().map(|(place, &name)| (name, place as f64)).collect();
    let places = Options { start, ..Options::default() }.resolve(variables);
    let places = places.map_err(|error| {
        crate::Error::Input(error.to_string().replace("given a start", "listed"))
    })?;
    let missing: Vec<_> =
        variables.iter().zip(&places).filter(|(_, place)| place.start.is_none()).collect();
    if !names.is_empty() && !missing.is_empty() {
        refuse!("the list of names leaves out {}", list(missing.iter().map(|(name, _)| name)));
    }
    let indices = |name: &str| {
        name.split(['[', ',', ']']).filter_map(|part| part.parse().ok()).collect::<Vec<i64>>()
    };
    let mut order: Vec<usize> = (0..variables.len()).collect();
    order.sort_by_cached_key(|&k| {
        places[k].start.map(|place| (place as usize, indices(&variables[k])))
    });
    let mut renumbered = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&old, new)| renumbered[old] = new);

    let rewritten = formula.rewritten();
    let (graph, roots) = rewritten.graph.rebuild(&[rewritten.body], |graph, _, node| match node {
        Node::Variable(old) => graph.insert(Node::Variable(renumbered[old as usize])),
        _ => graph.insert(node),
    });
    let data = Data { rows: rows.len(), columns: rows.columns, ..Data::default() };
    let compiled = Compiled::new(graph, roots[0], data, order.iter().map(|_| true));
    Ok(Loss { compiled, names: order.iter().map(|&k| variables[k].clone()).collect() })
}

impl Loss<'_> {
    /// The variables, in the order that a point gives them.
    pub fn names(&self) -> &Arc<[String]> {
        &self.names
    }

    /// Copies any borrowed columns, so that the table is no longer needed.
    pub fn into_owned(self) -> Loss<'static> {
        Loss { compiled: self.compiled.into_owned(), names: self.names }
    }

    /// The value and the slopes at `point`. Where the formula has none, they are NaN.
    #[inline]
    pub fn value_and_gradient(&mut self, point: &[f64]) -> Result<(f64, &[f64])> {
        if point.len() != self.names.len() {
            let wanted = count(self.names.len(), "value");
            refuse!(
                "the point needs {wanted}, for {}, and has {}",
                list(&*self.names),
                point.len()
            );
        }
        let outputs = self.compiled.outputs(point);
        Ok((outputs[0], &outputs[1..]))
    }
}
