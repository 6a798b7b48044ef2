//! Every back end gives the same bits, and they agree with the one-number-at-a-time evaluator.

use downslope_formula::{Evaluator, Formula, Graph, Id, Node, Op, Scope};
use downslope_kernel::{Backend, Groups, Lanes, Program, RowProgram, Rows, Settings, Triangle};
use fastrand::Rng;

use crate::{all_settings, apply, ulps};

fn evaluate(
    graph: &Graph,
    outputs: &[Id],
    variables: &[f64],
    rows: Rows,
    settings: Settings,
) -> Vec<f64> {
    let program = Program::with_settings(graph, outputs, settings);
    let mut values = vec![0.0; outputs.len()];
    program.evaluate(&mut program.workspace(), variables, rows, &mut values);
    values
}

/// What `run` gives on every back end, which must be the same.
fn unanimous(what: &dyn std::fmt::Display, run: impl Fn(Settings) -> Vec<f64>) -> Vec<f64> {
    let first = run(Settings { backend: Backend::Interpreter, ..Settings::default() });
    for settings in all_settings() {
        let other = run(settings);
        let same =
            first.len() == other.len() && first.iter().zip(&other).all(|(&a, &b)| ulps(a, b) == 0);
        assert!(same, "{settings:?} gives {other:?}, not {first:?}, for\n{what}");
    }
    first
}

/// A formula over the columns `x` and `y`, as its value followed by its gradient.
fn loss(text: &str) -> (Graph, Vec<Id>) {
    let columns = ["x".to_string(), "y".to_string()];
    let formula = Formula::parse(text)
        .unwrap()
        .bind(&Scope { columns: Some(&columns), ..Scope::default() })
        .unwrap();
    assert_eq!(formula.columns, [0, 1][..formula.columns.len()], "{text} must use x first");
    let mut rewritten = formula.rewritten();
    let slopes = rewritten.graph.gradient(rewritten.body, formula.variables.len());
    (rewritten.graph, [vec![rewritten.body], slopes].concat())
}

fn column(rng: &mut Rng, rows: usize) -> Vec<f64> {
    (0..rows).map(|_| 0.1 + 2.0 * rng.f64()).collect()
}

fn assert_agrees(graph: &Graph, outputs: &[Id], variables: &[f64], rows: Rows) -> Vec<f64> {
    let got = unanimous(graph, |settings| evaluate(graph, outputs, variables, rows, settings));
    let reference = Evaluator::new(graph, variables, rows.columns, rows.count);
    for (&got, &id) in got.iter().zip(outputs) {
        let want = reference.value(id);
        let close = (got - want).abs() <= 1e-9 * (1.0 + want.abs()) || ulps(got, want) == 0;
        assert!(close, "{got} is not {want} on {} rows of\n{graph}", rows.count);
    }
    got
}

#[test]
fn every_operation_is_right_on_special_values() {
    let sizes = [
        0.0,
        5e-324,
        1e-310,
        f64::MIN_POSITIVE,
        1e-200,
        1e-17,
        0.5,
        1.0,
        2.0,
        3.0,
        7.25,
        709.5,
        710.2,
    ];
    let sizes = sizes.into_iter().chain([
        745.0,
        800.0,
        1e12,
        1e22,
        1e200,
        f64::MAX,
        f64::INFINITY,
        f64::NAN,
    ]);
    let specials: Vec<f64> = sizes.flat_map(|size| [size, -size]).collect();
    let (a, b): (Vec<f64>, Vec<f64>) =
        specials.iter().flat_map(|&a| specials.iter().map(move |&b| (a, b))).unzip();
    for &op in Op::ALL {
        let got = unanimous(&op.name(), |settings| apply(op, &a, &b, settings));
        let mut graph = Graph::default();
        let operands = [0, 1, 0].map(|index| graph.insert(Node::Variable(index)));
        let root = graph.written(op, &operands[..op.arity()]);
        let scalars: Vec<_> = all_settings()
            .into_iter()
            .map(|s| Program::with_settings(&graph, &[root], s))
            .collect();
        for ((&a, &b), got) in a.iter().zip(&b).zip(got) {
            let want = op.value([a, b, a]);
            assert!(ulps(got, want) <= 3, "{op:?}({a:e}, {b:e}) is {got:e}, not {want:e}");
            for program in &scalars {
                let mut got = [0.0];
                program.evaluate(&mut program.workspace(), &[a, b], Rows::NONE, &mut got);
                assert_eq!(ulps(got[0], want), 0, "scalar {op:?}({a:e}, {b:e})");
            }
        }
    }
}

#[test]
fn every_tail_length_and_chunk_boundary_is_summed_once() {
    let (graph, outputs) = loss("sum((a*exp(-k*x)*sin(w*x) + x^k - y)^2)");
    let mut rng = Rng::with_seed(2);
    for rows in (0..=41).chain([127, 128, 129, 255, 257, 8191, 8192, 8193, 70_001]) {
        let (x, y) = (column(&mut rng, rows), column(&mut rng, rows));
        assert_agrees(&graph, &outputs, &[1.5, 0.7, 3.0], Rows::new(&[&x, &y], rows));
    }
}

#[test]
fn random_graphs_and_their_gradients_agree() {
    use Op::*;
    // Operations that keep values moderate, so that rounding errors stay small.
    let ops = [
        Add, Sub, Mul, Mul, Neg, Sin, Cos, Tanh, Atan, Sigmoid, Softplus, Hypot, Erf, Abs, Min, Max,
    ];
    let mut rng = Rng::with_seed(3);
    for _ in 0..150 {
        let mut graph = Graph::default();
        let leaves = (0..3).map(Node::Variable).chain((0..2).map(Node::Column));
        let mut nodes: Vec<Id> = leaves.map(|leaf| graph.insert(leaf)).collect();
        nodes.push(graph.constant(rng.f64()));
        let mut body = nodes[0];
        for _ in 0..rng.usize(1..40) {
            let (op, operands) =
                (rng.choice(ops).unwrap(), [0; 2].map(|_| nodes[rng.usize(..nodes.len())]));
            let new = graph.written(op, &operands[..op.arity()]);
            nodes.push(new);
            body = graph.written(Add, &[new, body]);
        }
        let root = graph.insert(Node::Sum(body));
        let outputs = [vec![root], graph.gradient(root, 3)].concat();
        let rows = rng.usize(1..60);
        let (x, y) = (column(&mut rng, rows), column(&mut rng, rows));
        assert_agrees(&graph, &outputs, &column(&mut rng, 3), Rows::new(&[&x, &y], rows));
    }
}

#[test]
fn sums_inside_sums_take_one_pass_each() {
    let (graph, outputs) = loss("sqrt(sum((exp(k*x)/mean(exp(k*x)) - c*y)^2))");
    let (x, y) = (column(&mut Rng::with_seed(4), 30), column(&mut Rng::with_seed(5), 30));
    assert_agrees(&graph, &outputs, &[0.3, 1.2], Rows::new(&[&x, &y], 30));
}

#[test]
fn shortcuts_never_change_a_result() {
    let x = [0.0, 49.0, -4.0, 0.1, 900.0];
    for (text, variables) in [
        ("sum(if(x > 0, sqrt(a*x)*log(x), a*x))", [2.0]),
        ("sum(abs(x)^a)", [1.7]),
        ("sum(floor(x/a))", [49.0]),
        ("sum(if(x > 1, 0, if(x < 0, 0, sqrt(a^2 - x^2))) + 0*a)", [0.1]),
        ("sum(log(1 + exp(a*x)) + 1/(2 + exp(a*x)))", [1.0]),
        ("sum(1e-300*x/a)", [1e-310]),
    ] {
        let (graph, outputs) = loss(text);
        let got = assert_agrees(&graph, &outputs, &variables, Rows::new(&[&x], x.len()));
        assert!(got[0].is_finite(), "{text}");
    }
}

#[test]
fn each_lane_may_hold_a_table_of_its_own() {
    let (graph, outputs) = loss("sum((a*x^(1/k) - y)^2)");
    let mut rng = Rng::with_seed(6);
    let counts = [5, 0, 17, 17, 1, 40, 9, 40];
    let mut tables = counts.map(|_| [column(&mut rng, 40), column(&mut rng, 40)]);
    (tables[2][0][3], tables[4][0][0]) = (0.0, -1.0);
    let side_by_side =
        |c: usize| (0..40).map(|row| Lanes::from_fn(|lane| tables[lane][c][row])).collect();
    let groups = Groups { columns: vec![side_by_side(0), side_by_side(1)], counts };
    let variables = [0; 2].map(|_| Lanes::from_fn(|_| 0.5 + rng.f64()));
    let got = unanimous(&graph, |settings| {
        let (program, mut values) =
            (Program::with_settings(&graph, &outputs, settings), [Lanes::default(); 3]);
        program.evaluate_groups(&mut program.workspace(), &variables, &groups, &mut values);
        Lanes::flatten(&values).to_vec()
    });
    for (lane, [x, y]) in tables.iter().enumerate() {
        let columns = [&x[..], y];
        let reference =
            Evaluator::new(&graph, &variables.map(|v| v.0[lane]), &columns, counts[lane]);
        for (index, &id) in outputs.iter().enumerate() {
            let (got, want) = (got[index * 8 + lane], reference.value(id));
            assert!(
                (got - want).abs() < 1e-10 || ulps(got, want) == 0,
                "lane {lane}: {got}, not {want}"
            );
        }
    }
}

#[test]
fn a_triangle_has_the_products_of_its_rows() {
    let mut graph = Graph::default();
    let outputs = [0, 1, 2].map(|index| graph.insert(Node::Column(index)));
    let program = RowProgram::new(&graph, &outputs);
    for (rows, size) in [(2, 1.0), (700, 1e200), (40_001, 1e-200)] {
        let plain = [0, 1, 2].map(|seed| column(&mut Rng::with_seed(seed), rows));
        let sized: Vec<f64> = plain[0].iter().map(|x| x * size).collect();
        let columns = [&sized[..], &plain[1], &plain[2]];
        let parts = program.fold(
            &mut program.workspace(),
            &[],
            Rows::new(&columns, rows),
            || Triangle::new(3),
            Triangle::absorb,
        );
        let mut r = parts.into_iter().reduce(Triangle::merge).unwrap().entries;
        r[0] /= size;
        for (i, j) in [(0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2)] {
            let want: f64 = plain[i].iter().zip(&plain[j]).map(|(a, b)| a * b).sum();
            let got: f64 = (0..3).map(|k| r[3 * k + i] * r[3 * k + j]).sum();
            assert!((got / want - 1.0).abs() < 1e-12, "{got} is not {want}");
        }
    }
}

#[test]
fn a_large_job_is_compiled_and_a_small_one_is_not() {
    let (graph, outputs) = loss("sum((a*exp(-k*x) - y)^2)");
    let program = Program::new(&graph, &outputs);
    assert!(!program.compile(100));
    assert_eq!(program.compile(1_000_000), Settings::default().backend != Backend::Interpreter);
}
