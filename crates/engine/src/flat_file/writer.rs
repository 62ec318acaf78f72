use std::cell::LazyCell;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::StringViewArray;
use encoding_rs::Encoding;
use fearless_simd::{Level, Simd, dispatch};

use super::field::{FieldFormat, FieldWriter, Output, SHORT_FIELD};
use super::layout::ROW_DELIMITER_COLUMN;
use super::{Charset, Column, End, Layout};

/// Turns rows into a file's bytes. It keeps no state, so any thread can format any batch.
pub struct Writer {
    layout: Arc<Layout>,
    escape_qualifier: bool,
}

/// A value that the file cannot hold.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unwritable {
    #[error(
        "{charset} has no character U+{:04X}; set CodePage to 65001, or set Unicode",
        u32::from(*.character)
    )]
    NotInCharset { character: char, charset: Charset },
    #[error("the value is wider than the column's {0}; widen the column")]
    TooWide(usize),
}

#[derive(Debug)]
pub struct BadField {
    pub row: usize,
    pub column: usize,
    pub cause: Unwritable,
}

impl Writer {
    /// The layout must have passed its check.
    pub fn new(layout: Arc<Layout>, escape_qualifier: bool) -> Self {
        Self {
            layout,
            escape_qualifier,
        }
    }

    /// What goes before the first row, given the last bytes of a file that is being appended to.
    pub fn opening(&self, header: &str, existing_end: &[u8]) -> Result<Vec<u8>, Unwritable> {
        let layout = &self.layout;
        let mark = layout.charset.byte_order_mark();
        let mark_length = Encoding::for_bom(existing_end).map_or(0, |(_, length)| length);
        let has_rows = existing_end.len() > mark_length;
        let mut text = Output::default();
        if has_rows && self.lacks_line_end(existing_end) {
            text.push(layout.row_delimiter().unwrap_or_default());
        }
        text.push(header);
        if !header.is_empty() && !header.ends_with(['\r', '\n']) {
            text.push(&layout.header_row_delimiter);
        }
        if layout.names_in_first_row && !has_rows {
            for (column, format) in layout.columns.iter().zip(self.formats()) {
                format.push(self.heading(column), &mut text)?;
            }
        }
        let mark = if existing_end.is_empty() { mark } else { &[] };
        Ok([mark, &self.encode(text.finish())?].concat())
    }

    /// `columns` has an entry for each column of the layout. NULL, or no column, is written empty.
    pub fn rows(
        &self,
        columns: &[Option<&StringViewArray>],
        rows: usize,
    ) -> Result<Vec<u8>, BadField> {
        let unmapped = LazyCell::new(|| StringViewArray::new_null(rows));
        let fields = self
            .formats()
            .zip(columns)
            .map(|(format, values)| FieldWriter::new(format, values.unwrap_or_else(|| &unmapped)));
        let fields: Vec<_> = fields.collect();
        let size = fields.iter().map(FieldWriter::size).sum();
        self.encode(text_of(&fields, 0..rows, size)?)
            .or_else(|cause| {
                // Encoding field by field is slow, so it is done only to find the place.
                for row in 0..rows {
                    for column in 0..fields.len() {
                        let encoded =
                            self.encode(text_of(&fields[column..=column], row..row + 1, 0)?);
                        encoded.map_err(|cause| BadField { row, column, cause })?;
                    }
                }
                let (row, column) = (0, 0);
                Err(BadField { row, column, cause })
            })
    }

    fn formats(&self) -> impl Iterator<Item = FieldFormat<'_>> {
        let columns = self.layout.columns.iter();
        columns.map(|column| FieldFormat::new(&self.layout, column, self.escape_qualifier))
    }

    /// A name is cut to its column's width, and the column that only ends the row has none.
    fn heading<'a>(&self, column: &'a Column) -> &'a str {
        let End::Width(width) = column.end else {
            return match column.name.as_str() {
                ROW_DELIMITER_COLUMN => "",
                name => name,
            };
        };
        let mut used = 0;
        let cut = column.name.find(|character| {
            used += self.layout.charset.width(character);
            used > width
        });
        &column.name[..cut.unwrap_or(column.name.len())]
    }

    /// Without this, the first appended row would run into the last row that is there.
    fn lacks_line_end(&self, existing_end: &[u8]) -> bool {
        let line_ends = ['\r', '\n'];
        let is_last = |end: char| {
            let bytes = self.encode(end.to_string().into());
            bytes.is_ok_and(|bytes| existing_end.ends_with(&bytes))
        };
        let row_delimiter = self.layout.row_delimiter();
        row_delimiter.is_some_and(|delimiter| delimiter.ends_with(line_ends))
            && !line_ends.into_iter().any(is_last)
    }

    fn encode(&self, text: Vec<u8>) -> Result<Vec<u8>, Unwritable> {
        let charset = self.layout.charset;
        let encoded = charset.encode(text);
        encoded.map_err(|character| Unwritable::NotInCharset { character, charset })
    }
}

/// `size` is an estimate.
fn text_of(fields: &[FieldWriter], rows: Range<usize>, size: usize) -> Result<Vec<u8>, BadField> {
    #[inline(always)]
    fn with<S: Simd>(
        simd: S,
        fields: &[FieldWriter],
        rows: Range<usize>,
        size: usize,
    ) -> Result<Vec<u8>, BadField> {
        let mut text = Output::with_room(size + SHORT_FIELD);
        for row in rows {
            for (column, field) in fields.iter().enumerate() {
                let pushed = field.push_row(simd, row, &mut text);
                pushed.map_err(|cause| BadField { row, column, cause })?;
            }
        }
        Ok(text.finish())
    }
    dispatch!(Level::new(), simd => with(simd, fields, rows, size))
}
