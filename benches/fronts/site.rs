//! A master with a month's history, a long log and many workers.

use std::path::Path;

use model::Status;
use model::api::StartRequest;
use rusqlite::Connection;

use crate::fill::{self, History, Size};
use crate::fleet::Fleet;
use crate::workload::EXAMPLE;
use crate::{Result, settings};

pub struct Site {
    pub fleet: Fleet,
    pub executions: usize,
    pub log_lines: usize,
    /// They are on record, and offline.
    pub spare_workers: usize,
    history: History,
}

impl Site {
    pub async fn start(folder: &Path, scale: usize) -> Result<Self> {
        let (executions, log_lines, spare_workers) = (10_000 * scale, 100_000 * scale, 50 * scale);
        let size = Size {
            executions: executions.try_into()?,
            days: 30,
            long_log: log_lines.try_into()?,
        };
        let model = fill::run_once(folder).await?;
        let history = fill::fill(&folder.join("master/catalog.db"), model, size)?;
        let fleet = Fleet::start(folder, &settings(folder)).await?;
        add_workers(&folder.join("master"), spare_workers)?;
        run_a_rare_package(&fleet).await?;
        Ok(Self {
            fleet,
            executions,
            log_lines,
            spare_workers,
            history,
        })
    }

    /// `USUAL` stands for an execution with ten messages, and `LONG` for the one with the long log.
    pub fn with_ids(&self, text: &str) -> String {
        self.history.with_ids(text)
    }
}

/// Each has a copy of some real worker's certificate.
fn add_workers(data: &Path, count: usize) -> Result<()> {
    let connection = Connection::open(data.join("catalog.db"))?;
    connection.execute("ATTACH ? AS own", [data.join("master.db").to_str()])?;
    Ok(connection.execute_batch(&format!(
        "WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers LIMIT {count})
         INSERT INTO workers (agent_id, own_name, own_description, machine_name, user_account,
             max_task_count, log_retry_timeout, cpu_percent, free_memory_mb, last_online_time)
         SELECT format('00000000-0000-4000-8000-%012d', n), 'spare-' || n, '', 'host-' || n, 'etl',
             10, 0, 0, 4096, unixepoch() * 1000000 FROM numbers;
         INSERT INTO worker_certificates (digest, agent_id, issued, certificate)
         SELECT randomblob(32), agent_id, 1, (SELECT certificate FROM worker_certificates)
         FROM workers WHERE name LIKE 'spare-%'"
    ))?)
}

/// No other execution has its folder, project or package.
async fn run_a_rare_package(fleet: &Fleet) -> Result<()> {
    let built = package::build(&Path::new(EXAMPLE).join("Sales.dtproj"))?;
    fleet.api.deploy("Rare", "Seldom", built.ispac).await?;
    let request = StartRequest {
        folder: "Rare".to_owned(),
        project: "Seldom".to_owned(),
        package: "PriceOrders.dtsx".to_owned(),
        ..StartRequest::default()
    };
    let execution = fleet.api.start(&request, "rare").await?;
    fleet.wait_for_end(execution).await?;
    match fleet.api.execution(execution).await?.execution.status {
        Status::Succeeded => Ok(()),
        status => Err(format!("the rare package's status is {status}").into()),
    }
}
