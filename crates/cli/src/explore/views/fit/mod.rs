//! A model on its data: fitted, held where the sliders put it, or beside its rivals.

mod knobs;
mod request;

use downslope::fit::points;
use downslope::{Fit, Listing, Result, Status, Table};
use downslope_plot::Figure;

use self::request::Request;
use super::Context;
use crate::explore::picture::{Grip, Sketch, hang, still};
use crate::explore::reply::{Reply, Section, numeral};
use crate::explore::typeset::mathml;

/// The most rows that a prediction or an inverse lists, and the most ranges that it is typed with.
const MOST_POINTS: usize = 500;
const MOST_RANGES: usize = 3;

pub fn show(context: &Context) -> Result<Reply> {
    let (scene, request) = (context.scene, Request::new(context)?);
    let (fit, table) = (request.fit()?, &*request.table);
    let mut reply = Reply {
        maths: vec![mathml(&request.formula.to_latex(table.names()))],
        notes: match fit.status {
            _ if request.is_held() => {
                vec!["The parameters are held where you put them, not fitted.".into()]
            }
            Status::Converged => Vec::new(),
            _ => fit.notes.clone(),
        },
        sections: vec![Section::text("Report", &fit)],
        commands: vec![request.fit_command().line()],
        columns: table.names().into(),
        ..Reply::default()
    };
    type Use = fn(&Fit, &Table, Option<f64>) -> Result<Listing>;
    for (title, typed, put_to_use) in [
        ("Predictions", &scene.predict, Fit::bands as Use),
        ("Inverse", &scene.inverse, Fit::invert),
    ] {
        if !typed.trim().is_empty() {
            let listing =
                few_points(typed, &fit).and_then(|points| put_to_use(&fit, &points, None));
            reply.add(title, listing.as_ref());
        }
    }
    let comparison = request.compare();
    if let Some(comparison) = &comparison {
        reply.add("Comparison", comparison.as_ref());
        reply.commands.push(request.compare_command().line());
    }

    let mut panels;
    if let Some(Ok(comparison)) = comparison {
        (panels, reply.caption) =
            still(Figure::of_comparison(&comparison, table, &scene.framing())?);
    } else {
        (panels, reply.caption) = still(Figure::of_fit(&fit, table, &scene.framing())?);
        reply.caption += &format!(",  {} {}", fit.noise.loss_name(), numeral(fit.rss, 5));
        reply.knobs = knobs::of(&fit);
    }
    panels[0].marks.retain(|mark| !mark.is_band() || scene.bands && !request.is_held());
    let title = "The data and the model, above the residuals.".into();
    Ok(Reply {
        pictures: hang(vec![Sketch { title, panels, grip: Grip::None }], context.screen),
        ..reply
    })
}

/// The text of the file that `--export` or `--save` would write. The browser does the writing.
pub fn download(context: &Context, name: &str) -> Result<String> {
    let request = Request::new(context)?;
    let fit = request.fit()?;
    match name {
        _ if fit.status != Status::Converged => refuse!("this fit has no answer to save"),
        "residuals.csv" => Ok(fit.residuals(&request.table)?.to_csv()),
        "fit.json" => Ok(fit.to_json()),
        _ => refuse!("a fit gives residuals.csv and fit.json, not `{name}`"),
    }
}

/// The points that were typed, if their rows will be few enough to read.
fn few_points(typed: &str, fit: &Fit) -> Result<Table<'static>> {
    if typed.matches(':').count() <= 2 * MOST_RANGES {
        let points = points(typed)?;
        let is_given = |&key: &usize| points.names().contains(&fit.curve.header[key]);
        let repeats = if fit.curve.keys.iter().all(is_given) { 1 } else { fit.curve.cells.len() };
        if points.all_rows(&[])?.len() * repeats <= MOST_POINTS {
            return Ok(points);
        }
    }
    refuse!(
        "the page lists at most {MOST_POINTS} rows, from {MOST_RANGES} ranges; the command takes more"
    )
}
