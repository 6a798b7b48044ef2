//! The figure of `minimize`: the path over the ground, beside the loss. Several runs race.

use downslope::report::text::count;
use downslope::solve::Iterate;
use downslope::{Minimum, Result, Status, Table};

use super::history::{History, clock, loss_panel};
use super::{View, contours, pairs, typeset};
use crate::axis::{Axis, numeral};
use crate::figure::{Colour, Figure, Frame, GAP, Mark, Panel, Shape, Symbol};
use crate::sample::{Curve, Function, MOST_ROWS, alike};

impl Figure {
    /// The runs, which need a sketch or a trace, are of one problem by different methods. `table` is its
    /// data, if it has any. With more than two free variables only the loss is shown.
    pub fn of_descent(runs: &[Minimum], table: Option<&Table>, view: &View) -> Result<Figure> {
        Figure::of_race(runs, table, view, clock)
    }

    /// As [`Figure::of_descent`], with only the frame of one iteration.
    pub fn of_descent_at(
        runs: &[Minimum],
        table: Option<&Table>,
        view: &View,
        iteration: usize,
    ) -> Result<Figure> {
        Figure::of_race(runs, table, view, |_| vec![iteration])
    }

    /// `clock` is told the last iteration, and chooses those to show.
    fn of_race(
        runs: &[Minimum],
        table: Option<&Table>,
        view: &View,
        clock: impl Fn(usize) -> Vec<usize>,
    ) -> Result<Figure> {
        view.check()?;
        let Some(first) = runs.first().filter(|_| runs.iter().all(|run| !run.steps().is_empty()))
        else {
            refuse!("a plot of a descent needs its steps; ask the run for a sketch or a trace");
        };
        if runs.iter().any(|run| run.point.names() != first.point.names()) {
            refuse!("the runs of a race must have the same variables");
        }
        let histories: Vec<History> =
            runs.iter().zip(0..).map(|(run, k)| History::new(run.steps(), k)).collect();
        let free = (0..first.bounds.len().min(first.steps()[0].point.len()))
            .filter(|&k| first.bounds[k][0] < first.bounds[k][1]);
        let race = Race { runs, histories, free: free.collect(), view };
        let mut panels = match (&first.formula, race.free.len()) {
            (Some(text), 1 | 2) => race.ground(&Function::new(
                text,
                first.point.names(),
                first.point.values(),
                table,
            )?)?,
            _ => Vec::new(),
        };
        let mut loss = loss_panel(race.height(), &race.histories);
        if panels.is_empty() {
            (loss.x, loss.y) = (loss.x.or(view.x), loss.y.or(view.y));
        }
        panels.push(loss);
        let (edges, size): (&[f64], _) = match panels.len() {
            1 => (&[0.0, 1.0], [720.0, 440.0]),
            2 => (&[0.0, 0.55, 1.0], [880.0, 460.0]),
            _ => (&[0.0, 0.36, 0.72, 1.0], [1240.0, 460.0]),
        };
        for (panel, &[left, right]) in panels.iter_mut().zip(edges.array_windows()) {
            panel.area = [left, 0.0, right, 1.0];
        }
        let last = race.histories.iter().map(|run| run.last().iteration).max().unwrap_or(0);
        let frames =
            clock(last).into_iter().map(|iteration| race.frame(iteration, &panels)).collect();
        let verb = if first.maximize { "Maximising" } else { "Minimising" };
        let title = format!("{verb} {}", typeset(first.formula.as_deref().unwrap_or("a function")));
        Ok(Figure { title, size, panels, frames })
    }
}

struct Race<'a> {
    runs: &'a [Minimum],
    histories: Vec<History<'a>>,
    /// The variables that are not fixed.
    free: Vec<usize>,
    view: &'a View,
}

impl Race<'_> {
    fn height(&self) -> &'static str {
        if self.runs[0].maximize { "value" } else { "loss" }
    }

    /// The steps to keep in view. Of a run that flies off, that is just the beginning.
    fn in_view(&self) -> Vec<&Iterate> {
        let flies_off = |run: &Minimum| matches!(run.status, Status::Diverged | Status::Unbounded);
        let most = if self.runs.iter().all(flies_off) { 8 } else { 1 };
        let steps =
            self.runs.iter().zip(&self.histories).flat_map(|(run, History { steps, .. })| {
                let away = |step: &Iterate| {
                    self.free
                        .iter()
                        .map(|&k| (step.point[k] - steps[0].point[k]).abs())
                        .sum::<f64>()
                };
                let limit = 8.0 * steps.get(1).map_or(0.0, |step| away(step));
                let near =
                    steps.iter().take(most).take_while(move |step| away(step) <= limit).count();
                &steps[..if flies_off(run) { near.max(1) } else { steps.len() }]
            });
        steps.copied().collect()
    }

    /// An axis that holds the paths, with room around the best end to show what lies beyond it.
    fn axis(&self, function: &Function, variable: usize, beyond: f64) -> Axis {
        let (steps, name) = (self.in_view(), &function.names[variable]);
        let places = || steps.iter().map(|step| step.point[variable]);
        if places().all(|x| x == steps[0].point[variable]) {
            return function.window(variable, self.view.across());
        }
        let sign = if self.runs[0].maximize { -1.0 } else { 1.0 };
        let best = steps.iter().min_by(|a, b| (sign * a.value).total_cmp(&(sign * b.value)));
        let paths = Axis::over(name, self.view.across(), places());
        let end = paths.shares()(best.unwrap_or(&steps[0]).point[variable]);
        let beyond = beyond * end.max(1.0 - end);
        let around = [end - beyond, end + beyond].map(|share| paths.value(share));
        Axis::over(name, paths.scale, places().chain(around)).padded(0.12)
    }

    fn ground(&self, function: &Function) -> Result<Vec<Panel>> {
        let sampled = if function.rows > MOST_ROWS {
            " (the ground is drawn from a sample of the rows)"
        } else {
            ""
        };
        let start = self.histories[0].steps[0];
        let start = Mark::raised(Shape::Marker(Symbol::Ring), Colour::Ink, &[self.place(start)]);
        let start = start.label(format!("start{sampled}"));
        let mut panels = match self.free[..] {
            [x, y] => {
                let axes = [x, y].map(|variable| self.axis(function, variable, 0.3));
                let axes = self.view.ground(alike(axes, 5.0))?;
                let field = function.field([x, y], &axes, self.height(), &[]);
                let flat = contours(axes, field, Vec::new());
                let surface =
                    self.view.angle.map(|angle| Panel { angle: Some(angle), ..flat.clone() });
                surface.into_iter().chain([flat]).collect()
            }
            _ => {
                let x = self.axis(function, self.free[0], 0.7).or(self.view.x);
                let curve = Curve::new(function.along(self.free[0]), &x);
                let heights = self.in_view().into_iter().map(|step| step.value);
                let y = self.view.upright(self.height(), heights.chain(curve.extent));
                vec![Panel::new(x, y, vec![Mark::new(Shape::Line, Colour::Grey, curve.points)])]
            }
        };
        for panel in &mut panels {
            panel.marks.extend(self.bounds(panel));
            panel.marks.push(start.clone());
        }
        Ok(panels)
    }

    /// A dashed line across the panel at each bound that is in view.
    fn bounds(&self, panel: &Panel) -> Option<Mark> {
        let ranges = [panel.x.range, panel.y.range];
        let mut points = Vec::new();
        for (along, &variable) in self.free.iter().enumerate() {
            let [low, high] = ranges[along];
            for bound in self.runs[0].bounds[variable]
                .into_iter()
                .filter(|bound| (low..=high).contains(bound))
            {
                points.extend(
                    ranges[1 - along]
                        .map(|end| if along == 0 { [bound, end] } else { [end, bound] }),
                );
                points.push(GAP);
            }
        }
        (!points.is_empty()).then(|| Mark::new(Shape::Dashes, Colour::Ink, points).label("bound"))
    }

    /// Where a step is drawn on the curve, or on the contours and the surface.
    fn place(&self, step: &Iterate) -> [f64; 3] {
        let up = self.free.get(1).map_or(step.value, |&variable| step.point[variable]);
        [step.point[self.free[0]], up, step.value]
    }

    fn frame(&self, iteration: usize, panels: &[Panel]) -> Frame {
        let on_panel = |(index, panel): (usize, &Panel)| {
            let (mut trails, mut heads) = (Vec::new(), Vec::new());
            for (run, history) in self.runs.iter().zip(&self.histories) {
                let [trail, head] = match index + 1 == panels.len() {
                    true => history.loss(iteration, panel),
                    false => history.marks(iteration, |step| self.place(step)),
                };
                let (ending, steps) = (run.status.name(), count(run.iterations, "step"));
                trails.push(trail);
                heads.push(head.label(match run.status {
                    Status::IterationLimit => run.method.to_string(),
                    _ => format!("{}: {ending} after {steps}", run.method),
                }));
            }
            trails.into_iter().chain(heads).collect()
        };
        let state = match &self.histories[..] {
            [only] => {
                let (step, names) = (only.at(iteration), self.runs[0].point.names());
                let shown = self
                    .free
                    .iter()
                    .filter(|_| panels.len() > 1)
                    .map(|&k| (&*names[k], &step.point[k]));
                pairs(shown.chain([(self.height(), &step.value)]))
            }
            all => {
                let each = self.runs.iter().zip(all).map(|(run, history)| {
                    format!("{} {}", run.method, numeral(history.at(iteration).value, 3))
                });
                format!("{} of {}", self.height(), each.collect::<Vec<_>>().join(",  "))
            }
        };
        Frame {
            caption: format!("Step {iteration}:  {state}"),
            marks: panels.iter().enumerate().map(on_panel).collect(),
        }
    }
}
