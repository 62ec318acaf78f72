//! One run of a plan.

mod access;
pub mod checkpoint;
mod context;
mod events;
mod frame;
mod gate;
mod handlers;
mod transaction;

use std::sync::OnceLock;

use jiff::Timestamp;
use model::executor::{ExecutorMessage, ExecutorRequest};
use package::ExecutionResult;

use crate::dataflow::Failed;
use crate::job::{Job, Shared};
use crate::logs::{self, Logs};
use crate::plan::{CONCURRENCY, Plan, parse_concurrency};
use crate::variables::Store;
use checkpoint::Checkpoint;
pub use events::Occurrence;
pub use frame::Frame;
use gate::Gate;
pub use transaction::{Participant, Transaction};

/// May be called from several threads.
pub type Report<'a> = &'a (dyn Fn(ExecutorMessage) + Sync);

/// What all the executables of a run share.
pub struct Run<'a> {
    pub plan: &'a Plan,
    pub request: &'a ExecutorRequest,
    pub store: Store<'a>,
    pub gate: Gate,
    pub caches: crate::dataflow::Caches,
    pub sessions: crate::sql::Sessions,
    pub job: &'a Job<'a>,
    pub shared: &'a Shared,
    pub logs: OnceLock<Logs>,
    checkpoint: OnceLock<Checkpoint>,
}

impl<'a> Run<'a> {
    pub fn new(plan: &'a Plan, job: &'a Job<'a>, shared: &'a Shared) -> Self {
        Self {
            plan,
            request: job.request,
            store: job.store(plan),
            caches: (job.parent).map_or_else(Default::default, |task| task.run.caches.for_child()),
            sessions: (job.parent)
                .map_or_else(Default::default, |parent| parent.run.sessions.for_child()),
            gate: Gate::default(),
            job,
            shared,
            logs: OnceLock::new(),
            checkpoint: OnceLock::new(),
        }
    }

    /// No task runs unless all of them pass validation, other than those that delay it.
    pub fn package(&self) -> ExecutionResult {
        let (start, root) = (Timestamp::now(), self.root());
        let log = |event, code, message| {
            let occurrence = Occurrence {
                event,
                code,
                message,
                variables: &[],
            };
            root.log_package(&occurrence);
        };
        let ready = self.open(&root).map_err(|cause| root.error(&cause));
        if ready.and_then(|()| self.validate()).is_err() {
            root.measure_result(start, ExecutionResult::Failure);
            return ExecutionResult::Failure;
        }
        log(logs::PACKAGE_START, 0, "Beginning of package execution.");
        let mut result = self.root().execute();
        if let Some(checkpoint) = self.checkpoint.get()
            && result != ExecutionResult::Failure
            && let Err(cause) = checkpoint.discard()
        {
            root.error(&cause);
            result = ExecutionResult::Failure;
        }
        // After the checkpoint has gone, since it lists the lost work as done.
        if result != ExecutionResult::Failure
            && let Err(error) = self.sessions.check_committed(self.job.parent.is_none())
        {
            root.error(&error.to_string());
            result = ExecutionResult::Failure;
        }
        log(
            logs::PACKAGE_END,
            result as i32,
            "End of package execution.",
        );
        result
    }

    pub fn validate(&self) -> Result<(), Failed> {
        self.root().validate_ahead()
    }

    fn open(&self, root: &Frame<'_>) -> Result<(), String> {
        if let Some(checkpoint) = Checkpoint::open(root)? {
            self.checkpoint.get_or_init(|| checkpoint);
        }
        self.gate.limit_to(match root.property(CONCURRENCY)? {
            Some(value) => parse_concurrency(&value.to_string())?,
            None => self.plan.concurrency,
        });
        if let Some(logs) = Logs::open(root)? {
            self.logs.get_or_init(|| logs);
        }
        Ok(())
    }

    fn root(&self) -> Frame<'_> {
        Frame::new(self, &self.plan.root, self.job.parent)
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        if self.job.parent.is_none() {
            crate::spellings::forget();
        }
    }
}
