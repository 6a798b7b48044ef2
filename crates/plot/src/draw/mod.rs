//! Lays a figure out in pixels, and turns it into items that any output can draw.

pub(crate) mod flat;
pub(crate) mod geometry;
pub(crate) mod marks;
pub(crate) mod scene;
mod space;

use serde::Serialize;

use crate::figure::{Colour, Figure, Mark, Point, Shape};
use scene::{Item, Text, Theme, width};
use space::Space;

/// Sizes of text, in pixels.
const TITLE: f64 = 15.0;
const LABEL: f64 = 12.5;
const TICK: f64 = 11.0;

const MARGIN: f64 = 14.0;
/// The heights of a line of the legend, and of the caption.
const LINE: f64 = 20.0;
const CAPTION: f64 = 18.0;

/// The pixels that a panel's axes span.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    /// The pixel that lies these shares across and up.
    pub(crate) fn pixel(self, [x, y]: Point) -> Point {
        [self.left + x * self.width, self.top + (1.0 - y) * self.height]
    }
}

/// A figure laid out at one size.
pub struct Drawing<'a> {
    pub figure: &'a Figure,
    pub size: [f64; 2],
    pub theme: Theme,
    /// Where each panel lies.
    pub rects: Vec<Rect>,
    heading: Vec<Item>,
    caption_at: Point,
}

impl Figure {
    /// Lays the figure out at its own size, on light paper.
    pub fn drawing(&self) -> Drawing<'_> {
        Drawing::new(self, self.size, Theme::Light)
    }
}

impl<'a> Drawing<'a> {
    /// Each side of `size` is kept between 200 and 4000 pixels.
    pub fn new(figure: &'a Figure, size: [f64; 2], theme: Theme) -> Self {
        let size = size.map(|side| if side > 200.0 { side.min(4000.0).round() } else { 200.0 });
        let (room, mut top, mut heading) = (size[0] - 2.0 * MARGIN, 6.0, Vec::new());
        if !figure.title.is_empty() {
            heading.push(Item::Text(theme.text(&figure.title, [MARGIN, 19.0], 0.0, TITLE, room)));
            top += 24.0;
        }
        let caption_at = [MARGIN, top + LINE / 2.0];
        let lines = figure.frames.iter().map(|frame| wrapped(&frame.caption, room).len()).max();
        top += CAPTION * lines.unwrap_or(0) as f64 + 2.0;
        top += legend(figure, [MARGIN, top], room, theme, &mut heading) + 4.0;
        let body = Rect { left: 0.0, top, width: size[0], height: size[1] - top - 4.0 };
        Drawing { figure, size, theme, rects: arrange(figure, body), heading, caption_at }
    }

    /// Where a point is drawn. `height` counts only on a surface.
    pub fn to_pixel(&self, panel: usize, [x, y]: Point, height: f64) -> Point {
        let (rect, panel) = (self.rects[panel], &self.figure.panels[panel]);
        match Space::new(panel, rect) {
            Some(space) => space.pixel(space.place([x, y], height)),
            None => rect.pixel([panel.x.shares()(x), panel.y.shares()(y)]),
        }
    }

    /// The point that is drawn at a pixel. It is `None` only beside a surface.
    pub fn to_data(&self, panel: usize, [x, y]: Point) -> Option<Point> {
        let (rect, panel) = (self.rects[panel], &self.figure.panels[panel]);
        let [across, up] = match Space::new(panel, rect) {
            Some(space) => space.pick([x, y])?,
            None => [(x - rect.left) / rect.width, 1.0 - (y - rect.top) / rect.height],
        };
        Some([panel.x.value(across), panel.y.value(up)])
    }

    /// What is the same in every frame.
    pub(crate) fn backdrop(&self) -> Vec<Item> {
        let mut items = self.heading.clone();
        for (index, (panel, &rect)) in self.figure.panels.iter().zip(&self.rects).enumerate() {
            match Space::new(panel, rect) {
                Some(space) => space.backdrop(self.theme, &mut items),
                None => flat::backdrop(panel, rect, self.theme, &mut items),
            }
            self.marks(index, &panel.marks, &mut items);
        }
        items
    }

    /// What one frame adds to the backdrop.
    pub(crate) fn overlay(&self, frame: usize) -> Vec<Item> {
        let Some(frame) = self.figure.frames.get(frame) else { return Vec::new() };
        let room = self.size[0] - 2.0 * MARGIN;
        let ([x, y], colour) = (self.caption_at, self.theme.rgb(Colour::Grey));
        let mut items = Vec::new();
        for (row, line) in wrapped(&frame.caption, room).iter().enumerate() {
            let text = self.theme.text(line, [x, y + CAPTION * row as f64], 0.0, LABEL, room);
            items.push(Item::Text(Text { colour, ..text }));
        }
        (0..self.rects.len())
            .zip(&frame.marks)
            .for_each(|(k, marks)| self.marks(k, marks, &mut items));
        items
    }

    pub(crate) fn last_frame(&self) -> usize {
        self.figure.frames.len().saturating_sub(1)
    }

    fn marks(&self, panel: usize, marks: &[Mark], items: &mut Vec<Item>) {
        let (rect, panel) = (self.rects[panel], &self.figure.panels[panel]);
        let (bands, others): (Vec<_>, Vec<_>) = marks.iter().partition(|mark| mark.is_band());
        for mark in bands.into_iter().chain(others) {
            match Space::new(panel, rect) {
                Some(space) => space.mark(mark, self.theme, items),
                None => marks::flat(mark, panel, rect, self.theme, items),
            }
        }
    }
}

fn wrapped(caption: &str, room: f64) -> Vec<String> {
    scene::wrapped(caption, |line| width(line, LABEL) <= room)
}

/// Draws the legend in rows above the panels, where it covers nothing, and returns its height.
fn legend(
    figure: &Figure,
    [left, top]: Point,
    room: f64,
    theme: Theme,
    items: &mut Vec<Item>,
) -> f64 {
    let (mut used, mut height) = (f64::INFINITY, 0.0);
    for mark in figure.legend() {
        let sample = if matches!(mark.shape, Shape::Marker(_) | Shape::Dots) { 12.0 } else { 22.0 };
        let mut text = theme.text(&mark.label, [0.0; 2], 0.0, LABEL, room - 30.0);
        let length = sample + 6.0 + width(&text.text, LABEL);
        if used + length > room {
            (used, height) = (0.0, height + LINE);
        }
        let [x, y] = [left + used, top + height - LINE / 2.0];
        let line = match mark.shape {
            Shape::Plane => {
                vec![[x, y + 5.], [x + 17., y + 5.], [x + 22., y - 5.], [x + 5., y - 5.]]
            }
            Shape::Band | Shape::FaintBand => {
                vec![[x, y + 5.], [x + sample, y + 5.], [x + sample, y - 5.], [x, y - 5.]]
            }
            Shape::Dots => Vec::new(),
            _ => vec![[x, y], [x + sample, y]],
        };
        marks::paint(mark, vec![line], vec![[x + sample / 2.0, y]], theme, items);
        text.at = [x + sample + 6.0, y];
        items.push(Item::Text(text));
        used += length + 18.0;
    }
    height
}

/// Fits each panel's axes within its area. Panels that stand one above another line up.
fn arrange(figure: &Figure, body: Rect) -> Vec<Rect> {
    let margins = figure.panels.iter().map(|panel| match panel.angle {
        Some(_) => [60.0, 4.0, 16.0, 30.0],
        None => flat::margins(panel, (panel.area[3] - panel.area[1]) * body.height),
    });
    let margins: Vec<[f64; 4]> = margins.collect();
    let all = || figure.panels.iter().zip(&margins);
    let rects = all().map(|(panel, &[_, top, right, bottom])| {
        let column = all().filter(|(other, _)| other.area[0] == panel.area[0]);
        let left = column.map(|(_, margins)| margins[0]).fold(0.0, f64::max);
        let [x0, y0, x1, y1] = panel.area;
        let width = ((x1 - x0) * body.width - left - right).max(20.0);
        let height = ((y1 - y0) * body.height - top - bottom).max(20.0);
        let square = panel.field.is_some() && panel.angle.is_none();
        let [wide, high] = if square { [width.min(height); 2] } else { [width, height] };
        Rect {
            left: (body.left + x0 * body.width + left + (width - wide) / 2.0).round(),
            top: (body.top + y0 * body.height + top + (height - high) / 2.0).round(),
            width: wide.round(),
            height: high.round(),
        }
    });
    rects.collect()
}
