//! The dashboard's pages in Chromium, from the request for the page until it is drawn.

use std::path::Path;
use std::process::{Command, Stdio};

use master::Contact;

use crate::Result;
use crate::figures::percentiles;
use crate::site::Site;
use crate::table::Table;

/// `cargo xtask interop browser` copies it here from `xtask/browser`, beside the packages that it needs.
const SCRIPT: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/../interop/browser/open.js");

/// Each with a selector that matches once it is whole.
const PAGES: &[(&str, &str)] = &[
    ("", "main:has(.tile):has(.clamp):has(.pair .legend)"),
    ("executions", "tbody tr:nth-child(50)"),
    ("projects", "tbody tr"),
    ("workers", "tbody tr:nth-child(50)"),
    ("timeline?minutes=1440", ".span"),
    ("executions/USUAL/graph", ".node"),
    ("executions/LONG", ".entry:nth-child(250)"),
    ("executions/LONG/log?text=deadlock", ".log .empty"),
    ("executions/LONG/history", "tbody tr"),
];

pub fn measure(table: &mut Table, site: &Site) -> Result<()> {
    if !Path::new(SCRIPT).exists() {
        println!("The dashboard is skipped: run `cargo xtask interop browser` first.");
        return Ok(());
    }
    let contact = Contact::read(&site.fleet.folder.join("master"))?;
    let mut node = Command::new("node");
    node.args([SCRIPT, &contact.address]);
    for (path, selector) in PAGES {
        node.args([&site.with_ids(path), *selector]);
    }
    let node = node.env("SCALEOUT_TOKEN", &contact.token);
    let output = node.stderr(Stdio::inherit()).output()?;
    if !output.status.success() {
        return Err(format!("the browser's script gave {}", output.status).into());
    }
    for ((path, _), line) in PAGES.iter().zip(str::from_utf8(&output.stdout)?.lines()) {
        let times = line.split(' ').map(|time| Ok(time.parse()?));
        let [median, _] = percentiles(times.collect::<Result<_>>()?);
        table.note(&format!("Dashboard: `#/{path}`"), median);
    }
    Ok(())
}
