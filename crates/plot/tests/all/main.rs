mod analysis;
mod derivative;
mod descent;
mod extrema;
mod fit;
mod output;

use downslope::{Error, Minimum, Report};
use downslope_plot::{Figure, Mark, Terminal, View};

fn diff_figure(formula: &str, at: &[(&str, f64)], view: View) -> Figure {
    let job = at.iter().fold(downslope::diff(formula), |job, &(name, value)| job.at(name, value));
    Figure::of_derivative(&job.run().unwrap(), &view).unwrap()
}

/// The report, whether or not it holds an answer.
fn ending(outcome: downslope::Result<Minimum>) -> Minimum {
    match outcome {
        Err(Error::NoAnswer(report)) => match *report {
            Report::Minimum(minimum) => minimum,
            other => panic!("not a minimum: {other}"),
        },
        outcome => outcome.unwrap(),
    }
}

/// The mark of a panel whose label starts with `label`.
fn mark<'a>(figure: &'a Figure, panel: usize, label: &str) -> &'a Mark {
    let found = figure.marks(panel).find(|mark| mark.label.starts_with(label));
    found.unwrap_or_else(|| panic!("no mark is labelled {label}"))
}

/// The texts of an SVG, which must be well formed.
fn texts(svg: &str) -> Vec<String> {
    let document = roxmltree::Document::parse(svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.map(|node| node.text().unwrap().into()).collect()
}

/// The axes are sound, and every kind of text output can be made.
fn assert_drawable(figure: &Figure) {
    for axis in figure.panels.iter().flat_map(|panel| [&panel.x, &panel.y]) {
        assert!(axis.span() > 0.0 && axis.span().is_finite(), "{}: {axis:?}", figure.title);
    }
    let svg = figure.drawing().svg();
    assert!(!svg.contains("NaN") && svg.len() < 3_000_000, "{}", figure.title);
    assert!(texts(&svg).len() > 3, "{}", figure.title);
    let text = figure.text(Terminal::default());
    assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
}
