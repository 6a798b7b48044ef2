//! Fits to more rows than memory holds.

use super::Fit;
use super::input::Input;
use crate::Options;
use crate::error::{Result, refuse};

/// Fits all the rows that `input` has a sample of.
pub(super) fn fit(_input: &Input, _options: &Options, _search: bool) -> Result<Fit> {
    refuse!("the table is too large to hold in memory");
}
