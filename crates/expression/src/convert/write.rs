//! From every other type to text.

use std::fmt::Write;
use std::slice;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;

use super::significant::significant;
use super::{bytes, conventions_for};
use crate::exact::{exacts, power, quotient};
use crate::family::Family;
use crate::float::floats;
use crate::locale::{Clock, Conventions, NEUTRAL};
use crate::rows::{Binaries, fill_slices, fill_text};
use crate::text_buffer::TextBuffer;
use crate::ticks::{self, AUTOMATION_EPOCH, DAY, HOUR, Moment, Moments, SECOND};
use crate::{Cause, ConversionError, DataType, Locale, Outcome};

/// Of the date types, only `DT_DATE` is written as the locale has it.
pub(super) fn conventions(
    from: DataType,
    locale: Locale,
) -> Result<&'static Conventions, ConversionError> {
    let is_iso_date = from.family() == Family::Date && from != DataType::Date;
    if is_iso_date || from.family() == Family::Decimal && from.scale() == 0 {
        return Ok(&NEUTRAL);
    }
    let conventions = conventions_for(from, locale)?;
    match (from, conventions.clock) {
        (DataType::Date, Clock::Unknown) => Err(locale.unknown("writing DT_DATE")),
        _ => Ok(conventions),
    }
}

pub(super) fn write(column: &ArrayRef, from: DataType, conventions: &Conventions) -> Outcome {
    let operands = slice::from_ref(column);
    let point = conventions.point;
    match from.family() {
        Family::Text => Outcome::clean(column.clone()),
        Family::Bool => {
            let values = column.as_boolean();
            fill_slices(operands, |row| {
                Ok(if values.value(row) { "True" } else { "False" })
            })
        }
        Family::Integer | Family::Decimal => {
            let (values, scale) = (exacts(column), from.scale());
            let is_numeric = matches!(from, DataType::Numeric { .. });
            fill_text(operands, |row, text| {
                write_decimal(values.at(row), scale, point, !is_numeric, text);
                if scale > 0 && !is_numeric {
                    text.trim_end(b'0');
                    text.trim_end(point);
                }
                Ok(())
            })
        }
        Family::Float => {
            let values = floats(column);
            let digits = if from == DataType::R4 { 8 } else { 17 };
            let mut scratch = String::new();
            fill_text(operands, |row, text| {
                write_float(values.at(row), digits, point, &mut scratch, text)
                    .ok_or(Cause::Overflow)
            })
        }
        Family::Date | Family::Time => {
            let moments = Moments::of(column, from);
            match from {
                DataType::Date => fill_text(operands, |row, text| {
                    write_local(moments.at(row).ticks, conventions, text)
                }),
                DataType::DbDate => fill_text(operands, |row, text| {
                    write_iso_date(moments.at(row).ticks, text)
                }),
                _ => fill_text(operands, |row, text| write_iso(moments.at(row), from, text)),
            }
        }
        Family::Bytes | Family::Guid => {
            let values = Binaries::of(column);
            fill_text(operands, |row, text| {
                if from == DataType::Guid {
                    return bytes::write_guid(values.at(row), text).ok_or(Cause::Overflow);
                }
                bytes::write_hex(values.at(row), text);
                Ok(())
            })
        }
    }
}

/// `has_zero` says whether one stands before the point in a number under one.
#[inline(always)]
pub(crate) fn write_decimal(
    value: i128,
    scale: u8,
    point: u8,
    has_zero: bool,
    text: &mut TextBuffer,
) {
    text.push_first([b'-'], usize::from(value < 0));
    let (least, places) = (usize::from(has_zero || scale == 0), usize::from(scale));
    match (i64::try_from(value), scale) {
        (Ok(value), 0) => text.push_number(value.unsigned_abs(), 1),
        (Ok(value), 1..8) => text.push_fraction(value.unsigned_abs(), least, point, places),
        _ => {
            let unit = power(scale);
            let whole = quotient(value, unit);
            text.push_long_number(whole.unsigned_abs(), least);
            text.push_first([point], usize::from(scale > 0));
            text.push_long_number((value - whole * unit).unsigned_abs(), places);
        }
    }
}

/// Rounds to so many digits and drops the zeros at the end. A number that then needs more places
/// than that, before or after the point, gets an exponent.
fn write_float(
    value: f64,
    most_digits: u8,
    point: u8,
    scratch: &mut String,
    text: &mut TextBuffer,
) -> Option<()> {
    if value == 0.0 {
        text.push('0');
        return Some(());
    }
    let (mut digits, mut places) = match significant(value, most_digits) {
        Some((digits, places)) => (digits, i32::from(places)),
        None => formatted_digits(value, most_digits, scratch)?,
    };
    for (unit, zeros) in [
        (100_000_000, 8),
        (100_000_000, 8),
        (10_000, 4),
        (100, 2),
        (10, 1),
    ] {
        if digits % unit == 0 {
            (digits, places) = (digits / unit, places - zeros);
        }
    }
    let after_first = digits.unsigned_abs().ilog10() as i32;
    let (exponent, most_digits) = (after_first - places, i32::from(most_digits));
    if exponent >= most_digits || places > most_digits {
        write_decimal(digits.into(), after_first as u8, point, true, text);
        return write!(text, "E{exponent:+}").ok();
    }
    let padded = i128::from(digits) * power((-places).max(0) as u8);
    write_decimal(padded, places.max(0) as u8, point, true, text);
    Some(())
}

/// As [`significant`], for any finite value.
fn formatted_digits(value: f64, count: u8, scratch: &mut String) -> Option<(i64, i32)> {
    scratch.clear();
    write!(scratch, "{value:.*e}", usize::from(count) - 1).ok()?;
    scratch.retain(|character| character != '.');
    let (digits, exponent) = scratch.split_once('e')?;
    let places = i32::from(count) - 1 - exponent.parse::<i32>().ok()?;
    Some((digits.parse().ok()?, places))
}

#[inline(always)]
fn write_iso_date(ticks: i64, text: &mut TextBuffer) -> Result<(), Cause> {
    let (year, month, day) = ticks::parts(ticks)?;
    write_year(year, text)?;
    let ([m1, m2], [d1, d2]) = (pair(month as u32), pair(day as u32));
    text.push_first([b'-', m1, m2, b'-', d1, d2], 6);
    Ok(())
}

#[inline(always)]
fn write_iso(moment: Moment, from: DataType, text: &mut TextBuffer) -> Result<(), Cause> {
    let ticks = moment.local_ticks();
    if from.family() == Family::Date {
        write_iso_date(ticks, text)?;
        text.push(' ');
    }
    let time = ticks.rem_euclid(DAY);
    write_pair(time / HOUR, text);
    write_minutes_and_seconds(time, text);

    let nanoseconds = time % SECOND * 100;
    let (separator, digits) = match from {
        DataType::DbTimestamp => ('.', if nanoseconds == 0 { 0 } else { 9 }),
        DataType::FileTime => (':', 3),
        _ => ('.', from.scale()),
    };
    if digits > 0 {
        text.push(separator);
        text.push_number(nanoseconds as u64 / power(9 - digits) as u64, digits.into());
    }
    if from.has_offset() {
        let minutes = i64::from(moment.offset_minutes);
        text.push_str(if minutes < 0 { " -" } else { " +" });
        write_pair(minutes.abs() / 60, text);
        text.push(':');
        write_pair(minutes.abs() % 60, text);
    }
    Ok(())
}

/// As Windows writes an Automation date: no time at midnight, and no date on day zero.
fn write_local(ticks: i64, conventions: &Conventions, text: &mut TextBuffer) -> Result<(), Cause> {
    let time = ticks.rem_euclid(DAY);
    if ticks - time != AUTOMATION_EPOCH {
        let (year, month, day) = ticks::parts(ticks)?;
        for symbol in conventions.date.chars() {
            match symbol {
                'Y' => write_year(year, text)?,
                'M' => write_pair(month, text),
                'D' => write_pair(day, text),
                'm' => text.push_number(month as u64, 1),
                'd' => text.push_number(day as u64, 1),
                separator => text.push(separator),
            }
        }
        if time < SECOND {
            return Ok(());
        }
        text.push(' ');
    }
    let hour = time / HOUR;
    match conventions.clock {
        Clock::Twelve => text.push_number((hour as u64 + 11) % 12 + 1, 1),
        Clock::Unpadded => text.push_number(hour as u64, 1),
        Clock::Padded | Clock::Unknown => write_pair(hour, text),
    }
    write_minutes_and_seconds(time, text);
    if conventions.clock == Clock::Twelve {
        text.push_str(if hour < 12 { " AM" } else { " PM" });
    }
    Ok(())
}

#[inline(always)]
fn write_year(year: i64, text: &mut TextBuffer) -> Result<(), Cause> {
    let year = u32::try_from(year).map_err(|_| Cause::Overflow)?;
    let ([c1, c2], [y1, y2]) = (pair(year / 100), pair(year % 100));
    text.push_first([c1, c2, y1, y2], 4);
    Ok(())
}

#[inline(always)]
fn write_minutes_and_seconds(time: i64, text: &mut TextBuffer) {
    let seconds = (time / SECOND) as u32;
    let ([m1, m2], [s1, s2]) = (pair(seconds / 60 % 60), pair(seconds % 60));
    text.push_first([b':', m1, m2, b':', s1, s2], 6);
}

#[inline(always)]
fn write_pair(number: i64, text: &mut TextBuffer) {
    text.push_first(pair(number as u32), 2);
}

/// For a number under a hundred.
#[inline(always)]
fn pair(number: u32) -> [u8; 2] {
    const PAIRS: [[u8; 2]; 100] = {
        let (mut pairs, mut number) = ([[0; 2]; 100], 0);
        while number < 100 {
            pairs[number as usize] = [b'0' + number / 10, b'0' + number % 10];
            number += 1;
        }
        pairs
    };
    PAIRS[number as usize]
}
