//! REST's lists and logs, and every call that the dashboard's pages make.

use crate::Result;
use crate::rest::Rest;
use crate::site::Site;
use crate::table::Table;

/// Each with the least number of items that its answer must list.
const PATHS: &[(&str, usize)] = &[
    ("master", 1),
    ("maintenance", 1),
    ("queue", 1),
    ("activity", 1),
    ("activity?minutes=10080", 1),
    ("timeline?minutes=1440", 1),
    ("workers", 50),
    ("workers/spare-1", 1),
    ("workers/spare-1/load", 0),
    ("certificates", 50),
    ("jobs", 0),
    ("alerts", 0),
    ("runtimes", 0),
    ("folders/Benchmark/projects/Sales/versions", 1),
    ("executions?limit=51", 51),
    ("executions?status=failed", 100),
    ("executions?status=running", 0),
    ("executions?folder=Rare", 1),
    ("executions?folder=Rare&project=Seldom&limit=10", 1),
    ("executions?package=PriceOrders.dtsx", 1),
    ("executions?project=Seldom&status=succeeded", 1),
    ("executions?project=Sales&status=canceled", 0),
    ("executions/LONG", 1),
    ("executions/LONG/explain", 1),
    ("executions/LONG/overrides", 0),
    ("executions/LONG/events?limit=10000", 10_000),
    ("executions/LONG/log?last=true", 200),
    ("executions/LONG/log?level=error", 0),
    ("executions/LONG/log?attempt=2", 0),
    ("executions/LONG/log?text=deadlock", 0),
    ("executions/LONG/log?text=Überlauf", 0),
    ("executions/USUAL/log?text=validation", 1),
    ("executions/USUAL/graph", 1),
];

pub async fn measure(table: &mut Table, site: &Site) -> Result<()> {
    let rest = Rest::new(&site.fleet)?;
    for &(path, least) in PATHS {
        let (case, real) = (format!("`GET {path}`"), site.with_ids(path));
        (table.time(&case, least, async || rest.get(&real).await)).await?;
    }
    let graph = site.with_ids("executions/LONG/graph");
    let case = "`GET executions/LONG/graph`, the first time";
    table.time_once(case, 1, rest.get(&graph)).await
}
