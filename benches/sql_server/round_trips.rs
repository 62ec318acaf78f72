//! The tasks and components that send a statement for each turn or row.

use testserver::{SYSADMIN, TestServer};

use crate::bench::Bench;
use crate::designer::references::Lookup;
use crate::designer::sql::{ROW_BY_ROW, parameter};
use crate::designer::{Design, Rows};
use crate::{Server, cells};

const COLUMNS: &str = "id:i4 name:wstr:20";
const DECLARED: &str = "id int NOT NULL PRIMARY KEY, name nvarchar(20)";
const COUNT: &str = "SELECT COUNT(*) FROM scaleout_copy";

/// A name, its usual size, and what runs and checks it. `scaleout_copy` is empty at its start.
type Case = (&'static str, usize, fn(&Server, &Bench, usize));

const CASES: [Case; 7] = [
    ("Execute SQL in a loop", 20, execute_sql),
    ("Row-by-row insert", 500, insert),
    ("OLE DB Command", 500, command),
    ("Lookup, no cache", 500, |server, bench, count| {
        look_up(server, bench, count, "2")
    }),
    ("Lookup, partial cache", 500, |server, bench, count| {
        look_up(server, bench, count, "1")
    }),
    ("Slowly Changing Dimension", 500, dimension),
    ("Bulk Insert in a loop, on the test server", 20, bulk_insert),
];

pub fn report(server: &Server, is_chosen: &dyn Fn(&str) -> bool) {
    println!("| Case | Usual size | Time | CPU time | At ten times | CPU time | For each |");
    println!("| --- | --- | --- | --- | --- | --- | --- |");
    for (name, usual, case) in CASES.into_iter().filter(|case| is_chosen(case.0)) {
        let [small, large] = [usual, 10 * usual].map(|size| {
            let bench = Bench::new();
            server.create("scaleout_copy", DECLARED);
            case(server, &bench, size);
            bench.finish(name)
        });
        let each = large.elapsed.as_micros() as usize / (10 * usual);
        println!(
            "| {name} | {usual} | {} | {} | {each} µs |",
            cells(small),
            cells(large)
        );
    }
}

/// The first task, in a For Loop that counts in `Turn`.
fn looped(mut design: Design, turns: usize) -> String {
    design.variable("Turn", 0);
    design.repeat_last_task(&format!("@Turn &lt; {turns}"), "@Turn = @Turn + 1");
    design.package()
}

fn execute_sql(server: &Server, bench: &Bench, turns: usize) {
    let (mut design, turn) = (server.design(), parameter("0", "Input", 3, "Turn"));
    design.sql_with(
        "db",
        "INSERT INTO scaleout_copy VALUES (?, N'x')",
        "",
        &[turn],
    );
    bench.run(&looped(design, turns));
    assert_eq!(server.run(COUNT), Some(turns));
}

/// Not every T-SQL server has `BULK INSERT`, or can see the file.
fn bulk_insert(_: &Server, bench: &Bench, turns: usize) {
    let own = TestServer::start();
    let server = Server(own.connection_string(SYSADMIN, "Scratch"));
    server.create("scaleout_copy", "id int");
    bench.write("in", "1\r\n".repeat(10));
    let mut design = server.design();
    design.add_manager("file", "FILE", &bench.path("in").to_string_lossy());
    let data = r#"<BulkInsertTaskData SourceConnectionName="{file}"
        DestinationConnectionName="{db}" DestinationTableName="scaleout_copy"/>"#;
    design.task("BulkInsertTask", data);
    bench.run(&looped(design, turns));
    assert_eq!(server.run(COUNT), Some(10 * turns));
}

/// From a file of so many rows, whose ids are all below `ids`.
fn flow(
    server: &Server,
    bench: &Bench,
    (count, ids): (usize, usize),
    rest: impl FnOnce(&mut Design, &Rows),
) {
    let rows = (0..count).map(|row| format!("{0},name {0}", row % ids));
    bench.table("in", COLUMNS, rows);
    let mut design = server.design();
    let (rows, _) = design.source("in", COLUMNS);
    rest(&mut design, &rows);
    bench.run(&design.package());
}

fn load(server: &Server, bench: &Bench, count: usize, settings: &[(&str, &str)]) {
    flow(server, bench, (count, count), |design, rows| {
        _ = design.fill("scaleout_copy", settings, rows)
    });
    assert_eq!(server.run(COUNT), Some(count));
}

fn insert(server: &Server, bench: &Bench, count: usize) {
    load(server, bench, count, &ROW_BY_ROW);
}

fn fill(server: &Server, bench: &Bench, count: usize) {
    load(server, bench, count, &[("AccessMode", "3")]);
}

fn command(server: &Server, bench: &Bench, count: usize) {
    fill(server, bench, count);
    flow(server, bench, (count, count), |design, rows| {
        let sql = "UPDATE scaleout_copy SET name = NULL WHERE id = ?";
        design.command("update", rows, sql, &[("id", "Param_0")]);
    });
    assert_eq!(
        server.run(&format!("{COUNT} WHERE name IS NULL")),
        Some(count)
    );
}

/// Each key comes twice.
fn look_up(server: &Server, bench: &Bench, count: usize, cache_type: &str) {
    fill(server, bench, count);
    let settings = [
        ("SqlCommand", "SELECT * FROM scaleout_copy"),
        (
            "SqlCommandParam",
            "SELECT * FROM (SELECT * FROM scaleout_copy) [refTable] WHERE [refTable].[id] = ?",
        ),
        ("CacheType", cache_type),
    ];
    let lookup = Lookup {
        connection: "db",
        settings: &settings,
        joins: &[("id", "id")],
        copies: &[("found:wstr:20", "name")],
    };
    flow(server, bench, (count, count / 2), |design, rows| {
        let [matched, ..] = design.lookup("find", rows, lookup);
        design.destination("out", &matched);
    });
    let is_right = |line: &String| line.split(',').nth(1) == line.split(',').nth(2);
    assert_eq!(bench.lines("out").filter(is_right).count(), count);
}

fn dimension(server: &Server, bench: &Bench, count: usize) {
    fill(server, bench, count / 2);
    flow(server, bench, (count, count), |design, rows| {
        let query = [("SqlCommand", "SELECT [id], [name] FROM scaleout_copy")];
        let [unchanged, new, ..] = design.dimension(rows, "12", &query);
        design.destination("unchanged", &unchanged);
        design.destination("new", &new);
    });
    assert_eq!(
        ["unchanged", "new"].map(|name| bench.count_lines(name)),
        [count / 2; 2]
    );
}
