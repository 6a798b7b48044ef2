//! The backdrop of a flat panel: axes, grid, contours and their key.

use super::geometry::{outlines, simplify};
use super::scene::{Item, Text, Theme, mix, width};
use super::{LABEL, Rect, TICK};
use crate::axis::{Axis, Ticks, numeral};
use crate::figure::{Colour, Field, Panel, Point};

fn widest(texts: impl Iterator<Item = String>) -> f64 {
    texts.map(|text| width(&text, TICK)).fold(0.0, f64::max)
}

fn upward_ticks(axis: &Axis, height: f64) -> Vec<(f64, String)> {
    axis.ticks((height / 27.0).min(8.0))
}

/// As many ticks as fit side by side in `length`.
pub fn ticks_across(axis: &Axis, length: f64, width: impl Fn(&str) -> f64) -> Vec<(f64, String)> {
    let fit = |ticks: &Vec<(f64, String)>| {
        let clear =
            |[a, b]: &[(f64, String); 2]| (b.0 - a.0) * length > width(&a.1).max(width(&b.1));
        ticks.array_windows().all(clear)
    };
    let choices = [10.0, 7.0, 5.0, 3.0, 2.0].into_iter().map(|count| axis.ticks(count));
    choices.into_iter().find(fit).unwrap_or_else(|| axis.ticks(2.0).into_iter().take(1).collect())
}

/// The room that a panel of about this height needs at its left, top, right and bottom.
pub fn margins(panel: &Panel, height: f64) -> [f64; 4] {
    let ticks = upward_ticks(&panel.y, height - 50.0).into_iter().map(|tick| tick.1);
    let key = panel.field.as_ref().map(|field| widest(level_texts(field).into_iter()));
    let bottom = if panel.x.label.is_empty() { 22.0 } else { 42.0 };
    [36.0 + widest(ticks), 8.0, key.map_or(18.0, |key| key + 36.0), bottom]
}

pub fn backdrop(panel: &Panel, rect: Rect, theme: Theme, items: &mut Vec<Item>) {
    let across = ticks_across(&panel.x, rect.width, |text| width(text, TICK) + 24.0);
    let up = upward_ticks(&panel.y, rect.height);
    // A hairline is sharp only in the middle of a pixel.
    let sharp = |share: Point| rect.pixel(share).map(|pixel| pixel.floor() + 0.5);
    if let Some(field) = &panel.field {
        contours(field, rect, theme, items);
        key(field, rect, theme, items);
    } else {
        let uprights = across.iter().map(|&(x, _)| vec![sharp([x, 0.0]), sharp([x, 1.0])]);
        let levels = up.iter().map(|&(y, _)| vec![sharp([0.0, y]), sharp([1.0, y])]);
        items.push(Item::stroke(uprights.chain(levels).collect(), theme.grid(), 1.0));
    }
    let mut lines = vec![[[0., 0.], [1., 0.], [1., 1.], [0., 1.], [0., 0.]].map(sharp).to_vec()];
    let mut write = |text: Text| items.push(Item::Text(text));
    for (share, text) in &across {
        let [x, y] = sharp([*share, 0.0]);
        lines.push(vec![[x, y], [x, y + 4.0]]);
        write(theme.text(text, [x, y + 13.0], 0.5, TICK, f64::INFINITY));
    }
    for (share, text) in &up {
        let [x, y] = sharp([0.0, *share]);
        lines.push(vec![[x, y], [x - 4.0, y]]);
        write(theme.text(text, [x - 7.0, y], 1.0, TICK, f64::INFINITY));
    }
    if let Ticks::Zero { at, cut } = panel.x.ticks {
        let share = panel.x.shares();
        let [x, y] = sharp([0.25 * share(at) + 0.75 * share(cut), 0.0]);
        lines.extend([x - 2.0, x + 2.0].map(|x| vec![[x - 2.0, y + 5.0], [x + 2.0, y - 5.0]]));
    }
    let [x, y] = rect.pixel([0.5, 0.0]);
    write(theme.text(&panel.x.label, [x, y + 31.0], 0.5, LABEL, rect.width));
    let at = [rect.left - 20.0 - widest(up.into_iter().map(|tick| tick.1)), y - rect.height / 2.0];
    write(Text { upright: true, ..theme.text(&panel.y.label, at, 0.5, LABEL, rect.height + 24.0) });
    items.push(Item::stroke(lines, theme.rgb(Colour::Grey), 1.0));
}

/// The closed outlines of the ground at or above `level`, in pixels.
pub fn contour(field: &Field, level: f64, rect: Rect) -> Vec<Vec<Point>> {
    let pixels =
        |line: Vec<Point>| line.into_iter().map(|share| rect.pixel(share)).collect::<Vec<_>>();
    let lines = outlines(&field.heights, field.side, level).into_iter().map(pixels);
    lines.map(|line| simplify(&line)).collect()
}

fn contours(field: &Field, rect: Rect, theme: Theme, items: &mut Vec<Item>) {
    for (band, &level) in [f64::NEG_INFINITY].iter().chain(&field.levels).enumerate() {
        let colour = theme.ground(band as f64 / field.levels.len().max(1) as f64);
        let edge = Some(mix(colour, theme.rgb(Colour::Ink), 0.25));
        items.push(Item::Fill {
            outlines: contour(field, level, rect),
            colour,
            opacity: 1.0,
            edge,
        });
    }
}

/// The levels, with just enough digits to tell them apart.
fn level_texts(field: &Field) -> Vec<String> {
    let texts = |digits| field.levels.iter().map(|&level| numeral(level, digits)).collect();
    let distinct = |texts: &Vec<String>| texts.array_windows().all(|[a, b]| a != b);
    (4..17).map(texts).find(distinct).unwrap_or_default()
}

fn key(field: &Field, rect: Rect, theme: Theme, items: &mut Vec<Item>) {
    let (left, bands) = (rect.left + rect.width + 9.0, field.levels.len() + 1);
    let y = |band: usize| rect.pixel([0.0, band as f64 / bands as f64])[1];
    for band in 0..bands {
        let colour = theme.ground(band as f64 / (bands - 1).max(1) as f64);
        let (low, high, right) = (y(band), y(band + 1), left + 10.0);
        let outline = vec![[left, low], [right, low], [right, high], [left, high]];
        items.push(Item::fill(outline, colour, Some(mix(colour, theme.rgb(Colour::Ink), 0.25))));
    }
    let every = (16.0 * bands as f64 / rect.height).ceil().max(1.0) as usize;
    for (band, text) in level_texts(field).iter().enumerate().step_by(every) {
        items.push(Item::Text(theme.text(
            text,
            [left + 14.0, y(band + 1)],
            0.0,
            TICK - 1.0,
            200.0,
        )));
    }
}
