//! Picks the shortest way to write a result: as it is, factored, over one denominator or expanded.

use std::cmp::Reverse;

use super::{Algebra, Factor, Form, Key, Number, Term};

/// Nobody reads a result of more than this size for its shape, so it is left as it is.
const LONGEST: u32 = 800;

/// The most terms that an expansion may pass through.
const MOST_TERMS: usize = 400;

impl Algebra {
    pub(super) fn polish(&mut self, term: Term) -> Term {
        let has_sum = |key| matches!(self.form(key), Form::Sum(_));
        let is_plain = !has_sum(term.key) && !self.form(term.key).parts().any(has_sum);
        let is_choice = matches!(self.form(term.key), Form::Call(..));
        if is_plain && !is_choice || self.size(term.key) > LONGEST || self.work > self.budget / 2 {
            return term;
        }
        if let Some(&known) = self.polished.get(&term) {
            return known;
        }
        let tidy = self.with_polished_parts(term);
        let mut candidates = vec![term, tidy];
        let expanded = self.expanded(term).filter(|&expanded| expanded != tidy);
        candidates.extend(expanded);
        for start in [tidy].into_iter().chain(expanded) {
            self.add_factored(start, &mut candidates);
        }
        let best = self.shortest(&candidates);
        self.polished.insert(term, best);
        best
    }

    /// Multiplies out a result that is too long to polish, if that shortens it. Otherwise like
    /// terms would pile up from one order of derivative to the next.
    pub(super) fn gathered(&mut self, term: Term) -> Term {
        let size = self.size(term.key);
        let worth_trying = (LONGEST..20 * LONGEST).contains(&size) && self.work < self.budget / 2;
        let expanded = worth_trying.then(|| self.expanded(term)).flatten();
        expanded.filter(|expanded| self.size(expanded.key) < size).unwrap_or(term)
    }

    /// Among equals, the one with the fewest parts, and then the first.
    fn shortest(&self, candidates: &[Term]) -> Term {
        let fresh = |&(place, term): &(usize, &Term)| !candidates[..place].contains(term);
        let length = |term: &Term| {
            (self.text(*term).bytes().filter(|&byte| byte != b' ').count(), self.size(term.key))
        };
        let distinct = candidates.iter().enumerate().filter(fresh).map(|(_, &term)| term);
        distinct.min_by_key(length).unwrap_or(Term::ZERO)
    }

    fn with_polished_parts(&mut self, term: Term) -> Term {
        let inner = match self.form(term.key).clone() {
            _ if term.key < self.first_derived => return term,
            Form::Sum(terms) => {
                let terms: Vec<Term> =
                    terms.iter().map(|&term| self.with_polished_parts(term)).collect();
                self.sum(terms)
            }
            Form::Product(factors) => {
                let polished = |&(key, power): &Factor| {
                    let is_open = key >= self.first_derived && power.whole().is_some();
                    (if is_open { self.polish(key.into()) } else { key.into() }, power)
                };
                let powers: Vec<_> = factors.iter().map(polished).collect();
                self.product(powers)
            }
            Form::Call(op @ crate::Op::If, parts) => {
                let branches = [parts[0], self.polish(parts[1]), self.polish(parts[2])];
                self.call(op, &branches)
            }
            _ => return term,
        };
        self.times(Term::number(term.scale), inner)
    }

    fn terms(&mut self, term: Term) -> Vec<Term> {
        match self.form(term.key).clone() {
            Form::Sum(terms) => {
                terms.iter().map(|&t| self.times(Term::number(term.scale), t)).collect()
            }
            _ => vec![term],
        }
    }

    pub(crate) fn factors(&self, key: Key) -> Vec<Factor> {
        match self.form(key) {
            Form::Product(factors) => factors.to_vec(),
            _ => vec![(key, Number::ONE)],
        }
    }

    /// With every bracket above the line multiplied out, and a polynomial in falling powers.
    fn expanded(&mut self, term: Term) -> Option<Term> {
        let mut terms = self.multiplied_out(term)?;
        let degree = |term: &Term| {
            let power = |(key, power): Factor| {
                matches!(self.form(key), Form::Name(_)).then(|| power.whole())?
            };
            self.factors(term.key)
                .into_iter()
                .map(power)
                .try_fold(0i64, |sum, p| sum.checked_add(p?))
        };
        if terms.iter().all(|term| degree(term).is_some()) {
            terms.sort_by_cached_key(|term| Reverse(degree(term)));
        }
        Some(self.sum(terms))
    }

    fn multiplied_out(&mut self, term: Term) -> Option<Vec<Term>> {
        let mut terms = Vec::new();
        if matches!(self.form(term.key), Form::Sum(parts) if parts.len() > 1) {
            for part in self.terms(term) {
                terms.extend(self.multiplied_out(part)?);
            }
            return (terms.len() <= MOST_TERMS).then_some(terms);
        }
        let opens = |&(key, power): &Factor| matches!((self.form(key), power.whole()), (Form::Sum(terms), Some(1..=4)) if terms.len() > 1);
        let (brackets, others): (Vec<_>, Vec<_>) =
            self.factors(term.key).into_iter().partition(opens);
        if brackets.is_empty() {
            return Some(vec![term]);
        }
        let others = others.into_iter().map(|(key, power)| (key.into(), power));
        terms.push(self.product(others.chain([(Term::number(term.scale), Number::ONE)])));
        for (key, power) in brackets {
            let bracket = self.multiplied_out(key.into())?;
            for _ in 0..power.whole()? {
                if terms.len() * bracket.len() > MOST_TERMS {
                    return None;
                }
                let pairs = terms.iter().flat_map(|&a| bracket.iter().map(move |&b| (a, b)));
                let products: Vec<Term> = pairs.map(|(a, b)| self.times(a, b)).collect();
                let total = self.sum(products);
                terms = self.terms(total);
            }
        }
        Some(terms)
    }

    fn add_factored(&mut self, term: Term, candidates: &mut Vec<Term>) {
        if let Form::Product(factors) = self.form(term.key).clone() {
            // Fractions within a bracket may cancel against the other factors.
            let mut powers = vec![(Term::number(term.scale), Number::ONE)];
            for &(key, power) in factors.iter() {
                match power.whole().and_then(|_| self.split(key.into(), true)) {
                    Some((common, rest)) => powers.extend([(common, power), (rest, power)]),
                    None => powers.push((key.into(), power)),
                }
            }
            return candidates.push(self.product(powers));
        }
        let mut tried = None;
        for denominators in [false, true] {
            let split = self.split(term, denominators);
            let Some((common, rest)) = split.filter(|_| split != tried) else { continue };
            tried = split;
            candidates.push(self.times(common, rest));
            let Some(rest) = self.expanded(rest) else { continue };
            candidates.push(self.times(common, rest));
            if let Some((more, rest)) = self.split(rest, false) {
                candidates.push(self.product([common, more, rest].map(|t| (t, Number::ONE))));
            }
        }
    }

    /// A sum as what its terms have in common, times the rest. With `denominators`, the rest
    /// has none.
    fn split(&mut self, term: Term, denominators: bool) -> Option<(Term, Term)> {
        let terms = Some(self.terms(term)).filter(|terms| terms.len() > 1)?;
        let lists: Vec<Vec<Factor>> = terms.iter().map(|term| self.factors(term.key)).collect();
        let mut bases: Vec<Key> = lists.iter().flatten().map(|factor| factor.0).collect();
        bases.sort_unstable();
        bases.dedup();
        let lowest = |base: Key| {
            let power = |list: &Vec<Factor>| list.iter().find(|f| f.0 == base).map(|f| f.1);
            let everywhere = lists.iter().all(|list| power(list).is_some());
            let powers = lists.iter().map(|list| power(list).unwrap_or(Number::ZERO));
            let lowest = powers.min_by(|a, b| a.value().total_cmp(&b.value()))?;
            (everywhere || denominators && lowest.is_negative()).then_some((base.into(), lowest))
        };
        let mut common: Vec<(Term, Number)> = bases.into_iter().filter_map(lowest).collect();

        let scales = || terms.iter().map(|term| term.scale);
        let mut scale = scales().reduce(Number::common_factor)?;
        if self.decimals && scale.whole().is_none() && scales().all(|own| own.abs() != scale) {
            scale = Number::ONE;
        }
        let scale = if scales().all(Number::is_negative) { -scale } else { scale };
        common.push((Term::number(scale), Number::ONE));

        let whole = Some(self.product(common.iter().copied())).filter(|&t| t != Key::ONE.into())?;
        let inverse = || common.iter().map(|&(base, power)| (base, -power));
        let rest: Vec<Term> = terms
            .iter()
            .map(|&term| self.product(inverse().chain([(term, Number::ONE)])))
            .collect();
        Some((whole, self.sum(rest)))
    }
}
