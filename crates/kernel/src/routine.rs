//! A tape that can be run, by whichever back end suits the job so far.

use downslope_formula::{Graph, Id};

use crate::backend::{Backend, Lazy, Settings};
use crate::interpreter::Interpreter;
use crate::jit::Machine;
use crate::lanes::{LANES, Lanes};
use crate::lower::{Input, Lowering, Style};
use crate::tape::Tape;

/// Vectors of rows in a block of stored results. A block of Jacobian rows stays in the cache.
pub const BLOCK: usize = 32;

/// Where a run reads and writes. Each pointer leads to as many entries as the tape names.
#[repr(C)]
pub struct Frame {
    pub inputs: *const Lanes,
    /// Each column has `vectors * LANES` numbers.
    pub columns: *const *const f64,
    /// A vector for each sum, or else `BLOCK` for each stored result and `vectors <= BLOCK`.
    pub results: *mut Lanes,
    /// As many vectors as the back end asks for.
    pub scratch: *mut Lanes,
    pub vectors: usize,
}

/// What one pass over the rows computes.
pub struct Plan {
    /// The nodes that have a value for each row, in order.
    pub nodes: Vec<Id>,
    pub results: Vec<Id>,
    /// Whether the results are stored row by row. Otherwise they are summed.
    pub stored: bool,
    pub columns: usize,
}

/// Space for one thread's runs. It grows to fit, and is then reused.
#[derive(Clone, Default)]
pub struct Space {
    inputs: Vec<Lanes>,
    /// The sums, or the block.
    pub results: Vec<Lanes>,
    scratch: Vec<Lanes>,
    /// Addresses, kept as integers so that the space can move between threads.
    columns: Vec<usize>,
}

pub struct Routine {
    pub style: Style,
    tape: Tape,
    inputs: Vec<Input>,
    interpreter: Interpreter,
    machine: Lazy,
    columns: usize,
    stored: bool,
    results: usize,
}

fn lower(graph: &Graph, plan: &Plan, style: Style, scales: bool) -> (Tape, Vec<Input>) {
    let mut lowering = Lowering::new(graph, &plan.nodes, style, scales);
    for (place, &id) in plan.results.iter().enumerate() {
        if plan.stored { lowering.store(place, id) } else { lowering.accumulate(place, id) }
    }
    lowering.finish()
}

impl Routine {
    pub fn new(graph: &Graph, plan: &Plan, style: Style) -> Routine {
        let (tape, inputs) = lower(graph, plan, style, false);
        let (interpreter, machine) = (Interpreter::new(&tape), Lazy::default());
        let (columns, stored) = (plan.columns, plan.stored);
        let results = plan.results.len() * if stored { BLOCK } else { 1 };
        Routine { style, tape, inputs, interpreter, machine, columns, stored, results }
    }

    pub fn size(&self) -> usize {
        self.tape.instructions.len()
    }

    /// Picks the back end for a job of this many rows.
    #[inline]
    pub fn ready(&self, graph: &Graph, plan: &Plan, settings: &Settings, rows: usize) -> Ready<'_> {
        let Settings { backend, registers, .. } = *settings;
        let compile = || match backend {
            Backend::Avx512 => {
                Machine::for_rows(&lower(graph, plan, self.style, true).0, backend, registers)
            }
            _ => Machine::for_rows(&self.tape, backend, registers),
        };
        let loss = rows.saturating_mul(150).saturating_add(8000);
        Ready { routine: self, machine: self.machine.get(settings, self.size(), loss, compile) }
    }
}

#[derive(Clone, Copy)]
pub struct Ready<'a> {
    routine: &'a Routine,
    machine: Option<&'a Machine>,
}

impl Ready<'_> {
    pub fn is_compiled(self) -> bool {
        self.machine.is_some()
    }

    /// Loads the inputs, and sets the sums to zero.
    #[inline(always)]
    pub fn begin(self, space: &mut Space, input: impl Fn(Input) -> Lanes) {
        space.inputs.clear();
        space.inputs.extend(self.routine.inputs.iter().map(|&wanted| input(wanted)));
        if !self.routine.stored {
            space.results.clear();
        }
        space.results.resize(self.routine.results, Lanes::default());
    }

    /// Runs over whole vectors of rows, from the start of each column.
    #[inline(always)]
    pub fn run<'c>(
        self,
        space: &mut Space,
        columns: impl Iterator<Item = &'c [f64]>,
        vectors: usize,
    ) {
        let routine = self.routine;
        let addresses =
            columns.map(|column| column[..vectors * LANES].as_ptr().expose_provenance());
        space.columns.clear();
        space.columns.extend(addresses);
        assert!(
            space.columns.len() >= routine.columns && space.inputs.len() == routine.inputs.len()
        );
        assert!(space.results.len() == routine.results && (!routine.stored || vectors <= BLOCK));
        let scratch =
            self.machine.map_or_else(|| routine.interpreter.scratch(vectors), Machine::scratch);
        if space.scratch.len() < scratch {
            space.scratch.resize(scratch, Lanes::default());
        }
        let (inputs, columns) = (space.inputs.as_ptr(), space.columns.as_ptr().cast());
        let (results, scratch) = (space.results.as_mut_ptr(), space.scratch.as_mut_ptr());
        let frame = Frame { inputs, columns, results, scratch, vectors };
        // SAFETY: each length that `Frame` promises was checked above, for this routine's tape.
        unsafe {
            match self.machine {
                Some(machine) => machine.run(&frame),
                None => routine.interpreter.run(&frame),
            }
        }
    }
}
