//! The Windows executable under Wine, used as `docs/install-windows.md` shows it.

use std::fs;
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::toolchain::{self, TARGET};
use super::wine::{SOURCES, Wine, on_z};
use crate::Result;
use crate::interop::certificates::{openssl, thumbprint};
use crate::interop::stage::{EXAMPLE, Stage, expect_in, printed, until};

const ENDLESS: &str = "F/Endless/Endless.dtsx";
pub(super) const HELPER: &str = r"C:\helper.exe";
const WORKER: &[(&str, &str)] = &[("DisplayName", "wine"), ("TaskRequestMaxCPU", "100")];

/// Runs `scaleout` against one master, on whichever system that is.
type Client<'a> = &'a dyn Fn(&[&str]) -> Result<String>;

pub(super) struct Host {
    pub wine: Wine,
    pub executable: PathBuf,
}

pub fn lint(_stage: &mut Stage) -> Result {
    let everything = ["--quiet", "--workspace", "--all-targets", "--locked"];
    crate::run(
        toolchain::cargo("clippy")?
            .args(everything)
            .args(["--", "-D", "warnings"]),
    )
}

/// The one crate whose tests are about what differs between systems.
pub fn host_tests(stage: &mut Stage) -> Result {
    let mut build = toolchain::cargo("test")?;
    build.args([
        "--package",
        "scaleout-host",
        "--no-run",
        "--message-format=json",
    ]);
    let (messages, _) = printed(&mut build)?;
    let executable = messages.lines().find_map(|line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        Some(message["executable"].as_str()?.to_owned())
    });
    let wine = Wine::boot(stage.folder())?;
    let report = wine.run(executable.ok_or("cargo built no tests")?, &[])?;
    expect_in(
        &report,
        "a_virtual_account_has_the_id_that_windows_gives_it ... ok",
    )
}

pub fn demo(stage: &mut Stage) -> Result {
    let host = Host::boot(stage)?;
    expect_in(&host.scaleout(&["demo"])?, "succeeded")?;
    host.expect_processes("scaleout.exe", 0)
}

pub fn services(stage: &mut Stage) -> Result {
    let host = Host::boot(stage)?;
    let client: Client = &|arguments| host.scaleout(arguments);
    let port = TcpListener::bind("127.0.0.1:0")?
        .local_addr()?
        .port()
        .to_string();
    host.service("install", "master")?;
    host.configure("master", &[("PortNumber", "many")])?;
    expect_in(&refusal(host.service("start", "master"))?, "did not start")?;
    expect_in(&refusal(host.service("status", "master"))?, "failed")?;
    expect_in(&host.wine.event_log()?, "PortNumber is")?;
    let loopback = [
        ("BindAddress", "127.0.0.1"),
        ("PortNumber", &port),
        ("SqlPortNumber", "0"),
    ];
    host.configure("master", &loopback)?;
    host.service("start", "master")?;
    expect_in(&host.service("status", "master")?, "running")?;

    host.join(client, WORKER)?;
    client(&[
        "deploy",
        &on_z(format!("{EXAMPLE}/Sales.dtproj")),
        "--folder",
        "F",
    ])?;
    client(&[
        "deploy",
        &on_z(format!("{SOURCES}/Endless.dtsx")),
        "--folder",
        "F",
    ])?;
    host.copy_products(client)?;

    let execution = start(client)?;
    host.expect_processes(" executor ", 1)?;
    expect_in(
        &refusal(host.service("install", "master"))?,
        "stop it first",
    )?;
    for upgrade in ["stop", "install", "start"] {
        host.service(upgrade, "master")?;
    }
    expect_in(&client(&["maintenance", "--for", "1m"])?, "may be away")?;
    client(&["maintenance", "--end"])?;
    host.expect_processes(" executor ", 1)?;
    client(&["stop", &execution])?;
    expect_status(client, &execution, "canceled")?;
    host.expect_processes(" executor ", 0)?;

    for which in ["worker", "master"] {
        host.service("uninstall", which)?;
        expect_in(&refusal(host.service("status", which))?, "not installed")?;
    }
    host.expect_processes("scaleout-", 0)
}

pub fn linux_master(stage: &mut Stage) -> Result {
    let host = Host::boot(stage)?;
    stage.serve(&["master"], &[])?;
    let client: Client = &|arguments| stage.run("scaleout", arguments);
    host.join(client, WORKER)?;
    client(&[
        "deploy",
        &format!("{EXAMPLE}/Sales.dtproj"),
        "--folder",
        "F",
    ])?;
    client(&[
        "deploy",
        &format!("{SOURCES}/Endless.dtsx"),
        "--folder",
        "F",
    ])?;
    host.copy_products(client)?;

    let command = format!(r#"{HELPER} linger 'a &quot;b&quot; c\' {{package}}"#);
    let launcher = [
        ("Launcher", "command"),
        ("LauncherCommand", &command),
        ("DrainTimeout", "00:00:01"),
    ];
    host.configure("worker", &[WORKER, &launcher].concat())?;
    host.service("stop", "worker")?;
    host.service("start", "worker")?;
    let end_with = |ending: &dyn Fn(&str) -> Result<String>, status| {
        let execution = start(client)?;
        host.expect_processes(" orphan", 1)?;
        until(|| expect_in(&client(&["logs", &execution])?, r#"<a "b" c\>"#))?;
        ending(&execution)?;
        expect_status(client, &execution, status)?;
        host.expect_processes("helper", 0)
    };
    end_with(&|execution| client(&["stop", execution]), "canceled")?;
    end_with(&|_| host.kill(stage, " guardian "), "ended_unexpectedly")?;
    end_with(&|_| host.service("stop", "worker"), "ended_unexpectedly")?;

    host.service("start", "worker")?;
    start(client)?;
    host.expect_processes(" orphan", 1)?;
    host.kill(stage, "service run worker")?;
    host.expect_processes("helper", 0)?;
    host.expect_processes("scaleout-", 0)
}

pub fn shares(stage: &mut Stage) -> Result {
    const SHARE: &str = r"\\nas\night loads";
    let host = Host::boot(stage)?;
    let folder = host.wine.share("night loads")?;
    stage.run("cp", &["-r", EXAMPLE, &folder.to_string_lossy()])?;
    let client: Client = &|arguments| host.scaleout(arguments);
    expect_in(&client(&["check", SHARE])?, "CopyProducts.dtsx")?;

    host.service("install", "master")?;
    let ports = [("PortNumber", "0"), ("SqlPortNumber", "0")];
    host.configure(
        "master",
        &[&ports[..], &[("BindAddress", "127.0.0.1")]].concat(),
    )?;
    host.service("start", "master")?;
    host.join(client, WORKER)?;
    client(&[
        "deploy",
        &format!(r"{SHARE}\sales\Sales.dtproj"),
        "--folder",
        "F",
    ])?;
    copy_products(client, &format!(r"{SHARE}\sales\data"), SHARE, &folder)?;

    fs::create_dir(folder.join("out"))?;
    let long_form = r"\\?\UNC\nas\night loads";
    let set = |name, path: &str| format!(r"\Package.Variables[$Project::{name}];{path}");
    client(&[
        "dtexec",
        "/Project",
        &format!(r"{SHARE}\sales\Sales.dtproj"),
        "/Package",
        "CopyProducts.dtsx",
        "/Set",
        &set("InputFolder", &format!(r"{long_form}\sales\data")),
        "/Set",
        &set("OutputFolder", &format!(r"{SHARE}\sales\data\..\..\out")),
    ])?;
    expect_products(&folder.join("out"))
}

/// Wine cannot sign with a stored key, so this goes only as far as finding the certificate.
pub fn stores(stage: &mut Stage) -> Result {
    let host = Host::boot(stage)?;
    openssl(
        stage,
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=etl -keyout a.key -out a.pem",
    )?;
    openssl(stage, "x509 -in a.pem -outform DER -out a.cer")?;
    let wanted = thumbprint(stage, "a.pem")?;
    let start = |which| {
        let mut command = host.wine.command("wine");
        command.arg(&host.executable).arg(which).envs([
            ("SCALEOUT_BIND_ADDRESS", "127.0.0.1"),
            ("SCALEOUT_PORT_NUMBER", "0"),
            ("SCALEOUT_SSL_CERT_THUMBPRINT", &wanted),
            ("SCALEOUT_WORKER_HTTPS_CERT_THUMBPRINT", &wanted),
            ("SCALEOUT_STORE_NAME", "TrustedPeople"),
        ]);
        refusal(printed(&mut command).map(|(out, _)| out))
    };
    for (which, store) in [("master", "Root"), ("worker", "TrustedPeople")] {
        expect_in(&start(which)?, "in none of the stores")?;
        let certificate = on_z(stage.folder().join("a.cer"));
        host.wine.run(HELPER, &["store", store, &certificate])?;
        expect_in(
            &start(which)?,
            &format!(r"is in LocalMachine\{store}, but its private key"),
        )?;
    }
    Ok(())
}

impl Host {
    pub fn boot(stage: &Stage) -> Result<Self> {
        static BUILT: OnceLock<()> = OnceLock::new();
        if BUILT.get().is_none() {
            crate::run(toolchain::cargo("build")?.args(["--quiet", "--package", "scaleout"]))?;
            BUILT.get_or_init(|| ());
        }
        Ok(Self {
            wine: Wine::boot(stage.folder())?,
            executable: crate::target_folder()?
                .join(TARGET)
                .join("debug/scaleout.exe"),
        })
    }

    pub fn scaleout(&self, arguments: &[&str]) -> Result<String> {
        self.wine.run(&self.executable, arguments)
    }

    fn service(&self, action: &str, which: &str) -> Result<String> {
        self.scaleout(&["service", action, which])
    }

    fn configure(&self, which: &str, settings: &[(&str, &str)]) -> Result {
        let entries = settings
            .iter()
            .map(|(key, value)| format!("<{key}>{value}</{key}>"));
        let name = if which == "master" {
            "Master"
        } else {
            "Worker"
        };
        let file = self.wine.path(&format!(
            "ProgramData/scaleout/{which}/{name}Settings.config"
        ));
        Ok(fs::write(
            file,
            format!("<appSettings>{}</appSettings>", String::from_iter(entries)),
        )?)
    }

    fn join(&self, client: Client, settings: &[(&str, &str)]) -> Result {
        let token = client(&["tokens", "create", "--role", "worker"])?;
        self.scaleout(&["service", "install", "worker", "--join", &token])?;
        self.configure("worker", settings)?;
        self.service("start", "worker")?;
        until(|| client(&["workers", "enable", "wine"])).map(drop)
    }

    fn copy_products(&self, client: Client) -> Result {
        let input = on_z(format!("{EXAMPLE}/data"));
        copy_products(client, &input, "C:", &self.wine.path(""))
    }

    fn kill(&self, stage: &Stage, command_line: &str) -> Result<String> {
        let ids = self.wine.processes(command_line)?.join(" ");
        stage.run("sh", &["-c", &format!("kill -9 {ids}")])
    }

    fn expect_processes(&self, command_line: &str, count: usize) -> Result {
        until(|| match self.wine.processes(command_line)?.len() {
            found if found == count => Ok(()),
            found => {
                Err(format!("{found} processes are like {command_line:?}, not {count}").into())
            }
        })
    }
}

/// To a folder whose path has spaces and is past Windows's old limit of 260 characters.
fn copy_products(client: Client, input: &str, root: &str, root_here: &Path) -> Result {
    let folder = ["a folder with spaces"; 14].join("/");
    fs::create_dir_all(root_here.join(&folder))?;
    let input = format!("--param=InputFolder={input}");
    let output = format!("--param=OutputFolder={root}\\{}", folder.replace('/', "\\"));
    let log = client(&["run", "F/Sales/CopyProducts.dtsx", &input, &output])?;
    expect_in(&log, "succeeded, on wine")?;
    expect_products(&root_here.join(folder))
}

fn expect_products(folder: &Path) -> Result {
    let written = fs::read_dir(folder)?.next();
    let written = fs::read_to_string(written.ok_or("no file was written")??.path())?;
    let products = fs::read_to_string(format!("{EXAMPLE}/data/products.csv"))?;
    match written.lines().count() == products.lines().count() {
        true => Ok(()),
        false => Err(format!("not every product is in {written:?}").into()),
    }
}

fn start(client: Client) -> Result<String> {
    let started = client(&["run", ENDLESS, "--no-wait", "--json"])?;
    Ok(serde_json::from_str::<serde_json::Value>(&started)?["execution_id"].to_string())
}

fn expect_status(client: Client, execution: &str, status: &str) -> Result {
    let wanted = format!(r#""status": "{status}""#);
    until(|| expect_in(&client(&["explain", execution, "--json"])?, &wanted))
}

/// The message of what must fail.
fn refusal(outcome: Result<String>) -> Result<String> {
    match outcome {
        Ok(printed) => Err(format!("this should have failed: {printed}").into()),
        Err(error) => Ok(error.to_string()),
    }
}
