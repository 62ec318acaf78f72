//! The dashboard in Chromium, and the checks of its scripts.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::install::{from_system, once};
use super::stage::{EXAMPLE, Stage, printed};
use crate::Result;

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/browser");
const DASHBOARD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/master/dashboard");

pub fn lint(_: &mut Stage) -> Result {
    let folder = workshop()?;
    for words in [
        &["eslint", "--max-warnings", "0", "."][..],
        &["tsc"],
        &["prettier", "--check", "*.js", "dashboard"],
    ] {
        let mut command = Command::new(folder.join("node_modules/.bin").join(words[0]));
        printed(command.args(&words[1..]).current_dir(&folder))?;
    }
    Ok(())
}

pub fn operate(stage: &mut Stage) -> Result {
    from_system(&["chromium", "--version"], "chromium")?;
    let script = workshop()?.join("drive.js");
    let mut said = BufReader::new(stage.serve_aloud(&["up", "--workers", "1"])?).lines();
    let link = said.find(|line| line.as_ref().map_or(true, |line| line.contains("#link=")));
    let link = link.ok_or("`scaleout up` printed no link")??;
    let mut node = stage.command("node", &[]);
    node.arg(script).arg(stage.executable());
    printed(
        node.args([EXAMPLE, link.trim()])
            .env("HOME", stage.folder()),
    )
    .map(drop)
}

/// Node looks for packages beside a script, so the scripts are copied to where those are installed.
fn workshop() -> Result<PathBuf> {
    from_system(&["npm", "--version"], "npm")?;
    let lock = fs::read_to_string(Path::new(SCRIPTS).join("package-lock.json"))?;
    let folder = once("browser", &lock, |folder| {
        copy(SCRIPTS, folder)?;
        let mut install = Command::new("npm");
        install.args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]);
        printed(install.current_dir(folder)).map(drop)
    })?;
    let dashboard = folder.join("dashboard");
    if dashboard.exists() {
        fs::remove_dir_all(&dashboard)?;
    }
    copy(SCRIPTS, &folder)?;
    copy(DASHBOARD, &dashboard)?;
    Ok(folder)
}

fn copy(from: &str, to: &Path) -> Result {
    fs::create_dir_all(to)?;
    printed(
        Command::new("cp")
            .args(["-R", &format!("{from}/.")])
            .arg(to),
    )
    .map(drop)
}
