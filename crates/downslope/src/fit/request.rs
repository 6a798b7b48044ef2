//! From a formula's text to its model, by way of a cache.

use std::sync::Arc;

use downslope_formula::{Formula, Scope};

use super::model::{Model, Spec};
use super::noise::Family;
use crate::Options;
use crate::error::{Result, refuse};
use crate::recent::{Key, Recent};

/// Each step factors a square matrix of this many rows.
pub const MOST_PARAMETERS: usize = 1000;

/// All that a model depends on.
pub struct Request<'a> {
    pub text: &'a str,
    pub header: &'a [String],
    pub options: &'a Options<'a>,
    pub family: Family,
    pub weight: Option<usize>,
    pub by: Option<usize>,
}

impl Request<'_> {
    /// The names that the options give, each with whether that option fixes it.
    fn given(&self) -> impl Iterator<Item = (&str, bool)> {
        let Options { start, bounds, fix, .. } = self.options;
        let bounded = bounds.iter().map(|&(name, low, high)| (name, low == high));
        start
            .iter()
            .map(|&(name, _)| (name, false))
            .chain(bounded)
            .chain(fix.iter().map(|&(name, _)| (name, true)))
    }

    fn key(&self) -> Key {
        let mut key = Key::with_capacity(self.text.len() + 256);
        let [weight, by] = [self.weight, self.by].map(|column| column.unwrap_or(usize::MAX));
        [weight, by, self.family as usize, self.header.len()]
            .into_iter()
            .for_each(|number| key.number(number as u64));
        key.text(self.text);
        self.header.iter().for_each(|name| key.text(name));
        for (name, fixed) in self.given() {
            key.text(name);
            key.number(fixed.into());
        }
        key
    }

    pub fn model(&self) -> Result<Arc<Model>> {
        static RECENT: Recent<Arc<Model>> = Recent::new();
        let key = self.key();
        if let Some(model) = RECENT.get(&key) {
            return Ok(model);
        }
        let model = Arc::new(self.build()?);
        // A model's forms and their programs take several times the room of its graph.
        RECENT.put(key, 20 * model.graph.len(), model.clone());
        Ok(model)
    }

    fn build(&self) -> Result<Model> {
        let given: Vec<&str> = self.given().map(|(name, _)| name).collect();
        let spoken_for: Vec<usize> = self.weight.into_iter().chain(self.by).collect();
        let scope =
            Scope { columns: Some(self.header), given: &given, spoken_for: &spoken_for, fit: true };
        let formula = Formula::parse(self.text)?.bind(&scope)?;
        if let Some(name) =
            given.iter().find(|name| self.header.iter().any(|column| column == *name))
        {
            refuse!("`{name}` is a column of the data, so it cannot also be a parameter");
        }
        let count = formula.variables.len();
        match count {
            0 => refuse!(
                "the formula has no parameter to fit: every name in it is a column or a constant"
            ),
            1..=MOST_PARAMETERS => {}
            _ => refuse!(
                "a fit takes at most {MOST_PARAMETERS} parameters, not {count}; use `minimize` on its sum of squares"
            ),
        }
        // The options of indexed parameters can be read only once the levels are known.
        let fixed = match formula.keyed.is_empty() {
            true => self
                .options
                .resolve(&formula.variables)?
                .iter()
                .map(|variable| variable.fixed)
                .collect(),
            false => vec![false; count],
        };
        let spec =
            Spec { family: self.family, weighted: self.weight.is_some(), fixed, ..Spec::default() };
        Ok(Model::new(formula, self.header.into(), spec))
    }
}
