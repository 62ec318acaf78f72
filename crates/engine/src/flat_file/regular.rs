//! The common case of a delimited file, scanned without a decision for each field.
//!
//! Rows are regular if each has exactly the declared fields, all end alike, and qualifiers stand
//! only around whole values or doubled within them. Bit masks of 64 bytes show both that and where
//! the fields start. Any other text is left to the `Scanner`, which alone judges files.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, mask8x64, u8x64};

use super::grammar::{END_OF_FILE_MARK, Grammar};
use super::marks::{Stretch, WINDOW};
use super::scanner::{LineEnd, Span};

/// Set in the start of a field that holds doubled qualifiers. No window is nearly this long.
const ESCAPED: u32 = 1 << 31;
const OFFSETS: [u8; WINDOW] = {
    let (mut offsets, mut at) = ([0; WINDOW], 0);
    while at < WINDOW {
        offsets[at] = at as u8;
        at += 1;
    }
    offsets
};

/// A grammar with one delimiter and at most one qualifier, of a byte each, whose rows are lines.
pub(super) struct RegularGrammar {
    delimiter: u8,
    qualifier: Option<u8>,
    columns: usize,
    /// The columns in which a qualifier is data.
    unqualified: Vec<usize>,
}

pub(super) struct RegularRows {
    /// Of every field, with its qualifier, and then of the next row.
    starts: Vec<u32>,
    columns: usize,
    qualifier: Option<u8>,
    line_end_bytes: u32,
    escaped_columns: Vec<bool>,
}

/// What the masks show.
struct Found {
    starts: Vec<u32>,
    line_ends: usize,
    /// The fields that hold doubled qualifiers.
    escaped: Vec<usize>,
}

impl RegularGrammar {
    pub fn of(grammar: &Grammar) -> Option<Self> {
        let (fields, row_end) = (&grammar.fields, grammar.row_end.as_ref()?);
        let (last, others) = fields.split_last()?;
        let only_byte = |token: &[u8]| match *token {
            [byte] if ![b'\r', b'\n', END_OF_FILE_MARK].contains(&byte) => Some(byte),
            _ => None,
        };
        let delimiter = only_byte(others.first()?.delimiter.bytes())?;
        let qualifier = match fields.iter().any(|field| field.qualified) {
            true => Some(only_byte(grammar.qualifier.bytes()).filter(|&own| own != delimiter)?),
            false => None,
        };
        let is_regular = others.iter().all(|it| it.delimiter.bytes() == [delimiter])
            && last.width.is_none()
            && row_end.then_line_end
            && row_end.text.len() + grammar.escape.len() == 0;
        let unqualified = (0..fields.len()).filter(|&column| !fields[column].qualified);
        is_regular.then(|| Self {
            delimiter,
            qualifier,
            columns: fields.len(),
            unqualified: unqualified.filter(|_| qualifier.is_some()).collect(),
        })
    }

    /// The whole rows from `start` on, if there are any and all of them are regular.
    pub fn scan(
        &self,
        text: &[u8],
        start: usize,
        line_end: LineEnd,
        most_rows: usize,
    ) -> Option<RegularRows> {
        let has_return = match line_end {
            LineEnd::CrLf => true,
            LineEnd::Lf => false,
            LineEnd::Cr => return None,
        };
        let (columns, most) = (self.columns, most_rows * self.columns);
        let found = dispatch!(Level::new(), simd => self.find(simd, text, start, has_return, most));
        let Found {
            mut starts,
            line_ends,
            escaped,
        } = found?;
        let mut escaped_columns = vec![false; columns];
        for field in escaped {
            starts[field] |= ESCAPED;
            escaped_columns[field % columns] = true;
        }
        let rows = most_rows.min((starts.len() - 1) / columns);
        let follows_line_end = |start: &u32| text[(start & !ESCAPED) as usize - 1] == b'\n';
        let beyond = starts.drain(rows * columns + 1..).filter(follows_line_end);
        if rows == 0 || rows + beyond.count() != line_ends {
            return None;
        }
        let found = RegularRows {
            starts,
            columns,
            qualifier: self.qualifier,
            line_end_bytes: 1 + u32::from(has_return),
            escaped_columns,
        };
        let is_regular = |row| {
            let is_qualified = |&column: &usize| found.is_qualified(text, row * columns + column);
            follows_line_end(&found.starts[(row + 1) * columns])
                // The reader holds back a row of nothing but delimiters.
                && found.row(row).len() >= columns
                && !self.unqualified.iter().any(is_qualified)
        };
        (0..rows).all(is_regular).then_some(found)
    }

    /// Stops once it has passed `most` fields.
    #[inline(always)]
    fn find<S: Simd>(
        &self,
        simd: S,
        text: &[u8],
        start: usize,
        has_return: bool,
        most: usize,
    ) -> Option<Found> {
        let mut starts = Vec::with_capacity(most.min(text.len() - start) + 2 * WINDOW);
        starts.push(start as u32);
        let (mut at, mut line_ends, mut escaped) = (start, 0, Vec::new());
        // The masks of the stretch before. A row's start is like the place after a delimiter.
        let (mut last_inside, mut last_closing, mut last_ends, mut last_returns) = (0, 0, !0, 0);
        let next_to = |mask: u64, last: u64| mask << 1 | last >> 63;
        let (delimiter, qualifier) = (self.delimiter, self.qualifier);
        while at < text.len() && starts.len() <= most {
            let stretch = Stretch::new(simd, &text[at..]);
            let qualifiers = match qualifier {
                Some(qualifier) => stretch.places_of(qualifier),
                None => 0,
            };
            let inside = odd_so_far(qualifiers) ^ (last_inside as i64 >> 63) as u64;
            let (opening, closing) = (qualifiers & inside, qualifiers & !inside);
            let returns = stretch.places_of(b'\r') & !inside;
            let feeds = stretch.places_of(b'\n') & !inside;
            let ends = stretch.places_of(delimiter) & !inside | feeds;

            let after_closing = next_to(closing, last_closing);
            let stray_line_ends = match has_return {
                true => next_to(returns, last_returns) ^ feeds,
                false => returns,
            };
            let stray_qualifiers = opening & !(next_to(ends, last_ends) | after_closing)
                | after_closing & !(ends | returns | opening);
            if (stray_line_ends | stray_qualifiers) & stretch.present != 0 {
                return None;
            }

            let mut doubled = opening & after_closing;
            while doubled != 0 {
                let earlier = ends & (doubled ^ (doubled - 1));
                escaped.push(starts.len() - 1 + earlier.count_ones() as usize);
                doubled &= doubled - 1;
            }
            push_places(simd, ends, at as u32 + 1, &mut starts);
            line_ends += feeds.count_ones() as usize;
            (last_inside, last_closing, last_ends, last_returns) = (inside, closing, ends, returns);
            at += WINDOW;
        }
        Some(Found {
            starts,
            line_ends,
            escaped,
        })
    }
}

impl RegularRows {
    pub fn count(&self) -> usize {
        self.starts.len() / self.columns
    }

    /// Where the next row starts.
    pub fn end(&self) -> usize {
        self.start(self.starts.len() - 1) as usize
    }

    /// Without its delimiter.
    #[inline(always)]
    pub fn row(&self, row: usize) -> Range<usize> {
        let end = self.start((row + 1) * self.columns) - self.line_end_bytes;
        self.start(row * self.columns) as usize..end as usize
    }

    #[inline(always)]
    pub fn span(&self, text: &[u8], row: usize, column: usize) -> Span {
        let field = row * self.columns + column;
        self.spanner(text, column)(self.starts[field], self.starts[field + 1])
    }

    #[inline(always)]
    pub fn spans(&self, text: &[u8], column: usize) -> impl ExactSizeIterator<Item = Span> {
        let (span, pairs) = (self.spanner(text, column), self.starts[column..].windows(2));
        pairs
            .step_by(self.columns)
            .map(move |pair| span(pair[0], pair[1]))
    }

    pub fn has_escapes(&self, column: usize) -> bool {
        self.escaped_columns[column]
    }

    /// Gives a field of the column from its start and that of the next.
    #[inline(always)]
    fn spanner(&self, text: &[u8], column: usize) -> impl Fn(u32, u32) -> Span {
        let delimiter = match column + 1 == self.columns {
            true => self.line_end_bytes,
            false => 1,
        };
        let qualifier = self.qualifier.map_or(u32::MAX, u32::from);
        move |start, next| {
            let (escaped, start) = (start & ESCAPED != 0, start & !ESCAPED);
            let marks = u32::from(u32::from(text[start as usize]) == qualifier);
            Span {
                start: start + marks,
                end: (next & !ESCAPED) - delimiter - marks,
                escaped,
            }
        }
    }

    #[inline(always)]
    fn is_qualified(&self, text: &[u8], field: usize) -> bool {
        Some(text[self.start(field) as usize]) == self.qualifier
    }

    #[inline(always)]
    fn start(&self, field: usize) -> u32 {
        self.starts[field] & !ESCAPED
    }
}

/// Sets each bit at which an odd number of bits have been set, itself included.
#[inline(always)]
fn odd_so_far(mut mask: u64) -> u64 {
    for shift in [1, 2, 4, 8, 16, 32] {
        mask ^= mask << shift;
    }
    mask
}

/// Storing too many and dropping the rest is faster than a loop that ends where the bits do.
#[inline(always)]
fn push_places<S: Simd>(simd: S, mut mask: u64, first: u32, places: &mut Vec<u32>) {
    let length = places.len() + mask.count_ones() as usize;
    if can_compress(simd.level()) {
        let offsets = u8x64::from_slice(simd, &OFFSETS);
        let offsets: [u8; WINDOW] = offsets.compress(mask8x64::from_bitmask(simd, mask)).into();
        for offsets in offsets.as_chunks::<16>().0 {
            let mut group = [first; 16];
            for (place, &offset) in group.iter_mut().zip(offsets) {
                *place += u32::from(offset);
            }
            places.extend_from_slice(&group);
            if places.len() >= length {
                break;
            }
        }
    }
    while places.len() < length {
        let mut group = [first; 12];
        for place in &mut group {
            *place += mask.trailing_zeros();
            mask &= mask.wrapping_sub(1);
        }
        places.extend_from_slice(&group);
    }
    places.truncate(length);
}

/// Whether one instruction gathers the bytes that a mask picks.
#[inline(always)]
fn can_compress(level: Level) -> bool {
    match level {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => true,
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_the_set_bits_on_any_processor() {
        let mut random = fastrand::Rng::with_seed(5);
        for level in [Level::new(), Level::baseline()] {
            for mask in (0..64).map(|shift| random.u64(..) >> shift).chain([0, !0]) {
                let mut places = vec![7];
                dispatch!(level, simd => push_places(simd, mask, 100, &mut places));
                let set = (100..164).filter(|place| mask >> (place - 100) & 1 == 1);
                assert_eq!(places, [7].into_iter().chain(set).collect::<Vec<_>>());
            }
        }
    }
}
