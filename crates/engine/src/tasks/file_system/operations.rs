//! Operations on files and folders, with the rules that they have on Windows.

use std::fs::{self, File};
use std::io::{self, Error, ErrorKind};
use std::path::{Path, PathBuf};

use crate::overlap;

/// Each file, and where it goes.
type Files = Vec<(PathBuf, PathBuf)>;

/// The copy gets its name only when it is whole, so a stop leaves no half of a file to be loaded.
pub fn copy_file(from: &Path, to: &Path, overwrite: bool) -> io::Result<()> {
    check_file(from, to, overwrite)?;
    let mut source = File::open(from)?;
    let metadata = source.metadata()?;
    let folder = to.parent().unwrap_or(to);
    let mut draft = (tempfile::Builder::new().suffix(".partial"))
        .make_in(folder, |path| File::create_new(path))?;
    io::copy(&mut source, draft.as_file_mut())?;
    draft.as_file().set_modified(metadata.modified()?)?;
    // A share may have fixed permissions.
    drop(draft.as_file().set_permissions(metadata.permissions()));
    draft.as_file().sync_all()?;
    match overwrite {
        true => draft.persist(to)?,
        false => draft.persist_noclobber(to)?,
    };
    Ok(())
}

pub fn move_file(from: &Path, to: &Path, overwrite: bool) -> io::Result<()> {
    let changes_case_only = from != to && is_same(from, to) && !from.is_symlink();
    if !changes_case_only {
        check_file(from, to, overwrite)?;
    }
    match fs::rename(from, to) {
        Err(error) if error.kind() == ErrorKind::CrossesDevices => {
            copy_file(from, to, overwrite)?;
            host::sync_folder(to.parent().unwrap_or(to)).map_err(Error::other)?;
            fs::remove_file(from)
        }
        outcome => outcome,
    }
}

/// A file that is not there is no error, but a missing folder is.
pub fn delete_file(path: &Path) -> io::Result<()> {
    check_not_read_only(path)?;
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => check_folder_of(path),
        outcome => outcome,
    }
}

pub fn create_folder(path: &Path, may_exist: bool) -> io::Result<()> {
    if path.is_dir() && !may_exist {
        return Err(Error::other("it exists, and UseDirectoryIfExists is False"));
    }
    fs::create_dir_all(path)
}

/// Puts what `from` holds into `to`, which is made if need be.
pub fn copy_folder(from: &Path, to: &Path, overwrite: bool) -> io::Result<()> {
    check_folders(from, to, overwrite)?;
    transfer(from, to, |from, to| copy_file(from, to, overwrite))
}

pub fn move_folder(from: &Path, to: &Path, overwrite: bool) -> io::Result<()> {
    check_not_root(from)?;
    check_folders(from, to, overwrite)?;
    if !to.exists() && fs::rename(from, to).is_ok() {
        return Ok(());
    }
    transfer(from, to, |from, to| move_file(from, to, overwrite))?;
    remove_empty(from)
}

pub fn delete_folder(path: &Path) -> io::Result<()> {
    check_not_root(path)?;
    fs::remove_dir_all(path)
}

/// A link is deleted, and what it leads to is not.
pub fn empty_folder(path: &Path) -> io::Result<()> {
    check_not_root(path)?;
    fs::read_dir(path)?.try_for_each(|entry| {
        let entry = entry?;
        match entry.file_type()?.is_dir() {
            true => fs::remove_dir_all(entry.path()),
            false => fs::remove_file(entry.path()),
        }
    })
}

/// A folder stays writable, as a read-only one is on Windows.
#[cfg(unix)]
pub fn set_attributes(path: &Path, read_only: bool, _: [(char, bool); 3]) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let metadata = fs::metadata(path)?;
    let mode = match metadata.permissions().mode() {
        _ if metadata.is_dir() => return Ok(()),
        mode if read_only => mode & !0o222,
        mode => mode | 0o200,
    };
    fs::set_permissions(path, fs::Permissions::from_mode(mode))
}

/// The standard library can set only ReadOnly.
#[cfg(windows)]
pub fn set_attributes(path: &Path, read_only: bool, others: [(char, bool); 3]) -> io::Result<()> {
    fs::metadata(path)?;
    let all = others.into_iter().chain([('R', read_only)]);
    let switches = all.map(|(letter, on)| format!("{}{letter}", if on { '+' } else { '-' }));
    let mut command = std::process::Command::new("attrib.exe");
    let output = command.args(switches).arg(path).output()?;
    // It prints only when it fails, and may exit with 0 even then.
    match output.status.success() && output.stdout.is_empty() {
        true => Ok(()),
        false => Err(Error::other("attrib.exe could not set the attributes")),
    }
}

/// Makes the folders, and then does the work on several files at once.
fn transfer(
    from: &Path,
    to: &Path,
    work: impl Fn(&Path, &Path) -> io::Result<()> + Sync,
) -> io::Result<()> {
    let mut files = Files::new();
    walk(from, to, &|to| fs::create_dir_all(to), &mut files)?;
    let work = |(from, to): &(PathBuf, PathBuf)| work(from, to).map_err(blame(from));
    let first = overlap::each(&files, work, |_| true).into_iter().next();
    first.map_or(Ok(()), |(_, error)| Err(error))
}

fn blame(file: &Path) -> impl Fn(Error) -> Error {
    move |error| Error::other(format!("\"{}\": {error}", file.display()))
}

fn walk(
    from: &Path,
    to: &Path,
    enter: &dyn Fn(&Path) -> io::Result<()>,
    files: &mut Files,
) -> io::Result<()> {
    let entries = fs::read_dir(from)?.collect::<io::Result<Vec<_>>>()?;
    // Only where there is something to clash with is a name looked for in another letter case.
    let is_new = !to.exists();
    enter(to)?;
    for entry in entries {
        let (from, name) = (entry.path(), entry.file_name());
        let to = match name.to_str() {
            Some(name) if !is_new => crate::paths::find(to, &[name]).map_err(Error::other)?,
            _ => to.join(name),
        };
        if entry.file_type()?.is_dir() {
            walk(&from, &to, enter, files)?;
        } else {
            files.push((from, to));
        }
    }
    Ok(())
}

/// Fails on a file that has come since the move began, rather than lose it.
fn remove_empty(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            remove_empty(&entry.path())?;
        }
    }
    fs::remove_dir(folder)
}

fn check_file(from: &Path, to: &Path, overwrite: bool) -> io::Result<()> {
    check_clash(from, to, overwrite)?;
    check_folder_of(to)
}

fn check_clash(from: &Path, to: &Path, overwrite: bool) -> io::Result<()> {
    let problem = if fs::metadata(from)?.is_dir() {
        "the source is a folder, not a file"
    } else if !to.exists() {
        return Ok(());
    } else if is_same(from, to) {
        "the source and the destination are one file"
    } else if to.is_dir() {
        "the destination is a folder, and must have the file's new name in it"
    } else if overwrite {
        return check_not_read_only(to);
    } else {
        "the destination exists, and OverwriteDestination is False"
    };
    Err(Error::other(problem))
}

/// Looks at every file first, so that a clash leaves both folders as they were.
fn check_folders(from: &Path, to: &Path, overwrite: bool) -> io::Result<()> {
    if to.ancestors().any(|around| is_same(from, around)) {
        return Err(Error::other("the destination is the source, or inside it"));
    }
    let mut files = Files::new();
    walk(from, to, &|_| Ok(()), &mut files)?;
    (files.iter()).try_for_each(|(from, to)| check_clash(from, to, overwrite).map_err(blame(from)))
}

fn check_folder_of(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(folder) if !folder.is_dir() => Err(Error::other(format!(
            "the folder \"{}\" does not exist",
            folder.display()
        ))),
        _ => Ok(()),
    }
}

fn check_not_read_only(path: &Path) -> io::Result<()> {
    match fs::metadata(path).is_ok_and(|own| own.permissions().readonly()) {
        true => Err(Error::other(format!("\"{}\" is read-only", path.display()))),
        false => Ok(()),
    }
}

/// An empty variable before a separator would otherwise cost the whole disk.
fn check_not_root(path: &Path) -> io::Result<()> {
    match fs::canonicalize(path)?.parent() {
        Some(_) => Ok(()),
        None => Err(Error::other("it is the root of a file system")),
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    matches!((fs::canonicalize(one), fs::canonicalize(other)), (Ok(a), Ok(b)) if a == b)
}
