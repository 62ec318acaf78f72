//! The records in which rows and distinct values are sorted, once the tables are full.
//!
//! A record's key is its group, then 0 for a row or one more than the number of a measure, that
//! measure's value, and the length of the group. So a group's rows come first, in their order, and
//! equal values come together.

use keys::{ABSENT, absent_rows, rows_of};

use super::Grouping;
use super::tables::Sought;
use crate::dataflow::error::Fault;
use crate::dataflow::held::{Page, Record};

/// A group's first byte says whether its number in the table follows, or its key.
const NUMBERED: u8 = 0;
const KEYED: u8 = 1;

pub struct Key<'a> {
    pub group: &'a [u8],
    /// `None` for a row.
    pub measure: Option<usize>,
}

/// What the tables lack of a batch.
pub fn records(plan: &Grouping, batch: &Sought) -> Result<Page, Fault> {
    let (mut page, mut key) = (Page::default(), Vec::new());
    let rows = absent_rows(&batch.groups);
    let keys = plan.keys.encode_comparable(match rows.is_empty() {
        true => &[],
        false => &batch.keys,
    })?;
    let mut push = |row: u32, number: usize, value: &[u8], payload: &[u8]| {
        key.clear();
        match batch.groups[row as usize] {
            ABSENT => {
                key.push(KEYED);
                key.extend_from_slice(keys.row(row as usize));
            }
            group => key.extend([NUMBERED].into_iter().chain(group.to_be_bytes())),
        }
        let length = key.len() as u32;
        key.extend((number as u32).to_be_bytes());
        key.extend_from_slice(value);
        key.extend(length.to_be_bytes());
        page.push(Record { key: &key, payload });
    };
    let payloads = plan.rows.encode(&rows_of(&batch.columns, &rows)?)?;
    for (index, &row) in rows.iter().enumerate() {
        push(row, 0, &[], payloads.row(index));
    }
    let codes = plan.measures.iter().filter_map(|own| own.distinct.as_ref());
    for (own, code) in batch.distinct.iter().zip(codes) {
        let rows = absent_rows(&own.numbers);
        let values = rows_of(std::slice::from_ref(&own.values), &rows)?;
        let values = code.encode_comparable(&values)?;
        for (index, &row) in rows.iter().enumerate() {
            push(row, own.measure + 1, values.row(index), &[]);
        }
    }
    page.checked()
}

impl<'a> Key<'a> {
    pub fn of(key: &'a [u8]) -> Self {
        let (group, rest) = key.split_at(number(key.last_chunk()) as usize);
        let measure = (number(rest.first_chunk()) as usize).checked_sub(1);
        Self { group, measure }
    }

    /// `None` if the group is not in the table.
    pub fn number(&self) -> Option<u32> {
        self.group
            .starts_with(&[NUMBERED])
            .then(|| number(self.group.last_chunk()))
    }
}

fn number(bytes: Option<&[u8; 4]>) -> u32 {
    bytes.map_or(0, |bytes| u32::from_be_bytes(*bytes))
}
