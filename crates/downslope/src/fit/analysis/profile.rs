//! How far a quantity can go before the loss, with all else at its best, has risen by so much.
//!
//! A parameter is pinned. A derived quantity is pulled by one more stiff residual: wherever that
//! leaves it, no other point with the same value has a lower loss. The square root of the rise is
//! nearly a straight line, and its slope is known, so Newton's method needs only a few fits.

use super::derived::Quantity;
use crate::fit::fitter::Fitter;
use crate::solve::least_squares::normal::Few;
use crate::solve::least_squares::{Factor, LevenbergMarquardt, Residuals};
use crate::solve::{Bounds, Driver, Stop};

/// An end is open if there is none within this many times the first step, or the value.
const FURTHEST: f64 = 1e9;

#[derive(Clone, Copy)]
pub enum Subject<'q> {
    Parameter(usize),
    Quantity(&'q Quantity),
}

/// A minimum, and the rise in the loss that ends an interval.
pub struct Profile<'v> {
    pub values: &'v [f64],
    pub loss: f64,
    pub tuning: f64,
    pub rise: f64,
}

pub struct Limits {
    pub ends: [f64; 2],
    /// The lowest change in the loss that was met, and the subject's value there.
    pub lowest: (f64, f64),
}

/// The best fit with the subject held about `distance` from its estimate.
#[derive(Clone)]
struct Stand {
    distance: f64,
    value: f64,
    /// The root of the loss's rise, which is 1 at the end. NaN where there is no fit.
    height: f64,
    /// The slope of the height with the distance.
    slope: f64,
    point: Vec<f64>,
}

struct Walk<'w, 'd> {
    profile: &'w Profile<'w>,
    residuals: &'w mut dyn Residuals,
    places: &'w [usize],
    ranges: Vec<(f64, f64)>,
    subject: Subject<'w>,
    estimate: f64,
    reach: f64,
    lowest: (f64, f64),
    driver: &'w mut Driver<'d>,
}

impl Profile<'_> {
    /// `reach` is a guess at the distance to either end. `None` if interrupted.
    pub fn limits(
        &self,
        fitter: &mut dyn Fitter,
        subject: Subject,
        reach: f64,
        driver: &mut Driver,
    ) -> Option<Limits> {
        let (needed, estimate) = match subject {
            Subject::Parameter(i) => (vec![i], self.values[i]),
            Subject::Quantity(quantity) => (quantity.places.clone(), quantity.value(self.values)),
        };
        let (ranges, mut limits): (Vec<_>, _) = (
            fitter.variables().iter().map(|variable| (variable.low, variable.high)).collect(),
            None,
        );
        fitter.probe(self.values, self.tuning, &needed, &mut |residuals, places| {
            let ranges = places.iter().map(|&place| ranges[place]).collect();
            let mut walk = Walk {
                profile: self,
                residuals,
                places,
                ranges,
                subject,
                estimate,
                reach,
                lowest: (0.0, estimate),
                driver,
            };
            limits = walk
                .end(-1.0)
                .and_then(|low| Some(Limits { ends: [low, walk.end(1.0)?], lowest: walk.lowest }));
        });
        limits
    }
}

impl Walk<'_, '_> {
    /// The place of a pinned parameter in a point.
    fn pinned(&self) -> Option<usize> {
        self.places
            .iter()
            .position(|&place| matches!(self.subject, Subject::Parameter(i) if i == place))
    }

    /// An end that was only approached is as a rule at zero.
    fn tidy(&self, end: f64) -> f64 {
        if end.abs() < 1e-8 * self.reach.min(self.estimate.abs()) { 0.0 } else { end }
    }

    fn end(&mut self, way: f64) -> Option<f64> {
        let point = self.places.iter().map(|&place| self.profile.values[place]).collect();
        let mut inside =
            Stand { distance: 0.0, value: self.estimate, height: 0.0, slope: f64::NAN, point };
        let (mut before, mut outside): (Option<Stand>, Option<Stand>) = (None, None);
        let bound = self.pinned().map_or(way * f64::INFINITY, |i| {
            if way < 0.0 { self.ranges[i].0 } else { self.ranges[i].1 }
        });
        let (room, mut distance) = ((bound - self.estimate).abs(), self.reach);
        for _ in 0..300 {
            if inside.distance >= room {
                return Some(bound);
            }
            if inside.distance > FURTHEST * self.reach.max(self.estimate.abs()) {
                return Some(way * f64::INFINITY);
            }
            // Many a model breaks down at zero and recovers beyond, so that is no place to leap over.
            let to_zero = -way * self.estimate;
            if inside.distance < 0.999 * to_zero {
                distance = distance.min(0.9 * to_zero + 0.1 * inside.distance);
            }
            let stand = self.stand(way, distance.min(room), &inside, before.as_ref())?;
            if (stand.height - 1.0).abs() < 1e-4 && stand.slope * stand.distance > 1e-2 {
                return Some(stand.value + way * (1.0 - stand.height) / stand.slope);
            }
            let aim = stand.distance + (1.0 - stand.height) / stand.slope;
            if stand.height < 1.0 {
                if way * (stand.value - self.estimate) < 0.5 * stand.distance {
                    // The quantity cannot be pulled any further.
                    return Some(self.tidy(way * (way * stand.value).max(way * inside.value)));
                }
                outside = outside.filter(|outside| outside.distance > stand.distance);
                before = Some(std::mem::replace(&mut inside, stand));
            } else if stand.distance - inside.distance <= 1e-9 * stand.distance {
                // A jump, or the edge of where the model is defined.
                return Some(self.tidy(inside.value));
            } else {
                outside = Some(stand);
            }
            let furthest = (2.5 * inside.distance).max(self.reach);
            distance = match &outside {
                None if aim > inside.distance => aim.min(furthest),
                None => furthest,
                // Seen from close by, what looked like the far side may have been only a poor fit.
                Some(outside) if outside.distance - inside.distance <= 1e-9 * outside.distance => {
                    outside.distance
                }
                Some(outside)
                    if inside.distance < aim
                        && aim < outside.distance
                        && (aim - distance).abs() > 1e-4 * (outside.distance - inside.distance) =>
                {
                    aim
                }
                Some(outside) => (inside.distance + outside.distance) / 2.0,
            };
        }
        Some(inside.value)
    }

    /// Fits from where the path through the last two stands leads, or else from the last.
    fn stand(
        &mut self,
        way: f64,
        distance: f64,
        last: &Stand,
        before: Option<&Stand>,
    ) -> Option<Stand> {
        if let Some(before) = before {
            let ahead = (distance - last.distance) / (last.distance - before.distance);
            let guess: Few =
                last.point.iter().zip(&before.point).map(|(b, a)| b + ahead * (b - a)).collect();
            let stand = self.fit(way, distance, &guess)?;
            if stand.height < 1.01 {
                return Some(stand);
            }
            let other = self.fit(way, distance, &last.point)?;
            return Some(if stand.height <= other.height { stand } else { other });
        }
        self.fit(way, distance, &last.point)
    }

    fn fit(&mut self, way: f64, distance: f64, start: &[f64]) -> Option<Stand> {
        let (target, rise, pinned) =
            (self.estimate + way * distance, self.profile.rise, self.pinned());
        let range = |(i, &(low, high)): (usize, &(f64, f64))| {
            if pinned == Some(i) {
                (target.clamp(low, high), target.clamp(low, high))
            } else {
                (low, high)
            }
        };
        let bounds = Bounds::new(self.ranges.iter().enumerate().map(range));
        let quantity =
            if let Subject::Quantity(quantity) = self.subject { Some(quantity) } else { None };
        let (values, stiffness) = (self.profile.values.to_vec(), 30.0 * rise.sqrt() / distance);
        let mut pulled = Pulled {
            residuals: self.residuals,
            places: self.places,
            values,
            quantity,
            target,
            stiffness,
        };
        let mut solver = LevenbergMarquardt::new(&mut pulled, start, &bounds);
        // The loss is second order in the error that is left.
        solver.slack = 100.0;
        if self.driver.run_for(&mut solver, 200) == Stop::Interrupted
            || self.driver.tick(f64::NAN).is_break()
        {
            return None;
        }
        let (point, mut factor) = solver.finish();
        pulled.residuals.factor(&point, &mut factor);
        let value = quantity.map_or(target, |quantity| quantity.value(pulled.values_at(&point)));
        let steepness = match pinned {
            Some(i) => {
                let mut gradient = Few::from_elem(0.0, point.len());
                factor.gradient(&mut gradient);
                gradient[i]
            }
            None => 2.0 * stiffness * (stiffness * (target - value)),
        };
        let change = factor.rss - self.profile.loss + 0.0 * value;
        if change < self.lowest.0 {
            self.lowest = (change, value);
        }
        let height = if change < 0.0 { 0.0 } else { (change / rise).sqrt() };
        Some(Stand {
            distance,
            value,
            height,
            slope: way * steepness / (2.0 * height * rise),
            point,
        })
    }
}

/// A loss with one more residual, which pulls any quantity towards a target.
struct Pulled<'p> {
    residuals: &'p mut dyn Residuals,
    places: &'p [usize],
    values: Vec<f64>,
    quantity: Option<&'p Quantity>,
    target: f64,
    stiffness: f64,
}

impl Pulled<'_> {
    fn values_at(&mut self, point: &[f64]) -> &[f64] {
        self.places.iter().zip(point).for_each(|(&place, &value)| self.values[place] = value);
        &self.values
    }
}

impl Residuals for Pulled<'_> {
    fn factor(&mut self, point: &[f64], factor: &mut Factor) {
        self.residuals.factor(point, factor);
        let Some(quantity) = self.quantity.filter(|_| !factor.rss.is_nan()) else { return };
        let ((value, slopes), mut row) =
            (quantity.at(self.values_at(point)), Few::from_elem(0.0, point.len() + 1));
        for (place, slope) in slopes {
            if let Some(i) = self.places.iter().position(|&known| known == place) {
                row[i] += self.stiffness * slope;
            }
        }
        row[point.len()] = self.stiffness * (value - self.target);
        let loss = factor.rss + row[point.len()].powi(2);
        factor.add_row(&mut row);
        factor.measure();
        factor.rss = loss + 0.0 * factor.rss;
    }

    fn count(&self) -> usize {
        self.residuals.count()
    }

    fn magnitude(&self) -> f64 {
        self.residuals.magnitude()
    }
}
