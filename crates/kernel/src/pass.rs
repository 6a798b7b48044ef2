//! One pass over the rows: chunks, threads, the last few rows, and the careful second try.

use std::ops::Range;
use std::sync::OnceLock;

use downslope_formula::{Graph, Id, Node};

use crate::backend::Settings;
use crate::lanes::{LANES, Lanes, vectorised};
use crate::lower::{Input, Style};
use crate::routine::{BLOCK, Plan, Ready, Routine, Space};
use crate::threads;

/// Columns of equal length, in the order of the graph's `Column` nodes.
#[derive(Clone, Copy, Debug)]
pub struct Rows<'a> {
    pub columns: &'a [&'a [f64]],
    pub count: usize,
    /// Multiplies every sum, so that a sample can stand for the whole.
    pub scale: f64,
}

impl<'a> Rows<'a> {
    /// For a program with no sum over rows.
    pub const NONE: Rows<'static> = Rows::new(&[], 0);

    pub const fn new(columns: &'a [&'a [f64]], count: usize) -> Self {
        Rows { columns, count, scale: 1.0 }
    }
}

/// Eight separate tables, one in each lane.
#[derive(Clone, Debug, Default)]
pub struct Groups {
    /// Each is as long as the longest table. Past a table's end, its lane may hold any ordinary row.
    pub columns: Vec<Vec<Lanes>>,
    pub counts: [usize; LANES],
}

/// The results on a stretch of rows.
pub struct Block<'a> {
    pub rows: Range<usize>,
    pub(crate) results: &'a mut [Lanes],
}

impl Block<'_> {
    pub fn result(&self, index: usize) -> &[f64] {
        &Lanes::flatten(&self.results[index * BLOCK..])[..self.rows.len()]
    }
}

#[derive(Clone, Default)]
pub struct Scratch {
    space: Space,
    /// The last few rows of each column, filled up to a whole vector or block.
    padded: Vec<f64>,
}

pub struct Context<'a> {
    pub graph: &'a Graph,
    pub settings: &'a Settings,
}

pub struct Pass {
    plan: Plan,
    fast: Routine,
    careful: OnceLock<Routine>,
}

/// Instructions times rows: the size of a chunk, and the least that is worth waking a thread for.
const CHUNK_WORK: usize = 1 << 20;
const THREADED_WORK: usize = 3 << 20;

fn splat(values: &[f64]) -> impl Fn(Input) -> Lanes {
    |Input { node, reciprocal }| {
        let value = values[node.index()];
        Lanes::splat(if reciprocal { 1.0 / value } else { value })
    }
}

impl Pass {
    pub fn new(graph: &Graph, results: Vec<Id>, stored: bool) -> Pass {
        let mut nodes = graph.reachable_through(&results, |id| graph.per_row(id));
        nodes.retain(|&id| graph.per_row(id));
        let needs =
            |&id: &Id| if let Node::Column(index) = graph[id] { index as usize + 1 } else { 0 };
        let plan =
            Plan { columns: nodes.iter().map(needs).max().unwrap_or(0), nodes, results, stored };
        Pass { fast: Routine::new(graph, &plan, Style::Fast), plan, careful: OnceLock::new() }
    }

    pub fn size(&self) -> usize {
        self.fast.size()
    }

    #[inline]
    pub fn ready(&self, context: &Context, style: Style, rows: usize) -> Ready<'_> {
        let routine = match style {
            Style::Fast => &self.fast,
            _ => self.careful.get_or_init(|| Routine::new(context.graph, &self.plan, style)),
        };
        routine.ready(context.graph, &self.plan, context.settings, rows)
    }

    /// Tries the fast routine, and the careful one if `attempt` finds something not finite.
    #[inline(always)]
    fn attempts(
        &self,
        context: &Context,
        fast: Ready,
        rows: usize,
        mut attempt: impl FnMut(Ready) -> bool,
    ) {
        if !attempt(fast) {
            attempt(self.ready(context, Style::Careful, rows));
        }
    }

    /// Runs `work` on fixed chunks, so that the result does not depend on the number of threads.
    fn chunks<T: Send>(
        &self,
        count: usize,
        scratch: &mut Scratch,
        work: impl Fn(&mut Scratch, Range<usize>) -> T + Sync,
    ) -> Vec<T> {
        let length = self.chunk_length();
        let chunks = (0..count).step_by(length).map(|start| start..count.min(start + length));
        if count.saturating_mul(self.size()) < THREADED_WORK {
            return chunks.map(|chunk| work(scratch, chunk)).collect();
        }
        threads::map(chunks, Scratch::default, work)
    }

    #[inline]
    fn chunk_length(&self) -> usize {
        (CHUNK_WORK >> self.size().max(64).ilog2().min(20)).max(BLOCK * LANES)
    }

    /// Sets each of `sums` to the sum of its result. `values` has the nodes that the pass reads.
    pub fn sum(
        &self,
        context: &Context,
        values: &[f64],
        rows: Rows,
        scratch: &mut Scratch,
        sums: &mut [f64],
    ) {
        let fast = self.ready(context, Style::Fast, rows.count);
        let sum_chunk = |scratch: &mut Scratch, chunk: Range<usize>, sums: &mut [f64]| {
            self.attempts(context, fast, chunk.len(), |routine| {
                vectorised(
                    #[inline(always)]
                    || scratch.sum(routine, values, rows.columns, chunk.clone(), sums),
                )
            });
        };
        if rows.count <= self.chunk_length() {
            return sum_chunk(scratch, 0..rows.count, sums);
        }
        let partials = self.chunks(rows.count, scratch, |scratch, chunk| {
            let mut partial = vec![0.0; self.plan.results.len()];
            sum_chunk(scratch, chunk, &mut partial);
            partial
        });
        sums.fill(0.0);
        for partial in partials {
            sums.iter_mut().zip(partial).for_each(|(sum, part)| *sum += part);
        }
    }

    /// As [`Pass::sum`], for a table in each lane.
    #[inline(always)]
    pub fn sum_groups(
        &self,
        context: &Context,
        values: &[Lanes],
        groups: &Groups,
        scratch: &mut Scratch,
        sums: &mut [Lanes],
    ) {
        let (space, mut ends) = (&mut scratch.space, groups.counts);
        ends.sort_unstable();
        let rows = LANES * ends[LANES - 1];
        let mut wanted = [true; LANES];
        let input = |Input { node, reciprocal }| {
            if reciprocal { Lanes::splat(1.0) / values[node.index()] } else { values[node.index()] }
        };
        self.attempts(
            context,
            self.ready(context, Style::Fast, rows),
            rows,
            #[inline(always)]
            |routine| {
                routine.begin(space, input);
                let mut done = 0;
                for same in ends.chunk_by(|a, b| a == b) {
                    let columns =
                        groups.columns.iter().map(|column| Lanes::flatten(&column[done..]));
                    routine.run(space, columns, same[0] - done);
                    done = same[0];
                    let ended: [bool; LANES] =
                        std::array::from_fn(|lane| wanted[lane] && groups.counts[lane] == done);
                    for (sum, so_far) in sums.iter_mut().zip(&space.results) {
                        *sum =
                            Lanes::from_fn(
                                |lane| if ended[lane] { so_far.0[lane] } else { sum.0[lane] },
                            );
                    }
                }
                // Only the lanes that need it take the second try, so no table sways its neighbours.
                wanted = poison(sums).0.map(f64::is_nan);
                wanted == [false; LANES]
            },
        );
    }

    /// Folds the stored results, block by block, into one `T` for each chunk of rows.
    pub fn fold<T: Send>(
        &self,
        context: &Context,
        values: &[f64],
        rows: Rows,
        scratch: &mut Scratch,
        (start, fold): (impl Fn() -> T + Sync, impl Fn(&mut T, Block) + Sync),
    ) -> Vec<T> {
        let fast = self.ready(context, Style::Fast, rows.count);
        self.chunks(rows.count, scratch, |scratch, chunk| {
            let mut folded = start();
            for first in chunk.clone().step_by(BLOCK * LANES) {
                let block = first..chunk.end.min(first + BLOCK * LANES);
                let vectors = block.len().div_ceil(LANES);
                self.attempts(context, fast, block.len(), |routine| {
                    routine.begin(&mut scratch.space, splat(values));
                    scratch.run_padded(routine, rows.columns, block.clone());
                    let mut results = scratch.space.results.chunks_exact(BLOCK);
                    results.all(|result| poison(&result[..vectors]).total() == 0.0)
                });
                fold(&mut folded, Block { rows: block, results: &mut scratch.space.results });
            }
            folded
        })
    }
}

/// Zero in the lanes where every vector is finite, and NaN in the others.
#[inline(always)]
fn poison(vectors: &[Lanes]) -> Lanes {
    vectors.iter().fold(Lanes::default(), |sum, &next| sum + next * Lanes::default())
}

impl Scratch {
    /// Runs over `rows`, repeating the last one to fill its vector.
    #[inline(always)]
    fn run_padded(&mut self, routine: Ready, columns: &[&[f64]], rows: Range<usize>) {
        let vectors = rows.len().div_ceil(LANES);
        if rows.len().is_multiple_of(LANES) {
            return routine.run(
                &mut self.space,
                columns.iter().map(|column| &column[rows.clone()]),
                vectors,
            );
        }
        self.padded.clear();
        for column in columns {
            self.padded.extend_from_slice(&column[rows.clone()]);
            self.padded.resize(self.padded.len().next_multiple_of(LANES), column[rows.end - 1]);
        }
        routine.run(&mut self.space, self.padded.chunks_exact(vectors * LANES), vectors);
    }

    /// Sums the rows, and says whether every sum is finite.
    #[inline(always)]
    fn sum(
        &mut self,
        routine: Ready,
        values: &[f64],
        columns: &[&[f64]],
        rows: Range<usize>,
        sums: &mut [f64],
    ) -> bool {
        routine.begin(&mut self.space, splat(values));
        // The odd rows go first, while wiping the lanes that they do not fill loses nothing.
        let odd = rows.len() % LANES;
        if odd > 0 {
            // Their vector is best filled with the rows before them, which need no copying.
            let (first, skipped) =
                if rows.len() > LANES { (rows.end - LANES, LANES - odd) } else { (rows.start, 0) };
            self.run_padded(routine, columns, first..rows.end);
            let keep = Lanes::from_fn(|lane| {
                f64::from_bits(if lane.wrapping_sub(skipped) < odd { u64::MAX } else { 0 })
            });
            for sum in &mut self.space.results {
                *sum = sum.zip(keep, |sum, keep| f64::from_bits(sum.to_bits() & keep.to_bits()));
            }
        }
        self.run_padded(routine, columns, rows.start..rows.end - odd);
        let mut finite = true;
        for (sum, lanes) in sums.iter_mut().zip(&self.space.results) {
            *sum = lanes.total();
            finite &= sum.is_finite();
        }
        finite
    }
}
