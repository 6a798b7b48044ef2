//! Formulas that are kept in files.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;

use downslope_formula::limits;

use downslope_formula::{Evaluator, Formula, Scope};

use crate::error::{Result, refuse};

/// The formula that `text` stands for: the contents of the file for `@path`, and otherwise `text`.
///
/// The verbs never read a file themselves, so a formula from a stranger cannot make them.
pub fn read_formula(text: &str) -> Result<Cow<'_, str>> {
    let Some(path) = text.strip_prefix('@') else { return Ok(text.into()) };
    let mut bytes = Vec::new();
    let most = limits::TEXT as u64 + 1;
    if let Err(error) = File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes)) {
        refuse!("cannot read the formula in `{path}`: {error}");
    }
    if bytes.len() > limits::TEXT {
        refuse!("the formula in `{path}` is longer than the limit of {} bytes", limits::TEXT);
    }
    // A byte-order mark, as Windows writes, overrides UTF-8.
    match encoding_rs::UTF_8.decode(&bytes) {
        (formula, _, false) => Ok(formula.into_owned().into()),
        _ => refuse!("the formula in `{path}` is not UTF-8 text"),
    }
}

/// The value of a formula that has no variable, such as `pi/2`.
pub fn constant(text: &str) -> Result<f64> {
    let formula = Formula::parse(text)?.bind(&Scope::default())?;
    if let Some(name) = formula.variables.first() {
        refuse!("`{text}` is not a number, because `{name}` has no value");
    }
    Ok(Evaluator::new(&formula.graph, &[], &[], 0).value(formula.body))
}
