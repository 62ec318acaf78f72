//! The File System task.

mod operations;

use std::io;
use std::path::PathBuf;

use model::MessageType;
use package::Executable;

use super::Work;
use super::properties::{Current, Managers, Properties, Property};
use super::simple::{self, Action};
use crate::dataflow::RunContext;
use crate::paths::SEPARATORS;
use crate::plan::Site;

const OPERATION: Property = Property::new("Operation", "CopyFile").saved_as("TaskOperationType");
/// For CreateDirectory the designer calls it UseDirectoryIfExists.
const OVERWRITE: Property =
    Property::new("OverwriteDestinationFile", "False").saved_as("TaskOverwriteDestFile");
const ATTRIBUTES: Property = Property::new("Attributes", "Normal").saved_as("TaskFileAttributes");
const SOURCE: Side = Side {
    reference: Property::new("Source", "").saved_as("TaskSourcePath"),
    is_variable: Property::new("IsSourcePathVariable", "False").saved_as("TaskIsSourceVariable"),
};
const DESTINATION: Side = Side {
    reference: Property::new("Destination", "").saved_as("TaskDestinationPath"),
    is_variable: Property::new("IsDestinationPathVariable", "False")
        .saved_as("TaskIsDestinationVariable"),
};

const PROPERTIES: &[Property] = &[
    OPERATION,
    OVERWRITE,
    ATTRIBUTES,
    SOURCE.reference,
    SOURCE.is_variable,
    DESTINATION.reference,
    DESTINATION.is_variable,
    Property::new("OperationName", "").saved_as("TaskOperationName"),
];

const OPERATIONS: &[(&str, u8, Operation)] = &[
    ("CopyFile", 0, Operation::CopyFile),
    ("MoveFile", 1, Operation::MoveFile),
    ("DeleteFile", 2, Operation::DeleteFile),
    ("RenameFile", 3, Operation::RenameFile),
    ("SetAttributes", 4, Operation::SetAttributes),
    ("CreateDirectory", 5, Operation::CreateDirectory),
    ("CopyDirectory", 6, Operation::CopyDirectory),
    ("MoveDirectory", 7, Operation::MoveDirectory),
    ("DeleteDirectory", 8, Operation::DeleteDirectory),
    (
        "DeleteDirectoryContent",
        9,
        Operation::DeleteDirectoryContent,
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operation {
    CopyFile,
    MoveFile,
    DeleteFile,
    RenameFile,
    SetAttributes,
    CreateDirectory,
    CopyDirectory,
    MoveDirectory,
    DeleteDirectory,
    DeleteDirectoryContent,
}

/// The two properties that say where a path is found.
struct Side {
    reference: Property,
    is_variable: Property,
}

struct Place {
    path: PathBuf,
    written: String,
    /// Whether its path's end or its connection manager says so.
    is_folder: bool,
}

struct FileSystem {
    sources: Managers,
    destinations: Managers,
}

pub fn plan(executable: &Executable, site: &mut Site<'_>) -> Option<Box<dyn Work>> {
    let properties = Properties::read(PROPERTIES, &[], executable.data.as_ref(), site);
    let operation = site.accept(OPERATION.choice(properties.get(OPERATION), OPERATIONS))?;
    let may_need_destination = operation.has_destination()
        || (OPERATION.may_change(executable, site)
            && !properties.get(DESTINATION.reference).is_empty());
    let task = FileSystem {
        sources: SOURCE.plan(&properties, executable, site),
        destinations: match may_need_destination {
            true => DESTINATION.plan(&properties, executable, site),
            false => Managers::default(),
        },
    };
    simple::work(properties, task)
}

impl Operation {
    fn has_destination(self) -> bool {
        use Operation::*;
        matches!(
            self,
            CopyFile | MoveFile | RenameFile | CopyDirectory | MoveDirectory
        )
    }
}

impl Side {
    fn plan(&self, properties: &Properties, owner: &Executable, site: &mut Site<'_>) -> Managers {
        let is_variable = self.is_variable.flag(properties.get(self.is_variable));
        let may_switch = self.is_variable.may_change(owner, site);
        if site.accept(is_variable) == Some(true) && !may_switch {
            properties.check_variable(self.reference, false, owner, site);
            return Managers::default();
        }
        let may_change = may_switch || self.reference.may_change(owner, site);
        properties.managers(self.reference, &["FILE", "FLATFILE"], may_change, site)
    }

    fn find(&self, properties: Current<'_>, managers: &Managers) -> Result<Place, String> {
        let frame = properties.frame;
        let (written, is_folder) = if properties.flag(self.is_variable)? {
            let name = properties.text(self.reference)?;
            let written = frame.text_of(&name)?;
            if written.trim().is_empty() {
                return Err(format!("{name} should hold a path, and is empty"));
            }
            (written, false)
        } else {
            let manager = frame.connection(properties.manager(self.reference, managers)?)?;
            let usage = manager.other.attributes.get("FileUsageType");
            let is_folder = matches!(usage, Some("2" | "3"));
            (manager.connection_string, is_folder)
        };
        let path = frame.local_path(&written)?;
        if path.to_string_lossy().contains(['*', '?']) && !written.starts_with(r"\\?\") {
            return Err(format!(
                "\"{}\" has a wildcard, which the task does not take; put it in a Foreach Loop",
                path.display()
            ));
        }
        Ok(Place {
            path,
            is_folder: is_folder || written.trim().ends_with(SEPARATORS),
            written,
        })
    }
}

impl Action for FileSystem {
    fn perform(&self, properties: Current<'_>) -> Result<(), String> {
        let operation = properties.choice(OPERATION, OPERATIONS)?;
        let overwrite = properties.flag(OVERWRITE)?;
        let from = SOURCE.find(properties, &self.sources)?.path;
        let mut subject = format!("{operation:?} of \"{}\"", from.display());
        let mut to = PathBuf::new();
        if operation.has_destination() {
            let place = DESTINATION.find(properties, &self.destinations)?;
            to = destination(operation, &from, place)?;
            subject += &format!(" to \"{}\"", to.display());
        }
        if matches!(
            operation,
            Operation::CopyDirectory | Operation::MoveDirectory
        ) {
            (properties.frame.spares_of_loops()).for_each(|spares| spares.clear());
        }
        let outcome = match operation {
            Operation::CopyFile => operations::copy_file(&from, &to, overwrite),
            Operation::MoveFile | Operation::RenameFile => {
                operations::move_file(&from, &to, overwrite)
            }
            Operation::DeleteFile => operations::delete_file(&from),
            Operation::SetAttributes => set_attributes(properties, &from)?,
            Operation::CreateDirectory => operations::create_folder(&from, overwrite),
            Operation::CopyDirectory => operations::copy_folder(&from, &to, overwrite),
            Operation::MoveDirectory => operations::move_folder(&from, &to, overwrite),
            Operation::DeleteDirectory => operations::delete_folder(&from),
            Operation::DeleteDirectoryContent => operations::empty_folder(&from),
        };
        outcome.map_err(|error| format!("{subject} failed: {error}"))
    }
}

/// A file is moved into a folder, renamed to a path, and copied to either.
fn destination(operation: Operation, from: &std::path::Path, to: Place) -> Result<PathBuf, String> {
    let into_folder = match operation {
        Operation::MoveFile => true,
        Operation::CopyFile => to.is_folder || to.path.is_dir(),
        _ => false,
    };
    if into_folder {
        let name = from.file_name().unwrap_or_default().to_string_lossy();
        return crate::paths::find(&to.path, &[&name]).map_err(|error| error.to_string());
    }
    // A new letter case for its own name finds the file itself.
    let name = to.written.trim().rsplit(SEPARATORS).next();
    Ok(match name {
        Some(name) if operation == Operation::RenameFile && to.path == from => {
            from.with_file_name(name)
        }
        _ => to.path,
    })
}

/// The file has them as `Hidden, ReadOnly`, and an expression gives their sum.
fn set_attributes(
    properties: Current<'_>,
    path: &std::path::Path,
) -> Result<io::Result<()>, String> {
    let names = [
        ("Normal", 0, 0),
        ("Archive", 1, 1),
        ("Hidden", 2, 2),
        ("ReadOnly", 4, 4),
        ("System", 8, 8),
    ];
    let text = properties.text(ATTRIBUTES)?;
    let mut words = text.split([',', ' ']).filter(|word| !word.is_empty());
    let sum = words.try_fold(0_u8, |sum, word| match word.parse::<u8>() {
        Ok(number @ ..16) => Ok(sum | number),
        _ => ATTRIBUTES.choice(word, &names).map(|bit| sum | bit),
    })?;
    let [archive, hidden, read_only, system] = [1, 2, 4, 8].map(|bit| sum & bit != 0);
    if cfg!(not(windows)) && (archive || hidden || system) {
        let text =
            "files here have no Archive, Hidden or System attribute, so only ReadOnly is set";
        properties.frame.tell(MessageType::Warning, text);
    }
    let attributes = [('A', archive), ('H', hidden), ('S', system)];
    Ok(operations::set_attributes(path, read_only, attributes))
}
