//! Ordinary databases.

use std::time::Duration;

use mssql::session::{ROW, Value};
use mssql::tiberius::IntoRow;
use mssql::{Session, Target, Until};
use scaleout_testserver::{SYSADMIN, TestServer};

use crate::client::{Client, race};

const ORDERS: &str = "CREATE TABLE dbo.Orders (
    Id int IDENTITY(10, 5) PRIMARY KEY, Code varchar(3) NOT NULL UNIQUE, Quantity int DEFAULT 1 CHECK (Quantity > 0))";

fn start() -> (TestServer, Client) {
    let server = TestServer::start();
    let mut client = Client::of(&server, "Scratch");
    client.run(ORDERS);
    (server, client)
}

fn session(server: &TestServer) -> Session {
    let target = Target::parse(&server.connection_string(SYSADMIN, "Scratch")).expect("a target");
    Session::open(&target, &Until::default()).expect("a login")
}

#[test]
fn a_statement_that_breaks_a_constraint_changes_nothing() {
    let (server, mut client) = start();
    assert_eq!(
        client
            .run("INSERT Orders (Code) VALUES ('a'), ('b'); SELECT CAST(SCOPE_IDENTITY() AS int)"),
        "15"
    );
    let refused = [
        ("INSERT Orders (Code) VALUES ('c'), ('A')", 2627),
        ("INSERT Orders (Code) VALUES (NULL)", 515),
        ("INSERT Orders (Code) VALUES ('long')", 2628),
        ("INSERT Orders (Id, Code) VALUES (1, 'c')", 544),
        ("UPDATE dbo.Orders SET Quantity = 15 - Id", 547),
        ("SELECT * FROM Missing", 208),
        ("DROP TABLE Missing", 3701),
        (ORDERS, 2714),
    ];
    for (batch, number) in refused {
        assert_eq!(client.ask(batch), format!("error {number}"), "{batch}");
        assert_eq!(
            client.run("SELECT * FROM Orders ORDER BY Id"),
            "10|a|1\n15|b|1"
        );
    }
    client.run("TRUNCATE TABLE Orders; INSERT Orders (Code) VALUES ('c')");
    client.run("SET IDENTITY_INSERT Orders ON; INSERT Orders (Id, Code) VALUES (100, 'd'); SET IDENTITY_INSERT Orders OFF");
    client.run("INSERT Orders (Code) VALUES ('e'); DELETE o FROM Orders o WHERE o.Code = 'd'");
    assert_eq!(
        server.rows("master", "SELECT Id FROM Scratch..Orders ORDER BY Id"),
        ["10", "105"]
    );
}

#[test]
fn others_see_a_transaction_only_when_it_commits() {
    let (server, mut client) = start();
    let mut other = Client::of(&server, "Scratch");
    client.run("BEGIN TRAN; INSERT Orders (Code) VALUES ('a'); SAVE TRAN here; INSERT Orders (Code) VALUES ('b'); CREATE TABLE New (n int)");
    assert_eq!(
        other.run("SELECT COUNT(*), OBJECT_ID('New') FROM Orders"),
        "0|NULL"
    );
    assert_eq!(other.ask("SET LOCK_TIMEOUT 0; DELETE Orders"), "error 1222");
    assert_eq!(
        other.ask("SELECT 1 FROM Orders WITH (UPDLOCK)"),
        "error 1222"
    );
    client.run("ROLLBACK TRAN here; COMMIT; BEGIN TRAN; DROP TABLE Orders; ROLLBACK");
    assert_eq!(
        other.run("SELECT Code, OBJECT_ID('New') FROM Orders"),
        "a|NULL"
    );
}

#[test]
fn a_deadlock_rolls_one_transaction_back() {
    let (server, _) = start();
    server.execute(
        "Scratch",
        "CREATE TABLE T0 (n int); CREATE TABLE T1 (n int)",
    );
    let clients = [0, 1].map(|own| {
        let mut client = Client::of(&server, "Scratch");
        client.run(&format!("BEGIN TRAN; INSERT T{own} VALUES (1)"));
        (client, format!("INSERT T{} VALUES (1); COMMIT", 1 - own))
    });
    assert_eq!(race(clients), ["", "error 1205"]);
    assert_eq!(
        server.rows("Scratch", "SELECT n FROM T0 UNION ALL SELECT n FROM T1"),
        ["1", "1"]
    );
}

#[test]
fn a_procedure_has_defaults_outputs_and_a_return_value() {
    let (_server, mut client) = start();
    client.run(
        "CREATE PROCEDURE dbo.AddOrder (@code varchar(3), @quantity int = 4, @id int = NULL OUTPUT) AS
        BEGIN
            IF @code IS NULL THROW 50001, 'No code', 1;
            INSERT Orders VALUES (@code, @quantity); SET @id = SCOPE_IDENTITY(); RETURN @quantity * 2;
        END",
    );
    let call = "USE master; DECLARE @code int, @id int; EXEC @code = Scratch.dbo.AddOrder 'a', @id = @id OUTPUT; SELECT @code, @id";
    assert_eq!(client.run(call), "8|10");
    assert_eq!(client.ask("EXEC Scratch..AddOrder NULL"), "error 50001");
    assert_eq!(client.ask("EXEC Scratch..AddOrder"), "error 201");
}

#[test]
fn tiberius_loads_in_bulk() {
    let (_server, mut client) = start();
    let loaded = client.0.block_on(&Until::default(), async |client| {
        let mut load = client.bulk_insert("dbo.Orders").await?;
        load.send(("a", Some(-1)).into_row()).await?;
        load.send(("b", None::<i32>).into_row()).await?;
        Ok(load.finalize().await?.total())
    });
    assert_eq!(loaded.expect("a load"), 2);
    assert_eq!(client.run("SELECT * FROM Orders"), "10|a|-1\n15|b|1");
}

#[test]
fn a_bulk_load_obeys_its_options() {
    let (server, mut client) = start();
    let mut session = session(&server);
    let mut load = |hints: &str, quantity: Value| {
        session.send("SELECT TOP 0 * FROM Orders", &[])?;
        let columns = session.next_result()?.expect("columns");
        assert!(columns[0].is_identity() && !columns[1].is_nullable());
        let mut row = vec![ROW];
        for (column, value) in columns
            .iter()
            .zip([Value::Exact(7), Value::Text("é"), quantity])
        {
            column.write(value, &mut row).expect("it fits");
        }
        session.finish()?;
        session.begin_load("[dbo].[Orders]", &columns, hints)?;
        session.load(&row)?;
        session.end_load()
    };
    assert_eq!(
        load("CHECK_CONSTRAINTS", Value::Exact(0))
            .err()
            .and_then(|error| error.number()),
        Some(547)
    );
    load(
        "TABLOCK, KEEP_NULLS, ORDER([Id] ASC), ROWS_PER_BATCH = 1",
        Value::Null,
    )
    .expect("a load");
    assert_eq!(
        load("", Value::Null).err().and_then(|error| error.number()),
        Some(2627)
    );
    assert_eq!(client.run("SELECT * FROM Orders"), "7|é|NULL");
}

#[test]
fn every_type_survives_a_read_and_a_bulk_load() {
    let values = [
        ("bit", "1"),
        ("tinyint", "255"),
        ("smallint", "-2"),
        ("int", "-3"),
        ("bigint", "9223372036854775807"),
        ("real", "1.5"),
        ("float", "-2.25e100"),
        ("decimal(38,10)", "-1234567890123456789012345678.0123456789"),
        ("numeric(5,2)", "1.5"),
        ("money", "-922337203685477.58"),
        ("smallmoney", "1.2345"),
        ("char(3)", "'é'"),
        ("varchar(9)", "'€'"),
        ("varchar(max)", "''"),
        ("nchar(2)", "N'я'"),
        ("nvarchar(9)", "N'😀'"),
        ("nvarchar(max)", "REPLICATE(N'x', 4000)"),
        ("text", "'t'"),
        ("ntext", "N'n'"),
        ("xml", "'<a/>'"),
        ("binary(2)", "0x01"),
        ("varbinary(max)", "0x"),
        ("image", "0x02"),
        ("uniqueidentifier", "NEWID()"),
        ("date", "'0001-01-01'"),
        ("time(3)", "'23:59:59.999'"),
        ("smalldatetime", "'2027-01-31 18:30'"),
        ("datetime", "'1753-01-01 00:00:00.003'"),
        ("datetime2", "'2027-01-31 18:30:00.1234567'"),
        ("datetimeoffset(2)", "'2027-01-31 00:30:00.25 +05:45'"),
    ];
    let columns: Vec<_> = values
        .iter()
        .enumerate()
        .map(|(place, (sql_type, _))| format!("c{place} {sql_type}"))
        .collect();
    let (server, columns) = (TestServer::start(), columns.join(", "));
    server.execute("Scratch", &format!(
        "CREATE TABLE Source ({columns}); CREATE TABLE Copy ({columns}); INSERT Source VALUES ({}); INSERT Source DEFAULT VALUES",
        values.map(|(_, value)| value).join(", ")
    ));
    let mut session = session(&server);
    let mut copy = || {
        session.send("SELECT * FROM Source", &[])?;
        let (columns, read) = (
            session.next_result()?.expect("columns"),
            session.next_rows(2)?.expect("rows"),
        );
        let mut rows = [vec![ROW], vec![ROW]];
        for (column, cells) in columns.iter().zip(&read.columns) {
            for (row, cell) in rows.iter_mut().zip(mssql::session::cells(cells)) {
                let mut scratch = String::new();
                let value = cell.map_or(Some(Value::Null), |bytes| {
                    column.wire_type.read(bytes, &mut scratch)
                });
                column
                    .write(value.expect(&column.name), row)
                    .expect(&column.name);
            }
        }
        session.finish()?;
        session.begin_load("Copy", &columns, "")?;
        session.load(&rows.concat())?;
        session.end_load()
    };
    copy().expect("a copy");
    assert_eq!(
        server.rows("Scratch", "SELECT * FROM Copy"),
        server.rows("Scratch", "SELECT * FROM Source")
    );
}

#[test]
fn bulk_insert_reads_a_file() {
    let (_server, mut client) = start();
    let folder = tempfile::tempdir().expect("a folder");
    let file = folder.path().join("orders.csv");
    std::fs::write(&file, "Id,Code,Quantity\r\n1,é,\r\n2,b,3\r\n").expect("a file");
    client.run(&format!("BULK INSERT Orders FROM '{}' WITH (FIELDTERMINATOR = ',', FIRSTROW = 2, CODEPAGE = '65001')", file.display()));
    assert_eq!(client.run("SELECT * FROM Orders"), "10|é|1\n15|b|3");
}

#[test]
fn an_attention_ends_a_wait_and_the_session_goes_on() {
    let (server, mut client) = start();
    let mut session = session(&server);
    client.run("BEGIN TRAN; DELETE Orders");
    for wait in ["WAITFOR DELAY '01:00:00'", "DELETE Orders"] {
        session.limit(Until::after(Duration::from_millis(100)), None);
        assert!(matches!(session.run(wait), Err(mssql::Error::Timeout)));
    }
    session.limit(Until::default(), None);
    session.run("SELECT 1").expect("an answer");
}
