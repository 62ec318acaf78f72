use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::OnceLock;

use model::api::{PackageOutline, ProjectOutline};

use crate::archive::{Archive, MAX_ENTRIES, MAX_PROJECT_BYTES};
use crate::folder::{Folder, unreadable};
use crate::manifest::{MANIFEST_FILE, Manifest, PARAMETERS_FILE};
use crate::{ConnectionManager, Element, Error, Fault, Package, Parameter, names, xml};

/// Packages with the parameters and connection managers that they share. A package is parsed
/// only when it is asked for.
#[derive(Debug)]
pub struct Project {
    pub(crate) manifest: Manifest,
    pub(crate) files: Files,
    /// Each file's place among the manifest's packages and then its connections, by its name's key.
    places: BTreeMap<String, usize>,
    /// `Project.params`, less what a single package does not use.
    pub(crate) parameter_file: Element,
    parameters: Vec<Parameter>,
    connections: Vec<ConnectionManager>,
    /// The packages that have been parsed, by their places. Empty unless they are to be kept.
    kept: Vec<OnceLock<Package>>,
}

/// The files that can be opened as a project.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Ispac,
    Dtproj,
    Dtsx,
}

#[derive(Debug)]
pub(crate) enum Files {
    Archive(Archive),
    Folder(Folder),
}

impl FileKind {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "ispac" => Some(Self::Ispac),
            "dtproj" => Some(Self::Dtproj),
            "dtsx" => Some(Self::Dtsx),
            _ => None,
        }
    }
}

impl Project {
    pub fn from_ispac(bytes: &[u8]) -> Result<Self, Error> {
        Self::from_owned_ispac(bytes.to_vec())
    }

    fn from_owned_ispac(bytes: Vec<u8>) -> Result<Self, Error> {
        let archive = Archive::open(bytes)?;
        let (lists, files) = (Manifest::lists_in(&archive), Files::Archive(archive));
        let manifest = Manifest::read(lists.map_or_else(|| files.manifest(), Ok)?);
        Self::assemble(
            manifest.map_err(|fault| fault.in_file(MANIFEST_FILE))?,
            files,
        )
    }

    /// Opens an `.ispac`, whatever its file is called.
    pub fn open_ispac(path: &Path) -> Result<Self, Error> {
        Self::from_owned_ispac(read_ispac(path)?)
    }

    /// Opens an `.ispac`, a `.dtproj`, or one `.dtsx` together with the packages, project
    /// parameters and connection managers beside it that it refers to. That one is listed first.
    pub fn open(path: &Path) -> Result<Self, Error> {
        fs::metadata(path).map_err(unreadable(path))?;
        let unknown = || Error::UnknownKind { path: path.into() };
        let kind = FileKind::of(path).ok_or_else(unknown)?;
        match kind {
            FileKind::Ispac => Self::open_ispac(path),
            FileKind::Dtproj => {
                let (name, stem) = name_and_stem(path);
                let files = Files::Folder(Folder::around(path)?);
                let manifest = files.parse(&name, |bytes| Manifest::from_dtproj(bytes, &stem))?;
                Self::assemble(manifest, files)
            }
            FileKind::Dtsx => Self::around_package(&Folder::around(path)?, path),
        }
    }

    pub fn name(&self) -> &str {
        &self.manifest.name
    }

    /// File names, such as `Load.dtsx`.
    pub fn package_names(&self) -> impl Iterator<Item = &str> {
        self.manifest.packages.iter().map(String::as_str)
    }

    /// The package's name as the project spells it.
    pub fn package_name(&self, name: &str) -> Option<&str> {
        let place = *self.places.get(&names::key(name))?;
        self.manifest.packages.get(place).map(String::as_str)
    }

    /// Finds the package without regard to letter case.
    pub fn package(&self, name: &str) -> Result<Package, Error> {
        let name = self
            .package_name(name)
            .ok_or_else(|| Error::NoSuchPackage {
                name: name.to_owned(),
                known: self.manifest.packages.clone(),
            })?;
        let parse = || self.files.parse(name, Package::parse);
        let Some(kept) = self.kept.get(self.places[&names::key(name)]) else {
            return parse();
        };
        match kept.get() {
            Some(package) => Ok(package.clone()),
            None => parse().map(|package| kept.get_or_init(|| package).clone()),
        }
    }

    /// From now on each package is parsed once, and [`Self::package`] gives copies of it.
    pub fn keep_packages(&mut self) {
        (self.kept).resize_with(self.manifest.packages.len(), OnceLock::new);
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    pub fn connections(&self) -> &[ConnectionManager] {
        &self.connections
    }

    /// Parses every package, and so fails on the first that is broken. One that only Microsoft's
    /// runtime can read is listed by name alone, so that it does not hold back the rest.
    pub fn describe(&self) -> Result<ProjectOutline, Error> {
        if let Files::Archive(_) = self.files {
            // Opening it may have read only the start.
            self.files.manifest()?;
        }
        let packages = self.package_names().map(|name| {
            let outline = match self.files.parse(name, Package::parse) {
                Ok(package) => package.outline(),
                Err(error) if error.is_for_another_reader() => PackageOutline::default(),
                Err(error) => return Err(error),
            };
            Ok(PackageOutline {
                name: name.to_owned(),
                entry_point: !self.manifest.subordinates.contains(name),
                ..outline
            })
        });
        Ok(ProjectOutline {
            description: self.manifest.description.clone(),
            parameters: Parameter::outlines(&self.parameters, &self.connections),
            packages: packages.collect::<Result<_, Error>>()?,
        })
    }

    fn assemble(mut manifest: Manifest, files: Files) -> Result<Self, Error> {
        let mut places = BTreeMap::new();
        for name in manifest.packages.iter().chain(&manifest.connections) {
            if places.insert(names::key(name), places.len()).is_some() {
                return Err(Fault::Duplicate.in_file(name));
            }
        }
        if places.len() > MAX_ENTRIES {
            return Err(Error::TooManyEntries);
        }
        let parameter_file = match manifest.parameters.take() {
            Some(parameters) => parameters,
            None => files.parameter_file()?,
        };
        let parameters = parameter_file.children.iter().map(Parameter::from_project);
        let connections = manifest.connections.iter();
        Ok(Self {
            parameters: parameters
                .collect::<Result<_, _>>()
                .map_err(|fault| fault.in_file(PARAMETERS_FILE))?,
            connections: connections
                .map(|name| files.parse(name, ConnectionManager::parse))
                .collect::<Result<_, _>>()?,
            parameter_file,
            manifest,
            files,
            places,
            kept: Vec::new(),
        })
    }

    /// Opens a `.dtsx` as [`Self::open`] does, in a folder that has been listed already.
    ///
    /// Takes only what the package mentions, lest another package's required parameter or broken
    /// connection manager stand in its way.
    pub fn around_package(folder: &Folder, path: &Path) -> Result<Self, Error> {
        let (name, stem) = name_and_stem(path);
        let files = Files::Folder(folder.clone());
        let (packages, mut text) = files.family(&name, folder)?;
        let mut manifest = Manifest::loose(&stem, packages);
        for neighbour in folder.names() {
            let ending = neighbour.rsplit_once('.').map_or("", |(_, ending)| ending);
            if ending.eq_ignore_ascii_case("conmgr")
                && let Ok(connection) = files.parse(neighbour, ConnectionManager::parse)
                && mentions_connection(&text, &connection)
            {
                text += &files.parse(neighbour, lower_text)?;
                manifest.connections.push(neighbour.to_owned());
            }
        }
        let mut parameters = Element::new("Parameters", []);
        if text.contains("$project::") || text.contains("parametermapping") {
            parameters = files.parameter_file()?;
            parameters.children.retain(|parameter| {
                // An OLE DB Source names a parameter by its id.
                let id = parameter
                    .child("Properties")
                    .and_then(|all| all.property("ID"));
                id.is_some_and(|id| !id.text.is_empty() && text.contains(&id.text.to_lowercase()))
                    || mentions_parameter(&text, parameter.label().unwrap_or_default())
            });
        }
        manifest.parameters = Some(parameters);
        Self::assemble(manifest, files)
    }
}

impl Files {
    pub fn read(&self, name: &str) -> Result<Vec<u8>, Error> {
        let bytes = match self {
            Self::Archive(archive) => archive.read(name),
            Self::Folder(folder) => folder.read(name),
        };
        bytes.map_err(|fault| fault.in_file(name))
    }

    fn parse<T>(&self, name: &str, parse: impl Fn(&[u8]) -> Result<T, Fault>) -> Result<T, Error> {
        parse(&self.read(name)?).map_err(|fault| fault.in_file(name))
    }

    /// A package, and all the neighbours that it may run by project reference. With them comes all
    /// their text, in lower case.
    fn family(&self, name: &str, folder: &Folder) -> Result<(Vec<String>, String), Error> {
        let (mut family, mut texts) = (vec![name.to_owned()], String::new());
        let (mut seen, mut done) = (BTreeSet::from([names::key(name)]), 0);
        while let Some(member) = family.get(done) {
            done += 1;
            let text = self.parse(member, lower_text)?;
            texts += &text;
            if !text.contains("useprojectreference") {
                continue;
            }
            let Ok(package) = self.parse(member, Package::parse) else {
                continue;
            };
            for task in package.root.all() {
                let text = |name| Some(&*task.data.as_ref()?.child(name)?.text);
                if text("UseProjectReference").and_then(xml::parse_flag) != Some(true) {
                    continue;
                }
                let is_package = |own: &&str| FileKind::of(own.as_ref()) == Some(FileKind::Dtsx);
                let callees = match task.computes("PackageName") {
                    true => Vec::from_iter(folder.names().filter(is_package)),
                    false => Vec::from_iter(text("PackageName").and_then(|own| folder.find(own))),
                };
                let new = callees
                    .into_iter()
                    .filter(|own| seen.insert(names::key(own)));
                family.extend(new.map(str::to_owned));
            }
        }
        Ok((family, texts))
    }

    fn manifest(&self) -> Result<Element, Error> {
        self.parse(MANIFEST_FILE, |bytes| Element::parse(bytes, "Project"))
    }

    fn parameter_file(&self) -> Result<Element, Error> {
        match self.parse(PARAMETERS_FILE, |bytes| Element::parse(bytes, "Parameters")) {
            Err(Error::File {
                source: Fault::Absent,
                ..
            }) => Ok(Element::new("Parameters", [])),
            outcome => outcome,
        }
    }
}

fn name_and_stem(path: &Path) -> (Cow<'_, str>, Cow<'_, str>) {
    let [name, stem] = [path.file_name(), path.file_stem()].map(Option::unwrap_or_default);
    (name.to_string_lossy(), stem.to_string_lossy())
}

fn lower_text(bytes: &[u8]) -> Result<String, Fault> {
    Ok(xml::decode(bytes)?.to_lowercase())
}

pub(crate) fn read_ispac(path: &Path) -> Result<Vec<u8>, Error> {
    if fs::metadata(path).map_err(unreadable(path))?.len() > MAX_PROJECT_BYTES {
        return Err(Error::TooLarge);
    }
    fs::read(path).map_err(unreadable(path))
}

/// A log provider and a configuration name it by its name, in quotes, and the rest by its id.
fn mentions_connection(lower_text: &str, connection: &ConnectionManager) -> bool {
    let name = connection.name.to_lowercase();
    [
        connection.id.to_lowercase(),
        format!("configstring=\"{name}\""),
        format!("configurationstring=\"&quot;{name}&quot;"),
    ]
    .iter()
    .any(|mention| lower_text.contains(mention))
}

fn mentions_parameter(lower_text: &str, name: &str) -> bool {
    let mention = format!("$project::{}", name.to_lowercase());
    let continues_name = |next: char| next.is_alphanumeric() || next == '_';
    let mut rests = lower_text.split(&mention).skip(1);
    rests.any(|rest| !rest.starts_with(continues_name))
}
