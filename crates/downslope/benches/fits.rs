//! The time of a whole fit through the Rust library, from a hundred rows to ten million.
//!
//! `cargo bench --bench fits -- [CASE]`

use std::time::Instant;

use downslope::table::Labels;
use downslope::{Table, fit};

struct Model {
    name: &'static str,
    formula: &'static str,
    truth: &'static [(&'static str, f64)],
    curve: fn(f64) -> f64,
}

#[rustfmt::skip]
const MODELS: [Model; 4] = [
    Model {
        name: "decay", formula: "y ~ a*exp(-x/tau) + c", truth: &[("a", 3.0), ("tau", 2.0), ("c", 1.0)],
        curve: |x| 3.0 * (-x / 2.0).exp() + 1.0,
    },
    Model {
        name: "hill", formula: "y ~ top*x^n/(k^n + x^n)", truth: &[("top", 4.0), ("n", 1.5), ("k", 2.0)],
        curve: |x| 4.0 / (1.0 + (2.0 / x).powf(1.5)),
    },
    Model {
        name: "ringing", formula: "y ~ a*exp(-k*x)*cos(w*x + p)", truth: &[("a", 3.0), ("k", 0.3), ("w", 2.5), ("p", 1.0)],
        curve: |x| 3.0 * (-0.3 * x).exp() * (2.5 * x + 1.0).cos(),
    },
    Model {
        name: "two peaks", formula: "y ~ a/(1 + ((x - m)/g)^2) + b*exp(-((x - n)/s)^2) + c",
        truth: &[("a", 3.0), ("m", 3.0), ("g", 0.8), ("b", 2.0), ("n", 7.0), ("s", 1.2), ("c", 0.5)],
        curve: |x| 3.0 / (1.0 + ((x - 3.0) / 0.8).powi(2)) + 2.0 * (-((x - 7.0) / 1.2).powi(2)).exp() + 0.5,
    },
];

/// Name, rows in a group, groups, and whether there are starts.
const CASES: [(&str, usize, usize, bool); 8] = [
    ("100 rows", 100, 1, true),
    ("10,000 rows", 10_000, 1, true),
    ("1,000,000 rows", 1_000_000, 1, true),
    ("10,000,000 rows", 10_000_000, 1, true),
    ("10,000 groups of 50", 50, 10_000, true),
    ("100 rows, no start", 100, 1, false),
    ("1,000,000 rows, no start", 1_000_000, 1, false),
    ("10,000 groups, no start", 50, 10_000, false),
];

/// The median milliseconds of a fit that is first checked against the truth.
fn milliseconds(model: &Model, rows: usize, groups: usize, started: bool) -> f64 {
    let mut rng = fastrand::Rng::with_seed(1);
    let x: Vec<f64> =
        (0..rows * groups).map(|row| 10.0 * (row % rows + 1) as f64 / rows as f64).collect();
    let y: Vec<f64> = x.iter().map(|&x| (model.curve)(x) + 0.1 * (rng.f64() - rng.f64())).collect();
    let labels: Vec<i64> =
        (0..x.len() * usize::from(groups > 1)).map(|row| (row / rows) as i64).collect();
    let (name, truth) = model.truth[1];
    let run = || {
        let table = Table::new().column("x", &x).column("y", &y);
        let table = if groups > 1 { table.labels("run", Labels::from(&labels[..])) } else { table };
        let starts = model.truth.iter().zip([0.96, 1.04].iter().cycle()).filter(|_| started);
        let job = starts
            .fold(fit(model.formula, &table), |job, (&(name, x), off)| job.start(name, x * off));
        match groups {
            1 => job.run().unwrap().params[name],
            _ => job.by("run").run().unwrap().params[name].iter().sum::<f64>() / groups as f64,
        }
    };
    assert!((run() / truth - 1.0).abs() < 0.05, "{} is wrong", model.name);
    let (mut times, began) = (Vec::new(), Instant::now());
    while times.len() < 3 || began.elapsed().as_secs_f64() < 0.2 {
        let began = Instant::now();
        std::hint::black_box(run());
        times.push(began.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

fn main() {
    let only = std::env::args().skip(1).find(|argument| argument != "--bench");
    println!("{:26}{}", "milliseconds", MODELS.map(|model| format!("{:>11}", model.name)).concat());
    for (name, rows, groups, started) in
        CASES.into_iter().filter(|case| only.as_ref().is_none_or(|only| only == case.0))
    {
        let times = MODELS.map(|model| {
            downslope::report::text::number(milliseconds(&model, rows, groups, started), 3)
        });
        println!("{name:26}{}", times.map(|time| format!("{time:>11}")).concat());
    }
}
