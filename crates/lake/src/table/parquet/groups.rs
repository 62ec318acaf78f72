//! Row groups on their way into the file. A thread writes each while the next is being filled.

use std::io::{BufWriter, Read, Write};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::{io, mem};

use bytes::Bytes;
use bytes::buf::{Buf, Chain, Reader};
use host::lock;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::Result as ParquetResult;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::TypePtr;

use super::super::FormatError;
use super::super::write::Output;

/// The library passes pages on in small pieces.
const BUFFER_BYTES: usize = 256 << 10;

pub struct Groups {
    file: Arc<Mutex<File>>,
    writing: Option<JoinHandle<Result<Memory, FormatError>>>,
}

type File = SerializedFileWriter<BufWriter<Output>>;

/// What held each column's pages. The next are likely to be as long, and new memory costs more than
/// filling it.
pub type Memory = Vec<Vec<u8>>;

pub type Group = Vec<(ChunkBytes, ColumnCloseResult)>;

/// The page of the dictionary, and the others.
pub struct ChunkBytes(pub [Bytes; 2]);

impl Groups {
    pub fn new(output: Output, schema: TypePtr) -> Result<Self, FormatError> {
        let output = BufWriter::with_capacity(BUFFER_BYTES, output);
        Ok(Self {
            file: Arc::new(File::new(output, schema, Arc::default())?.into()),
            writing: None,
        })
    }

    /// For the last group that was started, whose failure this reports.
    pub fn wait(&mut self) -> Result<Memory, FormatError> {
        let outcome = self.writing.take().map(JoinHandle::join).transpose();
        let outcome = outcome.map_err(|_| io::Error::other("writing it was cut short"))?;
        outcome.unwrap_or(Ok(Vec::new()))
    }

    /// The last one must have been waited for, here and in `finish`.
    pub fn start(&mut self, group: Group) -> Result<(), FormatError> {
        let file = self.file.clone();
        let work = move || write(&mut lock(&file), group);
        self.writing = Some(thread::Builder::new().spawn(work)?);
        Ok(())
    }

    pub fn finish(&mut self, last: Option<Group>) -> Result<(), FormatError> {
        let file = &mut *lock(&self.file);
        last.map(|group| write(file, group)).transpose()?;
        file.finish()?;
        Ok(file.inner_mut().flush()?)
    }
}

impl Drop for Groups {
    /// The output must not outlive a flow that has failed.
    fn drop(&mut self) {
        drop(self.wait());
    }
}

fn write(file: &mut File, group: Group) -> Result<Memory, FormatError> {
    let (mut writer, mut memory) = (file.next_row_group()?, Vec::new());
    for (mut bytes, result) in group {
        writer.append_column(&bytes, result)?;
        let mut pages = Vec::from(mem::take(&mut bytes.0[1]));
        pages.shrink_to(2 * pages.len());
        pages.clear();
        memory.push(pages);
    }
    writer.close()?;
    Ok(memory)
}

impl Length for ChunkBytes {
    fn len(&self) -> u64 {
        self.0.iter().map(|bytes| bytes.len() as u64).sum()
    }
}

impl ChunkReader for ChunkBytes {
    type T = Reader<Chain<Bytes, Bytes>>;

    fn get_read(&self, start: u64) -> ParquetResult<Self::T> {
        let [first, second] = self.0.clone();
        let mut rest = first.chain(second);
        rest.advance(start.min(self.len()) as usize);
        Ok(rest.reader())
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        let mut bytes = vec![0; length];
        self.get_read(start)?.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}
