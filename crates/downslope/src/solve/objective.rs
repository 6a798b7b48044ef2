//! What an optimiser minimises, and how a closure becomes one.

/// A function to minimise. Where it has no value, it returns NaN.
pub trait Objective {
    /// Returns the value at `point`, and writes the slopes to `gradient`.
    fn value_and_gradient(&mut self, point: &[f64], gradient: &mut [f64]) -> f64;

    /// Writes the whole symmetric matrix of second derivatives, or returns false if there is none.
    fn hessian(&mut self, _point: &[f64], _hessian: &mut [f64]) -> bool {
        false
    }

    /// The number of mini-batches in one pass over the data.
    fn batches(&self) -> usize {
        1
    }

    /// Estimates the value and gradient from the next mini-batch.
    fn next_batch(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self.value_and_gradient(point, gradient)
    }
}

impl<O: Objective + ?Sized> Objective for &mut O {
    #[inline]
    fn value_and_gradient(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        (**self).value_and_gradient(point, gradient)
    }

    fn hessian(&mut self, point: &[f64], hessian: &mut [f64]) -> bool {
        (**self).hessian(point, hessian)
    }

    fn batches(&self) -> usize {
        (**self).batches()
    }

    fn next_batch(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        (**self).next_batch(point, gradient)
    }
}

/// A closure that returns the value and fills in the gradient.
pub struct WithGradient<F>(pub F);

impl<F: FnMut(&[f64], &mut [f64]) -> f64> Objective for WithGradient<F> {
    #[inline]
    fn value_and_gradient(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        (self.0)(point, gradient)
    }
}

/// A closure that returns only the value. Its slopes are central differences.
pub struct ValueOnly<F> {
    function: F,
    moved: Vec<f64>,
}

impl<F: FnMut(&[f64]) -> f64> ValueOnly<F> {
    pub fn new(function: F) -> Self {
        ValueOnly { function, moved: Vec::new() }
    }

    fn slope(&mut self, variable: usize, value: f64) -> f64 {
        const RELATIVE_STEP: f64 = 6e-6; // The cube root of the machine epsilon.
        let x = self.moved[variable];
        let mut step = RELATIVE_STEP * if x.abs() > 1e-100 { x.abs() } else { 1.0 };
        let mut slope = 0.0;
        // Near zero a step in proportion to x is lost in rounding, so it grows until it shows.
        for _ in 0..12 {
            let [below, above] = [x - step, x + step].map(|moved| {
                self.moved[variable] = moved;
                (self.function)(&self.moved)
            });
            slope = match (below.is_finite(), above.is_finite()) {
                (true, false) => (value - below) / step,
                (false, true) => (above - value) / step,
                _ => (above - below) / ((x + step) - (x - step)),
            };
            let change = (above - value).abs() + (below - value).abs();
            if !(change < 1e-11 * value.abs()) {
                break;
            }
            step *= if change == 0.0 { 1e3 } else { 10.0 };
        }
        self.moved[variable] = x;
        slope
    }
}

impl<F: FnMut(&[f64]) -> f64> Objective for ValueOnly<F> {
    fn value_and_gradient(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        point.clone_into(&mut self.moved);
        let value = (self.function)(point);
        for (variable, slope) in gradient.iter_mut().enumerate() {
            *slope = if value.is_finite() { self.slope(variable, value) } else { f64::NAN };
        }
        value
    }
}
