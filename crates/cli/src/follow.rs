//! Reads an execution's log, to its present end or to its last line.

use std::time::{Duration, Instant};

use client::{Api, CallError};
use model::api::{Explanation, LogLine, LogPage, LogQuery};
use model::{ExecutionId, Status};

use crate::{Error, output};

const PAGE_LINES: u32 = 5000;
const WAIT_MS: u64 = 2000;
pub const RETRY_PAUSE: Duration = Duration::from_millis(250);
/// A worker that has gone may take days to deliver the rest of a log.
const PATIENCE_FOR_LAST_EVENTS: Duration = Duration::from_secs(60);

const SHORTEST_POLL: Duration = Duration::from_millis(2);
const LONGEST_POLL: Duration = Duration::from_millis(500);

type Show<'a> = &'a mut dyn FnMut(Vec<LogLine>) -> Result<(), Error>;

pub async fn read(api: &Api, execution: ExecutionId, show: Show<'_>) -> Result<(), Error> {
    let mut query = LogQuery {
        after: None,
        limit: Some(PAGE_LINES),
        wait_ms: None,
    };
    loop {
        let LogPage {
            events,
            awaited,
            complete,
            ..
        } = api.log(execution, query).await?;
        let Some(last) = events.last() else {
            remark_on_missing(execution, awaited);
            return Ok(());
        };
        query.after = Some(last.id);
        show(events)?;
        if complete {
            return Ok(());
        }
    }
}

/// Waits out a master that is away, since the execution goes on without it.
pub async fn follow(api: &Api, execution: ExecutionId, show: Show<'_>) -> Result<(), Error> {
    let mut query = LogQuery {
        after: None,
        limit: Some(PAGE_LINES),
        wait_ms: Some(WAIT_MS),
    };
    let (mut last_progress, mut said) = (Instant::now(), String::new());
    loop {
        let page = patiently(execution, || api.log(execution, query)).await?;
        let LogPage {
            events,
            status,
            awaited,
            complete,
        } = page;
        if !events.is_empty() || !status.is_final() {
            last_progress = Instant::now();
        }
        if let Some(last) = events.last() {
            query.after = Some(last.id);
            show(events)?;
        } else if status == Status::Pending
            && let Ok(explanation) = api.explain(execution).await
            && let Some(reasons) = reasons(&explanation).filter(|reasons| *reasons != said)
        {
            output::remark(format_args!("Waiting. {}{reasons}", explanation.summary));
            said = reasons;
        }
        if complete || last_progress.elapsed() > PATIENCE_FOR_LAST_EVENTS {
            remark_on_missing(execution, awaited);
            return Ok(());
        }
    }
}

pub async fn patiently<T, Call: Future<Output = Result<T, CallError>>>(
    execution: ExecutionId,
    call: impl Fn() -> Call,
) -> Result<T, Error> {
    let mut has_said = false;
    loop {
        match call().await {
            Err(error) if error.is_passing() => {
                if !std::mem::replace(&mut has_said, true) {
                    output::remark(format_args!("{error}; waiting for it"));
                }
                tokio::time::sleep(RETRY_PAUSE).await;
            }
            answer => return answer.map_err(|source| Error::Follow { execution, source }),
        }
    }
}

/// For what the master cannot be asked to wait for. The pause adds at most an eighth to the wait.
pub async fn pause_in_wait(began: Instant) {
    tokio::time::sleep((began.elapsed() / 8).clamp(SHORTEST_POLL, LONGEST_POLL)).await;
}

/// `None` once it has left the queue.
fn reasons(explanation: &Explanation) -> Option<String> {
    let lines = explanation
        .workers
        .iter()
        .map(|worker| format!("\n  {}: {}", worker.name, worker.reason));
    explanation
        .queue_position
        .map(|_| lines.collect::<String>() + " ")
}

fn remark_on_missing(execution: ExecutionId, awaited: u64) {
    if awaited > 0 {
        output::remark(format_args!(
            "The worker has yet to deliver {awaited} event(s); see `scaleout logs {execution}` later."
        ));
    }
}
