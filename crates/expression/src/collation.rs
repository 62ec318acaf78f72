//! The order of text: Windows's "word sort", sensitive to case, accents, kana and width.
//!
//! ICU orders the letters. Windows differs from it in two ways that are made up for here: it has
//! its own order of punctuation, and looks at hyphens, apostrophes and control characters only to
//! break a tie.

mod ascii;
mod key;

use std::cmp::Ordering;

use icu_collator::CollatorBorrowed;
use icu_collator::options::CollatorOptions;
use icu_normalizer::DecomposingNormalizerBorrowed;

pub use self::key::{KeyScratch, TextKeys};

const WINDOWS_SYMBOLS: &[u8] = b" \t\n\x0B\x0C\r!\"#$%&()*,./:;?@[\\]^_`{|}~+<=>";
/// The same characters in ICU's order, so that each can stand in for the one above it.
const ICU_SYMBOLS: &[u8] = b"\t\n\x0B\x0C\r _,;:!?.\"()[]{}@*/\\&#%`^+<=>|~$";
const ALPHANUMERICS: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyz";

/// Each ASCII character's place in the order, the same for both cases; 0 if it only breaks ties.
const WEIGHTS: [u8; 128] = {
    let mut weights = [0; 128];
    let mut index = 0;
    while index < WINDOWS_SYMBOLS.len() + ALPHANUMERICS.len() {
        let character = match index.checked_sub(WINDOWS_SYMBOLS.len()) {
            Some(later) => ALPHANUMERICS[later],
            None => WINDOWS_SYMBOLS[index],
        };
        index += 1;
        weights[character as usize] = index as u8;
        weights[character.to_ascii_uppercase() as usize] = index as u8;
    }
    weights
};

pub(crate) struct Collation {
    collator: CollatorBorrowed<'static>,
    has_plain_ascii: bool,
    left: String,
    right: String,
}

impl Collation {
    pub fn new(language: &str) -> Option<Self> {
        let locale = icu_locale_core::Locale::try_from_str(language).ok()?;
        Some(Self {
            collator: CollatorBorrowed::try_new(locale.into(), CollatorOptions::default()).ok()?,
            has_plain_ascii: has_plain_ascii(language),
            left: String::new(),
            right: String::new(),
        })
    }

    pub fn compare(&mut self, left: &str, right: &str) -> Ordering {
        let order = if self.has_plain_ascii && left.is_ascii() && right.is_ascii() {
            compare_ascii(left, right)
        } else {
            self.compare_any(left, right)
        };
        order.then_with(|| break_tie(left, right))
    }

    fn compare_any(&mut self, left: &str, right: &str) -> Ordering {
        for (text, for_icu) in [(left, &mut self.left), (right, &mut self.right)] {
            for_icu.clear();
            for_icu.extend(text.chars().filter_map(stand_in));
        }
        self.collator.compare(&self.left, &self.right)
    }
}

/// Turkish sorts `I` before `i`. Every other known language orders ASCII as English does.
fn has_plain_ascii(language: &str) -> bool {
    language != "tr"
}

/// Whether two texts differ at most in how their accents are encoded. No locale changes that.
pub(crate) fn are_equivalent(left: &str, right: &str) -> bool {
    // Equal bytes and ASCII never change under decomposition, so most pairs are settled at once.
    let mut pairs = left.bytes().zip(right.bytes());
    match pairs.find(|(left, right)| left != right) {
        None if left.len() == right.len() => true,
        Some((left, right)) if left.is_ascii() && right.is_ascii() => false,
        _ => decomposed(left).eq(decomposed(right)),
    }
}

fn compare_ascii(left: &str, right: &str) -> Ordering {
    let weight = |byte: u8| WEIGHTS[usize::from(byte & 0x7F)];
    let mut left = left.bytes().filter(|&byte| weight(byte) != 0);
    let mut right = right.bytes().filter(|&byte| weight(byte) != 0);
    let mut by_case = Ordering::Equal;
    loop {
        match (left.next(), right.next()) {
            (Some(left), Some(right)) if weight(left) == weight(right) => {
                by_case = by_case.then(right.cmp(&left));
            }
            (None, None) => return by_case,
            (left, right) => return left.map(weight).cmp(&right.map(weight)),
        }
    }
}

fn stand_in(character: char) -> Option<char> {
    let Some(&weight) = WEIGHTS.get(character as usize) else {
        return Some(character);
    };
    let symbol = ICU_SYMBOLS.get(usize::from(weight).checked_sub(1)?);
    Some(symbol.map_or(character, |&symbol| symbol.into()))
}

fn break_tie(left: &str, right: &str) -> Ordering {
    if left == right {
        return Ordering::Equal;
    }
    let key = |character| (stand_in(character).is_none(), character);
    decomposed(left).map(key).cmp(decomposed(right).map(key))
}

fn decomposed(text: &str) -> impl Iterator<Item = char> {
    static NFD: DecomposingNormalizerBorrowed<'_> = DecomposingNormalizerBorrowed::new_nfd();
    NFD.normalize_iter(text.chars())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_ascii_path_agrees_with_icu(left in "[\\x00-\\x7F]{0,4}", right in "[aAbB\\x00-\\x7F]{0,4}") {
            for language in ["en", "de", "es", "fr-CA", "ja", "pl", "ru", "sl", "sv"] {
                let mut collation = Collation::new(language).unwrap();
                for right in [right.clone(), left.to_uppercase()] {
                    prop_assert_eq!(compare_ascii(&left, &right), collation.compare_any(&left, &right));
                }
            }
        }

        #[test]
        fn equality_agrees_with_the_order(left in "[eé\u{301}\u{323}K\u{212A}-]{0,3}", right in "[eé\u{301}\u{323}K\u{212A}-]{0,3}") {
            let order = Collation::new("en").unwrap().compare(&left, &right);
            prop_assert_eq!(are_equivalent(&left, &right), order.is_eq());
        }
    }

    #[test]
    fn icu_orders_the_stand_ins_as_listed() {
        let collation = Collation::new("en").unwrap();
        assert_eq!(ICU_SYMBOLS.len(), WINDOWS_SYMBOLS.len());
        for pair in ICU_SYMBOLS.windows(2) {
            assert!(
                collation
                    .collator
                    .compare_utf8(&pair[..1], &pair[1..])
                    .is_lt()
            );
        }
    }
}
