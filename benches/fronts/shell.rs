//! Whole commands, from the start of the process to its end.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::table::Table;
use crate::{Result, settings};

/// Runs commands in a folder that has the master's data in `master`, if there is one.
#[derive(Clone, Copy)]
pub struct Shell<'a>(pub &'a Path);

impl Shell<'_> {
    /// `words` are split at spaces, up to a quoted last one. Returns how many lines have `sought`.
    pub fn run(self, words: &str, sought: &str) -> Result<usize> {
        let (plain, quoted) = words.split_once(" '").unwrap_or((words, ""));
        let mut command = Command::new(env!("CARGO_BIN_EXE_scaleout"));
        command.args(plain.split(' ').chain(quoted.strip_suffix('\'')));
        command.current_dir(self.0).env_clear();
        command
            .env("SCALEOUT_DATA", "master")
            .envs(settings(self.0));
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let output = child.stdout.take().ok_or("it has no output")?;
        let mut count = 0;
        for line in BufReader::with_capacity(1 << 16, output).lines() {
            count += usize::from(line?.contains(sought));
        }
        match child.wait()? {
            status if status.success() => Ok(count),
            status => Err(format!("`scaleout {words}` gave {status}").into()),
        }
    }

    /// Each case has its name, its words, and a text that so many lines must have.
    pub async fn time(self, table: &mut Table, cases: &[(&str, &str, &str, usize)]) -> Result<()> {
        for &(case, words, sought, least) in cases {
            (table.time(case, least, async || self.run(words, sought))).await?;
        }
        Ok(())
    }
}
