//! A network's score over the plane, under the examples that it learns from.

use downslope::{Result, Table, objective};
use downslope_plot::{Axis, Colour, Field, Mark, Panel, Point, Scale, Shape, Symbol};

/// The nodes along each side of the map.
const SIDE: usize = 49;

pub struct Prediction {
    pub panel: Panel,
    /// How many examples have a score of the right sign.
    pub right: usize,
    /// The `u`, `v` and `side` of the example nearest to the pointer.
    pub chosen: [f64; 3],
}

impl Prediction {
    /// `score` is a formula of the `weights`, `u` and `v`.
    pub fn new(
        score: &str,
        weights: &[(&str, f64)],
        table: &Table,
        pointer: Point,
    ) -> Result<Self> {
        let inputs = [("u", 0.0), ("v", 0.0)];
        let (names, mut point): (Vec<&str>, Vec<f64>) =
            inputs.iter().chain(weights).copied().unzip();
        let mut score = objective(score, None, &names)?;
        let mut score = |place: Point| {
            point[..2].copy_from_slice(&place);
            score.value_and_gradient(&point).map_or(f64::NAN, |(value, _)| value)
        };
        let rows = table.rows(&[0, 1, 2], None)?;
        let examples = || (0..rows.len()).map(|row| [0, 1, 2].map(|k| rows.columns[k][row]));
        let right = examples().filter(|&[u, v, side]| score([u, v]) * (side - 0.5) > 0.0).count();
        let distance = |[u, v, _]: &[f64; 3]| (u - pointer[0]).hypot(v - pointer[1]);
        let chosen =
            examples().min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or_default();

        let [x, y] = ["u", "v"].map(|name| Axis::over(name, Scale::Linear, [-2.0, 2.0]));
        let ticks = x.spread(SIDE);
        let field = Field {
            z: Axis::over("score", Scale::Linear, [-4.0, 4.0]),
            side: SIDE,
            heights: (0..SIDE * SIDE).map(|k| score([ticks[k % SIDE], ticks[k / SIDE]])).collect(),
            levels: vec![-4.0, -2.0, -1.0, 0.0, 1.0, 2.0, 4.0],
        };
        let side = |side: f64, symbol, colour| {
            let points = examples().filter(|row| row[2] == side).map(|[u, v, _]| [u, v]);
            Mark::new(Shape::Marker(symbol), colour, points.collect()).label(format!("side {side}"))
        };
        let ring =
            Mark::new(Shape::Marker(Symbol::Ring), Colour::Ink, vec![[chosen[0], chosen[1]]]);
        let marks = vec![
            side(0.0, Symbol::Disc, Colour::Blue),
            side(1.0, Symbol::Up, Colour::Red),
            ring.label("the example in the graph"),
        ];
        Ok(Prediction {
            panel: Panel { field: Some(field), ..Panel::new(x, y, marks) },
            right,
            chosen,
        })
    }
}
