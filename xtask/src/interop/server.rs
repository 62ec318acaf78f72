//! A server that a check starts, and that says where it listens.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use crate::Result;

/// It is killed on drop.
pub struct Server {
    process: Child,
    /// Of the first line that it printed. The first is its port.
    pub words: Vec<String>,
}

impl Server {
    /// The test server.
    pub fn for_sql(arguments: &[&str]) -> Result<Self> {
        let program = std::env::current_exe()?.with_file_name("scaleout-testserver");
        Self::start(Command::new(program).args(arguments))
    }

    /// The test server's port, login, password and authority's file.
    pub fn for_sql_words(&self) -> Result<&[String; 4]> {
        Ok(self.words.as_slice().try_into()?)
    }

    pub fn start(command: &mut Command) -> Result<Self> {
        let mut server = Self {
            process: command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?,
            words: Vec::new(),
        };
        let output = server.process.stdout.as_mut().ok_or("no pipe")?;
        let line = BufReader::new(output).lines().next();
        let line = line.ok_or_else(|| format!("{command:?} did not start"))??;
        server.words = line.splitn(4, ' ').map(str::to_owned).collect();
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
