//! The example job of `examples/failover`, on each of its paths, with aiosmtpd as its mail server.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::install::{self, Missing};
use super::server::Server;
use super::stage::{Stage, expect_in, printed, until};
use crate::Result;

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/failover");
const AIOSMTPD: &str = "aiosmtpd==1.4.6";
const MAIL_SERVER: &str = "
import asyncio, ssl
from aiosmtpd.handlers import Mailbox
from aiosmtpd.smtp import SMTP, AuthResult

async def serve():
    inbox = Mailbox('mail')
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain('mail.pem', 'mail.key')
    admit = lambda *given: AuthResult(success=tuple(given[-1]) == (b'etl', b'letmein'), handled=False)
    session = lambda: SMTP(inbox, hostname='localhost', tls_context=tls, require_starttls=True,
                           authenticator=admit, auth_required=True)
    server = await asyncio.get_running_loop().create_server(session, '127.0.0.1', 0)
    print(server.sockets[0].getsockname()[1], flush=True)
    await server.serve_forever()

asyncio.run(serve())
";

const MAKE_CERTIFICATE: &str = "req -x509 -newkey rsa:2048 -nodes -keyout mail.key -out mail.pem \
    -subj /CN=mail -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";

pub fn check(stage: &mut Stage) -> Result {
    stage.run("openssl", &Vec::from_iter(MAKE_CERTIFICATE.split(' ')))?;
    let mut python = Command::new(python()?);
    let mail = Server::start(python.args(["-c", MAIL_SERVER]).current_dir(stage.folder()))?;
    // Each has another number of orders, so that the load's log says which it read.
    let (secondary, primary) = (replica("(1), (2)")?, replica("(1), (2), (3)")?);
    let smtp_server = format!("127.0.0.1:{}", mail.words[0]);
    let settings = [
        ("SCALEOUT_SMTP_SERVER", smtp_server.as_str()),
        ("SCALEOUT_SMTP_USER", "etl"),
        ("SCALEOUT_SMTP_PASSWORD", "letmein"),
        ("SSL_CERT_FILE", "mail.pem"),
        ("SCALEOUT_MAIL_FROM", "scaleout@example.test"),
    ];
    stage.serve(&["up", "--workers", "1"], &settings)?;

    let login = format!("User ID={};TrustServerCertificate=True", primary.words[1]);
    for name in ["Load.dtsx", "nightly.toml"] {
        let text = fs::read_to_string(format!("{EXAMPLE}/{name}"))?
            .replace(
                "secondary.example",
                &format!("127.0.0.1,{}", secondary.words[0]),
            )
            .replace(
                "primary.example",
                &format!("127.0.0.1,{}", primary.words[0]),
            )
            .replace("User ID=etl", &login)
            .replace("overrun_after", "enabled = false\noverrun_after");
        fs::write(stage.folder().join(name), text)?;
    }
    until(|| stage.run("scaleout", &["deploy", "Load.dtsx", "--folder", "Examples"]))?;
    let mut apply = stage.command("scaleout", &["jobs", "apply", "nightly.toml"]);
    printed(apply.env("ETL_PASSWORD", &primary.words[2]))?;

    takes_path(stage, "succeeded: 1+ 2+ 6+", Some("Read 2 orders"), 0)?;
    drop(secondary);
    takes_path(
        stage,
        "succeeded: 1+ 2- 3+ 4+ 5+ 6+",
        Some("Read 3 orders"),
        1,
    )?;
    let letter = letters(stage)?.concat();
    expect_in(&letter, "X-RcptTo: dba@example.test")?;
    expect_in(&letter, "Subject: The secondary cannot be read")?;
    expect_in(&letter, "the load reads from the primary")?;
    drop(mail);
    takes_path(
        stage,
        "succeeded: 1+ 2- 3+ 4+ 5- 6+",
        Some("Read 3 orders"),
        1,
    )?;
    drop(primary);
    takes_path(stage, "failed: 1+ 2- 3+ 4-", None, 1)
}

/// In `path`, `+` follows a step that succeeds and `-` one that does not.
fn takes_path(stage: &Stage, path: &str, logged: Option<&str>, mails: usize) -> Result {
    let mut start = stage.command("scaleout", &["jobs", "start", "Nightly", "--json"]);
    let run: Value = serde_json::from_slice(&start.stderr(Stdio::inherit()).output()?.stdout)?;
    let tries = run["tries"].as_array().ok_or("the run has no tries")?;
    let mut taken = format!("{}:", run["status"].as_str().unwrap_or_default());
    for own in tries {
        let sign = if own["status"] == "succeeded" {
            '+'
        } else {
            '-'
        };
        taken += &format!(" {}{sign}", own["step"]);
    }
    let execution = tries.last().and_then(|own| own["execution_id"].as_i64());
    let log = execution.map(|id| stage.run("scaleout", &["logs", &id.to_string()]));
    let (log, received) = (log.transpose()?.unwrap_or_default(), letters(stage)?.len());
    if (taken.as_str(), received) != (path, mails) {
        let wanted = format!("expected {path} and {mails} mail(s)");
        return Err(format!("{wanted}, not {taken} and {received}: {run:#}\n{log}").into());
    }
    logged.map_or(Ok(()), |line| expect_in(&log, line))
}

fn letters(stage: &Stage) -> Result<Vec<String>> {
    let files = fs::read_dir(stage.folder().join("mail/new"))?;
    files
        .map(|file| Ok(fs::read_to_string(file?.path())?))
        .collect()
}

fn replica(orders: &str) -> Result<Server> {
    Server::for_sql(&[
        "CREATE DATABASE Sales",
        "CREATE TABLE Sales.dbo.Orders (id int)",
        &format!("INSERT Sales.dbo.Orders VALUES {orders}"),
    ])
}

fn python() -> Result<PathBuf> {
    let folder = install::once("aiosmtpd", AIOSMTPD, |folder| {
        printed(Command::new("python3").args(["-m", "venv"]).arg(folder))?;
        let mut pip = Command::new(folder.join("bin/pip"));
        printed(pip.args(["install", "--quiet", AIOSMTPD])).map(drop)
    });
    let folder =
        folder.map_err(|error| Missing(format!("pip cannot install aiosmtpd: {error}")))?;
    Ok(folder.join("bin/python"))
}
