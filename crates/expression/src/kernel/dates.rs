//! The date functions. A week begins on Sunday, and a value with an offset counts in UTC.

use super::Call;
use crate::exact::fill_exact;
use crate::ticks::{self, DAY, HOUR, MILLISECOND, MINUTE, Moment, SECOND, fill_moments};
use crate::{Cause, Outcome};

const WEEK: i64 = 7 * DAY;
/// 1970-01-01 was a Thursday.
const SINCE_SUNDAY: i64 = 4 * DAY;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DatePart {
    Year,
    Quarter,
    Month,
    DayOfYear,
    Day,
    Week,
    Weekday,
    Hour,
    Minute,
    Second,
    Millisecond,
}

/// How long a part is.
enum Unit {
    Months(i64),
    Ticks(i64),
}

impl DatePart {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "year" | "yy" | "yyyy" => Self::Year,
            "quarter" | "qq" | "q" => Self::Quarter,
            "month" | "mm" | "m" => Self::Month,
            "dayofyear" | "dy" | "y" => Self::DayOfYear,
            "day" | "dd" | "d" => Self::Day,
            "week" | "wk" | "ww" => Self::Week,
            "weekday" | "dw" | "w" => Self::Weekday,
            "hour" | "hh" => Self::Hour,
            "minute" | "mi" | "n" => Self::Minute,
            "second" | "ss" | "s" => Self::Second,
            "millisecond" | "ms" => Self::Millisecond,
            _ => return None,
        })
    }

    fn of_call(call: &Call<'_>) -> Self {
        Self::named(call.texts(0).at(0)).expect("the checker has read the name")
    }

    fn unit(self) -> Unit {
        match self {
            Self::Year => Unit::Months(12),
            Self::Quarter => Unit::Months(3),
            Self::Month => Unit::Months(1),
            Self::Week => Unit::Ticks(WEEK),
            Self::DayOfYear | Self::Day | Self::Weekday => Unit::Ticks(DAY),
            Self::Hour => Unit::Ticks(HOUR),
            Self::Minute => Unit::Ticks(MINUTE),
            Self::Second => Unit::Ticks(SECOND),
            Self::Millisecond => Unit::Ticks(MILLISECOND),
        }
    }

    #[inline(always)]
    fn of(self, ticks: i64) -> Result<i64, Cause> {
        let date = || ticks::date(ticks);
        let time = ticks.rem_euclid(DAY);
        Ok(match self {
            Self::Year => ticks::parts(ticks)?.0,
            Self::Quarter => (ticks::parts(ticks)?.1 + 2) / 3,
            Self::Month => ticks::parts(ticks)?.1,
            Self::DayOfYear => date()?.day_of_year().into(),
            Self::Day => ticks::parts(ticks)?.2,
            Self::Week => {
                let new_year = ticks::from_date(date()?.first_of_year());
                self.boundaries(ticks)? - self.boundaries(new_year)? + 1
            }
            Self::Weekday => (ticks + SINCE_SUNDAY).rem_euclid(WEEK) / DAY + 1,
            Self::Hour => time / HOUR,
            Self::Minute => time / MINUTE % 60,
            Self::Second => time / SECOND % 60,
            Self::Millisecond => time / MILLISECOND % 1000,
        })
    }

    /// How many boundaries of this part lie between a fixed start and a moment.
    #[inline]
    fn boundaries(self, ticks: i64) -> Result<i64, Cause> {
        Ok(match self.unit() {
            Unit::Ticks(unit) => (ticks + SINCE_SUNDAY).div_euclid(unit),
            Unit::Months(unit) => {
                let (year, month, _) = ticks::parts(ticks)?;
                (year * 12 + month - 1).div_euclid(unit)
            }
        })
    }

    /// A day that the new month lacks becomes its last.
    fn add(self, count: i64, ticks: i64) -> Option<i64> {
        match self.unit() {
            Unit::Ticks(unit) => ticks.checked_add(count.checked_mul(unit)?),
            Unit::Months(unit) => {
                let (year, month, day) = ticks::parts(ticks).ok()?;
                let months = (year * 12 + month - 1).checked_add(count.checked_mul(unit)?)?;
                let (year, month) = (months.div_euclid(12), months.rem_euclid(12) + 1);
                let mut days = (day.min(28)..=day).rev();
                let date = days.find_map(|day| ticks::from_parts(year, month, day))?;
                Some(date + ticks.rem_euclid(DAY))
            }
        }
    }
}

pub(crate) fn add(call: &Call<'_>) -> Outcome {
    let (part, counts, moments) = (DatePart::of_call(call), call.exacts(1), call.moments(2));
    fill_moments(call.operands, call.result, |row| {
        let count = i64::try_from(counts.at(row)).ok();
        let ticks = count.and_then(|count| part.add(count, moments.at(row).ticks));
        ticks.map(Moment::plain).ok_or(Cause::Overflow)
    })
}

pub(crate) fn difference(call: &Call<'_>) -> Outcome {
    let (part, starts, ends) = (DatePart::of_call(call), call.moments(1), call.moments(2));
    fill_exact(call.operands, call.result, |row| {
        Ok((part.boundaries(ends.at(row).ticks)? - part.boundaries(starts.at(row).ticks)?).into())
    })
}

pub(crate) fn part(call: &Call<'_>) -> Outcome {
    part_of_last(call, DatePart::of_call(call))
}

pub(crate) fn day(call: &Call<'_>) -> Outcome {
    part_of_last(call, DatePart::Day)
}

pub(crate) fn month(call: &Call<'_>) -> Outcome {
    part_of_last(call, DatePart::Month)
}

pub(crate) fn year(call: &Call<'_>) -> Outcome {
    part_of_last(call, DatePart::Year)
}

fn part_of_last(call: &Call<'_>, part: DatePart) -> Outcome {
    let moments = call.moments(call.operands.len() - 1);
    fill_exact(call.operands, call.result, |row| {
        Ok(part.of(moments.at(row).ticks)?.into())
    })
}
