//! What the page is told. `page/types.d.ts` mirrors these types.
//!
//! Strings are plain text, except for MathML and SVG, in which the user's text is escaped.

use downslope::{Error, Named, Result};
use serde::Serialize;

use super::picture::Picture;
use super::views::Wiring;

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome<T = Reply> {
    Reply(T),
    Fault {
        message: String,
        help: Option<String>,
        /// The place in the formula, in the UTF-16 units that JavaScript counts.
        span: Option<[usize; 2]>,
    },
}

impl<T> Outcome<T> {
    pub fn fault(message: String) -> Self {
        Outcome::Fault { message, help: None, span: None }
    }

    pub fn of(result: Result<T>, formula: &str) -> Self {
        match result {
            Ok(reply) => Outcome::Reply(reply),
            Err(Error::Formula(error)) => {
                let units = |end: u32| Some(formula.get(..end as usize)?.encode_utf16().count());
                let span = units(error.span.start).zip(units(error.span.end)).map(Into::into);
                Outcome::Fault { message: error.message, help: error.help, span }
            }
            Err(error) => Outcome::fault(error.to_string()),
        }
    }
}

#[derive(Default, Serialize)]
pub struct Reply {
    /// Equations, as MathML.
    pub maths: Vec<String>,
    pub pictures: Vec<Picture>,
    /// One line on the moment that is shown.
    pub caption: String,
    pub notes: Vec<String>,
    pub knobs: Vec<Knob>,
    pub sections: Vec<Section>,
    pub commands: Vec<String>,
    /// The last iteration of a run.
    pub last: usize,
    /// The columns of the table, if there is one.
    pub columns: Vec<String>,
    pub wiring: Option<Wiring>,
}

impl Reply {
    /// Puts a report first among the sections, or notes why there is none.
    pub fn add(&mut self, title: &str, report: std::result::Result<&impl ToString, &Error>) {
        match report {
            Ok(report) => self.sections.insert(0, Section::text(title, report)),
            Err(Error::NoAnswer(_)) => self.notes.push(format!("{title}: interrupted.")),
            Err(error) => self.notes.push(format!("{title}: {error}.")),
        }
    }
}

/// An entry of the scene's `at`, and a range that suits its slider.
#[derive(Serialize)]
pub struct Knob {
    pub name: String,
    pub value: f64,
    pub range: [f64; 2],
}

impl Knob {
    /// A knob for each value. `range` is told its place and the value.
    pub fn each(values: &Named, range: impl Fn(usize, f64) -> [f64; 2]) -> Vec<Knob> {
        let knob = |(k, (name, &value)): (usize, (&str, &f64))| Knob {
            name: name.into(),
            value,
            range: range(k, value),
        };
        values.iter().enumerate().map(knob).filter(|knob| knob.value.is_finite()).collect()
    }

    /// Either side of zero, and well beyond `value`.
    pub fn usual_range(value: f64) -> [f64; 2] {
        let reach = (2.0 * value.abs()).max(3.0);
        [-reach, reach]
    }
}

#[derive(Serialize)]
pub struct Section {
    pub title: String,
    #[serde(flatten)]
    pub body: Body,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Body {
    /// The first row is the heading. `current` counts from the row after it.
    Table {
        rows: Vec<Vec<String>>,
        current: Option<usize>,
    },
    /// A report as the command prints it.
    Text {
        text: String,
    },
    Working {
        lines: Vec<Line>,
    },
}

/// One rule of a derivation.
#[derive(Serialize)]
pub struct Line {
    pub depth: usize,
    pub mathml: String,
    pub rule: String,
}

impl Section {
    pub fn table(title: &str, rows: Vec<Vec<String>>, current: Option<usize>) -> Section {
        Section { title: title.into(), body: Body::Table { rows, current } }
    }

    pub fn text(title: &str, report: &impl ToString) -> Section {
        Section { title: title.into(), body: Body::Text { text: report.to_string() } }
    }
}

/// `value` to at most `digits` significant digits, with a true minus sign.
pub fn numeral(value: f64, digits: usize) -> String {
    downslope::report::text::number(value, digits).replace('-', "−")
}
