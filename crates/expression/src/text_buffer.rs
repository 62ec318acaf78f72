//! Where a kernel writes the text of one row after another.

use std::fmt;

use crate::rows::{Texts, is_inline};
use crate::text_column::SharedText;

const EIGHT_DIGITS: u64 = 100_000_000;

/// Lengths count from the start of the current row. What is written must add up to UTF-8.
#[derive(Default)]
pub(crate) struct TextBuffer {
    bytes: Vec<u8>,
    row_start: usize,
}

impl TextBuffer {
    pub fn with_capacity(bytes: usize) -> Self {
        Self {
            bytes: Vec::with_capacity(bytes),
            row_start: 0,
        }
    }

    /// Gives where the row ends, and the next begins.
    #[inline(always)]
    pub fn end_row(&mut self) -> usize {
        self.row_start = self.bytes.len();
        self.row_start
    }

    /// The rows that have ended, after a change to their ASCII letters.
    pub fn finish(mut self, change: fn(&mut [u8])) -> SharedText {
        change(&mut self.bytes);
        SharedText::from_utf8(self.bytes).expect("kernels write whole characters")
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.bytes.len() - self.row_start
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[self.row_start..]).expect("kernels write whole characters")
    }

    #[inline(always)]
    pub fn truncate(&mut self, length: usize) {
        self.bytes.truncate(self.row_start + length);
    }

    #[inline(always)]
    pub fn trim_end(&mut self, ascii: u8) {
        while self.len() > 0 && self.bytes.last() == Some(&ascii) {
            self.bytes.pop();
        }
    }

    #[inline(always)]
    pub fn push(&mut self, character: char) {
        match character.is_ascii() {
            true => self.bytes.push(character as u8),
            false => self.push_str(character.encode_utf8(&mut [0; 4])),
        }
    }

    #[inline(always)]
    pub fn push_str(&mut self, text: &str) {
        self.bytes.extend_from_slice(text.as_bytes());
    }

    /// Keeps the first so many bytes. Copying a fixed number needs no call and no branch.
    #[inline(always)]
    pub fn push_first<const N: usize>(&mut self, bytes: [u8; N], count: usize) {
        let end = self.bytes.len() + count;
        self.bytes.extend_from_slice(&bytes);
        self.bytes.truncate(end);
    }

    #[inline(always)]
    pub fn push_value(&mut self, texts: &Texts<'_>, row: usize) {
        match texts.view(row) {
            view if is_inline(view) => {
                self.push_first((view >> 32).to_le_bytes(), view as u32 as usize);
            }
            _ => self.push_str(texts.at(row)),
        }
    }

    /// With zeros before it, up to `least` digits. With a `least` of none, zero is not written.
    #[inline(always)]
    pub fn push_number(&mut self, number: u64, least: usize) {
        if number >= EIGHT_DIGITS || least > 8 {
            return self.push_long_number(number.into(), least);
        }
        let (text, count) = digits_of(number, least);
        self.push_first(text.to_le_bytes(), count);
    }

    /// With a point before the last digits, of which there are from one to seven, and at least
    /// `least` before it: none or one.
    #[inline(always)]
    pub fn push_fraction(&mut self, number: u64, least: usize, point: u8, places: usize) {
        let (mut low, mut least) = (number, least + places);
        if number >= EIGHT_DIGITS {
            self.push_number(number / EIGHT_DIGITS, 1);
            (low, least) = (number % EIGHT_DIGITS, 8);
        }
        let (text, count) = digits_of(low, least);
        self.push_first(text.to_le_bytes(), count - places);
        let fraction = text >> (8 * (count - places)) << 8 | u64::from(point);
        self.push_first(fraction.to_le_bytes(), places + 1);
    }

    pub fn push_long_number(&mut self, number: u128, least: usize) {
        let (high, low) = match u64::try_from(number) {
            Ok(number) => ((number / EIGHT_DIGITS).into(), number % EIGHT_DIGITS),
            Err(_) => {
                let unit = u128::from(EIGHT_DIGITS);
                (number / unit, (number % unit) as u64)
            }
        };
        if high == 0 && least <= 8 {
            return self.push_number(low, least);
        }
        self.push_long_number(high, least.saturating_sub(8));
        self.push_number(low, 8);
    }
}

/// The text of a number of at most eight digits, and its length.
#[inline(always)]
fn digits_of(number: u64, least: usize) -> (u64, usize) {
    let digits = eight_digits(number);
    let count = least.max(8 - digits.trailing_zeros() as usize / 8);
    let text = digits | u64::from_le_bytes([b'0'; 8]);
    (text.wrapping_shr(64 - 8 * count as u32), count)
}

/// One digit in each byte, the first in the lowest.
#[inline(always)]
fn eight_digits(number: u64) -> u64 {
    static THREES: [u32; 1000] = {
        let (mut threes, mut own) = ([0; 1000], 0);
        while own < 1000 {
            threes[own as usize] = (own / 100) | ((own / 10 % 10) << 8) | ((own % 10) << 16);
            own += 1;
        }
        threes
    };
    let (number, three) = (number as u32, |own: u32| u64::from(THREES[own as usize]));
    let (thousands, millions) = (number / 1000, number / 1_000_000);
    three(millions) >> 8 | three(thousands - millions * 1000) << 16 | three(number % 1000) << 40
}

impl Extend<char> for TextBuffer {
    fn extend<T: IntoIterator<Item = char>>(&mut self, characters: T) {
        characters.into_iter().for_each(|own| self.push(own));
    }
}

impl<'a> Extend<&'a str> for TextBuffer {
    fn extend<T: IntoIterator<Item = &'a str>>(&mut self, texts: T) {
        texts.into_iter().for_each(|text| self.push_str(text));
    }
}

impl fmt::Write for TextBuffer {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_written_as_the_standard_library_writes_them() {
        let both_halves = (0..10_000).map(|half| half * 10_001);
        let powers = (0..39).flat_map(|power| [10u128.pow(power) - 1, 10u128.pow(power)]);
        for number in both_halves.chain(powers).chain([u128::MAX]) {
            for least in [1, 3, 8, 9, 38] {
                let mut text = TextBuffer::default();
                text.push_long_number(number, least);
                assert_eq!(text.as_str(), format!("{number:0least$}"));
            }
        }
    }
}
