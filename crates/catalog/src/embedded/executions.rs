use model::api::{Attempt, Execution, ExecutionDetail, ExecutionFilter};
use model::{ExecutionId, Status};
use rusqlite::{Connection, Row, params};
use trust::Sealer;

use super::history::{self, OperationType};
use super::{by_name, parameters};
use crate::sqlite::{Columns, Statements, Stored, now};
use crate::{Error, Idempotency, Repeat};

macro_rules! select_executions {
    ($rest:literal) => {
        concat!(
            "SELECT operation_id, folder, project, package, version, status, retries, caller,
                    stopped_by, created_time, end_time, chosen_workers
             FROM operations ",
            $rest
        )
    };
}

pub fn repeat_of(
    connection: &Connection,
    sealer: &Sealer,
    idempotency: &Idempotency,
) -> Result<Option<Repeat>, Error> {
    connection.optional(
        "SELECT operation_id, request_fingerprint = ? FROM operations
         WHERE idempotency_key = ?",
        params![sealer.fingerprint(&idempotency.request), idempotency.key],
        |row| {
            Ok(Repeat {
                execution: row.stored(0)?,
                same_request: row.get(1)?,
            })
        },
    )
}

/// A final status stays, whatever is asked.
pub fn set_status(
    connection: &Connection,
    execution: ExecutionId,
    status: Status,
) -> Result<(), Error> {
    // With RETURNING, SQLite would build a table for the one row.
    let changed = connection.run(
        "UPDATE operations SET status = ?, end_time = ? WHERE operation_id = ? AND end_time IS NULL",
        params![Stored(status), status.is_final().then(now), Stored(execution)],
    )?;
    let verdict = match status {
        Status::Succeeded if changed > 0 => "S",
        Status::Failed if changed > 0 => "F",
        _ => return Ok(()),
    };
    let set: Option<(i64, i64, String)> = connection.optional(
        "SELECT operation_type, version, package FROM operations WHERE operation_id = ?",
        [Stored(execution)],
        |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)),
    )?;
    match set {
        Some((own, version, _)) if own == OperationType::ValidateProject as i64 => connection.run(
            "UPDATE project_versions SET validation_status = ?, validation_time = ? WHERE version = ?",
            params![verdict, now(), version],
        ),
        Some((own, version, package)) if own == OperationType::ValidatePackage as i64 => connection.run(
            "UPDATE packages SET validation_status = ?, validation_time = ? WHERE version = ? AND name = ?",
            params![verdict, now(), version, package],
        ),
        _ => Ok(0),
    }
    .map(drop)
}

pub fn set_stopped_by(
    connection: &Connection,
    execution: ExecutionId,
    caller: &str,
) -> Result<(), Error> {
    let Stored(version) = connection.value(
        "UPDATE operations SET stopped_by = ? WHERE operation_id = ? RETURNING version",
        params![caller, Stored(execution)],
    )?;
    history::record(connection, OperationType::Stop, caller, Some(version)).map(drop)
}

pub fn cancel_unstarted(
    connection: &Connection,
    execution: ExecutionId,
    caller: &str,
) -> Result<(), Error> {
    let sql = "SELECT EXISTS (SELECT 1 FROM operations WHERE operation_id = ? AND status = ?)";
    if connection.value(sql, params![Stored(execution), Stored(Status::Created)])? {
        set_stopped_by(connection, execution, caller)?;
        set_status(connection, execution, Status::Canceled)?;
    }
    Ok(())
}

pub fn list(
    connection: &Connection,
    filter: &ExecutionFilter,
    limit: u32,
) -> Result<Vec<Execution>, Error> {
    let read = |row: &Row| summary(row, &attempts(connection, row.stored(0)?)?);
    let before = filter.before.map_or(i64::MAX, |id| id.0);
    let is_named = filter.folder.is_some() || filter.project.is_some() || filter.package.is_some();
    // Each uses another index. Most executions succeed, so any other status narrows a search more.
    let sql = match filter.status {
        None | Some(Status::Succeeded) if is_named => {
            let sql = select_executions!("WHERE operation_id = ?");
            let ids = by_name::newest(connection, filter, limit)?.into_iter().rev();
            let found = ids.map(|id| connection.optional(sql, [id], read));
            return found.filter_map(Result::transpose).collect();
        }
        Some(_) => select_executions!(
            "WHERE operation_type = 200 AND operation_id < ?1 AND status = ?2
                 AND coalesce(folder = ?4 COLLATE NOCASE, ?4 IS NULL) AND coalesce(project = ?5 COLLATE NOCASE, ?5 IS NULL)
                 AND coalesce(package = ?6 COLLATE NOCASE, ?6 IS NULL)
             ORDER BY operation_id DESC LIMIT ?3"
        ),
        None => {
            let sql = select_executions!(
                "WHERE operation_type = 200 AND operation_id < ? ORDER BY operation_id DESC LIMIT ?"
            );
            return connection.all(sql, params![before, limit], read);
        }
    };
    connection.all(
        sql,
        params![
            before,
            filter.status.map(Stored),
            limit,
            filter.folder,
            filter.project,
            filter.package
        ],
        read,
    )
}

pub fn detail(
    connection: &Connection,
    execution: ExecutionId,
) -> Result<Option<ExecutionDetail>, Error> {
    connection.optional(
        select_executions!("WHERE operation_id = ? AND package IS NOT NULL"),
        [Stored(execution)],
        |row| {
            let attempts = attempts(connection, execution)?;
            Ok(ExecutionDetail {
                execution: summary(row, &attempts)?,
                chosen_workers: row.json(11)?.unwrap_or_default(),
                parameters: parameters::shown(connection, execution)?,
                attempts,
            })
        },
    )
}

fn summary(row: &Row, attempts: &[Attempt]) -> Result<Execution, Error> {
    let latest = attempts.last();
    Ok(Execution {
        execution_id: row.stored(0)?,
        folder: row.get(1)?,
        project: row.get(2)?,
        package: row.get(3)?,
        version: row.stored(4)?,
        status: row.stored(5)?,
        worker: latest.map(|attempt| attempt.worker.clone()),
        worker_id: latest.map(|attempt| attempt.worker_id),
        executed_count: latest.map_or(0, |attempt| attempt.attempt),
        retries: row.get(6)?,
        caller: row.get(7)?,
        stopped_by: row.get(8)?,
        created_time: row.stored(9)?,
        start_time: attempts.first().map(|attempt| attempt.start_time),
        end_time: row.nullable(10)?,
    })
}

pub fn attempts(connection: &Connection, execution: ExecutionId) -> Result<Vec<Attempt>, Error> {
    connection.all(
        "SELECT number, worker_name, agent_id, outcome, start_time, end_time FROM attempts
         WHERE execution_id = ? AND counted ORDER BY turn",
        [Stored(execution)],
        |row| {
            Ok(Attempt {
                attempt: row.get(0)?,
                worker: row.get(1)?,
                worker_id: row.stored(2)?,
                outcome: row.get(3)?,
                start_time: row.stored(4)?,
                end_time: row.nullable(5)?,
            })
        },
    )
}
