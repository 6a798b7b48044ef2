//! Decides which names are columns, constants and variables, and refuses likely slips.

use std::f64::consts::{E, PI};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Error, Span};
use crate::expand::{Symbol, Unbound, bad_index, expand};
use crate::formula::Formula;
use crate::graph::{Id, Node};
use crate::keyed::Keyed;
use crate::ops::{Op, Slope};
use crate::print::spelled;
use crate::syntax::{closest, one_typo_apart, stem};

/// What surrounds a formula.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    /// The names of the table's columns, if there is a table.
    pub columns: Option<&'a [String]>,
    /// Names that the user gave a value, a start or bounds, and so vouched for.
    pub given: &'a [&'a str],
    /// Columns that an option uses, such as the weights.
    pub spoken_for: &'a [usize],
    /// Whether the formula must be `response ~ model`, as for a fit, or must not be.
    pub fit: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Unused,
    Variable,
    Constant(f64),
    Column(usize),
}

impl Unbound {
    pub fn bind(&self, scope: &Scope) -> Result<Formula, Error> {
        match self.symbols.iter().find_map(|symbol| symbol.keys.first()) {
            Some(&(_, span)) if !scope.fit => Err(bad_index(&self.text, span)),
            _ => self.bind_with_labels(scope),
        }
    }

    /// As [`Unbound::bind`], but outside a fit `Vm[treated]` is allowed, as an ordinary name.
    pub fn bind_with_labels(&self, scope: &Scope) -> Result<Formula, Error> {
        let response = self.response(scope)?;
        let roots: Vec<Id> = response.into_iter().chain([self.body]).collect();
        let mut meanings = vec![Meaning::Unused; self.symbols.len()];
        self.symbols_in(&roots).for_each(|symbol| meanings[symbol] = Meaning::Variable);
        let given = scope.given.iter().copied().collect();
        let columns = scope.columns.unwrap_or_default();
        // Of two columns with one name, the first is meant.
        let places =
            columns.iter().enumerate().rev().map(|(place, name)| (&**name, place)).collect();
        let mut binder = Binder { formula: self, scope, columns, places, given, meanings };
        binder.find_constants(&roots)?;
        if scope.columns.is_some() {
            binder.find_columns(response)?;
        }
        let mut formula = self.with_meanings(&binder.meanings, &roots);
        for symbol in self.symbols.iter().filter(|symbol| scope.fit && !symbol.keys.is_empty()) {
            if let Some(variable) = formula.variables.iter().position(|name| *name == symbol.name) {
                formula.keyed.push(Keyed::new(&self.text, symbol, variable, scope)?);
            }
        }
        binder.check_rows(&formula)?;
        Ok(formula)
    }

    fn error(&self, id: Id, message: impl Into<String>) -> Error {
        Error::new(&self.text, self.spans[id.index()], message)
    }

    fn response(&self, scope: &Scope) -> Result<Option<Id>, Error> {
        match self.left {
            Some((left, _)) if scope.fit => Ok(Some(left)),
            None if scope.fit => Err(self
                .error(self.body, "a fit is written `response ~ model`")
                .help(format!("start with the column to fit, as in `y ~ ...`; {}", listed(scope)))),
            Some((left, true)) => Err(self
                .error(left, "`response ~ model` is for `fit`")
                .help("give a single expression, such as `sum((y - a*x)^2)`")),
            Some((left, false)) if !matches!(self.graph[left], Node::Variable(_)) => Err(self
                .error(left, "this is an equation, and a function is needed")
                .help("give a single expression, or name it: `f = ...`")),
            _ => Ok(None),
        }
    }

    fn symbols_in(&self, roots: &[Id]) -> impl Iterator<Item = usize> {
        self.graph.reachable(roots).into_iter().filter_map(|id| self.symbol_at(id))
    }

    fn symbol_at(&self, id: Id) -> Option<usize> {
        match self.graph[id] {
            Node::Variable(symbol) => Some(symbol as usize),
            _ => None,
        }
    }

    fn with_meanings(&self, meanings: &[Meaning], roots: &[Id]) -> Formula {
        let (mut variables, mut columns) = (Vec::new(), Vec::new());
        let (mut spans, mut rounded) = (Vec::<Span>::new(), FxHashSet::default());
        let (graph, roots) = self.graph.rebuild(roots, |graph, old, node| {
            let meaning = self.symbol_at(old).map(|symbol| (symbol, meanings[symbol]));
            let id = graph.insert(match meaning {
                Some((_, Meaning::Constant(value))) => Node::Constant(value.to_bits()),
                Some((_, Meaning::Column(column))) => {
                    columns.extend((!columns.contains(&column)).then_some(column));
                    Node::Column(columns.iter().take_while(|&&c| c != column).count() as u32)
                }
                Some((symbol, _)) => {
                    variables.push(self.symbols[symbol].name.clone());
                    Node::Variable(variables.len() as u32 - 1)
                }
                None => node,
            });
            spans.resize(graph.len(), self.spans[old.index()]);
            if self.rounded.contains(&old) || matches!(meaning, Some((_, Meaning::Constant(_)))) {
                rounded.insert(id);
            }
            id
        });
        let (response, body) = ((roots.len() == 2).then_some(roots[0]), roots[roots.len() - 1]);
        let (text, variables) = (self.text.clone(), variables.into());
        Formula {
            text,
            graph,
            spans,
            rounded,
            response,
            body,
            variables,
            columns,
            keyed: Vec::new(),
        }
    }
}

/// Parses a slope from the table of operations, numbering its variables as `names` does.
pub(crate) fn slope(text: &str, names: [&str; 4]) -> Slope {
    let formula = expand(text).and_then(|unbound| unbound.bind(&Scope::default()));
    let formula = formula.expect("the table's slopes parse");
    let (graph, roots) = formula.graph.rebuild(&[formula.body], |graph, _, node| match node {
        Node::Variable(index) => {
            let place = names.iter().position(|name| *name == formula.variables[index as usize]);
            graph.insert(Node::Variable(place.expect("a slope uses only its operands") as u32))
        }
        _ => graph.insert(node),
    });
    Slope { graph, root: roots[0] }
}

pub(crate) fn listed(scope: &Scope) -> String {
    const MOST: usize = 40;
    let columns = scope.columns.unwrap_or_default();
    let names: Vec<String> = columns.iter().take(MOST).map(|name| spelled(name)).collect();
    let more = if columns.len() > MOST { ", ..." } else { "" };
    format!("the columns are {}{more}", names.join(", "))
}

fn is_long(name: &str) -> bool {
    name.chars().nth(2).is_some()
}

/// Digits do not count, or `b10` would be a typo for the column `x10`.
fn is_word(name: &str) -> bool {
    name.chars().filter(|c| c.is_alphabetic()).nth(2).is_some()
}

struct Binder<'a> {
    formula: &'a Unbound,
    scope: &'a Scope<'a>,
    columns: &'a [String],
    places: FxHashMap<&'a str, usize>,
    given: FxHashSet<&'a str>,
    meanings: Vec<Meaning>,
}

impl<'a> Binder<'a> {
    fn is_given(&self, name: &str) -> bool {
        self.given.contains(name) || self.given.contains(stem(name))
    }

    /// The symbols under `roots` that would be variables, though the user has not said so.
    fn doubtful(&self, roots: &[Id]) -> Vec<(usize, &'a Symbol)> {
        let symbols = self.formula.symbols_in(roots).map(|k| (k, &self.formula.symbols[k]));
        symbols
            .filter(|&(k, s)| self.meanings[k] == Meaning::Variable && !self.is_given(&s.name))
            .collect()
    }

    fn uses_column(&self, root: Id) -> bool {
        self.formula.symbols_in(&[root]).any(|k| matches!(self.meanings[k], Meaning::Column(_)))
    }

    fn is_used(&self, column: usize) -> bool {
        self.meanings.contains(&Meaning::Column(column))
    }

    fn refuse(&self, id: Id, message: String, advice: &str) -> Error {
        self.formula.error(id, message).help(format!("{advice}\n{}", listed(self.scope)))
    }

    fn find_constants(&mut self, roots: &[Id]) -> Result<(), Error> {
        for (k, symbol) in self.doubtful(roots) {
            self.meanings[k] = match symbol.name.as_str() {
                _ if symbol.quoted || self.places.contains_key(&*symbol.name) => continue,
                "pi" | "π" => Meaning::Constant(PI),
                "e" if self.scope.columns.is_none() || self.is_euler(symbol.id, roots)? => {
                    Meaning::Constant(E)
                }
                _ => continue,
            };
        }
        Ok(())
    }

    fn is_euler(&self, e: Id, roots: &[Id]) -> Result<bool, Error> {
        let graph = &self.formula.graph;
        let (mut as_base, mut otherwise) = (false, roots.contains(&e).then_some(e));
        for id in graph.reachable(roots) {
            match graph.binary(Op::Pow, id) {
                Some((base, exponent)) if base == e && exponent != e => as_base = true,
                _ if graph[id].operands().contains(&e) => otherwise = Some(id),
                _ => {}
            }
        }
        match otherwise {
            Some(id) if as_base => Err(self
                .formula
                .error(id, "`e` is both the base of a power and a parameter")
                .help("write `exp(...)` for the power, or give the parameter another name")),
            _ => Ok(as_base),
        }
    }

    fn find_columns(&mut self, response: Option<Id>) -> Result<(), Error> {
        let (formula, body) = (self.formula, self.formula.body);
        for (k, Symbol { name, .. }) in formula.symbols.iter().enumerate() {
            let position =
                name.strip_prefix('$').and_then(|n| n.parse::<usize>().ok()?.checked_sub(1));
            let named = self.places.get(&**name).copied();
            let column = named.or(position.filter(|&place| place < self.columns.len()));
            if let (Some(column), Meaning::Variable) = (column, self.meanings[k]) {
                self.meanings[k] = Meaning::Column(column);
            }
        }
        let roots: Vec<Id> = response.into_iter().chain([body]).collect();
        self.match_any_case(&roots, |symbol| symbol.quoted || is_long(&symbol.name))?;
        for &root in &roots {
            if !self.uses_column(root) {
                self.match_any_case(&[root], |_| true)?;
            }
        }
        self.refuse_slips(&roots)?;
        if let Some(left) = response.filter(|&left| !self.uses_column(left)) {
            let message = format!(
                "the response `{}` is not a column",
                formula.spans[left.index()].excerpt(&formula.text)
            );
            return Err(self.refuse(left, message, "put the column to fit before `~`"));
        }
        self.require_a_column(body)
    }

    fn match_any_case(&mut self, roots: &[Id], may: impl Fn(&Symbol) -> bool) -> Result<(), Error> {
        let lowered: Vec<String> = self.columns.iter().map(|name| name.to_lowercase()).collect();
        for (k, symbol) in self.doubtful(roots).into_iter().filter(|(_, symbol)| may(symbol)) {
            let name = symbol.name.to_lowercase();
            let free = |column| is_long(&name) || !self.is_used(column);
            let matches: Vec<usize> =
                (0..lowered.len()).filter(|&c| lowered[c] == name && free(c)).collect();
            match matches[..] {
                [] => {}
                [column] => self.meanings[k] = Meaning::Column(column),
                _ => {
                    let message = format!("`{}` matches several columns", symbol.name);
                    return Err(self.refuse(symbol.id, message, "use the exact letter case"));
                }
            }
        }
        Ok(())
    }

    /// For `ax`, the letter and the column `x`.
    fn joined(&self, name: &'a str) -> Option<(&'a str, usize)> {
        let (letter, rest) = name.split_at(name.chars().next()?.len_utf8());
        Some((letter, *self.places.get(rest).filter(|_| !rest.is_empty())?))
    }

    /// The symbols that are a whole term of one of `sums`, but for a power or a number.
    fn whole_terms(&self, sums: impl Iterator<Item = Id>) -> FxHashSet<Id> {
        let graph = &self.formula.graph;
        let core = |(mut id, _): (Id, bool)| loop {
            id = match graph[id] {
                Node::Apply(Op::Neg, [a, ..]) => a,
                Node::Apply(Op::Mul, [a, b, _]) if !graph.varies(a) => b,
                Node::Apply(Op::Pow | Op::Div, [a, b, _]) if !graph.varies(b) => a,
                _ => return id,
            };
        };
        sums.flat_map(|sum| graph.terms(sum)).map(core).collect()
    }

    fn refuse_slips(&self, roots: &[Id]) -> Result<(), Error> {
        let graph = &self.formula.graph;
        let arguments = graph.ids().filter_map(|id| match graph[id] {
            Node::Apply(Op::Exp | Op::Sin | Op::Cos, [a, ..]) | Node::Sum(a) => Some(a),
            _ => None,
        });
        let alone = arguments.filter(|&a| !matches!(graph[a], Node::Apply(Op::Add | Op::Sub, _)));
        let outer_terms = self.whole_terms(alone.chain([self.formula.body]));
        let adds = graph.ids().filter(|&id| matches!(graph[id], Node::Apply(Op::Add | Op::Sub, _)));
        let inner_terms: FxHashSet<&Id> = adds.flat_map(|sum| graph[sum].operands()).collect();
        let words: Vec<&str> =
            self.columns.iter().map(String::as_str).filter(|c| is_word(c)).collect();
        for (_, Symbol { name, quoted, id, .. }) in self.doubtful(roots) {
            let names = self.columns.iter().map(String::as_str);
            let message = format!("`{name}` is not a column");
            let suggest = |column| format!("did you mean {}?", spelled(column));
            let otherwise = "If it is a parameter, give it a start";
            if *quoted {
                let advice = closest(name, names).map_or("check its name".into(), suggest);
                return Err(self.refuse(*id, message, &advice));
            }
            if let Some((letter, column)) = self.joined(name)
                && (outer_terms.contains(id) || inner_terms.contains(id) && !self.is_used(column))
            {
                let advice = format!("did you mean {letter}*{}? {otherwise}", self.columns[column]);
                return Err(self.refuse(*id, message, &advice));
            }
            let is_typo = |column: &&str| {
                one_typo_apart(name, column)
                    && !name.to_lowercase().starts_with(&column.to_lowercase())
            };
            if is_word(name)
                && let Some(column) = words.iter().copied().find(is_typo)
            {
                return Err(self.refuse(*id, message, &format!("{} {otherwise}", suggest(column))));
            }
        }
        Ok(())
    }

    fn require_a_column(&self, body: Id) -> Result<(), Error> {
        let spare =
            |column: &usize| !self.is_used(*column) && !self.scope.spoken_for.contains(column);
        let doubtful = self.doubtful(&[body]);
        let Some(spare) = (0..self.columns.len()).find(spare) else { return Ok(()) };
        let is_keyed = |k: usize| !self.formula.symbols[k].keys.is_empty();
        if self.uses_column(body)
            || doubtful.is_empty()
            || self.formula.symbols_in(&[body]).any(is_keyed)
        {
            return Ok(());
        }
        let joined =
            doubtful.iter().find_map(|(_, symbol)| Some((symbol, self.joined(&symbol.name)?)));
        let advice = match joined {
            Some((symbol, (letter, column))) => {
                format!("did you mean {letter}*{} for {}?", self.columns[column], symbol.name)
            }
            None => format!(
                "use a column's name, such as {}, or give every parameter a start",
                spelled(&self.columns[spare])
            ),
        };
        Err(self.refuse(body, "the model uses no column".into(), &advice))
    }

    /// Refuses a sum over rows without a table, and a column outside any sum.
    fn check_rows(&self, formula: &Formula) -> Result<(), Error> {
        let graph = &formula.graph;
        let error = |id: Id, message: &str| Error::new(&formula.text, formula.span(id), message);
        let sum = graph.ids().find(|&id| matches!(graph[id], Node::Sum(_)));
        if let (Some(sum), None) = (sum, self.scope.columns) {
            return Err(error(sum, "this runs over the rows of a table, and there is none")
                .help("give a data file, or an index: `sum(i = 1..9, w[i]^2)`"));
        }
        if graph.per_row(formula.body) && !self.scope.fit {
            return Err(error(
                formula.body,
                "this has a value for each row, and one number is needed",
            )
            .help("put it inside `sum(...)` or `mean(...)`"));
        }
        Ok(())
    }
}
