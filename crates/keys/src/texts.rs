//! Keys that are strings of bytes.

use std::hash::BuildHasher;

use arrow_array::{Array, BinaryViewArray};
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::ABSENT;
use crate::column::Counter;

/// A view holds a value of up to this many bytes itself, behind its length.
pub const LONGEST_INLINE: u32 = 12;
/// Up to this many keys, few have the same one of [`PLACES`], so that needs no real hash.
const FEW: usize = 64;
const PLACES: usize = 2048;
/// A product with this has all of a number's bits in its highest ones.
const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Default)]
pub struct Texts {
    slots: HashTable<Slot>,
    keys: Keys,
    hasher: DefaultHashBuilder,
}

/// With the hash in it, the table grows without reading any key.
struct Slot {
    hash: u32,
    number: u32,
}

#[derive(Default)]
struct Keys {
    /// By number. The upper half of a long key's view is its place in `long`.
    views: Vec<u128>,
    long: Vec<u8>,
}

impl Texts {
    pub fn size(&self) -> usize {
        self.slots.allocation_size() + size_of_val(&self.keys.views[..]) + self.keys.long.len()
    }

    pub fn find(&self, keys: &BinaryViewArray) -> Vec<u32> {
        match self.keys.views.len() {
            1..=FEW => self.find_among_few(keys),
            _ => self.find_among_many(keys),
        }
    }

    /// Most columns of text that are keys have a handful of values, and a view tells them apart.
    fn find_among_few(&self, keys: &BinaryViewArray) -> Vec<u32> {
        let (views, known) = (&keys.views()[..], &self.keys.views[..]);
        let mut guesses = [0; PLACES];
        for (number, &view) in (0_u8..).zip(known) {
            guesses[place(view)] = number;
        }
        let (mut unsure, mut count) = (vec![0; views.len()], 0);
        let mut numbers = vec![0; views.len()];
        for ((row, &view), number) in (0_u32..).zip(views).zip(&mut numbers) {
            *number = guesses[place(view)].into();
            unsure[count] = row;
            count += usize::from(!is_short(view) | (known[*number as usize] != view));
        }
        for row in unsure[..count].iter().map(|&row| row as usize) {
            let long = (!is_short(views[row])).then(|| keys.value(row));
            if !long.is_some_and(|bytes| self.keys.is_long(numbers[row], bytes)) {
                numbers[row] = self.search(views[row], long).1;
            }
        }
        numbers
    }

    /// Each step has a loop of its own, so that many rows wait for memory at once. So have short
    /// keys and long ones, since a processor cannot guess which is next.
    fn find_among_many(&self, keys: &BinaryViewArray) -> Vec<u32> {
        let (views, mut hashes) = (&keys.views()[..], vec![0; keys.len()]);
        let (rows, short) = short_first(views);
        let [short, long] = [&rows[..short], &rows[short..]];
        let [short, long] = [short, long].map(|rows| rows.iter().map(|&row| row as usize));
        let texts: Vec<_> = long.clone().map(|row| keys.value(row)).collect();
        for row in short.clone() {
            hashes[row] = self.hasher.hash_one(views[row]) as u32;
        }
        for (row, bytes) in long.clone().zip(&texts) {
            hashes[row] = self.hasher.hash_one(bytes) as u32;
        }
        // The first key with the same hash is nearly always the one.
        let guess = |&hash: &u32| self.number_of(hash, |_| true);
        let mut numbers: Vec<_> = hashes.iter().map(guess).collect();
        for row in short {
            let is_it = |number| self.keys.is_short(number, views[row]);
            self.confirm(&mut numbers[row], hashes[row], is_it);
        }
        for (row, bytes) in long.zip(texts) {
            let is_it = |number| self.keys.is_long(number, bytes);
            self.confirm(&mut numbers[row], hashes[row], is_it);
        }
        numbers
    }

    pub fn number(
        &mut self,
        keys: &BinaryViewArray,
        are_new: bool,
        counter: &mut Counter,
    ) -> Vec<u32> {
        let rehash = |slot: &Slot| spread(slot.hash);
        (self.slots).reserve(if are_new { keys.len() } else { 0 }, rehash);
        counter.each(keys.len(), keys.nulls(), |row, counter| {
            let view = keys.views()[row];
            let long = (!is_short(view)).then(|| keys.value(row));
            let (hash, mut number) = self.search(view, long);
            if number == ABSENT {
                number = counter.take();
                self.keys.put(number, view, long);
                (self.slots).insert_unique(spread(hash), Slot { hash, number }, rehash);
            }
            number
        })
    }

    /// A key's hash and its number.
    #[inline]
    fn search(&self, view: u128, long: Option<&[u8]>) -> (u32, u32) {
        let hash = match long {
            None => self.hasher.hash_one(view),
            Some(bytes) => self.hasher.hash_one(bytes),
        } as u32;
        let number = self.number_of(hash, |number| match long {
            None => self.keys.is_short(number, view),
            Some(bytes) => self.keys.is_long(number, bytes),
        });
        (hash, number)
    }

    #[inline]
    fn confirm(&self, guess: &mut u32, hash: u32, is_it: impl Fn(u32) -> bool) {
        if *guess != ABSENT && !is_it(*guess) {
            *guess = self.number_of(hash, is_it);
        }
    }

    #[inline]
    fn number_of(&self, hash: u32, is_it: impl Fn(u32) -> bool) -> u32 {
        let fits = |slot: &Slot| slot.hash == hash && is_it(slot.number);
        let found = self.slots.find(spread(hash), fits);
        found.map_or(ABSENT, |slot| slot.number)
    }
}

impl Keys {
    #[inline]
    fn is_short(&self, number: u32, view: u128) -> bool {
        self.views[number as usize] == view
    }

    #[inline]
    fn is_long(&self, number: u32, bytes: &[u8]) -> bool {
        let view = self.views[number as usize];
        view as u32 as usize == bytes.len() && self.long[(view >> 64) as usize..].starts_with(bytes)
    }

    fn put(&mut self, number: u32, mut view: u128, long: Option<&[u8]>) {
        if let Some(bytes) = long {
            view = (self.long.len() as u128) << 64 | u128::from(view as u64);
            self.long.extend_from_slice(bytes);
        }
        // NULL may have taken the number before this one.
        self.views.resize(number as usize + 1, view);
    }
}

fn is_short(view: u128) -> bool {
    view as u32 <= LONGEST_INLINE
}

/// Every row, and how many at the start are short.
fn short_first(views: &[u128]) -> (Vec<u32>, usize) {
    let (mut rows, mut short) = (vec![0; views.len()], 0);
    let last = views.len().saturating_sub(1);
    for (row, &view) in views.iter().enumerate() {
        // Of the two places, the wrong one is filled again later.
        rows[short] = row as u32;
        rows[last - (row - short)] = row as u32;
        short += usize::from(is_short(view));
    }
    (rows, short)
}

/// From a short key, or from the length and the first four bytes of a long one.
fn place(view: u128) -> usize {
    let rest = (view >> 64) as u64 * u64::from(is_short(view));
    let mixed = (view as u64 ^ rest.rotate_left(7)).wrapping_mul(MIXER);
    (mixed >> (64 - PLACES.ilog2())) as usize
}

/// The table takes its lowest bits and its highest.
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(MIXER)
}
