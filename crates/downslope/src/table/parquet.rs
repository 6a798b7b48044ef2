//! Parquet files, read a batch of rows at a time.

use std::fmt;
use std::io::{BufReader, Read};
use std::sync::Arc;

use bytes::Bytes;
use downslope_kernel::threads;
use jiff::SignedDuration;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::{ColumnReaderImpl, get_typed_column_reader};
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96Type,
};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;

use super::Labels;
use super::cell::{Holds, Kind, Moment, POINT, is_missing};
use super::content::{Content, Cursor};
use super::file::{Batch, Sink};
use super::labels::Grouper;
use super::places::Places;
use crate::error::{Error, Result, refuse};

/// Rows decoded at a time, and values in a batch of them.
const STEP: usize = 1 << 12;
const BATCH_VALUES: usize = 1 << 18;

/// Unlike a plain file, this has no position for threads to disturb.
struct Shared(Arc<Content>);

impl Length for Shared {
    fn len(&self) -> u64 {
        self.0.len() as u64
    }
}

impl ChunkReader for Shared {
    type T = BufReader<Cursor<Arc<Content>>>;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::with_capacity(1 << 10, Cursor(self.0.clone(), start.try_into()?)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        if start.saturating_add(length as u64) > self.len() {
            return Err(ParquetError::EOF("a page lies past the end".into()));
        }
        let mut bytes = vec![0; length];
        Cursor(&*self.0, start.try_into()?).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

pub struct Parquet {
    reader: SerializedFileReader<Shared>,
    names: Vec<String>,
    rows: usize,
}

impl fmt::Debug for Parquet {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Parquet").field("names", &self.names).finish_non_exhaustive()
    }
}

#[derive(Clone, Copy)]
enum Value<'v> {
    Null,
    Float(f64),
    Whole(i128),
    Moment(Moment),
    Text(&'v str),
}

/// What a column's integers stand for.
#[derive(Clone, Copy)]
enum Meaning {
    Signed,
    Unsigned,
    /// Multiples of one over this power of ten.
    Decimal(f64),
    /// Ticks of this many nanoseconds.
    Time(Kind, i128),
}

fn damaged(error: ParquetError) -> Error {
    Error::Input(format!("this is not a readable Parquet file ({error})"))
}

impl Parquet {
    pub fn open(content: Content) -> Result<Self> {
        let reader = SerializedFileReader::new(Shared(content.into())).map_err(damaged)?;
        let metadata = reader.metadata().file_metadata();
        let columns = metadata.schema_descr().columns();
        let names = columns.iter().map(|column| column.path().string().trim().to_owned()).collect();
        let rows = metadata.num_rows().try_into().unwrap_or(0);
        Ok(Self { reader, names, rows })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn read(&self, used: &[usize], by: Option<usize>, sink: Sink) -> Result<()> {
        let mut columns =
            used.iter().map(|&index| self.column(index)).collect::<Result<Vec<_>>>()?;
        let mut labels = by.map(|index| self.column(index)).transpose()?;
        let step = (BATCH_VALUES / used.len().max(1)).max(STEP);
        for base in (0..self.rows).step_by(step) {
            let len = step.min(self.rows - base);
            let numbers = match len > STEP {
                true => threads::map(columns.iter_mut(), || (), |(), column| column.numbers(len)),
                false => columns.iter_mut().map(|column| column.numbers(len)).collect(),
            };
            sink(Batch {
                columns: numbers.into_iter().collect::<Result<_>>()?,
                groups: labels.as_mut().map(|column| column.labels(len)).transpose()?,
                len,
                places: Places::default(),
                base,
                done: (base + len) as f64 / self.rows as f64,
            })?;
        }
        Ok(())
    }

    fn column(&self, index: usize) -> Result<Box<dyn Column + '_>> {
        let column = self.reader.metadata().file_metadata().schema_descr().column(index);
        let (name, meaning) = (&self.names[index], Meaning::of(&column));
        let (decimal, present) = (matches!(meaning, Meaning::Decimal(_)), column.max_def_level());
        let place = Place { file: self, index, present };
        Ok(match column.physical_type() {
            _ if column.max_rep_level() > 0 => refuse!("column {name:?} holds lists, not numbers"),
            Type::DOUBLE => place.decode::<DoubleType>(|&v| Value::Float(v)),
            Type::FLOAT => place.decode::<FloatType>(|&v| Value::Float(v.into())),
            Type::BOOLEAN => place.decode::<BoolType>(|&v| Value::Whole(v.into())),
            Type::INT32 => place.decode::<Int32Type>(move |&v| meaning.value(v.into(), 32)),
            Type::INT64 => place.decode::<Int64Type>(move |&v| meaning.value(v.into(), 64)),
            Type::INT96 => {
                let micros = Meaning::Time(Kind::Local, 1000);
                place.decode::<Int96Type>(move |v| micros.value(v.to_micros().into(), 64))
            }
            Type::BYTE_ARRAY if decimal => {
                place.decode::<ByteArrayType>(move |v| meaning.big_endian(v.data()))
            }
            Type::BYTE_ARRAY => place
                .decode::<ByteArrayType>(|v| Value::Text(v.as_utf8().unwrap_or("\u{fffd}").trim())),
            Type::FIXED_LEN_BYTE_ARRAY if decimal => {
                place.decode::<FixedLenByteArrayType>(move |v| meaning.big_endian(v.data()))
            }
            _ => refuse!("column {name:?} has a type that cannot be read; save it as double"),
        })
    }
}

/// A column of any type, which gives its next `rows` on each call.
trait Column: Send {
    fn numbers(&mut self, rows: usize) -> Result<(Vec<f64>, Holds)>;

    fn labels(&mut self, rows: usize) -> Result<Labels>;
}

struct Place<'f> {
    file: &'f Parquet,
    index: usize,
    /// The level of a row that is not null.
    present: i16,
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
    fn decode<T: DataType>(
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
    /// Shows `each` the value of each of the next `rows`.
    #[inline(always)]
    fn visit(&mut self, rows: usize, mut each: impl FnMut(Value) -> Result<()>) -> Result<()> {
        let (mut levels, mut values, end) = (Vec::new(), Vec::new(), self.row + rows);
        while self.row < end {
            let rows = self.next(STEP.min(end - self.row), &mut levels, &mut values)?;
            let mut values = values.iter();
            if values.len() == rows {
                values.try_for_each(|value| each((self.convert)(value)))?;
            } else {
                for &level in &levels {
                    let value = (level == self.place.present).then(|| values.next()).flatten();
                    each(value.map_or(Value::Null, &self.convert))?;
                }
            }
            self.row += rows;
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
        self.visit(
            rows,
            #[inline(always)]
            |value| {
                let number = match value {
                    Value::Null => f64::NAN,
                    Value::Float(value) => value,
                    Value::Whole(value) => value as f64,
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
                                super::cell::quote(text)
                            ),
                        }
                    }
                };
                values.push(number);
                Ok(())
            },
        )?;
        self.holds = holds;
        Ok((values, holds.unwrap_or(Holds::Numbers)))
    }

    fn labels(&mut self, rows: usize) -> Result<Labels> {
        let mut groups = Grouper::default();
        self.visit(rows, |value| {
            match value {
                Value::Text(text) => groups.push(text),
                Value::Whole(value) => groups.push(&value.to_string()),
                Value::Moment(moment) => groups.push(&moment.to_string()),
                Value::Float(value) if !value.is_nan() => groups.push(&(value + 0.0).to_string()),
                Value::Float(_) | Value::Null => groups.push(""),
            }
            Ok(())
        })?;
        Ok(groups.finish())
    }
}

impl Meaning {
    fn of(column: &ColumnDescriptor) -> Self {
        use ConvertedType as Old;
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1000,
            TimeUnit::NANOS => 1,
        };
        match (column.logical_type_ref(), column.converted_type()) {
            (Some(LogicalType::Timestamp(time)), _) => {
                let kind = if time.is_adjusted_to_u_t_c { Kind::Utc } else { Kind::Local };
                Self::Time(kind, nanos(&time.unit))
            }
            (Some(LogicalType::Time(time)), _) => Self::Time(Kind::Clock, nanos(&time.unit)),
            (_, Old::DATE) => Self::Time(Kind::Local, 86_400_000_000_000),
            (_, Old::TIMESTAMP_MILLIS) => Self::Time(Kind::Utc, 1_000_000),
            (_, Old::TIMESTAMP_MICROS) => Self::Time(Kind::Utc, 1000),
            (_, Old::TIME_MILLIS) => Self::Time(Kind::Clock, 1_000_000),
            (_, Old::TIME_MICROS) => Self::Time(Kind::Clock, 1000),
            (_, Old::DECIMAL) => Self::Decimal(10f64.powi(column.type_scale())),
            (_, Old::UINT_32 | Old::UINT_64) => Self::Unsigned,
            _ => Self::Signed,
        }
    }

    fn value(self, stored: i128, bits: u32) -> Value<'static> {
        match self {
            Self::Signed => Value::Whole(stored),
            Self::Unsigned => Value::Whole(stored & ((1 << bits) - 1)),
            Self::Decimal(scale) => Value::Float(stored as f64 / scale),
            Self::Time(kind, tick) => {
                let nanos = stored * tick;
                let elapsed = SignedDuration::new(
                    (nanos / 1_000_000_000) as i64,
                    (nanos % 1_000_000_000) as i32,
                );
                Value::Moment(Moment { kind, elapsed })
            }
        }
    }

    /// A decimal in two's complement, of any length.
    fn big_endian(self, bytes: &[u8]) -> Value<'static> {
        let negative = bytes.first().is_some_and(|&byte| byte >= 0x80);
        let digits = bytes.iter().map(|&byte| f64::from(if negative { !byte } else { byte }));
        let magnitude = digits.fold(0.0, |sum, digit| 256.0 * sum + digit);
        let scale = if let Self::Decimal(scale) = self { scale } else { 1.0 };
        Value::Float(if negative { -magnitude - 1.0 } else { magnitude } / scale)
    }
}
