//! The folder of a project that has not been built.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::archive::read_bounded;
use crate::{Error, Fault, same_name};

/// Files are found in its listing, so that letter case does not matter and a name in a project
/// file cannot lead outside it.
#[derive(Clone, Debug)]
pub struct Folder {
    path: PathBuf,
    /// Sorted.
    names: Arc<[String]>,
}

impl Folder {
    pub fn around(file: &Path) -> Result<Self, Error> {
        let parent = file.parent().filter(|parent| *parent != "");
        let path = parent.unwrap_or(Path::new(".")).to_owned();
        let mut names: Vec<String> = fs::read_dir(&path)
            .map_err(unreadable(&path))?
            .filter_map(|entry| entry.ok()?.file_name().into_string().ok())
            .collect();
        names.sort();
        let names = names.into();
        Ok(Self { path, names })
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// The name as the folder spells it.
    pub(crate) fn find(&self, name: &str) -> Option<&str> {
        match self.names.binary_search_by(|known| (**known).cmp(name)) {
            Ok(place) => Some(&self.names[place]),
            Err(_) => self.names().find(|known| same_name(known, name)),
        }
    }

    pub(crate) fn read(&self, name: &str) -> Result<Vec<u8>, Fault> {
        let found = self.find(name).ok_or(Fault::Absent)?;
        let path = self.path.join(found);
        let size = fs::metadata(&path).map_err(Fault::Unreadable)?.len();
        read_bounded(File::open(path).map_err(Fault::Unreadable)?, size)
    }
}

pub(crate) fn unreadable(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |source| Error::Read {
        path: path.to_owned(),
        source,
    }
}
