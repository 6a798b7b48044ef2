//! A table in a file of any format.

use std::io;

use super::cell::Holds;
use super::content::{Content, Format};
use super::rows::{Places, Rows};
use super::text::Text;
use super::{Labels, TimeScale};
use crate::error::{Error, Result, refuse};

/// What every format's reader gives: all the rows, with NaN for a missing value.
pub struct Parsed {
    pub columns: Vec<(Vec<f64>, Holds)>,
    pub groups: Option<Labels>,
    pub len: usize,
    pub places: Places,
    pub notes: Vec<String>,
}

#[derive(Debug)]
pub struct File {
    /// What messages call the file.
    name: String,
    reader: Reader,
    notes: Vec<String>,
}

#[derive(Debug)]
enum Reader {
    Text(Text),
    #[cfg(feature = "parquet")]
    Parquet(super::parquet::Parquet),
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
    pub fn new(
        name: String,
        opened: io::Result<(Content, Format)>,
        sheet: Option<&str>,
    ) -> Result<Self> {
        let (content, format) = match opened {
            Ok(opened) => opened,
            Err(error) => refuse!("cannot read {name}: {error}"),
        };
        let (reader, notes) = Reader::new(content, format, sheet).map_err(|e| in_file(&name, e))?;
        Ok(Self { name, reader, notes })
    }

    pub fn names(&self) -> &[String] {
        match &self.reader {
            Reader::Text(text) => text.names(),
            #[cfg(feature = "parquet")]
            Reader::Parquet(parquet) => parquet.names(),
        }
    }

    /// Dates go on the `earlier` scales if those are given.
    pub fn read(
        &self,
        used: &[usize],
        by: Option<usize>,
        earlier: Option<&[TimeScale]>,
    ) -> Result<Rows<'static>> {
        let parsed = match &self.reader {
            Reader::Text(text) => text.read(used, by),
            #[cfg(feature = "parquet")]
            Reader::Parquet(parquet) => guarded(|| parquet.read(used, by)),
        };
        let Parsed { columns, groups, len, places, notes } =
            parsed.map_err(|e| in_file(&self.name, e))?;
        let notes = self.notes.iter().cloned().chain(notes).collect();
        let mut rows = Rows { groups, len, places, notes, ..Rows::default() };
        for ((mut values, holds), &index) in columns.into_iter().zip(used) {
            if let Holds::Moments(start) = holds {
                rows.add_scale(TimeScale::apply(
                    &self.names()[index],
                    &mut values,
                    start,
                    earlier,
                )?);
            }
            rows.columns.push(values.into());
        }
        Ok(rows)
    }
}

impl Reader {
    fn new(content: Content, format: Format, sheet: Option<&str>) -> Result<(Self, Vec<String>)> {
        if let Some(sheet) = sheet.filter(|_| format != Format::Workbook) {
            refuse!("this is not a workbook, so it has no sheet {sheet:?}");
        }
        match (format, content) {
            (Format::Text, content) => Ok((Self::Text(Text::open(content, None)?), Vec::new())),
            #[cfg(feature = "xlsx")]
            (Format::Workbook, Content::Memory(bytes)) => {
                guarded(|| super::workbook::open(&bytes, sheet))
                    .map(|(text, notes)| (Self::Text(text), notes))
            }
            #[cfg(feature = "parquet")]
            (Format::Parquet, Content::Memory(bytes)) => {
                Ok((Self::Parquet(guarded(|| super::parquet::Parquet::open(bytes))?), Vec::new()))
            }
            (Format::Gzip, _) => refuse!("it is compressed twice; unpack it first"),
            (Format::Workbook, _) => refuse!("reading a workbook needs the `xlsx` feature"),
            (Format::Parquet, _) => refuse!("reading Parquet needs the `parquet` feature"),
        }
    }
}
