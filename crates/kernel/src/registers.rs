//! Gives each value of a tape a register, spilling the one whose next use is furthest away.
//!
//! A spilled value is read from memory from then on, as constants and inputs always are.

use crate::tape::{Prim, Tape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(u32),
    Spill(u32),
    Constant(u32),
    Input(u32),
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    Spill {
        register: u32,
        slot: u32,
    },
    /// `result` may be the register of an operand that is not needed again.
    Run {
        prim: Prim,
        copy: usize,
        result: u32,
        operands: [Place; 5],
    },
}

#[derive(Debug, Default)]
pub struct Allocation {
    pub steps: Vec<Step>,
    /// The registers used are those below this.
    pub registers: usize,
    pub spills: usize,
}

const NEVER: usize = usize::MAX;

/// Allocates `copies` interleaved copies of the tape, which work on different rows and so hide
/// each other's latency.
pub fn allocate(tape: &Tape, copies: usize, most_registers: usize) -> Allocation {
    let all = &tape.instructions;
    // For each value and each operand, the instruction that next uses it.
    let (mut first_use, mut later_use) = (vec![NEVER; all.len()], vec![[NEVER; 5]; all.len()]);
    for (at, instruction) in all.iter().enumerate().rev() {
        for (k, &operand) in instruction.operands().iter().enumerate() {
            later_use[at][k] = first_use[operand as usize];
        }
        instruction.operands().iter().for_each(|&operand| first_use[operand as usize] = at);
    }
    let places = vec![Place::Spill(0); all.len() * copies];
    let mut state = State { most_registers, places, ..Default::default() };
    for (at, instruction) in all.iter().enumerate() {
        for copy in 0..copies {
            let value = |value: u32| value as usize * copies + copy;
            let own = value(at as u32);
            match instruction.prim {
                Prim::Constant(index) => state.places[own] = Place::Constant(index),
                Prim::Input(index) => state.places[own] = Place::Input(index),
                prim => {
                    let operands = instruction.operands.map(value);
                    let uses = &later_use[at][..prim.arity()];
                    state.run(prim, copy, operands, uses, (own, first_use[at]));
                }
            }
        }
    }
    Allocation { registers: state.holders.len(), ..state.done }
}

#[derive(Default)]
struct State {
    most_registers: usize,
    places: Vec<Place>,
    /// The value in each register, and its next use.
    holders: Vec<(usize, usize)>,
    free_registers: Vec<u32>,
    free_spills: Vec<u32>,
    done: Allocation,
}

impl State {
    fn run(
        &mut self,
        prim: Prim,
        copy: usize,
        values: [usize; 5],
        uses: &[usize],
        own: (usize, usize),
    ) {
        // The register freed last is taken first. A patch is written over its first operand
        // before it reads the rest, so those stay taken; a fused product best replaces its addend.
        let early = if matches!(prim, Prim::Patch(..)) { 1 } else { uses.len() };
        let dying = |k: usize| uses[k] == NEVER && !values[..k].contains(&values[k]);
        for (&value, &next) in values.iter().zip(uses) {
            if let Place::Register(register) = self.places[value] {
                self.holders[register as usize].1 = if next == NEVER { 0 } else { next };
            }
        }
        let in_register =
            |this: &Self, k: usize| matches!(this.places[values[k]], Place::Register(_));
        let mut freed = [false; 5];
        for k in (0..early).filter(|&k| dying(k)) {
            freed[k] = in_register(self, k) && self.release(values[k]);
        }
        let result = if prim.is_effect() { 0 } else { self.take(own) };
        let operands = values.map(|value| self.places[value]);
        self.done.steps.push(Step::Run { prim, copy, result, operands });
        for k in (0..uses.len()).filter(|&k| dying(k) && !freed[k]) {
            self.release(values[k]);
        }
    }

    fn release(&mut self, value: usize) -> bool {
        match self.places[value] {
            Place::Register(register) => self.free_registers.push(register),
            Place::Spill(slot) => self.free_spills.push(slot),
            _ => return false,
        }
        true
    }

    fn take(&mut self, holder: (usize, usize)) -> u32 {
        let register = self.free_registers.pop().unwrap_or_else(|| {
            if self.holders.len() < self.most_registers {
                self.holders.push(holder);
                return self.holders.len() as u32 - 1;
            }
            let furthest = (0..self.holders.len()).max_by_key(|&r| self.holders[r].1).unwrap_or(0);
            let slot = self.free_spills.pop().unwrap_or(self.done.spills as u32);
            self.done.spills = self.done.spills.max(slot as usize + 1);
            self.done.steps.push(Step::Spill { register: furthest as u32, slot });
            self.places[self.holders[furthest].0] = Place::Spill(slot);
            furthest as u32
        });
        self.holders[register as usize] = holder;
        self.places[holder.0] = Place::Register(register);
        register
    }
}
