//! Draws marks, once their points are in pixels.

use super::Rect;
use super::geometry::{between, clip, distance, inside, simplify};
use super::scene::{Item, Theme, mix};
use crate::figure::{Mark, Panel, Point, Shape, Symbol};

/// Up to this many dots are each drawn.
const FEW_DOTS: usize = 20_000;

/// Draws a mark on a flat panel, leaving out what lies beyond its axes.
pub fn flat(mark: &Mark, panel: &Panel, rect: Rect, theme: Theme, items: &mut Vec<Item>) {
    let (across, up) = (panel.x.shares(), panel.y.shares());
    let shares = mark.points.iter().map(|&[x, y]| [across(x), up(y)]);
    let points = shares.clone().filter(inside).map(|share| rect.pixel(share));
    let pixels = |line: Vec<Point>| line.into_iter().map(|share| rect.pixel(share)).collect();
    let lines: Vec<Vec<Point>> = match mark.shape {
        Shape::Dots if mark.points.len() > FEW_DOTS => {
            return cloud(mark, points, rect, theme, items);
        }
        Shape::Marker(_) | Shape::Plane => Vec::new(),
        Shape::Band | Shape::FaintBand => {
            let outline = |rungs: Vec<[Point; 2]>| {
                let tops = rungs.iter().rev().map(|rung| rung[1]);
                pixels(rungs.iter().map(|rung| rung[0]).chain(tops).collect())
            };
            stretches(mark, panel).into_iter().map(outline).collect()
        }
        Shape::Dots => {
            // On a log scale a bar that reaches zero runs off the axis.
            let bars = mark.bars().map(|bar| bar.map(|[x, y]| [across(x), up(y).max(-1.0)]));
            bars.flat_map(|bar| clip(&bar)).map(pixels).collect()
        }
        _ => clip(&shares.collect::<Vec<_>>()).into_iter().map(pixels).collect(),
    };
    paint(mark, lines, points.collect(), theme, items);
}

/// The unbroken stretches of a band, as shares of the axes that stop at their edges.
pub fn stretches(band: &Mark, panel: &Panel) -> Vec<Vec<[Point; 2]>> {
    let (across, up) = (panel.x.shares(), panel.y.shares());
    // On a log scale a band that reaches zero runs off the axis.
    let place = |[x, y]: Point| [across(x), if up(y) > 0.0 { up(y).min(1.0) } else { 0.0 }];
    let rungs: &[[Point; 2]] = band.points.as_chunks().0;
    let whole = rungs.split(|rung| rung.as_flattened().iter().any(|value| value.is_nan()));
    let placed = |rungs: &[[Point; 2]]| rungs.iter().map(|rung| rung.map(place)).collect();
    let has_width = |rungs: &Vec<[Point; 2]>| rungs.iter().any(|r| r[0][0] > rungs[0][0][0] + 1e-6);
    whole.map(placed).filter(has_width).collect()
}

/// Draws what is visible of a mark: the stretches of its line, and its points.
pub fn paint(
    mark: &Mark,
    lines: Vec<Vec<Point>>,
    points: Vec<Point>,
    theme: Theme,
    items: &mut Vec<Item>,
) {
    let (colour, paper) = (theme.rgb(mark.colour), theme.paper());
    let mut lines: Vec<Vec<Point>> = lines.iter().map(|line| simplify(line)).collect();
    match mark.shape {
        Shape::Line => items.push(Item::stroke(lines, colour, 2.0)),
        Shape::Rule => items.push(Item::stroke(lines, colour, 1.0)),
        Shape::Dashes => {
            items.push(Item::Stroke { lines, colour, width: 1.6, opacity: 1.0, dashed: true })
        }
        Shape::Trail => {
            items.push(Item::stroke(lines, colour, 1.7));
            let roomy = points.array_windows().filter(|&&[a, b]| distance(a, b) > 6.5);
            let centres = roomy.map(|pair| pair[0]).take(500).collect();
            items.push(Item::Discs { centres, colour, radius: 2.3, opacity: 1.0 });
        }
        Shape::Dots => {
            let (radius, opacity) = match points.len() {
                ..100 => (2.7, 0.9),
                100..1000 => (2.2, 0.7),
                1000..5000 => (1.6, 0.6),
                _ => (1.3, 0.45),
            };
            let ends = lines.iter().flatten().filter(|_| points.len() < 100);
            let caps: Vec<_> = ends.map(|&[x, y]| vec![[x - 3.0, y], [x + 3.0, y]]).collect();
            lines.extend(caps);
            items.push(Item::Stroke { lines, colour, width: 1.1, opacity: 0.7, dashed: false });
            items.push(Item::Discs { centres: points, colour, radius, opacity });
        }
        Shape::Arrow => {
            let Some([.., tail, tip]) = lines.last_mut().map(|line| &mut line[..]) else { return };
            let length = distance(*tail, *tip);
            if length > 2.0 {
                let neck = between(*tip, *tail, (11.0 / length).min(0.7));
                let [dx, dy] = [0.42 * (tip[1] - neck[1]), 0.42 * (neck[0] - tip[0])];
                let head = vec![*tip, [neck[0] + dx, neck[1] + dy], [neck[0] - dx, neck[1] - dy]];
                *tip = neck;
                items.extend([Item::stroke(lines, colour, 2.2), Item::fill(head, colour, None)]);
            }
        }
        Shape::Plane => {
            let (edge, colour) = (Some(colour), mix(colour, paper, 0.45));
            items.push(Item::Fill { outlines: lines, colour, opacity: 0.72, edge });
        }
        Shape::Band | Shape::FaintBand => {
            let opacity = if mark.shape == Shape::Band { 0.25 } else { 0.12 };
            let opacity = if theme == Theme::Dark { 1.4 * opacity } else { opacity };
            items.push(Item::Fill { outlines: lines, colour, opacity, edge: None });
        }
        Shape::Marker(symbol) => {
            let radius = if points.len() > 60 { 3.0 } else { 4.6 };
            for centre in points {
                items.push(Item::fill(symbol.outline(centre, radius + 1.2), paper, None));
                items.push(Item::fill(symbol.outline(centre, radius), colour, None));
                if symbol == Symbol::Ring {
                    items.push(Item::fill(symbol.outline(centre, radius - 1.7), paper, None));
                }
            }
        }
    }
}

/// Shades small cells by how many dots they hold. Dots in thinly filled cells are drawn singly.
fn cloud(
    mark: &Mark,
    points: impl Iterator<Item = Point>,
    rect: Rect,
    theme: Theme,
    items: &mut Vec<Item>,
) {
    const CELL: f64 = 2.0;
    const SHADES: f64 = 5.0;
    let [columns, rows] = [rect.width, rect.height].map(|length| (length / CELL) as usize + 1);
    let mut counts = vec![0u32; columns * rows];
    for [x, y] in points {
        counts[((y - rect.top) / CELL) as usize * columns + ((x - rect.left) / CELL) as usize] += 1;
    }
    let corner = |column: usize, row: usize| {
        [rect.left + CELL * column as f64, rect.top + CELL * row as f64]
    };
    let neighbours = |cell: usize| {
        let near = [cell.wrapping_sub(1), cell + 1, cell.wrapping_sub(columns), cell + columns];
        near.map(|cell| counts.get(cell).copied().unwrap_or(0))
    };
    let most = f64::from(counts.iter().copied().max().unwrap_or(0));
    let mut centres = Vec::new();
    let shades = (0..counts.len()).map(|cell| match (counts[cell], neighbours(cell)) {
        (0, _) => None,
        (_, near) if near.iter().filter(|&&count| count > 0).count() < 2 => {
            centres.push(corner(cell % columns, cell / columns).map(|edge| edge + CELL / 2.0));
            None
        }
        // Averaging with the neighbours calms the speckle, and so shrinks the file.
        (count, near) => {
            let mean = f64::from(count + near.iter().sum::<u32>()) / 5.0;
            Some(((mean / most).sqrt() * SHADES).min(SHADES - 1.0) as usize)
        }
    });
    let mut runs = vec![Vec::new(); SHADES as usize];
    for (row, shades) in shades.collect::<Vec<_>>().chunks(columns).enumerate() {
        let mut left = 0;
        for run in shades.chunk_by(|a, b| a == b) {
            let right = left + run.len();
            if let Some(shade) = run[0] {
                let corners = [(left, row), (right, row), (right, row + 1), (left, row + 1)];
                runs[shade].push(corners.map(|(column, row)| corner(column, row)).to_vec());
            }
            left = right;
        }
    }
    let colour = theme.rgb(mark.colour);
    items.extend(runs.into_iter().zip(1..).map(|(outlines, shade)| Item::Fill {
        outlines,
        colour,
        opacity: 0.2 + 0.8 * f64::from(shade) / SHADES,
        edge: None,
    }));
    items.push(Item::Discs { centres, colour, radius: 1.7, opacity: 0.8 });
}
