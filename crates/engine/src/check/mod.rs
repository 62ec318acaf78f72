//! What the planner makes of packages, without running them.

mod blockers;
mod cautions;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use model::with_causes;
use package::{Error, FileKind, Folder, Project, map_on_every_core};
use serde::{Serialize, Serializer};

use crate::plan::Plan;
pub use blockers::{Blocker, BlockerKind, Ranked, rank};
pub use cautions::{Caution, CautionKind};

/// What the planner makes of one package.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CheckReport {
    /// For a package in a project, the project's path and then the package's name, such as
    /// `Sales.ispac/Load.dtsx`.
    #[serde(serialize_with = "as_text")]
    pub path: PathBuf,
    pub loaded: bool,
    pub runnable: bool,
    /// Everything that keeps a loaded package from running.
    pub unsupported: Vec<String>,
    /// Why it could not be loaded.
    pub error: Option<String>,
    /// The same reasons as they would read for any package.
    pub blockers: BTreeSet<Blocker>,
    pub cautions: Vec<Caution>,
}

/// What a search has come upon.
enum Found {
    /// With the listing of its folder, where its neighbours share one.
    Package(PathBuf, Option<Folder>),
    Project(PathBuf),
    Unreadable(CheckReport),
}

/// Plans every package in these files and folders, and runs none.
pub fn check(paths: &[PathBuf]) -> Vec<CheckReport> {
    let mut found = Vec::new();
    for path in paths {
        match FileKind::of(path) {
            _ if path.is_dir() => search(path, &mut found),
            Some(FileKind::Dtsx) => found.push(Found::Package(path.clone(), None)),
            _ => found.push(Found::Project(path.clone())),
        }
    }
    // Projects take turns, since each shares its own packages out among the cores.
    let singles = map_on_every_core(&found, |own| match own {
        Found::Package(path, folder) => Some(check_file(path, folder.as_ref())),
        Found::Unreadable(report) => Some(report.clone()),
        Found::Project(_) => None,
    });
    let reports = found
        .iter()
        .zip(singles)
        .flat_map(|(own, single)| match own {
            Found::Project(path) => check_project(path),
            _ => Vec::from_iter(single),
        });
    reports.collect()
}

/// A `.dtproj` is passed over, since its packages lie beside it. Links to folders are not followed,
/// since they may form a loop.
fn search(folder: &Path, found: &mut Vec<Found>) {
    let listing = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = match listing {
        Ok(entries) => entries,
        Err(source) => {
            let path = folder.to_owned();
            let report = unloaded(folder, &Error::Read { path, source });
            return found.push(Found::Unreadable(report));
        }
    };
    entries.sort_by_cached_key(fs::DirEntry::file_name);
    let mut shared = None;
    for entry in entries {
        let path = entry.path();
        match FileKind::of(&path) {
            _ if entry.file_type().is_ok_and(|kind| kind.is_dir()) => search(&path, found),
            Some(FileKind::Dtsx) => {
                shared = shared.or_else(|| Folder::around(&path).ok());
                found.push(Found::Package(path, shared.clone()));
            }
            Some(FileKind::Ispac) => found.push(Found::Project(path)),
            Some(FileKind::Dtproj) | None => {}
        }
    }
}

fn check_file(path: &Path, folder: Option<&Folder>) -> CheckReport {
    let opened = match folder {
        Some(folder) => Project::around_package(folder, path),
        None => Project::open(path),
    };
    match opened {
        Ok(project) => {
            // The rest are the packages that it runs.
            let name = project.package_names().next().unwrap_or_default();
            check_package(&project, name, path.to_owned())
        }
        Err(error) => unloaded(path, &error),
    }
}

fn check_project(path: &Path) -> Vec<CheckReport> {
    match Project::open(path) {
        Ok(project) => map_on_every_core(&Vec::from_iter(project.package_names()), |name| {
            check_package(&project, name, path.join(name))
        }),
        Err(error) => vec![unloaded(path, &error)],
    }
}

/// `path` is what the report calls it.
pub fn check_package(project: &Project, name: &str, path: PathBuf) -> CheckReport {
    let package = match project.package(name) {
        Ok(package) => package,
        Err(error) => return unloaded(&path, &error),
    };
    let refusals = Plan::new(project, &package, Vec::new()).err();
    let unsupported = refusals.unwrap_or_default();
    CheckReport {
        path,
        loaded: true,
        runnable: unsupported.is_empty(),
        blockers: (unsupported.iter())
            .map(|refusal| Blocker::of_refusal(refusal))
            .collect(),
        unsupported,
        error: None,
        cautions: cautions::find(project, &package),
    }
}

fn unloaded(path: &Path, error: &Error) -> CheckReport {
    CheckReport {
        path: path.to_owned(),
        loaded: false,
        runnable: false,
        unsupported: Vec::new(),
        error: Some(with_causes(error)),
        blockers: [Blocker::of_error(error)].into(),
        cautions: Vec::new(),
    }
}

/// Serde's own way fails on a name that is not Unicode, which would lose the whole report.
fn as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}
