//! Writes Parquet. The library writes the schema, the pages' headers and the footer. The pages are
//! made here, one for each column of a batch, because the library's encoders take a value at a time
//! and can work on a column only in one thread.
//!
//! Only the encodings of the format's first version are used, which every reader knows.

mod chunk;
mod dictionary;
mod groups;
mod page;
mod plain;

use std::sync::Mutex;

use arrow_array::RecordBatch;
use arrow_schema::Schema;
use host::lock;
use parquet::arrow::ArrowSchemaConverter;

use super::FormatError;
use super::write::{Encoder, GROUP_BYTES, Output};
use crate::Compression;
use chunk::{Column, Part};
use groups::{Group, Groups};
use page::{Codec, Packer};

const GROUP_ROWS: usize = 1 << 19;

pub struct ParquetWriter {
    columns: Vec<Column>,
    codec: Codec,
    /// With the number of rows that are not in a row group yet.
    file: Mutex<(Groups, usize)>,
}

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
        let groups = Groups::new(output, schema.root_schema_ptr())?;
        let leaves = schema.columns().iter();
        Ok(Self {
            columns: leaves.map(Column::new).collect(),
            codec,
            file: Mutex::new((groups, 0)),
        })
    }

    fn end_group(&self, groups: &mut Groups) -> Result<Group, FormatError> {
        let (mut memory, mut packer) = (groups.wait()?.into_iter(), Packer::new(self.codec));
        let end =
            |column: &Column| column.end_chunk(memory.next().unwrap_or_default(), &mut packer);
        self.columns.iter().map(end).collect()
    }
}

impl Encoder for ParquetWriter {
    /// With its number of rows.
    type Part = (Vec<Part>, usize);

    fn encode(&self, batch: &RecordBatch) -> Result<Self::Part, FormatError> {
        let pairs = self.columns.iter().zip(batch.columns());
        let mut packer = Packer::new(self.codec);
        let parts = pairs.map(|(column, array)| column.encode(array, &mut packer));
        Ok((parts.collect::<Result<_, _>>()?, batch.num_rows()))
    }

    fn append(&self, (parts, added): Self::Part) -> Result<(), FormatError> {
        let (groups, rows) = &mut *lock(&self.file);
        let (mut bytes, mut packer) = (0, Packer::new(self.codec));
        for (column, part) in self.columns.iter().zip(parts) {
            bytes += column.append(part, &mut packer)?;
        }
        *rows += added;
        if *rows >= GROUP_ROWS || bytes > GROUP_BYTES {
            *rows = 0;
            let group = self.end_group(groups)?;
            groups.start(group)?;
        }
        Ok(())
    }

    fn finish(&self) -> Result<(), FormatError> {
        let (groups, rows) = &mut *lock(&self.file);
        let last = self.end_group(groups)?;
        groups.finish((*rows > 0).then_some(last))
    }
}
