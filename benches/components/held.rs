//! Sort and the merges.

use crate::Case;
use crate::bench::Bench;
use crate::designer::{Design, flow};
use crate::orders::{ORDERS, transform, write_orders};

const ROWS: usize = 200_000;

pub const CASES: &[Case] = &[
    Case("Sort, integer", ROWS, "rows", |bench, count| {
        sort(bench, count, "customer");
        assert_sorted_by_customer(bench);
    }),
    Case("Sort, in order already", ROWS, "rows", |bench, count| {
        sort(bench, count, "id")
    }),
    Case("Sort, three keys", ROWS, "rows", |bench, count| {
        sort(bench, count, "day -amount customer")
    }),
    Case("Sort, text", ROWS, "rows", |bench, count| {
        sort(bench, count, "name")
    }),
    Case("Sort, text in any case", ROWS, "rows", |bench, count| {
        sort(bench, count, "name/1")
    }),
    Case("Sort, in 16 MiB", ROWS, "rows", sort_in_little_memory),
    Case(
        "Sort, text with 200 values",
        ROWS,
        "rows",
        |bench, count| {
            let city = |row| format!("Saint-Étienne {},{row}", row * 7919 % 200);
            sort_table(bench, "key:wstr:30 id:i4", (0..count).map(city));
        },
    ),
    Case("Sort, 300 columns", 2000, "rows", |bench, count| {
        let columns: String = (1..300)
            .map(|at| format!(" c{at}:{}", ["i4", "wstr:9"][at % 2]))
            .collect();
        let rest: String = (1..300).map(|at| format!(",{at}")).collect();
        let row = |row| format!("{}{rest}", row * 7919 % count);
        sort_table(bench, &format!("key:i4{columns}"), (0..count).map(row));
    }),
    Case(
        "Sort, keys of 2,000 letters",
        1000,
        "rows",
        |bench, count| {
            let row = |row| format!("{}{}", "Long text ".repeat(199), row * 7919 % count);
            sort_table(bench, "key:wstr:2000", (0..count).map(row));
        },
    ),
    Case("Merge", ROWS, "rows", merge),
    Case("Merge Join, one to one", ROWS, "rows", |bench, count| {
        join(bench, count, count, |row| row)
    }),
    Case("Merge Join, skewed keys", ROWS, "rows", |bench, count| {
        join(bench, count, count / 2, |row| row.saturating_sub(count / 2));
    }),
];

fn sort(bench: &Bench, count: usize, keys: &str) {
    let sorted = transform(bench, count, |design, rows| design.sort("Sort", rows, keys));
    assert_eq!(sorted, count);
}

fn sort_in_little_memory(bench: &Bench, count: usize) {
    write_orders(bench, "in", count);
    let package = flow(ORDERS, |design, rows| design.sort("Sort", rows, "customer"));
    bench.run_with(&package, &[("SCALEOUT_FLOW_MEMORY_MB", "16")]);
    assert_eq!(bench.count_lines("out"), count);
    assert_sorted_by_customer(bench);
}

fn sort_table(bench: &Bench, columns: &str, rows: impl ExactSizeIterator<Item = String>) {
    let count = rows.len();
    bench.table("in", columns, rows);
    bench.run(&flow(columns, |design, rows| {
        design.sort("Sort", rows, "key")
    }));
    assert_eq!(bench.count_lines("out"), count);
}

fn assert_sorted_by_customer(bench: &Bench) {
    let customer = |line: String| line.split(',').nth(1).unwrap().parse::<u32>().unwrap();
    assert!(bench.lines("out").map(customer).is_sorted());
}

fn merge(bench: &Bench, count: usize) {
    let mut design = Design::default();
    let [left, right] = ["left", "right"].map(|file| {
        write_orders(bench, file, count / 2);
        let (rows, _) = design.source(file, ORDERS);
        design.mark_sorted(&rows, "id");
        rows
    });
    let merged = design.merge("Merge", [&left, &right]);
    design.destination("out", &merged);
    bench.run(&design.package());
    assert_eq!(bench.count_lines("out"), count);
}

/// Each of `count` lines matches one of the orders.
fn join(bench: &Bench, count: usize, orders: usize, order_of: impl Fn(usize) -> usize) {
    const LINES: &str = "order:i4 item:wstr:20";
    write_orders(bench, "orders", orders);
    let line = |row| format!("{},item {row}", order_of(row));
    bench.table("lines", LINES, (0..count).map(line));
    let mut design = Design::default();
    let (left, right) = (
        design.source("orders", ORDERS).0,
        design.source("lines", LINES).0,
    );
    design.mark_sorted(&left, "id");
    design.mark_sorted(&right, "order");
    let joined = design.join("Join", [&left, &right], "2");
    design.destination("out", &joined);
    bench.run(&design.package());
    assert_eq!(bench.count_lines("out"), count);
}
