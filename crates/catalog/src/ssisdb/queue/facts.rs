//! A task and its execution as SSISDB has them, and the calls that change them.

use std::time::Duration;

use model::{AgentId, ExecutionId, Status};
use serde::Deserialize;
use uuid::Uuid;

use crate::Error;
use crate::ssisdb::batch::{Argument, Batch, NULL, arguments};
use crate::ssisdb::contract::{
    CANCEL_JOB, GET_TASK, SET_ANY_STATUS, SET_CANCELED, SET_STATUS, UPDATE_TASK,
};
use crate::ssisdb::ledger::Pull;
use crate::ssisdb::row::Row;
use crate::ssisdb::session::Session;
use crate::ssisdb::workers::{PSEUDO_WORKER, pseudo_worker_seen};

/// A task's status, which is not its execution's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Ready = 1,
    Pulled = 2,
    Running = 3,
    Failed = 4,
    Succeeded = 5,
    Canceled = 6,
}

#[derive(Clone, Debug, PartialEq)]
pub struct TaskRow {
    pub task: Uuid,
    pub job: Uuid,
    /// `None` for a task that is not an execution's.
    pub execution: Option<ExecutionId>,
    pub stage: Stage,
    pub owner: Option<Uuid>,
    pub count: u32,
    pub most: u32,
    pub is_cancelled: bool,
    /// The stop operation. It is written a moment after the execution's status and `is_cancelled`.
    pub stop: Option<i64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Facts {
    /// `None` once the execution has been deleted.
    pub status: Option<Status>,
    pub task: Option<TaskRow>,
    pub is_owner_enabled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    Renew(Stage, Duration),
    /// A failure puts the task back in the queue, if it has attempts left and is not cancelled.
    Report(Stage),
    Cancel,
    ShowRunning(AgentId),
    /// Pending or stopping.
    Show(Status),
    Finish(Status),
    /// Ends the execution as canceled by this stop operation, and that as succeeded.
    FinishStop(i64),
    /// Ends only the stop operation.
    CloseStop(i64),
}

#[derive(Deserialize)]
struct Input {
    name: String,
    #[serde(default)]
    value: String,
}

impl TaskRow {
    /// From `pull_task` or `get_task_by_id`.
    pub fn read(row: &Row) -> Result<Self, Error> {
        let inputs: Vec<Input> = serde_json::from_str(&row.text("InputData")?).unwrap_or_default();
        let input = |name| {
            inputs
                .iter()
                .rfind(|own| own.name == name)?
                .value
                .parse()
                .ok()
        };
        let is_execution = row.get::<i64>("TaskType")? == 0;
        Ok(Self {
            task: row.get("TaskId")?,
            job: row.get("JobId")?,
            execution: input("execution_id")
                .filter(|_| is_execution)
                .map(ExecutionId),
            stage: match row.get::<i64>("Status")? {
                1 => Stage::Ready,
                2 => Stage::Pulled,
                3 => Stage::Running,
                5 => Stage::Succeeded,
                6 => Stage::Canceled,
                _ => Stage::Failed,
            },
            owner: row.get("WorkerAgentId")?,
            count: row.get("ExecutedCount")?,
            most: row.get("MaxExecutedCount")?,
            is_cancelled: row.has("IsCancelled")
                && row.get::<Option<bool>>("IsCancelled")? == Some(true),
            stop: input("stop_id"),
        })
    }

    pub fn is_leased(&self) -> bool {
        matches!(self.stage, Stage::Pulled | Stage::Running)
    }
}

impl Facts {
    /// Locks the execution's row to the end of the transaction, so that no stop and no
    /// `catalog.startup` falls between this and a write of its status.
    pub fn read(session: &mut Session, execution: ExecutionId, pull: &Pull) -> Result<Self, Error> {
        let mut batch = Batch::new(
            "SET XACT_ABORT ON;
             SELECT status AS execution_status FROM catalog.operations WITH (UPDLOCK)
             WHERE operation_id = @P1;
             SELECT IsEnabled FROM catalog.worker_agents WHERE WorkerAgentId = @P2;",
            arguments![execution, pull.owner],
        );
        batch.call(GET_TASK, arguments![pull.task]);
        let mut facts = Self {
            status: None,
            task: None,
            is_owner_enabled: false,
        };
        for row in session.run(batch)? {
            if row.has("execution_status") {
                facts.status = Some(row.get("execution_status")?);
            } else if row.has("TaskId") {
                facts.task =
                    Some(TaskRow::read(&row)?).filter(|task| task.execution == Some(execution));
            } else {
                facts.is_owner_enabled = row.get("IsEnabled")?;
            }
        }
        // Otherwise every open job would be stopped for what the next look at the workers repairs.
        if pull.owner == PSEUDO_WORKER.0 && !facts.is_owner_enabled {
            session.run(pseudo_worker_seen())?;
            facts.is_owner_enabled = true;
        }
        Ok(facts)
    }
}

pub fn perform(
    session: &mut Session,
    execution: ExecutionId,
    pull: &Pull,
    calls: &[Call],
) -> Result<(), Error> {
    if calls.is_empty() {
        return Ok(());
    }
    let mut batch = Batch::default();
    let update = |stage, expiry| arguments![pull.owner, pull.task, expiry, stage as i32];
    for call in calls {
        let (procedure, arguments): (_, &[Argument]) = match *call {
            Call::Renew(stage, lease) => {
                // The sweep goes by SQL Server's clock.
                let seconds = batch.bind(i32::try_from(lease.as_secs() + 1).unwrap_or(i32::MAX));
                batch.line(&format!(
                    "DECLARE @expiry datetimeoffset = DATEADD(SECOND, {seconds}, SYSDATETIMEOFFSET());"
                ));
                (UPDATE_TASK, &update(stage, Argument::Literal("@expiry")))
            }
            Call::Report(stage) => (UPDATE_TASK, &update(stage, NULL)),
            Call::Cancel => (CANCEL_JOB, &arguments![pull.job]),
            Call::ShowRunning(agent) => (
                SET_STATUS,
                &arguments![Status::Running as i32, execution, agent],
            ),
            Call::Show(status) => (SET_ANY_STATUS, &arguments![execution, NULL, status as i32]),
            Call::Finish(status) => (SET_STATUS, &arguments![status as i32, execution]),
            Call::FinishStop(stop) => (SET_CANCELED, &arguments![execution, stop]),
            Call::CloseStop(stop) => (SET_STATUS, &arguments![Status::Succeeded as i32, stop]),
        };
        batch.call(procedure, arguments.iter().cloned());
    }
    session.run(batch).map(drop)
}
