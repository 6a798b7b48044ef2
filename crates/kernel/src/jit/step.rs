//! The machine instructions for each primitive.

use iced_x86::Code::*;
use iced_x86::Register::{self, EAX, K1, RAX, RIP};
use iced_x86::{Instruction, MemoryOperand};

use super::Width;
use super::assembler::{Assembler, Codes, Operand, at, instruction};
use super::routine::{
    COLUMNS, DONE, INPUTS, RESULTS, SCRATCH, SPARE, VECTOR_BYTES, detour_operand, request,
};
use crate::registers::{Place, Step};
use crate::routine::BLOCK;
use crate::tape::{Prim, Test};

/// The processor's own prefetcher stops at each page, so columns are asked for this far ahead.
const PREFETCH_BYTES: usize = 2048;

#[rustfmt::skip]
fn binary(prim: Prim) -> Codes {
    match prim {
        Prim::Add => [VEX_Vaddsd_xmm_xmm_xmmm64, VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er],
        Prim::Sub => [VEX_Vsubsd_xmm_xmm_xmmm64, VEX_Vsubpd_ymm_ymm_ymmm256, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er],
        Prim::Mul => [VEX_Vmulsd_xmm_xmm_xmmm64, VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er],
        Prim::Div => [VEX_Vdivsd_xmm_xmm_xmmm64, VEX_Vdivpd_ymm_ymm_ymmm256, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er],
        Prim::Min => [VEX_Vminsd_xmm_xmm_xmmm64, VEX_Vminpd_ymm_ymm_ymmm256, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae],
        Prim::Max => [VEX_Vmaxsd_xmm_xmm_xmmm64, VEX_Vmaxpd_ymm_ymm_ymmm256, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae],
        Prim::And => [VEX_Vandpd_xmm_xmm_xmmm128, VEX_Vandpd_ymm_ymm_ymmm256, EVEX_Vandpd_zmm_k1z_zmm_zmmm512b64],
        Prim::Or => [VEX_Vorpd_xmm_xmm_xmmm128, VEX_Vorpd_ymm_ymm_ymmm256, EVEX_Vorpd_zmm_k1z_zmm_zmmm512b64],
        Prim::Xor => [VEX_Vxorpd_xmm_xmm_xmmm128, VEX_Vxorpd_ymm_ymm_ymmm256, EVEX_Vxorpd_zmm_k1z_zmm_zmmm512b64],
        Prim::AddBits => [INVALID, VEX_Vpaddq_ymm_ymm_ymmm256, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64],
        Prim::Scale => [INVALID, INVALID, EVEX_Vscalefpd_zmm_k1z_zmm_zmmm512b64_er],
        _ => unreachable!("{prim:?} is not a plain binary instruction"),
    }
}

/// The forms that overwrite the addend (231), and a factor with the addend last (213).
#[rustfmt::skip]
fn fused(minus_product: bool, minus_addend: bool) -> [Codes; 2] {
    let codes = match (minus_product, minus_addend) {
        (false, false) => [
            (VEX_Vfmadd231pd_ymm_ymm_ymmm256, EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er),
            (VEX_Vfmadd213pd_ymm_ymm_ymmm256, EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er),
        ],
        (false, true) => [
            (VEX_Vfmsub231pd_ymm_ymm_ymmm256, EVEX_Vfmsub231pd_zmm_k1z_zmm_zmmm512b64_er),
            (VEX_Vfmsub213pd_ymm_ymm_ymmm256, EVEX_Vfmsub213pd_zmm_k1z_zmm_zmmm512b64_er),
        ],
        (true, false) => [
            (VEX_Vfnmadd231pd_ymm_ymm_ymmm256, EVEX_Vfnmadd231pd_zmm_k1z_zmm_zmmm512b64_er),
            (VEX_Vfnmadd213pd_ymm_ymm_ymmm256, EVEX_Vfnmadd213pd_zmm_k1z_zmm_zmmm512b64_er),
        ],
        (true, true) => [
            (VEX_Vfnmsub231pd_ymm_ymm_ymmm256, EVEX_Vfnmsub231pd_zmm_k1z_zmm_zmmm512b64_er),
            (VEX_Vfnmsub213pd_ymm_ymm_ymmm256, EVEX_Vfnmsub213pd_zmm_k1z_zmm_zmmm512b64_er),
        ],
    };
    codes.map(|(ymm, zmm)| [INVALID, ymm, zmm])
}

#[rustfmt::skip]
mod codes {
    use super::*;
    pub const SQRT: Codes = [VEX_Vsqrtpd_xmm_xmmm128, VEX_Vsqrtpd_ymm_ymmm256, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er];
    pub const ROUND: Codes = [VEX_Vroundpd_xmm_xmmm128_imm8, VEX_Vroundpd_ymm_ymmm256_imm8, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae];
    pub const LEFT: Codes = [INVALID, VEX_Vpsllq_ymm_ymm_imm8, EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8];
    pub const RIGHT: Codes = [INVALID, VEX_Vpsrlq_ymm_ymm_imm8, EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8];
    pub const COMPARE: Codes = [VEX_Vcmpsd_xmm_xmm_xmmm64_imm8, VEX_Vcmppd_ymm_ymm_ymmm256_imm8, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae];
    pub const BLEND: Codes = [VEX_Vblendvpd_xmm_xmm_xmmm128_xmm, VEX_Vblendvpd_ymm_ymm_ymmm256_ymm, EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64];
    pub const SIGNS: Codes = [VEX_Vmovmskpd_r32_xmm, VEX_Vmovmskpd_r32_ymm, INVALID];
}

/// Rounds towards minus infinity, without raising an exception.
const DOWNWARDS: u32 = 9;

/// The rare side of a patch, assembled after the loops. It returns to the end of `jump`.
pub struct Detour {
    pub jump: usize,
    pub prim: Prim,
    pub result: Register,
    pub operands: [Operand; 5],
}

pub struct Emitter {
    pub code: Assembler,
    pub gateway: usize,
    pub constant_bytes: usize,
    /// The registers that hold the first register-sized cells of the sums.
    pub held: Vec<Register>,
    pub detours: Vec<Detour>,
}

impl Emitter {
    pub fn steps(&mut self, steps: &[Step]) {
        let cell = |this: &Self, step: Option<&Step>| match step {
            Some(&Step::Run { prim: Prim::Accumulate { sum, .. }, copy, .. }) => {
                Some(this.offset(sum, copy))
            }
            _ => None,
        };
        for (index, step) in steps.iter().enumerate() {
            match *step {
                Step::Spill { register, slot } => {
                    self.code.store(
                        at(SCRATCH, slot as usize * self.code.bytes()),
                        self.register(register),
                    );
                }
                Step::Run { prim, copy, result, operands } => {
                    let operands = operands.map(|place| self.operand(place, copy));
                    let Prim::Accumulate { sum, minus } = prim else {
                        self.run(prim, copy, self.register(result), operands);
                        continue;
                    };
                    // Neighbours that add to the same cell load and store it once between them.
                    let offset = self.offset(sum, copy);
                    let shared = [index.wrapping_sub(1), index + 1]
                        .map(|k| cell(self, steps.get(k)) == Some(offset));
                    self.accumulate(offset, minus, [operands[0], operands[1]], shared);
                }
            }
        }
    }

    fn register(&self, number: u32) -> Register {
        self.code.register(SPARE + number as usize)
    }

    /// Where a copy finds its part of an input or a sum.
    fn offset(&self, index: u32, copy: usize) -> usize {
        match self.code.width {
            Width::Scalar => index as usize * 8,
            Width::Ymm => index as usize * VECTOR_BYTES + copy * self.code.bytes(),
            Width::Zmm => index as usize * VECTOR_BYTES,
        }
    }

    fn operand(&self, place: Place, copy: usize) -> Operand {
        Operand::Memory(match place {
            Place::Register(number) => return Operand::Register(self.register(number)),
            Place::Spill(slot) => at(SCRATCH, slot as usize * self.code.bytes()),
            Place::Constant(index) => at(RIP, index as usize * self.constant_bytes),
            Place::Input(index) => at(INPUTS, self.offset(index, copy)),
        })
    }

    /// A copy's rows, in the column that starts `offset` bytes after `base`.
    fn rows(&self, base: Register, offset: usize, copy: usize) -> MemoryOperand {
        let offset = offset + copy * self.code.bytes();
        MemoryOperand::with_base_index_scale_displ_size(base, DONE, 1, offset as i64, 1)
    }

    fn run(&mut self, prim: Prim, copy: usize, result: Register, operands: [Operand; 5]) {
        let ([a, b, c, d, _], spare) = (operands, self.code.register(0));
        match prim {
            Prim::Column(index) => {
                self.code.emit(Instruction::with2(
                    Mov_r64_rm64,
                    RAX,
                    at(COLUMNS, index as usize * 8),
                ));
                self.code.load(result, Operand::Memory(self.rows(RAX, 0, copy)));
                if copy == 0 || self.code.width == Width::Zmm {
                    self.code.emit(Instruction::with1(
                        Prefetcht0_m8,
                        self.rows(RAX, PREFETCH_BYTES, copy),
                    ));
                }
            }
            Prim::Store(index) => {
                let to = match self.code.width {
                    Width::Scalar => at(RESULTS, self.offset(index, 0)),
                    _ => self.rows(RESULTS, index as usize * BLOCK * VECTOR_BYTES, copy),
                };
                let value = self.code.in_register(a, spare);
                self.code.store(to, value);
            }
            Prim::Sqrt | Prim::Floor | Prim::ShiftLeft(_) | Prim::ShiftRight(_) => {
                let (a, code) = (self.code.in_register(a, spare), &mut self.code);
                code.emit(match prim {
                    Prim::ShiftLeft(by) => {
                        Instruction::with3(code.code(codes::LEFT), result, a, u32::from(by))
                    }
                    Prim::ShiftRight(by) => {
                        Instruction::with3(code.code(codes::RIGHT), result, a, u32::from(by))
                    }
                    Prim::Floor => {
                        Instruction::with3(code.code(codes::ROUND), result, a, DOWNWARDS)
                    }
                    _ => Instruction::with2(code.code(codes::SQRT), result, a),
                });
            }
            Prim::Fma { minus_product, minus_addend } => {
                self.fma(fused(minus_product, minus_addend), result, [a, b, c])
            }
            Prim::Select(test) => self.select(test, result, [a, b, c, d]),
            Prim::Patch(test, _) => {
                self.code.load(result, a);
                let jump = self.jump_unless_all(test, b, c);
                self.detours.push(Detour { jump, prim, result, operands });
            }
            Prim::Call(_) => self.call_out(prim, result, &operands),
            Prim::Add | Prim::Mul => self.commuting(binary(prim), result, a, b),
            _ => self.ordered(binary(prim), result, a, b),
        }
    }

    fn ordered(&mut self, codes: Codes, result: Register, a: Operand, b: Operand) {
        let a = self.code.in_register(a, self.code.register(0));
        self.code.emit(instruction!(with3(self.code.code(codes), result, a; b)));
    }

    fn commuting(&mut self, codes: Codes, result: Register, a: Operand, b: Operand) {
        let (a, b) = if matches!(a, Operand::Memory(_)) { (b, a) } else { (a, b) };
        self.ordered(codes, result, a, b);
    }

    fn fma(
        &mut self,
        [over_addend, over_factor]: [Codes; 2],
        result: Register,
        [a, b, c]: [Operand; 3],
    ) {
        let own = Operand::Register(result);
        if c != own && (a == own || b == own) {
            return self.ordered(over_factor, result, if a == own { b } else { a }, c);
        }
        self.code.load(result, c);
        self.commuting(over_addend, result, a, b);
    }

    fn accumulate(
        &mut self,
        offset: usize,
        minus: bool,
        [a, b]: [Operand; 2],
        [after, before]: [bool; 2],
    ) {
        let held = self.held.get(offset / self.code.bytes()).copied();
        let total = held.unwrap_or(self.code.register(1));
        if held.is_none() && !after {
            self.code.load(total, Operand::Memory(at(RESULTS, offset)));
        }
        self.commuting(fused(minus, false)[0], total, a, b);
        if held.is_none() && !before {
            self.code.store(at(RESULTS, offset), total);
        }
    }

    /// Leaves the lanes where the test holds in the register returned.
    fn compare(&mut self, test: Test, a: Operand, b: Operand) -> Register {
        let predicate: u32 = match test {
            Test::Equal => 0x00,
            Test::Less => 0x11,
            Test::LessEqual => 0x12,
        };
        let spare = self.code.register(0);
        let (mask, a) = (
            if self.code.width == Width::Zmm { K1 } else { spare },
            self.code.in_register(a, spare),
        );
        self.code.emit(instruction!(with4(self.code.code(codes::COMPARE), mask, a; b; predicate)));
        mask
    }

    fn select(&mut self, test: Test, result: Register, [a, b, then, otherwise]: [Operand; 4]) {
        let (mask, code) = (self.compare(test, a, b), &mut self.code);
        let (blend, otherwise) =
            (code.code(codes::BLEND), code.in_register(otherwise, code.register(1)));
        code.emit(match code.width {
            Width::Zmm => instruction!(with3(blend, result, otherwise; then)).map(|mut blend| {
                blend.set_op_mask(mask);
                blend
            }),
            _ => instruction!(with4(blend, result, otherwise; then; mask)),
        });
    }

    fn jump_unless_all(&mut self, test: Test, a: Operand, b: Operand) -> usize {
        let (mask, code) = (self.compare(test, a, b), &mut self.code);
        if code.width == Width::Zmm {
            code.emit(Instruction::with2(VEX_Kortestb_kr_kr, mask, mask));
            return code.jump_ahead(Jae_rel32_64);
        }
        code.emit(Instruction::with2(code.code(codes::SIGNS), EAX, mask));
        if code.width == Width::Scalar {
            code.emit(Instruction::with2(Test_EAX_imm32, EAX, 1));
            return code.jump_ahead(Je_rel32_64);
        }
        code.emit(Instruction::with2(Cmp_rm32_imm8, EAX, 0b1111));
        code.jump_ahead(Jne_rel32_64)
    }

    /// Has the table's scalar function do a call or a patch.
    pub fn call_out(&mut self, prim: Prim, result: Register, operands: &[Operand; 5]) {
        for (index, &operand) in operands[..prim.arity()].iter().enumerate() {
            let value = self.code.in_register(operand, self.code.register(0));
            self.code.store(detour_operand(index), value);
        }
        self.code.emit(Instruction::with2(Mov_r32_imm32, EAX, request(prim)));
        self.code.jump(Call_rel32_64, self.gateway);
        self.code.load(result, Operand::Memory(detour_operand(0)));
    }
}
