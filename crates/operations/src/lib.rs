//! What a caller may ask for. Each operation is written once, with its permission check, so that
//! every front is a thin translation.

mod alerts;
mod audit;
mod caller;
mod edits;
mod error;
mod executions;
mod jobs;
mod launch;
mod listings;
mod maintenance;
mod names;
mod parameters;
mod projects;
mod reports;
mod runtimes;
mod sessions;
mod tokens;
mod watchers;
mod workers;

use std::sync::Arc;

use catalog::{Catalog, Credentials, Deployed, Deployment, NewExecution, Repeat};
use model::admin::Edit;
use model::api::{Explanation, Maintenance, MasterState, Worker, WorkerReason};
use model::{AgentId, ExecutionId, Role};
use trust::JoinToken;

pub use alerts::Mailer;
pub use caller::Caller;
pub use error::{Error, Unavailable};
pub use jobs::Jobs;
pub use launch::Creation;
pub use projects::{LARGEST_PROJECT, Upload};
pub use reports::{Checker, Reporter};
pub use runtimes::{Promise, RuntimeError, RuntimeOrder, Runtimes};
pub use sessions::{SessionKey, Sessions};
pub use watchers::Watchers;

/// The master's one writer. Each call returns once what it did is durable.
pub trait Scheduler: Send + Sync {
    fn deploy(&self, deployment: Deployment) -> impl Answer<Deployed>;

    fn edit(&self, caller: String, edit: Edit) -> impl Answer<i64>;

    fn create(&self, new: NewExecution) -> impl Answer<ExecutionId>;

    fn start(&self, execution: ExecutionId, retries: u32) -> impl Answer<()>;

    /// A start that is not a repeat counts as the same request.
    fn create_and_start(&self, new: NewExecution, retries: u32) -> impl Answer<Repeat>;

    fn stop(&self, execution: ExecutionId, caller: String) -> impl Answer<()>;

    /// `None` once the execution has ended.
    fn explain(&self, execution: ExecutionId) -> impl Answer<Option<Explanation>>;

    /// Why no worker is taking an execution that is still in SSISDB's queue.
    fn explain_unseen(&self) -> impl Answer<Vec<WorkerReason>>;

    /// Adds whether each is online and what it runs.
    fn describe(&self, workers: Vec<Worker>) -> impl Answer<Vec<Worker>>;

    /// False when there is no such worker.
    fn set_enabled(&self, agent: AgentId, enabled: bool) -> impl Answer<bool>;

    /// First opens a window of that length, if one is given.
    fn maintenance(&self, open_for: Option<std::time::Duration>) -> impl Answer<Maintenance>;

    /// Revokes its certificates too. Refuses, with their number, while the worker holds attempts.
    fn delete_worker(
        &self,
        agent: AgentId,
        credentials: Arc<Credentials>,
    ) -> impl Answer<Result<(), usize>>;
}

pub trait Answer<T>: Future<Output = Result<T, Error>> + Send {}

impl<T, F: Future<Output = Result<T, Error>> + Send> Answer<T> for F {}

pub struct Operations<S> {
    pub catalog: Arc<dyn Catalog>,
    pub credentials: Arc<Credentials>,
    pub scheduler: S,
    pub runtimes: Arc<dyn Runtimes>,
    pub watchers: Arc<Watchers>,
    pub jobs: Jobs,
    /// Absent until an SMTP server is set.
    pub mailer: Option<Mailer>,
    pub reporter: Reporter,
    pub sessions: Sessions,
    /// What every join token says of this master. Its secret is not used.
    pub invitation: JoinToken,
}

impl<S> Operations<S> {
    pub fn master_state(&self, caller: &Caller) -> Result<MasterState, Error> {
        caller.require_somewhere(Role::Reader)?;
        Ok(self.catalog.master_state()?)
    }

    /// For reads that may be long. One that finds a row by its key is quicker done in place.
    async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&dyn Catalog) -> Result<T, catalog::Error> + Send + 'static,
    ) -> Result<T, Error> {
        let catalog = Arc::clone(&self.catalog);
        Ok(blocking(move || query(&*catalog)).await??)
    }
}

/// Runs slow work off the threads that serve requests.
pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Unavailable> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|_| Unavailable)
}
