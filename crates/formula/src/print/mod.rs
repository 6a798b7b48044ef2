//! Prints expressions, as text that parses back or as LaTeX.

mod latex;
mod layout;
mod text;

use rustc_hash::FxHashMap;

pub use latex::latex_name;
pub use text::{number, spelled};

use crate::algebra::{Algebra, Form, Key, Term};
use crate::formula::Formula;
use crate::ops::Op;
use layout::{Notation, Printer};

/// An expression up to this size is written out in full, whatever it repeats.
const IN_FULL: u32 = 240;

/// In a longer one, a repeated part of more than this size is given a name.
const WORTH_A_NAME: u32 = 16;

/// So is a part this deep, which keeps the printer's stack and the parser's nesting bounded.
const DEEPEST: u32 = 60;

impl Algebra {
    /// Text that parses back. Where it would be huge, shared parts come first: `u1 = ...; ...`.
    pub fn text(&self, term: Term) -> String {
        self.print::<text::Text>(None, term)
    }

    /// LaTeX, for maths mode. Shared parts follow the expression.
    pub fn latex(&self, term: Term) -> String {
        self.print::<latex::Latex>(None, term)
    }

    fn print<N: Notation>(&self, response: Option<Term>, term: Term) -> String {
        let roots: Vec<Key> = response.iter().chain([&term]).map(|root| root.key).collect();
        let parts = self.parts_to_name(&roots);
        let mut printer = Printer::<N>::new(self);
        let mut definitions = Vec::new();
        for (place, key) in parts.into_iter().enumerate() {
            definitions.push(printer.define(key, &format!("{}{}", self.stem, place + 1)));
        }
        let left = response.map(|response| printer.whole(response) + N::FITS).unwrap_or_default();
        N::with_definitions(left + &printer.whole(term), definitions)
    }

    fn parts_to_name(&self, roots: &[Key]) -> Vec<Key> {
        if roots.iter().all(|&root| self.size(root) <= IN_FULL) {
            return Vec::new();
        }
        let mut keys = self.reachable(roots, |key| self.size(key) > WORTH_A_NAME);
        let mut uses = FxHashMap::<Key, u32>::default();
        for part in keys.iter().flat_map(|&key| self.form(key).parts()) {
            *uses.entry(part).or_default() += 1;
        }
        let mut depths = FxHashMap::<Key, u32>::default();
        keys.retain(|&key| {
            let form = self.form(key);
            let depth = 1 + form.parts().filter_map(|part| depths.get(&part)).max().unwrap_or(&0);
            let is_test = matches!(form, Form::Call(Op::Less | Op::LessEqual | Op::Equal, _));
            let named = !roots.contains(&key) && !is_test && (uses[&key] > 1 || depth >= DEEPEST);
            depths.insert(key, if named { 0 } else { depth });
            named
        });
        keys
    }
}

impl Formula {
    /// The whole formula as text, with definitions expanded and like terms gathered.
    /// `columns` are the names of the table's columns, if it was bound to any.
    pub fn to_text(&self, columns: &[String]) -> String {
        let algebra = Algebra::new(self, columns);
        algebra.print::<text::Text>(algebra.response(), algebra.body())
    }

    /// As [`Formula::to_text`], in LaTeX.
    pub fn to_latex(&self, columns: &[String]) -> String {
        let algebra = Algebra::new(self, columns);
        algebra.print::<latex::Latex>(algebra.response(), algebra.body())
    }
}
