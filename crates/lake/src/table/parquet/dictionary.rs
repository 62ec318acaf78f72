//! The different values of a column chunk, which its pages name by number.

use std::slice;

use arrow_array::ArrayRef;
use arrow_schema::ArrowError;
use keys::{ABSENT, KeyTable, rows_of};
use parquet::basic::Type;
use parquet::column::page::CompressedPage;
use parquet::schema::types::ColumnDescriptor;

use super::super::FormatError;
use super::page::Packer;
use super::plain::{self, Bounds};

/// Numbers are packed in at most 16 bits.
const MOST_VALUES: usize = 1 << 16;
/// A reader holds the whole dictionary, and counts on this limit of other writers.
const MOST_BYTES: usize = 1 << 20;
/// By so many values it shows whether they repeat.
const TRIAL_VALUES: usize = 1 << 14;
/// If more than this share of the rows have brought a new value, they do not.
const MOST_NEW_PERCENT: usize = 70;

pub struct Dictionary {
    numbers: KeyTable,
    /// In the plain encoding.
    values: Vec<u8>,
}

impl Dictionary {
    /// `None` for a column that cannot have one.
    pub fn new(leaf: &ColumnDescriptor) -> Option<Self> {
        (leaf.physical_type() != Type::BOOLEAN).then(|| Self {
            numbers: KeyTable::new(1),
            values: Vec::new(),
        })
    }

    pub fn size(&self) -> usize {
        self.numbers.size() + self.values.len()
    }

    /// Whether to go on without it, after so many values and before so many more.
    pub fn is_spent(&self, seen: usize, coming: usize) -> bool {
        let count = self.numbers.count();
        count + coming > MOST_VALUES
            || self.values.len() > MOST_BYTES
            || (count >= TRIAL_VALUES && count * 100 > seen * MOST_NEW_PERCENT)
    }

    /// `None` if it lacks any.
    pub fn find(&self, values: &ArrayRef) -> Result<Option<Vec<u32>>, ArrowError> {
        let numbers = self.numbers.find(slice::from_ref(values))?;
        Ok((!numbers.contains(&ABSENT)).then_some(numbers))
    }

    /// Gives each value's number, and the bounds of the new ones.
    pub fn add(
        &mut self,
        values: &ArrayRef,
        leaf: &ColumnDescriptor,
    ) -> Result<(Vec<u32>, Bounds), ArrowError> {
        let mut numbers = vec![ABSENT; values.len()];
        let values = slice::from_ref(values);
        let new = rows_of(values, &self.numbers.add(values, &mut numbers)?)?;
        Ok((numbers, plain::write(&new[0], leaf, &mut self.values)))
    }

    pub fn page(&self, packer: &mut Packer) -> Result<CompressedPage, FormatError> {
        packer.dictionary_page(&self.values, self.numbers.count())
    }
}
