//! A flood of log events from a real worker, and starts beside it.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use model::api::StartRequest;
use tokio::time::sleep;

use crate::figures::percentiles;
use crate::fleet::{self, Fleet};
use crate::meter::Meter;
use crate::workload::Workload;
use crate::{Result, expect_in_catalog, new_key};

const CHATTER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/scale/chatter.c");
/// Idle and flooded rounds alternate, so that the machine's moods touch both.
const ROUNDS: usize = 3;
const ROUND: Duration = Duration::from_secs(3);
const STEADY: Chatter = Chatter {
    package: "SplitOrders.dtsx",
    rate: 210_000,
    lines: 210_000 * ROUND.as_secs() as usize,
};
const FLAT_OUT: Chatter = Chatter {
    package: "PriceOrders.dtsx",
    rate: 0,
    lines: 1_000_000,
};

/// The program that runs in a package's place.
struct Chatter {
    package: &'static str,
    rate: usize,
    lines: usize,
}

/// Milliseconds to each process start, and what the floods beside them took.
#[derive(Default)]
struct Figures {
    starts: Vec<f64>,
    lines: usize,
    elapsed: Duration,
    cpu: Duration,
}

pub async fn measure() -> Result<()> {
    let scratch = fleet::scratch_folder()?;
    let fleet = Fleet::start(scratch.path(), &prepare(scratch.path())?).await?;
    let [mut idle, mut steady, mut flat_out] = [(); 3].map(|()| Figures::default());
    for _ in 0..20 {
        start(&fleet).await?;
    }
    for _ in 0..ROUNDS {
        let began = Instant::now();
        while began.elapsed() < ROUND {
            idle.starts.push(start(&fleet).await?);
        }
        steady.add_flood(&fleet, &STEADY).await?;
    }
    flat_out.add_flood(&fleet, &FLAT_OUT).await?;

    println!(
        "\n| Log | Events stored a second | Master's CPU an event, µs | Starts | To process start: \
         p50, p99, ms | Ratio of the p99s |\n| --- | --- | --- | --- | --- | --- |"
    );
    let [_, idle_tail] = percentiles(idle.starts.clone());
    for (name, own) in [("None", idle), ("Steady", steady), ("Flat out", flat_out)] {
        let (count, [median, tail]) = (own.starts.len(), percentiles(own.starts));
        let rate = own.lines as f64 / own.elapsed.as_secs_f64();
        let cost = own.cpu.as_secs_f64() * 1e6 / own.lines as f64;
        let log = match own.lines {
            0 => "|".to_owned(),
            _ => format!("{rate:.0} | {cost:.1}"),
        };
        let ratio = tail / idle_tail;
        println!("| {name} | {log} | {count} | {median:.2}, {tail:.2} | {ratio:.2} |");
    }
    Ok(())
}

/// The workers run the program that has the package's name.
fn prepare(folder: &Path) -> Result<Vec<(&'static str, String)>> {
    let mut settings = Workload::Trivial.prepare(folder)?;
    let trivial = Workload::Trivial.request(folder, 0).package;
    fs::copy(folder.join("stamp"), folder.join(trivial))?;
    for own in [STEADY, FLAT_OUT] {
        let mut compiler = Command::new("cc");
        compiler.args([
            format!("-DRATE={}", own.rate),
            format!("-DLINES={}", own.lines),
        ]);
        compiler.args(["-O2", CHATTER, "-o"]);
        if !compiler.arg(folder.join(own.package)).status()?.success() {
            return Err("cannot compile chatter.c".into());
        }
    }
    for (_, value) in &mut settings {
        *value = value.replacen("/stamp\"", "/{package}\"", 1);
    }
    Ok(settings)
}

impl Figures {
    /// From the start's call until the whole log is on the master's disk.
    async fn add_flood(&mut self, fleet: &Fleet, chatter: &Chatter) -> Result<()> {
        let request = StartRequest {
            package: chatter.package.to_owned(),
            ..Workload::Trivial.request(&fleet.folder, 0)
        };
        let meter = Meter::of_master()?;
        let (began, cpu) = (Instant::now(), meter.cpu()?);
        let execution = fleet.api.start(&request, &new_key()).await?;
        // To follow its log would have the master read it after every commit.
        while !(fleet.api.execution(execution).await?.execution.status).is_final() {
            self.starts.push(start(fleet).await?);
        }
        fleet.wait_for_end(execution).await?;
        self.elapsed += began.elapsed();
        self.cpu += meter.cpu()? - cpu;
        self.lines += chatter.lines;
        let in_place = format!(
            "SELECT count(*) FROM (SELECT message, row_number() OVER (ORDER BY event_id) AS place
                                   FROM events WHERE execution_id = {execution})
             WHERE CAST(substr(message, 4) AS INTEGER) = place"
        );
        expect_in_catalog(&fleet.folder, &in_place, chatter.lines)
    }
}

/// In milliseconds.
async fn start(fleet: &Fleet) -> Result<f64> {
    // Uneven, so as not to lock on to the flood's pace.
    sleep(Duration::from_millis(fastrand::u64(5..15))).await;
    let (request, key) = (Workload::Trivial.request(&fleet.folder, 0), new_key());
    let sent = Timestamp::now();
    let execution = fleet.api.start(&request, &key).await?;
    // Asking at once would take CPU from the start.
    sleep(Duration::from_millis(5)).await;
    fleet.wait_for_end(execution).await?;
    let started = Workload::Trivial.start_time(fleet, execution).await?;
    Ok(started.duration_since(sent).as_secs_f64() * 1000.0)
}
