//! A model with its rows in groups.

use std::ops::Range;
use std::sync::Arc;

use downslope_kernel::Rows;

use super::Levels;
use super::reduced::Reduced;
use crate::Options;
use crate::fit::fitter::{Ending, Fitter, Probe};
use crate::fit::groups::layout::Layout;
use crate::fit::model::{Model, Spec};
use crate::fit::problem::Problem;
use crate::fit::strategy::LOCAL_ITERATIONS;
use crate::solve::least_squares::normal::Few;
use crate::solve::least_squares::{LevenbergMarquardt, Residuals};
use crate::solve::{Bounds, Driver, Stop, Tolerances, Variable};

#[derive(Clone)]
pub struct Blocks<'a> {
    pub levels: &'a Levels,
    pub layout: &'a Layout<'a>,
    pub variables: &'a [Variable],
    pub columns: Vec<&'a [f64]>,
    pub model: Arc<Model>,
    /// The model with the shared parameters fixed.
    pub inner: Arc<Model>,
    /// The model with a group's own parameters first, as `inner` has them.
    pub joint: Arc<Model>,
    /// The groups that count, the shortest first.
    pub active: Vec<usize>,
    pub tolerances: Tolerances,
    pub observations: usize,
    /// As for a [`Problem`].
    pub energy: f64,
    pub total: f64,
}

impl<'a> Blocks<'a> {
    pub fn new(
        levels: &'a Levels,
        layout: &'a Layout,
        variables: &'a [Variable],
        (model, columns): (Arc<Model>, Vec<&'a [f64]>),
    ) -> Self {
        let is_shared = |variable: usize| !levels.places[variable].1;
        let fixed = model
            .spec
            .fixed
            .iter()
            .enumerate()
            .map(|(variable, &fixed)| fixed || is_shared(variable));
        let inner = model.variant(Spec { fixed: fixed.collect(), ..model.spec.clone() });
        let order =
            inner.free.iter().chain(model.free.iter().filter(|&&variable| is_shared(variable)));
        let joint =
            model.variant(Spec { order: Some(order.copied().collect()), ..model.spec.clone() });
        let mut active: Vec<usize> = (0..layout.count()).collect();
        active.sort_by_key(|&group| layout.rows(group).len());
        let (any, rows) =
            (vec![Variable::FREE; levels.places.len()], Rows::new(&columns, columns[0].len()));
        let Problem { observations, energy, total, .. } =
            Problem::new(&joint, &any, &Bounds::NONE, rows);
        let tolerances = Tolerances::default();
        Blocks {
            levels,
            layout,
            variables,
            columns,
            model,
            inner,
            joint,
            active,
            tolerances,
            observations,
            energy,
            total,
        }
    }

    /// The places of the shared parameters that are fitted, in the order of `joint`.
    pub fn shared(&self) -> impl Iterator<Item = usize> + Clone {
        self.joint.free[self.inner.free.len()..]
            .iter()
            .map(|&variable| self.levels.place(variable, 0))
    }

    /// The places of a group's own parameters, in the order of `inner`.
    pub fn own(&self, group: usize) -> impl Iterator<Item = usize> + Clone {
        self.inner.free.iter().map(move |&variable| self.levels.place(variable, group))
    }

    pub fn bounds(&self, places: impl Iterator<Item = usize> + Clone) -> Bounds {
        Bounds::new(places.map(|place| (self.variables[place].low, self.variables[place].high)))
    }

    pub fn columns_of(&self, group: usize) -> Few<&'a [f64]> {
        self.columns.iter().map(|column| &column[self.layout.rows(group)]).collect()
    }

    /// Runs `work` on one group as a fit of its own parameters, which start at `values`.
    pub fn with_group<T>(
        &self,
        group: usize,
        values: &[f64],
        tuning: f64,
        work: impl FnOnce(&mut Problem, &[f64]) -> T,
    ) -> T {
        let variable = |variable: usize| {
            let place = self.levels.place(variable, group);
            let mut own = self.variables[place];
            own.start = Some(values[place]);
            own
        };
        let variables: Vec<Variable> = (0..self.levels.places.len()).map(variable).collect();
        let (columns, bounds) = (self.columns_of(group), self.bounds(self.own(group)));
        let mut problem =
            Problem::new(&self.inner, &variables, &bounds, Rows::new(&columns, columns[0].len()));
        problem.tune(tuning);
        work(&mut problem, &self.own(group).map(|place| values[place]).collect::<Few>())
    }

    /// The same parameters in another form of the model.
    fn in_form<'f>(&'f self, form: (Arc<Model>, Vec<&'f [f64]>)) -> Blocks<'f> {
        Blocks::new(self.levels, self.layout, self.variables, form)
    }

    pub fn descend_for(
        &self,
        from: &[f64],
        tuning: f64,
        driver: &mut Driver,
        iterations: usize,
    ) -> Ending {
        let mut reduced = Reduced::new(self, from, tuning, &[]);
        let (start, bounds) =
            (self.shared().map(|place| from[place]).collect::<Few>(), self.bounds(self.shared()));
        let mut solver = LevenbergMarquardt::new(&mut reduced, &start, &bounds);
        solver.tolerances = self.tolerances;
        let stop = driver.run_for(&mut solver, iterations);
        let (point, mut factor) = solver.finish();
        reduced.factor(&point, &mut factor);
        let stop = if factor.rss.is_nan() { Stop::Undefined } else { stop };
        let sound = matches!(stop, Stop::Converged(_)) && reduced.all_settled;
        Ending { values: reduced.last, loss: factor.rss, tuning, stop, sound, doubts: Vec::new() }
    }
}

impl Fitter for Blocks<'_> {
    fn model(&self) -> &Arc<Model> {
        &self.model
    }

    fn rows(&self) -> Rows<'_> {
        Rows::new(&self.columns, self.columns[0].len())
    }

    fn variables(&self) -> &[Variable] {
        self.variables
    }

    fn groups(&self) -> Vec<Range<usize>> {
        (0..self.layout.count()).map(|group| self.layout.rows(group)).collect()
    }

    fn values_in(&self, group: usize, values: &[f64]) -> Vec<f64> {
        (0..self.levels.places.len())
            .map(|variable| values[self.levels.place(variable, group)])
            .collect()
    }

    fn least_squares(
        &mut self,
        factors: &[f64],
        from: Option<&[f64]>,
        search: bool,
        driver: &mut Driver,
    ) -> Ending {
        let blocks = self.in_form(self.model.with_factors(self.rows(), factors));
        let mut side = blocks.driver(&Options { watcher: driver.watcher(), ..Options::default() });
        match from {
            Some(from) => blocks.descend_for(from, 0.0, driver, 10),
            None => blocks.solve(search, driver, &mut side),
        }
    }

    fn descend(&mut self, from: &[f64], tuning: f64, driver: &mut Driver) -> Ending {
        self.descend_for(from, tuning, driver, LOCAL_ITERATIONS)
    }

    fn refit(&self, responses: &[f64], from: &[f64], tuning: f64) -> Ending {
        let mut blocks = self.in_form(self.model.with_responses(self.rows(), responses));
        blocks.descend(from, tuning, &mut self.driver(&Options::default()))
    }

    fn probe(&mut self, values: &[f64], tuning: f64, needed: &[usize], work: Probe) {
        let mut groups: Vec<usize> = self.active.clone();
        groups.retain(|&group| self.own(group).any(|place| needed.contains(&place)));
        let mut reduced = Reduced::new(self, values, tuning, &groups);
        let places = reduced.places.clone();
        work(&mut reduced, &places);
    }
}
