//! The worker: admission, launchers, their guardian and the log cache.
//!
//! The [`supervisor`] decides and `control` acts. The [`guardian`] is a process of its own that
//! starts executors. The `recorder` turns what they write into [`logs`] and results, and the
//! [`ledger`] remembers what the master must still be told.

mod control;
mod doctor;
mod enrolment;
mod error;
pub mod guardian;
mod journal;
mod json_lines;
mod launcher;
pub mod ledger;
pub mod logs;
mod projects;
mod recorder;
mod renewal;
pub mod supervisor;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::thread;

use host::{FolderLock, Gauge, lock};
use model::wire::Profile;
use model::{AgentId, HoldPolicy};
use settings::WorkerSettings;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::task::{JoinSet, block_in_place};
use trust::JoinToken;

use control::{Control, Input};
pub use doctor::examine;
use enrolment::{Boot, Enrolment};
pub use error::Error;
use journal::Journal;
pub use launcher::Errand;
pub use launcher::dtexec::Dtexec;
use logs::{CacheFolder, Limits, LogCache, Shipper};
use projects::Projects;
use recorder::{Guardian, Recorder, TaskLogRules};
use supervisor::{Rules, Supervisor};

/// The first argument with which this executable must call [`guardian::run`].
pub const GUARDIAN_COMMAND: &str = "guardian";
/// The first argument with which this executable must be ISServerExec.
pub const EXECUTOR_COMMAND: &str = "executor";
/// Follows that for a warm executor, and is followed by the project that it is to open.
pub const WARM_ARGUMENT: &str = "--warm";

/// A worker that has joined its master and is ready to run. It needs a multi-threaded runtime.
pub struct Worker {
    control: Control,
    gauge: Gauge,
    inputs: UnboundedReceiver<Input>,
    /// Dropping it ends the renewal of the certificate.
    _renewal: JoinSet<()>,
    _lock: FolderLock,
}

/// Steers a running [`Worker`].
#[derive(Clone)]
pub struct Switch(UnboundedSender<Input>);

impl Worker {
    pub async fn start(
        settings: WorkerSettings,
        data: &Path,
        join: Option<&JoinToken>,
    ) -> Result<Self, Error> {
        let (data, lock) = claim_folder(data)?;
        let boot = Boot::begin(&settings, &data)?;
        let enrolment = Enrolment::new(&settings, &data);
        if let Some(token) = join {
            enrolment.join(token, boot.agent).await?;
        }
        let connection = enrolment.connect()?;
        let renewal = enrolment.renewer(&connection)?.map(renewal::Renewer::run);
        let renewal = JoinSet::from_iter(renewal);
        host::keep_inherited_handles();
        let (folder, segments) =
            CacheFolder::open(&data.join(&settings.execution_log_cache_folder))?;
        let shipper = Arc::new(Shipper::new(LogCache::new(
            folder,
            segments,
            log_limits(&settings),
        )));
        let task_logs = task_log_rules(&settings, &data)?;
        let projects = Arc::new(Projects::open(&data, connection.clone())?);

        // Only after this may the attempts of the last boot be called lost.
        let (guardian, orders) = block_in_place(|| Guardian::start(data.clone(), boot.id.lineage))?;
        let (journal, recovery) = Journal::open(&data, boot.has_moved)?;
        shipper.push(recovery.markers, true);

        let mut gauge = Gauge::new();
        let rules = rules(&settings, &boot);
        let (sender, inputs) = mpsc::unbounded_channel();
        let control = Control {
            agent: boot.agent,
            name: rules.profile.name.clone(),
            data,
            settings,
            task_logs,
            supervisor: Supervisor::new(rules, control::sample(&mut gauge), recovery.results),
            connection,
            projects,
            orders: Arc::new(orders),
            journal: Arc::new(Mutex::new(journal)),
            shipper,
            inputs: sender,
        };
        start_threads(&control, guardian)?;
        host::shed_start_up_memory();
        Ok(Self {
            control,
            gauge,
            inputs,
            _renewal: renewal,
            _lock: lock,
        })
    }

    pub fn agent(&self) -> AgentId {
        self.control.agent
    }

    pub fn master_address(&self) -> String {
        self.control.connection.address()
    }

    pub fn switch(&self) -> Switch {
        Switch(self.control.inputs.clone())
    }

    /// Returns once it has been switched off and nothing is running.
    pub async fn run(self) -> Result<(), Error> {
        let Self {
            control,
            gauge,
            inputs,
            _renewal,
            _lock,
        } = self;
        control.run(gauge, inputs).await
    }
}

impl Switch {
    /// Takes no more work, and ends when what it has is done.
    pub fn drain(&self) {
        let _ = self.0.send(Input::Drain);
    }

    /// Has it take up those of the settings that need no restart.
    pub fn adjust(&self, settings: &WorkerSettings) {
        let _ = self.0.send(Input::Adjust(Box::new(settings.clone())));
    }

    /// Kills what is running, and reports it lost.
    pub fn kill(&self) {
        let _ = self.0.send(Input::Kill);
    }
}

fn claim_folder(data: &Path) -> Result<(PathBuf, FolderLock), Error> {
    host::create_private_folder(data)?;
    let data = host::canonical(data)?;
    if data.to_str().is_none() {
        return Err(Error::NotUnicode { path: data });
    }
    match FolderLock::try_acquire(&data.join("worker.lock"))? {
        Some(lock) => Ok((data, lock)),
        None => Err(Error::InUse { folder: data }),
    }
}

fn start_threads(control: &Control, guardian: Guardian) -> Result<(), Error> {
    let recorder = Recorder {
        guardian,
        orders: Arc::clone(&control.orders),
        journal: Arc::clone(&control.journal),
        shipper: Arc::clone(&control.shipper),
    };
    let inputs = control.inputs.clone();
    spawn("recorder", move || {
        if let Err(error) = recorder.run(|ended| drop(inputs.send(Input::Ended(ended)))) {
            let _ = inputs.send(Input::Failed(error));
        }
    })?;
    let (shipper, connection) = (Arc::clone(&control.shipper), control.connection.clone());
    let runtime = Handle::current();
    spawn("shipper", move || shipper.run(&connection, &runtime))
}

fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> Result<(), Error> {
    thread::Builder::new()
        .name(name.to_owned())
        .spawn(work)
        .map(drop)
        .map_err(Error::Thread)
}

fn rules(settings: &WorkerSettings, boot: &Boot) -> Rules {
    let profile = Profile {
        name: settings
            .display_name
            .clone()
            .unwrap_or_else(host::machine_name),
        description: settings.description.clone(),
        machine_name: host::machine_name(),
        user_account: host::user_name(),
        max_task_count: settings.max_task_count,
        tags: settings.tags.clone(),
        holds: HoldPolicy {
            lease: settings.lease_interval,
            tolerance: settings.heartbeat_error_tolerance,
        },
        log_retry_timeout: settings.execution_log_retry_timeout,
    };
    Rules {
        agent: boot.agent,
        boot: boot.id,
        profile: Arc::new(profile),
        agent_heartbeat: settings.agent_heartbeat_interval,
        task_heartbeat: settings.task_heartbeat_interval,
        max_cpu_percent: settings.task_request_max_cpu,
        min_memory_mb: settings.task_request_min_memory,
    }
}

fn log_limits(settings: &WorkerSettings) -> Limits {
    Limits {
        buffer_records: settings.execution_log_max_buffer_log_count,
        memory_buffers: settings.execution_log_max_in_memory_buffer_count,
        quick_retries: settings.execution_log_retry_count,
        retry_timeout: settings.execution_log_retry_timeout,
    }
}

fn task_log_rules(settings: &WorkerSettings, data: &Path) -> Result<TaskLogRules, Error> {
    let root = data.join(&settings.tasks_root_folder);
    if settings.task_log_enabled {
        host::create_private_folder(&root)?;
    }
    let levels = if settings.task_log_enabled {
        settings.task_log_level
    } else {
        0
    };
    Ok(TaskLogRules {
        root,
        levels,
        segment: settings.task_log_segment,
    })
}
