//! Nanoseconds per row on each back end, and the time to compile.
//!
//! `cargo bench --bench rows`. The rows fit the cache and are too few to wake a second thread.

use std::hint::black_box;
use std::time::Instant;

use downslope_formula::{Evaluator, Formula, Graph, Id, Node, Op, Scope};
use downslope_kernel::{Backend, Program, Rows, Settings};

const ROWS: usize = 4096;

const MODELS: [(&str, &str); 5] = [
    ("decay", "a*exp(-k*x) + c"),
    ("dose", "lo + (hi - lo)/(1 + (x/ec)^h)"),
    ("wave", "a*exp(-k*x)*sin(w*x + p) + c"),
    ("rational", "(b1 + b2*x + b3*x^2)/(1 + b4*x + b5*x^2)"),
    ("peaks", "a*exp(-k*x) + h1*exp(-(x - m1)^2/s1^2) + h2*exp(-(x - m2)^2/s2^2)"),
];

/// The loss and its gradient or, with `normal`, the normal matrix too. Also counts the variables.
fn derive(model: &str, normal: bool) -> (Graph, Vec<Id>, usize) {
    let header = ["x".to_string(), "y".to_string()];
    let scope = Scope { columns: Some(&header), ..Scope::default() };
    let formula = Formula::parse(&format!("sum(({model} - y)^2)")).unwrap().bind(&scope).unwrap();
    let (count, rewritten) = (formula.variables.len(), formula.rewritten());
    let (mut graph, loss) = (rewritten.graph, rewritten.body);
    if !normal {
        let outputs = [vec![loss], graph.gradient(loss, count)].concat();
        return (graph, outputs, count);
    }
    let residual = graph[graph[loss].operands()[0]].operands()[0];
    let (row, mut outputs) =
        ([graph.gradient(residual, count), vec![residual]].concat(), Vec::new());
    for (i, j) in (0..=count).flat_map(|i| (i..=count).map(move |j| (i, j))) {
        let product = graph.apply(Op::Mul, &[row[i], row[j]]);
        outputs.push(graph.insert(Node::Sum(product)));
    }
    (graph, outputs, count)
}

fn median_seconds(repeats: usize, mut run: impl FnMut()) -> f64 {
    let time = |_| {
        let began = Instant::now();
        run();
        began.elapsed().as_secs_f64()
    };
    let mut times: Vec<f64> = (0..repeats).map(time).collect();
    times.sort_by(f64::total_cmp);
    times[repeats / 2]
}

fn nanoseconds_per_row(model: &str, normal: bool, backend: Backend) -> f64 {
    let x: Vec<f64> = (1..=ROWS).map(|row| 4.0 * row as f64 / ROWS as f64).collect();
    let y: Vec<f64> = x.iter().map(|x| x.sin()).collect();
    let ((graph, outputs, count), columns) = (derive(model, normal), [&x[..], &y]);
    let variables: Vec<f64> = (0..count).map(|index| 0.8 + 0.13 * index as f64).collect();
    let program = Program::with_settings(
        &graph,
        &outputs,
        Settings { backend, eager: true, ..Settings::default() },
    );
    let (mut work, mut values) = (program.workspace(), vec![0.0; outputs.len()]);
    let seconds = median_seconds(2001, || {
        program.evaluate(&mut work, black_box(&variables), Rows::new(&columns, ROWS), &mut values)
    });
    let reference = Evaluator::new(&graph, &variables, &columns, ROWS);
    for (value, &id) in values.iter().zip(&outputs) {
        assert!(
            (value / reference.value(id) - 1.0).abs() < 1e-9,
            "{model} is wrong on {backend:?}"
        );
    }
    seconds * 1e9 / ROWS as f64
}

fn main() {
    let compile = |model: &str| {
        let (graph, outputs, _) = derive(model, false);
        assert!(
            Program::new(&graph, &outputs).compile(usize::MAX >> 30)
                || Settings::default().backend == Backend::Interpreter
        );
    };
    // Each term has ten operations, with the addition that joins it on.
    let sum_of = |terms: usize| {
        (0..terms)
            .map(|i| format!("a{i}*exp(-k{i}*x)*sin(w{i}*x + p{i})/s{i}"))
            .collect::<Vec<_>>()
            .join(" + ")
    };
    println!("from text to machine code for loss and gradient:");
    println!(
        "{:>8} operations: {:9.3} ms, the first time in a process",
        50,
        1e3 * median_seconds(1, || compile(&sum_of(5)))
    );
    for terms in [5, 50, 500, 5000] {
        println!(
            "{:>8} operations: {:9.3} ms",
            10 * terms,
            1e3 * median_seconds(1 + 1000 / terms, || compile(&sum_of(terms)))
        );
    }
    for (normal, title) in [(false, "loss and gradient"), (true, "with the normal matrix")] {
        println!("\n{title:24}{}", MODELS.map(|(name, _)| format!("{name:>10}")).concat());
        for backend in Backend::available() {
            let cells = MODELS
                .map(|(_, model)| format!("{:10.2}", nanoseconds_per_row(model, normal, backend)));
            println!("{:24}{}", backend.name(), cells.concat());
        }
    }
}
