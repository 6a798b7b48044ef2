//! Examines one box: throws it away, shrinks it, or says where to cut it.
//!
//! Ranges are taken over a slightly larger box, so what they show also holds just beyond each
//! face. A kink or a jump that lies exactly on a cut is therefore seen from both sides.

use super::cluster::NARROW;
use super::interval::{Interval, Shape};
use super::matrix::{Linearised, is_positive_definite};
use super::model::Model;
use super::ranges::Ranges;

/// The points that a search must not lose.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// Those with the lowest value.
    Lowest,
    /// Those with no slope and, along a line, every kink, jump and pole.
    Level,
}

#[derive(Clone)]
pub struct Cell {
    pub sides: Vec<Interval>,
    /// No point in it that the goal needs has a lower value.
    pub floor: f64,
}

/// The lowest point known. Its value is surely at most `ceiling`.
#[derive(Clone)]
pub struct Best {
    pub ceiling: f64,
    /// How much lower rounding may have left it.
    pub doubt: f64,
    pub point: Vec<f64>,
}

pub enum Fate {
    Shrunk,
    Cut(usize),
    /// Doubles can tell no more about it.
    Finished,
}

pub struct Pruner<'m> {
    model: &'m Model,
    goal: Goal,
    pub best: Best,
    /// Ranges over the padded box, and at its centre.
    whole: Ranges<'m>,
    pub middle: Ranges<'m>,
    padded: Vec<Interval>,
    centre: Vec<Interval>,
    /// The range of the value and of each slope, by the best means so far.
    value: Interval,
    slopes: Vec<Interval>,
}

/// `None`, which throws the box away, unless `keep` holds.
fn keep_if(keep: bool) -> Option<()> {
    keep.then_some(())
}

impl<'m> Pruner<'m> {
    pub fn new(model: &'m Model, goal: Goal, best: Best) -> Self {
        let (whole, middle) = (Ranges::new(&model.tape), Ranges::new(&model.tape));
        let (padded, centre, slopes) = Default::default();
        Pruner { model, goal, best, whole, middle, padded, centre, value: Interval::ALL, slopes }
    }

    /// Takes `point` as the best if it surely is.
    pub fn offer(&mut self, point: &[f64]) -> Option<Interval> {
        let value = self.model.value_at(&mut self.middle, point)?;
        if value.hi < self.best.ceiling {
            self.best = Best { ceiling: value.hi, doubt: value.width(), point: point.to_vec() };
        }
        Some(value)
    }

    /// Returns `None` if the cell holds nothing that the goal needs.
    pub fn examine(&mut self, cell: &mut Cell) -> Option<Fate> {
        let model = self.model;
        model.pad(&cell.sides, &mut self.padded);
        model.compute(&mut self.whole, 0, &self.padded);
        self.value = self.whole.values[model.root];
        keep_if(!self.value.is_empty())?;
        if self.goal == Goal::Lowest {
            self.raise_floor(cell, self.value)?;
            let low_enough = Interval::new(f64::NEG_INFINITY, self.best.ceiling);
            keep_if(self.whole.narrow([(model.root, low_enough)].into_iter(), &mut cell.sides))?;
        }
        self.use_slopes(cell)?;
        self.use_centre(cell)?;
        let finite = self.padded.iter().all(|side| side.is_finite());
        if self.shape() == Shape::Smooth && finite && !model.hessian.is_empty() {
            self.use_curvature(cell)?;
        }
        let on_face = |(side, all): (&Interval, &Interval)| side.hi == all.lo || side.lo == all.hi;
        keep_if(self.goal == Goal::Lowest || !cell.sides.iter().zip(&model.domain).any(on_face))?;
        Some(self.fate(cell))
    }

    fn shape(&self) -> Shape {
        self.whole.shapes[self.model.root]
    }

    fn raise_floor(&mut self, cell: &mut Cell, range: Interval) -> Option<()> {
        self.value = self.value.meet(range);
        cell.floor = cell.floor.max(range.lo);
        keep_if(cell.floor <= self.best.ceiling)
    }

    /// Where the function only rises along an axis, nothing is level, and the lowest point is on
    /// the domain's boundary or in another cell.
    fn use_slopes(&mut self, cell: &mut Cell) -> Option<()> {
        let model = self.model;
        self.whole.compute(model.ends[0]..model.ends[1], &self.padded);
        self.slopes.clear();
        self.slopes.extend(model.gradient.iter().map(|&slot| self.whole.slope(slot)));
        let line = self.padded.len() == 1;
        if let ([side], [slope], Shape::Smooth) =
            (&self.padded[..], &mut self.slopes[..], self.whole.shapes[model.root])
            && side.lo.is_finite() != side.hi.is_finite()
        {
            *slope = slope.meet(
                model.slope_by_series(*side, if side.lo.is_finite() { side.lo } else { side.hi }),
            );
        }
        let worst = match self.goal {
            Goal::Lowest => Shape::Kinked,
            Goal::Level if line => Shape::Smooth,
            Goal::Level => Shape::Partial,
        };
        if self.shape() > worst {
            return Some(());
        }
        // Far away, a slope that fades may still lead to the lowest ground.
        let may_fade =
            self.goal == Goal::Lowest && self.padded.iter().any(|side| !side.is_finite());
        for (i, slope) in self.slopes.iter().enumerate() {
            let rises = match slope.contains(0.0) {
                false => slope.lo > 0.0,
                true => match self.whole.sign(model.gradient[i]).filter(|_| !may_fade) {
                    Some(sign) => sign > 0.0,
                    None => continue,
                },
            };
            let end = if rises { model.domain[i].lo } else { model.domain[i].hi };
            keep_if(self.goal == Goal::Lowest && cell.sides[i].contains(end))?;
            if end.is_finite() {
                cell.sides[i] = end.into();
            }
        }
        Some(())
    }

    /// Tries the centre as the best point, and bounds the value by the mean value theorem.
    fn use_centre(&mut self, cell: &mut Cell) -> Option<()> {
        let model = self.model;
        self.centre.clear();
        self.centre.extend(cell.sides.iter().map(|side| Interval::point(side.middle())));
        model.compute(&mut self.middle, 0, &self.centre);
        let value = self.middle.values[model.root];
        if self.goal == Goal::Level || self.middle.shapes[model.root] == Shape::Partial {
            return Some(());
        }
        if value.hi < self.best.ceiling {
            self.best = Best {
                ceiling: value.hi,
                doubt: value.width(),
                point: self.centre.iter().map(|x| x.lo).collect(),
            };
        }
        if self.shape() <= Shape::Kinked && self.slopes.len() == cell.sides.len() {
            let range = value + self.change(&self.slopes, &cell.sides);
            self.raise_floor(cell, range)?;
        }
        Some(())
    }

    /// `slopes` times the way from the centre.
    fn change(&self, slopes: &[Interval], sides: &[Interval]) -> Interval {
        (0..sides.len()).map(|i| slopes[i] * (sides[i] - self.centre[i])).sum()
    }

    /// Shrinks the cell towards where the slopes that must vanish do so.
    fn use_curvature(&mut self, cell: &mut Cell) -> Option<()> {
        let (model, n) = (self.model, cell.sides.len());
        let inside =
            |i: &usize| self.goal == Goal::Level || cell.sides[*i].is_inside(model.domain[*i]);
        let free: Vec<usize> = (0..n).filter(inside).collect();
        let level = free.iter().map(|&i| (model.gradient[i], Interval::ZERO));
        keep_if(self.whole.narrow(level, &mut cell.sides))?;

        self.whole.compute(model.ends[1]..model.ends[2], &self.padded);
        let hessian: Vec<_> = model.hessian.iter().map(|&slot| self.whole.slope(slot)).collect();
        if self.goal == Goal::Lowest {
            // Where the function curves down along an axis, it is lowest at an end.
            for i in (0..n).filter(|i| hessian[i * n + i].hi < 0.0) {
                let ends = [model.domain[i].lo, model.domain[i].hi].map(Interval::point);
                cell.sides[i] = cell.sides[i].meet(ends[0]).hull(cell.sides[i].meet(ends[1]));
                keep_if(!cell.sides[i].is_empty())?;
            }
        }
        self.middle.compute(model.ends[0]..model.ends[1], &self.centre);
        let gradient: Vec<_> = model.gradient.iter().map(|&slot| self.middle.slope(slot)).collect();
        for i in 0..n {
            let mut range = gradient[i] + self.change(&hessian[i * n..], &cell.sides);
            let degenerate =
                n == 1 && hessian[0].contains(0.0) && model.largest(&cell.sides) < NARROW;
            if degenerate && model.is_polynomial() {
                range = range.meet(model.slope_by_series(self.padded[0], self.centre[0].lo));
            }
            keep_if(range.contains(0.0) || !free.contains(&i))?;
            self.slopes[i] = Some(self.slopes[i].meet(range)).filter(|x| !x.is_empty())?;
        }
        if self.goal == Goal::Lowest {
            let range = self.taylor(&gradient, &hessian, &cell.sides);
            self.raise_floor(cell, range)?;
        }

        let system = Linearised { centre: &self.centre, gradient: &gradient, hessian: &hessian };
        if free.len() < n && is_positive_definite(hessian.clone(), n) {
            // A level point of a convex function is its lowest, so the boundary can be let go.
            let (all, mut sides) = ((0..n).collect::<Vec<_>>(), self.padded.clone());
            if system.newton(&all, &mut sides) == Some(true) {
                cell.sides.iter_mut().zip(sides).for_each(|(side, new)| *side = side.meet(new));
                return keep_if(!cell.sides.iter().any(|side| side.is_empty()));
            }
        }
        system.newton(&free, &mut cell.sides).map(drop)
    }

    fn taylor(&self, gradient: &[Interval], hessian: &[Interval], sides: &[Interval]) -> Interval {
        let n = sides.len();
        let terms = (0..n).map(|i| {
            let way = sides[i] - self.centre[i];
            let slope = gradient[i] + self.change(&hessian[i * n..], &sides[..i]);
            slope * way + hessian[i * n + i] * way.square() * 0.5.into()
        });
        self.middle.values[self.model.root] + terms.sum()
    }

    fn fate(&self, cell: &Cell) -> Fate {
        let (model, sides) = (self.model, &cell.sides);
        if (0..sides.len()).any(|i| model.is_far(i, sides[i])) {
            return Fate::Finished;
        }
        let halved = |i: usize| {
            let before = self.padded[i];
            let slack = 8.0 * f64::EPSILON * before.abs().lo + model.grain(i) + 1e-300;
            sides[i].width() + slack < 0.5 * before.width()
        };
        if (0..sides.len()).any(halved) {
            return Fate::Shrunk;
        }
        if self.is_rounding() {
            return Fate::Finished;
        }
        let trusted = self.shape() <= Shape::Kinked && self.slopes.len() == sides.len();
        let level_is_enough = self.shape() == Shape::Smooth || sides.len() > 1;
        let matters = |i: usize| !(trusted && level_is_enough) || self.slopes[i] != Interval::ZERO;
        let axes = (0..sides.len()).filter(|&i| model.can_split(i, sides[i]) && matters(i));
        let size = |i: usize| model.size(i, sides[i]);
        let Some(longest) = axes.clone().max_by(|&i, &j| size(i).total_cmp(&size(j))) else {
            return Fate::Finished;
        };
        if !trusted {
            return Fate::Cut(longest);
        }
        // The side that does most to widen the range, unless another has been left far behind.
        let blame = |i: usize| match self.goal {
            Goal::Lowest => self.slopes[i].abs().hi * sides[i].width(),
            Goal::Level => self.slopes[i].width() * sides[i].width(),
        };
        let worse = |&i: &usize, &j: &usize| {
            blame(i).total_cmp(&blame(j)).then(size(i).total_cmp(&size(j)))
        };
        let axis = axes.filter(|&i| size(i) >= 1e-3 * size(longest)).max_by(worse);
        Fate::Cut(axis.unwrap_or(longest))
    }

    /// Whether the whole cell is hardly less certain than the one point at its centre.
    fn is_rounding(&self) -> bool {
        let blurred = |range: Interval, slot: usize| {
            let at_centre = self.middle.values[slot];
            at_centre.is_finite() && range.width() <= 4.0 * at_centre.width()
        };
        let finite = self.padded.iter().all(|side| side.is_finite());
        match self.goal {
            Goal::Lowest => blurred(self.value, self.model.root),
            Goal::Level => {
                let mut slopes = self.slopes.iter().zip(&self.model.gradient);
                self.shape() == Shape::Smooth
                    && finite
                    && slopes.all(|(&range, &slot)| blurred(range, slot))
            }
        }
    }
}

/// The two parts of a side. The cut is off centre, so that it seldom falls on a round number
/// where an answer lies. A side that spans many powers of ten is cut by size.
pub fn cut(side: Interval) -> [Interval; 2] {
    let Interval { lo: near, hi: far } = side.abs();
    let near = near.max(1.0);
    let place = match side {
        _ if far <= 1e4 * near => 0.5117 * side.lo + 0.4883 * side.hi,
        _ => {
            let size = (1.0371 * near.sqrt() * far.sqrt()).min(16.37 * near).min(f64::MAX);
            if side.hi == far { size } else { -size }
        }
    };
    let place = place.clamp(side.lo, side.hi);
    [Interval::new(side.lo, place), Interval::new(place, side.hi)]
}
