//! Starts with and without a purge, in alternate rounds, so that the machine's moods touch both.

use std::fs;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use model::api::ExecutionFilter;
use tokio::time::sleep;

use crate::figures::percentiles;
use crate::fill::History;
use crate::fleet::Fleet;
use crate::workload::Workload;
use crate::{Result, SIZE};

const KEPT_DAYS: i64 = SIZE.days - 11;
const IDLE_STARTS: usize = 300;
const PURGE_STARTS: usize = 900;
/// Longer than the master waits after a property has changed.
const SETTLE: Duration = Duration::from_millis(1200);

/// In milliseconds from just before the call.
#[derive(Default)]
struct Latencies {
    to_answer: Vec<f64>,
    to_process: Vec<f64>,
}

/// Returns the figures that more than doubled.
pub async fn measure(fleet: &Fleet, history: &History) -> Result<Vec<String>> {
    let size_before = megabytes(fleet)?;
    // A day short of the window's edge, which moves as the benchmark runs.
    let doomed = ExecutionFilter {
        before: Some(history.aged(KEPT_DAYS + 1)),
        limit: Some(1),
        ..ExecutionFilter::default()
    };
    // The execution that the history was copied from comes before all of it, and is new.
    let edge = Timestamp::now() - SignedDuration::from_hours(24 * KEPT_DAYS);
    let is_purging = async || {
        let found = fleet.api.executions(&doomed).await?;
        Result::Ok(found.iter().any(|execution| execution.created_time < edge))
    };
    let (mut idle, mut purging) = (Latencies::default(), Latencies::default());
    let mut purge_time = Duration::ZERO;
    configure(fleet, "OPERATION_CLEANUP_ENABLED", "FALSE").await?;
    configure(fleet, "RETENTION_WINDOW", &KEPT_DAYS.to_string()).await?;
    while is_purging().await? {
        configure(fleet, "OPERATION_CLEANUP_ENABLED", "FALSE").await?;
        sleep(SETTLE).await;
        for _ in 0..IDLE_STARTS {
            idle.start(fleet).await?;
        }
        configure(fleet, "OPERATION_CLEANUP_ENABLED", "TRUE").await?;
        sleep(SETTLE).await;
        let began = Instant::now();
        for _ in 0..PURGE_STARTS {
            if !is_purging().await? {
                break;
            }
            purging.start(fleet).await?;
        }
        purge_time += began.elapsed();
    }
    println!(
        "\nA purge of {} executions took {:.0} s, and the files from {size_before:.0} MB to {:.0} MB.",
        SIZE.executions * (SIZE.days - KEPT_DAYS - 1) / SIZE.days,
        purge_time.as_secs_f64(),
        megabytes(fleet)?
    );
    println!(
        "{} starts at idle, {} during the purge:",
        idle.to_answer.len(),
        purging.to_answer.len()
    );
    let misses = [
        compare("the answer", idle.to_answer, purging.to_answer),
        compare("process start", idle.to_process, purging.to_process),
    ];
    Ok(misses.into_iter().flatten().collect())
}

fn compare(until: &str, idle: Vec<f64>, purging: Vec<f64>) -> Option<String> {
    let ([idle_median, idle_tail], [median, tail]) = (percentiles(idle), percentiles(purging));
    let ratio = tail / idle_tail;
    println!(
        "  submit to {until}: p50 {idle_median:.2} ms and {median:.2} ms, \
         p99 {idle_tail:.2} ms and {tail:.2} ms, which is {ratio:.2} times"
    );
    (ratio > 2.0).then(|| format!("submit to {until} during a purge"))
}

impl Latencies {
    async fn start(&mut self, fleet: &Fleet) -> Result<()> {
        // Uneven, so as not to lock on to the purge's pace.
        sleep(Duration::from_millis(fastrand::u64(3..13))).await;
        let request = Workload::Trivial.request(&fleet.folder, 0);
        let key = format!("{:032X}", fastrand::u128(..));
        let sent = Timestamp::now();
        let since_sent = |time: Timestamp| time.duration_since(sent).as_secs_f64() * 1000.0;
        let execution = fleet.api.start(&request, &key).await?;
        self.to_answer.push(since_sent(Timestamp::now()));
        fleet.wait_for_end(execution).await?;
        let started = Workload::Trivial.start_time(fleet, execution).await?;
        self.to_process.push(since_sent(started));
        Ok(())
    }
}

async fn configure(fleet: &Fleet, property: &str, value: &str) -> Result<()> {
    Ok(fleet.api.configure(property, value.to_owned()).await?)
}

fn megabytes(fleet: &Fleet) -> Result<f64> {
    let size = |name| fs::metadata(fleet.folder.join("master").join(name)).map(|file| file.len());
    Ok((size("catalog.db")? + size("catalog.db-wal")?) as f64 / 1e6)
}
