//! Has the kernel kill a process group when the guardian ends, however it ends.
//!
//! The guardian holds both ends of a pipe, and each end asks for `SIGKILL` to be sent to the group
//! when the other closes. No process has to be alive for that, so it works when the worker and the
//! guardian are killed together.

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::process::Pid;

/// From `asm-generic/fcntl.h`. The `libc` crate lacks it.
const F_SETSIG: libc::c_int = 10;

/// Dropping it kills the group too. It holds the group itself, so a later one with the same id is safe.
pub struct Tripwire {
    ends: (PipeReader, PipeWriter),
}

impl Tripwire {
    /// It kills nothing until it is aimed.
    pub fn new() -> io::Result<Self> {
        let wire = Self { ends: io::pipe()? };
        for end in wire.both_ends() {
            set(end, F_SETSIG, libc::SIGKILL)?;
            fcntl_setfl(end, OFlags::ASYNC)?;
        }
        Ok(wire)
    }

    /// In place of any group that it was aimed at before.
    pub fn aim_at(self, group: Pid) -> io::Result<Self> {
        for end in self.both_ends() {
            set(end, libc::F_SETOWN, -group.as_raw_pid())?;
        }
        Ok(self)
    }

    /// The kernel may close either first.
    fn both_ends(&self) -> [BorrowedFd<'_>; 2] {
        [self.ends.0.as_fd(), self.ends.1.as_fd()]
    }
}

#[expect(unsafe_code, reason = "rustix has neither of the two commands")]
fn set(end: BorrowedFd, command: libc::c_int, value: libc::c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open, and both commands take a number, not a pointer.
    match unsafe { libc::fcntl(end.as_raw_fd(), command, value) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
