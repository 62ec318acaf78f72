//! A master and its workers, each a process of the real executable.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use client::{Api, Connection};
use master::Contact;
use model::api::{LogQuery, TokenRequest};
use model::{ExecutionId, Role};
use tempfile::TempDir;
use tokio::time::{sleep, timeout};

use crate::Result;
use crate::workload::EXAMPLE;

pub const WORKERS: usize = 2;
pub const SLOTS: usize = 10;
pub const FOLDER: &str = "Benchmark";

pub struct Fleet {
    pub api: Api,
    pub folder: PathBuf,
    services: Vec<Service>,
}

struct Service(Child);

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

impl Fleet {
    pub async fn start(folder: &Path, settings: &[(&str, String)]) -> Result<Self> {
        let launch = |name: &str, arguments: &[&str]| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_scaleout"));
            command.env_clear().envs(settings.iter().cloned()).envs([
                ("SCALEOUT_BIND_ADDRESS", "127.0.0.1"),
                ("SCALEOUT_PORT_NUMBER", "0"),
                ("SCALEOUT_MAX_TASK_COUNT", &SLOTS.to_string()),
                ("SCALEOUT_TASK_REQUEST_MAX_CPU", "100"),
            ]);
            command.args(arguments).arg("--data").arg(folder.join(name));
            command.stderr(std::fs::File::create(folder.join(format!("{name}.log")))?);
            command.stdin(Stdio::null()).spawn().map(Service)
        };
        let mut services = vec![launch("master", &["master"])?];
        let contact = until(async || Contact::read(&folder.join("master")).ok()).await?;
        let api = Api::new(
            Connection::new(&contact.address, &contact.trust, None)?,
            &contact.token,
        );
        for number in 0..WORKERS {
            let token = api
                .create_token(&TokenRequest::new(Role::Worker, None))
                .await?;
            services.push(launch(
                &format!("worker-{number}"),
                &["worker", "--join", &token.token],
            )?);
        }
        let built = package::build(&Path::new(EXAMPLE).join("Sales.dtproj"))?;
        api.deploy(FOLDER, &built.name, built.ispac).await?;
        for worker in
            until(async || api.workers().await.ok().filter(|all| all.len() == WORKERS)).await?
        {
            api.set_worker_enabled(&worker.id.to_string(), true).await?;
        }
        Ok(Self {
            api,
            folder: folder.to_owned(),
            services,
        })
    }

    /// Returns once its log is whole.
    pub async fn wait_for_end(&self, execution: ExecutionId) -> Result<()> {
        let end = LogQuery {
            after: Some(i64::MAX),
            limit: None,
            wait_ms: Some(10_000),
        };
        while !self.api.log(execution, end).await?.complete {}
        Ok(())
    }

    /// Of the services and all their descendants.
    pub fn memory_mib(&self) -> f64 {
        self.services
            .iter()
            .map(|service| tree_kib(service.0.id()))
            .sum::<f64>()
            / 1024.0
    }
}

/// Beside the build, because the system's temporary folder may be memory, where fsync is free.
pub fn scratch_folder() -> Result<TempDir> {
    Ok(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?)
}

pub async fn until<T>(probe: impl AsyncFn() -> Option<T>) -> Result<T> {
    let found = timeout(Duration::from_secs(30), async {
        loop {
            match probe().await {
                Some(found) => return found,
                None => sleep(Duration::from_millis(2)).await,
            }
        }
    });
    Ok(found.await?)
}

fn tree_kib(process: u32) -> f64 {
    let read = |path| fs::read_to_string(path).unwrap_or_default();
    let folder = PathBuf::from(format!("/proc/{process}"));
    let own = (read(folder.join("smaps_rollup")).lines()).find_map(|line| {
        line.strip_prefix("Pss:")?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    });
    let threads = fs::read_dir(folder.join("task"))
        .into_iter()
        .flatten()
        .flatten();
    let children: String = threads
        .map(|thread| read(thread.path().join("children")))
        .collect();
    own.unwrap_or(0.0)
        + children
            .split_whitespace()
            .flat_map(str::parse)
            .map(tree_kib)
            .sum::<f64>()
}
