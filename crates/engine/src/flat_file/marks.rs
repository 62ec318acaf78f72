use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

/// Finds the bytes at which a delimiter, a qualifier or a line end could start.
///
/// Fields are too short for a search that starts afresh at each, so this compares 64 bytes at a
/// time and keeps the result as a bit mask.
pub(super) struct Marks<'a> {
    text: &'a [u8],
    needles: &'a [u8],
    level: Level,
    window: usize,
    mask: u64,
}

pub(super) const WINDOW: usize = 64;

/// The first 64 bytes of a text, or all of a shorter one.
#[derive(Clone, Copy)]
pub(super) struct Stretch<S: Simd> {
    bytes: u8x64<S>,
    /// A bit for each byte that the text has.
    pub present: u64,
}

impl<'a> Marks<'a> {
    pub fn new(text: &'a [u8], needles: &'a [u8]) -> Self {
        Self {
            text,
            needles,
            level: Level::new(),
            window: usize::MAX,
            mask: 0,
        }
    }

    /// The first mark at or after `from`.
    #[inline(always)]
    pub fn next(&mut self, mut from: usize) -> Option<usize> {
        while from < self.text.len() {
            if from / WINDOW != self.window {
                self.load(from / WINDOW);
            }
            let ahead = self.mask >> (from % WINDOW);
            if ahead != 0 {
                return Some(from + ahead.trailing_zeros() as usize);
            }
            from = (self.window + 1) * WINDOW;
        }
        None
    }

    fn load(&mut self, window: usize) {
        let (rest, needles) = (&self.text[window * WINDOW..], self.needles);
        self.window = window;
        self.mask = dispatch!(self.level, simd => Stretch::new(simd, rest).any_of(needles));
    }
}

impl<S: Simd> Stretch<S> {
    #[inline(always)]
    pub fn new(simd: S, text: &[u8]) -> Self {
        let (bytes, present) = match text.first_chunk::<WINDOW>() {
            Some(bytes) => (u8x64::from_slice(simd, bytes), u64::MAX),
            None => {
                let bytes = u8x64::from_slice(simd, &padded(text));
                (bytes, (1 << text.len()) - 1)
            }
        };
        Self { bytes, present }
    }

    /// A bit for each byte that is this one.
    #[inline(always)]
    pub fn places_of(self, byte: u8) -> u64 {
        self.bytes.simd_eq(byte).to_bitmask() & self.present
    }

    #[inline(always)]
    fn any_of(self, needles: &[u8]) -> u64 {
        let mut places = 0;
        for &needle in needles {
            places |= self.places_of(needle);
        }
        places
    }
}

/// Where the first `token` in `text` ends.
#[inline(always)]
pub(super) fn after_token(text: &str, token: &str) -> Option<usize> {
    let start = match token.as_bytes() {
        &[byte] => memchr::memchr(byte, text.as_bytes()),
        _ => text.find(token),
    };
    Some(start? + token.len())
}

#[cold]
fn padded(text: &[u8]) -> [u8; WINDOW] {
    let mut padded = [0; WINDOW];
    padded[..text.len()].copy_from_slice(text);
    padded
}
