//! Dots with their outliers kept apart, so that those neither hide among them nor set the axes.

use crate::axis::{Axis, Ticks};
use crate::figure::{Colour, Mark, Panel, Point, Shape, Symbol};

/// More outliers than this are drawn as grey dots.
const MOST_SYMBOLS: usize = 500;
/// An outlier that is off the axis rests this share of it inside the edge.
pub const REST: f64 = 0.06;

pub struct Scatter {
    pub dots: Mark,
    pub outliers: Vec<Point>,
}

impl Scatter {
    /// `outliers` are places among the dots, in rising order.
    pub fn new(mut dots: Mark, outliers: &[usize]) -> Scatter {
        fn remove<T>(values: &mut Vec<T>, places: &[usize]) {
            let (mut places, mut all) = (places.iter().copied().peekable(), 0..);
            values.retain(|_| places.next_if_eq(&all.next().unwrap_or(0)).is_none());
        }
        let apart = outliers.iter().map(|&row| dots.points[row]).collect();
        if !outliers.is_empty() {
            remove(&mut dots.points, outliers);
            remove(&mut dots.errors, outliers);
        }
        Scatter { dots, outliers: apart }
    }

    pub fn points(&self) -> impl Iterator<Item = &Point> + Clone {
        self.dots.points.iter().chain(&self.outliers)
    }

    /// The dots, and then any outliers. One that is off the axis points the way from its edge.
    pub fn marks(self, Panel { x, y, .. }: &Panel) -> Vec<Mark> {
        let Scatter { mut dots, mut outliers } = self;
        if let Axis { ticks: Ticks::Zero { at, .. }, .. } = *x {
            let zeros = dots.points.iter_mut().chain(&mut outliers).filter(|point| point[0] == 0.0);
            zeros.for_each(|point| point[0] = at);
        }
        let (share, is_crowded) = (y.shares(), outliers.len() > MOST_SYMBOLS);
        let mut kinds = [
            (Symbol::Ring, "outlier"),
            (Symbol::Up, "outlier off the axis"),
            (Symbol::Down, "outlier off the axis"),
        ]
        .map(|(symbol, label)| match is_crowded {
            true => Mark::new(Shape::Dots, Colour::Grey, Vec::new()).label("outlier"),
            false => Mark::new(Shape::Marker(symbol), dots.colour, Vec::new()).label(label),
        });
        for [across, up] in outliers {
            let (kind, up) = match share(up) {
                1.0.. => (1, y.value(1.0 - REST)),
                ..0.0 => (2, y.value(REST)),
                _ => (0, up),
            };
            kinds[kind].points.push([across, up]);
        }
        [dots].into_iter().chain(kinds.into_iter().filter(|mark| !mark.points.is_empty())).collect()
    }
}
