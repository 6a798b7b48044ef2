//! Expands definitions and indexed sums into a graph of the formula as written.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, Span};
use crate::graph::{Graph, Id, Node};
use crate::limits;
use crate::loops::{INDEX, LEAST_TERMS, Loops, SLOT, TOTAL};
use crate::ops::Op;
use crate::syntax::{self, Definition, Expr, IndexRange, Kind, Left};

/// A name that the formula uses and does not define.
#[derive(Clone, Debug)]
pub(crate) struct Symbol {
    pub name: String,
    pub quoted: bool,
    pub id: Id,
    /// The indices that are names and not numbers, as in `Vm[state]`.
    pub keys: Vec<(String, Span)>,
}

/// A formula whose names are not yet told apart as columns, constants and variables.
/// In its graph, `Variable(k)` is the symbol `k`.
#[derive(Clone, Debug)]
pub struct Unbound {
    pub(crate) text: Arc<str>,
    pub(crate) graph: Graph,
    pub(crate) spans: Vec<Span>,
    pub(crate) rounded: FxHashSet<Id>,
    pub(crate) symbols: Vec<Symbol>,
    /// The left side, and whether it was joined by `~` and not `=`.
    pub(crate) left: Option<(Id, bool)>,
    pub(crate) body: Id,
}

pub(crate) fn expand(text: &str) -> Result<Unbound, Error> {
    Ok(expand_with(text, None)?.0)
}

/// Given `loops`, long sums are noted there and not written out.
pub(crate) fn expand_with(
    text: &str,
    loops: Option<Loops>,
) -> Result<(Unbound, Option<Loops>), Error> {
    let tree = syntax::parse(text)?;
    let mut expander =
        Expander { text, definitions: &tree.definitions, loops, ..Default::default() };
    for Definition { name, span, parameters, body } in &tree.definitions {
        if parameters.is_none() {
            let value = expander.expand(body)?;
            if expander.symbol_ids.contains_key(*name) {
                return Err(Error::new(
                    text,
                    *span,
                    format!("`{name}` is used before it is defined"),
                ));
            }
            expander.values.insert(name, value);
        }
    }
    let left = match &tree.left {
        Left::None => None,
        Left::Response(left) => Some((expander.expand(left)?, true)),
        Left::Label(left) => Some((expander.expand(left)?, false)),
    };
    let body = expander.expand(&tree.body)?;
    let Expander { graph, spans, rounded, symbols, loops, .. } = expander;
    Ok((Unbound { text: text.into(), graph, spans, rounded, symbols, left, body }, loops))
}

pub(crate) fn bad_index(text: &str, span: Span) -> Error {
    Error::new(text, span, "an index must be a whole number, or in a fit a column")
        .help("use a number, or the index of a sum: `sum(i = 1..9, w[i]^2)`")
}

#[derive(Default)]
struct Expander<'a> {
    text: &'a str,
    definitions: &'a [Definition<'a>],
    graph: Graph,
    /// Where each node was first written.
    spans: Vec<Span>,
    /// The value of each node that is made of numbers alone, for indices.
    numbers: Vec<Option<f64>>,
    rounded: FxHashSet<Id>,
    symbols: Vec<Symbol>,
    symbol_ids: FxHashMap<String, Id>,
    values: FxHashMap<&'a str, Id>,
    /// The parameters and indices in force, innermost last.
    locals: Vec<(&'a str, Id)>,
    loops: Option<Loops>,
    /// The call of the shape that is being expanded, whose own text the user has never seen.
    site: Option<Span>,
    depth: usize,
    work: usize,
}

impl<'a> Expander<'a> {
    fn record(&mut self, id: Id, span: Span) -> Id {
        if id.index() == self.spans.len() {
            self.spans.push(self.site.unwrap_or(span));
            self.numbers.push(match self.graph[id] {
                Node::Apply(op, operands) => match operands.map(|id| self.numbers[id.index()]) {
                    [Some(a), Some(b), Some(c)] => Some(op.value([a, b, c])),
                    _ => None,
                },
                _ => self.graph.as_constant(id),
            });
        }
        id
    }

    fn node(&mut self, node: Node, span: Span) -> Id {
        let id = self.graph.insert(node);
        self.record(id, span)
    }

    fn number(&mut self, value: f64, span: Span) -> Id {
        self.node(Node::Constant(value.to_bits()), span)
    }

    fn apply(&mut self, op: Op, operands: &[Id], span: Span) -> Id {
        let id = self.graph.written(op, operands);
        self.record(id, span)
    }

    fn symbol(&mut self, name: &str, quoted: bool, span: Span) -> Id {
        if let Some(&id) = self.symbol_ids.get(name) {
            return id;
        }
        let id = self.node(Node::Variable(self.symbols.len() as u32), span);
        self.symbols.push(Symbol { name: name.into(), quoted, id, keys: Vec::new() });
        self.symbol_ids.insert(name.into(), id);
        id
    }

    fn spend(&mut self, work: usize, span: Span) -> Result<(), Error> {
        self.work = self.work.saturating_add(work);
        let message = if self.work > limits::OPERATIONS {
            format!("the formula expands to more than {} operations", limits::OPERATIONS)
        } else if self.depth > limits::EXPANDED_NESTING {
            format!("the formula expands to more than {} levels", limits::EXPANDED_NESTING)
        } else {
            return Ok(());
        };
        Err(Error::new(self.text, self.site.unwrap_or(span), message))
    }

    fn all(&mut self, exprs: &'a [Expr<'a>]) -> Result<Vec<Id>, Error> {
        let mut ids = Vec::with_capacity(exprs.len());
        for expr in exprs {
            ids.push(self.expand(expr)?);
        }
        Ok(ids)
    }

    fn expand(&mut self, expr: &'a Expr<'a>) -> Result<Id, Error> {
        let span = expr.span;
        self.depth += 1;
        // Looking a name up takes time in proportion to its length.
        let length =
            if let Kind::Name(name) | Kind::Quoted(name) = expr.kind { name.len() } else { 0 };
        self.spend(1 + length / 64, span)?;
        let id = match &expr.kind {
            Kind::Number { value, exact } => {
                let id = self.number(*value, span);
                self.rounded.extend((!exact).then_some(id));
                id
            }
            Kind::Name(name) => {
                let local = self.locals.iter().rfind(|(local, _)| local == name).map(|(_, id)| id);
                let known = local.or(self.values.get(name)).copied();
                known.unwrap_or_else(|| self.symbol(name, false, span))
            }
            Kind::Quoted(name) => self.symbol(name, true, span),
            Kind::Indexed(name, indices) => self.indexed(name, indices, span)?,
            Kind::Apply(op, operands) => {
                let operands = self.all(operands)?;
                self.apply(*op, &operands, span)
            }
            Kind::Series(first, rest) => {
                let mut total = self.expand(first)?;
                for (op, operand) in rest {
                    let next = self.expand(operand)?;
                    total = self.apply(*op, &[total, next], first.span.to(operand.span));
                }
                total
            }
            Kind::Call(statement, arguments) => {
                self.call(&self.definitions[*statement], arguments, None)?
            }
            Kind::Shape(shape, arguments) => self.call(shape, arguments, Some(span))?,
            Kind::Sum { mean, index, body } => {
                let (total, count) = match index {
                    Some(index) => self.indexed_sum(index, body, span)?,
                    None => {
                        let (body, one) = (self.expand(body)?, self.number(1.0, span));
                        (self.node(Node::Sum(body), span), self.node(Node::Sum(one), span))
                    }
                };
                if *mean { self.apply(Op::Div, &[total, count], span) } else { total }
            }
        };
        self.depth -= 1;
        Ok(id)
    }

    fn call(
        &mut self,
        function: &'a Definition<'a>,
        arguments: &'a [Expr<'a>],
        site: Option<Span>,
    ) -> Result<Id, Error> {
        let bound =
            function.parameters.iter().flatten().copied().zip(self.all(arguments)?).collect();
        let outer = std::mem::replace(&mut self.locals, bound);
        self.site = site;
        let result = self.expand(&function.body)?;
        (self.locals, self.site) = (outer, None);
        Ok(result)
    }

    fn whole_number(&mut self, expr: &'a Expr<'a>) -> Result<i64, Error> {
        let id = self.expand(expr)?;
        self.as_whole(id, expr.span)
    }

    fn as_whole(&self, id: Id, span: Span) -> Result<i64, Error> {
        match self.numbers[id.index()] {
            Some(value) if value.fract() == 0.0 && value.abs() < 1e15 => Ok(value as i64),
            _ => Err(bad_index(self.text, span)),
        }
    }

    fn indexed(&mut self, name: &str, indices: &'a [Expr<'a>], span: Span) -> Result<Id, Error> {
        if self.loops.as_ref().is_some_and(|loops| loops.inside) {
            let slot = (name.to_string(), self.all(indices)?);
            if let Some(Loops { slots, .. }) = &mut self.loops
                && slot.1.iter().any(|&id| self.graph.varies(id))
            {
                let number = slots.iter().position(|known| *known == slot).unwrap_or(slots.len());
                slots.extend((number == slots.len()).then_some(slot));
                let work = slots.len() / 8;
                self.spend(work, span)?;
                return Ok(self.symbol(&format!("{SLOT}{number}"), false, span));
            }
        }
        let (mut parts, mut keys) = (Vec::new(), Vec::new());
        for index in indices {
            let id = self.expand(index)?;
            parts.push(match self.graph[id] {
                Node::Variable(key) => {
                    let key = &self.symbols[key as usize].name;
                    keys.push((key.clone(), index.span));
                    key.clone()
                }
                _ => self.as_whole(id, index.span)?.to_string(),
            });
        }
        let name = format!("{name}[{}]", parts.join(","));
        self.spend(1 + name.len() / 16, span)?;
        let id = self.symbol(&name, false, span);
        if let Node::Variable(symbol) = self.graph[id] {
            self.symbols[symbol as usize].keys = keys;
        }
        Ok(id)
    }

    /// Expands the body once, and returns the name that stands for the total.
    fn looped_sum(
        &mut self,
        index: &'a str,
        (first, terms): (i64, usize),
        body: &'a Expr<'a>,
        span: Span,
    ) -> Result<Id, Error> {
        let stand_in = self.symbol(INDEX, false, span);
        self.locals.push((index, stand_in));
        self.loops.get_or_insert_default().inside = true;
        let body = self.expand(body)?;
        self.locals.pop();
        let loops = self.loops.get_or_insert_default();
        loops.inside = false;
        loops.sums.push((first, terms, body));
        let name = format!("{TOTAL}{}", loops.sums.len() - 1);
        Ok(self.symbol(&name, false, span))
    }

    /// The sum, and its number of terms.
    fn indexed_sum(
        &mut self,
        index: &'a IndexRange<'a>,
        body: &'a Expr<'a>,
        span: Span,
    ) -> Result<(Id, Id), Error> {
        let (first, last) = (self.whole_number(&index.first)?, self.whole_number(&index.last)?);
        let count = (last - first + 1).max(0);
        // An empty range is natural inside another sum, and a slip anywhere else.
        if count == 0 && self.locals.is_empty() {
            let error =
                Error::new(self.text, index.first.span.to(index.last.span), "this range is empty");
            return Err(error.help("put the lower end first"));
        }
        let outermost =
            self.locals.is_empty() && self.loops.as_ref().is_some_and(|loops| !loops.inside);
        if outermost && count >= LEAST_TERMS {
            let total = self.looped_sum(index.name, (first, count as usize), body, span)?;
            return Ok((total, self.number(count as f64, span)));
        }
        self.spend(count as usize, span)?;
        let mut total = None;
        for value in first..=last {
            let value = self.number(value as f64, span);
            self.locals.push((index.name, value));
            let term = self.expand(body)?;
            self.locals.pop();
            total = Some(total.map_or(term, |total| self.apply(Op::Add, &[total, term], span)));
        }
        Ok((total.unwrap_or_else(|| self.number(0.0, span)), self.number(count as f64, span)))
    }
}
