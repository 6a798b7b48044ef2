//! The figures of `fit` and `compare`: data and curves above the residuals.

mod comparison;
mod layout;
mod scatter;
mod series;
mod settling;

use downslope::report::text::{count, rounded_to};
use downslope::{Fit, Fits, Result, Status, Table};

use self::layout::Layout;
use self::series::Series;
use super::{View, still, typeset};
use crate::axis::{numeral, typeset_number};
use crate::figure::{Colour, Figure, Mark};
use crate::sample::{Across, Model};

const SIZE: [f64; 2] = [720.0, 560.0];
const MOST_GROUPS: usize = 8;
/// The prediction bands of more groups than this would be one blur.
const MOST_PREDICTED: usize = 4;
/// With more estimates than this, a caption leaves out those that belong to one group.
const MOST_ESTIMATES: usize = 12;

impl Figure {
    /// `table` is the one that was fitted. A model of several columns is drawn as observed against
    /// fitted values. If the fit has a sketch or a trace, the curve settles beside the loss.
    pub fn of_fit(fit: &Fit, table: &Table, view: &View) -> Result<Figure> {
        view.check()?;
        let across = Across::of(&[&fit.curve])?;
        let model = Model::new(&fit.curve, &fit.noise, None, &across, table)?;
        let series = series_of(fit, &model);
        let layout = Layout::new(&series, view);
        let mut lines: Vec<Mark> =
            series.iter().map(|series| series.curve(&series.params, &layout.x)).collect();
        lines.extend(bands(fit, &series, &lines, &layout));
        let doubt = (fit.status != Status::Converged).then(|| "not converged".into());
        let remarks = doubt.into_iter().chain(first_of(fit.curve.cells.len()));
        let caption = caption(remarks.chain(layout.remarks()).chain(estimates(fit)));
        let (title, mut panels) = (typeset(&fit.curve.formula), layout.panels(&lines));
        match (&series[..], fit.steps().first()) {
            ([only], Some(step)) if step.point.len() == only.params.len() => {
                Ok(Figure { title, ..settling::figure(fit, only, panels, lines, &caption) })
            }
            _ => {
                panels[0].marks.extend(lines);
                Ok(still(title, caption, (panels.into(), SIZE)))
            }
        }
    }

    /// The first few groups of a fit by groups, each in a colour of its own.
    pub fn of_fits(fits: &Fits, table: &Table, view: &View) -> Result<Figure> {
        view.check()?;
        if fits.groups.is_empty() {
            refuse!("there is no group to draw");
        }
        let across = Across::of(&[&fits.curve])?;
        let model = Model::new(&fits.curve, &fits.noise, Some(&fits.by), &across, table)?;
        let of_group = |(group, cell)| {
            let params = fits.params.values().iter().map(|all: &Vec<f64>| all[group]).collect();
            let variance =
                if fits.noise.is_known() { 1.0 } else { fits.rss[group] / fits.dof[group] as f64 };
            let outliers = fits.remarks.get(&group).map_or(&[][..], |remarks| &remarks.outliers);
            Series::new(&model, (group, cell), params, variance.sqrt(), outliers)
        };
        let series: Vec<Series> =
            fits.groups.chunks(1).take(MOST_GROUPS).enumerate().map(of_group).collect();
        let mut layout = Layout::new(&series, view);
        for (data, &status) in layout.data.iter_mut().zip(&fits.status) {
            data.dots.label += if status == Status::Converged { "" } else { " (no fit)" };
        }
        let lines: Vec<Mark> =
            series.iter().map(|series| series.curve(&series.params, &layout.x)).collect();
        let groups = first_of(fits.groups.len()).unwrap_or(count(fits.groups.len(), "group"));
        let caption = caption([groups].into_iter().chain(layout.remarks()));
        let mut panels = layout.panels(&lines);
        panels[0].marks.extend(lines);
        Ok(still(typeset(&fits.curve.formula), caption, (panels.into(), SIZE)))
    }
}

/// A series for each of the first few groups that indexed parameters make, or else one for all rows.
fn series_of<'a>(fit: &'a Fit, model: &'a Model) -> Vec<Series<'a>> {
    let cells = fit.curve.cells.iter().take(MOST_GROUPS).map(Vec::as_slice);
    let cells = cells.chain(fit.curve.cells.is_empty().then_some(&[][..]));
    let series = |(nth, cell)| {
        Series::new(model, (nth, cell), model.params(fit, cell), fit.deviation, &fit.outliers)
    };
    cells.enumerate().map(series).collect()
}

/// The bands about each series' curve. Among several colours, the legend shows them in grey.
fn bands(fit: &Fit, series: &[Series], curves: &[Mark], layout: &Layout) -> Vec<Mark> {
    let overlap = series.len() > MOST_PREDICTED && *series[0].model.across != Across::Groups;
    let own = |(series, curve): (&Series, &Mark)| {
        series.bands(fit, curve, &layout.x).into_iter().take(if overlap { 1 } else { 2 })
    };
    let bands: Vec<Mark> = series.iter().zip(curves).flat_map(own).collect();
    let key = |band: &Mark| Mark::new(band.shape, Colour::Grey, Vec::new()).label(&*band.label);
    let keys: Vec<Mark> = bands.iter().take(2).filter(|_| series.len() > 1).map(key).collect();
    [keys, bands].into_iter().flatten().collect()
}

fn first_of(groups: usize) -> Option<String> {
    (groups > MOST_GROUPS).then(|| format!("The first {MOST_GROUPS} of {groups} groups"))
}

fn caption(items: impl Iterator<Item = String>) -> String {
    items.take(30).collect::<Vec<_>>().join(",  ")
}

/// "a = 3.03 ± 0.08" or "k = 2", for the parameters and then the derived quantities.
fn estimates(fit: &Fit) -> impl Iterator<Item = String> {
    let count = fit.params.values().len() + fit.derived.values().len();
    let is_crowded = count > MOST_ESTIMATES && !fit.curve.keys.is_empty();
    let params = fit.params.iter().zip(fit.stderr.values());
    let params = params.map(|((name, &value), &error)| (name, value, error));
    let derived = fit.derived.iter().map(|(name, derived)| (name, derived.value, derived.stderr));
    let shown = params.chain(derived).filter(move |(name, ..)| !(is_crowded && name.contains('[')));
    shown.map(|(name, value, error)| {
        let round = |number: f64| typeset_number(&rounded_to(number, error));
        match error > 1e-9 * value.abs() && error.is_finite() {
            true => format!("{name} = {} ± {}", round(value), round(error)),
            false => format!("{name} = {}", numeral(value, 6)),
        }
    })
}
