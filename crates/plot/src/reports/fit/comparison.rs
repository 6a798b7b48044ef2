//! Rival formulas on one table.

use downslope::fit::Candidate;
use downslope::report::text::count;
use downslope::{Comparison, Result, Table};

use super::layout::Layout;
use super::{MOST_GROUPS, SIZE, caption, first_of, series_of};
use crate::draw::scene::shortened;
use crate::figure::{Colour, Figure, Mark, Shape};
use crate::reports::{View, still, typeset};
use crate::sample::{Across, Model};

/// There are no more colours that differ from the data's.
const MOST_FORMULAS: usize = 6;
/// A longer formula is cut short, so that its score still fits the legend.
const LONGEST: usize = 60;

impl Figure {
    /// The curves of the best few formulas over the data, with their residuals. The best is solid.
    pub fn of_comparison(comparison: &Comparison, table: &Table, view: &View) -> Result<Figure> {
        view.check()?;
        let mut shown: Vec<(usize, &Candidate)> = comparison.models.iter().enumerate().collect();
        // A failed fit's score is NaN, which sorts last once it has no sign.
        shown.sort_by(|(_, a), (_, b)| a.delta_aicc.abs().total_cmp(&b.delta_aicc.abs()));
        shown.truncate(MOST_FORMULAS);
        shown.sort_by_key(|&(place, _)| place);
        let fits = || shown.iter().map(|(_, candidate)| &candidate.fit);
        let Some(rows) = fits().next().map(|fit| fit.rows) else {
            refuse!("there is no formula to draw");
        };
        let across = Across::of(&fits().map(|fit| &fit.curve).collect::<Vec<_>>())?;
        let models = fits().map(|fit| Model::new(&fit.curve, &fit.noise, None, &across, table));
        let models: Vec<Model> = models.collect::<Result<_>>()?;
        let (mut series, mut owners) = (Vec::new(), Vec::new());
        for (nth, (fit, model)) in fits().zip(&models).enumerate() {
            for mut own in series_of(fit, model) {
                own.colours = [Colour::nth(nth); 2];
                series.push(own);
                owners.push(nth);
            }
        }

        // In units of its own scatter, a poor fit's residuals would look as small as a good one's.
        let least = series.iter().map(|own| own.deviation).fold(f64::INFINITY, f64::min);
        series.iter_mut().for_each(|own| own.deviation = least);

        let mut layout = Layout::new(&series, view);
        let mut lines: Vec<Mark> =
            series.iter().map(|series| series.curve(&series.params, &layout.x)).collect();
        for ((line, data), &nth) in lines.iter_mut().zip(&mut layout.data).zip(&owners) {
            let (place, candidate) = shown[nth];
            if across == Across::Fitted {
                data.dots.label = entry(place, candidate);
                continue;
            }
            line.label = entry(place, candidate);
            line.shape = if comparison.best == Some(place) { Shape::Line } else { Shape::Dashes };
            (data.dots.colour, data.dots.label) = (Colour::Ink, "data".into());
        }
        let groups = || fits().map(|fit| fit.curve.cells.len());
        if across != Across::Fitted {
            // All have the same data, but one of many groups shows only a part.
            let whole = groups().position(|groups| groups <= MOST_GROUPS).unwrap_or(0);
            let mut owners = owners.iter();
            layout.data.retain(|_| owners.next() == Some(&whole));
        }
        let all = comparison.models.len();
        let formulas = (all > shown.len()).then(|| format!("The best {}", shown.len()));
        let remarks = formulas.into_iter().chain(groups().max().and_then(first_of));
        let caption = caption(remarks.chain(layout.remarks()));
        let mut panels = layout.panels(&lines);
        panels[0].marks.extend(lines);
        let title = format!("{} on {}", count(all, "formula"), count(rows, "row"));
        Ok(still(title, caption, (panels.into(), SIZE)))
    }
}

/// "2: y ~ a·x,  ΔAICc 3.1", numbered as in the report.
fn entry(place: usize, Candidate { formula, delta_aicc, .. }: &Candidate) -> String {
    let formula = shortened(&typeset(formula), LONGEST as f64, |_| 1.0);
    match delta_aicc.is_finite() {
        true => format!("{}: {formula},  ΔAICc {delta_aicc:.1}", place + 1),
        false => format!("{}: {formula},  no AICc", place + 1),
    }
}
