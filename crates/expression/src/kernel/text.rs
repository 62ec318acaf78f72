//! The functions that measure, cut and build text. Positions and lengths count UTF-16 units.

use std::fmt::Write;

use super::Call;
use crate::convert::encoded_length;
use crate::exact::fill_exact;
use crate::rows::{Binaries, Texts, fill_bytes, fill_changed_text, fill_slices, fill_text};
use crate::text_buffer::TextBuffer;
use crate::{Cause, DataType, Outcome, RowFailure};

const NEGATIVE_LENGTH: Cause = Cause::Argument("a length or count is negative");
const SPLIT_CHARACTER: Cause = Cause::Argument("the cut falls inside a surrogate pair");
const LONGEST_BLOB: usize = i32::MAX as usize;

pub(crate) fn join(call: &Call<'_>) -> Outcome {
    let parts: Vec<_> = call.operands.iter().map(Texts::of).collect();
    fill_growing(call, |row, _, joined| {
        parts.iter().for_each(|part| joined.push_value(part, row));
        Ok(())
    })
}

pub(crate) fn join_blobs(call: &Call<'_>) -> Outcome {
    let fits = |length| {
        (length <= LONGEST_BLOB)
            .then_some(())
            .ok_or(Cause::Overflow)
    };
    if call.result == DataType::Image {
        let parts = [0, 1].map(|index| Binaries::of(&call.operands[index]));
        return fill_bytes(call.operands, |row, joined| {
            parts.iter().for_each(|part| joined.extend(part.at(row)));
            fits(joined.len())
        });
    }
    let parts = [call.texts(0), call.texts(1)];
    fill_text(call.operands, |row, joined| {
        parts.iter().for_each(|part| joined.push_value(part, row));
        fits(joined.len())
    })
}

pub(crate) fn replicate(call: &Call<'_>) -> Outcome {
    let (texts, counts) = (call.texts(0), call.exacts(1));
    fill_growing(call, |row, enough, repeated| {
        let (text, count) = (texts.at(row), count(counts.at(row))?);
        if !text.is_empty() {
            repeated.extend(std::iter::repeat_n(
                text,
                count.min(enough / text.len() + 1),
            ));
        }
        Ok(())
    })
}

pub(crate) fn length(call: &Call<'_>) -> Outcome {
    let data_type = call.types[0];
    if data_type == DataType::Image {
        let values = Binaries::of(&call.operands[0]);
        return fill_exact(call.operands, call.result, |row| {
            Ok(values.at(row).len() as i128)
        });
    }
    let texts = call.texts(0);
    fill_exact(call.operands, call.result, |row| {
        let length = match data_type.is_blob() {
            true => encoded_length(texts.at(row), data_type),
            false if texts.is_ascii(row) => Some(texts.at(row).len()),
            false => Some(units(texts.at(row))),
        };
        Ok(length.ok_or(Cause::Argument("the code page is not supported"))? as i128)
    })
}

pub(crate) fn code_point(call: &Call<'_>) -> Outcome {
    let texts = call.texts(0);
    fill_exact(call.operands, call.result, |row| {
        Ok(texts
            .at(row)
            .encode_utf16()
            .next()
            .ok_or(Cause::Null)?
            .into())
    })
}

pub(crate) fn hex(call: &Call<'_>) -> Outcome {
    let values = call.exacts(0);
    let mask = (1 << call.types[0].bits()) - 1;
    fill_text(call.operands, |row, text| {
        write!(text, "{:X}", values.at(row) & mask).map_err(|_| Cause::Overflow)
    })
}

pub(crate) fn upper(call: &Call<'_>) -> Outcome {
    change_case(call, <[u8]>::make_ascii_uppercase, char::to_uppercase)
}

pub(crate) fn lower(call: &Call<'_>) -> Outcome {
    change_case(call, <[u8]>::make_ascii_lowercase, char::to_lowercase)
}

/// Windows maps one character to one, so `ß` stays as it is.
#[inline]
fn change_case<Mapped: ExactSizeIterator<Item = char>>(
    call: &Call<'_>,
    of_ascii: fn(&mut [u8]),
    of_any: impl Fn(char) -> Mapped,
) -> Outcome {
    let texts = call.texts(0);
    fill_changed_text(call.operands, of_ascii, |row, changed| {
        if texts.is_ascii(row) {
            changed.push_value(&texts, row);
            return Ok(());
        }
        changed.extend(texts.at(row).chars().map(|character| {
            if character.is_ascii() {
                return character;
            }
            let mut mapped = of_any(character);
            mapped
                .next()
                .filter(|_| mapped.len() == 0)
                .unwrap_or(character)
        }));
        Ok(())
    })
}

pub(crate) fn reverse(call: &Call<'_>) -> Outcome {
    let texts = call.texts(0);
    fill_text(call.operands, |row, reversed| {
        reversed.extend(texts.at(row).chars().rev());
        Ok(())
    })
}

pub(crate) fn trim(call: &Call<'_>) -> Outcome {
    let texts = call.texts(0);
    fill_slices(call.operands, |row| {
        Ok(trimmed_end(trimmed_start(texts.at(row))))
    })
}

pub(crate) fn trim_start(call: &Call<'_>) -> Outcome {
    let texts = call.texts(0);
    fill_slices(call.operands, |row| Ok(trimmed_start(texts.at(row))))
}

pub(crate) fn trim_end(call: &Call<'_>) -> Outcome {
    let texts = call.texts(0);
    fill_slices(call.operands, |row| Ok(trimmed_end(texts.at(row))))
}

pub(crate) fn left(call: &Call<'_>) -> Outcome {
    let (texts, lengths) = (call.texts(0), call.exacts(1));
    fill_slices(call.operands, |row| {
        Ok(split(texts.at(row), count(lengths.at(row))?, texts.is_ascii(row))?.0)
    })
}

pub(crate) fn right(call: &Call<'_>) -> Outcome {
    let (texts, lengths) = (call.texts(0), call.exacts(1));
    fill_slices(call.operands, |row| {
        let (text, is_ascii) = (texts.at(row), texts.is_ascii(row));
        let length = if is_ascii { text.len() } else { units(text) };
        Ok(split(
            text,
            length.saturating_sub(count(lengths.at(row))?),
            is_ascii,
        )?
        .1)
    })
}

pub(crate) fn substring(call: &Call<'_>) -> Outcome {
    let (texts, positions, lengths) = (call.texts(0), call.exacts(1), call.exacts(2));
    fill_slices(call.operands, |row| {
        let skipped = count(positions.at(row) - 1)
            .map_err(|_| Cause::Argument("the position for SUBSTRING is less than 1"))?;
        let is_ascii = texts.is_ascii(row);
        let (_, rest) = split(texts.at(row), skipped, is_ascii)?;
        Ok(split(rest, count(lengths.at(row))?, is_ascii)?.0)
    })
}

/// For text that may outgrow its type, which is a truncation. `compute` may stop once it has
/// written more bytes than its second argument.
#[inline]
pub(super) fn fill_growing(
    call: &Call<'_>,
    mut compute: impl FnMut(usize, usize, &mut TextBuffer) -> Result<(), Cause>,
) -> Outcome {
    const MOST_BYTES_IN_A_UNIT: usize = 3;
    let length = call.result.length() as usize;
    let mut failures = Vec::new();
    let grown = fill_text(call.operands, |row, text| {
        compute(row, length * MOST_BYTES_IN_A_UNIT, text)?;
        if text.len() > length && units(text.as_str()) > length {
            text.truncate(prefix(text.as_str(), length).0);
            let cause = Cause::Truncated;
            failures.push(RowFailure { row, cause });
        }
        Ok(())
    });
    grown.after(failures)
}

pub(super) fn units(text: &str) -> usize {
    // Each character has one leading byte, and one of four bytes takes two units.
    let of_byte = |byte: u8| usize::from(byte & 0xC0 != 0x80) + usize::from(byte >= 0xF0);
    text.bytes().map(of_byte).sum()
}

#[inline]
pub(super) fn count(value: i128) -> Result<usize, Cause> {
    match value {
        ..0 => Err(NEGATIVE_LENGTH),
        _ => Ok(value.try_into().unwrap_or(usize::MAX)),
    }
}

/// After so many units, or at the end if there are fewer.
#[inline]
fn split(text: &str, units: usize, is_ascii: bool) -> Result<(&str, &str), Cause> {
    if is_ascii {
        return Ok(text.split_at(units.min(text.len())));
    }
    match prefix(text, units) {
        (bytes, taken) if taken < units && bytes < text.len() => Err(SPLIT_CHARACTER),
        (bytes, _) => Ok(text.split_at(bytes)),
    }
}

/// The bytes and the units of the whole characters that fit in so many units.
fn prefix(text: &str, most_units: usize) -> (usize, usize) {
    let mut units = 0;
    for (index, character) in text.char_indices() {
        if character.len_utf16() > most_units - units {
            return (index, units);
        }
        units += character.len_utf16();
    }
    (text.len(), units)
}

#[inline]
pub(crate) fn trimmed_start(text: &str) -> &str {
    &text[text.bytes().take_while(|&byte| byte == b' ').count()..]
}

#[inline]
pub(crate) fn trimmed_end(text: &str) -> &str {
    &text[..text.len() - text.bytes().rev().take_while(|&byte| byte == b' ').count()]
}
