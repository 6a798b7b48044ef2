//! Several files, and the limit on memory.

use tempfile::TempDir;

use crate::run;

/// Runs `line` beside two files of 20,000 rows on the line y = 2x + 1, and an empty folder `spill`.
fn among_files(line: &str) -> (i32, String, String) {
    let folder = TempDir::new().unwrap();
    for (name, first) in [("a.csv", 0), ("b.csv", 20_000)] {
        let row = |x: i32| format!("{x},{}\n", 2 * x + 1 + [1, -1, -1, 1][x as usize % 4]);
        let rows: String = (first..first + 20_000).map(row).collect();
        std::fs::write(folder.path().join(name), format!("x,y\n{rows}")).unwrap();
    }
    let spill = folder.path().join("spill");
    std::fs::create_dir(&spill).unwrap();
    let outcome =
        run(&format!("cd '{}' && export TMPDIR=spill && {line}", folder.path().display()));
    assert_eq!(spill.read_dir().unwrap().count(), 0, "a temporary file was left");
    outcome
}

#[test]
fn files_patterns_and_a_pipe_give_one_fit() {
    for line in [
        "downslope fit 'y ~ a*x + b' a.csv b.csv",
        "downslope fit 'y ~ a*x + b' '*.csv' --memory 100K",
        "(cat a.csv; tail -n +2 b.csv) | downslope fit 'y ~ a*x + b' - --memory 100K",
    ] {
        let (code, json, errors) = among_files(&format!("{line} --json"));
        assert_eq!((code, errors.as_str()), (0, ""));
        let fit: serde_json::Value = serde_json::from_str(&json).unwrap();
        let near = |value: &serde_json::Value, wanted: f64| {
            (value.as_f64().unwrap() / wanted - 1.0).abs() < 1e-9
        };
        assert!(near(&fit["params"]["b"], 1.0) && near(&fit["rss"], 40_000.0), "{json}");
        assert_eq!(
            (&fit["rows"], json.contains("sample")),
            (&40_000.into(), line.contains("memory"))
        );
    }
}

#[test]
fn a_sample_is_drawn_in_a_plot() {
    let (code, picture, errors) = among_files(
        "downslope fit 'y ~ a*x + b' *.csv --memory 100K --plot fit.svg >/dev/null && cat fit.svg",
    );
    assert!(code == 0 && picture.contains("<svg"), "{errors}");
}

#[test]
fn faults_are_named() {
    let fit = "downslope fit 'y ~ a*x + b'";
    for (line, wanted) in [
        // A limit on the size of files fails a write just as a full disk does.
        (
            format!("trap '' XFSZ; ulimit -f 100; {fit} *.csv --memory 100K"),
            "spill cannot be written",
        ),
        (format!("TMPDIR=nowhere {fit} *.csv --memory 100K"), "nowhere cannot be written"),
        (format!("{fit} a.csv --memory plenty"), "a size such as 256M"),
        (format!("{fit} a.csv c.csv"), "cannot read c.csv"),
        (format!("{fit} '*.tsv'"), "no file matches *.tsv"),
        (format!("{fit} a.csv - </dev/null"), "standard input cannot be one of several"),
    ] {
        let (code, report, errors) = among_files(&line);
        assert!(code == 2 && report.is_empty() && errors.contains(wanted), "{line}: {errors}");
    }
}
