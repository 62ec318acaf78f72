//! Numbers the different rows of Arrow columns, in the order in which they are first seen.
//!
//! Keys are equal only if they are the same in every bit, and NULL equals NULL. A number never
//! changes, so any thread may look keys up while one adds the new ones in their order.
//!
//! Each column is numbered by itself, and then the pairs of numbers are. So no row is ever put
//! together, and a column of surrogate keys needs no hashing even as part of a longer key.

mod column;
mod integers;
#[cfg(test)]
mod tests;
mod texts;

use arrow_array::{ArrayRef, UInt32Array};
use arrow_schema::ArrowError;
use arrow_select::take::take;

use column::{Column, Values};

/// In place of a number, for a key that the table lacks.
pub const ABSENT: u32 = u32::MAX;

/// It holds fewer than [`ABSENT`] keys. Every call must give it columns of the same types.
pub struct KeyTable {
    first: Column,
    /// Each with the pairs of its numbers and those of all the columns before it.
    others: Vec<(Column, Column)>,
}

impl KeyTable {
    /// For keys of so many columns, and at least one.
    pub fn new(columns: usize) -> Self {
        Self {
            first: Column::default(),
            others: (1..columns).map(|_| Default::default()).collect(),
        }
    }

    pub fn count(&self) -> usize {
        let last = self.others.last();
        last.map_or(&self.first, |(_, pairs)| pairs).count()
    }

    /// In bytes. It depends only on the batches that were added.
    pub fn size(&self) -> usize {
        let others = self.others.iter();
        let others = others.map(|(column, pairs)| column.size() + pairs.size());
        self.first.size() + others.sum::<usize>()
    }

    /// A number for each row.
    pub fn find(&self, keys: &[ArrayRef]) -> Result<Vec<u32>, ArrowError> {
        let mut numbers = self.first.find(&Values::of(&keys[0])?);
        for ((column, pairs), key) in self.others.iter().zip(&keys[1..]) {
            let own = column.find(&Values::of(key)?);
            numbers = pairs.find(&Values::pairs(&numbers, &own));
        }
        Ok(numbers)
    }

    /// Looks again for the rows whose number is [`ABSENT`]. Gives those for which it still is.
    pub fn find_absent(
        &self,
        keys: &[ArrayRef],
        numbers: &mut [u32],
    ) -> Result<Vec<u32>, ArrowError> {
        if self.count() > 0 && numbers.iter().fold(ABSENT, |all, own| all & own) == ABSENT {
            numbers.copy_from_slice(&self.find(keys)?);
            return Ok(absent_rows(numbers));
        }
        let mut rows = absent_rows(numbers);
        if self.count() > 0 && !rows.is_empty() {
            for (&row, number) in rows.iter().zip(self.find(&rows_of(keys, &rows)?)?) {
                numbers[row as usize] = number;
            }
            rows.retain(|&row| numbers[row as usize] == ABSENT);
        }
        Ok(rows)
    }

    /// Numbers the rows whose number is [`ABSENT`]. Gives the first row of each new key.
    pub fn add(&mut self, keys: &[ArrayRef], numbers: &mut [u32]) -> Result<Vec<u32>, ArrowError> {
        let mut rows = self.find_absent(keys, numbers)?;
        if rows.is_empty() {
            return Ok(rows);
        }
        let mut next = self.count() as u32;
        let mut given = self.number(&rows_of(keys, &rows)?)?.into_iter();
        rows.retain(|&row| {
            numbers[row as usize] = given.next().unwrap_or(ABSENT);
            let is_first = numbers[row as usize] == next;
            next += u32::from(is_first);
            is_first
        });
        Ok(rows)
    }

    fn number(&mut self, keys: &[ArrayRef]) -> Result<Vec<u32>, ArrowError> {
        // Whole keys are mostly different from one another, but their parts repeat.
        let count = self.others.len();
        let mut numbers = self.first.number(&Values::of(&keys[0])?, count == 0);
        for (at, (column, pairs)) in (1..).zip(&mut self.others) {
            let own = column.number(&Values::of(&keys[at])?, false);
            numbers = pairs.number(&Values::pairs(&numbers, &own), at == count);
        }
        Ok(numbers)
    }
}

pub fn absent_rows(numbers: &[u32]) -> Vec<u32> {
    if !numbers.contains(&ABSENT) {
        return Vec::new();
    }
    let rows = (0..).zip(numbers).filter(|(_, number)| **number == ABSENT);
    rows.map(|(row, _)| row).collect()
}

/// The rows must rise.
pub fn rows_of(columns: &[ArrayRef], rows: &[u32]) -> Result<Vec<ArrayRef>, ArrowError> {
    if columns.iter().all(|column| column.len() == rows.len()) {
        return Ok(columns.to_vec());
    }
    let rows = UInt32Array::from(rows.to_vec());
    let columns = columns.iter().map(|column| take(column, &rows, None));
    columns.collect()
}
