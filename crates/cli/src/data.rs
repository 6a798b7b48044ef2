//! Opens the table that the arguments name.

use std::path::{Path, PathBuf};

use clap::Args;
use downslope::table::{self, Memory};
use downslope::{Error, Result, Table};

use crate::watch::observer;

#[derive(Args, Default)]
pub struct Reading {
    /// The sheet of a workbook to read
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The most memory for the data, such as 256M or 4G; the rest goes to a temporary file
    /// [default: three quarters of what is free]
    #[arg(long, value_name = "SIZE")]
    pub memory: Option<Memory>,
}

impl Reading {
    pub fn open(&self, paths: &[PathBuf]) -> Result<Table<'static>> {
        let (sheet, memory) = (self.sheet.clone(), self.memory.unwrap_or_default());
        read(paths, table::Reading { sheet, memory, observer: Some(observer()) })
    }
}

pub fn open(path: &Path, sheet: Option<&str>) -> Result<Table<'static>> {
    read(&[path.into()], table::Reading { sheet: sheet.map(String::from), ..Default::default() })
}

fn read(paths: &[PathBuf], reading: table::Reading) -> Result<Table<'static>> {
    let refusal = |message: &str| Err(Error::Input(message.into()));
    match paths.iter().any(|path| path == Path::new("-")) {
        false => reading.open(paths),
        true if paths.len() > 1 => refusal("standard input cannot be one of several files"),
        true if reading.sheet.is_some() => refusal("--sheet needs the workbook's file name"),
        true => reading.stream(std::io::stdin().lock(), "standard input"),
    }
}
