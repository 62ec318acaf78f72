//! The Cache connection manager.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use expression::{DataType, Facets};
use host::lock;
use package::{ConnectionManager, Element, parse_flag};

use super::{Reference, ReferenceError, file};
use crate::dataflow::RunContext;
use crate::dataflow::error::{ConnectionFlaw, Fault, Refusal};
use crate::dataflow::site::Site;
use crate::flat_file::StagedFile;

/// What the Cache Transforms of a package's run have written, by the managers' names.
#[derive(Default)]
pub struct Caches {
    package: Shelf,
    project: Arc<Shelf>,
}

type Shelf = Mutex<HashMap<String, Filled>>;

struct Filled {
    /// The component's id.
    writer: String,
    path: Option<PathBuf>,
    rows: Arc<Reference>,
}

pub struct CacheConnection {
    slot: usize,
    name: String,
    is_in_project: bool,
    uses_file: bool,
    /// Whether it can be filled only once.
    retains_data: bool,
    pub columns: Vec<(String, DataType)>,
    /// The positions of the index's columns, from the left.
    pub keys: Vec<usize>,
}

impl Caches {
    /// A child package has the project's caches in common with its parent.
    pub fn for_child(&self) -> Self {
        Self {
            package: Shelf::default(),
            project: self.project.clone(),
        }
    }
}

impl CacheConnection {
    pub fn plan(site: &Site<'_>) -> Result<Self, Refusal> {
        let (slot, manager) = site.only_connection()?;
        Self::read(slot, manager).map_err(|flaw| Refusal::Connection {
            name: manager.name.clone(),
            flaw,
        })
    }

    fn read(slot: usize, manager: &ConnectionManager) -> Result<Self, ConnectionFlaw> {
        if manager.kind != "CACHE" {
            return Err(ConnectionFlaw::Kind(manager.kind.clone(), "CACHE"));
        }
        let (mut uses_file, mut retains_data) = (false, true);
        for (name, value) in manager.other.attributes.iter() {
            match (name, parse_flag(value)) {
                ("UseFile", Some(flag)) => uses_file = flag,
                ("RetainData", Some(flag)) => retains_data = flag,
                ("UseEncryption", Some(false)) | ("Description", _) => {}
                _ => return Err(ConnectionFlaw::Property(name.to_owned())),
            }
        }
        let lists = manager.other.children.iter();
        let lists = lists.filter(|list| list.name == "CacheColumns");
        let (mut columns, mut keys) = (Vec::new(), Vec::new());
        for element in lists.flat_map(|list| &list.children) {
            let name = element.attributes.get("ObjectName").unwrap_or_default();
            let unreadable = || ConnectionFlaw::CacheColumn(name.to_owned());
            let (data_type, is_key) = column(element).ok_or_else(unreadable)?;
            keys.extend(is_key.then_some(columns.len()));
            columns.push((name.to_owned(), data_type));
        }
        if keys.is_empty() {
            return Err(ConnectionFlaw::NoIndex);
        }
        Ok(Self {
            slot,
            name: manager.name.clone(),
            is_in_project: manager.ref_id.starts_with("Project."),
            uses_file,
            retains_data,
            columns,
            keys,
        })
    }

    /// What was last written to it in this run, or else what its file holds.
    pub fn load(&self, context: &dyn RunContext) -> Result<Arc<Reference>, Fault> {
        let path = self.path(context)?;
        let shelf = lock(self.shelf(context));
        let filled = shelf.get(&self.name).filter(|filled| filled.path == path);
        let rows = filled.map(|filled| filled.rows.clone());
        drop(shelf);
        match (rows, path) {
            (Some(rows), _) => Ok(rows),
            (None, Some(path)) => file::read(&path, &self.columns).map(Arc::new),
            (None, None) => Err(ReferenceError::Unfilled(self.name.clone()).into()),
        }
    }

    /// Fails if another component has filled it. One in a loop may fill it again.
    pub fn check_writer(&self, writer: &str, context: &dyn RunContext) -> Result<(), Fault> {
        match lock(self.shelf(context)).get(&self.name) {
            Some(filled) if self.retains_data && filled.writer != writer => {
                let (name, writer) = (self.name.clone(), filled.writer.clone());
                Err(ReferenceError::Filled { name, writer }.into())
            }
            _ => Ok(()),
        }
    }

    /// Gives its file, if it has one.
    pub fn store(
        &self,
        rows: Reference,
        writer: &str,
        context: &dyn RunContext,
    ) -> Result<Option<StagedFile>, Fault> {
        self.check_writer(writer, context)?;
        let path = self.path(context)?;
        let file = path.as_ref().map(|path| file::stage(path, &rows));
        let file = file.transpose()?;
        let filled = Filled {
            writer: writer.to_owned(),
            path,
            rows: Arc::new(rows),
        };
        lock(self.shelf(context)).insert(self.name.clone(), filled);
        Ok(file)
    }

    fn path(&self, context: &dyn RunContext) -> Result<Option<PathBuf>, Fault> {
        let path = self.uses_file.then(|| {
            let manager = context.connection(self.slot)?;
            context.local_path(&manager.connection_string)
        });
        path.transpose().map_err(Fault::Context)
    }

    fn shelf<'a>(&self, context: &'a dyn RunContext) -> &'a Shelf {
        match self.is_in_project {
            true => &context.caches().project,
            false => &context.caches().package,
        }
    }
}

/// Its type, and whether it is part of the index.
fn column(element: &Element) -> Option<(DataType, bool)> {
    let number = |name| element.attributes.get(name).unwrap_or("0").parse().ok();
    let facets = Facets {
        length: number("Length")?,
        precision: number("Precision")?,
        scale: number("Scale")?,
        code_page: number("CodePage")?,
    };
    let data_type = DataType::from_code(number("DataType")?, facets).ok()?;
    Some((data_type, number("IndexPosition")? > 0))
}
