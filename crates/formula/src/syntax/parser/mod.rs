//! A recursive-descent parser that refuses what could be read in two ways.

mod calls;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lexer::{Token, tokens};
use super::spelling::is_built_in;
use super::{Definition, Expr, Kind, Left, Tree};
use crate::error::{Error, Span};
use crate::limits;
use crate::ops::Op;

type Parsed<T> = Result<T, Error>;

pub fn parse(text: &str) -> Parsed<Tree<'_>> {
    if text.len() > limits::TEXT {
        let message = format!("the formula is longer than the limit of {} bytes", limits::TEXT);
        return Err(Error::new("", Span::default(), message));
    }
    Parser { text, tokens: tokens(text)?, ..Parser::default() }.tree()
}

/// The name that a statement defines, and whether that is a function.
pub fn defined_name(text: &str) -> Option<(&str, bool)> {
    let (name, parameters) =
        Parser { text, tokens: tokens(text).ok()?, ..Parser::default() }.head()?;
    Some((name, parameters.is_some()))
}

pub(super) fn parse_definition(text: &str) -> Parsed<Definition<'_>> {
    Parser { text, tokens: tokens(text)?, ..Parser::default() }.definition(0)
}

#[derive(Default)]
struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token<'a>, Span)>,
    at: usize,
    depth: usize,
    /// For a function, its statement and its number of parameters.
    defined: FxHashMap<&'a str, Option<(usize, usize)>>,
    /// The first few defined functions, which a misspelt name is compared with.
    functions: Vec<&'a str>,
    /// Names before a bracket that are known to be no misspelling.
    factors: FxHashSet<&'a str>,
    /// The parameters and indices in force.
    locals: Vec<&'a str>,
    defining: Option<&'a str>,
}

impl<'a> Parser<'a> {
    fn peek(&self, ahead: usize) -> Token<'a> {
        self.tokens.get(self.at + ahead).map_or(Token::End, |&(token, _)| token)
    }

    fn here(&self) -> Span {
        self.tokens[self.at].1
    }

    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at - 1].1)
    }

    fn eat(&mut self, sign: &'static str) -> bool {
        let found = self.peek(0) == Token::Sign(sign);
        self.at += usize::from(found);
        found
    }

    fn error(&self, span: Span, message: impl Into<String>) -> Error {
        Error::new(self.text, span, message)
    }

    fn show(&self, span: Span) -> String {
        span.excerpt(self.text)
    }

    fn apply(&self, op: Op, operands: Vec<Expr<'a>>, start: Span) -> Expr<'a> {
        Expr { kind: Kind::Apply(op, operands), span: self.since(start) }
    }

    fn tree(mut self) -> Parsed<Tree<'a>> {
        let mut definitions = Vec::new();
        loop {
            while self.eat(";") {}
            let last = self.tokens[self.at..].iter().skip_while(|t| t.0 != Token::Sign(";"));
            if last.map(|t| t.0).find(|&t| t != Token::Sign(";")).is_none_or(|t| t == Token::End) {
                break;
            }
            definitions.push(self.definition(definitions.len())?);
        }
        if self.peek(0) == Token::End {
            return Err(self.error(self.here(), "the formula is empty"));
        }
        // `f(x) = x^2` alone means its body; `log(y) = a + b*x` has a response.
        let start = self.at;
        match self.head() {
            Some((name, Some(_))) if !is_built_in(name) => {}
            _ => self.at = start,
        }
        let first = self.sum()?;
        let (left, body) = match () {
            () if self.eat("~") => (Left::Response(first), self.sum()?),
            () if self.eat("=") => (Left::Label(first), self.sum()?),
            () => (Left::None, first),
        };
        self.end_of_statement()?;
        Ok(Tree { definitions, left, body })
    }

    /// Reads `name =` or `name(a, b) =`.
    fn head(&mut self) -> Option<(&'a str, Option<Vec<&'a str>>)> {
        let name = self.name()?;
        let mut parameters = None;
        if self.eat("(") {
            let names = parameters.insert(vec![self.name()?]);
            while self.eat(",") {
                names.push(self.name()?);
            }
            self.eat(")").then_some(())?;
        }
        self.eat("=").then_some((name, parameters))
    }

    fn name(&mut self) -> Option<&'a str> {
        let Token::Name(name) = self.peek(0) else { return None };
        self.at += 1;
        Some(name)
    }

    fn definition(&mut self, statement: usize) -> Parsed<Definition<'a>> {
        let span = self.here();
        let Some((name, parameters)) = self.head() else {
            let error = self.error(span, "only definitions may come before the last statement");
            return Err(error.help("write them first, as in `u = 2x + 1; u^2`"));
        };
        self.locals = parameters.clone().unwrap_or_default();
        if self.locals.len() > limits::PARAMETERS {
            let message = format!("`{name}` has more than {} parameters", limits::PARAMETERS);
            return Err(self.error(span, message));
        }
        let mut sorted = self.locals.clone();
        sorted.sort_unstable();
        if let Some(pair) = sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            let message = format!("`{name}` has two parameters called `{}`", pair[0]);
            return Err(self.error(self.since(span), message));
        }
        self.defining = parameters.is_some().then_some(name);
        let body = self.sum()?;
        self.end_of_statement()?;
        (self.locals, self.defining) = Default::default();
        let meaning = parameters.as_ref().map(|names| (statement, names.len()));
        if self.defined.insert(name, meaning).is_some() {
            return Err(self.error(span, format!("`{name}` is defined twice")));
        }
        if parameters.is_some() && self.functions.len() < 100 {
            self.functions.push(name);
            self.factors.clear();
        }
        Ok(Definition { name, span, parameters, body })
    }

    fn end_of_statement(&self) -> Parsed<()> {
        match self.peek(0) {
            Token::End | Token::Sign(";") => Ok(()),
            Token::Sign(")") => Err(self
                .error(self.here(), "this bracket closes nothing")
                .help("remove it, or add `(` where the group starts")),
            _ => Err(self.unexpected()),
        }
    }

    fn unexpected(&self) -> Error {
        let error = self.error(self.here(), format!("unexpected `{}`", self.show(self.here())));
        match self.peek(0) {
            Token::End | Token::Sign(";") => self
                .error(self.here(), "the formula ends too soon")
                .help("a number, a name or a bracket must follow"),
            Token::Sign(",") => error.help("a decimal is written with a point: `1.5`"),
            Token::Sign("[" | "]") => error.help("group with round brackets; `w[1]` is an index"),
            Token::Sign("<" | ">" | "<=" | ">=" | "==" | "!=") => {
                error.help("a comparison goes at the start of `if(a < b, p, q)`")
            }
            Token::Number { .. } => error.help("write `*` before a number to multiply by it"),
            _ => error,
        }
    }

    fn series(&self, first: Expr<'a>, rest: Vec<(Op, Expr<'a>)>) -> Expr<'a> {
        if rest.is_empty() {
            return first;
        }
        Expr { span: self.since(first.span), kind: Kind::Series(Box::new(first), rest) }
    }

    fn sum(&mut self) -> Parsed<Expr<'a>> {
        let (first, mut rest) = (self.product()?, Vec::new());
        loop {
            let op = match () {
                () if self.eat("+") => Op::Add,
                () if self.eat("-") => Op::Sub,
                () => return Ok(self.series(first, rest)),
            };
            rest.push((op, self.product()?));
        }
    }

    fn starts_factor(&self) -> bool {
        matches!(self.peek(0), Token::Name(_) | Token::Quoted(_) | Token::Sign("(" | "√"))
    }

    fn product(&mut self) -> Parsed<Expr<'a>> {
        let (first, mut rest) = (self.signed()?, Vec::<(Op, Expr)>::new());
        loop {
            let op = match rest.last() {
                _ if self.eat("*") => Op::Mul,
                _ if self.eat("/") => Op::Div,
                _ if !self.starts_factor() => return Ok(self.series(first, rest)),
                Some((Op::Div, below)) => {
                    let above = rest.iter().rev().nth(1).map_or(first.span, |(_, e)| e.span);
                    return Err(self.ambiguous(first.span.to(above), "/", below.span));
                }
                _ => Op::Mul,
            };
            rest.push((op, self.signed()?));
        }
    }

    /// Refuses `left sign right next`, where `next` may or may not belong with `right`.
    fn ambiguous(&mut self, left: Span, sign: &str, right: Span) -> Error {
        let next = match self.signed() {
            Ok(next) => next.span,
            Err(error) => return error,
        };
        let whole = left.to(next);
        let [typed, left, right, next] = [whole, left, right, next].map(|span| self.show(span));
        self.error(whole, format!("`{typed}` can be read in two ways"))
            .help(format!("write `({left}{sign}{right})*{next}` or `{left}{sign}({right}*{next})`"))
    }

    /// Every recursion passes through here, so this is where nesting is bounded.
    fn signed(&mut self) -> Parsed<Expr<'a>> {
        let start = self.here();
        if self.depth > limits::NESTING {
            let message = format!("the formula is nested more than {} deep", limits::NESTING);
            return Err(self.error(start, message).help("name the inner parts: `u = ...; ...`"));
        }
        self.depth += 1;
        let expr = match () {
            () if self.eat("+") => self.signed(),
            () if self.eat("-") => self.signed().map(|e| self.apply(Op::Neg, vec![e], start)),
            () if self.eat("√") => self.root(start),
            () => self.power(),
        };
        self.depth -= 1;
        expr
    }

    fn root(&mut self, start: Span) -> Parsed<Expr<'a>> {
        if self.peek(0) == Token::Sign("(") {
            let inner = self.atom()?;
            return self.raised(self.apply(Op::Sqrt, vec![inner], start));
        }
        let inner = self.signed()?;
        if self.starts_factor() {
            return Err(self.ambiguous(start, "", inner.span));
        }
        Ok(self.apply(Op::Sqrt, vec![inner], start))
    }

    fn power(&mut self) -> Parsed<Expr<'a>> {
        let base = self.atom()?;
        self.raised(base)
    }

    fn raised(&mut self, base: Expr<'a>) -> Parsed<Expr<'a>> {
        let exponent = if let Token::Superscript(value) = self.peek(0) {
            self.at += 1;
            let kind = Kind::Number { value, exact: value.abs() < 1e15 };
            Expr { kind, span: self.tokens[self.at - 1].1 }
        } else if self.eat("^") {
            let exponent = self.signed()?;
            let (last, span) = self.tokens[self.at - 1];
            let spaced_number =
                matches!(last, Token::Number { .. }) && span.end < self.here().start;
            if self.starts_factor() && last != Token::Sign(")") && !spaced_number {
                return Err(self.ambiguous(base.span, "^", exponent.span));
            }
            exponent
        } else {
            return Ok(base);
        };
        let start = base.span;
        Ok(self.apply(Op::Pow, vec![base, exponent], start))
    }

    fn atom(&mut self) -> Parsed<Expr<'a>> {
        let (token, start) = self.tokens[self.at];
        if !matches!(token, Token::Number { .. }) && !self.starts_factor() {
            return Err(self.unexpected());
        }
        self.at += 1;
        let kind = match token {
            Token::Number { value, exact } => Kind::Number { value, exact },
            Token::Quoted(name) => Kind::Quoted(name),
            Token::Name(name) => self.named(name, start)?,
            _ => {
                let inner = self.sum()?;
                self.close(")", start)?;
                inner.kind
            }
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    fn close(&mut self, sign: &'static str, opening: Span) -> Parsed<()> {
        match self.peek(0) {
            _ if self.eat(sign) => Ok(()),
            Token::End | Token::Sign(";" | "~") => Err(self
                .error(opening, "this bracket is never closed")
                .help(format!("add `{sign}` where the group ends"))),
            _ => Err(self.unexpected()),
        }
    }

    fn list(
        &mut self,
        mut items: Vec<Expr<'a>>,
        sign: &'static str,
        opening: Span,
    ) -> Parsed<Vec<Expr<'a>>> {
        while items.is_empty() || self.eat(",") {
            items.push(self.sum()?);
        }
        self.close(sign, opening).map(|()| items)
    }
}
