//! A login with a ticket from a KDC of the test's own, on loopback. It needs MIT's programs
//! (Debian's `krb5-kdc`, `krb5-admin-server` and `krb5-user`).

#![cfg(feature = "kerberos")]
#![allow(clippy::unwrap_used)]

use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use scaleout_mssql::{Connection, Session, Target, Until};
use testserver::{SYSADMIN, TestServer};

const IN_REALM: &str = "SCALEOUT_TEST_IN_REALM";

fn succeeds(program: &str, arguments: &[&str]) -> bool {
    let status = Command::new(program).args(arguments).status();
    status.expect(program).success()
}

/// The library takes its settings from the environment, so the test runs in a process of its own.
#[test]
fn a_ticket_logs_in_to_a_server_that_only_a_name_chooses() {
    if env::var_os(IN_REALM).is_some() {
        return in_realm();
    }
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).display().to_string();
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let settings = format!(
        "[libdefaults]\ndefault_realm = EXAMPLE.TEST\ndns_lookup_kdc = false\ndns_lookup_realm = false\n\
         dns_canonicalize_hostname = false\nrdns = false\n\
         [realms]\nEXAMPLE.TEST = {{\nkdc = {address}\nkdc_listen = {address}\nkdc_tcp_listen = {address}\n\
         database_name = {}\nkey_stash_file = {}\n}}\n",
        path("principals"),
        path("stash"),
    );
    fs::write(path("krb5.conf"), settings).unwrap();
    let mut again = Command::new(env::current_exe().unwrap());
    again.env(IN_REALM, "1").current_dir(folder.path()).envs([
        ("KRB5_CONFIG", path("krb5.conf")),
        ("KRB5_KDC_PROFILE", path("krb5.conf")),
        ("KRB5_KTNAME", path("keys")),
        ("SSL_CERT_FILE", path("authority.pem")),
        ("KRB5CCNAME", path("tickets")),
        ("KRB5RCACHEDIR", path("")),
    ]);
    assert!(again.status().unwrap().success());
}

fn in_realm() {
    let server = TestServer::start();
    server.name_instance("NIGHT", 0);
    fs::copy(server.ca_file(), "authority.pem").unwrap();
    assert!(succeeds("kdb5_util", &["create", "-s", "-P", "test-only"]));
    for principal in [SYSADMIN, &format!("MSSQLSvc/localhost:{}", server.port())] {
        assert!(succeeds(
            "kadmin.local",
            &["addprinc", "-randkey", principal]
        ));
        assert!(succeeds("kadmin.local", &["ktadd", principal]));
    }
    let mut kdc = Command::new("krb5kdc")
        .arg("-n")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let outcome = thread::spawn(move || log_in(&server)).join();
    kdc.kill().and_then(|()| kdc.wait()).unwrap();
    outcome.unwrap();
}

fn log_in(server: &TestServer) {
    let (port, until) = (server.port(), Until::default());
    let target = |name: &str| Target::for_server(name, "SSISDB", Duration::from_secs(60)).unwrap();
    let refusal = |host| {
        Session::open(&target(&format!("{host},{port}")), &until)
            .err()
            .unwrap()
            .to_string()
    };
    assert!(refusal("localhost").contains("kinit"));
    let deadline = Instant::now() + Duration::from_secs(60);
    while !succeeds("kinit", &["-k", SYSADMIN]) {
        assert!(Instant::now() < deadline, "the KDC gives no ticket");
    }
    assert!(refusal("127.0.0.1").contains("MSSQLSvc/127.0.0.1"));

    let who = "CONCAT(SUSER_SNAME(), ' in ', DB_NAME())";
    let expected = format!("{SYSADMIN} in SSISDB");
    for name in [&format!("localhost,{port}"), r"localhost\NIGHT"] {
        let mut session = Session::open(&target(name), &until).unwrap();
        session.run(&format!("PRINT {who}")).unwrap();
        assert_eq!(session.take_remarks().0[0].text, expected);
        let mut connection = Connection::open(&target(name), &until).unwrap();
        let row = connection.block_on(&until, async |client| {
            Ok(client
                .simple_query(format!("SELECT {who}"))
                .await?
                .into_row()
                .await?)
        });
        assert_eq!(row.unwrap().unwrap().get(0), Some(&*expected));
    }
}
