//! What is known of the noise, and so which loss a fit minimises.
//!
//! Every loss is minimised as weighted least squares whose weights follow the model (Fisher's
//! scoring), so the solver, the kernel and the errors serve them all. `losses` has their formulas,
//! and `likelihood` and `robust` find their way to the minimum.

pub(super) mod likelihood;
pub(super) mod losses;
pub(super) mod misses;
pub(super) mod robust;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, refuse};

/// How the responses scatter about the model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub enum Family {
    /// Least squares.
    #[default]
    Normal,
    /// Counts.
    Poisson,
    /// Shares of a number of trials, or outcomes that are 0 or 1.
    Binomial,
    /// Scatter in proportion to the model, as in a gamma distribution.
    Relative,
    /// Normal, but for some outliers.
    Robust,
}

impl Family {
    /// Every family, with the name that users type.
    pub const ALL: [(&str, Family); 5] = [
        ("normal", Family::Normal),
        ("poisson", Family::Poisson),
        ("binomial", Family::Binomial),
        ("relative", Family::Relative),
        ("robust", Family::Robust),
    ];

    /// Whether the model's value alone sets the size of the noise.
    pub fn counts(self) -> bool {
        matches!(self, Family::Poisson | Family::Binomial)
    }

    /// What is wrong with this response, if anything. `first` is that of the first row.
    pub(super) fn objection(self, response: f64, first: f64) -> Option<&'static str> {
        match self {
            Family::Poisson if !(response >= 0.0) => Some(
                "a count cannot be negative; put any background in the model, and do not subtract it",
            ),
            Family::Binomial if !(0.0..=1.0).contains(&response) => {
                Some("a binomial response is a share from 0 to 1; write `successes/trials ~ ...`")
            }
            Family::Relative if !(response / first > 0.0) => {
                Some("relative noise needs responses of one sign, none of them zero")
            }
            _ => None,
        }
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Family::ALL[*self as usize].0)
    }
}

impl FromStr for Family {
    type Err = Error;

    fn from_str(text: &str) -> Result<Family> {
        let Some(&(_, family)) =
            Family::ALL.iter().find(|(name, _)| name.eq_ignore_ascii_case(text))
        else {
            refuse!(
                "there is no noise `{text}`; choose from {}",
                Family::ALL.map(|(name, _)| name).join(", ")
            );
        };
        Ok(family)
    }
}

/// How the noise differs from row to row.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub enum Weighting {
    #[default]
    Equal,
    /// This column holds each row's standard deviation.
    Sigma(String),
    /// This column holds relative weights, or for a binomial response the numbers of trials.
    Weights(String),
}

impl Weighting {
    pub fn column(&self) -> Option<&str> {
        match self {
            Weighting::Equal => None,
            Weighting::Sigma(name) | Weighting::Weights(name) => Some(name),
        }
    }

    /// The factor on the residual of a row that has `value` in the column.
    #[inline]
    pub fn factor(&self, value: f64) -> f64 {
        match self {
            Weighting::Equal => 1.0,
            Weighting::Sigma(_) => value.recip(),
            Weighting::Weights(_) => value.sqrt(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "bitcode", derive(bitcode::Encode, bitcode::Decode))]
pub struct Noise {
    pub family: Family,
    pub weighting: Weighting,
}

impl Noise {
    /// Whether its size is known beforehand, and not estimated from the residuals.
    #[inline]
    pub fn is_known(&self) -> bool {
        self.family.counts()
            || self.family == Family::Normal && matches!(self.weighting, Weighting::Sigma(_))
    }

    /// The standard deviation of a weighted residual, given the sum of their squares.
    #[inline(always)]
    pub(super) fn deviation(&self, squares: f64, dof: usize) -> f64 {
        match dof {
            _ if self.is_known() => 1.0,
            0 => f64::NAN,
            _ => (squares / dof as f64).sqrt(),
        }
    }

    /// What a report calls the loss.
    pub fn loss_name(&self) -> &'static str {
        match self.family {
            Family::Normal if self.is_known() => "chi-square",
            Family::Normal => "sum of squares",
            Family::Robust => "robust sum of squares",
            _ => "deviance",
        }
    }

    /// The variance of a row of weight 1 about `mean`, were the deviation 1.
    pub fn variance(&self, mean: f64) -> f64 {
        match self.family {
            Family::Normal | Family::Robust => 1.0,
            Family::Poisson => mean.max(0.0),
            Family::Binomial => (mean * (1.0 - mean)).max(0.0),
            Family::Relative => mean * mean,
        }
    }

    /// What a report says of it, unless it is the default.
    pub(super) fn describe(&self) -> Option<String> {
        let family = match self.family {
            Family::Normal => None,
            Family::Poisson => Some("Poisson counts"),
            Family::Binomial => Some("binomial"),
            Family::Relative => Some("in proportion to the model"),
            Family::Robust => Some("robust to outliers"),
        };
        Some(match (family, &self.weighting) {
            (family, Weighting::Equal) => family?.into(),
            (None, Weighting::Sigma(name)) => {
                format!("absolute, with standard deviations from {name}")
            }
            (None, Weighting::Weights(name)) => {
                format!("relative weights from {name}, with the level taken from the fit")
            }
            (Some(family), Weighting::Weights(name)) if self.family == Family::Binomial => {
                format!("{family}, with trials from {name}")
            }
            (Some(family), Weighting::Weights(name)) => {
                format!("{family}, with relative weights from {name}")
            }
            (Some(family), Weighting::Sigma(name)) => {
                format!("{family}, in proportion to {name}, with the level taken from the fit")
            }
        })
    }
}
