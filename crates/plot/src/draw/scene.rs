//! The few things that every output can draw, in pixels from the top left.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use ttf_parser::{Face, GlyphId};

use crate::figure::{Colour, Point, Symbol};

pub type Rgb = [u8; 3];

#[derive(Clone, Debug)]
pub enum Item {
    Stroke {
        lines: Vec<Vec<Point>>,
        colour: Rgb,
        width: f64,
        opacity: f64,
        dashed: bool,
    },
    /// Where outlines overlap they cut holes. The edge is a hairline.
    Fill {
        outlines: Vec<Vec<Point>>,
        colour: Rgb,
        opacity: f64,
        edge: Option<Rgb>,
    },
    Discs {
        centres: Vec<Point>,
        colour: Rgb,
        radius: f64,
        opacity: f64,
    },
    Text(Text),
}

#[derive(Clone, Debug)]
pub struct Text {
    pub text: String,
    /// A point half-way up the digits.
    pub at: Point,
    /// The share of the text that lies before that point: 0, 0.5 or 1.
    pub anchor: f64,
    pub size: f64,
    pub colour: Rgb,
    /// Whether it reads from bottom to top.
    pub upright: bool,
}

impl Item {
    pub fn stroke(lines: Vec<Vec<Point>>, colour: Rgb, width: f64) -> Item {
        Item::Stroke { lines, colour, width, opacity: 1.0, dashed: false }
    }

    pub fn fill(outline: Vec<Point>, colour: Rgb, edge: Option<Rgb>) -> Item {
        Item::Fill { outlines: vec![outline], colour, opacity: 1.0, edge }
    }
}

impl Text {
    /// How far the baseline lies below `at`.
    pub fn drop(&self) -> f64 {
        0.36 * self.size
    }
}

pub static FONT: LazyLock<Face> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the font is built in"));

/// A character's glyph, and its width at size 1.
pub fn glyph(character: char) -> (GlyphId, f64) {
    let Some(id) = FONT.glyph_index(character) else { return (GlyphId(0), 1.0) };
    (id, f64::from(FONT.glyph_hor_advance(id).unwrap_or(0)) / f64::from(FONT.units_per_em()))
}

pub fn width(text: &str, size: f64) -> f64 {
    text.chars().map(|character| glyph(character).1).sum::<f64>() * size
}

/// `text` on one line, free of control characters, and cut short where it outgrows `room`.
pub fn shortened(text: &str, room: f64, width: impl Fn(char) -> f64) -> String {
    let unfit = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let (mut kept, mut used) = (String::new(), 0.0);
    for character in text.chars().map(|c| if unfit(c) { ' ' } else { c }) {
        used += width(character);
        if used > room + 1e-6 {
            kept.pop();
            return kept + "…";
        }
        kept.push(character);
    }
    kept
}

/// A caption in up to three lines, broken between its items.
pub fn wrapped(caption: &str, fits: impl Fn(&str) -> bool) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for item in caption.split_inclusive(",  ") {
        let full = lines.len() == 3;
        match lines.last_mut() {
            Some(line) if full || fits(&format!("{line}{item}")) => *line += item,
            _ => lines.push(item.into()),
        }
    }
    lines
}

impl Symbol {
    /// The outline around `centre`, of about the area of a disc of this radius.
    pub(crate) fn outline(self, [x, y]: Point, radius: f64) -> Vec<Point> {
        let (corners, turn, reach) = match self {
            Symbol::Disc | Symbol::Ring => (20, 0.0, 1.0),
            Symbol::Up => (3, 0.5, 1.4),
            Symbol::Down => (3, 0.0, 1.4),
            Symbol::Diamond => (4, 0.0, 1.25),
            Symbol::Square => (4, 0.125, 1.2),
        };
        let angles =
            (0..corners).map(|k| (k as f64 / corners as f64 + turn) * std::f64::consts::TAU);
        angles.map(|a| [x + radius * reach * a.sin(), y + radius * reach * a.cos()]).collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Theme {
    #[default]
    Light,
    Dark,
}

impl Theme {
    fn pick(self, light: u32, dark: u32) -> Rgb {
        let [_, rgb @ ..] = if self == Theme::Light { light } else { dark }.to_be_bytes();
        rgb
    }

    pub fn paper(self) -> Rgb {
        self.pick(0xffffff, 0x16191d)
    }

    pub fn rgb(self, colour: Colour) -> Rgb {
        match colour {
            Colour::Blue => self.pick(0x0072b2, 0x4ba3e3),
            Colour::Red => self.pick(0xd55e00, 0xf5793a),
            Colour::Green => self.pick(0x009e73, 0x2cc79b),
            Colour::Orange => self.pick(0xe69f00, 0xf2c14e),
            Colour::Purple => self.pick(0xcc79a7, 0xe096c0),
            Colour::Sky => self.pick(0x56b4e9, 0xa5dcf7),
            Colour::Ink => self.pick(0x1d2329, 0xe8ebee),
            Colour::Grey => self.pick(0x6b747d, 0x98a1ab),
        }
    }

    pub(crate) fn grid(self) -> Rgb {
        self.pick(0xe7eaed, 0x2a2f36)
    }

    /// The colour of ground from low (0) to high (1). It is muted, so that marks stand out.
    pub(crate) fn ground(self, height: f64) -> Rgb {
        let middle = self.pick(0xcbe0e0, 0x2a444e);
        match height {
            ..0.5 => mix(self.pick(0x8fb0d1, 0x141f36), middle, 2.0 * height),
            _ => mix(middle, self.pick(0xfdf8e4, 0x62664f), 2.0 * height - 1.0),
        }
    }

    /// Text in the ordinary ink, cut short to fit `room`.
    pub(crate) fn text(self, text: &str, at: Point, anchor: f64, size: f64, room: f64) -> Text {
        let text = shortened(text, room, |character| glyph(character).1 * size);
        Text { text, at, anchor, size, colour: self.rgb(Colour::Ink), upright: false }
    }
}

pub fn mix(from: Rgb, to: Rgb, share: f64) -> Rgb {
    [0, 1, 2].map(|k| (f64::from(from[k]) * (1.0 - share) + f64::from(to[k]) * share).round() as u8)
}
