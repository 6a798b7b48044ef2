//! A derivation, with each rule named.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{Algebra, Factor, Form, Key, Number, Term, TooLarge};
use crate::ops::Op;

/// A derivation stops after this many steps, and does not open an expression above this size.
const MOST_STEPS: usize = 200;
const LONGEST: u32 = 2000;

/// One use of a rule. The steps for its parts follow it, one level deeper.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Step {
    pub depth: usize,
    /// Such as "product rule, with u = x and v = sin(x)".
    pub rule: String,
    pub expression: String,
    /// The rule's own formula, such as `u'*v + u*v'`.
    pub working: Option<String>,
    pub result: String,
    pub expression_latex: String,
    pub result_latex: String,
}

/// A rule's name and formula, and the parts whose derivatives it needs.
type Rule = (String, Option<String>, Vec<Term>);

impl Algebra {
    /// The derivation of [`Algebra::slope`], outermost rule first.
    pub fn steps(&mut self, term: Term, variable: usize) -> Result<Vec<Step>, TooLarge> {
        let spare = ["u", "v", "p", "q", "r", "s"]
            .into_iter()
            .map(String::from)
            .chain((1..).map(|k| format!("v{k}")));
        let own = &self.names[..self.variables];
        let spare: Vec<String> = spare.filter(|name| !own.contains(name)).take(2).collect();
        let letters = [self.name(&spare[0]), self.name(&spare[1])];
        let mut walk = Walk { algebra: self, variable, letters };
        let (mut steps, mut seen, mut pending) =
            (Vec::new(), FxHashSet::default(), vec![(term, 0)]);
        while let Some((term, depth)) = pending.pop().filter(|_| steps.len() < MOST_STEPS) {
            if !seen.insert(term) || depth > 0 && walk.is_variable(term) {
                continue;
            }
            let slope = walk.algebra.slope(term, variable)?;
            let (rule, working, parts) = walk.rule(term);
            pending.extend(parts.into_iter().rev().map(|part| (part, depth + 1)));
            let [expression, result] = [term, slope].map(|term| walk.algebra.text(term));
            let [expression_latex, result_latex] =
                [term, slope].map(|term| walk.algebra.latex(term));
            walk.algebra.spend(expression.len() + result.len())?;
            steps.push(Step {
                depth,
                rule,
                expression,
                working,
                result,
                expression_latex,
                result_latex,
            });
        }
        Ok(steps)
    }
}

struct Walk<'a> {
    algebra: &'a mut Algebra,
    variable: usize,
    /// The names `u` and `v`, or others if the formula uses those.
    letters: [Key; 2],
}

impl Walk<'_> {
    fn is_variable(&self, term: Term) -> bool {
        term.scale == Number::ONE && *self.algebra.form(term.key) == Form::Name(self.variable)
    }

    fn varies(&self, key: Key) -> bool {
        self.algebra
            .slopes
            .get(&(key, Some(self.variable)))
            .is_some_and(|slopes| !slopes.is_empty())
    }

    fn letter(&self, place: usize) -> String {
        self.algebra.text(self.letters[place].into())
    }

    fn with(&self, rule: &str, parts: &[Term]) -> String {
        let named = |(k, &part)| format!("{} = {}", self.letter(k), self.algebra.text(part));
        format!(
            "{rule}, with {}",
            parts.iter().enumerate().map(named).collect::<Vec<_>>().join(" and ")
        )
    }

    fn product(&mut self, factors: &[Factor], sign: Number) -> Term {
        self.algebra.product(factors.iter().map(|&(key, power)| (key.into(), power * sign)))
    }

    fn rule(&mut self, term: Term) -> Rule {
        let plain = |rule: &str, parts| (rule.to_string(), None, parts);
        if !self.varies(term.key) {
            return plain("a constant has no slope", vec![]);
        }
        if self.algebra.size(term.key) > LONGEST {
            return plain("too long to show in steps", vec![]);
        }
        let (varying, fixed): (Vec<_>, Vec<_>) =
            self.algebra.factors(term.key).into_iter().partition(|f| self.varies(f.0));
        let (above, below): (Vec<Factor>, Vec<Factor>) =
            varying.iter().partition(|f| !f.1.is_negative());
        let (u, v) = (self.letter(0), self.letter(1));
        if term.scale != Number::ONE || !fixed.is_empty() {
            return plain("constant multiple rule", vec![self.product(&varying, Number::ONE)]);
        }
        if !above.is_empty() && !below.is_empty() {
            let parts =
                vec![self.product(&above, Number::ONE), self.product(&below, Number::MINUS_ONE)];
            return (
                self.with("quotient rule", &parts),
                Some(format!("({u}'*{v} - {u}*{v}')/{v}^2")),
                parts,
            );
        }
        if varying.len() > 1 {
            let parts =
                [&varying[..1], &varying[1..]].map(|factors| self.product(factors, Number::ONE));
            return (
                self.with("product rule", &parts),
                Some(format!("{u}'*{v} + {u}*{v}'")),
                parts.into(),
            );
        }
        let varying_among =
            |terms: &[Term]| terms.iter().copied().filter(|t| self.varies(t.key)).collect();
        match self.algebra.form(term.key).clone() {
            Form::Name(_) => plain("the variable itself", vec![]),
            Form::Sum(terms) => plain("sum rule", varying_among(&terms)),
            Form::Rows(body) => plain("sum rule", vec![body]),
            Form::Call(Op::If, parts) => plain("each branch by itself", varying_among(&parts[1..])),
            Form::Call(Op::Min | Op::Max, parts) => {
                plain("each branch by itself", varying_among(&parts))
            }
            Form::Product(factors) => {
                let (base, power) = factors[0];
                self.chained("power rule", Op::Pow, &[base.into(), Term::number(power)])
            }
            Form::Call(Op::Pow, parts) if !self.varies(parts[1].key) => {
                self.chained("power rule", Op::Pow, &parts)
            }
            Form::Call(Op::Pow, parts) => self.chained("exponential rule", Op::Pow, &parts),
            Form::Call(op, parts) => {
                self.chained(&format!("derivative of {}", op.name()), op, &parts)
            }
        }
    }

    /// The operation's own rule and, unless it acts on the variable itself, the chain rule.
    fn chained(&mut self, rule: &str, op: Op, operands: &[Term]) -> Rule {
        let places: Vec<usize> =
            (0..operands.len()).filter(|&k| self.varies(operands[k].key)).collect();
        let parts: Vec<Term> = places.iter().map(|&place| operands[place]).collect();
        if matches!(parts[..], [only] if self.is_variable(only)) {
            return (rule.into(), None, vec![]);
        }
        let mut lettered = operands.to_vec();
        places
            .iter()
            .zip(self.letters)
            .for_each(|(&place, letter)| lettered[place] = letter.into());
        let outer = self.algebra.call(op, &lettered);
        let mut working = Vec::new();
        for (k, &place) in places.iter().enumerate() {
            let slope = self.algebra.local_slope(op, &lettered, outer, place);
            let text = self.algebra.text(slope);
            let is_product =
                !text.contains('/') && !matches!(self.algebra.form(slope.key), Form::Sum(_));
            let factor = if is_product { text } else { format!("({text})") };
            working.push(format!("{factor}*{}'", self.letter(k)));
        }
        (self.with(&format!("chain rule and {rule}"), &parts), Some(working.join(" + ")), parts)
    }
}
