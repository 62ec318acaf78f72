//! How long a runtime takes to start, and a package to begin in a cold and in a warm executor.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use model::Status;
use model::api::{RuntimeDefinition, RuntimeState};
use tokio::time::sleep;

use crate::fleet::{self, Fleet};
use crate::workload::Workload;
use crate::{Result, SEQUENTIAL, latency};

const NAME: &str = "bench";
const STARTS: usize = 20;
const GAP: Duration = Duration::from_millis(50);

pub async fn measure() -> Result<()> {
    let folder = fleet::scratch_folder()?;
    Workload::Package.prepare(folder.path())?;
    let fleet = Fleet::start(
        folder.path(),
        &[("SCALEOUT_LOCAL_NODES", "true".to_owned())],
    )
    .await?;
    let mut job = 0;
    println!("\n| On a runtime | p50, p99 |\n| --- | --- |");
    for (executor, time_to_live_seconds) in [("cold", 0), ("warm", 600)] {
        let definition = RuntimeDefinition {
            start_on_demand: true,
            time_to_live_seconds,
            ..RuntimeDefinition::default()
        };
        fleet.api.define_runtime(NAME, &definition).await?;
        first_event(&fleet, &mut job).await?;
        let mut times = Vec::new();
        for _ in 0..SEQUENTIAL {
            sleep(GAP).await;
            times.push(first_event(&fleet, &mut job).await?);
        }
        println!(
            "| To the first event, in a {executor} executor | {} |",
            latency(times)
        );
        stop(&fleet).await?;
    }
    let (mut on_demand, mut ordered) = (Vec::new(), Vec::new());
    for _ in 0..STARTS {
        on_demand.push(first_event(&fleet, &mut job).await?);
        stop(&fleet).await?;
        let began = Instant::now();
        fleet.api.start_runtime(NAME).await?;
        reach(&fleet, RuntimeState::Started).await?;
        ordered.push(began.elapsed().as_secs_f64() * 1000.0);
        stop(&fleet).await?;
    }
    println!(
        "| To the first event, when it is stopped | {} |",
        latency(on_demand)
    );
    println!("| To `started` | {} |", latency(ordered));
    Ok(())
}

/// In milliseconds.
async fn first_event(fleet: &Fleet, job: &mut usize) -> Result<f64> {
    *job += 1;
    let mut request = Workload::Package.request(&fleet.folder, *job);
    request
        .options
        .insert(model::options::RUNTIME.to_owned(), NAME.into());
    let sent = Timestamp::now();
    let execution = fleet.api.start(&request, &job.to_string()).await?;
    fleet.wait_for_end(execution).await?;
    if fleet.api.execution(execution).await?.execution.status != Status::Succeeded {
        return Err(format!("execution {execution} did not succeed").into());
    }
    let began = Workload::Package.start_time(fleet, execution).await?;
    Ok(began.duration_since(sent).as_secs_f64() * 1000.0)
}

async fn stop(fleet: &Fleet) -> Result<()> {
    fleet.api.stop_runtime(NAME, false).await?;
    reach(fleet, RuntimeState::Stopped).await
}

async fn reach(fleet: &Fleet, state: RuntimeState) -> Result<()> {
    fleet::until(async || {
        fleet
            .api
            .runtime(NAME)
            .await
            .ok()
            .filter(|own| own.state == state)
    })
    .await
    .map(drop)
}
