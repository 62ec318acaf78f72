use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, BooleanArray, Float32Array, Float64Array, Int64Array, StringViewArray,
    new_null_array,
};
use model::{Value, ValueType};

use crate::convert::{read_decimal, write_decimal};
use crate::exact::{exacts, fill_exact};
use crate::family::Family;
use crate::float::floats;
use crate::text_buffer::TextBuffer;
use crate::{Cause, Conversion, ConversionError, DataType, Locale, Outcome, ticks};

/// The most digits that a Decimal variable has.
const DECIMAL_DIGITS: u8 = 28;

/// One typed value, possibly NULL: a column of one row. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Scalar {
    data_type: DataType,
    array: ArrayRef,
}

impl Scalar {
    pub fn null(data_type: DataType) -> Self {
        Self {
            data_type,
            array: new_null_array(&data_type.arrow(), 1),
        }
    }

    /// One row of a column, which must be held as [`DataType::arrow`] says.
    pub fn from_row(data_type: DataType, column: &ArrayRef, row: usize) -> Self {
        Self {
            data_type,
            array: column.slice(row, 1),
        }
    }

    pub fn data_type(&self) -> DataType {
        self.data_type
    }

    pub fn array(&self) -> &ArrayRef {
        &self.array
    }

    pub fn is_null(&self) -> bool {
        self.array.is_null(0)
    }

    /// The value as a variable or property of the given type takes it. Fails for NULL, and for a
    /// value that does not convert or fit.
    pub fn to_value(&self, value_type: ValueType, locale: Locale) -> Result<Value, Cause> {
        if self.is_null() {
            return Err(Cause::Null);
        }
        let array = match value_type {
            ValueType::Decimal => return self.to_decimal(locale).map(Value::Decimal),
            _ => self.converted(value_type.into(), locale)?.array,
        };
        let integer = || exacts(&array).at(0);
        Ok(match value_type {
            ValueType::Boolean => Value::Boolean(array.as_boolean().value(0)),
            ValueType::Byte => Value::Byte(integer() as u8),
            ValueType::SByte => Value::SByte(integer() as i8),
            ValueType::Int16 => Value::Int16(integer() as i16),
            ValueType::Int32 => Value::Int32(integer() as i32),
            ValueType::Int64 => Value::Int64(integer() as i64),
            ValueType::UInt32 => Value::UInt32(integer() as u32),
            ValueType::UInt64 => Value::UInt64(integer() as u64),
            ValueType::Single => Value::Single(floats(&array).at(0) as f32),
            ValueType::Double => Value::Double(floats(&array).at(0)),
            ValueType::DateTime => Value::DateTime(ticks::date_time(integer() as i64)?),
            ValueType::String | ValueType::Decimal => {
                Value::String(array.as_string_view().value(0).to_owned())
            }
        })
    }

    /// A Decimal variable has no fixed scale: it keeps as many digits as it has room for.
    fn to_decimal(&self, locale: Locale) -> Result<String, Cause> {
        let has_scale = matches!(self.data_type.family(), Family::Integer | Family::Decimal);
        let mut scale = match has_scale {
            true => self.data_type.scale().min(DECIMAL_DIGITS),
            false => DECIMAL_DIGITS,
        };
        let mut value = loop {
            let precision = DECIMAL_DIGITS;
            match self.converted(DataType::Numeric { precision, scale }, locale) {
                Err(Cause::Overflow) if scale > 0 => scale -= 1,
                converted => break exacts(&converted?.array).at(0),
            }
        };
        while !has_scale && scale > 0 && value % 10 == 0 {
            (value, scale) = (value / 10, scale - 1);
        }
        let mut text = TextBuffer::default();
        write_decimal(value, scale, b'.', true, &mut text);
        Ok(text.as_str().to_owned())
    }

    fn converted(&self, to: DataType, locale: Locale) -> Result<Self, Cause> {
        let conversion = Conversion::new(self.data_type, to, locale).map_err(|error| {
            Cause::Argument(match error {
                ConversionError::Locale { .. } => {
                    "the locale's rules for this value are not known; set another LocaleID"
                }
                _ => "the value's type does not convert to the type that is needed",
            })
        })?;
        Self::from_outcome(to, conversion.apply(&self.array))
    }

    pub(crate) fn from_outcome(data_type: DataType, outcome: Outcome) -> Result<Self, Cause> {
        match outcome.failures.first() {
            Some(failure) => Err(failure.cause),
            None => Ok(Self {
                data_type,
                array: outcome.values,
            }),
        }
    }

    pub(crate) fn new(data_type: DataType, array: impl Array + 'static) -> Self {
        Self {
            data_type,
            array: Arc::new(array),
        }
    }

    pub(crate) fn exact(data_type: DataType, value: i128) -> Result<Self, Cause> {
        Self::from_outcome(data_type, fill_exact(&[], data_type, |_| Ok(value)))
    }

    pub(crate) fn text(data_type: DataType, text: &str) -> Self {
        Self::new(data_type, StringViewArray::from_iter_values([text]))
    }
}

/// A Decimal whose text is not a decimal, which [`ValueType::parse`] never gives, becomes NULL.
impl From<&Value> for Scalar {
    fn from(value: &Value) -> Self {
        let data_type = value.value_type().into();
        let exact = match value {
            Value::Boolean(value) => return Self::new(data_type, BooleanArray::from(vec![*value])),
            Value::Single(value) => return Self::new(data_type, Float32Array::from(vec![*value])),
            Value::Double(value) => return Self::new(data_type, Float64Array::from(vec![*value])),
            Value::String(text) => return Self::text(data_type, text),
            Value::DateTime(value) => {
                let ticks = ticks::from_date_time(*value);
                return Self::new(data_type, Int64Array::from(vec![ticks]));
            }
            Value::Decimal(text) => {
                let fraction = text.split_once('.').map_or(0, |parts| parts.1.len());
                let scale = fraction.min(DECIMAL_DIGITS.into()) as u8;
                let data_type = DataType::Decimal { scale };
                read_decimal(text, data_type).and_then(|value| Self::exact(data_type, value))
            }
            Value::Byte(value) => Self::exact(data_type, (*value).into()),
            Value::SByte(value) => Self::exact(data_type, (*value).into()),
            Value::Int16(value) => Self::exact(data_type, (*value).into()),
            Value::Int32(value) => Self::exact(data_type, (*value).into()),
            Value::Int64(value) => Self::exact(data_type, (*value).into()),
            Value::UInt32(value) => Self::exact(data_type, (*value).into()),
            Value::UInt64(value) => Self::exact(data_type, (*value).into()),
        };
        exact.unwrap_or_else(|_| Self::null(data_type))
    }
}
