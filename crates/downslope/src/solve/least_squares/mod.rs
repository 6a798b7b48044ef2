//! Levenberg-Marquardt as a trust-region method (Moré, 1978), with bounds by an active set.

mod factor;
pub(crate) mod normal;

use std::ops::ControlFlow::{self, Break, Continue};

use smallvec::smallvec;

pub(crate) use factor::DEPENDENT;
pub use factor::Factor;

use self::normal::Few;
use super::{Bounds, Stepper, Stop, Test, Tolerances};
use crate::linalg::{dot, norm};

/// A sum of squares. The solver sees only its [`Factor`], and not where the rows are.
pub trait Residuals {
    fn factor(&mut self, point: &[f64], factor: &mut Factor);

    /// The number of residuals.
    fn count(&self) -> usize;

    /// The length of whatever the residuals are small differences of, beyond the part that the
    /// parameters account for. It sets the level of rounding error.
    fn magnitude(&self) -> f64;
}

pub struct LevenbergMarquardt<'a, R: ?Sized> {
    residuals: &'a mut R,
    bounds: &'a Bounds,
    pub tolerances: Tolerances,
    /// Loosens the method's own test of convergence by this factor.
    pub slack: f64,
    here: Place,
    trial: Place,
    gradient: Few,
    step: Few,
    held: Few<bool>,
    /// The greatest length that each column has had, which frees the region of units.
    scales: Few,
    radius: f64,
    damping: f64,
    /// What the last step promised, if it was a whole Gauss-Newton step.
    earlier_fall: f64,
    finished: Option<Test>,
    spare: Factor,
    row: Vec<f64>,
}

struct Place {
    point: Few,
    factor: Factor,
}

impl<'a, R: Residuals + ?Sized> LevenbergMarquardt<'a, R> {
    pub fn new(residuals: &'a mut R, start: &[f64], bounds: &'a Bounds) -> Self {
        let size = start.len();
        let [mut here, trial] =
            [0; 2].map(|_| Place { point: Few::from_slice(start), factor: Factor::new(size) });
        bounds.project(&mut here.point);
        residuals.factor(&here.point, &mut here.factor);
        let mut gradient = smallvec![0.0; size];
        here.factor.gradient(&mut gradient);
        let scales = here.factor.norms.clone();
        let reach = scaled_length(&scales, &here.point);
        LevenbergMarquardt {
            radius: if reach > 0.0 { 100.0 * reach } else { f64::INFINITY },
            residuals,
            bounds,
            tolerances: Tolerances::default(),
            slack: 1.0,
            here,
            trial,
            gradient,
            step: smallvec![0.0; size],
            held: smallvec![false; size],
            scales,
            damping: 0.0,
            earlier_fall: f64::NAN,
            finished: None,
            spare: Factor::default(),
            row: Vec::new(),
        }
    }

    /// The point reached, and the problem's factor there.
    pub fn finish(self) -> (Vec<f64>, Factor) {
        (self.here.point.to_vec(), self.here.factor)
    }

    /// The length of the rounding error in the residuals.
    fn rounding(&self) -> f64 {
        let effects =
            self.here.point.iter().zip(&self.here.factor.norms).map(|(x, norm)| (x * norm).abs());
        f64::EPSILON * (effects.sum::<f64>() + self.residuals.magnitude())
    }

    /// Holds each parameter that the step would take out of the box. Says whether there was one.
    fn hold_leavers(&mut self) -> bool {
        let mut any = false;
        for i in (0..self.step.len()).filter(|_| !self.bounds.is_none()) {
            if !self.held[i] && self.bounds.room(i, self.here.point[i], self.step[i]) <= 0.0 {
                (self.held[i], any) = (true, true);
            }
        }
        any
    }

    /// Sets the undamped step, and returns the fall that it promises.
    fn gauss_newton(&mut self) -> f64 {
        let Place { point, factor } = &self.here;
        let mut plain = true;
        for (i, held) in self.held.iter_mut().enumerate() {
            *held = self.bounds.holds(i, point[i], self.gradient[i]);
            plain &= !*held && !factor.is_dependent(i);
        }
        let mut fall = if plain { factor.solve(&mut self.step) } else { 0.0 };
        while !std::mem::replace(&mut plain, true) || self.hold_leavers() {
            self.spare.copy_from(&self.here.factor);
            self.spare.hold_all(&self.held);
            fall = self.spare.solve(&mut self.step);
        }
        fall
    }

    /// Sets the step with the present damping, and returns its scaled length.
    fn damped_step(&mut self) -> f64 {
        loop {
            self.spare.copy_from(&self.here.factor);
            for i in 0..self.step.len() {
                if self.held[i] || self.scales[i] == 0.0 {
                    self.spare.hold(i);
                }
            }
            for i in (0..self.step.len()).filter(|&i| !self.held[i]) {
                self.spare.damp(i, self.damping.sqrt() * self.scales[i], &mut self.row);
            }
            self.spare.solve(&mut self.step);
            if !self.hold_leavers() {
                return scaled_length(&self.scales, &self.step);
            }
        }
    }

    /// Finds the damping that brings the step to the region's edge, by Hebden's iteration.
    fn fit_to_region(&mut self) {
        let slopes = self.gradient.iter().zip(&self.scales).filter(|(_, scale)| **scale > 0.0);
        let steepest = slopes.map(|(slope, scale)| (slope / scale).powi(2)).sum::<f64>().sqrt();
        let (mut low, mut high) = (0.0, 0.5 * steepest / self.radius);
        for _ in 0..12 {
            if !(low < self.damping && self.damping < high) {
                self.damping = (low * high).sqrt().max(1e-3 * high);
            }
            let length = self.damped_step();
            if !((length - self.radius).abs() > 0.1 * self.radius) || length == 0.0 {
                return;
            }
            *(if length > self.radius { &mut low } else { &mut high }) = self.damping;
            self.row.clear();
            self.row.extend(
                self.scales
                    .iter()
                    .zip(&self.step)
                    .map(|(scale, step)| scale * (scale * step / length)),
            );
            for i in 0..self.row.len() {
                let row = self.spare.row(i);
                let solved = if row[i] == 0.0 { 0.0 } else { self.row[i] / row[i] };
                self.row[i] = solved;
                crate::linalg::add_scaled(&mut self.row[i + 1..], -solved, &row[i + 1..]);
            }
            self.damping += (length - self.radius) / self.radius / dot(&self.row, &self.row);
        }
    }

    /// Sets the trial point, cutting the step short at the first bound. Says whether it is whole.
    fn aim(&mut self) -> bool {
        let (from, step) = (&self.here.point, &mut self.step);
        let room = |i: usize| self.bounds.room(i, from[i], step[i]);
        let cut = (0..step.len())
            .filter(|_| !self.bounds.is_none())
            .map(|i| (room(i), i))
            .filter(|&(room, _)| room < 1.0);
        let cut = cut.min_by(|a, b| a.0.total_cmp(&b.0));
        if let Some((share, _)) = cut {
            step.iter_mut().for_each(|step| *step *= share);
        }
        for (i, to) in self.trial.point.iter_mut().enumerate() {
            // Projection lands the parameter that meets its bound exactly on it.
            *to = if cut.is_some_and(|(_, first)| first == i) {
                f64::MAX.copysign(step[i])
            } else {
                from[i] + step[i]
            };
        }
        self.bounds.project(&mut self.trial.point);
        cut.is_none()
    }

    fn accept(&mut self) {
        std::mem::swap(&mut self.here, &mut self.trial);
        self.here.factor.gradient(&mut self.gradient);
        for (scale, &norm) in self.scales.iter_mut().zip(&self.here.factor.norms) {
            *scale = scale.max(norm);
        }
        if self.tolerances.any() {
            let change = self.trial.factor.rss - self.here.factor.rss;
            self.finished = self.tolerances.passed(norm(&self.gradient), norm(&self.step), change);
        }
    }

    /// The largest cosine between the residuals and a free parameter's column.
    fn cosine(&self, gradient: &[f64]) -> f64 {
        let free = (0..gradient.len()).filter(|&i| !self.held[i] && self.scales[i] > 0.0);
        free.map(|i| (gradient[i] / self.scales[i]).abs()).fold(0.0, f64::max)
            / (2.0 * self.here.factor.rss.sqrt())
    }

    /// Where the sum of squares cannot tell two points apart, the slopes still can.
    fn trial_is_flatter(&mut self) -> bool {
        self.row.resize(self.step.len(), 0.0);
        self.trial.factor.gradient(&mut self.row);
        self.cosine(&self.row) < self.cosine(&self.gradient)
    }

    /// Tries ever shorter steps, starting with the Gauss-Newton one, until one helps.
    fn descend(&mut self, fall: f64, rounding: f64) -> ControlFlow<Stop> {
        let rss = self.here.factor.rss;
        let blur = 8.0 * f64::EPSILON * rss
            + 2.0 * rounding * (rss / self.residuals.count() as f64).sqrt()
            + rounding.powi(2);
        let mut damped = !(scaled_length(&self.scales, &self.step) <= 1.1 * self.radius);
        let mut rejected = false;
        loop {
            if damped {
                self.fit_to_region();
            }
            let length = scaled_length(&self.scales, &self.step);
            let whole = self.aim();
            let promised =
                if whole && !damped { fall } else { self.here.factor.promise(&self.step) };
            self.residuals.factor(&self.trial.point, &mut self.trial.factor);
            let gained = rss - self.trial.factor.rss;
            let unclear = !(promised > 4.0 * blur);
            let helps = match unclear {
                true => {
                    gained > -4.0 * blur
                        && (!whole || gained > 4.0 * blur || self.trial_is_flatter())
                }
                false => gained > 1e-4 * promised,
            };
            if !helps || !unclear && gained < 0.25 * promised {
                let share = if gained > -rss {
                    0.5 * promised / (promised - 0.5 * gained.min(0.0))
                } else {
                    0.1
                };
                self.radius = share.max(0.1)
                    * self.radius.min(scaled_length(&self.scales, &self.step)).min(f64::MAX);
            } else if unclear || gained > 0.75 * promised || !damped {
                self.radius = if whole { 2.0 * length } else { self.radius };
            }
            if helps {
                self.earlier_fall = if whole && !damped { fall } else { f64::NAN };
                self.accept();
                return Continue(());
            }
            if unclear && (rejected || !damped) || !(self.radius > 0.0) {
                let level = fall <= 1e3 * blur || self.cosine(&self.gradient) <= 1e-6;
                return Break(if level { Stop::Converged(Test::Precision) } else { Stop::Stalled });
            }
            (damped, rejected) = (true, true);
        }
    }
}

fn scaled_length(scales: &[f64], step: &[f64]) -> f64 {
    scales.iter().zip(step).map(|(scale, step)| (scale * step).powi(2)).sum::<f64>().sqrt()
}

impl<R: Residuals + ?Sized> Stepper for LevenbergMarquardt<'_, R> {
    fn step(&mut self) -> ControlFlow<Stop> {
        let rss = self.here.factor.rss;
        if let Some(test) = self.finished {
            return Break(Stop::Converged(test));
        } else if !rss.is_finite() {
            return Break(Stop::Undefined);
        }
        let (fall, rounding) = (self.gauss_newton(), self.rounding());
        if fall == 0.0 {
            return Break(Stop::Converged(Test::Precision));
        }
        let variance = rss / self.residuals.count().saturating_sub(self.step.len()).max(1) as f64;
        let size = || {
            normal::relative_size(
                &self.step,
                &self.here.point,
                &self.here.factor.norms,
                variance.sqrt(),
            )
        };
        if normal::is_last(size, [fall, self.earlier_fall], variance, self.slack) && self.aim() {
            std::mem::swap(&mut self.here.point, &mut self.trial.point);
            (self.here.factor.rss, self.finished) = (rss - fall, Some(Test::Step));
            return Continue(());
        }
        if fall.sqrt() > rounding {
            return self.descend(fall, rounding);
        }
        // What is left is rounding error. One more step may still refine the last digits.
        self.aim();
        self.residuals.factor(&self.trial.point, &mut self.trial.factor);
        if !(self.trial.factor.rss.sqrt() <= rss.sqrt() + rounding.min(1e-7 * rss.sqrt())) {
            return Break(Stop::Converged(Test::Precision));
        }
        self.accept();
        self.finished = Some(Test::Precision);
        Continue(())
    }

    fn point(&self) -> &[f64] {
        &self.here.point
    }

    fn value(&self) -> f64 {
        self.here.factor.rss
    }

    fn gradient(&self) -> &[f64] {
        &self.gradient
    }
}
