//! Random data sets from a model's shape: parameters, spacing, noise and units.

use std::fmt;

use downslope::{Error, Report, Table};
use downslope_formula::{Evaluator, Formula, Scope};
use fastrand::Rng;

pub struct Shape<'a> {
    pub name: &'a str,
    formula: String,
    columns: Vec<Range<'a>>,
    parameters: Vec<Range<'a>>,
    freedoms: Vec<&'a str>,
}

/// `name=low:high`, or `name=log:low:high`.
struct Range<'a> {
    name: &'a str,
    ends: [f64; 2],
    logarithmic: bool,
}

impl<'a> Range<'a> {
    fn new(text: &'a str) -> Self {
        let (name, range) = text.split_once('=').unwrap();
        let (low, high) = range.trim_start_matches("log:").split_once(':').unwrap();
        Range {
            name,
            ends: [low, high].map(|end| end.parse().unwrap()),
            logarithmic: range.starts_with("log:"),
        }
    }

    fn at(&self, share: f64) -> f64 {
        let [low, high] = self.ends;
        if self.logarithmic { low * (high / low).powf(share) } else { low + (high - low) * share }
    }
}

pub struct Instance<'a> {
    formula: &'a str,
    table: Table<'static>,
    /// The sum of squares at the true parameters.
    truth: f64,
    description: String,
}

#[derive(Debug, PartialEq)]
pub enum Outcome {
    Right,
    LowButNoAnswer,
    WrongWithDoubt,
    WrongWithoutDoubt,
}

impl<'a> Shape<'a> {
    pub fn all(text: &'a str) -> impl Iterator<Item = Shape<'a>> {
        text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
            let fields: Vec<&str> = line.split(" | ").collect();
            let (definitions, model) = fields[1].rsplit_once(';').unwrap_or(("", fields[1]));
            let [columns, parameters] =
                [2, 3].map(|field| fields[field].split_whitespace().map(Range::new).collect());
            let (formula, freedoms) =
                (format!("{definitions}; y ~ {model}"), fields[4].split_whitespace().collect());
            Shape { name: fields[0], formula, columns, parameters, freedoms }
        })
    }

    /// The true curve, by the plain evaluator on the formula as written.
    fn curve(&self, columns: &[Vec<f64>], rng: &mut Rng) -> Vec<f64> {
        let header: Vec<String> =
            self.columns.iter().map(|column| column.name).chain(["y"]).map(String::from).collect();
        let scope = Scope { columns: Some(&header), fit: true, ..Scope::default() };
        let formula =
            Formula::parse(&self.formula).and_then(|formula| formula.bind(&scope)).unwrap();
        let mut draw = |name: &String| {
            self.parameters.iter().find(|range| range.name == name).unwrap().at(rng.f64())
        };
        let values: Vec<f64> = formula.variables.iter().map(&mut draw).collect();
        let used: Vec<&[f64]> = formula
            .columns
            .iter()
            .map(|&column| &columns[column.min(columns.len() - 1)][..])
            .collect();
        Evaluator::new(&formula.graph, &values, &used, columns[0].len())
            .each_row(formula.body)
            .collect()
    }

    pub fn instance(&self, seed: u64) -> Instance<'_> {
        let mut rng = Rng::with_seed(
            self.name.bytes().fold(seed, |hash, byte| hash.wrapping_mul(31) ^ u64::from(byte)),
        );
        let (rows, even) = (Range::new("rows=log:40:400").at(rng.f64()) as usize, rng.bool());
        let column = |(index, range): (usize, &Range)| {
            (0..rows)
                .map(|row| {
                    range.at(if even && index == 0 {
                        row as f64 / (rows - 1) as f64
                    } else {
                        rng.f64()
                    })
                })
                .collect()
        };
        let mut columns: Vec<Vec<f64>> = self.columns.iter().enumerate().map(column).collect();
        let curve = self.curve(&columns, &mut rng);
        let mean = curve.iter().sum::<f64>() / rows as f64;
        let spread = (curve.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / rows as f64).sqrt();
        let noise = Range::new("noise=log:0.003:0.05").at(rng.f64());
        let mut normal =
            || (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos();
        let errors: Vec<f64> = (0..rows).map(|_| noise * spread * normal()).collect();

        let [x_unit, y_unit] = ["x", "y"].map(|axis| {
            if self.freedoms.contains(&axis) { 10f64.powf(24.0 * rng.f64() - 12.0) } else { 1.0 }
        });
        let (x_unit, origin) = match self.freedoms.contains(&"shift") && rng.u8(..4) == 0 {
            // Unix time, with the data spread over about an hour if the model can be stretched.
            true if x_unit != 1.0 => {
                (3600.0 / (self.columns[0].at(1.0) - self.columns[0].at(0.0)), 1.75e9)
            }
            true => (1.0, 1e5 * (self.columns[0].at(1.0) - self.columns[0].at(0.0))),
            false => (x_unit, 0.0),
        };
        columns[0].iter_mut().for_each(|x| *x = *x * x_unit + origin);
        let y: Vec<f64> =
            curve.iter().zip(&errors).map(|(y, error)| (y + error) * y_unit).collect();
        let table = self
            .columns
            .iter()
            .zip(columns)
            .fold(Table::new(), |table, (range, values)| table.column(range.name, values));
        Instance {
            formula: &self.formula,
            table: table.column("y", y),
            truth: errors.iter().map(|error| (error * y_unit).powi(2)).sum(),
            description: format!(
                "{rows} rows, even {even}, noise {noise:.3}, x unit {x_unit:.0e}, origin {origin:.0e}"
            ),
        }
    }
}

impl Instance<'_> {
    /// Fits with no start, and also sums up the report.
    pub fn fit(&self) -> (Outcome, String) {
        let (fit, answered) = match downslope::fit(self.formula, &self.table).run() {
            Ok(fit) => (fit, true),
            Err(Error::NoAnswer(report)) => match *report {
                Report::Fit(fit) => (fit, false),
                other => panic!("{other}"),
            },
            Err(error) => panic!("{error}"),
        };
        let outcome = match (fit.rss <= self.truth, answered) {
            (true, true) => Outcome::Right,
            (true, false) => Outcome::LowButNoAnswer,
            (false, true) if fit.notes.is_empty() => Outcome::WrongWithoutDoubt,
            (false, _) => Outcome::WrongWithDoubt,
        };
        (
            outcome,
            format!(
                "{:.3} of the true sum at {}: {}",
                fit.rss / self.truth,
                fit.params
                    .values()
                    .iter()
                    .map(|&x| downslope::report::text::number(x, 4))
                    .collect::<Vec<_>>()
                    .join(", "),
                fit.notes.join(" ")
            ),
        )
    }
}

impl fmt::Display for Instance<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}
