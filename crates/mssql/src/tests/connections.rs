use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use model::sql::SqlType;
use testserver::{PASSWORD, SYSADMIN, TestServer};

use crate::session::{Parameter, Value, cells};
use crate::{Connection, Error, Pool, Result, Session, Target, Until};

const LONG_WAIT: &str = "WAITFOR DELAY '00:10:00'";

fn target(server: &TestServer, more: &str) -> Target {
    let port = server.port();
    Target::parse(&format!(
        "Server=127.0.0.1,{port};UID={SYSADMIN};PWD={PASSWORD};{more}"
    ))
    .unwrap()
}

fn trusting(server: &TestServer) -> Target {
    target(server, "TrustServerCertificate=True")
}

fn ask(connection: &mut Connection, until: &Until, sql: &str) -> Result<usize> {
    connection.block_on(until, async |client| {
        Ok(client.simple_query(sql).await?.into_results().await?.len())
    })
}

#[test]
fn a_certificate_is_accepted_only_as_the_string_allows() {
    let server = TestServer::start();
    let open = |more: &str| Connection::open(&target(&server, more), &Until::default()).map(drop);
    let file = server.ca_file().display();
    let authority = format!("TrustServerCertificateCA={file}");
    for good in [
        "Encrypt=False",
        &authority,
        &format!("{authority};Encrypt=Strict;HostNameInCertificate=localhost"),
    ] {
        open(good).unwrap();
    }
    for bad in [
        "",
        "Encrypt=Strict;TrustServerCertificate=True",
        &format!("{authority};HostNameInCertificate=other.example"),
        &format!("ServerCertificate={file}"),
    ] {
        assert!(
            matches!(open(bad), Err(Error::UntrustedCertificate { .. })),
            "{bad}"
        );
    }
    assert!(matches!(
        open("ServerCertificate=absent.cer"),
        Err(Error::CertificateFile { .. })
    ));
}

#[test]
fn a_refused_login_and_an_absent_server_are_told_apart_and_a_partner_stands_in() {
    let (server, absent) = (TestServer::start(), TestServer::start());
    absent.go_down();
    let open = |target: Target| Connection::open(&target, &Until::default()).map(drop);
    let refused = open(target(&server, "Encrypt=False;PWD=wrong")).unwrap_err();
    assert!(matches!(refused, Error::LoginFailed { .. }) && refused.number() == Some(18456));
    assert!(matches!(
        open(trusting(&absent)),
        Err(Error::Unreachable { .. })
    ));
    let partner = format!(
        "Encrypt=False;Database=Scratch;Failover Partner=127.0.0.1,{}",
        server.port()
    );
    open(target(&absent, &partner)).unwrap();
    server.act_as(testserver::Replica::Mirror);
    assert!(open(target(&absent, &partner)).unwrap_err().is_absence());
}

#[tokio::test]
async fn of_several_addresses_the_one_that_answers_is_used() {
    let server = TestServer::start_apart();
    let [_, a, b, _] = server.host().octets();
    let others = (1..=254).map(|last| SocketAddr::from(([127, a, b, last], server.port())));
    let others = others.filter(|other| other.ip() != server.host()).take(120);
    let silent: Vec<_> = others
        .map(|other| TcpListener::bind(other).unwrap())
        .collect();
    // One after another, 120 take a minute.
    for (more, count, seconds, connects) in [
        ("", 1, 50, true),
        ("MultiSubnetFailover=False", 120, 1, false),
        ("MultiSubnetFailover=True", 120, 50, true),
    ] {
        let target = target(&server, &format!("Encrypt=False;{more}"));
        let hosts = silent[..count].iter().map(|own| own.local_addr().unwrap());
        let hosts = hosts.chain([(server.host(), 0).into()]).collect();
        let opening = crate::connect::open_any(&target, &target.address, hosts);
        let opened = tokio::time::timeout(Duration::from_secs(seconds), opening).await;
        assert_eq!(opened.map(Result::unwrap).is_ok(), connects, "{more}");
    }
}

#[test]
fn a_listener_that_says_nothing_runs_into_the_connect_timeout() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let mut target =
        Target::parse(&format!("Server=127.0.0.1,{port};UID=u;Encrypt=False")).unwrap();
    target.connect_timeout = Some(Duration::from_millis(50));
    let outcome = Connection::open(&target, &Until::default());
    assert!(matches!(outcome, Err(Error::ConnectTimeout { .. })));
}

#[test]
fn a_pool_is_bounded_and_replaces_only_what_a_failure_has_closed() {
    let server = TestServer::start();
    let (pool, ever, briefly) = (Pool::new(trusting(&server), 1), Until::default(), || {
        Until::after(Duration::from_millis(100))
    });
    let mut only = pool.get(&ever).unwrap();
    assert!(matches!(pool.get(&briefly()), Err(Error::Timeout)));
    let error = ask(&mut only, &ever, "RAISERROR('no', 16, 1)").unwrap_err();
    assert_eq!(error.number(), Some(50_000));
    drop(only);
    let outcome = ask(&mut pool.get(&ever).unwrap(), &briefly(), LONG_WAIT);
    assert!(matches!(outcome, Err(Error::Timeout)));
    assert_eq!(server.logins(), 1);
    assert_eq!(
        ask(&mut pool.get(&ever).unwrap(), &ever, "SELECT 1").unwrap(),
        1
    );
    assert_eq!(server.logins(), 2);
}

#[test]
fn a_parked_session_frees_its_locks_at_once_and_is_not_resumed_if_it_was_lost() {
    let server = TestServer::start();
    let (target, until) = (trusting(&server), Until::default());
    let lock = "DECLARE @got int; EXEC @got = sp_getapplock 'x', 'Exclusive', 'Session', 60000; SELECT @got";
    let mut session = Session::open(&target, &until).unwrap();
    session.run(lock).unwrap();
    let parked = session.park().unwrap();
    assert!(!server.value("master", lock).starts_with('-'));

    let mut session = parked.resume(&target, &until).unwrap();
    session.run("SELECT 1").unwrap();
    let parked = session.park().unwrap();
    server.drop_connections();
    assert!(parked.resume(&target, &until).is_none());

    let mut session = Session::open(&target, &until).unwrap();
    session.run("BEGIN TRANSACTION").unwrap();
    assert!(session.park().is_none());
}

#[test]
fn a_repeated_statement_is_prepared_for_each_set_of_types_and_again_after_a_batch_or_a_reset() {
    let server = TestServer::start();
    let (target, until) = (trusting(&server), Until::default());
    let calls = [SqlType::Int, SqlType::Int, SqlType::Int, SqlType::BigInt].map(|sql_type| {
        [Parameter {
            name: "@n",
            sql_type,
            value: Value::Exact(7),
            is_output: false,
        }]
    });
    let mut session = Session::open(&target, &until).unwrap();
    for resets in [false, true, false] {
        for (first, types) in [
            (0, &[SqlType::Int][..]),
            (0, &[SqlType::Int; 3]),
            (3, &[SqlType::BigInt]),
            (2, &[SqlType::Int, SqlType::BigInt]),
        ] {
            assert_eq!(
                session.send_each("SELECT @n", &calls[first..]).unwrap(),
                types.len()
            );
            for (place, sql_type) in types.iter().enumerate() {
                let columns = session.next_result().unwrap().unwrap();
                assert_eq!(
                    (session.calls_ended(), columns[0].wire_type.sql_type),
                    (place, *sql_type)
                );
            }
            assert!(session.finish().unwrap().outputs.is_empty());
        }
        match resets {
            true => session = session.park().unwrap().resume(&target, &until).unwrap(),
            false => session.run("USE Scratch").unwrap(),
        }
    }
}

#[test]
fn a_session_goes_on_after_a_stop_unless_it_was_in_a_transaction() {
    let server = TestServer::start();
    let mut session = Session::open(&trusting(&server), &Until::default()).unwrap();
    let stop_waiting = |session: &mut Session| {
        let flag = Arc::new(AtomicBool::new(false));
        let seen = flag.clone();
        let stopped = Arc::new(move || seen.load(Relaxed));
        session.limit(
            Until {
                deadline: None,
                stopped: Some(stopped),
            },
            None,
        );
        session.send(LONG_WAIT, &[]).unwrap();
        flag.store(true, Relaxed);
        assert!(matches!(session.finish(), Err(Error::Stopped)));
        session.limit(Until::default(), None);
    };
    stop_waiting(&mut session);
    session.send("BEGIN TRANSACTION; SELECT 7", &[]).unwrap();
    session.next_result().unwrap().unwrap();
    let rows = session.next_rows(10).unwrap().unwrap();
    assert_eq!(
        cells(&rows.columns[0]).collect::<Vec<_>>(),
        [Some(&[7, 0, 0, 0][..])]
    );
    session.finish().unwrap();
    assert!(session.in_transaction());
    stop_waiting(&mut session);
    assert!(!session.is_open());
}
