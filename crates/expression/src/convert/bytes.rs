//! Conversions to and from bytes.

use std::slice;

use arrow_array::ArrayRef;
use encoding_rs::{Encoding, UTF_16LE};

use crate::rows::{Binaries, Texts, fill_bytes, fill_text};
use crate::text_buffer::TextBuffer;
use crate::{Cause, DataType, Outcome, RowFailure};

/// Where a GUID's text has hyphens, counted in bytes of the value.
const GUID_GROUPS: [usize; 5] = [4, 2, 2, 2, 6];

pub(super) fn fit(column: &ArrayRef, to: DataType) -> Outcome {
    let values = Binaries::of(column);
    let length = to.length() as usize;
    let mut failures = Vec::new();
    let fitted = fill_bytes(slice::from_ref(column), |row, fitted| {
        let value = values.at(row);
        fitted.extend_from_slice(&value[..value.len().min(length)]);
        if value.len() > length {
            let cause = Cause::Truncated;
            failures.push(RowFailure { row, cause });
        }
        Ok(())
    });
    fitted.after(failures)
}

pub(super) fn encode(column: &ArrayRef, encoding: &'static Encoding) -> Outcome {
    let texts = Texts::of(column);
    fill_bytes(slice::from_ref(column), |row, bytes| {
        if encoding == UTF_16LE {
            bytes.extend(texts.at(row).encode_utf16().flat_map(u16::to_le_bytes));
            return Ok(());
        }
        let (encoded, _, is_lossy) = encoding.encode(texts.at(row));
        bytes.extend_from_slice(&encoded);
        (!is_lossy)
            .then_some(())
            .ok_or(Cause::Unreadable("in its code page"))
    })
}

pub(super) fn decode(column: &ArrayRef, encoding: &'static Encoding) -> Outcome {
    let values = Binaries::of(column);
    fill_text(slice::from_ref(column), |row, text| {
        let decoded = encoding.decode_without_bom_handling_and_without_replacement(values.at(row));
        text.push_str(&decoded.ok_or(Cause::Unreadable("in the encoding of its type"))?);
        Ok(())
    })
}

pub(super) fn write_hex(bytes: &[u8], text: &mut TextBuffer) {
    let digit = |half: u8| b"0123456789ABCDEF"[usize::from(half)];
    for byte in bytes {
        text.push_first([digit(byte >> 4), digit(byte & 15)], 2);
    }
}

pub(super) fn read_hex(text: &str, bytes: &mut Vec<u8>) -> Option<()> {
    /// Over 15 for a byte that is no digit. Whether a digit is a letter is no branch to guess.
    const VALUES: [u8; 256] = {
        let (mut values, mut byte) = ([u8::MAX; 256], 0);
        while byte < 256 {
            if let Some(value) = (byte as u8 as char).to_digit(16) {
                values[byte] = value as u8;
            }
            byte += 1;
        }
        values
    };
    let (pairs, rest) = text.as_bytes().as_chunks::<2>();
    for &[high, low] in pairs {
        let (high, low) = (VALUES[usize::from(high)], VALUES[usize::from(low)]);
        bytes.push((high | low < 16).then_some(high << 4 | low)?);
    }
    rest.is_empty().then_some(())
}

pub(super) fn write_guid(mut bytes: &[u8], text: &mut TextBuffer) -> Option<()> {
    for (before, length) in "{----".chars().zip(GUID_GROUPS) {
        text.push(before);
        write_hex(bytes.split_off(..length)?, text);
    }
    text.push('}');
    Some(())
}

pub(super) fn read_guid(text: &str, bytes: &mut Vec<u8>) -> Option<()> {
    let in_braces = text
        .strip_prefix('{')
        .and_then(|rest| rest.strip_suffix('}'));
    let mut rest = in_braces.unwrap_or(text);
    for (index, length) in GUID_GROUPS.into_iter().enumerate() {
        let group;
        rest = if index == 0 {
            rest
        } else {
            rest.strip_prefix('-')?
        };
        (group, rest) = rest.split_at_checked(2 * length)?;
        read_hex(group, bytes)?;
    }
    rest.is_empty().then_some(())
}
