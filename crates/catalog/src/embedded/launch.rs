//! From the creation of an execution or a validation to its place in the queue.

use jiff::Timestamp;
use model::{AgentId, ExecutionId, Status};
use rusqlite::{Connection, params};
use trust::Sealer;

use super::history::OperationType;
use super::task::Description;
use super::{environments, projects, references, tasks};
use crate::sqlite::{Columns, Statements, Stored, now};
use crate::{Error, NewExecution, Purpose, Rejection, Task};

/// The columns that a rerun takes from the earlier execution.
struct Settings {
    operation_type: i64,
    chosen_workers: Option<Vec<AgentId>>,
    in_scale_out: bool,
    use_32_bit: bool,
    reference_id: Option<i64>,
    environment_folder: Option<String>,
    environment: Option<String>,
}

/// A rejection leaves nothing behind, here and in [`create_and_start`].
pub fn create(
    connection: &Connection,
    sealer: &Sealer,
    new: &NewExecution,
) -> Result<ExecutionId, Error> {
    insert(connection, sealer, new, None, |made| Ok(made.execution))
}

pub fn create_and_start(
    connection: &Connection,
    sealer: &Sealer,
    new: &NewExecution,
    retries: u32,
) -> Result<Task, Error> {
    insert(connection, sealer, new, Some(retries), |made| {
        queue(connection, sealer, made)
    })
}

pub fn start(
    connection: &Connection,
    sealer: &Sealer,
    execution: ExecutionId,
    retries: u32,
) -> Result<Task, Error> {
    projects::owner_of(connection, created(connection, execution)?.version)?;
    connection.run(
        "UPDATE operations SET status = ?, queued_time = ?, retries = ? WHERE operation_id = ?",
        params![Stored(Status::Pending), now(), retries, Stored(execution)],
    )?;
    let started = Description::read(connection, execution)?;
    queue(connection, sealer, started)
}

pub fn add_worker(
    connection: &Connection,
    execution: ExecutionId,
    agent: AgentId,
) -> Result<(), Error> {
    let mut chosen = created(connection, execution)?
        .chosen_workers
        .ok_or(Rejection::AnyWorker(execution))?;
    if !connection.value(
        "SELECT EXISTS (SELECT 1 FROM workers WHERE agent_id = ?)",
        [Stored(agent)],
    )? {
        return Err(Rejection::NoWorker(agent).into());
    }
    if let Err(place) = chosen.binary_search(&agent) {
        chosen.insert(place, agent);
    }
    let sql = "UPDATE operations SET chosen_workers = ? WHERE operation_id = ?";
    connection
        .run(
            sql,
            params![serde_json::to_string(&chosen)?, Stored(execution)],
        )
        .map(drop)
}

/// An execution that has not been started.
pub fn created(connection: &Connection, execution: ExecutionId) -> Result<Description, Error> {
    let status = connection.optional_value(
        "SELECT status FROM operations WHERE operation_id = ? AND package IS NOT NULL",
        [Stored(execution)],
    )?;
    match status.ok_or(Rejection::NoExecution(execution))? {
        Stored(Status::Created) => Description::read(connection, execution),
        Stored(status) => Err(Rejection::NotCreated { execution, status }.into()),
    }
}

/// With `retries` it is stored as started. A rejection, which may come from `then`, is undone by
/// deleting the row: a savepoint would have every start copy each page that it touches.
fn insert<T>(
    connection: &Connection,
    sealer: &Sealer,
    new: &NewExecution,
    retries: Option<u32>,
    then: impl FnOnce(Description) -> Result<T, Error>,
) -> Result<T, Error> {
    let owner = connection.optional(
        "SELECT project_id, folders.name, projects.name, digest
         FROM project_versions JOIN projects USING (project_id) JOIN folders USING (folder_id)
         WHERE version = ? AND removed_time IS NULL",
        [Stored(new.version)],
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?)),
    )?;
    let (project_id, folder, project, digest) = owner.ok_or(Rejection::NoVersion(new.version))?;
    let (settings, environment_id) = match new.purpose {
        Purpose::Rerun(earlier) => (Settings::of_earlier(connection, earlier)?, None),
        Purpose::Run | Purpose::Validate => Settings::of_new(connection, project_id, new)?,
    };
    let (time, idempotency) = (Timestamp::now(), new.idempotency.as_ref());
    let chosen_workers = settings.chosen_workers.as_ref().map(serde_json::to_string);
    connection.run(
        "INSERT INTO operations (operation_type, status, caller, created_time, queued_time, retries,
             project_id, folder, project, package, version, chosen_workers, in_scale_out, use_32_bit,
             reference_id, environment_folder, environment, idempotency_key, request_fingerprint)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            settings.operation_type,
            Stored(retries.map_or(Status::Created, |_| Status::Pending)),
            new.caller,
            Stored(time),
            retries.map(|_| Stored(time)),
            retries.unwrap_or(0),
            project_id,
            folder,
            project,
            new.package,
            Stored(new.version),
            chosen_workers.transpose()?,
            settings.in_scale_out,
            settings.use_32_bit,
            settings.reference_id,
            settings.environment_folder,
            settings.environment,
            idempotency.map(|own| &own.key),
            idempotency.map(|own| sealer.fingerprint(&own.request)),
        ],
    )?;
    let execution = ExecutionId(connection.last_insert_rowid());
    let made = Description {
        execution,
        is_run: settings.operation_type == OperationType::Execute as i64,
        project_id,
        folder,
        project,
        package: new.package.clone(),
        version: new.version,
        digest,
        retries: retries.unwrap_or(0),
        chosen_workers: settings.chosen_workers,
        use_32_bit: settings.use_32_bit,
        is_stopping: false,
        queued: time,
    };
    let done = set_values(connection, sealer, new, &made, environment_id).and_then(|()| then(made));
    if let Err(Error::Rejected(_)) = done {
        let sql = "DELETE FROM operations WHERE operation_id = ?";
        connection.run(sql, [Stored(execution)])?;
        let sql = "UPDATE sqlite_sequence SET seq = seq - 1 WHERE name = 'operations'";
        connection.run(sql, [])?;
    }
    done
}

fn set_values(
    connection: &Connection,
    sealer: &Sealer,
    new: &NewExecution,
    made: &Description,
    environment_id: Option<i64>,
) -> Result<(), Error> {
    let target = made.target(connection, sealer);
    if let Purpose::Rerun(earlier) = new.purpose {
        return target.copy_from(earlier);
    }
    new.values
        .iter()
        .try_for_each(|given| target.set(given.scope, &given.name, &given.text))?;
    new.overrides
        .iter()
        .try_for_each(|property| target.set_override(property))?;
    target.take_server_values(made.project_id, environment_id)
}

fn queue(connection: &Connection, sealer: &Sealer, started: Description) -> Result<Task, Error> {
    if started.chosen_workers.as_ref().is_some_and(Vec::is_empty) {
        return Err(Rejection::NoWorkerChosen(started.execution).into());
    }
    started.target(connection, sealer).check_required()?;
    let execution = started.execution;
    let task = started.into_task(connection, sealer)?;
    tasks::queue(connection, execution)?;
    Ok(task)
}

impl Settings {
    /// With the id of its environment.
    fn of_new(
        connection: &Connection,
        project_id: i64,
        new: &NewExecution,
    ) -> Result<(Self, Option<i64>), Error> {
        let given = new.environment.as_ref();
        let reference = given.map(|given| references::find(connection, project_id, given));
        let reference = reference.transpose()?;
        let reference = reference.as_ref();
        let environment_id = reference.map(|own| environments::id(connection, &own.environment));
        let operation_type = match new.purpose {
            Purpose::Run | Purpose::Rerun(_) => OperationType::Execute,
            Purpose::Validate if new.package.is_empty() => OperationType::ValidateProject,
            Purpose::Validate => OperationType::ValidatePackage,
        };
        let settings = Self {
            operation_type: operation_type as i64,
            chosen_workers: new.chosen_workers.clone(),
            in_scale_out: new.in_scale_out,
            use_32_bit: new.use_32_bit,
            reference_id: reference.map(|own| own.id),
            environment_folder: reference.and_then(|own| own.folder.clone()),
            environment: reference.map(|own| own.environment.name.clone()),
        };
        Ok((settings, environment_id.transpose()?))
    }

    fn of_earlier(connection: &Connection, earlier: ExecutionId) -> Result<Self, Error> {
        let found = connection.optional(
            "SELECT operation_type, chosen_workers, in_scale_out, use_32_bit, reference_id,
                    environment_folder, environment
             FROM operations WHERE operation_id = ?",
            [Stored(earlier)],
            |row| {
                Ok(Self {
                    operation_type: row.get(0)?,
                    chosen_workers: row.json(1)?,
                    in_scale_out: row.get(2)?,
                    use_32_bit: row.get(3)?,
                    reference_id: row.get(4)?,
                    environment_folder: row.get(5)?,
                    environment: row.get(6)?,
                })
            },
        )?;
        Ok(found.ok_or(Rejection::NoExecution(earlier))?)
    }
}
