//! What one dispatch costs the master, as workers and the queue grow.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use model::api::StartRequest;
use model::options::{MAX_CONCURRENT_RUNS, PRIORITY, REQUIRED_TAGS};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::fleet::{self, Fleet};
use crate::meter::Meter;
use crate::stand_in::{ENDLESS, Pace, StandIn};
use crate::workload::Workload;
use crate::{Result, expect_in_catalog, new_key};

const FEW: usize = 20;
const MANY: usize = 2000;
/// The first workers come to hold an execution that never ends.
const STUCK: usize = 100;
const SITES: usize = 10;
const QUEUED: usize = 100_000;
/// Enough to keep every worker busy, and a backlog for each site.
const RUNNABLE: usize = 10_000;
const DISPATCHES: usize = 3000;
const CLIENTS: usize = 64;

struct Crowd {
    fleet: Fleet,
    meter: Meter,
    pace: Arc<Pace>,
    workers: JoinSet<Result<()>>,
    ended: usize,
    /// Of the first row.
    base_cost: Option<f64>,
}

pub async fn measure() -> Result<()> {
    let scratch = fleet::scratch_folder()?;
    let settings = [("SCALEOUT_MAX_QUEUE_LENGTH", (2 * QUEUED).to_string())];
    let fleet = Fleet::start(scratch.path(), &settings).await?;
    for real in fleet.api.workers().await? {
        let id = real.id.to_string();
        fleet.api.set_worker_enabled(&id, false).await?;
    }
    let mut crowd = Crowd {
        fleet,
        meter: Meter::of_master()?,
        pace: Arc::new(Pace {
            may_end: Semaphore::new(0),
            ended: Semaphore::new(0),
        }),
        workers: JoinSet::new(),
        ended: 0,
        base_cost: None,
    };
    println!(
        "\n| Workers | Queue | Master's CPU a dispatch, µs | Ratio | Master's memory, MiB |\n\
         | --- | --- | --- | --- | --- |"
    );
    crowd.join(0..FEW).await?;
    let few = crowd.row("Empty").await?;
    crowd.join(FEW..MANY).await?;
    let many = crowd.row("Empty").await?;
    crowd.submit(STUCK, endless).await?;
    crowd.submit(QUEUED, blocked).await?;
    let queued = crowd.row(&format!("{QUEUED} that cannot start")).await?;
    crowd.submit(RUNNABLE, runnable).await?;
    let queue = format!("Those, and {RUNNABLE} that keep every worker busy");
    crowd.row(&queue).await?;
    println!(
        "\nThe master holds {:.0} KiB for each worker, and {:.1} KiB for each queued execution.",
        (many - few) / (MANY - FEW) as f64,
        (queued - many) / QUEUED as f64
    );
    crowd.verify()
}

impl Crowd {
    async fn join(&mut self, numbers: Range<usize>) -> Result<()> {
        for number in numbers {
            let system = ["linux", "windows"][number / SITES % 2];
            let tags = format!("{system},site-{}", number % SITES);
            let Fleet { api, folder, .. } = &self.fleet;
            let worker = StandIn::join(api, folder, id_of(number).parse()?, tags).await?;
            self.workers.spawn(worker.run(Arc::clone(&self.pace)));
        }
        Ok(())
    }

    async fn submit(&self, count: usize, shape: fn(&mut StartRequest, usize)) -> Result<()> {
        let mut clients = JoinSet::new();
        for client in 0..CLIENTS {
            let (api, plain) = (self.fleet.api.clone(), self.request());
            clients.spawn(async move {
                for number in (client..count).step_by(CLIENTS) {
                    let mut request = plain.clone();
                    shape(&mut request, number);
                    api.start(&request, &new_key()).await?;
                }
                Result::Ok(())
            });
        }
        clients.join_all().await.into_iter().collect()
    }

    /// One start and one result at a time, so that the cost does not depend on how they overlap.
    async fn dispatch(&mut self, count: usize) -> Result<()> {
        for number in 0..count {
            let mut request = self.request();
            runnable(&mut request, number);
            self.fleet.api.start(&request, &new_key()).await?;
            self.pace.may_end.add_permits(1);
            let ended = timeout(Duration::from_secs(30), self.pace.ended.acquire());
            tokio::select! {
                ended = ended => ended??.forget(),
                Some(failed) = self.workers.join_next() => failed??,
            }
        }
        self.ended += count;
        Ok(())
    }

    /// Returns the memory in KiB.
    async fn row(&mut self, queue: &str) -> Result<f64> {
        // A worker opens its second connection for its first result, and then keeps it.
        self.dispatch(self.workers.len()).await?;
        let before = self.meter.cpu()?;
        self.dispatch(DISPATCHES).await?;
        let cost = (self.meter.cpu()? - before).as_secs_f64() * 1e6 / DISPATCHES as f64;
        let ratio = cost / *self.base_cost.get_or_insert(cost);
        let (workers, memory) = (self.workers.len(), self.meter.memory_kib()?);
        let mebibytes = memory / 1024.0;
        println!("| {workers} | {queue} | {cost:.0} | {ratio:.2} | {mebibytes:.0} |");
        Ok(memory)
    }

    fn request(&self) -> StartRequest {
        Workload::Trivial.request(&self.fleet.folder, 0)
    }

    fn verify(&self) -> Result<()> {
        let expect = |query, count| expect_in_catalog(&self.fleet.folder, query, count);
        let succeeded = "SELECT count(*) FROM operations WHERE operation_type = 200 AND status = 7";
        expect(succeeded, self.ended)?;
        expect("SELECT count(*) FROM attempts WHERE turn > 1", 0)?;
        let blocked_yet_started = "SELECT count(*) FROM attempts JOIN execution_parameters
             USING (execution_id) WHERE name = 'PRIORITY' AND CAST(value AS INTEGER) >= 10";
        expect(blocked_yet_started, 0)
    }
}

fn id_of(worker: usize) -> String {
    format!("{:032x}", worker + 1)
}

fn set(request: &mut StartRequest, option: &str, value: impl ToString) {
    (request.options).insert(option.to_owned(), value.to_string().into());
}

/// Half of them need a site's worker.
fn runnable(request: &mut StartRequest, number: usize) {
    set(request, PRIORITY, number / 2 % 3);
    if number.is_multiple_of(2) {
        set(
            request,
            REQUIRED_TAGS,
            format!("site-{}", number / 2 % SITES),
        );
    }
}

fn endless(request: &mut StartRequest, number: usize) {
    ENDLESS.clone_into(&mut request.package);
    request.workers = vec![id_of(number)];
}

/// Ahead of all that can run, in some thousands of groups, for four kinds of reason.
fn blocked(request: &mut StartRequest, number: usize) {
    set(request, PRIORITY, 10 + number % 7);
    let mut dice = fastrand::Rng::with_seed(number as u64);
    let site = dice.usize(..SITES);
    match number % 4 {
        0 => set(
            request,
            REQUIRED_TAGS,
            format!("linux,absent-{}", dice.usize(..1000)),
        ),
        1 => set(request, REQUIRED_TAGS, format!("linux,windows,site-{site}")),
        2 => request.workers = Vec::from([(); 2].map(|()| id_of(dice.usize(..STUCK)))),
        _ => {
            ENDLESS.clone_into(&mut request.package);
            set(request, REQUIRED_TAGS, format!("site-{site}"));
            set(request, MAX_CONCURRENT_RUNS, dice.usize(1..=STUCK));
        }
    }
}
