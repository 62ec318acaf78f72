use std::fs::File;
use std::io;
use std::thread::{self, JoinHandle};

/// Enough that a flush costs little beside the writing, and little enough for the last to be short.
const BYTES_BETWEEN_FLUSHES: usize = 16 << 20;

/// Sends a growing file to the disk on another thread, so that little is left when it is complete.
#[derive(Default)]
pub(super) struct WriteBack {
    unflushed: usize,
    flushing: Option<JoinHandle<io::Result<()>>>,
}

impl WriteBack {
    /// Never waits for the disk.
    pub fn note_written(&mut self, file: &File, bytes: usize) -> io::Result<()> {
        self.unflushed += bytes;
        let is_idle = || self.flushing.iter().all(JoinHandle::is_finished);
        if self.unflushed >= BYTES_BETWEEN_FLUSHES && is_idle() {
            self.wait()?;
            self.unflushed = 0;
            // Where the system refuses a handle or a thread, the last flush does it all.
            let flush = |file: File| thread::Builder::new().spawn(move || file.sync_data());
            self.flushing = file.try_clone().and_then(flush).ok();
        }
        Ok(())
    }

    /// The system reports a failed write once, and that may have been to the other thread.
    pub fn wait(&mut self) -> io::Result<()> {
        let outcome = self.flushing.take().map_or(Ok(Ok(())), JoinHandle::join);
        outcome.unwrap_or_else(|_| Err(io::Error::other("flushing it was cut short")))
    }
}

impl Drop for WriteBack {
    /// The thread's handle keeps the file locked.
    fn drop(&mut self) {
        let _ = self.wait();
    }
}
