//! Writes Parquet. The library writes the schema, the pages' headers and the footer. The pages are
//! made here, one for each column of a batch, because the library's encoders take a value at a time
//! and can work on a column only in one thread.
//!
//! Only the encodings of the format's first version are used, which every reader knows.

mod chunk;
mod dictionary;
mod page;
mod plain;

use std::io::{BufWriter, Write};
use std::sync::{Arc, Mutex};

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use host::lock;
use parquet::arrow::ArrowSchemaConverter;
use parquet::file::writer::SerializedFileWriter;

use super::FormatError;
use super::write::{Encoder, GROUP_BYTES, Output};
use crate::Compression;
use chunk::{Column, Part};
use page::Codec;

const GROUP_ROWS: usize = 1 << 19;
/// The library passes pages on in small pieces.
const BUFFER_BYTES: usize = 256 << 10;

pub struct ParquetWriter {
    columns: Vec<Column>,
    /// With the number of rows that are not in a row group yet.
    file: Mutex<(File, usize)>,
}

type File = SerializedFileWriter<BufWriter<Output>>;

impl ParquetWriter {
    pub fn new(
        output: Output,
        schema: &Schema,
        compression: Compression,
    ) -> Result<Self, FormatError> {
        let codec = match compression {
            Compression::None => Codec::Snappy,
            _ => Codec::Gzip,
        };
        let schema = ArrowSchemaConverter::new().convert(schema)?;
        let output = BufWriter::with_capacity(BUFFER_BYTES, output);
        let file = File::new(output, schema.root_schema_ptr(), Arc::default())?;
        let leaves = schema.columns().iter();
        Ok(Self {
            columns: leaves.map(|leaf| Column::new(leaf, codec)).collect(),
            file: Mutex::new((file, 0)),
        })
    }

    fn end_group(&self, file: &mut File) -> Result<(), FormatError> {
        let mut group = file.next_row_group()?;
        for column in &self.columns {
            column.end_chunk(&mut group)?;
        }
        group.close()?;
        Ok(())
    }
}

impl Encoder for ParquetWriter {
    /// With its number of rows.
    type Part = (Vec<Part>, usize);

    fn encode(&self, batch: &RecordBatch) -> Result<Self::Part, FormatError> {
        let pairs = self.columns.iter().zip(batch.columns());
        let parts = pairs.map(|(column, array)| column.encode(array));
        Ok((parts.collect::<Result<_, _>>()?, batch.num_rows()))
    }

    fn append(&self, (parts, added): Self::Part) -> Result<(), FormatError> {
        let (file, rows) = &mut *lock(&self.file);
        let mut bytes = 0;
        for (column, part) in self.columns.iter().zip(parts) {
            bytes += column.append(part)?;
        }
        *rows += added;
        if *rows >= GROUP_ROWS || bytes > GROUP_BYTES {
            *rows = 0;
            self.end_group(file)?;
        }
        Ok(())
    }

    fn finish(&self) -> Result<(), FormatError> {
        let (file, rows) = &mut *lock(&self.file);
        if *rows > 0 {
            self.end_group(file)?;
        }
        file.finish()?;
        Ok(file.inner_mut().flush()?)
    }
}
