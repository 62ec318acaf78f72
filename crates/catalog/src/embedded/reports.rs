use std::time::Duration;

use model::ExecutionId;
use model::api::{LogLine, LogSearch, Queue, Run};
use rusqlite::params;

use super::{EmbeddedCatalog, executions, log};
use crate::reports::level_condition;
use crate::sqlite::{Columns, Statements, Stored, now};
use crate::{Error, Reports};

impl Reports for EmbeddedCatalog {
    fn search_log(
        &self,
        execution: ExecutionId,
        search: &LogSearch,
        limit: u32,
    ) -> Result<Vec<LogLine>, Error> {
        let sql = format!(
            "SELECT event_id, message FROM events
             WHERE execution_id = ?1 AND event_id > ?2 AND event_id < ?3
                    AND (?4 IS NULL OR attempt = ?4) AND {}
             ORDER BY event_id {}",
            level_condition(search.level),
            if search.last { "DESC" } else { "ASC" },
        );
        let whole_line = format!("{} WHERE event_id = ?", log::SELECT_LINES);
        // SQLite folds the case of ASCII alone.
        let wanted = search.text.as_deref().map(str::to_lowercase);
        self.read(|connection| {
            let mut statement = connection.prepare_cached(&sql)?;
            let mut rows = statement.query(params![
                Stored(execution),
                search.after.unwrap_or(0),
                search.before.unwrap_or(i64::MAX),
                search.attempt
            ])?;
            let (mut lines, mut room) = (Vec::new(), String::new());
            while lines.len() < limit as usize
                && let Some(row) = rows.next()?
            {
                let message = row.get_ref(1)?.as_str().unwrap_or_default();
                if (wanted.as_ref()).is_none_or(|text| lower(message, &mut room).contains(text)) {
                    let id: i64 = row.get(0)?;
                    lines.extend(connection.optional(&whole_line, [id], log::line)?);
                }
            }
            Ok(lines)
        })
    }

    fn runs(&self, period: Duration, limit: u32) -> Result<Vec<Run>, Error> {
        let sql = "SELECT operation_id, folder, project, package, status,
                          coalesce(queued_time, created_time), end_time
                   FROM operations
                   WHERE operation_type = 200 AND operation_id IN (
                       SELECT operation_id FROM operations WHERE end_time >= ?1 - ?2
                       UNION ALL SELECT operation_id FROM operations WHERE status IN (2, 8))
                   ORDER BY operation_id DESC LIMIT ?3";
        self.read(|connection| {
            connection.all(sql, params![now(), Stored(period), limit], |row| {
                Ok(Run {
                    execution_id: row.stored(0)?,
                    folder: row.get(1)?,
                    project: row.get(2)?,
                    package: row.get(3)?,
                    status: row.stored(4)?,
                    queued_time: row.stored(5)?,
                    end_time: row.nullable(6)?,
                    attempts: executions::attempts(connection, row.stored(0)?)?,
                })
            })
        })
    }

    fn queues(&self) -> Result<Vec<(String, Queue)>, Error> {
        let sql = "SELECT folder, count(*), min(queued_time) FROM operations
                   WHERE status = 5 AND operation_type = 200 GROUP BY folder";
        self.read(|connection| {
            connection.all(sql, [], |row| {
                let queue = Queue {
                    pending: row.get(1)?,
                    oldest_time: row.nullable(2)?,
                };
                Ok((row.get(0)?, queue))
            })
        })
    }
}

/// A search may pass over millions of lines, so ASCII needs no allocation of its own.
fn lower<'a>(text: &str, room: &'a mut String) -> &'a str {
    if text.is_ascii() {
        text.clone_into(room);
        room.make_ascii_lowercase();
    } else {
        *room = text.to_lowercase();
    }
    room
}
