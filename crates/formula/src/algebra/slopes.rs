//! Symbolic derivatives, carried forwards as a textbook does: outer slope times inner slope.

use super::{Algebra, Form, Key, Number, Slopes, Term, TooLarge};
use crate::ops::Op;

/// The place of a part within its form, and that part's slope.
type Inner = (usize, Term);

impl Algebra {
    /// The derivative with respect to one variable.
    pub fn slope(&mut self, term: Term, variable: usize) -> Result<Term, TooLarge> {
        Ok(self.finished(term, Some(variable))?.first().map_or(Term::ZERO, |slope| slope.1))
    }

    /// The derivative with respect to each variable, found in one pass.
    pub fn gradient(&mut self, term: Term) -> Result<Vec<Term>, TooLarge> {
        let mut gradient = vec![Term::ZERO; self.variables];
        self.finished(term, None)?.into_iter().for_each(|(k, slope)| gradient[k] = slope);
        Ok(gradient)
    }

    fn finished(
        &mut self,
        term: Term,
        only: Option<usize>,
    ) -> Result<Vec<(usize, Term)>, TooLarge> {
        let mask = only.map_or(u64::MAX, |variable| 1 << (variable % 64));
        let wanted =
            |key| self.variables_of(key) & mask != 0 && !self.slopes.contains_key(&(key, only));
        for key in self.reachable(&[term.key], wanted) {
            let slopes = self.slopes_of(key, only)?;
            self.slopes.insert((key, only), slopes);
        }
        let slopes = self.slopes.get(&(term.key, only)).cloned().unwrap_or_default();
        let finish = |&(variable, slope): &(usize, Term)| {
            let slope = self.times(Term::number(term.scale), slope);
            let is_repeated = only.is_some() && term.key >= self.first_derived;
            let slope = if is_repeated { self.gathered(slope) } else { slope };
            (variable, self.polish(slope))
        };
        Ok(slopes.iter().map(finish).collect())
    }

    /// The slopes of a form whose parts have theirs.
    fn slopes_of(&mut self, key: Key, only: Option<usize>) -> Result<Slopes, TooLarge> {
        let form = self.form(key).clone();
        if let Form::Name(variable) = form {
            let wanted = only.is_none_or(|only| only == variable);
            return Ok(wanted.then_some((variable, Key::ONE.into())).into_iter().collect());
        }
        let mut inner: Vec<(usize, Inner)> = Vec::new();
        for (place, part) in form.parts().enumerate() {
            let slopes = self.slopes.get(&(part, only)).map_or(&[][..], |slopes| slopes);
            inner.extend(slopes.iter().map(|&(variable, slope)| (variable, (place, slope))));
            self.spend(1 + slopes.len())?;
        }
        inner.sort_by_key(|&(variable, _)| variable);
        let mut slopes = Vec::new();
        for group in inner.chunk_by(|a, b| a.0 == b.0) {
            let slope = self.chain(key, &form, group.iter().map(|&(_, inner)| inner))?;
            slopes.extend((slope != Term::ZERO).then_some((group[0].0, slope)));
        }
        Ok(slopes.into())
    }

    /// The slope of an operation with respect to one of its operands, from the table.
    pub(super) fn local_slope(
        &mut self,
        op: Op,
        operands: &[Term],
        result: Term,
        place: usize,
    ) -> Term {
        let (slope, mut leaves) = (op.textbook_slope(place), [result; 4]);
        leaves[..operands.len()].copy_from_slice(operands);
        self.read(&slope.graph, &[slope.root], &leaves)[0]
    }

    pub(super) fn spend(&mut self, work: usize) -> Result<(), TooLarge> {
        self.work += work;
        if self.work > self.budget { Err(TooLarge) } else { Ok(()) }
    }

    /// The slope of a form, from those of its parts.
    fn chain(
        &mut self,
        key: Key,
        form: &Form,
        inner: impl Iterator<Item = Inner>,
    ) -> Result<Term, TooLarge> {
        let (mut terms, mut branches) = (Vec::new(), [Term::ZERO; 3]);
        for (place, slope) in inner {
            self.spend(1)?;
            let mut scaled = |part: Term| self.times(Term::number(part.scale), slope);
            match form {
                Form::Name(_) => {}
                Form::Call(Op::Pow, parts) if parts[0] == Term::ZERO => {}
                Form::Sum(parts) => terms.push(scaled(parts[place])),
                Form::Rows(body) => {
                    let slope = scaled(*body);
                    let rows = self.intern(Form::Rows(slope.key.into()));
                    terms.push(Term { key: rows, ..slope });
                }
                Form::Product(factors) => {
                    let mut powers: Vec<_> = factors.iter().map(|f| (f.0.into(), f.1)).collect();
                    let power = factors[place].1;
                    powers[place].1 = power + Number::MINUS_ONE;
                    powers.extend([(Term::number(power), Number::ONE), (slope, Number::ONE)]);
                    terms.push(self.product(powers));
                }
                Form::Call(Op::If | Op::Min | Op::Max, parts) => {
                    branches[place] = scaled(parts[place])
                }
                Form::Call(op, parts) => {
                    let slope = scaled(parts[place]);
                    let outer = self.local_slope(*op, parts, key.into(), place);
                    terms.push(self.times(outer, slope));
                }
            }
        }
        // A choice stays a choice, so that a branch not taken cannot spoil the slope.
        let [a, b, c] = branches;
        let choice = match form {
            Form::Call(Op::If, parts) => [parts[0], b, c],
            Form::Call(Op::Min, parts) => [self.call(Op::Less, parts), a, b],
            Form::Call(Op::Max, parts) => [self.call(Op::Less, &[parts[1], parts[0]]), a, b],
            _ => return Ok(if let [only] = terms[..] { only } else { self.sum(terms) }),
        };
        Ok(self.call(Op::If, &choice))
    }
}
