//! A fit's formula, analysed and compiled. It holds no data, so fits may share it.
//!
//! Its programs read the formula's columns, then the factor on each residual if it is weighted,
//! then the responses if it is resampled. They take one variable more than the formula has.

use std::sync::{Arc, Mutex, OnceLock};

use downslope_formula::{Formula, Graph, Id, Node, Op, Rewritten};
use downslope_kernel::{Program, RowProgram, Workspace};

use super::jacobian::{Jacobian, Space};
use super::noise::Family;
use super::noise::losses::{Terms, terms};
use crate::solve::{Bounds, Variable};

/// What makes a model of a formula.
#[derive(Clone, Default, PartialEq)]
pub struct Spec {
    pub family: Family,
    pub weighted: bool,
    /// Whether a column of its own stands in for the response.
    pub resampled: bool,
    pub fixed: Vec<bool>,
    /// The order of the free variables, where it is not for the model to choose.
    pub order: Option<Vec<usize>>,
}

pub struct Model {
    pub formula: Formula,
    pub spec: Spec,
    /// The names of all the table's columns.
    pub header: Arc<[String]>,
    pub graph: Graph,
    /// The model and the response, before any weight.
    pub sides: [Id; 2],
    /// The weighted residual.
    pub residual: Id,
    /// The variables that are fitted, in the order that the solver has them.
    pub free: Vec<usize>,
    /// How many of the first `free` the residual is linear in, all together.
    pub linear: usize,
    /// The columns that the model reads.
    pub predictors: Vec<usize>,
    /// Sums of `w²`, `w² y` and `w² y²`, where `y` is the response less the spare variable.
    pub spread: Program,
    /// The residual's slope in each free variable, with its weight held still.
    slopes: Vec<Id>,
    weight: Id,
    terms: Terms,
    whole: OnceLock<Jacobian>,
    linear_part: OnceLock<Jacobian>,
    /// The residuals, the sides and the factors.
    per_row: [OnceLock<RowProgram>; 3],
    variants: Mutex<Vec<Arc<Model>>>,
    /// What the last fit left behind. Allocating it afresh would take a third of a small fit's time.
    spare: Mutex<Option<Box<Spaces>>>,
}

/// The memory in which a model's programs run.
#[derive(Default)]
pub struct Spaces {
    pub spread: Option<Workspace>,
    pub whole: Space,
    pub linear: Space,
    pub residuals: Option<Workspace>,
}

impl Model {
    pub fn new(formula: Formula, header: Arc<[String]>, spec: Spec) -> Model {
        let Rewritten { mut graph, response, body } = formula.rewritten();
        let (count, extra) = (formula.variables.len(), formula.columns.len() as u32);
        let weight =
            if spec.weighted { graph.insert(Node::Column(extra)) } else { graph.constant(1.0) };
        let response = match spec.resampled {
            true => graph.insert(Node::Column(extra + u32::from(spec.weighted))),
            false => response.expect("a fit has a response"),
        };
        let spare = graph.insert(Node::Variable(count as u32));
        let terms = terms(spec.family, &mut graph, [body, response, weight, spare]);
        let miss = graph.apply(Op::Sub, &[body, response]);
        let residual = graph.apply(Op::Mul, &[miss, terms.factor]);
        let unfixed = || (0..count).filter(|&i| !spec.fixed[i]).collect();
        let (gradient, (free, linear));
        if terms.loss.is_none() {
            gradient = graph.gradient(residual, count);
            (free, linear) = match &spec.order {
                Some(order) => (order.clone(), 0),
                None => linear_first(&graph, residual, &gradient, unfixed()),
            };
        } else {
            let slopes = graph.gradient(miss, count).into_iter();
            gradient = slopes.map(|slope| graph.apply(Op::Chain, &[slope, terms.factor])).collect();
            (free, linear) = (spec.order.clone().unwrap_or_else(unfixed), 0);
        }
        let predictors = graph.columns_under(body);
        Model {
            spread: spread(&mut graph, response, terms.rough, spare),
            slopes: free.iter().map(|&variable| gradient[variable]).collect(),
            sides: [body, response],
            formula,
            spec,
            header,
            graph,
            residual,
            free,
            linear,
            predictors,
            weight,
            terms,
            whole: OnceLock::new(),
            linear_part: OnceLock::new(),
            per_row: Default::default(),
            variants: Mutex::default(),
            spare: Mutex::default(),
        }
    }

    /// The same formula made into another model. Waiting for the lock could hang a forked child.
    pub fn variant(&self, spec: Spec) -> Arc<Model> {
        let find = |known: &[Arc<Model>]| known.iter().find(|model| model.spec == spec).cloned();
        if let Some(model) =
            (0..100).find_map(|_| self.variants.try_lock().ok()).and_then(|known| find(&known))
        {
            return model;
        }
        let model = Arc::new(Model::new(self.formula.clone(), self.header.clone(), spec));
        if let Ok(mut known) = self.variants.try_lock()
            && known.len() < 8
        {
            known.push(model.clone());
        }
        model
    }

    /// The bounds of the free variables, in the solver's order.
    #[inline]
    pub fn bounds(&self, variables: &[Variable]) -> Bounds {
        Bounds::new(self.free.iter().map(|&free| (variables[free].low, variables[free].high)))
    }

    /// Leaves `spaces` for the next fit, and returns those that were left before, if any.
    pub fn swap_spaces(&self, spaces: Option<Box<Spaces>>) -> Option<Box<Spaces>> {
        std::mem::replace(&mut *self.spare.try_lock().ok()?, spaces)
    }

    pub fn whole(&self) -> &Jacobian {
        self.whole.get_or_init(|| {
            Jacobian::new(&self.graph, &self.slopes, self.residual, self.terms.loss)
        })
    }

    /// The Jacobian in the linear parameters alone.
    pub fn linear_part(&self) -> &Jacobian {
        self.linear_part.get_or_init(|| {
            Jacobian::new(&self.graph, &self.slopes[..self.linear], self.residual, self.terms.loss)
        })
    }

    pub fn residuals(&self) -> &RowProgram {
        self.per_row[0].get_or_init(|| RowProgram::new(&self.graph, &[self.residual]))
    }

    /// The model, the response, and the factor from the user's weights.
    pub fn sides(&self) -> &RowProgram {
        self.per_row[1].get_or_init(|| {
            RowProgram::new(&self.graph, &[self.sides[0], self.sides[1], self.weight])
        })
    }

    /// The factor on the residual, and a guess at it from the data alone.
    pub fn factors(&self) -> &RowProgram {
        self.per_row[2]
            .get_or_init(|| RowProgram::new(&self.graph, &[self.terms.factor, self.terms.rough]))
    }

    /// The name of a parameter, by its place in `free`.
    pub fn name(&self, parameter: usize) -> &str {
        &self.formula.variables[self.free[parameter]]
    }

    pub fn column_name(&self, column: usize) -> &str {
        &self.header[self.formula.columns[column]]
    }

    /// Whether a change of parameter can meet a corner or a jump.
    pub fn has_kinks(&self) -> bool {
        let is_kink =
            |op: Op| op.jumps() || matches!(op, Op::Abs | Op::Min | Op::Max | Op::Relu | Op::Hypot);
        let graph = &self.formula.graph;
        graph
            .ids()
            .any(|id| graph.varies(id) && matches!(graph[id], Node::Apply(op, _) if is_kink(op)))
    }
}

/// Marks the variables that `roots` depend on.
pub fn variables_under(graph: &Graph, roots: &[Id], count: usize) -> Vec<bool> {
    let mut used = vec![false; count];
    for id in graph.reachable_through(roots, |id| graph.varies(id)) {
        if let Node::Variable(index) = graph[id] {
            used[index as usize] = true;
        }
    }
    used
}

/// Puts first as many of `free` as the residual is jointly linear in, and counts them.
fn linear_first(
    graph: &Graph,
    residual: Id,
    gradient: &[Id],
    mut free: Vec<usize>,
) -> (Vec<usize>, usize) {
    let count = gradient.len();
    let needs: Vec<Vec<bool>> =
        gradient.iter().map(|&slope| variables_under(graph, &[slope], count)).collect();
    let mut jumps = graph.reachable(&[residual]);
    jumps.retain(|&id| matches!(graph[id], Node::Apply(op, _) if op.jumps()));
    let jumping = variables_under(graph, &jumps, count);
    let clash = |i: usize, j: usize| needs[i][j] || needs[j][i];
    let mut candidates: Vec<usize> =
        free.iter().copied().filter(|&i| !jumping[i] && !clash(i, i)).collect();
    let rivals = candidates.clone();
    candidates.sort_by_cached_key(|&i| rivals.iter().filter(|&&j| clash(i, j)).count());
    let mut linear = vec![false; count];
    for &i in &candidates {
        linear[i] = !candidates.iter().any(|&j| linear[j] && clash(i, j));
    }
    free.sort_by_key(|&i| !linear[i]);
    (free, linear.iter().filter(|&&is| is).count())
}

fn spread(graph: &mut Graph, response: Id, weight: Id, centre: Id) -> Program {
    let centred = graph.apply(Op::Sub, &[response, centre]);
    let weighted = graph.apply(Op::Mul, &[centred, weight]);
    let sums = [[weight, weight], [weight, weighted], [weighted, weighted]].map(|factors| {
        let product = graph.apply(Op::Mul, &factors);
        graph.insert(Node::Sum(product))
    });
    Program::new(graph, &sums)
}
