//! What text and LaTeX share: the signs, the fraction line and the brackets that are needed.

use std::marker::PhantomData;

use rustc_hash::FxHashMap;

use crate::algebra::{Algebra, Factor, Form, Key, Number, Term};
use crate::ops::Op;

/// Stands between the pieces of a construct. A call's operands go between its strings.
pub trait Notation {
    const BRACKETS: [&str; 2];
    const ROOT: [&str; 2];
    const FRACTION: [&str; 3];
    /// Whether the fraction line and the raised exponent group their contents by themselves.
    const STACKS: bool;
    const FITS: &str;

    fn name(name: &str, out: &mut String);
    fn number(value: f64, out: &mut String);
    /// What joins the factors `before` to `next`. `is_number` says that they are only a coefficient.
    fn times(before: &str, is_number: bool, next: &str) -> &'static str;
    /// Writes piece `place` of a call: what comes before that operand, or after the last.
    fn call(op: Op, place: usize, out: &mut String);
    fn rows(out: &mut String);
    fn comparison(sign: &'static str) -> &'static str;
    fn with_definitions(body: String, definitions: Vec<String>) -> String;
}

pub struct Printer<'a, N> {
    algebra: &'a Algebra,
    named: FxHashMap<Key, String>,
    out: String,
    notation: PhantomData<N>,
}

impl<'a, N: Notation> Printer<'a, N> {
    pub fn new(algebra: &'a Algebra) -> Self {
        Printer { algebra, named: FxHashMap::default(), out: String::new(), notation: PhantomData }
    }

    pub fn whole(&mut self, term: Term) -> String {
        self.expression(term);
        std::mem::take(&mut self.out)
    }

    /// Returns `name = ...`, and prints the form as that name from now on.
    pub fn define(&mut self, key: Key, name: &str) -> String {
        let mut spelled = String::new();
        N::name(name, &mut spelled);
        self.out = format!("{spelled} = ");
        let definition = self.whole(key.into());
        self.named.insert(key, spelled);
        definition
    }

    /// The form, unless it is printed as a name.
    fn open(&self, key: Key) -> Option<&'a Form> {
        (!self.named.contains_key(&key)).then(|| self.algebra.form(key))
    }

    fn around(&mut self, [before, after]: [&str; 2], inner: Term) {
        self.out += before;
        self.expression(inner);
        self.out += after;
    }

    fn expression(&mut self, term: Term) {
        let swapped;
        let terms = match self.open(term.key) {
            Some(Form::Sum(terms)) if term.scale == Number::ONE => match terms[..] {
                [a, b] if a.scale.is_negative() && !b.scale.is_negative() => {
                    swapped = [b, a];
                    &swapped[..]
                }
                _ => &terms[..],
            },
            _ => std::slice::from_ref(&term),
        };
        for (place, term) in terms.iter().enumerate() {
            self.out += match (place, term.scale.is_negative()) {
                (0, false) => "",
                (0, true) => "-",
                (_, false) => " + ",
                (_, true) => " - ",
            };
            self.fraction(*term);
        }
    }

    /// A term without its sign.
    fn fraction(&mut self, Term { scale, key }: Term) {
        let single = [(key, Number::ONE)];
        let factors = match self.open(key) {
            Some(Form::Product(factors)) => &factors[..],
            _ => &single,
        };
        let (above, below) = scale.over(self.algebra.decimals);
        let upper = factors.iter().copied().filter(|factor| !factor.1.is_negative());
        let lower = factors.iter().filter(|f| f.1.is_negative()).map(|&(key, power)| (key, -power));
        let count = lower.clone().count() + usize::from(below != 1.0);
        if count == 0 {
            return self.product(above, upper, false);
        }
        let [before, after] = if count > 1 && !N::STACKS { N::BRACKETS } else { ["", ""] };
        self.out += N::FRACTION[0];
        self.product(above, upper, N::STACKS);
        self.out.extend([N::FRACTION[1], before]);
        self.product(below, lower, N::STACKS);
        self.out.extend([after, N::FRACTION[2]]);
    }

    fn product(
        &mut self,
        number: f64,
        factors: impl Iterator<Item = Factor> + Clone,
        grouped: bool,
    ) {
        let (start, count) = (self.out.len(), factors.clone().count());
        let has_number = number != 1.0 || count == 0;
        if has_number {
            N::number(number, &mut self.out);
        }
        for (place, (key, power)) in factors.enumerate() {
            let joint = self.out.len();
            if grouped && count == 1 && !has_number && power == Number::ONE {
                return self.expression(key.into());
            }
            self.factor(key, power);
            if joint > start {
                self.out.insert_str(
                    joint,
                    N::times(&self.out[start..joint], place == 0, &self.out[joint..]),
                );
            }
        }
    }

    fn factor(&mut self, key: Key, power: Number) {
        match (power, self.open(key)) {
            (Number::HALF, _) => self.around(N::ROOT, key.into()),
            (Number::ONE, None) => self.out += &self.named[&key],
            (Number::ONE, Some(&Form::Name(k))) => N::name(&self.algebra.names[k], &mut self.out),
            (Number::ONE, Some(Form::Call(op, operands))) => self.call(*op, operands),
            (Number::ONE, Some(&Form::Rows(body))) => {
                N::rows(&mut self.out);
                self.around(N::BRACKETS, body);
            }
            (Number::ONE, _) => self.around(N::BRACKETS, key.into()),
            _ => self.power(key.into(), Term { scale: power, key: Key::ONE }),
        }
    }

    fn power(&mut self, base: Term, exponent: Term) {
        let is_single = |term: Term, calls: bool| match (term.as_number(), self.open(term.key)) {
            (Some(number), _) => {
                let (above, below) = number.over(self.algebra.decimals);
                !number.is_negative() && below == 1.0 && (1e-4..1e6).contains(&above)
            }
            _ if term.scale != Number::ONE => false,
            (_, None | Some(Form::Name(_))) => true,
            (_, Some(Form::Call(op, _))) => calls && op.is_function(),
            _ => false,
        };
        let below = if is_single(base, true) { ["", ""] } else { N::BRACKETS };
        let above = match is_single(exponent, false) {
            _ if N::STACKS => ["^{", "}"],
            true => ["^", ""],
            false => ["^(", ")"],
        };
        self.around(below, base);
        self.around(above, exponent);
    }

    fn call(&mut self, op: Op, operands: &[Term]) {
        if op == Op::Pow {
            return self.power(operands[0], operands[1]);
        }
        if !op.is_function() {
            // `0 < x` reads better as `x > 0`.
            let turned = operands[0].key == Key::ONE;
            let sign = match op {
                Op::Less if turned => ">",
                Op::LessEqual if turned => ">=",
                _ => op.name(),
            };
            self.expression(operands[usize::from(turned)]);
            self.out.extend([" ", N::comparison(sign), " "]);
            return self.expression(operands[usize::from(!turned)]);
        }
        for place in 0..operands.len() {
            N::call(op, place, &mut self.out);
            // Cases give the value before its condition.
            let swapped = op == Op::If && N::STACKS && place < 2;
            self.expression(operands[if swapped { 1 - place } else { place }]);
        }
        N::call(op, operands.len(), &mut self.out);
    }
}
