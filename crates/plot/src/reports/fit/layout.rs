//! The two panels of a fit, the data above the residuals, and the axes that suit them.

use downslope::report::text::count;

use super::scatter::{REST, Scatter};
use super::series::Series;
use crate::axis::{Axis, Scale, Ticks};
use crate::figure::{Colour, Mark, Panel, Point, Shape};
use crate::reports::View;
use crate::sample::Across;

/// How far past the data an axis goes for a band, and for an outlier, in lengths of their range.
const BAND_ROOM: f64 = 0.2;
const OUTLIER_ROOM: f64 = 0.6;

pub struct Layout<'a> {
    pub x: Axis,
    pub data: Vec<Scatter>,
    pub residuals: Vec<Scatter>,
    first: &'a Series<'a>,
    view: &'a View,
}

impl<'a> Layout<'a> {
    /// `series` is not empty.
    pub fn new(series: &'a [Series<'a>], view: &'a View) -> Self {
        let (data, residuals): (Vec<_>, _) =
            series.iter().map(|series| series.scatters(&series.params).into()).unzip();
        let (first, label) = (&series[0], series[0].model.across_label());
        let xs = || data.iter().flat_map(Scatter::points).map(|point| point[0]);
        let x = match first.model.across {
            Across::Groups => {
                let own = series.iter().take_while(|other| std::ptr::eq(other.model, first.model));
                Axis::of_groups(&label, own.map(|series| series.cell.join(", ")).collect())
            }
            across => {
                let has_zero = view.log_x && *across != Across::Fitted && xs().any(|x| x == 0.0);
                let axis = Axis::over(&label, view.across(), xs()).padded(0.025);
                if has_zero { axis.with_zero() } else { axis }.or(view.x)
            }
        };
        Layout { x, data, residuals, first, view }
    }

    /// Owns up to the rows that are not drawn.
    pub fn remarks(&self) -> Vec<String> {
        let (rows, has_zero) = (&self.first.model.rows, self.x.ticks != Ticks::Round);
        let is_off = |&&[x, y]: &&Point| {
            self.x.scale == Scale::Log && (x < 0.0 || x == 0.0 && !has_zero)
                || self.view.log_y && y <= 0.0
        };
        let off = self.data.iter().flat_map(Scatter::points).filter(is_off).count();
        let sample = format!("An even sample: {} of {} rows", rows.len(), rows.whole_len());
        let off = (off > 0).then(|| format!("{} at or below zero not shown", count(off, "row")));
        rows.is_sample().then_some(sample).into_iter().chain(off).collect()
    }

    /// The panels with their dots. The upper one leaves room for the bands among `lines`.
    pub fn panels(self, lines: &[Mark]) -> [Panel; 2] {
        let Layout { x, data, residuals, first, view } = self;
        let in_view = |point: &&Point| match x.ticks {
            Ticks::Round => (x.range[0]..=x.range[1]).contains(&point[0]),
            _ => true,
        };
        let bars: Vec<Point> = data.iter().flat_map(|own| own.dots.bars()).flatten().collect();
        let dots = data.iter().flat_map(|own| &own.dots.points).chain(&bars).filter(in_view);
        let core = Axis::over("", Scale::log_if(view.log_y), dots.map(|point| point[1]));
        let [low, high] = core.clone().padded(BAND_ROOM).range;
        let bands = lines.iter().filter(|mark| mark.is_band()).flat_map(|mark| &mark.points);
        let edges = bands.map(|point| point[1]).filter(|y| (low..=high).contains(y));
        let heights = with_outliers(&core, &data, in_view).into_iter().chain(edges);
        let y = view.upright(&first.model.response, heights);

        let dots = residuals.iter().flat_map(|own| &own.dots.points).filter(in_view);
        let core = around_zero("", dots.map(|point| point[1]));
        let label = if first.is_scaled() { "residual / σ" } else { "residual" };
        let misses = around_zero(label, with_outliers(&core, &residuals, in_view)).padded(0.08);

        let zero = Mark::new(Shape::Rule, Colour::Ink, x.range.map(|x| [x, 0.0]).into());
        let mut lower = Panel::new(x.clone(), misses, Vec::new()).at([0.0, 0.64, 1.0, 1.0]);
        let mut upper =
            Panel::new(Axis { label: String::new(), ..x }, y, Vec::new()).at([0.0, 0.0, 1.0, 0.64]);
        for (panel, scatters) in [(&mut upper, data), (&mut lower, residuals)] {
            panel.marks = scatters.into_iter().flat_map(|scatter| scatter.marks(panel)).collect();
            panel.marks.sort_by_key(|mark| mark.shape != Shape::Dots);
        }
        lower.marks.push(zero);
        [upper, lower]
    }
}

fn around_zero(label: &str, values: impl IntoIterator<Item = f64>) -> Axis {
    let sizes = values.into_iter().map(f64::abs).filter(|size| size.is_finite());
    let reach = sizes.fold(0.0, f64::max);
    Axis::over(label, Scale::Linear, [-reach, reach])
}

/// The ends of `core`, the heights of the outliers that are near it, and room for the others to rest.
fn with_outliers(core: &Axis, all: &[Scatter], in_view: impl Fn(&&Point) -> bool) -> Vec<f64> {
    let share = core.shares();
    let outliers = all.iter().flat_map(|scatter| &scatter.outliers).filter(in_view);
    let heights = outliers.map(|&[_, y]| match share(y) {
        far if far > 1.0 + OUTLIER_ROOM => core.value(1.0 + 2.0 * REST),
        far if far < -OUTLIER_ROOM => core.value(-2.0 * REST),
        _ => y,
    });
    heights.chain(core.range).collect()
}
