use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::Mutex;
use std::time::SystemTime;

use super::Spares;

use host::lock;

use super::write_back::WriteBack;

/// A destination file that changes only when its flow has succeeded.
///
/// Rows go to a hidden file beside it. That file's name is always the same, so the next run takes
/// over what a killed one left, and its lock keeps two flows from writing one destination.
/// To append, it starts as a copy of the destination: only a rename cannot be left half done.
pub struct StagedFile {
    target: PathBuf,
    mode: WriteMode,
    file: File,
    /// Absent for a device or a pipe, which is written directly, and once it has been renamed.
    partial: Option<PathBuf>,
    existing_start: Vec<u8>,
    existing_end: Vec<u8>,
    /// The destination as it was when it was read.
    copied: Option<Stamp>,
    spares: Option<Arc<Spares>>,
    write_back: Mutex<WriteBack>,
}

/// A file's length, and when it was last written.
pub(super) type Stamp = (u64, Option<SystemTime>);

/// Enough for a byte-order mark or a line end.
const EDGE_BYTES: u64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WriteMode {
    Overwrite,
    Append,
    /// The caller writes the whole file, from what it reads in the destination.
    Amend,
}

impl StagedFile {
    pub fn create(path: &Path, mode: WriteMode) -> io::Result<Self> {
        Self::create_in_loop(path, mode, None)
    }

    pub fn create_in_loop(
        path: &Path,
        mode: WriteMode,
        spares: Option<Arc<Spares>>,
    ) -> io::Result<Self> {
        let mut staged = match fs::metadata(path) {
            Ok(metadata) if !metadata.is_file() => {
                let file = File::options().write(true).open(path)?;
                return Ok(Self::new(path.to_owned(), mode, file, None));
            }
            // Following links first keeps the rename from replacing one.
            Ok(_) if path.is_symlink() => Self::beside(fs::canonicalize(path)?, mode)?,
            _ => Self::beside(path.to_owned(), mode)?,
        };
        staged.spares = spares.filter(|_| mode == WriteMode::Append);
        staged.adopt_existing()?;
        Ok(staged)
    }

    /// Whether a file of this name is one of these, which a stop may have left half written.
    pub fn is_draft(name: &str) -> bool {
        name.starts_with('.') && name.ends_with(".partial")
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    /// The first bytes of the file that is being appended to; none for a new file.
    pub fn existing_start(&self) -> &[u8] {
        &self.existing_start
    }

    /// The last bytes of the file that is being appended to; none for a new file.
    pub fn existing_end(&self) -> &[u8] {
        &self.existing_end
    }

    pub fn file(&self) -> &File {
        &self.file
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        (&self.file).write_all(bytes)?;
        match self.partial {
            Some(_) => lock(&self.write_back).note_written(&self.file, bytes.len()),
            None => Ok(()),
        }
    }

    /// Makes what was written part of each destination, durably. Fails with the file's index.
    ///
    /// No file is renamed until all are ready. Appends go last, since a rerun would repeat them.
    pub fn publish_all(files: &mut [Self]) -> Result<(), (usize, io::Error)> {
        let steps: [fn(&mut Self) -> io::Result<()>; 5] = [
            |file| file.flush(),
            |file| file.check_unchanged(),
            |file| file.rename_if(WriteMode::Overwrite),
            |file| file.rename_if(WriteMode::Amend),
            |file| file.rename_if(WriteMode::Append),
        ];
        for step in steps {
            for (index, file) in files.iter_mut().enumerate() {
                step(file).map_err(|error| (index, error))?;
            }
        }
        let folders: BTreeSet<_> = files.iter().map(|file| folder_of(&file.target)).collect();
        for folder in folders {
            // Windows and some network file systems cannot flush a folder. The files are in place
            // by now, so failing the task would only get it run twice.
            let _ = File::open(folder).and_then(|folder| folder.sync_all());
        }
        Ok(())
    }

    fn new(target: PathBuf, mode: WriteMode, file: File, partial: Option<PathBuf>) -> Self {
        Self {
            target,
            mode,
            file,
            partial,
            existing_start: Vec::new(),
            existing_end: Vec::new(),
            copied: None,
            spares: None,
            write_back: Mutex::default(),
        }
    }

    fn beside(target: PathBuf, mode: WriteMode) -> io::Result<Self> {
        target.file_name().ok_or(io::ErrorKind::InvalidFilename)?;
        let partial = draft_path(&target, "");
        if partial.is_symlink() {
            fs::remove_file(&partial)?;
        }
        if !folder_of(&target).try_exists()? {
            let missing = "its folder does not exist; create it";
            return Err(io::Error::new(io::ErrorKind::NotFound, missing));
        }
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(&partial)?;
        // A file system without locks is used all the same. If the name no longer leads here,
        // the flow that held the lock has just published this very file.
        if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) || !is_named(&file, &partial) {
            let busy = "another destination or execution is writing it";
            return Err(io::Error::new(io::ErrorKind::ResourceBusy, busy));
        }
        if file.metadata()?.len() > 0 {
            file.set_len(0)?;
        }
        Ok(Self::new(target, mode, file, Some(partial)))
    }

    /// A file that may not be written is not replaced either, and a private one stays private.
    fn adopt_existing(&mut self) -> io::Result<()> {
        let appending = self.mode == WriteMode::Append;
        let opened = File::options()
            .read(appending)
            .write(true)
            .open(&self.target);
        let found = opened.as_ref().ok().map(File::metadata).transpose()?;
        self.copied = found.as_ref().map(stamp);
        if appending {
            self.take_spare();
        }
        let mut existing = match opened {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            opened => opened?,
        };
        let metadata = existing.metadata()?;
        if self.file.metadata()?.permissions() != metadata.permissions() {
            self.file.set_permissions(metadata.permissions())?;
        }
        if appending {
            existing.seek(SeekFrom::Start(self.file.seek(SeekFrom::End(0))?))?;
            io::copy(&mut existing, &mut self.file)?;
            self.existing_start = edge(&existing, 0)?;
            self.existing_end = edge(&existing, metadata.len().saturating_sub(EDGE_BYTES))?;
        }
        Ok(())
    }

    fn take_spare(&mut self) {
        let both = self.spares.as_ref().zip(self.partial.as_ref());
        match both.and_then(|(spares, partial)| spares.take(&self.target, self.copied?, partial)) {
            Some(spare) => self.file = spare,
            None => Spares::remove(&self.target),
        }
    }

    /// Brings out the errors that a full disk or a network share reports late.
    fn flush(&self) -> io::Result<()> {
        lock(&self.write_back).wait()?;
        match self.partial {
            Some(_) => self.file.sync_data(),
            None => Ok(()),
        }
    }

    /// The rename would discard whatever another program has written since the copy.
    fn check_unchanged(&self) -> io::Result<()> {
        if self.partial.is_none() || self.mode == WriteMode::Overwrite {
            return Ok(());
        }
        let found = match self.target.metadata() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            metadata => Some(stamp(&metadata?)),
        };
        if found != self.copied {
            return Err(io::Error::other(
                "another program changed it while the flow ran, so nothing was appended; \
                 run the flow again when nothing else writes the file",
            ));
        }
        Ok(())
    }

    fn rename_if(&mut self, mode: WriteMode) -> io::Result<()> {
        if let Some(partial) = self.partial.as_ref().filter(|_| self.mode == mode) {
            let replace = || fs::rename(partial, &self.target);
            match &self.spares {
                Some(spares) => {
                    let stamps = (self.copied, stamp(&self.file.metadata()?));
                    spares.keep(&self.target, stamps, replace)?;
                }
                None => replace()?,
            }
            self.partial = None;
        }
        Ok(())
    }
}

impl Drop for StagedFile {
    fn drop(&mut self) {
        if let Some(partial) = &self.partial {
            // What cannot be removed now is taken over by the next run.
            let _ = fs::remove_file(partial);
        }
    }
}

fn edge(mut file: &File, start: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(start))?;
    file.take(EDGE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A hidden name beside the destination's.
pub(super) fn draft_path(target: &Path, label: &str) -> PathBuf {
    let mut name = OsString::from(".");
    name.extend(target.file_name());
    name.push(format!("{label}.partial"));
    target.with_file_name(name)
}

pub(super) fn stamp(metadata: &fs::Metadata) -> Stamp {
    (metadata.len(), metadata.modified().ok())
}

fn is_named(file: &File, path: &Path) -> bool {
    let [opened, named] = [file.metadata(), path.metadata()].map(Result::ok);
    opened.as_ref().map(stamp) == named.as_ref().map(stamp)
}

fn folder_of(path: &Path) -> &Path {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    folder.unwrap_or(Path::new("."))
}
