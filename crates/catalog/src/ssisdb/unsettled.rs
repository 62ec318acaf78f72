//! The executions that have not ended, or have only just.
//!
//! `catalog.operations` has no index on status or time. But an execution that has ended stays so,
//! and ids rise. So the history is read once, and after that only newer rows and those still open.

use std::sync::Mutex;

use host::lock;
use model::{ExecutionId, Status};

use super::batch::{Batch, arguments};
use super::journal::{COMMITTED, id_list};
use super::session::Session;
use crate::Error;

/// A table `o` of the ids in the list `@P1`, each with its status, whatever locks there are. For a
/// join a server may choose to read the whole history.
pub const STATUSES: &str = "(
    SELECT k.id AS operation_id,
           (SELECT status FROM catalog.operations WITH (NOLOCK) WHERE operation_id = k.id) AS status
    FROM OPENJSON(@P1) WITH (id bigint) k) o";

#[derive(Default)]
pub struct Unsettled(Mutex<Known>);

#[derive(Clone, Default, PartialEq)]
struct Known {
    /// Up to this id every execution is settled, except `open`.
    through: i64,
    open: Vec<i64>,
}

impl Unsettled {
    pub fn forget(&self) {
        *lock(&self.0) = Known::default();
    }

    /// It waits for no row's lock, since a master that has been succeeded may keep one for ever.
    /// Such a row is listed, with a status that may never be committed.
    pub fn list(&self, session: &mut Session) -> Result<Vec<(ExecutionId, Status)>, Error> {
        let known = lock(&self.0).clone();
        // One that has just ended may have a task, a stop or a log that is still open.
        let settled = format!(
            "SELECT 1 FROM catalog.operations s {COMMITTED}
             WHERE s.operation_id = o.operation_id AND s.status NOT IN (1, 2, 5, 8)
                 AND (s.end_time IS NULL OR s.end_time <= @day OR (s.status <> 6 AND s.end_time <= @minute))"
        );
        // An id is issued before its row is there to be read, so the newest are read again.
        let query = format!(
            "DECLARE @minute datetimeoffset = DATEADD(MINUTE, -1, SYSDATETIMEOFFSET()),
                     @day datetimeoffset = DATEADD(DAY, -1, SYSDATETIMEOFFSET());
             SELECT TOP 1 operation_id AS through FROM catalog.operations WITH (NOLOCK)
             WHERE operation_id > @P2 AND created_time < @minute ORDER BY operation_id DESC;
             SELECT o.operation_id, o.status FROM {STATUSES}
             WHERE o.status IS NOT NULL AND ({settled}) IS NULL;
             SELECT o.operation_id, o.status FROM catalog.operations o WITH (NOLOCK)
             WHERE o.operation_id > @P2 AND o.operation_type = 200
                 AND NOT EXISTS ({settled} AND s.operation_id > @P2);"
        );
        let open = id_list(known.open.iter().copied());
        let (mut through, mut all) = (known.through, Vec::<(ExecutionId, Status)>::new());
        for row in session.run(Batch::new(&query, arguments![open, through]))? {
            match row.has("through") {
                true => through = row.get("through")?,
                false => all.push((row.get("operation_id")?, row.get("status")?)),
            }
        }
        let mut latest = lock(&self.0);
        if *latest == known {
            let ids = all.iter().map(|(execution, _)| execution.0);
            let open = ids.filter(|&id| id <= through).collect();
            *latest = Known { through, open };
        }
        Ok(all)
    }

    /// Those that have one of these statuses.
    pub fn with(&self, session: &mut Session, statuses: &[Status]) -> Result<Vec<i64>, Error> {
        let all = self.list(session)?.into_iter();
        let meant = all.filter(|(_, status)| statuses.contains(status));
        Ok(meant.map(|(execution, _)| execution.0).collect())
    }
}
