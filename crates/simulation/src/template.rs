//! The catalog that every seed starts from a copy of, since making one takes as long as a seed.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use catalog::{Catalog, Deployment, EmbeddedCatalog, Error};
use model::VersionId;
use tempfile::TempDir;

pub const CALLER: &str = "admin";

pub struct Template {
    pub files: Vec<(OsString, Vec<u8>)>,
    /// Of its one project.
    pub version: VersionId,
}

pub static TEMPLATE: LazyLock<Template> = LazyLock::new(|| {
    let folder = temporary_folder();
    let version = deploy(folder.path()).expect("a new catalog");
    let entries = fs::read_dir(folder.path()).unwrap().map(Result::unwrap);
    let files = entries.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap()));
    Template {
        files: files.collect(),
        version,
    }
});

pub fn temporary_folder() -> TempDir {
    // An fsync costs nothing there.
    let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir());
    folder.expect("a temporary folder")
}

fn deploy(folder: &Path) -> Result<VersionId, Error> {
    let mut writer = EmbeddedCatalog::open(folder)?.writer()?;
    let deployed = writer.requests().deploy(&Deployment {
        folder: "Folder".to_owned(),
        creates_folder: true,
        project: "Project".to_owned(),
        outline: Default::default(),
        ispac: Vec::new(),
        caller: CALLER.to_owned(),
    })?;
    writer.commit()?;
    Ok(deployed.project.version)
}
