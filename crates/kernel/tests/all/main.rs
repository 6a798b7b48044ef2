//! One conformance suite, run on every back end that this processor has.

mod accuracy;
mod conformance;

use downslope_formula::{Graph, Node, Op};
use downslope_kernel::{Backend, RowProgram, Rows, Settings};

/// Every back end, with all its registers and with so few that values must spill.
fn all_settings() -> Vec<Settings> {
    let budgets =
        |backend| [usize::MAX, 3].map(|registers| Settings { backend, eager: true, registers });
    Backend::available().flat_map(budgets).collect()
}

/// `op` on the columns `a` and `b`.
fn apply(op: Op, a: &[f64], b: &[f64], settings: Settings) -> Vec<f64> {
    let mut graph = Graph::default();
    let operands = [0, 1, 0].map(|index| graph.insert(Node::Column(index)));
    let root = graph.written(op, &operands[..op.arity()]);
    let program = RowProgram::with_settings(&graph, &[root], settings);
    program.columns(&mut program.workspace(), &[], Rows::new(&[a, b], a.len())).remove(0)
}

/// The distance between two doubles in units of the last place. Any NaN matches NaN.
fn ulps(a: f64, b: f64) -> u64 {
    let order =
        |x: f64| if x < 0.0 { -(x.abs().to_bits() as i64) } else { x.abs().to_bits() as i64 };
    match (a.is_nan(), b.is_nan()) {
        (true, true) => 0,
        (false, false) if a.is_finite() == b.is_finite() => order(a).abs_diff(order(b)),
        _ => u64::MAX,
    }
}

#[test]
fn the_back_ends_under_test_are_named() {
    let available: Vec<Backend> = Backend::available().collect();
    for backend in [Backend::Avx512, Backend::Avx2].iter().filter(|b| !available.contains(b)) {
        eprintln!("skipped: this processor cannot run {}", backend.name());
    }
    assert!(available.contains(&Backend::Interpreter));
}
