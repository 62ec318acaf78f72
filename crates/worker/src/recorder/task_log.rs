//! The plain-text log that a worker keeps of each attempt, under `TasksRootFolder`.

use std::fmt::Write as _;
use std::fs::File;
use std::io::Write as _;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use host::{FileContext, FileError};
use jiff::Timestamp;
use model::{AttemptId, Event, MessageType, with_causes};

#[derive(Clone)]
pub struct TaskLogRules {
    pub root: PathBuf,
    /// `TaskLogLevel`, or zero where task logs are off.
    pub levels: u32,
    /// How much time one file covers. Zero means all of it.
    pub segment: Duration,
}

/// The bits of `TaskLogLevel`.
#[derive(Clone, Copy, Debug)]
pub enum Level {
    Verbose = 0x01,
    Information = 0x02,
    Warning = 0x04,
    Error = 0x08,
    Progress = 0x10,
    CriticalError = 0x20,
    Audit = 0x40,
}

pub struct TaskLog {
    folder: PathBuf,
    attempt: AttemptId,
    levels: u32,
    segment: Duration,
    unwritten: String,
    /// Of those lines, which arrived together.
    time: String,
    files: u32,
    current: Option<(File, Instant)>,
}

impl TaskLog {
    /// Nothing is created until there is a line to write.
    pub fn new(rules: &TaskLogRules, attempt: AttemptId) -> Self {
        Self {
            folder: rules.root.clone(),
            attempt,
            levels: rules.levels,
            segment: rules.segment,
            unwritten: String::new(),
            time: String::new(),
            files: 0,
            current: None,
        }
    }

    pub fn write(&mut self, level: Level, text: &str) {
        if self.levels & level as u32 != 0 {
            if self.unwritten.is_empty() {
                self.time = format!("{:.3}", Timestamp::now());
            }
            let _ = write!(self.unwritten, "{} {level:?} ", self.time);
            for (index, line) in text.split('\n').enumerate() {
                // Indented, so that a message cannot pass for an entry of its own.
                self.unwritten.push_str(if index > 0 { "\n\t" } else { "" });
                self.unwritten.extend(line.split('\r'));
            }
            self.unwritten.push('\n');
        }
    }

    pub fn write_event(&mut self, event: &Event, message: &str) {
        let level = match event.message_type {
            MessageType::PreValidate | MessageType::PostValidate => Level::Verbose,
            MessageType::PreExecute | MessageType::PostExecute | MessageType::Progress => {
                Level::Progress
            }
            MessageType::Information => Level::Information,
            MessageType::Warning => Level::Warning,
            MessageType::Error | MessageType::TaskFailed => Level::Error,
        };
        self.write(level, message);
    }

    /// The execution's own log does not depend on this one, so a failure only ends it.
    pub fn flush(&mut self) {
        if !self.unwritten.is_empty()
            && let Err(error) = self.append()
        {
            tracing::error!("{}", with_causes(&error));
            self.levels = 0;
        }
        self.unwritten.clear();
    }

    fn append(&mut self) -> Result<(), FileError> {
        let segment = self.segment;
        let is_current =
            |(_, opened): &(File, Instant)| segment.is_zero() || opened.elapsed() < segment;
        let (mut file, opened) = match self.current.take().filter(is_current) {
            Some(current) => current,
            None => (self.next_file()?, Instant::now()),
        };
        file.write_all(self.unwritten.as_bytes())
            .on_file("write a task log in", &self.folder)?;
        self.current = Some((file, opened));
        Ok(())
    }

    fn next_file(&mut self) -> Result<File, FileError> {
        self.files += 1;
        let name = format!("{}.{:04}.log", self.attempt, self.files);
        host::create_private_file(&self.folder.join(name))
    }
}
