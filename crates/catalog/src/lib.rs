//! Where projects, executions and their logs are stored.
//!
//! [`Catalog`] reads, from any thread. [`CatalogWriter`] writes, from one. Both block, because the
//! master gives its writer a thread of its own, so that one commit can serve every waiting request.
//!
//! The traits follow SSISDB's split between an execution, which is history, and its task, which is
//! a queue record. Where tasks come from others too, the writer has a [`SharedQueue`].

mod copy;
mod credentials;
mod embedded;
mod error;
pub mod jobs;
mod listings;
mod memo;
mod queue;
mod reference;
mod rejection;
mod reports;
mod runtime_store;
mod sequence;
mod shared;
mod sqlite;
pub mod ssisdb;
mod statistic;

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use model::admin::{Edit, ObjectPath};
use model::api::{
    Execution, ExecutionDetail, ExecutionFilter, LogPage, MasterState, Project, ProjectOutline,
    Worker,
};
use model::executor::PropertyOverride;
use model::wire::LogRecord;
use model::{AgentId, ExecutionId, ParameterScope, VersionId};

pub use copy::copy_database;
pub use credentials::{Credentials, Standing};
pub use embedded::EmbeddedCatalog;
pub use error::Error;
pub use listings::Listings;
pub use queue::{Change, Holder, KnownWorker, PackageKey, Placement, Task};
use reference::find_reference;
pub use rejection::Rejection;
pub use reports::Reports;
pub use runtime_store::RuntimeStore;
pub use sequence::{Arrival, arrival};
use sequence::{late_report, undelivered};
pub use shared::{News, SharedQueue};

/// The master property that holds what [`Edit::SetMasterAddress`] set.
pub const GIVEN_MASTER_ADDRESS: &str = "GIVEN_MASTER_ADDRESS";

/// Names of folders and projects are compared without regard to letter case.
pub trait Catalog: Listings + Reports + Send + Sync {
    /// The current version of every project.
    fn projects(&self) -> Result<Vec<Arc<Project>>, Error>;

    fn project(&self, path: &ObjectPath) -> Result<Option<Arc<Project>>, Error>;

    /// The version's `.ispac`.
    fn project_content(&self, version: VersionId) -> Result<Option<Vec<u8>>, Error>;

    /// Newest first.
    fn executions(&self, filter: &ExecutionFilter, limit: u32) -> Result<Vec<Execution>, Error>;

    /// Or a validation.
    fn execution(&self, execution: ExecutionId) -> Result<Option<ExecutionDetail>, Error>;

    /// The execution that an earlier request made, whoever sent it: a caller's token may have changed.
    fn repeat_of(&self, idempotency: &Idempotency) -> Result<Option<Repeat>, Error>;

    fn log(&self, execution: ExecutionId, after: i64, limit: u32)
    -> Result<Option<LogPage>, Error>;

    /// As last stored. Only the master knows whether they are online and what they run.
    fn workers(&self) -> Result<Vec<Worker>, Error>;

    fn worker(&self, agent: AgentId) -> Result<Option<Worker>, Error> {
        Ok(self.workers()?.into_iter().find(|own| own.id == agent))
    }

    fn master_state(&self) -> Result<MasterState, Error>;

    /// Moves what has been committed to its final place, without holding up the writer. False if a
    /// reader has kept much of it back.
    fn checkpoint(&self) -> Result<bool, Error>;

    /// For a catalog that can take requests beside its writer, so that a slow one delays no status.
    fn requests(&self) -> Option<Box<dyn Requests>> {
        None
    }

    /// Whether another master may have taken over without the writer's knowing yet.
    fn is_in_doubt(&self) -> bool {
        false
    }

    fn writer(&self) -> Result<Box<dyn CatalogWriter>, Error>;
}

/// What the master's own callers change. Each is done whole or not at all.
pub trait Requests: Send {
    /// Adds a version and makes it current. Creates the project if need be.
    fn deploy(&mut self, deployment: &Deployment) -> Result<Deployed, Error>;

    /// Returns the id of what it made or changed, or zero where that has no number.
    fn edit(&mut self, caller: &str, edit: &Edit) -> Result<i64, Error>;

    /// Fixes the execution's version and values, and leaves it unstarted.
    fn create(&mut self, new: &NewExecution) -> Result<ExecutionId, Error>;

    /// Queues the task of an execution that has been created. A [`SharedQueue`] gives it later.
    fn start(&mut self, execution: ExecutionId, retries: u32) -> Result<Option<Task>, Error>;

    fn create_and_start(&mut self, new: &NewExecution, retries: u32) -> Result<Start, Error>;
}

/// No write can be relied on until [`commit`](Self::commit) returns. After any error but a
/// [`Rejection`], drop the writer: each execution then has all of its changes or none.
pub trait CatalogWriter: Send {
    fn commit(&mut self) -> Result<(), Error>;

    fn requests(&mut self) -> &mut dyn Requests;

    /// SSISDB has none: a SQL Server Agent job does that work.
    fn retention(&mut self) -> Option<&mut dyn Retention> {
        None
    }

    /// How many bytes have been committed and not yet moved to their final place. A commit moves them
    /// when there are too many, and its callers wait for that.
    fn backlog(&self) -> usize {
        0
    }

    /// Moves them now. Call it between transactions.
    fn clear_backlog(&mut self) -> Result<(), Error> {
        Ok(())
    }

    fn shared(&mut self) -> Option<&mut dyn SharedQueue> {
        None
    }

    /// Part of every attempt's id.
    fn epoch(&mut self) -> Result<u32, Error>;

    fn known_workers(&mut self) -> Result<Vec<KnownWorker>, Error>;

    /// The tasks that a new dispatcher takes charge of.
    fn unfinished(&mut self) -> Result<Vec<Task>, Error>;

    /// Stops an execution that the dispatcher does not have.
    fn stop_elsewhere(&mut self, execution: ExecutionId, caller: &str) -> Result<(), Error>;

    fn apply(&mut self, change: &Change) -> Result<(), Error>;

    /// Records that were stored before, or whose attempt was never given to `agent`, add nothing.
    fn append_log(&mut self, agent: AgentId, records: &[LogRecord]) -> Result<(), Error>;

    /// Ends what the dispatcher cannot know of: leases that are not its own, and logs that no worker
    /// can finish any more. Returns whose logs those were.
    fn deal_with_expired(&mut self) -> Result<Vec<ExecutionId>, Error>;

    /// Removes up to `limit` queue records of finished executions, and says how many.
    fn remove_completed_tasks(&mut self, limit: usize) -> Result<usize, Error>;

    fn set_master_property(&mut self, name: &str, value: &str) -> Result<(), Error>;
}

pub trait Retention {
    /// Notes a reading of the clock, and says by how much it may be ahead.
    fn doubted_time(&mut self, now: Timestamp) -> Result<Duration, Error>;

    /// Deletes some of what the retention properties no longer keep: one small piece, and then more
    /// until `budget` is spent.
    fn purge(&mut self, now: Timestamp, budget: Duration) -> Result<Purged, Error>;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Purged {
    pub operations: usize,
    pub versions: usize,
    pub is_done: bool,
}

impl Purged {
    pub fn add(&mut self, next: Self) {
        self.operations += next.operations;
        self.versions += next.versions;
        self.is_done = next.is_done;
    }
}

pub struct Deployment {
    pub folder: String,
    /// Otherwise a missing folder is an error, as in SSIS.
    pub creates_folder: bool,
    pub project: String,
    pub outline: ProjectOutline,
    pub ispac: Vec<u8>,
    pub caller: String,
}

pub struct Deployed {
    pub project: Arc<Project>,
    pub operation: i64,
}

pub struct NewExecution {
    pub purpose: Purpose,
    pub version: VersionId,
    /// As the project spells it. Empty to validate every package.
    pub package: String,
    pub values: Vec<GivenValue>,
    pub overrides: Vec<PropertyOverride>,
    /// A reference's id, `Environment` or `Folder/Environment`.
    pub environment: Option<String>,
    /// In order. `None` means any worker.
    pub chosen_workers: Option<Vec<AgentId>>,
    /// SSIS's `@runinscaleout` and `@use32bitruntime`, which only T-SQL's views show.
    pub in_scale_out: bool,
    pub use_32_bit: bool,
    pub caller: String,
    pub idempotency: Option<Idempotency>,
}

impl NewExecution {
    /// On any worker, with only the server's values.
    pub fn new(purpose: Purpose, version: VersionId, package: &str, caller: &str) -> Self {
        Self {
            purpose,
            version,
            package: package.to_owned(),
            values: Vec::new(),
            overrides: Vec::new(),
            environment: None,
            chosen_workers: None,
            in_scale_out: false,
            use_32_bit: false,
            caller: caller.to_owned(),
            idempotency: None,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Run,
    /// Takes that execution's values, overrides and workers, whatever has changed since.
    Rerun(ExecutionId),
    Validate,
}

/// For a parameter by its exact name.
#[derive(Clone)]
pub struct GivenValue {
    pub scope: ParameterScope,
    pub name: String,
    pub text: String,
}

#[derive(Clone)]
pub struct Idempotency {
    pub key: String,
    /// The request in a canonical form. It may hold secrets, so only a keyed digest is stored.
    pub request: Vec<u8>,
}

#[derive(Debug)]
pub enum Start {
    Queued(Box<Task>),
    /// A [`SharedQueue`] gives its task later.
    LeftInQueue(ExecutionId),
    Repeated(Repeat),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Repeat {
    pub execution: ExecutionId,
    /// False when the key was used before for something else.
    pub same_request: bool,
}
