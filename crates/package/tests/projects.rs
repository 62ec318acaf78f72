//! Projects are opened, built and described through the crate's public functions.

#![cfg(test)]

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use model::api::ParameterOutline;
use model::{Value, with_causes};
use scaleout_package::{Error, Package, Project, build};
use tempfile::TempDir;

const COPY: &str = "CopyProducts.dtsx";

fn example() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/sales")
}

/// A copy of the example project that a test may change.
struct Sales(TempDir);

impl Sales {
    fn new() -> Self {
        let sales = Self(tempfile::tempdir().unwrap());
        for entry in fs::read_dir(example()).unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                fs::copy(entry.path(), sales.0.path().join(entry.file_name())).unwrap();
            }
        }
        sales
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn edit(self, name: &str, from: &str, to: &str) -> Self {
        let text = self.text(name);
        assert!(text.contains(from), "{name} lacks {from}");
        fs::write(self.path(name), text.replace(from, to)).unwrap();
        self
    }

    fn built(&self, name: &str) -> Result<Project, Error> {
        Project::from_ispac(&build(&self.path(name))?.ispac)
    }

    fn with_copy(&self, bytes: &[u8]) -> Result<Package, Error> {
        fs::write(self.path(COPY), bytes).unwrap();
        self.built(COPY)?.package(COPY)
    }
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T, Error>, expected: &str) {
    let message = with_causes(&outcome.err().expect("it succeeded"));
    assert!(message.contains(expected), "{message}");
}

fn names(parameters: &[ParameterOutline]) -> Vec<&str> {
    parameters.iter().map(|one| &*one.name).collect()
}

fn zip_of(names: impl IntoIterator<Item = String>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let options = zip::write::SimpleFileOptions::default();
    for name in names {
        zip.start_file(
            name,
            options.compression_method(zip::CompressionMethod::Stored),
        )
        .unwrap();
        zip.write_all(b"<Project />").unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn a_built_project_holds_what_its_folder_does() {
    let sales = Sales::new();
    let folder = Project::open(&sales.path("Sales.dtproj")).unwrap();
    let built = sales.built("Sales.dtproj").unwrap();
    assert_eq!(built.name(), "Sales");
    assert_eq!(built.package_names().count(), 4);
    assert_eq!(built.parameters(), folder.parameters());
    for name in folder.package_names() {
        assert_eq!(
            built.package(&name.to_uppercase()).unwrap(),
            folder.package(name).unwrap()
        );
    }
    assert_fails(built.package("Other.dtsx"), "it has CopyProducts.dtsx, ");
}

#[test]
fn the_same_files_give_the_same_bytes_and_an_ispac_is_left_alone() {
    let sales = Sales::new();
    let first = build(&example().join("Sales.dtproj")).unwrap();
    assert_eq!(build(&sales.path("Sales.dtproj")).unwrap(), first);
    fs::write(sales.path("Renamed.ISPAC"), &first.ispac).unwrap();
    assert_eq!(build(&sales.path("Renamed.ISPAC")).unwrap(), first);
}

#[test]
fn the_outline_has_declared_and_connection_parameters() {
    let outline = Sales::new()
        .built("Sales.dtproj")
        .unwrap()
        .describe()
        .unwrap();
    assert_eq!(names(&outline.parameters), ["InputFolder", "OutputFolder"]);
    let of_package = names(&outline.packages[0].parameters);
    assert_eq!(
        of_package[..2],
        ["OutputFile", "CM.Products.ConnectionString"]
    );
    assert!(of_package.contains(&"CM.Product list.CodePage"));
}

#[test]
fn one_package_takes_only_the_project_parameters_that_it_names() {
    let sales = Sales::new().edit(
        COPY,
        "@[$Project::InputFolder]",
        "@[$Project::OutputFolder]",
    );
    fs::rename(sales.path(COPY), sales.path("Über 100%.dtsx")).unwrap();
    let project = sales.built("Über 100%.dtsx").unwrap();
    assert_eq!(project.name(), "Über 100%");
    assert_eq!(
        names(&project.describe().unwrap().parameters),
        ["OutputFolder"]
    );
}

#[test]
fn parameter_values_survive_building_unless_they_are_sensitive() {
    let sales = Sales::new().edit(
        "Project.params",
        r"C:\Sales\Input",
        " a&amp;&lt;b&#xD;&#xA;",
    );
    let value = |sales: &Sales| {
        sales.built("Sales.dtproj").unwrap().parameters()[0]
            .value
            .clone()
    };
    assert_eq!(value(&sales), Some(Value::String(" a&<b\r\n".into())));
    let sales = sales.edit("Project.params", "\"Sensitive\">0", "\"Sensitive\">1");
    assert_eq!(value(&sales), None);
}

#[test]
fn a_build_configuration_that_changes_a_parameter_is_refused() {
    let configured = |value| {
        let setting = format!(
            "<ParameterConfigurationValues><ConfigurationSetting><Name>Project::InputFolder</Name>\
             <Value>{value}</Value></ConfigurationSetting></ParameterConfigurationValues>"
        );
        let sales = Sales::new().edit("Sales.dtproj", "<ParameterConfigurationValues />", &setting);
        sales.built("Sales.dtproj")
    };
    assert_eq!(configured(r"C:\Sales\Input").unwrap().name(), "Sales");
    assert_fails(
        configured(r"E:\Live"),
        "changes the parameter Project::InputFolder",
    );
}

#[test]
fn a_package_reads_the_same_however_an_editor_saved_it() {
    let sales = Sales::new();
    let text = sales.text(COPY);
    let clean = sales.with_copy(text.as_bytes()).unwrap();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect();
    for bytes in [
        marked.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(sales.with_copy(&bytes).unwrap(), clean);
    }
}

#[test]
fn a_broken_package_is_refused_with_its_cause() {
    let sales = Sales::new();
    let text = sales.text(COPY);
    let cut = text.find("</DTS:Executables>").unwrap();
    for (broken, expected) in [
        (String::new(), "one whole XML document"),
        (text[..cut].to_owned(), "one whole XML document"),
        (
            text.replace("</paths>", "</path>"),
            "not well-formed XML at line",
        ),
        (
            text.replace("Version\">8", "Version\">3"),
            "upgrade it in Visual Studio",
        ),
        (
            text.replace("Version\">8", "Version\">9"),
            "only formats 6 and 8",
        ),
        (
            text.replace("CodePage=\"65001", "CodePage=\"x"),
            "\"Products\" has an invalid CodePage",
        ),
        (
            "<Executable><EncryptedData /></Executable>".into(),
            "wholly encrypted",
        ),
        ("<html />".into(), "its root element is html"),
        ("<a>".repeat(1000), "nested more than 128 deep"),
        (
            "<!DOCTYPE a [<!ENTITY e \"x\">]><a>&e;</a>".into(),
            "not well-formed",
        ),
    ] {
        assert_fails(sales.with_copy(broken.as_bytes()), expected);
    }
    assert_fails(sales.with_copy(b"<a>\xe9</a>"), "not UTF-8 or UTF-16");
}

#[test]
fn a_project_cannot_name_a_file_outside_its_folder() {
    let outside = example().join(COPY);
    let sales = Sales::new().edit("Sales.dtproj", COPY, outside.to_str().unwrap());
    assert_fails(sales.built("Sales.dtproj"), "does not contain it");
}

#[test]
fn an_archive_past_a_limit_is_refused_unread() {
    let declaring = |size: u32| {
        let mut bytes = zip_of(["@Project.manifest".to_owned()]);
        let directory = bytes
            .windows(4)
            .position(|four| four == b"PK\x01\x02")
            .unwrap();
        bytes[directory + 24..][..4].copy_from_slice(&size.to_le_bytes());
        bytes
    };
    for (bytes, expected) in [
        (declaring(2 << 30), "larger than 1024 MiB unpacked"),
        (declaring(200 << 20), "larger than 128 MiB"),
        (declaring(3), "cannot be read"),
        (
            zip_of((0..10_001).map(|number| number.to_string())),
            "more than 10000 files",
        ),
        (
            zip_of(["a b".into(), "A%20B".into()]),
            "two files of this name",
        ),
        (zip_of([]), "does not contain it"),
        (b"text".to_vec(), "not a readable .ispac"),
    ] {
        assert_fails(Project::from_ispac(&bytes), expected);
    }
}

#[test]
fn an_old_package_does_not_keep_its_project_from_being_described() {
    let describe = |from, to| {
        let sales = Sales::new().edit(COPY, from, to);
        Project::open(&sales.path("Sales.dtproj"))?.describe()
    };
    let outline = describe("Version\">8", "Version\">5").unwrap();
    assert_eq!(outline.packages[0].parameters, []);
    assert_eq!(outline.packages[3].parameters[0].name, "BulkQuantity");
    assert_fails(describe("</paths>", ""), "not well-formed");
}

#[test]
fn a_package_is_described_with_its_ids_and_version() {
    let entry = "CopyProducts.dtsx\" SSIS:EntryPoint=\"";
    let sales = Sales::new()
        .edit("Sales.dtproj", &format!("{entry}1"), &format!("{entry}0"))
        .edit(
            COPY,
            "DTS:VersionBuild=\"1\"",
            "DTS:VersionBuild=\"9\" DTS:VersionComments=\"Tidied\"",
        );
    let project = sales.built("Sales.dtproj").unwrap();
    let packages = project.describe().unwrap().packages;
    let copy = &packages[0];
    assert_eq!(
        [copy.guid, copy.version_guid].map(|guid| guid.to_string()),
        [
            "9ec72c54-f7c9-5e08-8fc0-45bd63565727",
            "9f2975d8-41c4-5a4e-a394-922f92021152"
        ]
    );
    assert_eq!((copy.format_version, copy.version), (8, [1, 0, 9]));
    assert_eq!(
        [&copy.description, &copy.version_comments],
        ["Copies the product list.", "Tidied"]
    );
    assert_eq!([copy.entry_point, packages[1].entry_point], [false, true]);
}

#[test]
fn a_manifest_gives_the_same_project_wherever_its_copy_of_the_packages_is() {
    let open = |parts: &[&str]| {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let manifest = format!("<SSIS:Project>{}</SSIS:Project>", parts.concat());
        let package = fs::read_to_string(example().join(COPY)).unwrap();
        for (name, text) in [("@Project.manifest", manifest), (COPY, package)] {
            let options = zip::write::SimpleFileOptions::default();
            zip.start_file(name, options).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        Project::from_ispac(&zip.finish().unwrap().into_inner()).unwrap()
    };
    let name = "<Properties><Property Name='Name'>P</Property></Properties><ConnectionManagers />";
    let list = &format!("<Packages><Package Name='{COPY}' /></Packages>");
    let copy = "<SSIS:DeploymentInfo></SSIS:DeploymentInfo>";
    let (space, comment) = (" ".repeat(3930), format!("<!-- {copy} -->"));
    let expected = open(&[name, list]).describe().unwrap();
    assert_eq!(expected.packages.len(), 1);

    for parts in [
        &[name, list, copy][..],
        &[name, list, &space, copy],
        &[name, copy, list],
        &[name, &comment, list, copy],
    ] {
        assert_eq!(open(parts).describe().unwrap(), expected);
    }
    let broken = open(&[name, list, "<SSIS:DeploymentInfo>"]);
    assert_fails(broken.describe(), "@Project.manifest");
}
