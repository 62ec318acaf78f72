//! Times the engine against the T-SQL server that `SCALEOUT_TEST_MSSQL` names, in a database where
//! it may make and drop tables: `cargo bench --bench sql_server [-- PART_OF_A_NAME...]`.

#![expect(clippy::print_stdout, reason = "the figures are its product")]
#![allow(clippy::unwrap_used)]

#[allow(dead_code, reason = "the engine's tests use the rest")]
#[path = "../../crates/engine/tests/dataflow"]
mod dataflow {
    pub mod designer;
    pub mod storage_server;
}

#[allow(dead_code, reason = "the other benchmark uses the rest")]
#[path = "../components/bench.rs"]
mod bench;
mod bulk;
mod round_trips;

use std::env;

use dataflow::{designer, storage_server};
use mssql::{Connection, Target, Until};

use bench::Cost;
use designer::Design;

pub struct Server(String);

fn main() {
    let Ok(server) = env::var("SCALEOUT_TEST_MSSQL").map(Server) else {
        return println!("Set SCALEOUT_TEST_MSSQL to a connection string.");
    };
    if let Ok(job) = env::var(bulk::BARE_JOB) {
        return bulk::with_tiberius(&server, &job);
    }
    let parts: Vec<_> = env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let is_chosen = |name: &str| parts.is_empty() || parts.iter().any(|part| name.contains(part));
    bulk::report(&server, &is_chosen);
    println!();
    round_trips::report(&server, &is_chosen);
    server.run("DROP TABLE IF EXISTS scaleout_source; DROP TABLE IF EXISTS scaleout_copy");
}

impl Server {
    pub fn target(&self) -> Target {
        Target::parse(&self.0).unwrap()
    }

    /// Gives the first value of its last result, if that is an `int`.
    pub fn run(&self, sql: &str) -> Option<usize> {
        let until = Until::default();
        let mut connection = Connection::open(&self.target(), &until).unwrap();
        let results = connection.block_on(&until, async |client| {
            Ok(client.simple_query(sql).await?.into_results().await?)
        });
        results
            .unwrap()
            .last()?
            .first()?
            .get::<i32, _>(0)?
            .try_into()
            .ok()
    }

    pub fn create(&self, table: &str, columns: &str) {
        self.run(&format!(
            "DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({columns})"
        ));
    }

    pub fn design(&self) -> Design {
        let mut design = Design::default();
        design.add_manager("db", "OLEDB", &self.0);
        design
    }
}

/// Elapsed time, and the client's CPU time.
fn cells(cost: Cost) -> String {
    let cpu = cost.cpu.map(|cpu| format!("{} ms", cpu.as_millis()));
    format!(
        "{} ms | {}",
        cost.elapsed.as_millis(),
        cpu.unwrap_or_default()
    )
}
