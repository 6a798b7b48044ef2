//! Straight-line code over a few primitives, which is all that a back end has to know.
//!
//! Invariants: an instruction's operands come before it, and equal instructions share a value.

use std::fmt;

use downslope_formula::Op;
use rustc_hash::FxHashMap;

/// The result of the instruction at this place.
pub type Value = u32;

pub const SIGN: f64 = -0.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    Less,
    LessEqual,
    Equal,
}

impl Test {
    #[inline(always)]
    pub fn holds(self, a: f64, b: f64) -> bool {
        match self {
            Test::Less => a < b,
            Test::LessEqual => a <= b,
            Test::Equal => a == b,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prim {
    /// An entry of [`Tape::constants`].
    Constant(u32),
    /// A number that is the same on every row.
    Input(u32),
    Column(u32),
    Add,
    Sub,
    Mul,
    Div,
    /// As x86 has them: the second operand, unless the first is strictly beyond it.
    Min,
    Max,
    Sqrt,
    Floor,
    /// `±a*b ± c`, rounded once.
    Fma {
        minus_product: bool,
        minus_addend: bool,
    },
    /// `a * 2^b` for a whole `b`. Only AVX-512 has it.
    Scale,
    And,
    Or,
    Xor,
    AddBits,
    ShiftLeft(u8),
    ShiftRight(u8),
    /// `[a, b, p, q]`: `p` where the test holds of `a` and `b`, and `q` elsewhere.
    Select(Test),
    /// `[p, a, b, x, y]`: `p` where the test holds of `a` and `b`, and in the rare lanes where
    /// it does not, the table's own value for `x` and `y`.
    Patch(Test, Op),
    /// The table's own value, lane by lane.
    Call(Op),
    /// Adds `±a*b` to a running sum.
    Accumulate {
        sum: u32,
        minus: bool,
    },
    Store(u32),
}

impl Prim {
    pub fn arity(self) -> usize {
        use Prim::*;
        match self {
            Constant(_) | Input(_) | Column(_) => 0,
            Sqrt | Floor | ShiftLeft(_) | ShiftRight(_) | Store(_) => 1,
            Fma { .. } => 3,
            Select(_) => 4,
            Patch(..) => 5,
            _ => 2,
        }
    }

    /// Whether it is run for its effect, and has no result.
    pub fn is_effect(self) -> bool {
        matches!(self, Prim::Accumulate { .. } | Prim::Store(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Instruction {
    pub prim: Prim,
    pub operands: [Value; 5],
}

impl Instruction {
    pub fn operands(&self) -> &[Value] {
        &self.operands[..self.prim.arity()]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Tape {
    pub instructions: Vec<Instruction>,
    pub constants: Vec<f64>,
}

impl fmt::Display for Tape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (value, instruction) in self.instructions.iter().enumerate() {
            match instruction.prim {
                Prim::Constant(index) => {
                    writeln!(f, "{value}: {:e}", self.constants[index as usize])
                }
                prim => writeln!(f, "{value}: {prim:?} {:?}", instruction.operands()),
            }?;
        }
        Ok(())
    }
}

/// Records instructions. Changes of sign are folded into their users wherever that is free.
#[derive(Default)]
pub struct Builder {
    tape: Tape,
    values: FxHashMap<Instruction, Value>,
    constants: FxHashMap<u64, Value>,
    /// Whether the target has [`Prim::Scale`].
    pub scales: bool,
}

impl Builder {
    pub fn push(&mut self, prim: Prim, given: &[Value]) -> Value {
        let mut operands = [0; 5];
        operands[..prim.arity()].copy_from_slice(given);
        if matches!(prim, Prim::Add | Prim::Mul | Prim::Fma { .. }) {
            operands[..2].sort_unstable();
        }
        let (instruction, all) = (Instruction { prim, operands }, &mut self.tape.instructions);
        *self.values.entry(instruction).or_insert_with(|| {
            all.push(instruction);
            all.len() as Value - 1
        })
    }

    pub fn constant(&mut self, value: f64) -> Value {
        if let Some(&known) = self.constants.get(&value.to_bits()) {
            return known;
        }
        let new = self.push(Prim::Constant(self.tape.constants.len() as u32), &[]);
        self.tape.constants.push(value);
        self.constants.insert(value.to_bits(), new);
        new
    }

    /// `prim(a, constant)`.
    pub fn with(&mut self, prim: Prim, a: Value, constant: f64) -> Value {
        let constant = self.constant(constant);
        self.push(prim, &[a, constant])
    }

    /// The value without its changes of sign, and whether they negate it.
    pub fn unsigned(&self, value: Value) -> (Value, bool) {
        let Instruction { prim, operands: [a, b, ..] } = self.tape.instructions[value as usize];
        let negates = prim == Prim::Xor && self.constants.get(&SIGN.to_bits()) == Some(&b);
        if negates { (a, true) } else { (value, false) }
    }

    pub fn neg(&mut self, value: Value) -> Value {
        match self.unsigned(value) {
            (inner, true) => inner,
            _ => self.with(Prim::Xor, value, SIGN),
        }
    }

    pub fn abs(&mut self, value: Value) -> Value {
        self.with(Prim::And, self.unsigned(value).0, f64::from_bits(!SIGN.to_bits()))
    }

    pub fn add(&mut self, a: Value, b: Value) -> Value {
        match (self.unsigned(a), self.unsigned(b)) {
            (_, (b, true)) => self.push(Prim::Sub, &[a, b]),
            ((a, true), _) => self.push(Prim::Sub, &[b, a]),
            _ => self.push(Prim::Add, &[a, b]),
        }
    }

    pub fn sub(&mut self, a: Value, b: Value) -> Value {
        let b = self.neg(b);
        self.add(a, b)
    }

    pub fn mul(&mut self, a: Value, b: Value) -> Value {
        let ((a, minus_a), (b, minus_b)) = (self.unsigned(a), self.unsigned(b));
        let product = self.push(Prim::Mul, &[a, b]);
        if minus_a != minus_b { self.neg(product) } else { product }
    }

    /// `a*b + c`.
    pub fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        let [(a, minus_a), (b, minus_b), (c, minus_addend)] = [a, b, c].map(|v| self.unsigned(v));
        self.push(Prim::Fma { minus_product: minus_a != minus_b, minus_addend }, &[a, b, c])
    }

    /// The factors of a value that is a product, the first carrying its sign.
    pub fn factors(&mut self, value: Value) -> Option<(Value, Value)> {
        let (product, minus) = self.unsigned(value);
        let Instruction { prim, operands: [a, b, ..] } = self.tape.instructions[product as usize];
        (prim == Prim::Mul).then(|| (if minus { self.neg(a) } else { a }, b))
    }

    pub fn select(
        &mut self,
        test: Test,
        [a, b]: [Value; 2],
        then: Value,
        otherwise: Value,
    ) -> Value {
        self.push(Prim::Select(test), &[a, b, then, otherwise])
    }

    /// The tape, without the instructions that no effect needs.
    pub fn finish(self) -> Tape {
        let Tape { instructions: all, constants } = self.tape;
        let mut needed: Vec<bool> = all.iter().map(|each| each.prim.is_effect()).collect();
        for (value, instruction) in all.iter().enumerate().rev() {
            if needed[value] {
                instruction.operands().iter().for_each(|&operand| needed[operand as usize] = true);
            }
        }
        let (mut instructions, mut moved) = (Vec::new(), vec![0; all.len()]);
        for (value, Instruction { prim, operands }) in all.into_iter().enumerate() {
            if needed[value] {
                moved[value] = instructions.len() as Value;
                instructions
                    .push(Instruction { prim, operands: operands.map(|v| moved[v as usize]) });
            }
        }
        Tape { instructions, constants }
    }
}
