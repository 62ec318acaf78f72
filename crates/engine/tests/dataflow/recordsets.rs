//! The Recordset Destination.

use crate::designer::Design;
use crate::workbench::Workbench;

/// Adds a row to `out` in each of three turns.
fn append_each_count(bench: &Workbench) {
    bench.write("in", "Id,Count\n1,10\n2,20\n3,30\n");
    bench.write("one", "Id\n0\n");
    let mut design = Design::default();
    design.variable("Count", 0);
    let (rows, _) = design.source("in", "Id:i4 Count:i2");
    design.recordset(&rows, "Kept");
    design.end_task();
    let (one, _) = design.source("one", "Id:i4");
    let (derived, _) = design.derive("Copy", &one, &[("Id", "@[User::Count]")]);
    design.destination("out", &derived);
    design.end_task_in_loop("Kept", 1, "Count");
    let package = design.package();
    bench.succeed(&package.replace(r#""Overwrite">true"#, r#""Overwrite">false"#));
}

#[test]
fn a_loop_reads_the_rows_that_a_flow_kept() {
    let bench = Workbench::new("");
    append_each_count(&bench);
    assert_eq!(bench.read("out"), "10\n20\n30\n");
}

#[test]
fn a_loop_that_appends_to_a_long_file_leaves_no_other() {
    let (bench, old) = (Workbench::new(""), "old\n".repeat(100_000));
    bench.write("out", &old);
    append_each_count(&bench);
    assert!(bench.read("out") == old + "10\n20\n30\n");
    assert_eq!(bench.files(), 3);
}
