//! Integers and decimals, both computed as an `i128` that counts units of the last digit.

use std::cmp::Ordering;
use std::ops::RangeInclusive;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal128Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type, UInt32Type,
    UInt64Type,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType};

use crate::family::Family;
use crate::rows::{Numbers, fill};
use crate::{Cause, DataType, Outcome};

pub(crate) const MAX_PRECISION: u8 = 38;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    TowardZero,
    HalfEven,
    HalfAwayFromZero,
    Floor,
    Ceiling,
}

impl Rounding {
    /// How a conversion to this type treats the digits that it has no room for.
    pub fn of(target: DataType) -> Self {
        match target {
            DataType::Numeric { .. } | DataType::Decimal { .. } => Self::TowardZero,
            _ => Self::HalfEven,
        }
    }

    /// What to add to a quotient that was cut toward zero and left a remainder.
    #[inline]
    pub fn step(self, quotient: i128, negative: bool, remainder_to_half: Ordering) -> i128 {
        let away = match self {
            Self::TowardZero => false,
            Self::HalfEven => remainder_to_half.then((quotient & 1).cmp(&0)).is_gt(),
            Self::HalfAwayFromZero => remainder_to_half.is_ge(),
            Self::Floor => negative,
            Self::Ceiling => !negative,
        };
        i128::from(away) * if negative { -1 } else { 1 }
    }

    /// The divisor must not be zero.
    #[inline]
    pub fn divide(self, dividend: i128, divisor: i128) -> i128 {
        let quotient = quotient(dividend, divisor);
        let remainder = (dividend - quotient * divisor).unsigned_abs();
        if remainder == 0 {
            return quotient;
        }
        let to_half = remainder.cmp(&(divisor.unsigned_abs() - remainder));
        quotient + self.step(quotient, (dividend < 0) != (divisor < 0), to_half)
    }
}

/// Ten to a power of at most [`MAX_PRECISION`].
#[inline]
pub(crate) fn power(exponent: u8) -> i128 {
    const POWERS: [i128; 39] = {
        let mut powers = [1; 39];
        let mut index = 1;
        while index < powers.len() {
            powers[index] = powers[index - 1] * 10;
            index += 1;
        }
        powers
    };
    POWERS[usize::from(exponent)]
}

/// Most values fit 64 bits, where multiplying and dividing are single instructions.
#[inline]
pub(crate) fn product(left: i128, right: i128) -> Option<i128> {
    match (i64::try_from(left), i64::try_from(right)) {
        (Ok(left), Ok(right)) => Some(i128::from(left) * i128::from(right)),
        _ => left.checked_mul(right),
    }
}

#[inline]
pub(crate) fn quotient(dividend: i128, divisor: i128) -> i128 {
    match (i64::try_from(dividend), i64::try_from(divisor)) {
        (Ok(dividend), Ok(divisor)) if divisor > 0 => (dividend / divisor).into(),
        _ => dividend / divisor,
    }
}

#[inline]
pub(crate) fn rescale(value: i128, from: u8, to: u8, rounding: Rounding) -> Result<i128, Cause> {
    match from.cmp(&to) {
        Ordering::Equal => Ok(value),
        Ordering::Less => product(value, power(to - from)).ok_or(Cause::Overflow),
        Ordering::Greater => Ok(rounding.divide(value, power(from - to))),
    }
}

/// The nearest double.
#[inline]
pub(crate) fn to_float(value: i128, scale: u8) -> f64 {
    // Both numbers are then exact as doubles, so the division is the only rounding.
    if value.unsigned_abs() < 1 << 53 && scale <= 18 {
        return value as i64 as f64 / power(scale) as i64 as f64;
    }
    let mut text = [0; 44];
    let mut length = 0;
    let (mut digits, mut exponent) = (itoa::Buffer::new(), itoa::Buffer::new());
    for part in [digits.format(value), "e-", exponent.format(scale)] {
        text[length..length + part.len()].copy_from_slice(part.as_bytes());
        length += part.len();
    }
    let parsed = str::from_utf8(&text[..length]).map(str::parse);
    parsed.ok().and_then(Result::ok).unwrap_or(f64::NAN)
}

pub(crate) fn range(data_type: DataType) -> RangeInclusive<i128> {
    let either_sign = |most: i128| -most..=most;
    match data_type {
        DataType::Numeric { precision, .. } => either_sign(power(precision) - 1),
        DataType::Decimal { .. } => either_sign((1 << 96) - 1),
        unsigned if unsigned.is_unsigned() => 0..=(1 << unsigned.bits()) - 1,
        signed => -(1 << (signed.bits() - 1))..=(1 << (signed.bits() - 1)) - 1,
    }
}

/// Reads a column of integers or decimals, or the ticks of a column of dates.
pub(crate) fn exacts(operand: &ArrayRef) -> Numbers<i128> {
    use arrow_schema::DataType as Arrow;
    fn widen<T: ArrowPrimitiveType<Native: Into<i128>>>(operand: &ArrayRef) -> Numbers<i128> {
        let values = operand.as_primitive::<T>().values();
        let wide: Vec<i128> = values.iter().map(|&value| value.into()).collect();
        Numbers::new(wide.into())
    }
    match operand.data_type() {
        Arrow::Int8 => widen::<Int8Type>(operand),
        Arrow::Int16 => widen::<Int16Type>(operand),
        Arrow::Int32 => widen::<Int32Type>(operand),
        Arrow::Int64 => widen::<Int64Type>(operand),
        Arrow::UInt8 => widen::<UInt8Type>(operand),
        Arrow::UInt16 => widen::<UInt16Type>(operand),
        Arrow::UInt32 => widen::<UInt32Type>(operand),
        Arrow::UInt64 => widen::<UInt64Type>(operand),
        _ => Numbers::of::<Decimal128Type>(operand),
    }
}

/// Makes a column of integers or decimals. A value outside the type's range is an overflow.
#[inline]
pub(crate) fn fill_exact(
    operands: &[ArrayRef],
    result: DataType,
    mut compute: impl FnMut(usize) -> Result<i128, Cause>,
) -> Outcome {
    let range = range(result);
    narrowed(result, |wide_type| {
        fill::<Decimal128Type>(operands, wide_type, |row| within(&range, compute(row)?))
    })
}

#[inline(always)]
pub(crate) fn within(range: &RangeInclusive<i128>, value: i128) -> Result<i128, Cause> {
    let fits = *range.start() <= value && value <= *range.end();
    fits.then_some(value).ok_or(Cause::Overflow)
}

/// Has a column made as decimals of the type that it is given, and makes integers of those.
#[inline(always)]
pub(crate) fn narrowed(result: DataType, fill_wide: impl FnOnce(DataType) -> Outcome) -> Outcome {
    let is_integer = result.family() == Family::Integer;
    let wide_type = if is_integer {
        DataType::Decimal { scale: 0 }
    } else {
        result
    };
    let mut outcome = fill_wide(wide_type);
    if is_integer {
        outcome.values = narrow(&outcome.values, result);
    }
    outcome
}

fn narrow(wide: &ArrayRef, integer: DataType) -> ArrayRef {
    let wide = wide.as_primitive::<Decimal128Type>();
    match integer {
        DataType::I1 => Arc::new(wide.unary::<_, Int8Type>(|value| value as i8)),
        DataType::I2 => Arc::new(wide.unary::<_, Int16Type>(|value| value as i16)),
        DataType::I4 => Arc::new(wide.unary::<_, Int32Type>(|value| value as i32)),
        DataType::UI1 => Arc::new(wide.unary::<_, UInt8Type>(|value| value as u8)),
        DataType::UI2 => Arc::new(wide.unary::<_, UInt16Type>(|value| value as u16)),
        DataType::UI4 => Arc::new(wide.unary::<_, UInt32Type>(|value| value as u32)),
        DataType::UI8 => Arc::new(wide.unary::<_, UInt64Type>(|value| value as u64)),
        _ => Arc::new(wide.unary::<_, Int64Type>(|value| value as i64)),
    }
}
