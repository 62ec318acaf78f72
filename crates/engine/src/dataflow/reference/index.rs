//! Finds the first row that has a key.
//!
//! Keys are equal only if they are the same in every byte, and NULL equals NULL, as in SSIS's
//! full cache.

use arrow_array::{ArrayRef, UInt32Array};
use arrow_buffer::{BooleanBuffer, NullBuffer};
use arrow_row::{RowConverter, Rows, SortField};
use arrow_schema::ArrowError;
use keys::{ABSENT, KeyTable};

pub struct Index {
    keys: KeyTable,
    /// The first row of each key. `None` if no two rows have the same, so that each is its number.
    firsts: Option<Vec<u32>>,
}

impl Index {
    /// There must be at least one column, and fewer than [`u32::MAX`] rows.
    pub fn new(columns: &[ArrayRef]) -> Result<Self, ArrowError> {
        let (mut keys, rows) = (KeyTable::new(columns.len()), columns[0].len());
        let firsts = keys.add(columns, &mut vec![ABSENT; rows])?;
        let firsts = (firsts.len() < rows).then_some(firsts);
        Ok(Self { keys, firsts })
    }

    pub fn has_duplicates(&self) -> bool {
        self.firsts.is_some()
    }

    /// For each row its match, or NULL. The columns must be held like those of the index.
    pub fn find(&self, columns: &[ArrayRef]) -> Result<UInt32Array, ArrowError> {
        let mut found = self.keys.find(columns)?;
        let mut matched = None;
        if found.contains(&ABSENT) {
            let rows = BooleanBuffer::collect_bool(found.len(), |row| found[row] != ABSENT);
            matched = Some(NullBuffer::new(rows));
            // Arrow reads even the indices that are NULL, and is fastest if they are in range.
            for number in &mut found {
                *number *= u32::from(*number != ABSENT);
            }
        }
        if let Some(firsts) = &self.firsts {
            for number in &mut found {
                *number = firsts[*number as usize];
            }
        }
        Ok(UInt32Array::new(found.into(), matched))
    }
}

/// Bytes for each row that are the same if, and only if, its values are.
pub fn encode(columns: &[ArrayRef]) -> Result<Rows, ArrowError> {
    let fields = columns.iter().map(|column| column.data_type().clone());
    RowConverter::new(fields.map(SortField::new).collect())?.convert_columns(columns)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{Int64Array, StringViewArray};

    use super::*;

    /// Compares every kind of table with a search from the first row.
    #[test]
    fn an_index_finds_the_first_row_with_each_key() {
        let mut random = fastrand::Rng::with_seed(7);
        for stride in [1, 1000, i64::MAX / 20] {
            let mut draw = |count| -> Vec<Option<i64>> {
                let key = |_| (random.u8(..10) > 0).then(|| random.i64(-20..20) * stride);
                (0..count).map(key).collect()
            };
            let (stored, wanted) = (draw(30), draw(200));
            let first = |key| stored.iter().position(|own| own == key);
            let expected: Vec<_> = wanted.iter().map(first).collect();
            let number = |keys: &[_]| Arc::new(Int64Array::from(keys.to_vec())) as ArrayRef;
            let text = |keys: &[Option<i64>]| {
                let texts = keys.iter().map(|key| key.map(|key| key.to_string()));
                Arc::new(texts.collect::<StringViewArray>()) as ArrayRef
            };
            let shapes = |keys| {
                [
                    vec![number(keys)],
                    vec![text(keys)],
                    vec![text(keys), number(keys)],
                ]
            };
            for (stored, wanted) in shapes(&stored).iter().zip(shapes(&wanted)) {
                let index = Index::new(stored).unwrap();
                let found = index.find(&wanted).unwrap();
                let found = found.iter().map(|row| row.map(|row| row as usize));
                assert_eq!(found.collect::<Vec<_>>(), expected);
                assert!(index.has_duplicates());
            }
        }
    }
}
