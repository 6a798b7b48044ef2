//! Coefficients and exponents: exact fractions while they fit, and doubles after that.

use std::ops::{Add, Mul, Neg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Number {
    /// In lowest terms, with a positive denominator.
    Exact(i64, i64),
    /// The bits of an `f64`.
    Rounded(u64),
}

fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.abs()
}

impl Number {
    pub const ZERO: Number = Number::Exact(0, 1);
    pub const ONE: Number = Number::Exact(1, 1);
    pub const MINUS_ONE: Number = Number::Exact(-1, 1);
    pub const HALF: Number = Number::Exact(1, 2);

    fn fraction(mut above: i128, mut below: i128) -> Number {
        if below != 1 {
            let common = gcd(above, below) * below.signum();
            (above, below) = (above / common, below / common);
        }
        match (i64::try_from(above), i64::try_from(below)) {
            (Ok(above), Ok(below)) if above != i64::MIN => Number::Exact(above, below),
            _ => Number::rounded(above as f64 / below as f64),
        }
    }

    fn rounded(value: f64) -> Number {
        if value == 0.0 { Number::ZERO } else { Number::Rounded(value.to_bits()) }
    }

    /// The shortest decimal that reads as `value`, so that 0.1 is a tenth.
    pub fn decimal(value: f64) -> Number {
        if value.fract() == 0.0 && value.abs() < 1e15 {
            return Number::Exact(value as i64, 1);
        }
        let exact = || {
            let text = format!("{value:e}");
            let (digits, power) = text.split_once('e')?;
            let places = digits.split_once('.').map_or(0, |(_, places)| places.len() as i32);
            let digits: i128 = digits.replace('.', "").parse().ok()?;
            let power = power.parse::<i32>().ok()? - places;
            let ten = i128::from(10i64.checked_pow(power.unsigned_abs())?);
            let (above, below) = if power < 0 { (digits, ten) } else { (digits * ten, 1) };
            Some(Number::fraction(above, below)).filter(|n| matches!(n, Number::Exact(..)))
        };
        exact().unwrap_or(Number::rounded(value))
    }

    pub fn value(self) -> f64 {
        match self {
            Number::Exact(above, below) => above as f64 / below as f64,
            Number::Rounded(bits) => f64::from_bits(bits),
        }
    }

    pub fn whole(self) -> Option<i64> {
        match self {
            Number::Exact(whole, 1) => Some(whole),
            _ => None,
        }
    }

    pub fn is_even(self) -> bool {
        self.value() % 2.0 == 0.0
    }

    pub fn is_negative(self) -> bool {
        self.value() < 0.0
    }

    pub fn abs(self) -> Number {
        if self.is_negative() { -self } else { self }
    }

    /// `self * base^power`, unless that is undefined, out of range or a surd.
    pub fn times_power(self, base: Number, power: Number) -> Option<Number> {
        let exact = || {
            let (Number::Exact(above, below), Number::Exact(p, q)) = (base, power) else {
                return None;
            };
            let raise = |side: i64| {
                let root =
                    if q == 1 { side } else { (side as f64).powf(1.0 / q as f64).round() as i64 };
                let root = (root.checked_pow(q.try_into().ok()?)? == side).then_some(root)?;
                root.checked_pow(p.unsigned_abs().try_into().ok()?).map(i128::from)
            };
            let (above, below) = if p < 0 { (below, above) } else { (above, below) };
            (below != 0)
                .then_some(Number::fraction(raise(above)?, raise(below).filter(|&b| b != 0)?))
        };
        if base == Number::ONE {
            return Some(self);
        }
        let factor = exact().or_else(|| {
            let value = base.value().powf(power.whole()? as f64);
            value.is_normal().then(|| Number::rounded(value))
        })?;
        let product = self * factor;
        (product.value().is_normal() || [self, factor].contains(&Number::ZERO)).then_some(product)
    }

    /// The largest number of which both are whole multiples, if there is one.
    pub fn common_factor(self, other: Number) -> Number {
        match (self, other) {
            (Number::Exact(a, b), Number::Exact(c, d)) => {
                let [a, b, c, d] = [a, b, c, d].map(i128::from);
                Number::fraction(gcd(a, c), b / gcd(b, d) * d)
            }
            _ if self.abs() == other.abs() => self.abs(),
            _ => Number::ONE,
        }
    }

    /// The size as a numerator and a denominator. With `decimals`, 1/5 is 0.2 over 1.
    pub fn over(self, decimals: bool) -> (f64, f64) {
        let Number::Exact(above, below) = self.abs() else {
            // Arithmetic leaves a last digit or two of noise, which is not worth showing.
            let value = self.value().abs();
            let short: f64 = format!("{value:.13e}").parse().unwrap_or(value);
            return (if (short / value - 1.0).abs() < 5e-16 { short } else { value }, 1.0);
        };
        let tens = gcd(below.into(), 10i128.pow(18)) as i64;
        if decimals && (tens == below || above >= 1000) {
            let digits = i128::from(above) * i128::from(10i64.pow(18) / tens);
            return (format!("{digits}e-18").parse().unwrap_or(f64::NAN), (below / tens) as f64);
        }
        (above as f64, below as f64)
    }
}

impl Neg for Number {
    type Output = Number;

    fn neg(self) -> Number {
        match self {
            Number::Exact(above, below) => Number::Exact(-above, below),
            _ => Number::rounded(-self.value()),
        }
    }
}

impl Add for Number {
    type Output = Number;

    fn add(self, other: Number) -> Number {
        let (Number::Exact(a, b), Number::Exact(c, d)) = (self, other) else {
            return Number::rounded(self.value() + other.value());
        };
        let [a, b, c, d] = [a, b, c, d].map(i128::from);
        Number::fraction(a * d + c * b, b * d)
    }
}

impl Mul for Number {
    type Output = Number;

    fn mul(self, other: Number) -> Number {
        let (Number::Exact(a, b), Number::Exact(c, d)) = (self, other) else {
            return Number::rounded(self.value() * other.value());
        };
        let [a, b, c, d] = [a, b, c, d].map(i128::from);
        Number::fraction(a * c, b * d)
    }
}
