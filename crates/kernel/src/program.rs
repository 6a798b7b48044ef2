//! A graph made ready to run: scalar stages with passes over the rows between them.

use downslope_formula::{Graph, Id, Node};

use crate::backend::Settings;
use crate::lanes::{Lanes, vectorised};
use crate::lower::Style;
use crate::pass::{Block, Context, Groups, Pass, Rows, Scratch};
use crate::scalar::Scalars;

/// Computes nodes that have one value for all rows, such as a loss and its gradient.
///
/// All the sums that do not need one another's values share a single pass. Threads may share
/// a program, each with its own [`Workspace`].
pub struct Program {
    graph: Graph,
    settings: Settings,
    stages: Vec<Stage>,
    /// The node of each variable that is used, and its number.
    variables: Vec<(Id, u32)>,
    outputs: Vec<Id>,
    /// Each constant at its node's place.
    constants: Vec<f64>,
}

/// Gives all the sums of one pass on a block of rows. Threads may share it.
pub type BlockSums<'a> = &'a (dyn Fn(Rows) -> Vec<f64> + Sync);

/// Sums, then what can be computed once they are known.
#[derive(Default)]
struct Stage {
    sums: Vec<Id>,
    pass: Option<Pass>,
    scalars: Scalars,
}

/// The memory that one program's runs reuse, so that they allocate nothing.
#[derive(Clone, Default)]
pub struct Workspace {
    values: Vec<f64>,
    sums: Vec<f64>,
    lane_values: Vec<Lanes>,
    lanes: Vec<Lanes>,
    scratch: Scratch,
}

impl Program {
    pub fn new(graph: &Graph, outputs: &[Id]) -> Program {
        Program::with_settings(graph, outputs, Settings::default())
    }

    pub fn with_settings(graph: &Graph, outputs: &[Id], settings: Settings) -> Program {
        assert!(
            !outputs.iter().any(|&id| graph.per_row(id)),
            "per-row outputs need a `RowProgram`"
        );
        Program::build(graph, outputs, settings)
    }

    fn build(graph: &Graph, outputs: &[Id], settings: Settings) -> Program {
        let (graph, outputs) = graph.rebuild(outputs, |graph, _, node| graph.insert(node));
        let (mut stages, mut variables) = (vec![Stage::default()], Vec::new());
        let mut constants = vec![0.0; graph.len() + 1];
        let (mut stage_of, mut exported) = (vec![0; graph.len()], vec![false; graph.len()]);
        outputs.iter().for_each(|id| exported[id.index()] = true);
        for id in graph.ids() {
            let (node, is_sum) = (graph[id], matches!(graph[id], Node::Sum(_)));
            let latest = node.operands().iter().map(|operand| stage_of[operand.index()]).max();
            let stage = latest.unwrap_or(0) + usize::from(is_sum);
            stage_of[id.index()] = stage;
            stages.resize_with(stages.len().max(stage + 1), Stage::default);
            for operand in node.operands() {
                exported[operand.index()] |=
                    graph.per_row(id) || stage_of[operand.index()] != stage;
            }
            match node {
                _ if graph.per_row(id) => {}
                Node::Constant(bits) => constants[id.index()] = f64::from_bits(bits),
                Node::Variable(index) => variables.push((id, index)),
                Node::Sum(_) => stages[stage].sums.push(id),
                _ => stages[stage].scalars.push(&graph, id),
            }
        }
        for id in graph.ids().filter(|&id| exported[id.index()] && !graph.per_row(id)) {
            if let Node::Apply(..) = graph[id] {
                stages[stage_of[id.index()]].scalars.exported.push(id);
            }
        }
        for stage in &mut stages[1..] {
            let bodies = stage.sums.iter().map(|&sum| graph[sum].operands()[0]).collect();
            stage.pass = Some(Pass::new(&graph, bodies, false));
        }
        Program { graph, settings, stages, variables, outputs, constants }
    }

    pub fn workspace(&self) -> Workspace {
        Workspace { values: self.constants.clone(), ..Workspace::default() }
    }

    /// Roughly the operations that one evaluation takes on this many rows.
    pub fn work(&self, rows: usize) -> usize {
        let per_row = |stage: &Stage| stage.pass.as_ref().map_or(0, Pass::size);
        self.stages.iter().map(|stage| stage.scalars.size() + per_row(stage) * rows / 8).sum()
    }

    /// Whether a run on this many rows goes through machine code, which is made now if it pays.
    pub fn compile(&self, rows: usize) -> bool {
        let mut passes = self.stages.iter().filter_map(|stage| stage.pass.as_ref());
        passes.all(|pass| pass.ready(&self.context(), Style::Fast, rows).is_compiled())
    }

    fn context(&self) -> Context<'_> {
        Context { graph: &self.graph, settings: &self.settings }
    }

    /// Writes the outputs' values at these variables into `outputs`.
    #[inline]
    pub fn evaluate(
        &self,
        work: &mut Workspace,
        variables: &[f64],
        rows: Rows,
        outputs: &mut [f64],
    ) {
        self.run_stages(work, variables, rows);
        self.export(work, outputs);
    }

    /// As [`Program::evaluate`], for rows that are not all at hand. For each pass, `add_up` sets
    /// its second argument to the total of the sums on every block.
    pub fn evaluate_in_blocks(
        &self,
        work: &mut Workspace,
        variables: &[f64],
        outputs: &mut [f64],
        mut add_up: impl FnMut(BlockSums, &mut [f64]),
    ) {
        self.run_stages_by(work, variables, |pass, values, _, total| {
            let count = total.len();
            let sums = |rows: Rows| {
                let mut sums = vec![0.0; count];
                pass.sum(&self.context(), values, rows, &mut Scratch::default(), &mut sums);
                sums
            };
            add_up(&sums, total);
        });
        self.export(work, outputs);
    }

    #[inline]
    fn export(&self, work: &Workspace, outputs: &mut [f64]) {
        outputs
            .iter_mut()
            .zip(&self.outputs)
            .for_each(|(output, id)| *output = work.values[id.index()]);
    }

    #[inline]
    fn run_stages(&self, work: &mut Workspace, variables: &[f64], rows: Rows) {
        self.run_stages_by(work, variables, |pass, values, scratch, sums| {
            pass.sum(&self.context(), values, rows, scratch, sums);
            sums.iter_mut().for_each(|sum| *sum *= rows.scale);
        });
    }

    #[inline(always)]
    fn run_stages_by(
        &self,
        work: &mut Workspace,
        variables: &[f64],
        mut sum: impl FnMut(&Pass, &[f64], &mut Scratch, &mut [f64]),
    ) {
        let (context, values) = (self.context(), &mut work.values[..]);
        self.variables
            .iter()
            .for_each(|&(id, index)| values[id.index()] = variables[index as usize]);
        for stage in &self.stages {
            if let Some(pass) = &stage.pass {
                work.sums.resize(stage.sums.len(), 0.0);
                sum(pass, values, &mut work.scratch, &mut work.sums);
                stage.sums.iter().zip(&work.sums).for_each(|(id, &sum)| values[id.index()] = sum);
            }
            stage.scalars.run(&context, values, &mut work.lanes);
        }
    }

    /// As [`Program::evaluate`], for eight separate problems at once: one in each lane.
    pub fn evaluate_groups(
        &self,
        work: &mut Workspace,
        variables: &[Lanes],
        groups: &Groups,
        outputs: &mut [Lanes],
    ) {
        if work.lane_values.is_empty() {
            work.lane_values.extend(self.constants.iter().copied().map(Lanes::splat));
        }
        let (context, values) = (self.context(), &mut work.lane_values[..]);
        vectorised(
            #[inline(always)]
            || {
                for &(id, index) in &self.variables {
                    values[id.index()] = variables[index as usize];
                }
                for stage in &self.stages {
                    if let Some(pass) = &stage.pass {
                        work.lanes.resize(stage.sums.len(), Lanes::default());
                        pass.sum_groups(
                            &context,
                            values,
                            groups,
                            &mut work.scratch,
                            &mut work.lanes,
                        );
                        for (id, &sum) in stage.sums.iter().zip(&work.lanes) {
                            values[id.index()] = sum;
                        }
                    }
                    stage.scalars.run_lanes(values);
                }
                for (output, id) in outputs.iter_mut().zip(&self.outputs) {
                    *output = values[id.index()];
                }
            },
        )
    }
}

/// Computes nodes on every row, such as predictions or the rows of a Jacobian.
pub struct RowProgram {
    before: Program,
    pass: Pass,
}

impl RowProgram {
    pub fn new(graph: &Graph, outputs: &[Id]) -> RowProgram {
        RowProgram::with_settings(graph, outputs, Settings::default())
    }

    pub fn with_settings(graph: &Graph, outputs: &[Id], settings: Settings) -> RowProgram {
        let before = Program::build(graph, outputs, settings);
        RowProgram { pass: Pass::new(&before.graph, before.outputs.clone(), true), before }
    }

    pub fn workspace(&self) -> Workspace {
        self.before.workspace()
    }

    /// Hands over the outputs a cache-sized block at a time. The rows are cut into fixed chunks,
    /// which threads share; each chunk is folded into a `T` of its own, and those come back in order.
    pub fn fold<T: Send>(
        &self,
        work: &mut Workspace,
        variables: &[f64],
        rows: Rows,
        start: impl Fn() -> T + Sync,
        fold: impl Fn(&mut T, Block) + Sync,
    ) -> Vec<T> {
        self.before.run_stages(work, variables, rows);
        self.pass.fold(&self.before.context(), &work.values, rows, &mut work.scratch, (start, fold))
    }

    /// Each output on every row.
    pub fn columns(&self, work: &mut Workspace, variables: &[f64], rows: Rows) -> Vec<Vec<f64>> {
        let count = self.before.outputs.len();
        let copy = |columns: &mut Vec<Vec<f64>>, block: Block| {
            (0..count).for_each(|index| columns[index].extend_from_slice(block.result(index)));
        };
        match self.fold(work, variables, rows, || vec![Vec::new(); count], copy) {
            mut chunks if chunks.len() == 1 => chunks.remove(0),
            chunks => {
                let whole = |index: usize| {
                    chunks.iter().map(|chunk| &chunk[index][..]).collect::<Vec<_>>().concat()
                };
                (0..count).map(whole).collect()
            }
        }
    }
}
