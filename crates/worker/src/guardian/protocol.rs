//! What passes between a worker and its guardian: one JSON value a line, each way.

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use model::{AttemptId, Moment};
use serde::{Deserialize, Serialize};

/// What a warm executor writes to its standard output and then to its standard error, when it has
/// finished an attempt and has nothing left of it.
pub const IDLE: &[u8] = b"\0ISServerExec is idle\0\n";

#[derive(Serialize, Deserialize)]
pub enum Order {
    Launch(Launch),
    Extend {
        attempt: AttemptId,
        deadline: Moment,
    },
    Stop {
        attempt: AttemptId,
    },
    KillAll,
}

#[derive(Serialize, Deserialize)]
pub struct Launch {
    pub attempt: AttemptId,
    pub deadline: Moment,
    pub program: Program,
    pub warmth: Option<Warmth>,
    /// For its standard input. It may hold secrets.
    pub input: String,
}

/// Lets an attempt use a warm executor, and has it leave one.
#[derive(Serialize, Deserialize)]
pub struct Warmth {
    /// Its name is the digest of its content.
    pub project: PathBuf,
    pub time_to_live: Duration,
    /// Of all projects together.
    pub most: usize,
}

#[derive(Serialize, Deserialize)]
pub enum Program {
    /// This executable, as ISServerExec.
    Builtin { arguments: Vec<String> },
    Command {
        program: String,
        arguments: Vec<String>,
    },
}

impl Program {
    pub fn name(&self) -> &str {
        match self {
            Self::Builtin { .. } => "ISServerExec",
            Self::Command { program, .. } => program,
        }
    }

    pub fn command(&self) -> io::Result<Command> {
        let (mut command, arguments) = match self {
            Self::Builtin { arguments } => {
                let mut command = host::own_command(self.name())?;
                command.arg(crate::EXECUTOR_COMMAND);
                (command, arguments)
            }
            Self::Command { program, arguments } => (Command::new(program), arguments),
        };
        command.args(arguments);
        Ok(command)
    }
}

#[derive(Serialize, Deserialize)]
pub enum Notice {
    /// Nothing that an earlier guardian started is alive.
    Ready,
    Started {
        attempt: AttemptId,
        process: u32,
    },
    Extended {
        attempt: AttemptId,
    },
    /// That many bytes follow the line.
    Output {
        attempt: AttemptId,
        stream: Stream,
        length: usize,
    },
    /// All its output has been sent, and its whole tree is dead, but for an executor that is idle.
    Ended {
        attempt: AttemptId,
        ending: Ending,
    },
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Stream {
    Out,
    Error,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Ending {
    NotStarted {
        reason: String,
    },
    Exited {
        code: i32,
    },
    /// By something other than the guardian.
    Signalled {
        signal: i32,
    },
    Killed(Cause),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Cause {
    Stop,
    HoldEnded,
    Shutdown,
    GuardianDied,
}
