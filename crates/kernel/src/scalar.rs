//! The part of a program that is the same on every row: one number for each node.

use downslope_formula::{Graph, Id, Node, Op};

use crate::backend::Lazy;
use crate::jit::Machine;
use crate::lanes::Lanes;
use crate::lower::{Lowering, Style};
use crate::pass::Context;
use crate::routine::Frame;

#[derive(Default)]
pub struct Scalars {
    steps: Vec<(Op, [Id; 3], Id)>,
    /// The nodes that something outside these steps reads.
    pub exported: Vec<Id>,
    machine: Lazy,
}

impl Scalars {
    pub fn push(&mut self, graph: &Graph, id: Id) {
        if let Node::Apply(op, operands) = graph[id] {
            self.steps.push((op, operands, id));
        }
    }

    pub fn size(&self) -> usize {
        self.steps.len()
    }

    /// `values` has a place for each node of the graph, and one spare.
    #[inline]
    pub fn run(&self, context: &Context, values: &mut [f64], scratch: &mut Vec<Lanes>) {
        if self.steps.is_empty() {
            return;
        }
        let compile = || self.compile(context);
        let Some(machine) = self.machine.get(context.settings, self.size(), 2000, compile) else {
            return self.interpret(values);
        };
        assert!(values.len() > context.graph.len());
        if scratch.len() < machine.scratch() {
            scratch.resize(machine.scratch(), Lanes::default());
        }
        let (results, scratch) = (values.as_mut_ptr().cast::<Lanes>(), scratch.as_mut_ptr());
        let frame =
            Frame { inputs: results, columns: std::ptr::null(), results, scratch, vectors: 1 };
        // SAFETY: scalar code has no columns, and its inputs and results are single numbers at
        // their nodes' places in `values`. The spare place covers a read of two at once.
        unsafe { machine.run(&frame) }
    }

    fn interpret(&self, values: &mut [f64]) {
        for &(op, [a, b, c], id) in &self.steps {
            values[id.index()] =
                op.value([values[a.index()], values[b.index()], values[c.index()]]);
        }
    }

    #[cold]
    fn compile(&self, context: &Context) -> Option<Machine> {
        let nodes: Vec<Id> = self.steps.iter().map(|&(.., id)| id).collect();
        let mut lowering = Lowering::new(context.graph, &nodes, Style::Scalar, false);
        self.exported.iter().for_each(|&id| lowering.store(id.index(), id));
        Machine::for_scalars(&lowering.finish().0, context.settings.registers)
    }

    /// The same steps, for a separate problem in each lane.
    #[inline(always)]
    pub fn run_lanes(&self, values: &mut [Lanes]) {
        for &(op, operands, id) in &self.steps {
            let [a, b, c] = operands.map(|operand| values[operand.index()]);
            values[id.index()] = match op {
                Op::Neg => -a,
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a * b,
                Op::Div => a / b,
                _ => any_operation(op, [a, b, c]),
            };
        }
    }
}

#[inline(never)]
fn any_operation(op: Op, operands: [Lanes; 3]) -> Lanes {
    Lanes::from_fn(|lane| op.value(operands.map(|operand| operand.0[lane])))
}
