//! A fit for each group agrees with fitting each group by itself.

use downslope::table::Labels;
use downslope::{Status, Table, fit};
use fastrand::Rng;

use crate::fit::{assert_near, noise};

const FORMULA: &str = "y ~ a*exp(-k*x) + c";

/// Rows of `[group, x, y, sd]`, for groups of many sizes with rates of their own.
fn rows(groups: usize) -> Vec<[f64; 4]> {
    let mut rng = Rng::with_seed(5);
    let group = |group: usize| {
        let (count, rate) =
            (if group == 7 { 2500 } else { rng.usize(8..70) }, 0.4 + rng.f64().powi(4) * 3.0);
        let row = move |(row, error): (usize, f64)| {
            let x = 6.0 * row as f64 / count as f64;
            [group as f64, x, 3.0 * (-rate * x).exp() + 1.0 + error, 0.02 + 0.01 * x]
        };
        noise(group as u64, count, 0.02).into_iter().enumerate().map(row)
    };
    (0..groups).flat_map(group).collect()
}

fn table(rows: &[[f64; 4]]) -> Table<'static> {
    let column = |index: usize| rows.iter().map(|row| row[index]).collect::<Vec<_>>();
    ["g", "x", "y", "sd"]
        .into_iter()
        .enumerate()
        .fold(Table::new(), |table, (index, name)| table.column(name, column(index)))
}

#[test]
fn groups_agree_with_single_fits_in_any_row_order() {
    let mut rows = rows(43);
    for (started, sigma) in [(true, None), (false, None), (true, Some("sd"))] {
        let all = table(&rows);
        let starts = [("a", 3.0), ("k", 0.6), ("c", 1.0)].into_iter().filter(|_| started);
        let job = starts.fold(fit(FORMULA, &all).sigma(sigma), |job, (name, x)| job.start(name, x));
        let fits = job.bounds("k", 0.0, 2.5).by("g").run().unwrap();
        assert_eq!((fits.groups.len(), fits.groups[0].clone()), (43, rows[0][0].to_string()));
        for (place, label) in fits.groups.iter().enumerate() {
            let own: Vec<_> =
                rows.iter().copied().filter(|row| row[0].to_string() == *label).collect();
            let single =
                fit(FORMULA, &table(&own)).sigma(sigma).bounds("k", 0.0, 2.5).run().unwrap();
            assert_eq!(
                (fits.status[place], fits.dof[place], fits.rows[place]),
                (Status::Converged, single.dof, own.len())
            );
            assert_near(fits.params["k"][place], single.params["k"], 1e-7);
            assert_near(fits.stderr["a"][place], single.stderr["a"], 1e-4);
            assert_near(fits.rss[place], single.rss, 1e-8);
        }
        Rng::with_seed(6).shuffle(&mut rows);
    }
}

#[test]
fn a_bad_group_spoils_no_other() {
    let good = rows(6);
    let bad = [[6.0, 1.0, 1.0, 1.0], [7.0, 1.0, f64::NAN, 1.0]]
        .into_iter()
        .chain((0..9).map(|x| [8.0, x.into(), x.into(), 1.0]));
    let [clean, mixed] = [good.clone(), good.into_iter().chain(bad).collect()].map(|rows| {
        fit(FORMULA, &table(&rows))
            .start("a", 3.0)
            .start("k", 0.6)
            .start("c", 1.0)
            .by("g")
            .run()
            .unwrap()
    });
    assert_eq!(mixed.status[6..], [Status::Undefined, Status::Undefined, Status::Unbounded]);
    assert!(mixed.params["k"][6..].iter().all(|k| k.is_nan()));
    clean.params["k"].iter().zip(&mixed.params["k"]).for_each(|(&a, &b)| assert_near(b, a, 1e-7));
    assert!(mixed.remarks[&6].notes[0].contains("1 usable row"));
}

#[test]
fn labels_stay_text_in_a_spreadsheet() {
    let labels = ["=1+1", "@home", "a,\"b\"", "-5", "plain"];
    let table =
        Table::new().labels("g", labels.into_iter().collect::<Labels>()).column("y", vec![2.5; 5]);
    let csv = fit("y ~ c", &table).by("g").run().unwrap().to_csv();
    let cells: Vec<&str> = csv
        .lines()
        .skip(1)
        .map(|line| line.strip_suffix(",converged,2.5,,0.0,0,1").unwrap())
        .collect();
    assert_eq!(cells, ["\"'=1+1\"", "\"'@home\"", "\"a,\"\"b\"\"\"", "-5", "plain"]);
}
