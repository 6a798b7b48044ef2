//! A model on its data: fitted, or with its parameters held where the sliders put them.

use downslope::{Fit, Options, Result, Status};
use downslope_formula::Scope;
use downslope_plot::Figure;

use super::Context;
use crate::explore::command::Command;
use crate::explore::picture::{Grip, Sketch, hang, still};
use crate::explore::reply::{Knob, Reply, Section, numeral};
use crate::explore::typeset::mathml;

pub fn show(context: &Context) -> Result<Reply> {
    let scene = context.scene;
    let Some((name, table)) = context.table()? else {
        refuse!("a fit needs a table: paste its rows, or drop a file on the page");
    };
    let columns = table.names();
    let sigma = Some(scene.sigma.as_str()).filter(|name| !name.is_empty());
    let spoken_for: Vec<usize> =
        (0..columns.len()).filter(|&k| Some(&*columns[k]) == sigma).collect();
    let scope = Scope { columns: Some(columns), spoken_for: &spoken_for, fit: true, given: &[] };
    let formula = context.formula(&scope)?;
    let given = scene.values(&formula.variables);
    let (start, fix) = if scene.refit { (given, Vec::new()) } else { (Vec::new(), given) };
    let command = Command::new("fit", &scene.formula)
        .word(name)
        .flag("sigma", sigma)
        .values("start", &start)
        .values("fix", &fix)
        .flag("plot", ["fit.svg"])
        .switch("log-x", scene.log_x)
        .switch("log-y", scene.log_y);

    let held = !fix.is_empty();
    let options = Options { start, fix, watcher: Some(context.watcher), ..Options::default() };
    let job = downslope::fit(&scene.formula, &table).sigma(sigma).options(options);
    let fit = either_way!(Fit, job.run())?;
    let (panels, caption) = still(Figure::of_fit(&fit, &table, &scene.framing())?);
    let title = "The data and the model, above the residuals.".into();
    let measure = if sigma.is_some() { "chi-square" } else { "sum of squares" };
    Ok(Reply {
        maths: vec![mathml(&formula.to_latex(columns))],
        pictures: hang(vec![Sketch { title, panels, grip: Grip::None }], context.screen),
        caption: format!("{caption},  {measure} {}", numeral(fit.rss, 5)),
        notes: match fit.status {
            _ if held => vec!["The parameters are held where you put them, not fitted.".into()],
            Status::Converged => Vec::new(),
            _ => fit.notes.clone(),
        },
        knobs: Knob::each(&fit.params, |k, value| range(&fit, k, value)),
        sections: vec![Section::text("Report", &fit)],
        commands: vec![command.line()],
        columns: columns.into(),
        ..Reply::default()
    })
}

/// Wide enough to spoil the fit visibly, and fine enough to find it again.
fn range(fit: &Fit, parameter: usize, value: f64) -> [f64; 2] {
    let error = fit.stderr.values()[parameter];
    let reach = match value.abs() {
        size if error > 1e-6 * size => size.clamp(5.0 * error, 100.0 * error),
        0.0 => 1.0,
        size => size,
    };
    [value - reach, value + reach]
}
