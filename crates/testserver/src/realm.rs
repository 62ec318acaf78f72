//! A Kerberos realm of a test's own, on loopback. It needs MIT's programs (Debian's `krb5-kdc`,
//! `krb5-admin-server` and `krb5-user`).

use std::net::TcpListener;
use std::panic::{self, AssertUnwindSafe};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, io, thread};

use crate::{SYSADMIN, TestServer};

const IN_REALM: &str = "SCALEOUT_TEST_IN_REALM";

/// Gives the test a server in the realm, which is also `localhost\NIGHT` and whose authority the
/// system trusts. The library takes its settings from the environment, so the calling test runs
/// again in a process of its own.
pub fn in_realm(test: impl FnOnce(&TestServer)) {
    let outcome = match env::var_os(IN_REALM) {
        Some(_) => serve(test),
        None => run_again(),
    };
    outcome.expect("the realm cannot be set up");
}

/// As the server's administrator.
pub fn get_ticket() {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !succeeds("kinit", &["-k", SYSADMIN]) {
        assert!(Instant::now() < deadline, "the KDC gives no ticket");
    }
}

fn run_again() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name).display().to_string();
    let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
    let settings = format!(
        "[libdefaults]\ndefault_realm = EXAMPLE.TEST\ndns_lookup_kdc = false\ndns_lookup_realm = false\n\
         dns_canonicalize_hostname = false\nrdns = false\n\
         [realms]\nEXAMPLE.TEST = {{\nkdc = {address}\nkdc_listen = {address}\nkdc_tcp_listen = {address}\n\
         database_name = {}\nkey_stash_file = {}\n}}\n",
        path("principals"),
        path("stash"),
    );
    fs::write(path("krb5.conf"), settings)?;
    let mut again = Command::new(env::current_exe()?);
    again.arg("--exact").args(thread::current().name());
    again.env(IN_REALM, "1").current_dir(folder.path()).envs([
        ("KRB5_CONFIG", path("krb5.conf")),
        ("KRB5_KDC_PROFILE", path("krb5.conf")),
        ("KRB5_KTNAME", path("keys")),
        ("SSL_CERT_FILE", path("authority.pem")),
        ("KRB5CCNAME", path("tickets")),
        ("KRB5RCACHEDIR", path("")),
    ]);
    assert!(again.status()?.success());
    assert!(folder.path().join("keys").exists(), "the test did not run");
    Ok(())
}

fn serve(test: impl FnOnce(&TestServer)) -> io::Result<()> {
    let server = TestServer::start();
    server.name_instance("NIGHT", 0);
    fs::copy(server.ca_file(), "authority.pem")?;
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
        .spawn()?;
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| test(&server)));
    kdc.kill().and_then(|()| kdc.wait())?;
    outcome.map_err(|cause| panic::resume_unwind(cause))
}

fn succeeds(program: &str, arguments: &[&str]) -> bool {
    let status = Command::new(program).args(arguments).status();
    status.expect(program).success()
}
