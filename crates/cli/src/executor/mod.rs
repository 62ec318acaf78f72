//! ISServerExec: this executable, started by a worker to run a package.
//!
//! With quick re-use it goes on to run others of the same project. All that a package makes belongs
//! to its run and is dropped with it; only the project, which is read-only, is kept. In case a
//! library keeps a connection, an executor that holds more afterwards than before ends instead.

mod choice;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use host::Holdings;
use model::executor::ExecutorMessage;
use package::Project;
use worker::Errand;
use worker::guardian::IDLE;

use crate::{Error, Verdict};

/// A shorter run has used little memory, and the next would only have to ask for it again.
const WORTH_A_TRIM: Duration = Duration::from_millis(50);

pub fn run() -> Verdict {
    host::name_process(c"ISServerExec");
    let (mut opened, mut at_first) = (open_in_advance(), None);
    loop {
        let Errand {
            request,
            dtexec,
            core_count,
            may_stay,
        } = next_errand().map_err(Error::ExecutorRequest)?;
        core_count.into_iter().for_each(host::limit_cores);
        let path = &request.project_path;
        opened = opened.filter(|own| own.0 == *path).or_else(|| open(path));
        if may_stay {
            at_first = at_first.or_else(Holdings::of_this_process);
            opened.iter_mut().for_each(|own| own.1.keep_packages());
        }
        let (project, began) = (opened.as_ref().map(|own| &own.1), Instant::now());
        let verdict = match dtexec {
            None => Some(choice::run_engine(project, &request, &report)),
            Some(dtexec) => choice::execute(project, &request, &dtexec),
        };
        let Some(verdict) = verdict else {
            return Ok(false);
        };
        send(&ExecutorMessage::Finished(verdict)).map_err(Error::Output)?;
        if !may_stay || at_first.is_none() || Holdings::of_this_process() != at_first {
            return Ok(true);
        }
        if began.elapsed() > WORTH_A_TRIM {
            host::trim_heap();
        }
        let said = io::stdout().write_all(IDLE);
        (said.and_then(|()| io::stderr().write_all(IDLE))).map_err(Error::Output)?;
    }
}

fn next_errand() -> serde_json::Result<Errand> {
    let mut line = String::new();
    let read = io::stdin().read_line(&mut line);
    read.map_err(serde_json::Error::io)?;
    serde_json::from_str(&line)
}

/// An executor that takes another's place is given its project before its errand.
fn open_in_advance() -> Option<(PathBuf, Project)> {
    let mut arguments = std::env::args_os().skip(2);
    arguments
        .next()
        .filter(|word| word == worker::WARM_ARGUMENT)?;
    open(arguments.next()?.as_ref())
}

/// A failure comes again, and is reported, when the engine opens it.
fn open(path: &Path) -> Option<(PathBuf, Project)> {
    Some((path.to_owned(), Project::open_ispac(path).ok()?))
}

/// If the pipe has closed, so has the guardian, and this process is being killed.
fn report(message: ExecutorMessage) {
    drop(send(&message));
}

/// Unbuffered, so that a crash or a kill loses nothing that led up to it.
fn send(message: &ExecutorMessage) -> io::Result<()> {
    let mut line = Vec::with_capacity(512);
    serde_json::to_writer(&mut line, message)?;
    line.push(b'\n');
    io::stdout().write_all(&line)
}
