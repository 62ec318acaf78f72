//! Writes Avro. The library makes a file of each batch, and their blocks are joined here.

use std::io::Write;
use std::sync::Mutex;

use arrow_array::RecordBatch;
use arrow_avro::compression::CompressionCodec;
use arrow_avro::writer::WriterBuilder;
use arrow_avro::writer::format::AvroOcfFormat;
use arrow_schema::Schema;
use host::lock;

use super::FormatError;
use super::write::{Encoder, Output};
use crate::Compression;

/// The header and each block end with a random mark of this length, which is the file's own.
const MARK_BYTES: usize = 16;

pub struct AvroWriter {
    output: Mutex<Output>,
    schema: Schema,
    codec: Option<CompressionCodec>,
    header: Vec<u8>,
}

impl AvroWriter {
    pub fn new(
        output: Output,
        schema: &Schema,
        compression: Compression,
    ) -> Result<Self, FormatError> {
        let mut writer = Self {
            output: Mutex::new(output),
            schema: schema.clone(),
            codec: match compression {
                Compression::None => None,
                Compression::Bzip2 => Some(CompressionCodec::Bzip2),
                Compression::Gzip | Compression::Deflate => Some(CompressionCodec::Deflate),
            },
            header: Vec::new(),
        };
        writer.header = writer.file_of(None)?;
        lock(&writer.output).write_all(&writer.header)?;
        Ok(writer)
    }

    fn file_of(&self, batch: Option<&RecordBatch>) -> Result<Vec<u8>, FormatError> {
        let builder = WriterBuilder::new(self.schema.clone()).with_compression(self.codec);
        let mut writer = builder.build::<_, AvroOcfFormat>(Vec::new())?;
        batch.map(|batch| writer.write(batch)).transpose()?;
        Ok(writer.into_inner())
    }
}

impl Encoder for AvroWriter {
    type Part = Vec<u8>;

    fn encode(&self, batch: &RecordBatch) -> Result<Vec<u8>, FormatError> {
        let mut file = self.file_of(Some(batch))?;
        file.truncate(file.len() - MARK_BYTES);
        file.extend(&self.header[self.header.len() - MARK_BYTES..]);
        Ok(file)
    }

    fn append(&self, file: Vec<u8>) -> Result<(), FormatError> {
        Ok(lock(&self.output).write_all(&file[self.header.len()..])?)
    }

    fn finish(&self) -> Result<(), FormatError> {
        Ok(lock(&self.output).flush()?)
    }
}
