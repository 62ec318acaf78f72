//! Turns what one executor writes, and how it ends, into numbered events and a result.

use std::mem;

use jiff::Timestamp;
use model::executor::{ExecutorMessage, Verdict};
use model::wire::{Assignment, LogEntry, LogRecord, Report};
use model::{AttemptId, Event, MessageType, Outcome, SourceType};

use super::task_log::{Level, TaskLog, TaskLogRules};
use crate::guardian::protocol::{Cause, Ending, Stream};

/// A longer message becomes several events.
const MESSAGE_BYTES: usize = 16 << 10;
/// Output that runs on for longer without a line break is taken as a line.
const LINE_BYTES: usize = 4 << 20;
const MOST_REASONS: usize = 100;
const MASK: &str = "***";

pub struct Transcript {
    assignment: Assignment,
    /// It is this executable, whatever that then runs the package with.
    is_builtin: bool,
    /// Longest first, so that one that contains another is masked whole.
    secrets: Vec<String>,
    /// The unfinished line of each stream.
    partial: [Vec<u8>; 2],
    verdict: Option<Verdict>,
    sequence: u64,
    records: Vec<LogRecord>,
    task_log: TaskLog,
}

impl Transcript {
    pub fn new(assignment: Assignment, is_builtin: bool, rules: &TaskLogRules) -> Self {
        Self {
            task_log: TaskLog::new(rules, assignment.attempt),
            secrets: secrets(&assignment),
            assignment,
            is_builtin,
            partial: Default::default(),
            verdict: None,
            sequence: 0,
            records: Vec::new(),
        }
    }

    pub fn attempt(&self) -> AttemptId {
        self.assignment.attempt
    }

    pub fn started(&mut self, process: u32) {
        let Assignment {
            attempt,
            number,
            work,
            ..
        } = &self.assignment;
        let text = format!(
            "Execution {} of {}/{}/{}, attempt {number}, started as process {process}.",
            attempt.execution, work.folder, work.project, work.package
        );
        self.task_log.write(Level::Audit, &text);
        self.task_log.flush();
    }

    pub fn extended(&mut self) {
        self.task_log
            .write(Level::Verbose, "The master acknowledged a task heartbeat.");
        self.task_log.flush();
    }

    pub fn hear(&mut self, stream: Stream, bytes: &[u8]) -> Vec<LogRecord> {
        let mut line = mem::take(&mut self.partial[stream as usize]);
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            line.extend_from_slice(piece);
            if line.ends_with(b"\n") || line.len() >= LINE_BYTES {
                self.hear_line(stream, &line);
                line.clear();
            }
        }
        self.partial[stream as usize] = line;
        self.task_log.flush();
        mem::take(&mut self.records)
    }

    pub fn end(mut self, ending: Ending) -> (Vec<LogRecord>, Report) {
        let [out, error] = mem::take(&mut self.partial);
        self.hear_line(Stream::Out, &out);
        self.hear_line(Stream::Error, &error);
        let outcome = self.outcome(ending);
        if let Outcome::Lost { reason } = &outcome {
            self.task_log.write(
                Level::CriticalError,
                &format!("The attempt was lost: {reason}."),
            );
        }
        self.task_log.write(
            Level::Audit,
            &format!("The attempt ended as {}.", outcome.name()),
        );
        self.task_log.flush();
        (
            self.records,
            Report {
                outcome,
                last_event: self.sequence,
            },
        )
    }

    /// A verdict stands however the process then ended: the work is done.
    fn outcome(&mut self, ending: Ending) -> Outcome {
        let lost = |reason: &str| Outcome::Lost {
            reason: reason.to_owned(),
        };
        match (self.verdict.take(), ending) {
            (Some(Verdict::Succeeded), _) => Outcome::Succeeded,
            (Some(Verdict::Failed), _) => Outcome::Failed,
            (Some(Verdict::Declined { reasons }), _) => {
                let mut told: Vec<_> = reasons
                    .iter()
                    .take(MOST_REASONS)
                    .map(|own| self.mask(own))
                    .collect();
                if reasons.len() > MOST_REASONS {
                    told.push("`scaleout check` lists the rest".to_owned());
                }
                Outcome::Declined { reasons: told }
            }
            (None, Ending::NotStarted { reason }) => Outcome::Declined {
                reasons: vec![reason],
            },
            (None, Ending::Exited { code }) if self.is_builtin => lost(&format!(
                "ISServerExec exited with code {code} before it gave a result"
            )),
            (None, Ending::Exited { code: 0 }) => Outcome::Succeeded,
            (None, Ending::Exited { code }) => {
                let message = format!("The command exited with code {code}.");
                self.add(own_event(MessageType::Error, &message), true);
                Outcome::Failed
            }
            (None, Ending::Signalled { signal }) => {
                lost(&format!("its process was killed by signal {signal}"))
            }
            (None, Ending::Killed(Cause::Stop)) => Outcome::Stopped,
            (None, Ending::Killed(Cause::HoldEnded)) => {
                lost("the worker killed it, having been out of contact for the whole of its hold")
            }
            (None, Ending::Killed(Cause::Shutdown)) => lost("the worker was shut down"),
            (None, Ending::Killed(Cause::GuardianDied)) => lost("the worker's guardian died"),
        }
    }

    fn hear_line(&mut self, stream: Stream, line: &[u8]) {
        let message = match stream {
            Stream::Out if self.is_builtin => serde_json::from_slice(line).ok(),
            Stream::Out | Stream::Error => None,
        };
        match message {
            Some(ExecutorMessage::Event(event)) => self.hear_event(event),
            Some(ExecutorMessage::Statistic(mut statistic)) => {
                self.mask_all(statistic.names_mut());
                self.number(LogEntry::Statistic(Box::new(statistic)));
            }
            Some(ExecutorMessage::Finished(verdict)) => self.verdict = Some(verdict),
            None if line.trim_ascii().is_empty() => {}
            None => {
                let message_type = match stream {
                    Stream::Out => MessageType::Information,
                    Stream::Error if self.is_builtin => MessageType::Error,
                    Stream::Error => MessageType::Warning,
                };
                let text = String::from_utf8_lossy(line);
                self.hear_event(own_event(message_type, text.trim_end_matches(['\r', '\n'])));
            }
        }
    }

    /// The logging level governs what a package or a command says. It hides neither why a package
    /// could not be started, nor the findings that a validation is asked for.
    fn hear_event(&mut self, event: Event) {
        let manner = &self.assignment.work.manner;
        let is_the_executors = self.is_builtin && event.source_type == SourceType::Executor;
        let is_finding = manner.validation.is_some()
            && matches!(
                event.message_type,
                MessageType::Warning | MessageType::Error
            );
        let is_logged = event.message_type.is_logged_at(manner.logging_level);
        self.add(event, is_logged || is_the_executors || is_finding);
    }

    /// The task log has it whether or not it is shipped.
    fn add(&mut self, mut event: Event, is_shipped: bool) {
        self.mask_all([&mut event.message]);
        let message = mem::take(&mut event.message);
        self.task_log.write_event(&event, &message);
        if !is_shipped {
            return;
        }
        let names = [
            &mut event.source_name,
            &mut event.subcomponent_name,
            &mut event.package_path,
            &mut event.execution_path,
        ];
        self.mask_all(names.into_iter().flatten());
        let mut context = mem::take(&mut event.context);
        for own in &mut context {
            self.mask_all([&mut own.package_path, &mut own.source_name]);
            if let Some(value) = &mut own.property_value {
                *value = self.mask(value);
                value.truncate(value.floor_char_boundary(MESSAGE_BYTES));
            }
        }
        let mut rest = message.as_str();
        while rest.len() > MESSAGE_BYTES {
            let piece;
            (piece, rest) = rest.split_at(rest.floor_char_boundary(MESSAGE_BYTES));
            self.number(LogEntry::Event(Box::new(Event {
                message: piece.to_owned(),
                context: mem::take(&mut context),
                ..event.clone()
            })));
        }
        let is_whole = rest.len() == message.len();
        event.message = if is_whole { message } else { rest.to_owned() };
        event.context = context;
        self.number(LogEntry::Event(Box::new(event)));
    }

    fn number(&mut self, entry: LogEntry) {
        self.sequence += 1;
        self.records.push(LogRecord {
            attempt: self.attempt(),
            sequence: self.sequence,
            entry,
        });
    }

    fn mask_all<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        if !self.secrets.is_empty() {
            texts.into_iter().for_each(|text| *text = self.mask(text));
        }
    }

    fn mask(&self, text: &str) -> String {
        self.secrets
            .iter()
            .fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }
}

fn own_event(message_type: MessageType, message: &str) -> Event {
    Event::new(
        Timestamp::now(),
        message_type,
        SourceType::Executor,
        message,
    )
}

/// Each line of each secret, and the value as it stands in the executor's input and in DTExec's.
fn secrets(assignment: &Assignment) -> Vec<String> {
    let mut secrets = Vec::new();
    for text in assignment.work.secrets() {
        let quoted = serde_json::Value::from(text.as_str()).to_string();
        secrets.push(quoted[1..quoted.len() - 1].to_owned());
        secrets.push(text.replace('"', "\"\""));
        secrets.extend(text.lines().map(|line| line.trim().to_owned()));
    }
    secrets.retain(|secret| !secret.is_empty());
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets
}

#[cfg(test)]
mod tests;
