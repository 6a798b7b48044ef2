//! Parquet files, read a column at a time.

use std::fmt;

use bytes::Bytes;
use downslope_kernel::threads;
use jiff::SignedDuration;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type};
use parquet::column::reader::get_typed_column_reader;
use parquet::data_type::{
    BoolType, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type,
    Int64Type, Int96Type,
};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::{ColumnDescPtr, ColumnDescriptor};

use super::cell::{Holds, Kind, Moment, POINT, is_missing};
use super::labels::Grouper;
use super::rows::Places;
use super::{Labels, Parsed};
use crate::error::{Error, Result, refuse};

/// Rows decoded at a time.
const BATCH: usize = 1 << 13;

pub struct Parquet {
    reader: SerializedFileReader<Bytes>,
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
    pub fn open(bytes: Vec<u8>) -> Result<Self> {
        let reader = SerializedFileReader::new(Bytes::from(bytes)).map_err(damaged)?;
        let metadata = reader.metadata().file_metadata();
        let columns = metadata.schema_descr().columns();
        let names = columns.iter().map(|column| column.path().string().trim().to_owned()).collect();
        let rows = metadata.num_rows().try_into().unwrap_or(0);
        Ok(Self { reader, names, rows })
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn read(&self, used: &[usize], by: Option<usize>) -> Result<Parsed> {
        let columns = match self.rows > 8 * BATCH {
            true => threads::map(used.iter(), || (), |(), &index| self.numbers(index)),
            false => used.iter().map(|&index| self.numbers(index)).collect(),
        };
        let columns = columns.into_iter().collect::<Result<_>>()?;
        let groups = by.map(|index| self.labels(index)).transpose()?;
        Ok(Parsed { columns, groups, len: self.rows, places: Places::default(), notes: Vec::new() })
    }

    fn numbers(&self, index: usize) -> Result<(Vec<f64>, Holds)> {
        let (mut values, mut holds) = (Vec::new(), None);
        self.visit(index, |value| {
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
                            "row {}, column {:?}: {} is not a plain number or date",
                            values.len(),
                            self.names[index],
                            super::cell::quote(text)
                        ),
                    }
                }
            };
            values.push(number);
            Ok(())
        })?;
        Ok((values, holds.unwrap_or(Holds::Numbers)))
    }

    fn labels(&self, index: usize) -> Result<Labels> {
        let mut groups = Grouper::default();
        self.visit(index, |value| {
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

    fn column(&self, index: usize) -> ColumnDescPtr {
        self.reader.metadata().file_metadata().schema_descr().column(index)
    }

    /// Shows `each` the value of every row.
    fn visit(&self, index: usize, each: impl FnMut(Value) -> Result<()>) -> Result<()> {
        let (column, name) = (self.column(index), &self.names[index]);
        let meaning = Meaning::of(&column);
        let decimal = matches!(meaning, Meaning::Decimal(_));
        match column.physical_type() {
            _ if column.max_rep_level() > 0 => refuse!("column {name:?} holds lists, not numbers"),
            Type::DOUBLE => self.decode::<DoubleType>(index, |&v| Value::Float(v), each),
            Type::FLOAT => self.decode::<FloatType>(index, |&v| Value::Float(v.into()), each),
            Type::BOOLEAN => self.decode::<BoolType>(index, |&v| Value::Whole(v.into()), each),
            Type::INT32 => self.decode::<Int32Type>(index, |&v| meaning.value(v.into(), 32), each),
            Type::INT64 => self.decode::<Int64Type>(index, |&v| meaning.value(v.into(), 64), each),
            Type::INT96 => {
                let micros = Meaning::Time(Kind::Local, 1000);
                self.decode::<Int96Type>(index, |v| micros.value(v.to_micros().into(), 64), each)
            }
            Type::BYTE_ARRAY if decimal => {
                self.decode::<ByteArrayType>(index, |v| meaning.big_endian(v.data()), each)
            }
            Type::BYTE_ARRAY => self.decode::<ByteArrayType>(
                index,
                |v| Value::Text(v.as_utf8().unwrap_or("\u{fffd}").trim()),
                each,
            ),
            Type::FIXED_LEN_BYTE_ARRAY if decimal => {
                self.decode::<FixedLenByteArrayType>(index, |v| meaning.big_endian(v.data()), each)
            }
            _ => refuse!("column {name:?} has a type that cannot be read; save it as double"),
        }
    }

    fn decode<T: DataType>(
        &self,
        index: usize,
        convert: impl Fn(&T::T) -> Value,
        mut each: impl FnMut(Value) -> Result<()>,
    ) -> Result<()> {
        let present = self.column(index).max_def_level();
        let (mut levels, mut values, mut total) = (Vec::new(), Vec::new(), 0);
        for group in 0..self.reader.num_row_groups() {
            let group = self.reader.get_row_group(group).map_err(damaged)?;
            let mut reader =
                get_typed_column_reader::<T>(group.get_column_reader(index).map_err(damaged)?);
            while total <= self.rows {
                levels.clear();
                values.clear();
                let (rows, ..) = reader
                    .read_records(BATCH, Some(&mut levels), None, &mut values)
                    .map_err(damaged)?;
                if rows == 0 {
                    break;
                }
                // A column that cannot be null has no levels.
                levels.resize(rows, present);
                let mut values = values.iter();
                for &level in &levels {
                    each(
                        (level == present)
                            .then(|| values.next())
                            .flatten()
                            .map_or(Value::Null, &convert),
                    )?;
                }
                total += rows;
            }
        }
        if total != self.rows {
            refuse!("column {:?} does not have the file's {} rows", self.names[index], self.rows);
        }
        Ok(())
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
