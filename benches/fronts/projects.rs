//! `check` and `deploy`, and what follows a deployment.

use std::fs;
use std::path::Path;

use crate::fleet::Fleet;
use crate::packages::{self, write};
use crate::rest::Rest;
use crate::shell::Shell;
use crate::table::Table;
use crate::{Result, settings};

const PACKAGES: usize = 100;

fn generate(folder: &Path, scale: usize) -> Result<()> {
    packages::project(&folder.join("few"), scale)?;
    packages::project(&folder.join("many"), PACKAGES * scale)?;
    let large = folder.join("large");
    write(&large, "Chain.dtsx", &packages::chain(1000 * scale))?;
    write(&large, "Nest.dtsx", &packages::nest(6 * scale))?;
    write(&large, "Wide.dtsx", &packages::wide_flow(300 * scale)?)?;
    write(&large, "Flows.dtsx", &packages::many_flows(100 * scale)?)
}

#[rustfmt::skip]
pub async fn check(table: &mut Table, folder: &Path, scale: usize) -> Result<()> {
    generate(folder, scale)?;
    let built = package::build(&folder.join("many/Many.dtproj"))?;
    fs::write(folder.join("Many.ispac"), built.ispac)?;
    let count = PACKAGES * scale + 1;
    Shell(folder).time(table, &[
        ("`check` a folder of 100 packages and their parent", "check many", "runnable", count),
        ("`check` them as an `.ispac`", "check Many.ispac", "runnable", count),
        ("`check` 1,000 tasks and variables", "check large/Chain.dtsx", "runnable", 1),
        ("`check` containers 6 deep", "check large/Nest.dtsx", "runnable", 1),
        ("`check` a flow of 300 columns", "check large/Wide.dtsx", "runnable", 1),
        ("`check` 100 flows in one package", "check large/Flows.dtsx", "runnable", 1),
    ]).await
}

#[rustfmt::skip]
pub async fn deploy(table: &mut Table, folder: &Path, scale: usize) -> Result<()> {
    generate(folder, scale)?;
    let fleet = Fleet::start(folder, &settings(folder)).await?;
    let (shell, count) = (Shell(folder), PACKAGES * scale + 1);
    shell.time(table, &[
        ("`deploy` 1 package and its parent", "deploy few/Many.dtproj --folder Few", ".dtsx", scale + 1),
        ("`deploy` 100 flows in one package", "deploy large/Flows.dtsx --folder F", ".dtsx", 1),
        ("`deploy` 1,000 tasks in one package", "deploy large/Chain.dtsx --folder F", ".dtsx", 1),
        ("`deploy` 100 packages and their parent", "deploy many/Many.dtproj --folder F", ".dtsx", count),
    ]).await?;
    let run = async |package| shell.run(&format!("run F/{package}.dtsx"), ": succeeded");
    table.time_once("The first `run` of one of the 100", 1, run("Many/Load0")).await?;
    table.time("A later `run` of it", 1, async || run("Many/Load0").await).await?;
    table.time_once("The first `run` of the 1,000 tasks", 1, run("Chain/Chain")).await?;
    let rest = Rest::new(&fleet)?;
    for (path, least) in [
        ("projects", 5),
        ("folders/F/projects/Many/parameters", 2),
    ] {
        table.time(&format!("`GET {path}`, with the 100"), least, async || rest.get(path).await).await?;
    }
    let case = "`GET folders/F/projects/Many/check`, the first time";
    table.time_once(case, count, rest.get("folders/F/projects/Many/check")).await
}
