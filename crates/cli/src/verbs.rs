//! Hands each verb's flags to the library.

use std::path::Path;
use std::process::ExitCode;

use clap::CommandFactory;
use downslope::{Error, Result, Table, read_formula};
use downslope_plot::Figure;

use crate::arguments::{Arguments, Diff, Extrema, Fit, Minimize, Verb};
use crate::output::{NO_ANSWER, print, report};
use crate::plot::{Plot, and_draw};
use crate::values::entries;
use crate::watch::watched;

pub fn run(verb: Verb) -> Result<ExitCode> {
    match verb {
        Verb::Diff(flags) => diff(&flags),
        Verb::Minimize(flags) => minimize(&flags, false),
        Verb::Maximize(flags) => minimize(&flags, true),
        Verb::Fit(flags) => fit(&flags),
        Verb::Extrema(flags) => extrema(&flags),
        Verb::Explore(flags) => crate::explore::explore(&flags),
        Verb::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "downslope", &mut script);
            print(|out| out.write_all(&script))
        }
    }
}

pub fn open(path: &Path, sheet: Option<&str>) -> Result<Table<'static>> {
    match (path == Path::new("-"), sheet) {
        (true, None) => Table::from_reader(std::io::stdin().lock(), "standard input"),
        (true, Some(_)) => Err(Error::Input("--sheet needs the workbook's file name".into())),
        (false, None) => Table::open(path),
        (false, Some(sheet)) => Table::open_sheet(path, sheet),
    }
}

fn diff(flags: &Diff) -> Result<ExitCode> {
    let plot = flags.plot.check(flags.common.json)?;
    let formula = read_formula(&flags.common.formula)?;
    let mut job = downslope::diff(&formula);
    job = entries(&flags.at).fold(job, |job, (name, value)| job.at(name, value));
    job = entries(&flags.wrt).fold(job, |job, (name, ())| job.wrt(name));
    job = flags.order.into_iter().fold(job, downslope::Diff::order);
    job = flags.method.into_iter().fold(job, downslope::Diff::method);
    job = flags.h.into_iter().fold(job, downslope::Diff::h);
    job = flags
        .table
        .iter()
        .fold(job, |job, (name, [from, to, step])| job.table(name, *from, *to, *step));
    job = if flags.hessian { job.hessian() } else { job };
    job = if flags.steps { job.steps() } else { job };
    and_draw(plot, None, job.run(), |outcome| match outcome {
        Ok(derivative) if flags.latex => print(|out| {
            derivative.latex.values().iter().try_for_each(|latex| writeln!(out, "{latex}"))
        }),
        outcome => report(outcome, flags.common.json),
    })
}

fn minimize(flags: &Minimize, highest: bool) -> Result<ExitCode> {
    let (json, plot) = (flags.common.json, flags.plot.check(flags.common.json)?);
    let formula = read_formula(&flags.common.formula)?;
    let table = flags.data.as_deref().map(|path| open(path, flags.sheet.as_deref())).transpose()?;
    let job = if highest { downslope::maximize(&formula) } else { downslope::minimize(&formula) };
    let job = table.iter().fold(job, |job, table| job.data(table));
    let (solver, sketch) = (&flags.solver, plot.is_some());
    if flags.global {
        let job = flags.seconds.into_iter().fold(job.global(), |job, seconds| job.seconds(seconds));
        let outcome = watched(|watcher| job.options(solver.options(watcher, false)).run());
        return and_draw(plot, table.as_ref(), outcome, |outcome| report(outcome, json));
    }
    if solver.method.len() < 2 {
        let outcome = watched(|watcher| job.options(solver.options(watcher, sketch)).run());
        return and_draw(plot, table.as_ref(), outcome, |outcome| report(outcome, json));
    }
    let race =
        watched(|watcher| job.options(solver.options(watcher, sketch)).race(&solver.method))?;
    let (code, answers) =
        (report(Ok(&race), json)?, race.runs.iter().filter(|run| run.is_answer()).count());
    if let Some(plot) = plot {
        plot.show(Figure::of_descent(&race.runs, table.as_ref(), &plot.view), answers > 0)?;
    }
    Ok(if answers < solver.method.len() { NO_ANSWER.into() } else { code })
}

fn extrema(flags: &Extrema) -> Result<ExitCode> {
    let plot = flags.plot.check(flags.common.json)?;
    let formula = read_formula(&flags.common.formula)?;
    let outcome = watched(|watcher| {
        let mut job = downslope::extrema(&formula).watcher(watcher);
        job = entries(&flags.bounds)
            .fold(job, |job, (name, (low, high))| job.bounds(name, low, high));
        job = entries(&flags.fix).fold(job, |job, (name, value)| job.fix(name, value));
        flags.seconds.into_iter().fold(job, |job, seconds| job.seconds(seconds)).run()
    });
    and_draw(plot, None, outcome, |outcome| report(outcome, flags.common.json))
}

fn fit(flags: &Fit) -> Result<ExitCode> {
    let (json, plot) = (flags.common.json, flags.plot.check(flags.common.json)?);
    if flags.solver.method.len() > 1 {
        return Err(Error::Input("a fit takes one method; only minimize and maximize race".into()));
    }
    let (formula, table) =
        (read_formula(&flags.common.formula)?, open(&flags.data, flags.sheet.as_deref())?);
    let job = downslope::fit(&formula, &table)
        .sigma(flags.sigma.as_deref())
        .weights(flags.weights.as_deref())
        .search(flags.search);
    let Some(by) = &flags.by else {
        let sketch = plot.as_ref().is_some_and(Plot::is_animated);
        let outcome = watched(|watcher| job.options(flags.solver.options(watcher, sketch)).run());
        return and_draw(plot, Some(&table), outcome, |outcome| report(outcome, json));
    };
    let outcome = watched(|watcher| job.options(flags.solver.options(watcher, false)).by(by).run());
    let any_failed = outcome.as_ref().is_ok_and(|fits| fits.failures() > 0);
    let code = and_draw(plot, Some(&table), outcome, |outcome| match outcome {
        Ok(fits) if flags.csv => print(|out| out.write_all(fits.to_csv().as_bytes())),
        outcome => report(outcome, json),
    })?;
    Ok(if any_failed { NO_ANSWER.into() } else { code })
}
