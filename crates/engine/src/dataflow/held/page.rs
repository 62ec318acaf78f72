use std::cmp::Ordering;
use std::iter;

use crate::dataflow::error::Fault;

/// How many bytes of records make a piece, unless its rows are used up first.
const PIECE: usize = 1 << 20;
/// How many are read from a spill file at a time, for each run that is being merged.
const STORED: usize = 64 << 10;
const HEADER: usize = 8;

/// Records one after another, each behind the lengths of its two parts.
#[derive(Clone, Default)]
pub struct Page {
    pub(super) bytes: Vec<u8>,
    pub(super) records: usize,
}

#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub key: &'a [u8],
    pub payload: &'a [u8],
}

/// Fifteen bytes of a key, padded with zeros, and then how many it has from their start, or 16 for
/// more. Keys that are alike before those bytes and have different prefixes are in their order.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Prefix([u64; 2]);

impl Page {
    /// With room for a piece of so many rows like this one.
    pub fn for_piece(most_rows: usize, like: Record<'_>) -> Self {
        let bytes = Vec::with_capacity((most_rows * like.size() / 4 * 5).min(PIECE + STORED));
        Self { bytes, records: 0 }
    }

    pub fn of<'a>(records: impl Iterator<Item = Record<'a>> + Clone) -> Result<Self, Fault> {
        let mut page = Self::default();
        let size = records.clone().map(Record::size).sum();
        check_size(size)?;
        page.bytes.reserve_exact(size);
        records.for_each(|record| page.push(record));
        Ok(page)
    }

    /// For one that has been given a whole batch by `push`.
    pub fn checked(self) -> Result<Self, Fault> {
        check_size(self.size()).map(|()| self)
    }

    #[inline]
    pub fn push(&mut self, Record { key, payload }: Record<'_>) {
        let lengths = (payload.len() as u64) << 32 | key.len() as u64;
        self.bytes.extend_from_slice(&lengths.to_le_bytes());
        self.bytes.extend_from_slice(key);
        self.bytes.extend_from_slice(payload);
        self.records += 1;
    }

    /// `None` at the end. The next record is `size` further on.
    #[inline]
    pub fn at(&self, offset: usize) -> Option<Record<'_>> {
        let (lengths, rest) = self.bytes[offset..].split_first_chunk::<HEADER>()?;
        let lengths = u64::from_le_bytes(*lengths);
        let (key, rest) = rest.split_at(lengths as u32 as usize);
        let payload = &rest[..(lengths >> 32) as usize];
        Some(Record { key, payload })
    }

    /// The record at that offset, with its lengths.
    #[inline]
    pub(super) fn whole(&self, offset: usize) -> &[u8] {
        &self.bytes[offset..][..self.at(offset).map_or(0, Record::size)]
    }

    #[inline]
    pub(super) fn push_whole(&mut self, record: &[u8]) {
        self.bytes.extend_from_slice(record);
        self.records += 1;
    }

    /// Brings into the cache what `prefix` will read. The result means nothing.
    #[inline]
    pub(super) fn fetch_key(&self, offset: usize, skipped: usize) -> u8 {
        self.bytes[offset] | self.bytes[offset + HEADER + skipped]
    }

    /// Of the record at that offset, whose key must have `skipped` bytes.
    #[inline]
    pub(super) fn prefix(&self, offset: usize, skipped: usize) -> Prefix {
        let length = self.at(offset).map_or(0, |it| it.key.len()) - skipped;
        let onward = &self.bytes[offset + HEADER + skipped..];
        // A read of a fixed length is far quicker, so it goes past the key where it can.
        let bytes = onward
            .first_chunk()
            .copied()
            .unwrap_or_else(|| std::array::from_fn(|at| onward.get(at).copied().unwrap_or(0)));
        let kept = !(u128::MAX >> (8 * length.min(Prefix::BYTES)));
        let number = u128::from_be_bytes(bytes) & kept | length.min(Prefix::BYTES + 1) as u128;
        Prefix([(number >> 64) as u64, number as u64])
    }

    pub fn iter(&self) -> impl Iterator<Item = Record<'_>> + Clone {
        let mut offset = 0;
        iter::from_fn(move || self.at(offset).inspect(|record| offset += record.size()))
    }

    pub fn payloads(&self) -> impl Iterator<Item = &[u8]> {
        self.iter().map(|record| record.payload)
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn rows(&self) -> usize {
        self.records
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.records = 0;
    }

    pub fn fills_piece(&self, most_rows: usize) -> bool {
        self.records >= most_rows || self.bytes.len() >= PIECE
    }

    pub fn is_worth_storing(&self) -> bool {
        self.bytes.len() >= STORED
    }
}

/// Places and lengths within a page are kept in 32 bits.
pub fn check_size(bytes: usize) -> Result<(), Fault> {
    u32::try_from(bytes).map_err(|_| Fault::TooLongToHold)?;
    Ok(())
}

impl Prefix {
    pub const BYTES: usize = 15;

    /// Whether the key has no more.
    #[inline]
    pub fn is_last(self) -> bool {
        usize::from(self.0[1] as u8) <= Self::BYTES
    }
}

/// As one number, which takes no branch. Held as one, it would pad what holds it.
impl Ord for Prefix {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let number = |&Self([high, low]): &Self| u128::from(high) << 64 | u128::from(low);
        number(self).cmp(&number(other))
    }
}

impl PartialOrd for Prefix {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Record<'_> {
    #[inline]
    pub fn size(self) -> usize {
        HEADER + self.key.len() + self.payload.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_batch_of_4_gib_is_refused_before_it_is_copied() {
        let (key, payload) = (&[][..], &*vec![0; (1 << 20) - HEADER]);
        let page = Page::of(iter::repeat_n(Record { key, payload }, 4096));
        assert!(matches!(page, Err(Fault::TooLongToHold)));
        assert!(check_size(u32::MAX as usize).is_ok());
    }
}
