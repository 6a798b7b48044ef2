//! Tables of data, from files or from memory.

mod labels;
mod rows;
mod text;

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

pub use labels::Labels;
pub use rows::Rows;

use crate::error::{Error, Result, refuse};

/// Named columns of data. Only the columns that a formula uses are ever read as numbers.
#[derive(Debug, Default)]
pub struct Table<'a> {
    /// The names of the file's columns, and then of those in memory.
    names: Vec<String>,
    file: Option<text::Text>,
    columns: Vec<Column<'a>>,
}

#[derive(Debug)]
enum Column<'a> {
    Numbers(Cow<'a, [f64]>),
    Labels(Labels),
}

impl<'a> Table<'a> {
    /// A table with no columns yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column of numbers, in which NaN marks a missing value. A slice is not copied.
    pub fn column(self, name: impl Into<String>, values: impl Into<Cow<'a, [f64]>>) -> Self {
        self.with(name.into(), Column::Numbers(values.into()))
    }

    /// Adds a column by which rows can be grouped.
    pub fn labels(self, name: impl Into<String>, labels: Labels) -> Self {
        self.with(name.into(), Column::Labels(labels))
    }

    fn with(mut self, name: String, column: Column<'a>) -> Self {
        self.names.push(name);
        self.columns.push(column);
        self
    }

    /// Opens a file, whose format is known from its content.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let file = std::fs::File::open(path)
            .map_err(|error| Error::Input(format!("cannot read {name}: {error}")))?;
        Self::from_reader(file, &name)
    }

    /// Opens one sheet of a workbook.
    pub fn open_sheet(path: impl AsRef<Path>, sheet: &str) -> Result<Self> {
        refuse!("{} is not a workbook, so it has no sheet {sheet:?}", path.as_ref().display())
    }

    /// Reads standard input or pasted text. Messages call it `name`.
    pub fn from_reader(mut reader: impl Read, name: &str) -> Result<Self> {
        let mut content = String::new();
        reader
            .read_to_string(&mut content)
            .map_err(|error| Error::Input(format!("cannot read {name}: {error}")))?;
        let (names, file) = text::Text::new(content);
        Ok(Self { names, file: Some(file), columns: Vec::new() })
    }

    /// The columns' names. Without a header they are `$1`, `$2` and so on.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The `used` columns as numbers, grouped by the column `by`, without the rows in which
    /// one of them is missing.
    pub fn rows(&self, used: &[usize], by: Option<usize>) -> Result<Rows<'_>> {
        let mut rows = self.gather(used, by)?;
        let unlabelled = |groups: &Labels| groups.of_row.contains(&Labels::MISSING);
        if rows.has_gaps(|index| &self.names[used[index]])?
            || rows.groups.as_ref().is_some_and(unlabelled)
        {
            rows.drop_gaps();
        }
        Ok(rows)
    }

    /// The `used` columns of every row, with NaN for a missing value.
    pub fn all_rows(&self, used: &[usize]) -> Result<Rows<'_>> {
        let rows = self.gather(used, None)?;
        rows.has_gaps(|index| &self.names[used[index]])?;
        Ok(rows)
    }

    fn gather(&self, used: &[usize], by: Option<usize>) -> Result<Rows<'_>> {
        if let Some(file) = &self.file {
            return file.read(used, by);
        }
        let len = |column: &Column| match column {
            Column::Numbers(values) => values.len(),
            Column::Labels(labels) => labels.of_row.len(),
        };
        let mut rows = Rows { len: self.columns.first().map_or(0, len), ..Rows::default() };
        for &index in used.iter().chain(&by) {
            let (name, found) = (&self.names[index], len(&self.columns[index]));
            if found != rows.len {
                refuse!(
                    "column {name:?} has {found} rows, but {:?} has {}",
                    self.names[0],
                    rows.len
                );
            }
        }
        for &index in used {
            match &self.columns[index] {
                Column::Numbers(values) => rows.columns.push(Cow::Borrowed(values)),
                Column::Labels(_) => {
                    refuse!("column {:?} holds labels, not numbers", self.names[index])
                }
            }
        }
        rows.groups = by.map(|index| match &self.columns[index] {
            Column::Numbers(values) => Labels::from(&**values),
            Column::Labels(labels) => labels.clone(),
        });
        Ok(rows)
    }
}
