//! Answers with proof: every extremum, and the global minimum.
//!
//! The formula as written is cut into [`piece`]s. Each becomes a [`model`]: a [`tape`] of steps on
//! [`interval`]s, with its derivatives. A [`search`] cuts the model's box into cells, which
//! [`prune`] throws away or shrinks, and the cells that remain are gathered into [`cluster`]s.
//! The two verbs differ in which cells they keep, and in what they say of each cluster.

mod clock;
mod cluster;
mod extrema;
mod global;
mod interval;
mod matrix;
mod model;
mod piece;
mod prune;
mod ranges;
mod search;
#[cfg(test)]
mod soundness;
mod tape;

pub use extrema::{
    Break, BreakKind, Extrema, Extremum, FindExtrema, Kind, Stretch, Trend, extrema,
};
pub use global::{Global, GlobalMinimum};
