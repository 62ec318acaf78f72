//! The scale benchmark: `cargo bench --bench scale`. `docs/benchmarks.md` gives its method.

#![expect(clippy::print_stdout, reason = "the figures are its product")]

mod crowd;
#[path = "../load/figures.rs"]
mod figures;
#[path = "../load/fleet.rs"]
#[expect(dead_code, reason = "it serves the load benchmark too")]
mod fleet;
mod flood;
mod meter;
mod stand_in;
#[path = "../load/workload.rs"]
#[expect(dead_code, reason = "it serves the load benchmark too")]
mod workload;

use std::error::Error;
use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use figures::is_chosen;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    host::allow_many_handles();
    if is_chosen("logs") {
        flood::measure().await?;
    }
    if is_chosen("workers") {
        crowd::measure().await?;
    }
    Ok(())
}

fn new_key() -> String {
    format!("{:032x}", fastrand::u128(..))
}

/// Fails unless the query, on the master's own file, gives that number.
fn expect_in_catalog(folder: &Path, query: &str, expected: usize) -> Result<()> {
    let path = folder.join("master/catalog.db");
    let file = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    match file.query_row(query, [], |row| row.get::<_, usize>(0))? {
        found if found == expected => Ok(()),
        found => Err(format!("{query} gives {found}, and should give {expected}").into()),
    }
}
