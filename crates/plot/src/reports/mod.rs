//! From a report to its figure.

mod derivative;
mod descent;
mod extrema;
mod fit;
mod history;

use downslope::{Report, Result, Table};
use serde::Deserialize;

use crate::axis::{Axis, Scale, numeral, raised};
use crate::figure::{Angle, Field, Figure, Frame, Mark, Panel};

impl Figure {
    /// The figure of any report. `table` is the data that it was made from, if any.
    pub fn of(report: &Report, table: Option<&Table>, view: &View) -> Result<Figure> {
        match (report, table) {
            (Report::Derivative(derivative), _) => Figure::of_derivative(derivative, view),
            (Report::Minimum(run), _) => Figure::of_descent(std::slice::from_ref(run), table, view),
            (Report::Fit(fit), Some(table)) => Figure::of_fit(fit, table, view),
            (Report::Fits(fits), Some(table)) => Figure::of_fits(fits, table, view),
            (Report::Global(best), _) => Figure::of_global(best, table, view),
            (Report::Extrema(extrema), _) => Figure::of_extrema(extrema, view),
            (_, None) => refuse!("a plot of a fit needs the table that was fitted"),
        }
    }
}

/// Choices about a figure. What is left out chooses itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct View {
    /// The range across the first panel.
    pub x: Option<[f64; 2]>,
    /// The range up the first panel, or of the second variable.
    pub y: Option<[f64; 2]>,
    pub log_x: bool,
    pub log_y: bool,
    /// Where a surface is seen from. Giving one adds a surface to a descent in two variables.
    pub angle: Option<Angle>,
}

impl View {
    /// Refuses what cannot be drawn.
    pub fn check(&self) -> Result<()> {
        for (name, range, log) in [("x", self.x, self.log_x), ("y", self.y, self.log_y)] {
            match range {
                Some([low, high]) if !(low < high && (high - low).is_finite()) => {
                    refuse!(
                        "the {name} range must rise from one finite number to another, not {low}:{high}"
                    )
                }
                Some([low, _]) if log && low <= 0.0 => {
                    refuse!("the {name} range of a log axis must start above zero, not at {low}")
                }
                _ => {}
            }
        }
        match self.angle {
            Some(Angle { azimuth, elevation })
                if !azimuth.is_finite() || !(0.0..=90.0).contains(&elevation) =>
            {
                refuse!(
                    "a surface is seen from 0 to 90 degrees above the horizon, not from {elevation}"
                )
            }
            _ => Ok(()),
        }
    }

    fn across(&self) -> Scale {
        Scale::log_if(self.log_x)
    }

    /// An upright axis over `values`, with a little room above and below.
    fn upright(&self, label: &str, values: impl IntoIterator<Item = f64>) -> Axis {
        Axis::over(label, Scale::log_if(self.log_y), values).padded(0.06).or(self.y)
    }

    /// The axes of a function of two variables, which are always linear.
    fn ground(&self, [x, y]: [Axis; 2]) -> Result<[Axis; 2]> {
        if self.log_x || self.log_y {
            refuse!("contours and surfaces have no log axes");
        }
        Ok([x.or(self.x), y.or(self.y)])
    }
}

/// Panels in their places, and the size that suits them.
type Layout = (Vec<Panel>, [f64; 2]);

const LEFT: [f64; 4] = [0.0, 0.0, 0.5, 1.0];
const RIGHT: [f64; 4] = [0.5, 0.0, 1.0, 1.0];

fn contours([x, y]: [Axis; 2], field: Field, marks: Vec<Mark>) -> Panel {
    Panel { field: Some(field), ..Panel::new(x, y, marks) }
}

/// The same panel as a surface. With no `angle` it is seen from where it, and a plane of these
/// slopes, best face the eye.
fn surface(panel: Panel, angle: Option<Angle>, slopes: [f64; 2]) -> Panel {
    let Some(Field { z, side, heights, .. }) = &panel.field else { return panel };
    let share = |node: usize| z.shares()(heights[node]).clamp(0.0, 1.0);
    let tilt = |along: usize, across: usize| {
        let rises = (0..*side).map(|k| share(k * across + (side - 1) * along) - share(k * across));
        rises.filter(|rise| rise.is_finite()).sum::<f64>() / *side as f64
    };
    let plane = [slopes[0] * panel.x.span() / z.span(), slopes[1] * panel.y.span() / z.span()];
    let facing = |azimuth: f64| {
        let (sin, cos) = azimuth.to_radians().sin_cos();
        let towards = |[dx, dy]: [f64; 2]| (dy * cos - dx * sin) / (1.0 + dx.hypot(dy));
        // The usual view wins unless another is clearly better.
        towards([tilt(1, *side), tilt(*side, 1)]).min(towards(plane)).min(0.0)
            - (azimuth - 32.0).abs() / 2e3
    };
    let best = [32.0, -32.0, 58.0, -58.0, 122.0, -122.0, 148.0, -148.0]
        .into_iter()
        .max_by(|&a, &b| facing(a).total_cmp(&facing(b)));
    let chosen = Angle { azimuth: best.unwrap_or(0.0), ..Angle::default() };
    Panel { angle: Some(angle.unwrap_or(chosen)), ..panel }
}

/// Panels in rows of up to three.
fn tiled(panels: Vec<Panel>) -> Layout {
    let columns = if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) };
    let rows = panels.len().div_ceil(columns);
    let place = |(k, panel): (usize, Panel)| {
        let [x, y, wide, high] = [k % columns, k / columns, columns, rows].map(|n| n as f64);
        panel.at([x / wide, y / high, (x + 1.0) / wide, (y + 1.0) / high])
    };
    (panels.into_iter().enumerate().map(place).collect(), [900.0, 80.0 + 250.0 * rows as f64])
}

/// A figure that does not move.
fn still(title: String, caption: String, (panels, size): Layout) -> Figure {
    Figure { title, size, panels, frames: vec![Frame { caption, marks: Vec::new() }] }
}

/// "x = 2, y = 1", for the first few.
fn pairs<'a>(values: impl Iterator<Item = (&'a str, &'a f64)>) -> String {
    let pairs = values.take(30).map(|(name, &value)| format!("{name} = {}", numeral(value, 5)));
    pairs.collect::<Vec<_>>().join(",  ")
}

/// A formula on one line, with raised powers and true signs.
fn typeset(formula: &str) -> String {
    let mut line = String::new();
    let code = formula
        .lines()
        .map(|text| if text.contains('`') { text } else { text.split('#').next().unwrap_or("") });
    for text in code.map(str::trim).filter(|text| !text.is_empty()).take(50) {
        let ends = line.ends_with(|c: char| c.is_alphanumeric() || ")]`".contains(c));
        let is_new = ends && text.starts_with(|c: char| c.is_alphanumeric() || c == '`');
        line += if is_new {
            "; "
        } else if line.is_empty() {
            ""
        } else {
            " "
        };
        line.extend(text.chars().take(500));
    }
    let arithmetic = |text: &str| {
        let text = text.replace("**", "^").replace('*', "·").replace('-', "−");
        let mut pieces = text.split('^').peekable();
        let (mut set, mut after_power) = (pieces.next().unwrap_or("").to_string(), false);
        while let Some(piece) = pieces.next() {
            let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit());
            let power = &piece[..piece.len() - rest.len()];
            // Neither `x^2.5` nor a tower like `x^2^3` can be raised.
            let is_plain = !rest.starts_with(|c: char| c == '.' || c.is_alphabetic());
            let in_tower = after_power || (rest.is_empty() && pieces.peek().is_some());
            set += &match !power.is_empty() && is_plain && !in_tower {
                true => raised(power) + rest,
                false => format!("^{piece}"),
            };
            after_power = piece.chars().all(|c| c.is_alphanumeric() || c == '.');
        }
        set
    };
    // The names of columns stand between backticks, and stay as they are.
    let parts = line.split('`').zip([true, false].into_iter().cycle());
    let parts = parts.map(|(part, bare)| if bare { arithmetic(part) } else { part.into() });
    parts.collect::<Vec<_>>().join("`")
}
