//! The Flexible File Source and Destination, on a folder that `PathMap` puts in an account's place.

use std::fs;

use crate::Case;
use crate::bench::Bench;
use crate::designer::lake::MAPPED_ACCOUNT;
use crate::designer::{Design, copy};
use crate::orders::{ORDERS, write_orders};

const ROWS: usize = 100_000;

pub const CASES: &[Case] = &[
    Case("Writing Parquet", ROWS, "rows", |bench, count| {
        write(bench, count, "Parquet")
    }),
    Case("Writing Avro", ROWS, "rows", |bench, count| {
        write(bench, count, "Avro")
    }),
    Case("Writing ORC", ROWS, "rows", |bench, count| {
        write(bench, count, "ORC")
    }),
    Case("Reading Parquet", ROWS, "rows", |bench, count| {
        read(bench, count, "Parquet")
    }),
    Case("Reading Avro", ROWS, "rows", |bench, count| {
        read(bench, count, "Avro")
    }),
    Case("Reading ORC", ROWS, "rows", |bench, count| {
        read(bench, count, "ORC")
    }),
];

/// The cases that read check the file's values.
fn write(bench: &Bench, count: usize, format: &str) {
    write_orders(bench, "in", count);
    let mut design = Design::on_mapped_account();
    let (rows, _) = design.source("in", ORDERS);
    design.lake_destination(&[("File Format", format)], &rows);
    run(bench, design);
    assert!(bench.path("lake/file").metadata().unwrap().len() > count as u64);
}

fn read(bench: &Bench, count: usize, format: &str) {
    write(bench, count, format);
    bench.run(&copy(ORDERS));
    let expected = fs::read(bench.path("out")).unwrap();
    fs::remove_file(bench.path("out")).unwrap();
    let mut design = Design::on_mapped_account();
    let (rows, _) = design.lake_source(&[("File Format", format)], ORDERS);
    design.destination("out", &rows);
    run(bench, design);
    assert!(fs::read(bench.path("out")).unwrap() == expected);
}

fn run(bench: &Bench, design: Design) {
    let map = format!(
        r"C:\Data={0};{MAPPED_ACCOUNT}={0}",
        bench.path("").display()
    );
    bench.run_with(&design.package(), &[("SCALEOUT_PATH_MAP", &map)]);
}
