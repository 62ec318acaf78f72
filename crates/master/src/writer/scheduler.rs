//! What the operations ask of the writer.

use std::sync::Arc;
use std::time::Duration;

use catalog::{Credentials, Deployed, Deployment, NewExecution, Repeat, Requests, Start, Task};
use model::admin::{Edit, WorkerChange};
use model::api::{Explanation, Maintenance, Worker, WorkerReason};
use model::{AgentId, ExecutionId};
use operations::{Answer, Error, Scheduler, blocking};

use super::{Turn, Writer};
use crate::maintenance;

impl Writer {
    /// A rejection is an answer for its caller, and no failure of the turn.
    async fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut Turn) -> Result<T, catalog::Error> + Send + 'static,
    ) -> Result<T, Error> {
        let answer = self.run(|turn| match job(turn) {
            Err(catalog::Error::Rejected(rejection)) => Ok(Err(rejection)),
            other => other.map(Ok),
        });
        Ok(answer.await??)
    }

    /// Has the catalog take it beside the writer, if it can. The dispatcher adopts any task that it gives.
    async fn request<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut dyn Requests) -> Result<(T, Option<Task>), catalog::Error>
        + Send
        + 'static,
    ) -> Result<T, Error> {
        self.request_within(usize::MAX, job).await
    }

    /// Refuses while the dispatcher has `longest_queue` executions. SSISDB keeps its queue itself.
    async fn request_within<T: Send + 'static>(
        &self,
        longest_queue: usize,
        job: impl FnOnce(&mut dyn Requests) -> Result<(T, Option<Task>), catalog::Error>
        + Send
        + 'static,
    ) -> Result<T, Error> {
        if let Some(mut requests) = self.catalog.requests() {
            return Ok(blocking(move || job(&mut *requests)).await??.0);
        }
        let runtime_work = self.runtime_work.clone();
        self.ask(move |turn| {
            let length = turn.dispatcher.unfinished();
            if length >= longest_queue {
                return Err(catalog::Rejection::QueueFull(length).into());
            }
            let (answer, task) = job(turn.catalog.requests())?;
            let mut tags = task.iter().flat_map(|own| &own.placement.tags);
            if tags.any(|tag| tag.starts_with(model::node::RUNTIME_TAG)) {
                runtime_work.send_replace(());
            }
            task.into_iter()
                .for_each(|task| turn.dispatcher.adopt(task, host::now()));
            Ok(answer)
        })
        .await
    }

    async fn change_worker(
        &self,
        caller: String,
        agent: AgentId,
        change: WorkerChange,
    ) -> Result<i64, Error> {
        self.ask(move |turn| {
            if change.tags.is_some() && turn.dispatcher.has_tags_in_settings(agent) {
                return Err(catalog::Rejection::TagsInSettings.into());
            }
            // The worker may have been registered or deleted in this very turn.
            turn.store_decisions()?;
            let id = turn
                .catalog
                .requests()
                .edit(&caller, &Edit::ChangeWorker { agent, change })?;
            // A shared queue tells of the change by itself.
            if turn.catalog.shared().is_none()
                && let Some(worker) = turn
                    .catalog
                    .known_workers()?
                    .into_iter()
                    .find(|own| own.agent == agent)
            {
                turn.dispatcher.update_worker(worker);
            }
            Ok(id)
        })
        .await
    }
}

impl Scheduler for Writer {
    fn deploy(&self, deployment: Deployment) -> impl Answer<Deployed> {
        let purge_wanted = Arc::clone(&self.purge_wanted);
        self.request(move |catalog| {
            purge_wanted.notify_one();
            Ok((catalog.deploy(&deployment)?, None))
        })
    }

    fn edit(&self, caller: String, edit: Edit) -> impl Answer<i64> {
        let purge_wanted = Arc::clone(&self.purge_wanted);
        async move {
            if let Edit::ChangeWorker { agent, change } = edit {
                return self.change_worker(caller, agent, change).await;
            }
            let edited = self.request(move |catalog| {
                if matches!(edit, Edit::Configure { .. } | Edit::DeleteProject { .. }) {
                    purge_wanted.notify_one();
                }
                Ok((catalog.edit(&caller, &edit)?, None))
            });
            edited.await
        }
    }

    fn create(&self, new: NewExecution) -> impl Answer<ExecutionId> {
        self.request(move |catalog| Ok((catalog.create(&new)?, None)))
    }

    fn start(&self, execution: ExecutionId, retries: u32) -> impl Answer<()> {
        self.request_within(self.longest_queue, move |catalog| {
            Ok(((), catalog.start(execution, retries)?))
        })
    }

    fn create_and_start(&self, new: NewExecution, retries: u32) -> impl Answer<Repeat> {
        let first = |execution| Repeat {
            execution,
            same_request: true,
        };
        self.request_within(self.longest_queue, move |catalog| {
            Ok(match catalog.create_and_start(&new, retries)? {
                Start::Repeated(repeat) => (repeat, None),
                Start::LeftInQueue(execution) => (first(execution), None),
                Start::Queued(task) => (first(task.execution), Some(*task)),
            })
        })
    }

    fn stop(&self, execution: ExecutionId, caller: String) -> impl Answer<()> {
        self.ask(move |turn| {
            turn.touched.insert(execution);
            if turn.dispatcher.knows(execution) {
                turn.dispatcher.stop(execution, &caller);
                return Ok(());
            }
            turn.store_decisions()?;
            turn.catalog.stop_elsewhere(execution, &caller)
        })
    }

    fn explain(&self, execution: ExecutionId) -> impl Answer<Option<Explanation>> {
        self.ask(move |turn| {
            turn.store_decisions()?;
            Ok(turn.dispatcher.explain(execution, host::now()))
        })
    }

    fn explain_unseen(&self) -> impl Answer<Vec<WorkerReason>> {
        self.ask(|turn| Ok(turn.dispatcher.explain_unseen(host::now())))
    }

    fn describe(&self, mut workers: Vec<Worker>) -> impl Answer<Vec<Worker>> {
        self.ask(move |turn| {
            workers
                .iter_mut()
                .for_each(|worker| turn.dispatcher.describe_worker(worker));
            Ok(workers)
        })
    }

    fn set_enabled(&self, agent: AgentId, enabled: bool) -> impl Answer<bool> {
        self.ask(move |turn| Ok(turn.dispatcher.set_enabled(agent, enabled)))
    }

    fn maintenance(&self, open_for: Option<Duration>) -> impl Answer<Maintenance> {
        self.ask(move |turn| {
            let now = maintenance::now();
            if let Some(length) = open_for {
                maintenance::open(&mut turn.dispatcher, &mut *turn.catalog, length, now)?;
            }
            Ok(turn.dispatcher.maintenance(now.0))
        })
    }

    fn delete_worker(
        &self,
        agent: AgentId,
        credentials: Arc<Credentials>,
    ) -> impl Answer<Result<(), usize>> {
        let deleted = self.ask(move |turn| {
            // First, since a worker that is listed and revoked can be deleted again, and one that
            // is gone and not revoked would come back.
            if turn.dispatcher.held_by(agent) == 0
                && let Err(error) = credentials.revoke(agent)
            {
                return Ok(Err(error));
            }
            Ok(Ok(turn.dispatcher.delete_worker(agent)))
        });
        async { Ok(deleted.await??) }
    }
}
