use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use model::admin::Edit;
use model::wire::LogRecord;
use model::{AgentId, ExecutionId};
use rusqlite::Connection;
use trust::Sealer;

use super::{
    Clock, CurrentProjects, edits, executions, launch, log, projects, properties, purge, tasks,
    workers,
};
use crate::sqlite::{Backlog, Statements};
use crate::{
    CatalogWriter, Change, Deployed, Deployment, Error, KnownWorker, NewExecution, Purged,
    Requests, Retention, Start, Task,
};

pub struct Writer {
    pub connection: Connection,
    pub backlog: Backlog,
    pub current_projects: CurrentProjects,
    /// The open transaction may have changed a project.
    pub has_edited: bool,
    pub epoch: u32,
    pub sealer: Arc<Sealer>,
    pub log_clock: Clock,
}

impl Writer {
    /// Begun by the first write, so that a turn with none costs no fsync.
    fn transaction(&self) -> Result<&Connection, Error> {
        if self.connection.is_autocommit() {
            self.connection.run("BEGIN IMMEDIATE", [])?;
        }
        Ok(&self.connection)
    }

    /// The transaction is shared with other callers, so a rejection undoes only its own part.
    fn whole<T>(
        &self,
        write: impl FnOnce(&Connection, &Sealer) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let connection = self.transaction()?;
        connection.run("SAVEPOINT request", [])?;
        let written = match write(connection, &self.sealer) {
            Ok(value) => Ok(value),
            Err(Error::Rejected(rejection)) => {
                connection.run("ROLLBACK TO request", [])?;
                Err(rejection)
            }
            Err(error) => return Err(error),
        };
        connection.run("RELEASE request", [])?;
        Ok(written?)
    }
}

impl CatalogWriter for Writer {
    fn commit(&mut self) -> Result<(), Error> {
        if self.connection.is_autocommit() {
            return Ok(());
        }
        let committed = self.connection.run("COMMIT", []);
        if std::mem::take(&mut self.has_edited) {
            self.current_projects.forget();
        }
        committed.map(drop)
    }

    fn backlog(&self) -> usize {
        self.backlog.bytes()
    }

    fn clear_backlog(&mut self) -> Result<(), Error> {
        self.backlog.clear(&self.connection)
    }

    fn requests(&mut self) -> &mut dyn Requests {
        self
    }

    fn retention(&mut self) -> Option<&mut dyn Retention> {
        Some(self)
    }

    fn epoch(&mut self) -> Result<u32, Error> {
        Ok(self.epoch)
    }

    fn known_workers(&mut self) -> Result<Vec<KnownWorker>, Error> {
        workers::known(&self.connection)
    }

    fn unfinished(&mut self) -> Result<Vec<Task>, Error> {
        tasks::unfinished(self.transaction()?, &self.sealer)
    }

    fn stop_elsewhere(&mut self, execution: ExecutionId, caller: &str) -> Result<(), Error> {
        executions::cancel_unstarted(self.transaction()?, execution, caller)
    }

    fn apply(&mut self, change: &Change) -> Result<(), Error> {
        let connection = self.transaction()?;
        match change {
            Change::WorkerSeen {
                agent,
                profile,
                load,
            } => workers::record(connection, *agent, profile, *load),
            Change::WorkerEnabled { agent, enabled } => {
                workers::set_enabled(connection, *agent, *enabled)
            }
            Change::WorkerDeleted { agent } => workers::delete(connection, *agent),
            Change::Assigned {
                attempt,
                number,
                holder,
            } => tasks::assign(connection, *attempt, *number, *holder),
            Change::AttemptEnded {
                attempt,
                report,
                reported,
            } => tasks::end_attempt(
                connection,
                *attempt,
                report,
                reported.then(&*self.log_clock),
            ),
            Change::StaleReport { attempt, .. } if attempt.epoch != self.epoch => Ok(()),
            Change::StaleReport {
                attempt,
                agent,
                report,
            } => {
                tasks::record_stale_report(connection, *attempt, *agent, report, (self.log_clock)())
            }
            Change::StopRequested { execution, caller } => {
                executions::set_stopped_by(connection, *execution, caller)
            }
            Change::StatusSet { execution, status } => {
                executions::set_status(connection, *execution, *status)?;
                if status.is_final() {
                    tasks::finish(connection, *execution)
                } else {
                    Ok(())
                }
            }
            Change::Noted {
                execution,
                message_type,
                message,
            } => log::note(connection, *execution, *message_type, message),
        }
    }

    fn append_log(&mut self, agent: AgentId, records: &[LogRecord]) -> Result<(), Error> {
        for run in records.chunk_by(|one, next| one.attempt == next.attempt) {
            if let Some(first) = run
                .first()
                .filter(|first| first.attempt.epoch == self.epoch)
            {
                log::append(self.transaction()?, agent, first.attempt, run)?;
            }
        }
        Ok(())
    }

    fn deal_with_expired(&mut self) -> Result<Vec<ExecutionId>, Error> {
        log::close_overdue(self.transaction()?, self.epoch, (self.log_clock)())
    }

    fn remove_completed_tasks(&mut self, limit: usize) -> Result<usize, Error> {
        tasks::remove_completed(self.transaction()?, limit)
    }

    fn set_master_property(&mut self, name: &str, value: &str) -> Result<(), Error> {
        properties::set_of_master(self.transaction()?, name, value)
    }
}

impl Retention for Writer {
    fn doubted_time(&mut self, now: Timestamp) -> Result<Duration, Error> {
        purge::doubted_time(self.transaction()?, now)
    }

    fn purge(&mut self, now: Timestamp, budget: Duration) -> Result<Purged, Error> {
        purge::step(self.transaction()?, now, budget)
    }
}

impl Requests for Writer {
    fn deploy(&mut self, deployment: &Deployment) -> Result<Deployed, Error> {
        self.has_edited = true;
        self.whole(|connection, sealer| projects::deploy(connection, sealer, deployment))
    }

    fn edit(&mut self, caller: &str, edit: &Edit) -> Result<i64, Error> {
        self.has_edited |= !matches!(edit, Edit::SetExecutionValue { .. });
        self.whole(|connection, sealer| edits::apply(connection, sealer, caller, edit))
    }

    fn create(&mut self, new: &NewExecution) -> Result<ExecutionId, Error> {
        launch::create(self.transaction()?, &self.sealer, new)
    }

    fn start(&mut self, execution: ExecutionId, retries: u32) -> Result<Option<Task>, Error> {
        self.whole(|connection, sealer| launch::start(connection, sealer, execution, retries))
            .map(Some)
    }

    fn create_and_start(&mut self, new: &NewExecution, retries: u32) -> Result<Start, Error> {
        let (connection, sealer) = (self.transaction()?, &*self.sealer);
        if let Some(idempotency) = &new.idempotency
            && let Some(repeat) = executions::repeat_of(connection, sealer, idempotency)?
        {
            return Ok(Start::Repeated(repeat));
        }
        let task = launch::create_and_start(connection, sealer, new, retries)?;
        Ok(Start::Queued(Box::new(task)))
    }
}
