//! Paces the purge of old operations and project versions, so that starts hardly notice it.
//!
//! A start that arrives during a step waits for that step. So steps are about as short as a commit,
//! the writer is left alone most of the time, and checkpoints are made on another thread before
//! SQLite would make the writer do one.

use std::sync::Arc;
use std::time::{Duration, Instant};

use catalog::{Catalog, Error, Purged, Retention};
use jiff::Timestamp;
use model::with_causes;
use operations::Unavailable;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};

use crate::writer::Writer;

const INTERVAL: Duration = Duration::from_secs(3600);
/// Lets a start that has just looked up a version be stored before that version is removed.
const AFTER_A_CHANGE: Duration = Duration::from_secs(1);
const RETRY: Duration = Duration::from_secs(10);

const STEP: Duration = Duration::from_micros(300);
/// The pause after a step, as a multiple of how long it took with its commit.
const REST: u32 = 4;
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const STEPS_A_CHECKPOINT: usize = 8;

pub async fn run(writer: Writer, catalog: Arc<dyn Catalog>) {
    loop {
        // The writer logs why it failed.
        if round(&writer, &catalog).await.is_err() {
            sleep(RETRY).await;
        } else if timeout(INTERVAL, writer.purge_wanted.notified())
            .await
            .is_ok()
        {
            sleep(AFTER_A_CHANGE).await;
        }
    }
}

async fn round(writer: &Writer, catalog: &Arc<dyn Catalog>) -> Result<(), Unavailable> {
    let now = believed_time(writer).await?;
    let mut total = Purged::default();
    while !total.is_done {
        for _ in 0..STEPS_A_CHECKPOINT {
            let began = Instant::now();
            let step = ask(writer, move |retention| retention.purge(now, STEP));
            total.add(step.await?);
            if total.is_done {
                break;
            }
            sleep((began.elapsed() * REST).min(LONGEST_PAUSE)).await;
        }
        while is_log_held(catalog).await {
            sleep(LONGEST_PAUSE).await;
        }
    }
    if total.operations + total.versions > 0 {
        tracing::info!(
            "retention removed {} and {}",
            counted(total.operations, "operation"),
            counted(total.versions, "project version")
        );
    }
    Ok(())
}

async fn ask<T: Send + 'static>(
    writer: &Writer,
    job: impl FnOnce(&mut dyn Retention) -> Result<T, Error> + Send + 'static,
) -> Result<T, Unavailable> {
    let answer = writer.run(|turn| turn.catalog.retention().map(job).transpose());
    answer.await?.ok_or(Unavailable)
}

fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}

async fn believed_time(writer: &Writer) -> Result<Timestamp, Unavailable> {
    let now = Timestamp::now();
    let doubted = ask(writer, move |retention| retention.doubted_time(now));
    let believed = now.checked_sub(doubted.await?).unwrap_or(Timestamp::MIN);
    if believed < now {
        tracing::warn!(
            "the clock has jumped ahead, or the master was down for over a day. In case {now:.0} \
             is wrong, retention counts from {believed:.0} until a week after the jump"
        );
    }
    Ok(believed)
}

/// Makes a checkpoint. To go on while a slow query keeps it from finishing would fill the disk.
async fn is_log_held(catalog: &Arc<dyn Catalog>) -> bool {
    let catalog = Arc::clone(catalog);
    let checkpoint = spawn_blocking(move || {
        catalog
            .checkpoint()
            .inspect_err(|error| tracing::error!("{}", with_causes(error)))
    });
    !matches!(checkpoint.await, Ok(Ok(true)))
}
