//! Bands, the inverse, residuals, comparisons and saved fits.

use downslope::fit::points as typed;
use downslope::{Family, Fit, Table, compare, fit};

use super::{assert_near, data, decay, points, refusal, table};

const DECAY: &str = "y ~ a*exp(-x/t) + c";

#[test]
fn a_line_has_the_textbook_bands() {
    let (x, y) = points(12, 0.3, |x| 1.0 + 2.0 * x);
    let spread: f64 = x.iter().map(|x| (x - 5.0).powi(2)).sum();
    let found = fit("y ~ a + b*x", &table((x, y))).run().unwrap();
    let bands = found.bands(&typed("x=13").unwrap(), None).unwrap();
    let (leverage, reach) = (1.0 / 12.0 + 64.0 / spread, 2.228138852 * (found.rss / 10.0).sqrt());
    assert_near(bands["confidence_high"][0] - bands["fitted"][0], reach * leverage.sqrt(), 1e-8);
    assert_near(
        bands["fitted"][0] - bands["prediction_low"][0],
        reach * (1.0 + leverage).sqrt(),
        1e-8,
    );
}

#[test]
fn a_new_row_takes_its_own_weight_or_that_of_its_neighbours() {
    let (x, y) = points(21, 0.1, |x| 2.0 * x);
    let weights: Vec<f64> = x.iter().map(|x| (1.0 + x).powi(-2)).collect();
    let found = fit("y ~ a + b*x", &table((x, y)).column("w", weights)).weights("w").run().unwrap();
    let high =
        |points: &str| found.bands(&typed(points).unwrap(), None).unwrap()["prediction_high"][0];
    assert_near(high("x=2.2"), high("x=2.2,w=0.09765625"), 1e-12);
    assert!(high("x=2.2,w=100") < high("x=2.2"));
}

#[test]
fn the_inverse_ends_where_the_bands_cross_the_response() {
    let found = fit(DECAY, &data(decay)).run().unwrap();
    let inverse = found.invert(&typed("y=2,1.02,0").unwrap(), None).unwrap();
    for (end, band) in [
        ("x", "fitted"),
        ("confidence_low", "confidence_low"),
        ("prediction_high", "prediction_high"),
    ] {
        let there = found.bands(&Table::new().column("x", &inverse[end][..1]), None).unwrap();
        assert_near(there[band][0], 2.0, 1e-10);
    }
    assert!(
        inverse["prediction_high"][1] == f64::INFINITY && inverse["x"][2].is_nan(),
        "{inverse}"
    );
}

#[test]
fn the_inverse_gives_each_solution_and_no_pole() {
    let peak = fit("y ~ gauss(x, h, m, s)", &data(|x| 3.0 * (-(x - 4.0).powi(2) / 2.0).exp()))
        .run()
        .unwrap();
    let both = peak.invert(&typed("y=1.5").unwrap(), None).unwrap();
    assert_near(both["x"][1] - both["x"][0], 2.3548, 0.01);
    let saturating = fit("y ~ michaelis(x, v, k)", &data(|x| 3.0 * x / (2.0 + x))).run().unwrap();
    assert!(saturating.invert(&typed("y=4").unwrap(), None).unwrap()["x"][0].is_nan());
}

#[test]
fn a_computed_response_is_inverted_from_its_column_or_from_itself() {
    let found = fit("log(y) ~ a - x/t", &data(|x| 30.0 * (-x / 4.0).exp())).run().unwrap();
    let at = |points: &str| found.invert(&typed(points).unwrap(), None).unwrap()["x"][0];
    assert_near(at("y=10"), 4.0 * 3f64.ln(), 1e-3);
    assert_near(at(&format!("log(y)={}", 10f64.ln())), at("y=10"), 1e-12);
}

fn enzyme() -> Table<'static> {
    Table::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/saved/enzyme.csv")).unwrap()
}

fn analysis(table: &Table) -> Fit {
    let job = fit("rate ~ Vm[state]*conc/(K + conc)", table).noise(Family::Robust).weights("w");
    job.derive("eff = Vm/K").profile(true).bootstrap(100).level(0.9).run().unwrap()
}

#[test]
fn residuals_follow_the_rows_of_the_file() {
    let table = enzyme();
    let found = analysis(&table);
    let csv = found.residuals(&table).unwrap().to_csv();
    let lines: Vec<&str> = csv.lines().collect();
    assert_eq!(lines[0], "line,state,conc,rate,fitted,residual,scaled_residual,outlier");
    assert!(lines[3].starts_with("4,treated,0.2,160.0,") && lines[3].ends_with(",1"), "{csv}");
    assert!(
        lines[7].starts_with("8,treated,0.05,,") && lines[13].contains("\"'=control\""),
        "{csv}"
    );
    assert!(
        refusal(found.predict(&typed("conc=1,state=other").unwrap())).contains("no `Vm[other]`")
    );
}

#[test]
fn a_saved_fit_comes_back_whole() {
    let (folder, table) = (tempfile::tempdir().unwrap(), enzyme());
    let dated =
        Table::from_reader("day,y\n2025-03-01,1\n2025-03-02,2.1\n2025-03-05,4.9\n".as_bytes(), "")
            .unwrap();
    let later = Table::from_reader("day\n2025-03-09\n".as_bytes(), "").unwrap();
    let vague = fit("y ~ a*b*(day - mean(day)) + c", &dated).profile(true).run().unwrap();
    for (found, points) in [(analysis(&table), typed("conc=0:3:1").unwrap()), (vague, later)] {
        let path = folder.path().join("fit.json");
        found.save(&path).unwrap();
        let loaded = Fit::load(&path).unwrap();
        assert_eq!(serde_json::to_string(&loaded).unwrap(), serde_json::to_string(&found).unwrap());
        assert_eq!(loaded.to_string(), found.to_string());
        assert_eq!(loaded.bands(&points, None).unwrap(), found.bands(&points, None).unwrap());
    }
}

/// The files were written by the first release of each version, and must never be written again.
#[test]
fn every_version_of_the_format_still_opens() {
    let load = |name: &str| {
        Fit::load(format!("{}/tests/saved/{name}.json", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let (old, new) = (load("1-indexed"), analysis(&enzyme()));
    let points = typed("rate=100").unwrap();
    let [then, now] = [&old, &new].map(|fit| fit.invert(&points, None).unwrap());
    (0..2).for_each(|row| {
        assert_near(then["prediction_high"][row], now["prediction_high"][row], 1e-4)
    });
    assert_near(
        old.derived["eff[treated]"].interval[0],
        new.derived["eff[treated]"].interval[0],
        1e-4,
    );
    assert_eq!(
        (old.level, &old.outliers, old.bootstrap.unwrap().refits),
        (0.9, &new.outliers, 100)
    );
    let day = Table::from_reader("day\n2025-03-09\n".as_bytes(), "").unwrap();
    assert_near(load("1-dated").predict(&day).unwrap()[0], 9.0, 1e-12);
}

#[test]
fn a_damaged_or_foreign_file_is_refused_and_never_panics() {
    let (folder, text) = (tempfile::tempdir().unwrap(), analysis(&enzyme()).to_json());
    let load = |text: &str| {
        std::fs::write(folder.path().join("fit.json"), text).unwrap();
        Fit::load(folder.path().join("fit.json"))
    };
    assert!(refusal(load(&text[..text.len() / 2])).contains("damaged"));
    assert!(refusal(load("{\"params\": {}}")).contains("not a saved fit"));
    assert!(
        refusal(load(&text.replace("\"version\": 1", "\"version\": 99")))
            .contains("newer downslope")
    );
    let lines: Vec<&str> = text.lines().collect();
    for line in 0..lines.len() {
        for changed in [
            String::new(),
            lines[line].replace(|c: char| c.is_ascii_digit(), "9"),
            lines[line].repeat(2),
        ] {
            if let Ok(fit) =
                load(&[&lines[..line], &[&changed], &lines[line + 1..]].concat().join("\n"))
            {
                let _ = (fit.to_string(), fit.bands(&typed("conc=1").unwrap(), None));
            }
        }
    }
}

#[test]
fn nested_lines_have_the_t_test_as_their_f_test() {
    let table = data(|x| 1.0 + 0.002 * x);
    let found =
        compare(&["y ~ a + b*x", "y ~ a"], &table).nested(true).start("a", 1.0).run().unwrap();
    let (line, flat) = (&found.models[0], &found.models[1]);
    assert_near(
        line.test.unwrap().statistic,
        (line.fit.params["b"] / line.fit.stderr["b"]).powi(2),
        1e-8,
    );
    assert_near(
        flat.delta_bic - line.delta_bic,
        60.0 * (flat.fit.rss / line.fit.rss).ln() - 60f64.ln(),
        1e-9,
    );
}

#[test]
fn only_fits_of_the_same_numbers_are_compared() {
    let gaps: Vec<f64> =
        (0..60).map(|row| if row == 5 { f64::NAN } else { f64::from(row % 7) }).collect();
    let table = data(decay).column("z", gaps);
    assert!(
        refusal(compare(&[DECAY, "log(y) ~ a + b*x"], &table).run())
            .contains("different responses")
    );
    assert!(refusal(compare(&[DECAY, "y ~ a + b*z"], &table).run()).contains("different rows"));
    assert!(
        refusal(compare(&[DECAY, "y ~ a + b*x + c*x^2"], &table).nested(true).run())
            .contains("neither is nested")
    );
    assert!(
        refusal(compare(&[DECAY, "y ~ a*x"], &table).fix("q", 1.0).run())
            .contains("any of the formulas")
    );
}
