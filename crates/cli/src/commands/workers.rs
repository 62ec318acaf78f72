use std::time::{Duration, Instant};

use client::Api;
use model::admin::WorkerChange;
use model::api::Worker;

use crate::arguments::{WorkerAction, Workers};
use crate::follow::pause_in_wait;
use crate::output::yes_or_no;
use crate::{Error, Verdict, output};

pub async fn workers(api: &Api, Workers { action, format }: Workers) -> Verdict {
    let mut is_done = true;
    let (worker, done) = match action.unwrap_or(WorkerAction::List) {
        WorkerAction::List => return list(api, format.json).await,
        WorkerAction::Enable(one) => (api.set_worker_enabled(&one.worker, true).await?, "enabled"),
        WorkerAction::Disable(one) => (
            api.set_worker_enabled(&one.worker, false).await?,
            "disabled",
        ),
        WorkerAction::Drain {
            worker, timeout, ..
        } => {
            let worker = drain(api, &worker, timeout.unwrap_or(Duration::MAX)).await?;
            is_done = worker.running == 0;
            match is_done {
                true => (worker, "disabled, and runs nothing"),
                false => (worker, "disabled, but still busy"),
            }
        }
        WorkerAction::Set {
            worker,
            name,
            description,
            tags,
        } => {
            let change = WorkerChange {
                name,
                description,
                tags,
            };
            (api.change_worker(&worker, &change).await?, "changed")
        }
        WorkerAction::Delete(one) => (api.delete_worker(&one.worker).await?, "deleted"),
    };
    if format.json {
        output::json(&worker)?;
    } else {
        output::print(format_args!(
            "Worker {} ({}) is {done}.",
            worker.name, worker.id
        ))?;
    }
    Ok(is_done)
}

async fn list(api: &Api, as_json: bool) -> Verdict {
    let workers = api.workers().await?;
    if as_json {
        output::json(&workers)?;
        return Ok(true);
    }
    let rows = workers.into_iter().map(|worker| {
        let note = match worker.limit {
            _ if !worker.online => format!(
                "last heartbeat at {}",
                output::time(worker.last_online_time)
            ),
            limit => limit.map(|limit| limit.to_string()).unwrap_or_default(),
        };
        let running = format!("{} of {}", worker.running, worker.max_task_count);
        [
            worker.id.to_string(),
            worker.name,
            yes_or_no(worker.enabled),
            yes_or_no(worker.online),
            running,
            worker.tags.join(","),
            note,
        ]
    });
    output::table(
        ["ID", "NAME", "ENABLED", "ONLINE", "RUNNING", "TAGS", "NOTE"],
        rows,
    )?;
    Ok(true)
}

async fn drain(api: &Api, id_or_name: &str, longest: Duration) -> Result<Worker, Error> {
    let started = Instant::now();
    let mut worker = api.set_worker_enabled(id_or_name, false).await?;
    if worker.running > 0 {
        output::remark(format_args!(
            "Waiting for {} execution(s) to finish.",
            worker.running
        ));
    }
    while worker.running > 0 && started.elapsed() < longest {
        pause_in_wait(started).await;
        worker = api.worker(&worker.id.to_string()).await?;
    }
    Ok(worker)
}
