//! How often a fit with no starting values is right, on seeded random instances of many shapes.
//!
//! `cargo bench --bench starts -- [tuned|held-out] [TRIALS] [NAME]`

mod instance;

use std::time::Instant;

use instance::{Outcome, Shape};

const SETS: [(&str, &str); 2] =
    [("tuned", include_str!("tuned.txt")), ("held-out", include_str!("held_out.txt"))];

fn main() {
    let arguments: Vec<String> =
        std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let trials: u64 =
        arguments.get(1).map_or(50, |trials| trials.parse().expect("a number of trials"));
    for (set, text) in
        SETS.into_iter().filter(|(set, _)| arguments.first().is_none_or(|wanted| wanted == set))
    {
        let (mut times, mut right, mut unflagged, mut refused, mut shapes) =
            (Vec::new(), 0, 0, 0, 0);
        for shape in
            Shape::all(text).filter(|shape| arguments.get(2).is_none_or(|name| name == shape.name))
        {
            let first = times.len();
            for seed in 0..trials {
                let instance = shape.instance(seed);
                let began = Instant::now();
                let (outcome, report) = instance.fit();
                times.push(began.elapsed().as_secs_f64() * 1e3);
                right += usize::from(outcome == Outcome::Right);
                unflagged += usize::from(outcome == Outcome::WrongWithoutDoubt);
                refused += usize::from(outcome == Outcome::LowButNoAnswer);
                if outcome != Outcome::Right {
                    println!("  {} {seed}: {outcome:?} ({instance}) {report}", shape.name);
                }
            }
            let own = &mut times[first..];
            own.sort_by(f64::total_cmp);
            println!(
                "{:20} median {:6.2} ms, worst {:6.1} ms",
                shape.name,
                own[own.len() / 2],
                own[own.len() - 1]
            );
            shapes += 1;
        }
        times.sort_by(f64::total_cmp);
        let (fits, median) = (times.len(), times[times.len() / 2]);
        println!(
            "{set}: {shapes} shapes, {right} of {fits} right ({:.2}%), median {median:.2} ms",
            100.0 * right as f64 / fits as f64
        );
        println!(
            "of the rest, {refused} were low enough but gave no answer, and {unflagged} were too high with no doubt stated"
        );
    }
}
