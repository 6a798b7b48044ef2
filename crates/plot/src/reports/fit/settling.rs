//! A curve that settles onto its data, step by step, beside the loss.

use downslope::Fit;

use super::series::Series;
use crate::figure::{Figure, Frame, Mark, Panel, Shape};
use crate::reports::history::{History, clock, loss_panel};
use crate::reports::pairs;
use crate::sample::Across;

/// More dots than this stay still.
const MOST_MOVING: usize = 2000;

/// `panels`, `lines` and `caption` are those of the finished fit, which the last frame shows.
pub fn figure(
    fit: &Fit,
    series: &Series,
    mut panels: [Panel; 2],
    lines: Vec<Mark>,
    caption: &str,
) -> Figure {
    let history = [History::new(fit.steps(), 0)];
    let loss = loss_panel(fit.noise.loss_name(), &history).at([0.62, 0.0, 1.0, 1.0]);
    let ([history], model) = (&history, series.model);
    // Against fitted values it is the dots that move, and not the line.
    let moving = [*model.across == Across::Fitted, true]
        .map(|moves| moves && model.rows.len() <= MOST_MOVING);
    for (panel, moves) in panels.iter_mut().zip(moving) {
        panel.marks.retain(|mark| !moves || mark.shape == Shape::Rule);
        panel.area[2] = 0.62;
    }
    let frame = |iteration: usize| {
        let (params, lines, state) = if iteration == history.last().iteration {
            (&series.params, lines.clone(), caption.into())
        } else {
            let params = &history.at(iteration).point;
            let state = pairs(fit.params.names().iter().map(String::as_str).zip(params));
            (params, vec![series.curve(params, &panels[0].x)], state)
        };
        let mut marks = vec![lines, Vec::new(), history.loss(iteration, &loss).into()];
        let scatters = moving[1].then(|| series.scatters(params)).into_iter().flatten();
        for (panel, scatter) in scatters.enumerate().filter(|&(panel, _)| moving[panel]) {
            marks[panel].extend(scatter.marks(&panels[panel]));
        }
        Frame { caption: format!("Step {iteration}:  {state}"), marks }
    };
    let frames = clock(history.last().iteration).into_iter().map(frame).collect();
    let panels = panels.into_iter().chain([loss]).collect();
    Figure { title: String::new(), size: [900.0, 500.0], panels, frames }
}
