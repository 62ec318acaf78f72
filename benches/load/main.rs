//! The load benchmark: `cargo bench --bench load`. `docs/benchmarks.md` gives its method.

#![expect(clippy::print_stdout, reason = "the figures are its product")]

mod figures;
mod fleet;
mod starts;
mod workload;

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use model::api::ExecutionFilter;
use model::{ExecutionId, Status};
use tokio::task::JoinSet;
use tokio::time::sleep;

use figures::{is_chosen, percentiles};
use fleet::{Fleet, SLOTS, WORKERS};
use workload::Workload;

const CLIENTS: usize = 16;
const WARM_UP: usize = 40;
const SEQUENTIAL: usize = 200;
const BURST: usize = 3000;
const POLL: Duration = Duration::from_millis(10);

const PARTS: [(&str, Workload, Settings); 3] = [
    ("trivial", Workload::Trivial, &[]),
    ("package", Workload::Package, &[]),
    (
        "reuse",
        Workload::Package,
        &[("SCALEOUT_EXECUTOR_TIME_TO_LIVE", "00:10:00")],
    ),
];

type Settings = &'static [(&'static str, &'static str)];
type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    println!(
        "{WORKERS} workers of {SLOTS} slots, {CLIENTS} clients, an fsync before every acknowledgement."
    );
    println!(
        "TaskRequestMaxCPU is 100, and `reuse` sets ExecutorTimeToLive; every other setting has its default."
    );
    // Removed only at the end: ext4 is slow to create files just after many have been deleted.
    let folder = fleet::scratch_folder()?;
    let parts = PARTS.iter().filter(|part| is_chosen(part.0));
    for (index, &(name, workload, settings)) in parts.enumerate() {
        if index == 0 {
            println!(
                "\n| | To the start: p50, p99 | To the final status: p50, p99 | Executions a second \
                 | Memory: idle, peak | Cold start to the first result |\n{}|",
                "| --- ".repeat(6)
            );
        }
        measure(&folder.path().join(name), name, workload, settings).await?;
    }
    if is_chosen("runtime") {
        starts::measure().await?;
    }
    Ok(())
}

async fn measure(folder: &Path, name: &str, workload: Workload, settings: Settings) -> Result<()> {
    let mut launcher = workload.prepare(folder)?;
    launcher.extend(settings.iter().map(|&(key, value)| (key, value.to_owned())));
    let began = Instant::now();
    let fleet = Fleet::start(folder, &launcher).await?;
    let load = Arc::new(Load {
        fleet,
        workload,
        submitted: AtomicUsize::new(0),
    });
    load.burst(1).await?;
    let cold_start = began.elapsed();
    load.burst(WARM_UP).await?;
    sleep(Duration::from_secs(2)).await;
    let idle = load.fleet.memory_mib();
    let (to_start, to_status) = load.latencies().await?;
    let rate = BURST as f64 / load.burst(BURST).await?.as_secs_f64();
    let peak = load.peak_memory().await?;
    load.verify().await?;

    println!(
        "| {name} | {} | {} | {rate:.0} | {idle:.0} MiB, {peak:.0} MiB | {:.2} s |",
        latency(to_start),
        latency(to_status),
        cold_start.as_secs_f64()
    );
    Ok(())
}

fn latency(milliseconds: Vec<f64>) -> String {
    let [median, tail] = percentiles(milliseconds);
    format!("{median:.2} ms, {tail:.2} ms")
}

struct Load {
    fleet: Fleet,
    workload: Workload,
    submitted: AtomicUsize,
}

impl Load {
    async fn submit(&self) -> Result<ExecutionId> {
        let job = self.submitted.fetch_add(1, Ordering::Relaxed);
        let request = self.workload.request(&self.fleet.folder, job);
        Ok(self.fleet.api.start(&request, &job.to_string()).await?)
    }

    /// One at a time, on an idle fleet.
    async fn latencies(&self) -> Result<(Vec<f64>, Vec<f64>)> {
        let (mut to_start, mut to_status) = (Vec::new(), Vec::new());
        let mut gaps = fastrand::Rng::with_seed(1);
        for _ in 0..SEQUENTIAL {
            // Uneven, so as not to lock on to a timer.
            sleep(Duration::from_millis(gaps.u64(30..70))).await;
            let sent = Timestamp::now();
            let execution = self.submit().await?;
            let since_sent = |time: Timestamp| time.duration_since(sent).as_secs_f64() * 1000.0;
            sleep(POLL).await;
            self.fleet.wait_for_end(execution).await?;
            let ended = self
                .fleet
                .api
                .execution(execution)
                .await?
                .execution
                .end_time;
            to_status.extend(ended.map(since_sent));
            to_start.push(since_sent(
                self.workload.start_time(&self.fleet, execution).await?,
            ));
        }
        Ok((to_start, to_status))
    }

    /// From the first submit until the last final status is durable.
    async fn burst(self: &Arc<Self>, count: usize) -> Result<Duration> {
        let (began, mut clients) = (Instant::now(), JoinSet::new());
        for client in 0..CLIENTS {
            let load = Arc::clone(self);
            clients.spawn(async move {
                for _ in (client..count).step_by(CLIENTS) {
                    load.submit().await?;
                }
                Result::Ok(())
            });
        }
        clients
            .join_all()
            .await
            .into_iter()
            .collect::<Result<()>>()?;
        while self.fleet.api.master().await?.unfinished_tasks > 0 {
            sleep(POLL).await;
        }
        Ok(began.elapsed())
    }

    /// Sampling costs CPU, so it has a burst of its own.
    async fn peak_memory(self: &Arc<Self>) -> Result<f64> {
        let (mut burst, mut peak) = (std::pin::pin!(self.burst(BURST)), 0.0_f64);
        loop {
            tokio::select! {
                done = &mut burst => return done.map(|_| peak),
                () = sleep(POLL * 10) => peak = peak.max(self.fleet.memory_mib()),
            }
        }
    }

    async fn verify(&self) -> Result<()> {
        let submitted = self.submitted.load(Ordering::Relaxed);
        let filter = ExecutionFilter {
            limit: Some(10_000),
            status: Some(Status::Succeeded),
            ..ExecutionFilter::default()
        };
        let succeeded = self.fleet.api.executions(&filter).await?.len();
        let ran = self.workload.runs(&self.fleet.folder)?;
        if (succeeded, ran) != (submitted, submitted) {
            return Err(
                format!("{submitted} were submitted, {ran} ran and {succeeded} succeeded").into(),
            );
        }
        Ok(())
    }
}
