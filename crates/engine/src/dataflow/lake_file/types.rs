//! SSIS's types in Avro, ORC and Parquet.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{
    Array, ArrayRef, ArrowPrimitiveType, Decimal128Array, Int64Array, PrimitiveArray,
    StringViewArray, new_null_array,
};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{ArrowError, DataType as Arrow, TimeUnit};
use expression::{Cause, Conversion, DataType, Outcome, RowFailure};
use lake::{Format, Temporal, Values};

use super::Text;
use crate::dataflow::error::Refusal;

const TICK_NANOSECONDS: i64 = 100;
const MICROSECOND_TICKS: i64 = 1000 / TICK_NANOSECONDS;
const DAY_TICKS: i64 = 86_400_000_000 * MICROSECOND_TICKS;
/// The years 1 to 9999, in days from 1970.
const DAYS: std::ops::Range<i64> = -719_162..2_932_897;

/// How a column is written.
pub struct Stored {
    pub arrow: Arrow,
    route: Route,
}

enum Route {
    Cast,
    Print(Conversion),
    /// This and the next two are what ticks become.
    Nanoseconds,
    Microseconds,
    Days,
}

impl Stored {
    pub fn new(column: &str, data_type: DataType, format: Format) -> Result<Self, Refusal> {
        use DataType as Ssis;
        let plain = |arrow| (arrow, Route::Cast);
        let (unit, count) = match data_type {
            Ssis::DbTimestamp2 { scale: 7 } | Ssis::DbTime2 { scale: 7 } => {
                (TimeUnit::Nanosecond, Route::Nanoseconds)
            }
            _ => (TimeUnit::Microsecond, Route::Microseconds),
        };
        let (arrow, route) = match (data_type, format) {
            (Ssis::Guid | Ssis::DbTimestampOffset { .. }, _)
            | (Ssis::DbTime | Ssis::DbTime2 { .. }, Format::Orc)
            | (Ssis::DbTime2 { scale: 7 }, Format::Avro) => {
                let conversion = Conversion::writing(data_type, Text::locale());
                let conversion = conversion.map_err(Refusal::converting(column))?;
                (Arrow::Utf8View, Route::Print(conversion))
            }
            (Ssis::DbTime | Ssis::DbTime2 { .. }, _) => (Arrow::Time64(unit), count),
            (Ssis::DbDate, _) => (Arrow::Date32, Route::Days),
            (Ssis::Date | Ssis::DbTimestamp | Ssis::DbTimestamp2 { .. } | Ssis::FileTime, _) => {
                (Arrow::Timestamp(unit, None), count)
            }
            (Ssis::Bytes { .. } | Ssis::Image, Format::Avro) => plain(Arrow::Binary),
            (Ssis::I1 | Ssis::I2 | Ssis::UI1, Format::Avro)
            | (Ssis::UI2, Format::Avro | Format::Orc) => plain(Arrow::Int32),
            (Ssis::UI1, Format::Orc) => plain(Arrow::Int16),
            (Ssis::UI4, Format::Avro | Format::Orc) => plain(Arrow::Int64),
            (Ssis::UI8, Format::Avro | Format::Orc) => plain(Arrow::Decimal128(20, 0)),
            _ => plain(data_type.arrow()),
        };
        Ok(Self { arrow, route })
    }

    pub fn apply(&self, column: &ArrayRef) -> Result<Outcome, ArrowError> {
        let Outcome { values, failures } = match &self.route {
            Route::Cast => Outcome::clean(column.clone()),
            Route::Print(conversion) => conversion.apply(column),
            Route::Nanoseconds => counted(column.as_primitive::<Int64Type>(), |ticks| {
                let count = ticks.checked_mul(TICK_NANOSECONDS);
                (count, count.is_none().then_some(Cause::Argument(TOO_FAR)))
            }),
            Route::Microseconds => in_units::<MICROSECOND_TICKS>(column),
            Route::Days => in_units::<DAY_TICKS>(column),
        };
        let values = cast(&values, &self.arrow)?;
        Ok(Outcome { values, failures })
    }
}

const TOO_FINE: &str = "the time is finer than a microsecond; convert it to DT_DBTIMESTAMP2 with \
    a scale of 7";
const TOO_FAR: &str = "with a scale of 7 it is written in nanoseconds, which reach only from 1677 \
    to 2262; convert it to a scale of 6";

/// A file's column in the type that is nearest to its own, for a conversion to `wanted`.
pub fn from_file(values: &Values, wanted: DataType) -> Result<(DataType, Outcome), ArrowError> {
    let array = match values {
        Values::Temporal(kind, nanoseconds) => return Ok(ticks(*kind, nanoseconds)),
        Values::Plain(array) => array,
    };
    let clean = |data_type, values| Ok((data_type, Outcome::clean(values)));
    let found = match *array.data_type() {
        Arrow::Null => return clean(wanted, new_null_array(&wanted.arrow(), array.len())),
        Arrow::FixedSizeBinary(16) if wanted == DataType::Guid || wanted.is_text() => {
            let ids = array.as_fixed_size_binary().iter();
            let ids = ids.map(|id| Some(uuid::Uuid::from_slice(id?).ok()?.braced().to_string()));
            return clean(DataType::STRING, Arc::new(ids.collect::<StringViewArray>()));
        }
        Arrow::FixedSizeBinary(_) => {
            return from_file(&Values::Plain(cast(array, &Arrow::Binary)?), wanted);
        }
        Arrow::Boolean => DataType::Bool,
        Arrow::Int8 => DataType::I1,
        Arrow::Int16 => DataType::I2,
        Arrow::Int32 => DataType::I4,
        Arrow::Int64 => DataType::I8,
        Arrow::UInt8 => DataType::UI1,
        Arrow::UInt16 => DataType::UI2,
        Arrow::UInt32 => DataType::UI4,
        Arrow::UInt64 => DataType::UI8,
        Arrow::Float16 | Arrow::Float32 => DataType::R4,
        Arrow::Float64 => DataType::R8,
        Arrow::Decimal32(precision, scale @ 0..=38)
        | Arrow::Decimal64(precision, scale @ 0..=38)
        | Arrow::Decimal128(precision, scale @ 0..=38)
        | Arrow::Decimal256(precision, scale @ 0..=38) => DataType::Numeric {
            precision: precision.min(38),
            scale: scale.unsigned_abs(),
        },
        Arrow::Utf8 | Arrow::LargeUtf8 | Arrow::Utf8View => DataType::STRING,
        // Some writers do not mark their strings as such.
        Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView if wanted.is_text() => {
            DataType::STRING
        }
        Arrow::Binary | Arrow::LargeBinary | Arrow::BinaryView => DataType::Image,
        ref other => return Err(ArrowError::CastError(format!("{other} has no SSIS type"))),
    };
    clean(found, cast(array, &found.arrow())?)
}

fn ticks(kind: Temporal, nanoseconds: &Decimal128Array) -> (DataType, Outcome) {
    let (data_type, days) = match kind {
        Temporal::Date => (DataType::DbDate, DAYS),
        Temporal::Time => (DataType::DbTime2 { scale: 7 }, 0..1),
        Temporal::Timestamp => (DataType::DbTimestamp2 { scale: 7 }, DAYS),
    };
    let range = i128::from(days.start * DAY_TICKS)..i128::from(days.end * DAY_TICKS);
    let outcome = counted(nanoseconds, |value| {
        let (ticks, rest) = Values::divide::<TICK_NANOSECONDS>(value);
        match range.contains(&ticks) {
            true => (Some(ticks as i64), (rest != 0).then_some(Cause::Truncated)),
            false => (None, Some(Cause::Overflow)),
        }
    });
    (data_type, outcome)
}

fn in_units<const TICKS: i64>(column: &ArrayRef) -> Outcome {
    counted(column.as_primitive::<Int64Type>(), |ticks| {
        match ticks % TICKS {
            0 => (Some(ticks / TICKS), None),
            _ => (None, Some(Cause::Argument(TOO_FINE))),
        }
    })
}

fn counted<T: ArrowPrimitiveType>(
    values: &PrimitiveArray<T>,
    count: impl Fn(T::Native) -> (Option<i64>, Option<Cause>),
) -> Outcome {
    let (mut failures, mut has_gaps) = (Vec::new(), false);
    let counts = values.values().iter().enumerate().map(|(row, &value)| {
        let (count, cause) = count(value);
        if let Some(cause) = cause.filter(|_| values.is_valid(row)) {
            failures.push(RowFailure { row, cause });
            has_gaps |= count.is_none();
        }
        count.unwrap_or(0)
    });
    let mut counts = Int64Array::new(counts.collect(), values.nulls().cloned());
    if has_gaps {
        counts = values.unary_opt(|value| count(value).0);
    }
    let values = Arc::new(counts);
    Outcome { values, failures }
}

/// Arrow's default is to make NULL of what it cannot cast.
fn cast(array: &ArrayRef, to: &Arrow) -> Result<ArrayRef, ArrowError> {
    let options = CastOptions {
        safe: false,
        ..CastOptions::default()
    };
    cast_with_options(array, to, &options)
}
