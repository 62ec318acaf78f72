use std::time::Duration;

use jiff::Timestamp;
use model::api::{LogLine, LogSearch, Queue, Run};
use model::{ExecutionId, Status};

use super::batch::{Batch, arguments};
use super::row::Row;
use super::{Ssisdb, executions};
use crate::reports::level_condition;
use crate::{Error, Reports};

impl Reports for Ssisdb {
    fn search_log(
        &self,
        execution: ExecutionId,
        search: &LogSearch,
        limit: u32,
    ) -> Result<Vec<LogLine>, Error> {
        self.read(|session| {
            let query = format!(
                "SELECT TOP (@P2) * FROM {} WHERE id > @P3 AND id < @P4
                     AND (@P5 = 0 OR threadID = @P5) AND (DATALENGTH(@P6) = 0 OR CHARINDEX(@P6, message) > 0) AND {}
                 ORDER BY id {}",
                executions::numbered_lines(session, execution)?,
                level_condition(search.level),
                if search.last { "DESC" } else { "ASC" },
            );
            let arguments = arguments![
                execution,
                limit,
                search.after.unwrap_or(0),
                search.before.unwrap_or(i64::MAX),
                search.attempt.unwrap_or(0),
                search.text.as_deref().unwrap_or_default()
            ];
            session.all(Batch::new(&query, arguments), executions::line)
        })
    }

    fn runs(&self, period: Duration, limit: u32) -> Result<Vec<Run>, Error> {
        let query =
            "SELECT TOP (@P1) execution_id, folder_name, project_name, package_name, status,
                            COALESCE(start_time, created_time) AS queued_time, end_time
                     FROM catalog.executions
                     WHERE status IN (2, 8) OR end_time >= DATEADD(second, @P2, SYSDATETIMEOFFSET())
                     ORDER BY execution_id DESC";
        let back = i32::try_from(period.as_secs()).map_or(i32::MIN, |seconds| -seconds);
        self.read(|session| {
            let rows = session.run(Batch::new(query, arguments![limit, back]))?;
            let ledgers = executions::ledgers(session, &rows)?;
            let run = |row: &Row| {
                let execution_id = row.get("execution_id")?;
                let queued_time: Option<Timestamp> = row.get("queued_time")?;
                Ok(Run {
                    execution_id,
                    folder: row.get("folder_name")?,
                    project: row.get("project_name")?,
                    package: row.text("package_name")?,
                    status: row.get("status")?,
                    queued_time: queued_time.unwrap_or_default(),
                    end_time: row.get("end_time")?,
                    attempts: executions::attempts(ledgers.get(&execution_id)),
                })
            };
            rows.iter().map(run).collect()
        })
    }

    fn queues(&self) -> Result<Vec<(String, Queue)>, Error> {
        let query = "SELECT folder_name, COUNT(*) AS pending, MIN(COALESCE(start_time, created_time)) AS oldest_time
                     FROM catalog.executions WHERE status = 5 AND execution_id >= @P1 GROUP BY folder_name";
        self.read(|session| {
            let pending = self.0.unsettled.with(session, &[Status::Pending])?;
            let Some(oldest) = pending.into_iter().min() else {
                return Ok(Vec::new());
            };
            session.all(Batch::new(query, arguments![oldest]), |row| {
                let queue = Queue {
                    pending: row.get::<u32>("pending")?.into(),
                    oldest_time: row.get("oldest_time")?,
                };
                Ok((row.get("folder_name")?, queue))
            })
        })
    }
}
