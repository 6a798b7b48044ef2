//! Panels as the page shows them: a backdrop that is sent once, and marks that move over it.

use std::hash::{DefaultHasher, Hash, Hasher};

use downslope_plot::{Angle, Axis, Drawing, Field, Figure, Frame, Panel, Rect, Shape};
use serde::Serialize;

use super::scene::Screen;

/// Pictures that would be narrower than this go one under another.
const NARROWEST: f64 = 320.0;
/// Contours are square, and their key makes their picture about this much wider than high.
const KEY: f64 = 60.0;
const STRIP: f64 = 210.0;

#[derive(Serialize)]
pub struct Picture {
    /// What it shows and what dragging does, in words.
    title: String,
    key: String,
    /// An SVG document, unless the page has the one with this key.
    backdrop: Option<String>,
    /// SVG elements.
    marks: String,
    legend: Vec<Entry>,
    /// The first panel's place and axes, from which the page turns pixels into values.
    rect: Rect,
    x: Axis,
    y: Axis,
    angle: Option<Angle>,
    grip: Grip,
}

#[derive(Serialize)]
struct Entry {
    label: String,
    shape: Shape,
    colour: [u8; 3],
}

/// What dragging on a picture changes.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Grip {
    None,
    /// The entries of `at` that run across and up.
    Point {
        names: Vec<String>,
    },
    Angle,
    H,
    Step,
}

/// A picture before it has a size.
pub struct Sketch {
    pub title: String,
    pub panels: Vec<Panel>,
    pub grip: Grip,
}

impl Sketch {
    pub fn new(title: impl Into<String>, panel: Panel, grip: Grip) -> Sketch {
        Sketch { title: title.into(), panels: vec![panel.at(Panel::WHOLE)], grip }
    }

    /// A curve, contours or a surface, on which the point is that of `names`.
    pub fn ground(panel: Panel, names: &[String]) -> Sketch {
        let grip = Grip::Point { names: names.into() };
        match (&panel.field, panel.angle) {
            (_, Some(_)) => Sketch::new("The surface. Drag to turn it.", panel, Grip::Angle),
            (Some(_), _) => Sketch::new("The contours. Drag to move the point.", panel, grip),
            _ => Sketch::new("The curve. Drag to move the point.", panel, grip),
        }
    }

    pub fn loss(panel: Panel) -> Sketch {
        Sketch::new("The loss. Drag to move through the run.", panel, Grip::Step)
    }
}

/// The panels and the caption of a figure's last frame.
pub fn still(mut figure: Figure) -> (Vec<Panel>, String) {
    let Frame { caption, marks } = figure.frames.pop().unwrap_or_default();
    figure.panels.iter_mut().zip(marks).for_each(|(panel, marks)| panel.marks.extend(marks));
    (figure.panels, caption)
}

/// Draws the sketches in rows that fill the screen's width. A label is explained only once.
pub fn hang(mut sketches: Vec<Sketch>, screen: &Screen) -> Vec<Picture> {
    if screen.thumbnail {
        let surface = sketches.iter().position(|sketch| matches!(sketch.grip, Grip::Angle));
        let Sketch { title, mut panels, grip } = sketches.swap_remove(surface.unwrap_or(0));
        sketches = vec![Sketch::new(title, panels.swap_remove(0), grip)];
    }
    let has_field = sketches[0].panels[0].field.is_some();
    let most = if has_field || sketches.len() == 4 { 2 } else { 3 };
    let columns = ((screen.width / NARROWEST) as usize).clamp(1, sketches.len().min(most));
    let width = (screen.width / columns as f64).floor();
    let height = match &sketches[..] {
        _ if has_field => width - KEY,
        [first, ..] if first.panels.len() > 1 => 1.1 * width,
        [_, _, _, ..] => 0.55 * width,
        _ => 0.85 * width,
    };
    let mut sizes = vec![[width, height.min(screen.height)]; sketches.len()];
    if let [_, .., last] = &mut sizes[..]
        && sketches.len() % columns == 1
    {
        // Alone on the last row, it is a strip under the others.
        *last = [screen.width, STRIP];
    }
    let mut labels = Vec::new();
    let draw = |(sketch, size)| Picture::new(sketch, size, screen, &mut labels);
    sketches.into_iter().zip(sizes).map(draw).collect()
}

impl Picture {
    fn new(sketch: Sketch, size: [f64; 2], screen: &Screen, labels: &mut Vec<String>) -> Picture {
        let Sketch { title, mut panels, grip } = sketch;
        let mut marks: Vec<_> = panels.iter_mut().map(|p| std::mem::take(&mut p.marks)).collect();
        if let (true, Grip::Angle, Some(field)) = (screen.turning, &grip, &mut panels[0].field) {
            coarsen(field);
        }
        let mut legend = Vec::new();
        for mark in marks.iter_mut().flatten() {
            let label = std::mem::take(&mut mark.label);
            if !label.is_empty() && !labels.contains(&label) {
                labels.push(label.clone());
                legend.push(Entry {
                    label,
                    shape: mark.shape,
                    colour: screen.theme.rgb(mark.colour),
                });
            }
        }
        let frames = vec![Frame { caption: String::new(), marks }];
        let figure = Figure { title: String::new(), size, panels, frames };
        let drawing = Drawing::new(&figure, size, screen.theme);
        let (key, Panel { x, y, angle, .. }) = (fingerprint(&drawing), &figure.panels[0]);
        Picture {
            title,
            backdrop: (!screen.backdrops.contains(&key)).then(|| drawing.svg_around("")),
            key,
            marks: drawing.svg_frame(0),
            legend,
            rect: drawing.rects[0],
            x: x.clone(),
            y: y.clone(),
            angle: *angle,
            grip,
        }
    }
}

/// Keeps few enough nodes for a browser to draw the surface within a frame.
fn coarsen(field: &mut Field) {
    const CELLS: usize = 16;
    let nodes = || (0..=CELLS).map(|k| k * (field.side - 1) / CELLS);
    let places = nodes().flat_map(|row| nodes().map(move |column| (row, column)));
    let heights = places.map(|(row, column)| field.heights[row * field.side + column]).collect();
    (field.heights, field.side) = (heights, CELLS + 1);
}

/// Differs for any two drawings whose backdrops differ.
fn fingerprint(drawing: &Drawing) -> String {
    let mut hasher = DefaultHasher::new();
    format!("{:?}", (drawing.size, drawing.theme)).hash(&mut hasher);
    for Panel { area, x, y, angle, field, .. } in &drawing.figure.panels {
        // A surface alone depends on the axis of heights.
        let heights = field.as_ref().map(|field| (&field.levels, angle.map(|_| &field.z)));
        format!("{:?}", (area, x, y, angle, heights)).hash(&mut hasher);
        field.iter().flat_map(|field| &field.heights).for_each(|z| hasher.write_u64(z.to_bits()));
    }
    format!("{:x}", hasher.finish())
}
