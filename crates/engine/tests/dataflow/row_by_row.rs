//! Lookups on a server, the OLE DB Command, and the Slowly Changing Dimension.

use model::MessageType;

use crate::designer::references::Lookup;
use crate::designer::{Design, Rows};
use crate::server::Server;
use crate::workbench::{Workbench, assert_mentions};

fn with_table(name: &str, columns: &str, rows: &str) -> Server {
    let server = Server::start();
    server.execute(&format!("CREATE TABLE {name} ({columns})"));
    server.execute(&format!("INSERT INTO {name} VALUES {rows}"));
    server
}

fn with_nulls(design: Design) -> String {
    let package = design.package();
    package.replace(r#""RetainNulls">false"#, r#""RetainNulls">true"#)
}

fn write_all(design: &mut Design, names: &str, outputs: &[Rows]) {
    for (name, rows) in names.split(' ').zip(outputs) {
        design.destination(name, rows);
    }
}

fn look_up(design: &mut Design, rows: &Rows, table: &str, cache_type: &str) -> [Rows; 3] {
    let select = format!("SELECT * FROM {table}");
    let each =
        format!("SELECT * FROM ({select}) [refTable] WHERE [refTable].[Code] = ? ORDER BY Id");
    let settings = [
        ("SqlCommand", &*format!("{select} ORDER BY Id")),
        ("SqlCommandParam", &each),
        ("CacheType", cache_type),
        ("NoMatchBehavior", "1"),
    ];
    let lookup = Lookup {
        connection: "db",
        settings: &settings,
        joins: &[("Code", "Code")],
        copies: &[("Id:i4", "Id")],
    };
    design.lookup("Find", rows, lookup)
}

#[test]
fn the_engine_compares_for_a_full_cache_and_the_server_for_the_others() {
    let rows = "(1, N'ab'), (2, N'ab'), (3, NULL), (4, N'longer than any')";
    let server = with_table("Codes", "Id int, Code nvarchar(20)", rows);
    let bench = Workbench::new("N,Code\n1,ab\n2,AB\n3,ab \n4,\n5,zz\n6,ab\n");
    let by_server = ("1,ab,1\n2,AB,1\n3,ab ,1\n6,ab,1\n", "4,\n5,zz\n");
    for (cache_type, (matched, unmatched)) in [
        ("0", ("1,ab,1\n4,,3\n6,ab,1\n", "2,AB\n3,ab \n5,zz\n")),
        ("1", by_server),
        ("2", by_server),
    ] {
        let mut design = server.design();
        let (rows, _) = design.source("in", "N:i4 Code:wstr:3");
        let outputs = look_up(&mut design, &rows, "Codes", cache_type);
        write_all(&mut design, "match none", &outputs);
        let log = bench.succeed(&with_nulls(design));
        assert_eq!(bench.read("match"), matched, "{cache_type}");
        assert_eq!(bench.read("none"), unmatched, "{cache_type}");
        let warnings = log.messages(MessageType::Warning);
        assert_eq!(
            warnings.len(),
            usize::from(cache_type == "0"),
            "{warnings:?}"
        );
    }
}

/// Each row that the first Lookup finds moves its reference row, which only a later query sees.
#[test]
fn a_partial_cache_asks_once_for_a_key_and_no_cache_every_time() {
    let padding = "x".repeat(3000);
    let input: String = (0..200).map(|_| format!("a,{padding}\n")).collect();
    let bench = Workbench::new(format!("Code,Padding\n{input}"));
    for (cache_type, sees_changes) in [("1", false), ("2", true)] {
        let server = with_table("Moving", "Id int, Code nvarchar(3)", "(1, N'a')");
        let mut design = server.design();
        let (rows, _) = design.source("in", "Code:wstr:3 Padding:wstr:3000");
        let [matched, ..] = look_up(&mut design, &rows, "Moving", cache_type);
        let sql = "UPDATE Moving SET Id = ? + 1";
        design.command("Move", &matched, sql, &[("Id", "Param_0")]);
        bench.succeed(&design.package());
        let moved = server.rows("SELECT Id FROM Moving");
        assert_eq!(moved != ["2"], sees_changes, "{moved:?}");
    }
}

#[test]
fn each_of_many_rows_gets_its_own_answer() {
    let server = Server::start();
    server.execute("CREATE TABLE Codes (Id int, Code nvarchar(9))");
    let twice = |id| format!("({id}, N'k{id}'), (9999, N'k{id}')");
    let even: Vec<_> = (0..400).step_by(2).map(twice).collect();
    server.execute(&format!("INSERT INTO Codes VALUES {}", even.join(",")));
    let ids = || (0..600).map(|row| row * 7 % 400);
    let input: String = ids().map(|id| format!("k{id}\n")).collect();
    let found = ids().filter(|id| id % 2 == 0);
    let found: String = found.map(|id| format!("k{id},{id}\n")).collect();
    let bench = Workbench::new(format!("Code\n{input}"));
    for cache_type in ["1", "2"] {
        let mut design = server.design();
        let (rows, _) = design.source("in", "Code:wstr:9");
        let outputs = look_up(&mut design, &rows, "Codes", cache_type);
        write_all(&mut design, "match none", &outputs);
        bench.succeed(&design.package());
        assert_eq!(bench.read("match"), found);
        assert_eq!(bench.read("none").lines().count(), 300);
    }
}

#[test]
fn a_missing_reference_table_or_column_is_named() {
    let server = with_table("Unlike", "Id int, Other int", "(1, 1)");
    let bench = Workbench::new("Code\na\n");
    for (table, cause) in [("Unlike", "no column \"Code\""), ("Absent", "bsent")] {
        let mut design = server.design();
        let (rows, _) = design.source("in", "Code:wstr:3");
        look_up(&mut design, &rows, table, "0");
        assert_mentions(&bench.fail(&design.package()), cause);
    }
}

#[test]
fn a_row_that_the_server_refuses_follows_the_disposition() {
    let bench = Workbench::new("Name,Id\nb,2\ntwin,1\nc,3\n");
    let run = |disposition| {
        let columns = "Id int PRIMARY KEY, Name nvarchar(9)";
        let server = with_table("Members", columns, "(1, N'a')");
        let mut design = server.design();
        design.dispose(disposition, "FailComponent");
        let (rows, _) = design.source("in", "Name:wstr:9 Id:i4");
        let parameters = [("Name", "Param_1"), ("Id", "Param_0")];
        let sql = "INSERT INTO Members VALUES (?, ?)";
        let (done, errors) = design.command("Add", &rows, sql, &parameters);
        write_all(&mut design, "done errors", &[done, errors]);
        (design.package(), server)
    };
    let names = |server: Server| server.rows("SELECT Name FROM Members ORDER BY Id");
    let (package, server) = run("FailComponent");
    assert_mentions(&bench.fail(&package), "\"in\", row 3, the command: ");
    assert_eq!(names(server), ["a", "b"]);
    let (package, server) = run("RedirectRow");
    bench.succeed(&package);
    assert_eq!(names(server), ["a", "b", "c"]);
    assert_eq!(bench.read("done"), "b,2\nc,3\n");
    assert_eq!(bench.read("errors"), "twin,1,-1071607698,0\n");
    let (package, _server) = run("IgnoreFailure");
    bench.succeed(&package);
    assert_eq!(bench.read("done"), "b,2\ntwin,1\nc,3\n");
}

#[test]
fn a_wrong_statement_is_never_taken_for_a_bad_row() {
    let server = Server::own();
    let mut design = server.design();
    design.dispose("IgnoreFailure", "IgnoreFailure");
    let (rows, _) = design.source("in", "Id:i4");
    design.command(
        "Add",
        &rows,
        "INSERT INTO Absent VALUES (?)",
        &[("Id", "Param_0")],
    );
    let package = design.package();
    let bench = Workbench::new("Id\n1\n");
    assert_mentions(&bench.fail(&package), "Absent");
    assert_mentions(
        &bench.fail(&package.replace("(?)", "(?, ?)")),
        "2 parameter markers",
    );
}

#[test]
fn a_flow_can_update_and_fast_load_one_table() {
    let server = with_table(
        "Stock",
        "Id int, Code nvarchar(3), Padding nvarchar(3000), N int",
        "(0, N'old', N'', 0)",
    );
    let padding = "x".repeat(3000);
    let row = |id| {
        format!(
            "{id},{},{padding}\n",
            if id % 50 == 0 {
                "old".to_owned()
            } else {
                format!("{id}")
            }
        )
    };
    let bench = Workbench::new(format!(
        "N,Code,Padding\n{}",
        (1..=200).map(row).collect::<String>()
    ));
    let mut design = server.design();
    let (rows, _) = design.source("in", "N:i4 Code:wstr:3 Padding:wstr:3000");
    let [known, new, _] = look_up(&mut design, &rows, "Stock", "2");
    let parameters = [("N", "Param_0"), ("Code", "Param_1")];
    design.command(
        "Change",
        &known,
        "UPDATE Stock SET Id = ? WHERE Code = ?",
        &parameters,
    );
    design.fill(
        "Stock",
        &[("AccessMode", "3"), ("FastLoadOptions", "TABLOCK")],
        &new,
    );
    bench.succeed(&design.package());
    assert_eq!(
        server.rows("SELECT COUNT(*), MAX(Id) FROM Stock"),
        ["197|200"]
    );
}

#[test]
fn a_procedure_takes_its_parameters_by_name_and_gives_values_back() {
    let server = Server::start();
    server.execute("CREATE PROCEDURE Less @a int, @b int, @c int OUTPUT AS BEGIN SET @c = @a - @b; RETURN 7 END");
    let bench = Workbench::new("A,B,C,R\n5,3,0,0\n1,,0,0\n");
    let mut design = server.design();
    let (rows, _) = design.source("in", "A:i4 B:i4 C:i4 R:i4");
    let parameters = [
        ("R", "@RETURN_VALUE"),
        ("B", "@b"),
        ("A", "@a"),
        ("C", "@c"),
    ];
    let (done, _) = design.command("Call", &rows, "EXEC ? = Less ?, ?, ? OUTPUT", &parameters);
    design.destination("done", &done);
    bench.succeed(&with_nulls(design));
    assert_eq!(bench.read("done"), "5,3,2,7\n1,,,7\n");
}

const PEOPLE: &str = "Id int, Born int, Phone nvarchar(9), City nvarchar(9), Live bit, Guess bit";
const PEOPLE_ROWS: &str = "(1, 1990, NULL, N'old', 0, 0), (1, 1990, NULL, N'Oslo', 1, 0), \
    (2, 1990, N'a', N'Oslo', 1, 0), (3, NULL, NULL, NULL, 1, 1), (4, 1990, N'a', N'Oslo', 0, 0)";
const OUTPUTS: &str = "unchanged new fixed changing historical inferred";

fn dimension(server: &Server, table: &str, more: &[(&str, &str)]) -> String {
    let mut design = server.design();
    let (rows, _) = design.source("in", "Id:i4 Born:i4 Phone:wstr:9 City:wstr:9");
    let select = format!("SELECT [Id], [Born], [Phone], [City], [Live], [Guess] FROM {table}");
    let settings = [("SqlCommand", &*select), ("CurrentRowWhere", "[Live] = 1")];
    let outputs = design.dimension(&rows, "1423", &[&settings, more].concat());
    write_all(&mut design, OUTPUTS, &outputs);
    with_nulls(design)
}

#[test]
fn a_dimension_sorts_rows_by_their_gravest_change() {
    let server = with_table("People", PEOPLE, PEOPLE_ROWS);
    let bench = Workbench::new(
        "Id,Born,Phone,City\n1,1990,,Oslo\n4,1990,a,Oslo\n2,1991,b,Rome\n1,1990,b,Oslo\n\
         2,1990,a,OSLO\n2,1990,,Rome\n3,2000,c,Bern\n",
    );
    let outputs = |more: &[(&str, &str)]| {
        bench.succeed(&dimension(&server, "People", more));
        let names = OUTPUTS.split(' ');
        names
            .map(|name| bench.read(name).replace('\n', ";"))
            .collect::<Vec<_>>()
    };
    let mut expected = [
        "1,1990,,Oslo;",
        "4,1990,a,Oslo;",
        "2,1991,b,Rome;",
        "1,1990,b,Oslo;",
        "2,1990,a,OSLO;2,1990,,Rome;",
        "3,2000,c,Bern;",
    ];
    assert_eq!(outputs(&[]), expected);
    expected[3] = "1,1990,b,Oslo;2,1990,,Rome;";
    let more = [
        ("UpdateChangingAttributeHistory", "true"),
        ("InferredMemberIndicator", "Guess"),
    ];
    assert_eq!(outputs(&more), expected);
    let without_inferring = outputs(&[("EnableInferredMember", "false")]);
    assert_eq!(without_inferring[2], "2,1991,b,Rome;3,2000,c,Bern;");
    assert_eq!(
        outputs(&[("IncomingRowChangeType", "0")])[1]
            .matches(';')
            .count(),
        7
    );
}

#[test]
fn a_dimension_fails_where_it_is_told_to_and_for_a_null_key() {
    let server = with_table("Strict", PEOPLE, PEOPLE_ROWS);
    for (row, setting, cause) in [
        (
            "2,1991,a,Oslo",
            "FailOnFixedAttributeChange",
            "column \"Born\": a fixed attribute",
        ),
        (
            "9,1990,a,Oslo",
            "FailOnLookupFailure",
            "the dimension has no such row",
        ),
        (
            ",1990,a,Oslo",
            "EnableInferredMember",
            "the business key: it is NULL",
        ),
    ] {
        let bench = Workbench::new(format!("Id,Born,Phone,City\n{row}\n"));
        let package = dimension(&server, "Strict", &[(setting, "true")]);
        assert_mentions(&bench.fail(&package), cause);
    }
}
