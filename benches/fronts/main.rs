//! Deployment, `check` and each front, at a usual size and at ten times that:
//! `cargo bench --bench fronts [-- check|deploy|cli|rest|tds|dashboard]`.
//! `docs/benchmarks.md` gives its method.

#![expect(clippy::print_stdout, reason = "the figures are its product")]

mod commands;
mod dashboard;
#[path = "../load/figures.rs"]
mod figures;
#[path = "../catalog/fill.rs"]
mod fill;
#[path = "../load/fleet.rs"]
#[expect(dead_code, reason = "it serves the load benchmark too")]
mod fleet;
mod packages;
mod pages;
mod projects;
#[path = "../catalog/rest.rs"]
#[expect(dead_code, reason = "it serves the catalog benchmark too")]
mod rest;
mod shell;
mod site;
mod table;
mod tds;
#[path = "../load/workload.rs"]
#[expect(dead_code, reason = "it serves the load benchmark too")]
mod workload;

use std::error::Error;
use std::path::Path;

use figures::is_chosen;
use fleet::scratch_folder;
use site::Site;
use table::Table;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let mut table = Table::default();
    let outcome = async {
        measure(&mut table, 1).await?;
        measure(&mut table, 10).await
    };
    let outcome = outcome.await;
    table.print();
    outcome
}

async fn measure(table: &mut Table, scale: usize) -> Result<()> {
    if is_chosen("check") {
        projects::check(table, scratch_folder()?.path(), scale).await?;
    }
    if is_chosen("deploy") {
        projects::deploy(table, scratch_folder()?.path(), scale).await?;
    }
    if !["cli", "rest", "tds", "dashboard"]
        .into_iter()
        .any(is_chosen)
    {
        return Ok(());
    }
    let scratch = scratch_folder()?;
    let site = Site::start(scratch.path(), scale).await?;
    if is_chosen("rest") {
        pages::measure(table, &site).await?;
    }
    if is_chosen("tds") {
        tds::measure(table, &site).await?;
    }
    if is_chosen("dashboard") {
        dashboard::measure(table, &site)?;
    }
    if is_chosen("cli") {
        commands::measure(table, &site).await?;
    }
    Ok(())
}

/// The example's packages read its data, and write to the folder.
fn settings(folder: &Path) -> [(&'static str, String); 2] {
    let (example, here) = (workload::EXAMPLE, folder.display());
    let map = format!(r"C:\Sales\Input={example}/data;C:\Sales\Output={here}");
    [
        ("SCALEOUT_PATH_MAP", map),
        ("SCALEOUT_SQL_PORT_NUMBER", "0".to_owned()),
    ]
}
