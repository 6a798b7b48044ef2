//! From text to a syntax tree.

mod lexer;
mod parser;
mod shapes;
mod spelling;

pub use parser::{defined_name, parse};
pub use shapes::SHAPES;
pub use spelling::{closest, one_typo_apart};

use crate::error::Span;
use crate::ops::Op;

#[derive(Clone, Debug)]
pub struct Expr<'a> {
    pub kind: Kind<'a>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Kind<'a> {
    /// `exact` is true when the double is known to equal the decimal that was typed.
    Number {
        value: f64,
        exact: bool,
    },
    Name(&'a str),
    /// A name in backticks, or a position such as `$1`.
    Quoted(&'a str),
    Indexed(&'a str, Vec<Expr<'a>>),
    Apply(Op, Vec<Expr<'a>>),
    /// Terms or factors, combined from the left. Being flat, a long sum adds no depth.
    Series(Box<Expr<'a>>, Vec<(Op, Expr<'a>)>),
    /// A call of the function that this statement defined.
    Call(usize, Vec<Expr<'a>>),
    /// A call of a named shape.
    Shape(&'static Definition<'static>, Vec<Expr<'a>>),
    /// `sum` or `mean`, over an index or else over the rows.
    Sum {
        mean: bool,
        index: Option<Box<IndexRange<'a>>>,
        body: Box<Expr<'a>>,
    },
}

#[derive(Clone, Debug)]
pub struct IndexRange<'a> {
    pub name: &'a str,
    pub first: Expr<'a>,
    pub last: Expr<'a>,
}

/// `name = body`, or `name(parameters) = body`.
#[derive(Clone, Debug)]
pub struct Definition<'a> {
    pub name: &'a str,
    pub span: Span,
    pub parameters: Option<Vec<&'a str>>,
    pub body: Expr<'a>,
}

/// The left side of the last statement.
#[derive(Clone, Debug)]
pub enum Left<'a> {
    None,
    /// `response ~ body`.
    Response(Expr<'a>),
    /// `y = body`: a response in a fit, and elsewhere only a name for the body.
    Label(Expr<'a>),
}

#[derive(Clone, Debug)]
pub struct Tree<'a> {
    pub definitions: Vec<Definition<'a>>,
    pub left: Left<'a>,
    pub body: Expr<'a>,
}

/// `w` for `w[1]`, and any other name as it is.
pub fn stem(name: &str) -> &str {
    name.split_once('[').map_or(name, |(stem, _)| stem)
}

/// Whether `name` can be written without backticks.
pub fn is_plain_name(name: &str) -> bool {
    let stem = name.strip_suffix(']').and_then(|rest| rest.split_once('[')).filter(|(_, index)| {
        index.split(',').all(|part| part.parse::<i64>().is_ok_and(|n| n.to_string() == part))
    });
    let stem = stem.map_or(name, |(stem, _)| stem);
    !stem.is_empty() && lexer::name_length(stem) == stem.len()
}
