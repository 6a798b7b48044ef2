//! What the last digits of a point can tell.

use super::ray::Lookout;
use super::{Finding, Survey};
use crate::linalg::norm;
use crate::solve::Stop;

impl Survey<'_> {
    /// Tries zero for the variables that have all but vanished and, if `round`, round numbers for
    /// the rest. Steps only approach a minimum or a pole that lies exactly there.
    pub fn tidied(&mut self, round: bool) -> Option<Finding> {
        let Lookout { objective, bounds, here, trial, .. } = &mut self.lookout;
        for (vanished, round) in [(1e-6, round), (1e-14, false)] {
            let tidy = |i: usize| match here.point[i] {
                x if x.abs() < vanished * self.past.sizes[i] => 0f64.copysign(x),
                x if round => format!("{x:.11e}").parse().unwrap_or(x),
                x => x,
            };
            trial.point.iter_mut().enumerate().for_each(|(i, x)| *x = tidy(i));
            if trial.point == here.point {
                return None;
            }
            trial.evaluate(*objective, bounds);
            if trial.value == f64::NEG_INFINITY {
                return Some(Finding::End(Stop::falling(here, &trial.point)));
            }
            let no_steeper = round || !(norm(&trial.gradient) > norm(&here.gradient));
            if trial.value < here.value || (trial.value == here.value && no_steeper) {
                return Some(Finding::Lower(trial.clone()));
            }
        }
        None
    }

    /// Beside a pole, the last two digits of a variable are worth as much as the whole way there.
    pub fn pole(&self) -> Option<Stop> {
        let here = self.lookout.here;
        let worth = |i: usize| (1e-14 * here.point[i] * here.gradient[i]).abs();
        let variable = (0..here.point.len()).max_by(|&i, &j| worth(i).total_cmp(&worth(j)))?;
        let fall = self.past.first_value - here.value;
        let steep = here.gradient[variable].abs() > 1e9 * self.past.first_slope;
        let pole = steep && fall > 0.0 && here.is_defined() && worth(variable) > 0.1 * fall;
        pole.then(|| Stop::Unbounded { variable, towards: here.point[variable] })
    }

    /// Raises the noise to what is seen when the last digits of the point change. Returns false
    /// if the value or its slope ceases to exist so close by.
    pub fn listen(&mut self) -> bool {
        let here = self.lookout.here;
        let mut random = fastrand::Rng::with_seed(1);
        let mut direction = here.point.clone();
        let mut smooth = here.is_defined();
        for distance in [4e-16, -1e-15, 1e-14, -1e-14] {
            if distance > 0.0 {
                direction.iter_mut().for_each(|way| *way *= f64::from(random.i8(..) | 1).signum());
            }
            let spot = self.lookout.visit(&direction, distance);
            smooth &= spot.value.is_finite();
            let moves =
                spot.point.iter().zip(&here.point).zip(spot.gradient.iter().zip(&here.gradient));
            let sloped: f64 =
                moves.map(|((to, from), (a, b))| (to - from).abs() * a.abs().max(b.abs())).sum();
            let unexplained = (spot.value - here.value).abs() - sloped;
            // More than this is a jump.
            if unexplained < 1e-9 * (1.0 + here.value.abs()) {
                self.lookout.noise = self.lookout.noise.max(8.0 * unexplained);
            }
        }
        smooth
    }
}
