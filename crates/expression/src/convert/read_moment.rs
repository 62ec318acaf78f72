//! Reads dates and times: ISO forms in every locale, and the locale's own order of day and month.

use crate::family::Family;
use crate::locale::Conventions;
use crate::ticks::{self, AUTOMATION_EPOCH, DAY, HOUR, MINUTE, Moment, SECOND};
use crate::{Cause, DataType};

/// The last year that two digits can stand for.
const TWO_DIGIT_YEAR_MAX: i64 = 2049;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Also says whether a fraction smaller than a tick was lost.
#[inline(always)]
pub(super) fn read_moment(
    text: &str,
    to: DataType,
    conventions: &Conventions,
    fast_parse: bool,
) -> Result<(Moment, bool), Cause> {
    match usual(text.as_bytes()) {
        Some(ticks) => Ok((Moment::plain(ticks), false)),
        None => unusual(text, to, conventions, fast_parse),
    }
}

/// `yyyy-mm-dd` and `yyyy-mm-dd hh:mm:ss`, with or without milliseconds.
#[inline(always)]
pub(super) fn usual(text: &[u8]) -> Option<i64> {
    let (date, time) = text.split_first_chunk::<10>()?;
    let [century, _, year, _, _, month, ..] = pairs(date.first_chunk()?, b"0000-00-")?;
    let [.., day, _] = pairs(date.last_chunk()?, b"00-00-00")?;
    let date = ticks::from_parts(century * 100 + year, month, day)?;
    let [b' ' | b'T', time @ ..] = time else {
        return time.is_empty().then_some(date);
    };
    let [hour, _, _, minute, _, _, second, _] = pairs(time.first_chunk()?, b"00:00:00")?;
    let milliseconds = match time.len() {
        8 => 0,
        12 => {
            let [.., hundredths, _, last] = pairs(time.last_chunk()?, b"0:00.000")?;
            hundredths * 10 + last / 10
        }
        _ => return None,
    };
    Some(date + time_ticks(hour, minute, second)? + milliseconds * ticks::MILLISECOND)
}

/// The number of two digits that starts at each place, if the text has a digit wherever the form
/// has a zero and is otherwise the same.
#[inline(always)]
fn pairs(text: &[u8; 8], form: &[u8; 8]) -> Option<[i64; 8]> {
    let mut slack = [0x7F; 8];
    for (slack, &symbol) in slack.iter_mut().zip(form) {
        *slack -= 9 * u8::from(symbol == b'0');
    }
    let digits = u64::from_le_bytes(*text) ^ u64::from_le_bytes(*form);
    let beyond = digits.wrapping_add(u64::from_le_bytes(slack)) | digits;
    if beyond & u64::from_le_bytes([0x80; 8]) != 0 {
        return None;
    }
    let pairs = digits * 10 + (digits >> 8);
    let at = |place: u32| i64::from((pairs >> (8 * place)) as u8);
    Some([at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)])
}

#[inline(never)]
fn unusual(
    text: &str,
    to: DataType,
    conventions: &Conventions,
    fast_parse: bool,
) -> Result<(Moment, bool), Cause> {
    let mut cursor = Cursor {
        rest: text.trim_ascii().as_bytes(),
        is_inexact: false,
    };
    let (local, expected) = match fast_parse {
        true => (cursor.iso(to), "a date or time in an ISO 8601 form"),
        false => (
            cursor.standard(to, conventions),
            "a date or time in ISO form or in the locale's order",
        ),
    };
    // Fast parse is documented to ignore an offset for the other types. Elsewhere that would
    // shift the value unseen, so it is left unread.
    let offset = match to.has_offset() || fast_parse {
        true => cursor.offset(),
        false => Some(0),
    };
    let (Some(local), Some(offset), []) = (local, offset, cursor.rest) else {
        return Err(Cause::Unreadable(expected));
    };
    let offset = if to.has_offset() { offset } else { 0 };
    let moment = Moment {
        ticks: local - offset * MINUTE,
        offset_minutes: offset as i16,
    };
    Ok((moment, cursor.is_inexact))
}

#[inline(always)]
fn time_ticks(hour: i64, minute: i64, second: i64) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60)
        .then_some(hour * HOUR + minute * MINUTE + second * SECOND)
}

/// One of the three parts of a date.
#[derive(Clone, Copy)]
enum Part {
    Number { value: i64, digits: usize },
    Month(i64),
}

struct Cursor<'a> {
    rest: &'a [u8],
    is_inexact: bool,
}

impl<'a> Cursor<'a> {
    fn standard(&mut self, to: DataType, conventions: &Conventions) -> Option<i64> {
        if matches!(self.rest, [_, b':', ..] | [_, _, b':', ..]) {
            let has_time = to != DataType::DbDate;
            return Some(AUTOMATION_EPOCH + self.time().filter(|_| has_time)?);
        }
        let date = self.date(conventions)?;
        if self.run(|byte| b" T".contains(byte)).is_empty() || !self.is_at_digit() {
            return Some(date);
        }
        Some(date + self.time()?)
    }

    fn date(&mut self, conventions: &Conventions) -> Option<i64> {
        use Part::{Month, Number};
        let first = self.part()?;
        let mut later = || {
            let separator = self.run(|byte| b"-/., ".contains(byte));
            self.part().filter(|_| !separator.is_empty())
        };
        let order = conventions.date.as_bytes()[0].to_ascii_lowercase();
        let (year, month, day) = match (first, later()?, later()?) {
            (year @ Number { digits: 4, .. }, month, day) => (year, month, day),
            (month @ Month(_), day, year) | (day, month @ Month(_), year) => (year, month, day),
            (month, day, year) if order == b'm' => (year, month, day),
            (day, month, year) if order == b'd' => (year, month, day),
            _ => return None,
        };
        let year = match year {
            Number { value, digits: 4 } => value,
            Number { value, digits: 2 } => TWO_DIGIT_YEAR_MAX - (TWO_DIGIT_YEAR_MAX - value) % 100,
            _ => return None,
        };
        let (Number { value: month, .. } | Month(month), Number { value: day, .. }) = (month, day)
        else {
            return None;
        };
        ticks::from_parts(year, month, day)
    }

    fn part(&mut self) -> Option<Part> {
        let word = self.run(u8::is_ascii_alphabetic);
        if word.is_empty() {
            let digits = self.run(u8::is_ascii_digit);
            let value = number(digits, 4)?;
            let digits = digits.len();
            return Some(Part::Number { value, digits });
        }
        let index = MONTHS.iter().map(|name| name.as_bytes()).position(|name| {
            word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(&name[..3])
        });
        Some(Part::Month(index? as i64 + 1))
    }

    fn time(&mut self) -> Option<i64> {
        let mut hour = self.short_number()?;
        self.skip(b":").then_some(())?;
        let minute = self.short_number()?;
        let (mut second, mut fraction) = (0, 0);
        if self.skip(b":") {
            second = self.short_number()?;
            // `DT_FILETIME` is written with a colon before its milliseconds.
            let is_after_colon = matches!(self.rest, [b':', _, _, _]);
            if self.skip(b".,") || is_after_colon && self.skip(b":") {
                fraction = self.fraction(SECOND)?;
            }
        }
        self.run(|&byte| byte == b' ');
        if let [half @ (b'A' | b'a' | b'P' | b'p'), b'M' | b'm', rest @ ..] = self.rest {
            let is_afternoon = half.eq_ignore_ascii_case(&b'p');
            self.rest = rest;
            hour = match hour {
                ..=12 => hour % 12 + 12 * i64::from(is_afternoon),
                _ => is_afternoon.then_some(hour)?,
            };
        }
        Some(time_ticks(hour, minute, second)? + fraction)
    }

    fn iso(&mut self, to: DataType) -> Option<i64> {
        if to.family() == Family::Time {
            return self.iso_time();
        }
        let year = self.fixed(4)?;
        let (mut month, mut day) = (1, 1);
        if self.skip(b"-") {
            month = self.fixed(2)?;
            if self.skip(b"-") {
                day = self.fixed(2)?;
            }
        } else if self.is_at_digit() {
            (month, day) = (self.fixed(2)?, self.fixed(2)?);
        }
        let time = if self.skip(b"T ") {
            self.iso_time()?
        } else {
            0
        };
        Some(ticks::from_parts(year, month, day)? + time)
    }

    /// The last part that is given may have a fraction. 24:00 and a leap second both run into the
    /// next day.
    fn iso_time(&mut self) -> Option<i64> {
        let mut ticks = self.fixed(2)? * HOUR;
        let mut last_unit = HOUR;
        for unit in [MINUTE, SECOND] {
            if !self.skip(b":") && !self.is_at_digit() {
                break;
            }
            let count = self.fixed(2)?;
            ticks += count * unit;
            last_unit = unit;
            (count < 60 || count == 60 && unit == SECOND && ticks == DAY).then_some(())?;
        }
        if self.skip(b".,") {
            ticks += self.fraction(last_unit)?;
        }
        (ticks <= DAY).then_some(ticks)
    }

    /// In minutes, and 0 if there is none.
    fn offset(&mut self) -> Option<i64> {
        self.run(|&byte| byte == b' ');
        let sign = if self.rest.starts_with(b"-") { -1 } else { 1 };
        if self.skip(b"Z") || !self.skip(b"+-") {
            return Some(0);
        }
        self.run(|&byte| byte == b' ');
        let hours = self.fixed(2).or_else(|| self.fixed(1))?;
        let has_minutes = self.skip(b":") || self.is_at_digit();
        let minutes = if has_minutes { self.fixed(2)? } else { 0 };
        let total = hours * 60 + minutes;
        (minutes < 60 && total <= 14 * 60).then_some(sign * total)
    }

    fn fraction(&mut self, unit: i64) -> Option<i64> {
        let digits = self.run(u8::is_ascii_digit);
        let (kept, dropped) = digits.split_at(digits.len().min(7));
        self.is_inexact = dropped.iter().any(|&digit| digit != b'0');
        Some(number(kept, 7)? * (unit / 10_i64.pow(kept.len() as u32)))
    }

    fn short_number(&mut self) -> Option<i64> {
        number(self.run(u8::is_ascii_digit), 2)
    }

    fn fixed(&mut self, length: usize) -> Option<i64> {
        let (digits, rest) = self.rest.split_at_checked(length)?;
        digits.iter().all(u8::is_ascii_digit).then_some(())?;
        self.rest = rest;
        number(digits, length)
    }

    fn is_at_digit(&self) -> bool {
        self.rest.first().is_some_and(u8::is_ascii_digit)
    }

    fn skip(&mut self, any_of: &[u8]) -> bool {
        let found = self.rest.first().is_some_and(|byte| any_of.contains(byte));
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn run(&mut self, belongs: impl Fn(&u8) -> bool) -> &'a [u8] {
        let length = self.rest.iter().take_while(|byte| belongs(byte)).count();
        let (run, rest) = self.rest.split_at(length);
        self.rest = rest;
        run
    }
}

fn number(digits: &[u8], most_digits: usize) -> Option<i64> {
    let add = |value, digit: &u8| value * 10 + i64::from(digit - b'0');
    (1..=most_digits)
        .contains(&digits.len())
        .then(|| digits.iter().fold(0, add))
}
