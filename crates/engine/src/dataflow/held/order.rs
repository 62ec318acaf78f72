//! Puts the records of some pages in the order of their keys.
//!
//! A comparison of whole keys would miss the cache twice. So the records are sorted by a piece of
//! their keys that is kept beside their places, and those that tie by the next piece.

use std::hint;

use super::Page;
use super::page::Prefix;

/// Where a record is.
#[derive(Clone, Copy)]
pub struct Entry {
    prefix: Prefix,
    page: u32,
    offset: u32,
}

/// For each record: its entry, and the half of one that a stable sort borrows.
pub const BYTES_FOR_A_RECORD: usize = size_of::<Entry>() * 3 / 2;
/// So many records are fetched before any is used, so that their cache misses overlap.
pub const FETCHED_TOGETHER: usize = 32;
/// So few tied records are compared whole, which is quicker where their keys are long.
const FEW: usize = 8;

/// Equal keys keep their order.
pub fn of(pages: &[Page]) -> Vec<Entry> {
    let mut entries = Vec::with_capacity(pages.iter().map(Page::rows).sum());
    for (page, records) in (0..).zip(pages) {
        let mut offset = 0;
        for record in records.iter() {
            let prefix = records.prefix(offset as usize, 0);
            entries.push(Entry {
                prefix,
                page,
                offset,
            });
            offset += record.size() as u32;
        }
    }
    let mut ties = vec![(0..entries.len(), 0)];
    while let Some((range, depth)) = ties.pop() {
        let (mut start, tied) = (range.start, &mut entries[range]);
        for together in tied.chunks_mut(FETCHED_TOGETHER).filter(|_| depth > 0) {
            let fetch = |it: &Entry| it.page(pages).fetch_key(it.offset(), depth);
            hint::black_box(together.iter().map(fetch).max());
            for entry in together {
                entry.prefix = entry.page(pages).prefix(entry.offset(), depth);
            }
        }
        tied.sort_by_key(|entry| entry.prefix);
        for equal in tied.chunk_by_mut(|left, right| left.prefix == right.prefix) {
            match equal.len() {
                _ if equal[0].prefix.is_last() => {}
                ..=FEW => equal.sort_by_key(|it| it.page(pages).at(it.offset()).map(|it| it.key)),
                count => ties.push((start..start + count, depth + Prefix::BYTES)),
            }
            start += equal.len();
        }
    }
    entries
}

impl Entry {
    #[inline]
    pub fn page<'a>(&self, pages: &'a [Page]) -> &'a Page {
        &pages[self.page as usize]
    }

    #[inline]
    pub fn offset(&self) -> usize {
        self.offset as usize
    }
}

#[cfg(test)]
mod tests {
    use super::super::Record;
    use super::*;

    /// The keys tie for every length of prefix, and some are the start of others.
    #[test]
    fn the_order_is_that_of_a_stable_sort_of_the_keys() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut key = || {
            let mut key = vec![0; random.usize(..50)];
            key.extend((0..random.usize(..3)).map(|_| random.u8(..2) * 255));
            key
        };
        let rows: Vec<_> = (0..3000_u32).map(|n| (key(), n.to_le_bytes())).collect();
        let page = |rows: &[(Vec<u8>, [u8; 4])]| {
            Page::of(rows.iter().map(|(key, payload)| Record { key, payload })).unwrap()
        };
        let pages: Vec<_> = rows.chunks(7).map(page).collect();
        let mut expected = rows.clone();
        expected.sort_by(|left, right| left.0.cmp(&right.0));
        let payload = |it: &Entry| it.page(&pages).at(it.offset()).unwrap().payload;
        assert!((of(&pages).iter().map(payload)).eq(expected.iter().map(|row| &row.1)));
    }

    #[test]
    fn tied_keys_that_end_their_pages_are_not_read_past() {
        for length in 0..50 {
            let (key, payload) = (&*vec![7; length], &[][..]);
            let page = Page::of([Record { key, payload }].into_iter()).unwrap();
            let order = of(&vec![page; FEW + 1]);
            assert!(order.iter().map(|it| it.page as usize).eq(0..=FEW));
        }
    }
}
