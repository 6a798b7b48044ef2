//! Runs formulas over rows.

pub mod threads;
