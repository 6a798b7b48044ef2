//! The figures of `extrema` and of a global search: points marked by kind on the ground.

use downslope::prove::{BreakKind, Kind};
use downslope::report::text::count;
use downslope::{Extrema, GlobalMinimum, Named, Result, Status, Table};

use super::{LEFT, Layout, RIGHT, View, contours, pairs, still, typeset};
use crate::axis::{Axis, Scale, numeral};
use crate::figure::{Angle, Colour, Figure, GAP, Mark, Panel, Shape, Symbol};
use crate::sample::{Curve, Function, alike};

/// More points than this could not be told apart.
const MOST_POINTS: usize = 5000;

const KINDS: [(Kind, Symbol, Colour); 4] = [
    (Kind::Minimum, Symbol::Down, Colour::Blue),
    (Kind::Maximum, Symbol::Up, Colour::Red),
    (Kind::Saddle, Symbol::Diamond, Colour::Green),
    (Kind::Flat, Symbol::Square, Colour::Purple),
];

impl Figure {
    /// With more than two free variables, only each point's value is shown.
    pub fn of_extrema(report: &Extrema, view: &View) -> Result<Figure> {
        let points = report.extrema.iter().map(|found| (found.kind, &found.point, found.value));
        let survey = Survey::new(&report.formula, &report.bounds, points, None, view)?;
        let (mut panels, size) = survey.layout()?;
        if let [variable] = survey.free[..] {
            let poles = report.breaks.iter().filter(|place| place.kind == BreakKind::Pole);
            let [low, high] = panels[0].y.range;
            let lines = poles
                .map(|pole| pole.point.values()[variable])
                .flat_map(|x| [[x, low], [x, high], GAP]);
            let levels =
                report.extrema.iter().filter(|found| found.kind == Kind::Flat).flat_map(|flat| {
                    let [from, to] = flat.region.values()[variable];
                    let [left, right] = panels[0].x.range;
                    [[from.max(left), flat.value], [to.min(right), flat.value], GAP]
                });
            let poles = Mark::new(Shape::Dashes, Colour::Grey, lines.collect()).label("pole");
            let extras = [poles, Mark::new(Shape::Line, Colour::Purple, levels.collect())];
            panels[0].marks.splice(1..1, extras.into_iter().filter(|mark| !mark.points.is_empty()));
        }
        let doubt = match report.status {
            Status::Proved => "proved to be all there are within the bounds",
            Status::Converged => "not all of them proved",
            _ => "and there may be more",
        };
        let caption = format!("{}, {doubt}", count(report.extrema.len(), "stationary point"));
        Ok(still(format!("Extrema of {}", typeset(&report.formula)), caption, (panels, size)))
    }

    /// `table` is the data that the formula sums over, if any.
    pub fn of_global(report: &GlobalMinimum, table: Option<&Table>, view: &View) -> Result<Figure> {
        let kind = if report.maximize { Kind::Maximum } else { Kind::Minimum };
        let points = report.minimizers.iter().map(|point| (kind, point, report.value));
        let survey = Survey::new(&report.formula, &report.bounds, points, table, view)?;
        let verdict = if report.status == Status::Proved { "Proved" } else { "Best found" };
        let place = match report.minimizers.len() {
            0 | 1 => pairs(report.point.iter()),
            several => count(several, "point"),
        };
        let caption = format!("{verdict}: {} at {place}", numeral(report.value, 6));
        Ok(still(
            format!("Global {kind} of {}", typeset(&report.formula)),
            caption,
            survey.layout()?,
        ))
    }
}

struct Survey<'a> {
    /// `None` when there are too many free variables to draw it.
    function: Option<Function>,
    bounds: &'a [[f64; 2]],
    free: Vec<usize>,
    points: Vec<(Kind, &'a Named, f64)>,
    view: &'a View,
}

impl<'a> Survey<'a> {
    fn new(
        formula: &str,
        bounds: &'a Named<[f64; 2]>,
        points: impl Iterator<Item = (Kind, &'a Named, f64)>,
        table: Option<&Table>,
        view: &'a View,
    ) -> Result<Self> {
        view.check()?;
        let (names, bounds) = (bounds.names(), bounds.values());
        let points: Vec<_> = points.take(MOST_POINTS).collect();
        let free: Vec<usize> = (0..bounds.len()).filter(|&k| bounds[k][0] < bounds[k][1]).collect();
        let anywhere = || bounds.iter().map(|&[low, high]| 0f64.clamp(low, high)).collect();
        let point: Vec<f64> = points.first().map_or_else(anywhere, |point| point.1.values().into());
        let function =
            matches!(free.len(), 1 | 2).then(|| Function::new(formula, names, &point, table));
        Ok(Survey { function: function.transpose()?, bounds, free, points, view })
    }

    /// The bounds, unless they are so wide that the points would be lost within them.
    fn axis(&self, function: &Function, variable: usize) -> Axis {
        let ([low, high], scale) = (self.bounds[variable], self.view.across());
        let over =
            |values: &[f64]| Axis::over(&function.names[variable], scale, values.iter().copied());
        let places: Vec<f64> = self.points.iter().map(|point| point.1.values()[variable]).collect();
        let near = match places.iter().all(|&x| x == places[0]) {
            true => function.window(variable, scale),
            false => over(&places).padded(0.4),
        };
        match high - low < 30.0 * near.span()
            || (scale == Scale::Log && high.is_finite() && low > 0.0)
        {
            true => over(&[low, high]),
            false => over(&near.range.map(|end| end.clamp(low, high))),
        }
    }

    /// A mark for each kind of point that there is. `place` is given a point's number too.
    fn marks(&self, place: impl Fn(usize, &[f64], f64) -> [f64; 3]) -> Vec<Mark> {
        let marks = KINDS.into_iter().filter_map(|(kind, symbol, colour)| {
            let points = self.points.iter().zip(1..).filter(|(point, _)| point.0 == kind);
            let places: Vec<_> =
                points.map(|(&(_, point, value), k)| place(k, point.values(), value)).collect();
            let label = format!("{kind} ({})", places.len());
            (!places.is_empty())
                .then(|| Mark::raised(Shape::Marker(symbol), colour, &places).label(label))
        });
        marks.collect()
    }

    fn layout(&self) -> Result<Layout> {
        let values: Vec<f64> = self.points.iter().map(|point| point.2).collect();
        let panel = match (&self.function, &self.free[..]) {
            (Some(function), &[x, y]) => {
                let axes = [x, y].map(|variable| self.axis(function, variable));
                let is_open =
                    [x, y].iter().all(|&k| self.bounds[k].iter().all(|end| end.is_infinite()));
                let axes = self.view.ground(if is_open { alike(axes, 5.0) } else { axes })?;
                let field = function.field([x, y], &axes, "f", &values);
                let flat = contours(
                    axes,
                    field,
                    self.marks(|_, point, value| [point[x], point[y], value]),
                );
                // From high up, the near slopes hide fewer of the points.
                let angle =
                    self.view.angle.unwrap_or(Angle { elevation: 55.0, ..Angle::default() });
                let raised = Panel { angle: Some(angle), ..flat.clone() };
                return Ok((vec![raised.at(LEFT), flat.at(RIGHT)], [960.0, 480.0]));
            }
            (Some(function), &[variable]) => {
                let x = self.axis(function, variable).or(self.view.x);
                let curve = Curve::new(function.along(variable), &x);
                // Steep ends must not flatten the turns between them.
                let turns = Axis::over("", Scale::Linear, values.iter().copied());
                let distinct = values.iter().any(|&value| value != values[0]);
                let [low, high] =
                    if distinct { turns.padded(2.0).range } else { [f64::MIN, f64::MAX] };
                let extent = curve.extent.map(|end| end.clamp(low, high));
                let y = self.view.upright("f", values.iter().copied().chain(extent));
                let mut marks = vec![Mark::new(Shape::Line, Colour::Ink, curve.points)];
                marks.extend(self.marks(|_, point, value| [point[variable], value, 0.0]));
                Panel::new(x, y, marks)
            }
            _ => {
                let x = Axis::over(
                    "point, in the order of the report",
                    Scale::Count,
                    [0.5, values.len() as f64 + 0.5],
                );
                let marks = self.marks(|number, _, value| [number as f64, value, 0.0]);
                Panel::new(x.or(self.view.x), self.view.upright("f", values), marks)
            }
        };
        Ok((vec![panel], [720.0, 440.0]))
    }
}
