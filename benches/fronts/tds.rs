//! T-SQL as SQL Server's clients send it.

use std::fs;

use futures_util::TryStreamExt;
use master::Contact;
use mssql::{Client, Target};

use crate::Result;
use crate::site::Site;
use crate::table::Table;

const START: &str = "DECLARE @id bigint;
    EXEC catalog.create_execution N'Benchmark', N'Sales', N'CopyProducts.dtsx', @execution_id = @id OUTPUT;
    EXEC catalog.set_execution_parameter_value @id, 30, N'OutputFile', N'sql.csv';
    EXEC catalog.set_execution_parameter_value @id, 50, N'SYNCHRONIZED', 1;
    EXEC catalog.start_execution @id;
    SELECT status FROM catalog.executions WHERE execution_id = @id AND status = 7";

/// Each with the least number of rows that it must give.
const QUERIES: &[(&str, &str, usize)] = &[
    ("create, set, start and wait", START, 1),
    (
        "one execution's status",
        "SELECT status FROM catalog.executions WHERE execution_id = USUAL",
        1,
    ),
    (
        "what is running",
        "SELECT * FROM catalog.executions WHERE status IN (2, 5, 8)",
        0,
    ),
    (
        "the last day's failures, with their errors",
        "SELECT e.execution_id, e.package_name, m.message FROM catalog.executions e
         LEFT JOIN catalog.event_messages m ON m.operation_id = e.execution_id AND m.event_name = 'OnError'
         WHERE e.status = 4 AND e.start_time > DATEADD(day, -1, SYSDATETIMEOFFSET())
             AND e.execution_id <> LONG",
        1,
    ),
    (
        "the last day's errors, from all messages",
        "SELECT operation_id, message FROM catalog.operation_messages
         WHERE message_type = 120 AND message_time > DATEADD(day, -1, GETDATE())",
        0,
    ),
    (
        "each package's mean duration",
        "SELECT folder_name, project_name, package_name, COUNT(*), AVG(DATEDIFF(millisecond, start_time, end_time))
         FROM catalog.executions GROUP BY folder_name, project_name, package_name",
        2,
    ),
    (
        "each package's latest execution",
        "SELECT * FROM (SELECT package_name, status, ROW_NUMBER() OVER
             (PARTITION BY package_name ORDER BY execution_id DESC) AS n FROM catalog.executions) x WHERE n = 1",
        2,
    ),
    (
        "a rare package's latest execution",
        "SELECT TOP 10 * FROM catalog.executions WHERE package_name = N'PriceOrders.dtsx' ORDER BY execution_id DESC",
        1,
    ),
    (
        "the long log's errors, by `event_name`",
        "SELECT message FROM catalog.event_messages WHERE operation_id = LONG AND event_name = 'OnError'",
        0,
    ),
    (
        "`LIKE` on the long log",
        "SELECT message FROM catalog.event_messages WHERE operation_id = LONG AND message LIKE '%deadlock%'",
        0,
    ),
];

pub async fn measure(table: &mut Table, site: &Site) -> Result<()> {
    let data = site.fleet.folder.join("master");
    let address = fs::read_to_string(data.join("sql-address"))?;
    let target = Target::parse(&format!(
        "Server={};Database=SSISDB;UID=admin;PWD={};Encrypt=True;TrustServerCertificate=True",
        address.trim().replace(':', ","),
        Contact::read(&data)?.token
    ))?;
    let log_in = async || {
        let mut client = mssql::connect(&target).await?;
        rows(&mut client, "SELECT name FROM catalog.folders").await
    };
    (table.time("TDS: log in, and list the folders", 1, log_in)).await?;
    let mut client = mssql::connect(&target).await?;
    let count = site.executions;
    let messages = format!("SELECT TOP {count} * FROM catalog.event_messages");
    let large = [
        ("10,000 messages", &*messages, count),
        ("every execution", "SELECT * FROM catalog.executions", count),
    ];
    for &(name, sql, least) in QUERIES.iter().chain(&large) {
        let (case, sql) = (format!("TDS: {name}"), site.with_ids(sql));
        (table.time(&case, least, async || rows(&mut client, &sql).await)).await?;
    }
    Ok(())
}

async fn rows(client: &mut Client, sql: &str) -> Result<usize> {
    let rows = client.simple_query(sql).await?.into_row_stream();
    Ok(rows.try_fold(0, async |count, _| Ok(count + 1)).await?)
}
