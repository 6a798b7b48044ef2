//! Lays out a compiled routine: constants, the way out to scalar functions, and the loops.

use std::mem::offset_of;

use downslope_formula::Op;
use iced_x86::Code::*;
use iced_x86::Register::{self, EAX, EDI, EDX, R12, R13, R14, R15, RAX, RBP, RBX, RDI, RSI, RSP};
use iced_x86::{Instruction, MemoryOperand};

use super::Width;
use super::assembler::{Assembler, Operand, at};
use super::step::{Detour, Emitter};
use crate::interpreter::{call, patch};
use crate::lanes::LANES;
use crate::registers::{Allocation, Step, allocate};
use crate::routine::Frame;
use crate::tape::{Prim, Tape, Test};

pub const INPUTS: Register = RBX;
pub const SCRATCH: Register = RBP;
pub const COLUMNS: Register = R12;
pub const RESULTS: Register = R13;
/// Bytes of each column that are done, and that there are to do.
pub const DONE: Register = R14;
const END: Register = R15;

/// Registers that hold no value between steps.
pub const SPARE: usize = 2;
pub const VECTOR_BYTES: usize = LANES * 8;

/// The five operands of a detour lie at the top of the stack, the first also being its result.
type Operands = [[f64; LANES]; 5];

/// Past this many instructions, a second copy would only crowd the instruction cache.
const LONGEST_INTERLEAVED: usize = 3000;

/// The code, its entry point, and the vectors of scratch space that it needs.
pub fn assemble(tape: &Tape, width: Width, most_registers: usize) -> (Vec<u8>, usize, usize) {
    let repeats = [2, 4, 8][width as usize];
    let constants =
        tape.constants.iter().flat_map(|value| std::iter::repeat_n(value.to_le_bytes(), repeats));
    let mut code = Assembler::new(width, constants.flatten().collect());
    let gateway = code.here;
    if tape.instructions.iter().any(|each| matches!(each.prim, Prim::Patch(..) | Prim::Call(_))) {
        assemble_gateway(&mut code);
    }
    let budget = (code.registers() - SPARE).min(most_registers);
    // Each loop's copies of the tape, and the vectors that it advances by.
    let shapes: &[(usize, usize)] = match width {
        Width::Scalar => &[(1, 0)],
        Width::Ymm => &[(2, 1)],
        Width::Zmm if tape.instructions.len() > LONGEST_INTERLEAVED => &[(1, 1)],
        Width::Zmm => &[(2, 2), (1, 1)],
    };
    let loops: Vec<Allocation> =
        shapes.iter().map(|&(copies, _)| allocate(tape, copies, budget)).collect();
    let taken = loops.iter().map(|each| each.registers).max().unwrap_or(0);
    let sums = tape
        .instructions
        .iter()
        .filter(|each| matches!(each.prim, Prim::Accumulate { .. }))
        .count();
    let held = (sums * VECTOR_BYTES / code.bytes()).min(budget - taken);
    let held = (0..held).map(|cell| code.register(SPARE + taken + cell)).collect();

    let entry = code.here;
    let mut emitter =
        Emitter { code, gateway, constant_bytes: 8 * repeats, held, detours: Vec::new() };
    enter(&mut emitter);
    for (allocation, &(_, advance)) in loops.iter().zip(shapes) {
        assemble_loop(&mut emitter, &allocation.steps, advance);
    }
    leave(&mut emitter);
    for Detour { jump, prim, result, operands } in std::mem::take(&mut emitter.detours) {
        emitter.code.land(jump);
        emitter.call_out(prim, result, &operands);
        emitter.code.jump(Jmp_rel32_64, jump);
    }
    let spills = loops.iter().map(|each| each.spills).max().unwrap_or(0) * emitter.code.bytes();
    (emitter.code.finish(), entry, (spills + 8).div_ceil(VECTOR_BYTES))
}

const SAVED: [Register; 6] = [INPUTS, SCRATCH, COLUMNS, RESULTS, DONE, END];
/// With the return address and `SAVED`, this leaves the stack aligned to 16 bytes.
const STACK: i32 = size_of::<Operands>() as i32 + 8;

fn enter(Emitter { code, held, .. }: &mut Emitter) {
    SAVED.iter().for_each(|&register| code.emit(Instruction::with1(Push_r64, register)));
    code.emit(Instruction::with2(Sub_rm64_imm32, RSP, STACK));
    for (register, field) in [
        (INPUTS, offset_of!(Frame, inputs)),
        (SCRATCH, offset_of!(Frame, scratch)),
        (COLUMNS, offset_of!(Frame, columns)),
        (RESULTS, offset_of!(Frame, results)),
        (END, offset_of!(Frame, vectors)),
    ] {
        code.emit(Instruction::with2(Mov_r64_rm64, register, at(RDI, field)));
    }
    code.emit(Instruction::with2(Shl_rm64_imm8, END, VECTOR_BYTES.ilog2()));
    code.emit(Instruction::with2(Xor_r64_rm64, DONE, DONE));
    for (cell, &register) in held.iter().enumerate() {
        code.load(register, Operand::Memory(at(RESULTS, cell * code.bytes())));
    }
}

fn leave(Emitter { code, held, .. }: &mut Emitter) {
    for (cell, &register) in held.iter().enumerate() {
        code.store(at(RESULTS, cell * code.bytes()), register);
    }
    if code.width != Width::Scalar {
        code.plain(VEX_Vzeroupper);
    }
    code.emit(Instruction::with2(Add_rm64_imm32, RSP, STACK));
    SAVED.iter().rev().for_each(|&register| code.emit(Instruction::with1(Pop_r64, register)));
    code.plain(Retnq);
}

/// Repeats the steps while `advance` whole vectors remain; with none, runs them once.
fn assemble_loop(emitter: &mut Emitter, steps: &[Step], advance: usize) {
    if advance == 0 {
        return emitter.steps(steps);
    }
    let check = emitter.code.jump_ahead(Jmp_rel32_64);
    let top = emitter.code.here;
    emitter.steps(steps);
    let (code, bytes) = (&mut emitter.code, advance * VECTOR_BYTES);
    code.emit(Instruction::with2(Add_rm64_imm32, DONE, bytes as i32));
    code.land(check);
    code.emit(Instruction::with2(Lea_r64_m, RAX, at(DONE, bytes)));
    code.emit(Instruction::with2(Cmp_r64_rm64, RAX, END));
    code.jump(Jbe_rel32_64, top);
}

/// A subroutine that calls [`detour`] with the request in `eax`, and keeps every vector register.
fn assemble_gateway(code: &mut Assembler) {
    let (count, bytes) = (code.registers(), code.bytes());
    let room = count * bytes + 8;
    code.emit(Instruction::with2(Sub_rm64_imm32, RSP, room as i32));
    (0..count).for_each(|number| code.store(at(RSP, number * bytes), code.register(number)));
    if code.width != Width::Scalar {
        code.plain(VEX_Vzeroupper);
    }
    code.emit(Instruction::with2(Mov_r32_rm32, EDI, EAX));
    code.emit(Instruction::with2(Lea_r64_m, RSI, at(RSP, room + 8)));
    code.emit(Instruction::with2(Mov_r32_imm32, EDX, bytes as u32 / 8));
    code.emit(Instruction::with2(Mov_r64_imm64, RAX, detour as *const () as u64));
    code.emit(Instruction::with1(Call_rm64, RAX));
    (0..count).for_each(|number| {
        code.load(code.register(number), Operand::Memory(at(RSP, number * bytes)))
    });
    code.emit(Instruction::with2(Add_rm64_imm32, RSP, room as i32));
    code.plain(Retnq);
}

pub fn detour_operand(index: usize) -> MemoryOperand {
    at(RSP, index * VECTOR_BYTES)
}

const TESTS: [Test; 3] = [Test::Less, Test::LessEqual, Test::Equal];

/// A patch or a call as one number, for [`detour`] to take apart.
pub fn request(prim: Prim) -> u32 {
    match prim {
        Prim::Patch(test, op) => (test as u32) << 16 | op as u32,
        Prim::Call(op) => (TESTS.len() as u32) << 16 | op as u32,
        _ => unreachable!("{prim:?} makes no detour"),
    }
}

/// Only the first `lanes` of each operand have been written.
unsafe extern "sysv64" fn detour(request: u32, operands: *mut Operands, lanes: u32) {
    let (op, lanes) = (Op::ALL[(request & 0xffff) as usize], lanes as usize);
    // SAFETY: the compiled code has reserved this space on its stack, and has filled in these
    // lanes of the operands that the request takes.
    let operand = |index: usize| unsafe {
        std::slice::from_raw_parts_mut(operands.cast::<f64>().add(index * LANES), lanes)
    };
    match TESTS.get(request as usize >> 16) {
        Some(&test) => patch(test, op, operand(0), [1, 2, 3, 4].map(|index| &*operand(index))),
        None => operand(0).iter_mut().zip(operand(1)).for_each(|(a, b)| *a = call(op, *a, *b)),
    }
}
