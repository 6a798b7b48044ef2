//! Tables of data, from files or from memory.
//!
//! `content` gets a file's bytes and `file` picks their reader: `text`, `workbook` or `parquet`.
//! `cell` knows what a cell's text means. `files` sends the batches of one or more files to a
//! `collector`, which turns to `large` when memory runs short. Every source ends as [`Rows`].

mod cell;
mod collector;
mod column;
mod content;
mod file;
mod files;
mod labels;
pub(crate) mod large;
mod memory;
#[cfg(feature = "parquet")]
mod parquet;
mod places;
mod reading;
mod rows;
mod span;
mod text;
mod time_scale;
#[cfg(feature = "xlsx")]
mod workbook;

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

pub use self::column::Column;
use self::files::Files;
pub use self::labels::Labels;
use self::large::Store;
pub use self::memory::Memory;
pub use self::reading::{Observer, Reading, Sweep};
pub use self::rows::Rows;
pub use self::time_scale::TimeScale;
use crate::error::{Error, Result, refuse};
use crate::fit::large::{self as remote, Cluster};
use crate::report::text::list;

/// The longest line of a text table, counting the lines of a quoted cell as one.
pub const MAX_LINE_BYTES: usize = 4 << 20;

/// The most columns in a text table.
pub const MAX_COLUMNS: usize = 100_000;

/// Named columns of data. Only the columns that a formula uses are ever read as numbers.
#[derive(Debug, Default)]
pub struct Table<'a> {
    /// The names of the source's columns, and then of those in memory.
    names: Vec<String>,
    source: Option<Source>,
    columns: Vec<Column<'a>>,
    share: Option<Share<'a>>,
}

/// How a table in memory stands to a larger one that its rows were taken from.
#[derive(Clone, Copy, Debug)]
pub struct Share<'a> {
    /// The larger table's [`Rows::time_scales`].
    pub scales: &'a [TimeScale],
    /// The number that each row has there.
    pub rows: &'a [u64],
}

#[derive(Debug)]
enum Source {
    Files(Box<Files>),
    Cluster(Arc<dyn Cluster>),
}

/// What is asked of a table.
#[derive(Clone, Copy, Default)]
struct Wanted<'w> {
    used: &'w [usize],
    by: Option<usize>,
    /// Dates go on these, if they are given.
    scales: Option<&'w [TimeScale]>,
    /// Whether a sample will do, should the rows not fit in memory.
    may_sample: bool,
}

impl Wanted<'_> {
    /// What a refusal calls the job that needs every row.
    fn job(&self) -> &str {
        match (self.by, self.may_sample) {
            (Some(_), true) => "grouping with `by`",
            (Some(_), false) => "a parameter indexed by a column",
            (None, _) => "a value for every row",
        }
    }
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

    /// Opens a file, whose format is known from its content, or the files that match a pattern.
    /// [`Reading`] has more options.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Reading::default().open(&[path])
    }

    /// Opens one sheet of a workbook.
    pub fn open_sheet(path: impl AsRef<Path>, sheet: &str) -> Result<Self> {
        Reading { sheet: Some(sheet.into()), ..Reading::default() }.open(&[path])
    }

    /// Reads standard input or pasted text, in any format. Messages call it `name`.
    pub fn from_reader(reader: impl Read, name: &str) -> Result<Self> {
        Reading::default().stream(reader, name)
    }

    fn of_files(files: Files) -> Self {
        Self {
            names: files.names().to_vec(),
            source: Some(Source::Files(files.into())),
            ..Self::new()
        }
    }

    /// A table with these columns whose rows are in partitions that stay where they are.
    pub fn on_cluster(names: Vec<String>, cluster: Arc<dyn Cluster>) -> Self {
        Self { names, source: Some(Source::Cluster(cluster)), ..Self::new() }
    }

    /// Counts dates and numbers rows as a larger table does.
    pub fn as_share(self, share: Share<'a>) -> Self {
        Self { share: Some(share), ..self }
    }

    /// The columns' names. Without a header they are `$1`, `$2` and so on.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The `used` columns as numbers, grouped by the column `by`, without the rows in which
    /// one of them is missing. Rows that memory cannot hold come as [a sample](Rows::is_sample).
    pub fn rows(&self, used: &[usize], by: Option<usize>) -> Result<Rows<'_>> {
        self.complete_rows(Wanted { used, by, scales: None, may_sample: true })
    }

    /// As [`Table::all_rows_on`], without the rows in which a value is missing.
    pub(crate) fn complete_rows_on(
        &self,
        used: &[usize],
        scales: &[TimeScale],
    ) -> Result<Rows<'_>> {
        self.complete_rows(Wanted { used, scales: Some(scales), ..Wanted::default() })
    }

    fn complete_rows(&self, wanted: Wanted) -> Result<Rows<'_>> {
        let (mut rows, gaps) = self.gather(wanted)?;
        let unlabelled = |groups: &Labels| groups.of_row.contains(&Labels::MISSING);
        if gaps || rows.groups.as_ref().is_some_and(unlabelled) {
            rows.drop_gaps();
        }
        Ok(rows)
    }

    /// As [`Table::rows`], with the labels of several columns beside the rows.
    pub fn labelled_rows(&self, used: &[usize], by: &[usize]) -> Result<(Rows<'_>, Vec<Labels>)> {
        let (mut rows, gaps) =
            self.gather(Wanted { used, by: by.first().copied(), ..Wanted::default() })?;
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
        if gaps || rows.groups.iter().any(|first| first.of_row.contains(&Labels::MISSING)) {
            rows.drop_gaps();
        }
        for other in &mut others {
            other.of_row = rows.originals().map(|row| other.of_row[row]).collect();
        }
        let labels = rows.groups.take().into_iter().chain(others).collect();
        Ok((rows, labels))
    }

    /// One column's label on every row.
    pub fn all_labels(&self, column: usize) -> Result<Labels> {
        Ok(self
            .gather(Wanted { by: Some(column), ..Wanted::default() })?
            .0
            .groups
            .unwrap_or_default())
    }

    /// The `used` columns of every row, with NaN for a missing value.
    pub fn all_rows(&self, used: &[usize]) -> Result<Rows<'_>> {
        Ok(self.gather(Wanted { used, ..Wanted::default() })?.0)
    }

    /// As [`Table::all_rows`], with dates in the units and from the origins that columns of the
    /// same names had in another table's [`Rows::time_scales`]. Predictions need this.
    pub fn all_rows_on(&self, used: &[usize], scales: &[TimeScale]) -> Result<Rows<'_>> {
        Ok(self.gather(Wanted { used, scales: Some(scales), ..Wanted::default() })?.0)
    }

    /// The place of the column with each of these names.
    pub(crate) fn places_of(&self, names: &[String]) -> Result<Vec<usize>> {
        let place = |name| match self.names.iter().position(|own| own == name) {
            Some(place) => Ok(place),
            None => refuse!("there is no column {name:?}; the columns are {}", list(&self.names)),
        };
        names.iter().map(place).collect()
    }

    /// Every row, and whether any lacks a number.
    fn gather(&self, wanted: Wanted) -> Result<(Rows<'_>, bool)> {
        let wanted =
            Wanted { scales: wanted.scales.or(self.share.map(|share| share.scales)), ..wanted };
        let Wanted { used, by, scales, .. } = wanted;
        let in_file = self.names.len() - self.columns.len();
        let in_memory = |index: usize| index.checked_sub(in_file).map(|index| &self.columns[index]);
        used.iter().chain(&by).try_for_each(|&index| self.check_unique(index))?;
        // The first column in use sets the length, so that the others may hold anything.
        let first = used.first().copied().or(by).filter(|_| self.source.is_none()).unwrap_or(0);
        let unread = |index: &usize| matches!(in_memory(*index), Some(Column::Unread));
        if used.iter().chain(&by).any(unread) || first < self.names.len() && unread(&first) {
            let numbers = used.iter().copied().filter(unread).collect();
            let labels = by.or(used.is_empty().then_some(first)).filter(unread);
            return Err(Error::Unread { numbers, labels });
        }
        let mut rows = match &self.source {
            Some(Source::Files(files)) => {
                let own: Vec<_> = used.iter().copied().filter(|&index| index < in_file).collect();
                files.read(Wanted {
                    used: &own,
                    by: by.filter(|&index| index < in_file),
                    ..wanted
                })?
            }
            Some(Source::Cluster(cluster)) => self.sample(cluster, wanted)?,
            None => Rows { len: self.columns.get(first).map_or(0, Column::len), ..Rows::default() },
        };
        if let Some(share) = self.share {
            rows.places = share.rows.iter().copied().collect();
        }
        if rows.is_sample() && used.iter().any(|&index| index >= in_file) {
            refuse!(
                "the table is too large for memory, so an array cannot be added; name a column"
            );
        }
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

    fn sample(&self, cluster: &Arc<dyn Cluster>, wanted: Wanted) -> Result<Rows<'static>> {
        let in_cluster = self.names.len() - self.columns.len();
        if wanted.used.iter().chain(&wanted.by).any(|&index| index >= in_cluster) {
            refuse!("the rows are in partitions, so an array cannot be added; name a column");
        } else if !wanted.may_sample {
            refuse!("{} needs all the rows in one place, and they are in partitions", wanted.job());
        } else if wanted.by.is_some() {
            // Only whoever holds the partitions can bring each group's rows together.
            return Err(Error::Unread { numbers: wanted.used.to_vec(), labels: wanted.by });
        }
        let names = wanted.used.iter().map(|&index| self.names[index].clone()).collect();
        let sample = remote::sample(&**cluster, names)?;
        sample.into_rows(|sample| Store::Cluster(cluster.clone(), sample.census().collect()))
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
