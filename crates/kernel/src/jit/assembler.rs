//! Encodes instructions in whichever width the code is for.

use iced_x86::Code::{self, *};
use iced_x86::{Encoder, IcedError, Instruction, MemoryOperand, Register};

use super::Width;

/// One operation's encodings: on a scalar, a `ymm` register and a `zmm` register.
pub type Codes = [Code; 3];

const LOAD: Codes = [VEX_Vmovsd_xmm_m64, VEX_Vmovupd_ymm_ymmm256, EVEX_Vmovupd_zmm_k1z_zmmm512];
const STORE: Codes = [VEX_Vmovsd_m64_xmm, VEX_Vmovupd_ymmm256_ymm, EVEX_Vmovupd_zmmm512_k1z_zmm];
const COPY: Codes =
    [VEX_Vmovapd_xmm_xmmm128, VEX_Vmovapd_ymm_ymmm256, EVEX_Vmovapd_zmm_k1z_zmmm512];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operand {
    Register(Register),
    Memory(MemoryOperand),
}

/// Builds an instruction in which one operand may be a register or memory.
macro_rules! instruction {
    ($with:ident($($before:expr),+; $operand:expr $(; $after:expr)?)) => {
        match $operand {
            Operand::Register(operand) => iced_x86::Instruction::$with($($before,)+ operand $(, $after)?),
            Operand::Memory(operand) => iced_x86::Instruction::$with($($before,)+ operand $(, $after)?),
        }
    };
}
pub(super) use instruction;

pub fn at(base: Register, offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ_size(base, offset as i64, u32::from(offset != 0))
}

/// Addresses count from the start of the mapping, and every reference to one is relative.
pub struct Assembler {
    pub width: Width,
    pub here: usize,
    encoder: Encoder,
    /// The end of each forward jump, and where it goes.
    landed: Vec<(usize, usize)>,
}

impl Assembler {
    /// Starts the code after `data`.
    pub fn new(width: Width, data: Vec<u8>) -> Assembler {
        let (here, mut encoder) = (data.len(), Encoder::new(64));
        encoder.set_buffer(data);
        Assembler { width, here, encoder, landed: Vec::new() }
    }

    pub fn finish(mut self) -> Vec<u8> {
        let mut bytes = self.encoder.take_buffer();
        for (end, target) in self.landed {
            bytes[end - 4..end].copy_from_slice(&((target - end) as u32).to_le_bytes());
        }
        bytes
    }

    pub fn emit(&mut self, instruction: Result<Instruction, IcedError>) {
        let length = instruction.and_then(|built| self.encoder.encode(&built, self.here as u64));
        self.here += length.expect("the JIT builds only valid instructions");
    }

    pub fn plain(&mut self, code: Code) {
        self.emit(Ok(Instruction::with(code)));
    }

    pub fn jump(&mut self, code: Code, target: usize) {
        self.emit(Instruction::with_branch(code, target as u64));
    }

    /// A 32-bit jump whose target is set by [`Assembler::land`].
    pub fn jump_ahead(&mut self, code: Code) -> usize {
        self.jump(code, self.here);
        self.here
    }

    pub fn land(&mut self, jump: usize) {
        self.landed.push((jump, self.here));
    }

    pub fn code(&self, codes: Codes) -> Code {
        codes[self.width as usize]
    }

    pub fn registers(&self) -> usize {
        if self.width == Width::Zmm { 32 } else { 16 }
    }

    pub fn register(&self, number: usize) -> Register {
        [Register::XMM0, Register::YMM0, Register::ZMM0][self.width as usize] + number as u32
    }

    pub fn bytes(&self) -> usize {
        [8, 32, 64][self.width as usize]
    }

    pub fn load(&mut self, to: Register, from: Operand) {
        match from {
            Operand::Register(from) if from == to => {}
            Operand::Register(from) => self.emit(Instruction::with2(self.code(COPY), to, from)),
            Operand::Memory(from) => self.emit(Instruction::with2(self.code(LOAD), to, from)),
        }
    }

    pub fn store(&mut self, to: MemoryOperand, from: Register) {
        self.emit(Instruction::with2(self.code(STORE), to, from));
    }

    /// The operand's register, or `spare` with the operand loaded into it.
    pub fn in_register(&mut self, operand: Operand, spare: Register) -> Register {
        let Operand::Register(register) = operand else {
            self.load(spare, operand);
            return spare;
        };
        register
    }
}
