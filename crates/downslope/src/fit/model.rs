//! A fit's formula, analysed and compiled. It holds no data, so fits may share it.

use std::sync::{Arc, Mutex, OnceLock};

use downslope_formula::{Formula, Graph, Id, Node, Op, Rewritten, Scope};
use downslope_kernel::{Program, RowProgram, Workspace};

use super::jacobian::{Jacobian, Space};
use crate::Options;
use crate::error::{Result, refuse};

/// Each step factors a square matrix of this many rows.
const MOST_PARAMETERS: usize = 1000;

/// How many models are remembered, and the most nodes in one that is.
const CACHED_MODELS: usize = 64;
const LARGEST_CACHED: usize = 20_000;

pub struct Model {
    pub formula: Formula,
    /// The names of all the table's columns.
    pub header: Arc<[String]>,
    pub graph: Graph,
    /// The model and the response, before any weight.
    pub sides: [Id; 2],
    /// The weighted residual. A weight is the column after the formula's own.
    pub residual: Id,
    /// The variables that are fitted, in the order that the solver has them.
    pub free: Vec<usize>,
    /// How many of the first `free` the residual is linear in, all together.
    pub linear: usize,
    /// The columns that the model reads.
    pub predictors: Vec<usize>,
    /// The residual's slope in each free variable.
    slopes: Vec<Id>,
    /// Sums of `w²`, `w² y` and `w² y²`, where `y` is the response less one more variable.
    pub spread: Program,
    whole: OnceLock<Jacobian>,
    linear_part: OnceLock<Jacobian>,
    residuals: OnceLock<RowProgram>,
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

/// All that a model depends on.
pub struct Request<'a> {
    pub text: &'a str,
    pub header: &'a [String],
    pub options: &'a Options<'a>,
    pub weight: Option<usize>,
    pub by: Option<usize>,
}

impl Request<'_> {
    /// The names that the options give, each with whether that option fixes it.
    fn given(&self) -> impl Iterator<Item = (&str, bool)> {
        let Options { start, bounds, fix, .. } = self.options;
        let bounded = bounds.iter().map(|&(name, low, high)| (name, low == high));
        start
            .iter()
            .map(|&(name, _)| (name, false))
            .chain(bounded)
            .chain(fix.iter().map(|&(name, _)| (name, true)))
    }

    fn key(&self) -> Vec<u8> {
        let mut key = Vec::with_capacity(self.text.len() + 200);
        [self.weight, self.by]
            .iter()
            .for_each(|column| key.extend(column.unwrap_or(usize::MAX).to_le_bytes()));
        // These separators are not bytes of any text.
        let header = self.header.iter().map(|name| (name.as_str(), 0xfd));
        let given = self.given().map(|(name, fixed)| (name, 0xfe + u8::from(fixed)));
        for (text, separator) in header.chain(given).chain([(self.text, 0xfc)]) {
            key.extend_from_slice(text.as_bytes());
            key.push(separator);
        }
        key
    }

    /// The model, from the cache if it is there.
    pub fn model(&self) -> Result<Arc<Model>> {
        // Waiting for the lock could hang a forked child, so a busy cache is passed over.
        static RECENT: Mutex<Vec<(Vec<u8>, Arc<Model>)>> = Mutex::new(Vec::new());
        let key = self.key();
        if let Ok(mut recent) = RECENT.try_lock()
            && let Some(place) = recent.iter().position(|(known, _)| *known == key)
        {
            recent[..=place].rotate_right(1);
            return Ok(recent[0].1.clone());
        }
        let model = Arc::new(Model::new(self)?);
        if let (Ok(mut recent), ..=LARGEST_CACHED) =
            (RECENT.try_lock(), model.graph.len() + key.len() / 16)
        {
            recent.truncate(CACHED_MODELS - 1);
            recent.insert(0, (key, model.clone()));
        }
        Ok(model)
    }
}

impl Model {
    fn new(request: &Request) -> Result<Model> {
        let given: Vec<&str> = request.given().map(|(name, _)| name).collect();
        let spoken_for: Vec<usize> = request.weight.into_iter().chain(request.by).collect();
        let scope = Scope {
            columns: Some(request.header),
            given: &given,
            spoken_for: &spoken_for,
            fit: true,
        };
        let formula = Formula::parse(request.text)?.bind(&scope)?;
        if let Some(name) =
            given.iter().find(|name| request.header.iter().any(|column| column == *name))
        {
            refuse!("`{name}` is a column of the data, so it cannot also be a parameter");
        }
        let count = formula.variables.len();
        match count {
            0 => refuse!(
                "the formula has no parameter to fit: every name in it is a column or a constant"
            ),
            1..=MOST_PARAMETERS => {}
            _ => refuse!(
                "a fit takes at most {MOST_PARAMETERS} parameters, not {count}; use `minimize` on its sum of squares"
            ),
        }
        let variables = request.options.resolve(&formula.variables)?;

        let Rewritten { mut graph, response, body } = formula.rewritten();
        let response = response.expect("a fit has a response");
        let weight = match request.weight {
            Some(_) => graph.insert(Node::Column(formula.columns.len() as u32)),
            None => graph.constant(1.0),
        };
        let miss = graph.apply(Op::Sub, &[body, response]);
        let residual = graph.apply(Op::Mul, &[miss, weight]);
        let gradient = graph.gradient(residual, count);
        let (free, linear) = linear_first(
            &graph,
            residual,
            &gradient,
            (0..count).filter(|&i| !variables[i].fixed).collect(),
        );
        let column =
            |id: Id| if let Node::Column(index) = graph[id] { Some(index as usize) } else { None };
        let predictors = graph.reachable(&[body]).into_iter().filter_map(column).collect();
        Ok(Model {
            header: request.header.into(),
            spread: spread(&mut graph, response, weight, count),
            slopes: free.iter().map(|&variable| gradient[variable]).collect(),
            sides: [body, response],
            formula,
            graph,
            residual,
            free,
            linear,
            predictors,
            whole: OnceLock::new(),
            linear_part: OnceLock::new(),
            residuals: OnceLock::new(),
            spare: Mutex::default(),
        })
    }

    /// Leaves `spaces` for the next fit, and returns those that were left before, if any.
    pub fn swap_spaces(&self, spaces: Option<Box<Spaces>>) -> Option<Box<Spaces>> {
        std::mem::replace(&mut *self.spare.try_lock().ok()?, spaces)
    }

    pub fn whole(&self) -> &Jacobian {
        self.whole.get_or_init(|| Jacobian::new(&self.graph, &self.slopes, self.residual))
    }

    /// The Jacobian in the linear parameters alone.
    pub fn linear_part(&self) -> &Jacobian {
        self.linear_part
            .get_or_init(|| Jacobian::new(&self.graph, &self.slopes[..self.linear], self.residual))
    }

    pub fn residuals(&self) -> &RowProgram {
        self.residuals.get_or_init(|| RowProgram::new(&self.graph, &[self.residual]))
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

fn spread(graph: &mut Graph, response: Id, weight: Id, variables: usize) -> Program {
    let centre = graph.insert(Node::Variable(variables as u32));
    let centred = graph.apply(Op::Sub, &[response, centre]);
    let weighted = graph.apply(Op::Mul, &[centred, weight]);
    let sums = [[weight, weight], [weight, weighted], [weighted, weighted]].map(|factors| {
        let product = graph.apply(Op::Mul, &factors);
        graph.insert(Node::Sum(product))
    });
    Program::new(graph, &sums)
}
