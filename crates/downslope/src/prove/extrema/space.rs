//! What the clusters mean in two or more variables.

use super::survey::Survey;
use super::{BreakKind, Kind};
use crate::prove::clock::Clock;
use crate::prove::cluster::{Cluster, gather, overlap, simplest};
use crate::prove::interval::{Interval, Shape};
use crate::prove::model::Model;
use crate::prove::prune::{Cell, Goal};
use crate::prove::search::Search;

impl Survey<'_> {
    pub fn visit_space(&mut self, cells: Vec<Cell>, clock: &Clock<'_>) {
        let clusters = gather(self.model, cells);
        for cluster @ Cluster { hull, .. } in &clusters {
            if self.is_level(hull) {
                self.add(Kind::Flat, hull, hull, true);
            } else if !cluster.is_narrow(self.model) {
                self.add_wide(cluster);
            } else if !self.settle(hull) && self.is_interior(hull) {
                let kind = if clock.has_run_out() {
                    None
                } else {
                    self.by_surroundings(cluster, &clusters)
                };
                let minute = self.is_one_point(hull);
                match (kind, self.look_around(0, hull)) {
                    (Some(kind), _) => self.add(kind, hull, hull, minute),
                    (None, Shape::Smooth) => self.add(Kind::Flat, hull, hull, false),
                    (None, Shape::Partial) if minute => {
                        let value = self.ranges.values[self.model.root];
                        let soars = !value.is_finite() && !value.contains(0.0);
                        self.add_break(if soars { BreakKind::Pole } else { BreakKind::Gap }, hull)
                    }
                    (None, _) => self.add_break(BreakKind::Undecided, hull),
                }
            }
        }
    }

    /// If the walls of a box are everywhere higher than a point inside, the box holds a minimum.
    /// That can only be in the cluster, provided that the box holds no other.
    fn by_surroundings(&mut self, cluster: &Cluster, all: &[Cluster]) -> Option<Kind> {
        let (model, hull) = (self.model, &cluster.hull);
        let value = model.value_at(&mut self.ranges, &simplest(hull))?;
        [1e-2, 1e-4, 1e-6].into_iter().find_map(|radius| {
            let grown =
                |i: usize| hull[i].grown(radius * model.unit(i, hull[i])).meet(model.domain[i]);
            let room: Vec<Interval> = (0..hull.len()).map(grown).collect();
            let in_room =
                |other: &&Cluster| other.cells.iter().any(|cell| overlap(&cell.sides, &room));
            if self.look(0, &room) > Shape::Kinked || all.iter().filter(in_room).count() > 1 {
                None
            } else if self.walls_exceed(&room, false, value.hi) {
                Some(Kind::Minimum)
            } else {
                self.walls_exceed(&room, true, -value.lo).then_some(Kind::Maximum)
            }
        })
    }

    /// Whether a short search proves the function, or its negative, to be above `height` on every wall.
    fn walls_exceed(&self, room: &[Interval], negated: bool, height: f64) -> bool {
        let mut model = Model::new(&self.piece.source.whole(negated), room.to_vec());
        (0..2 * room.len()).all(|wall| {
            let side = room[wall / 2];
            model.domain.copy_from_slice(room);
            model.domain[wall / 2] = if wall % 2 == 0 { side.lo } else { side.hi }.into();
            let mut search = Search::new(&model, Goal::Lowest);
            search.pruner.best.ceiling = height;
            while search.open() > 0
                && search.examined < 2000
                && search.pruner.best.ceiling == height
            {
                search.round(height);
            }
            search.pruner.best.ceiling == height && search.take_cells().is_empty()
        })
    }
}
