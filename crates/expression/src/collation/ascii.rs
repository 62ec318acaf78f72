//! ICU's sort keys for ASCII text, put together from pieces that ICU has made before.
//!
//! A key is each character's primary weight, and then a tail for accents and letter case. In ASCII
//! that tail depends only on the text's shape: its length, and where its capitals are.

use hashbrown::HashMap;
use icu_collator::CollatorBorrowed;

/// Ends the primary weights, none of which has such a byte.
const LEVEL_SEPARATOR: u8 = 1;
const LONGEST_WEIGHT: usize = 4;
const MOST_TAILS: usize = 1024;

pub struct AsciiKeys([Weight; 128]);

/// It has no bytes for a character that ICU is not given.
#[derive(Clone, Copy, Default)]
struct Weight {
    bytes: [u8; LONGEST_WEIGHT],
    length: u8,
}

/// By shape, which is the text with `A` for each capital and `a` for any other character.
#[derive(Default)]
pub struct Tails {
    known: HashMap<Vec<u8>, Vec<u8>>,
    shape: Vec<u8>,
}

impl AsciiKeys {
    /// The language must treat no pair of ASCII characters as one, as Czech does `ch`.
    pub fn new(collator: &CollatorBorrowed<'_>, stand_ins: &[Option<char>; 128]) -> Self {
        Self(stand_ins.map(|stand_in| {
            let mut weight = Weight::default();
            let key = key_of(collator, String::from_iter(stand_in).as_bytes());
            for (byte, own) in key
                .into_iter()
                .take_while(is_primary)
                .zip(&mut weight.bytes)
            {
                *own = byte;
                weight.length += 1;
            }
            weight
        }))
    }

    /// Appends what the collator would for the text's stand-ins.
    pub fn write(
        &self,
        collator: &CollatorBorrowed<'_>,
        text: &str,
        Tails { known, shape }: &mut Tails,
        key: &mut Vec<u8>,
    ) {
        // Copies of a fixed length take no branch. What is too much is written over, or cut off.
        let (mut end, mut weighed) = (key.len(), 0);
        key.resize(end + text.len() * LONGEST_WEIGHT, 0);
        shape.resize(text.len(), 0);
        for byte in text.bytes() {
            let Weight { bytes, length } = self.0[usize::from(byte & 0x7F)];
            key[end..][..LONGEST_WEIGHT].copy_from_slice(&bytes);
            shape[weighed] = [b'a', b'A'][usize::from(byte.is_ascii_uppercase())];
            end += usize::from(length);
            weighed += usize::from(length > 0);
        }
        key.truncate(end);
        let shape = &shape[..weighed];
        if let Some(tail) = known.get(shape) {
            return key.extend_from_slice(tail);
        }
        key.extend(key_of(collator, shape).into_iter().skip_while(is_primary));
        if known.len() < MOST_TAILS {
            known.insert(shape.to_vec(), key[end..].to_vec());
        }
    }
}

fn key_of(collator: &CollatorBorrowed<'_>, text: &[u8]) -> Vec<u8> {
    let mut key = Vec::with_capacity(2 * text.len() + 8);
    let Ok(()) = collator.write_sort_key_utf8_to(text, &mut key);
    key
}

fn is_primary(byte: &u8) -> bool {
    *byte != LEVEL_SEPARATOR
}
