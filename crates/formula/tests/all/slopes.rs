//! Reverse-mode and higher derivatives, against finite differences.

use downslope_formula::{Evaluator, Formula, Graph, Node, Op, Rewritten, Scope, Slope};
use fastrand::Rng;

use crate::common::*;

#[test]
fn both_slopes_of_every_operation_match_differences() {
    let mut rng = Rng::with_seed(1);
    for &op in Op::ALL {
        // These first operands are not continuous quantities.
        let first = usize::from(matches!(op, Op::If | Op::Polygamma));
        for place in first..op.arity() {
            let mut checked = 0;
            for _ in 0..200 {
                let mut operands = [(); 3].map(|()| 6.0 * rng.f64() - 3.0);
                if first == 1 {
                    operands[0] = f64::from(rng.u8(..if op == Op::If { 2 } else { 5 }));
                }
                let along =
                    |x| op.value(std::array::from_fn(|k| if k == place { x } else { operands[k] }));
                let Some(want) = difference(along, operands[place]) else { continue };
                let leaves = [operands[0], operands[1], operands[2], op.value(operands)];
                for Slope { graph, root } in [op.slope(place), op.textbook_slope(place)] {
                    let got = Evaluator::new(graph, &leaves, &[], 0).value(*root);
                    assert!(
                        is_close(got, want, 1e-7, 1e-8),
                        "{op:?} {place} at {operands:?}: {got}, not {want}"
                    );
                }
                checked += 1;
            }
            assert!(checked > 30, "{op:?} was checked {checked} times");
        }
    }
}

#[test]
fn slopes_of_random_formulas_match_differences() {
    let mut checked = 0;
    for (text, point @ [(_, x), y], _) in tame_cases(2, 3000) {
        let Some(want) = difference(|x| value(&text, &[("x", x), y]), x) else { continue };
        let got = value_and_slopes(&text, &point)[1];
        assert!(is_close(got, want, 1e-6, 1e-6), "{text} at {point:?}: {got}, not {want}");
        checked += 1;
    }
    assert!(checked > 2500);
}

#[test]
fn higher_derivatives_match_repeated_gradients() {
    for (text, point, _) in tame_cases(3, 600) {
        let formula = read(&text);
        let Rewritten { mut graph, body, .. } = formula.rewritten();
        let ladder = graph.derivatives(body, 0, 3, &mut 1_000_000).unwrap();
        let repeated = (0..3).fold(body, |root, _| graph.gradient(root, 1)[0]);
        let measured = downslope_formula::Measured::new(&graph, &ordered(&formula, &point));
        let [got, want] = [ladder[3], repeated].map(|id| measured.estimate(id));
        let slack = 1e-9 + 100.0 * (got.error + want.error);
        assert!(
            !want.value.is_finite()
                || slack.is_nan()
                || is_close(got.value, want.value, 1e-9, slack),
            "{text} at {point:?}: {got:?}, not {want:?}"
        );
    }
}

#[test]
fn slopes_of_sums_over_rows_match_differences() {
    let (mut rng, mut checked) = (Rng::with_seed(4), 0);
    let (names, rows): (_, [&[f64]; 1]) = (["t".to_string()], [&[0.3, 0.9, 1.4, 2.2]]);
    for _ in 0..1500 {
        let [p, q] = [(); 2].map(|()| random_formula(&mut rng, 2, &["a", "b", "t"]));
        let text = format!("a*b + sum({p}*(t - mean({q}*t)))^2 + sum(b)");
        let scope = Scope { columns: Some(&names), ..Scope::default() };
        let Ok(formula) = Formula::parse(&text).unwrap().bind(&scope) else { continue };
        let [a, b] = [(); 2].map(|()| 0.2 + rng.f64());
        let written =
            |a| Evaluator::new(&formula.graph, &[a, b, 0.7], &rows, 4).value(formula.body);
        let Some(want) = difference(written, a).filter(|_| written(a).abs() < 1e4) else {
            continue;
        };
        let Rewritten { mut graph, body, .. } = formula.rewritten();
        let slope = graph.gradient(body, 1)[0];
        let got = Evaluator::new(&graph, &[a, b, 0.7], &rows, 4).value(slope);
        assert!(is_close(got, want, 1e-6, 1e-6), "{text} at {a}, {b}: {got}, not {want}");
        checked += 1;
    }
    assert!(checked > 400, "{checked}");
}

#[test]
fn a_gradient_is_a_small_multiple_of_its_value() {
    let size = |graph: &Graph, roots: &[_]| {
        graph.reachable(roots).iter().filter(|&&id| matches!(graph[id], Node::Apply(..))).count()
    };
    let wide = [
        "sum(i = 1..2000, 100(w[i + 1] - w[i]^2)^2 + (1 - w[i])^2)".to_string(),
        "log(sum(i = 1..2000, exp(w[i])))".to_string(),
        "sum(j = 1..30, tanh(sum(i = 1..30, m[i, j]*w[i])))^2".to_string(),
        (1..2000).map(|k| format!("w{k}")).collect::<Vec<_>>().join("*"),
    ];
    for text in wide.into_iter().chain(tame_cases(5, 500).map(|case| case.0)) {
        let formula = read(&text);
        let Rewritten { mut graph, body, .. } = formula.rewritten();
        let slopes = graph.gradient(body, formula.variables.len());
        let (value, gradient) = (size(&formula.graph, &[formula.body]), size(&graph, &slopes));
        assert!(gradient <= 10 * value + 10, "{text}: {gradient} operations for {value}");
    }
}
