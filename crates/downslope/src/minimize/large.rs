//! Sums over more rows than memory holds, and the few Newton steps that finish on them.

use std::ops::ControlFlow::Continue;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use downslope_kernel::BlockSums;

use super::compiled::Compiled;
use super::run::{Ending, Task};
use crate::error::{Error, Result, refuse};
use crate::linalg::{add_scaled, cholesky, dot, solve_upper, solve_upper_transposed};
use crate::solve::{Spot, Stop, Test};
use crate::table::Rows;
use crate::table::large::{Spill, Store};

/// From a sample's minimum, Newton's method needs three or four steps, or it does not suit.
const MOST_STEPS: usize = 8;

/// Rows on disk. Once a pass fails or is interrupted, every sum is NaN.
pub struct Disk {
    spill: Arc<Spill>,
    earlier_passes: usize,
    failure: OnceLock<String>,
    interrupted: AtomicBool,
}

impl Disk {
    /// All the rows that `rows` are a sample of, if they are one.
    pub fn behind(rows: &Rows) -> Result<Option<Arc<Self>>> {
        let spill = match rows.whole.as_ref().map(|whole| &whole.store) {
            None => return Ok(None),
            Some(Store::Disk(spill)) => spill.clone(),
            Some(Store::Cluster(..)) => {
                refuse!("only `fit` runs on partitions; give `minimize` their files")
            }
        };
        let (failure, interrupted) = Default::default();
        Ok(Some(Arc::new(Self { earlier_passes: spill.passes(), spill, failure, interrupted })))
    }

    pub fn add_up(&self, sums: BlockSums, total: &mut [f64]) {
        total.fill(f64::NAN);
        if self.failure.get().is_some() || self.is_interrupted() {
            return;
        }
        let of_block = |rows: Rows| {
            let columns: Vec<&[f64]> = rows.columns.iter().map(|column| &**column).collect();
            Ok(sums(downslope_kernel::Rows::new(&columns, rows.len())))
        };
        let add = |mut sum: Vec<f64>, part: Vec<f64>| {
            add_scaled(&mut sum, 1.0, &part);
            Ok(Continue(sum))
        };
        match self.spill.fold(vec![0.0; total.len()], of_block, add) {
            Ok(Some(sum)) => total.copy_from_slice(&sum),
            Ok(None) => self.interrupted.store(true, Relaxed),
            Err(error) => drop(self.failure.set(error.to_string())),
        }
    }

    pub fn passes(&self) -> usize {
        self.spill.passes() - self.earlier_passes
    }

    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |message| Err(Error::Input(message.clone())))
    }
}

/// Takes whole Newton steps from a point close to a smooth minimum, one pass for each.
/// `None` if they do not close in at once, or a bound comes into play.
pub fn polish(compiled: &mut Compiled<'_>, mut spot: Spot, task: &mut Task<'_>) -> Option<Ending> {
    let (mut nodes, places) = compiled.with_second_derivatives();
    let (n, bounds) = (spot.point.len(), &task.bounds);
    let (mut first_fall, mut last_fall) = (f64::NAN, f64::INFINITY);
    for _ in 0..MOST_STEPS {
        let outputs = nodes.at(&spot.point, &compiled.data);
        let (value, gradient, entries) = (outputs[0], &outputs[1..=n], &outputs[n + 1..]);
        let held = |i: usize| bounds.holds(i, spot.point[i], gradient[i]);
        let mut matrix = vec![0.0; n * n];
        for (&entry, &(i, j)) in entries.iter().zip(&places) {
            matrix[j * n + i] = if held(i) || held(j) { 0.0 } else { entry };
        }
        (0..n).filter(|&i| held(i)).for_each(|i| matrix[i * n + i] = 1.0);
        spot.gradient.copy_from_slice(gradient);
        bounds.release(&spot.point, &mut spot.gradient);
        let mut step: Vec<f64> = spot.gradient.iter().map(|slope| -slope).collect();
        cholesky(&mut matrix, n).then_some(())?;
        solve_upper_transposed(&matrix, n, &mut step);
        let fall = 0.5 * dot(&step, &step);
        solve_upper(&matrix, n, &mut step);

        let inside = (0..n).all(|i| bounds.room(i, spot.point[i], step[i]) >= 1.0);
        (inside && value.is_finite() && fall < 0.1 * last_fall).then_some(())?;
        add_scaled(&mut spot.point, 1.0, &step);
        (spot.value, first_fall, last_fall) = (value - fall, first_fall.max(fall), fall);
        task.driver.iterations += 1;
        task.driver.record(&spot.point, spot.value, &spot.gradient);
        // The error that is left is about the square of the step.
        let slight = step.iter().zip(&spot.point).all(|(step, x)| step.abs() <= 1e-8 * x.abs());
        if slight || fall <= 1e-10 * first_fall {
            return Some(Ending { stop: Stop::Converged(Test::Precision), spot });
        }
    }
    None
}
