//! Aggregate and Lookup, on keys of each kind.

use std::collections::HashSet;

use fastrand::Rng;

use crate::Case;
use crate::bench::Bench;
use crate::designer::references::Lookup;
use crate::designer::{Design, flow};

const ROWS: usize = 200_000;
const SALES: &str = "a:i4 b:i8 name:wstr:30 amount:numeric";
const TOTALS: &str = "rows:ui8=all() total:numeric=sum(amount)";
const BY_A: &str = "a:i4=group(a)";
const BY_NAME: &str = "name:wstr:30=group(name)";
const BY_ALL: &str = "a:i4=group(a) b:i8=group(b) name:wstr:30=group(name)";

pub const CASES: &[Case] = &[
    Case("Aggregate, five groups", ROWS, "rows", |bench, count| {
        aggregate(bench, &drawn(count, 5), BY_NAME)
    }),
    Case("Aggregate, integer", ROWS, "rows", |bench, count| {
        aggregate(bench, &drawn(count, count / 20), BY_A)
    }),
    Case("Aggregate, skewed keys", ROWS, "rows", |bench, count| {
        aggregate(bench, &skewed(count), "b:i8=group(b)")
    }),
    Case("Aggregate, text", ROWS, "rows", |bench, count| {
        aggregate(bench, &drawn(count, count / 20), BY_NAME)
    }),
    Case(
        "Aggregate, text in any case",
        ROWS,
        "rows",
        |bench, count| aggregate(bench, &drawn(count, count / 20), &format!("{BY_NAME}/1")),
    ),
    Case("Aggregate, three keys", ROWS, "rows", |bench, count| {
        aggregate(bench, &drawn(count, count / 20), BY_ALL)
    }),
    Case(
        "Aggregate, all keys differ",
        ROWS,
        "rows",
        |bench, count| aggregate(bench, &shuffled(count), "b:i8=group(b)"),
    ),
    Case("Aggregate, Count distinct", ROWS, "rows", count_distinct),
    Case("Lookup, integer", ROWS, "rows", |bench, count| {
        look_up(bench, count / 20, &drawn(count, count / 20), &["a"])
    }),
    Case("Lookup, text", ROWS, "rows", |bench, count| {
        look_up(bench, count / 20, &drawn(count, count / 20), &["name"])
    }),
    Case("Lookup, three keys", ROWS, "rows", |bench, count| {
        let sales = drawn(count, count / 20);
        look_up(bench, count / 20, &sales, &["a", "b", "name"])
    }),
    Case(
        "Lookup, half with no match",
        ROWS,
        "rows",
        |bench, count| look_up(bench, count / 20, &drawn(count, count / 10), &["b"]),
    ),
    Case(
        "Lookup, large reference",
        5 * ROWS,
        "rows",
        |bench, count| look_up(bench, count, &drawn(count / 5, count), &["b"]),
    ),
];

fn drawn(count: usize, keys: usize) -> Vec<usize> {
    let mut random = Rng::with_seed(1);
    (0..count).map(|_| random.usize(..keys)).collect()
}

/// The chance of a key is in inverse proportion to its rank.
fn skewed(count: usize) -> Vec<usize> {
    let mut random = Rng::with_seed(1);
    let key = |_| (count as f64).powf(random.f64()) as usize;
    (0..count).map(key).collect()
}

fn shuffled(count: usize) -> Vec<usize> {
    let mut keys: Vec<_> = (0..count).collect();
    Rng::with_seed(1).shuffle(&mut keys);
    keys
}

/// Each of its first three columns tells the key: as a surrogate, scattered, and as text.
fn sale(key: usize) -> String {
    let family = ["Li", "Okafor", "García", "Featherstone"][key % 4];
    let scattered = key as u64 * 2_654_435_761 % (1 << 40);
    format!("{key},{scattered},{family} {key},1.25")
}

fn totals(bench: &Bench, sales: impl Iterator<Item = String>, output: &str) -> (usize, usize) {
    bench.table("in", SALES, sales);
    bench.run(&flow(SALES, |design, rows| {
        let [totals] = design.aggregate("Totals", rows, [output]);
        totals
    }));
    let first = |line: String| line.split(',').next().unwrap().parse::<usize>().unwrap();
    let sum = bench.lines("out").map(first).sum();
    (bench.count_lines("out"), sum)
}

fn aggregate(bench: &Bench, keys: &[usize], groups: &str) {
    let sales = keys.iter().map(|&key| sale(key));
    let found = totals(bench, sales, &format!("{TOTALS} {groups}"));
    assert_eq!(found, (HashSet::<_>::from_iter(keys).len(), keys.len()));
}

/// The names of each of 50 groups.
fn count_distinct(bench: &Bench, count: usize) {
    let pairs = || {
        drawn(count, count / 2)
            .into_iter()
            .map(|it| (it % 50, it / 50))
    };
    let sales = pairs().map(|(group, name)| format!("{group},0,Customer {name},1"));
    let found = totals(bench, sales, &format!("names:ui4=distinct(name) {BY_A}"));
    assert_eq!(found, (50, HashSet::<_>::from_iter(pairs()).len()));
}

/// Fills a cache with the keys below `known`, and copies a column from it.
fn look_up(bench: &Bench, known: usize, keys: &[usize], joins: &[&str]) {
    bench.table("known", SALES, (0..known).map(sale));
    bench.table("in", SALES, keys.iter().map(|&key| sale(key)));
    let columns = [
        ("a", 3, ""),
        ("b", 20, ""),
        ("name", 130, r#"DTS:Length="30""#),
    ];
    let facets = columns.map(|(name, _, facets)| {
        let position = joins.iter().position(|own| *own == name);
        let position = position.map_or(0, |position| position + 1);
        format!(r#"{facets} DTS:IndexPosition="{position}""#)
    });
    let columns = [0, 1, 2].map(|at| (columns[at].0, columns[at].1, &*facets[at]));
    let mut design = Design::default();
    design.cache("Known", "", &columns);
    let (rows, _) = design.source("known", SALES);
    design.fill_cache("Fill", "Known", &rows);
    design.end_task();
    let lookup = Lookup {
        connection: "Known",
        settings: &[("ConnectionType", "1"), ("NoMatchBehavior", "1")],
        joins: &Vec::from_iter(joins.iter().map(|&name| (name, name))),
        copies: &[("found:wstr:30", "name")],
    };
    let (rows, _) = design.source("in", SALES);
    let [matched, unmatched, _] = design.lookup("Find", &rows, lookup);
    design.destination("out", &matched);
    design.destination("none", &unmatched);
    bench.run(&design.package());
    let is_right = |line: &String| line.split(',').nth(2) == line.split(',').nth(4);
    let matches = keys.iter().filter(|&&key| key < known).count();
    assert_eq!(bench.lines("out").filter(is_right).count(), matches);
    assert_eq!(bench.count_lines("none"), keys.len() - matches);
}
