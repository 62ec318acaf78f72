use jiff::Timestamp;
use model::api::{LogLine, LogPage};
use model::wire::{LogEntry, LogRecord};
use model::{AgentId, AttemptId, Event, ExecutionId, MessageType, SourceType, Status};
use rusqlite::{Connection, Row, params};

use super::{events, statistics};
use crate::sqlite::{Columns, Statements, Stored};
use crate::{Error, arrival, undelivered};

/// A page ends early once its messages are this long together.
const PAGE_BYTES: usize = 4 << 20;

/// What [`line`] reads.
pub const SELECT_LINES: &str = "
    SELECT event_id, attempt, sequence, time, message_type, source_type, message, package_name,
           source_name, source_id, subcomponent_name, package_path, execution_path, message_code
    FROM events";

/// A number that SQLite cannot hold would fail the commit that everyone shares.
pub fn storable(sequence: u64) -> i64 {
    i64::try_from(sequence).unwrap_or(i64::MAX)
}

pub fn note(
    connection: &Connection,
    execution: ExecutionId,
    message_type: MessageType,
    message: &str,
) -> Result<(), Error> {
    let event = Event::new(Timestamp::now(), message_type, SourceType::Master, message);
    events::insert(connection, execution, None, &[(None, &event)])
}

pub fn append(
    connection: &Connection,
    agent: AgentId,
    attempt: AttemptId,
    records: &[LogRecord],
) -> Result<(), Error> {
    let execution = attempt.execution;
    let found = connection.optional(
        "SELECT number, last_sequence FROM attempts
         WHERE execution_id = ? AND turn = ? AND agent_id = ?",
        params![Stored(execution), attempt.turn, Stored(agent)],
        |row| Ok((row.get(0)?, row.get(1)?)),
    )?;
    let Some((number, mut last_sequence)) = found else {
        return Ok(());
    };
    let insert =
        |lines: &[events::Line]| events::insert(connection, execution, Some(number), lines);
    let mut lines = Vec::with_capacity(records.len());
    for record in records {
        let Some(arrival) = arrival(last_sequence, record) else {
            continue;
        };
        if let Some(event) = arrival.warning() {
            insert(&std::mem::take(&mut lines))?;
            insert(&[(None, &event)])?;
        }
        match arrival.entry {
            Some(LogEntry::Event(event)) => lines.push((Some(record.sequence), &**event)),
            Some(LogEntry::Statistic(statistic)) => {
                statistics::insert(connection, execution, statistic)?;
            }
            Some(LogEntry::Lost { .. }) | None => {}
        }
        last_sequence = record.sequence;
    }
    insert(&lines)?;
    connection.run(
        "UPDATE attempts SET last_sequence = ? WHERE execution_id = ? AND turn = ?",
        params![storable(last_sequence), Stored(execution), attempt.turn],
    )?;
    Ok(())
}

pub fn close_overdue(
    connection: &Connection,
    epoch: u32,
    now: Timestamp,
) -> Result<Vec<ExecutionId>, Error> {
    let overdue = connection.all(
        "SELECT execution_id, turn, last_event, agent_id, workers.name IS NULL
         FROM attempts LEFT JOIN workers USING (agent_id)
         WHERE last_event > last_sequence
             AND (workers.name IS NULL OR ? - report_time > log_retry_timeout)",
        [Stored(now)],
        |row| {
            let record = LogRecord {
                attempt: AttemptId {
                    epoch,
                    execution: row.stored(0)?,
                    turn: row.get(1)?,
                },
                sequence: row.get(2)?,
                entry: undelivered(row.get(4)?),
            };
            Ok((row.stored(3)?, record))
        },
    )?;
    for (agent, record) in &overdue {
        append(
            connection,
            *agent,
            record.attempt,
            std::slice::from_ref(record),
        )?;
    }
    Ok(overdue
        .iter()
        .map(|(_, record)| record.attempt.execution)
        .collect())
}

pub fn page(
    connection: &Connection,
    execution: ExecutionId,
    after: i64,
    limit: u32,
) -> Result<Option<LogPage>, Error> {
    let state = connection.optional(
        "SELECT status, (SELECT total(max(last_event - last_sequence, 0)) FROM attempts
                         WHERE execution_id = ?1)
         FROM operations WHERE operation_id = ?1",
        [Stored(execution)],
        |row| Ok((row.stored::<Status>(0)?, row.get::<_, f64>(1)? as u64)),
    )?;
    let Some((status, awaited)) = state else {
        return Ok(None);
    };
    let mut statement = connection.prepare_cached(&format!(
        "{SELECT_LINES} WHERE execution_id = ? AND event_id > ? ORDER BY event_id"
    ))?;
    let mut rows = statement.query(params![Stored(execution), after])?;
    let (mut events, mut bytes) = (Vec::new(), 0);
    while let Some(row) = rows.next()? {
        if events.len() >= limit as usize || bytes >= PAGE_BYTES {
            return Ok(Some(LogPage {
                events,
                status,
                awaited,
                complete: false,
            }));
        }
        let line = line(row)?;
        bytes += line.event.message.len();
        events.push(line);
    }
    Ok(Some(LogPage {
        events,
        status,
        awaited,
        complete: status.is_final() && awaited == 0,
    }))
}

pub fn line(row: &Row) -> Result<LogLine, Error> {
    let event = Event {
        time: row.stored(3)?,
        message_type: row.stored(4)?,
        source_type: row.stored(5)?,
        message: row.get(6)?,
        package_name: row.get(7)?,
        source_name: row.get(8)?,
        source_id: row.get(9)?,
        subcomponent_name: row.get(10)?,
        package_path: row.get(11)?,
        execution_path: row.get(12)?,
        message_code: row.get(13)?,
        context: Vec::new(),
    };
    let event_name = event.message_type.event_name().to_owned();
    Ok(LogLine {
        id: row.get(0)?,
        attempt: row.get(1)?,
        sequence: row.get(2)?,
        event_name,
        event,
    })
}
