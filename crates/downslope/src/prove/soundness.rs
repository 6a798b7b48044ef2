//! Seeded checks that the ranges hold the truth, against plain evaluation of the same formula.

use downslope_formula::{Evaluator, Formula, Op, Scope};
use fastrand::Rng;

use super::interval::{Interval, Shape, enclose};
use super::model::Model;
use super::piece::Source;
use super::ranges::Ranges;
use crate::solve::Variable;
use crate::table::Rows;
use crate::{Error, Report, Status};

/// Round numbers, where poles and kinks lie, as often as any others.
fn number(random: &mut Rng) -> f64 {
    match random.u8(..8) {
        0..3 => f64::from(random.i8(-6..=6)) / 2.0,
        3 => (random.f64() - 0.5) * 10f64.powi(random.i32(-320..308)),
        4 => (random.f64() - 0.5) * 10f64.powi(random.i32(-20..5)),
        _ => 8.0 * random.f64() - 4.0,
    }
}

fn side(random: &mut Rng, number: impl Fn(&mut Rng) -> f64) -> Interval {
    let a = number(random);
    let b = if random.bool() { number(random) } else { a + 10f64.powi(random.i32(-18..1)) };
    Interval::new(a.min(b), a.max(b))
}

fn member(random: &mut Rng, side: Interval) -> f64 {
    let share = random.f64();
    let inner = side.lo * share + side.hi * (1.0 - share);
    [side.lo, side.hi, inner.round(), inner, inner][random.usize(..5)].clamp(side.lo, side.hi)
}

fn formula(random: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return ["x", "y", "x", "y", "2", "0.3", "1", "pi"][random.usize(..8)].into();
    }
    let [a, b, c] = [0; 3].map(|_| {
        let depth = random.u32(depth.saturating_sub(2)..depth);
        formula(random, depth)
    });
    let op = Op::ALL[random.usize(..Op::ALL.len())];
    match (random.u8(..10), op) {
        (0, _) => format!("({a})^{}", ["2", "3", "4", "(-1)", "0.5", "(1/3)"][random.usize(..6)]),
        (1..5, _) => format!("({a} {} {b})", ["+", "-", "*", "*", "/", "+"][random.usize(..6)]),
        (_, Op::Less | Op::LessEqual | Op::If) => format!("if({a} < {b}, {c}, {a})"),
        (_, Op::Equal) => format!("if({a} == {b}, {c}, {a})"),
        (_, Op::Polygamma) => format!("polygamma(1, {a})"),
        (_, Op::Tamed) => format!("({a}*log({a}))"),
        _ if !op.is_function() => format!("({a} {} {b})", op.name()),
        _ => format!("{}({})", op.name(), [a, b][..op.arity()].join(", ")),
    }
}

/// A random formula in x and y, in that order, and a box for it.
fn problem(seed: u64) -> (String, Formula, [Interval; 2], Rng) {
    let mut random = Rng::with_seed(seed);
    let text = format!("0*x*y + {}", formula(&mut random, 1 + seed as u32 % 4));
    let parsed = Formula::parse(&text).unwrap().bind(&Scope::default()).unwrap();
    let sides = [0; 2]
        .map(|_| side(&mut random, |random| (number(random) % 5.0 * 1e3).round() / 1e3 + 0.0));
    (text, parsed, sides, random)
}

fn with_model(formula: &Formula, sides: &[Interval], check: impl FnOnce(&Model, &mut Ranges<'_>)) {
    let (rows, variables) = (Rows::default(), [Variable::FREE; 2]);
    let source = Source::new(formula, &rows, &variables).unwrap();
    let model = Model::new(&source.whole(false), sides.to_vec());
    check(&model, &mut Ranges::new(&model.tape));
}

#[test]
fn every_operation_encloses_its_values() {
    let mut random = Rng::with_seed(1);
    for &op in Op::ALL.iter().filter(|&&op| op != Op::If) {
        for _ in 0..if op == Op::Polygamma { 1000 } else { 10_000 } {
            let [mut a, mut b] = [0; 2].map(|_| side(&mut random, number));
            match op {
                Op::Polygamma => a = f64::from(random.u8(..5)).into(),
                Op::Pow if random.bool() => b = f64::from(random.i8(-5..9)).into(),
                _ => {}
            }
            let (range, shape) = enclose(op, a, b);
            assert!(!range.lo.is_nan() && !range.hi.is_nan(), "{op:?} of {a:?}, {b:?}");
            let (x, y) = (member(&mut random, a), member(&mut random, b));
            // The table's own functions may be a few doubles out.
            let value = op.value([x, y, x]);
            let slack = match op {
                Op::Neg | Op::Add | Op::Sub | Op::Mul | Op::Div | Op::Sqrt => range,
                _ => range.grown(4e-16 * value.abs()),
            };
            let case =
                format_args!("{op:?}({x:e}, {y:e}) = {value:e}; {a:?}, {b:?} give {range:?}");
            assert!(!value.is_finite() || slack.contains(value), "{case}");
            assert!(!value.is_nan() || shape == Shape::Partial, "{case}");
        }
    }
}

#[test]
fn arithmetic_encloses_the_exact_result() {
    let mut random = Rng::with_seed(2);
    for _ in 0..100_000 {
        let [x, y] = [0; 2].map(|_| number(&mut random) % 1e100);
        let (a, b) = (Interval::point(x), Interval::point(y));
        // A fused multiply-add rounds once, so its sign is that of the exact difference.
        let (product, quotient, sum) = (a * b, a / b.abs(), a + b);
        assert!(x.mul_add(y, -product.lo) >= 0.0 && x.mul_add(y, -product.hi) <= 0.0, "{x} * {y}");
        let back = |q: f64| q.mul_add(y.abs(), -x);
        assert!(y == 0.0 || back(quotient.lo) <= 0.0 && back(quotient.hi) >= 0.0, "{x} / {y}");
        let (large, small) = if x.abs() > y.abs() { (x, y) } else { (y, x) };
        assert!(sum.lo - large <= small && sum.hi - large >= small, "{x} + {y}");
    }
}

#[test]
fn values_and_slopes_lie_in_their_ranges() {
    let mut compared = 0;
    for seed in 0..3000 {
        let (text, formula, sides, mut random) = problem(seed);
        let mut graph = formula.graph.clone();
        let gradient = graph.gradient(formula.body, 2);
        let hessian: Vec<_> = gradient.iter().flat_map(|&slope| graph.gradient(slope, 2)).collect();
        let nodes = [vec![formula.body], gradient, hessian].concat();
        with_model(&formula, &sides, |model, ranges| {
            let slots = [&[model.root], &model.gradient[..], &model.hessian].concat();
            model.compute(ranges, 2, &sides);
            let over_box: Vec<_> = slots.iter().map(|&slot| ranges.slope(slot)).collect();
            for _ in 0..10 {
                let point = sides.map(|side| member(&mut random, side));
                model.compute(ranges, 2, &point.map(Interval::point));
                let plain = Evaluator::new(&graph, &point, &[], 0);
                let shape = ranges.shapes[model.root];
                let overflowed = formula.graph.ids().any(|id| plain.value(id).is_infinite());
                let count =
                    if shape == Shape::Smooth { 7 } else { usize::from(shape < Shape::Partial) };
                for k in (0..count).filter(|&k| !overflowed && plain.value(nodes[k]).is_finite()) {
                    // Plain evaluation has rounding of its own, of the order of the point's range.
                    let (value, at_point) = (plain.value(nodes[k]), ranges.slope(slots[k]));
                    let largest = graph.ids().map(|id| plain.value(id).abs()).fold(0.0, f64::max);
                    let slack = at_point.width()
                        + if k == 0 { 1e-15 * value.abs() } else { 1e-12 * largest };
                    let case = format_args!("{text} at {point:?} in {sides:?}: order {k}, {value}");
                    assert!(over_box[k].grown(slack).contains(value), "{case}, {:?}", over_box[k]);
                    assert!(at_point.grown(slack).contains(value), "{case}, {at_point:?}");
                    compared += usize::from(over_box[k].is_finite() && slack < 1e-6);
                }
            }
        });
    }
    assert!(compared > 80_000, "only {compared} comparisons had any force");
}

#[test]
fn no_sample_lies_below_a_bound() {
    let mut proved = 0;
    for seed in 0..400 {
        let (text, formula, sides @ [x, y], mut random) = problem(seed);
        let job = crate::minimize(&text).bounds("x", x.lo, x.hi).bounds("y", y.lo, y.hi);
        let report = match job.global().seconds(0.01).run() {
            Ok(report) => report,
            Err(Error::NoAnswer(report)) => match *report {
                Report::Global(report) => report,
                other => panic!("{other}"),
            },
            Err(error) => panic!("{text}: {error}"),
        };
        proved += usize::from(report.status == Status::Proved);
        with_model(&formula, &sides, |model, ranges| {
            for _ in 0..300 {
                let point = sides.map(|side| member(&mut random, side));
                let Some(value) = model.value_at(ranges, &point) else { continue };
                assert!(
                    value.hi >= report.lower_bound,
                    "{text} is {value:?} at {point:?} in {sides:?}:\n{report}"
                );
            }
        });
    }
    assert!(proved > 200, "only {proved} were proved");
}
