//! Fits to more rows than memory holds, or than one machine does.
//!
//! The ordinary machinery finds a start and converges on a sample. `finish` goes on from there
//! with `passes` over all the rows, each of which ends in a [`Summary`]. The rows are on disk, or
//! in the partitions of a [`Cluster`].

mod cluster;
mod finish;
mod groups;
mod passes;
mod summary;

use downslope_formula::Node;
use downslope_kernel::Rows;

pub(crate) use self::cluster::sample;
pub use self::cluster::{Cluster, Partial, Task};
use self::finish::Finish;
pub use self::groups::join;
use self::passes::Passes;
pub use self::summary::Summary;
use super::input::Input;
use super::notes::{add_noise_notes, notes};
use super::problem::Problem;
use super::{Fit, strategy};
use crate::error::{Result, refuse};
use crate::report::text::count;
use crate::solve::{Driver, Iterate, Stop, Tolerances};
pub use crate::table::large::Sample;
use crate::{Method, Options};

/// Fits all the rows that `input` has a sample of. The report is `Ok` even if it holds no answer.
pub(super) fn fit(input: &Input, options: &Options, search: bool) -> Result<Fit> {
    check(input, options)?;
    let Input { model, variables, bounds, rows, noise, .. } = input;
    let whole = rows.whole.as_ref().expect("the rows are a sample");
    let columns = input.columns();
    let mut sample = Problem::new(model, variables, bounds, Rows::new(&columns, rows.len()));
    if let Some(obstacle) = sample.obstacle() {
        refuse!("in a sample of the data, {obstacle}");
    }
    let mut rough = Driver::new(options, usize::MAX, model.whole().work(rows.len()));
    let mut verdict = strategy::solve(&mut sample, options, search, &mut rough);

    let mut passes = Passes::new(input, &whole.store, &verdict);
    let mut driver =
        Driver::new(&Options { sketch: false, ..options.clone() }, usize::MAX, usize::MAX);
    if !matches!(verdict.solution.stop, Stop::Undefined | Stop::Interrupted) {
        let tolerances = Tolerances::of(options);
        let mut finish =
            Finish { sample: &mut sample, passes: &mut passes, tolerances, driver: &mut driver };
        verdict = finish.run(verdict)?;
    }
    let iterations = rough.iterations + driver.iterations;
    let notes = match passes.fault.take().filter(|_| verdict.solution.stop == Stop::Undefined) {
        Some(fault) => vec![fault],
        None => notes(&mut sample, &verdict, iterations, &|row| rows.place(row)),
    };
    if passes.count > 0 {
        (sample.observations, sample.total) =
            (passes.responses.observations, passes.responses.total);
    } else {
        // The sample's own sum of squares is not that of the table.
        verdict.solution.factor.rss = f64::NAN;
    }

    let mut fit = Fit::new(&mut sample, &verdict, noise);
    (fit.rows, fit.iterations, fit.notes) = (whole.len, iterations, notes);
    add_noise_notes(&sample, &mut fit, rows, &|row| row);
    fit.notes.push(account(rows.len(), passes.count));
    let in_order = |step: Iterate| Iterate { point: sample.values(&step.point).to_vec(), ..step };
    fit.sketch = rough.trace.into_iter().flatten().map(in_order).collect();
    Ok(fit)
}

/// What a report says of how a large table was handled.
pub(crate) fn account(sampled: usize, passes: usize) -> String {
    let passes = if passes == 1 { "1 pass".into() } else { format!("{passes} passes") };
    format!(
        "Started on a sample of {}, then made {passes} over all of them.",
        count(sampled, "row")
    )
}

/// Refuses what cannot be done a block of rows at a time.
fn check(input: &Input, options: &Options) -> Result<()> {
    const WHEN: &str = "when the rows are too many for memory, or in partitions";
    let (formula, method) = (&input.model.formula, options.method);
    if !matches!(method, Method::Auto | Method::Lm) {
        refuse!(
            "the method `{method}` cannot fit {WHEN}; use `lm`, or `minimize` on the sum of squares"
        );
    } else if options.trace {
        refuse!("a fit has no `trace` {WHEN}");
    } else if let Some(sum) =
        formula.graph.ids().find(|&id| matches!(formula.graph[id], Node::Sum(_)))
    {
        refuse!(
            "a model cannot hold `{}` {WHEN}; write its value as a number",
            formula.excerpt(sum)
        );
    }
    Ok(())
}
