//! A figure as plain data, in the user's own units. It knows nothing of pixels or files.

use serde::{Deserialize, Serialize};

use crate::axis::Axis;

pub type Point = [f64; 2];

/// Breaks a line.
pub const GAP: Point = [f64::NAN; 2];

#[derive(Clone, Debug, Default, Serialize)]
pub struct Figure {
    pub title: String,
    /// The width and height that suit it, in pixels.
    pub size: [f64; 2],
    pub panels: Vec<Panel>,
    /// What is drawn over the panels, moment by moment. A still picture shows the last.
    pub frames: Vec<Frame>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Frame {
    /// A line of text under the title.
    pub caption: String,
    /// The marks of each panel in turn.
    pub marks: Vec<Vec<Mark>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Panel {
    /// Left, top, right and bottom, as shares of the figure.
    pub area: [f64; 4],
    pub x: Axis,
    pub y: Axis,
    /// A function of `x` and `y`. A panel that has one is square.
    pub field: Option<Field>,
    /// Shows the field as a surface seen from here, in place of contours.
    pub angle: Option<Angle>,
    /// What is there in every frame.
    pub marks: Vec<Mark>,
}

/// Heights on a square grid that spans a panel, corners included.
#[derive(Clone, Debug, Serialize)]
pub struct Field {
    pub z: Axis,
    /// The number of nodes along each side.
    pub side: usize,
    /// Row by row from the lowest `y`. NaN where there is no value.
    pub heights: Vec<f64>,
    /// The heights of the contours, rising.
    pub levels: Vec<f64>,
}

/// Where a surface is seen from, in degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Angle {
    /// At 0, `x` runs to the right and `y` into the picture. More walks the viewer to the right.
    pub azimuth: f64,
    /// Above the horizon, from 1 to 89.
    pub elevation: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Mark {
    pub shape: Shape,
    pub colour: Colour,
    pub points: Vec<Point>,
    /// The height of each point, for a panel that shows a surface.
    pub heights: Vec<f64>,
    /// How far an error bar reaches above and below each point, if they have them.
    pub errors: Vec<f64>,
    /// Its entry in the legend, if not empty.
    pub label: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// Joins the points, and leaves a gap at any that is not finite.
    Line,
    Dashes,
    /// A thin line, for reference.
    Rule,
    /// A line with a bead at each point, where there is room.
    Trail,
    /// Measurements. Where they crowd they merge into shading; a lone one always shows.
    Dots,
    /// From the first point to the second.
    Arrow,
    /// A translucent parallelogram, from its four corners in order.
    Plane,
    /// A translucent strip behind the other marks, from pairs of points: its foot and its top at
    /// each place across. It has a gap where either is NaN.
    Band,
    FaintBand,
    Marker(Symbol),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Symbol {
    Disc,
    Ring,
    Up,
    Down,
    Diamond,
    Square,
}

/// The inks of Okabe and Ito, which colour-blind readers can tell apart, and two neutrals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Colour {
    Blue,
    Red,
    Green,
    Orange,
    Purple,
    Sky,
    /// Black on light paper, white on dark.
    Ink,
    Grey,
}

impl Colour {
    /// The colour of one of several series.
    pub fn nth(index: usize) -> Colour {
        use Colour::*;
        [Red, Blue, Green, Purple, Orange, Sky, Ink, Grey][index % 8]
    }
}

impl Default for Angle {
    fn default() -> Self {
        Angle { azimuth: 32.0, elevation: 30.0 }
    }
}

impl Figure {
    /// One panel by itself, to be placed at will.
    pub fn only(&self, panel: usize) -> Figure {
        let frame = |frame: &Frame| Frame {
            caption: String::new(),
            marks: frame.marks.get(panel).cloned().into_iter().collect(),
        };
        Figure {
            title: String::new(),
            size: [480.0, 420.0],
            panels: vec![self.panels[panel].clone().at(Panel::WHOLE)],
            frames: self.frames.iter().map(frame).collect(),
        }
    }

    /// The marks of a panel in the still picture.
    pub fn marks(&self, panel: usize) -> impl Iterator<Item = &Mark> {
        let moving = self.frames.last().and_then(|frame| frame.marks.get(panel));
        self.panels[panel].marks.iter().chain(moving.into_iter().flatten())
    }

    /// The first mark with each label. Bands come last.
    pub(crate) fn legend(&self) -> Vec<&Mark> {
        let mut entries: Vec<&Mark> = Vec::new();
        for mark in (0..self.panels.len()).flat_map(|panel| self.marks(panel)) {
            if !mark.label.is_empty() && entries.iter().all(|entry| entry.label != mark.label) {
                entries.push(mark);
            }
        }
        entries.sort_by_key(|mark| mark.is_band());
        entries
    }
}

impl Panel {
    pub const WHOLE: [f64; 4] = [0.0, 0.0, 1.0, 1.0];

    pub fn new(x: Axis, y: Axis, marks: Vec<Mark>) -> Panel {
        Panel { area: Panel::WHOLE, x, y, field: None, angle: None, marks }
    }

    pub fn at(self, area: [f64; 4]) -> Panel {
        Panel { area, ..self }
    }
}

impl Mark {
    pub fn new(shape: Shape, colour: Colour, points: Vec<Point>) -> Mark {
        Mark {
            shape,
            colour,
            points,
            heights: Vec::new(),
            errors: Vec::new(),
            label: String::new(),
        }
    }

    /// A mark that can be drawn both on contours and on a surface.
    pub fn raised(shape: Shape, colour: Colour, points: &[[f64; 3]]) -> Mark {
        let flat = Mark::new(shape, colour, points.iter().map(|&[x, y, _]| [x, y]).collect());
        Mark { heights: points.iter().map(|point| point[2]).collect(), ..flat }
    }

    /// The ends of each error bar.
    pub(crate) fn bars(&self) -> impl Iterator<Item = [Point; 2]> {
        self.points
            .iter()
            .zip(&self.errors)
            .map(|(&[x, y], error)| [[x, y - error], [x, y + error]])
    }

    pub fn is_band(&self) -> bool {
        matches!(self.shape, Shape::Band | Shape::FaintBand)
    }

    pub fn label(self, label: impl Into<String>) -> Mark {
        Mark { label: label.into(), ..self }
    }
}
