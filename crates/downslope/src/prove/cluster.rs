//! Gathers the boxes that a search leaves into groups of neighbours.

use super::interval::Interval;
use super::model::Model;
use super::prune::Cell;

/// Disjoint sets of the numbers below some limit.
pub struct Partition(Vec<usize>);

impl Partition {
    pub fn new(size: usize) -> Self {
        Partition((0..size).collect())
    }

    /// The least member of the set.
    pub fn leader(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    pub fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.leader(a), self.leader(b));
        self.0[a.max(b)] = a.min(b);
    }
}

/// A cluster whose longest side is less than this, in its unit, stands for one point.
pub const NARROW: f64 = 1e-3;

/// Cells that touch, or that only rounding keeps apart.
pub struct Cluster {
    pub cells: Vec<Cell>,
    /// The smallest box around them.
    pub hull: Vec<Interval>,
}

impl Cluster {
    pub fn of(cell: Cell) -> Self {
        Cluster { hull: cell.sides.clone(), cells: vec![cell] }
    }

    pub fn merged(mut self, other: Cluster) -> Self {
        self.hull.iter_mut().zip(other.hull).for_each(|(all, side)| *all = all.hull(side));
        self.cells.extend(other.cells);
        self
    }

    pub fn is_narrow(&self, model: &Model) -> bool {
        model.largest(&self.hull) < NARROW
    }

    /// The hull, and the margin within which rounding may have scattered more of the same cluster.
    pub fn reach(&self, model: &Model) -> Vec<Interval> {
        let spread = if self.is_narrow(model) { 2.0 } else { 0.0 };
        let margin = |i: usize, side: Interval| {
            (spread * side.width()).max(4.0 * (f64::EPSILON * side.abs().lo + model.grain(i)))
        };
        self.hull.iter().enumerate().map(|(i, &side)| side.grown(margin(i, side))).collect()
    }
}

pub fn gather(model: &Model, cells: Vec<Cell>) -> Vec<Cluster> {
    let (mut wide, mut pending) =
        (Vec::new(), cells.into_iter().map(Cluster::of).collect::<Vec<_>>());
    loop {
        let count = pending.len();
        let groups =
            overlapping(&pending.iter().map(|cluster| cluster.reach(model)).collect::<Vec<_>>());
        let mut parts: Vec<_> = pending.drain(..).map(Some).collect();
        for group in &groups {
            let cluster = group.iter().filter_map(|&i| parts[i].take()).reduce(Cluster::merged);
            let cluster = cluster.expect("no group is empty");
            // The hull of a ring would swallow whatever lies inside it.
            if cluster.is_narrow(model) { &mut pending } else { &mut wide }.push(cluster);
        }
        if groups.len() == count {
            pending.extend(wide);
            return pending;
        }
    }
}

/// The round number in each side of a box.
pub fn simplest(sides: &[Interval]) -> Vec<f64> {
    sides.iter().map(|side| side.simplest()).collect()
}

pub fn overlap(a: &[Interval], b: &[Interval]) -> bool {
    a.iter().zip(b).all(|(a, b)| a.lo <= b.hi && b.lo <= a.hi)
}

/// Groups the boxes that are joined by a chain of overlaps. A dense crowd is taken as one group.
fn overlapping(boxes: &[Vec<Interval>]) -> Vec<Vec<usize>> {
    let mut partition = Partition::new(boxes.len());
    link(boxes, (0..boxes.len()).collect(), &mut partition, 40 * boxes.len() + 10_000);
    let mut groups = vec![Vec::new(); boxes.len()];
    (0..boxes.len()).for_each(|i| groups[partition.leader(i)].push(i));
    groups.retain(|group| !group.is_empty());
    groups
}

/// Cuts the members at a median, and links each half. A box on the cut belongs to both.
fn link(boxes: &[Vec<Interval>], members: Vec<usize>, partition: &mut Partition, effort: usize) {
    let count = members.len();
    let halves = |axis: usize| {
        let mut middles: Vec<f64> = members.iter().map(|&i| boxes[i][axis].middle()).collect();
        let cut = *middles.select_nth_unstable_by(count / 2, f64::total_cmp).1;
        let half = |keep: &dyn Fn(Interval) -> bool| -> Vec<usize> {
            members.iter().copied().filter(|&i| keep(boxes[i][axis])).collect()
        };
        [half(&|side| side.lo <= cut), half(&|side| side.hi > cut)]
    };
    let axes = if count > 32 && effort > count { 0..boxes[0].len() } else { 0..0 };
    let larger = |halves: &[Vec<usize>; 2]| halves[0].len().max(halves[1].len());
    match axes.map(halves).min_by_key(larger) {
        Some(halves) if larger(&halves) < count - count / 8 => {
            let total = halves[0].len() + halves[1].len();
            for half in halves {
                let share = effort * half.len() / total;
                link(boxes, half, partition, share);
            }
        }
        _ if count > 256 => members.iter().for_each(|&i| partition.join(i, members[0])),
        _ => {
            for (place, &i) in members.iter().enumerate() {
                let touching = members[..place].iter().filter(|&&j| overlap(&boxes[i], &boxes[j]));
                touching.for_each(|&j| partition.join(i, j));
            }
        }
    }
}
