//! Values one after another, and the least and the greatest of them.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal128Type, Float32Type, Float64Type, Int32Type, Int64Type, UInt32Type, UInt64Type,
};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, BinaryViewArray};
use arrow_buffer::BooleanBuffer;
use arrow_cast::cast;
use arrow_schema::{ArrowError, DataType};
use parquet::basic::Type;
use parquet::data_type::ByteArray;
use parquet::file::statistics::{Statistics, ValueStatistics};
use parquet::schema::types::ColumnDescriptor;

/// Longer bounds would swell the footer, so a chunk that has one states none.
const LONGEST_BOUND: usize = 4096;

/// `None` where there are no values, or only NaN.
#[derive(Default)]
pub struct Bounds(Option<[Bound; 2]>);

#[derive(PartialEq, PartialOrd)]
enum Bound {
    Integer(i128),
    Float(f64),
    Bytes(Vec<u8>),
}

/// The same values in the width that the file has them in. Unsigned ones stay so, for their order.
pub fn physical(array: &ArrayRef, leaf: &ColumnDescriptor) -> Result<ArrayRef, ArrowError> {
    let decimals = || array.as_primitive::<Decimal128Type>();
    Ok(match (array.data_type(), leaf.physical_type()) {
        (DataType::Decimal128(..), Type::INT32) => {
            Arc::new(decimals().unary::<_, Int32Type>(|value| value as i32))
        }
        (DataType::Decimal128(..), Type::INT64) => {
            Arc::new(decimals().unary::<_, Int64Type>(|value| value as i64))
        }
        (DataType::UInt32 | DataType::UInt64, _) => array.clone(),
        (_, Type::INT32) => cast(array, &DataType::Int32)?,
        (_, Type::INT64) => cast(array, &DataType::Int64)?,
        (_, Type::BYTE_ARRAY) => cast(array, &DataType::BinaryView)?,
        _ => array.clone(),
    })
}

/// The values are from [`physical`], and none is NULL.
pub fn write(values: &ArrayRef, leaf: &ColumnDescriptor, body: &mut Vec<u8>) -> Bounds {
    Bounds(match values.data_type() {
        DataType::Int32 => integers(put::<Int32Type, 4>(values, i32::to_le_bytes, body)),
        DataType::Int64 => integers(put::<Int64Type, 8>(values, i64::to_le_bytes, body)),
        DataType::UInt32 => integers(put::<UInt32Type, 4>(values, u32::to_le_bytes, body)),
        DataType::UInt64 => integers(put::<UInt64Type, 8>(values, u64::to_le_bytes, body)),
        DataType::Float32 => floats(put::<Float32Type, 4>(values, f32::to_le_bytes, body)),
        DataType::Float64 => floats(put::<Float64Type, 8>(values, f64::to_le_bytes, body)),
        DataType::Decimal128(..) => {
            let values = values.as_primitive::<Decimal128Type>().values();
            values.iter().for_each(|&own| put_wide(own, leaf, body));
            integers(values)
        }
        DataType::Boolean => {
            let (count, trues) = (values.len(), values.as_boolean().true_count());
            write_bits(values.as_boolean().values(), body);
            (count > 0).then(|| [trues == count, trues > 0].map(|own| Bound::Integer(own.into())))
        }
        _ => texts(values.as_binary_view(), body),
    })
}

/// The last byte is filled up with zeros.
pub fn write_bits(bits: &BooleanBuffer, body: &mut Vec<u8>) {
    let end = body.len() + bits.len().div_ceil(8);
    body.extend(bits.bit_chunks().iter_padded().flat_map(u64::to_le_bytes));
    body.truncate(end);
}

fn put<'a, T: ArrowPrimitiveType, const WIDTH: usize>(
    values: &'a ArrayRef,
    bytes: impl Fn(T::Native) -> [u8; WIDTH],
    body: &mut Vec<u8>,
) -> &'a [T::Native] {
    let values = values.as_primitive::<T>().values();
    body.extend(values.iter().flat_map(|&value| bytes(value)));
    values
}

fn put_wide(decimal: i128, leaf: &ColumnDescriptor, body: &mut Vec<u8>) {
    body.extend_from_slice(&decimal.to_be_bytes()[16 - leaf.type_length() as usize..]);
}

fn integers<T: Copy + Ord + Into<i128>>(values: &[T]) -> Option<[Bound; 2]> {
    let widen = |[least, greatest]: [T; 2], &own| [least.min(own), greatest.max(own)];
    let bounds = values.iter().fold([*values.first()?; 2], widen);
    Some(bounds.map(|own| Bound::Integer(own.into())))
}

/// The format asks that NaN be left out, and that a bound of zero cover both zeros.
fn floats<T: Copy + Into<f64>>(values: &[T]) -> Option<[Bound; 2]> {
    let widen = |[least, greatest]: [f64; 2], own: f64| [least.min(own), greatest.max(own)];
    let values = values.iter().map(|&own| own.into());
    let [least, greatest] = values.fold([f64::INFINITY, f64::NEG_INFINITY], widen);
    (least <= greatest).then(|| [-(0.0 - least), greatest + 0.0].map(Bound::Float))
}

fn texts(values: &BinaryViewArray, body: &mut Vec<u8>) -> Option<[Bound; 2]> {
    body.reserve(values.lengths().map(|length| 4 + length as usize).sum());
    // A view holds its value's first four bytes, which settle most comparisons.
    let start = |view: &u128| ((view >> 32) as u32).swap_bytes();
    let mut least = (start(values.views().first()?), values.value(0));
    let mut greatest = least;
    for (row, view) in values.views().iter().enumerate() {
        let own = (start(view), values.value(row));
        body.extend_from_slice(&(own.1.len() as u32).to_le_bytes());
        body.extend_from_slice(own.1);
        (least, greatest) = (least.min(own), greatest.max(own));
    }
    let kept = |(_, own): (u32, &[u8])| own[..own.len().min(LONGEST_BOUND + 1)].to_vec();
    Some([least, greatest].map(kept).map(Bound::Bytes))
}

impl Bounds {
    pub fn widen(&mut self, Self(other): Self) {
        match (&mut self.0, other) {
            (Some([least, greatest]), Some([low, high])) => {
                if low < *least {
                    *least = low;
                }
                if high > *greatest {
                    *greatest = high;
                }
            }
            (own @ None, other) => *own = other,
            (Some(_), None) => {}
        }
    }

    pub fn statistics(&self, leaf: &ColumnDescriptor, nulls: usize) -> Statistics {
        let integer = |bound: &Bound| match bound {
            Bound::Integer(own) => Some(*own),
            _ => None,
        };
        let float = |bound: &Bound| match bound {
            Bound::Float(own) => Some(*own),
            _ => None,
        };
        let bytes = |bound: &Bound| match bound {
            Bound::Bytes(own) if own.len() <= LONGEST_BOUND => Some(ByteArray::from(own.clone())),
            _ => None,
        };
        let wide = |bound: &Bound| {
            let mut bytes = Vec::new();
            put_wide(integer(bound)?, leaf, &mut bytes);
            Some(ByteArray::from(bytes).into())
        };
        match leaf.physical_type() {
            Type::BOOLEAN => Statistics::Boolean(self.typed(nulls, |it| Some(integer(it)? != 0))),
            Type::INT32 => Statistics::Int32(self.typed(nulls, |it| Some(integer(it)? as i32))),
            Type::INT64 => Statistics::Int64(self.typed(nulls, |it| Some(integer(it)? as i64))),
            Type::FLOAT => Statistics::Float(self.typed(nulls, |it| Some(float(it)? as f32))),
            Type::DOUBLE => Statistics::Double(self.typed(nulls, float)),
            Type::BYTE_ARRAY => Statistics::ByteArray(self.typed(nulls, bytes)),
            _ => Statistics::FixedLenByteArray(self.typed(nulls, wide)),
        }
    }

    fn typed<T>(&self, nulls: usize, value: impl Fn(&Bound) -> Option<T>) -> ValueStatistics<T> {
        let bounds = self.0.as_ref();
        let bounds = bounds.and_then(|[least, greatest]| value(least).zip(value(greatest)));
        let (least, greatest) = bounds.unzip();
        ValueStatistics::new(least, greatest, None, Some(nulls as u64), false)
    }
}
