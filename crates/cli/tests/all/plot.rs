use std::collections::BTreeSet;
use std::fs;

use crate::{root, run};

#[test]
fn every_verb_draws_in_the_terminal() {
    for (line, legend) in [
        ("diff x^2 --at x=1", "tangent, slope 2"),
        ("minimize x^2+y^2 --method gd,newton --rate 0.1", "■ newton"),
        ("maximize '1 - x^2' --global --bounds x=-1:2", "▲ maximum (1)"),
        ("extrema 'x^3 - 3x'", "▼ minimum (1)"),
        ("compare 'y ~ a*exp(-t/tau)' 'y ~ a + b*t' examples/decay.csv", "ΔAICc 0.0"),
        ("fit 'rate ~ Vm[state]*conc/(K + conc)' examples/enzyme.csv", "░ 95% prediction"),
        ("fit 'degrees ~ a + b*minutes' docs/tea.csv --log-y", "• data"),
    ] {
        let (code, out, err) = run(&format!("downslope {line} --plot -"));
        assert!(code == 0 && out.contains(legend) && !out.contains('\u{1b}'), "{line}: {out}{err}");
    }
}

#[test]
fn bad_plot_flags_are_refused_before_the_work() {
    for (flags, cause) in [
        ("--plot a.jpg", ".svg, .png, .gif or .html"),
        ("--plot - --json", "name of a file"),
        ("--plot - --x-range 2:1", "must rise"),
        ("--plot - --log-x --x-range -1:1", "above zero"),
        ("--log-y", "--plot"),
        ("--method gd,adam", "one method"),
    ] {
        let (code, out, err) = run(&format!("downslope fit 'y ~ a*x' missing.csv {flags}"));
        assert!(code == 2 && out.is_empty() && err.contains(cause), "{flags}: {err}");
    }
}

#[test]
fn a_failed_run_is_drawn_but_replaces_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.svg");
    let plot = |job: &str| run(&format!("downslope minimize {job} --plot '{}'", path.display())).0;
    assert_eq!(plot("x^2 --method gd --rate 1.1"), 1);
    let first = fs::read_to_string(&path).unwrap();
    assert!(first.contains("diverged"));
    assert_eq!((plot("x^2 --method gd --rate 2"), plot("x^")), (1, 2));
    assert_eq!(fs::read_to_string(&path).unwrap(), first);
    assert_eq!(plot("x^2"), 0);
    assert!(fs::read_to_string(&path).unwrap().contains("converged"));
}

#[test]
fn a_table_past_memory_is_drawn_from_a_sample() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("long.csv");
    let rows = (0..1_500_000).map(|k| format!("{},{}\n", k % 1000, k % 1000 + k % 7));
    fs::write(&path, "x,y\n".to_owned() + &rows.collect::<String>()).unwrap();
    let (code, out, err) =
        run(&format!("downslope fit 'y ~ a + b*x' '{}' --memory 16M --plot -", path.display()));
    assert!(
        code == 0 && out.contains("An even sample: ") && out.contains(" of 1500000 rows"),
        "{out}{err}"
    );
}

#[test]
fn a_race_reports_every_run_and_fails_if_one_does() {
    let (code, out, _) = run("downslope minimize x^2 --method gd,newton --rate 1.1 --json");
    let runs = &serde_json::from_str::<serde_json::Value>(&out).unwrap()["runs"];
    assert_eq!((code, runs[0]["status"].as_str()), (1, Some("diverged")));
    assert_eq!(runs[1]["status"], "converged");
    assert_eq!(runs[0]["start"], runs[1]["start"]);
    assert_eq!(run("downslope minimize x^2 --method lbfgs,newton --rate 0.1").0, 2);
}

#[test]
fn the_script_draws_every_picture_of_the_docs() {
    let folder = tempfile::tempdir().unwrap();
    let (code, _, err) = run(&format!("sh docs/pictures/make.sh '{}'", folder.path().display()));
    assert_eq!((code, &*err), (0, ""));
    let pages = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let text: String = pages.filter_map(|page| fs::read_to_string(page).ok()).collect();
    let links = text.lines().filter(|line| line.starts_with("!["));
    let names: BTreeSet<_> =
        links.filter_map(|line| line.strip_suffix(')')?.rsplit('(').next()).collect();
    assert_eq!(names.len(), fs::read_dir(folder.path().join("pictures")).unwrap().count());
    for name in names {
        assert!(root().join("docs").join(name).exists(), "{name}");
        assert!(fs::metadata(folder.path().join(name)).unwrap().len() < 500_000, "{name}");
    }
}
