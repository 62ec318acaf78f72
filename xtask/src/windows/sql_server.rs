//! The way to a Windows login at the test server, as far as Wine goes.
//!
//! Wine's NTLM rejects the empty input with which tiberius opens an exchange, so no login succeeds.
//! That a master fails there shows that it has found the server and trusts its certificate.

use std::fs;
use std::net::TcpListener;
use std::path::PathBuf;

use super::checks::{HELPER, Host};
use super::wine::on_z;
use crate::Result;
use crate::interop::certificates::openssl;
use crate::interop::server::Server;
use crate::interop::sql_server::who_am_i;
use crate::interop::stage::{Stage, expect_in};

const NAME: &str = "SCALEOUT_SQL_SERVER_NAME";

pub fn logins(stage: &mut Stage) -> Result {
    let identity = format!("--identity={}", issue_certificate(stage)?.display());
    let server = Server::for_sql(&[&identity, "--instance=NIGHT"])?;
    let [port, login, password, _] = server.for_sql_words()?;
    let host = Host::boot(stage)?;
    let listener = format!("localhost,{port}");
    let untrusted = said(&host, &["master"], &[(NAME, &listener)])?;
    expect_in(&untrusted, "is not trusted")?;
    expect_in(&untrusted, "SqlConnectionString")?;

    host.wine.run(
        HELPER,
        &["store", "Root", &on_z(stage.folder().join("ca.cer"))],
    )?;
    let instance = r"localhost\NIGHT";
    for (setting, value, meant) in [
        (NAME, &*listener, &*listener),
        (NAME, instance, instance),
        ("SCALEOUT_INSTANCE_NAME", "NIGHT", instance),
    ] {
        let refusal = said(&host, &["master"], &[(setting, value)])?;
        expect_in(
            &refusal,
            &format!("Windows authentication to SQL Server {meant} failed"),
        )?;
    }

    let string = format!("Data Source={instance};User ID={login};Password={password};Encrypt=True");
    let package = on_z(who_am_i(stage, &string)?);
    let log = host.scaleout(&["dtexec", "/Reporting", "V", "/File", &package])?;
    expect_in(&log, &format!("I am {login}"))?;

    let silent = TcpListener::bind("127.0.0.1:0")?;
    let absent = format!("127.0.0.1,{}", silent.local_addr()?.port());
    let impatient = [
        (NAME, &*absent),
        ("SCALEOUT_SQL_CONNECTION_TIMEOUT_IN_SECS", "1"),
    ];
    expect_in(
        &said(&host, &["doctor", "master"], &impatient)?,
        "did not accept a login within 1 s",
    )
}

/// Wine, unlike Windows, rejects a certificate that has no list of revocations, so this one has.
fn issue_certificate(stage: &Stage) -> Result<PathBuf> {
    let path = |name| stage.folder().join(name);
    let list = on_z(path("ca.crl")).replace('\\', "/");
    let settings = format!(
        "[server]\nsubjectAltName=DNS:localhost\nextendedKeyUsage=serverAuth\n\
         crlDistributionPoints=URI:file:///{list}\n\
         [issuer]\ndatabase=issued\ndefault_md=sha256\ndefault_crl_days=2\n"
    );
    fs::write(path("ca.conf"), settings)?;
    fs::write(path("issued"), "")?;
    for line in [
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=Authority -keyout ca.key -out ca.pem \
         -addext keyUsage=keyCertSign,cRLSign",
        "x509 -in ca.pem -outform DER -out ca.cer",
        "ca -gencrl -config ca.conf -name issuer -cert ca.pem -keyfile ca.key -out crl.pem",
        "crl -in crl.pem -outform DER -out ca.crl",
        "req -newkey rsa:2048 -nodes -subj /CN=localhost -keyout db.key -out db.csr",
        "x509 -req -in db.csr -CA ca.pem -CAkey ca.key -extfile ca.conf -extensions server -out db.pem",
    ] {
        openssl(stage, line)?;
    }
    fs::write(
        path("identity.pem"),
        stage.read("db.pem")? + "\n" + &stage.read("db.key")?,
    )?;
    Ok(path("identity.pem"))
}

/// All that it prints, however it ends. A master that does start is ended after a minute.
fn said(host: &Host, arguments: &[&str], settings: &[(&str, &str)]) -> Result<String> {
    let mut command = host.wine.command("timeout");
    command
        .args(["60", "wine"])
        .arg(&host.executable)
        .args(arguments);
    command.envs([
        ("SCALEOUT_BIND_ADDRESS", "127.0.0.1"),
        ("SCALEOUT_PORT_NUMBER", "0"),
    ]);
    let output = command.envs(settings.iter().copied()).output()?;
    Ok(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}
