//! Formulas as a textbook holds them: sums of products, with exact coefficients.
//!
//! Invariants: parts precede their users; equal forms share a key, and a sum keeps the order in
//! which it was first met; like terms and like factors are merged. No rule changes a defined
//! value, though one may define it at more points, as `x/x` becomes 1.

mod build;
mod number;
mod polish;
mod read;
mod slopes;
mod steps;

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) use number::Number;
pub use steps::Step;

use crate::formula::Formula;
use crate::limits;
use crate::ops::Op;

/// A form's place in its [`Algebra`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Key(u32);

impl Key {
    /// The empty product.
    pub const ONE: Key = Key(0);
}

/// An expression of an [`Algebra`]: a number times a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub(crate) scale: Number,
    pub(crate) key: Key,
}

impl Term {
    pub const ZERO: Term = Term::number(Number::ZERO);

    const fn number(scale: Number) -> Term {
        Term { scale, key: Key::ONE }
    }

    pub(crate) fn as_number(self) -> Option<Number> {
        (self.key == Key::ONE).then_some(self.scale)
    }

    fn negated(self) -> Term {
        Term { scale: -self.scale, ..self }
    }
}

impl From<Key> for Term {
    fn from(key: Key) -> Term {
        Term { scale: Number::ONE, key }
    }
}

/// A base and its exponent.
pub(crate) type Factor = (Key, Number);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Form {
    /// A place in the list of names: the variables, the columns, `pi` and `e`, then any others.
    Name(usize),
    /// A sum of one term holds a base that cannot be split, such as the `2x` of `sqrt(2x)`.
    Sum(Rc<[Term]>),
    Product(Rc<[Factor]>),
    /// A function, a comparison, or a power whose exponent is not a number.
    Call(Op, Rc<[Term]>),
    /// The sum over all rows.
    Rows(Term),
}

impl Form {
    pub fn parts(&self) -> impl DoubleEndedIterator<Item = Key> {
        let (terms, factors): (&[Term], &[Factor]) = match self {
            Form::Name(_) => (&[], &[]),
            Form::Sum(terms) | Form::Call(_, terms) => (terms, &[]),
            Form::Product(factors) => (&[], factors),
            Form::Rows(term) => (std::slice::from_ref(term), &[]),
        };
        terms.iter().map(|term| term.key).chain(factors.iter().map(|factor| factor.0))
    }
}

struct Entry {
    form: Form,
    /// About how many characters it takes when written out in full.
    size: u32,
    /// Bit `k % 64` is set if it depends on the variable `k`.
    variables: u64,
}

/// The derivative has outgrown [`limits::ALGEBRA`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

/// Slopes that are not zero, by variable.
type Slopes = Rc<[(usize, Term)]>;

/// A formula and the expressions derived from it.
///
/// ```
/// use downslope_formula::{Algebra, Formula, Scope};
///
/// let formula = Formula::parse("x/(1 + x)")?.bind(&Scope::default())?;
/// let mut algebra = Algebra::new(&formula, &[]);
/// let slope = algebra.slope(algebra.body(), 0).unwrap();
/// assert_eq!(algebra.text(slope), "1/(1 + x)^2");
/// # Ok::<(), downslope_formula::Error>(())
/// ```
pub struct Algebra {
    entries: Vec<Entry>,
    keys: FxHashMap<Form, Key>,
    pub(crate) names: Vec<String>,
    variables: usize,
    /// What the names of shared parts start with.
    pub(crate) stem: String,
    /// The names `pi` and `e`, with their values, unless the formula uses them for something else.
    constants: Vec<(f64, Key)>,
    /// Whether the formula was typed with decimals, and so is answered in them.
    pub(crate) decimals: bool,
    response: Option<Term>,
    body: Term,
    /// The forms before this one are the user's own, and are not rearranged.
    first_derived: Key,
    slopes: FxHashMap<(Key, Option<usize>), Slopes>,
    polished: FxHashMap<Term, Term>,
    work: usize,
    budget: usize,
}

impl Algebra {
    /// `columns` are the names of the table's columns, if the formula was bound to any.
    pub fn new(formula: &Formula, columns: &[String]) -> Algebra {
        let graph = &formula.graph;
        let mut this = Algebra {
            entries: Vec::new(),
            keys: FxHashMap::default(),
            names: Vec::new(),
            variables: formula.variables.len(),
            stem: "u".into(),
            constants: Vec::new(),
            decimals: false,
            response: None,
            body: Term::ZERO,
            first_derived: Key::ONE,
            slopes: FxHashMap::default(),
            polished: FxHashMap::default(),
            work: 0,
            budget: limits::ALGEBRA + 50 * graph.len(),
        };
        this.intern(Form::Product([].into()));
        let names = formula.variables.iter().chain(formula.columns.iter().map(|&c| &columns[c]));
        let leaves: Vec<Term> = names.map(|name| this.name(name).into()).collect();
        for (name, value) in [("pi", std::f64::consts::PI), ("e", std::f64::consts::E)] {
            if !this.names.iter().any(|taken| taken == name) {
                let key = this.name(name);
                this.constants.push((value, key));
            }
        }
        let is_numbered = |rest: &str| rest.parse::<usize>().is_ok();
        while this.names.iter().any(|name| name.strip_prefix(&this.stem).is_some_and(is_numbered)) {
            this.stem.push('u');
        }
        let mut numbers = graph.ids().filter_map(|id| graph.as_constant(id));
        this.decimals = numbers.any(|x| x.fract() != 0.0 && this.constant(x).is_none());
        let roots = formula.roots();
        let terms = this.read(graph, &roots, &leaves);
        (this.response, this.body) = (formula.response.map(|_| terms[0]), terms[roots.len() - 1]);
        this.first_derived = Key(this.entries.len() as u32);
        this
    }

    pub fn body(&self) -> Term {
        self.body
    }

    /// The left side of a fit.
    pub fn response(&self) -> Option<Term> {
        self.response
    }

    pub(crate) fn form(&self, key: Key) -> &Form {
        &self.entries[key.0 as usize].form
    }

    pub(crate) fn size(&self, key: Key) -> u32 {
        self.entries[key.0 as usize].size
    }

    fn variables_of(&self, key: Key) -> u64 {
        self.entries[key.0 as usize].variables
    }

    fn name(&mut self, name: &str) -> Key {
        self.names.push(name.into());
        self.intern(Form::Name(self.names.len() - 1))
    }

    fn constant(&self, value: f64) -> Option<Key> {
        self.constants.iter().find(|constant| constant.0 == value).map(|constant| constant.1)
    }

    fn intern(&mut self, form: Form) -> Key {
        self.intern_as(form.clone(), form)
    }

    /// The key of `canonical`. If it is new, it will be shown as `form`.
    fn intern_as(&mut self, canonical: Form, form: Form) -> Key {
        self.work += 4 + form.parts().count();
        *self.keys.entry(canonical).or_insert_with(|| {
            let (mut size, mut variables) = match form {
                Form::Name(k) => (1, u64::from(k < self.variables) << (k % 64)),
                Form::Call(..) | Form::Rows(_) => (3u32, 0),
                _ => (0, 0),
            };
            for part in form.parts().map(|part| &self.entries[part.0 as usize]) {
                size = size.saturating_add(part.size).saturating_add(2);
                variables |= part.variables;
            }
            self.entries.push(Entry { form, size, variables });
            Key(self.entries.len() as u32 - 1)
        })
    }

    /// `roots` and the forms beneath them, parts first, keeping to those that `wanted` accepts.
    pub(crate) fn reachable(&self, roots: &[Key], wanted: impl Fn(Key) -> bool) -> Vec<Key> {
        let (mut found, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), roots.to_vec());
        while let Some(key) = pending.pop() {
            if wanted(key) && seen.insert(key) {
                found.push(key);
                pending.extend(self.form(key).parts());
            }
        }
        found.sort_unstable();
        found
    }
}
