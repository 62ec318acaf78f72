//! The numbers of one column's values, whatever its type.

use arrow_array::builder::make_view;
use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, ArrayRef, BinaryViewArray, Decimal128Array};
use arrow_buffer::{ArrowNativeType, NullBuffer, ScalarBuffer};
use arrow_schema::{ArrowError, DataType};

use crate::ABSENT;
use crate::integers::Integers;
use crate::texts::{LONGEST_INLINE, Texts};

/// It uses one of its two tables.
#[derive(Default)]
pub struct Column {
    counter: Counter,
    integers: Integers,
    texts: Texts,
}

/// Hands out a column's numbers.
#[derive(Default)]
pub struct Counter {
    count: u32,
    null: Option<u32>,
}

pub struct Values {
    form: Form,
    nulls: Option<NullBuffer>,
}

enum Form {
    Integers(ScalarBuffer<i64>),
    Bytes(BinaryViewArray),
}

impl Column {
    pub fn count(&self) -> usize {
        self.counter.count as usize
    }

    pub fn size(&self) -> usize {
        self.integers.size() + self.texts.size()
    }

    pub fn find(&self, values: &Values) -> Vec<u32> {
        let mut numbers = match &values.form {
            Form::Integers(keys) => self.integers.find(keys),
            Form::Bytes(keys) => self.texts.find(keys),
        };
        if let Some(nulls) = &values.nulls {
            for row in (!nulls.inner()).set_indices() {
                numbers[row] = self.counter.null.unwrap_or(ABSENT);
            }
        }
        numbers
    }

    /// If the values are likely to be new, room is made for all of them at once.
    pub fn number(&mut self, values: &Values, are_new: bool) -> Vec<u32> {
        let (nulls, counter) = (values.nulls.as_ref(), &mut self.counter);
        match &values.form {
            Form::Integers(keys) => self.integers.number(keys, nulls, are_new, counter),
            Form::Bytes(keys) => self.texts.number(keys, are_new, counter),
        }
    }
}

impl Counter {
    pub fn count(&self) -> usize {
        self.count as usize
    }

    pub fn take(&mut self) -> u32 {
        self.count += 1;
        self.count - 1
    }

    /// The number of each row. `of_value` is not asked about NULL.
    #[inline]
    pub fn each(
        &mut self,
        rows: usize,
        nulls: Option<&NullBuffer>,
        mut of_value: impl FnMut(usize, &mut Self) -> u32,
    ) -> Vec<u32> {
        let number = |row| match nulls.is_some_and(|nulls| nulls.is_null(row)) {
            false => of_value(row, self),
            true => {
                let null = self.null.unwrap_or_else(|| self.take());
                *self.null.insert(null)
            }
        };
        (0..rows).map(number).collect()
    }
}

impl Values {
    pub fn of(array: &ArrayRef) -> Result<Self, ArrowError> {
        let form = match (array.data_type(), array.data_type().primitive_width()) {
            (DataType::Utf8View, _) => Form::Bytes(array.as_string_view().clone().to_binary_view()),
            (DataType::Boolean, _) => {
                Form::Integers(array.as_boolean().values().iter().map(i64::from).collect())
            }
            (DataType::Decimal128(..=18, _), _) => {
                let values = array.as_primitive::<Decimal128Type>().values().iter();
                Form::Integers(values.map(|&value| value as i64).collect())
            }
            (DataType::Decimal128(..), _) => Form::Bytes(wide_numbers(array.as_primitive())),
            (_, Some(1)) => widened::<i8>(array),
            (_, Some(2)) => widened::<i16>(array),
            (_, Some(4)) => widened::<i32>(array),
            (_, Some(8)) => Form::Integers(bits(array)),
            _ => {
                let bytes = arrow_cast::cast(array, &DataType::BinaryView)?;
                Form::Bytes(bytes.as_binary_view().clone())
            }
        };
        let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
        Ok(Self {
            form,
            nulls: nulls.cloned(),
        })
    }

    pub fn pairs(left: &[u32], right: &[u32]) -> Self {
        let pair = |(&left, &right)| i64::from(left) << 32 | i64::from(right);
        Self {
            form: Form::Integers(left.iter().zip(right).map(pair).collect()),
            nulls: None,
        }
    }
}

fn bits<T: ArrowNativeType>(array: &ArrayRef) -> ScalarBuffer<T> {
    let data = array.to_data();
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}

fn widened<T: ArrowNativeType + Into<i64>>(array: &ArrayRef) -> Form {
    Form::Integers(bits::<T>(array).iter().map(|&it| it.into()).collect())
}

/// Nearly every one fits in a view, and is then compared in one step.
fn wide_numbers(array: &Decimal128Array) -> BinaryViewArray {
    let spare_bits = 128 - 8 * LONGEST_INLINE;
    let view = |(row, &value): (u32, &i128)| match value << spare_bits >> spare_bits == value {
        true => value.cast_unsigned() << spare_bits | u128::from(LONGEST_INLINE),
        false => make_view(&value.to_ne_bytes(), 0, row * 16),
    };
    let views = (0..).zip(array.values()).map(view).collect();
    let buffers = vec![array.values().inner().clone()];
    BinaryViewArray::new(views, buffers, array.nulls().cloned())
}
