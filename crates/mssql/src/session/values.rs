//! One value, from its bytes on the wire and back.

use encoding_rs::{UTF_8, UTF_16LE};
use model::sql::{Length, SqlType, length};

use super::types::{Column, Framing, WireType};

const SECOND: i64 = 10_000_000;
const MILLISECOND: i64 = SECOND / 1000;
const MINUTE: i64 = 60 * SECOND;
const DAY: i64 = 1440 * MINUTE;
/// In days from 1970-01-01.
const YEAR_1: i64 = -719_162;
const YEAR_1753: i64 = -79_257;
const YEAR_1900: i64 = -25_567;
const YEAR_10000: i64 = 2_932_897;
/// `datetime` counts in these.
const THREE_HUNDREDTHS_IN_A_DAY: i64 = 300 * 86_400;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    /// A bit, an integer, or the digits of money or a decimal at the scale of its type.
    Exact(i128),
    Float(f64),
    /// Ticks of 100 ns since 1970-01-01, or since midnight for a time. In UTC if there is an offset.
    Moment {
        ticks: i64,
        offset_minutes: i16,
    },
    /// In the order in which it is written.
    Guid([u8; 16]),
    Text(&'a str),
    Bytes(&'a [u8]),
}

/// Why a value cannot be sent as a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unfit {
    #[error("the value is NULL, which the column does not allow")]
    Null,
    #[error("the value is outside the range of its type")]
    Range,
    #[error("the value is longer than its type allows")]
    Length,
    #[error("the text has a character that the code page lacks")]
    CodePage,
}

/// The first three groups of a GUID travel with their low byte first.
fn swap_guid(mut bytes: [u8; 16]) -> [u8; 16] {
    for group in [0..4, 4..6, 6..8] {
        bytes[group].reverse();
    }
    bytes
}

#[inline]
fn unsigned(bytes: &[u8]) -> i64 {
    let digits = bytes.iter().rev();
    digits.fold(0, |sum, &byte| sum << 8 | i64::from(byte))
}

fn moment(ticks: i64) -> Value<'static> {
    let offset_minutes = 0;
    Value::Moment {
        ticks,
        offset_minutes,
    }
}

/// The ticks in the last digit of a time of this scale, and the bytes that the time takes.
fn resolution(scale: u8) -> (i64, usize) {
    let bytes = [3, 3, 3, 4, 4, 5, 5, 5][usize::from(scale)];
    (10_i64.pow(7 - u32::from(scale)), bytes)
}

fn read_time(bytes: &[u8], scale: u8) -> Option<(i64, &[u8])> {
    let (unit, length) = resolution(scale);
    let (time, rest) = bytes.split_at_checked(length)?;
    Some((unsigned(time) * unit, rest))
}

fn read_date(bytes: &[u8]) -> Option<i64> {
    let days = unsigned(bytes.get(..3)?) + YEAR_1;
    (days < YEAR_10000).then(|| days * DAY)
}

impl WireType {
    /// `None` if the bytes are not a value of the type, as with text that its encoding forbids.
    /// A `sql_variant` must be opened first.
    #[inline]
    pub fn read<'a>(self, bytes: &'a [u8], scratch: &'a mut String) -> Option<Value<'a>> {
        let exact = |value: i64| Value::Exact(value.into());
        let four = || Some(i32::from_le_bytes(bytes.try_into().ok()?));
        let eight = || Some(i64::from_le_bytes(bytes.try_into().ok()?));
        Some(match self.sql_type {
            SqlType::Bit => exact((*bytes.first()? != 0).into()),
            SqlType::TinyInt => exact((*bytes.first()?).into()),
            SqlType::SmallInt => exact(i16::from_le_bytes(bytes.try_into().ok()?).into()),
            SqlType::Int | SqlType::SmallMoney => exact(four()?.into()),
            SqlType::BigInt => exact(eight()?),
            SqlType::Money => exact(eight()?.rotate_left(32)),
            SqlType::Real => Value::Float(f32::from_bits(four()?.cast_unsigned()).into()),
            SqlType::Float => Value::Float(f64::from_bits(eight()?.cast_unsigned())),
            SqlType::Decimal { .. } => {
                let (&is_positive, digits) = bytes.split_first()?;
                let mut wide = [0; 16];
                wide.get_mut(..digits.len())?.copy_from_slice(digits);
                let size = i128::try_from(u128::from_le_bytes(wide)).ok()?;
                Value::Exact(if is_positive == 0 { -size } else { size })
            }
            SqlType::Date => moment(read_date(bytes)?),
            SqlType::Time(scale) => moment(read_time(bytes, scale)?.0),
            SqlType::DateTime2(scale) | SqlType::DateTimeOffset(scale) => {
                let (time, rest) = read_time(bytes, scale)?;
                let offset = rest.get(3..).and_then(|rest| rest.first_chunk());
                Value::Moment {
                    ticks: read_date(rest)? + time,
                    offset_minutes: offset.map_or(0, |bytes| i16::from_le_bytes(*bytes)),
                }
            }
            SqlType::SmallDateTime => {
                let (days, minutes) = bytes.split_at_checked(2).filter(|_| bytes.len() == 4)?;
                moment((unsigned(days) + YEAR_1900) * DAY + unsigned(minutes) * MINUTE)
            }
            SqlType::DateTime => {
                let (days, parts) = (i64::from(eight()? as i32) + YEAR_1900, eight()? >> 32);
                let milliseconds = (parts * 10 + 1) / 3;
                let is_date = (YEAR_1753..YEAR_10000).contains(&days);
                moment(is_date.then(|| days * DAY + milliseconds * MILLISECOND)?)
            }
            SqlType::Guid => Value::Guid(swap_guid(bytes.try_into().ok()?)),
            SqlType::Binary(_) | SqlType::VarBinary(_) => Value::Bytes(bytes),
            SqlType::Char(_) | SqlType::VarChar(_) if bytes.is_ascii() => {
                Value::Text(str::from_utf8(bytes).ok()?)
            }
            SqlType::Char(_) | SqlType::VarChar(_) => {
                decode(self.collation.encoding()?, bytes, scratch)?
            }
            SqlType::NChar(_) | SqlType::NVarChar(_) => decode(UTF_16LE, bytes, scratch)?,
            SqlType::Variant => return None,
        })
    }

    /// Whether the value would come back unchanged. It must not be NULL.
    pub fn holds(self, value: Value<'_>) -> bool {
        let (mut bytes, mut scratch) = (Vec::new(), String::new());
        self.write(value, &mut bytes).is_ok() && self.read(&bytes, &mut scratch) == Some(value)
    }

    /// Without its framing.
    #[inline]
    fn write(self, value: Value<'_>, out: &mut Vec<u8>) -> Result<(), Unfit> {
        fn narrow<T: TryFrom<i128>>(value: i128) -> Result<T, Unfit> {
            value.try_into().map_err(|_| Unfit::Range)
        }
        let Self {
            sql_type,
            collation,
        } = self;
        match (sql_type, value) {
            (SqlType::Bit | SqlType::TinyInt, Value::Exact(value)) => out.push(narrow(value)?),
            (SqlType::SmallInt, Value::Exact(value)) => {
                out.extend(narrow::<i16>(value)?.to_le_bytes())
            }
            (SqlType::Int | SqlType::SmallMoney, Value::Exact(value)) => {
                out.extend(narrow::<i32>(value)?.to_le_bytes());
            }
            (SqlType::BigInt, Value::Exact(value)) => {
                out.extend(narrow::<i64>(value)?.to_le_bytes())
            }
            (SqlType::Money, Value::Exact(value)) => {
                out.extend(narrow::<i64>(value)?.rotate_left(32).to_le_bytes());
            }
            (SqlType::Decimal { precision, .. }, Value::Exact(value)) => {
                if value.unsigned_abs() >= 10_u128.pow(precision.into()) {
                    return Err(Unfit::Range);
                }
                out.push((value >= 0).into());
                out.extend(value.unsigned_abs().to_le_bytes());
            }
            (SqlType::Real, Value::Float(value)) if (value as f32).is_finite() => {
                out.extend((value as f32).to_le_bytes());
            }
            (SqlType::Float, Value::Float(value)) if value.is_finite() => {
                out.extend(value.to_le_bytes());
            }
            (
                _,
                Value::Moment {
                    ticks,
                    offset_minutes,
                },
            ) => {
                self.write_moment(ticks, offset_minutes, out)
                    .ok_or(Unfit::Range)?;
            }
            (SqlType::Guid, Value::Guid(bytes)) => out.extend(swap_guid(bytes)),
            (SqlType::Binary(_) | SqlType::VarBinary(_), Value::Bytes(bytes)) => {
                out.extend_from_slice(bytes);
                admit(sql_type, bytes.len())?;
            }
            (SqlType::Char(_) | SqlType::VarChar(_), Value::Text(text)) => {
                let (bytes, _, is_lossy) = collation.encoding().unwrap_or(UTF_8).encode(text);
                if is_lossy || collation.encoding().is_none() && !text.is_ascii() {
                    return Err(Unfit::CodePage);
                }
                out.extend_from_slice(&bytes);
                admit(sql_type, bytes.len())?;
            }
            (SqlType::NChar(_) | SqlType::NVarChar(_), Value::Text(text)) => {
                admit(sql_type, write_utf16(text, out))?
            }
            _ => return Err(Unfit::Range),
        }
        Ok(())
    }

    #[inline]
    fn write_moment(self, ticks: i64, offset_minutes: i16, out: &mut Vec<u8>) -> Option<()> {
        let (days, time) = (ticks.div_euclid(DAY), ticks.rem_euclid(DAY));
        if let SqlType::Time(scale) | SqlType::DateTime2(scale) | SqlType::DateTimeOffset(scale) =
            self.sql_type
        {
            let (unit, length) = resolution(scale);
            out.extend_from_slice(&(time / unit).to_le_bytes()[..length]);
        }
        match self.sql_type {
            SqlType::Time(_) => {}
            SqlType::Date | SqlType::DateTime2(_) | SqlType::DateTimeOffset(_) => {
                (YEAR_1..YEAR_10000).contains(&days).then_some(())?;
                out.extend_from_slice(&(days - YEAR_1).to_le_bytes()[..3]);
                if matches!(self.sql_type, SqlType::DateTimeOffset(_)) {
                    out.extend(offset_minutes.to_le_bytes());
                }
            }
            // Microsoft's drivers drop the seconds, where T-SQL would round them.
            SqlType::SmallDateTime => {
                out.extend(u16::try_from(days - YEAR_1900).ok()?.to_le_bytes());
                out.extend(((time / MINUTE) as u16).to_le_bytes());
            }
            SqlType::DateTime => {
                let parts = (time * 300 + SECOND / 2) / SECOND;
                let days = days + parts / THREE_HUNDREDTHS_IN_A_DAY;
                (YEAR_1753..YEAR_10000).contains(&days).then_some(())?;
                out.extend(((days - YEAR_1900) as i32).to_le_bytes());
                out.extend(((parts % THREE_HUNDREDTHS_IN_A_DAY) as u32).to_le_bytes());
            }
            _ => return None,
        }
        Some(())
    }

    /// After a failure, `out` ends with part of the value.
    #[inline]
    pub(super) fn write_framed(
        self,
        framing: Framing,
        value: Value<'_>,
        out: &mut Vec<u8>,
    ) -> Result<(), Unfit> {
        const UNKNOWN_TOTAL: u64 = u64::MAX - 1;
        let (null, prefix): (&[u8], _) = match framing {
            Framing::Bare(_) if value == Value::Null => return Err(Unfit::Null),
            Framing::Bare(_) => return self.write(value, out),
            Framing::Byte | Framing::TextPointer => (&[0], 1),
            Framing::Short => (&[0xFF; 2], 2),
            Framing::Long => (&[0; 4], 4),
            Framing::Chunks | Framing::Document => (&[0xFF; 8], 4),
        };
        if matches!(value, Value::Null) {
            out.extend_from_slice(null);
            return Ok(());
        }
        if framing == Framing::Chunks {
            out.extend(UNKNOWN_TOTAL.to_le_bytes());
        }
        let start = out.len() + prefix;
        out.resize(start, 0);
        self.write(value, out)?;
        let length = out.len() - start;
        out[start - prefix..start].copy_from_slice(&length.to_le_bytes()[..prefix]);
        if framing == Framing::Chunks && length > 0 {
            out.extend([0; 4]);
        }
        Ok(())
    }
}

impl Column {
    /// Appends a value to a row of a bulk load. After a failure the row must be cut off again.
    #[inline]
    pub fn write(&self, value: Value<'_>, row: &mut Vec<u8>) -> Result<(), Unfit> {
        if matches!(value, Value::Null) && !self.is_nullable() {
            return Err(Unfit::Null);
        }
        self.wire_type.write_framed(self.framing, value, row)
    }
}

#[inline]
fn admit(sql_type: SqlType, units: usize) -> Result<(), Unfit> {
    let most = match length(sql_type) {
        Some(Length::Of(most)) => most.into(),
        _ => (1 << 30) - 1,
    };
    (units <= most).then_some(()).ok_or(Unfit::Length)
}

/// Returns the number of units.
#[inline]
pub(super) fn write_utf16(text: &str, out: &mut Vec<u8>) -> usize {
    let start = out.len();
    if text.is_ascii() {
        out.resize(start + 2 * text.len(), 0);
        let units = out[start..].as_chunks_mut::<2>().0.iter_mut();
        units
            .zip(text.bytes())
            .for_each(|(unit, byte)| unit[0] = byte);
    } else {
        out.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    }
    (out.len() - start) / 2
}

#[inline]
fn decode<'a>(
    encoding: &'static encoding_rs::Encoding,
    bytes: &[u8],
    scratch: &'a mut String,
) -> Option<Value<'a>> {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    // The decoder touches all of a string's spare room, so a long value's is not kept.
    scratch.clear();
    scratch.shrink_to(4096.max(4 * bytes.len()));
    scratch.reserve(decoder.max_utf8_buffer_length_without_replacement(bytes.len())?);
    let (result, _) = decoder.decode_to_string_without_replacement(bytes, scratch, true);
    (result == encoding_rs::DecoderResult::InputEmpty).then_some(Value::Text(scratch))
}
