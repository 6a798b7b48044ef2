//! Exit codes, streams, flags and signals.

use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::{run, shell};

fn report(line: &str, code: i32) -> Value {
    let (got, out, err) = run(&format!("{line} --json"));
    assert_eq!((got, err.as_str()), (code, ""), "{line}");
    serde_json::from_str(&out).unwrap()
}

#[test]
fn data_come_from_a_file_or_from_standard_input() {
    let from_file = report("downslope fit 'y ~ a*exp(-t/tau) + c' examples/decay.csv", 0);
    assert_eq!(
        report("tr , ';' < examples/decay.csv | downslope fit 'y ~ a*exp(-t/tau) + c' -", 0),
        from_file
    );
    assert_eq!(
        (&from_file["status"], &from_file["rows"], &from_file["dof"]),
        (&json!("converged"), &json!(25), &json!(22))
    );
}

#[test]
fn a_formula_may_start_with_a_minus_or_come_from_a_file() {
    assert_eq!(report("downslope diff -x^2 --at x=-3", 0)["gradient"], json!({"x": 6.0}));
    assert_eq!(report("downslope diff -h^2 --at h=1", 0)["gradient"], json!({"h": -2.0}));
    assert_eq!(
        report("downslope maximize '-(x - 2)^2' --start x=-1", 0)["point"],
        json!({"x": 2.0})
    );
    assert_eq!(
        report("printf 'u = 2x\\nu^2\\n' | downslope diff @/dev/stdin", 0)["derivatives"],
        json!({"x": "8x"})
    );
}

#[test]
fn values_may_be_indexed_computed_and_repeated() {
    let found = report(
        "downslope minimize 'w[1,2]^2 + (x - 9)^2 + y' --fix 'w[1, 2]=1/2' --bounds x=:2pi --bounds y=-1:",
        0,
    );
    assert_eq!(found["point"], json!({"w[1,2]": 0.5, "x": std::f64::consts::TAU, "y": -1.0}));
}

#[test]
fn no_answer_exits_with_1_and_still_reports() {
    assert_eq!(report("downslope minimize 'x^3' --start x=-1", 1)["status"], "unbounded");
    let groups = report(
        "printf 'g,x,y\\na,1,2\\na,2,4\\nb,1,1\\n' | downslope fit 'y ~ m*x + c' - --by g",
        1,
    );
    assert_eq!(
        (&groups["groups"][0]["status"], &groups["groups"][1]["params"]["m"]),
        (&json!("converged"), &Value::Null)
    );
}

#[test]
fn bad_input_exits_with_2_and_names_the_cause() {
    for (arguments, words) in [
        ("diff 'epx(x)'", "did you mean `exp`?"),
        ("fit 'y ~ a*t' nowhere.csv", "nowhere.csv"),
        ("fit 'y ~ a*time' examples/decay.csv", "the columns are t, y, sd"),
        ("minimize x^2 --start x=1,5", "with a point for decimals"),
        ("minimize x^2 --bounds x=1", "low:high"),
        ("minimize x^2 --method gd --rate -1", "must be a positive number"),
    ] {
        let (code, out, err) = run(&format!("downslope {arguments}"));
        assert!(code == 2 && out.is_empty() && err.contains(words), "{arguments}: {err}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (_, out, err) = run(
        "downslope minimize x^4 --start x=1 --method gd --iterations 20000 --trace | head -n 1",
    );
    assert_eq!((out.as_str(), err.as_str()), ("Variables: x\n", ""));
}

#[test]
fn ctrl_c_reports_the_best_point_so_far() {
    let line = "exec downslope minimize x^2 --start x=1 --method gd --rate 1e-12 --iterations 1000000000000 --json";
    let child = shell(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    std::thread::sleep(Duration::from_secs(1));
    assert_eq!(run(&format!("kill -INT {}", child.id())).0, 0);
    let output = child.wait_with_output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &report["status"]), (Some(1), &json!("interrupted")));
    assert!(report["value"].as_f64().unwrap() < 1.0);
    assert!(output.stderr.is_empty(), "a progress bar is for terminals only");
}

#[test]
fn each_shell_gets_completions() {
    for name in ["bash", "zsh", "fish", "powershell"] {
        assert!(run(&format!("downslope completions {name}")).1.contains("step-tolerance"));
    }
}
