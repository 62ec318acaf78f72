//! The names that come into a folder.

use std::ffi::OsString;
use std::path::Path;

/// Hears of each name that any program on this host makes in one folder.
pub struct Arrivals {
    #[cfg(target_os = "linux")]
    notices: std::os::fd::OwnedFd,
    #[cfg(target_os = "linux")]
    identity: (u64, u64),
}

#[cfg(target_os = "linux")]
impl Arrivals {
    /// `None` where a name could come unheard, as on a network share.
    pub fn watch(folder: &Path) -> Option<Self> {
        use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
        /// The numbers of ext4, XFS, Btrfs, ZFS, tmpfs and OverlayFS.
        const LOCAL: [u32; 6] = [
            0xEF53,
            0x5846_5342,
            0x9123_683E,
            0x2FC1_2FC1,
            0x0102_1994,
            0x794C_7630,
        ];
        if !LOCAL.contains(&(rustix::fs::statfs(folder).ok()?.f_type as u32)) {
            return None;
        }
        let identity = identity(folder)?;
        let notices = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
        inotify::add_watch(&notices, folder, WatchFlags::CREATE | WatchFlags::MOVED_TO).ok()?;
        Some(Self { notices, identity })
    }

    /// Every name made since the last call: the kernel queues a notice before the call that makes
    /// the name returns. `None` if some were missed, or if `folder` is now another.
    pub fn take(&mut self, folder: &Path) -> Option<Vec<OsString>> {
        use std::os::unix::ffi::OsStringExt;
        identity(folder).filter(|now| *now == self.identity)?;
        let mut buffer = [std::mem::MaybeUninit::uninit(); 4096];
        let mut notices = rustix::fs::inotify::Reader::new(&self.notices, &mut buffer);
        let mut names = Vec::new();
        loop {
            match notices.next() {
                // One without a name says that the queue overflowed, or that the folder has gone.
                Ok(notice) => names.push(OsString::from_vec(notice.file_name()?.to_bytes().into())),
                Err(error) => return (error == rustix::io::Errno::WOULDBLOCK).then_some(names),
            }
        }
    }
}

#[cfg(target_os = "linux")]
fn identity(folder: &Path) -> Option<(u64, u64)> {
    use std::os::unix::fs::MetadataExt;
    folder.metadata().ok().map(|own| (own.dev(), own.ino()))
}

/// Windows tells of a new name only some time after it is made.
#[cfg(not(target_os = "linux"))]
impl Arrivals {
    pub fn watch(_folder: &Path) -> Option<Self> {
        None
    }

    pub fn take(&mut self, _folder: &Path) -> Option<Vec<OsString>> {
        None
    }
}
