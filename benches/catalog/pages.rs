//! The first page of each list and log.

use std::time::Instant;

use crate::Result;
use crate::figures::percentiles;
use crate::fill::History;
use crate::fleet::Fleet;
use crate::rest::{Rest, query};

const LIMIT_MS: f64 = 50.0;
const REPEATS: usize = 9;

/// `USUAL` and `LONG` stand for executions with ten messages and with a hundred thousand.
const PATHS: &[&str] = &[
    "master",
    "properties",
    "workers",
    "tokens",
    "folders",
    "environments",
    "projects",
    "folders/Benchmark/projects/Sales/versions",
    "folders/Benchmark/projects/Sales/parameters",
    "folders/Benchmark/projects/Sales/references",
    "executions",
    "executions?status=failed",
    "executions?status=canceled",
    "executions?before=USUAL",
    "validations",
    "validations?status=succeeded",
    "executions/USUAL",
    "executions/USUAL/overrides",
    "executions/USUAL/statistics?kind=executable",
    "executions/USUAL/events",
    "executions/LONG/events",
];

/// Each follows `SELECT TOP 50 * FROM catalog.`.
const QUERIES: &[&str] = &[
    "executions",
    "executions ORDER BY execution_id DESC",
    "executions ORDER BY start_time DESC",
    "executions WHERE status = 4 ORDER BY execution_id DESC",
    "executions WHERE status = 3 ORDER BY execution_id DESC",
    "executions WHERE execution_id = USUAL",
    "operations ORDER BY operation_id DESC",
    "validations ORDER BY validation_id DESC",
    "event_messages ORDER BY event_message_id DESC",
    "event_messages WHERE operation_id = USUAL ORDER BY message_time",
    "event_messages WHERE operation_id = LONG ORDER BY event_message_id",
    "event_messages WHERE operation_id = LONG ORDER BY message_time DESC",
    "operation_messages ORDER BY operation_message_id DESC",
    "operation_messages WHERE operation_id = USUAL ORDER BY message_time",
    "execution_parameter_values WHERE execution_id = USUAL",
    "executables WHERE execution_id = USUAL",
    "executable_statistics WHERE execution_id = USUAL",
    "executable_statistics ORDER BY statistics_id DESC",
];

/// Returns those that took too long.
pub async fn measure(fleet: &Fleet, history: &History) -> Result<Vec<String>> {
    let rest = Rest::new(fleet)?;
    // Opens the connection.
    rest.get("master").await?;
    println!("\n first, ms  median, ms   rows");
    let mut misses = Vec::new();
    for path in PATHS {
        let real = history.with_ids(path);
        misses.extend(time(&format!("GET {path}"), async || rest.get(&real).await).await?);
    }
    for rest_of_query in QUERIES {
        let sql = format!("SELECT TOP 50 * FROM catalog.{rest_of_query}");
        let real = history.with_ids(&sql);
        misses.extend(time(&sql, async || query(fleet, &real).await).await?);
    }
    Ok(misses)
}

async fn time(page: &str, fetch: impl AsyncFn() -> Result<usize>) -> Result<Option<String>> {
    let (mut times, mut rows) = (Vec::new(), 0);
    for _ in 0..REPEATS {
        let began = Instant::now();
        rows = fetch().await?;
        times.push(began.elapsed().as_secs_f64() * 1000.0);
    }
    let (first, [median, _]) = (times[0], percentiles(times));
    println!("{first:10.1}  {median:10.1}  {rows:5}  {page}");
    Ok((first.max(median) >= LIMIT_MS).then(|| page.to_owned()))
}
