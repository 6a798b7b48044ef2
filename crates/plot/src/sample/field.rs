//! A function of two variables as a grid, with contours at heights that show its shape.

use super::{Function, quantiles};
use crate::axis::{Axis, Scale, multiples, round_step};
use crate::figure::Field;

const LEVELS: usize = 12;

impl Function {
    /// The axis of heights is named `label`, and reaches all of `wanted`.
    pub fn field(
        &self,
        variables: [usize; 2],
        [x, y]: &[Axis; 2],
        label: &str,
        wanted: &[f64],
    ) -> Field {
        // One more than a multiple of the surface's cells, so that their corners are nodes.
        let side = if self.rows > 2000 { 81 } else { 161 };
        let ys: Vec<f64> =
            y.spread(side).into_iter().flat_map(|y| std::iter::repeat_n(y, side)).collect();
        let heights = self.moving(variables.into())(&[&x.spread(side).repeat(side), &ys]);
        let quantile = quantiles(&heights);
        // A pole would flatten everything else.
        let body = quantile(0.96) - quantile(0.04);
        let ends = [(0.0, 0.04, -1.0), (1.0, 0.96, 1.0)].map(|(end, near, way)| {
            let spike = way * (quantile(end) - quantile(near)) > 6.0 * body && body > 0.0;
            if spike && is_sharp(&heights, side, quantile(end), quantile(0.5)) {
                quantile(near) + way * 0.5 * body
            } else {
                quantile(end)
            }
        });
        let z = Axis::over(label, Scale::Linear, ends.iter().chain(wanted).copied());
        Field { levels: levels(ends, quantile), z, side, heights }
    }
}

/// Whether the ground falls most of the way from `peak` to `usual` within two nodes of the peak.
fn is_sharp(heights: &[f64], side: usize, peak: f64, usual: f64) -> bool {
    let top = heights.iter().position(|&height| height == peak).unwrap_or(0);
    let across =
        [top.wrapping_sub(2), top + 2].into_iter().filter(|node| node / side == top / side);
    let mut near = across
        .chain([top.wrapping_sub(2 * side), top + 2 * side])
        .filter_map(|node| heights.get(node));
    near.any(|height| !((height - usual) / (peak - usual) > 0.5))
}

/// Even steps, which show steepness, unless they would leave most of the picture blank.
fn levels([low, high]: [f64; 2], quantile: impl Fn(f64) -> f64) -> Vec<f64> {
    if !(high - low > 1e-13 * high.abs() && (high - low).is_finite()) {
        return Vec::new();
    }
    let mut levels = multiples([low, high], round_step((high - low) / 18.0));
    let median = (quantile(0.5) - low) / (high - low);
    let tails = (quantile(0.5) - quantile(0.1)).max(quantile(0.9) - quantile(0.5)) / (high - low);
    let plateau = (quantile(0.35) - low).min(high - quantile(0.65)) < 0.02 * tails * (high - low);
    if !(0.16..=0.84).contains(&median) && !plateau {
        // Closer together at the flat end, where the valley or the summit is.
        let share = |k: usize| (k as f64 / (LEVELS as f64 + 0.5)).powf(1.7);
        let height = |k| quantile(if median < 0.5 { share(k) } else { 1.0 - share(k) });
        let rounded = |k: usize| {
            let step = round_step((height(k) - height(k - 1)).abs() / 5.0);
            (height(k) / step).round() * step
        };
        levels = (1..=LEVELS).map(rounded).collect();
        levels.sort_by(f64::total_cmp);
        levels.dedup();
    }
    levels.retain(|&level| low < level && level < high);
    levels
}

/// Gives two axes one scale, so that right angles look right, unless one is `most` times longer.
pub fn alike(axes: [Axis; 2], most: f64) -> [Axis; 2] {
    let longest = axes[0].span().max(axes[1].span());
    if axes.iter().any(|axis| axis.span() * most < longest) {
        return axes;
    }
    axes.map(|axis| {
        let share = (longest / axis.span() - 1.0) / 2.0;
        axis.padded(share)
    })
}
