//! How a package's connection string finds its server.

use std::net::TcpListener;

use model::MessageType::Information;
use testserver::{Replica, SYSADMIN, TestServer};

use crate::designer::{Design, edit};
use crate::workbench::{Workbench, assert_mentions};

/// It can say which it is.
fn named(name: &str) -> TestServer {
    let server = TestServer::start_apart();
    server.execute(
        "Scratch",
        &format!("CREATE TABLE me (name varchar(9)); INSERT me VALUES ('{name}')"),
    );
    server
}

fn address(server: &TestServer) -> String {
    format!("{},{}", server.host(), server.port())
}

/// Each statement is a task.
fn package(source: &str, more: &str, statements: &[&str]) -> String {
    let mut design = Design::default();
    let login = format!("User ID={SYSADMIN};Password={}", testserver::PASSWORD);
    let string = format!(
        "Provider=MSOLEDBSQL.1;Data Source={source};Initial Catalog=Scratch;{login};{more}"
    );
    design.add_manager("db", "OLEDB", &string);
    statements.iter().for_each(|sql| design.sql(sql));
    design.package()
}

const WHO: &str = "DECLARE @name varchar(9) = (SELECT name FROM me); PRINT 'This is ' + @name";

#[track_caller]
fn reaches(name: &str, source: &str, more: &str) {
    let log = Workbench::new("").succeed(&package(source, more, &[WHO]));
    log.expect(Information, &format!("This is {name}"));
}

#[track_caller]
fn refusal(source: &str, more: &str) -> String {
    Workbench::new("").fail(&package(source, more, &[WHO]))
}

#[test]
fn a_named_instance_is_found_though_a_request_is_lost() {
    let server = named("night");
    server.name_instance("NIGHT", 1);
    let verified = format!(
        "Encrypt=True;TrustServerCertificateCA={}",
        server.ca_file().display()
    );
    reaches("night", &format!(r"{}\night", server.host()), &verified);

    let other = format!(r"{}\DAY", server.host());
    assert_mentions(&refusal(&other, ""), "gave no TCP port for DAY");
    reaches("night", &format!("{other},{}", server.port()), "");
}

#[test]
fn a_login_that_means_only_to_read_is_routed_to_the_secondary() {
    let (primary, secondary) = (named("primary"), named("secondary"));
    primary.act_as(Replica::Primary(
        secondary.host().to_string(),
        secondary.port(),
    ));
    secondary.act_as(Replica::Secondary);
    let listener = address(&primary);
    reaches("primary", &listener, "");
    reaches("primary", &listener, "Application Intent=READWRITE");
    reaches(
        "secondary",
        &listener,
        "Application Intent=READONLY;MultiSubnetFailover=True",
    );
    assert_mentions(&refusal(&address(&secondary), ""), "978");

    let authority = primary.ca_file().display();
    let verified =
        format!("ApplicationIntent=ReadOnly;Encrypt=True;TrustServerCertificateCA={authority}");
    assert_mentions(
        &refusal(&listener, &verified),
        &format!("{} is not trusted", address(&secondary)),
    );
    secondary.go_down();
    assert_mentions(
        &refusal(&listener, "ApplicationIntent=ReadOnly"),
        &format!("cannot reach SQL Server {}", address(&secondary)),
    );
    primary.act_as(Replica::Primary(primary.host().to_string(), primary.port()));
    assert_mentions(
        &refusal(&listener, "ApplicationIntent=ReadOnly"),
        "keeps redirecting",
    );
}

#[test]
fn a_failover_partner_serves_when_the_first_server_cannot() {
    let (first, second) = (named("first"), named("second"));
    let (source, partner) = (
        address(&first),
        format!("Failover Partner={}", address(&second)),
    );
    second.act_as(Replica::Mirror);
    reaches("first", &source, &partner);

    first.act_as(Replica::Mirror);
    second.act_as(Replica::Alone);
    reaches("second", &source, &partner);
    first.go_down();
    reaches("second", &source, &partner);
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let silent = format!("127.0.0.1,{}", silent.local_addr().unwrap().port());
    reaches("second", &silent, &format!("{partner};Connect Timeout=0"));

    assert_mentions(
        &refusal(&source, &format!("{partner};Initial Catalog=")),
        "no database",
    );
    second.act_as(Replica::Mirror);
    let said = refusal(&source, &partner);
    assert_mentions(&said, &format!("cannot reach SQL Server {source}"));
    assert_mentions(&said, &format!("{} refused the login", address(&second)));
}

#[test]
fn a_wrong_password_is_not_tried_on_the_partner() {
    let (first, second) = (named("first"), named("second"));
    let more = format!("Failover Partner={};Password=wrong", address(&second));
    let said = refusal(&address(&first), &more);
    assert!(
        said.contains("18456") && !said.contains("Partner"),
        "{said}"
    );
}

#[test]
fn only_a_retained_connection_hands_its_state_to_the_next_task() {
    let server = named("only");
    let statements = ["CREATE TABLE #kept (n int)", "INSERT #kept VALUES (1)"];
    let ordinary = package(&address(&server), "", &statements);
    let string = "DTS:ConnectionString=\"Provider";
    let retained = edit(&ordinary, string, &format!("DTS:Retain=\"True\" {string}"));
    let bench = Workbench::new("");
    bench.succeed(&retained);
    assert_eq!(server.logins(), 1);
    assert_mentions(&bench.fail(&ordinary), "#kept");
}

#[test]
fn a_task_finds_a_used_connection_as_good_as_new() {
    let server = named("only");
    let statements = [
        "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; SET XACT_ABORT ON; CREATE TABLE #own (n int);
         EXEC sp_getapplock 'mine', 'Exclusive', 'Session'; USE msdb",
        "CREATE TABLE #own (n int);
         DECLARE @level int = (SELECT transaction_isolation_level FROM sys.dm_exec_sessions WHERE session_id = @@SPID);
         PRINT CONCAT(DB_NAME(), ' ', @level, ' ', @@OPTIONS & 16384, ' ', APPLOCK_MODE('public', 'mine', 'Session'))",
    ];
    for (more, logins) in [("", 1), ("Pooling=False", 3), ("OLE DB Services=-2", 3)] {
        let before = server.logins();
        let log = Workbench::new("").succeed(&package(&address(&server), more, &statements));
        log.expect(Information, "Scratch 2 0 NoLock");
        assert_eq!(server.logins() - before, logins, "{more}");
    }
}

#[test]
fn a_loop_logs_in_once() {
    let server = crate::server::Server::own();
    server.execute("CREATE TABLE turns (n int)");
    let mut design = server.design();
    design.variable("Turn", 0);
    design.sql("INSERT turns VALUES (1)");
    design.repeat_last_task("@Turn &lt; 5", "@Turn = @Turn + 1");
    let logins = || server.own.as_ref().unwrap().logins();
    let before = logins();
    Workbench::new("").succeed(&design.package());
    assert_eq!(logins() - before, 1);
    assert_eq!(server.rows("SELECT COUNT(*) FROM turns"), ["5"]);
}

#[cfg(not(windows))]
#[test]
fn integrated_security_without_kerberos_names_its_cures() {
    let server = named("only");
    let said = refusal(&address(&server), "Integrated Security=SSPI");
    for cure in [
        "CM.db.ConnectionString",
        "User ID and Password",
        "--features kerberos",
    ] {
        assert_mentions(&said, cure);
    }
}
