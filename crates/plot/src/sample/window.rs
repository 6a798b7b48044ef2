//! Chooses the stretch of a variable over which a function shows its character.

use super::{Curve, Function};
use crate::axis::{Axis, Scale};

/// The most landmarks in a window: about two periods of a wave.
const LANDMARKS: usize = 7;

impl Function {
    /// A stretch around the function's point that takes in the nearest landmarks: zeros, turns,
    /// bends, poles and ends of the domain.
    pub fn window(&self, variable: usize, scale: Scale) -> Axis {
        let (x, f) = (self.point[variable], self.along(variable));
        let over = |values: &[f64]| {
            Axis::over(&self.names[variable], scale, values.iter().copied().chain([x]))
        };
        if scale == Scale::Log {
            let middle = if x > 0.0 { x } else { 1.0 };
            return over(&[middle / 100.0, middle * 100.0]);
        }
        let slopes = std::iter::successors(Some(self.clone()), |f| Some(f.slope(variable)));
        let slopes: Vec<Function> = slopes.take(4).collect();
        let landmarks = landmarks(&slopes, variable);
        let rise = |axis: &Axis| {
            let [low, high] = Curve::new(&f, axis).extent;
            if high - low > 1e-9 * high.abs() { high - low } else { 0.0 }
        };
        let around = |middle: f64, reach: f64| over(&[middle - reach, middle + reach]);
        let axis = match landmarks[..] {
            [only] => around(only, (1.6 * (x - only).abs()).max(2.0)),
            [_, _, ..] if rise(&over(&landmarks)) > 0.0 => {
                // A function that levels off is followed until it has.
                let close = over(&landmarks).padded(0.25);
                let wide = [1.2, 0.9, 0.6].map(|share| over(&landmarks).padded(share));
                let calm =
                    |wide: &Axis| landmarks.len() < LANDMARKS && rise(wide) < 1.6 * rise(&close);
                wide.into_iter().find(calm).unwrap_or(close)
            }
            _ => {
                let [slope, bend] = [1, 2].map(|order| slopes[order].value());
                let reach = 2.0 * (slope / bend).abs();
                let sound = landmarks.is_empty() && reach.is_normal();
                around(x, if sound { reach } else { (1.5 * x.abs()).max(2.0) })
            }
        };
        let xs = axis.spread(201);
        let defined = xs.iter().zip(f(&xs)).filter(|(_, y)| !y.is_nan()).map(|(&x, _)| x);
        let domain = over(&defined.collect::<Vec<_>>());
        if domain.span() < 0.9 * axis.span() { domain.padded(0.05) } else { axis }
    }
}

/// The nearest places where one of `functions` changes sign or stops being defined.
fn landmarks(functions: &[Function], variable: usize) -> Vec<f64> {
    let x = functions[0].point[variable];
    // Steps that grow with the distance find features of any size.
    let nearest = (1e-12 * x.abs()).max(1e-18);
    let offsets = std::iter::successors(Some(nearest), |offset| Some(offset * 1.02));
    let offsets: Vec<f64> =
        offsets.take_while(|&offset| offset < 1e7 * x.abs().max(1.0)).take(3000).collect();
    let left = offsets.iter().rev().map(|offset| x - offset);
    let xs: Vec<f64> = left.chain(offsets.iter().map(|offset| x + offset)).collect();
    let mut found = Vec::new();
    for (order, function) in functions.iter().enumerate() {
        let ys = function.along(variable)(&xs);
        // Far out, NaN comes of overflow in the slopes, and is no feature of the function.
        let changes = |a: f64, b: f64| {
            a.signum() * b.signum() < 0.0 || (order == 0 && a.is_nan() != b.is_nan())
        };
        let signed: Vec<usize> = (0..xs.len()).filter(|&k| ys[k] != 0.0).collect();
        let pairs = signed.array_windows().filter(|&&[a, b]| changes(ys[a], ys[b]));
        found.extend(pairs.map(|&[a, b]| xs[a].midpoint(xs[b])));
    }
    found.sort_by(|a, b| (a - x).abs().total_cmp(&(b - x).abs()));
    let mut kept: Vec<f64> = Vec::new();
    for place in found {
        let distance = (place - x).abs();
        let outlying = kept.len() > 1 && distance > 8.0 * (kept[kept.len() - 1] - x).abs();
        if outlying || kept.len() == LANDMARKS {
            break;
        }
        if kept.iter().all(|known| (known - place).abs() > 0.03 * distance + 2.0 * nearest) {
            kept.push(place);
        }
    }
    kept
}
