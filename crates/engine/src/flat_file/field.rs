//! One field of a file that is being written.

use std::hint::{cold_path, select_unpredictable};

use arrow_array::{Array, StringViewArray};
use arrow_buffer::ScalarBuffer;
use expression::INLINE_BYTES;
use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::marks::after_token;
use super::{Charset, Column, End, Layout, Unwritable};

/// The most bytes of a short value, and of the tokens on either side of it.
const SHORT_VALUE: usize = 32;
const SHORT_TOKEN: usize = 8;
/// What writing a short value may touch.
pub(super) const SHORT_FIELD: usize = SHORT_VALUE + 2 * SHORT_TOKEN;

/// How a column's values are written, in UTF-8.
pub(super) struct FieldFormat<'a> {
    charset: Charset,
    width: Option<usize>,
    /// Empty for none.
    qualifier: &'a str,
    escapes: bool,
    delimiter: &'a str,
    /// What goes before and after a value, where both are short.
    around: Option<[ShortToken; 2]>,
}

/// Padded with zeros, and its length.
type ShortToken = ([u8; SHORT_TOKEN], u8);

/// A column's values, and how they are written.
pub(super) struct FieldWriter<'a> {
    format: FieldFormat<'a>,
    values: &'a StringViewArray,
    /// That of a NULL is empty.
    views: ScalarBuffer<u128>,
    /// The views as bytes, and then the buffers that they point to.
    sources: Vec<&'a [u8]>,
}

/// Text, and room after it that may be written before it is known how much will be kept.
#[derive(Default)]
pub(super) struct Output {
    bytes: Vec<u8>,
    end: usize,
}

impl<'a> FieldFormat<'a> {
    pub fn new(layout: &'a Layout, column: &'a Column, escape_qualifier: bool) -> Self {
        let qualifier = layout.qualifier_of(column).unwrap_or_default();
        let delimiter = column.delimiter().unwrap_or_default();
        let width = match column.end {
            End::Width(width) => Some(width),
            End::Delimiter(_) => None,
        };
        let token = |parts: &[&str]| {
            let mut token = ([0; SHORT_TOKEN], 0);
            for byte in parts.iter().flat_map(|part| part.bytes()) {
                token.0[usize::from(token.1)] = byte;
                token.1 += 1;
            }
            token
        };
        let is_short = width.is_none() && qualifier.len() + delimiter.len() < SHORT_TOKEN;
        Self {
            charset: layout.charset,
            width,
            qualifier,
            escapes: escape_qualifier && !qualifier.is_empty(),
            delimiter,
            around: is_short.then(|| [token(&[qualifier]), token(&[qualifier, delimiter])]),
        }
    }

    #[inline(always)]
    pub fn push(&self, value: &str, text: &mut Output) -> Result<(), Unwritable> {
        if let Some(width) = self.width {
            let padding = width.checked_sub(self.charset.width_of(value));
            let padding = padding.ok_or(Unwritable::TooWide(width))?;
            text.push(value);
            text.take(padding).fill(b' ');
            return Ok(());
        }
        text.push_token(self.qualifier);
        let mut rest = value;
        if self.escapes {
            while let Some(end) = after_token(rest, self.qualifier) {
                text.push(&rest[..end]);
                text.push_token(self.qualifier);
                rest = &rest[end..];
            }
        }
        text.push(rest);
        text.push_token(self.qualifier);
        text.push_token(self.delimiter);
        Ok(())
    }
}

impl<'a> FieldWriter<'a> {
    pub fn new(format: FieldFormat<'a>, values: &'a StringViewArray) -> Self {
        let views = match values.nulls() {
            None => values.views().clone(),
            Some(nulls) => {
                let views = values.views().iter().zip(nulls);
                views
                    .map(|(view, is_valid)| view * u128::from(is_valid))
                    .collect()
            }
        };
        let buffers = [values.views().inner()].into_iter();
        let buffers = buffers.chain(values.data_buffers().iter());
        Self {
            format,
            values,
            views,
            sources: buffers.map(|buffer| buffer.as_slice()).collect(),
        }
    }

    /// What the fields take, if few of them hold a qualifier.
    pub fn size(&self) -> usize {
        let format = &self.format;
        let tokens = 2 * format.qualifier.len() + format.delimiter.len();
        let each = format.width.unwrap_or(tokens) + usize::from(format.escapes);
        let values = format
            .width
            .is_none()
            .then(|| self.values.total_bytes_len());
        self.views.len() * each + values.unwrap_or(0)
    }

    /// NULL is written empty.
    #[inline(always)]
    pub fn push_row<S: Simd>(
        &self,
        simd: S,
        row: usize,
        text: &mut Output,
    ) -> Result<(), Unwritable> {
        let view = self.views[row];
        if self.push_short(simd, row, view, text).is_some() {
            return Ok(());
        }
        cold_path();
        let value = if view as u32 == 0 {
            ""
        } else {
            self.values.value(row)
        };
        self.format.push(value, text)
    }

    /// Copying and searching a fixed number of bytes needs no call and no branch on the length.
    #[inline(always)]
    fn push_short<S: Simd>(
        &self,
        simd: S,
        row: usize,
        view: u128,
        text: &mut Output,
    ) -> Option<()> {
        let [before, after] = self.format.around.as_ref()?;
        let length = Some(view as u32 as usize).filter(|&length| length <= SHORT_VALUE)?;
        let is_inline = length <= INLINE_BYTES;
        let source = select_unpredictable(is_inline, 0, (view >> 64) as u32 as usize + 1);
        let start = select_unpredictable(is_inline, 16 * row + 4, (view >> 96) as usize);
        let bytes = self.sources[source].get(start..start + SHORT_VALUE)?;
        if self.format.escapes {
            let qualifiers = u8x32::from_slice(simd, bytes).simd_eq(before.0[0]);
            (qualifiers.to_bitmask() & ((1 << length) - 1) == 0).then_some(())?;
        }
        let room = text.room(SHORT_FIELD);
        // The remainder changes nothing. It shows the compiler that the room is enough.
        let start = usize::from(before.1) % SHORT_TOKEN;
        room[..SHORT_TOKEN].copy_from_slice(&before.0);
        room[start..][..SHORT_VALUE].copy_from_slice(bytes);
        room[start + length..][..SHORT_TOKEN].copy_from_slice(&after.0);
        text.end += start + length + usize::from(after.1);
        Some(())
    }
}

impl Output {
    pub fn with_room(bytes: usize) -> Self {
        Self {
            bytes: vec![0; bytes],
            end: 0,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        self.take(text.len()).copy_from_slice(text.as_bytes());
    }

    #[inline(always)]
    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.truncate(self.end);
        self.bytes
    }

    /// Most tokens are one byte, for which a call to copy memory costs more than the field.
    #[inline(always)]
    fn push_token(&mut self, token: &str) {
        match token.as_bytes() {
            [] => {}
            &[byte] => self.take(1)[0] = byte,
            _ => self.push(token),
        }
    }

    /// Room that becomes part of the text.
    #[inline(always)]
    fn take(&mut self, bytes: usize) -> &mut [u8] {
        self.room(bytes);
        self.end += bytes;
        &mut self.bytes[self.end - bytes..self.end]
    }

    #[inline(always)]
    fn room(&mut self, bytes: usize) -> &mut [u8] {
        if self.bytes.len() < self.end + bytes {
            self.bytes = grown(std::mem::take(&mut self.bytes), self.end + bytes);
        }
        &mut self.bytes[self.end..self.end + bytes]
    }
}

/// By value, so that an [`Output`] can stay in registers.
#[cold]
fn grown(mut bytes: Vec<u8>, least: usize) -> Vec<u8> {
    bytes.resize(least + least / 4, 0);
    bytes
}
