//! Ways to the test server that need more than Rust.

use std::fs::{self, File};
use std::net::TcpListener;
use std::path::PathBuf;

use super::install::from_system;
use super::server::Server;
use super::stage::{Stage, expect_in, printed};
use crate::Result;

/// Tried in turn, they would outlast the default time-out.
const SILENT_ADDRESSES: u8 = 40;

/// A package that prints its login. `server` is the rest of its connection string.
pub fn who_am_i(stage: &Stage, server: &str) -> Result<PathBuf> {
    let path = stage.folder().join("WhoAmI.dtsx");
    fs::write(
        &path,
        include_str!("../../tsql/WhoAmI.dtsx").replace("$(Server)", server),
    )?;
    Ok(path)
}

/// nss_wrapper gives one process a hosts file of its own.
pub fn subnets(stage: &mut Stage) -> Result {
    from_system(
        &["dpkg-query", "--status", "libnss-wrapper"],
        "libnss-wrapper",
    )?;
    let server = Server::for_sql(&[])?;
    let [port, login, password, authority] = server.for_sql_words()?;
    let (mut hosts, mut silent) = (String::new(), Vec::new());
    for last in 1..=SILENT_ADDRESSES {
        silent.push(TcpListener::bind(format!("127.0.7.{last}:{port}"))?);
        hosts += &format!("127.0.7.{last} listener.test\n");
    }
    fs::write(
        stage.folder().join("hosts"),
        hosts + "127.0.0.1 listener.test\n",
    )?;
    let run = |more: &str| {
        let string = format!(
            "Data Source=listener.test,{port};User ID={login};Password={password};Encrypt=True;\
             TrustServerCertificateCA={authority};HostNameInCertificate=localhost;{more}"
        );
        let mut dtexec = stage.command("scaleout", &["dtexec", "/Reporting", "V", "/File"]);
        dtexec.arg(who_am_i(stage, &string)?);
        dtexec.envs([
            ("LD_PRELOAD", "libnss_wrapper.so"),
            ("NSS_WRAPPER_HOSTS", "hosts"),
        ]);
        Ok::<_, Box<dyn std::error::Error>>(
            printed(&mut dtexec).map_or_else(|error| error.to_string(), |(log, _)| log),
        )
    };
    expect_in(&run("MultiSubnetFailover=True")?, &format!("I am {login}"))?;
    expect_in(
        &run("Connect Timeout=1")?,
        "did not accept a login within 1 s",
    )
}

/// A user name with a domain makes FreeTDS use NTLM.
pub fn ntlm(stage: &mut Stage) -> Result {
    from_system(&["tsql", "-C"], "freetds-bin")?;
    let server = Server::for_sql(&[])?;
    let [port, login, password, _] = server.for_sql_words()?;
    let (account, script) = (format!(r"TEST\{login}"), stage.folder().join("who.sql"));
    fs::write(&script, "SELECT 'I am ' + SUSER_SNAME()\ngo\n")?;
    for (given, wanted) in [(&**password, &*format!("I am {login}")), ("wrong", "18452")] {
        let mut tsql = stage.command(
            "tsql",
            &["-H", "127.0.0.1", "-p", port, "-U", &account, "-P", given],
        );
        let output = tsql
            .env("TDSVER", "7.4")
            .stdin(File::open(&script)?)
            .output()?;
        expect_in(
            &String::from_utf8_lossy(&[output.stdout, output.stderr].concat()),
            wanted,
        )?;
    }
    Ok(())
}
