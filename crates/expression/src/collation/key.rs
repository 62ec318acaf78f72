//! The same order as bytes, so that text is collated once and then sorted, grouped or spilled.

use std::borrow::Cow;

use icu_collator::CollatorBorrowed;
use icu_collator::options::{CaseLevel, CollatorOptions, Strength};

use super::ascii::{AsciiKeys, Tails};
use super::{WINDOWS_SYMBOLS, decomposed, has_plain_ascii, stand_in};
use crate::{ConversionError, Locale, forms};

// SSIS hands its `ComparisonFlags` to Windows's `LCMapString`, whose values these are.
const IGNORE_CASE: u32 = 0x1;
const IGNORE_NONSPACING: u32 = 0x2;
const IGNORE_SYMBOLS: u32 = 0x4;
const PUNCTUATION_AS_SYMBOLS: u32 = 0x1000;
const IGNORE_KANA: u32 = 0x1_0000;
const IGNORE_WIDTH: u32 = 0x2_0000;

/// ICU's order of the symbols, with the hyphen and the apostrophe among them.
const ALL_ICU_SYMBOLS: &[u8] = b"\t\n\x0B\x0C\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";

/// Writes keys whose order as bytes is that of their texts.
pub struct TextKeys {
    collator: CollatorBorrowed<'static>,
    flags: u32,
    /// What ICU is given for each ASCII character. `None` for one that only breaks ties.
    stand_ins: [Option<char>; 128],
    ascii: Option<AsciiKeys>,
}

/// Kept by the caller from one text to the next, for one [`TextKeys`].
#[derive(Default)]
pub struct KeyScratch {
    text: String,
    tails: Tails,
}

impl TextKeys {
    /// Every comparison flag that there is.
    pub const FLAGS: u32 = IGNORE_CASE
        | IGNORE_NONSPACING
        | IGNORE_SYMBOLS
        | PUNCTUATION_AS_SYMBOLS
        | IGNORE_KANA
        | IGNORE_WIDTH;

    pub fn new(locale: Locale, flags: u32) -> Result<Self, ConversionError> {
        if flags & IGNORE_CASE != 0 {
            locale.check_letter_case()?;
        }
        let mut options = CollatorOptions::default();
        if flags & IGNORE_NONSPACING != 0 {
            options.strength = Some(Strength::Primary);
            options.case_level = Some(CaseLevel::On);
        }
        let name = locale.collation_language()?;
        let language = icu_locale_core::Locale::try_from_str(name).ok();
        let collator = language.and_then(|it| CollatorBorrowed::try_new(it.into(), options).ok());
        let collator = collator.ok_or(locale.unknown("the order of text"))?;
        let mut stand_ins = std::array::from_fn(|code| stand_in(char::from(code as u8)));
        if flags & PUNCTUATION_AS_SYMBOLS != 0 {
            for (&symbol, &for_icu) in b"'-".iter().chain(WINDOWS_SYMBOLS).zip(ALL_ICU_SYMBOLS) {
                stand_ins[usize::from(symbol)] = Some(for_icu.into());
            }
        }
        Ok(Self {
            ascii: has_plain_ascii(name).then(|| AsciiKeys::new(&collator, &stand_ins)),
            collator,
            flags,
            stand_ins,
        })
    }

    /// Appends to `key`.
    pub fn write(&self, text: &str, scratch: &mut KeyScratch, key: &mut Vec<u8>) {
        let text = self.folded(text);
        if let Some(ascii) = self.ascii.as_ref().filter(|_| text.is_ascii()) {
            ascii.write(&self.collator, &text, &mut scratch.tails, key);
            return self.write_ties(|| text.bytes().map(char::from), key);
        }
        scratch.text.clear();
        (scratch.text).extend(text.chars().filter_map(|it| self.stand_in(it)));
        let Ok(()) = self.collator.write_sort_key_to(&scratch.text, key);
        self.write_ties(|| decomposed(&text), key);
    }

    /// Appends bytes that are equal where the keys are, but have no order. They cost far less,
    /// since the ties that ICU leaves are broken by the decomposed text in any case.
    pub fn write_identity(&self, text: &str, scratch: &mut KeyScratch, key: &mut Vec<u8>) {
        if self.has(IGNORE_NONSPACING) {
            self.write(text, scratch, key);
        } else if self.flags == IGNORE_CASE && text.is_ascii() {
            key.extend(text.bytes().map(|byte| byte.to_ascii_lowercase()));
        } else {
            scratch.text.clear();
            scratch.text.extend(decomposed(&self.folded(text)));
            key.extend_from_slice(scratch.text.as_bytes());
        }
    }

    fn folded<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        if self.has(IGNORE_KANA) && !text.is_ascii() {
            text = forms::katakana(&text).into();
        }
        if self.has(IGNORE_WIDTH) && !text.is_ascii() {
            text = forms::half_width(&text).into();
        }
        if self.has(IGNORE_SYMBOLS) {
            let is_kept = |character: &char| character.is_alphanumeric() || is_mark(*character);
            text = text.chars().filter(is_kept).collect();
        }
        if self.has(IGNORE_CASE) {
            text = text.to_lowercase().into();
        }
        text
    }

    fn write_ties<T: Iterator<Item = char>>(&self, decomposed: impl Fn() -> T, key: &mut Vec<u8>) {
        let tied = || decomposed().filter_map(|character| self.tied(character));
        // Of the texts that ICU holds equal, the one in plain ASCII is first, and needs no more.
        if tied().all(|character| character.is_ascii() && !self.breaks_ties(character)) {
            return;
        }
        key.push(0);
        for character in tied() {
            if self.breaks_ties(character) {
                key.push(u8::MAX);
            }
            key.extend(character.encode_utf8(&mut [0; 4]).bytes());
        }
    }

    /// What settles a tie in its place. Where accents are ignored, no letter may.
    fn tied(&self, character: char) -> Option<char> {
        match self.has(IGNORE_NONSPACING) {
            true if is_mark(character) => None,
            true if !self.breaks_ties(character) => Some('a'),
            _ => Some(character),
        }
    }

    fn stand_in(&self, character: char) -> Option<char> {
        let ascii = self.stand_ins.get(character as usize);
        ascii.copied().unwrap_or(Some(character))
    }

    fn breaks_ties(&self, character: char) -> bool {
        self.stand_in(character).is_none()
    }

    fn has(&self, flag: u32) -> bool {
        self.flags & flag != 0
    }
}

fn is_mark(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36F}' | '\u{3099}' | '\u{309A}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::Collation;
    use super::*;

    fn key(flags: u32, text: &str) -> Vec<u8> {
        let (keys, mut key) = (TextKeys::new(Locale::ENGLISH_US, flags), Vec::new());
        keys.unwrap()
            .write(text, &mut KeyScratch::default(), &mut key);
        key
    }

    /// Every locale whose order is known, by one of its language's ids.
    fn locales() -> impl Iterator<Item = Locale> {
        let mut seen = std::collections::HashSet::new();
        let all = (1..=4105).map(Locale::from_lcid);
        all.filter(move |own| own.collation_language().is_ok_and(|name| seen.insert(name)))
    }

    fn assert_icu_agrees(flags: u32, texts: &[String]) {
        for locale in locales().filter(|own| own.check_letter_case().is_ok()) {
            let [quick, mut icu] = [(); 2].map(|()| TextKeys::new(locale, flags).unwrap());
            assert!(icu.ascii.take().is_some());
            let mut scratch = KeyScratch::default();
            for text in texts {
                let [quick, icu] = [&quick, &icu].map(|keys| {
                    let mut key = b"earlier".to_vec();
                    keys.write(text, &mut scratch, &mut key);
                    key
                });
                assert_eq!(quick, icu, "{text:?} in {locale:?} with {flags:#x}");
            }
        }
    }

    #[test]
    fn every_pair_of_ascii_characters_has_icus_own_key() {
        let all = || ('\0'..='\x7F').map(String::from).chain([String::new()]);
        let pairs = all().flat_map(|first| all().map(move |second| first.clone() + &second));
        assert_icu_agrees(PUNCTUATION_AS_SYMBOLS, &Vec::from_iter(pairs));
    }

    #[test]
    fn turkish_puts_capital_i_before_small_i() {
        let keys = TextKeys::new(Locale::from_lcid(1055), 0).unwrap();
        let ascending = ["h", "I", "i", "j"].map(|text| {
            let mut key = Vec::new();
            keys.write(text, &mut KeyScratch::default(), &mut key);
            key
        });
        assert!(ascending.is_sorted());
    }

    #[test]
    fn shapes_past_those_that_are_kept_have_icus_own_key() {
        let shape = |bits: u32| format!("{bits:b}").replace('0', "x").replace('1', "Y");
        assert_icu_agrees(0, &Vec::from_iter((0..1500).chain(0..1500).map(shape)));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]

        /// ICU shortens long runs of one case, in steps of up to 97.
        #[test]
        fn ascii_text_has_icus_own_key(
            texts in prop::collection::vec("([\\x00-\\x7F]{0,9}|[a-z0-9 ]{0,250}|[A-Z]{0,40}){3}", 8),
            flags in any::<u32>(),
        ) {
            assert_icu_agrees(flags & TextKeys::FLAGS, &texts);
        }
    }

    proptest! {
        #[test]
        fn identities_are_equal_where_keys_are(
            texts in prop::array::uniform2("[eEéKk\u{301}\u{212A}\u{200D}ｅ' -]{0,2}"),
            flags in prop_oneof![Just(IGNORE_CASE), any::<u32>()],
        ) {
            let flags = flags & TextKeys::FLAGS;
            let keys = TextKeys::new(Locale::ENGLISH_US, flags).unwrap();
            let mut identities = [Vec::new(), Vec::new()];
            for (text, identity) in texts.iter().zip(&mut identities) {
                keys.write_identity(text, &mut KeyScratch::default(), identity);
            }
            let are_equal = key(flags, &texts[0]) == key(flags, &texts[1]);
            prop_assert_eq!(identities[0] == identities[1], are_equal);
        }

        #[test]
        fn keys_are_in_the_order_of_expressions(
            left in "[eEéK\u{301}\u{212A}\u{200D}ｅ' _1\\x00-]{0,3}",
            right in "[eEéK\u{301}\u{212A}\u{200D}ｅ' _1\\x00-]{0,3}",
        ) {
            let order = Collation::new("en").unwrap().compare(&left, &right);
            prop_assert_eq!(key(0, &left).cmp(&key(0, &right)), order);
        }
    }

    #[test]
    fn each_flag_ignores_its_own_difference_alone() {
        let pairs = [
            (IGNORE_CASE, "ÉCO-op", "éco-OP"),
            (IGNORE_NONSPACING, "å-ø", "a-o"),
            (IGNORE_SYMBOLS, " *New York", "NewYork"),
            (IGNORE_KANA, "がな", "ガナ"),
            (IGNORE_WIDTH, "Ａガ", "Aｶﾞ"),
        ];
        for (flag, left, right) in pairs {
            assert_eq!(key(flag, left), key(flag, right), "{left}");
            assert_eq!(key(TextKeys::FLAGS, left), key(TextKeys::FLAGS, right));
            for other in [0, IGNORE_CASE, IGNORE_SYMBOLS, IGNORE_KANA, IGNORE_WIDTH] {
                assert_eq!(key(other, left) == key(other, right), other == flag);
            }
        }
        assert_ne!(key(IGNORE_NONSPACING, "a"), key(IGNORE_NONSPACING, "A"));
        assert_ne!(key(IGNORE_NONSPACING, "a-b"), key(IGNORE_NONSPACING, "ab"));
    }

    #[test]
    fn a_hyphen_counts_only_as_a_symbol() {
        assert!(key(0, "con") < key(0, "co-op"));
        let symbols = b"'-".iter().chain(WINDOWS_SYMBOLS).chain(b"0n");
        let texts = symbols.map(|&symbol| format!("co{}p", char::from(symbol)));
        let keys = texts.map(|text| key(PUNCTUATION_AS_SYMBOLS, &text));
        assert!(keys.is_sorted_by(|left, right| left < right));
    }
}
