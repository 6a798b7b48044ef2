//! Text for a terminal. Lines are made of Braille dots, two across and four down each character.

use crate::draw::flat::{contour, ticks_across};
use crate::draw::geometry::{between, distance, inside};
use crate::draw::scene::{Item, Theme, shortened, wrapped};
use crate::draw::{Rect, marks};
use crate::figure::{Colour, Figure, Mark, Panel, Point, Shape, Symbol};

/// Marks are drawn in pixels, of which a character has this many across and down.
const CHARACTER: Point = [8.0, 16.0];

/// A terminal to draw in.
#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    pub columns: usize,
    /// Whether it understands ANSI colours.
    pub colour: bool,
}

impl Default for Terminal {
    fn default() -> Self {
        Terminal { columns: 80, colour: false }
    }
}

impl Figure {
    /// The still picture as text, one panel under another. Surfaces are left to their contours.
    pub fn text(&self, terminal: Terminal) -> String {
        let terminal = Terminal { columns: terminal.columns.clamp(40, 120), ..terminal };
        let caption = self.frames.last().map_or("", |frame| &frame.caption);
        let caption = wrapped(caption, |line| line.chars().count() <= terminal.columns);
        let mut lines: Vec<String> =
            [&self.title].into_iter().chain(&caption).map(|line| terminal.fit(line)).collect();
        let flat = || (0..self.panels.len()).filter(|&k| self.panels[k].angle.is_none());
        let ticks =
            flat().flat_map(|k| self.panels[k].y.ticks(rows(&self.panels[k], k) as f64 / 2.5));
        let margin = ticks.map(|tick| tick.1.chars().count()).max().unwrap_or(0);
        for panel in flat() {
            lines.push(String::new());
            terminal.panel(self, panel, margin, &mut lines);
        }
        let mut used = usize::MAX / 2;
        for mark in self.legend().into_iter().filter(|mark| mark.shape != Shape::Plane) {
            let label = shortened(&mark.label, terminal.columns as f64 - 2.0, |_| 1.0);
            let entry = format!("{} {label}", terminal.tint(sample(mark), mark.colour));
            used += label.chars().count() + 5;
            match lines.last_mut() {
                Some(line) if used <= terminal.columns => *line += &format!("   {entry}"),
                _ => {
                    used = label.chars().count() + 2;
                    lines.push(entry);
                }
            }
        }
        lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
    }
}

fn rows(panel: &Panel, index: usize) -> usize {
    match (&panel.field, index) {
        (Some(_), _) => 20,
        (None, 0) => 14,
        (None, _) => 8,
    }
}

/// The character that stands for a mark.
fn sample(mark: &Mark) -> char {
    match mark.shape {
        Shape::Marker(Symbol::Disc) => '●',
        Shape::Marker(Symbol::Ring) => '○',
        Shape::Marker(Symbol::Up) => '▲',
        Shape::Marker(Symbol::Down) => '▼',
        Shape::Marker(Symbol::Diamond) => '◆',
        Shape::Marker(Symbol::Square) => '■',
        Shape::Dots => '•',
        Shape::Band => '▒',
        Shape::FaintBand => '░',
        Shape::Arrow => arrowhead(mark.points.first().zip(mark.points.last())),
        Shape::Dashes | Shape::Rule => '┄',
        _ => '─',
    }
}

fn arrowhead(ends: Option<(&Point, &Point)>) -> char {
    let turn = ends.map_or(0.0, |(a, b)| (b[1] - a[1]).atan2(b[0] - a[0]) / std::f64::consts::TAU);
    ['→', '↗', '↑', '↖', '←', '↙', '↓', '↘'][(turn * 8.0 + 8.5) as usize % 8]
}

impl Terminal {
    fn fit(self, text: &str) -> String {
        shortened(text, self.columns as f64, |_| 1.0)
    }

    fn tint(self, character: char, colour: Colour) -> String {
        let code = [32, 166, 36, 214, 175, 117, 0, 244][colour as usize];
        match self.colour && code != 0 && character != ' ' {
            true => format!("\x1b[38;5;{code}m{character}\x1b[0m"),
            false => character.into(),
        }
    }

    fn panel(self, figure: &Figure, index: usize, margin: usize, lines: &mut Vec<String>) {
        let panel = &figure.panels[index];
        let (rows, room) = (rows(panel, index), self.columns.saturating_sub(margin + 3).max(10));
        let columns = if panel.field.is_some() { room.min(2 * rows + 4) } else { room };
        let mut sheet = Sheet { columns, cells: vec![(' ', Colour::Ink); rows * columns] };
        let [width, height] = [columns as f64 * CHARACTER[0], rows as f64 * CHARACTER[1]];
        let rect = Rect { left: 2.0, top: 2.0, width: width - 4.0, height: height - 4.0 };
        sheet.contours(panel, rect);
        // Single characters take the place of dots, and bands fill what is left.
        let mut marks: Vec<&Mark> = figure.marks(index).collect();
        marks.sort_by_key(|mark| {
            (mark.shape == Shape::FaintBand, mark.is_band(), is_lettered(mark))
        });
        marks.into_iter().for_each(|mark| sheet.mark(mark, panel, rect));

        lines.push(self.fit(&format!("{:margin$} {}", "", panel.y.label)));
        let ticks = panel.y.ticks(rows as f64 / 2.5);
        for (row, cells) in sheet.cells.chunks(columns).enumerate() {
            let tick = ticks.iter().find(|tick| cell(rect.pixel([0.0, tick.0]))[1] == row);
            let (text, edge) = tick.map_or(("", '│'), |tick| (&tick.1, '┤'));
            let cells: String =
                cells.iter().map(|&(character, colour)| self.tint(character, colour)).collect();
            lines.push(format!("{text:>margin$} {edge}{cells}"));
        }
        let (mut edge, mut texts) = (vec!['─'; columns], String::new());
        let length = |text: &str| text.chars().count();
        for (share, text) in
            ticks_across(&panel.x, columns as f64, |text| length(text) as f64 + 4.0)
        {
            let column = cell(rect.pixel([share, 0.0]))[0];
            edge[column] = '┬';
            let end = (margin + 2 + column + length(&text).div_ceil(2)).min(self.columns);
            texts += &format!("{text:>0$}", end.saturating_sub(length(&texts)));
        }
        lines.extend([format!("{:margin$} └{}", "", String::from_iter(edge)), texts]);
        if !panel.x.label.is_empty() {
            let label = shortened(&panel.x.label, columns as f64, |_| 1.0);
            lines.push(format!("{:margin$}  {label:^columns$}", ""));
        }
    }
}

fn is_lettered(mark: &Mark) -> bool {
    matches!(mark.shape, Shape::Marker(_))
        || (mark.shape == Shape::Dots && mark.points.len() <= 200)
}

fn cell(pixel: Point) -> [usize; 2] {
    [0, 1].map(|k| (pixel[k] / CHARACTER[k]) as usize)
}

struct Sheet {
    columns: usize,
    cells: Vec<(char, Colour)>,
}

impl Sheet {
    fn at(&mut self, pixel: Point) -> Option<&mut (char, Colour)> {
        let [column, row] = cell(pixel);
        self.cells.get_mut(row * self.columns + column.min(self.columns - 1))
    }

    fn dot(&mut self, pixel: Point, colour: Colour) {
        let [x, y] = pixel.map(|pixel| (pixel / 4.0) as usize);
        let bit = [[0x01, 0x02, 0x04, 0x40], [0x08, 0x10, 0x20, 0x80]][x % 2][y % 4];
        let Some(cell) = self.at(pixel) else { return };
        // A character has one colour, so background dots give way.
        let old = if cell.1 == Colour::Grey && colour != Colour::Grey { ' ' } else { cell.0 };
        if old == ' ' || ('⠀'..='⣿').contains(&old) {
            let dots = if old == ' ' { 0x2800 } else { u32::from(old) };
            *cell = (char::from_u32(dots | bit).unwrap_or(old), colour);
        }
    }

    /// A dot every `pitch` pixels along a line.
    fn line(&mut self, line: &[Point], pitch: f64, colour: Colour) {
        let mut along = 0.0;
        for &[a, b] in line.array_windows() {
            let length = distance(a, b);
            while along < length {
                self.dot(between(a, b, along / length), colour);
                along += pitch;
            }
            along -= length;
        }
    }

    fn contours(&mut self, panel: &Panel, rect: Rect) {
        let Some(field) = &panel.field else { return };
        let on_edge =
            |&[x, y]: &Point| x.min(y) < 2.01 || x > rect.width + 1.99 || y > rect.height + 1.99;
        for line in field.levels.iter().step_by(3).flat_map(|&level| contour(field, level, rect)) {
            for stretch in line.chunk_by(|a, b| !(on_edge(a) && on_edge(b))) {
                self.line(stretch, 9.0, Colour::Grey);
            }
        }
    }

    /// Shades each blank character whose middle lies in the band.
    fn band(&mut self, mark: &Mark, panel: &Panel, rect: Rect) {
        for rung in marks::stretches(mark, panel).into_iter().flatten() {
            let [[x, foot], [_, top]] = rung.map(|share| rect.pixel(share));
            let middles = (0..).map(|row| (f64::from(row) + 0.5) * CHARACTER[1]);
            for y in middles.skip_while(|&y| y < top).take_while(|&y| y < foot) {
                let blank = self.at([x, y]).filter(|cell| cell.0 == ' ');
                blank.into_iter().for_each(|cell| *cell = (sample(mark), mark.colour));
            }
        }
    }

    fn mark(&mut self, mark: &Mark, panel: &Panel, rect: Rect) {
        if mark.is_band() {
            return self.band(mark, panel, rect);
        }
        let (across, up) = (panel.x.shares(), panel.y.shares());
        let shares = mark.points.iter().map(|&[x, y]| [across(x), up(y)]).filter(inside);
        let mut pixels = shares.map(|share| rect.pixel(share));
        if mark.shape == Shape::Dots && !is_lettered(mark) {
            return pixels.for_each(|pixel| self.dot(pixel, mark.colour));
        }
        let mut items = Vec::new();
        marks::flat(mark, panel, rect, Theme::Light, &mut items);
        let pitch = if matches!(mark.shape, Shape::Dashes | Shape::Rule) { 12.0 } else { 2.0 };
        for item in items {
            if let Item::Stroke { lines, .. } = item {
                lines.iter().for_each(|line| self.line(line, pitch, mark.colour));
            }
        }
        let lettered: Vec<Point> = match mark.shape {
            Shape::Arrow => pixels.nth(1).into_iter().collect(),
            _ => pixels.filter(|_| is_lettered(mark)).collect(),
        };
        for pixel in lettered {
            self.at(pixel).into_iter().for_each(|cell| *cell = (sample(mark), mark.colour));
        }
    }
}
