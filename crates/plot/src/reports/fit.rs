//! The figure of `fit`: data and curve above the residuals, and the way the curve came there.

use downslope::fit::{Noise, Weighting};
use downslope::report::text::{count, rounded_to};
use downslope::{Fit, Fits, Result, Status, Table};

use super::history::{History, clock, loss_panel};
use super::{View, pairs, still, typeset};
use crate::axis::{Axis, Scale, numeral, typeset_number};
use crate::figure::{Colour, Figure, Frame, Mark, Panel, Point, Shape};
use crate::sample::{Curve, Model};

/// More error bars than this would hide the data.
const MOST_BARS: usize = 500;
/// More dots than this stay still in an animation.
const MOST_MOVING: usize = 2000;
const MOST_GROUPS: usize = 8;

impl Figure {
    /// `table` is the one that was fitted. A model of several columns is drawn as observed against
    /// fitted values. If the fit has a sketch or a trace, the curve settles beside the loss.
    pub fn of_fit(fit: &Fit, table: &Table, view: &View) -> Result<Figure> {
        view.check()?;
        let model = Model::new(&fit.curve, &fit.noise, None, table)?;
        let columns = model.rows.columns.iter().map(|column| &**column).collect();
        let series = Series {
            model: &model,
            noise: &fit.noise,
            columns,
            colours: [Colour::Blue, Colour::Red],
        };
        let [data, residuals] = series.dots(fit.params.values());
        let mut panels = series.panels([data.label("data")].into(), [residuals].into(), view);
        let caption = format!("{}{}", estimates(fit), off_log_axes(&panels[0]));
        let curve = |params: &[f64]| series.curve(params, &panels[0].x).label(series.curve_label());
        let (title, last) = (typeset(&fit.curve.formula), curve(fit.params.values()));
        if fit.steps().first().is_none_or(|step| step.point.is_empty()) {
            panels[0].marks.push(last);
            return Ok(still(title, caption, (panels.into(), [720.0, 540.0])));
        }

        let history = [History::new(fit.steps(), 0)];
        let label = fit.noise.loss_name();
        let (loss, [history]) = (loss_panel(label, &history).at([0.62, 0.0, 1.0, 1.0]), &history);
        // Against fitted values it is the dots that move, and not the line.
        let moving =
            [model.predictor.is_none(), true].map(|moves| moves && model.rows.len() <= MOST_MOVING);
        let frame = |iteration: usize| {
            let (step, is_last) = (history.at(iteration), iteration == history.last().iteration);
            let params = if is_last { fit.params.values() } else { &step.point };
            let mut marks =
                vec![vec![curve(params)], Vec::new(), history.loss(iteration, &loss).into()];
            for (panel, dots) in
                moving[1].then(|| series.dots(params)).into_iter().flatten().enumerate()
            {
                marks[panel].extend(moving[panel].then_some(dots));
            }
            let state = pairs(fit.params.names().iter().map(String::as_str).zip(params));
            Frame {
                caption: format!("Step {iteration}:  {}", if is_last { &caption } else { &state }),
                marks,
            }
        };
        let frames = clock(history.last().iteration).into_iter().map(frame).collect();
        for (panel, moves) in panels.iter_mut().zip(moving) {
            panel.marks.retain(|mark| !moves || mark.shape != Shape::Dots);
            panel.area[2] = 0.62;
        }
        Ok(Figure {
            title,
            size: [900.0, 500.0],
            panels: panels.into_iter().chain([loss]).collect(),
            frames,
        })
    }

    /// The first few groups of a fit by groups, each in a colour of its own.
    pub fn of_fits(fits: &Fits, table: &Table, view: &View) -> Result<Figure> {
        view.check()?;
        let model = Model::new(&fits.curve, &fits.noise, Some(&fits.by), table)?;
        let labels = model.rows.groups.as_ref();
        let shown = fits.groups.iter().take(MOST_GROUPS).map(|name| {
            let group =
                labels.and_then(|labels| labels.names.iter().position(|known| known == name));
            let of_row = labels.into_iter().flat_map(|labels| &labels.of_row).zip(0..);
            let rows: Vec<usize> =
                of_row.filter(|(of, _)| Some(**of as usize) == group).map(|(_, row)| row).collect();
            model
                .rows
                .columns
                .iter()
                .map(|column| rows.iter().map(|&row| column[row]).collect())
                .collect()
        });
        let shown: Vec<Vec<Vec<f64>>> = shown.collect();
        let series = |group: usize| {
            let columns = shown.get(group).into_iter().flatten().map(Vec::as_slice).collect();
            Series { model: &model, noise: &fits.noise, columns, colours: [Colour::nth(group); 2] }
        };
        let params =
            |group: usize| fits.params.values().iter().map(|all| all[group]).collect::<Vec<_>>();
        let (data, residuals) = (0..shown.len())
            .map(|group| {
                let [data, residuals] = series(group).dots(&params(group));
                let failed = if fits.status[group] == Status::Converged { "" } else { " (no fit)" };
                (data.label(format!("{} {}{failed}", fits.by, fits.groups[group])), residuals)
            })
            .unzip();
        let mut panels = series(0).panels(data, residuals, view);
        let mut caption = match fits.groups.len() {
            all if all > MOST_GROUPS => format!("The first {MOST_GROUPS} of {all} groups"),
            all => count(all, "group"),
        };
        caption += &off_log_axes(&panels[0]);
        for group in 0..shown.len() {
            let curve = series(group).curve(&params(group), &panels[0].x);
            panels[0].marks.push(curve);
        }
        Ok(still(typeset(&fits.curve.formula), caption, (panels.into(), [720.0, 560.0])))
    }
}

/// "a = 3.03 ± 0.08,  k = 2".
fn estimates(fit: &Fit) -> String {
    let each =
        fit.params.iter().zip(fit.stderr.values()).take(30).map(|((name, &value), &error)| {
            let round = |number: f64| typeset_number(&rounded_to(number, error));
            match error > 1e-9 * value.abs() && error.is_finite() {
                true => format!("{name} = {} ± {}", round(value), round(error)),
                false => format!("{name} = {}", numeral(value, 6)),
            }
        });
    let doubt = (fit.status != Status::Converged).then(|| "not converged".into());
    doubt.into_iter().chain(each).collect::<Vec<_>>().join(",  ")
}

/// Owns up to the rows that a log axis has no place for.
fn off_log_axes(panel: &Panel) -> String {
    let logs = [&panel.x, &panel.y].map(|axis| axis.scale == Scale::Log);
    let dots =
        panel.marks.iter().filter(|mark| mark.shape == Shape::Dots).flat_map(|mark| &mark.points);
    match dots.filter(|point| (0..2).any(|k| logs[k] && point[k] <= 0.0)).count() {
        0 => String::new(),
        rows => format!(",  {} at or below zero not shown", count(rows, "row")),
    }
}

/// The rows that share one set of parameters.
struct Series<'a> {
    model: &'a Model<'a>,
    noise: &'a Noise,
    columns: Vec<&'a [f64]>,
    /// Of the dots, and of the curve.
    colours: [Colour; 2],
}

impl Series<'_> {
    /// The data and the residuals.
    fn dots(&self, params: &[f64]) -> [Mark; 2] {
        let (observed, fitted) =
            (self.model.observed(params, &self.columns), self.model.fitted(params, &self.columns));
        let xs =
            self.model.predictor.as_ref().map_or(&fitted[..], |(column, _)| self.columns[*column]);
        let noise = self.columns.last().copied().unwrap_or_default();
        let residual = |row: usize| match self.noise.weighting {
            Weighting::Equal => observed[row] - fitted[row],
            Weighting::Sigma(_) => (observed[row] - fitted[row]) / noise[row],
            Weighting::Weights(_) => (observed[row] - fitted[row]) * noise[row].sqrt(),
        };
        let dots = |y: &dyn Fn(usize) -> f64| {
            Mark::new(
                Shape::Dots,
                self.colours[0],
                xs.iter().zip(0..).map(|(&x, row)| [x, y(row)]).collect(),
            )
        };
        let has_bars = matches!(self.noise.weighting, Weighting::Sigma(_)) && xs.len() <= MOST_BARS;
        let errors = if has_bars { noise.to_vec() } else { Vec::new() };
        [Mark { errors, ..dots(&|row| observed[row]) }, dots(&residual)]
    }

    fn curve(&self, params: &[f64], x: &Axis) -> Mark {
        match self.model.predictor {
            Some(_) => Mark::new(
                Shape::Line,
                self.colours[1],
                Curve::new(self.model.along(params), x).points,
            ),
            None => Mark::new(
                Shape::Dashes,
                Colour::Ink,
                x.spread(100).into_iter().map(|x| [x, x]).collect(),
            ),
        }
    }

    fn curve_label(&self) -> &'static str {
        if self.model.predictor.is_some() { "fit" } else { "perfect agreement" }
    }

    /// The two panels around some data and their residuals.
    fn panels(&self, data: Vec<Mark>, residuals: Vec<Mark>, view: &View) -> [Panel; 2] {
        fn points(marks: &[Mark]) -> impl Iterator<Item = &Point> {
            marks.iter().flat_map(|mark| &mark.points)
        }
        let Model { predictor, response, .. } = self.model;
        let label =
            predictor.as_ref().map_or(format!("fitted {response}"), |(_, name)| name.clone());
        let x = Axis::over(&label, view.across(), points(&data).map(|point| point[0]))
            .padded(0.025)
            .or(view.x);
        let in_view = |point: &&Point| (x.range[0]..=x.range[1]).contains(&point[0]);
        let bars: Vec<Point> = data.iter().flat_map(Mark::bars).flatten().collect();
        let y = view
            .upright(response, points(&data).chain(&bars).filter(in_view).map(|point| point[1]));
        let label = match self.noise.weighting {
            Weighting::Equal => "residual",
            Weighting::Sigma(_) => "residual / σ",
            Weighting::Weights(_) => "residual × √weight",
        };
        let sizes = points(&residuals).filter(in_view).map(|point| point[1].abs());
        let reach = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
        let around_zero = Axis::over(label, Scale::Linear, [-reach, reach]).padded(0.08);
        let zero = Mark::new(Shape::Rule, Colour::Ink, x.range.map(|x| [x, 0.0]).into());
        let lower =
            Panel::new(x.clone(), around_zero, residuals.into_iter().chain([zero]).collect());
        let upper = Panel::new(Axis { label: String::new(), ..x }, y, data);
        [upper.at([0.0, 0.0, 1.0, 0.64]), lower.at([0.0, 0.64, 1.0, 1.0])]
    }
}
