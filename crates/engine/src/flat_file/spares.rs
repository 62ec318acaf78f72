//! What saves a loop from copying a whole file each time that it appends to it.
//!
//! An append replaces the destination with a longer copy. The file that it replaces is kept under
//! a hidden name, and lacks only that append's rows, so the next append can begin from it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::staged::{Stamp, draft_path, stamp};

/// A shorter file is copied in less time than a flush takes.
const LEAST_BYTES: u64 = 256 << 10;

/// Those of one loop, by destination. They are deleted with it.
#[derive(Default)]
pub struct Spares(Mutex<BTreeMap<PathBuf, Appended>>);

struct Appended {
    /// The destination as the last append left it.
    whole: Stamp,
    spare: Option<Stamp>,
}

impl Spares {
    /// The destination's spare, locked and renamed to `partial`, unless either has been changed.
    /// The caller has the lock of `partial`, as for every call that names a destination.
    pub(super) fn take(&self, target: &Path, found: Stamp, partial: &Path) -> Option<File> {
        let mut all = host::lock(&self.0);
        let appended = all.get_mut(target).filter(|own| own.whole == found)?;
        let (expected, path) = (appended.spare.take()?, path_of(target));
        // It was once the destination, and whoever still reads it must not meet half a row.
        let file = host::open_unshared(&path)?;
        let is_ready = !path.is_symlink()
            && stamp(&file.metadata().ok()?) == expected
            && file.try_lock().is_ok()
            && fs::rename(&path, partial).is_ok();
        is_ready.then_some(file)
    }

    /// Has `replace` put `whole` in the place of `found`. Only a file that this loop made is kept,
    /// since any other may have more names, or another owner.
    pub(super) fn keep(
        &self,
        target: &Path,
        (found, whole): (Option<Stamp>, Stamp),
        replace: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        let mut all = host::lock(&self.0);
        let made = all.remove(target).map(|own| own.whole);
        let spare = found.filter(|_| found == made);
        let spare = spare.filter(|_| fs::hard_link(target, path_of(target)).is_ok());
        replace().inspect_err(|_| Self::remove(target))?;
        if spare.is_some() || whole.0 >= LEAST_BYTES {
            all.insert(target.to_owned(), Appended { whole, spare });
        }
        Ok(())
    }

    /// Deletes the destination's spare, which a killed run may have left.
    pub(super) fn remove(target: &Path) {
        drop(fs::remove_file(path_of(target)));
    }

    /// Before a task that would see them among a folder's files.
    pub fn clear(&self) {
        let all = std::mem::take(&mut *host::lock(&self.0));
        let kept = all.iter().filter(|(_, own)| own.spare.is_some());
        kept.for_each(|(target, _)| Self::remove(target));
    }
}

impl Drop for Spares {
    fn drop(&mut self) {
        self.clear();
    }
}

fn path_of(target: &Path) -> PathBuf {
    draft_path(target, ".spare~")
}
