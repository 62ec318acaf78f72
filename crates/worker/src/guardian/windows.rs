//! What the guardian does in Windows's way.
//!
//! A tree is a Job Object, which no process can leave. The guardian is in one too, with all the
//! others inside it, so Windows kills every tree if the guardian dies.

use std::cell::RefCell;
use std::fmt::Display;
use std::io;
use std::os::windows::io::AsHandle;
use std::os::windows::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::rc::{Rc, Weak};
use std::time::Duration;

use host::Job;
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::process::Streams;
use super::protocol::{Ending, Program};
use super::{FIRST_PAUSE, LONGEST_PAUSE, MARK, mark_prefix};

const CREATE_NO_WINDOW: u32 = 0x0800_0000;
/// The exit code of what the guardian kills. Bit 29 marks it as no code of Windows's.
const KILLED: u32 = 0x2000_0009;
/// A pipe is read on another thread, which needs a moment even when the bytes are there.
const LONGEST_READ: Duration = Duration::from_secs(5);

/// Windows cannot poll a pipe without a name, so each is served by a thread, as a file is.
pub type Reader = File;
pub type Writer = File;

/// The guardian's end of a pipe to an executor.
pub struct Pipe(File);

pub struct Trees {
    prefix: String,
    jobs: RefCell<Vec<Weak<Job>>>,
}

pub struct Tree {
    leader: u32,
    job: Rc<Job>,
    ending: watch::Receiver<Option<Ending>>,
}

impl Trees {
    pub fn new(lineage: u32) -> io::Result<Self> {
        Job::enclose_this_process()?;
        Ok(Self {
            prefix: mark_prefix(lineage),
            jobs: RefCell::default(),
        })
    }

    pub fn spawn(
        &self,
        attempt: impl Display,
        program: &Program,
        (input, out, error): Streams,
    ) -> io::Result<Tree> {
        let (job, mut command) = (Rc::new(Job::new()?), program.command()?);
        command.stdin(input).stdout(out).stderr(error);
        command.env(MARK, format!("{}{attempt}", self.prefix));
        command.creation_flags(Job::SUSPENDED);
        let mut child = command.spawn()?;
        if let Err(error) = job.adopt(child.as_handle()) {
            let _ = child.kill();
            return Err(error);
        }
        let (leader, (sender, ending)) = (child.id(), watch::channel(None));
        tokio::task::spawn_blocking(move || sender.send_replace(Some(ending_of(child.wait()))));
        let mut jobs = self.jobs.borrow_mut();
        jobs.retain(|job| job.strong_count() > 0);
        jobs.push(Rc::downgrade(&job));
        Ok(Tree {
            leader,
            job,
            ending,
        })
    }

    /// No process can leave its job, so no tree's end depends on what else is running.
    pub fn set_spare(&self, _tree: &Tree, _is_spare: bool) {}

    pub fn has_only_its_leader(&self, tree: &Tree) -> bool {
        tree.job.living_processes().is_ok_and(|count| count == 1)
    }

    /// Returns once none of the tree is alive.
    pub async fn kill(&self, tree: &Tree) {
        empty(&tree.job).await;
    }

    pub async fn kill_all(&self) {
        let jobs = Vec::from_iter(self.jobs.take().iter().filter_map(Weak::upgrade));
        for job in &jobs {
            let _ = job.kill(KILLED);
        }
        for job in &jobs {
            empty(job).await;
        }
    }
}

impl Tree {
    pub fn leader(&self) -> u32 {
        self.leader
    }

    pub fn ending(&self) -> watch::Receiver<Option<Ending>> {
        self.ending.clone()
    }
}

/// Gives it a hidden console of its own, which keeps Ctrl+C from it and from all that it starts.
pub fn set_apart(command: &mut Command) {
    command.creation_flags(CREATE_NO_WINDOW);
}

/// The guardian's job sees to that.
pub fn die_with_this_process(_command: &mut Command) {}

pub fn reader(pipe: impl AsHandle) -> io::Result<Reader> {
    Ok(File::from_std(
        pipe.as_handle().try_clone_to_owned()?.into(),
    ))
}

pub fn writer(pipe: impl AsHandle) -> io::Result<Writer> {
    reader(pipe)
}

/// Windows leaves nothing to reap, and has no signal to end a process gently.
pub fn tend(_trees: &Trees) -> io::Result<impl Future<Output = ()>> {
    Ok(std::future::pending())
}

impl Pipe {
    /// A pipe holds too little here for output to be left in it.
    pub const HUSH: Duration = Duration::ZERO;

    pub fn new(end: impl AsHandle) -> io::Result<Self> {
        reader(end).map(Self)
    }

    pub async fn read(&mut self, bytes: &mut Vec<u8>) -> Option<usize> {
        self.0.read_buf(bytes).await.ok()
    }

    /// Takes what is in the pipe, and waits only briefly for its end.
    pub async fn read_remainder(&mut self, bytes: &mut Vec<u8>) -> Option<usize> {
        timeout(LONGEST_READ, self.read(bytes)).await.ok()?
    }

    pub async fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.write_all(bytes).await?;
        self.0.flush().await
    }
}

async fn empty(job: &Job) {
    let mut pause = FIRST_PAUSE;
    while job.living_processes().is_ok_and(|count| count > 0) {
        let _ = job.kill(KILLED);
        sleep(pause).await;
        pause = (pause * 2).min(LONGEST_PAUSE);
    }
}

fn ending_of(status: io::Result<ExitStatus>) -> Ending {
    match status.ok().and_then(|status| status.code()) {
        Some(code) if code.cast_unsigned() != KILLED => Ending::Exited { code },
        _ => Ending::Signalled { signal: 9 },
    }
}
