//! What the master's process has used.

use std::fs;
use std::time::Duration;

use crate::Result;

pub struct Meter(String);

impl Meter {
    /// Of the master that this thread has started.
    pub fn of_master() -> Result<Self> {
        let is_master = |folder: &String| {
            let words = fs::read_to_string(format!("{folder}/cmdline")).unwrap_or_default();
            words.split('\0').nth(1) == Some("master")
        };
        let children = fs::read_to_string("/proc/thread-self/children")?;
        let mut folders = children.split_whitespace().map(|id| format!("/proc/{id}"));
        Ok(Self(folders.find(is_master).ok_or("no master is running")?))
    }

    /// In user and system mode, by all threads that it has had.
    pub fn cpu(&self) -> Result<Duration> {
        const TICK: Duration = Duration::from_millis(10);
        let stat = fs::read_to_string(format!("{}/stat", self.0))?;
        let (_, fields) = stat.rsplit_once(')').ok_or("stat has no name")?;
        let ticks = fields.split_whitespace().skip(11).take(2);
        let ticks: Vec<u32> = ticks
            .map(str::parse)
            .collect::<std::result::Result<_, _>>()?;
        Ok(TICK * ticks.iter().sum::<u32>())
    }

    /// Resident, and no part of a file.
    pub fn memory_kib(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("{}/status", self.0))?;
        let line = status.lines().find_map(|own| own.strip_prefix("RssAnon:"));
        let number = line.and_then(|own| own.split_whitespace().next());
        Ok(number.ok_or("status has no RssAnon")?.parse()?)
    }
}
