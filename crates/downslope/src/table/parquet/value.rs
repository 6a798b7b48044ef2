//! What a stored value means.

use jiff::SignedDuration;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::schema::types::ColumnDescriptor;

use crate::table::cell::{Kind, Moment};

#[derive(Clone, Copy)]
pub enum Value<'v> {
    Null,
    Float(f64),
    Whole(i128),
    Moment(Moment),
    Text(&'v str),
}

impl Value<'_> {
    #[inline(always)]
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Float(value) => Some(value),
            Self::Whole(value) => Some(value as f64),
            _ => None,
        }
    }
}

/// What a column's integers stand for.
#[derive(Clone, Copy)]
pub enum Meaning {
    Signed,
    Unsigned,
    /// Multiples of one over this power of ten.
    Decimal(f64),
    /// Ticks of this many nanoseconds.
    Time(Kind, i128),
}

impl Meaning {
    pub fn of(column: &ColumnDescriptor) -> Self {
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

    pub fn value(self, stored: i128, bits: u32) -> Value<'static> {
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
    pub fn big_endian(self, bytes: &[u8]) -> Value<'static> {
        let negative = bytes.first().is_some_and(|&byte| byte >= 0x80);
        let digits = bytes.iter().map(|&byte| f64::from(if negative { !byte } else { byte }));
        let magnitude = digits.fold(0.0, |sum, digit| 256.0 * sum + digit);
        let scale = if let Self::Decimal(scale) = self { scale } else { 1.0 };
        Value::Float(if negative { -magnitude - 1.0 } else { magnitude } / scale)
    }
}
