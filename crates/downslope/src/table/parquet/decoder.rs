//! Reads one column across the file's row groups, a few rows at a time.

use parquet::column::reader::{ColumnReaderImpl, get_typed_column_reader};
use parquet::data_type::DataType;
use parquet::file::reader::FileReader;

use super::value::Value;
use super::{Parquet, STEP, damaged};
use crate::error::{Error, Result, refuse};
use crate::table::Labels;
use crate::table::cell::{Holds, POINT, is_missing, quote};
use crate::table::labels::Grouper;

/// A column of any type, which gives its next `rows` on each call.
pub trait Column: Send {
    fn numbers(&mut self, rows: usize) -> Result<(Vec<f64>, Holds)>;

    fn labels(&mut self, rows: usize) -> Result<Labels>;
}

pub struct Place<'f> {
    pub file: &'f Parquet,
    pub index: usize,
    /// The level of a row that is not null.
    pub present: i16,
}

struct Decoder<'f, T: DataType, C> {
    place: Place<'f>,
    convert: C,
    reader: Option<ColumnReaderImpl<T>>,
    next_group: usize,
    /// The rows given so far.
    row: usize,
    holds: Option<Holds>,
}

impl<'f> Place<'f> {
    pub fn decode<T: DataType>(
        self,
        convert: impl Fn(&T::T) -> Value + Send + 'f,
    ) -> Box<dyn Column + 'f> {
        Box::new(Decoder::<T, _> {
            place: self,
            convert,
            reader: None,
            next_group: 0,
            row: 0,
            holds: None,
        })
    }
}

impl<T: DataType, C: Fn(&T::T) -> Value> Decoder<'_, T, C> {
    /// Has `each` add the value of each of the next `rows` to `all`. A stretch with no null is
    /// first offered to `at_once`, which says whether it took it.
    fn visit<A>(
        &mut self,
        rows: usize,
        all: &mut A,
        at_once: impl Fn(&mut A, &[T::T], &C) -> bool,
        mut each: impl FnMut(&mut A, Value) -> Result<()>,
    ) -> Result<()> {
        let (mut levels, mut values, end) = (Vec::new(), Vec::new(), self.row + rows);
        let present = self.place.present;
        while self.row < end {
            let rows = self.next(STEP.min(end - self.row), &mut levels, &mut values)?;
            self.row += rows;
            if values.len() == rows && at_once(all, &values, &self.convert) {
                continue;
            }
            // A column that cannot be null has no levels.
            levels.resize(rows, present);
            let mut values = values.iter();
            for &level in &levels {
                let value = (level == present).then(|| values.next()).flatten();
                each(all, value.map_or(Value::Null, &self.convert))?;
            }
        }
        let Place { file, .. } = self.place;
        if end == file.rows && self.next(1, &mut levels, &mut values).is_ok() {
            return Err(self.miscounted());
        }
        Ok(())
    }

    /// Reads at least one row and at most `most`, and counts them.
    fn next(
        &mut self,
        most: usize,
        levels: &mut Vec<i16>,
        values: &mut Vec<T::T>,
    ) -> Result<usize> {
        let Place { file, index, .. } = self.place;
        levels.clear();
        values.clear();
        loop {
            if let Some(reader) = &mut self.reader
                && let (rows @ 1.., ..) =
                    reader.read_records(most, Some(levels), None, values).map_err(damaged)?
            {
                return Ok(rows);
            } else if self.next_group == file.reader.num_row_groups() {
                return Err(self.miscounted());
            }
            let group = file.reader.get_row_group(self.next_group).map_err(damaged)?;
            self.reader =
                Some(get_typed_column_reader(group.get_column_reader(index).map_err(damaged)?));
            self.next_group += 1;
        }
    }

    fn miscounted(&self) -> Error {
        let Place { file, index, .. } = self.place;
        Error::Input(format!(
            "column {:?} does not have the file's {} rows",
            file.names[index], file.rows
        ))
    }
}

impl<T: DataType, C: Fn(&T::T) -> Value + Send> Column for Decoder<'_, T, C> {
    fn numbers(&mut self, rows: usize) -> Result<(Vec<f64>, Holds)> {
        let (mut values, mut holds) = (Vec::with_capacity(rows), self.holds);
        let (first, name) = (self.row, &self.place.file.names[self.place.index]);
        let at_once = |values: &mut Vec<f64>, stored: &[T::T], convert: &C| {
            let plain = convert(&stored[0]).number().is_some();
            if plain {
                values
                    .extend(stored.iter().map(|value| convert(value).number().unwrap_or(f64::NAN)));
            }
            plain
        };
        self.visit(rows, &mut values, at_once, |values, value| {
            let number = match value {
                Value::Null | Value::Float(_) | Value::Whole(_) => {
                    value.number().unwrap_or(f64::NAN)
                }
                Value::Moment(moment) => match holds.get_or_insert(Holds::Moments(moment)) {
                    Holds::Moments(first) => moment.seconds_since(*first),
                    Holds::Numbers => unreachable!("a column has one type"),
                },
                Value::Text(text) if is_missing(text) => f64::NAN,
                Value::Text(text) => {
                    let holds = *holds.get_or_insert_with(|| Holds::judging_by(text));
                    let readings = holds.read(text);
                    let plain = holds == Holds::Numbers && !text.contains(',');
                    match readings[POINT].filter(|_| plain || readings[0] == readings[1]) {
                        Some(number) => number,
                        None => refuse!(
                            "row {}, column {name:?}: {} is not a plain number or date",
                            first + values.len(),
                            quote(text)
                        ),
                    }
                }
            };
            values.push(number);
            Ok(())
        })?;
        self.holds = holds;
        Ok((values, holds.unwrap_or(Holds::Numbers)))
    }

    fn labels(&mut self, rows: usize) -> Result<Labels> {
        let mut groups = Grouper::default();
        self.visit(
            rows,
            &mut groups,
            |_, _, _| false,
            |groups, value| {
                match value {
                    Value::Text(text) => groups.push(text),
                    Value::Whole(value) => groups.push(&value.to_string()),
                    Value::Moment(moment) => groups.push(&moment.to_string()),
                    Value::Float(value) if !value.is_nan() => {
                        groups.push(&(value + 0.0).to_string())
                    }
                    Value::Float(_) | Value::Null => groups.push(""),
                }
                Ok(())
            },
        )?;
        Ok(groups.finish())
    }
}
