//! A cache's file: a line that marks it as this engine's, and then an Arrow stream.
//!
//! Microsoft has not published the format of SSIS's own `.caw` files.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_ipc::reader::StreamReader;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, Field, Schema};
use expression::DataType;

use super::Reference;
use crate::dataflow::error::Fault;
use crate::flat_file::{StagedFile, WriteMode};

const MARK: &[u8; 16] = b"scaleout cache 1";

pub fn stage(path: &Path, rows: &Reference) -> Result<StagedFile, Fault> {
    let stage = || -> io::Result<_> {
        let staged = StagedFile::create(path, WriteMode::Overwrite)?;
        staged.write(MARK)?;
        write(staged.file(), rows).map_err(io::Error::other)?;
        Ok(staged)
    };
    stage().map_err(|source| Fault::writing(path, source))
}

pub fn read(path: &Path, columns: &[(String, DataType)]) -> Result<Reference, Fault> {
    let unusable = |source| Fault::Open {
        path: path.to_owned(),
        source,
    };
    let mut file = BufReader::new(File::open(path).map_err(unusable)?);
    let mut mark = [0; MARK.len()];
    if file.read_exact(&mut mark).is_err() || mark != *MARK {
        return Err(unusable(io::Error::other(
            "it is not a cache file of this engine, and those that SSIS writes are in a format \
             that is not published. Run the package that fills the cache here",
        )));
    }
    let damaged = |_| {
        let cause = "it is damaged; run the package that fills the cache again";
        unusable(io::Error::other(cause))
    };
    let mut reader = StreamReader::try_new(file, None).map_err(|error| damaged(Some(error)))?;
    if *reader.schema() != schema(columns) {
        return Err(unusable(io::Error::other(
            "its columns differ from those of the connection manager; make them the same",
        )));
    }
    // A stream that is cut off between batches looks whole, so all the rows are in one.
    let batch = reader.next().ok_or_else(|| damaged(None))?;
    let batch = batch.map_err(|error| damaged(Some(error)))?;
    Ok(Reference::new(columns.to_vec(), batch.columns().to_vec()))
}

fn write(file: &File, rows: &Reference) -> Result<(), ArrowError> {
    let schema = Arc::new(schema(&rows.columns));
    let mut writer = StreamWriter::try_new_buffered(file, &schema)?;
    writer.write(&RecordBatch::try_new(schema, rows.arrays.clone())?)?;
    writer.finish()?;
    writer.flush()
}

/// Arrow's types alone would not tell a date from a number.
fn schema(columns: &[(String, DataType)]) -> Schema {
    let field = |(name, data_type): &(String, DataType)| {
        Field::new(format!("{name} {data_type}"), data_type.arrow(), true)
    };
    Schema::new(columns.iter().map(field).collect::<Vec<_>>())
}
