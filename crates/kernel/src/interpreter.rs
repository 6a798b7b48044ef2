//! Runs a tape one instruction at a time, each on a strip of up to 128 rows.

use downslope_formula::Op;

use crate::lanes::{LANES, Lanes, vectorised};
use crate::registers::{Place, Step, allocate};
use crate::routine::{BLOCK, Frame};
use crate::tape::{Prim, Tape, Test};

/// Vectors in a strip.
const STRIP: usize = 16;

pub struct Interpreter {
    steps: Vec<Step>,
    registers: usize,
    constants: Vec<Lanes>,
}

/// Vectors one after another, or with a stride of 0 the same one again and again.
#[derive(Clone, Copy)]
struct Source {
    start: *const Lanes,
    stride: usize,
}

impl Interpreter {
    pub fn new(tape: &Tape) -> Interpreter {
        let allocation = allocate(tape, 1, usize::MAX);
        let constants = tape.constants.iter().copied().map(Lanes::splat).collect();
        Interpreter { steps: allocation.steps, registers: allocation.registers.max(1), constants }
    }

    /// The vectors of scratch space that a run needs.
    pub fn scratch(&self, vectors: usize) -> usize {
        self.registers * vectors.min(STRIP)
    }

    /// # Safety
    /// The frame must be as [`Frame`] describes, for this interpreter's tape.
    pub unsafe fn run(&self, frame: &Frame) {
        vectorised(
            #[inline(always)]
            || {
                for first in (0..frame.vectors).step_by(STRIP) {
                    // SAFETY: the strip lies within the frame's vectors.
                    unsafe { self.strip(frame, first, STRIP.min(frame.vectors - first)) }
                }
            },
        )
    }

    #[inline(always)]
    unsafe fn strip(&self, frame: &Frame, first: usize, count: usize) {
        let register = |index: u32| frame.scratch.wrapping_add(index as usize * count);
        let source = |place| match place {
            Place::Constant(index) => Source { start: &self.constants[index as usize], stride: 0 },
            Place::Input(index) => {
                Source { start: frame.inputs.wrapping_add(index as usize), stride: 0 }
            }
            Place::Register(index) | Place::Spill(index) => {
                Source { start: register(index), stride: 1 }
            }
        };
        for step in &self.steps {
            let &Step::Run { prim, result, ref operands, .. } = step else { continue };
            // SAFETY: every operand and result is a register within the scratch space, a constant
            // or an input. Columns, sums and the block are as long as the frame promises.
            unsafe {
                let read = |source: Source, at: usize| *source.start.add(at * source.stride);
                let result = register(result);
                macro_rules! each {
                    (|$($name:ident),+| $value:expr) => {{
                        let mut places = operands.iter();
                        $(let $name = source(*places.next().unwrap_unchecked());)+
                        for at in 0..count {
                            $(let $name = read($name, at);)+
                            *result.add(at) = Lanes::from_fn(#[inline(always)] |lane| {
                                $(let $name = $name.0[lane];)+
                                $value
                            });
                        }
                    }};
                }
                let bits = f64::from_bits;
                match prim {
                    Prim::Column(index) => {
                        let rows = (*frame.columns.add(index as usize)).add(first * LANES);
                        (0..count).for_each(|at| {
                            *result.add(at) = rows.cast::<Lanes>().add(at).read_unaligned()
                        });
                    }
                    Prim::Add => each!(|a, b| a + b),
                    Prim::Sub => each!(|a, b| a - b),
                    Prim::Mul => each!(|a, b| a * b),
                    Prim::Div => each!(|a, b| a / b),
                    Prim::Min => each!(|a, b| if a < b { a } else { b }),
                    Prim::Max => each!(|a, b| if a > b { a } else { b }),
                    Prim::Sqrt => each!(|a| a.sqrt()),
                    Prim::Floor => each!(|a| a.floor()),
                    Prim::Fma { minus_product, minus_addend } => {
                        match (minus_product, minus_addend) {
                            (false, false) => each!(|a, b, c| a.mul_add(b, c)),
                            (false, true) => each!(|a, b, c| a.mul_add(b, -c)),
                            (true, false) => each!(|a, b, c| a.mul_add(-b, c)),
                            (true, true) => each!(|a, b, c| a.mul_add(-b, -c)),
                        }
                    }
                    Prim::And => each!(|a, b| bits(a.to_bits() & b.to_bits())),
                    Prim::Or => each!(|a, b| bits(a.to_bits() | b.to_bits())),
                    Prim::Xor => each!(|a, b| bits(a.to_bits() ^ b.to_bits())),
                    Prim::AddBits => each!(|a, b| bits(a.to_bits().wrapping_add(b.to_bits()))),
                    Prim::ShiftLeft(by) => each!(|a| bits(a.to_bits().wrapping_shl(by.into()))),
                    Prim::ShiftRight(by) => each!(|a| bits(a.to_bits().wrapping_shr(by.into()))),
                    Prim::Select(Test::Less) => each!(|a, b, p, q| if a < b { p } else { q }),
                    Prim::Select(Test::LessEqual) => each!(|a, b, p, q| if a <= b { p } else { q }),
                    Prim::Select(Test::Equal) => each!(|a, b, p, q| if a == b { p } else { q }),
                    Prim::Call(op) => each!(|a, b| call(op, a, b)),
                    Prim::Patch(test, op) => {
                        let [fast, a, b, x, y] = operands.map(source);
                        for at in 0..count {
                            let (mut value, a, b) = (read(fast, at), read(a, at), read(b, at));
                            if !all_hold(test, a, b) {
                                patch(
                                    test,
                                    op,
                                    &mut value.0,
                                    [&a.0, &b.0, &read(x, at).0, &read(y, at).0],
                                );
                            }
                            *result.add(at) = value;
                        }
                    }
                    Prim::Accumulate { sum, minus } => {
                        let (a, b, sum) = (
                            source(operands[0]),
                            source(operands[1]),
                            frame.results.add(sum as usize),
                        );
                        let (mut total, sign) = (*sum, u64::from(minus) << 63);
                        for at in 0..count {
                            let (a, b) =
                                (read(a, at).map(|a| bits(a.to_bits() ^ sign)), read(b, at));
                            total = Lanes::from_fn(
                                #[inline(always)]
                                |lane| a.0[lane].mul_add(b.0[lane], total.0[lane]),
                            );
                        }
                        *sum = total;
                    }
                    Prim::Store(index) => {
                        let (value, out) = (
                            source(operands[0]),
                            frame.results.add(index as usize * BLOCK + first),
                        );
                        (0..count).for_each(|at| *out.add(at) = read(value, at));
                    }
                    Prim::Constant(_) | Prim::Input(_) | Prim::Scale => {
                        unreachable!("{prim:?} is no step here")
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn all_hold(test: Test, a: Lanes, b: Lanes) -> bool {
    let all =
        |test: Test| (0..LANES).fold(true, |all, lane| all & test.holds(a.0[lane], b.0[lane]));
    if test == Test::Less { all(Test::Less) } else { all(test) }
}

#[inline(never)]
pub fn call(op: Op, a: f64, b: f64) -> f64 {
    op.value([a, b, a])
}

/// What [`Prim::Patch`] does to the lanes that fail its test.
#[cold]
pub fn patch(test: Test, op: Op, values: &mut [f64], [a, b, x, y]: [&[f64]; 4]) {
    for (lane, value) in values.iter_mut().enumerate() {
        if !test.holds(a[lane], b[lane]) {
            *value = call(op, x[lane], y[lane]);
        }
    }
}
