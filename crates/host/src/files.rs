use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::platform;

#[derive(Debug, thiserror::Error)]
#[error("cannot {action} {}", path.display())]
pub struct FileError {
    pub action: &'static str,
    pub path: PathBuf,
    pub source: io::Error,
}

/// Adds to an I/O error what was being done, and to which file.
pub trait FileContext<T> {
    fn on_file(self, action: &'static str, path: impl AsRef<Path>) -> Result<T, FileError>;
}

impl<T> FileContext<T> for io::Result<T> {
    fn on_file(self, action: &'static str, path: impl AsRef<Path>) -> Result<T, FileError> {
        self.map_err(|source| FileError {
            action,
            path: path.as_ref().to_owned(),
            source,
        })
    }
}

/// The absolute path, with every link followed.
pub fn canonical(path: &Path) -> Result<PathBuf, FileError> {
    platform::canonical(path).on_file("find", path)
}

/// Creates the folder and its missing parents for this account alone. Those that exist are left as they are.
///
/// Nothing is synced. Where a new folder must outlast a power cut, call [`sync_folder`] on its parent.
pub fn create_private_folder(path: &Path) -> Result<(), FileError> {
    platform::create_private_folder(path).on_file("create the folder", path)
}

/// Creates a new file for this account alone, and its folder if that is missing.
pub fn create_private_file(path: &Path) -> Result<File, FileError> {
    let mut created = platform::create_private_file(path);
    if let (Err(error), Some(folder)) = (&created, path.parent())
        && error.kind() == io::ErrorKind::NotFound
    {
        create_private_folder(folder)?;
        created = platform::create_private_file(path);
    }
    created.on_file("create", path)
}

/// Replaces the file with one for this account alone. A crash leaves the old content or the new, whole.
pub fn write_private(path: &Path, content: &[u8]) -> Result<(), FileError> {
    let folder = path.parent().filter(|parent| *parent != Path::new(""));
    let folder = folder.unwrap_or(Path::new("."));
    replace(folder, path, content).on_file("write", path)?;
    sync_folder(folder)
}

/// Creates a short-lived file for this account alone, and its folder. It is written in place and
/// not synced, so a crash leaves no draft of it, and most never reach the disk.
pub fn write_passing(path: &Path, content: &[u8]) -> Result<(), FileError> {
    path.parent().map(create_private_folder).transpose()?;
    let file = platform::private_file_options().create_new(true).open(path);
    (file.and_then(|mut file| file.write_all(content))).on_file("write", path)
}

/// Makes the creation, renaming and removal of the folder's entries durable.
pub fn sync_folder(path: &Path) -> Result<(), FileError> {
    platform::sync_folder(path).on_file("sync the folder", path)
}

fn replace(folder: &Path, path: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = tempfile::Builder::new().make_in(folder, platform::create_private_file)?;
    draft.as_file_mut().write_all(content)?;
    draft.as_file().sync_all()?;
    // On Windows `persist` can neither take a long path nor replace a file that is being read.
    std::fs::rename(draft.path(), path)?;
    draft.disable_cleanup(true);
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::platform::is_private;

    #[test]
    fn only_the_folders_that_it_creates_become_private() {
        let root = tempfile::tempdir().unwrap();
        let permissions = || fs::metadata(root.path()).unwrap().permissions();
        let before = permissions();
        for _ in 0..2 {
            create_private_folder(&root.path().join("a/b")).unwrap();
        }
        assert_eq!(permissions(), before);
        assert!(is_private(&root.path().join("a")));
        assert!(is_private(&root.path().join("a/b")));
    }

    #[test]
    fn a_replaced_file_is_private_and_leaves_no_draft() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("token");
        fs::write(&path, "an older and longer text").unwrap();
        write_private(&path, b"new").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"new");
        assert!(is_private(&path));
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_path_may_be_long_and_have_spaces() {
        let root = tempfile::tempdir().unwrap();
        let folder = canonical(root.path())
            .unwrap()
            .join(["a name with spaces"; 20].join("/"));
        create_private_folder(&folder).unwrap();
        let path = folder.join("token");
        write_private(&path, b"text").unwrap();
        assert_eq!(fs::read(&path).unwrap(), b"text");
        assert!(!path.to_str().unwrap().contains('?'));
    }

    #[test]
    fn a_failure_names_the_action_and_the_file_and_leaves_no_draft() {
        let root = tempfile::tempdir().unwrap();
        let path = root.path().join("folder");
        fs::create_dir(&path).unwrap();
        let error = write_private(&path, b"text").unwrap_err();
        assert_eq!(
            error.to_string(),
            format!("cannot write {}", path.display())
        );
        assert_eq!(fs::read_dir(root.path()).unwrap().count(), 1);
    }
}
