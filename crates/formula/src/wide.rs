//! Doubles with an exponent that does not overflow, so that `x^n/(k^n + x^n)` has a value even
//! where `x^n` has none. Within the range of doubles they give the table's values, bit for bit.

use std::f64::consts::{LN_2, LN_10, PI};

use crate::ops::Op::{self, *};

/// `fraction * 2^power`. The power is 0 for whatever a normal double can hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Wide {
    fraction: f64,
    power: f64,
}

impl From<f64> for Wide {
    fn from(fraction: f64) -> Wide {
        if fraction.is_subnormal() {
            Wide::new(fraction, 0.0)
        } else {
            Wide { fraction, power: 0.0 }
        }
    }
}

/// `value * 2^power`, in steps that cannot overflow by themselves.
fn scaled(value: f64, power: f64) -> f64 {
    let power = power.clamp(-3000.0, 3000.0);
    let third = (power / 3.0).trunc();
    value * third.exp2() * third.exp2() * (power - 2.0 * third).exp2()
}

impl Wide {
    fn new(fraction: f64, power: f64) -> Wide {
        let plain = scaled(fraction, power);
        if plain.is_normal() || fraction == 0.0 || !fraction.is_finite() {
            return Wide { fraction: plain, power: 0.0 };
        }
        let (fraction, own) = Wide { fraction, power: 0.0 }.split();
        Wide { fraction, power: power + own }
    }

    /// A fraction near 1, and its power of two.
    fn split(self) -> (f64, f64) {
        let own = self.fraction.abs().log2().floor();
        if own.is_finite() {
            (scaled(self.fraction, -own), self.power + own)
        } else {
            (self.fraction, 0.0)
        }
    }

    /// The nearest double.
    pub fn narrow(self) -> f64 {
        if self.power == 0.0 { self.fraction } else { scaled(self.fraction, self.power) }
    }

    /// A double with the same sign, that is zero, infinite or NaN only if this is.
    pub fn proxy(self) -> f64 {
        self.fraction
    }

    pub fn with(self, op: Op, other: impl Into<Wide>) -> Wide {
        Wide::apply(op, [self, other.into(), self])
    }

    pub fn abs(self) -> Wide {
        Wide { fraction: self.fraction.abs(), ..self }
    }

    fn exp(u: f64) -> Wide {
        const LN_2_REST: f64 = 2.3190468138462996e-17;
        let power = (u / LN_2).round();
        let rest = (-power).mul_add(LN_2, u) - power * LN_2_REST;
        if u.abs() < 1e15 { Wide::new(rest.exp(), power) } else { u.exp().into() }
    }

    fn ln(self) -> f64 {
        self.fraction.ln() + self.power * LN_2
    }

    pub fn apply(op: Op, operands: [Wide; 3]) -> Wide {
        let value = op.value(operands.map(Wide::narrow));
        if value.is_normal() && operands.iter().all(|operand| operand.power == 0.0) {
            return value.into();
        }
        let [a, b, c] = operands;
        let ordinary = |side: Wide| side.fraction.is_normal();
        let (x, tiny, huge) = (a.narrow(), a.power < 0.0, a.power > 0.0);
        let on_proxies = || op.value(operands.map(Wide::proxy)).into();
        let signed = |size: Wide, sign: f64| size.with(Mul, sign);
        match op {
            If => [c, b][usize::from(a.fraction != 0.0)],
            Neg | Abs | Relu => Wide::new(op.value([a.fraction; 3]), a.power),
            Sign => on_proxies(),
            Less | LessEqual | Equal | Min | Max if a != b => {
                let gap = a.with(Sub, b).fraction;
                let picked = op.value([gap, 0.0, gap]);
                if op.jumps() || gap.is_nan() {
                    picked.into()
                } else {
                    [b, a][usize::from(picked == gap)]
                }
            }
            Min | Max => a,
            Add | Sub | Hypot if a.fraction == 0.0 || b.fraction == 0.0 => {
                Wide::new(op.value(operands.map(Wide::proxy)), a.power + b.power)
            }
            Add | Sub | Mul | Chain | Tamed | Div | Hypot | Atan2
                if !ordinary(a) || !ordinary(b) =>
            {
                on_proxies()
            }
            Add | Sub | Hypot | Atan2 => {
                let ((a, p), (b, q)) = (a.split(), b.split());
                let top = p.max(q);
                let result = op.value([scaled(a, p - top), scaled(b, q - top), 0.0]);
                Wide::new(result, if op == Atan2 { 0.0 } else { top })
            }
            Mul | Chain | Tamed | Div => {
                let ((a, p), (b, q)) = (a.split(), b.split());
                Wide::new(op.value([a, b, 0.0]), if op == Div { p - q } else { p + q })
            }
            _ if !ordinary(a) => value.into(),
            Pow => {
                // The whole powers of two are raised exactly.
                let ((fraction, power), n) = (a.abs().split(), b.narrow());
                let whole = (power * n).round();
                let rest = Wide::exp(n * fraction.ln() + power.mul_add(n, -whole) * LN_2);
                let size = Wide::new(rest.fraction, rest.power + whole);
                if whole.abs() < 1e15 && ordinary(size) {
                    signed(size, a.fraction.signum().powf(n))
                } else {
                    value.into()
                }
            }
            Sqrt => a.with(Pow, 0.5),
            Cbrt => signed(a.abs().with(Pow, 1.0 / 3.0), a.fraction.signum()),
            Log | Log2 | Log10 if tiny || huge => (a.ln()
                / [(Log2, LN_2), (Log10, LN_10)]
                    .iter()
                    .find(|base| base.0 == op)
                    .map_or(1.0, |base| base.1))
            .into(),
            Log1p if huge => a.ln().into(),
            Softplus if huge && x > 0.0 => a,
            Sin | Tan | Asin | Atan | Sinh | Tanh | Asinh | Atanh | Expm1 | Log1p if tiny => a,
            Exp => Wide::exp(x),
            Expm1 if x > 700.0 => Wide::exp(x),
            Sigmoid | Softplus if x < -700.0 => Wide::exp(x),
            Cosh if x.abs() > 700.0 => signed(Wide::exp(x.abs()), 0.5),
            Sinh if x.abs() > 700.0 => signed(Wide::exp(x.abs()), 0.5 * x.signum()),
            Gamma if x > 170.0 => Wide::exp(Lgamma.value([x; 3])),
            Erfc if x > 26.0 => {
                let series =
                    (1..8).rev().fold(1.0, |sum, k| 1.0 - sum * (f64::from(k) - 0.5) / (x * x));
                Wide::exp(-x * x).with(Mul, series / (x * PI.sqrt()))
            }
            _ => value.into(),
        }
    }
}
