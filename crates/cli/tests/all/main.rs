//! The command as a user runs it.

mod command;
mod large;
mod manual;
mod plot;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A shell at the repository's root, with the command on its path.
fn shell(line: &str) -> Command {
    let folder = Path::new(env!("CARGO_BIN_EXE_downslope")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(root()).env("PATH", path);
    command
}

/// The exit code, standard output and standard error.
fn run(line: &str) -> (i32, String, String) {
    let Output { status, stdout, stderr } = shell(line).output().unwrap();
    (status.code().unwrap(), String::from_utf8(stdout).unwrap(), String::from_utf8(stderr).unwrap())
}
