use catalog::Rejection;
use model::{AgentId, ExecutionId, Role, Status};

/// The request may or may not have taken effect.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the master cannot write to its catalog now; see its log, and try again")]
pub struct Unavailable;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the token is missing, unknown or revoked; make one with `scaleout tokens create`")]
    UnknownToken,
    #[error("the token expired at {0:.0}; make a new one with `scaleout tokens create`")]
    ExpiredToken(jiff::Timestamp),
    #[error("this browser has no session, or it has ended; sign in again")]
    NoSession,
    #[error("this link has been used or has expired; sign in with a token")]
    SpentLink,
    #[error("the token is limited to the folders {}; this needs one that is not", listed(.0))]
    OtherFolder(Vec<String>),
    #[error("a worker's token cannot be limited to folders; use tags to choose what a worker runs")]
    LimitedWorker,
    #[error("this needs the role {needed}, and the token has the role {role}")]
    Forbidden { role: Role, needed: Role },

    #[error("project {project} has no package {package}; it has {}", listed(known))]
    NoPackage {
        project: String,
        package: String,
        known: Vec<String>,
    },
    #[error("there is no worker {0}; `scaleout workers` lists them")]
    NoWorker(String),
    #[error("there is no token {0}; `scaleout tokens` lists them")]
    NoToken(i64),

    #[error(
        "{name:?} cannot be a {kind} name: use 1 to 128 characters, with no space at either end, \
         no dot at the end and none of / \\ : * ? \" < > |"
    )]
    BadName { kind: &'static str, name: String },
    #[error("the project cannot be read")]
    BadProject(#[source] package::Error),
    #[error("there is no parameter {name}; this package takes {}", listed(known))]
    UnknownParameter { name: String, known: Vec<String> },
    #[error(
        "the project and the package both have a parameter {0}; \
         write $Project::{0} or $Package::{0}"
    )]
    AmbiguousParameter(String),
    #[error("parameter {0} is given twice")]
    RepeatedParameter(String),
    #[error("the value of parameter {0} must be text, a number, true or false")]
    NotAValue(String),
    #[error("put the value of parameter {0} in quotes: as a JSON number it may lose digits")]
    InexactValue(String),
    #[error("{0} is not an address of the form https://HOST:PORT")]
    BadAddress(String),
    #[error(
        "a property's path must begin with \\Package, as in \\Package.Variables[User::Day].Properties[Value]"
    )]
    BadPropertyPath,
    #[error(
        "several workers are named {name}; use one of their ids: {}",
        listed(ids)
    )]
    AmbiguousWorker { name: String, ids: Vec<AgentId> },
    #[error("{what} must be from {least} to {most}")]
    OutOfRange {
        what: &'static str,
        least: usize,
        most: usize,
    },

    #[error("this idempotency key started execution {0} with another request; use a new key")]
    KeyReused(ExecutionId),
    #[error("this idempotency key has been used with another request; use a new key")]
    KeyReusedElsewhere,
    #[error("execution {execution} is {status}; stop it or let it end before running it again")]
    NotEnded {
        execution: ExecutionId,
        status: Status,
    },
    #[error("worker {name} holds {held} running execution(s); drain it or stop them first")]
    WorkerBusy { name: String, held: usize },

    #[error("there is no job {0}; `scaleout jobs` lists them")]
    NoJob(String),
    #[error("that job has no run {0}; `scaleout jobs history` lists them")]
    NoJobRun(i64),
    #[error("the job's file is refused")]
    BadJob(#[from] jobs::FileError),
    #[error("job {0} is running; stop it or let it end")]
    JobRunning(String),
    #[error("job {0} is not running")]
    JobIdle(String),
    #[error("the master has no mail server; set SmtpServer and MailFrom in its settings")]
    NoMailServer,
    #[error("cannot send the mail")]
    Mail(#[source] mail::Error),
    #[error("alerts are off; set AlertRecipients or AlertWebhook in the master's settings")]
    AlertsOff,

    #[error(transparent)]
    Runtime(#[from] crate::RuntimeError),
    #[error(transparent)]
    Unavailable(#[from] Unavailable),
    #[error(transparent)]
    Rejected(#[from] Rejection),
    #[error(transparent)]
    Catalog(catalog::Error),
}

impl From<catalog::Error> for Error {
    fn from(error: catalog::Error) -> Self {
        match error {
            catalog::Error::Rejected(rejection) => Self::Rejected(rejection),
            other => Self::Catalog(other),
        }
    }
}

fn listed(items: &[impl ToString]) -> String {
    const SHOWN: usize = 20;
    let shown: Vec<_> = items.iter().take(SHOWN).map(ToString::to_string).collect();
    match items.len() {
        0 => "none".to_owned(),
        1..=SHOWN => shown.join(", "),
        count => format!("{} and {} more", shown.join(", "), count - SHOWN),
    }
}

pub fn in_range(what: &'static str, value: usize, least: usize, most: usize) -> Result<(), Error> {
    (least..=most)
        .contains(&value)
        .then_some(())
        .ok_or(Error::OutOfRange { what, least, most })
}
