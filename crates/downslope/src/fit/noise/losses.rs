//! Each family's loss on one row, written in the formula language.
//!
//! `m` is the model, `y` the response and `w` the factor from the user's weights. `s` is the
//! tuning. For `robust` it is the cut-off. Otherwise it is a floor: below it the variance stops
//! following the model, so the loss stays defined while a fit is brought in from a poor start. A
//! row whose response lies on the edge, such as a count of zero, always keeps a tiny floor, which
//! holds the model on the right side of that edge.

use downslope_formula::{Formula, Graph, Id, Node, Scope};

use super::Family;

/// The floor that a row on the edge keeps, in counts. It is `edge` in the formulas.
pub const EDGE: f64 = 1e-7;

/// `gap` is the Poisson deviance. Its inner `if` spares the rows of zero a slow logarithm.
const SHARED: &str = "
    ratio(h, y) = h/if(y == 0, 1, y)
    gap(h, y) = if(y == 0, 2h, 2y*(ratio(h, y) - 1 - log(ratio(h, y))))
    least(y) = if(y == 0, max(s, edge/max(w^2, 1)), s)
";

const POISSON: &str = "
    h = max(m, least(y))
    factor = 1/sqrt(h)
    loss = gap(h, y) + (m - h)*(m + h - 2y)/h
    rough = 1/sqrt(y + 1)
";

const BINOMIAL: &str = "
    h = min(max(m, least(y)), 1 - least(1 - y))
    factor = w/sqrt(h*(1 - h))
    loss = w^2*(gap(h, y) + gap(1 - h, 1 - y)) + factor^2*(m - h)*(m + h - 2y)
    rough = 2w
";

const RELATIVE: &str = "
    h = max(m/y, s)
    factor = w/abs(h*y)
    loss = w^2*(2(1/h - 1 - log(1/h)) + (m/y - h)*(m/y + h - 2)/h^2)
    rough = w/abs(y)
";

/// Tukey's bisquare.
const ROBUST: &str = "
    v = min(((m - y)*w/s)^2, 1)
    factor = w*(1 - v)
    loss = s^2*v*(1 - v + v^2/3)
    rough = w
";

pub struct Terms {
    /// One over the standard deviation. It multiplies the residual and its slopes.
    pub factor: Id,
    /// Absent where it is the square of the weighted residual.
    pub loss: Option<Id>,
    /// A guess at the factor from the data alone.
    pub rough: Id,
}

/// Adds a family's terms to `graph`, given the nodes for `m`, `y`, `w` and `s`.
pub fn terms(family: Family, graph: &mut Graph, [m, y, w, s]: [Id; 4]) -> Terms {
    let text = match family {
        Family::Normal => return Terms { factor: w, loss: None, rough: w },
        Family::Poisson => POISSON,
        Family::Binomial => BINOMIAL,
        Family::Relative => RELATIVE,
        Family::Robust => ROBUST,
    };
    let named = [("m", m), ("y", y), ("w", w), ("s", s), ("edge", graph.constant(EDGE))];
    let [factor, loss, rough] = ["factor", "loss", "rough"].map(|part| {
        let formula = Formula::parse(&[SHARED, text, part].concat())
            .and_then(|formula| formula.bind(&Scope::default()));
        let (formula, mut added) = (formula.expect("the losses parse"), Vec::<Id>::new());
        for id in formula.graph.ids() {
            added.push(match formula.graph[id] {
                Node::Variable(index) => {
                    let known =
                        named.iter().find(|(name, _)| *name == formula.variables[index as usize]);
                    known.expect("the losses use no other name").1
                }
                node => graph.folded(node.map(|operand| added[operand.index()])),
            });
        }
        added[formula.body.index()]
    });
    Terms { factor, loss: Some(loss), rough }
}
