//! The verb `diff`: derivatives as formulas, as numbers and by differences.

mod differences;
mod exact;
mod limit;
mod point;
mod report;
mod symbolic;
mod working;

use std::sync::Arc;

use downslope_formula::syntax::stem;
use downslope_formula::{Formula, Scope, limits};
use rustc_hash::FxHashMap;

pub use differences::{Method, differentiate};
pub use downslope_formula::Step;
pub use report::{Derivative, Differences};
pub use working::{Backward, Row, Tabulated};

use crate::error::{Error, Result, refuse};
use crate::report::text::list;
use crate::report::{Report, Status};

/// The most variables in a Hessian.
const MOST_IN_HESSIAN: usize = 500;

/// Differentiates a formula.
///
/// ```
/// let result = downslope::diff("x^3 - 3x^2 - 2x").at("x", 2.0).run()?;
/// assert_eq!(result.derivatives["x"], "3x^2 - 6x - 2");
/// assert_eq!(result.gradient["x"], -2.0);
/// # Ok::<(), downslope::Error>(())
/// ```
pub fn diff(formula: &str) -> Diff<'_> {
    Diff { formula, order: 1, ..Diff::default() }
}

/// A differentiation with its options, ready to `run`.
#[derive(Clone, Debug, Default)]
#[must_use = "a job does nothing until it is run"]
pub struct Diff<'a> {
    formula: &'a str,
    at: Vec<(&'a str, f64)>,
    wrt: Vec<&'a str>,
    order: usize,
    hessian: bool,
    method: Method,
    h: Option<f64>,
    steps: bool,
    table: Option<(&'a str, [f64; 3])>,
}

/// A formula, and the variables to differentiate it by.
struct Problem {
    formula: Formula,
    wrt: Vec<usize>,
    /// The names of `wrt`.
    names: Arc<[String]>,
}

impl<'a> Diff<'a> {
    /// Gives a variable its value. A plain name also covers its indexed forms: `w` for `w[1]`.
    pub fn at(mut self, name: &'a str, value: f64) -> Self {
        self.at.push((name, value));
        self
    }

    /// Differentiates by this variable, and any others named so, instead of by all.
    pub fn wrt(mut self, name: &'a str) -> Self {
        self.wrt.push(name);
        self
    }

    /// Differentiates this many times by each variable.
    pub fn order(self, order: usize) -> Self {
        Diff { order, ..self }
    }

    /// Adds every second derivative, the mixed ones included.
    pub fn hessian(self) -> Self {
        Diff { hessian: true, ..self }
    }

    pub fn method(self, method: Method) -> Self {
        Diff { method, ..self }
    }

    /// The step of a difference. Without it, one is chosen to suit each variable.
    pub fn h(self, h: f64) -> Self {
        Diff { h: Some(h), ..self }
    }

    /// Adds the derivation, rule by rule, and at a point the table of back-propagation.
    pub fn steps(self) -> Self {
        Diff { steps: true, ..self }
    }

    /// Tabulates the value and the derivative along one variable.
    pub fn table(self, name: &'a str, from: f64, to: f64, step: f64) -> Self {
        Diff { table: Some((name, [from, to, step])), ..self }
    }

    pub fn run(&self) -> Result<Derivative> {
        self.check()?;
        let problem = self.problem()?;
        let mut report = Derivative::new(self.order, &problem.formula);
        let values = self.values(&problem, &mut report.notes);
        let needs_point =
            self.method != Method::Exact || !self.at.is_empty() && self.table.is_none();
        let has_point = needs_point || values.iter().all(Option::is_some) && !self.at.is_empty();
        let point = has_point.then(|| complete(&problem, &values)).transpose()?;

        if symbolic::add(self, &problem, &mut report).is_err() {
            let why = "The derivatives are too long to write out";
            if !has_point && self.table.is_none() {
                refuse!(
                    "{}; name one variable, lower the order, or ask for the numbers at a point",
                    why.to_lowercase()
                );
            }
            report.notes.push(format!("{why}, so only their numbers are given."));
        }
        if let Some((name, range)) = self.table {
            report.table = Some(working::table(
                &problem,
                values,
                name,
                range,
                self.order,
                report.derivatives.get(name),
            )?);
        }
        if let Some(point) = point {
            point::add(self, &problem, point, &mut report)?;
        }
        match report.status {
            Status::Undefined => Err(Error::NoAnswer(Box::new(Report::Derivative(report)))),
            _ => Ok(report),
        }
    }

    fn check(&self) -> Result<()> {
        if !(1..=limits::ORDER).contains(&self.order) {
            refuse!("the order must be from 1 to {}, not {}", limits::ORDER, self.order);
        }
        if let Some((name, value)) = self.at.iter().find(|(_, value)| !value.is_finite()) {
            refuse!("the value of `{name}` must be a finite number, not {value}");
        }
        let mut names: Vec<&str> = self.at.iter().map(|(name, _)| *name).collect();
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            refuse!("`{}` is given two values", pair[0]);
        }
        match self.h {
            Some(h) if !(h > 0.0 && h.is_finite()) => {
                refuse!("the step h must be above zero, not {h}")
            }
            Some(_) if self.method == Method::Exact => {
                refuse!("a step h needs a method of differences: forward, backward or central")
            }
            _ => Ok(()),
        }
    }

    fn problem(&self) -> Result<Problem> {
        let named = self.at.iter().map(|at| at.0).chain(self.table.map(|table| table.0));
        let given: Vec<&str> = self.wrt.iter().copied().chain(named).collect();
        let scope = Scope { given: &given, ..Scope::default() };
        let mut formula = Formula::parse(self.formula)?.bind(&scope)?;
        if formula.variables.is_empty() {
            // A constant is a function of whatever it is asked about.
            let mut names: Vec<String> = given.iter().map(|&name| name.into()).collect();
            names.sort_unstable();
            names.dedup();
            formula.variables = if names.is_empty() { ["x".into()].into() } else { names.into() };
        }
        let variables = &formula.variables;
        let mut found: FxHashMap<&str, bool> = self.wrt.iter().map(|&name| (name, false)).collect();
        let mut is_named = |name| found.get_mut(name).map(|found| *found = true).is_some();
        let wrt: Vec<usize> = (0..variables.len())
            .filter(|&k| {
                self.wrt.is_empty() || is_named(&*variables[k]) | is_named(stem(&variables[k]))
            })
            .collect();
        if let Some(name) = self.wrt.iter().find(|name| !found[*name]) {
            refuse!("the formula has no variable `{name}`; it has {}", list(variables.iter()));
        }
        if self.hessian && wrt.len() > MOST_IN_HESSIAN {
            refuse!("a Hessian may have at most {MOST_IN_HESSIAN} variables, not {}", wrt.len());
        }
        let names = wrt.iter().map(|&k| variables[k].clone()).collect();
        Ok(Problem { formula, wrt, names })
    }

    /// The value given to each variable.
    fn values(&self, problem: &Problem, notes: &mut Vec<String>) -> Vec<Option<f64>> {
        let mut given: FxHashMap<&str, (f64, bool)> =
            self.at.iter().map(|&(name, value)| (name, (value, false))).collect();
        let mut take = |name| {
            let (value, used) = given.get_mut(name)?;
            *used = true;
            Some(*value)
        };
        let variables = problem.formula.variables.iter();
        let values = variables.map(|name| take(name.as_str()).or(take(stem(name)))).collect();
        let unused: Vec<&str> =
            self.at.iter().map(|at| at.0).filter(|name| !given[name].1).collect();
        if !unused.is_empty() {
            notes.push(format!("The formula does not use {}.", list(unused)));
        }
        values
    }
}

/// The point, if every variable has a value.
fn complete(problem: &Problem, values: &[Option<f64>]) -> Result<Vec<f64>> {
    let named = problem.formula.variables.iter().zip(values);
    let missing: Vec<&String> =
        named.filter(|(_, value)| value.is_none()).map(|(name, _)| name).collect();
    if !missing.is_empty() {
        refuse!("the point needs a value for {}", list(missing));
    }
    Ok(values.iter().flatten().copied().collect())
}
