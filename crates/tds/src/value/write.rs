//! The columns and output values that clients receive.

use encoding_rs::{EncoderResult, WINDOWS_1252};
use model::sql::{Length, SqlType, SqlValue, Typed};

use super::{COLLATION, Fixed, NO_LENGTH, NULL_CHUNKS, SHORT_BYTES, id, time};
use crate::bytes::{put_counted, put_unsigned, put_utf16};

/// The longest `sql_variant`, with its description.
const VARIANT_BYTES: u32 = 8009;

/// How a type is described, and how its values are delimited.
enum Layout {
    Fixed(&'static Fixed),
    Decimal {
        precision: u8,
        scale: u8,
    },
    Temporal {
        id: u8,
        scale: Option<u8>,
    },
    /// Without a limit, it is a `max` type.
    String {
        id: u8,
        limit_bytes: Option<u16>,
        is_text: bool,
    },
    Variant,
}

fn layout(sql_type: SqlType) -> Layout {
    let string = |id, length, unit_bytes: u16| Layout::String {
        id,
        limit_bytes: match length {
            Length::Of(units) => Some(units.max(1).saturating_mul(unit_bytes).min(SHORT_BYTES)),
            Length::Max => None,
        },
        is_text: !matches!(id, id::BINARY | id::VARBINARY),
    };
    let temporal = |id, scale| Layout::Temporal { id, scale };
    match sql_type {
        SqlType::Decimal { precision, scale } => Layout::Decimal { precision, scale },
        SqlType::Char(length) => string(id::CHAR, Length::Of(length), 1),
        SqlType::VarChar(length) => string(id::VARCHAR, length, 1),
        SqlType::NChar(length) => string(id::NCHAR, Length::Of(length), 2),
        SqlType::NVarChar(length) => string(id::NVARCHAR, length, 2),
        SqlType::Binary(length) => string(id::BINARY, Length::Of(length), 1),
        SqlType::VarBinary(length) => string(id::VARBINARY, length, 1),
        SqlType::Date => temporal(id::DATE, None),
        SqlType::Time(scale) => temporal(id::TIME, Some(scale)),
        SqlType::DateTime2(scale) => temporal(id::DATETIME2, Some(scale)),
        SqlType::DateTimeOffset(scale) => temporal(id::DATETIMEOFFSET, Some(scale)),
        _ => Fixed::find(|fixed| fixed.sql_type == sql_type).map_or(Layout::Variant, Layout::Fixed),
    }
}

pub fn is_large(sql_type: SqlType) -> bool {
    matches!(
        layout(sql_type),
        Layout::String {
            limit_bytes: None,
            ..
        }
    )
}

pub fn put_type(out: &mut Vec<u8>, sql_type: SqlType) {
    match layout(sql_type) {
        Layout::Fixed(fixed) => out.extend([fixed.nullable_id, fixed.width]),
        Layout::Decimal { precision, scale } => out.extend([
            id::DECIMAL,
            1 + magnitude_bytes(precision),
            precision,
            scale,
        ]),
        Layout::Temporal { id, scale } => {
            out.push(id);
            out.extend(scale);
        }
        Layout::String {
            id,
            limit_bytes,
            is_text,
        } => {
            out.push(id);
            out.extend(limit_bytes.unwrap_or(NO_LENGTH).to_le_bytes());
            if is_text {
                out.extend(COLLATION);
            }
        }
        Layout::Variant => {
            out.push(id::VARIANT);
            out.extend(VARIANT_BYTES.to_le_bytes());
        }
    }
}

/// `None` if the value does not fit the type. Part of it may have been written.
pub fn put(out: &mut Vec<u8>, sql_type: SqlType, value: &SqlValue) -> Option<()> {
    match (layout(sql_type), value) {
        (
            Layout::String {
                limit_bytes: None, ..
            },
            SqlValue::Null,
        ) => out.extend(NULL_CHUNKS),
        (Layout::String { .. }, SqlValue::Null) => out.extend(NO_LENGTH.to_le_bytes()),
        (
            Layout::String {
                limit_bytes: None, ..
            },
            _,
        ) => {
            let mut content = Vec::new();
            put_content(&mut content, sql_type, value)?;
            out.extend((content.len() as u64).to_le_bytes());
            for chunk in content.chunks(SHORT_BYTES.into()) {
                put_counted(out, chunk, 4);
            }
            put_counted(out, &[], 4);
        }
        (
            Layout::String {
                limit_bytes: Some(limit),
                ..
            },
            _,
        ) => {
            put_measured(out, 2, limit.into(), |out| {
                put_content(out, sql_type, value)
            })?;
        }
        (Layout::Variant, SqlValue::Null) => put_counted(out, &[], 4),
        (Layout::Variant, SqlValue::Variant(held)) => {
            put_measured(out, 4, VARIANT_BYTES as usize, |out| put_variant(out, held))?;
        }
        (_, SqlValue::Null) => out.push(0),
        _ => put_measured(out, 1, u8::MAX.into(), |out| {
            put_content(out, sql_type, value)
        })?,
    }
    Some(())
}

/// Writes a length of `width` bytes before whatever `fill` writes.
fn put_measured(
    out: &mut Vec<u8>,
    width: usize,
    limit: usize,
    fill: impl FnOnce(&mut Vec<u8>) -> Option<()>,
) -> Option<()> {
    let start = out.len() + width;
    out.resize(start, 0);
    fill(out)?;
    let length = out.len() - start;
    out[start - width..start].copy_from_slice(&length.to_le_bytes()[..width]);
    (length <= limit).then_some(())
}

fn put_variant(out: &mut Vec<u8>, held: &Typed) -> Option<()> {
    let (id, properties) = match layout(held.sql_type) {
        Layout::Fixed(fixed) => (fixed.id, Vec::new()),
        Layout::Decimal { precision, scale } => (id::DECIMAL, vec![precision, scale]),
        Layout::Temporal { id, scale } => (id, Vec::from_iter(scale)),
        Layout::String {
            id,
            limit_bytes,
            is_text,
        } => {
            let collation: &[u8] = if is_text { &COLLATION } else { &[] };
            (
                id,
                [collation, &limit_bytes.unwrap_or(SHORT_BYTES).to_le_bytes()].concat(),
            )
        }
        Layout::Variant => return None,
    };
    out.push(id);
    put_counted(out, &properties, 1);
    put_content(out, held.sql_type, &held.value)
}

fn put_content(out: &mut Vec<u8>, sql_type: SqlType, value: &SqlValue) -> Option<()> {
    match (sql_type, value) {
        (SqlType::Bit, &SqlValue::Bit(bit)) => out.push(bit.into()),
        (SqlType::TinyInt, &SqlValue::Integer(number)) => out.push(number.try_into().ok()?),
        (SqlType::SmallInt, &SqlValue::Integer(number)) => {
            out.extend(i16::try_from(number).ok()?.to_le_bytes())
        }
        (SqlType::Int, &SqlValue::Integer(number)) => {
            out.extend(i32::try_from(number).ok()?.to_le_bytes())
        }
        (SqlType::BigInt, SqlValue::Integer(number)) => out.extend(number.to_le_bytes()),
        (SqlType::Real, &SqlValue::Float(number)) => out.extend((number as f32).to_le_bytes()),
        (SqlType::Float, SqlValue::Float(number)) => out.extend(number.to_le_bytes()),
        (SqlType::SmallMoney, &SqlValue::Decimal(units)) => {
            out.extend(i32::try_from(units).ok()?.to_le_bytes())
        }
        // The high half comes first.
        (SqlType::Money, &SqlValue::Decimal(units)) => {
            out.extend(i64::try_from(units).ok()?.rotate_left(32).to_le_bytes())
        }
        (SqlType::Decimal { precision, .. }, &SqlValue::Decimal(units)) => {
            if units.unsigned_abs() >= 10_u128.checked_pow(precision.into())? {
                return None;
            }
            out.push((units >= 0).into());
            put_unsigned(out, units.unsigned_abs(), magnitude_bytes(precision).into());
        }
        (SqlType::Char(_) | SqlType::VarChar(_), SqlValue::Text(text)) => put_code_page(out, text),
        (SqlType::NChar(_) | SqlType::NVarChar(_), SqlValue::Text(text)) => put_utf16(out, text),
        (SqlType::Binary(_) | SqlType::VarBinary(_), SqlValue::Binary(bytes)) => {
            out.extend_from_slice(bytes)
        }
        (SqlType::Guid, SqlValue::Guid(guid)) => out.extend(guid.to_bytes_le()),
        _ => time::put(out, sql_type, value)?,
    }
    Some(())
}

fn magnitude_bytes(precision: u8) -> u8 {
    match precision {
        ..=9 => 4,
        10..=19 => 8,
        20..=28 => 12,
        _ => 16,
    }
}

/// A character that the code page lacks becomes a question mark, as in SQL Server.
fn put_code_page(out: &mut Vec<u8>, mut text: &str) {
    let mut encoder = WINDOWS_1252.new_encoder();
    let mut end = out.len();
    out.resize(end + text.len(), b'?');
    while !text.is_empty() {
        let (stop, read, written) =
            encoder.encode_from_utf8_without_replacement(text, &mut out[end..], false);
        text = &text[read..];
        end += written;
        if let EncoderResult::Unmappable(_) = stop {
            out[end] = b'?';
            end += 1;
        }
    }
    out.truncate(end);
}
