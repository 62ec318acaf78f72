use std::io::{self, Write};
use std::mem;
use std::sync::{Arc, Mutex, MutexGuard};

use object_store::path::Path;
use object_store::{MultipartUpload, ObjectStoreExt};
use tokio::task::JoinSet;

use crate::{Container, Error};

const BLOCK_BYTES: usize = 8 << 20;
const PARALLEL_BLOCKS: usize = 4;
/// The service's limit for one blob.
const MOST_BLOCKS: usize = 50_000;

/// A blob that changes only at [`Upload::commit`]. Until then its blocks belong to no blob, and the
/// service discards them however this process ends. Clones write to the same blob.
#[derive(Clone)]
pub struct Upload(Arc<Mutex<Blocks>>);

struct Blocks {
    container: Container,
    path: Path,
    parts: Box<dyn MultipartUpload>,
    buffer: Vec<u8>,
    count: usize,
    sending: JoinSet<object_store::Result<()>>,
    /// Kept, so that a blob with a gap is never committed, whatever a writer does with errors.
    failure: Option<Error>,
}

impl Upload {
    pub(crate) fn new(container: Container, path: Path) -> Result<Self, Error> {
        let parts = container.store.put_multipart(&path);
        let parts = container.runtime.block_on(parts)?;
        Ok(Self(Arc::new(Mutex::new(Blocks {
            container,
            path,
            parts,
            buffer: Vec::new(),
            count: 0,
            sending: JoinSet::new(),
            failure: None,
        }))))
    }

    pub fn address(&self) -> String {
        let blocks = self.blocks();
        blocks.container.address(blocks.path.as_ref())
    }

    /// Sends all that was written, so that little can go wrong in the commit.
    pub fn stage(&self) -> Result<(), Error> {
        self.blocks().send(0)
    }

    pub fn commit(self) -> Result<(), Error> {
        let blocks = &mut *self.blocks();
        let Container { store, runtime, .. } = blocks.container.clone();
        if blocks.count == 0 {
            let whole = mem::take(&mut blocks.buffer).into();
            runtime.block_on(store.put(&blocks.path, whole))?;
        } else {
            blocks.send(0)?;
            runtime.block_on(blocks.parts.complete())?;
        }
        Ok(())
    }

    fn blocks(&self) -> MutexGuard<'_, Blocks> {
        host::lock(&self.0)
    }
}

impl Blocks {
    /// Starts on the buffer, and waits until at most so many blocks are on their way.
    fn send(&mut self, most_left: usize) -> Result<(), Error> {
        if self.failure.is_none() {
            self.failure = self.try_send(most_left).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn try_send(&mut self, most_left: usize) -> Result<(), Error> {
        let runtime = self.container.runtime;
        if !self.buffer.is_empty() {
            if self.count == MOST_BLOCKS {
                return Err(Error::TooLarge((MOST_BLOCKS * (BLOCK_BYTES >> 20)) >> 10));
            }
            self.count += 1;
            let part = self.parts.put_part(mem::take(&mut self.buffer).into());
            self.sending.spawn_on(part, runtime.handle());
        }
        while self.sending.len() > most_left
            && let Some(sent) = runtime.block_on(self.sending.join_next())
        {
            sent.map_err(|error| Error::failed(&error))??;
        }
        Ok(())
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut blocks = self.blocks();
        if blocks.buffer.len() == BLOCK_BYTES {
            blocks.send(PARALLEL_BLOCKS)?;
            blocks.buffer.reserve_exact(BLOCK_BYTES);
        }
        let taken = bytes.len().min(BLOCK_BYTES - blocks.buffer.len());
        blocks.buffer.extend_from_slice(&bytes[..taken]);
        Ok(taken)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
