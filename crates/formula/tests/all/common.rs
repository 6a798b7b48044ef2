//! Shorthands, and random formulas.

use downslope_formula::{Error, Estimate, Evaluator, Formula, Measured, Op, Rewritten, Scope};
use fastrand::Rng;

pub type Point<'a> = &'a [(&'a str, f64)];

pub fn try_read(text: &str) -> Result<Formula, Error> {
    Formula::parse(text)?.bind(&Scope::default())
}

pub fn read(text: &str) -> Formula {
    try_read(text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// The values of the formula's variables, in its own order.
pub fn ordered(formula: &Formula, point: Point) -> Vec<f64> {
    let value = |name: &String| point.iter().find(|given| given.0 == name).expect(name).1;
    formula.variables.iter().map(value).collect()
}

/// The value as written.
pub fn value(text: &str, point: Point) -> f64 {
    let formula = read(text);
    Evaluator::new(&formula.graph, &ordered(&formula, point), &[], 0).value(formula.body)
}

/// The value as written, if every part is of an ordinary size and has a slope there.
pub fn tame_value(text: &str, point: Point) -> Option<Estimate> {
    let formula = read(text);
    let mut graph = formula.graph.clone();
    for id in formula.graph.ids() {
        for (place, &operand) in formula.graph[id].operands().iter().enumerate() {
            if graph.varies(operand) {
                graph.local_slope(id, place);
            }
        }
    }
    let measured = Measured::new(&graph, &ordered(&formula, point));
    let is_smooth = |id| measured.estimate(id).value.is_finite() && !measured.is_singular(id);
    let is_tame = |id| {
        let Estimate { value, error } = measured.estimate(id);
        value.abs() < 1e4 && error <= 1e-11 * value.abs()
    };
    (graph.ids().all(is_smooth) && formula.graph.ids().all(is_tame))
        .then(|| measured.estimate(formula.body))
}

/// The value and then each slope, as the solvers compute them.
pub fn value_and_slopes(text: &str, point: Point) -> Vec<f64> {
    let formula = read(text);
    let Rewritten { mut graph, body, .. } = formula.rewritten();
    let slopes = graph.gradient(body, formula.variables.len());
    let values = Evaluator::new(&graph, &ordered(&formula, point), &[], 0);
    let slope = |&(name, _): &(&str, f64)| {
        formula
            .variables
            .iter()
            .position(|known| known == name)
            .map_or(0.0, |k| values.value(slopes[k]))
    };
    [values.value(body)].into_iter().chain(point.iter().map(slope)).collect()
}

pub fn is_close(got: f64, want: f64, relative: f64, absolute: f64) -> bool {
    (got - want).abs() <= relative * want.abs() + absolute
}

/// A fourth-order central difference, unless two steps disagree about it.
pub fn difference(f: impl Fn(f64) -> f64, x: f64) -> Option<f64> {
    let with =
        |h: f64| (8.0 * (f(x + h) - f(x - h)) - f(x + 2.0 * h) + f(x - 2.0 * h)) / (12.0 * h);
    Some(with(1e-4)).filter(|&fine| is_close(with(3e-4), fine, 1e-8, 1e-9))
}

/// A formula in `leaves`, rich in the shapes that the rewrites and the simplifier look for.
pub fn random_formula(rng: &mut Rng, depth: usize, leaves: &[&str]) -> String {
    const NUMBERS: &[&str] = &["1", "1", "2", "3", "0.5", "0.1", "2.5", "pi", "e", "(-1)", "(1/3)"];
    const SHAPES: &[&str] = &[
        "(A + B)",
        "(A + B)",
        "(A - B)",
        "(A - B)",
        "(A*B)",
        "(A*B)",
        "(A/B)",
        "(A/B)",
        "(-A)",
        "(A^B)",
        "(A^2)",
        "(A^3)",
        "(A^-1)",
        "(A^-2)",
        "(A^0.5)",
        "(A^1.5)",
        "(A^(1/3))",
        "(2^A)",
        "(e^A)",
        "(1 + A)",
        "(1 - A)",
        "(A - 1)",
        "exp(A)",
        "exp(A)",
        "log(A)",
        "sqrt(A)",
        "abs(A)",
        "(A*A)",
        "(A/(A + B))",
        "(1 + exp(A))",
        "(exp(A) + exp(B))",
        "(exp(A) - 1)",
        "if(A < B, B, A^2)",
        "(A*sign(A))",
        "(exp(A)/(exp(A) + B))",
        "log(exp(A) + exp(B) + 1)",
        "((exp(A) - exp(B))/(exp(A) + exp(B)))",
    ];
    if depth == 0 || rng.u8(..8) == 0 {
        let choices = if rng.u8(..4) == 0 { NUMBERS } else { leaves };
        return rng.choice(choices).unwrap().to_string();
    }
    let functions: Vec<Op> = Op::ALL
        .iter()
        .copied()
        .filter(|&op| op.is_function() && !matches!(op, Op::If | Op::Polygamma))
        .collect();
    let shape = match rng.choice(functions).unwrap() {
        _ if rng.u8(..4) > 0 => rng.choice(SHAPES).unwrap().to_string(),
        op => format!("{}({})", op.name(), ["A", "A, B"][op.arity() - 1]),
    };
    let [a, b] = [(); 2].map(|()| random_formula(rng, depth - 1, leaves));
    shape.replace('A', &a).replace('B', &b)
}

/// Random formulas in `x` and `y`, each with a point at which it is tame, and its value there.
pub fn tame_cases(
    seed: u64,
    count: usize,
) -> impl Iterator<Item = (String, [(&'static str, f64); 2], f64)> {
    let mut rng = Rng::with_seed(seed);
    let case = move || {
        let depth = rng.usize(1..=4);
        let text = random_formula(&mut rng, depth, &["x", "x", "y"]);
        let point = ["x", "y"].map(|name| (name, 5.0 * rng.f64() - 2.0));
        tame_value(&text, &point).map(|estimate| (text, point, estimate.value))
    };
    std::iter::repeat_with(case).flatten().take(count)
}
