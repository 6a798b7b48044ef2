//! The inlined functions against pxfm's, which are correctly rounded or very nearly so.
//!
//! With `--nocapture`, this prints the errors that the docs state.

use downslope_formula::Op;
use downslope_kernel::Settings;
use fastrand::Rng;

use crate::{apply, ulps};

/// Half near the origin at all scales, half spread evenly, and some beside the awkward points.
fn arguments(rng: &mut Rng, op: Op, count: usize) -> (Vec<f64>, Vec<f64>) {
    let draw = |index: usize| {
        let sign = if rng.bool() { 1.0 } else { -1.0 };
        let a = match index % 6 {
            0 => sign * 10f64.powf(rng.f64() * 631.0 - 323.0),
            1 => sign * 10f64.powf(rng.f64() * 16.0 - 3.0),
            2 => sign * rng.f64() * 750.0,
            3 => 1.0 + sign * 10f64.powf(-16.0 * rng.f64()),
            4 => {
                rng.u64(..1 << 40).wrapping_shr(rng.u32(..40)) as f64 * std::f64::consts::FRAC_PI_2
            }
            _ => sign * rng.f64() * 3.0,
        };
        match op {
            Op::Pow => (a.abs(), (rng.f64() * 1460.0 - 750.0) / a.abs().ln()),
            _ => (a, a * 10f64.powf(rng.f64() * 4.0 - 2.0)),
        }
    };
    (0..count).map(draw).unzip()
}

#[test]
fn each_function_is_within_its_stated_error() {
    type Oracle = fn(f64, f64) -> f64;
    let cases: [(Op, u64, Oracle); 17] = [
        (Op::Exp, 1, |a, _| pxfm::f_exp(a)),
        (Op::Expm1, 2, |a, _| pxfm::f_expm1(a)),
        (Op::Log, 1, |a, _| pxfm::f_log(a)),
        (Op::Log1p, 1, |a, _| pxfm::f_log1p(a)),
        (Op::Log2, 1, |a, _| pxfm::f_log2(a)),
        (Op::Log10, 1, |a, _| pxfm::f_log10(a)),
        (Op::Pow, 1, pxfm::f_pow),
        (Op::Sin, 1, |a, _| pxfm::f_sin(a)),
        (Op::Cos, 1, |a, _| pxfm::f_cos(a)),
        (Op::Tan, 3, |a, _| pxfm::f_tan(a)),
        (Op::Atan, 2, |a, _| pxfm::f_atan(a)),
        (Op::Sinh, 3, |a, _| pxfm::f_sinh(a)),
        (Op::Cosh, 2, |a, _| pxfm::f_cosh(a)),
        (Op::Tanh, 3, |a, _| pxfm::f_tanh(a)),
        (Op::Hypot, 1, pxfm::f_hypot),
        (Op::Sigmoid, 4, |a, _| Op::Sigmoid.value([a; 3])),
        (Op::Softplus, 3, |a, _| Op::Softplus.value([a; 3])),
    ];
    let mut failures = Vec::new();
    for (op, allowed, oracle) in cases {
        let (a, b) = arguments(&mut Rng::with_seed(1), op, 600_000);
        let got = apply(op, &a, &b, Settings::default());
        let errors = (0..a.len()).map(|row| (ulps(got[row], oracle(a[row], b[row])), row));
        let (worst, row) = errors.max().unwrap();
        println!("{:9} {worst} ulp", op.name());
        failures.extend(
            (worst > allowed).then(|| format!("{op:?}({:e}, {:e}): {worst} ulp", a[row], b[row])),
        );
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn whole_powers_of_a_base_have_exact_logarithms() {
    let tens: Vec<f64> = (0..=22).map(|n| 10f64.powi(n)).collect();
    let twos: Vec<f64> = (0..=22).map(|n| 2f64.powi(n)).collect();
    let whole: Vec<f64> = (0..=22).map(f64::from).collect();
    assert_eq!(apply(Op::Log10, &tens, &tens, Settings::default()), whole);
    assert_eq!(apply(Op::Log2, &twos, &twos, Settings::default()), whole);
}
