//! `minimize` and `objective` over the rows of a table.

use downslope::{Method, Status, Table, minimize, objective};

use crate::optimisers::{assert_near, report};

/// A noisy line, `y = 1 + 2x`, with x between 0 and 1.
fn line(rows: usize, seed: u64) -> (Vec<f64>, Vec<f64>) {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..rows)
        .map(|_| random.f64())
        .collect::<Vec<_>>()
        .into_iter()
        .map(|x| (x, 1.0 + 2.0 * x + (random.f64() - 0.5).powi(3)))
        .unzip()
}

fn table<'a>(x: &'a [f64], y: &'a [f64]) -> Table<'a> {
    Table::new().column("x", x).column("y", y)
}

/// The intercept and slope by least squares.
fn regression(x: &[f64], y: &[f64]) -> [f64; 2] {
    let [mean_x, mean_y] = [x, y].map(|column| column.iter().sum::<f64>() / x.len() as f64);
    let moment = |other: &[f64], mean: f64| {
        x.iter().zip(other).map(|(x, other)| (x - mean_x) * (other - mean)).sum::<f64>()
    };
    let slope = moment(y, mean_y) / moment(x, mean_x);
    [mean_y - slope * mean_x, slope]
}

#[test]
fn least_absolute_deviation_finds_the_best_line_through_two_points() {
    for seed in 0..20 {
        let (x, y) = line(25, seed);
        let loss =
            |[a, b]: [f64; 2]| x.iter().zip(&y).map(|(x, y)| (y - a - b * x).abs()).sum::<f64>();
        let pairs = (0..x.len()).flat_map(|i| (0..i).map(move |j| (i, j)));
        let lines = pairs.map(|(i, j)| regression(&[x[i], x[j]], &[y[i], y[j]]));
        let best = lines.min_by(|a, b| loss(*a).total_cmp(&loss(*b))).unwrap();
        let minimum =
            minimize("sum(abs(y - a - b*x))").data(&table(&x, &y)).seed(seed).run().unwrap();
        assert_near(minimum.point.values(), &best, 1e-9);
    }
}

#[test]
fn the_units_and_origin_of_a_column_do_not_matter() {
    let (x, y) = line(60, 1);
    for (origin, unit) in
        [(0.0, 1e-12), (0.0, 1e12), (2000.0, 20.0), (1.7e9, 86400.0), (1.7e9, 60.0)]
    {
        let moved: Vec<f64> = x.iter().map(|x| origin + unit * x).collect();
        let minimum = minimize("sum((y - a - b*x)^2)").data(&table(&moved, &y)).run().unwrap();
        assert_near(minimum.point.values(), &regression(&moved, &y), 1e-6);
    }
}

#[test]
fn a_likelihood_is_maximised_unless_the_classes_are_apart() {
    let (x, y) = line(50, 2);
    let normal = "sum(log(s) + (y - m)^2/(2s^2))";
    let mean = y.iter().sum::<f64>() / 50.0;
    let spread = (y.iter().map(|y| (y - mean).powi(2)).sum::<f64>() / 50.0).sqrt();
    assert_near(
        minimize(normal).data(&table(&x, &y)).run().unwrap().point.values(),
        &[spread, mean],
        1e-10,
    );

    let class: Vec<f64> = x.iter().map(|&x| f64::from(x > 0.4)).collect();
    let logistic = "z = a + b*x; sum(log(1 + exp(z)) - y*z)";
    assert_eq!(report(minimize(logistic).data(&table(&x, &class)).run()).status, Status::Unbounded);
}

#[test]
fn a_missing_value_or_slope_is_traced_to_its_part_and_row() {
    let data = table(&[3.0, 2.0, 1.0], &[1.0, 2.0, 3.0]);
    let undefined = report(minimize("sum((y - log(x - b))^2)").data(&data).start("b", 1.5).run());
    assert_eq!(undefined.status, Status::Undefined);
    assert_eq!(
        undefined.notes[1],
        "At b = 1.5, `log(x - b)` is undefined (it is log(-0.5)) on row 2."
    );
    let steep =
        report(minimize("sum(y*sqrt(x - b))").data(&data).start("b", 1.0).method(Method::Gd).run());
    assert_eq!(steep.notes[1], "At b = 1, `sqrt(x - b)` has no finite slope on row 2.");
}

#[test]
fn a_pass_of_mini_batches_estimates_the_whole_sum() {
    let (x, y) = line(40, 3);
    let data = table(&x, &y);
    let run = |seed| {
        let job =
            minimize("sum((y - mean(y) - a*x)^2)").data(&data).start("a", 1.0).method(Method::Gd);
        job.rate(1e-300).batch(10).iterations(4).seed(seed).trace().run().unwrap()
    };
    let steps = run(0).trace.unwrap().steps;
    let average = steps[1..].iter().map(|step| step.gradient[0]).sum::<f64>() / 4.0;
    assert_near(&[average], &steps[0].gradient, 1e-12);
    assert_eq!(run(5), run(5));
    assert_ne!(run(5).trace, run(6).trace);
}

#[test]
fn adam_on_mini_batches_comes_close_to_the_regression() {
    let (x, y) = line(500, 4);
    let data = table(&x, &y);
    let job = minimize("mean((y - a - b*x)^2)").data(&data).method(Method::Adam).batch(32);
    let minimum = job.tolerance(1e-4).run().unwrap();
    assert_near(minimum.point.values(), &regression(&x, &y), 2e-3);
}

#[test]
fn an_objective_takes_its_variables_in_the_order_given() {
    let mut loss = {
        let data = table(&[1.0, 2.0], &[3.0, 5.0]);
        objective("sum((y - w[2] - w[1]*x)^2) + k", Some(&data), &["k", "w"]).unwrap().into_owned()
    };
    assert_eq!(**loss.names(), ["k", "w[1]", "w[2]"]);
    assert_eq!(
        loss.value_and_gradient(&[7.0, 1.0, 0.0]).unwrap(),
        (20.0, &[1.0, -16.0, -10.0][..])
    );
    assert!(loss.value_and_gradient(&[1.0]).is_err());
    for (names, message) in [
        (&["a"][..], "leaves out b"),
        (&["a", "b", "c"], "`c` is listed, but"),
        (&["a", "a"], "twice"),
    ] {
        let error = objective("a*b", None, names).err().unwrap().to_string();
        assert!(error.contains(message), "{error}");
    }
}
