//! Cutting and thinning lines, and tracing contours.

use crate::figure::Point;

pub fn between<const N: usize>(a: [f64; N], b: [f64; N], share: f64) -> [f64; N] {
    std::array::from_fn(|k| a[k] + (b[k] - a[k]) * share)
}

pub fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// Whether a point lies in the unit square or cube.
pub fn inside<const N: usize>(point: &[f64; N]) -> bool {
    point.iter().all(|share| (-1e-9..=1.0 + 1e-9).contains(share))
}

/// The stretches of a line that lie in the unit square or cube.
pub fn clip<const N: usize>(line: &[[f64; N]]) -> Vec<Vec<[f64; N]>> {
    let mut stretches: Vec<Vec<[f64; N]>> = Vec::new();
    for &[mut a, mut b] in line.array_windows() {
        if !a.iter().chain(&b).all(|share| share.is_finite()) {
            continue;
        }
        for k in 0..N {
            // Each end is cut by measuring from the other, as it may itself be very far off.
            let cut = |from: [f64; N], end: [f64; N]| {
                let edge = end[k].clamp(0.0, 1.0);
                let share = (edge - from[k]) / (end[k] - from[k]);
                let mut point = if edge == end[k] { end } else { between(from, end, share) };
                point[k] = if (share - 0.5).abs() > 0.5 { end[k] } else { edge };
                point
            };
            if a[k].max(b[k]) >= 0.0 && a[k].min(b[k]) <= 1.0 {
                a = cut(b, a);
                b = cut(a, b);
            }
        }
        match stretches.last_mut() {
            _ if !inside(&a) || !inside(&b) => {}
            Some(stretch) if stretch.last() == Some(&a) => stretch.push(b),
            _ => stretches.push(vec![a, b]),
        }
    }
    stretches
}

/// The part of a polygon where `margin`, a linear function, is not negative.
pub fn trim(polygon: &[[f64; 3]], margin: impl Fn([f64; 3]) -> f64) -> Vec<[f64; 3]> {
    let mut kept = Vec::with_capacity(polygon.len() + 1);
    for (&a, &b) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (here, there) = (margin(a), margin(b));
        kept.extend((here >= 0.0).then_some(a));
        if (here >= 0.0) != (there >= 0.0) {
            kept.push(between(a, b, here / (here - there)));
        }
    }
    kept
}

/// Drops the points of a line of pixels that make no visible difference (Douglas and Peucker).
pub fn simplify(line: &[Point]) -> Vec<Point> {
    // Short pieces bound the quadratic worst case.
    const PIECE: usize = 128;
    let mut kept: Vec<Point> = line.first().copied().into_iter().collect();
    for start in (0..line.len().saturating_sub(1)).step_by(PIECE) {
        keep_corners(&line[start..line.len().min(start + PIECE + 1)], &mut kept);
    }
    kept
}

fn keep_corners(line: &[Point], kept: &mut Vec<Point>) {
    let (a, b) = (line[0], line[line.len() - 1]);
    let [dx, dy] = [b[0] - a[0], b[1] - a[1]];
    let squared_miss = |p: Point| {
        let along = ((p[0] - a[0]) * dx + (p[1] - a[1]) * dy) / (dx * dx + dy * dy + 1e-12);
        let [x, y] = between(a, b, along.clamp(0.0, 1.0));
        (p[0] - x).powi(2) + (p[1] - y).powi(2)
    };
    let misses = (1..line.len() - 1).map(|k| (squared_miss(line[k]), k));
    match misses.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((miss, k)) if miss > 0.01 => {
            keep_corners(&line[..=k], kept);
            keep_corners(&line[k..], kept);
        }
        _ => kept.push(b),
    }
}

/// The closed outlines of where a square grid reaches `level`, in the unit square (marching
/// squares). Ground that is undefined, or beyond the grid, counts as lower than any level.
pub fn outlines(heights: &[f64], side: usize, level: f64) -> Vec<Vec<Point>> {
    let wide = side + 2;
    let mut padded = vec![f64::NAN; wide * wide];
    for (row, heights) in heights.chunks(side).enumerate() {
        padded[(row + 1) * wide + 1..][..side].copy_from_slice(heights);
    }
    let high = |node: usize| padded[node] >= level;
    let place =
        |node: usize| [node % wide, node / wide].map(|k| (k as f64 - 1.0) / (side - 1) as f64);
    // Edge `2n` joins node `n` to its right, and `2n + 1` to the node above.
    let crossing = |edge: usize| {
        let (a, b) = (edge / 2, edge / 2 + [1, wide][edge % 2]);
        let (from, to) = if high(a) { (a, b) } else { (b, a) };
        let share = (level - padded[from]) / (padded[to] - padded[from]);
        between(place(from), place(to), if share.is_finite() { share } else { 0.0 })
    };
    let mut next = std::collections::BTreeMap::new();
    for node in (0..wide - 1).flat_map(|row| row * wide..(row + 1) * wide - 1) {
        let corners = [node, node + 1, node + wide + 1, node + wide].map(high);
        if corners == [corners[0]; 4] {
            continue;
        }
        let edges = [2 * node, 2 * node + 3, 2 * (node + wide), 2 * node + 1];
        for leaving in (0..4).filter(|&k| corners[k] && !corners[(k + 1) % 4]) {
            let entering = (leaving + 1..leaving + 4).find(|&k| corners[(k + 1) % 4]);
            next.extend(entering.map(|k| (edges[leaving], edges[k % 4])));
        }
    }
    let mut loops = Vec::new();
    while let Some((first, second)) = next.pop_first() {
        let rest = std::iter::successors(Some(second), |edge| next.remove(edge));
        loops.push([first].into_iter().chain(rest).map(crossing).collect());
    }
    loops
}
