//! The text of a held row: each value's length, and then the values one after another.
//!
//! Arrow's row format cuts text into padded blocks so that it sorts, which a payload need not.

use std::ops::Range;

use arrow_array::{Array, StringViewArray};
use arrow_buffer::NullBufferBuilder;
use expression::{INLINE_BYTES, SharedText, TextColumn};

use super::page::check_size;
use crate::dataflow::error::Fault;

/// In place of a length's one byte. After `LONG` the length follows in four.
const NULL: u8 = 254;
const LONG: u8 = 255;

/// Gathers the text of many rows into columns.
pub struct Unpacker {
    text: Vec<u8>,
    columns: Vec<(Vec<Range<usize>>, NullBufferBuilder)>,
}

#[inline]
pub fn pack(columns: &[&StringViewArray], row: usize, bytes: &mut Vec<u8>) {
    for column in columns {
        match column.views()[row] as u32 {
            _ if column.is_null(row) => bytes.push(NULL),
            length if length < NULL.into() => bytes.push(length as u8),
            length => {
                bytes.push(LONG);
                bytes.extend(length.to_le_bytes());
            }
        }
    }
    for column in columns.iter().filter(|column| column.is_valid(row)) {
        let view = column.views()[row];
        match view as u32 as usize {
            // A copy of a fixed length needs no call.
            length @ ..=INLINE_BYTES => {
                let end = bytes.len() + length;
                bytes.extend_from_slice(&(view >> 32).to_le_bytes());
                bytes.truncate(end);
            }
            _ => bytes.extend_from_slice(column.value(row).as_bytes()),
        }
    }
}

impl Unpacker {
    /// With room for so many rows, of so many bytes in all.
    pub fn new(columns: usize, rows: usize, bytes: usize) -> Self {
        let column = |_| (Vec::with_capacity(rows), NullBufferBuilder::new(rows));
        Self {
            text: Vec::with_capacity(if columns == 0 { 0 } else { bytes }),
            columns: (0..columns).map(column).collect(),
        }
    }

    /// Gives what follows the text.
    #[inline]
    pub fn add<'a>(&mut self, mut row: &'a [u8]) -> &'a [u8] {
        let mut end = self.text.len();
        for (values, nulls) in &mut self.columns {
            let (length, taken) = match *row {
                [NULL, ..] => (0, 1),
                [LONG, a, b, c, d, ..] => (u32::from_le_bytes([a, b, c, d]) as usize, 5),
                _ => (row[0].into(), 1),
            };
            nulls.append(row[0] != NULL);
            values.push(end..end + length);
            (row, end) = (&row[taken..], end + length);
        }
        let (text, rest) = row.split_at(end - self.text.len());
        self.text.extend_from_slice(text);
        rest
    }

    pub fn finish(self) -> Result<Vec<StringViewArray>, Fault> {
        check_size(self.text.len())?;
        let text = SharedText::from_utf8(self.text).expect("only text was packed");
        let columns = self.columns.into_iter().map(|(values, mut nulls)| {
            let mut column = TextColumn::with_capacity(values.len());
            column.extend(&text, values.into_iter());
            column.finish(nulls.finish())
        });
        Ok(columns.collect())
    }
}
