//! The named shapes, such as `gauss`. Each is one line of the formula language.
//!
//! Saved fits call them by name, so a shape's meaning must never change.

use std::sync::OnceLock;

use super::Definition;
use super::parser::parse_definition;

/// Every shape's definition, one on each line.
pub const SHAPES: &str = include_str!("shapes.txt");

/// Each shape's name and its head, as in `michaelis(x, top, half)`.
pub(super) fn heads() -> impl Iterator<Item = (&'static str, &'static str)> + Clone {
    SHAPES.lines().filter_map(|line| Some((line.split_once('(')?.0, line.split_once(" =")?.0)))
}

/// The shape of this name, and its head.
pub(super) fn shape(name: &str) -> Option<(&'static Definition<'static>, &'static str)> {
    static PARSED: OnceLock<Vec<Definition>> = OnceLock::new();
    let (place, (_, head)) = heads().enumerate().find(|(_, (known, _))| *known == name)?;
    let parse = |line| parse_definition(line).expect("the shapes parse");
    Some((&PARSED.get_or_init(|| SHAPES.lines().map(parse).collect())[place], head))
}
