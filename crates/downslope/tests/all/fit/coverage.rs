//! Seeded simulations: 95% intervals and bands must hold the truth 93% to 97% of the time.
//! `cargo test coverage -- --nocapture` prints the rates.

use std::collections::BTreeMap;

use downslope::{Family, Table, fit};
use rand::rngs::Xoshiro256PlusPlus as Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::{Binomial, Poisson, StandardNormal};

const TRIALS: usize = 2000;

struct Case {
    formula: &'static str,
    family: Family,
    truth: &'static [(&'static str, f64)],
    /// A derived quantity `d`, and its true value.
    derived: (&'static str, f64),
    xs: Vec<f64>,
    mean: fn(f64, usize) -> f64,
    weight: Option<fn(f64) -> f64>,
    /// A response about this mean, with this weight.
    draw: fn(&mut Rng, f64, f64) -> f64,
    /// What is added to some of the fitted rows, but not to new ones.
    blunder: f64,
    new: [f64; 3],
}

fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

fn decay() -> Case {
    Case {
        formula: "y ~ a*exp(-x/tau) + c",
        family: Family::Normal,
        truth: &[("a", 40.0), ("tau", 4.0), ("c", 1.0)],
        derived: ("d = a*tau", 160.0),
        xs: (0..40).map(|i| 0.5 * f64::from(i)).collect(),
        mean: |x, _| 40.0 * (-x / 4.0).exp() + 1.0,
        weight: None,
        draw: |rng, mean, weight| mean + normal(rng) / weight.sqrt(),
        blunder: 0.0,
        new: [1.25, 4.25, 8.25],
    }
}

impl Case {
    fn table(&self, xs: &[f64], ys: Vec<f64>) -> Table<'static> {
        let groups: Vec<f64> = (0..xs.len()).map(|row| (row % 4) as f64).collect();
        let weights: Vec<f64> =
            xs.iter().map(|&x| self.weight.map_or(1.0, |weight| weight(x))).collect();
        Table::new()
            .column("x", xs.to_vec())
            .column("y", ys)
            .column("g", groups)
            .column("w", weights)
    }

    fn responses(&self, rng: &mut Rng, xs: &[f64]) -> Vec<f64> {
        let draw = |(row, &x): (usize, &f64)| {
            (self.draw)(rng, (self.mean)(x, row % 4), self.weight.map_or(1.0, |weight| weight(x)))
        };
        xs.iter().enumerate().map(draw).collect()
    }

    fn check(&self) {
        let mut rng = Rng::seed_from_u64(1);
        let mut hits = BTreeMap::<String, (usize, usize)>::new();
        let mut count = |what: String, [low, high]: [f64; 2], truth: f64| {
            let (inside, all) = hits.entry(what).or_default();
            (*inside, *all) = (*inside + usize::from(low <= truth && truth <= high), *all + 1);
        };
        let is_indexed = self.formula.contains('[');
        for trial in 0..TRIALS {
            let mut ys = self.responses(&mut rng, &self.xs);
            for _ in 0..3 {
                ys[rng.random_range(..self.xs.len())] += self.blunder;
            }
            let table = self.table(&self.xs, ys);
            let job = fit(self.formula, &table)
                .noise(self.family)
                .weights(self.weight.map(|_| "w"))
                .derive(self.derived.0);
            let job = self.truth.iter().fold(job, |job, &(name, value)| job.start(name, value));
            let fit = job
                .profile(true)
                .bootstrap((!is_indexed).then_some(400))
                .seed(trial as u64)
                .run()
                .unwrap();
            let mut plain = fit.clone();
            (plain.profile, plain.bootstrap) = (None, None);
            let bootstrap =
                fit.bootstrap.as_ref().map(|bootstrap| ("bootstrap", bootstrap.intervals.clone()));
            for (method, intervals) in [("stderr", plain.intervals()), ("profile", fit.intervals())]
                .into_iter()
                .chain(bootstrap)
            {
                for &(name, truth) in self.truth.iter().chain([&("d", self.derived.1)]) {
                    count(format!("{method} {name}"), intervals[name], truth);
                }
            }
            let measured = self.responses(&mut rng, &self.new);
            let bands = fit.bands(&self.table(&self.new, measured.clone()), None).unwrap();
            for (row, &x) in self.new.iter().enumerate() {
                let ends =
                    |band: &str| ["low", "high"].map(|end| bands[&format!("{band}_{end}")][row]);
                count(format!("confidence band at {x}"), ends("confidence"), (self.mean)(x, row));
                // A band cannot hold exactly 95% of whole numbers at each place, only on the whole.
                count("prediction band".into(), ends("prediction"), measured[row]);
            }
            let weight = self.weight.map_or(1.0, |weight| weight(self.new[1]));
            let one = Table::new()
                .column("y", vec![measured[1]])
                .column("g", vec![1.0])
                .column("w", vec![weight]);
            let inverse = fit.invert(&one, None).unwrap();
            if !self.family.counts() {
                count(
                    "inverse".into(),
                    [inverse["prediction_low"][0], inverse["prediction_high"][0]],
                    self.new[1],
                );
            }
        }
        let rates: BTreeMap<_, _> = hits
            .into_iter()
            .map(|(what, (inside, all))| (what, (1000 * inside / all) as f64 / 10.0))
            .collect();
        println!("{} with {} noise: {rates:#?}", self.formula, self.family);
        assert!(rates.values().all(|rate| (93.0..=97.0).contains(rate)));
    }
}

#[test]
fn normal_noise() {
    decay().check();
}

#[test]
fn weighted_noise() {
    Case { weight: Some(|x| 0.25 + x / 4.0), ..decay() }.check();
}

#[test]
fn poisson_noise() {
    Case {
        family: Family::Poisson,
        draw: |rng, mean, _| rng.sample(Poisson::new(mean).unwrap()),
        ..decay()
    }
    .check();
}

#[test]
fn relative_noise() {
    Case {
        family: Family::Relative,
        draw: |rng, mean, _| mean * (1.0 + 0.1 * normal(rng)),
        ..decay()
    }
    .check();
}

#[test]
fn robust_noise_with_outliers() {
    Case { family: Family::Robust, blunder: 15.0, ..decay() }.check();
}

#[test]
fn binomial_noise() {
    Case {
        formula: "y ~ sigmoid(k*(x - m))",
        family: Family::Binomial,
        truth: &[("k", 0.8), ("m", 5.0)],
        derived: ("d = m + log(9)/k", 5.0 + 9f64.ln() / 0.8),
        xs: (0..11).map(f64::from).collect(),
        mean: |x, _| 1.0 / (1.0 + (-0.8 * (x - 5.0)).exp()),
        weight: Some(|_| 30.0),
        draw: |rng, mean, trials| {
            rng.sample(Binomial::new(trials as u64, mean).unwrap()) as f64 / trials
        },
        ..decay()
    }
    .check();
}

#[test]
fn indexed_parameters() {
    Case {
        formula: "y ~ a[g]*exp(-x/tau) + c",
        truth: &[
            ("a[0]", 40.0),
            ("a[1]", 45.0),
            ("a[2]", 50.0),
            ("a[3]", 55.0),
            ("tau", 4.0),
            ("c", 1.0),
        ],
        derived: ("d = a[1]/a[0]", 1.125),
        mean: |x, group| (40.0 + 5.0 * group as f64) * (-x / 4.0).exp() + 1.0,
        ..decay()
    }
    .check();
}
