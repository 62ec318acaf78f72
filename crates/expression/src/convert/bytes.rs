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
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    text.extend(digits.map(|digit| char::from(b"0123456789ABCDEF"[usize::from(digit)])));
}

pub(super) fn read_hex(text: &str, bytes: &mut Vec<u8>) -> Option<()> {
    let (pairs, rest) = text.as_bytes().as_chunks::<2>();
    for pair in pairs {
        let [high, low] = pair.map(|digit| char::from(digit).to_digit(16));
        bytes.push((high? << 4 | low?) as u8);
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
    let mut groups = in_braces.unwrap_or(text).split('-');
    for length in GUID_GROUPS {
        let group = groups.next().filter(|group| group.len() == 2 * length)?;
        read_hex(group, bytes)?;
    }
    groups.next().is_none().then_some(())
}
