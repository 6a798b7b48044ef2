//! The elementary functions, written once in the tape's primitives.
//!
//! Each is branch-free for ordinary arguments. Rare ones, such as a huge angle or the logarithm
//! of a subnormal, are patched with the scalar function from the table of operations.
//! The polynomials are Chebyshev fits on the reduced ranges, highest power first.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LOG2_E, LOG10_E, SQRT_2};

use downslope_formula::Op;

use crate::tape::Prim::{self, *};
use crate::tape::{Builder, SIGN, Test, Value};

/// Adding this rounds to a whole number, and leaves that number in the low bits.
const ROUNDER: f64 = (3u64 << 51) as f64;
/// ln 2 in two parts. The first has 40 bits, so its product with an exponent is exact.
const LN_2: [f64; 2] = [0.6931471805592082, 7.371002565167799e-13];
const HALF_PI: [f64; 3] = [FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33];

/// `(exp(r) - 1 - r)/r^2`.
#[rustfmt::skip]
const EXP: [f64; 10] = [
    2.5100472505694996e-8, 2.7620201591031547e-7, 2.7557268276905696e-6, 2.4801521057868204e-5,
    1.9841269863171557e-4, 1.3888888917367081e-3, 8.333333333330039e-3, 4.1666666666623824e-2,
    0.16666666666666669, 0.5000000000000001,
];
/// `(2 atanh(s) - 2s)/s^3` in `s^2`.
#[rustfmt::skip]
const ATANH: [f64; 7] = [
    0.14617807153417325, 0.15331611722055008, 0.1818289243253687, 0.22222211089379496,
    0.28571428626253836, 0.3999999999989889, 0.666666666666667,
];
/// `(2 atanh(s) - 2s - 2s^3/3)/s^5` in `s^2`.
#[rustfmt::skip]
const ATANH_TAIL: [f64; 8] = [
    0.11724327060846747, 0.11706126464563398, 0.1333480879881234, 0.1538459488700718,
    0.18181818336099848, 0.22222222221652765, 0.2857142857142937, 0.4,
];
/// `(sin(r) - r)/r^3` in `r^2`.
#[rustfmt::skip]
const SIN: [f64; 6] = [
    1.591784866512194e-10, -2.505112794596564e-8, 2.755731608382574e-6, -1.9841269836722437e-4,
    8.333333333330925e-3, -0.16666666666666666,
];
/// `cos(r)` in `r^2`.
#[rustfmt::skip]
const COS: [f64; 8] = [
    -1.1382456865840483e-11, 2.0876143829213935e-9, -2.755731726001471e-7, 2.480158729874308e-5,
    -1.3888888888887382e-3, 4.1666666666666664e-2, -0.5, 1.0,
];
/// `(atan(t) - t)/t^3` in `t^2`.
#[rustfmt::skip]
const ATAN: [f64; 11] = [
    -0.019162068915902577, 0.03921955253255129, -0.05085030492810941, 0.058580687568615106,
    -0.06664502215671447, 0.07692182535116648, -0.09090904549884611, 0.11111111014561013,
    -0.14285714284657894, 0.1999999999999548, -0.3333333333333333,
];

/// A number held as a double and its rounding error.
type Wide = (Value, Value);

impl Builder {
    /// `op(x)` in vector instructions, for the functions that have them.
    pub fn function(&mut self, op: Op, x: Value, y: Value) -> Option<Value> {
        Some(match op {
            Op::Exp => self.exp(x, None, 0.0),
            Op::Expm1 => self.expm1(x),
            Op::Log => self.log(x),
            Op::Log1p => self.log1p(x),
            Op::Log2 => self.log_in_base(op, x, [LOG2_E, 2.0355273740931033e-17]),
            Op::Log10 => self.log_in_base(op, x, [LOG10_E, 1.098319650216765e-17]),
            Op::Pow => self.pow(x, y),
            Op::Sin | Op::Cos => self.wave(op, x),
            Op::Tan => {
                let parts = [Op::Sin, Op::Cos].map(|op| self.wave(op, x));
                self.push(Div, &parts)
            }
            Op::Atan => self.atan(x),
            Op::Sinh | Op::Tanh => self.odd_hyperbolic(op, x),
            Op::Cosh => self.cosh(x),
            Op::Sigmoid => self.sigmoid(x),
            Op::Softplus => self.softplus(x),
            Op::Hypot => self.hypot(x, y),
            _ => return None,
        })
    }

    fn horner(&mut self, x: Value, coefficients: &[f64]) -> Value {
        let top = self.constant(coefficients[0]);
        coefficients[1..].iter().fold(top, |sum, &next| {
            let next = self.constant(next);
            self.fma(sum, x, next)
        })
    }

    /// `a*factor + c`.
    fn add_times(&mut self, a: Value, factor: f64, c: Value) -> Value {
        let factor = self.constant(factor);
        self.fma(a, factor, c)
    }

    /// `prim(constant, x)`. For `Min` and `Max`, this order passes on a NaN in `x`.
    pub fn constant_first(&mut self, prim: Prim, constant: f64, x: Value) -> Value {
        let constant = self.constant(constant);
        self.push(prim, &[constant, x])
    }

    /// `a*b` and its rounding error.
    fn wide_product(&mut self, a: Value, b: Value) -> Wide {
        let product = self.mul(a, b);
        let minus = self.neg(product);
        (product, self.fma(a, b, minus))
    }

    /// `a + b` and its rounding error, where `a` is the larger or zero.
    fn wide_sum(&mut self, a: Value, b: Value) -> Wide {
        let sum = self.add(a, b);
        let lost = self.sub(a, sum);
        (sum, self.add(lost, b))
    }

    fn copy_sign(&mut self, size: Value, source: Value) -> Value {
        let sign = self.with(And, source, SIGN);
        self.push(Xor, &[size, sign])
    }

    /// `fast` where `size < limit`, and the table's `op(x, y)` elsewhere.
    fn below(&mut self, limit: f64, size: Value, fast: Value, op: Op, [x, y]: [Value; 2]) -> Value {
        let limit = self.constant(limit);
        self.push(Patch(Test::Less, op), &[fast, size, limit, x, y])
    }

    /// `fast` where `least < value < ∞`, and the table's `op(x, y)` elsewhere.
    fn above(
        &mut self,
        least: f64,
        value: Value,
        fast: Value,
        op: Op,
        [x, y]: [Value; 2],
    ) -> Value {
        // One more in the exponent's bits turns infinities and NaNs negative or tiny.
        let (doubled, least) =
            (self.with(AddBits, value, f64::MIN_POSITIVE), self.constant(2.0 * least));
        self.push(Patch(Test::Less, op), &[fast, least, doubled, x, y])
    }

    /// The nearest whole number to `x*factor`: in the low bits, and as a double.
    fn nearest(&mut self, x: Value, factor: f64) -> (Value, Value) {
        let rounder = self.constant(ROUNDER);
        let bits = self.add_times(x, factor, rounder);
        (bits, self.with(Sub, bits, ROUNDER))
    }

    /// `x * 2^n`, rounded once.
    fn scale(&mut self, x: Value, n: Value) -> Value {
        if self.scales {
            return self.push(Scale, &[x, n]);
        }
        // Two half powers, each of which is a normal number.
        let biased = self.constant(ROUNDER + 1023.0);
        let first = self.add_times(n, 0.5, biased);
        let half = self.sub(first, biased);
        let rest = self.sub(n, half);
        let second = self.add(rest, biased);
        [first, second].into_iter().fold(x, |x, exponent| {
            let power = self.push(ShiftLeft(52), &[exponent]);
            self.mul(x, power)
        })
    }

    /// `n`, `r` and `p` such that `exp(x + extra) = 2^n (1 + r + r^2 p)`.
    fn exp_parts(&mut self, x: Value, extra: Option<Value>) -> [Value; 3] {
        let x = self.constant_first(Max, -760.0, x);
        let x = self.constant_first(Min, 760.0, x);
        let (_, n) = self.nearest(x, LOG2_E);
        let r = self.add_times(n, -LN_2[0], x);
        let r = match extra {
            None => self.add_times(n, -LN_2[1], r),
            Some(extra) => {
                let small = self.add_times(n, -LN_2[1], extra);
                self.add(r, small)
            }
        };
        [n, r, self.horner(r, &EXP)]
    }

    /// `exp(x + extra) * 2^shift`.
    fn exp(&mut self, x: Value, extra: Option<Value>, shift: f64) -> Value {
        let ([n, r, p], one) = (self.exp_parts(x, extra), self.constant(1.0));
        let p = self.fma(p, r, one);
        let p = self.fma(p, r, one);
        let n = if shift == 0.0 { n } else { self.with(Add, n, shift) };
        self.scale(p, n)
    }

    /// `exp(x) - 1`, for `x` up to 709.
    fn bounded_expm1(&mut self, x: Value) -> Value {
        let ([n, r, p], one) = (self.exp_parts(x, None), self.constant(1.0));
        let square = self.mul(r, r);
        let reduced = self.fma(square, p, r);
        let power = self.scale(one, n);
        let less_one = self.sub(power, one);
        self.fma(power, reduced, less_one)
    }

    fn expm1(&mut self, x: Value) -> Value {
        let fast = self.bounded_expm1(x);
        self.below(709.0, x, fast, Op::Expm1, [x, x])
    }

    /// `k` and `f` such that `x = 2^k (1 + f)`, with `1 + f` between √½ and √2.
    fn log_parts(&mut self, x: Value) -> (Value, Value) {
        const TWO_TO_52: f64 = (1u64 << 52) as f64;
        let moved = self.with(AddBits, x, f64::from_bits(1f64.to_bits() - FRAC_1_SQRT_2.to_bits()));
        let exponent = self.push(ShiftRight(52), &[moved]);
        let exponent = self.with(Or, exponent, TWO_TO_52);
        let mantissa = self.with(And, moved, f64::from_bits((1 << 52) - 1));
        let mantissa = self.with(AddBits, mantissa, FRAC_1_SQRT_2);
        (self.with(Sub, exponent, TWO_TO_52 + 1023.0), self.with(Sub, mantissa, 1.0))
    }

    /// `log(x) + extra` for a normal `x`, from `log(1 + f) = 2 atanh(s)` with `s = f/(2 + f)`.
    fn normal_log(&mut self, x: Value, extra: Value) -> Value {
        let (k, f) = self.log_parts(x);
        let below = self.with(Add, f, 2.0);
        let s = self.push(Div, &[f, below]);
        let z = self.mul(s, s);
        let (p, minus_f) = (self.horner(z, &ATANH), self.neg(f));
        // 2s is f - s*f, which keeps the rounding of s out of the leading term.
        let correction = self.fma(z, p, minus_f);
        let small = self.add_times(k, LN_2[1], extra);
        let small = self.fma(s, correction, small);
        let reduced = self.add(f, small);
        self.add_times(k, LN_2[0], reduced)
    }

    fn log(&mut self, x: Value) -> Value {
        let zero = self.constant(0.0);
        let fast = self.normal_log(x, zero);
        self.above(f64::MIN_POSITIVE, x, fast, Op::Log, [x, x])
    }

    /// `log(x)` where a power of `x` is also needed, and has done the work already.
    pub fn log_of_base(&mut self, x: Value) -> Value {
        let (fast, _) = self.wide_log(x);
        self.above(f64::MIN_POSITIVE, x, fast, Op::Log, [x, x])
    }

    fn log1p(&mut self, x: Value) -> Value {
        let sum = self.with(Add, x, 1.0);
        let kept = self.with(Sub, sum, 1.0);
        let lost = self.sub(x, kept);
        let extra = self.push(Div, &[lost, sum]);
        let fast = self.normal_log(sum, extra);
        self.above(f64::MIN_POSITIVE, sum, fast, Op::Log1p, [x, x])
    }

    /// `log(x)` to about 64 bits, for a normal `x`.
    fn wide_log(&mut self, x: Value) -> Wide {
        const TWO_THIRDS: [f64; 2] = [2.0 / 3.0, 3.700743415417188e-17];
        let ((k, f), two) = (self.log_parts(x), self.constant(2.0));
        let (below, below_error) = self.wide_sum(two, f);
        let inverse = self.constant_first(Div, 1.0, below);
        let s = self.mul(f, inverse);
        let minus_s = self.neg(s);
        let remainder = self.fma(minus_s, below, f);
        let remainder = self.fma(minus_s, below_error, remainder);
        let s_error = self.mul(remainder, inverse);

        let (z, z_error) = self.wide_product(s, s);
        let (cube, cube_error) = self.wide_product(z, s);
        let cube_error = self.fma(z_error, s, cube_error);
        let two_thirds = self.constant(TWO_THIRDS[0]);
        let (cubic, error) = self.wide_product(cube, two_thirds);
        let error = self.fma(cube_error, two_thirds, error);
        let (tail, rest) = (self.horner(z, &ATANH_TAIL), self.constant(TWO_THIRDS[1]));
        let tail = self.fma(tail, z, rest);
        let slope = self.horner(z, &[2.0, 2.0, 2.0]);
        let error = self.fma(s_error, slope, error);
        let error = self.add_times(k, LN_2[1], error);

        let (linear, whole) = (self.add(s, s), self.with(Mul, k, LN_2[0]));
        let (reduced, first_error) = self.wide_sum(linear, cubic);
        let (sum, second_error) = self.wide_sum(whole, reduced);
        let error = [first_error, second_error].into_iter().fold(error, |a, b| self.add(a, b));
        let small = self.fma(cube, tail, error);
        self.wide_sum(sum, small)
    }

    /// Wide arithmetic makes whole powers of the base come out exact.
    fn log_in_base(&mut self, op: Op, x: Value, factor: [f64; 2]) -> Value {
        let (log, error) = self.wide_log(x);
        let small = self.with(Mul, error, factor[0]);
        let small = self.add_times(log, factor[1], small);
        let fast = self.add_times(log, factor[0], small);
        self.above(f64::MIN_POSITIVE, x, fast, op, [x, x])
    }

    fn pow(&mut self, base: Value, exponent: Value) -> Value {
        let (log, log_error) = self.wide_log(base);
        let (product, error) = self.wide_product(exponent, log);
        let error = self.fma(exponent, log_error, error);
        let (fast, size) = (self.exp(product, Some(error), 0.0), self.abs(product));
        let fast = self.below(1e15, size, fast, Op::Pow, [base, exponent]);
        self.above(f64::MIN_POSITIVE, base, fast, Op::Pow, [base, exponent])
    }

    /// `sin` or `cos`. Equal instructions are shared, so the pair costs little more than one.
    fn wave(&mut self, op: Op, x: Value) -> Value {
        let (bits, n) = self.nearest(x, FRAC_2_PI);
        let r = HALF_PI.iter().fold(x, |r, part| self.add_times(n, -part, r));
        let z = self.mul(r, r);
        let (cube, p) = (self.mul(z, r), self.horner(z, &SIN));
        let (sin, cos) = (self.fma(cube, p, r), self.horner(z, &COS));
        // The quadrant's low bit now makes this ±2 and not ±0, and its high bit is the sign.
        let (mut quadrant, zero) = (self.push(ShiftLeft(62), &[bits]), self.constant(0.0));
        if op == Op::Cos {
            quadrant = self.with(AddBits, quadrant, 2.0);
        }
        let size = self.select(Test::Equal, [quadrant, zero], sin, cos);
        let (fast, angle) = (self.copy_sign(size, quadrant), self.abs(x));
        self.below(1e12, angle, fast, op, [x, x])
    }

    fn atan(&mut self, x: Value) -> Value {
        let size = self.abs(x);
        let [low, high] = [SQRT_2 - 1.0, SQRT_2 + 1.0].map(|edge| self.constant(edge));
        let by_range = |this: &mut Self, [near, middle, far]: [Value; 3]| {
            let outer = this.select(Test::Less, [high, size], far, middle);
            this.select(Test::Less, [low, size], outer, near)
        };
        let [one, minus_one] = [1.0, -1.0].map(|value| self.constant(value));
        let (less, more) = (self.sub(size, one), self.add(size, one));
        let fraction =
            [[size, less, minus_one], [one, more, size]].map(|part| by_range(self, part));
        let t = self.push(Div, &fraction);
        let eighths = [0.0, 1.0, 2.0].map(|count| self.constant(count));
        let (eighths, z) = (by_range(self, eighths), self.mul(t, t));
        let (cube, p) = (self.mul(z, t), self.horner(z, &ATAN));
        let small = self.with(Mul, eighths, HALF_PI[1] / 2.0);
        let small = self.fma(cube, p, small);
        let reduced = self.add(t, small);
        let angle = self.add_times(eighths, FRAC_PI_4, reduced);
        self.copy_sign(angle, x)
    }

    fn odd_hyperbolic(&mut self, op: Op, x: Value) -> Value {
        let size = self.abs(x);
        if op == Op::Tanh {
            let capped = self.constant_first(Min, 20.0, size);
            let doubled = self.add(capped, capped);
            let e = self.bounded_expm1(doubled);
            let below = self.with(Add, e, 2.0);
            let ratio = self.push(Div, &[e, below]);
            return self.copy_sign(ratio, x);
        }
        let e = self.bounded_expm1(size);
        let below = self.with(Add, e, 1.0);
        let ratio = self.push(Div, &[e, below]);
        let twice = self.add(e, ratio);
        let half = self.with(Mul, twice, 0.5);
        let fast = self.copy_sign(half, x);
        self.below(709.0, size, fast, op, [x, x])
    }

    fn cosh(&mut self, x: Value) -> Value {
        let size = self.abs(x);
        let large = self.exp(size, None, -1.0);
        let small = self.constant_first(Div, 0.25, large);
        self.add(large, small)
    }

    /// `exp(-|x|)`.
    fn tail(&mut self, x: Value) -> Value {
        let negative = self.with(Or, self.unsigned(x).0, SIGN);
        self.exp(negative, None, 0.0)
    }

    fn sigmoid(&mut self, x: Value) -> Value {
        let (tail, zero) = (self.tail(x), self.constant(0.0));
        let below = self.with(Add, tail, 1.0);
        let high = self.constant_first(Div, 1.0, below);
        let low = self.mul(tail, high);
        self.select(Test::Less, [x, zero], low, high)
    }

    fn softplus(&mut self, x: Value) -> Value {
        let (tail, line) = (self.tail(x), self.constant_first(Max, 0.0, x));
        let bend = self.log1p(tail);
        self.add(line, bend)
    }

    fn hypot(&mut self, x: Value, y: Value) -> Value {
        let square = self.mul(y, y);
        let sum = self.fma(x, x, square);
        let fast = self.push(Sqrt, &[sum]);
        self.above(1e-290, sum, fast, Op::Hypot, [x, y])
    }
}
