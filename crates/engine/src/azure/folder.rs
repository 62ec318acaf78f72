//! A folder on this host or in a container, for the tasks that treat the two alike.

use std::fs::{self, File};
use std::io::{self, BufReader, ErrorKind, Read};
use std::path::{Path, PathBuf};

use lake::{Container, Entry, Listing};

use super::{Place, locate};
use crate::dataflow::RunContext;
use crate::flat_file::{StagedFile, WriteMode};

const COPY_BYTES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Service {
    Local,
    Blob,
    Gen2,
}

/// What is in it is named from the folder down, with forward slashes. An error is a sentence.
pub enum Folder {
    Local(PathBuf),
    /// With its name in its container, as is `Mapped`.
    Remote(Box<Container>, String),
    Mapped(PathBuf, String),
}

impl Service {
    /// By name only, since the numbers that Microsoft gives them are not known.
    pub fn named(property: &str, text: &str) -> Result<Self, String> {
        let text = text.to_lowercase();
        let all = [
            ("local", Self::Local),
            ("blob", Self::Blob),
            ("gen2", Self::Gen2),
        ];
        let found = all.iter().find(|own| text.contains(own.0));
        found.map(|own| own.1).ok_or_else(|| {
            format!("{property} must be LocalFileSystem, BlobStorage or DataLakeStorageGen2")
        })
    }
}

impl Folder {
    pub fn local(context: &dyn RunContext, written: &str) -> Result<Self, String> {
        context.local_path(written).map(Self::Local)
    }

    pub fn remote(context: &dyn RunContext, slot: usize, parts: &[&str]) -> Result<Self, String> {
        Ok(match locate(context, slot, parts)? {
            (Place::Remote(container), prefix) => Self::Remote(container, prefix),
            (Place::Mapped(top), prefix) => Self::Mapped(top, prefix),
        })
    }

    /// In the order of their names.
    pub fn files(&self, recurses: bool) -> Result<Vec<Entry>, String> {
        Ok(self.walk(recurses)?.files)
    }

    /// The file that is replaced stays whole until the copy is.
    pub fn copy(&self, name: &str, to: &Self, new_name: &str) -> Result<(), String> {
        let copied = self
            .open(name)
            .and_then(|input| to.fill(new_name, &mut BufReader::with_capacity(COPY_BYTES, input)));
        copied.map_err(|cause| {
            let (from, to) = (self.address(name), to.address(new_name));
            format!("cannot copy \"{from}\" to \"{to}\": {cause}")
        })
    }

    /// Says whether it was there.
    pub fn delete(&self, name: &str) -> Result<bool, String> {
        let deleted = match self {
            Self::Local(top) | Self::Mapped(top, _) => {
                within(top, name).and_then(fs::remove_file).map(|()| true)
            }
            Self::Remote(container, _) => container.delete(&self.blob(name)).map_err(Into::into),
        };
        match deleted {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            other => other.map_err(self.cannot("delete", name)),
        }
    }

    /// Deletes the folder itself. One that is gone already is no error.
    pub fn remove(&self, recurses: bool) -> Result<(), String> {
        let refuse = |cause: &str| Err(self.cannot("delete", "")(io::Error::other(cause)));
        match self {
            Self::Remote(_, prefix) | Self::Mapped(_, prefix) if prefix.is_empty() => {
                return refuse("it is a container");
            }
            Self::Local(top) | Self::Mapped(top, _) if top.parent().is_none() => {
                return refuse("it is a whole volume");
            }
            Self::Local(top) | Self::Mapped(top, _) if !top.exists() => return Ok(()),
            _ => {}
        }
        let Listing { files, folders } = self.walk(recurses)?;
        if !recurses && files.len() + folders.len() > 0 {
            return refuse("it is not empty; set DeleteRecursively, or give a FileName");
        }
        let container = match self {
            Self::Local(top) | Self::Mapped(top, _) => {
                return fs::remove_dir_all(top).map_err(self.cannot("delete", ""));
            }
            Self::Remote(container, _) => container,
        };
        for file in files {
            self.delete(&file.name)?;
        }
        for name in folders.iter().rev().map(String::as_str).chain([""]) {
            let removed = container.remove_folder(&self.blob(name));
            removed.map_err(|cause| self.cannot("delete", name)(cause.into()))?;
        }
        Ok(())
    }

    /// Its name in its container.
    pub fn blob(&self, name: &str) -> String {
        match self {
            Self::Local(_) => name.to_owned(),
            Self::Remote(_, prefix) | Self::Mapped(_, prefix) => join(prefix, name),
        }
    }

    pub fn address(&self, name: &str) -> String {
        match self {
            Self::Local(top) | Self::Mapped(top, _) => top.join(name).display().to_string(),
            Self::Remote(container, _) => container.address(&self.blob(name)),
        }
    }

    /// A folder comes before those that are in it.
    fn walk(&self, recurses: bool) -> Result<Listing, String> {
        let mut all = self.list("").map_err(self.cannot("list", ""))?;
        let mut next = 0;
        while recurses && let Some(folder) = all.folders.get(next).cloned() {
            let Listing { files, folders } =
                self.list(&folder).map_err(self.cannot("list", &folder))?;
            all.files.extend(files.into_iter().map(|file| Entry {
                name: join(&folder, &file.name),
                ..file
            }));
            all.folders
                .extend(folders.iter().map(|name| join(&folder, name)));
            next += 1;
        }
        all.files.sort_by(|one, other| one.name.cmp(&other.name));
        Ok(all)
    }

    fn list(&self, folder: &str) -> io::Result<Listing> {
        match self {
            // In a container, a folder that is not there is an empty one.
            Self::Mapped(top, _) if !top.try_exists()? => Ok(Listing::default()),
            Self::Local(top) | Self::Mapped(top, _) => list_local(&top.join(folder)),
            Self::Remote(container, _) => Ok(container.list(&self.blob(folder))?),
        }
    }

    fn open(&self, name: &str) -> io::Result<Box<dyn Read>> {
        Ok(match self {
            Self::Local(top) | Self::Mapped(top, _) => Box::new(File::open(within(top, name)?)?),
            Self::Remote(container, _) => Box::new(container.download(&self.blob(name))?),
        })
    }

    fn fill(&self, name: &str, input: &mut impl Read) -> io::Result<()> {
        match self {
            Self::Local(top) | Self::Mapped(top, _) => {
                let path = within(top, name)?;
                fs::create_dir_all(path.parent().unwrap_or(top))?;
                let file = StagedFile::create(&path, WriteMode::Overwrite)?;
                io::copy(input, &mut file.file())?;
                StagedFile::publish_all(&mut [file]).map_err(|(_, error)| error)
            }
            Self::Remote(container, _) => {
                let mut upload = container.upload(&self.blob(name))?;
                io::copy(input, &mut upload)?;
                Ok(upload.commit()?)
            }
        }
    }

    fn cannot(&self, verb: &str, name: &str) -> impl FnOnce(io::Error) -> String {
        move |cause| format!("cannot {verb} \"{}\": {cause}", self.address(name))
    }
}

fn join(folder: &str, name: &str) -> String {
    format!("{folder}/{name}").trim_matches('/').to_owned()
}

/// Whoever can write to a container chooses its names, so none may lead out of the folder.
pub(super) fn within(top: &Path, name: &str) -> io::Result<PathBuf> {
    let leaves = |part: &str| matches!(part, "" | "." | "..");
    if name.split('/').any(leaves) || name.contains('\\') || (cfg!(windows) && name.contains(':')) {
        return Err(io::Error::other("a file in a folder cannot have that name"));
    }
    Ok(top.join(name))
}

fn list_local(folder: &Path) -> io::Result<Listing> {
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    for entry in folder.read_dir()? {
        let entry = entry?;
        let (name, path) = (
            entry.file_name().to_string_lossy().into_owned(),
            entry.path(),
        );
        // Links to folders are not followed, since one may lead back up.
        if entry.file_type()?.is_dir() {
            folders.push(name);
        } else if path.is_file() && !StagedFile::is_draft(&name) {
            let modified = path.metadata()?.modified()?;
            files.push(Entry { name, modified });
        }
    }
    Ok(Listing { files, folders })
}
