//! `maintenance`: makes it safe for the master to be away for longer than a hold.

use std::time::{Duration, Instant};

use client::Api;
use jiff::Timestamp;
use model::api;

use crate::arguments::Maintenance;
use crate::follow::pause_in_wait;
use crate::{Error, Verdict, output};

/// A worker that is in contact confirms within a second.
const LONGEST_WAIT: Duration = Duration::from_secs(15);

pub async fn maintenance(api: &Api, arguments: Maintenance) -> Verdict {
    let window = match arguments.length {
        Some(length) => open(api, length).await?,
        None if arguments.end => api.open_maintenance(0).await?,
        None => api.maintenance().await?,
    };
    match arguments.format.json {
        true => output::json(&window)?,
        false => output::print(describe(&window))?,
    }
    Ok(window.unconfirmed_workers.is_empty())
}

async fn open(api: &Api, length: Duration) -> Result<api::Maintenance, Error> {
    let (started, seconds) = (Instant::now(), length.as_secs_f64().ceil() as u32);
    let mut window = api.open_maintenance(seconds).await?;
    while !window.unconfirmed_workers.is_empty() && started.elapsed() < LONGEST_WAIT {
        pause_in_wait(started).await;
        window = api.maintenance().await?;
    }
    Ok(window)
}

fn describe(window: &api::Maintenance) -> String {
    if window.seconds_left == 0 {
        return "No maintenance window is open, and work is being handed out.".to_owned();
    }
    let end = output::time(Timestamp::now() + Duration::from_secs(window.seconds_left));
    let safety = match window.unconfirmed_workers.join(", ") {
        names if names.is_empty() => "The master may be away until then.".to_owned(),
        names => format!(
            "These workers have not confirmed it, and their packages may not survive the master's \
             absence: {names}."
        ),
    };
    format!("Nothing new starts until {end}. {safety}")
}
