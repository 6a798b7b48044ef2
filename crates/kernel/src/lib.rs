//! Runs downslope's formulas over rows.
//!
//! A [`Program`] splits a graph into what is the same on every row, which is computed once, and
//! one fused pass over the rows. The pass is lowered to a tape of vector instructions, with the
//! elementary functions written out in it. The tape is interpreted while the job is small, and
//! compiled to machine code once that pays.
//!
//! Every back end, and any number of threads, gives the same bits: a vector is always eight
//! lanes, and fixed chunks of rows are added up in a fixed order.

mod backend;
mod interpreter;
#[cfg(target_arch = "x86_64")]
mod jit;
mod lanes;
mod lower;
mod maths;
mod pass;
mod program;
mod registers;
mod routine;
mod scalar;
mod tape;
pub mod threads;
mod triangle;

pub use backend::{Backend, Settings};
pub use lanes::{LANES, Lanes, vectorised};
pub use pass::{Block, Groups, Rows};
pub use program::{BlockSums, Program, RowProgram, Workspace};
pub use triangle::Triangle;

/// Other processors have no JIT, and stay on the interpreter.
#[cfg(not(target_arch = "x86_64"))]
mod jit {
    use crate::{Backend, routine::Frame, tape::Tape};

    pub enum Machine {}

    impl Machine {
        pub fn for_rows(_: &Tape, _: Backend, _: usize) -> Option<Machine> {
            None
        }

        pub fn for_scalars(_: &Tape, _: usize) -> Option<Machine> {
            None
        }

        pub fn scratch(&self) -> usize {
            match *self {}
        }

        pub unsafe fn run(&self, _: &Frame) {
            match *self {}
        }
    }
}
