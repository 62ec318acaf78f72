//! Gathers one task from the tables that describe it.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use model::executor::{LoggingLevel, Manner, Validation};
use model::wire::Work;
use model::{AgentId, BootId, ExecutionId, VersionId, options};
use rusqlite::{Connection, Row, params};
use trust::Sealer;

use super::history::OperationType;
use super::parameters::{self, Target, Values};
use crate::sqlite::{Columns, Statements, Stored};
use crate::{Error, Holder, PackageKey, Placement, Task};

/// What an execution's own row says of it.
pub struct Description {
    pub execution: ExecutionId,
    /// False for a validation.
    pub is_run: bool,
    pub project_id: i64,
    pub folder: String,
    pub project: String,
    pub package: String,
    pub version: VersionId,
    pub digest: String,
    pub retries: u32,
    pub chosen_workers: Option<Vec<AgentId>>,
    pub use_32_bit: bool,
    pub is_stopping: bool,
    pub queued: Timestamp,
}

impl Description {
    pub fn read(connection: &Connection, execution: ExecutionId) -> Result<Self, Error> {
        let found = connection.optional(
            "SELECT operation_type, operations.project_id, folder, project, package, version, digest,
                    retries, chosen_workers, use_32_bit, stopped_by IS NOT NULL,
                    coalesce(queued_time, created_time)
             FROM operations JOIN project_versions USING (version) WHERE operation_id = ?",
            [Stored(execution)],
            |row| {
                Ok(Self {
                    execution,
                    is_run: row.get::<_, i64>(0)? == OperationType::Execute as i64,
                    project_id: row.get(1)?,
                    folder: row.get(2)?,
                    project: row.get(3)?,
                    package: row.get(4)?,
                    version: row.stored(5)?,
                    digest: row.get(6)?,
                    retries: row.get(7)?,
                    chosen_workers: row.json(8)?,
                    use_32_bit: row.get(9)?,
                    is_stopping: row.get(10)?,
                    queued: row.stored(11)?,
                })
            },
        )?;
        Ok(found.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    pub fn target<'a>(&'a self, connection: &'a Connection, sealer: &'a Sealer) -> Target<'a> {
        Target {
            connection,
            sealer,
            execution: self.execution,
            version: self.version,
            package: &self.package,
        }
    }

    /// As it is before any attempt.
    pub fn into_task(self, connection: &Connection, sealer: &Sealer) -> Result<Task, Error> {
        let values = Values::read(connection, sealer, self.execution)?;
        let key = self.is_run.then(|| PackageKey {
            project_id: self.project_id,
            name: self.package.to_lowercase(),
        });
        let manner = Manner {
            logging_level: LoggingLevel::parse(values.option(options::LOGGING_LEVEL))
                .unwrap_or_default(),
            overrides: parameters::overrides(connection, sealer, self.execution)?,
            validation: (!self.is_run)
                .then(|| validation(connection, self.version, &self.package, &values))
                .transpose()?,
        };
        let work = Work {
            parameters: values.of_package(&self.package),
            folder: self.folder,
            project: self.project,
            package: self.package,
            version: self.version,
            digest: self.digest,
            manner,
            retries: self.retries,
            use_32_bit: self.use_32_bit,
            project_id: self.project_id,
            operation_guid: None,
        };
        let chosen_workers = self.chosen_workers.unwrap_or_default();
        Ok(Task {
            stopping: self.is_stopping,
            placement: placement(&values, key, self.queued),
            ..Task::new(self.execution, Arc::new(work), self.retries, chosen_workers)
        })
    }
}

pub fn load(
    connection: &Connection,
    sealer: &Sealer,
    execution: ExecutionId,
) -> Result<Task, Error> {
    let mut task = Description::read(connection, execution)?.into_task(connection, sealer)?;
    connection.all(
        "SELECT turn, agent_id, outcome, counted, boot_lineage, boot_number, hold, start_time
         FROM attempts WHERE execution_id = ? ORDER BY turn",
        [Stored(execution)],
        |row| add_attempt(&mut task, row),
    )?;
    Ok(task)
}

fn placement(values: &Values, package: Option<PackageKey>, queued: Timestamp) -> Placement {
    let limit = |option| {
        let seconds = values.option(option).parse().ok();
        seconds
            .filter(|&seconds| seconds > 0)
            .map(Duration::from_secs)
    };
    let queue_limit = limit(options::QUEUE_LIMIT_SECONDS);
    let mut tags = options::tags(values.option(options::REQUIRED_TAGS));
    let runtime = Some(values.option(options::RUNTIME)).filter(|name| !name.trim().is_empty());
    tags.extend(runtime.map(model::node::runtime_tag));
    Placement {
        priority: values.option(options::PRIORITY).parse().unwrap_or(0),
        tags,
        time_used: Duration::ZERO,
        time_limit: limit(options::TIME_LIMIT_SECONDS),
        queue_limit,
        time_queued: queue_limit.map_or(Duration::ZERO, |_| since(queued)),
        max_concurrent_runs: values.option(options::MAX_CONCURRENT_RUNS).parse().ok(),
        package,
    }
}

fn since(time: Timestamp) -> Duration {
    Timestamp::now()
        .duration_since(time)
        .try_into()
        .unwrap_or_default()
}

fn validation(
    connection: &Connection,
    version: VersionId,
    package: &str,
    values: &Values,
) -> Result<Vec<Validation>, Error> {
    connection.all(
        "SELECT name FROM packages WHERE version = ? AND ? IN ('', name) ORDER BY package_id",
        params![Stored(version), package],
        |row| {
            let package: String = row.get(0)?;
            Ok(Validation {
                parameters: values.of_package(&package),
                package,
            })
        },
    )
}

fn add_attempt(task: &mut Task, row: &Row) -> Result<(), Error> {
    task.turns = row.get(0)?;
    let (agent, is_counted) = (row.stored(1)?, row.get(3)?);
    if is_counted && task.spent == 0 {
        task.placement.time_used = since(row.stored(7)?);
    }
    match row.get::<_, Option<String>>(2)?.as_deref() {
        Some("declined") => drop(task.declined_by.insert(agent)),
        Some(outcome) if is_counted => {
            task.spent += 1;
            task.lost += u32::from(outcome == "lost");
            task.tried_on.insert(agent);
        }
        Some(_) => {}
        None => {
            let boot = BootId {
                lineage: row.get(4)?,
                number: row.get(5)?,
            };
            task.holder = Some(Holder {
                agent,
                boot,
                hold: row.stored(6)?,
            });
        }
    }
    Ok(())
}
