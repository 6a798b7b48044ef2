//! How files are to be read.

use std::fmt;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::File;
use super::files::Files;
use super::{Memory, Table};
use crate::error::{Result, refuse};

/// How far one sweep through a table's rows has come.
#[derive(Clone, Copy, Debug)]
pub struct Sweep {
    /// 0 while the files are read. The passes over a table too large for memory count from 1.
    pub pass: usize,
    /// From 0 to 1.
    pub done: f64,
}

/// Called often, and from any thread. `Break` interrupts the job.
pub type Observer = Arc<dyn Fn(Sweep) -> ControlFlow<()> + Send + Sync>;

/// The options for opening a [`Table`].
#[derive(Clone, Default)]
pub struct Reading {
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// Rows that would need more than this go to a temporary file.
    pub memory: Memory,
    pub observer: Option<Observer>,
}

impl fmt::Debug for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Reading");
        fields.field("sheet", &self.sheet).field("memory", &self.memory).finish_non_exhaustive()
    }
}

impl Reading {
    /// Opens files with the same columns as one table. A path may be a pattern, as `runs/*.csv` is.
    pub fn open(self, paths: &[impl AsRef<Path>]) -> Result<Table<'static>> {
        let mut all = Vec::new();
        for path in paths {
            all.extend(matches(path.as_ref())?);
        }
        if all.is_empty() {
            refuse!("the list of data files is empty");
        }
        let first = File::open(&all.remove(0), &self)?;
        Ok(Table::of_files(Files::new(first, all, self)?))
    }

    /// Reads standard input or pasted text, in any format. Messages call it `name`.
    pub fn stream(self, reader: impl Read, name: &str) -> Result<Table<'static>> {
        let file = File::stream(reader, name, &self)?;
        Ok(Table::of_files(Files::new(file, Vec::new(), self)?))
    }
}

/// The files that a path means, in order of their names. A file's own name outranks a pattern.
fn matches(path: &Path) -> Result<Vec<PathBuf>> {
    let pattern = path.to_str().filter(|text| text.contains(['*', '?', '[']) && !path.exists());
    let Some(pattern) = pattern else { return Ok(vec![path.into()]) };
    // As in a shell, `*` passes over hidden files, such as the checksums that Spark leaves.
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let found = match glob::glob_with(pattern, options) {
        Ok(found) => found.collect::<std::result::Result<Vec<_>, _>>(),
        Err(error) => refuse!("{pattern} is neither a file nor a pattern: {}", error.msg),
    };
    match found {
        Ok(found) if found.is_empty() => refuse!("no file matches {pattern}"),
        Ok(found) => Ok(found),
        Err(error) => refuse!("cannot read {}: {}", error.path().display(), error.error()),
    }
}
