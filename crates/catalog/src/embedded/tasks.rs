//! The queue and the attempts made at its tasks.

use jiff::Timestamp;
use model::wire::Report;
use model::{AgentId, AttemptId, ExecutionId, MessageType};
use rusqlite::{Connection, params};
use trust::Sealer;

use super::log;
use super::task::load;
use crate::sqlite::{Columns, Statements, Stored, now};
use crate::{Error, Holder, Task, late_report};

pub fn queue(connection: &Connection, execution: ExecutionId) -> Result<(), Error> {
    connection.run("INSERT INTO tasks VALUES (0, ?)", [Stored(execution)])?;
    Ok(())
}

pub fn finish(connection: &Connection, execution: ExecutionId) -> Result<(), Error> {
    connection.run(
        "UPDATE tasks SET finished = 1 WHERE finished = 0 AND execution_id = ?",
        [Stored(execution)],
    )?;
    Ok(())
}

pub fn count(connection: &Connection, finished: bool) -> Result<u64, Error> {
    connection.value("SELECT count(*) FROM tasks WHERE finished = ?", [finished])
}

pub fn remove_completed(connection: &Connection, limit: usize) -> Result<usize, Error> {
    connection.run(
        "DELETE FROM tasks WHERE finished = 1 AND execution_id IN
             (SELECT execution_id FROM tasks WHERE finished = 1 LIMIT ?)",
        [limit],
    )
}

pub fn unfinished(connection: &Connection, sealer: &Sealer) -> Result<Vec<Task>, Error> {
    let executions: Vec<ExecutionId> = connection.all(
        "SELECT execution_id FROM tasks WHERE finished = 0",
        [],
        |row| row.stored(0),
    )?;
    executions
        .into_iter()
        .map(|execution| load(connection, sealer, execution))
        .collect()
}

pub fn assign(
    connection: &Connection,
    attempt: AttemptId,
    number: u32,
    holder: Holder,
) -> Result<(), Error> {
    connection.run(
        "INSERT INTO attempts (execution_id, turn, number, agent_id, worker_name, machine_name,
             boot_lineage, boot_number, hold, start_time)
         VALUES (?1, ?2, ?3, ?4, (SELECT name FROM workers WHERE agent_id = ?4),
             (SELECT machine_name FROM workers WHERE agent_id = ?4), ?5, ?6, ?7, ?8)",
        params![
            Stored(attempt.execution),
            attempt.turn,
            number,
            Stored(holder.agent),
            holder.boot.lineage,
            holder.boot.number,
            Stored(holder.hold),
            now(),
        ],
    )?;
    Ok(())
}

pub fn end_attempt(
    connection: &Connection,
    attempt: AttemptId,
    report: &Report,
    report_time: Option<Timestamp>,
) -> Result<(), Error> {
    connection.run(
        "UPDATE attempts SET end_time = ?, outcome = ?, counted = ?, report_time = ?, last_event = ?
         WHERE execution_id = ? AND turn = ?",
        params![
            now(),
            report.outcome.name(),
            report.outcome.spends_attempt(),
            report_time.map(Stored),
            log::storable(report.last_event),
            Stored(attempt.execution),
            attempt.turn,
        ],
    )?;
    Ok(())
}

/// Logs the result of an attempt that the master had given up, once.
pub fn record_stale_report(
    connection: &Connection,
    attempt: AttemptId,
    agent: AgentId,
    report: &Report,
    report_time: Timestamp,
) -> Result<(), Error> {
    let late = connection.optional(
        "UPDATE attempts SET report_time = ?, last_event = ?
         WHERE execution_id = ? AND turn = ? AND agent_id = ?
             AND outcome = 'lost' AND report_time IS NULL
         RETURNING number, worker_name",
        params![
            Stored(report_time),
            log::storable(report.last_event),
            Stored(attempt.execution),
            attempt.turn,
            Stored(agent),
        ],
        |row| Ok((row.get::<_, u32>(0)?, row.get::<_, String>(1)?)),
    )?;
    let Some((number, worker)) = late else {
        return Ok(());
    };
    let message = late_report(&worker, number, report);
    log::note(
        connection,
        attempt.execution,
        MessageType::Warning,
        &message,
    )
}
