//! One column's pages in the row group that is being filled.

use std::mem;
use std::sync::{Mutex, PoisonError, RwLock, RwLockWriteGuard};

use arrow_array::ArrayRef;
use bytes::Bytes;
use host::lock;
use parquet::basic::Encoding;
use parquet::column::page::{CompressedPage, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::Length;
use parquet::file::writer::{SerializedPageWriter, TrackedWrite};
use parquet::schema::types::ColumnDescPtr;

use super::super::FormatError;
use super::dictionary::Dictionary;
use super::groups::ChunkBytes;
use super::page::{Packer, Rows};
use super::plain::{self, Bounds};

pub struct Column {
    leaf: ColumnDescPtr,
    scheme: RwLock<Scheme>,
    chunk: Mutex<Chunk>,
}

/// A chunk starts with a dictionary, and goes on without it if it does not pay.
struct Scheme {
    /// Rises whenever the dictionary is taken away or replaced.
    edition: u64,
    dictionary: Option<Dictionary>,
}

#[derive(Default)]
struct Chunk {
    dictionary_page: Vec<u8>,
    pages: Pages,
    rows: usize,
    nulls: usize,
    bounds: Bounds,
}

/// Pages with their headers.
struct Pages {
    bytes: TrackedWrite<Vec<u8>>,
    uncompressed: usize,
}

/// A batch's column.
pub struct Part {
    rows: Rows,
    /// With its edition. `None` if the dictionary was being changed, or lacked a value.
    encoded: Option<(u64, Encoded)>,
}

/// The bounds are those of the values that no earlier page has brought.
type Encoded = (CompressedPage, Bounds);

impl Column {
    pub fn new(leaf: &ColumnDescPtr) -> Self {
        Self {
            leaf: leaf.clone(),
            scheme: RwLock::new(Scheme {
                edition: 0,
                dictionary: Dictionary::new(leaf),
            }),
            chunk: Mutex::default(),
        }
    }

    pub fn encode(&self, array: &ArrayRef, packer: &mut Packer) -> Result<Part, FormatError> {
        let rows = Rows::new(array, &self.leaf)?;
        let Ok(scheme) = self.scheme.try_read() else {
            let encoded = None;
            return Ok(Part { rows, encoded });
        };
        let (edition, dictionary) = (scheme.edition, scheme.dictionary.as_ref());
        let numbers = dictionary.map(|own| own.find(&rows.values)).transpose()?;
        drop(scheme);
        let encoded = match numbers {
            None => Some(self.plain(&rows, packer)?),
            Some(None) => None,
            Some(Some(numbers)) => Some((rows.numbered(&numbers, packer)?, Bounds::default())),
        };
        let encoded = encoded.map(|encoded| (edition, encoded));
        Ok(Part { rows, encoded })
    }

    /// Gives the bytes that the chunk now holds.
    pub fn append(
        &self,
        Part { rows, encoded }: Part,
        packer: &mut Packer,
    ) -> Result<usize, FormatError> {
        let chunk = &mut *lock(&self.chunk);
        let values = chunk.rows - chunk.nulls;
        let is_spent = |own: &Dictionary| own.is_spent(values, rows.values.len());
        if self.read(|scheme| scheme.dictionary.as_ref().is_some_and(is_spent)) {
            self.replace_dictionary(None, chunk, packer)?;
        }
        let (edition, has_dictionary) = self.read(|own| (own.edition, own.dictionary.is_some()));
        let (page, bounds) = match encoded.filter(|own| own.0 == edition) {
            Some((_, encoded)) => encoded,
            None if has_dictionary => self.extending_dictionary(&rows, packer)?,
            None => self.plain(&rows, packer)?,
        };
        chunk.pages.push(page)?;
        chunk.rows += rows.count;
        chunk.nulls += rows.count - rows.values.len();
        chunk.bounds.widen(bounds);
        let held = self.read(|own| own.dictionary.as_ref().map_or(0, Dictionary::size));
        Ok(held + chunk.dictionary_page.len() + chunk.pages.bytes.bytes_written())
    }

    /// The next chunk's pages go into `memory`.
    pub fn end_chunk(
        &self,
        memory: Vec<u8>,
        packer: &mut Packer,
    ) -> Result<(ChunkBytes, ColumnCloseResult), FormatError> {
        let slot = &mut *lock(&self.chunk);
        self.replace_dictionary(Dictionary::new(&self.leaf), slot, packer)?;
        let chunk = mem::take(slot);
        let first = chunk.dictionary_page.len();
        let joined =
            ChunkBytes([chunk.dictionary_page, chunk.pages.bytes.into_inner()?].map(Bytes::from));
        let mut encodings = vec![Encoding::PLAIN, Encoding::RLE];
        encodings.extend((first > 0).then_some(Encoding::RLE_DICTIONARY));
        let metadata = ColumnChunkMetaData::builder(self.leaf.clone())
            .set_compression(packer.codec.into())
            .set_encodings(encodings)
            .set_num_values(chunk.rows as i64)
            .set_total_compressed_size(joined.len() as i64)
            .set_total_uncompressed_size(chunk.pages.uncompressed as i64)
            .set_dictionary_page_offset((first > 0).then_some(0))
            .set_data_page_offset(first as i64)
            .set_statistics(chunk.bounds.statistics(&self.leaf, chunk.nulls));
        let result = ColumnCloseResult {
            bytes_written: joined.len(),
            rows_written: chunk.rows as u64,
            metadata: metadata.build()?,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        slot.pages.bytes = TrackedWrite::new(memory);
        Ok((joined, result))
    }

    fn plain(&self, rows: &Rows, packer: &mut Packer) -> Result<Encoded, FormatError> {
        let mut body = rows.levels();
        let bounds = plain::write(&rows.values, &self.leaf, &mut body);
        let page = packer.data_page(&body, rows.count, Encoding::PLAIN)?;
        Ok((page, bounds))
    }

    fn extending_dictionary(
        &self,
        rows: &Rows,
        packer: &mut Packer,
    ) -> Result<Encoded, FormatError> {
        let mut scheme = self.write();
        let lost = || ParquetError::General("a column has lost its dictionary".to_owned());
        let dictionary = scheme.dictionary.as_mut().ok_or_else(lost)?;
        let (numbers, bounds) = dictionary.add(&rows.values, &self.leaf)?;
        drop(scheme);
        Ok((rows.numbered(&numbers, packer)?, bounds))
    }

    fn replace_dictionary(
        &self,
        next: Option<Dictionary>,
        chunk: &mut Chunk,
        packer: &mut Packer,
    ) -> Result<(), FormatError> {
        let mut scheme = self.write();
        scheme.edition += 1;
        let last = mem::replace(&mut scheme.dictionary, next);
        drop(scheme);
        if let Some(dictionary) = last.filter(|_| chunk.rows > 0) {
            let mut own = Pages::default();
            own.push(dictionary.page(packer)?)?;
            chunk.pages.uncompressed += own.uncompressed;
            chunk.dictionary_page = own.bytes.into_inner()?;
        }
        Ok(())
    }

    fn read<T>(&self, look: impl FnOnce(&Scheme) -> T) -> T {
        look(&self.scheme.read().unwrap_or_else(PoisonError::into_inner))
    }

    fn write(&self) -> RwLockWriteGuard<'_, Scheme> {
        self.scheme.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for Pages {
    fn default() -> Self {
        Self {
            bytes: TrackedWrite::new(Vec::new()),
            uncompressed: 0,
        }
    }
}

impl Pages {
    fn push(&mut self, page: CompressedPage) -> ParquetResult<()> {
        let written = SerializedPageWriter::new(&mut self.bytes).write_page(page)?;
        self.uncompressed += written.uncompressed_size;
        Ok(())
    }
}
