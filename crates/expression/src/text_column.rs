//! Text columns whose long values point into text that is already there.
//!
//! Arrow's safe constructors copy each value or check it for UTF-8 again, which costs more than
//! finding it in a file did. The two types here keep Arrow's rules by construction instead.

#![expect(unsafe_code, reason = "Arrow cannot be told that a buffer is a `str`")]

use std::hint::select_unpredictable;
use std::ops::{Deref, Range};

use arrow_array::StringViewArray;
use arrow_array::builder::make_view;
use arrow_buffer::{Buffer, NullBuffer};
use encoding_rs::Encoding;

/// How many bytes of a value Arrow keeps in its view, after four for the length.
pub const INLINE_BYTES: usize = 12;

/// UTF-8 that columns can share.
#[derive(Clone, Default)]
pub struct SharedText(Buffer);

/// Holds only views of whole characters of a [`SharedText`].
pub struct TextColumn {
    views: Vec<u128>,
    buffers: Vec<Buffer>,
}

impl SharedText {
    pub fn from_utf8(bytes: Vec<u8>) -> Option<Self> {
        (Encoding::utf8_valid_up_to(&bytes) == bytes.len()).then(|| Self(bytes.into()))
    }
}

impl From<String> for SharedText {
    fn from(text: String) -> Self {
        Self(text.into_bytes().into())
    }
}

impl Deref for SharedText {
    type Target = str;

    #[inline(always)]
    fn deref(&self) -> &str {
        // SAFETY: the buffer is empty, was a `String` or was checked, and it cannot change.
        unsafe { str::from_utf8_unchecked(&self.0) }
    }
}

impl TextColumn {
    pub fn with_capacity(rows: usize) -> Self {
        Self {
            views: Vec::with_capacity(rows),
            buffers: Vec::new(),
        }
    }

    /// Adds a row for each range. Panics where slicing the text would.
    #[inline(always)]
    pub fn extend(
        &mut self,
        text: &SharedText,
        values: impl ExactSizeIterator<Item = Range<usize>>,
    ) {
        let (first, buffer, whole) = (self.views.len(), self.next_buffer(text), &**text);
        self.views.resize(first + values.len(), 0);
        let mut longest = 0;
        for (slot, value) in self.views[first..].iter_mut().zip(values) {
            longest = longest.max(value.end.wrapping_sub(value.start));
            *slot = view(whole, value, buffer);
        }
        if longest > INLINE_BYTES {
            self.buffers.push(text.0.clone());
        }
    }

    /// Gives each of these rows another value.
    pub fn replace(&mut self, text: &SharedText, rows: Vec<(usize, Range<usize>)>) {
        let buffer = self.next_buffer(text);
        self.buffers.push(text.0.clone());
        for (row, value) in rows {
            self.views[row] = view(text, value, buffer);
        }
    }

    pub fn finish(self, nulls: Option<NullBuffer>) -> StringViewArray {
        assert!(nulls.iter().all(|nulls| nulls.len() == self.views.len()));
        // SAFETY: `view` made each view from a `str` within a text of under 4 GiB. A short one is
        // padded with zeros, and a long one names the buffer that was then pushed for that text.
        unsafe { StringViewArray::new_unchecked(self.views.into(), self.buffers, nulls) }
    }

    fn next_buffer(&self, text: &str) -> u32 {
        assert!(u32::try_from(text.len()).is_ok());
        self.buffers.len() as u32
    }
}

/// Reads a fixed number of bytes and masks them, since a branch on the length is a guess.
#[inline(always)]
fn view(text: &str, value: Range<usize>, buffer: u32) -> u128 {
    /// By length: the bits of the first four bytes, of the next eight, and of the place.
    const KEPT: [[u64; 4]; INLINE_BYTES + 2] = {
        let (mut masks, mut length) = ([[u32::MAX as u64, 0, u64::MAX, 0]; INLINE_BYTES + 2], 0);
        while length <= INLINE_BYTES {
            let bits = (1u128 << (8 * length)) - 1;
            masks[length] = [bits as u32 as u64, (bits >> 32) as u64, 0, 0];
            length += 1;
        }
        masks
    };
    let (Range { start, end }, bytes) = (value, text.as_bytes());
    let starts_character = |at: usize| bytes[at] as i8 >= -0x40;
    if start <= end
        && end < bytes.len().saturating_sub(INLINE_BYTES)
        && let Some((head, rest)) = bytes[start..].split_first_chunk()
        && let Some(tail) = rest.first_chunk()
        && starts_character(start) & starts_character(end)
    {
        let length = end - start;
        let kind = select_unpredictable(length > INLINE_BYTES, INLINE_BYTES + 1, length);
        let [of_head, of_tail, of_place, _] = KEPT[kind];
        let low = (u64::from(u32::from_le_bytes(*head)) & of_head) << 32 | length as u64;
        let place = (start as u64) << 32 | u64::from(buffer);
        let high = u64::from_le_bytes(*tail) & of_tail | place & of_place;
        return u128::from(high) << 64 | u128::from(low);
    }
    view_near_end(text, start..end, buffer)
}

#[cold]
fn view_near_end(text: &str, value: Range<usize>, buffer: u32) -> u128 {
    make_view(text[value.clone()].as_bytes(), buffer, value.start as u32)
}

#[cfg(test)]
mod tests {
    use arrow_array::Array;

    use super::*;

    #[test]
    fn every_slice_of_a_text_is_a_value_that_arrow_accepts() {
        let text = SharedText::from("aé€😀 and some more than sixteen bytes".to_owned());
        let ranges = (0..=text.len()).flat_map(|end| (0..=end).map(move |start| start..end));
        let ranges: Vec<_> = ranges.filter(|it| text.get(it.clone()).is_some()).collect();
        let mut expected: Vec<_> = ranges.iter().map(|it| &text[it.clone()]).collect();
        let other = SharedText::from("a short one, and a longer one".to_owned());
        let mut column = TextColumn::with_capacity(0);
        column.extend(&other, [0..1, 2..7].into_iter());
        column.extend(&text, ranges.iter().cloned());
        column.replace(&other, vec![(1, 13..29)]);
        expected.splice(..0, ["a", "and a longer one"]);
        let column = column.finish(None);
        column.to_data().validate_full().unwrap();
        assert_eq!(column, StringViewArray::from(expected));
    }
}
