//! Keys of up to 64 bits.

use std::hash::BuildHasher;

use arrow_buffer::NullBuffer;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::ABSENT;
use crate::column::Counter;

/// Up to this many slots for each key, a plain array is no larger than a hash table. One that is
/// in use is kept to twice as many, so that the table does not change its form with every batch.
const DENSE_SLOTS: u64 = 4;

#[derive(Default)]
pub struct Integers {
    table: Table,
    /// The least key and the greatest.
    range: Option<(i64, i64)>,
    hasher: DefaultHashBuilder,
}

enum Table {
    /// Surrogate keys are mostly consecutive, and then need no hashing.
    Dense {
        first: i64,
        numbers: Vec<u32>,
    },
    Hashed(HashTable<Slot>),
}

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    key: i64,
    number: u32,
}

impl Default for Table {
    fn default() -> Self {
        Self::Hashed(HashTable::new())
    }
}

impl Integers {
    pub fn size(&self) -> usize {
        match &self.table {
            Table::Dense { numbers, .. } => size_of_val(&numbers[..]),
            Table::Hashed(slots) => slots.allocation_size(),
        }
    }

    pub fn find(&self, keys: &[i64]) -> Vec<u32> {
        match &self.table {
            Table::Dense { first, numbers } => {
                let number = |&key| *numbers.get(place(key, *first)).unwrap_or(&ABSENT);
                keys.iter().map(number).collect()
            }
            Table::Hashed(slots) => {
                let number = |&key: &i64| {
                    let found = slots.find(self.hasher.hash_one(key), |own| { own.key } == key);
                    found.map_or(ABSENT, |slot| slot.number)
                };
                keys.iter().map(number).collect()
            }
        }
    }

    pub fn number(
        &mut self,
        keys: &[i64],
        nulls: Option<&NullBuffer>,
        are_new: bool,
        counter: &mut Counter,
    ) -> Vec<u32> {
        let is_valid = |(row, _): &(usize, _)| nulls.is_none_or(|nulls| nulls.is_valid(*row));
        let valid = keys.iter().enumerate().filter(is_valid);
        self.range = valid.fold(self.range, |range, (_, &key)| {
            let (least, greatest) = range.unwrap_or((key, key));
            Some((least.min(key), greatest.max(key)))
        });
        if let Some(range) = self.range {
            self.cover(range, counter.count() + keys.len());
        }
        let hasher = &self.hasher;
        let hash = |slot: &Slot| hasher.hash_one(slot.key);
        match &mut self.table {
            Table::Dense { first, numbers } => counter.each(keys.len(), nulls, |row, counter| {
                let number = &mut numbers[place(keys[row], *first)];
                if *number == ABSENT {
                    *number = counter.take();
                }
                *number
            }),
            Table::Hashed(slots) => {
                slots.reserve(if are_new { keys.len() } else { 0 }, hash);
                counter.each(keys.len(), nulls, |row, counter| {
                    let key = keys[row];
                    let slot = slots.entry(hasher.hash_one(key), |own| { own.key } == key, hash);
                    let new = || Slot {
                        key,
                        number: counter.take(),
                    };
                    slot.or_insert_with(new).get().number
                })
            }
        }
    }

    /// Gives the table the form that suits so many keys in this range.
    fn cover(&mut self, (least, greatest): (i64, i64), count: usize) {
        let (span, dense_span) = (greatest.abs_diff(least), DENSE_SLOTS * count as u64);
        match &mut self.table {
            Table::Dense { first, numbers }
                if *first <= least && place(greatest, *first) < numbers.len() => {}
            Table::Dense { first, numbers } if span <= 2 * dense_span => {
                if least < *first {
                    // Room for more, or falling keys would move the array with every batch.
                    let lower = least.saturating_sub(numbers.len() as i64 / 2);
                    numbers.splice(..0, std::iter::repeat_n(ABSENT, place(*first, lower)));
                    *first = lower;
                }
                numbers.resize(place(greatest, *first) + 1, ABSENT);
            }
            Table::Dense { first, numbers } => {
                let hash = |slot: &Slot| self.hasher.hash_one(slot.key);
                let mut slots = HashTable::new();
                for (place, &number) in (0..).zip(&*numbers).filter(|own| *own.1 != ABSENT) {
                    let key = *first + place;
                    let slot = Slot { key, number };
                    slots.insert_unique(hash(&slot), slot, hash);
                }
                self.table = Table::Hashed(slots);
            }
            Table::Hashed(slots) if span <= dense_span => {
                let (first, mut numbers) = (least, vec![ABSENT; span as usize + 1]);
                for slot in slots {
                    numbers[place(slot.key, first)] = slot.number;
                }
                self.table = Table::Dense { first, numbers };
            }
            Table::Hashed(_) => {}
        }
    }
}

/// Beyond any array for a key that is less than the first.
fn place(key: i64, first: i64) -> usize {
    usize::try_from(key.wrapping_sub(first).cast_unsigned()).unwrap_or(usize::MAX)
}
