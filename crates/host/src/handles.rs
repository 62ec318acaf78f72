//! The process's open files and sockets.

/// What a process has open or running, for comparing with what it had before.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Holdings {
    handles: usize,
    has_children: bool,
}

impl Holdings {
    /// `None` if the system does not say.
    pub fn of_this_process() -> Option<Self> {
        Some(Self {
            handles: crate::platform::open_handles().ok()?,
            has_children: crate::platform::has_children(),
        })
    }
}

/// A shell's usual limit of 1,024 is below the master's own limits on connections. Windows has none.
pub fn allow_many_handles() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, getrlimit, setrlimit};
        /// Some programs that a package starts take time in proportion to the limit.
        const ENOUGH: u64 = 65_536;
        let mut limit = getrlimit(Resource::Nofile);
        let wanted = limit.maximum.map_or(ENOUGH, |most| most.min(ENOUGH));
        limit.current = limit.current.map(|current| current.max(wanted));
        let _ = setrlimit(Resource::Nofile, limit);
    }
}

/// Keeps from this process's children the handles that it was itself started with, other than the
/// standard three. Those that it opens are never passed on. It does nothing on Windows.
pub fn keep_inherited_handles() {
    #[cfg(unix)]
    for entry in std::fs::read_dir("/proc/self/fd")
        .into_iter()
        .flatten()
        .flatten()
    {
        let number = entry
            .file_name()
            .to_str()
            .and_then(|name| name.parse().ok());
        if let Some(number @ 3..) = number {
            // SAFETY: it is borrowed for one call. If it has been closed meanwhile the call fails,
            // and if its number has been reused the flag is one that the new handle has already.
            #[expect(
                unsafe_code,
                reason = "an inherited handle has no owner to borrow it from"
            )]
            let handle = unsafe { std::os::fd::BorrowedFd::borrow_raw(number) };
            let _ = rustix::io::fcntl_setfd(handle, rustix::io::FdFlags::CLOEXEC);
        }
    }
}
