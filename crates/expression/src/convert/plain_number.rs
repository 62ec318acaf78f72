//! The usual form of a number: an optional minus, at most 18 digits, and perhaps a point.
//!
//! It is read eight bytes at a time, because a loop over digits ends where no processor can guess.

use crate::exact::power;

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// A value without its point, and how many digits follow the point, if there is one.
pub(super) type Plain = (i64, Option<u8>);

/// `view` is Arrow's view of the text.
#[inline(always)]
pub(super) fn plain(text: &[u8], view: u128, point: u8) -> Option<Plain> {
    let sign = usize::from(text.first() == Some(&b'-'));
    match text.len() {
        ..=8 => short(view, Some(point)),
        length if length - sign > 18 => None,
        _ => long(&text[sign..], point).map(|(value, scale)| (signed(value, sign), scale)),
    }
}

/// For the view of a text of at most eight bytes.
#[inline(always)]
pub(super) fn short(view: u128, point: Option<u8>) -> Option<Plain> {
    let (word, length) = ((view >> 32) as u64, view as u32 as usize);
    let sign = usize::from(word as u8 == b'-');
    if length > 8 || length <= sign {
        return None;
    }
    let (value, scale) = part(word >> (8 * sign), length - sign, point)?;
    (scale.is_none() || length > sign + 1).then_some((signed(value, sign), scale))
}

#[inline(always)]
fn signed(value: i64, sign: usize) -> i64 {
    (value ^ -(sign as i64)) + sign as i64
}

/// For eight bytes or more.
fn long(text: &[u8], point: u8) -> Option<Plain> {
    let (words, rest) = text.as_chunks::<8>();
    let mut number = (0, None);
    for word in words {
        number = joined(number, u64::from_le_bytes(*word), 8, point)?;
    }
    if rest.is_empty() {
        return Some(number);
    }
    let last = u64::from_le_bytes(*text.last_chunk()?) >> (64 - 8 * rest.len());
    joined(number, last, rest.len(), point)
}

#[inline(always)]
fn joined((value, scale): Plain, word: u64, length: usize, point: u8) -> Option<Plain> {
    let (own, own_scale) = part(word, length, Some(point).filter(|_| scale.is_none()))?;
    let digits = length as u8 - u8::from(own_scale.is_some());
    let scale = scale.map(|scale| scale + digits).or(own_scale);
    Some((value * power(digits) as i64 + own, scale))
}

/// The lowest bytes of a word: from one to eight.
#[inline(always)]
fn part(word: u64, length: usize, point: Option<u8>) -> Option<Plain> {
    let digits = (word ^ (ONES * u64::from(b'0'))) << (64 - 8 * length);
    let others = (digits.wrapping_add(ONES * (0x80 - 10)) | digits) & (ONES * 0x80);
    if others == 0 {
        return Some((value_of(digits), None));
    }
    let (point, place) = (point?, others.trailing_zeros() - 7);
    if others & (others - 1) != 0 || (digits >> place) as u8 != point ^ b'0' {
        return None;
    }
    let before = (1 << place) - 1;
    let closed_up = (digits & before) << 8 | digits & !before << 8;
    Some((value_of(closed_up), Some(7 - place as u8 / 8)))
}

/// Of one digit in each byte, the first in the lowest. Each step joins neighbouring groups.
#[inline(always)]
fn value_of(digits: u64) -> i64 {
    let pairs = digits.wrapping_mul(1 + (10 << 8)) >> 8 & 0x00FF_00FF_00FF_00FF;
    let fours = pairs.wrapping_mul(1 + (100 << 16)) >> 16 & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(1 + (10_000 << 32)) >> 32) as i64
}

#[cfg(test)]
mod tests {
    use arrow_array::builder::make_view;
    use proptest::prelude::*;

    use super::*;

    fn digit_by_digit(text: &str) -> Option<Plain> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let digits = unsigned.replacen('.', "", 1);
        let is_plain = unsigned.len() <= 18 && digits.bytes().all(|byte| byte.is_ascii_digit());
        let value = text.replacen('.', "", 1).parse().ok();
        let scale = unsigned.split_once('.').map(|parts| parts.1.len() as u8);
        Some((value.filter(|_| is_plain && !digits.is_empty())?, scale))
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(5000))]

        #[test]
        fn words_give_what_digits_do(text in "-?[0-9]{0,11}[-./:,é\\x00]?[0-9]{0,9}\\.?") {
            let bytes = text.as_bytes();
            prop_assert_eq!(plain(bytes, make_view(bytes, 0, 0), b'.'), digit_by_digit(&text));
        }
    }
}
