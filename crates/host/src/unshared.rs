//! Files that can be changed in place, since nobody else can be looking at them.

use std::fs::File;
use std::path::Path;

/// To read and write. `None` if the file is open elsewhere or has another name, or if the system
/// does not say.
#[cfg(unix)]
pub fn open_unshared(path: &Path) -> Option<File> {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::MetadataExt;
    /// `libc` lacks it.
    const F_SETSIG: libc::c_int = 10;
    let file = File::options().read(true).write(true).open(path).ok()?;
    #[expect(unsafe_code, reason = "no library in use has leases")]
    // SAFETY: the handle is open, and these commands take only a number.
    let set =
        |command, value: libc::c_int| unsafe { libc::fcntl(file.as_raw_fd(), command, value) == 0 };
    // A lease to write is granted only on a file that is open nowhere else. Whoever opens it
    // meanwhile causes a signal, so that is made one which is ignored.
    let is_unshared = file.metadata().ok()?.nlink() == 1
        && set(F_SETSIG, libc::SIGURG)
        && set(libc::F_SETLEASE, libc::F_WRLCK)
        && set(libc::F_SETLEASE, libc::F_UNLCK);
    is_unshared.then_some(file)
}

/// To read and write. `None` if the file is open elsewhere. Its other names are not looked for.
#[cfg(windows)]
pub fn open_unshared(path: &Path) -> Option<File> {
    use std::os::windows::fs::OpenOptionsExt;
    let mut options = File::options();
    options.read(true).write(true);
    drop(options.clone().share_mode(0).open(path).ok()?);
    options.open(path).ok()
}
