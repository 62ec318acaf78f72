//! The options of a fast load, and above all whether it fires triggers.

use crate::designer::{Design, Rows};
use crate::server::Server;
use crate::workbench::{Workbench, assert_mentions};

const AUDITED: &str = "SELECT id FROM audit ORDER BY id";
const LOADED: &str = "SELECT id FROM people ORDER BY id";

/// Its trigger notes each row, and refuses a load that has the id 13.
fn with_trigger(server: Server) -> Server {
    server.execute("CREATE TABLE people (id int); CREATE TABLE audit (id int)");
    server.execute(
        "CREATE TRIGGER note ON people AFTER INSERT AS
         INSERT INTO audit SELECT id FROM inserted;
         IF EXISTS (SELECT 1 FROM inserted WHERE id = 13) RAISERROR('unlucky', 16, 1)",
    );
    server
}

fn load(server: &Server, write: impl FnOnce(&mut Design, &Rows) -> Rows) -> String {
    let mut design = server.design();
    let (rows, _) = design.source("in", "id:i4");
    write(&mut design, &rows);
    design.package()
}

fn fast(options: &str) -> [(&str, &str); 2] {
    [("AccessMode", "3"), ("FastLoadOptions", options)]
}

#[test]
fn a_fast_load_fires_triggers_only_when_asked() {
    let server = with_trigger(Server::start());
    let ole_db = |options| [&fast(options)[..], &[("OpenRowset", "people")]].concat();
    let native = |fires| {
        vec![
            ("BulkInsertTableName", "people"),
            ("BulkInsertFireTriggers", fires),
        ]
    };
    for (class, settings, fires) in [
        (
            "OLEDBDestination",
            ole_db("TABLOCK,CHECK_CONSTRAINTS"),
            false,
        ),
        (
            "OLEDBDestination",
            ole_db("TABLOCK,CHECK_CONSTRAINTS,FIRE_TRIGGERS"),
            true,
        ),
        ("SQLServerDestination", native("false"), false),
        ("SQLServerDestination", native("true"), true),
        (
            "ADONETDestination",
            vec![("TableOrViewName", "people")],
            false,
        ),
    ] {
        let package = load(&server, |design, rows| {
            design.write_with(class, "write", &settings, rows)
        });
        Workbench::new("id\n1\n2\n").succeed(&package);
        assert_eq!(server.rows(LOADED), ["1", "2"]);
        let audited: &[&str] = if fires { &["1", "2"] } else { &[] };
        assert_eq!(server.rows(AUDITED), audited, "{settings:?}");
        server.execute("DELETE FROM people; DELETE FROM audit");
    }
}

#[test]
fn a_trigger_that_fails_leaves_neither_its_rows_nor_the_loads() {
    let server = with_trigger(Server::start());
    let package = load(&server, |design, rows| {
        design.fill("people", &fast("FIRE_TRIGGERS"), rows)
    });
    assert_mentions(&Workbench::new("id\n1\n13\n").fail(&package), "unlucky");
    assert_eq!([server.rows(LOADED), server.rows(AUDITED)], [[""; 0]; 2]);
}

#[test]
fn only_the_row_that_a_trigger_refuses_is_redirected() {
    let server = with_trigger(Server::start());
    let package = load(&server, |design, rows| {
        design.dispose("RedirectRow", "NotUsed");
        let errors = design.fill("people", &fast("FIRE_TRIGGERS"), rows);
        design.destination("errors", &errors);
        errors
    });
    let bench = Workbench::new("id\n1\n13\n2\n");
    bench.succeed(&package);
    assert_eq!([server.rows(LOADED), server.rows(AUDITED)], [["1", "2"]; 2]);
    assert_eq!(bench.read("errors"), "13,-1071607685,0\n");
}

#[test]
fn every_option_reaches_the_server() {
    let server = with_trigger(Server::own());
    let options = "TABLOCK, ORDER(id ASC),ROWS_PER_BATCH = 10,KILOBYTES_PER_BATCH = 64,";
    let ole_db = [
        &fast(options)[..],
        &[("FastLoadKeepNulls", "true"), ("OpenRowset", "people")],
    ]
    .concat();
    let native = [
        ("BulkInsertTableName", "people"),
        ("BulkInsertTablock", "true"),
        ("BulkInsertCheckConstraints", "true"),
        ("BulkInsertKeepNulls", "true"),
        ("BulkInsertOrder", "id"),
    ];
    let bench = Workbench::new("id\n1\n");
    for (class, settings, sent) in [
        (
            "OLEDBDestination",
            &ole_db[..],
            "TABLOCK ORDER ROWS_PER_BATCH KILOBYTES_PER_BATCH KEEP_NULLS",
        ),
        (
            "SQLServerDestination",
            &native,
            "TABLOCK CHECK_CONSTRAINTS KEEP_NULLS ORDER",
        ),
    ] {
        bench.succeed(&load(&server, |design, rows| {
            design.write_with(class, "write", settings, rows)
        }));
        assert_eq!(server.own.as_ref().unwrap().load_options().join(" "), sent);
    }
    let misspelt = load(&server, |design, rows| {
        design.fill("people", &fast("FIRE_TRIGGER"), rows)
    });
    assert_mentions(&bench.fail(&misspelt), "FIRE_TRIGGER");
}

#[test]
fn bulk_insert_fires_triggers_only_when_asked() {
    let server = with_trigger(Server::own());
    let bench = Workbench::new("1\r\n");
    for (fires, audited) in [("False", &[][..]), ("True", &["1"])] {
        let mut design = server.design();
        design.add_manager("file", "FILE", &bench.path("in"));
        let data = format!(
            r#"<BulkInsertTaskData SourceConnectionName="{{file}}" DestinationConnectionName="{{db}}"
                DestinationTableName="people" FireTriggers="{fires}"/>"#
        );
        design.task("BulkInsertTask", &data);
        bench.succeed(&design.package());
        assert_eq!(server.rows(AUDITED), audited);
    }
}
