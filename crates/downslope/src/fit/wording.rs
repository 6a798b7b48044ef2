//! A fit's report as text.

use std::cmp::Reverse;
use std::fmt;

use super::{Curve, Family, Fit, Noise};
use crate::report::text::{count, list, number, rounded_to, table};
use crate::{Method, Status};

/// The lines that start a report: what was read, and as what.
pub fn introduce(
    f: &mut fmt::Formatter<'_>,
    noise: &Noise,
    curve: &Curve,
    rows: usize,
) -> fmt::Result {
    let keys =
        curve.keys.iter().filter(|key| !curve.used.contains(key)).map(|&key| &*curve.header[key]);
    writeln!(f, "Columns: {} ({})", list(curve.columns().chain(keys)), count(rows, "row"))?;
    writeln!(f, "Parameters: {}", list(curve.parameters.iter()))?;
    noise.describe().iter().try_for_each(|noise| writeln!(f, "Noise: {noise}"))
}

/// An interval, rounded as its estimate is.
pub fn span([low, high]: [f64; 2], value: f64, error: f64) -> String {
    // An end that is far closer or further than the error suggests gets digits of its own.
    let round = |end: f64| match error.min(high - low) {
        error
            if (end - value).abs() < 100.0 * error
                && (error < end.abs() || low < 0.0 && high > 0.0) =>
        {
            rounded_to(end, error)
        }
        error if error.is_finite() && end.abs() > 100.0 * (end - value).abs() => {
            rounded_to(end, (end - value).abs())
        }
        _ => number(end, 3),
    };
    match (low.is_finite(), high.is_finite()) {
        _ if low.is_nan() || high.is_nan() => String::new(),
        (true, true) => format!("{} to {}", round(low), round(high)),
        (true, false) => format!("above {}", round(low)),
        (false, true) => format!("below {}", round(high)),
        (false, false) => "no limit".into(),
    }
}

impl Fit {
    fn write_parameters(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (intervals, percent) = (self.intervals(), number(100.0 * self.level, 10));
        let mut columns = vec![(
            if self.limits().is_some() { self.interval_method() } else { "interval" },
            &intervals,
        )];
        columns.extend(
            self.profile
                .as_ref()
                .and(self.bootstrap.as_ref())
                .map(|both| ("bootstrap", &both.intervals)),
        );
        let titles = columns.iter().map(|(title, _)| format!("{percent}% {title}"));
        let mut rows =
            vec![["", "value", "std error"].map(String::from).into_iter().chain(titles).collect()];
        for (place, (name, (value, error))) in
            intervals.names().iter().zip(self.estimates()).enumerate()
        {
            if place == self.params.values().len() {
                rows.push(vec!["Derived:".into()]);
            }
            let mut row = match () {
                () if error.is_finite() => {
                    vec![name.clone(), rounded_to(value, error), rounded_to(error, error)]
                }
                () if self.fixed.contains(name) => {
                    vec![name.clone(), number(value, 15), "fixed".into()]
                }
                () => vec![name.clone(), number(value, 7), "none".into()],
            };
            row.extend(
                columns.iter().map(|(_, intervals)| span(intervals.values()[place], value, error)),
            );
            rows.push(row);
        }
        table(f, &rows)
    }

    /// The whole triangle for a few parameters, and only the strongest pairs for many.
    fn write_correlations(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.params.names();
        let at = |i: usize, j: usize| self.correlation_of(i, j);
        let show = |value: f64| {
            if (0.995..0.99995).contains(&value.abs()) {
                format!("{value:.4}")
            } else {
                format!("{value:.2}")
            }
        };
        let mut shown = self.correlated();
        shown.retain(|&i| self.stderr.values()[i].is_finite());
        let mut rows = Vec::new();
        if shown.len() > 8 {
            let mut pairs: Vec<(usize, usize)> = shown
                .iter()
                .flat_map(|&i| shown.iter().filter(move |&&j| j > i).map(move |&j| (i, j)))
                .collect();
            pairs.sort_by_cached_key(|&(i, j)| Reverse(at(i, j).abs().to_bits()));
            rows.extend(
                pairs
                    .iter()
                    .take(8)
                    .map(|&(i, j)| vec![format!("{} and {}", names[i], names[j]), show(at(i, j))]),
            );
            writeln!(f, "\nStrongest correlations:")?;
        } else if let [earlier @ .., _] = &shown[..]
            && !earlier.is_empty()
        {
            rows.push(
                std::iter::once(String::new())
                    .chain(earlier.iter().map(|&j| names[j].clone()))
                    .collect(),
            );
            for (place, &i) in shown.iter().enumerate().skip(1) {
                rows.push(
                    std::iter::once(names[i].clone())
                        .chain(shown[..place].iter().map(|&j| show(at(i, j))))
                        .collect(),
                );
            }
            writeln!(f, "\nCorrelations:")?;
        }
        table(f, &rows)
    }

    fn write_quality(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (first, rest) = self.noise.loss_name().split_at(1);
        write!(f, "{}{rest}: {}", first.to_uppercase(), number(self.rss, 6))?;
        let scatter = match self.noise.family {
            _ if self.noise.is_known() => {
                format!("reduced {}", number(self.rss / self.dof as f64, 3))
            }
            Family::Relative => {
                format!("scatter {}% of the model", number(100.0 * self.deviation, 3))
            }
            _ => format!("residual deviation {}", number(self.deviation, 3)),
        };
        match self.dof {
            0 => writeln!(f, ", with no degrees of freedom"),
            dof => writeln!(f, " on {} of freedom ({scatter})", count(dof, "degree")),
        }?;
        // Two digits of what is left unexplained, so that a close fit does not read as exactly 1.
        let decimals = (1.0 - (1.0 - self.r_squared).log10().floor()).clamp(4.0, 12.0);
        if self.r_squared.is_finite() {
            writeln!(f, "R²: {:.*}", decimals as usize, self.r_squared)
        } else {
            Ok(())
        }
    }
}

impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        introduce(f, &self.noise, &self.curve, self.rows)?;
        writeln!(f)?;
        if let Some(trace) = &self.trace {
            writeln!(f, "{trace}")?;
        }
        if self.rss.is_finite() {
            self.write_parameters(f)?;
            self.write_correlations(f)?;
            writeln!(f)?;
            self.write_quality(f)?;
        }
        match self.status {
            // Any other method has put its ending into the first note.
            _ if self.method != Method::Lm => {}
            Status::Converged => writeln!(f, "Converged.")?,
            status => writeln!(f, "No answer: {}.", status.name().replace('_', " "))?,
        }
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
