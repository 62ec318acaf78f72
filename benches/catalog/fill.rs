//! Makes a long history out of copies of one real execution.

use std::fs::{self, File};
use std::path::Path;

use model::{ExecutionId, Status};
use rusqlite::Connection;

use crate::Result;
use crate::fleet::{self, Fleet};
use crate::workload::Workload;

const MESSAGES_EACH: i64 = 10;

#[derive(Clone, Copy)]
pub struct Size {
    pub executions: i64,
    pub days: i64,
    /// The messages of the newest execution, which has failed.
    pub long_log: i64,
}

pub struct History {
    pub messages: i64,
    model: i64,
    size: Size,
}

impl History {
    /// The execution that ran so many days ago.
    pub fn aged(&self, days: i64) -> ExecutionId {
        let all = self.size.executions;
        ExecutionId(self.model + all - all * days / self.size.days)
    }

    /// `USUAL` stands for an execution with ten messages, and `LONG` for the one with the long log.
    pub fn with_ids(&self, text: &str) -> String {
        text.replace("USUAL", &self.aged(self.size.days / 3).to_string())
            .replace("LONG", &self.aged(0).to_string())
    }
}

/// Leaves a stopped master whose catalog has one real execution, and no worker.
pub async fn run_once(folder: &Path) -> Result<ExecutionId> {
    let fleet = Fleet::start(folder, &Workload::Package.prepare(folder)?).await?;
    let request = Workload::Package.request(folder, 0);
    let execution = fleet.api.start(&request, "model").await?;
    fleet.wait_for_end(execution).await?;
    for worker in fleet.api.workers().await? {
        fleet.api.delete_worker(&worker.id.to_string()).await?;
    }
    drop(fleet);
    for number in 0..fleet::WORKERS {
        fs::remove_dir_all(folder.join(format!("worker-{number}")))?;
    }
    fs::remove_file(folder.join("master/address"))?;
    Ok(execution)
}

pub fn fill(file: &Path, ExecutionId(model): ExecutionId, size: Size) -> Result<History> {
    let executions = size.executions;
    let microseconds_apart = size.days * 86_400_000_000 / executions;
    let connection = Connection::open(file)?;
    connection.execute_batch(&format!(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA foreign_keys = OFF;
         PRAGMA cache_size = -200000; PRAGMA temp_store = MEMORY;
         BEGIN;
         CREATE TEMP TABLE copies (n INTEGER PRIMARY KEY);
         WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT {executions})
         INSERT INTO copies SELECT n FROM numbers;"
    ))?;
    let id = format!("{model} + n");
    // The newest ended an hour ago.
    let age = format!("3600000000 + ({executions} - n) * {microseconds_apart}");
    let copier = Copier {
        connection: &connection,
        model,
        id: &id,
        age: &age,
        copies: executions,
    };
    copier.copy("operations", "operation_id", 1)?;
    for table in ["attempts", "execution_parameters", "executable_statistics"] {
        copier.copy(table, "execution_id", i64::MAX)?;
    }
    let mut history = History {
        messages: copier.copy("events", "execution_id", MESSAGES_EACH)?,
        model,
        size,
    };
    let long_log = Copier {
        id: &history.aged(0).to_string(),
        age: "3600000000 - n * 1000",
        copies: size.long_log / MESSAGES_EACH,
        ..copier
    };
    history.messages += long_log.copy("events", "execution_id", MESSAGES_EACH)?;
    connection.execute_batch("COMMIT")?;
    // Otherwise the system would write it out during the measurements.
    File::open(file)?.sync_all()?;
    Ok(history)
}

/// `id` and `age` are SQL, in which `n` is the number of the copy.
struct Copier<'a> {
    connection: &'a Connection,
    model: i64,
    id: &'a str,
    age: &'a str,
    copies: i64,
}

impl Copier<'_> {
    /// Of the model's first `rows` in the table. Returns how many it made.
    fn copy(&self, table: &str, key: &str, rows: i64) -> Result<i64> {
        let Self { model, copies, .. } = self;
        let values = (self.connection)
            .prepare("SELECT name FROM pragma_table_info(?)")?
            .query_map([table], |row| Ok(self.value(key, row.get(0)?)))?
            .collect::<rusqlite::Result<Vec<_>>>()?
            .join(", ");
        self.connection.execute_batch(&format!(
            "DROP TABLE IF EXISTS temp.model;
             CREATE TEMP TABLE model AS SELECT * FROM {table} WHERE {key} = {model} LIMIT {rows};
             INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN model WHERE n <= {copies};"
        ))?;
        Ok(self.connection.changes().try_into()?)
    }

    fn value(&self, key: &str, column: String) -> String {
        match &*column {
            own if own == key => self.id.to_owned(),
            own if own.ends_with("time") => format!("{column} - ({})", self.age),
            "event_id" | "statistics_id" => "NULL".to_owned(),
            // In no order, as the command line's are.
            "idempotency_key" => "hex(randomblob(16))".to_owned(),
            "status" => format!("iif(n % 50 = 0, {}, status)", Status::Failed as i64),
            _ => column,
        }
    }
}
