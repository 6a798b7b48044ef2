//! Checks the options, and matches their names to the variables.

use rustc_hash::FxHashMap;

use crate::error::{Result, refuse};
use crate::report::text::list;
use crate::{Method, Options};

/// What the options say of one variable. A fixed one has its value as its start and both bounds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variable {
    pub start: Option<f64>,
    pub low: f64,
    pub high: f64,
    pub fixed: bool,
    /// For start, bounds and fix: whether an option gave this very name, rather than its stem.
    named: [bool; 3],
}

impl Variable {
    pub const FREE: Variable = Variable {
        start: None,
        low: f64::NEG_INFINITY,
        high: f64::INFINITY,
        fixed: false,
        named: [false; 3],
    };

    /// Whether `value` lies on a bound.
    pub fn touches(&self, value: f64) -> bool {
        value <= self.low || value >= self.high
    }

    /// Refuses numbers that cannot be used, and makes fixed and equal bounds mean the same.
    #[inline]
    pub(crate) fn check(&mut self, name: &str) -> Result<()> {
        let Variable { start, low, high, fixed, .. } = *self;
        if !(low <= high) || low == f64::INFINITY || high == f64::NEG_INFINITY {
            refuse!(
                "no number lies within the bounds {low}:{high} of `{name}`; give the lower one first"
            );
        }
        let what = if fixed { "fixed value" } else { "start" };
        match start {
            Some(x) if !x.is_finite() => {
                refuse!("the {what} of `{name}` must be a finite number, not {x}")
            }
            Some(x) if x < low || x > high => {
                refuse!("the {what} of `{name}`, {x}, lies outside its bounds {low}:{high}")
            }
            Some(x) if fixed => (self.low, self.high) = (x, x),
            _ if low == high => (self.start, self.fixed) = (Some(low), true),
            _ => {}
        }
        Ok(())
    }
}

/// `w` for `w[1]`.
fn stem(name: &str) -> Option<&str> {
    name.ends_with(']').then(|| name.split_once('[')).flatten().map(|(stem, _)| stem)
}

/// Finds variables by name or stem: by a scan while that is quick, and otherwise by a table.
struct Finder<'n> {
    names: &'n [String],
    table: Option<FxHashMap<&'n str, Vec<usize>>>,
}

impl<'n> Finder<'n> {
    fn new(names: &'n [String], searches: usize) -> Self {
        let table = (searches > 16).then(|| {
            let mut table = FxHashMap::<_, Vec<_>>::default();
            for (index, name) in names.iter().enumerate() {
                for key in stem(name).into_iter().chain([name.as_str()]) {
                    table.entry(key).or_default().push(index);
                }
            }
            table
        });
        Finder { names, table }
    }

    /// Applies each entry of one option. A full name outranks a stem, in either order.
    fn assign<'o, T: Copy>(
        &self,
        variables: &mut [Variable],
        option: usize,
        entries: impl Iterator<Item = (&'o str, T)>,
        set: impl Fn(&mut Variable, T),
    ) -> Result<()> {
        let what = ["a start", "bounds", "a fixed value"][option];
        let mut stems = rustc_hash::FxHashSet::default();
        for (given, value) in entries {
            let (mut found, mut twice, mut by_stem) = (false, false, false);
            let mut visit = |index: usize| {
                let (name, variable) = (&self.names[index], &mut variables[index]);
                let exact = name == given;
                if exact || stem(name) == Some(given) {
                    found = true;
                    by_stem |= !exact;
                    twice |= exact && variable.named[option];
                    if !variable.named[option] {
                        variable.named[option] = exact;
                        set(variable, value);
                    }
                }
            };
            match &self.table {
                Some(table) => table.get(given).into_iter().flatten().copied().for_each(visit),
                None => (0..self.names.len()).for_each(&mut visit),
            }
            if !found {
                refuse!("`{given}` is given {what}, but {}", self.unknown(given));
            }
            if twice || (by_stem && !stems.insert(given)) {
                refuse!("`{given}` is given {what} twice");
            }
        }
        Ok(())
    }

    #[cold]
    fn unknown(&self, given: &str) -> String {
        let plain = |name: &str| name.to_lowercase().replace(['_', '[', ']'], "");
        let wanted = plain(given);
        let distance = |name: &&String| strsim::osa_distance(&plain(name), &wanted);
        let nearest = self.names.iter().min_by_key(distance);
        match nearest.filter(|name| distance(name) <= usize::from(wanted.chars().count() > 2)) {
            Some(name) => format!("there is no such variable; did you mean `{name}`?"),
            None => format!("there is no such variable; the variables are {}", list(self.names)),
        }
    }
}

impl Method {
    /// Whether the method follows the gradient at a given rate.
    pub fn is_first_order(self) -> bool {
        !matches!(self, Method::Auto | Method::Lbfgs | Method::Newton | Method::Lm)
    }

    pub fn has_beta(self) -> bool {
        matches!(self, Method::Momentum | Method::Nesterov | Method::Rmsprop | Method::Adam)
    }
}

impl Options<'_> {
    /// Checks every option, and returns what they say of each of `names`.
    pub fn resolve(&self, names: &[String]) -> Result<Vec<Variable>> {
        self.check_method()?;
        let finder = Finder::new(names, self.start.len() + self.bounds.len() + self.fix.len());
        let mut variables = vec![Variable::FREE; names.len()];
        finder.assign(&mut variables, 0, self.start.iter().copied(), |v, start| {
            v.start = Some(start)
        })?;
        let bounds = self.bounds.iter().map(|&(name, low, high)| (name, (low, high)));
        finder.assign(&mut variables, 1, bounds, |v, range| (v.low, v.high) = range)?;
        finder.assign(&mut variables, 2, self.fix.iter().copied(), |v, value| {
            (v.start, v.fixed) = (Some(value), true);
        })?;
        for (variable, name) in variables.iter_mut().zip(names) {
            variable.check(name)?;
        }
        Ok(variables)
    }

    fn check_method(&self) -> Result<()> {
        let method = self.method;
        for (option, given) in [("rate", self.rate.is_some()), ("batch", self.batch.is_some())] {
            if given && !method.is_first_order() {
                refuse!(
                    "the method `{method}` has no {option}; choose one that has, such as gd or adam"
                );
            }
        }
        if let Some(beta) = self.beta {
            if !method.has_beta() {
                refuse!(
                    "the method `{method}` has no beta; momentum, nesterov, rmsprop and adam have one"
                );
            }
            if !(0.0..1.0).contains(&beta) {
                refuse!("beta must be at least 0 and below 1, not {beta}");
            }
        }
        for (option, value) in [
            ("rate", self.rate),
            ("tolerance", self.tolerance),
            ("step tolerance", self.step_tolerance),
            ("value tolerance", self.value_tolerance),
            ("batch size", self.batch.map(|rows| rows as f64)),
        ] {
            if let Some(value) = value.filter(|value| !(*value > 0.0 && value.is_finite())) {
                refuse!("the {option} must be a positive number, not {value}");
            }
        }
        Ok(())
    }
}
