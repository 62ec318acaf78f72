//! Dates and times as ticks of 100 ns since 1970-01-01.

use std::ops::Range;

use arrow_array::ArrayRef;
use arrow_array::types::{Decimal128Type, Int64Type};
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};

use crate::rows::{Numbers, fill};
use crate::{Cause, DataType, Outcome};

pub(crate) const MILLISECOND: i64 = 10_000;
pub(crate) const SECOND: i64 = 1000 * MILLISECOND;
pub(crate) const MINUTE: i64 = 60 * SECOND;
pub(crate) const HOUR: i64 = 60 * MINUTE;
pub(crate) const DAY: i64 = 24 * HOUR;

/// 1899-12-30, from which `DT_DATE` counts its days.
pub(crate) const AUTOMATION_EPOCH: i64 = -25_569 * DAY;
/// Where SQL Server's `datetime` begins.
pub(crate) const YEAR_1753: i64 = -79_257 * DAY;
const YEAR_1: i64 = -719_162 * DAY;
const YEAR_100: i64 = -683_003 * DAY;
const YEAR_1601: i64 = -134_774 * DAY;
const YEAR_10000: i64 = 2_932_897 * DAY;
/// The calendar's arithmetic counts from the first of March so many years before year 0. No number
/// in it is then negative, and a leap day is the last of its year.
const YEARS_BEFORE_ZERO: i64 = 82 * 400;
const DAYS_IN_400_YEARS: u32 = 146_097;
const DAYS_BEFORE_EPOCH: i64 = 82 * DAYS_IN_400_YEARS as i64 + 719_468;

/// A date or time of any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Moment {
    /// In UTC, where there is an offset.
    pub ticks: i64,
    pub offset_minutes: i16,
}

impl Moment {
    pub fn plain(ticks: i64) -> Self {
        Self {
            ticks,
            offset_minutes: 0,
        }
    }

    pub fn local_ticks(self) -> i64 {
        self.ticks + i64::from(self.offset_minutes) * MINUTE
    }
}

pub(crate) enum Moments {
    Plain(Numbers<i64>),
    WithOffset(Numbers<i128>),
}

impl Moments {
    pub fn of(operand: &ArrayRef, data_type: DataType) -> Self {
        if data_type.has_offset() {
            Self::WithOffset(Numbers::of::<Decimal128Type>(operand))
        } else {
            Self::Plain(Numbers::of::<Int64Type>(operand))
        }
    }

    #[inline]
    pub fn at(&self, row: usize) -> Moment {
        match self {
            Self::Plain(ticks) => Moment::plain(ticks.at(row)),
            Self::WithOffset(packed) => Moment {
                ticks: (packed.at(row) >> 16) as i64,
                offset_minutes: ((packed.at(row) & 0xFFFF) - 0x8000) as i16,
            },
        }
    }
}

/// A moment outside the type's range is an overflow.
#[inline]
pub(crate) fn fill_moments(
    operands: &[ArrayRef],
    result: DataType,
    mut compute: impl FnMut(usize) -> Result<Moment, Cause>,
) -> Outcome {
    let range = range(result);
    if result.has_offset() {
        return fill::<Decimal128Type>(operands, result, |row| {
            let moment = compute(row)?;
            let packed = (i128::from(moment.ticks) << 16) + i128::from(moment.offset_minutes);
            let fits = range.contains(&moment.ticks) && range.contains(&moment.local_ticks());
            fits.then_some(packed + 0x8000).ok_or(Cause::Overflow)
        });
    }
    fill::<Int64Type>(operands, result, |row| {
        let ticks = compute(row)?.ticks;
        range
            .contains(&ticks)
            .then_some(ticks)
            .ok_or(Cause::Overflow)
    })
}

pub(crate) fn range(data_type: DataType) -> Range<i64> {
    match data_type {
        DataType::Date => YEAR_100..YEAR_10000,
        DataType::FileTime => YEAR_1601..YEAR_10000,
        _ => YEAR_1..YEAR_10000,
    }
}

#[inline]
pub(crate) fn from_date(date: Date) -> i64 {
    from_valid_parts(date.year().into(), date.month() as u32, date.day().into())
}

/// If there is such a day in a year of four digits.
#[inline(always)]
pub(crate) fn from_parts(year: i64, month: i64, day: i64) -> Option<i64> {
    const USUAL_DAYS: [i64; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let days = *USUAL_DAYS.get(usize::try_from(month).ok()?)?;
    let is_leap_day = || (month, day) == (2, 29) && Date::new(year as i16, 2, 29).is_ok();
    let exists = (0..10_000).contains(&year) && ((1..=days).contains(&day) || is_leap_day());
    if !exists {
        return None;
    }
    Some(from_valid_parts(year, month as u32, day))
}

#[inline(always)]
fn from_valid_parts(year: i64, month: u32, day: i64) -> i64 {
    let is_early = u32::from(month <= 2);
    let year = (year + YEARS_BEFORE_ZERO) as u32 - is_early;
    let month = month + 12 * is_early;
    let days = 1461 * year / 4 - year / 100 + year / 400 + (979 * month - 2919) / 32;
    (i64::from(days) + day - 1 - DAYS_BEFORE_EPOCH) * DAY
}

pub(crate) fn from_date_time(date_time: DateTime) -> i64 {
    let time = date_time.time().duration_since(Time::midnight());
    from_date(date_time.date()) + (time.as_nanos() / 100) as i64
}

pub(crate) fn date(ticks: i64) -> Result<Date, Cause> {
    let (year, month, day) = parts(ticks)?;
    Date::new(year as i16, month as i8, day as i8).map_err(|_| Cause::Overflow)
}

/// The year, month and day, by Neri and Schneider's method, which is several times faster than
/// adding days to a date.
#[inline(always)]
pub(crate) fn parts(ticks: i64) -> Result<(i64, i64, i64), Cause> {
    let quarters = 4 * (ticks.div_euclid(DAY) + DAYS_BEFORE_EPOCH) as u32 + 3;
    let in_century = (quarters % DAYS_IN_400_YEARS) | 3;
    let day_of_year = in_century % 1461 / 4;
    let is_early = u32::from(day_of_year >= 306);
    let year = quarters / DAYS_IN_400_YEARS * 100 + in_century / 1461 + is_early;
    let month_and_day = 2141 * day_of_year + 197_913;
    let month = (month_and_day >> 16) - 12 * is_early;
    let day = (month_and_day & 0xFFFF) / 2141 + 1;
    match i64::from(year) - YEARS_BEFORE_ZERO {
        year @ -9999..=9999 => Ok((year, month.into(), day.into())),
        _ => Err(Cause::Overflow),
    }
}

pub(crate) fn date_time(ticks: i64) -> Result<DateTime, Cause> {
    let time = SignedDuration::from_nanos(ticks.rem_euclid(DAY) * 100);
    Ok(date(ticks)?.to_datetime(Time::midnight().wrapping_add(time)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_calendar_agrees_with_the_library() {
        let epoch = Date::constant(1970, 1, 1);
        for days in (-719_600..2_932_897).step_by(13).chain(-800..12_000) {
            let day = epoch + SignedDuration::from_hours(24 * days);
            assert_eq!((date(days * DAY), from_date(day)), (Ok(day), days * DAY));
        }
        for (year, month) in [0, 1900, 2000, 2023, 2024]
            .into_iter()
            .flat_map(|year| (0..14).map(move |month| (year, month)))
        {
            for day in 0..33 {
                let expected = Date::new(year, month, day).ok().map(from_date);
                assert_eq!(from_parts(year.into(), month.into(), day.into()), expected);
            }
        }
        for ticks in [i64::MIN, YEAR_10000, i64::MAX] {
            assert_eq!(date(ticks), Err(Cause::Overflow));
        }
    }

    #[test]
    fn the_named_days_are_the_days_that_they_name() {
        for (ticks, day) in [
            (AUTOMATION_EPOCH, "1899-12-30"),
            (YEAR_1, "0001-01-01"),
            (YEAR_100, "0100-01-01"),
            (YEAR_1601, "1601-01-01"),
            (YEAR_1753, "1753-01-01"),
            (YEAR_10000 - DAY, "9999-12-31"),
        ] {
            assert_eq!(from_date(day.parse().unwrap()), ticks, "{day}");
            assert_eq!(date(ticks + DAY - 1).unwrap().to_string(), day);
        }
    }
}
