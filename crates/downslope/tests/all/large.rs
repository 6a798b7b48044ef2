//! Several files, tables past the limit on memory, and partitions.

use std::fmt::Write as _;
use std::io::Write as _;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use downslope::fit::Family;
use downslope::fit::large::{Cluster, Partial, Task};
use downslope::table::{Memory, Reading, Sweep};
use downslope::{Error, Fit, Method, Report, Result, Status, Table, fit, maximize, minimize};
use fastrand::Rng;
use tempfile::TempDir;

const DECAY: &str = "y ~ a*exp(-k*x) + c";

/// Rows of `x`, in order, `y` and a standard deviation `s`. Every thousandth `y` is missing.
fn rows(count: usize, seed: u64, curve: impl Fn(f64) -> f64) -> Vec<[f64; 3]> {
    let mut random = Rng::with_seed(seed);
    let mut row = |i: usize| {
        let (x, s) = (5.0 * (i + 1) as f64 / count as f64, 0.05 + 0.1 * random.f64());
        let noise = s * ((0..12).map(|_| random.f64()).sum::<f64>() - 6.0);
        [x, if i % 1000 == 7 { f64::NAN } else { curve(x) + noise }, s]
    };
    (0..count).map(&mut row).collect()
}

fn decay(count: usize) -> Vec<[f64; 3]> {
    rows(count, 1, |x| 3.0 * (-0.7 * x).exp() + 1.0)
}

fn in_memory(rows: &[[f64; 3]]) -> Table<'static> {
    let column = |k: usize| rows.iter().map(|row| row[k]).collect::<Vec<_>>();
    Table::new().column("x", column(0)).column("y", column(1)).column("s", column(2))
}

fn csv(rows: &[[f64; 3]]) -> String {
    rows.iter().fold("x,y,s\n".to_owned(), |mut text, [x, y, s]| {
        writeln!(text, "{x},{y},{s}").unwrap();
        text
    })
}

/// Pieces of any length, some of them empty.
fn split<'r>(rows: &'r [[f64; 3]], random: &mut Rng) -> Vec<&'r [[f64; 3]]> {
    let mut edges: Vec<usize> =
        (0..random.usize(1..6)).map(|_| random.usize(..rows.len())).collect();
    edges.extend([0, edges[0], rows.len()]);
    edges.sort_unstable();
    edges.windows(2).map(|edge| &rows[edge[0]..edge[1]]).collect()
}

struct Folder(TempDir);

impl Folder {
    fn of(files: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (index, bytes) in files.into_iter().enumerate() {
            std::fs::write(folder.file(index), bytes).unwrap();
        }
        folder
    }

    fn file(&self, index: usize) -> PathBuf {
        self.0.path().join(format!("{index}.csv"))
    }

    fn read(&self, reading: Reading) -> Table<'static> {
        reading.open(&[self.0.path().join("*.csv")]).unwrap()
    }

    fn whole(&self) -> Table<'static> {
        self.read(Reading::default())
    }

    fn spilled(&self) -> Table<'static> {
        self.read(Reading { memory: Memory::bytes(1 << 16), ..Reading::default() })
    }

    fn observed(
        &self,
        observer: impl Fn(Sweep) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Table<'static> {
        let (memory, observer) = (Memory::bytes(1 << 16), Some(Arc::new(observer) as _));
        self.read(Reading { memory, observer, sheet: None })
    }

    /// The message of a refusal, without the folder's path.
    fn refusal<T: std::fmt::Debug>(&self, outcome: Result<T>) -> String {
        let Err(Error::Input(message)) = outcome else { panic!("{outcome:?}") };
        message.replace(&format!("{}/", self.0.path().display()), "")
    }
}

/// Partitions on this machine, with every message sent through JSON.
#[derive(Debug)]
struct Partitions(Vec<Table<'static>>);

impl Cluster for Partitions {
    fn reduce(&self, task: &Task) -> Result<Partial> {
        fn sent<T: serde::Serialize + serde::de::DeserializeOwned>(message: &T) -> T {
            serde_json::from_str(&serde_json::to_string(message).unwrap()).unwrap()
        }
        let run = |(index, table)| Ok(sent(&sent(task).run(table, &format!("partition {index}"))?));
        let mut results = self.0.iter().enumerate().map(run);
        let first = results.next().unwrap()?;
        results.try_fold(first, |sum: Partial, part: Result<_>| sum.merge(part?))
    }
}

fn on_cluster(parts: &[&[[f64; 3]]]) -> Table<'static> {
    let tables = parts.iter().map(|rows| in_memory(rows)).collect();
    Table::on_cluster(["x", "y", "s"].map(String::from).into(), Arc::new(Partitions(tables)))
}

fn passes(notes: &[String]) -> usize {
    let told = notes.iter().find_map(|note| note.split_once("then made ")).expect("it was sampled");
    told.1.split(' ').next().unwrap().parse().unwrap()
}

#[track_caller]
fn assert_close(got: &[f64], wanted: &[f64], tolerance: f64) {
    let close =
        |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * b.abs() || a.is_nan() && b.is_nan();
    assert!(
        got.len() == wanted.len() && got.iter().zip(wanted).all(close),
        "{got:?}, not {wanted:?}"
    );
}

#[track_caller]
fn assert_same(got: &Fit, wanted: &Fit) {
    assert_close(got.params.values(), wanted.params.values(), 1e-8);
    assert_close(got.stderr.values(), wanted.stderr.values(), 1e-8);
    assert_close(&[got.rss, got.r_squared], &[wanted.rss, wanted.r_squared], 1e-10);
    assert_close(
        got.intervals().values().as_flattened(),
        wanted.intervals().values().as_flattened(),
        1e-8,
    );
    assert_eq!((got.rows, got.dof), (wanted.rows, wanted.dof));
    let own = |fit: &Fit| {
        fit.notes.iter().filter(|note| !note.contains("sample")).cloned().collect::<Vec<_>>()
    };
    assert_eq!(own(got), own(wanted));
}

type Variant = for<'t> fn(&'t Table<'t>) -> downslope::Job<'t, downslope::fit::Fitting<'t>>;

fn reference(job: Variant, table: &Table) -> Fit {
    job(table).run().unwrap()
}

#[test]
fn any_split_of_the_rows_gives_the_fit_in_memory() {
    let variants: [Variant; 7] = [
        |table| fit("y ~ a*exp(-k*x) + c + b*relu(x - 4)", table),
        |table| fit(DECAY, table),
        |table| fit(DECAY, table).sigma("s"),
        |table| fit(DECAY, table).weights("s").fix("c", 1.0),
        |table| fit(DECAY, table).bounds("c", 1.002, 2.0),
        |table| fit("y ~ a + b*x + c*x^2 + d*x^3 + f*x^4 + g*x^5 + h*x^6", table),
        |table| fit("log(y + 5) ~ log(a*exp(-k*x) + c)", table),
    ];
    let (all, mut random) = (decay(50_000), Rng::with_seed(2));
    for job in variants {
        let (wanted, parts) = (reference(job, &in_memory(&all)), split(&all, &mut random));
        let folder = Folder::of(parts.iter().map(|rows| csv(rows)));
        for table in [folder.spilled(), on_cluster(&parts)] {
            let got = job(&table).run().unwrap();
            assert_same(&got, &wanted);
            assert!(passes(&got.notes) <= 5, "{:?}", got.notes);
        }
    }
}

#[test]
fn other_noise_and_derived_quantities_carry_over() {
    let mut random = Rng::with_seed(5);
    let mut all = decay(40_000);
    // Successes in 20 trials, which are close enough to counts.
    for [x, y, s] in &mut all {
        let chance = 0.3 * (-0.7 * *x).exp() + 0.01;
        (*y, *s) = ((0..20).filter(|_| random.f64() < chance).count() as f64, 20.0);
    }
    let variants: [Variant; 3] = [
        |table| fit(DECAY, table).noise(Family::Poisson).derive("tau = 1/k").level(0.9),
        |table| fit("y/s ~ a*exp(-k*x) + c", table).noise(Family::Binomial),
        |table| fit("y + 1 ~ a*exp(-k*x) + c", table).noise(Family::Relative),
    ];
    let parts = split(&all, &mut random);
    let folder = Folder::of(parts.iter().map(|rows| csv(rows)));
    for job in variants {
        let wanted = reference(job, &in_memory(&all));
        for table in [folder.spilled(), on_cluster(&parts)] {
            assert_same(&job(&table).run().unwrap(), &wanted);
        }
    }
    // Neither 19 nor 18.5 is an extreme, so only a full pass can meet this row.
    (all[9][1], all[10][2], all[12_345]) = (20.0, 18.0, [1.0, 19.0, 18.5]);
    let message = variants[1](&Folder::of([csv(&all)]).spilled()).run().unwrap_err().to_string();
    assert!(message.starts_with("line 12347: y/s is 1.02"), "{message}");
}

#[test]
fn the_sample_is_even_and_holds_the_extremes() {
    let all = decay(60_000);
    let folder = Folder::of([csv(&all[..100]), csv(&all[100..])]);
    for table in [folder.spilled(), on_cluster(&[&all[..100], &all[100..50_000], &all[50_000..]])] {
        let rows = table.rows(&[0, 1], None).unwrap();
        assert_eq!((rows.is_sample(), rows.whole_len(), rows.skipped), (true, 59_940, 60));
        let x = &rows.columns[0];
        assert_eq!([x[0], x[x.len() - 1]], [all[0][0], 5.0]);
        // The Kolmogorov-Smirnov distance from a uniform spread, at the level of 1 in 1,000.
        let gap = |(i, x): (usize, &f64)| (x / 5.0 - i as f64 / rows.len() as f64).abs();
        assert!(
            x.iter().enumerate().map(gap).fold(0.0, f64::max) < 1.95 / (rows.len() as f64).sqrt()
        );
    }
}

#[test]
fn the_finish_settles_what_the_sample_cannot() {
    // `s` marks five rows, and is zero on the others.
    let mut all = decay(40_000);
    all.iter_mut().enumerate().for_each(|(i, row)| row[2] = f64::from(i % 8000 == 4321));
    let job: Variant = |table| fit("y ~ a*exp(-k*x) + c + bump*s", table);
    assert_same(
        &job(&Folder::of([csv(&all)]).spilled()).run().unwrap(),
        &reference(job, &in_memory(&all)),
    );

    // The edge of the model's domain lies just short of the first row.
    let all = rows(40_000, 3, |x| 2.0 * (x + 1e-3).ln());
    let job: Variant = |table| fit("y ~ a*log(x - x0)", table);
    assert_same(
        &job(&Folder::of([csv(&all)]).spilled()).run().unwrap(),
        &reference(job, &in_memory(&all)),
    );
}

#[test]
fn a_corner_is_found_on_all_the_rows() {
    for seed in 0..6 {
        let mut all = rows(20_000, seed, |x| 1.0 + 2.0 * ((2.0 * x).round() / 2.0 - 2.0).max(0.0));
        all.iter_mut().for_each(|row| row[0] = (2.0 * row[0]).round() / 2.0);
        let run = |table: &Table| fit("y ~ a + b*relu(x - c)", table).run().unwrap();
        let (got, wanted) = (run(&Folder::of([csv(&all)]).spilled()), run(&in_memory(&all)));
        assert!(got.rss <= wanted.rss * (1.0 + 2.0 / 20_000.0), "{seed}: {got} {wanted}");
    }
}

#[test]
fn a_fit_with_no_answer_has_none_at_any_size() {
    let all = rows(30_000, 4, |x| 2.0 * x);
    let folder = Folder::of([csv(&all)]);
    let report = |formula, table: &Table| match fit(formula, table).run() {
        Err(Error::NoAnswer(report)) => match *report {
            Report::Fit(fit) => fit,
            _ => unreachable!(),
        },
        outcome => panic!("{outcome:?}"),
    };
    // Only one row, which is no extreme, divides by zero.
    let fit = report("y ~ a*x + b/(x - 2.5)", &folder.spilled());
    assert_eq!(fit.status, Status::Undefined);
    assert!(fit.notes[0].contains("on line 15001"), "{fit}");
    let fit = report(
        "y ~ a*x + b/(x - 2.5)",
        &on_cluster(&[&all[..10_000], &all[10_000..], &all[..9000]]),
    );
    assert!(fit.notes[0].contains("partition 1") && fit.notes[0].contains("row 4999"), "{fit}");
}

#[test]
fn files_saved_in_different_ways_are_one_table() {
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(b"when\tLevel\twell\n2024-01-01 12:00\t4.5\tA\n").unwrap();
    let folder = Folder::of([
        "when,level,well\n2024-01-02,1.5,A\n2024-01-03,NA,B\n".into(),
        "\u{feff}Export\r\n\r\nwell;level;when\r\nB;2,5;2024-01-05\r\nC;3,5;2024-01-01".into(),
        "when,level,well\n".into(),
        zipped.finish().unwrap(),
    ]);
    let table = folder.whole();
    let rows = table.rows(&[0, 1], Some(2)).unwrap();
    assert_eq!(rows.columns, [&[1.0, 4.0, 0.0, 0.5][..], &[1.5, 2.5, 3.5, 4.5]]);
    assert_eq!(rows.notes, [r#"column "when" is in days since 2024-01-01"#]);
    let groups = rows.groups.as_ref().unwrap();
    assert_eq!((groups.names.join(""), &groups.of_row[..]), ("ABC".into(), &[0, 1, 2, 0][..]));
    assert_eq!(rows.place(2), format!("line 5 of {}", folder.file(1).display()));
}

#[test]
fn one_file_settles_what_another_leaves_open() {
    let days = [
        "day;mass\n01/02/2024;1,250\n",
        "mass;day\n0,5;13/02/2024\n",
        "day;mass\n03/02/2024;2,500\n",
    ];
    let table = Folder::of(days);
    assert_eq!(
        table.whole().rows(&[0, 1], None).unwrap().columns,
        [&[0.0, 12.0, 2.0][..], &[1.25, 0.5, 2.5]]
    );
    let folder = Folder::of([days[0], days[2]]);
    assert!(folder.refusal(folder.whole().rows(&[0], None)).contains("the day or the month first"));
}

#[test]
fn dates_past_memory_have_the_scale_of_the_whole() {
    let start: jiff::civil::DateTime = "2024-03-01T00:00".parse().unwrap();
    let file = |rows: &[[f64; 3]]| {
        let line = |&[x, y, _]: &[f64; 3]| {
            format!(
                "{},{y}\n",
                start + jiff::SignedDuration::from_millis((x * 3.6e6).round() as i64)
            )
        };
        "x,y\n".to_owned() + &rows.iter().map(line).collect::<String>()
    };
    let mut all = decay(20_000);
    all[0][1] = f64::NAN;
    let folder = Folder::of([file(&all[9000..]), file(&all[..9000])]);
    let wanted = reference(|table| fit(DECAY, table), &folder.whole());
    assert!(wanted.notes[1].contains("in hours since 2024-03-01 00:00:00.9"), "{wanted}");
    assert_same(&fit(DECAY, &folder.spilled()).run().unwrap(), &wanted);
}

#[test]
fn packed_and_encoded_text_goes_through_a_temporary_file() {
    let all = decay(20_000);
    let (text, wanted) = (csv(&all), reference(|table| fit(DECAY, table), &in_memory(&all)));
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(text.as_bytes()).unwrap();
    let wide = "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    let western = [text.as_bytes(), b"# caf\xe9 at 20\xb0\n"].concat();
    for bytes in [zipped.finish().unwrap(), wide.collect(), western] {
        assert_same(&fit(DECAY, &Folder::of([bytes]).spilled()).run().unwrap(), &wanted);
    }
}

#[test]
fn a_bad_file_is_named() {
    let good = csv(&decay(9000));
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(good.as_bytes()).unwrap();
    let zipped = zipped.finish().unwrap();
    let cases: [(&[u8], &str); 8] = [
        (b"x,z,s\n1,2,3\n", "1.csv has the columns x, z and s, but 0.csv has x, y and s"),
        (b"x,y,s\n1,2,3\n2,two,3\n", r#"1.csv: line 3, column "y": "two" is not a number"#),
        (
            b"x,y,s\n1,2,3\n\n2,NA,1\n2,3,-1\n",
            r#"line 5 of 1.csv, column "s": a standard deviation must"#,
        ),
        (b"x,y,s\n2024-01-01,2,3\n", r#"1.csv: column "x" holds dates with no zone, but numbers"#),
        (b"", "1.csv: there is no table in it"),
        (&good.as_bytes()[..good.len() - 14], "1.csv seems cut short"),
        (&good.as_bytes()[..good.len() - 30], "1.csv seems cut short"),
        (&zipped[..zipped.len() / 2], "cannot read 1.csv: the gzip data is damaged or cut short"),
    ];
    for (bad, wanted) in cases {
        let folder = Folder::of([good.as_bytes(), bad, good.as_bytes()]);
        for table in [folder.whole(), folder.spilled()] {
            let message = folder.refusal(fit(DECAY, &table).sigma("s").run());
            assert!(message.starts_with(wanted), "{message}");
        }
    }
}

#[test]
fn a_file_that_changes_is_named() {
    for when in [0, 1, 2] {
        let folder = Folder::of([csv(&decay(9000)), csv(&decay(9000))]);
        let first = folder.file(0);
        let table = folder.observed(move |sweep| {
            if sweep.pass == when {
                std::fs::File::options()
                    .append(true)
                    .open(&first)
                    .unwrap()
                    .write_all(b"1,2,3\n")
                    .unwrap();
            }
            ControlFlow::Continue(())
        });
        let message = folder.refusal(fit(DECAY, &table).run());
        assert!(message.starts_with("0.csv changed while it was in use"), "{message}");
    }
}

#[test]
fn a_partition_that_changes_is_named() {
    #[derive(Debug)]
    struct Shifting([Partitions; 2], AtomicUsize);
    impl Cluster for Shifting {
        fn reduce(&self, task: &Task) -> Result<Partial> {
            self.0[usize::from(self.1.fetch_add(1, Relaxed) > 1)].reduce(task)
        }
    }
    let mut all = decay(40_000);
    let versions = [0.0, 1e-9].map(|change| {
        all[25_000][1] += change;
        Partitions(all.chunks(10_000).map(in_memory).collect())
    });
    let table =
        Table::on_cluster(vec!["x".into(), "y".into()], Arc::new(Shifting(versions, 0.into())));
    let message = fit(DECAY, &table).run().unwrap_err().to_string();
    assert!(message.starts_with("partition 2 changed between passes"), "{message}");
}

#[test]
fn an_interrupted_pass_gives_no_answer() {
    let folder = Folder::of([csv(&decay(9000))]);
    for when in [1, 2] {
        let table = || {
            folder.observed(move |sweep| {
                if sweep.pass < when { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })
        };
        let Err(Error::NoAnswer(report)) = fit(DECAY, &table()).run() else { panic!() };
        assert!(
            matches!(*report, Report::Fit(fit) if fit.status == Status::Interrupted && (fit.params["k"] - 0.7).abs() < 0.05)
        );
        let Err(Error::NoAnswer(report)) = minimize("sum((y - m)^4)").data(&table()).run() else {
            panic!()
        };
        assert!(
            matches!(*report, Report::Minimum(run) if run.status == Status::Interrupted && run.value > 0.0)
        );
    }
}

#[test]
fn what_cannot_work_at_this_scale_is_refused_by_name() {
    let folder = Folder::of([csv(&decay(9000))]);
    let (table, loss) = (folder.spilled(), "sum((y - m)^2)");
    let refusals = [
        (folder.refusal(fit(DECAY, &table).by("s").run()), "`by`"),
        (folder.refusal(fit(DECAY, &table).method(Method::Adam).run()), "`adam`"),
        (folder.refusal(fit(DECAY, &table).trace().run()), "`trace`"),
        (folder.refusal(fit("y ~ a + b*(x - mean(x))", &table).run()), "`mean(x)`"),
        (
            folder.refusal(minimize(loss).data(&table).method(Method::Adam).batch(9).run()),
            "`batch`",
        ),
        (folder.refusal(minimize(loss).data(&table).global().run()), "`global`"),
        (folder.refusal(minimize(loss).data(&on_cluster(&[&decay(40_000)])).run()), "`minimize`"),
        (folder.refusal(fit("y ~ a[s]*x", &table).run()), "indexed"),
        (folder.refusal(table.all_rows(&[0, 1])), "`memory`"),
    ];
    for (message, name) in refusals {
        assert!(message.contains(name), "{message}");
    }
}

#[test]
fn minimize_past_memory_agrees_with_memory() {
    let all = decay(12_000);
    let (folder, whole) = (Folder::of([csv(&all[..5000]), csv(&all[5000..])]), in_memory(&all));
    let table = folder.spilled();
    let normal = "-sum(log(w) + (y - a*exp(-k*x) - c)^2/(2w^2)) - 50(k - 0.5)^2";
    let run = |table| {
        let job = maximize(normal).start("a", 2.0).start("k", 1.0).start("c", 1.0).start("w", 1.0);
        job.data(table).errors().run().unwrap()
    };
    let (got, wanted) = (run(&table), run(&whole));
    assert_close(got.point.values(), wanted.point.values(), 1e-8);
    assert_close(&[got.value], &[wanted.value], 1e-10);
    assert!(passes(&got.notes) <= 6 && got.data == wanted.data, "{got}");
    assert_close(got.errors.unwrap().stderr.values(), wanted.errors.unwrap().stderr.values(), 1e-8);

    // A sum within a sum, a kink, a bound, and steps that are counted.
    let losses =
        ["mean((y - mean(y) - b*(x - mean(x)))^2)", "sum(abs(y - b*x))", "sum((y - 9b)^2)"];
    for (loss, method) in
        losses.into_iter().map(|loss| (loss, Method::Auto)).chain([(losses[0], Method::Gd)])
    {
        let run = |table| {
            let job = minimize(loss).data(table).start("b", 1.0).method(method);
            let job = if loss.contains('9') { job.bounds("b", 0.5, 2.0) } else { job };
            if method == Method::Gd { job.iterations(5).run() } else { job.run() }.unwrap()
        };
        let (got, wanted) = (run(&table), run(&whole));
        assert_close(&[got.point["b"], got.value], &[wanted.point["b"], wanted.value], 1e-8);
    }
}
