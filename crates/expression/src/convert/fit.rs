//! Makes text fit the length and code page of its type.

use std::slice;

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use encoding_rs::{EncoderResult, Encoding, UTF_8, UTF_16LE};

use crate::rows::{Texts, fill_slices, fill_text};
use crate::text_buffer::TextBuffer;
use crate::{ByteTable, Cause, ConversionError, DataType, Outcome, RowFailure, encoding_of};

#[derive(Clone, Debug)]
pub(super) struct Fit {
    length: usize,
    code_page: u32,
    units: Units,
}

/// What a type's length counts.
#[derive(Clone, Copy, Debug)]
enum Units {
    /// UTF-16 for the Unicode types.
    Of(&'static Encoding),
    Bytes(ByteTable),
}

pub(super) fn always_fits(from: DataType, to: DataType) -> bool {
    from.length() <= to.length() && (to.code_page().is_none() || from.code_page() == to.code_page())
}

pub(super) fn encoding(text_type: DataType) -> Result<&'static Encoding, ConversionError> {
    let Some(code_page) = text_type.code_page() else {
        return Ok(UTF_16LE);
    };
    encoding_of(code_page)
        .filter(|encoding| encoding.is_ascii_compatible())
        .ok_or(ConversionError::CodePage(code_page))
}

/// The bytes that text takes in the encoding of its type.
pub(crate) fn encoded_length(text: &str, text_type: DataType) -> Option<usize> {
    let units = Units::of(text_type).ok()?;
    let count: usize = text.chars().map(|c| units.width(c).unwrap_or(1)).sum();
    Some(
        count
            * if text_type.code_page().is_none() {
                2
            } else {
                1
            },
    )
}

impl Fit {
    pub fn new(to: DataType) -> Result<Self, ConversionError> {
        Ok(Self {
            length: to.length() as usize,
            code_page: to.code_page().unwrap_or_default(),
            units: Units::of(to)?,
        })
    }

    pub fn apply(&self, column: &ArrayRef) -> Outcome {
        if self.surely_fits(column) {
            return Outcome::clean(column.clone());
        }
        let texts = Texts::of(column);
        let mut failures = Vec::new();
        let fitted = fill_text(slice::from_ref(column), |row, fitted| {
            let failure = self.fit(texts.at(row), fitted);
            failures.extend(failure.map(|cause| RowFailure { row, cause }));
            Ok(())
        });
        fitted.after(failures)
    }

    /// Cutting a number's fraction is a truncation. Cutting more would give another number.
    pub fn apply_to_numbers(&self, column: &ArrayRef, point: u8) -> Outcome {
        if self.surely_fits(column) {
            return Outcome::clean(column.clone());
        }
        let texts = Texts::of(column);
        let whole = fill_slices(slice::from_ref(column), |row| {
            let text = texts.at(row);
            let needed = match text.bytes().position(|byte| byte == point) {
                Some(position) if !text.contains('E') => position,
                _ => text.len(),
            };
            (needed <= self.length)
                .then_some(text)
                .ok_or(Cause::Overflow)
        });
        whole.then(|column| self.apply(column))
    }

    fn surely_fits(&self, column: &ArrayRef) -> bool {
        let is_unicode = matches!(self.units, Units::Of(own) if own == UTF_16LE || own == UTF_8);
        let views = column.as_string_view().views();
        let most = self.length as u32;
        let is_short = |view: &u128| *view as u32 <= most;
        if is_unicode && (most == u32::MAX || views.iter().all(is_short)) {
            return true;
        }
        let texts = Texts::of(column);
        // A column has few different characters, and asking an encoder about one is slow.
        let mut known = [('\0', Some(1)); 128];
        let mut width = |character: char| {
            let entry = &mut known[character as usize % 128];
            if entry.0 != character {
                *entry = (character, self.units.width(character));
            }
            entry.1
        };
        (0..views.len()).all(|row| {
            if texts.is_ascii(row) {
                return is_short(&views[row]);
            }
            let widths = texts.at(row).chars().map(|character| match character {
                '\0'..='\x7F' => Some(1),
                _ => width(character),
            });
            let used = widths.sum::<Option<usize>>();
            used.is_some_and(|used| used <= self.length)
        })
    }

    fn fit(&self, text: &str, fitted: &mut TextBuffer) -> Option<Cause> {
        if text.is_ascii() {
            fitted.push_str(&text[..text.len().min(self.length)]);
            return (text.len() > self.length).then_some(Cause::Truncated);
        }
        let mut room = self.length;
        let mut failure = None;
        for character in text.chars() {
            let width = self.units.width(character);
            let Some(left) = room.checked_sub(width.unwrap_or(1)) else {
                return failure.or(Some(Cause::Truncated));
            };
            room = left;
            if width.is_none() {
                failure = Some(Cause::NotInCodePage(self.code_page));
            }
            fitted.push(width.map_or('?', |_| character));
        }
        failure
    }
}

impl Units {
    fn of(text_type: DataType) -> Result<Self, ConversionError> {
        match text_type.code_page().and_then(ByteTable::of) {
            Some(table) => Ok(Self::Bytes(table)),
            None => encoding(text_type).map(Self::Of),
        }
    }

    /// How many a character takes, unless the code page lacks it.
    #[inline]
    fn width(self, character: char) -> Option<usize> {
        let encoding = match self {
            Self::Bytes(table) => return table.byte(character).map(|_| 1),
            Self::Of(encoding) => encoding,
        };
        if character.is_ascii() || encoding == UTF_16LE {
            return Some(character.len_utf16());
        }
        let mut utf8 = [0; 4];
        let text = character.encode_utf8(&mut utf8);
        let mut encoder = encoding.new_encoder();
        let (result, _, written) =
            encoder.encode_from_utf8_without_replacement(text, &mut [0; 8], true);
        (result == EncoderResult::InputEmpty).then_some(written)
    }
}
