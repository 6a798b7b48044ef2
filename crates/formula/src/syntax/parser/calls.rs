//! What may follow a name: an index, or the arguments of a function.

use super::{Parsed, Parser};
use crate::error::Span;
use crate::ops::Op;
use crate::syntax::lexer::Token;
use crate::syntax::shapes::{heads, shape};
use crate::syntax::spelling::{closest, intended_function, is_built_in};
use crate::syntax::{IndexRange, Kind};

impl<'a> Parser<'a> {
    pub(super) fn named(&mut self, name: &'a str, span: Span) -> Parsed<Kind<'a>> {
        let opening = self.here();
        if self.eat("[") {
            return Ok(Kind::Indexed(name, self.list(Vec::new(), "]", opening)?));
        }
        let defined = self.defined.get(name).copied();
        let is_value = self.locals.contains(&name) || defined == Some(None);
        let is_function = is_built_in(name) || defined.is_some() && !is_value;
        if is_function && self.eat("(") {
            return self.call(name, span, opening);
        }
        if !is_value
            && self.peek(0) == Token::Sign("(")
            && self.defining != Some(name)
            && let Some((shape, head)) = shape(name)
        {
            self.at += 1;
            let arguments = self.list(Vec::new(), ")", opening)?;
            let (wanted, given) = (shape.parameters.iter().flatten().count(), arguments.len());
            if given != wanted {
                let message = format!("`{name}` takes {wanted} arguments, not {given}");
                return Err(self.error(self.since(span), message).help(format!("write `{head}`")));
            }
            return Ok(Kind::Shape(shape, arguments));
        }
        if !is_value {
            self.check_bare_name(name, span, is_function)?;
        }
        Ok(Kind::Name(name))
    }

    /// Refuses a name that is about to be multiplied, if it was more likely meant as a function.
    fn check_bare_name(&mut self, name: &'a str, span: Span, is_function: bool) -> Parsed<()> {
        let raised = matches!(self.peek(0), Token::Superscript(_))
            && self.peek(1) == Token::Sign("(")
            || self.peek(0) == Token::Sign("^")
                && matches!(self.peek(1), Token::Number { .. })
                && self.peek(2) == Token::Sign("(");
        if is_function && raised {
            let error = self.error(span, format!("the power goes after the brackets of `{name}`"));
            return Err(error.help(format!("write `{name}(x)^2`")));
        }
        if is_function && (self.starts_factor() || matches!(self.peek(0), Token::Number { .. })) {
            let next = self.show(self.here());
            let message = format!("`{name} {next}` can be read in two ways");
            let help = format!("write `{name}({next})` or `{name}*{next}`");
            return Err(self.error(span.to(self.here()), message).help(help));
        }
        if self.peek(0) != Token::Sign("(") {
            return Ok(());
        }
        if self.defining == Some(name) {
            return Err(self.error(span, format!("`{name}` cannot call itself")));
        }
        let is_new = name.chars().nth(1).is_some() && self.factors.insert(name);
        let unknown = || self.error(span, format!("unknown function `{}`", self.show(span)));
        if is_new && let Some(advice) = intended_function(name, &self.functions) {
            return Err(unknown().help(format!("{advice} (to multiply, write `{name}*(...)`)")));
        }
        let mut inside = self.tokens[self.at + 1..].iter().map(|&(token, _)| token);
        match inside.find(|token| matches!(token, Token::Sign("(" | ")" | "[" | ","))) {
            Some(Token::Sign(",")) => {
                let shapes = heads().map(|(known, _)| known);
                let longer = || {
                    shapes.clone().find(|known| {
                        name.to_lowercase().starts_with(known)
                            || known.starts_with(&name.to_lowercase()) && name.len() > 3
                    })
                };
                Err(unknown().help(
                    match closest(name, shapes.clone()).or_else(longer).and_then(shape) {
                        Some((_, head)) => format!("did you mean `{head}`?"),
                        None => format!("define it first: `{name}(a, b) = ...; ...`"),
                    },
                ))
            }
            _ => Ok(()),
        }
    }

    fn call(&mut self, name: &'a str, span: Span, opening: Span) -> Parsed<Kind<'a>> {
        let defined = self.defined.get(name).copied().flatten();
        let wanted = match (defined, Op::named(name)) {
            (Some((_, wanted)), _) => wanted,
            (None, Some(Op::If)) => return self.conditional(span, opening),
            (None, Some(op)) => op.arity(),
            (None, None) => return self.summation(name == "mean", opening),
        };
        let mut operands = self.list(Vec::new(), ")", opening)?;
        let given = operands.len();
        match (defined, Op::named(name)) {
            (Some((statement, _)), _) if given == wanted => Ok(Kind::Call(statement, operands)),
            (None, Some(op)) if given == wanted => Ok(Kind::Apply(op, operands)),
            (None, Some(op @ (Op::Min | Op::Max | Op::Hypot))) if given > wanted => {
                let first = Box::new(operands.remove(0));
                Ok(Kind::Series(first, operands.into_iter().map(|e| (op, e)).collect()))
            }
            _ => {
                let plural = if wanted == 1 { "" } else { "s" };
                let message = format!("`{name}` takes {wanted} argument{plural}, not {given}");
                let error = self.error(self.since(span), message);
                Err(if name == "log" {
                    error.help("for base b, write `log(x)/log(b)`")
                } else {
                    error
                })
            }
        }
    }

    fn conditional(&mut self, span: Span, opening: Span) -> Parsed<Kind<'a>> {
        let usage = |this: &Self, span| this.error(span, "`if` is written `if(a < b, p, q)`");
        let left = self.sum()?;
        let (start, sign) = (left.span, self.peek(0));
        let op = match sign {
            Token::Sign("<" | ">") => Op::Less,
            Token::Sign("<=" | ">=") => Op::LessEqual,
            Token::Sign("==" | "!=") => Op::Equal,
            _ => return Err(usage(self, self.here()).help("compare with < <= > >= == or !=")),
        };
        self.at += 1;
        let mut sides = vec![left, self.sum()?];
        if matches!(sign, Token::Sign(">" | ">=")) {
            sides.reverse();
        }
        if matches!(self.peek(0), Token::Sign("<" | ">" | "<=" | ">=")) {
            return Err(usage(self, self.here()).help("for a range, put one `if` inside another"));
        }
        let mut operands = self.list(vec![self.apply(op, sides, start)], ")", opening)?;
        if operands.len() != 3 {
            return Err(usage(self, self.since(span)));
        }
        if sign == Token::Sign("!=") {
            operands.swap(1, 2);
        }
        Ok(Kind::Apply(Op::If, operands))
    }

    fn summation(&mut self, mean: bool, opening: Span) -> Parsed<Kind<'a>> {
        let mut index = None;
        if let (Token::Name(name), Token::Sign("=")) = (self.peek(0), self.peek(1)) {
            self.at += 2;
            let mut until = |sign| match self.sum()? {
                end if self.eat(sign) => Ok(end),
                _ => Err(self.error(self.here(), "a sum is written `sum(i = 1..9, w[i]^2)`")),
            };
            index = Some(Box::new(IndexRange { name, first: until("..")?, last: until(",")? }));
            self.locals.push(name);
        }
        let body = Box::new(self.sum()?);
        self.locals.truncate(self.locals.len() - usize::from(index.is_some()));
        self.close(")", opening)?;
        Ok(Kind::Sum { mean, index, body })
    }
}
