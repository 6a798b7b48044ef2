//! PNG: the items painted onto pixels.

use tiny_skia::{
    Color, FillRule, LineCap, LineJoin, Paint, Path, PathBuilder, Pixmap, Stroke, StrokeDash,
    Transform,
};

use crate::draw::Drawing;
use crate::draw::scene::{FONT, Item, Rgb, Text, glyph, width};
use crate::figure::Point;

impl Drawing<'_> {
    /// The still picture, with two pixels to each one of the layout, for print and fine screens.
    pub fn png(&self) -> Vec<u8> {
        let mut pixmap = self.painted_backdrop(2.0);
        paint(&mut pixmap, &self.overlay(self.last_frame()), 2.0);
        pixmap.encode_png().expect("a picture of a bounded size encodes to memory")
    }

    pub(super) fn painted_backdrop(&self, zoom: f32) -> Pixmap {
        let [width, height] = self.size.map(|side| (side as f32 * zoom) as u32);
        let mut pixmap = Pixmap::new(width, height).expect("the size is bounded");
        let [r, g, b] = self.theme.paper();
        pixmap.fill(Color::from_rgba8(r, g, b, 255));
        paint(&mut pixmap, &self.backdrop(), zoom);
        pixmap
    }
}

pub(super) fn paint(pixmap: &mut Pixmap, items: &[Item], zoom: f32) {
    for item in items {
        paint_item(pixmap, item, Transform::from_scale(zoom, zoom));
    }
}

/// `None` where there is nothing to draw.
fn paint_item(pixmap: &mut Pixmap, item: &Item, zoom: Transform) -> Option<()> {
    match item {
        Item::Stroke { lines, colour, width, opacity, dashed } => {
            let dash = StrokeDash::new(vec![5.0, 5.0], 0.0).filter(|_| *dashed);
            let (ink, pen) = (ink(*colour, *opacity), Stroke { dash, ..pen(*width) });
            // The cost of one path grows faster than its length, so a long one goes in pieces.
            for line in lines {
                for start in (0..line.len()).step_by(256) {
                    if let Some(path) = path(&[&line[start..line.len().min(start + 257)]], false) {
                        pixmap.stroke_path(&path, &ink, &pen, zoom, None);
                    }
                }
            }
        }
        Item::Fill { outlines, colour, opacity, edge } => {
            let path = path(outlines, true)?;
            pixmap.fill_path(&path, &ink(*colour, *opacity), FillRule::EvenOdd, zoom, None);
            pixmap.stroke_path(&path, &ink((*edge)?, 1.0), &pen(0.6), zoom, None);
        }
        Item::Discs { centres, colour, radius, opacity } => {
            let (disc, ink) =
                (PathBuilder::from_circle(0.0, 0.0, *radius as f32)?, ink(*colour, *opacity));
            for &[x, y] in centres {
                let place = zoom.pre_translate(x as f32, y as f32);
                pixmap.fill_path(&disc, &ink, FillRule::Winding, place, None);
            }
        }
        Item::Text(text) => {
            let turn = if text.upright { -90.0 } else { 0.0 };
            let place = zoom.pre_translate(text.at[0] as f32, text.at[1] as f32).pre_rotate(turn);
            pixmap.fill_path(
                &lettering(text)?,
                &ink(text.colour, 1.0),
                FillRule::Winding,
                place,
                None,
            );
        }
    }
    Some(())
}

fn ink([r, g, b]: Rgb, opacity: f64) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(r, g, b, (opacity * 255.0) as u8);
    paint
}

fn pen(width: f64) -> Stroke {
    let (line_cap, line_join) = (LineCap::Round, LineJoin::Round);
    Stroke { width: width as f32, line_cap, line_join, ..Stroke::default() }
}

fn path(lines: &[impl AsRef<[Point]>], closed: bool) -> Option<Path> {
    let mut path = PathBuilder::new();
    for (&[x, y], rest) in lines.iter().filter_map(|line| line.as_ref().split_first()) {
        path.move_to(x as f32, y as f32);
        rest.iter().for_each(|&[x, y]| path.line_to(x as f32, y as f32));
        if closed {
            path.close();
        }
    }
    path.finish()
}

/// The outlines of a text's letters, around its anchor.
fn lettering(text: &Text) -> Option<Path> {
    let scale = text.size as f32 / f32::from(FONT.units_per_em());
    let (mut x, mut letters) = (-text.anchor * width(&text.text, text.size), PathBuilder::new());
    for (id, advance) in text.text.chars().map(glyph) {
        let mut letter = Letter(PathBuilder::new());
        FONT.outline_glyph(id, &mut letter);
        let place = Transform::from_row(scale, 0.0, 0.0, -scale, x as f32, text.drop() as f32);
        if let Some(letter) = letter.0.finish().and_then(|letter| letter.transform(place)) {
            letters.push_path(&letter);
        }
        x += advance * text.size;
    }
    letters.finish()
}

struct Letter(PathBuilder);

impl ttf_parser::OutlineBuilder for Letter {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
