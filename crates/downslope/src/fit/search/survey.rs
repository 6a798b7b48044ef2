//! Where in the data something is left to explain, and at what frequencies.

use downslope_kernel::{RowProgram, Rows};
use fastrand::Rng;
use realfft::RealFftPlanner;

use super::periodogram;
use super::structure::Structure;
use crate::fit::model::Model;
use crate::fit::pattern::order_by;

pub struct Survey<'a> {
    pub rows: Rows<'a>,
    /// For each predictor, the rows in its order, and each row's place in that.
    orders: Vec<(Vec<usize>, Vec<usize>)>,
    /// The running total of what is unexplained on each row.
    unexplained: Vec<f64>,
    /// For each wave: its data on these rows, then the frequencies in the response and in what
    /// is left of it.
    waves: Vec<(Vec<f64>, [Vec<f64>; 2])>,
    planner: Option<RealFftPlanner<f64>>,
}

impl<'a> Survey<'a> {
    /// `rows` is a sample of `all`, whose finer spacing shows higher frequencies.
    pub fn new(
        model: &Model,
        structure: &Structure,
        values: &[f64],
        rows: Rows<'a>,
        all: Rows,
    ) -> Self {
        let order = |&column: &usize| {
            let (order, mut places) = (order_by(rows.columns[column]), vec![0; rows.count]);
            order.iter().enumerate().for_each(|(place, &row)| places[row] = place);
            (order, places)
        };
        let columns = if model.predictors.is_empty() { &[0] } else { &model.predictors[..] };
        let mut this = Survey {
            rows,
            orders: columns.iter().map(order).collect(),
            unexplained: Vec::new(),
            waves: Vec::new(),
            planner: None,
        };
        let compute = |id, rows| {
            let program = RowProgram::new(&model.graph, &[id]);
            program.columns(&mut program.workspace(), values, rows).remove(0)
        };
        for (wave, &(_, data)) in structure.waves.iter().enumerate() {
            let planner = this.planner.get_or_insert_with(RealFftPlanner::new);
            let known = structure.waves[..wave].iter().position(|&(_, earlier)| earlier == data);
            let fresh = || {
                (
                    compute(data, rows),
                    [
                        periodogram::peaks(
                            planner,
                            &compute(data, all),
                            &compute(model.sides[1], all),
                        ),
                        Vec::new(),
                    ],
                )
            };
            this.waves.push(known.map(|known| this.waves[known].clone()).unwrap_or_else(fresh));
        }
        let mut response = compute(model.sides[1], rows);
        let middle = response[order_by(&response)[rows.count / 2]];
        response.iter_mut().for_each(|y| *y -= middle);
        this.look_at(&response);
        this
    }

    /// Turns attention to these residuals.
    pub fn look_at(&mut self, residuals: &[f64]) {
        let running = residuals.iter().scan(0.0, |total, residual| {
            *total += residual * residual;
            Some(*total)
        });
        self.unexplained = running.collect();
        for wave in 0..self.waves.len() {
            let known = (0..wave).find(|&earlier| self.waves[earlier].0 == self.waves[wave].0);
            self.waves[wave].1[1] = match (known, &mut self.planner) {
                (None, Some(planner)) => {
                    periodogram::peaks(planner, &self.waves[wave].0, residuals)
                }
                _ => self.waves[known.unwrap_or(0)].1[1].clone(),
            };
        }
    }

    /// A row, more likely one with much unexplained; another at any scale of distance from it;
    /// and the first and last.
    pub fn pick_rows(&self, rng: &mut Rng) -> [usize; 4] {
        let (count, (order, places)) =
            (self.rows.count, &self.orders[rng.usize(..self.orders.len())]);
        let share = rng.f64() * self.unexplained[count - 1];
        let near = match rng.bool() && share > 0.0 {
            true => self.unexplained.partition_point(|&total| total < share).min(count - 1),
            false => rng.usize(..count),
        };
        let distance = (count as f64).powf(rng.f64().sqrt()) as usize;
        let (up, down) =
            ((places[near] + distance).min(count - 1), places[near].saturating_sub(distance));
        let far = if down == places[near] || up != places[near] && rng.bool() { up } else { down };
        [near, order[far], order[0], order[count - 1]]
    }

    /// One of a wave's likely frequencies, the stronger ones more often.
    pub fn pick_frequency(&self, wave: usize, rng: &mut Rng) -> Option<f64> {
        let peaks = &self.waves[wave].1[rng.usize(..2)];
        peaks.get((rng.f64().powi(3) * peaks.len() as f64) as usize).copied()
    }
}
