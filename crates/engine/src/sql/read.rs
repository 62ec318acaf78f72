//! From SQL Server's values to Arrow's.

use std::sync::Arc;

use arrow_array::builder::{
    BinaryViewBuilder, BooleanBuilder, PrimitiveBuilder, StringViewBuilder,
};
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal128Type, Float32Type, Float64Type, Int16Type, Int32Type, Int64Type, UInt8Type,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType};
use expression::{Cause, Conversion, DataType, Locale, Outcome, RowFailure, Scalar};
use model::sql::{Length, SqlType, length};
use mssql::Session;
use mssql::session::{Column, Rows, Value, WireType, cells};

use super::Error;
use crate::variables::Recordset;

pub(super) const BATCH_ROWS: usize = 8192;

const UNREADABLE: Cause = Cause::Argument(
    "the value is not valid in its encoding, or is in code page 437 or 850, which cannot be read; \
     have the query convert it",
);

/// The SSIS type that holds exactly the values of this one.
pub fn data_type_of(wire_type: WireType) -> DataType {
    let most = match length(wire_type.sql_type) {
        Some(Length::Of(most)) => Some(u32::from(most)),
        _ => None,
    };
    let unicode = most.map_or(DataType::NText, |length| DataType::WStr { length });
    match wire_type.sql_type {
        SqlType::Bit => DataType::Bool,
        SqlType::TinyInt => DataType::UI1,
        SqlType::SmallInt => DataType::I2,
        SqlType::Int => DataType::I4,
        SqlType::BigInt => DataType::I8,
        SqlType::Real => DataType::R4,
        SqlType::Float => DataType::R8,
        SqlType::SmallMoney | SqlType::Money => DataType::Cy,
        SqlType::Decimal { precision, scale } => DataType::Numeric { precision, scale },
        SqlType::Date => DataType::DbDate,
        SqlType::Time(scale) => DataType::DbTime2 { scale },
        SqlType::SmallDateTime | SqlType::DateTime => DataType::DbTimestamp,
        SqlType::DateTime2(scale) => DataType::DbTimestamp2 { scale },
        SqlType::DateTimeOffset(scale) => DataType::DbTimestampOffset { scale },
        SqlType::Guid => DataType::Guid,
        SqlType::Char(_) | SqlType::VarChar(_) => {
            let code_page = wire_type
                .collation
                .encoding()
                .and_then(codepage::from_encoding);
            match (code_page.map(u32::from), most) {
                (Some(code_page), Some(length)) => DataType::Str { length, code_page },
                (Some(code_page), None) => DataType::Text { code_page },
                (None, _) => unicode,
            }
        }
        SqlType::NChar(_) | SqlType::NVarChar(_) => unicode,
        SqlType::Binary(_) | SqlType::VarBinary(_) => {
            most.map_or(DataType::Image, |length| DataType::Bytes { length })
        }
        SqlType::Variant => DataType::STRING,
    }
}

/// Skips to the first result set, or fails with the reason why there is none.
pub fn first_result(session: &mut Session) -> Result<Arc<[Column]>, Error> {
    match session.next_result()? {
        Some(columns) => Ok(columns),
        None => Err(session
            .finish()
            .map_or_else(Error::from, |_| Error::NoResult)),
    }
}

pub fn columns_of(session: &mut Session, table: &str) -> Result<Arc<[Column]>, Error> {
    // As Microsoft's drivers ask. Some servers mark identities and NOT NULL only then.
    session.send(&format!("SET FMTONLY ON; SELECT TOP 0 * FROM {table}"), &[])?;
    let columns =
        first_result(session).and_then(|columns| Ok(session.finish().map(|_| columns)?));
    // Left on, it would turn every later statement into one that does nothing.
    if session.run("SET FMTONLY OFF").is_err() {
        session.close();
    }
    columns
}

/// `usual` is where the column was at design time. It decides among namesakes and nameless ones.
pub fn position(columns: &[Column], name: &str, usual: Option<usize>) -> Result<usize, Error> {
    let usual_if =
        |name| usual.filter(|&at| columns.get(at).is_some_and(|column| column.name == name));
    let exact = || columns.iter().position(|column| column.name == name);
    let lower = name.to_lowercase();
    let in_any_case = || {
        columns
            .iter()
            .position(|column| column.name.to_lowercase() == lower)
    };
    let found = usual_if(name)
        .or_else(exact)
        .or_else(in_any_case)
        .or(usual_if(""));
    found.ok_or_else(|| Error::NoColumn(name.to_owned()))
}

/// Turns one column of a result set into an SSIS type.
pub struct Decoder {
    name: String,
    position: usize,
    wire_type: WireType,
    conversion: Conversion,
}

impl Decoder {
    pub fn new(
        columns: &[Column],
        position: usize,
        wanted: DataType,
        locale: Locale,
    ) -> Result<Self, Error> {
        let Column {
            name, wire_type, ..
        } = &columns[position];
        let own = match data_type_of(*wire_type) {
            // SSIS reads a number from a string, but not from a long text.
            long if long.is_text() && !wanted.is_text() && wanted != DataType::Image => {
                DataType::STRING
            }
            own => own,
        };
        let conversion = Conversion::new(own, wanted, locale);
        let column = name.clone();
        Ok(Self {
            name: name.clone(),
            position,
            wire_type: *wire_type,
            conversion: conversion.map_err(|source| Error::Conversion { column, source })?,
        })
    }

    pub fn decode(&self, rows: &Rows) -> Outcome {
        let read = decode(
            self.wire_type,
            cells(&rows.columns[self.position]),
            rows.count,
        );
        let mut converted = self.conversion.apply(&read.values);
        converted.failures.extend(read.failures);
        converted.failures.sort_by_key(|failure| failure.row);
        converted
    }

    /// Fails for any value that does not fit.
    pub fn decode_all(&self, rows: &Rows) -> Result<ArrayRef, Error> {
        whole(&self.name, self.decode(rows))
    }
}

/// For these columns of a result set, in these types.
pub(super) fn decoders(
    columns: &[Column],
    wanted: &[(impl AsRef<str>, DataType)],
    locale: Locale,
) -> Result<Vec<Decoder>, Error> {
    let decoders = wanted.iter().map(|(name, data_type)| {
        Decoder::new(
            columns,
            position(columns, name.as_ref(), None)?,
            *data_type,
            locale,
        )
    });
    decoders.collect()
}

pub(super) fn whole(column: &str, outcome: Outcome) -> Result<ArrayRef, Error> {
    match outcome.failures.first() {
        Some(&RowFailure { cause, .. }) => {
            let column = column.to_owned();
            Err(Error::Value { column, cause })
        }
        None => Ok(outcome.values),
    }
}

/// The type in which a variable sees a column.
fn variable_type(wire_type: WireType) -> DataType {
    match data_type_of(wire_type) {
        text if text.is_text() => DataType::STRING,
        DataType::DbTimestamp => DataType::Date,
        other => other,
    }
}

/// The first value of a column of [`Rows`]. A `sql_variant` gives what it holds.
pub fn scalar(column: &Column, values: &[u8]) -> Result<Scalar, Error> {
    let cell = cells(values).next().flatten();
    let opened = cell.and_then(|bytes| column.wire_type.open(bytes));
    let (wire_type, cell) =
        opened.map_or((column.wire_type, cell), |(own, bytes)| (own, Some(bytes)));
    let array = whole(&column.name, decode(wire_type, [cell].into_iter(), 1))?;
    Ok(Scalar::from_row(variable_type(wire_type), &array, 0))
}

/// So many rows of the next result set, if there is one.
pub fn recordset(session: &mut Session, mut most: usize) -> Result<Option<Recordset>, Error> {
    let Some(columns) = session.next_result()? else {
        return Ok(None);
    };
    let mut batches = Vec::new();
    while let Some(rows) = session.next_rows(most.min(BATCH_ROWS))? {
        most -= rows.count;
        let arrays = columns.iter().zip(&rows.columns).map(|(column, values)| {
            whole(
                &column.name,
                decode(column.wire_type, cells(values), rows.count),
            )
        });
        batches.push(arrays.collect::<Result<_, _>>()?);
    }
    let describe = |column: &Column| (column.name.clone(), variable_type(column.wire_type));
    let columns = columns.iter().map(describe).collect();
    Ok(Some(Recordset { columns, batches }))
}

struct Reading<I> {
    wire_type: WireType,
    cells: I,
    count: usize,
    failures: Vec<RowFailure>,
}

/// Into the type that [`data_type_of`] gives.
fn decode<'a>(
    wire_type: WireType,
    cells: impl Iterator<Item = Option<&'a [u8]>>,
    count: usize,
) -> Outcome {
    let mut reading = Reading {
        wire_type,
        cells,
        count,
        failures: Vec::new(),
    };
    let values = match wire_type.sql_type {
        SqlType::Bit => reading.bits(),
        SqlType::TinyInt => reading.numbers::<UInt8Type>(|value| Some(exact(value)? as u8)),
        SqlType::SmallInt => reading.numbers::<Int16Type>(|value| Some(exact(value)? as i16)),
        SqlType::Int => reading.numbers::<Int32Type>(|value| Some(exact(value)? as i32)),
        SqlType::Real => reading.numbers::<Float32Type>(|value| Some(float(value)? as f32)),
        SqlType::Float => reading.numbers::<Float64Type>(float),
        SqlType::SmallMoney | SqlType::Money | SqlType::Decimal { .. } => {
            reading.numbers::<Decimal128Type>(exact)
        }
        SqlType::DateTimeOffset(_) => reading.numbers::<Decimal128Type>(|value| match value {
            Value::Moment {
                ticks,
                offset_minutes,
            } => Some((i128::from(ticks) << 16) + i128::from(offset_minutes) + 0x8000),
            _ => None,
        }),
        SqlType::Guid | SqlType::Binary(_) | SqlType::VarBinary(_) => reading.bytes(),
        SqlType::Char(_) | SqlType::VarChar(_) | SqlType::NChar(_) | SqlType::NVarChar(_) => {
            reading.texts()
        }
        SqlType::Variant => reading.variants(),
        _ => reading.numbers::<Int64Type>(|value| Some(exact(value)? as i64)),
    };
    let failures = reading.failures;
    Outcome { values, failures }
}

#[inline]
fn exact(value: Value<'_>) -> Option<i128> {
    match value {
        Value::Exact(number) => Some(number),
        Value::Moment { ticks, .. } => Some(ticks.into()),
        _ => None,
    }
}

#[inline]
fn float(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Float(number) => Some(number),
        _ => None,
    }
}

impl<'a, I: Iterator<Item = Option<&'a [u8]>>> Reading<I> {
    /// A value that cannot be read counts as NULL, and as a failure.
    #[inline]
    fn each(&mut self, mut take: impl FnMut(Value<'_>)) {
        let mut scratch = String::new();
        for (row, cell) in (&mut self.cells).enumerate() {
            let value = match cell {
                Some(bytes) => self.wire_type.read(bytes, &mut scratch),
                None => Some(Value::Null),
            };
            if value.is_none() {
                let cause = UNREADABLE;
                self.failures.push(RowFailure { row, cause });
            }
            take(value.unwrap_or(Value::Null));
        }
    }

    fn numbers<T: ArrowPrimitiveType>(
        &mut self,
        native: impl Fn(Value<'_>) -> Option<T::Native>,
    ) -> ArrayRef {
        let builder = PrimitiveBuilder::<T>::with_capacity(self.count);
        let mut builder = builder.with_data_type(data_type_of(self.wire_type).arrow());
        self.each(|value| builder.append_option(native(value)));
        Arc::new(builder.finish())
    }

    fn bits(&mut self) -> ArrayRef {
        let mut builder = BooleanBuilder::with_capacity(self.count);
        self.each(|value| builder.append_option(exact(value).map(|bit| bit != 0)));
        Arc::new(builder.finish())
    }

    fn bytes(&mut self) -> ArrayRef {
        let mut builder = BinaryViewBuilder::with_capacity(self.count);
        self.each(|value| match value {
            Value::Bytes(bytes) => builder.append_value(bytes),
            Value::Guid(bytes) => builder.append_value(bytes),
            _ => builder.append_null(),
        });
        Arc::new(builder.finish())
    }

    fn texts(&mut self) -> ArrayRef {
        let mut builder = StringViewBuilder::with_capacity(self.count);
        self.each(|value| match value {
            Value::Text(text) => builder.append_value(text),
            _ => builder.append_null(),
        });
        Arc::new(builder.finish())
    }

    /// SSIS has no such type, and reads each value as text.
    fn variants(&mut self) -> ArrayRef {
        let variant = self.wire_type;
        let as_text = |bytes| {
            let (wire_type, bytes) = variant.open(bytes)?;
            let own = whole("", decode(wire_type, [Some(bytes)].into_iter(), 1)).ok()?;
            let own_type = match data_type_of(wire_type) {
                DataType::Image => DataType::Bytes { length: 8000 },
                other => other,
            };
            let conversion = Conversion::writing(own_type, Locale::INVARIANT).ok()?;
            whole("", conversion.apply(&own)).ok()
        };
        let mut builder = StringViewBuilder::with_capacity(self.count);
        for (row, cell) in (&mut self.cells).enumerate() {
            let text = cell.and_then(as_text);
            if cell.is_some() && text.is_none() {
                let cause = UNREADABLE;
                self.failures.push(RowFailure { row, cause });
            }
            builder.append_option(text.as_ref().map(|text| text.as_string_view().value(0)));
        }
        Arc::new(builder.finish())
    }
}
