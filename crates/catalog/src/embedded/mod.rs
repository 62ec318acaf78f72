//! The catalog in one SQLite file, for those who have no SSISDB.
//!
//! Each submodule holds the reads and the writes of its tables. This file lends them connections
//! to read, and `writer` the one to write.

mod by_name;
mod declared;
mod edits;
mod environments;
mod events;
mod executions;
mod folders;
mod history;
mod launch;
mod listings;
mod log;
mod parameters;
mod projects;
mod properties;
mod purge;
mod references;
mod reports;
mod rewind;
mod statistics;
mod task;
mod tasks;
mod values;
mod workers;
mod writer;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use jiff::Timestamp;
use model::admin::ObjectPath;
use model::api::{
    Execution, ExecutionDetail, ExecutionFilter, LogPage, MasterState, Project, Worker,
};
use model::{AgentId, ExecutionId, VersionId};
use rusqlite::{Connection, params};
use trust::Sealer;

use crate::memo::Memo;
use crate::sqlite::{self, Statements};
use crate::{Catalog, CatalogWriter, Error, Idempotency, Repeat};
use writer::Writer;

const MIGRATIONS: &[&str] = &[include_str!("schema_1.sql")];

/// More readers may be open at a busy moment, but are closed after use.
const IDLE_READERS: usize = 8;

type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;
/// By the names of the folder and the project, in lower case.
type CurrentProjects = Arc<Memo<[String; 2], Arc<Project>>>;

pub struct EmbeddedCatalog {
    path: PathBuf,
    epoch: u32,
    sealer: Arc<Sealer>,
    readers: Mutex<Vec<Connection>>,
    projects: projects::Cache,
    current_projects: CurrentProjects,
    log_clock: Clock,
}

impl EmbeddedCatalog {
    /// Opens `catalog.db` and `catalog.key` in the folder, or creates them.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join("catalog.db");
        let connection = sqlite::open_and_migrate(&path, MIGRATIONS)?;
        let (epoch, sealer) = identity(&connection, &folder.join("catalog.key"))?;
        Ok(Self {
            path,
            epoch,
            sealer: Arc::new(sealer),
            readers: Mutex::new(vec![connection]),
            projects: projects::Cache::default(),
            current_projects: Arc::default(),
            log_clock: Arc::new(Timestamp::now),
        })
    }

    /// For a copy that nobody has open. Ends what is unfinished, so that nothing runs again, and changes
    /// the epoch, so that no worker's report is taken for one of its attempts. Returns the executions
    /// that this or an earlier call has ended.
    pub fn rewind(folder: &Path, is_for_use: bool) -> Result<Vec<ExecutionId>, Error> {
        Self::open(folder)?.lend(|connection| {
            connection.run("BEGIN IMMEDIATE", [])?;
            let ended = rewind::rewind(connection)?;
            if is_for_use {
                rewind::put_to_use(connection)?;
            }
            connection.run("COMMIT", []).map(|_| ended)
        })
    }

    /// For T-SQL, which reads the tables by a connection of its own.
    pub fn file(&self) -> &Path {
        &self.path
    }

    /// Replaces the clock by which a log becomes overdue, which is the only time that the catalog
    /// acts on.
    pub fn with_log_clock(self, clock: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self {
            log_clock: Arc::new(clock),
            ..self
        }
    }

    /// Everything that `query` reads comes from one moment.
    fn read<T>(&self, query: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        self.lend(|connection| {
            connection.run("BEGIN", [])?;
            let answer = query(connection)?;
            connection.run("COMMIT", [])?;
            Ok(answer)
        })
    }

    fn lend<T>(&self, borrower: impl FnOnce(&Connection) -> Result<T, Error>) -> Result<T, Error> {
        let readers = || host::lock(&self.readers);
        let idle = readers().pop();
        let connection = idle.map_or_else(|| sqlite::open(&self.path), Ok)?;
        let answer = borrower(&connection)?;
        let mut readers = readers();
        if readers.len() < IDLE_READERS {
            readers.push(connection);
        }
        Ok(answer)
    }
}

fn identity(connection: &Connection, key_file: &Path) -> Result<(u32, Sealer), Error> {
    let stored = connection.optional(
        "SELECT epoch, sealed_proof FROM catalog_identity",
        [],
        |row| Ok((row.get(0)?, row.get::<_, Vec<u8>>(1)?)),
    )?;
    if let Some((epoch, proof)) = stored {
        let sealer = Sealer::open(key_file)?;
        sealer.unseal(&proof)?;
        return Ok((epoch, sealer));
    }
    let sealer = Sealer::open_or_create(key_file)?;
    let epoch = u32::from_le_bytes(trust::random());
    connection.run(
        "INSERT INTO catalog_identity VALUES (?, ?)",
        params![epoch, sealer.seal(&[])],
    )?;
    Ok((epoch, sealer))
}

impl Catalog for EmbeddedCatalog {
    fn projects(&self) -> Result<Vec<Arc<Project>>, Error> {
        self.read(|connection| self.projects.all(connection))
    }

    fn project(&self, path: &ObjectPath) -> Result<Option<Arc<Project>>, Error> {
        let key = [path.folder.to_lowercase(), path.name.to_lowercase()];
        let read = || self.read(|connection| self.projects.current(connection, path));
        self.current_projects.get(key, read)
    }

    fn project_content(&self, version: VersionId) -> Result<Option<Vec<u8>>, Error> {
        self.read(|connection| projects::content(connection, &self.sealer, version))
    }

    fn executions(&self, filter: &ExecutionFilter, limit: u32) -> Result<Vec<Execution>, Error> {
        self.read(|connection| executions::list(connection, filter, limit))
    }

    fn execution(&self, execution: ExecutionId) -> Result<Option<ExecutionDetail>, Error> {
        self.read(|connection| executions::detail(connection, execution))
    }

    fn repeat_of(&self, idempotency: &Idempotency) -> Result<Option<Repeat>, Error> {
        self.read(|connection| executions::repeat_of(connection, &self.sealer, idempotency))
    }

    fn log(
        &self,
        execution: ExecutionId,
        after: i64,
        limit: u32,
    ) -> Result<Option<LogPage>, Error> {
        self.read(|connection| log::page(connection, execution, after, limit))
    }

    fn workers(&self) -> Result<Vec<Worker>, Error> {
        self.read(workers::list)
    }

    fn worker(&self, agent: AgentId) -> Result<Option<Worker>, Error> {
        self.lend(|connection| workers::find(connection, agent))
    }

    fn master_state(&self) -> Result<MasterState, Error> {
        self.read(|connection| {
            let properties =
                connection.all("SELECT name, value FROM master_properties", [], |row| {
                    Ok((row.get(0)?, row.get(1)?))
                })?;
            Ok(MasterState {
                is_embedded: true,
                properties: properties.into_iter().collect(),
                unfinished_tasks: tasks::count(connection, false)?,
                completed_tasks: Some(tasks::count(connection, true)?),
            })
        })
    }

    fn checkpoint(&self) -> Result<bool, Error> {
        self.lend(sqlite::checkpoint)
    }

    fn writer(&self) -> Result<Box<dyn CatalogWriter>, Error> {
        let mut connection = sqlite::open(&self.path)?;
        Ok(Box::new(Writer {
            backlog: sqlite::tune_for_writing(&mut connection)?,
            connection,
            current_projects: Arc::clone(&self.current_projects),
            has_edited: false,
            epoch: self.epoch,
            sealer: Arc::clone(&self.sealer),
            log_clock: Arc::clone(&self.log_clock),
        }))
    }
}
