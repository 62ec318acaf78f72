use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::archive::{self, Entry, MAX_PROJECT_BYTES};
use crate::manifest::{MANIFEST_FILE, PARAMETERS_FILE, package_element, write_document};
use crate::project::read_ispac;
use crate::{Error, FileKind, Package, Parameter, Project, map_on_every_core, value};

/// A project that is ready to deploy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Built {
    pub name: String,
    pub ispac: Vec<u8>,
}

/// Turns what [`Project::open`] opens into an `.ispac`. The same files give the same bytes.
pub fn build(path: &Path) -> Result<Built, Error> {
    let project = Project::open(path)?;
    let ispac = match FileKind::of(path) {
        Some(FileKind::Ispac) => read_ispac(path)?,
        _ => pack(&project)?,
    };
    let name = project.name().to_owned();
    Ok(Built { name, ispac })
}

fn pack(project: &Project) -> Result<Vec<u8>, Error> {
    let (manifest, size) = (&project.manifest, AtomicU64::new(0));
    let within_limit = |size| {
        (size <= MAX_PROJECT_BYTES)
            .then_some(())
            .ok_or(Error::TooLarge)
    };
    let read = |name: &str| {
        within_limit(size.load(Relaxed))?;
        let bytes = project.files.read(name)?;
        let length = bytes.len() as u64;
        within_limit(size.fetch_add(length, Relaxed) + length).map(|()| bytes)
    };
    let packed = map_on_every_core(&manifest.packages, |name| {
        let bytes = read(name)?;
        let package = Package::parse(&bytes).map_err(|fault| fault.in_file(name))?;
        refuse_configured(project, &package.root.name, &package.parameters)?;
        Ok((Entry::new(name, &bytes)?, package_element(name, &package)))
    });
    let (mut entries, metadata): (Vec<_>, _) = packed.into_iter().collect::<Result<_, Error>>()?;
    refuse_configured(project, "Project", project.parameters())?;
    for name in &manifest.connections {
        entries.push(Entry::new(name, &read(name)?)?);
    }
    for (name, bytes) in [
        (PARAMETERS_FILE, write_document(&project.parameter_file)),
        (
            MANIFEST_FILE,
            manifest.write(project.connections(), metadata),
        ),
    ] {
        entries.push(Entry::new(name, &bytes)?);
    }
    archive::write(entries)
}

/// Refuses a build configuration's value that differs from the parameter's own. Visual Studio would
/// build in that of the active configuration, and the project's files do not say which that is.
fn refuse_configured(project: &Project, owner: &str, own: &[Parameter]) -> Result<(), Error> {
    let changes = |(name, text): &&(String, String)| {
        own.iter().any(|parameter| {
            name.split_once("::") == Some((owner, &parameter.name))
                && !parameter.sensitive
                && value::read(parameter.value_type, text) != parameter.value
        })
    };
    match project.manifest.configured.iter().find(changes) {
        Some((name, _)) => Err(Error::Configured { name: name.clone() }),
        None => Ok(()),
    }
}
