//! From Arrow's values to SQL Server's.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal128Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type,
    UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{Array, ArrayRef, BinaryViewArray, BooleanArray, StringViewArray};
use arrow_buffer::NullBuffer;
use expression::{Conversion, DataType, Locale, Scalar};
use model::sql::{Length, SqlType};
use mssql::Session;
use mssql::session::{Collation, Parameter, Reply, Value, WireType};

use super::{Error, read};
use crate::variables::Datum;

/// A column whose values can be had one at a time without asking its type again.
pub struct Values<'a> {
    nulls: Option<&'a NullBuffer>,
    held: Held<'a>,
}

enum Held<'a> {
    Bool(&'a BooleanArray),
    I1(&'a [i8]),
    I2(&'a [i16]),
    I4(&'a [i32]),
    I8(&'a [i64]),
    UI1(&'a [u8]),
    UI2(&'a [u16]),
    UI4(&'a [u32]),
    UI8(&'a [u64]),
    R4(&'a [f32]),
    R8(&'a [f64]),
    Digits(&'a [i128]),
    Ticks(&'a [i64]),
    TicksAndOffset(&'a [i128]),
    Text(&'a StringViewArray),
    Bytes(&'a BinaryViewArray),
    Guid(&'a BinaryViewArray),
}

impl<'a> Values<'a> {
    pub fn new(array: &'a ArrayRef, data_type: DataType) -> Self {
        let wide = || array.as_primitive::<Decimal128Type>().values();
        let held = match data_type {
            DataType::Bool => Held::Bool(array.as_boolean()),
            DataType::I1 => Held::I1(array.as_primitive::<Int8Type>().values()),
            DataType::I2 => Held::I2(array.as_primitive::<Int16Type>().values()),
            DataType::I4 => Held::I4(array.as_primitive::<Int32Type>().values()),
            DataType::I8 => Held::I8(array.as_primitive::<Int64Type>().values()),
            DataType::UI1 => Held::UI1(array.as_primitive::<UInt8Type>().values()),
            DataType::UI2 => Held::UI2(array.as_primitive::<UInt16Type>().values()),
            DataType::UI4 => Held::UI4(array.as_primitive::<UInt32Type>().values()),
            DataType::UI8 => Held::UI8(array.as_primitive::<UInt64Type>().values()),
            DataType::R4 => Held::R4(array.as_primitive::<Float32Type>().values()),
            DataType::R8 => Held::R8(array.as_primitive::<Float64Type>().values()),
            DataType::Cy | DataType::Decimal { .. } | DataType::Numeric { .. } => {
                Held::Digits(wide())
            }
            DataType::DbTimestampOffset { .. } => Held::TicksAndOffset(wide()),
            DataType::Bytes { .. } | DataType::Image => Held::Bytes(array.as_binary_view()),
            DataType::Guid => Held::Guid(array.as_binary_view()),
            text if text.is_text() => Held::Text(array.as_string_view()),
            _ => Held::Ticks(array.as_primitive::<Int64Type>().values()),
        };
        let nulls = array.nulls();
        Self { nulls, held }
    }

    #[inline]
    pub fn at(&self, row: usize) -> Value<'a> {
        if self.nulls.is_some_and(|nulls| nulls.is_null(row)) {
            return Value::Null;
        }
        match self.held {
            Held::Bool(values) => Value::Exact(values.value(row).into()),
            Held::I1(values) => Value::Exact(values[row].into()),
            Held::I2(values) => Value::Exact(values[row].into()),
            Held::I4(values) => Value::Exact(values[row].into()),
            Held::I8(values) => Value::Exact(values[row].into()),
            Held::UI1(values) => Value::Exact(values[row].into()),
            Held::UI2(values) => Value::Exact(values[row].into()),
            Held::UI4(values) => Value::Exact(values[row].into()),
            Held::UI8(values) => Value::Exact(values[row].into()),
            Held::R4(values) => Value::Float(values[row].into()),
            Held::R8(values) => Value::Float(values[row]),
            Held::Digits(values) => Value::Exact(values[row]),
            Held::Ticks(values) => Value::Moment {
                ticks: values[row],
                offset_minutes: 0,
            },
            Held::TicksAndOffset(values) => Value::Moment {
                ticks: (values[row] >> 16) as i64,
                offset_minutes: ((values[row] & 0xFFFF) - 0x8000) as i16,
            },
            Held::Text(values) => Value::Text(values.value(row)),
            Held::Bytes(values) => Value::Bytes(values.value(row)),
            Held::Guid(values) => {
                let bytes = values.value(row);
                bytes.try_into().map_or(Value::Bytes(bytes), Value::Guid)
            }
        }
    }
}

pub struct Argument {
    /// With its `@`.
    pub name: String,
    pub value: Scalar,
    pub is_output: bool,
}

impl Argument {
    fn parameter(&self, database: Collation) -> Parameter<'_> {
        let value = Values::new(self.value.array(), self.value.data_type()).at(0);
        Parameter {
            name: &self.name,
            sql_type: self.sql_type(value, database),
            value,
            is_output: self.is_output,
        }
    }

    /// Strings have one of two lengths, so that the server keeps few plans for a statement.
    fn sql_type(&self, value: Value<'_>, database: Collation) -> SqlType {
        let decimal = |precision, scale| SqlType::Decimal { precision, scale };
        let holds = |sql_type| {
            value == Value::Null
                || WireType {
                    sql_type,
                    collation: database,
                }
                .holds(value)
        };
        let first_that_holds = |short| {
            if holds(short) {
                short
            } else {
                SqlType::NVarChar(Length::Max)
            }
        };
        let unicode = || first_that_holds(SqlType::NVarChar(Length::Of(4000)));
        let narrow = |length| Some(SqlType::VarChar(length)).filter(|own| holds(*own));
        match self.value.data_type() {
            DataType::Bool => SqlType::Bit,
            DataType::UI1 => SqlType::TinyInt,
            DataType::I1 | DataType::I2 => SqlType::SmallInt,
            DataType::UI2 | DataType::I4 => SqlType::Int,
            DataType::UI4 | DataType::I8 => SqlType::BigInt,
            DataType::UI8 => decimal(20, 0),
            DataType::R4 => SqlType::Real,
            DataType::R8 => SqlType::Float,
            DataType::Cy => SqlType::Money,
            DataType::Decimal { scale } => decimal(29, scale),
            DataType::Numeric { precision, scale } => decimal(precision, scale),
            DataType::Str { .. } => narrow(Length::Of(8000)).unwrap_or_else(unicode),
            DataType::Text { .. } => narrow(Length::Max).unwrap_or(SqlType::NVarChar(Length::Max)),
            DataType::WStr { .. } => unicode(),
            DataType::NText => SqlType::NVarChar(Length::Max),
            DataType::Bytes { length: ..=8000 } => SqlType::VarBinary(Length::Of(8000)),
            DataType::Bytes { .. } | DataType::Image => SqlType::VarBinary(Length::Max),
            DataType::Guid => SqlType::Guid,
            DataType::DbDate => SqlType::Date,
            DataType::DbTime => SqlType::Time(0),
            DataType::DbTime2 { scale } => SqlType::Time(scale),
            DataType::DbTimestamp2 { scale } => SqlType::DateTime2(scale),
            DataType::DbTimestampOffset { scale } => SqlType::DateTimeOffset(scale),
            _ if self.is_output => SqlType::DateTime2(3),
            // Only as `datetime` does a value equal the column that it was read from.
            _ if holds(SqlType::DateTime) => SqlType::DateTime,
            _ => SqlType::DateTime2(7),
        }
    }
}

pub fn send(session: &mut Session, sql: &str, arguments: &[Argument]) -> Result<(), Error> {
    Ok(session.send(sql, &parameters(arguments, session.collation()))?)
}

pub fn call(session: &mut Session, procedure: &str, arguments: &[Argument]) -> Result<(), Error> {
    Ok(session.call(procedure, &parameters(arguments, session.collation()))?)
}

pub(super) fn parameters(arguments: &[Argument], database: Collation) -> Vec<Parameter<'_>> {
    arguments
        .iter()
        .map(|argument| argument.parameter(database))
        .collect()
}

/// A variable's content as a parameter.
pub fn value_of(datum: Datum) -> Result<Scalar, String> {
    match datum {
        Datum::Scalar(value) => Ok(value),
        Datum::Empty => Ok(Scalar::null(DataType::STRING)),
        Datum::Recordset(_) => Err("a recordset cannot be a parameter".to_owned()),
    }
}

/// A variable's content as a statement or the name of a table.
pub fn text_of(datum: Datum) -> Result<String, String> {
    let value = value_of(datum)
        .ok()
        .filter(|value| value.data_type().is_text());
    let value = value.ok_or("the variable with its statement or table must be a String")?;
    Ok(value.array().as_string_view().iter().flatten().collect())
}

/// What the server gave back for an output, in the type of the argument.
pub fn output(reply: &Reply, argument: &Argument) -> Result<Scalar, Error> {
    let (name, wanted) = (&argument.name, argument.value.data_type());
    let mut outputs = reply.outputs.iter();
    let found = outputs.find(|(column, _)| column.name.eq_ignore_ascii_case(name));
    let missing = || Error::Context(format!("SQL Server gave no value for the output {name}"));
    let (column, value) = found.ok_or_else(missing)?;
    let value = read::scalar(column, value)?;
    let conversion = Conversion::new(value.data_type(), wanted, Locale::INVARIANT);
    let column = name.clone();
    let conversion = conversion.map_err(|source| Error::Conversion { column, source })?;
    let array = read::whole(name, conversion.apply(value.array()))?;
    Ok(Scalar::from_row(wanted, &array, 0))
}
