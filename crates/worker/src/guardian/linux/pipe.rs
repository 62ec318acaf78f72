//! The guardian's end of a pipe to an executor.
//!
//! It is known to the runtime only while it is waited on. Otherwise each write by the executor
//! would wake the guardian, whether or not it means to read.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use rustix::buffer::spare_capacity;
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::{Errno, read, write};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::guardian::FIRST_PAUSE;

pub struct Pipe(OwnedFd);

impl Pipe {
    /// How long a new attempt's output is left in its pipe, so that a short one's is read at once.
    pub const HUSH: Duration = Duration::from_millis(10);

    pub fn new(end: impl Into<OwnedFd>) -> io::Result<Self> {
        let end = end.into();
        fcntl_setfl(&end, OFlags::NONBLOCK)?;
        Ok(Self(end))
    }

    /// Adds to `bytes`, as far as their capacity allows.
    pub async fn read(&mut self, bytes: &mut Vec<u8>) -> Option<usize> {
        loop {
            match read(&self.0, spare_capacity(bytes)) {
                Err(Errno::AGAIN) => self.ready(Interest::READABLE).await,
                read => return read.ok(),
            }
        }
    }

    /// Takes what is in the pipe, and waits for no more.
    pub async fn read_remainder(&mut self, bytes: &mut Vec<u8>) -> Option<usize> {
        read(&self.0, spare_capacity(bytes)).ok()
    }

    pub async fn write_all(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            match write(&self.0, bytes) {
                Err(Errno::AGAIN) => self.ready(Interest::WRITABLE).await,
                written => bytes = &bytes[written?..],
            }
        }
        Ok(())
    }

    #[expect(unsafe_code, reason = "tokio's safe pipes stay registered for life")]
    async fn ready(&self, interest: Interest) {
        // SAFETY: the descriptor is borrowed, so it stays open for as long as it is registered.
        match unsafe { AsyncFd::register_with_interest(self.0.as_fd(), interest) } {
            Ok(registered) => drop(registered.ready(interest).await),
            Err(_) => tokio::time::sleep(FIRST_PAUSE).await,
        }
    }
}
