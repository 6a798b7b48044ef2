//! What noise models and intervals need of a fit, whether or not it has indexed parameters.

use std::ops::Range;
use std::sync::Arc;

use downslope_kernel::Rows;

use super::model::{Model, Spec};
use super::noise::Family;
use super::problem::Problem;
use super::strategy::{self, LOCAL_ITERATIONS};
use super::verdict::{Doubt, Verdict};
use crate::Options;
use crate::solve::least_squares::Residuals;
use crate::solve::{Driver, Stop, Tolerances, Variable};

/// Where a descent ended. `values` has every parameter in the report's order, fixed ones included.
pub struct Ending {
    pub values: Vec<f64>,
    pub loss: f64,
    /// The loss's floor or cut-off.
    pub tuning: f64,
    pub stop: Stop,
    /// Whether a search has nothing to improve on.
    pub sound: bool,
    pub doubts: Vec<Doubt>,
}

impl Ending {
    pub fn undefined(values: Vec<f64>) -> Ending {
        Ending {
            values,
            loss: f64::NAN,
            tuning: f64::INFINITY,
            stop: Stop::Undefined,
            sound: false,
            doubts: Vec::new(),
        }
    }

    /// Whether no other loss could get further from here.
    pub fn is_hopeless(&self) -> bool {
        matches!(self.stop, Stop::Interrupted | Stop::Undefined) || !self.doubts.is_empty()
    }
}

/// Work on a loss, given which of the parameters its points list.
pub type Probe<'p> = &'p mut dyn FnMut(&mut dyn Residuals, &[usize]);

pub trait Fitter: Sync {
    fn model(&self) -> &Arc<Model>;

    fn rows(&self) -> Rows<'_>;

    /// What the options say of each parameter.
    fn variables(&self) -> &[Variable];

    /// The rows of each group that has parameters of its own, or all the rows as one.
    fn groups(&self) -> Vec<Range<usize>>;

    /// The values of the model's variables in one group.
    fn values_in(&self, group: usize, values: &[f64]) -> Vec<f64>;

    /// Least squares with these factors on the residuals: a short descent `from` a point, or else
    /// from the starts, with a search as for any fit.
    fn least_squares(
        &mut self,
        factors: &[f64],
        from: Option<&[f64]>,
        search: bool,
        driver: &mut Driver,
    ) -> Ending;

    /// Descends the fit's own loss.
    fn descend(&mut self, from: &[f64], tuning: f64, driver: &mut Driver) -> Ending;

    /// Descends from a fit, with other responses in place of the data's.
    fn refit(&self, responses: &[f64], from: &[f64], tuning: f64) -> Ending;

    /// Lends the loss near `values`, as a function of at least the `needed` parameters. Any that
    /// it leaves out are kept at their best.
    fn probe(&mut self, values: &[f64], tuning: f64, needed: &[usize], work: Probe);

    /// The number of parameters that are fitted.
    fn size(&self) -> usize {
        self.variables().iter().filter(|variable| !variable.fixed).count()
    }

    fn start(&self) -> Option<Vec<f64>> {
        self.variables().iter().map(|variable| variable.start).collect()
    }

    /// The model, the response and the factor from the user's weights, on each row.
    fn sides(&self, values: &[f64]) -> [Vec<f64>; 3] {
        let columns = each_row(self, self.model().sides(), values, 0.0);
        columns.try_into().expect("there are three")
    }

    /// A guess at the factor on each residual, from the data alone.
    fn rough_factors(&self) -> Vec<f64> {
        each_row(self, self.model().factors(), &vec![1.0; self.variables().len()], 1.0)
            .swap_remove(1)
    }

    /// The factor on each residual at `values`.
    fn working_factors(&self, values: &[f64], tuning: f64) -> Vec<f64> {
        each_row(self, self.model().factors(), values, tuning).swap_remove(0)
    }
}

fn each_row(
    fitter: &(impl Fitter + ?Sized),
    program: &downslope_kernel::RowProgram,
    values: &[f64],
    tuning: f64,
) -> Vec<Vec<f64>> {
    let (mut work, all) = (program.workspace(), fitter.rows());
    let parts = fitter.groups().into_iter().enumerate().map(|(group, rows)| {
        let columns: Vec<&[f64]> = all.columns.iter().map(|column| &column[rows.clone()]).collect();
        let values = [fitter.values_in(group, values), vec![tuning]].concat();
        program.columns(&mut work, &values, Rows { columns: &columns, count: rows.len(), ..all })
    });
    let join = |mut whole: Vec<Vec<f64>>, part: Vec<Vec<f64>>| {
        whole.iter_mut().zip(part).for_each(|(whole, part)| whole.extend(part));
        whole
    };
    parts.reduce(join).expect("there is a group")
}

impl Model {
    /// The model for least squares with any factors, and its columns.
    pub fn with_factors<'c>(
        &self,
        rows: Rows<'c>,
        factors: &'c [f64],
    ) -> (Arc<Model>, Vec<&'c [f64]>) {
        let spec = Spec { family: Family::Normal, weighted: true, ..self.spec.clone() };
        (self.variant(spec), [&rows.columns[..self.formula.columns.len()], &[factors]].concat())
    }

    /// The model for any responses, and its columns.
    pub fn with_responses<'c>(
        &self,
        rows: Rows<'c>,
        responses: &'c [f64],
    ) -> (Arc<Model>, Vec<&'c [f64]>) {
        (
            self.variant(Spec { resampled: true, ..self.spec.clone() }),
            [rows.columns, &[responses]].concat(),
        )
    }
}

impl Problem<'_> {
    /// The point at which the parameters have these values.
    pub fn point(&self, values: &[f64]) -> Vec<f64> {
        self.model.free.iter().map(|&variable| values[variable]).collect()
    }

    fn ending(&mut self, verdict: Verdict) -> Ending {
        let (sound, Verdict { solution, mut doubts, .. }) =
            (strategy::is_final(self, &verdict), verdict);
        doubts.retain(|doubt| matches!(doubt, Doubt::NeedsCentring { .. }));
        let values = self.values(&solution.point).to_vec();
        Ending {
            values,
            loss: solution.factor.rss,
            tuning: self.tuning(),
            stop: solution.stop,
            sound,
            doubts,
        }
    }

    fn descend_from(&mut self, from: &[f64], driver: &mut Driver, iterations: usize) -> Ending {
        let solution =
            Problem::descend(self, &self.point(from), Tolerances::default(), driver, iterations);
        let verdict = Verdict::first_look(self, solution);
        self.ending(verdict)
    }

    /// Runs `work` on the same parameters in another form of the model.
    fn in_form<T>(
        &self,
        (model, columns): (Arc<Model>, Vec<&[f64]>),
        work: impl FnOnce(&mut Problem) -> T,
    ) -> T {
        let bounds = model.bounds(self.variables);
        work(&mut Problem::new(
            &model,
            self.variables,
            &bounds,
            Rows { columns: &columns, ..self.rows },
        ))
    }
}

impl Fitter for Problem<'_> {
    fn model(&self) -> &Arc<Model> {
        self.model
    }

    fn rows(&self) -> Rows<'_> {
        self.rows
    }

    fn variables(&self) -> &[Variable] {
        self.variables
    }

    fn groups(&self) -> Vec<Range<usize>> {
        std::iter::once(0..self.rows.count).collect()
    }

    fn values_in(&self, _: usize, values: &[f64]) -> Vec<f64> {
        values.to_vec()
    }

    fn least_squares(
        &mut self,
        factors: &[f64],
        from: Option<&[f64]>,
        search: bool,
        driver: &mut Driver,
    ) -> Ending {
        self.in_form(self.model.with_factors(self.rows, factors), |problem| match from {
            Some(from) => problem.descend_from(from, driver, 10),
            None => {
                let options = Options { watcher: driver.watcher(), ..Options::default() };
                let verdict = strategy::solve(problem, &options, search, driver);
                problem.ending(verdict)
            }
        })
    }

    fn descend(&mut self, from: &[f64], tuning: f64, driver: &mut Driver) -> Ending {
        self.tune(tuning);
        self.descend_from(from, driver, LOCAL_ITERATIONS)
    }

    fn refit(&self, responses: &[f64], from: &[f64], tuning: f64) -> Ending {
        self.in_form(self.model.with_responses(self.rows, responses), |problem| {
            let mut driver = strategy::aside(problem, None);
            Fitter::descend(problem, from, tuning, &mut driver)
        })
    }

    fn probe(&mut self, _: &[f64], tuning: f64, _: &[usize], work: Probe) {
        let model = self.model;
        self.tune(tuning);
        work(self, &model.free);
    }
}
