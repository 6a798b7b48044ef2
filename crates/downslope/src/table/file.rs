//! A table in a file of any format.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::cell::Holds;
use super::content::{Content, Format};
use super::places::Places;
use super::text::{Precedent, Text};
use super::{Labels, Reading};
use crate::error::{Error, Result, refuse};

/// What every format's reader gives: the next few rows, with NaN for a missing value.
pub struct Batch {
    pub columns: Vec<(Vec<f64>, Holds)>,
    pub groups: Option<Labels>,
    pub len: usize,
    /// The rows' numbers, counted from `base`.
    pub places: Places,
    pub base: usize,
    /// The share of the file that has now been read.
    pub done: f64,
}

pub type Sink<'s> = &'s mut (dyn FnMut(Batch) -> Result<()> + Send);

#[derive(Debug)]
pub struct File {
    /// What messages call the file.
    pub name: String,
    pub notes: Vec<String>,
    pub stamp: Option<Stamp>,
    reader: Reader,
}

#[derive(Debug)]
enum Reader {
    Text(Text),
    #[cfg(feature = "parquet")]
    Parquet(super::parquet::Parquet),
}

/// The size of a file and the time of its last change, as they were when it was opened.
#[derive(Clone, Debug, PartialEq)]
pub struct Stamp(PathBuf, u64, Option<SystemTime>);

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        let facts = path.metadata().ok().filter(|facts| facts.is_file())?;
        Some(Self(path.into(), facts.len(), facts.modified().ok()))
    }

    pub fn check(&self) -> Result<()> {
        if Self::of(&self.0).is_some_and(|now| now != *self) {
            refuse!(
                "{} changed while it was in use; try again once it is complete",
                self.0.display()
            );
        }
        Ok(())
    }
}

pub fn unreadable(name: impl std::fmt::Display, error: io::Error) -> Error {
    Error::Input(format!("cannot read {name}: {error}"))
}

fn in_file(name: &str, error: Error) -> Error {
    Error::Input(format!("{name}: {error}"))
}

/// The libraries that read binary formats panic on some damaged files.
#[cfg(any(feature = "xlsx", feature = "parquet"))]
fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(read));
    outcome.unwrap_or_else(|_| refuse!("the file is damaged"))
}

impl File {
    pub fn open(path: &Path, reading: &Reading) -> Result<Self> {
        let (stamp, content) = (Stamp::of(path), Content::open(path, reading.memory));
        Ok(Self { stamp, ..Self::new(path.display().to_string(), content, reading)? })
    }

    pub fn stream(reader: impl Read, name: &str, reading: &Reading) -> Result<Self> {
        Self::new(name.into(), Content::copy(reader, reading.memory), reading)
    }

    fn new(name: String, content: io::Result<Content>, reading: &Reading) -> Result<Self> {
        let unpacked = content.and_then(|content| content.unpacked(reading.memory));
        let (content, format) = unpacked.map_err(|error| unreadable(&name, error))?;
        let (reader, notes) =
            Reader::new(content, format, reading).map_err(|e| in_file(&name, e))?;
        let mut file = Self { name, reader, notes, stamp: None };
        file.notes.extend(file.text().map(Text::notes).unwrap_or_default());
        Ok(file)
    }

    pub fn names(&self) -> &[String] {
        match &self.reader {
            Reader::Text(text) => text.names(),
            #[cfg(feature = "parquet")]
            Reader::Parquet(parquet) => parquet.names(),
        }
    }

    pub fn text(&self) -> Option<&Text> {
        match &self.reader {
            Reader::Text(text) => Some(text),
            #[cfg(feature = "parquet")]
            Reader::Parquet(_) => None,
        }
    }

    /// Hands `sink` all the rows, in order.
    pub fn read(
        &self,
        used: &[usize],
        by: Option<usize>,
        precedent: Precedent,
        sink: Sink,
    ) -> Result<()> {
        let outcome = match &self.reader {
            Reader::Text(text) => text.read(used, by, precedent, sink),
            #[cfg(feature = "parquet")]
            Reader::Parquet(parquet) => guarded(|| parquet.read(used, by, sink)),
        };
        // A change explains any other fault.
        self.stamp.iter().try_for_each(Stamp::check)?;
        outcome.map_err(|error| in_file(&self.name, error))
    }
}

impl Reader {
    fn new(content: Content, format: Format, reading: &Reading) -> Result<(Self, Vec<String>)> {
        let sheet = reading.sheet.as_deref();
        if let Some(sheet) = sheet.filter(|_| format != Format::Workbook) {
            refuse!("this is not a workbook, so it has no sheet {sheet:?}");
        }
        match format {
            Format::Text => {
                Ok((Self::Text(Text::open(content, None, reading.memory)?), Vec::new()))
            }
            Format::Gzip => refuse!("it is compressed twice; unpack it first"),
            #[cfg(feature = "xlsx")]
            Format::Workbook => guarded(|| super::workbook::open(&content, sheet))
                .map(|(text, notes)| (Self::Text(text), notes)),
            #[cfg(not(feature = "xlsx"))]
            Format::Workbook => refuse!("reading a workbook needs the `xlsx` feature"),
            #[cfg(feature = "parquet")]
            Format::Parquet => {
                Ok((Self::Parquet(guarded(|| super::parquet::Parquet::open(content))?), Vec::new()))
            }
            #[cfg(not(feature = "parquet"))]
            Format::Parquet => refuse!("reading Parquet needs the `parquet` feature"),
        }
    }
}
