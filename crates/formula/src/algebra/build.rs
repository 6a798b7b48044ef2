//! Builds sums, products and calls in their simplest form.

use std::f64::consts::E;

use super::{Algebra, Factor, Form, Key, Number, Term};
use crate::ops::Op;

/// The most parts that a sum or product hands on to another. Opening longer ones would take
/// quadratic time along a chain of them.
const FLAT: usize = 12;

impl Algebra {
    pub(super) fn sum(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        let mut flat = Vec::new();
        for term in terms {
            match self.form(term.key) {
                Form::Sum(inner) if term.scale.abs() == Number::ONE && inner.len() <= FLAT => {
                    flat.extend(inner.iter().map(|t| Term { scale: t.scale * term.scale, ..*t }));
                }
                _ => flat.push(term),
            }
        }
        // Like terms gather at the place of the first of them.
        let mut places: Vec<usize> = (0..flat.len()).collect();
        places.sort_by_key(|&place| flat[place].key);
        places.dedup_by(|&mut later, &mut first| {
            let alike = flat[later].key == flat[first].key;
            if alike {
                flat[first].scale = flat[first].scale + flat[later].scale;
                flat[later] = Term::ZERO;
            }
            alike
        });
        let present = |term: &Term| term.scale != Number::ZERO;
        let sorted: Vec<Term> = places.iter().map(|&place| flat[place]).filter(present).collect();
        flat.retain(present);
        match flat[..] {
            [] => Term::ZERO,
            [only] => only,
            _ => self.intern_as(Form::Sum(sorted.into()), Form::Sum(flat.into())).into(),
        }
    }

    pub(super) fn times(&mut self, a: Term, b: Term) -> Term {
        if (a.key == Key::ONE || b.key == Key::ONE)
            && let Some(scale) = a.scale.times_power(b.scale, Number::ONE)
        {
            return if scale == Number::ZERO {
                Term::ZERO
            } else {
                Term { scale, key: a.key.max(b.key) }
            };
        }
        self.product([(a, Number::ONE), (b, Number::ONE)])
    }

    pub(super) fn product(&mut self, powers: impl IntoIterator<Item = (Term, Number)>) -> Term {
        let (mut scale, mut factors) = (Number::ONE, Vec::new());
        for (base, power) in powers {
            self.multiply(&mut scale, &mut factors, base, power);
        }
        self.merge(&mut factors);
        // Merging may have made an exponent whole, which frees its base: sqrt(2x)^2.
        while let Some((place, base)) = (0..factors.len())
            .find_map(|place| self.freed(scale, factors[place]).map(|base| (place, base)))
        {
            let (_, power) = factors.remove(place);
            self.multiply(&mut scale, &mut factors, base, power);
            self.merge(&mut factors);
        }
        if let Some((places, joined)) = self.joined(&factors) {
            let others = (0..factors.len()).filter(|place| !places.contains(place));
            let others = others.map(|place| (factors[place].0.into(), factors[place].1));
            return self.product(
                others.chain([joined, (Term::number(scale), Number::ONE)]).collect::<Vec<_>>(),
            );
        }
        match factors[..] {
            _ if scale == Number::ZERO => Term::ZERO,
            [(key, Number::ONE)] => Term { scale, key },
            _ => Term { scale, key: self.intern(Form::Product(factors.into())) },
        }
    }

    /// Multiplies `scale` and `factors` by `base^power`.
    fn multiply(
        &mut self,
        scale: &mut Number,
        factors: &mut Vec<Factor>,
        base: Term,
        power: Number,
    ) {
        let is_whole = power.whole().is_some();
        if !is_whole && base.key != Key::ONE {
            return factors.push(match (base.scale, self.form(base.key)) {
                (Number::ONE, Form::Product(inner)) if inner.len() == 1 => match inner[0] {
                    // An even power forgets the sign, and a root does not bring it back.
                    (key, even) if even.is_even() => {
                        (self.intern(Form::Call(Op::Abs, [key.into()].into())), even * power)
                    }
                    (key, other) => (key, other * power),
                },
                (Number::ONE, _) => (base.key, power),
                _ => (self.intern(Form::Sum([base].into())), power),
            });
        }
        // A long product keeps its coefficient, which would otherwise grow along a chain of them.
        if self.is_long(base.key) && base.scale.abs() != Number::ONE && base.scale != Number::ZERO {
            return factors.push((self.intern(Form::Sum([base].into())), power));
        }
        match scale.times_power(base.scale, power) {
            Some(product) => *scale = product,
            None => {
                factors.push((self.intern(Form::Sum([Term::number(base.scale)].into())), power))
            }
        }
        match self.form(base.key) {
            Form::Product(inner) if inner.len() <= FLAT => {
                factors.extend(inner.iter().map(|&(key, own)| (key, own * power)));
            }
            _ => factors.push((base.key, power)),
        }
    }

    fn is_long(&self, key: Key) -> bool {
        matches!(self.form(key), Form::Product(factors) if factors.len() > FLAT)
    }

    /// Sorts into the order of print, and merges like factors.
    fn merge(&self, factors: &mut Vec<Factor>) {
        let rank = |key| match self.form(key) {
            Form::Call(Op::Pow, _) => 2,
            Form::Call(..) | Form::Rows(_) => 4,
            Form::Name(k) if *k < self.variables => 1,
            Form::Name(_) if self.constants.iter().all(|constant| constant.1 != key) => 1,
            _ if self.variables_of(key) == 0 => 0,
            _ => 3,
        };
        factors.sort_by_key(|&(key, _)| (rank(key), key));
        factors.dedup_by(|later, first| {
            if later.0 == first.0 {
                first.1 = first.1 + later.1;
            }
            later.0 == first.0
        });
        factors.retain(|&(_, power)| power != Number::ZERO);
    }

    /// A simpler base that gives the same power.
    fn freed(&self, scale: Number, (key, power): Factor) -> Option<Term> {
        power.whole()?;
        let base = match self.form(key) {
            Form::Sum(terms) if terms.len() == 1 && !self.is_long(terms[0].key) => terms[0],
            Form::Product(inner) if inner.len() <= FLAT => key.into(),
            Form::Call(Op::Abs, inner) if power.is_even() => inner[0],
            _ => return None,
        };
        scale.times_power(base.scale, power).map(|_| base)
    }

    /// The places of two factors that make one, and that one.
    fn joined(&mut self, factors: &[Factor]) -> Option<([usize; 2], (Term, Number))> {
        for (place, &(key, power)) in factors.iter().enumerate().filter(|_| factors.len() <= FLAT) {
            let Form::Call(op @ (Op::Pow | Op::Exp | Op::Sign), sides) = self.form(key).clone()
            else {
                continue;
            };
            for (other, &(their_key, their_power)) in factors.iter().enumerate() {
                let (u, is_odd) = (sides[0], their_power.whole().is_some_and(|p| p % 2 != 0));
                let joined = match (op, power, self.form(their_key).clone()) {
                    // x*x^(n - 1) is x^n.
                    (Op::Pow, Number::ONE, _) if u == their_key.into() => {
                        let exponent = self.sum([sides[1], Term::number(their_power)]);
                        (self.call(Op::Pow, &[u, exponent]), Number::ONE)
                    }
                    // exp(x)*exp(-x) is 1.
                    (Op::Exp, _, Form::Call(Op::Exp, v)) if other != place && v[0].key == u.key => {
                        let exponents = [(u, power), (v[0], their_power)]
                            .map(|(u, p)| self.times(u, Term::number(p)));
                        let exponent = self.sum(exponents);
                        (self.call(Op::Exp, &[exponent]), Number::ONE)
                    }
                    (Op::Sign, Number::ONE, Form::Call(Op::Abs, v)) if is_odd && v[0] == u => {
                        (u, their_power)
                    }
                    (Op::Sign, Number::ONE, _) if is_odd && u == their_key.into() => {
                        (self.call(Op::Abs, &[u]), their_power)
                    }
                    _ => continue,
                };
                return Some(([place, other], joined));
            }
        }
        None
    }

    pub(super) fn call(&mut self, op: Op, operands: &[Term]) -> Term {
        let (a, last) = (operands[0], operands[operands.len() - 1]);
        let inner = |wanted| match self.form(a.key) {
            Form::Call(op, inner) if *op == wanted && a.scale == Number::ONE => Some(inner[0]),
            _ => None,
        };
        let simpler = match (op, last.as_number()) {
            (Op::Sqrt, _) => Some(self.product([(a, Number::HALF)])),
            (Op::Pow, Some(power)) => Some(self.product([(a, power)])),
            (Op::If, _) => (operands[1] == last).then_some(last),
            (Op::Log, _) if self.constant(E).map(Term::from) == Some(a) => Some(Key::ONE.into()),
            (Op::Log, None) => inner(Op::Exp),
            (Op::Exp, None) => inner(Op::Log),
            (Op::Abs, Some(number)) => Some(Term::number(number.abs())),
            // Such as cos(0) and log(1).
            (_, Some(number @ (Number::ZERO | Number::ONE))) if op.arity() == 1 => {
                let value = op.value([number.value(); 3]);
                (value.fract() == 0.0).then(|| Term::number(Number::decimal(value)))
            }
            _ => None,
        };
        simpler.unwrap_or_else(|| self.intern(Form::Call(op, operands.into())).into())
    }
}
