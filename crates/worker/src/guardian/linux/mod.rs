//! What the guardian does in Linux's way.

mod pipe;
mod spawn;
mod tree;
mod tripwire;

use std::io;
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Pid, Signal, getpid, getppid, set_parent_process_death_signal};
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{MissedTickBehavior, interval};

pub use pipe::Pipe;
pub use tree::{Tree, Trees};

/// Between looks for process groups that a tree has made.
const SURVEY: Duration = Duration::from_millis(250);

pub type Reader = Receiver;
pub type Writer = Sender;

/// Keeps Ctrl+C from it.
pub fn set_apart(command: &mut Command) {
    command.process_group(0);
}

pub fn reader(pipe: impl AsFd) -> io::Result<Reader> {
    Reader::from_owned_fd(pipe.as_fd().try_clone_to_owned()?)
}

pub fn writer(pipe: impl AsFd) -> io::Result<Writer> {
    Writer::from_owned_fd(pipe.as_fd().try_clone_to_owned()?)
}

/// Reaps children, and ends when the guardian is told to end.
pub fn tend(trees: &Trees) -> io::Result<impl Future<Output = ()>> {
    let mut children = signal(SignalKind::child())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut surveys = interval(SURVEY);
    surveys.set_missed_tick_behavior(MissedTickBehavior::Delay);
    Ok(async move {
        loop {
            tokio::select! {
                _ = children.recv() => trees.reap(),
                _ = surveys.tick() => trees.wire_new_groups(),
                _ = terminate.recv() => return,
            }
        }
    })
}

/// For when the worker and its guardian are killed together. It makes the start a full `fork`.
#[expect(
    unsafe_code,
    reason = "the standard library has no safe way to set this on a child"
)]
pub fn die_with_this_process(command: &mut Command) {
    let parent = getpid();
    // SAFETY: it makes two system calls, and neither allocates nor takes a lock.
    unsafe { command.pre_exec(move || die_with(parent)) };
}

/// Fails if the parent has died already.
fn die_with(parent: Pid) -> io::Result<()> {
    set_parent_process_death_signal(Some(Signal::KILL))?;
    match getppid() == Some(parent) {
        true => Ok(()),
        false => Err(rustix::io::Errno::SRCH.into()),
    }
}
