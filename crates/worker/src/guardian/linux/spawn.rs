//! Starts a process that leads a group and dies with the guardian, without copying the guardian.
//!
//! `posix_spawn` cannot ask for a signal at the parent's death, and the standard library can only
//! after a `fork`, which takes longer than a small program does. So the child borrows the guardian's
//! memory until its `exec`, as `posix_spawn`'s own does.

#![expect(unsafe_code, reason = "no library starts a process in this way")]

use std::ffi::{CString, OsStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::{env, io, ptr};

use rustix::process::{Pid, getpid, setpgid};

use super::die_with;
use crate::guardian::MARK;

/// The child's stack, beside a pointer for each argument, which `execvpe` may copy there.
const STACK_BYTES: usize = 64 << 10;
/// Those that the guardian catches or ignores.
const CHANGED_SIGNALS: [c_int; 3] = [libc::SIGCHLD, libc::SIGPIPE, libc::SIGTERM];

pub struct Spawner {
    environment: Vec<CString>,
    guardian: Pid,
}

/// All that the child needs, since it must not allocate.
struct Plan<'a> {
    program: CString,
    arguments: Vec<*const c_char>,
    environment: Vec<*const c_char>,
    streams: [BorrowedFd<'a>; 3],
    guardian: Pid,
    failure: Option<io::Error>,
}

impl Spawner {
    pub fn new() -> io::Result<Self> {
        let inherited = env::vars_os().filter(|(name, _)| name != MARK);
        let entries = inherited.map(|(name, value)| text(&[name, value].join("=".as_ref())));
        Ok(Self {
            environment: entries.collect::<io::Result<_>>()?,
            guardian: getpid(),
        })
    }

    /// Takes only the program and the arguments from `command`. The caller reaps the child, even
    /// one that failed to start.
    pub fn spawn(
        &self,
        name: &str,
        command: &Command,
        mark: &str,
        streams: [BorrowedFd; 3],
    ) -> io::Result<Pid> {
        let arguments = [name.as_ref()].into_iter().chain(command.get_args());
        let arguments = arguments.map(text).collect::<io::Result<Vec<_>>>()?;
        let mark = CString::new(format!("{MARK}={mark}"))?;
        let mut plan = Plan {
            program: text(command.get_program())?,
            arguments: pointers(&arguments),
            environment: pointers(self.environment.iter().chain([&mark])),
            streams,
            guardian: self.guardian,
            failure: None,
        };
        let mut stack = Box::<[u128]>::new_uninit_slice(STACK_BYTES / 16 + arguments.len());
        let top = stack.as_mut_ptr_range().end.cast();
        let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
        // Otherwise a handler of the guardian's could run in the child.
        let before = block_signals(signal_set(libc::sigfillset));
        // SAFETY: this thread, the guardian's only one, sleeps until the child has called `exec` or
        // ended. So the stack and the plan outlive its use of them, and nothing else touches them.
        let child = match unsafe { libc::clone(run_child, top, flags, (&raw mut plan).cast()) } {
            -1 => Err(io::Error::last_os_error()),
            id => Pid::from_raw(id).ok_or_else(|| io::ErrorKind::InvalidData.into()),
        };
        block_signals(before);
        plan.failure.map_or(child, Err)
    }
}

extern "C" fn run_child(plan: *mut c_void) -> c_int {
    // SAFETY: `spawn` passes its plan, and does not run meanwhile.
    let plan = unsafe { &mut *plan.cast::<Plan>() };
    plan.failure = plan.carry_out().err();
    127
}

impl Plan<'_> {
    /// Returns only on failure. It makes system calls and nothing else.
    fn carry_out(&self) -> io::Result<()> {
        die_with(self.guardian)?;
        setpgid(None, None)?;
        // SAFETY: the descriptors are open, and above the standard three, which the guardian keeps
        // open. Both lists end in a null pointer, and their texts are alive in `spawn`.
        unsafe {
            for (number, stream) in (0..).zip(self.streams) {
                if libc::dup2(stream.as_raw_fd(), number) == -1 {
                    return Err(io::Error::last_os_error());
                }
            }
            for signal in CHANGED_SIGNALS {
                libc::signal(signal, libc::SIG_DFL);
            }
            block_signals(signal_set(libc::sigemptyset));
            let (arguments, environment) = (self.arguments.as_ptr(), self.environment.as_ptr());
            libc::execvpe(self.program.as_ptr(), arguments, environment);
        }
        Err(io::Error::last_os_error())
    }
}

fn signal_set(fill: unsafe extern "C" fn(*mut libc::sigset_t) -> c_int) -> libc::sigset_t {
    let mut set = MaybeUninit::zeroed();
    // SAFETY: `fill` writes only to the set, and any bytes are a valid one.
    unsafe {
        fill(set.as_mut_ptr());
        set.assume_init()
    }
}

/// Returns those that were blocked before.
fn block_signals(blocked: libc::sigset_t) -> libc::sigset_t {
    let mut before = blocked;
    // SAFETY: both point to valid sets.
    unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &raw const blocked, &raw mut before) };
    before
}

fn text(text: &OsStr) -> io::Result<CString> {
    Ok(CString::new(text.as_bytes())?)
}

fn pointers<'a>(texts: impl IntoIterator<Item = &'a CString>) -> Vec<*const c_char> {
    let each = texts.into_iter().map(|own| own.as_ptr());
    each.chain([ptr::null()]).collect()
}
