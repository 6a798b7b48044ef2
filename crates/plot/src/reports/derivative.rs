//! The figure of `diff`: the function with its tangent, and which way is up.

use downslope::diff::Method;
use downslope::{Derivative, Result};

use super::{LEFT, Layout, RIGHT, View, contours, pairs, still, surface, tiled, typeset};
use crate::axis::{Axis, Scale, numeral, raised};
use crate::figure::{Colour, Figure, Mark, Panel, Shape, Symbol};
use crate::sample::{Curve, Function, alike};

/// The most variables that each get a panel.
const MOST_SLICES: usize = 6;
const POINT: Shape = Shape::Marker(Symbol::Disc);

impl Figure {
    /// In one variable, the function above its derivative. In two, its surface and contours.
    /// In more, a slice along each.
    pub fn of_derivative(report: &Derivative, view: &View) -> Result<Figure> {
        view.check()?;
        let (names, has_point) = (&report.variables, !report.at.values().is_empty());
        let point = if has_point { report.at.values().to_vec() } else { vec![0.0; names.len()] };
        let shown = |&k: &usize| !has_point || report.gradient.get(&names[k]).is_some();
        let moving: Vec<usize> = (0..names.len()).filter(shown).take(MOST_SLICES).collect();
        let function = Function::new(&report.text, names, &point, None)?;
        let scene = Scene {
            report,
            view,
            value: if has_point { function.value() } else { f64::NAN },
            function,
        };
        let layout = match moving[..] {
            [variable] => scene.curve(variable)?,
            [x, y] => scene.surface([x, y])?,
            _ if has_point => tiled(moving.iter().map(|&k| scene.slice(k, false)).collect()),
            _ => refuse!(
                "to plot a formula of {} variables, give a point to plot it at",
                names.len()
            ),
        };
        let arguments = if names.len() <= MOST_SLICES { names.join(", ") } else { "…".into() };
        let formula = if report.formula.is_empty() { &*report.text } else { &report.formula };
        let caption = match has_point {
            true => format!("At {}:  f = {}", pairs(report.at.iter()), numeral(scene.value, 5)),
            false => String::new(),
        };
        Ok(still(format!("f({arguments}) = {}", typeset(formula)), caption, layout))
    }
}

struct Scene<'a> {
    report: &'a Derivative,
    view: &'a View,
    function: Function,
    /// NaN without a point.
    value: f64,
}

impl Scene<'_> {
    /// The slope at the point; NaN if there is no tangent.
    fn slope(&self, variable: usize) -> f64 {
        let kink = self.report.order == 1
            && match &self.report.differences {
                Some(differences) => differences.exact.values().iter().any(|slope| slope.is_nan()),
                None => self.report.tangent.is_none(),
            };
        if kink || !self.value.is_finite() {
            f64::NAN
        } else {
            self.function.slope(variable).value()
        }
    }

    /// The two places that a difference takes its values from.
    fn secant(&self, variable: usize) -> Option<([f64; 2], f64)> {
        let differences = self.report.differences.as_ref().filter(|_| self.report.order == 1)?;
        let h = *differences.h.get(&self.function.names[variable])?;
        let steps = match differences.method {
            Method::Forward => [0.0, h],
            Method::Backward => [-h, 0.0],
            _ => [-h, h],
        };
        Some((steps.map(|step| self.function.point[variable] + step), h))
    }

    /// The function along one variable. The legend gives numbers only if the panel is `alone`.
    fn slice(&self, variable: usize, alone: bool) -> Panel {
        let (f, x0, y0) =
            (self.function.along(variable), self.function.point[variable], self.value);
        let (slope, secant) = (self.slope(variable), self.secant(variable));
        let view = if alone { *self.view } else { View { x: None, ..*self.view } };
        let mut x = self.function.window(variable, view.across());
        if let Some((ends, _)) = secant {
            let ends = Axis::over("", x.scale, ends).padded(0.2).range;
            x = Axis::over(&x.label, x.scale, x.range.into_iter().chain(ends));
        }
        let x = x.or(view.x);
        let curve = Curve::new(&f, &x);
        let [low, high] = curve.extent;
        let heights = curve.points.iter().map(|point| point[1].max(low).min(high) + 0.0 * point[1]);
        let y = view.upright("f", heights.chain([y0]));

        let line = |[x0, y0]: [f64; 2], slope: f64| {
            x.spread(200).iter().map(|&x| [x, y0 + slope * (x - x0)]).collect()
        };
        let named = |name: &str, slope: f64| match alone {
            true => format!("{name}, slope {}", numeral(slope, 5)),
            false => name.into(),
        };
        let mut marks = vec![Mark::new(Shape::Line, Colour::Blue, curve.points).label("f")];
        if slope.is_finite() {
            marks.push(
                Mark::new(Shape::Dashes, Colour::Ink, line([x0, y0], slope))
                    .label(named("tangent", slope)),
            );
        }
        if let Some(([a, b], h)) = secant {
            let ys = f(&[a, b]);
            let slope = self.report.gradient[&self.function.names[variable]];
            let name =
                if alone { format!("secant for h = {}", numeral(h, 3)) } else { "secant".into() };
            marks.push(
                Mark::new(Shape::Line, Colour::Orange, line([a, ys[0]], slope))
                    .label(named(&name, slope)),
            );
            marks.push(Mark::new(
                Shape::Marker(Symbol::Ring),
                Colour::Orange,
                vec![[a, ys[0]], [b, ys[1]]],
            ));
        }
        if slope.is_finite() && slope != 0.0 {
            for (way, colour, label) in
                [(1.0, Colour::Red, "ascent"), (-1.0, Colour::Green, "descent")]
            {
                let tip = x.value((x.shares()(x0) + 0.11 * way * slope.signum()).clamp(0.0, 1.0));
                marks.push(Mark::new(Shape::Arrow, colour, vec![[x0, y0], [tip, y0]]).label(label));
            }
        }
        marks.push(Mark::new(POINT, Colour::Ink, vec![[x0, y0]]));
        let label = if alone {
            x.label.clone()
        } else {
            format!("{}  (slope {})", x.label, numeral(slope, 4))
        };
        Panel::new(Axis { label, ..x }, y, marks)
    }

    fn curve(&self, variable: usize) -> Result<Layout> {
        let (Function { names, point, .. }, order) = (&self.function, self.report.order);
        let (name, text) = (&names[variable], self.report.derivatives.get(&names[variable]));
        let derivative = match text {
            Some(text) if order > 1 => Function::new(text, names, point, None)?,
            _ => self.function.slope(variable),
        };
        let label = match order {
            2.. if text.is_some() => {
                format!("d{0}f/d{name}{0}", raised(&order.to_string()))
            }
            _ => format!("df/d{name}"),
        };
        let mut upper = self.slice(variable, true);
        let curve = Curve::new(derivative.along(variable), &upper.x);
        let at = if self.slope(variable).is_nan() { f64::NAN } else { derivative.value() };
        let y = Axis::over(&label, Scale::Linear, curve.extent.into_iter().chain([0.0, at]))
            .padded(0.1);
        let short = text.filter(|text| text.chars().count() <= 40);
        let legend = short.map_or(label.clone(), |text| format!("{label} = {}", typeset(text)));
        let marks = vec![
            Mark::new(Shape::Rule, Colour::Grey, upper.x.range.map(|x| [x, 0.0]).into()),
            Mark::new(Shape::Line, Colour::Purple, curve.points).label(legend),
            Mark::new(POINT, Colour::Ink, vec![[point[variable], at]]),
        ];
        let lower = Panel::new(upper.x.clone(), y, marks).at([0.0, 0.6, 1.0, 1.0]);
        upper.x.label.clear();
        Ok((vec![upper.at([0.0, 0.0, 1.0, 0.6]), lower], [720.0, 560.0]))
    }

    fn surface(&self, variables: [usize; 2]) -> Result<Layout> {
        let at = variables.map(|k| self.function.point[k]);
        let windows = variables.map(|k| {
            // The arrows need room on every side of the point.
            let (axis, x) = (self.function.window(k, Scale::Linear), self.function.point[k]);
            let room = [-0.3, 0.3].map(|share| x + share * axis.span());
            Axis::over(&axis.label, axis.scale, axis.range.into_iter().chain(room))
        });
        let axes = self.view.ground(alike(windows, 20.0))?;
        let field = self.function.field(variables, &axes, "f", &[self.value]);
        let (slopes, spans) = (variables.map(|k| self.slope(k)), [axes[0].span(), axes[1].span()]);
        let on_plane = |[dx, dy]: [f64; 2]| {
            [at[0] + dx, at[1] + dy, self.value + slopes[0] * dx + slopes[1] * dy]
        };
        let mut flat = Vec::new();
        let mut raised = Vec::new();
        if slopes.iter().all(|slope| slope.is_finite()) {
            // A steep plane is cut smaller, to stay in the picture.
            let climb = (slopes[0] * spans[0]).abs() + (slopes[1] * spans[1]).abs();
            let reach = (0.4 * field.z.span() / climb).min(0.2);
            let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
            let corners =
                corners.map(|[u, v]| on_plane([u * reach * spans[0], v * reach * spans[1]]));
            raised
                .push(Mark::raised(Shape::Plane, Colour::Orange, &corners).label("tangent plane"));
            let steepness = (slopes[0] / spans[0]).hypot(slopes[1] / spans[1]);
            for (marks, reach) in [(&mut raised, reach), (&mut flat, 0.22)] {
                marks.extend(arrows(&axes, slopes).into_iter().map(|(way, colour, label)| {
                    let ends =
                        [on_plane([0.0; 2]), on_plane(way.map(|part| part * reach / steepness))];
                    Mark::raised(Shape::Arrow, colour, &ends).label(label)
                }));
            }
        }
        if self.value.is_finite() {
            let point = Mark::raised(POINT, Colour::Ink, &[[at[0], at[1], self.value]]);
            raised.push(point.clone());
            flat.push(point);
        }
        let surface =
            surface(contours(axes.clone(), field.clone(), raised), self.view.angle, slopes);
        Ok((vec![surface.at(LEFT), contours(axes, field, flat).at(RIGHT)], [960.0, 480.0]))
    }
}

/// The gradient's part along each axis, then the gradient and its negative.
fn arrows([x, y]: &[Axis; 2], [dx, dy]: [f64; 2]) -> [([f64; 2], Colour, String); 4] {
    let partial = |axis: &Axis, slope: f64| format!("∂f/∂{} = {}", axis.label, numeral(slope, 5));
    [
        ([dx, 0.0], Colour::Blue, partial(x, dx)),
        ([0.0, dy], Colour::Purple, partial(y, dy)),
        ([dx, dy], Colour::Red, "gradient (ascent)".into()),
        ([-dx, -dy], Colour::Green, "−gradient (descent)".into()),
    ]
}
