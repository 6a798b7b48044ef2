//! What the search knows of a formula before it sees any data.

use downslope_formula::{Graph, Id, Node, Op};

use crate::fit::model::{Model, variables_under};

/// A set of nonlinear parameters, by their places after the linear ones.
pub type Set = u128;

pub const MOST_NONLINEAR: usize = Set::BITS as usize;

pub fn members(set: Set) -> impl Iterator<Item = usize> + Clone {
    (0..(Set::BITS - set.leading_zeros()) as usize).filter(move |i| set >> i & 1 == 1)
}

pub struct Structure {
    /// For each node, the nonlinear parameters beneath it.
    pub nonlinear: Vec<Set>,
    /// For each node, whether a linear parameter is beneath it.
    pub has_linear: Vec<bool>,
    /// For a sum, its terms with whether each is subtracted; for a product, its factors with
    /// whether each divides.
    pub parts: Vec<Vec<(Id, bool)>>,
    /// Parameters that shape one feature together, such as a peak's place and width.
    pub features: Vec<Set>,
    /// The argument of each sine or cosine that has a nonlinear parameter, and the part of it
    /// that is data alone.
    pub waves: Vec<(Id, Id)>,
}

impl Structure {
    pub fn new(model: &Model) -> Structure {
        let (graph, nodes) = (&model.graph, model.graph.reachable(&model.sides));
        let mut this = Structure {
            nonlinear: vec![0; graph.len()],
            has_linear: vec![false; graph.len()],
            parts: vec![Vec::new(); graph.len()],
            features: Vec::new(),
            waves: Vec::new(),
        };
        for &id in &nodes {
            let at = id.index();
            if let Node::Variable(variable) = graph[id] {
                match model.free.iter().position(|&free| free == variable as usize) {
                    Some(place) if place >= model.linear => {
                        this.nonlinear[at] = 1 << (place - model.linear)
                    }
                    place => this.has_linear[at] = place.is_some(),
                }
            }
            for operand in graph[id].operands() {
                this.nonlinear[at] |= this.nonlinear[operand.index()];
                this.has_linear[at] |= this.has_linear[operand.index()];
            }
        }
        // Only the top of each sum or product is ever visited, so only that is opened.
        let mut visited = vec![false; graph.len()];
        model.sides.iter().for_each(|side| visited[side.index()] = true);
        for &id in nodes.iter().rev().filter(|id| this.nonlinear[id.index()] != 0) {
            if !visited[id.index()] {
                continue;
            }
            this.parts[id.index()] = match graph[id] {
                Node::Apply(Op::Add | Op::Sub | Op::Neg, _) => graph.terms(id),
                Node::Apply(Op::Mul | Op::Tamed | Op::Div, _) => factors(graph, id),
                _ => Vec::new(),
            };
            match &this.parts[id.index()][..] {
                [] => {
                    graph[id].operands().iter().for_each(|operand| visited[operand.index()] = true)
                }
                parts => parts.iter().for_each(|(part, _)| visited[part.index()] = true),
            }
            if let (Node::Apply(Op::Sin | Op::Cos | Op::Tan, [angle, ..]), true) =
                (graph[id], graph.per_row(id))
            {
                let beneath = graph.reachable_through(&[angle], |id| graph.varies(id));
                let data = beneath.into_iter().find(|&id| graph.per_row(id) && !graph.varies(id));
                this.waves.extend(data.map(|data| (angle, data)));
            }
        }
        this.find_features(graph, &nodes);
        this
    }

    /// The parameters of each term of a sum, or factor of a product, that involves the data.
    fn find_features(&mut self, graph: &Graph, nodes: &[Id]) {
        for id in nodes {
            let shaped = self.parts[id.index()].iter().filter(|(part, _)| graph.per_row(*part));
            let mut sets: Vec<Set> = shaped
                .map(|(part, _)| self.nonlinear[part.index()])
                .filter(|&set| set != 0)
                .collect();
            let repeated = |sets: &[Set], own: Set| {
                sets.iter().filter(|&&set| set != own).fold(0, |all, set| all | set)
            };
            if sets.len() > 1 {
                // A width that several peaks share belongs to none of them.
                sets = sets
                    .iter()
                    .map(|&set| {
                        Some(set & !repeated(&sets, set)).filter(|&own| own != 0).unwrap_or(set)
                    })
                    .collect();
                self.features.extend(sets);
            }
        }
        let all = nodes.iter().fold(0, |all, id| all | self.nonlinear[id.index()]);
        self.features.retain(|&set| set != all);
        self.features.sort_unstable();
        self.features.dedup();
        let covered = self.features.iter().fold(0, |all, set| all | set);
        self.features.extend(members(all & !covered).map(|i| 1 << i).filter(|&set| set != all));
    }
}

/// The nonlinear parameters that are added to an angle, each with the slope of that angle.
pub fn phases(model: &Model, structure: &Structure, graph: &mut Graph) -> Vec<(usize, Id)> {
    let (count, mut found) = (model.formula.variables.len(), Vec::new());
    for &(angle, _) in &structure.waves {
        for (variable, slope) in graph.sparse_gradient(angle) {
            let place = model.free[model.linear..].iter().position(|&free| free == variable);
            let is_shift =
                !graph.per_row(slope) && !variables_under(graph, &[slope], count)[variable];
            found.extend(place.filter(|_| is_shift).map(|place| (place, slope)));
        }
    }
    found
}

fn factors(graph: &Graph, root: Id) -> Vec<(Id, bool)> {
    const MOST: usize = 64;
    let (mut factors, mut pending) = (Vec::new(), vec![(root, false)]);
    while let Some((id, divides)) = pending.pop() {
        match graph[id] {
            Node::Apply(op @ (Op::Mul | Op::Tamed | Op::Div), [a, b, _])
                if factors.len() + pending.len() < MOST =>
            {
                pending.extend([(b, divides != (op == Op::Div)), (a, divides)]);
            }
            _ => factors.push((id, divides)),
        }
    }
    factors
}
