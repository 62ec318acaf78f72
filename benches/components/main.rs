//! Times each task and data flow component at a usual size and at ten times it:
//! `cargo bench --bench components [-- PART_OF_A_NAME...]`. `docs/benchmarks.md` gives its method.

#![expect(clippy::print_stdout, reason = "the figures are its product")]
#![allow(clippy::unwrap_used)]

extern crate engine as scaleout_engine;

#[allow(dead_code, reason = "the engine's tests use the rest")]
#[path = "../../crates/engine/tests/dataflow"]
mod dataflow {
    pub mod designer;
    pub mod storage_server;
}

#[allow(dead_code, reason = "the engine's tests use the rest")]
#[path = "../../crates/engine/tests/control_flow"]
mod control_flow {
    pub mod harness;
    pub mod parts;
}

mod bench;
mod expressions;
mod flat_files;
mod held;
mod keyed;
mod lake;
mod orders;
mod tasks;
mod transforms;

use control_flow::{harness, parts};
use dataflow::{designer, storage_server};

use bench::{Bench, Cost};

const GROUPS: &[&[Case]] = &[
    flat_files::CASES,
    expressions::CASES,
    transforms::CASES,
    held::CASES,
    keyed::CASES,
    lake::CASES,
    tasks::CASES,
];

/// A name, the usual size with its unit, and a function that writes the input for a size, calls
/// [`Bench::run`] and checks what came of it.
pub struct Case(&'static str, usize, &'static str, fn(&Bench, usize));

fn main() {
    let words = std::env::args().skip(1);
    let parts: Vec<_> = words.filter(|word| !word.starts_with('-')).collect();
    let is_chosen = |name: &str| parts.is_empty() || parts.iter().any(|part| name.contains(part));
    println!("| Case | Usual size | Time | At ten times | Ratio | CPU time | For each | Memory |");
    println!("| --- | --- | --- | --- | --- | --- | --- | --- |");
    for Case(name, usual, unit, case) in GROUPS.iter().copied().flatten() {
        if !is_chosen(name) {
            continue;
        }
        let [small, large] = [*usual, usual * 10].map(|size| {
            let bench = Bench::new();
            case(&bench, size);
            bench.finish(name)
        });
        println!(
            "| {name} | {usual} {unit} | {} |",
            cells(small, large, usual * 10)
        );
    }
}

/// All but the first are of the large run.
fn cells(small: Cost, large: Cost, size: usize) -> String {
    let [short, long] = [small, large].map(|cost| cost.elapsed.as_secs_f64() * 1e3);
    let cpu = large.cpu.map(|cpu| format!("{} ms", cpu.as_millis()));
    let memory = large.peak_kib.map(|kib| format!("{} MiB", kib / 1024));
    format!(
        "{short:.0} ms | {long:.0} ms | {:.1} | {} | {:.2} µs | {}",
        long / short,
        cpu.unwrap_or_default(),
        long * 1e3 / size as f64,
        memory.unwrap_or_default(),
    )
}
