//! Inputs of more than ten times the memory that a flow is given.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use model::MessageType;
use model::executor::Scratch;

use crate::designer::{Design, edit, flow};
use crate::merging::{self, FULL, INNER};
use crate::workbench::{Log, Workbench, assert_mentions};

const ROWS: usize = 180_000;
const SPILLED: &str = "did not fit in memory";

/// Long enough for the rows to pass 10 MiB.
fn text(n: usize) -> String {
    format!("{n:058}")
}

fn lines(rows: impl IntoIterator<Item = (usize, usize)>) -> String {
    let line = |(key, n)| format!("{key},{}\n", text(n));
    rows.into_iter().map(line).collect()
}

fn shuffled(keys: usize) -> Vec<(usize, usize)> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..ROWS).map(|n| (random.usize(..keys), n)).collect()
}

fn cramp(bench: &mut Workbench) {
    fs::create_dir(bench.path("spill")).unwrap();
    bench.scratch = Scratch {
        memory_mib: 1,
        folder: Some(bench.path("spill").into()),
    };
}

fn cramped(rows: &[(usize, usize)]) -> Workbench {
    let mut bench = merging::bench(&lines(rows.iter().copied()), "");
    assert!(bench.read("in").len() > 10 << 20);
    cramp(&mut bench);
    bench
}

#[track_caller]
fn spill(bench: &Workbench, package: &str) -> String {
    let log = bench.succeed(package);
    log.expect(MessageType::Information, SPILLED);
    assert_eq!(fs::read_dir(bench.path("spill")).unwrap().count(), 0);
    bench.read("out")
}

fn has_spilled(log: &Log) -> bool {
    let messages = log.messages(MessageType::Information);
    messages.iter().any(|message| message.contains(SPILLED))
}

fn sort() -> String {
    flow("a:i4 x:wstr:60", |design, rows| {
        design.sort("Sort", rows, "a")
    })
}

#[test]
fn a_sort_gives_the_same_rows_with_and_without_memory() {
    let mut rows = shuffled(50_000);
    let mut bench = cramped(&rows);
    rows.sort_by_key(|row| row.0);
    assert!(spill(&bench, &sort()) == lines(rows.clone()));
    let distinct = edit(&sort(), "Duplicates\">false", "Duplicates\">true");
    rows.dedup_by_key(|row| row.0);
    assert!(spill(&bench, &distinct) == lines(rows.clone()));
    bench.scratch = Scratch::default();
    assert!(!has_spilled(&bench.succeed(&distinct)));
    assert!(bench.read("out") == lines(rows));
}

#[test]
fn long_keys_that_begin_alike_are_told_apart() {
    let mut rows: Vec<_> = shuffled(ROWS)[..20_000]
        .iter()
        .map(|it| (1, it.0))
        .collect();
    let mut bench = merging::bench(&lines(rows.clone()), "");
    cramp(&mut bench);
    rows.sort_by_key(|row| usize::MAX - row.1);
    let package = flow("a:i4 x:wstr:60", |design, rows| {
        design.sort("Sort", rows, "-x")
    });
    assert!(spill(&bench, &package) == lines(rows));
}

#[test]
fn a_folder_that_cannot_take_the_rows_is_named() {
    let bench = cramped(&shuffled(10));
    fs::remove_dir(bench.path("spill")).unwrap();
    let error = bench.fail(&sort());
    assert_mentions(&error, "Cannot keep rows in \"spill\"");
}

#[test]
fn an_aggregate_finishes_groups_that_did_not_fit() {
    // One late group has more rows and values than a piece.
    let mut rows: Vec<_> = shuffled(60_000)
        .iter()
        .map(|&(n, at)| (at % 3, n))
        .collect();
    rows.extend((0..9000).map(|n| (n / 2, 99_999)));
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for &(value, key) in &rows {
        groups.entry(text(key)).or_default().push(value);
    }
    let expected = groups.iter().map(|(key, values)| {
        let (sum, count) = (values.iter().sum::<usize>(), values.len());
        let distinct = BTreeSet::from_iter(values).len();
        format!("{key},{sum},{count},{distinct}")
    });
    let package = flow("a:i4 x:wstr:60", |design, rows| {
        let output = "x:wstr:60=group(x) s:i8=sum(a) n:ui8=all() d:ui4=distinct(a)";
        let [totals] = design.aggregate("Totals", rows, [output]);
        totals
    });
    let output = spill(&cramped(&rows), &package);
    let mut found: Vec<_> = output.lines().collect();
    found.sort_unstable();
    assert!(expected.eq(found));
}

#[test]
fn an_aggregate_that_spills_gives_the_same_floats_in_the_same_order_each_time() {
    let mut random = fastrand::Rng::with_seed(2);
    let row = |_| {
        let (key, value) = (random.u32(..40_000), random.f64().powi(9));
        let name = [["", "ab", "AB"], ["é", "É", "e\u{301}"]][key as usize % 2][random.usize(..3)];
        format!("{},{name},{value:.20},{}\n", key * 977, random.u8(..4))
    };
    let rows: String = (0..ROWS).map(row).collect();
    let mut bench = Workbench::new(format!("a,name,x,n\n{rows}"));
    let package = flow("a:i4 name:wstr:5 x:r8 n:i4", |design, rows| {
        let output = "a:i4=group(a) name:wstr:5=group(name)/1 s:r8=sum(x) d:ui4=distinct(n)";
        let [totals] = design.aggregate("Totals", rows, [output]);
        totals
    });
    assert!(!has_spilled(&bench.succeed(&package)));
    let roomy = bench.read("out");
    cramp(&mut bench);
    let cramped = spill(&bench, &package);
    assert!(cramped == spill(&bench, &package));
    assert_eq!(cramped.len(), roomy.len());
    assert!(BTreeSet::from_iter(cramped.lines()) == BTreeSet::from_iter(roomy.lines()));
}

#[test]
fn a_distinct_count_of_everything_spills() {
    let rows: Vec<_> = (0..ROWS).map(|n| (1, n % 100_001)).collect();
    let package = flow("a:i4 x:wstr:60", |design, rows| {
        let [totals] = design.aggregate("Totals", rows, ["d:ui4=distinct(x)"]);
        totals
    });
    assert_eq!(spill(&cramped(&rows), &package), "100001\n");
}

#[test]
fn a_join_spills_the_rows_of_one_key() {
    let mut bench = merging::bench("7,p\n7,q\n", &lines((0..ROWS).map(|n| (7, n))));
    cramp(&mut bench);
    let pairs = |left| (0..ROWS).map(move |n| format!("7,{left},7,{}\n", text(n)));
    let expected: String = pairs("p").chain(pairs("q")).collect();
    assert!(spill(&bench, &merging::join(INNER)) == expected);
}

#[test]
fn a_join_of_sorted_files_holds_back_the_input_that_is_ahead() {
    let side = |step| lines((0..3 * ROWS).map(|n| (n * step, n)));
    let mut bench = merging::bench(&side(2), &side(3));
    bench.scratch.memory_mib = 32;
    assert!(bench.read("in").len() > 32 << 20);
    assert!(!has_spilled(&bench.succeed(&merging::join(INNER))));
    let pair = |n| format!("{0},{1},{0},{2}\n", n * 6, text(n * 3), text(n * 2));
    assert!(bench.read("out") == (0..ROWS).map(pair).collect::<String>());
}

#[test]
fn a_join_of_two_sorts_spills() {
    let mut design = Design::default();
    let (left, _) = design.source("in", "a:i4 x:wstr:60");
    let (right, _) = design.source("right", "b:i4 y:wstr:60");
    let inputs = [design.sort("A", &left, "a"), design.sort("B", &right, "b")];
    let rows = design.join("Join", inputs.each_ref(), FULL);
    design.destination("out", &rows);
    let bench = cramped(&Vec::from_iter((0..ROWS).rev().map(|n| (n, n))));
    bench.write(
        "right",
        format!("b,y\n{}", lines((1..=ROWS).map(|n| (n, n)))),
    );
    let side = |n, is_there| {
        if is_there {
            format!("{n},{}", text(n))
        } else {
            ",".to_owned()
        }
    };
    let expected = (0..=ROWS).map(|n| format!("{},{}\n", side(n, n < ROWS), side(n, n > 0)));
    assert!(spill(&bench, &design.package()) == expected.collect::<String>());
}
