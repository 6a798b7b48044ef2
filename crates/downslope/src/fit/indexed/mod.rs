//! Fits in which some parameters have a value for each group of rows, and the rest are shared.
//!
//! Given the shared parameters, each group is a small fit of its own. So the solver moves the
//! shared ones alone, and sees what is left of the problem once every group has been solved and
//! eliminated. Time and memory are linear in the number of groups, and a group in trouble has its
//! own trust region, so it holds up no other.
//!
//! `levels` lays out the parameters, `blocks` and `reduced` descend, `start` searches, and `errors`
//! and `judge` weigh the result.

mod blocks;
mod errors;
mod judge;
mod levels;
mod reduced;
mod start;

use self::blocks::Blocks;
pub use self::levels::Levels;
use super::analysis::Plan;
use super::fitter::Fitter;
use super::groups::layout::Layout;
use super::input::Input;
use super::noise::likelihood;
use super::{Curve, Family, Fit, notes};
use crate::error::{Result, refuse};
use crate::report::text::count;
use crate::solve::Driver;
use crate::{Named, Options};

pub fn fit(
    input: &Input,
    levels: &Levels,
    options: &Options,
    search: bool,
    plan: &Plan,
) -> Result<Fit> {
    let (given, width) = (input.columns(), input.model.formula.columns.len());
    let codes = levels.codes.iter().map(Vec::as_slice);
    let columns: Vec<&[f64]> =
        given[..width].iter().copied().chain(codes).chain(given[width..].iter().copied()).collect();
    let layout = Layout::new(&columns, &levels.groups.of_row, levels.groups.count());
    let columns = layout.columns.iter().map(|column| &**column).collect();
    let mut blocks =
        Blocks::new(levels, &layout, &input.variables, (levels.model.clone(), columns));
    if blocks.observations < blocks.size() {
        let (parameters, rows) =
            (count(blocks.size(), "parameter"), count(blocks.observations, "usable row"));
        refuse!("{rows} cannot determine {parameters}; add data, or share or fix some parameters");
    }
    let plain = Options { watcher: options.watcher, ..Options::default() };
    let (mut driver, mut side) =
        (blocks.driver(&Options { sketch: false, ..options.clone() }), blocks.driver(&plain));
    blocks.tolerances = crate::solve::Tolerances::of(options);
    let ending = match input.noise.family {
        Family::Normal => blocks.solve(search, &mut driver, &mut side),
        _ => likelihood::solve(&mut blocks, search, &mut driver, &mut side),
    };
    let first = vec![f64::NAN; input.model.formula.variables.len()];
    let curve = Curve {
        keys: Levels::key_columns(&input.model.formula),
        cells: levels.cells.clone(),
        ..Curve::new(&input.model, &first, downslope_kernel::Rows::new(&given, input.rows.len()))
    };
    let params = Named::new(levels.names.clone(), ending.values.clone());
    let mut fit = Fit::bare(ending.stop.status(), params, &input.variables, &input.noise, curve);
    (fit.rows, fit.iterations) = (input.rows.len(), driver.iterations + side.iterations);
    let source = |row: usize| layout.source(row);
    judge::judge(&mut blocks, &ending, &mut fit, &|row| input.rows.place(source(row)), &mut side);
    notes::add_noise_notes(&blocks, &mut fit, &input.rows, &source);
    plan.carry_out(&mut blocks, &mut fit, options);
    Ok(fit)
}

impl Blocks<'_> {
    fn driver<'w>(&self, options: &Options<'w>) -> Driver<'w> {
        Driver::new(options, usize::MAX, 4 * self.joint.whole().work(self.rows().count))
    }
}
