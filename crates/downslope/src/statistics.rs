//! The tails and quantiles that intervals and tests need.

use std::f64::consts::{PI, SQRT_2};

use crate::error::{Result, refuse};

/// The confidence of an interval, unless another is asked for.
pub const LEVEL: f64 = 0.95;

pub fn check_level(level: f64) -> Result<f64> {
    match level {
        0.01..=0.999_999_999 => Ok(level),
        50.0..100.0 => refuse!(
            "the level is a fraction: for {level}%, give {}",
            crate::report::text::number(level / 100.0, 12)
        ),
        _ => refuse!(
            "the level must be a fraction from 0.01 to 0.999999999, such as 0.95, not {level}"
        ),
    }
}

/// The chance that a standard normal variable is below `z`.
pub fn normal_share(z: f64) -> f64 {
    pxfm::f_erfc(-z / SQRT_2) / 2.0
}

pub fn normal_quantile(share: f64) -> f64 {
    -SQRT_2 * pxfm::f_erfcinv(2.0 * share)
}

/// The chance that chi-square on `dof` degrees of freedom is above `value`.
pub fn chi_square_tail(value: f64, dof: usize) -> f64 {
    if value <= 0.0 { 1.0 } else { pxfm::f_gamma_q(dof as f64 / 2.0, value / 2.0) }
}

/// The chance that F on these degrees of freedom is above `value`.
pub fn f_tail(value: f64, [above, below]: [f64; 2]) -> f64 {
    pxfm::f_betainc_reg(below / 2.0, above / 2.0, below / (below + above * value.max(0.0)))
}

/// How many standard errors either side of an estimate hold `level` of the probability: Student's
/// quantile for these degrees of freedom, or the normal one where the noise is known.
pub fn coverage_factor(level: f64, dof: Option<usize>) -> f64 {
    let z = -normal_quantile((1.0 - level) / 2.0);
    let Some(dof) = dof.map(|dof| dof as f64) else { return z };
    // The Cornish-Fisher series is exact to rounding for many degrees, and else starts Newton's method.
    let terms = [z, (z.powi(3) + z) / 4.0, (5.0 * z.powi(5) + 16.0 * z.powi(3) + 3.0 * z) / 96.0];
    let mut t = terms.iter().rev().fold(0.0, |sum, term| sum / dof + term);
    if dof == 0.0 || dof > 1e4 {
        return if dof == 0.0 { f64::NAN } else { t };
    }
    let height =
        (pxfm::f_lgamma((dof + 1.0) / 2.0) - pxfm::f_lgamma(dof / 2.0)).exp() / (dof * PI).sqrt();
    for _ in 0..100 {
        let density = height * (dof / (dof + t * t)).powf((dof + 1.0) / 2.0);
        let step = (f_tail(t * t, [1.0, dof]) - (1.0 - level)) / (2.0 * density);
        t += step;
        if step.abs() < 1e-7 * t {
            break;
        }
    }
    t
}

/// The middle value, or the upper of two. The values are reordered.
pub fn median(values: &mut [f64]) -> f64 {
    match values.len() {
        0 => f64::NAN,
        count => *values.select_nth_unstable_by(count / 2, f64::total_cmp).1,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_and_tails_match_the_tables() {
        let known = [
            (0.95, 1, 12.7062047362),
            (0.95, 2, 4.3026527297),
            (0.95, 12, 2.1788128297),
            (0.95, 1000, 1.9623390808),
            (0.95, 100_000, 1.9599877075),
            (0.5, 1, 1.0),
            (0.999, 1, 636.6192487687),
            (0.99, 5, 4.0321429836),
        ];
        for (level, dof, want) in known {
            assert!((coverage_factor(level, Some(dof)) / want - 1.0).abs() < 1e-9, "{level} {dof}");
        }
        assert!((chi_square_tail(3.841458820694124, 1) - 0.05).abs() < 1e-12);
        assert!((f_tail(4.102821015130399, [2.0, 10.0]) - 0.05).abs() < 1e-12);
    }
}
