//! Keeps a [`Ledger`] in SSISDB without adding a table to it.
//!
//! When a task is first pulled, its execution's log gets one message that names it: the anchor.
//! The entries are that message's context rows, which `ssis_admin` may write and read, which are
//! indexed by message, and which SSISDB's retention removes with the execution.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::tz::Offset;
use model::{Event, ExecutionId, MessageType, SourceType};
use serde_json::json;
use uuid::Uuid;

use super::batch::{Batch, arguments};
use super::contract::{APPEND_CONTEXT, APPEND_EVENT};
use super::ledger::{Entry, Ledger};
use super::log;
use super::session::Session;
use crate::Error;

/// The `property_name` of an entry, with the version of its format.
const ENTRY: &str = "scaleout.entry.1";
/// Its `context_depth` is a turn, and its value the last sequence number that has been logged.
const LOGGED: &str = "scaleout.logged.1";
/// The anchor's `extended_info_id`. Microsoft's are above zero, and those of our events below.
pub const ANCHOR: i64 = 0;

/// A table hint that skips locked rows. A journal only grows, so its locked rows are those of an open
/// transaction, which may be that of a frozen master. `READPAST` alone is refused where the database
/// has `READ_COMMITTED_SNAPSHOT`.
pub const COMMITTED: &str = "WITH (READCOMMITTEDLOCK, READPAST)";

#[derive(Clone, Debug)]
pub struct Journal {
    pub execution: ExecutionId,
    anchor: i64,
    pub ledger: Ledger,
}

impl Journal {
    pub fn begin(
        session: &mut Session,
        execution: ExecutionId,
        task: Uuid,
        zone: Offset,
    ) -> Result<Self, Error> {
        let message = format!("Scale Out task {task} was taken from the queue.");
        let event = Event::new(
            Timestamp::now(),
            MessageType::Information,
            SourceType::Master,
            message,
        );
        let row = log::event_row(execution, &event, 0, Some(ANCHOR), zone);
        let stored = session.one(Batch::for_each(APPEND_EVENT, vec![row]))?;
        Ok(Self {
            execution,
            anchor: stored.get("event_message_id")?,
            ledger: Ledger::default(),
        })
    }

    /// `None` if no master of ours has pulled its task.
    pub fn read(session: &mut Session, execution: ExecutionId) -> Result<Option<Self>, Error> {
        let list = id_list([execution.0].into_iter());
        Ok(Self::read_all(session, &list)?.pop())
    }

    /// Those of the executions in an [`id_list`].
    pub fn read_all(session: &mut Session, list: &str) -> Result<Vec<Self>, Error> {
        let query = format!(
            "SELECT e.id, (
                 SELECT TOP 1 m.operation_message_id FROM catalog.operation_messages m {COMMITTED}
                 WHERE m.operation_id = e.id AND m.extended_info_id = {ANCHOR}
                 ORDER BY m.operation_message_id) AS anchor
             FROM OPENJSON(@P1) WITH (id bigint) e"
        );
        let mut anchors = Vec::new();
        for row in session.run(Batch::new(&query, arguments![list]))? {
            if let Some(anchor) = row.get("anchor")? {
                anchors.push((row.get("id")?, anchor));
            }
        }
        Self::read_at(session, &anchors)
    }

    fn read_at(session: &mut Session, anchors: &[(ExecutionId, i64)]) -> Result<Vec<Self>, Error> {
        if anchors.is_empty() {
            return Ok(Vec::new());
        }
        let query = format!(
            "SELECT c.event_message_id, c.package_path AS entry
            FROM OPENJSON(@P1) WITH (id bigint) a
            JOIN catalog.event_message_context c {COMMITTED} ON c.event_message_id = a.id
            WHERE c.property_name = @P2 ORDER BY c.context_id;
            SELECT c.event_message_id, c.context_depth,
                   MAX(CONVERT(bigint, CONVERT(nvarchar(20), c.property_value))) AS logged
            FROM OPENJSON(@P1) WITH (id bigint) a
            JOIN catalog.event_message_context c {COMMITTED} ON c.event_message_id = a.id
            WHERE c.property_name = @P3 GROUP BY c.event_message_id, c.context_depth;"
        );
        let ids = id_list(anchors.iter().map(|&(_, anchor)| anchor));
        let mut ledgers = BTreeMap::<i64, Ledger>::new();
        for row in session.run(Batch::new(&query, arguments![ids, ENTRY, LOGGED]))? {
            let ledger = ledgers.entry(row.get("event_message_id")?).or_default();
            if row.has("logged") {
                let sequence = row.get::<i64>("logged")?.unsigned_abs();
                ledger.logged.insert(row.get("context_depth")?, sequence);
            } else if let Ok(entry) = serde_json::from_str(&row.text("entry")?) {
                // Whoever may start an execution may add rows to its log. Theirs must not stop the master.
                ledger.add(entry);
            }
        }
        let journals = anchors.iter().filter_map(|&(execution, anchor)| {
            Some(Self {
                execution,
                anchor,
                ledger: ledgers.remove(&anchor)?,
            })
        });
        Ok(journals.collect())
    }

    /// Stores entries that the ledger already has.
    pub fn store(&self, session: &mut Session, entries: &[Entry]) -> Result<(), Error> {
        if entries.is_empty() {
            return Ok(());
        }
        let rows = entries.iter().map(|entry| {
            let text = json!(entry).to_string();
            json!([
                self.execution,
                self.anchor,
                0,
                text,
                null,
                null,
                null,
                ENTRY
            ])
        });
        session
            .run(Batch::for_each(APPEND_CONTEXT, rows.collect()))
            .map(drop)
    }

    pub fn store_logged(
        &self,
        session: &mut Session,
        turn: u32,
        sequence: u64,
    ) -> Result<(), Error> {
        let sequence = sequence.min(i64::MAX as u64).to_string();
        let row = json!([
            self.execution,
            self.anchor,
            turn,
            null,
            null,
            null,
            null,
            LOGGED,
            sequence
        ]);
        session
            .run(Batch::for_each(APPEND_CONTEXT, vec![row]))
            .map(drop)
    }
}

/// For `OPENJSON(...) WITH (id bigint)`, which takes any number of ids in one parameter.
pub fn id_list(ids: impl Iterator<Item = i64>) -> String {
    serde_json::Value::from_iter(ids.map(|id| json!({ "id": id }))).to_string()
}
