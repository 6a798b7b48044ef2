//! Opens the table that the arguments name.

use std::path::{Path, PathBuf};

use clap::Args;
use downslope::{Error, Result, Table};

#[derive(Args, Default)]
pub struct Reading {
    /// The sheet of a workbook to read
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

impl Reading {
    pub fn open(&self, paths: &[PathBuf]) -> Result<Table<'static>> {
        match paths {
            [path] => open(path, self.sheet.as_deref()),
            _ => Err(Error::Input("give one data file".into())),
        }
    }
}

pub fn open(path: &Path, sheet: Option<&str>) -> Result<Table<'static>> {
    match (path == Path::new("-"), sheet) {
        (true, None) => Table::from_reader(std::io::stdin().lock(), "standard input"),
        (true, Some(_)) => Err(Error::Input("--sheet needs the workbook's file name".into())),
        (false, None) => Table::open(path),
        (false, Some(sheet)) => Table::open_sheet(path, sheet),
    }
}
