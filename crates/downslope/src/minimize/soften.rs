//! A smooth stand-in for a graph with kinks or with edges to its domain.
//!
//! One further variable, the softness, sets how far each kink is rounded off and how strongly a
//! barrier keeps the point from each edge. At a softness of zero it is the original graph.

use downslope_formula::Op::{self, *};
use downslope_formula::{Graph, Id, Node};

use super::compiled::Compiled;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// A corner where the argument is zero.
    Kink,
    /// A root of something that cannot be negative, with a tip where that is zero.
    Tip,
    /// The domain ends where the argument is zero.
    Edge,
}

/// The places in a graph where it is not smooth.
pub struct Roughness {
    graph: Graph,
    pub root: Id,
    /// In order of id: the node, how it is rough, and the argument that says where.
    places: Vec<(Id, Kind, Id)>,
}

/// How large things are near the point, so that one softness suits all units.
pub struct Scales<'a> {
    /// For each of [`Roughness::magnitudes`].
    pub arguments: &'a [f64],
    pub value: f64,
    /// The point, and the size of each variable.
    pub centre: &'a [f64],
    pub sizes: &'a [f64],
}

/// Builds nodes tersely.
struct Builder<'a>(&'a mut Graph);

impl Builder<'_> {
    fn op<const N: usize>(&mut self, op: Op, operands: [Id; N]) -> Id {
        self.0.apply(op, &operands)
    }

    fn with(&mut self, op: Op, a: Id, number: f64) -> Id {
        let number = self.0.constant(number);
        self.op(op, [a, number])
    }

    /// The mean over the rows, of a node that has a value for each.
    fn mean(&mut self, id: Id, rows: usize) -> Id {
        if !self.0.per_row(id) {
            return id;
        }
        let sum = self.0.insert(Node::Sum(id));
        self.with(Div, sum, rows as f64)
    }

    /// A hyperbola with `max(a, b)` as its asymptotes, written so that nothing cancels.
    fn soft_max(&mut self, a: Id, b: Id, width: Id) -> Id {
        let [over_a, over_b] = [(a, b), (b, a)].map(|(larger, smaller)| {
            let gap = self.op(Sub, [larger, smaller]);
            let slant = self.op(Hypot, [gap, width]);
            let below = self.op(Add, [slant, gap]);
            let share = self.op(Div, [width, below]);
            let half = self.with(Mul, width, 0.5);
            let excess = self.op(Mul, [half, share]);
            self.op(Add, [larger, excess])
        });
        let test = self.op(Less, [a, b]);
        self.op(If, [test, over_b, over_a])
    }

    /// Goes smoothly from `below` to `above` as `gap` goes from `-width` to `width`.
    fn blend(&mut self, gap: Id, width: Id, [below, above]: [Id; 2]) -> Id {
        let t = self.op(Div, [gap, width]);
        let square = self.op(Mul, [t, t]);
        let curve = [-10.0 / 16.0, 15.0 / 16.0].into_iter().fold(
            self.0.constant(3.0 / 16.0),
            |sum, term| {
                let product = self.op(Mul, [sum, square]);
                self.with(Add, product, term)
            },
        );
        let odd = self.op(Mul, [curve, t]);
        let (share, rise) = (self.with(Add, odd, 0.5), self.op(Sub, [above, below]));
        let part = self.op(Mul, [share, rise]);
        let (mixed, inside, negative) =
            (self.op(Add, [below, part]), self.with(Less, square, 1.0), self.with(Less, t, 0.0));
        let outside = self.op(If, [negative, below, above]);
        self.op(If, [inside, mixed, outside])
    }

    fn softened(&mut self, node: Node, kind: Kind, softness: Id, magnitude: f64) -> Id {
        let Node::Apply(op, [a, b, c]) = node else { return self.0.insert(node) };
        let width = self.with(Mul, softness, magnitude);
        match (kind, op) {
            (Kind::Edge, _) => self.0.folded(node),
            (Kind::Tip, _) => {
                let lift = self.op(Mul, [width, softness]);
                let lifted = self.op(Add, [a, lift]);
                self.0.apply(op, &[lifted, b][..op.arity()])
            }
            (_, Hypot) => {
                let side = self.op(Hypot, [b, width]);
                self.op(Hypot, [a, side])
            }
            (_, If) => match self.0[a] {
                Node::Apply(_, [left, right, _]) => {
                    let gap = self.op(Sub, [left, right]);
                    self.blend(gap, width, [b, c])
                }
                _ => self.0.folded(node),
            },
            (_, Min) => {
                let [a, b] = [a, b].map(|side| self.op(Neg, [side]));
                let most = self.soft_max(a, b, width);
                self.op(Neg, [most])
            }
            _ => {
                let other = match op {
                    Abs => self.op(Neg, [a]),
                    Relu => self.0.constant(0.0),
                    _ => b,
                };
                self.soft_max(a, other, width)
            }
        }
    }

    /// Infinite at the edge, and fading away from it. A row that lies on the edge is left alone.
    fn barrier(&mut self, argument: Id, magnitude: f64, rows: usize) -> Id {
        let magnitude = self.0.constant(magnitude);
        let ratio = self.op(Div, [magnitude, argument]);
        let mut height = self.op(Log1p, [ratio]);
        if self.0.per_row(argument) {
            let (on_edge, zero) = (self.with(Equal, argument, 0.0), self.0.constant(0.0));
            height = self.op(If, [on_edge, zero, height]);
        }
        self.mean(height, rows)
    }
}

/// For each node, whether its form shows that it is never negative.
fn never_negative(graph: &Graph) -> Vec<bool> {
    let mut known: Vec<bool> = Vec::with_capacity(graph.len());
    for id in graph.ids() {
        known.push(match graph[id] {
            Node::Constant(bits) => f64::from_bits(bits) >= 0.0,
            Node::Sum(body) => known[body.index()],
            Node::Apply(Abs | Hypot | Relu | Sqrt | Exp | Cosh | Sigmoid | Softplus, _) => true,
            Node::Apply(Pow, [a, b, _]) => {
                known[a.index()] || graph.as_constant(b).is_some_and(|p| p % 2.0 == 0.0)
            }
            Node::Apply(Mul, [a, b, _]) if a == b => true,
            Node::Apply(Add | Mul | Div, [a, b, _]) => known[a.index()] && known[b.index()],
            _ => false,
        });
    }
    known
}

impl Roughness {
    pub fn of(compiled: &Compiled<'_>) -> Option<Self> {
        let (mut graph, roots) =
            compiled.graph.rebuild(&[compiled.root], |graph, _, node| graph.insert(node));
        let positive = never_negative(&graph);
        // An edge inside a branch that is not taken is no edge.
        let certain =
            graph.reachable_through(&roots, |id| !matches!(graph[id], Node::Apply(If, _)));
        // A logarithm is its own barrier, unless a factor can tame it.
        let tamed = graph.ids().any(|id| matches!(graph[id], Node::Apply(Tamed, _)));
        let mut places = Vec::new();
        for id in graph.ids() {
            let Node::Apply(op, [a, b, _]) = graph[id] else { continue };
            let (whole_power, test) =
                (graph.as_constant(b).is_some_and(|p| p.fract() == 0.0), graph[a]);
            let undefined = graph.as_constant(b).is_some_and(f64::is_nan);
            let mut build = Builder(&mut graph);
            let (kind, argument) = match (op, test) {
                (Abs | Relu, _) => (Kind::Kink, a),
                (Min | Max, _) => (Kind::Kink, build.op(Sub, [a, b])),
                (If, Node::Apply(Less, [left, right, _])) if undefined => {
                    (Kind::Edge, build.op(Sub, [left, right]))
                }
                (If, Node::Apply(Less | LessEqual, [left, right, _])) => {
                    (Kind::Kink, build.op(Sub, [left, right]))
                }
                (Hypot, _) => (Kind::Kink, id),
                (Pow, _) if whole_power => continue,
                (Log | Log2 | Log10 | Log1p, _) if !tamed => continue,
                (Sqrt | Cbrt | Pow, _) if positive[a.index()] => (Kind::Tip, a),
                (Sqrt | Pow | Log | Log2 | Log10, _) if !positive[a.index()] => (Kind::Edge, a),
                (Log1p, _) => (Kind::Edge, build.with(Add, a, 1.0)),
                (Acosh, _) => (Kind::Edge, build.with(Sub, a, 1.0)),
                (Asin | Acos, _) => {
                    let square = build.op(Mul, [a, a]);
                    let beyond = build.with(Sub, square, 1.0);
                    (Kind::Edge, build.op(Neg, [beyond]))
                }
                _ => continue,
            };
            if graph.varies(argument) && (kind != Kind::Edge || certain.binary_search(&id).is_ok())
            {
                places.push((id, kind, argument));
            }
        }
        (!places.is_empty()).then_some(Roughness { graph, root: roots[0], places })
    }

    /// A graph, with the node in it that gives the size of each place's argument.
    pub fn magnitudes(&mut self, rows: usize) -> (&Graph, Vec<Id>) {
        let mut build = Builder(&mut self.graph);
        let magnitude = |&(_, _, argument): &(Id, Kind, Id)| {
            let size = build.op(Abs, [argument]);
            build.mean(size, rows)
        };
        let nodes = self.places.iter().map(magnitude).collect();
        (&self.graph, nodes)
    }

    /// The smooth graph and its root. The softness is the variable after the last.
    pub fn softened(&self, scales: &Scales<'_>, rows: usize) -> (Graph, Id) {
        let softness = Node::Variable(scales.centre.len() as u32);
        let edges =
            || self.places.iter().zip(scales.arguments).filter(|(place, _)| place.1 == Kind::Edge);
        let roots: Vec<Id> = edges().map(|(place, _)| place.2).chain([self.root]).collect();
        let (mut graph, roots) = self.graph.rebuild(&roots, |graph, old, node| {
            let Ok(index) = self.places.binary_search_by_key(&old, |place| place.0) else {
                return graph.folded(node);
            };
            let softness = graph.insert(softness);
            Builder(graph).softened(node, self.places[index].1, softness, scales.arguments[index])
        });
        let softness = graph.insert(softness);
        let mut build = Builder(&mut graph);
        // A rounded hinge falls for ever, so a weak spring holds the point near the centre.
        let mut added = build.0.constant(0.0);
        for ((&centre, &size), k) in scales.centre.iter().zip(scales.sizes).zip(0..) {
            let variable = build.0.insert(Node::Variable(k));
            let offset = build.with(Sub, variable, centre);
            let stretch = build.with(Div, offset, size);
            let energy = build.op(Mul, [stretch, stretch]);
            added = build.op(Add, [added, energy]);
        }
        added = build.op(Mul, [added, softness]);
        for ((_, &magnitude), &argument) in edges().zip(&roots) {
            let barrier = build.barrier(argument, magnitude, rows);
            added = build.op(Add, [added, barrier]);
        }
        let weight = build.with(Mul, softness, scales.value);
        let added = build.op(Mul, [added, weight]);
        let root = build.op(Add, [roots[roots.len() - 1], added]);
        (graph, root)
    }
}
