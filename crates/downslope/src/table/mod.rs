//! Tables of data, from files or from memory.
//!
//! `content` gets a file's bytes and `file` picks their reader: `text`, `workbook` or `parquet`.
//! `cell` knows what a cell's text means. Every source ends as [`Rows`].

mod cell;
mod column;
mod content;
mod file;
mod labels;
#[cfg(feature = "parquet")]
mod parquet;
mod rows;
mod text;
mod time_scale;
#[cfg(feature = "xlsx")]
mod workbook;

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

pub use self::column::Column;
use self::content::Content;
use self::file::{File, Parsed};
pub use self::labels::Labels;
pub use self::rows::Rows;
pub use self::time_scale::TimeScale;
use crate::error::{Error, Result, refuse};

/// The longest line of a text table, counting the lines of a quoted cell as one.
pub const MAX_LINE_BYTES: usize = 4 << 20;

/// The most columns in a text table.
pub const MAX_COLUMNS: usize = 100_000;

/// Named columns of data. Only the columns that a formula uses are ever read as numbers.
#[derive(Debug, Default)]
pub struct Table<'a> {
    /// The names of the file's columns, and then of those in memory.
    names: Vec<String>,
    file: Option<Box<File>>,
    columns: Vec<Column<'a>>,
}

impl<'a> Table<'a> {
    /// A table with no columns yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a column of numbers, in which NaN marks a missing value. A slice is not copied.
    pub fn column(self, name: impl Into<String>, values: impl Into<Cow<'a, [f64]>>) -> Self {
        self.with(name, Column::Numbers(values.into()))
    }

    /// Adds a column by which rows can be grouped.
    pub fn labels(self, name: impl Into<String>, labels: Labels) -> Self {
        self.with(name, Column::Labels(labels))
    }

    /// Adds a column of any kind.
    pub fn with(mut self, name: impl Into<String>, column: Column<'a>) -> Self {
        self.names.push(name.into());
        self.columns.push(column);
        self
    }

    /// Opens a file, whose format is known from its content.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        File::new(path.display().to_string(), Content::open(path), None).map(Self::of_file)
    }

    /// Opens one sheet of a workbook.
    pub fn open_sheet(path: impl AsRef<Path>, sheet: &str) -> Result<Self> {
        let path = path.as_ref();
        File::new(path.display().to_string(), Content::open(path), Some(sheet)).map(Self::of_file)
    }

    /// Reads standard input or pasted text, in any format. Messages call it `name`.
    pub fn from_reader(reader: impl Read, name: &str) -> Result<Self> {
        File::new(name.to_owned(), Content::finish(Vec::new(), reader), None).map(Self::of_file)
    }

    fn of_file(file: File) -> Self {
        Self { names: file.names().to_vec(), file: Some(Box::new(file)), columns: Vec::new() }
    }

    /// The columns' names. Without a header they are `$1`, `$2` and so on.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The `used` columns as numbers, grouped by the column `by`, without the rows in which
    /// one of them is missing.
    pub fn rows(&self, used: &[usize], by: Option<usize>) -> Result<Rows<'_>> {
        let (mut rows, gaps) = self.gather(used, by, None)?;
        let unlabelled = |groups: &Labels| groups.of_row.contains(&Labels::MISSING);
        if gaps || rows.groups.as_ref().is_some_and(unlabelled) {
            rows.drop_gaps();
        }
        Ok(rows)
    }

    /// As [`Table::rows`], with the labels of several columns beside the rows.
    pub fn labelled_rows(&self, used: &[usize], by: &[usize]) -> Result<(Rows<'_>, Vec<Labels>)> {
        let (mut rows, _) = self.gather(used, by.first().copied(), None)?;
        let mut others: Vec<Labels> =
            by.iter().skip(1).map(|&column| self.all_labels(column)).collect::<Result<_>>()?;
        for (other, &column) in others.iter().zip(by.iter().skip(1)) {
            if other.of_row.len() != rows.len {
                let (name, found) = (&self.names[column], other.of_row.len());
                refuse!("column {name:?} has {found} rows, but the others have {}", rows.len);
            }
            let pairs =
                rows.groups.iter_mut().flat_map(|first| &mut first.of_row).zip(&other.of_row);
            pairs
                .filter(|pair| *pair.1 == Labels::MISSING)
                .for_each(|pair| *pair.0 = Labels::MISSING);
        }
        rows.drop_gaps();
        for other in &mut others {
            other.of_row = rows.originals().map(|row| other.of_row[row]).collect();
        }
        let labels = rows.groups.take().into_iter().chain(others).collect();
        Ok((rows, labels))
    }

    /// One column's label on every row.
    pub fn all_labels(&self, column: usize) -> Result<Labels> {
        Ok(self.gather(&[], Some(column), None)?.0.groups.unwrap_or_default())
    }

    /// The `used` columns of every row, with NaN for a missing value.
    pub fn all_rows(&self, used: &[usize]) -> Result<Rows<'_>> {
        Ok(self.gather(used, None, None)?.0)
    }

    /// As [`Table::all_rows`], with dates in the units and from the origins that columns of the
    /// same names had in another table's [`Rows::time_scales`]. Predictions need this.
    pub fn all_rows_on(&self, used: &[usize], scales: &[TimeScale]) -> Result<Rows<'_>> {
        Ok(self.gather(used, None, Some(scales))?.0)
    }

    /// Every row, and whether any lacks a number.
    fn gather(
        &self,
        used: &[usize],
        by: Option<usize>,
        scales: Option<&[TimeScale]>,
    ) -> Result<(Rows<'_>, bool)> {
        let in_file = self.names.len() - self.columns.len();
        let in_memory = |index: usize| index.checked_sub(in_file).map(|index| &self.columns[index]);
        used.iter().chain(&by).try_for_each(|&index| self.check_unique(index))?;
        // The first column in use sets the length, so that the others may hold anything.
        let first = used.first().copied().or(by).filter(|_| self.file.is_none()).unwrap_or(0);
        let unread = |index: &usize| matches!(in_memory(*index), Some(Column::Unread));
        if used.iter().chain(&by).any(unread) || first < self.names.len() && unread(&first) {
            let numbers = used.iter().copied().filter(unread).collect();
            let labels = by.or(used.is_empty().then_some(first)).filter(unread);
            return Err(Error::Unread { numbers, labels });
        }
        let mut rows = match &self.file {
            Some(file) => {
                let used: Vec<_> = used.iter().copied().filter(|&index| index < in_file).collect();
                file.read(&used, by.filter(|&index| index < in_file), scales)?
            }
            None => Rows { len: self.columns.get(first).map_or(0, Column::len), ..Rows::default() },
        };
        for &index in used.iter().chain(&by) {
            if let Some(found) = in_memory(index).map(Column::len).filter(|&len| len != rows.len) {
                let (name, first) = (&self.names[index], &self.names[first]);
                refuse!("column {name:?} has {found} rows, but {first:?} has {}", rows.len);
            }
        }
        for (slot, &index) in used.iter().enumerate() {
            if let Some(column) = in_memory(index) {
                let numbers = column.numbers(&self.names[index], scales, &mut rows)?;
                rows.columns.insert(slot, numbers);
            }
        }
        if let Some(column) = by.and_then(in_memory) {
            rows.groups = Some(column.labels());
        }
        let gaps = rows.has_gaps(|slot| &self.names[used[slot]])?;
        Ok((rows, gaps))
    }

    fn check_unique(&self, index: usize) -> Result<()> {
        let Some(name) = self.names.get(index) else {
            refuse!("there is no column ${} in a table of {}", index + 1, self.names.len());
        };
        let mut namesakes = self.names.iter().zip(1..).filter(|&(other, _)| other == name);
        if let (Some((_, one)), Some((_, other))) = (namesakes.next(), namesakes.next()) {
            refuse!("columns {one} and {other} are both called {name:?}; rename one of them");
        }
        Ok(())
    }
}
