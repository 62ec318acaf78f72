//! Reads and copies a table through the engine, and through a bare tiberius loop.

use std::env;
use std::process::Command;

use futures_util::TryStreamExt;
use mssql::tiberius::TokenRow;
use mssql::{Connection, Until};

use crate::bench::{Bench, Cost, measure};
use crate::{Server, cells};

/// Set for the process that runs the loop: `read` or `copy`, and the number of rows.
pub const BARE_JOB: &str = "SCALEOUT_BENCH_BARE_JOB";
const ROUNDS: usize = 3;

/// Its type on the server and in the flow, and its value.
type Column = (&'static str, &'static str, &'static str);

const USUAL: &[Column] = &[
    ("int", "i4", "1234567"),
    ("float", "r8", "12.5"),
    ("datetime", "dbTimeStamp", "'2024-02-29T13:02:03'"),
    ("varchar(20)", "str:20", "'AB-1234'"),
    ("nvarchar(50)", "wstr:50", "N'Zoë Example of Somewhere'"),
];
const LONG: &[Column] = &[
    ("int", "i4", "1"),
    (
        "nvarchar(max)",
        "nText",
        "REPLICATE(CAST(N'Zoë writes at length. ' AS nvarchar(max)), 900)",
    ),
];

/// A name, its columns, how often they repeat, and the power of two that gives its rows.
const SHAPES: [(&str, &[Column], usize, u32); 3] = [
    ("5 columns", USUAL, 1, 19),
    ("100 columns", USUAL, 20, 15),
    ("long text", LONG, 1, 12),
];

pub fn report(server: &Server, is_chosen: &dyn Fn(&str) -> bool) {
    println!("| Job | Rows | tiberius | Its CPU time | Engine | Its CPU time | Ratio of times |");
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    for (shape, columns, repeats, doublings) in SHAPES {
        let jobs = ["read", "copy"].map(|job| (job, format!("{job}, {shape}")));
        let jobs: Vec<_> = jobs.iter().filter(|(_, name)| is_chosen(name)).collect();
        if jobs.is_empty() {
            continue;
        }
        let (columns, rows) = (columns.repeat(repeats), 1 << doublings);
        fill(server, &columns, doublings);
        for (job, name) in jobs {
            let package = package(server, &columns, job, rows);
            let checked = |cost| {
                let copied =
                    server.run("SELECT COUNT(*) FROM scaleout_copy; TRUNCATE TABLE scaleout_copy");
                assert_eq!(copied, Some(if *job == "copy" { rows } else { 0 }));
                cost
            };
            let rounds = [(); ROUNDS].map(|()| {
                let mut bare = Command::new(env::current_exe().unwrap());
                let (succeeded, bare) = measure(bare.env(BARE_JOB, format!("{job} {rows}")));
                assert!(succeeded);
                let (bare, bench) = (checked(bare), Bench::new());
                bench.run(&package);
                [bare, checked(bench.finish(name))]
            });
            let [bare, own] = [0, 1].map(|way| median(rounds.map(|round| round[way])));
            let ratio = own.elapsed.div_duration_f64(bare.elapsed);
            println!(
                "| {name} | {rows} | {} | {} | {ratio:.2} |",
                cells(bare),
                cells(own)
            );
        }
    }
}

fn median(mut costs: [Cost; ROUNDS]) -> Cost {
    costs.sort_by_key(|cost| cost.elapsed);
    costs[ROUNDS / 2]
}

fn list(columns: &[Column], separator: &str, item: fn(usize, &Column) -> String) -> String {
    let items = columns.iter().enumerate().map(|(at, own)| item(at, own));
    items.collect::<Vec<_>>().join(separator)
}

fn fill(server: &Server, columns: &[Column], doublings: u32) {
    for table in ["scaleout_source", "scaleout_copy"] {
        server.create(
            table,
            &list(columns, ",", |at, own| format!("c{at} {}", own.0)),
        );
    }
    let values = list(columns, ",", |_, own| own.2.to_owned());
    let double =
        "INSERT INTO scaleout_source SELECT * FROM scaleout_source;".repeat(doublings as usize);
    server.run(&format!(
        "INSERT INTO scaleout_source VALUES ({values}); {double}"
    ));
}

fn package(server: &Server, columns: &[Column], job: &str, count: usize) -> String {
    let mut design = server.design();
    let columns = list(columns, " ", |at, own| format!("c{at}:{}", own.1));
    let table = [("AccessMode", "0"), ("OpenRowset", "scaleout_source")];
    let (rows, _) = design.read_with("OLEDBSource", "read", &table, &columns);
    if job == "copy" {
        design.fill("scaleout_copy", &[("AccessMode", "3")], &rows);
    } else {
        design.variable("Count", 0);
        design.count("count", &rows, "User::Count");
        design.end_task();
        let fails_if_wrong = format!("@Count = 1 / (@Count == {count} ? 1 : 0)");
        design.task(
            "ExpressionTask",
            &format!("<ExpressionTask Expression='{fails_if_wrong}'/>"),
        );
    }
    design.package()
}

pub fn with_tiberius(server: &Server, job: &str) {
    let (target, until) = (server.target(), Until::default());
    let (job, expected) = job.split_once(' ').unwrap();
    let mut reader = Connection::open(&target, &until).unwrap();
    let count = reader.block_on(&until, async |reader| {
        let query = reader.simple_query("SELECT * FROM scaleout_source");
        let mut rows = query.await?.into_row_stream();
        if job == "read" {
            return Ok(rows.try_fold(0, async |count, _| Ok(count + 1)).await?);
        }
        let mut writer = mssql::connect(&target).await?;
        let mut load = writer.bulk_insert("scaleout_copy").await?;
        while let Some(row) = rows.try_next().await? {
            let mut values = TokenRow::with_capacity(row.len());
            row.into_iter().for_each(|value| values.push(value));
            load.send(values).await?;
        }
        Ok(load.finalize().await?.total())
    });
    assert_eq!(count.unwrap().to_string(), expected);
}
