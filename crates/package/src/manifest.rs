//! `@Project.manifest`, and its twin inside a `.dtproj`.

use std::collections::BTreeSet;
use std::fmt::Write;

use quick_xml::escape::escape;

use crate::archive::Archive;
use crate::{ConnectionManager, Element, Fault, Package, Parameter, parse_flag, value};

pub(crate) const MANIFEST_FILE: &str = "@Project.manifest";
pub(crate) const PARAMETERS_FILE: &str = "Project.params";

const PROTECTION_LEVELS: [&str; 3] = [
    "DontSaveSensitive",
    "EncryptSensitiveWithUserKey",
    "EncryptSensitiveWithPassword",
];

#[derive(Debug, Default)]
pub(crate) struct Manifest {
    pub name: String,
    pub description: String,
    pub packages: Vec<String>,
    /// The packages that are not entry points.
    pub subordinates: BTreeSet<String>,
    pub connections: Vec<String>,
    /// The earliest projects keep them here, and have no `Project.params`.
    pub parameters: Option<Element>,
    /// The values that a `.dtproj`'s build configurations give to parameters, by names such as
    /// `Project::Server` and `Load::Server`.
    pub configured: Vec<(String, String)>,
    /// The manifest as Visual Studio wrote it. A loose package has none.
    original: Option<Element>,
}

impl Manifest {
    /// Nearly all of a manifest is its last part, which repeats what each package says of itself.
    /// Every execution opens its project, so that part is left unread where the lists precede it.
    pub fn lists_in(archive: &Archive) -> Option<Element> {
        let mut head = archive.read_up_to(MANIFEST_FILE, b"<SSIS:DeploymentInfo")?;
        head.extend(b"</SSIS:Project>");
        let project = Element::parse(&head, "Project").ok()?;
        let has = |list| project.child(list).is_some();
        ["Properties", "Packages", "ConnectionManagers"]
            .into_iter()
            .all(has)
            .then_some(project)
    }

    pub fn read(mut project: Element) -> Result<Self, Fault> {
        let names = |list| -> Result<Vec<String>, Fault> {
            let members = project
                .child(list)
                .into_iter()
                .flat_map(|list| &list.children);
            members.map(Element::required_label).collect()
        };
        let packages = project.child("Packages").into_iter();
        let subordinates = packages.flat_map(|list| &list.children).filter(|package| {
            package.attributes.get("EntryPoint").and_then(parse_flag) == Some(false)
        });
        let text = |name| Some(project.child("Properties")?.property(name)?.text.trim());
        Ok(Self {
            name: text("Name")
                .ok_or_else(|| project.missing("Name"))?
                .to_owned(),
            description: text("Description").unwrap_or_default().to_owned(),
            packages: names("Packages")?,
            subordinates: subordinates
                .map(Element::required_label)
                .collect::<Result<_, _>>()?,
            connections: names("ConnectionManagers")?,
            parameters: project.take_child("Parameters"),
            configured: Vec::new(),
            original: Some(project),
        })
    }

    pub fn from_dtproj(bytes: &[u8], name: &str) -> Result<Self, Fault> {
        let mut root = Element::parse(bytes, "Project")?;
        let configured = configured_values(&root);
        let content = root.take_child("DeploymentModelSpecificContent");
        let mut listing = content
            .and_then(|mut content| content.take_child("Manifest"))
            .unwrap_or(root);
        if let Some(project) = listing.take_child("Project") {
            return Ok(Self {
                configured,
                ..Self::read(project)?
            });
        }
        if listing.child("DTSPackages").is_none() {
            return Err(listing.missing("list of packages"));
        }
        let packages = listing.take_list("DTSPackages", |mut package| {
            let name = package.take_child("Name").map(|name| name.text);
            name.ok_or_else(|| package.missing("Name"))
        })?;
        Ok(Self::loose(name, packages))
    }

    pub fn loose(name: &str, packages: Vec<String>) -> Self {
        Self {
            name: name.to_owned(),
            packages,
            ..Self::default()
        }
    }

    /// `packages` are from [`package_element`], in the order of the manifest's own list.
    pub fn write(&self, connections: &[ConnectionManager], packages: Vec<Element>) -> Vec<u8> {
        let mut project = self
            .original
            .clone()
            .unwrap_or_else(|| self.invent(packages.first()));
        let connection_parameters = connections.iter().flat_map(ConnectionManager::parameters);
        project.children.push(Element::new(
            "DeploymentInfo",
            [
                Element::new(
                    "ProjectConnectionParameters",
                    connection_parameters.map(|parameter| parameter_element(&parameter)),
                ),
                Element::new("PackageInfo", packages),
            ],
        ));
        write_document(&project)
    }

    fn invent(&self, first_package: Option<&Element>) -> Element {
        let of_first = |name| Some(&*first_package?.child("Properties")?.property(name)?.text);
        let level = of_first("ProtectionLevel")
            .and_then(|level| level.parse::<usize>().ok())
            .and_then(|level| PROTECTION_LEVELS.get(level))
            .unwrap_or(&PROTECTION_LEVELS[1]);
        let listed = |tag, name: &str| Element::new(tag, []).with("Name", name);
        let packages = self.packages.iter();
        let connections = self.connections.iter();
        let children = [
            properties([
                ("ID", of_first("ID").unwrap_or_default()),
                ("Name", &self.name),
                ("VersionMajor", "1"),
                ("VersionMinor", "0"),
                ("VersionBuild", "0"),
                ("Description", ""),
                ("FormatVersion", "1"),
            ]),
            Element::new(
                "Packages",
                packages.map(|name| listed("Package", name).with("EntryPoint", "1")),
            ),
            Element::new(
                "ConnectionManagers",
                connections.map(|name| listed("ConnectionManager", name)),
            ),
        ];
        Element::new("Project", children).with("ProtectionLevel", level)
    }
}

fn configured_values(dtproj: &Element) -> Vec<(String, String)> {
    let configurations = dtproj.child("Configurations").into_iter();
    configurations
        .flat_map(|list| &list.children)
        .filter_map(|one| one.child("Options")?.child("ParameterConfigurationValues"))
        .flat_map(|list| &list.children)
        .filter_map(|setting| {
            let text = |name| Some(setting.child(name)?.text.clone());
            Some((text("Name")?, text("Value")?))
        })
        .collect()
}

/// Writes a tree in the namespace of project files.
pub(crate) fn write_document(root: &Element) -> Vec<u8> {
    let mut text = String::new();
    write_element(
        &mut text,
        root,
        " xmlns:SSIS=\"www.microsoft.com/SqlServer/SSIS\"",
    );
    text.into_bytes()
}

fn write_element(text: &mut String, element: &Element, namespace: &str) {
    let _ = write!(text, "<SSIS:{}{namespace}", element.name);
    for (name, value) in element.attributes.iter() {
        let prefix = if name == "space" { "xml" } else { "SSIS" };
        let _ = write!(text, " {prefix}:{name}=\"{}\"", escape(value));
    }
    let _ = write!(text, ">{}", escape(&element.text));
    for child in &element.children {
        write_element(text, child, "");
    }
    let _ = write!(text, "</SSIS:{}>", element.name);
}

pub(crate) fn package_element(name: &str, package: &Package) -> Element {
    let root = &package.root;
    let stored = |name, default| (name, root.other.get(name).unwrap_or(default));
    let properties = properties([
        ("ID", &*root.id),
        ("Name", &root.name),
        stored("VersionMajor", "1"),
        stored("VersionMinor", "0"),
        stored("VersionBuild", "0"),
        stored("VersionComments", ""),
        stored("VersionGUID", ""),
        ("PackageFormatVersion", &package.format_version.to_string()),
        ("Description", &root.description),
        stored("ProtectionLevel", "1"),
    ]);
    let parameters = Parameter::with_connections(&package.parameters, &package.connections);
    let parameters = parameters.map(|parameter| parameter_element(&parameter));
    let children = [properties, Element::new("Parameters", parameters)];
    Element::new("PackageMetaData", children).with("Name", name)
}

fn parameter_element(parameter: &Parameter) -> Element {
    let flag = |on| if on { "1" } else { "0" };
    let code = value::dotnet_code(parameter.value_type).to_string();
    let value = parameter.value.as_ref().map(ToString::to_string);
    let described = [
        ("ID", &*parameter.id),
        ("CreationName", ""),
        ("Description", &parameter.description),
        ("IncludeInDebugDump", "0"),
        ("Required", flag(parameter.required)),
        ("Sensitive", flag(parameter.sensitive)),
    ];
    let pairs = described
        .into_iter()
        .chain(value.as_deref().map(|value| ("Value", value)))
        .chain([("DataType", &*code)]);
    Element::new("Parameter", [properties(pairs)]).with("Name", &parameter.name)
}

fn properties<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> Element {
    let members = pairs.into_iter().map(|(name, text)| Element {
        text: text.to_owned(),
        ..Element::new("Property", []).with("Name", name)
    });
    Element::new("Properties", members)
}
