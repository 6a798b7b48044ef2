//! The formula language of downslope.
//!
//! Text is [parsed](Formula::parse) and expanded, then [bound](Unbound::bind) to a table's
//! columns. The [`Formula`] that results keeps the graph as written, for messages and proofs.
//! [`Formula::rewritten`] gives the graph to compute with, and [`Graph::gradient`] its slopes.
//! [`Algebra`] derives and prints formulas for people to read.

mod algebra;
mod bind;
mod derive;
mod error;
mod evaluate;
mod expand;
mod formula;
mod graph;
mod keyed;
pub mod limits;
mod loops;
mod measure;
mod ops;
pub mod print;
mod rewrite;
mod special;
pub mod syntax;
mod wide;

pub use algebra::{Algebra, Step, Term, TooLarge};
pub use bind::Scope;
pub use error::{Error, Span};
pub use evaluate::Evaluator;
pub use expand::Unbound;
pub use formula::{Formula, Rewritten};
pub use graph::{Graph, Id, Node};
pub use keyed::{Keyed, find_column};
pub use loops::{Input, Looped, Part};
pub use measure::{Estimate, Measured};
pub use ops::{Op, Slope};
