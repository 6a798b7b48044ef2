//! What may be asked of a fit once it has converged: derived quantities, and better intervals.

mod bootstrap;
mod derived;
pub(super) mod profile;

pub use self::bootstrap::Bootstrap;
pub use self::derived::Derived;
use self::derived::Quantity;
use self::profile::{Profile, Subject};
use super::fitter::Fitter;
use super::input::Input;
use super::{Family, Fit};
use crate::error::{Result, refuse};
use crate::report::text::number;
use crate::solve::Driver;
use crate::statistics::{LEVEL, check_level};
use crate::{Named, Options, Status};

/// The most values that a bootstrap may hold: its refits times the quantities in each.
const MOST_REFITTED: usize = 100_000_000;

#[derive(Clone, Default)]
pub struct Asked<'a> {
    pub level: Option<f64>,
    pub derive: Vec<&'a str>,
    pub profile: bool,
    pub bootstrap: Option<usize>,
}

/// What was asked, checked before any fitting.
pub struct Plan {
    pub level: f64,
    quantities: Vec<Quantity>,
    profile: bool,
    bootstrap: Option<usize>,
}

impl Plan {
    #[inline]
    pub fn new(asked: &Asked, input: &Input) -> Result<Plan> {
        let Asked { level, ref derive, profile, bootstrap } = *asked;
        let level = level.map_or(Ok(LEVEL), check_level)?;
        let quantities = if derive.is_empty() {
            Vec::new()
        } else {
            derived::read(derive, input.names(), &input.model.formula)?
        };
        if let Some(refits) = bootstrap {
            let (least, most) = (
                (2.0 / (1.0 - level) - 1e-6).ceil() as usize,
                MOST_REFITTED / (input.names().len() + quantities.len()),
            );
            if !(least..=most).contains(&refits) {
                refuse!(
                    "at this level a bootstrap of this fit takes from {least} to {most} refits, not {refits}; 2000 is usual"
                );
            }
        }
        let needs = [
            (profile, "a profile"),
            (bootstrap.is_some(), "a bootstrap"),
            (input.noise.family == Family::Robust, "robust noise"),
        ];
        if let Some((_, what)) = needs.iter().find(|(wanted, _)| *wanted && input.rows.is_sample())
        {
            refuse!("{what} needs data that fit in memory");
        }
        Ok(Plan { level, quantities, profile, bootstrap })
    }

    pub fn is_empty(&self) -> bool {
        self.quantities.is_empty() && !self.profile && self.bootstrap.is_none()
    }

    /// Adds all that needs no rows.
    #[inline]
    pub fn derive(&self, fit: &mut Fit) {
        fit.level = self.level;
        if self.quantities.is_empty() || !fit.rss.is_finite() {
            return;
        }
        let estimate = |quantity: &Quantity| {
            let (value, slopes) = quantity.at(fit.params.values());
            let stderr = if value.is_finite() { fit.error_of(&slopes) } else { f64::NAN };
            Derived { value, stderr, ..Derived::default() }
        };
        let names = self.quantities.iter().map(|quantity| quantity.name.clone()).collect();
        fit.derived = Named::new(names, self.quantities.iter().map(estimate).collect());
        fit.set_derived_intervals();
    }

    #[inline]
    pub fn carry_out(&self, fitter: &mut dyn Fitter, fit: &mut Fit, options: &Options) {
        self.derive(fit);
        if (self.profile || self.bootstrap.is_some())
            && fit.status == Status::Converged
            && self.find_limits(fitter, fit, options).is_none()
        {
            fit.status = Status::Interrupted;
            fit.notes.push(
                "Interrupted after the fit had converged, but before its intervals were found."
                    .into(),
            );
        }
    }

    /// `None` if interrupted.
    fn find_limits(&self, fitter: &mut dyn Fitter, fit: &mut Fit, options: &Options) -> Option<()> {
        if !(fit.deviation > 0.0) {
            fit.notes.push("The residuals show no noise from which to find intervals.".into());
            return Some(());
        }
        if let Some(refits) = self.bootstrap {
            let bootstrap = bootstrap::run(fitter, fit, &self.quantities, refits, options)?;
            if bootstrap.failed > 0 {
                fit.notes.push(format!("{} of the {refits} refits did not converge. Each counts where it stopped, if it has a value there.", bootstrap.failed));
            }
            fit.bootstrap = Some(Box::new(bootstrap));
        }
        if self.profile {
            let intervals = self.profiles(fitter, fit, options)?;
            fit.profile = Some(fit.name_all(intervals));
        }
        fit.set_derived_intervals();
        Some(())
    }

    fn profiles(
        &self,
        fitter: &mut dyn Fitter,
        fit: &mut Fit,
        options: &Options,
    ) -> Option<Vec<[f64; 2]>> {
        let (values, factor) = (fit.params.values(), fit.coverage_factor(self.level));
        let profile =
            Profile { values, loss: fit.rss, tuning: fit.tuning, rise: fit.rise * factor * factor };
        let work = fitter.model().whole().work(fitter.rows().count);
        let mut driver = Driver::new(
            &Options { watcher: options.watcher, ..Options::default() },
            usize::MAX,
            work,
        );
        let parameters =
            (0..values.len()).map(|i| (Subject::Parameter(i), values[i], fit.stderr.values()[i]));
        let derived = self.quantities.iter().zip(fit.derived.values());
        let derived = derived.map(|(quantity, derived)| {
            (Subject::Quantity(quantity), derived.value, derived.stderr)
        });
        let (mut intervals, mut lowest) = (Vec::new(), (-1e-3 * profile.rise, None));
        for (place, (subject, value, error)) in parameters.chain(derived).enumerate() {
            if !value.is_finite()
                || matches!(subject, Subject::Parameter(i) if fitter.variables()[i].fixed)
            {
                intervals.push([f64::NAN; 2]);
                continue;
            }
            let reach = [factor * error, 0.1 * value.abs(), 1e-6]
                .into_iter()
                .find(|reach| reach.is_normal());
            let limits = profile.limits(fitter, subject, reach.unwrap_or(1.0), &mut driver)?;
            intervals.push(limits.ends);
            if limits.lowest.0 < lowest.0 {
                lowest = (limits.lowest.0, Some((place, limits.lowest.1)));
            }
        }
        if let (fall, Some((place, value))) = lowest {
            let name = fit
                .params
                .names()
                .iter()
                .chain(fit.derived.names().iter())
                .nth(place)
                .expect("it was profiled");
            let (loss, value) = (number(fit.rss + fall, 6), number(value, 6));
            fit.notes.push(format!("The profile met a better fit, with {} {loss} at {name} = {value}. Search, or start from there.", fit.noise.loss_name()));
        }
        Some(intervals)
    }
}
