//! The command line, against a long history.

use std::fs;

use crate::Result;
use crate::packages::{example, write};
use crate::shell::Shell;
use crate::site::Site;
use crate::table::Table;

const JOB: &str = "name = 'J'\n[[step]]\nname = 'S'\npackage = 'Benchmark/Sales/CopyProducts.dtsx'";

#[rustfmt::skip]
pub async fn measure(table: &mut Table, site: &Site) -> Result<()> {
    let folder = &site.fleet.folder;
    write(folder, "Copy.dtsx", &example("CopyProducts.dtsx")?)?;
    fs::write(folder.join("job.toml"), JOB)?;
    let (shell, lines, rows) = (Shell(folder), site.log_lines, site.executions);
    let ids = |words| site.with_ids(words);
    shell.time(table, &[
        ("`run`, and wait", "run Benchmark/Sales/CopyProducts.dtsx", ": succeeded", 1),
        ("`dtexec /File`", "dtexec /File Copy.dtsx", "DTSER_SUCCESS", 1),
        ("`dtexec /ISServer`", r"dtexec /ISServer \SSISDB\Benchmark\Sales\CopyProducts.dtsx", "DTSER_SUCCESS", 1),
        ("`executions`", "executions", "Sales", 10),
        ("`executions --limit 10000`", "executions --limit 10000", ".dtsx", 10_000),
        ("`explain`", &ids("explain USUAL"), "It ended", 1),
        ("`workers`", "workers", "spare", site.spare_workers),
        ("`logs` of the long log", &ids("logs LONG"), "", lines),
        ("`logs --follow --json` of it", &ids("logs LONG --follow --json"), "", lines),
        ("`sql`, one row", "sql -Q 'SELECT 1'", "(1 row)", 1),
        ("`sql`, every execution", "sql -Q 'SELECT * FROM catalog.executions'", "Sales", rows),
        ("`jobs apply`", "jobs apply job.toml", "J", 1),
        ("`jobs start`, and wait", "jobs start J", "succeeded", 1),
        ("`jobs`", "jobs", "J", 1),
    ]).await?;
    table.time_once("`backup`", 1, async { shell.run("backup saved", "Backed up") }).await
}
