//! Parquet files, read a batch of rows at a time.

mod decoder;
mod value;

use std::fmt;
use std::io::{BufReader, Read};
use std::sync::Arc;

use bytes::Bytes;
use downslope_kernel::threads;
use parquet::basic::Type;
use parquet::data_type::{
    BoolType, ByteArrayType, DoubleType, FixedLenByteArrayType, FloatType, Int32Type, Int64Type,
    Int96Type,
};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, Length, SerializedFileReader};

use self::decoder::{Column, Place};
use self::value::{Meaning, Value};
use super::cell::Kind;
use super::content::{Content, Cursor};
use super::file::{Batch, Sink};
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
        let mut decoded = None;
        for base in (0..self.rows).step_by(step) {
            let len = step.min(self.rows - base);
            let earlier = decoded.take().map(|batch| Chore::HandOver(batch, &mut *sink));
            let chores: Vec<_> =
                earlier.into_iter().chain(columns.iter_mut().map(Chore::Decode)).collect();
            let run = |chore| match chore {
                Chore::HandOver(batch, sink) => sink(batch).err().map(Err),
                Chore::Decode(column) => Some(column.numbers(len)),
            };
            let numbers = match len > STEP {
                true => threads::map(chores.into_iter(), || (), |(), chore| run(chore)),
                false => chores.into_iter().map(run).collect(),
            };
            decoded = Some(Batch {
                columns: numbers.into_iter().flatten().collect::<Result<_>>()?,
                groups: labels.as_mut().map(|column| column.labels(len)).transpose()?,
                len,
                places: Places::default(),
                base,
                done: (base + len) as f64 / self.rows as f64,
            });
        }
        decoded.map_or(Ok(()), sink)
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

/// One batch is handed over while the next is decoded.
enum Chore<'c, 'f> {
    HandOver(Batch, Sink<'c>),
    Decode(&'c mut Box<dyn Column + 'f>),
}
