//! Batches are encoded and compressed on any thread, and then put into the file in their order.

use std::io::Write;
use std::sync::Mutex;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;
use arrow_select::coalesce::BatchCoalescer;
use host::lock;

use super::avro::AvroWriter;
use super::orc::OrcWriter;
use super::parquet::ParquetWriter;
use super::{Format, FormatError};
use crate::Compression;

/// A row group or a stripe is held in memory until it is this large.
pub(super) const GROUP_BYTES: usize = 32 << 20;
/// A batch with fewer rows and fewer bytes is joined with others, since each has its own headers
/// and is compressed by itself.
const SMALL_ROWS: usize = 256;
const SMALL_BYTES: usize = 64 << 10;
/// Small batches wait until they are so many times that.
const JOINED: usize = 16;

/// What the writer of each format does.
pub(super) trait Encoder: Send + Sync {
    type Part: Send;

    fn encode(&self, batch: &RecordBatch) -> Result<Self::Part, FormatError>;

    /// The file does not depend on when the part was encoded.
    fn append(&self, part: Self::Part) -> Result<(), FormatError>;

    fn finish(&self) -> Result<(), FormatError>;
}

/// Compression is the format's own, inside the file, so that any reader can open it.
pub trait TableWriter: Send + Sync {
    /// Any thread may call this, in any order. The batch is written by calling what it gives.
    fn prepare(&self, batch: RecordBatch) -> Result<Prepared<'_>, FormatError>;

    fn finish(&self) -> Result<(), FormatError>;
}

pub type Prepared<'a> = Box<dyn FnOnce() -> Result<(), FormatError> + Send + 'a>;

struct Joining<E> {
    encoder: E,
    /// With the bytes of their text.
    small: Mutex<(BatchCoalescer, usize)>,
}

impl Format {
    pub fn check_compression(self, compression: Compression) -> Result<(), FormatError> {
        match (self, compression) {
            (Self::Orc | Self::Parquet, Compression::Bzip2) => Err(FormatError::Bzip2(self)),
            _ => Ok(()),
        }
    }

    pub fn writer(
        self,
        compression: Compression,
        schema: &SchemaRef,
        output: impl Write + Send + 'static,
    ) -> Result<Box<dyn TableWriter>, FormatError> {
        self.check_compression(compression)?;
        let output = Box::new(output);
        Ok(match self {
            Self::Avro => joining(AvroWriter::new(output, schema, compression)?, schema),
            Self::Orc => joining(OrcWriter::new(output, schema)?, schema),
            Self::Parquet => joining(ParquetWriter::new(output, schema, compression)?, schema),
        })
    }
}

pub(super) type Output = Box<dyn Write + Send>;

fn joining(encoder: impl Encoder + 'static, schema: &SchemaRef) -> Box<dyn TableWriter> {
    let small = BatchCoalescer::new(schema.clone(), JOINED * SMALL_ROWS);
    Box::new(Joining {
        encoder,
        small: Mutex::new((small, 0)),
    })
}

impl<E: Encoder> TableWriter for Joining<E> {
    fn prepare(&self, batch: RecordBatch) -> Result<Prepared<'_>, FormatError> {
        if batch.num_rows() < SMALL_ROWS
            && let bytes @ ..SMALL_BYTES = batch.columns().iter().map(text_bytes).sum()
        {
            return Ok(Box::new(move || self.hold(batch, bytes)));
        }
        let part = self.encoder.encode(&batch)?;
        Ok(Box::new(move || {
            self.write_small(true)?;
            self.encoder.append(part)
        }))
    }

    fn finish(&self) -> Result<(), FormatError> {
        self.write_small(true)?;
        self.encoder.finish()
    }
}

impl<E: Encoder> Joining<E> {
    fn hold(&self, batch: RecordBatch, bytes: usize) -> Result<(), FormatError> {
        let mut small = lock(&self.small);
        small.0.push_batch(batch)?;
        small.1 += bytes;
        let is_full = small.1 > JOINED * SMALL_BYTES;
        drop(small);
        self.write_small(is_full)
    }

    /// Those that have made up a whole batch, or all.
    fn write_small(&self, all: bool) -> Result<(), FormatError> {
        let (batches, bytes) = &mut *lock(&self.small);
        if all {
            *bytes = 0;
            batches.finish_buffered_batch()?;
        }
        while let Some(batch) = batches.next_completed_batch() {
            self.encoder.append(self.encoder.encode(&batch)?)?;
        }
        Ok(())
    }
}

fn text_bytes(column: &ArrayRef) -> usize {
    let texts = column.as_string_view_opt();
    let texts = texts.map(|texts| texts.total_buffer_bytes_used());
    let bytes = column.as_binary_view_opt();
    let bytes = bytes.map(|bytes| bytes.total_buffer_bytes_used());
    let whole = || column.to_data().get_slice_memory_size().unwrap_or(0);
    texts.or(bytes).unwrap_or_else(whole)
}
