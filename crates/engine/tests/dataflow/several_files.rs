//! The Multiple Flat Files connection manager.

use model::MessageType;

use crate::designer::{Design, edit};
use crate::workbench::{Workbench, assert_mentions};

fn package(paths: &str) -> String {
    let mut design = Design::default();
    let (rows, _) = design.source("in", "Id:i4");
    design.destination("out", &rows);
    let package = edit(&design.package(), r#""FLATFILE""#, r#""MULTIFLATFILE""#);
    edit(&package, r"C:\Data\in", paths)
}

#[test]
fn files_are_read_in_order_each_past_its_header() {
    let bench = Workbench::new("Id\n1\n");
    bench.write("B.CSV", "\u{FEFF}Id\r\n3\r\n4");
    bench.write("a.csv", "Id\n2\n");
    bench.write("empty.csv", "Id\n");
    bench.write("c.csv.old", "Id\n9\n");
    let log = bench.succeed(&package(r"C:\Data\in | c:\data\*.csv|C:\Data\i?.*"));
    assert_eq!(bench.read("out"), "1\n2\n3\n4\n1\n");
    log.expect(MessageType::Information, "B.CSV\" is 2.");
}

#[test]
fn a_failure_names_its_own_file() {
    let bench = Workbench::new("Id\n1\n");
    bench.write("bad.csv", "Id\n2\nx\n");
    for (second, cause) in [
        ("*.csv", "\"bad.csv\", row 3"),
        ("*.txt", "\"*.txt\": no file matches"),
        ("absent", "Cannot open \"absent\""),
    ] {
        let error = bench.fail(&package(&format!(r"C:\Data\in|C:\Data\{second}")));
        assert_mentions(&error, cause);
    }
}

#[test]
fn a_wildcard_never_takes_a_half_written_file() {
    let bench = Workbench::new("Id\n1\n");
    bench.write(".in.partial", "Id\n2\n");
    bench.succeed(&package(r"C:\Data\*in*"));
    assert_eq!(bench.read("out"), "1\n");
}
