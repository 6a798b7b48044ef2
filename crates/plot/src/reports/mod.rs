//! From a report to its figure.

mod derivative;
mod descent;
mod history;

use downslope::Result;
use serde::Deserialize;

use crate::axis::{Axis, Scale, numeral};
use crate::figure::{Angle, Field, Figure, Frame, Mark, Panel};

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
                    "a surface is seen from 0 to 90 degrees above the horizon, not from {azimuth},{elevation}"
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

const LEFT: [f64; 4] = [0.0, 0.0, 0.5, 1.0];
const RIGHT: [f64; 4] = [0.5, 0.0, 1.0, 1.0];

fn contours([x, y]: [Axis; 2], field: Field, marks: Vec<Mark>) -> Panel {
    Panel { field: Some(field), ..Panel::new(x, y, marks) }
}

/// Panels in rows of up to three, and the size that suits them.
fn tiled(panels: Vec<Panel>) -> (Vec<Panel>, [f64; 2]) {
    let columns = if panels.len() == 4 { 2 } else { panels.len().clamp(1, 3) };
    let rows = panels.len().div_ceil(columns);
    let place = |(k, panel): (usize, Panel)| {
        let [x, y, wide, high] = [k % columns, k / columns, columns, rows].map(|n| n as f64);
        panel.at([x / wide, y / high, (x + 1.0) / wide, (y + 1.0) / high])
    };
    (panels.into_iter().enumerate().map(place).collect(), [900.0, 80.0 + 250.0 * rows as f64])
}

/// A figure that does not move.
fn still(title: String, caption: String, (panels, size): (Vec<Panel>, [f64; 2])) -> Figure {
    Figure { title, size, panels, frames: vec![Frame { caption, marks: Vec::new() }] }
}

/// "x = 2, y = 1", for the first few.
fn pairs<'a>(values: impl Iterator<Item = (&'a str, &'a f64)>) -> String {
    let pairs = values.take(30).map(|(name, &value)| format!("{name} = {}", numeral(value, 5)));
    pairs.collect::<Vec<_>>().join(",  ")
}

/// A formula's text on one line.
fn one_line(text: &str) -> String {
    text.split_whitespace().take(200).collect::<Vec<_>>().join(" ")
}
