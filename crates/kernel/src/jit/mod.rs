//! Machine code for x86-64, made from a tape.

mod assembler;
mod routine;
mod step;

use memmap2::{Mmap, MmapMut};

use crate::backend::Backend;
use crate::routine::Frame;
use crate::tape::Tape;

/// The width of the registers that the code uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Width {
    Scalar,
    /// Half a vector: each step is done twice.
    Ymm,
    Zmm,
}

pub struct Machine {
    code: Mmap,
    entry: usize,
    spills: usize,
}

impl Machine {
    /// `None` if the system forbids new executable memory. The back end must run here.
    pub fn for_rows(tape: &Tape, backend: Backend, registers: usize) -> Option<Machine> {
        Machine::new(
            tape,
            if backend == Backend::Avx512 { Width::Zmm } else { Width::Ymm },
            registers,
        )
    }

    pub fn for_scalars(tape: &Tape, registers: usize) -> Option<Machine> {
        Machine::new(tape, Width::Scalar, registers)
    }

    fn new(tape: &Tape, width: Width, registers: usize) -> Option<Machine> {
        let (bytes, entry, spills) = routine::assemble(tape, width, registers);
        // The pages are never writable and executable at once.
        let mut pages = MmapMut::map_anon(bytes.len()).ok()?;
        pages.copy_from_slice(&bytes);
        Some(Machine { code: pages.make_exec().ok()?, entry, spills })
    }

    /// The vectors of scratch space that a run needs.
    pub fn scratch(&self) -> usize {
        self.spills
    }

    /// # Safety
    /// The frame must be as [`Frame`] describes, for the tape that this was made from.
    #[inline]
    pub unsafe fn run(&self, frame: &Frame) {
        // SAFETY: `entry` is the start of a System V function of one pointer, which lives as long
        // as `self` and uses only instructions that this processor was found to have.
        unsafe {
            let function: unsafe extern "sysv64" fn(&Frame) =
                std::mem::transmute(self.code.as_ptr().add(self.entry));
            function(frame)
        }
    }
}
