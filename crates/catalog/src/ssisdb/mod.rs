//! Microsoft's SSISDB as the catalog. It needs the role `ssis_admin`, and creates no object there.
//!
//! Reads and callers' requests use a small pool. All else goes through the `writer`'s one session.

mod batch;
mod contract;
mod edits;
mod examine;
mod executions;
mod fence;
mod journal;
mod keys;
mod launch;
mod ledger;
mod listings;
mod log;
mod projects;
mod pulse;
mod queue;
mod reports;
mod row;
mod session;
mod standby;
mod unsettled;
mod work;
mod workers;
mod writer;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use host::lock;
use model::admin::{Edit, ObjectPath};
use model::api::{
    Execution, ExecutionDetail, ExecutionFilter, LogPage, MasterState, Project, Worker,
};
use model::{ExecutionId, Moment, Status, VersionId, with_causes};
use mssql::{Pool, Target, Until};

use crate::{
    Catalog, CatalogWriter, Deployed, Deployment, Error, Idempotency, NewExecution, Rejection,
    Repeat, Requests, Start, Task,
};
use batch::Batch;
pub use examine::examine;
use fence::Token;
use keys::Keys;
use session::Session;
use standby::Standby;
use unsettled::Unsettled;
pub use workers::PSEUDO_WORKER;
use writer::Writer;

const POOL_SIZE: usize = 4;
/// Past this a request's connection is taken for dead.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
/// For a deployment or a cleanup.
const LONG_REQUEST_TIMEOUT: Duration = Duration::from_mins(30);
const SQL_LOGIN_REFUSED: u32 = 27123;

#[derive(Clone)]
pub struct Ssisdb(Arc<Shared>);

struct Shared {
    pool: Pool,
    epoch: u32,
    /// Absent when it is opened only to be read.
    keys: Option<Mutex<Keys>>,
    /// Between this master's tries to become the active one.
    standby: Mutex<Option<Standby>>,
    /// That of this master's latest tenure.
    last_token: Mutex<Option<Token>>,
    /// When it last asked, and then heard, that this was in force.
    confirmed: Mutex<Moment>,
    /// What the pseudo-worker's row should hold. They would be deleted with it.
    own_properties: Mutex<BTreeMap<String, String>>,
    unsettled: Unsettled,
    cleanup: Mutex<Option<JoinHandle<()>>>,
}

/// The server that settings name, if they name one. A connection string comes first.
pub fn target(
    connection_string: Option<&str>,
    server_name: Option<&str>,
    timeout: Duration,
) -> Result<Option<Target>, Error> {
    let mut target = match (connection_string, server_name) {
        (Some(text), _) => Target::parse(text)?,
        (None, Some(name)) => Target::for_server(name, "SSISDB", timeout)?,
        (None, None) => return Ok(None),
    };
    target.database.get_or_insert_with(|| "SSISDB".to_owned());
    target
        .application
        .get_or_insert_with(|| "scaleout".to_owned());
    Ok(Some(target))
}

impl Ssisdb {
    /// For a master, which keeps its idempotency keys in `folder`. Masters that stand in for one
    /// another must have the same `epoch`. It connects when it is first used.
    pub fn attach(target: Target, folder: &Path, epoch: u32) -> Result<Self, Error> {
        Ok(Self::new(target, epoch, Some(Keys::open(folder)?)))
    }

    /// Refuses a login that would see only part of the catalog.
    pub fn open_to_read(target: Target) -> Result<Self, Error> {
        let catalog = Self::new(target, 0, None);
        let is_admin = catalog.read(contract::is_admin)?;
        is_admin.then_some(catalog).ok_or(Error::NotAdmin)
    }

    fn new(target: Target, epoch: u32, keys: Option<Keys>) -> Self {
        Self(Arc::new(Shared {
            pool: Pool::new(target, POOL_SIZE),
            epoch,
            keys: keys.map(Mutex::new),
            standby: Mutex::default(),
            last_token: Mutex::default(),
            confirmed: Mutex::default(),
            own_properties: Mutex::default(),
            unsettled: Unsettled::default(),
            cleanup: Mutex::default(),
        }))
    }

    fn epoch(&self) -> u32 {
        self.0.epoch
    }

    /// A pooled connection may have died while it was idle, and a read is safe to repeat.
    fn read<T>(&self, query: impl Fn(&mut Session) -> Result<T, Error>) -> Result<T, Error> {
        match self.lend(REQUEST_TIMEOUT, &query) {
            Err(Error::Sql(mssql::Error::Lost(_))) => self.lend(REQUEST_TIMEOUT, &query),
            outcome => outcome,
        }
    }

    /// What SSISDB refuses is the caller's to hear, and no failure of the catalog.
    fn request<T>(&self, work: impl FnOnce(&mut Session) -> Result<T, Error>) -> Result<T, Error> {
        self.read(|session| session.command("SELECT 1 AS alive"))?;
        self.lend(LONG_REQUEST_TIMEOUT, work).map_err(refusal)
    }

    fn lend<T>(
        &self,
        timeout: Duration,
        work: impl FnOnce(&mut Session) -> Result<T, Error>,
    ) -> Result<T, Error> {
        // Callers read by key on a runtime's own threads, which costs nothing with SQLite.
        tokio::task::block_in_place(|| {
            let connection = &mut self.0.pool.get(&Until::after(REQUEST_TIMEOUT))?;
            work(&mut Session {
                timeout,
                ..Session::new(connection)
            })
        })
    }

    fn recall_properties(&self, session: &mut Session) -> Result<(), Error> {
        let stored = workers::own_properties(session)?;
        if !stored.is_empty() {
            *lock(&self.0.own_properties) = stored;
        }
        Ok(())
    }

    /// It may take minutes, so it has a thread and a connection apart from the writer's.
    fn begin_cleanup(&self) {
        let mut cleanup = lock(&self.0.cleanup);
        if cleanup.as_ref().is_none_or(JoinHandle::is_finished) {
            let catalog = self.clone();
            *cleanup = Some(thread::spawn(move || {
                let call = Batch::calling(contract::SWEEP_COMPLETED, []);
                if let Err(error) = catalog.request(|session| session.run(call)) {
                    tracing::error!("cannot clean up completed jobs: {}", with_causes(&error));
                }
            }));
        }
    }
}

fn refusal(error: Error) -> Error {
    match &error {
        Error::Sql(cause) if cause.number() == Some(SQL_LOGIN_REFUSED) => {
            Rejection::SqlLogin.into()
        }
        Error::Sql(cause) if !cause.ends_connection() => {
            Rejection::Ssisdb(format!("SSISDB refuses this: {cause}")).into()
        }
        _ => error,
    }
}

impl Catalog for Ssisdb {
    fn projects(&self) -> Result<Vec<Arc<Project>>, Error> {
        self.read(|session| projects::read(session, projects::Which::All))
    }

    fn project(&self, path: &ObjectPath) -> Result<Option<Arc<Project>>, Error> {
        Ok(self
            .read(|session| projects::read(session, projects::Which::Path(path)))?
            .pop())
    }

    fn project_content(&self, version: VersionId) -> Result<Option<Vec<u8>>, Error> {
        self.read(|session| work::content(session, version))
    }

    fn executions(&self, filter: &ExecutionFilter, limit: u32) -> Result<Vec<Execution>, Error> {
        self.read(|session| executions::list(session, executions::Kind::Execution, filter, limit))
    }

    fn execution(&self, execution: ExecutionId) -> Result<Option<ExecutionDetail>, Error> {
        self.read(|session| executions::detail(session, execution))
    }

    fn repeat_of(&self, idempotency: &Idempotency) -> Result<Option<Repeat>, Error> {
        self.read(|session| match &self.0.keys {
            Some(keys) => launch::repeat_of(session, &lock(keys), idempotency),
            None => Ok(None),
        })
    }

    fn log(
        &self,
        execution: ExecutionId,
        after: i64,
        limit: u32,
    ) -> Result<Option<LogPage>, Error> {
        self.read(|session| executions::log(session, execution, after, limit))
    }

    fn workers(&self) -> Result<Vec<Worker>, Error> {
        let all = self
            .read(workers::list)?
            .into_iter()
            .map(|(worker, _)| worker);
        Ok(all.filter(|worker| worker.id != PSEUDO_WORKER).collect())
    }

    fn master_state(&self) -> Result<MasterState, Error> {
        self.read(|session| {
            let mut properties = workers::own_properties(session)?;
            let listed = listings::properties(session, "master_properties")?;
            properties.extend(listed.into_iter().map(|own| (own.name, own.value)));
            let statuses = [Status::Pending, Status::Running, Status::Stopping];
            let unfinished = self.0.unsettled.with(session, &statuses)?;
            Ok(MasterState {
                is_embedded: false,
                properties,
                unfinished_tasks: unfinished.len() as u64,
                completed_tasks: None,
            })
        })
    }

    fn checkpoint(&self) -> Result<bool, Error> {
        Ok(true)
    }

    fn requests(&self) -> Option<Box<dyn Requests>> {
        Some(Box::new(self.clone()))
    }

    fn is_in_doubt(&self) -> bool {
        host::now().since(*lock(&self.0.confirmed)) > pulse::DOUBT
    }

    fn writer(&self) -> Result<Box<dyn CatalogWriter>, Error> {
        let waiting = lock(&self.0.standby).take();
        let mut standby = waiting.map_or_else(|| Standby::connect(self), Ok)?;
        match standby.claim(self) {
            Ok(pulse) => Ok(Box::new(Writer::new(self.clone(), standby, pulse)?)),
            // A third master was quicker.
            Err(Error::Deposed) => Err(Error::Standby),
            Err(error) => {
                *lock(&self.0.standby) = standby.connection.is_open().then_some(standby);
                Err(error)
            }
        }
    }
}

impl Requests for Ssisdb {
    fn deploy(&mut self, deployment: &Deployment) -> Result<Deployed, Error> {
        self.request(|session| projects::deploy(session, deployment))
    }

    /// SSISDB records the master's login as the caller.
    fn edit(&mut self, _caller: &str, edit: &Edit) -> Result<i64, Error> {
        self.request(|session| session.transaction(|session| edits::apply(session, edit)))
    }

    fn create(&mut self, new: &NewExecution) -> Result<ExecutionId, Error> {
        self.request(|session| session.transaction(|session| launch::create(session, new)))
    }

    fn start(&mut self, execution: ExecutionId, retries: u32) -> Result<Option<Task>, Error> {
        self.request(|session| launch::start(session, execution, retries))
            .map(|()| None)
    }

    fn create_and_start(&mut self, new: &NewExecution, retries: u32) -> Result<Start, Error> {
        self.request(|session| {
            // Held to the commit, so that a repeat waits for the request that it repeats.
            let keys = self
                .0
                .keys
                .as_ref()
                .filter(|_| new.idempotency.is_some())
                .map(lock);
            launch::create_and_start(session, keys.as_deref(), new, retries)
        })
    }
}
