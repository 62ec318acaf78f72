//! `jobs` and `alerts`.

use std::path::Path;
use std::time::{Duration, Instant};

use client::Api;
use jiff::Timestamp;
use model::api::{HistoryQuery, Job, JobFile, JobRun, JobStart, RunStatus};

use crate::arguments::{AlertAction, Alerts, Format, JobAction, Jobs};
use crate::follow::pause_in_wait;
use crate::{Error, Verdict, output};

/// For a master that is away, and for a stop or a test alert to take effect.
const PATIENCE: Duration = Duration::from_secs(60);

pub async fn jobs(api: &Api, Jobs { action, format }: Jobs) -> Verdict {
    match action.unwrap_or(JobAction::List) {
        JobAction::List => list(format, api.jobs().await?)?,
        JobAction::Apply { file } => {
            let job = api.apply_job(&read(&file)?).await?;
            match format.json {
                true => output::json(&job)?,
                false => list(format, vec![job])?,
            }
        }
        JobAction::Start { job, step, no_wait } => {
            let mut run = api.start_job(&job, JobStart { step }).await?;
            if no_wait && !format.json {
                output::print(run.run_id)?;
                return Ok(true);
            }
            if !no_wait {
                run = wait(api, run, Duration::MAX).await?;
            }
            show(format, &run)?;
            return Ok(no_wait || run.status == RunStatus::Succeeded);
        }
        JobAction::Stop { job } => {
            let run = wait(api, api.stop_job(&job).await?, PATIENCE).await?;
            show(format, &run)?;
            return Ok(run.end_time.is_some());
        }
        JobAction::History { job, page } => {
            let runs = api.job_runs(&job, page.into()).await?;
            match format.json {
                true => output::json(&runs)?,
                false => history(&runs)?,
            }
        }
        JobAction::Delete { job } => {
            api.delete_job(&job).await?;
            output::remark(format_args!("Job {job} is deleted."));
        }
    }
    Ok(true)
}

pub async fn alerts(api: &Api, arguments: Alerts) -> Verdict {
    let mut query = HistoryQuery::from(arguments.page);
    if let Some(AlertAction::Test) = arguments.action {
        (query.before, query.limit) = (Some(api.test_alerts().await?.id + 1), Some(1));
    }
    let (since, is_test) = (Instant::now(), arguments.action.is_some());
    let (alerts, is_undelivered) = loop {
        let alerts = api.alerts(query).await?;
        let is_undelivered =
            is_test && (alerts.iter()).any(|own| own.awaits_mail || own.awaits_webhook);
        if !is_undelivered || since.elapsed() > PATIENCE {
            break (alerts, is_undelivered);
        }
        pause_in_wait(since).await;
    };
    let headings = ["ID", "TIME", "NOT SENT BY", "SUBJECT", "DETAIL"];
    output::list(arguments.format, alerts, headings, |own| {
        let unsent = match (own.awaits_mail, own.awaits_webhook) {
            (true, true) => "mail, webhook",
            (true, false) => "mail",
            (false, true) => "webhook",
            (false, false) => "-",
        };
        let (id, time) = (own.id.to_string(), output::time(own.time));
        [id, time, unsent.to_owned(), own.subject, own.detail]
    })?;
    if is_undelivered {
        output::remark("It has not been delivered; the master's log says why.");
    }
    Ok(!is_undelivered)
}

/// A variable that is not set is left out, so that the master names its line.
fn read(path: &Path) -> Result<JobFile, Error> {
    let text = super::sql::read(path)?;
    let names = jobs::variables(&text).map_err(|source| Error::JobFile {
        path: path.to_owned(),
        source,
    })?;
    let values = names.into_iter().map(|name| (std::env::var(&name), name));
    let secrets = values.filter_map(|(value, name)| Some((name, value.ok()?)));
    let secrets = secrets.collect();
    Ok(JobFile { text, secrets })
}

/// Gives the run as it is at its end, or after `limit`. To give up waiting stops nothing.
async fn wait(api: &Api, mut run: JobRun, limit: Duration) -> Result<JobRun, Error> {
    let (began, mut answered) = (Instant::now(), Instant::now());
    while run.end_time.is_none() && began.elapsed() < limit {
        pause_in_wait(began).await;
        match api.job_run(&run.job, run.run_id).await {
            Ok(newer) => (run, answered) = (newer, Instant::now()),
            Err(error) if error.is_passing() && answered.elapsed() < PATIENCE => {}
            Err(source) => return Err(Error::FollowJob(source)),
        }
    }
    Ok(run)
}

fn list(format: Format, jobs: Vec<Job>) -> Result<(), Error> {
    let headings = ["NAME", "STEPS", "LAST RUN", "STATUS", "NEXT RUN"];
    output::list(format, jobs, headings, |job| {
        let last = job.last_run.as_ref();
        let next = match job.outline.enabled {
            true => output::or_dash(job.next_time.map(output::time)),
            false => "(disabled)".to_owned(),
        };
        [
            job.outline.name,
            job.outline.steps.len().to_string(),
            output::or_dash(last.map(|run| output::time(run.start_time))),
            output::or_dash(last.map(|run| run.status.name())),
            next,
        ]
    })
}

fn show(format: Format, run: &JobRun) -> Result<(), Error> {
    match format.json {
        true => output::json(run),
        false => history(std::slice::from_ref(run)),
    }
}

fn history(runs: &[JobRun]) -> Result<(), Error> {
    let row = |run: String, step, status: RunStatus, start, end: Option<Timestamp>, message| {
        let took = output::span(start, end.unwrap_or_else(Timestamp::now));
        let status = status.name().to_owned();
        [run, step, status, output::time(start), took, message]
    };
    let rows = runs.iter().flat_map(|run| {
        let by = format!("(by {})", run.started_by.as_deref().unwrap_or("schedule"));
        let (id, message) = (run.run_id.to_string(), run.message.clone());
        let head = row(id, by, run.status, run.start_time, run.end_time, message);
        let tries = run.tries.iter().map(move |own| {
            let (step, message) = (format!("{} {}", own.step, own.name), own.message.clone());
            row(
                String::new(),
                step,
                own.status,
                own.start_time,
                own.end_time,
                message,
            )
        });
        [head].into_iter().chain(tries)
    });
    output::table(
        ["RUN", "STEP", "STATUS", "STARTED", "TOOK", "MESSAGE"],
        rows,
    )
}
