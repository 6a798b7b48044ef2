//! No text makes any stage panic, and whatever is printed parses back.

use downslope_formula::{Algebra, Formula, Measured, Scope};
use fastrand::Rng;

use crate::common::{random_formula, try_read};

const PIECES: &str = "x y a e E pi π θ w1 ax time tmie f u u1 gamma sin exp log sqrt abs sign if sum mean max \
    0 1 2 0.5 .5 1. 1e300 1e-320 1e 9223372036854775807 4e18 + - * / ^ ** ( ( ( ) ) ) [ ] , ; = ~ .. < >= == \
    √ ² ⁻ − × ` `y` $1 $ # \n . İ \u{200b} \u{1b} f(x)= i=1..3, ^0 ^-1 ^1e18 ^0.5";

fn exercise(text: &str) {
    let columns = ["x", "y", "Time", "İ", ""].map(String::from);
    let with_table = |fit| Scope { columns: Some(&columns), fit, ..Scope::default() };
    for scope in [Scope::default(), with_table(true), with_table(false)] {
        let formula = match Formula::parse(text).and_then(|unbound| unbound.bind(&scope)) {
            Ok(formula) => formula,
            Err(error) => {
                assert!(!error.to_string().contains('\u{1b}'), "{text:?}");
                continue;
            }
        };
        let (mut rewritten, point) = (formula.rewritten(), vec![0.5; formula.variables.len()]);
        rewritten.graph.gradient(rewritten.body, point.len());
        Measured::new(&rewritten.graph, &point);
        formula.blame(&point, &[&[1.0, 0.0][..]; 5], 2);
        formula.to_latex(&columns);
        let mut algebra = Algebra::new(&formula, &columns);
        let mut terms = algebra.gradient(algebra.body()).unwrap();
        terms.push(algebra.body());
        if scope.columns.is_none() {
            for printed in terms.into_iter().map(|term| algebra.text(term)) {
                assert!(try_read(&printed).is_ok(), "{text:?} gave {printed:?}");
            }
            if !point.is_empty() {
                algebra.steps(algebra.body(), 0).unwrap();
            }
        }
    }
}

#[test]
fn random_text_is_read_or_refused() {
    let (mut rng, pieces) = (Rng::with_seed(9), PIECES.split(' ').collect::<Vec<_>>());
    let leaves = [
        "x",
        "y",
        "gamma",
        "e1",
        "0",
        "1e300",
        "1e-320",
        "4e18",
        "3037000500",
        "0.1234567890123456",
    ];
    for round in 0..6000 {
        let mut text =
            if round % 2 == 0 { random_formula(&mut rng, 3, &leaves) } else { String::new() };
        for _ in 0..rng.usize(0..if text.is_empty() { 10 } else { 2 }) {
            let place = text.floor_char_boundary(rng.usize(..=text.len()));
            text.insert_str(place, rng.choice(&pieces).unwrap());
        }
        assert!(std::panic::catch_unwind(|| exercise(&text)).is_ok(), "{text:?}");
    }
}

#[test]
fn a_coefficient_too_small_to_multiply_is_not_expanded_for_ever() {
    exercise("abs(digamma(e))^acosh(gamma*1e-320)");
}
