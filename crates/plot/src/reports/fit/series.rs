//! The rows that share one set of parameters: their dots, their curve and its bands.

use std::borrow::Cow;

use downslope::fit::{Family, Weighting};
use downslope::report::text::number;
use downslope::{Fit, Table};

use super::scatter::Scatter;
use crate::axis::{Axis, Ticks};
use crate::figure::{Colour, Mark, Shape};
use crate::sample::{Across, Curve, Model};

/// More error bars than this would hide the data.
const MOST_BARS: usize = 500;
/// More dots than this would hide a curve of their own colour.
const CROWD: usize = 2000;
/// How far a group's dots, and its line, reach either side of its tick.
const DOTS_REACH: f64 = 0.22;
const LINE_REACH: f64 = 0.34;

pub struct Series<'a> {
    pub model: &'a Model<'a>,
    /// Its label in each of the model's keys.
    pub cell: &'a [String],
    pub params: Vec<f64>,
    /// Of the dots, and of the curve.
    pub colours: [Colour; 2],
    /// The standard deviation of a weighted residual.
    pub deviation: f64,
    /// Its place among the groups.
    nth: usize,
    columns: Vec<Cow<'a, [f64]>>,
    /// Places among its own rows.
    outliers: Vec<usize>,
}

impl<'a> Series<'a> {
    /// `outliers` are numbered as a report numbers them.
    pub fn new(
        model: &'a Model<'a>,
        (nth, cell): (usize, &'a [String]),
        params: Vec<f64>,
        deviation: f64,
        outliers: &[usize],
    ) -> Self {
        let (columns, outliers) = model.select(cell, outliers);
        let colours = match cell {
            [] => [Colour::Blue, Colour::Red],
            _ if columns[0].len() > CROWD => [Colour::nth(nth), Colour::Ink],
            _ => [Colour::nth(nth); 2],
        };
        let deviation = if deviation.is_normal() { deviation } else { 1.0 };
        Series { model, cell, params, colours, nth, deviation, columns, outliers }
    }

    /// "state treated", or "data" if there are no groups.
    pub fn name(&self) -> String {
        let pairs = self.model.keys.iter().zip(self.cell);
        let pairs: Vec<String> = pairs.map(|(key, label)| format!("{key} {label}")).collect();
        if pairs.is_empty() { "data".into() } else { pairs.join(", ") }
    }

    /// Whether residuals are in units of each row's noise. Plain least squares keeps the data's.
    pub fn is_scaled(&self) -> bool {
        *self.model.noise != Default::default()
    }

    /// The data and the residuals.
    pub fn scatters(&self, params: &[f64]) -> [Scatter; 2] {
        let (model, noise) = (self.model, self.model.noise);
        let columns: Vec<&[f64]> = self.columns.iter().map(|column| &**column).collect();
        let (observed, fitted) = (model.observed(params, &columns), model.fitted(params, &columns));
        let spread = |row: usize| (2 * row + 1) as f64 / fitted.len() as f64 - 1.0;
        let xs: Cow<[f64]> = match model.across {
            Across::Column(name) => columns[model.column(name)].into(),
            Across::Groups => {
                (0..fitted.len()).map(|row| self.nth as f64 + DOTS_REACH * spread(row)).collect()
            }
            Across::Fitted => fitted[..].into(),
        };
        let weights = noise.weighting.column().map(|name| columns[model.column(name)]);
        let is_scaled = self.is_scaled();
        let residual = |row: usize| match observed[row] - fitted[row] {
            miss if !is_scaled || miss == 0.0 => miss,
            miss => {
                let factor = weights.map_or(1.0, |weights| noise.weighting.factor(weights[row]));
                miss * factor / (self.deviation * noise.variance(fitted[row]).sqrt())
            }
        };
        let dots = |y: &dyn Fn(usize) -> f64| {
            let points = xs.iter().zip(0..).map(|(&x, row)| [x, y(row)]);
            Mark::new(Shape::Dots, self.colours[0], points.collect())
        };
        let has_bars = matches!(noise.weighting, Weighting::Sigma(_)) && xs.len() <= MOST_BARS;
        let errors = weights.filter(|_| has_bars).unwrap_or_default().to_vec();
        let data = Mark { errors, ..dots(&|row| observed[row]) }.label(self.name());
        [data, dots(&residual)].map(|dots| Scatter::new(dots, &self.outliers))
    }

    /// The predictor's value at a place on the axis. NaN where this series has no line.
    fn predictor(&self, x: &Axis, place: f64) -> f64 {
        match x.ticks {
            Ticks::Groups(_) if (place - self.nth as f64).abs() > LINE_REACH => f64::NAN,
            Ticks::Zero { at, cut } if place < cut => {
                if place < (at * cut).sqrt() {
                    0.0
                } else {
                    f64::NAN
                }
            }
            _ => place,
        }
    }

    pub fn curve(&self, params: &[f64], x: &Axis) -> Mark {
        if *self.model.across == Across::Fitted {
            let diagonal = x.spread(100).into_iter().map(|x| [x, x]).collect();
            return Mark::new(Shape::Dashes, Colour::Ink, diagonal).label("perfect agreement");
        }
        let heights = |places: &[f64]| {
            let xs: Vec<f64> = places.iter().map(|&place| self.predictor(x, place)).collect();
            let ys = self.model.along(params, &xs).into_iter().zip(&xs);
            ys.map(|(y, x)| if x.is_nan() { f64::NAN } else { y }).collect()
        };
        let line = Mark::new(Shape::Line, self.colours[1], Curve::new(heights, x).points);
        if self.cell.is_empty() { line.label("fit") } else { line }
    }

    /// The confidence band about `curve`, and then the prediction band, where the fit has them.
    pub fn bands(&self, fit: &Fit, curve: &Mark, x: &Axis) -> Vec<Mark> {
        let has_errors = fit.stderr.values().iter().any(|error| error.is_finite());
        let name = match self.model.across {
            Across::Column(name) if has_errors => name,
            Across::Groups if has_errors => "",
            _ => return Vec::new(),
        };
        let xs: Vec<f64> = curve.points.iter().map(|point| self.predictor(x, point[0])).collect();
        let keys = self.model.keys.iter().zip(self.cell).filter(|(key, _)| **key != name);
        let points = keys.fold(Table::new().column(name, &xs[..]), |points, (key, label)| {
            points.labels(*key, xs.iter().map(|_| &**label).collect())
        });
        // A column that is both the predictor and an index has no values between its levels.
        let Ok(ends) = fit.bands(&points, None) else { return Vec::new() };
        let band = |(shape, kind): (Shape, &str)| {
            let [low, high] = ["low", "high"].map(|end| &ends[&*format!("{kind}_{end}")]);
            let rungs = curve.points.iter().zip(0..).flat_map(|(&[x, y], row)| {
                [low[row], high[row]].map(|end| [x, if y.is_finite() { end } else { f64::NAN }])
            });
            let label = format!("{}% {kind}", number(100.0 * fit.level, 10));
            Mark::new(shape, self.colours[1], rungs.collect()).label(label)
        };
        // A single outcome is 0 or 1, which no band can describe.
        let is_binary =
            fit.noise.family == Family::Binomial && fit.noise.weighting.column().is_none();
        let kinds = [(Shape::Band, "confidence"), (Shape::FaintBand, "prediction")];
        kinds.into_iter().take(if is_binary { 1 } else { 2 }).map(band).collect()
    }
}
