//! The catalog benchmark: `cargo bench --bench catalog`. `docs/benchmarks.md` gives its method.

#![expect(clippy::print_stdout, reason = "the figures are its product")]

#[path = "../load/figures.rs"]
mod figures;
mod fill;
#[path = "../load/fleet.rs"]
#[expect(dead_code, reason = "it serves the load benchmark too")]
mod fleet;
mod pages;
mod purge;
mod rest;
#[path = "../load/workload.rs"]
#[expect(dead_code, reason = "it serves the load benchmark too")]
mod workload;

use std::error::Error;
use std::time::Instant;

use figures::is_chosen;
use fleet::Fleet;
use workload::Workload;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

/// All of it is inside the default retention window.
const SIZE: fill::Size = fill::Size {
    executions: 1_000_000,
    days: 360,
    long_log: 100_000,
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let scratch = fleet::scratch_folder()?;
    let folder = scratch.path();
    let model = fill::run_once(folder).await?;
    let began = Instant::now();
    let history = fill::fill(&folder.join("master/catalog.db"), model, SIZE)?;
    println!(
        "{} executions and {} messages, stored in {:.0} s.",
        SIZE.executions,
        history.messages,
        began.elapsed().as_secs_f64()
    );
    let fleet = Fleet::start(folder, &Workload::Trivial.prepare(folder)?).await?;
    let mut misses = Vec::new();
    if is_chosen("pages") {
        misses.extend(pages::measure(&fleet, &history).await?);
    }
    if is_chosen("purge") {
        misses.extend(purge::measure(&fleet, &history).await?);
    }
    if misses.is_empty() {
        Ok(())
    } else {
        Err(format!("too slow: {}", misses.join("; ")).into())
    }
}
