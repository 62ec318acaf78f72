//! Conversions among numbers and Booleans.

use std::fmt::Write;
use std::slice;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;

use super::read_decimal;
use super::significant::significant;
use crate::exact::{self, Rounding, exacts, fill_exact};
use crate::family::Family;
use crate::float::{fill_float, floats};
use crate::rows::fill_bool;
use crate::{Cause, DataType, Outcome};

pub(super) fn convert(column: &ArrayRef, from: DataType, to: DataType) -> Outcome {
    match from.family() {
        Family::Bool => from_bool(column, to),
        Family::Float => from_float(column, from, to),
        _ => from_exact(column, from.scale(), to),
    }
}

/// True is -1, or every bit set.
fn from_bool(column: &ArrayRef, to: DataType) -> Outcome {
    let values = column.as_boolean();
    let unsigned = to.is_unsigned();
    let (held_as, truth) = match unsigned {
        true => (to, *exact::range(to).end()),
        false => (DataType::I1, -1),
    };
    let numbers = fill_exact(slice::from_ref(column), held_as, |row| {
        Ok(truth * i128::from(values.value(row)))
    });
    numbers.then(|numbers| from_exact(numbers, 0, to))
}

fn from_exact(column: &ArrayRef, scale: u8, to: DataType) -> Outcome {
    let operands = slice::from_ref(column);
    let values = exacts(column);
    let (to_scale, rounding) = (to.scale(), Rounding::of(to));
    match to.family() {
        Family::Bool => fill_bool(operands, |row| Ok(values.at(row) != 0)),
        Family::Float => fill_float(operands, to, |row| {
            Ok(exact::to_float(values.at(row), scale))
        }),
        _ => fill_exact(operands, to, |row| {
            exact::rescale(values.at(row), scale, to_scale, rounding)
        }),
    }
}

fn from_float(column: &ArrayRef, from: DataType, to: DataType) -> Outcome {
    let operands = slice::from_ref(column);
    let values = floats(column);
    let finite = |row| Some(values.at(row)).filter(|value| value.is_finite());
    let mut digits = String::new();
    match to.family() {
        Family::Bool => fill_bool(operands, |row| Ok(values.at(row) != 0.0)),
        Family::Float => fill_float(operands, to, |row| Ok(values.at(row))),
        Family::Integer => fill_exact(operands, to, |row| {
            Ok(finite(row).ok_or(Cause::Overflow)?.round_ties_even() as i128)
        }),
        // Only the digits that the float is good for count. Otherwise 4.35, which is held as a
        // little less, would be cut to 4.34.
        _ => fill_exact(operands, to, |row| {
            let value = finite(row).ok_or(Cause::Overflow)?;
            if from == DataType::R8
                && let Some((digits, scale)) = significant(value, 15)
            {
                return exact::rescale(digits.into(), scale, to.scale(), Rounding::of(to));
            }
            digits.clear();
            let written = match from {
                DataType::R4 => write!(digits, "{:e}", value as f32),
                _ => write!(digits, "{value:.14e}"),
            };
            written.map_err(|_| Cause::Overflow)?;
            read_decimal(&digits, to)
        }),
    }
}
