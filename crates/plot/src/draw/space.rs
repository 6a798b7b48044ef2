//! A surface in perspective-free space, and marks that it may hide.
//!
//! Places are in the unit cube that the three axes span. Marks are drawn over the surface, and
//! faded where it stands between them and the eye, so that the surface is drawn only once.

use super::flat::ticks_across;
use super::geometry::{between, clip, distance, inside, simplify, trim};
use super::marks::paint;
use super::scene::{Item, Theme, mix, width};
use super::{LABEL, Rect, TICK};
use crate::figure::{Angle, Colour, Field, Mark, Panel, Point, Shape};

type Place = [f64; 3];

/// The cube is drawn this high for its width.
const HEIGHT: f64 = 0.72;
/// The most cells along each side of the mesh.
const CELLS: usize = 40;

pub struct Space<'a> {
    panel: &'a Panel,
    field: &'a Field,
    /// Pixels to the right and down for a unit along each axis.
    right: Place,
    down: Place,
    /// Towards the eye.
    eye: Place,
    centre: Point,
}

fn dot(a: Place, b: Place) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

impl<'a> Space<'a> {
    pub fn new(panel: &'a Panel, rect: Rect) -> Option<Self> {
        let (field, Angle { azimuth, elevation }) = (panel.field.as_ref()?, panel.angle?);
        let (sin, cos) = azimuth.to_radians().sin_cos();
        let (rise, run) = elevation.clamp(1.0, 89.0).to_radians().sin_cos();
        // The size does not depend on the azimuth, so that a turning surface does not pulse.
        let diagonal = std::f64::consts::SQRT_2;
        let size = (rect.width / diagonal).min(rect.height / (diagonal * rise + HEIGHT * run));
        Some(Space {
            panel,
            field,
            right: [cos, sin, 0.0].map(|k| k * size),
            down: [sin * rise, -cos * rise, -HEIGHT * run].map(|k| k * size),
            eye: [sin * run, -cos * run, rise / HEIGHT],
            centre: rect.pixel([0.5, 0.5]),
        })
    }

    pub fn place(&self, [x, y]: Point, z: f64) -> Place {
        [self.panel.x.shares()(x), self.panel.y.shares()(y), self.field.z.shares()(z)]
    }

    pub fn pixel(&self, place: Place) -> Point {
        let offset = place.map(|share| share - 0.5);
        [self.centre[0] + dot(offset, self.right), self.centre[1] + dot(offset, self.down)]
    }

    fn pixels(&self, line: &[Place]) -> Vec<Point> {
        line.iter().map(|&place| self.pixel(place)).collect()
    }

    /// The height of the surface in the cube.
    fn ground(&self, x: f64, y: f64) -> f64 {
        let Field { side, heights, z, .. } = self.field;
        let [x, y] = [x, y].map(|share| share * (side - 1) as f64);
        let [i, j] = [x, y].map(|at| (at as usize).min(side - 2));
        let pair = |i: usize| [heights[j * side + i], heights[(j + 1) * side + i]];
        let [near, far] = between(pair(i), pair(i + 1), x - i as f64);
        z.shares()(near + (far - near) * (y - j as f64))
    }

    /// The places on the line of sight from `place` to the side or top of the cube.
    fn sight(&self, place: Place) -> impl Iterator<Item = Place> {
        let ray = (2..).map(move |k| [0, 1, 2].map(|a| place[a] + self.eye[a] * k as f64 / 96.0));
        ray.take_while(inside)
    }

    /// Negative where the surface hides `place`.
    fn clearance(&self, place: Place) -> f64 {
        let gaps = self.sight(place).map(|[x, y, z]| z - self.ground(x, y));
        // A line of sight that stays beneath the surface leaves by the open side.
        let [low, high] = gaps.fold([1.0, -1.0], |[a, b]: Point, gap| [a.min(gap), b.max(gap)]);
        let own = place[2] - self.ground(place[0], place[1]);
        (low.min(own) + 0.006).max(-high.max(own) - 0.006)
    }

    /// The nearest point of the surface that is drawn at `pixel`, as shares of `x` and `y`.
    pub fn pick(&self, pixel: Point) -> Option<Point> {
        let shares = |k: usize| [k % self.field.side, k / self.field.side];
        let nodes = (0..self.field.heights.len()).map(|k| {
            let [x, y] = shares(k).map(|at| at as f64 / (self.field.side - 1) as f64);
            [x, y, self.ground(x, y)]
        });
        let miss = |place: &Place| distance(self.pixel(*place), pixel);
        let near = nodes.filter(|place| inside(place) && miss(place) < 8.0);
        let cost = |place: &Place| miss(place) - 40.0 * dot(*place, self.eye);
        near.min_by(|a, b| cost(a).total_cmp(&cost(b))).map(|[x, y, _]| [x, y])
    }

    pub fn backdrop(&self, theme: Theme, items: &mut Vec<Item>) {
        self.axes(theme, items);
        let cells = CELLS.min(self.field.side - 1);
        let order = |k: usize, axis: usize| if self.eye[axis] > 0.0 { k } else { cells - 1 - k };
        let levels: Vec<f64> =
            self.field.levels.iter().copied().map(self.field.z.shares()).collect();
        for (i, j) in (0..cells * cells).map(|k| (order(k % cells, 0), order(k / cells, 1))) {
            let corners = [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)].map(|(i, j)| {
                let [x, y] = [i, j].map(|k| k as f64 / cells as f64);
                [x, y, self.ground(x, y)]
            });
            let whole = self.defined(corners);
            let cell = trim(&trim(&whole, |place| place[2]), |place| 1.0 - place[2]);
            // A cell that runs from floor to ceiling straddles a pole.
            let heights = || whole.iter().map(|place| place[2]);
            if cell.len() < 3 || (heights().any(|z| z < 0.0) && heights().any(|z| z > 1.0)) {
                continue;
            }
            let ground = theme.ground(rank(&levels, heights().sum::<f64>() / whole.len() as f64));
            let colour = mix(ground, [16, 34, 58], 0.15 * (1.0 - light(&cell)));
            let edge = mix(colour, theme.rgb(Colour::Ink), 0.16);
            items.push(Item::fill(self.pixels(&cell), colour, Some(edge)));
        }
    }

    /// The part of a cell over which the function has a value.
    fn defined(&self, corners: [Place; 4]) -> Vec<Place> {
        let mut kept = Vec::with_capacity(5);
        for (a, b) in (0..4).map(|k| (corners[k], corners[(k + 1) % 4])) {
            kept.extend(a[2].is_finite().then_some(a));
            if a[2].is_finite() != b[2].is_finite() {
                let (from, to) = if a[2].is_finite() { (a, b) } else { (b, a) };
                let places = (1..16).map(|k| between(from, to, f64::from(k) / 16.0));
                let places = places.map(|[x, y, _]| [x, y, self.ground(x, y)]);
                kept.extend(places.take_while(|place| place[2].is_finite()).last());
            }
        }
        kept
    }

    /// The floor and the two far walls, with ticks along the near edges and the left one.
    fn axes(&self, theme: Theme, items: &mut Vec<Item>) {
        let near = [0, 1].map(|axis| f64::from(self.eye[axis] > 0.0));
        let (far, left) = (near.map(|k| 1.0 - k), [0, 1].map(|a| f64::from(self.right[a] < 0.0)));
        let (mut grid, mut edges) = (Vec::new(), Vec::new());
        for (a, axis) in [&self.panel.x, &self.panel.y, &self.field.z].into_iter().enumerate() {
            let on = |mut place: Place, share: f64| {
                place[a] = share;
                self.pixel(place)
            };
            let (edge, walls) = match a {
                2 => ([left[0], left[1], 0.0], [[near[0], far[1], 0.0], [far[0], near[1], 0.0]]),
                _ => ([near[0], near[1], 0.0], [[near[0], near[1], 0.0], [far[0], far[1], 1.0]]),
            };
            let rule = |at| vec![on(walls[0], at), on([far[0], far[1], 0.0], at), on(walls[1], at)];
            let (middle, inner) = (on(edge, 0.5), on([far[0], far[1], 0.0], 0.5));
            let outward =
                [0, 1].map(|k| (middle[k] - inner[k]) / distance(middle, inner).max(1e-9));
            let outward = if a == 2 { [-1.0, 0.0] } else { outward };
            let out = |from: Point, by: f64| [0, 1].map(|k| from[k] + outward[k] * by);
            let anchor = (1.0 - 2.0 * outward[0]).clamp(0.0, 2.0).round() / 2.0;
            let length = distance(on(edge, 0.0), on(edge, 1.0));
            let room = |text: &str| if a == 2 { 28.0 } else { width(text, TICK).min(40.0) + 18.0 };
            let mut reach: f64 = 0.0;
            grid.extend([rule(0.0), rule(1.0)]);
            edges.push(vec![on(edge, 0.0), on(edge, 1.0)]);
            for (share, text) in ticks_across(axis, length, room) {
                let at = on(edge, share);
                grid.push(rule(share));
                edges.push(vec![at, out(at, 4.0)]);
                reach = reach.max(width(&text, TICK) * outward[0].abs());
                // The corners are shared with another axis, whose text would collide.
                if (0.04..0.96).contains(&share) || (a == 2 && share > 0.5) {
                    let at = out(at, 7.0 + 7.0 * outward[1].abs());
                    items.push(Item::Text(theme.text(&text, at, anchor, TICK - 1.0, 200.0)));
                }
            }
            let at = out(middle, reach + 18.0 + 18.0 * outward[1].abs());
            let mut label = theme.text(&axis.label, at, 0.5, LABEL, length.max(60.0));
            (label.upright, label.anchor) = (a == 2, if a == 2 { 0.5 } else { anchor });
            items.push(Item::Text(label));
        }
        items.push(Item::stroke(grid, theme.grid(), 1.0));
        items.push(Item::stroke(edges, theme.rgb(Colour::Grey), 1.0));
    }

    pub fn mark(&self, mark: &Mark, theme: Theme, items: &mut Vec<Item>) {
        let places = mark.points.iter().zip(&mark.heights).map(|(&point, &z)| self.place(point, z));
        let places: Vec<Place> = places.collect();
        let (mut seen, mut hidden) = (Vec::new(), Vec::new());
        match mark.shape {
            Shape::Plane => seen.push(self.pixels(&places)),
            Shape::Marker(_) | Shape::Dots => {}
            Shape::Arrow => seen.extend(clip(&places).iter().map(|line| self.pixels(line))),
            _ => clip(&places).iter().for_each(|line| self.split(line, &mut seen, &mut hidden)),
        }
        let colour = theme.rgb(mark.colour);
        items.push(Item::Stroke { lines: hidden, colour, width: 1.2, opacity: 0.45, dashed: true });
        // A lone marker is what the picture is about, so it is never faded.
        let shown = |place: &Place| places.len() == 1 || self.clearance(*place) >= 0.0;
        let (near, far): (Vec<Place>, Vec<Place>) =
            places.iter().copied().filter(inside).partition(shown);
        if let Shape::Marker(symbol) = mark.shape {
            let outlines =
                far.iter().map(|&place| symbol.outline(self.pixel(place), 4.0)).collect();
            items.push(Item::Fill { outlines, colour, opacity: 0.3, edge: None });
        }
        paint(mark, seen, self.pixels(&near), theme, items);
    }

    /// Sorts a line into the stretches that are seen and those that are hidden.
    fn split(&self, line: &[Place], seen: &mut Vec<Vec<Point>>, hidden: &mut Vec<Vec<Point>>) {
        let pieces = line.array_windows().flat_map(|&[a, b]| {
            let count = (distance(self.pixel(a), self.pixel(b)) / 4.0).ceil().max(1.0);
            (0..count as usize).map(move |k| [k, k + 1].map(|k| between(a, b, k as f64 / count)))
        });
        let pieces: Vec<_> = pieces.map(|piece| (self.clearance(piece[1]) >= 0.0, piece)).collect();
        for run in pieces.chunk_by(|a, b| a.0 == b.0) {
            let places = [run[0].1[0]].into_iter().chain(run.iter().map(|piece| piece.1[1]));
            let line = simplify(&self.pixels(&places.collect::<Vec<_>>()));
            if run[0].0 { seen.push(line) } else { hidden.push(line) }
        }
    }
}

/// How squarely a cell faces the lamp, from -1 to 1.
fn light(cell: &[Place]) -> f64 {
    let sides = || cell.iter().zip(cell.iter().cycle().skip(1));
    let area = |i: usize, j: usize| sides().map(|(a, b)| a[i] * b[j] - a[j] * b[i]).sum::<f64>();
    let normal = [area(1, 2) * HEIGHT, area(2, 0) * HEIGHT, area(0, 1)];
    dot(normal, [-0.45, -0.35, 0.82]) / dot(normal, normal).sqrt().max(1e-300)
}

/// Where `height` comes among the contours, smoothly from 0 to 1.
fn rank(levels: &[f64], height: f64) -> f64 {
    let band = levels.partition_point(|&level| level <= height);
    let low = band.checked_sub(1).map_or(0.0, |below| levels[below]);
    let within = (height - low) / (levels.get(band).unwrap_or(&1.0) - low);
    (band as f64 + within.clamp(0.0, 1.0)) / (levels.len() + 1) as f64
}
