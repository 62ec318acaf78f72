//! The worker's end of the guardian: orders go down, and what comes back becomes logs and results.

mod task_log;
mod transcript;

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::{Arc, Mutex};

use model::AttemptId;
use model::wire::Report;

use crate::guardian::protocol::{Cause, Ending, Launch, Notice, Order};
use crate::journal::Journal;
use crate::ledger::Entry;
use crate::logs::Shipper;
use crate::{Error, GUARDIAN_COMMAND, guardian, json_lines, lock};
pub use task_log::TaskLogRules;
pub use transcript::Transcript;

/// The worker's side of the pipe to the guardian.
pub struct Orders(Mutex<Outgoing>);

struct Outgoing {
    /// `None` once closed.
    pipe: Option<ChildStdin>,
    /// Ordered, and not yet taken over by the recorder.
    launched: Vec<Transcript>,
}

pub struct Guardian {
    data: PathBuf,
    lineage: u32,
    process: Child,
    notices: BufReader<ChildStdout>,
}

pub struct Recorder {
    pub guardian: Guardian,
    pub orders: Arc<Orders>,
    pub journal: Arc<Mutex<Journal>>,
    pub shipper: Arc<Shipper>,
}

pub struct Ended {
    pub attempt: AttemptId,
    pub report: Report,
    /// The shipper's count at its last record.
    pub log_end: u64,
}

impl Orders {
    pub fn launch(&self, launch: Launch, transcript: Transcript) {
        let mut outgoing = lock(&self.0);
        outgoing.launched.push(transcript);
        outgoing.send(&Order::Launch(launch));
    }

    pub fn send(&self, order: &Order) {
        lock(&self.0).send(order);
    }

    /// The guardian kills what is left and exits, and the recorder ends.
    pub fn close(&self) {
        lock(&self.0).pipe = None;
    }
}

impl Outgoing {
    /// If the guardian has died, the recorder finds out and ends what was sent to it.
    fn send(&mut self, order: &Order) {
        if let Some(pipe) = &mut self.pipe {
            let _ = pipe.write_all(&json_lines::line(order));
        }
    }
}

impl Guardian {
    /// Blocks until nothing that an earlier guardian started is alive.
    pub fn start(data: PathBuf, lineage: u32) -> Result<(Self, Orders), Error> {
        let (guardian, pipe) = Self::spawn(data, lineage).map_err(Error::Guardian)?;
        Ok((
            guardian,
            Orders(Mutex::new(Outgoing {
                pipe: Some(pipe),
                launched: Vec::new(),
            })),
        ))
    }

    fn spawn(data: PathBuf, lineage: u32) -> io::Result<(Self, ChildStdin)> {
        let mut command = host::own_command("scaleout")?;
        command
            .arg(GUARDIAN_COMMAND)
            .arg(&data)
            .arg(lineage.to_string());
        // Tokens may be among them, and packages must not see those.
        let is_ours = |name: &OsString| {
            name.to_ascii_uppercase()
                .as_encoded_bytes()
                .starts_with(b"SCALEOUT_")
        };
        for name in std::env::vars_os().map(|(name, _)| name).filter(is_ours) {
            command.env_remove(name);
        }
        // Ctrl+C must reach the worker alone, which lets packages finish.
        guardian::set_apart(&mut command);
        command
            .env_remove("NOTIFY_SOCKET")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut process = command.spawn()?;
        let pipes = process.stdin.take().zip(process.stdout.take());
        let (orders, notices) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        let mut guardian = Self {
            data,
            lineage,
            process,
            notices: BufReader::with_capacity(64 << 10, notices),
        };
        match guardian.next_notice(&mut Vec::new()) {
            Some(Notice::Ready) => Ok((guardian, orders)),
            _ => Err(io::Error::other(format!(
                "it ended with {}",
                guardian.process.wait()?
            ))),
        }
    }

    /// `None` once the guardian has gone. An `Output` leaves its bytes in `bytes`.
    fn next_notice(&mut self, bytes: &mut Vec<u8>) -> Option<Notice> {
        bytes.clear();
        self.notices.read_until(b'\n', bytes).ok()?;
        let notice = serde_json::from_slice(bytes).ok()?;
        if let Notice::Output { length, .. } = notice {
            bytes.resize(length, 0);
            self.notices.read_exact(bytes).ok()?;
        }
        Some(notice)
    }
}

impl Recorder {
    /// Returns once the orders are closed. Fails if a guardian that died cannot be replaced.
    pub fn run(mut self, report: impl Fn(Ended)) -> Result<(), Error> {
        let (mut transcripts, mut bytes) = (HashMap::new(), Vec::new());
        loop {
            while let Some(notice) = self.guardian.next_notice(&mut bytes) {
                if let Some(ended) = self.record(notice, &bytes, &mut transcripts) {
                    report(ended);
                }
            }
            let _ = self.guardian.process.wait();
            if lock(&self.orders.0).pipe.is_none() {
                return Ok(());
            }
            tracing::error!("the guardian has died; its executions are lost");
            let launched = self.replace_guardian().map_err(Error::Guardian)?;
            for transcript in transcripts.drain().map(|(_, own)| own).chain(launched) {
                report(self.end(transcript, Ending::Killed(Cause::GuardianDied)));
            }
        }
    }

    /// Returns what had been ordered from the old one and never heard of.
    fn replace_guardian(&mut self) -> io::Result<Vec<Transcript>> {
        let (guardian, pipe) = Guardian::spawn(self.guardian.data.clone(), self.guardian.lineage)?;
        self.guardian = guardian;
        let mut outgoing = lock(&self.orders.0);
        outgoing.pipe = outgoing.pipe.take().map(|_| pipe);
        Ok(std::mem::take(&mut outgoing.launched))
    }

    fn record(
        &self,
        notice: Notice,
        bytes: &[u8],
        transcripts: &mut HashMap<AttemptId, Transcript>,
    ) -> Option<Ended> {
        let launched = std::mem::take(&mut lock(&self.orders.0).launched);
        transcripts.extend(launched.into_iter().map(|own| (own.attempt(), own)));
        match notice {
            Notice::Ready => {}
            Notice::Started { attempt, process } => transcripts.get_mut(&attempt)?.started(process),
            Notice::Extended { attempt } => transcripts.get_mut(&attempt)?.extended(),
            Notice::Output {
                attempt, stream, ..
            } => {
                let records = transcripts.get_mut(&attempt)?.hear(stream, bytes);
                let last_event = records.last()?.sequence;
                lock(&self.journal).record([Entry::Logged {
                    attempt,
                    last_event,
                }]);
                self.shipper.push(records, false);
            }
            Notice::Ended { attempt, ending } => {
                return Some(self.end(transcripts.remove(&attempt)?, ending));
            }
        }
        None
    }

    fn end(&self, transcript: Transcript, ending: Ending) -> Ended {
        let attempt = transcript.attempt();
        let (records, report) = transcript.end(ending);
        lock(&self.journal).record([Entry::Ended {
            attempt,
            report: report.clone(),
        }]);
        let log_end = if report.last_event == 0 {
            0
        } else {
            self.shipper.push(records, true)
        };
        lock(&self.journal).ledger.set_log_end(attempt, log_end);
        Ended {
            attempt,
            report,
            log_end,
        }
    }
}
