//! Profiles, the bootstrap and derived quantities.

use std::ops::ControlFlow;

use downslope::{Status, fit};

use super::{assert_near, data, decay, failed, points, refusal, table};

const DECAY: &str = "y ~ a*exp(-x/t) + c";

#[test]
fn a_linear_model_has_the_intervals_of_its_standard_errors() {
    let table = data(|x| 1.0 + 0.01 * x);
    let job = || fit("y ~ a + b*x + c*x^2", &table).derive("top = a + 10b + 100c").level(0.9);
    let (plain, profiled) = (job().run().unwrap(), job().profile(true).run().unwrap());
    let refitted = job().bootstrap(20_000).run().unwrap().intervals();
    for (name, ends) in plain.intervals().iter() {
        for end in 0..2 {
            assert!(
                (profiled.intervals()[name][end] - ends[end]).abs() < 1e-6 * (ends[1] - ends[0]),
                "{name}"
            );
            assert!((refitted[name][end] - ends[end]).abs() < 0.03 * (ends[1] - ends[0]), "{name}");
        }
    }
}

#[test]
fn a_derived_quantity_is_as_good_as_a_parameter() {
    let table = table(points(12, 0.2, decay));
    let derived = fit(DECAY, &table).derive("k = 1/t; area = a/k").profile(true).run().unwrap();
    let direct = fit("y ~ area*k*exp(-k*x) + c", &table).profile(true).run().unwrap();
    for name in ["k", "area"] {
        assert_near(derived.derived[name].stderr, direct.stderr[name], 1e-5);
        (0..2).for_each(|end| {
            assert_near(derived.derived[name].interval[end], direct.intervals()[name][end], 1e-5)
        });
    }
}

#[test]
fn at_the_end_of_a_profile_the_loss_has_risen_by_the_quantile() {
    let table = table(points(15, 0.3, decay));
    let found = fit(DECAY, &table).profile(true).run().unwrap();
    for end in found.intervals()["t"] {
        let pinned = fit(DECAY, &table).fix("t", end).run().unwrap();
        // The 95% point of F on 1 and 12 degrees of freedom.
        assert_near((pinned.rss / found.rss - 1.0) * 12.0, 4.747225, 1e-5);
    }
}

#[test]
fn an_end_is_open_where_the_data_set_no_limit_and_stops_at_a_bound() {
    let table = table(points(12, 0.3, |x| 200.0 * x / (150.0 + x)));
    let job = || fit("y ~ v*x/(k + x)", &table).profile(true);
    let open = job().run().unwrap();
    let [low, high] = open.intervals()["k"];
    assert!(low > 10.0 && high == f64::INFINITY && open.to_string().contains("above"), "{open}");
    assert!(serde_json::to_value(&open).unwrap()["intervals"]["k"][1].is_null());
    assert_eq!(job().bounds("k", 0.0, 1e5).run().unwrap().intervals()["k"][1], 1e5);
}

#[test]
fn a_bootstrap_depends_on_its_seed_alone() {
    let table = data(decay);
    let run = |seed| fit(DECAY, &table).bootstrap(1000).seed(seed).run().unwrap().intervals();
    assert!(run(1) == run(1) && run(1) != run(2));
}

#[test]
fn an_interrupted_bootstrap_is_no_answer() {
    let (table, stop) = (data(decay), |_| ControlFlow::Break(()));
    let job = fit("y ~ a + b*x", &table).bootstrap(100_000).watcher(&stop);
    assert_eq!(failed(job.run()).status, Status::Interrupted);
}

#[test]
fn bad_requests_are_refused_before_any_fit() {
    let table = data(decay);
    let job = || fit(DECAY, &table);
    assert!(refusal(job().level(95.0).run()).contains("give 0.95"));
    assert!(refusal(job().level(f64::NAN).run()).contains("a fraction"));
    assert!(refusal(job().bootstrap(10).run()).contains("from 40 to"));
    assert!(
        refusal(job().derive("k = 1/tau").run())
            .contains("`tau` in `k = 1/tau` is not a parameter")
    );
    assert!(refusal(job().derive("a = 1/t").run()).contains("taken already"));
}
