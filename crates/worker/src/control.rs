//! The loop around the [`Supervisor`]: it feeds it what happens, and carries out its commands.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use client::{CallError, Connection};
use host::Gauge;
use model::wire::{Assignment, Limit, Load, SyncReply, Work};
use model::{AgentId, AttemptId, Moment, with_causes};
use settings::{Launcher, WorkerSettings};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};
use tokio::task::{AbortHandle, JoinSet, block_in_place};
use tokio::time::{MissedTickBehavior, interval, sleep, timeout};

use crate::guardian::protocol::{Order, Program};
use crate::journal::Journal;
use crate::launcher::dtexec;
use crate::logs::Shipper;
use crate::projects::Projects;
use crate::recorder::{Ended, Orders, TaskLogRules, Transcript};
use crate::supervisor::{Command, Supervisor};
use crate::{Error, launcher, lock};

/// How often the load is sampled and a result that is waiting is synced.
const TICK: Duration = Duration::from_millis(250);
/// How long a result waits for its log. Scripts read the log the moment that they see the status.
const LOG_HEAD_START: Duration = Duration::from_millis(500);
/// How long a worker that is shutting down waits for the master. The rest stays on disk.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// Each comes from something of which there are few: open calls, slots and signals.
pub enum Input {
    Replied(u64, Result<SyncReply, CallError>),
    Prepared(AttemptId, Result<(), String>),
    Ended(Ended),
    Logged(Ended),
    Adjust(Box<WorkerSettings>),
    Drain,
    Kill,
    Failed(Error),
}

pub struct Control {
    pub agent: AgentId,
    pub name: String,
    pub data: PathBuf,
    pub settings: WorkerSettings,
    pub task_logs: TaskLogRules,
    pub supervisor: Supervisor,
    pub connection: Connection,
    pub projects: Arc<Projects>,
    pub orders: Arc<Orders>,
    pub journal: Arc<Mutex<Journal>>,
    pub shipper: Arc<Shipper>,
    pub inputs: UnboundedSender<Input>,
}

#[derive(Default)]
struct Running {
    tasks: JoinSet<()>,
    /// With the fetch of each whose project was not here.
    work: HashMap<AttemptId, (Arc<Work>, Option<AbortHandle>)>,
    is_draining: bool,
    has_unsynced_result: bool,
    /// What was last logged of the link to the master, so that it is said once.
    standing: String,
    /// What held it back at the last tick, for the same reason.
    limit: Option<Limit>,
}

impl Control {
    /// Returns once it has drained.
    pub async fn run(
        mut self,
        mut gauge: Gauge,
        mut inputs: UnboundedReceiver<Input>,
    ) -> Result<(), Error> {
        // CPU use reads as zero until it has been measured, and a backlog would fill every slot.
        if self.settings.task_request_max_cpu < 100.0 {
            sleep(Gauge::SHORTEST_SAMPLE).await;
            self.supervisor.set_load(sample(&mut gauge));
        }
        let mut running = Running::default();
        let mut ticks = interval(TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut idle_since: Option<Moment> = None;
        loop {
            self.carry_out_commands(&mut running);
            if running.is_draining && self.supervisor.running() == 0 {
                let waited = host::now().since(*idle_since.get_or_insert_with(host::now));
                if self.supervisor.unreported() == 0 || waited >= LAST_WORDS {
                    self.close(LAST_WORDS.saturating_sub(waited)).await;
                    return Ok(());
                }
            }
            tokio::select! {
                Some(input) = inputs.recv() => {
                    self.take(input, &mut running)?;
                    while let Ok(input) = inputs.try_recv() {
                        self.take(input, &mut running)?;
                    }
                }
                _ = ticks.tick() => self.tick(&mut gauge, &mut running),
                () = sleep(self.supervisor.next_timeout().since(host::now())) => {}
            }
            while running.tasks.try_join_next().is_some() {}
        }
    }

    fn take(&mut self, input: Input, running: &mut Running) -> Result<(), Error> {
        match input {
            Input::Replied(sequence, reply) => self.replied(sequence, reply, running),
            Input::Prepared(attempt, result) => {
                self.supervisor.prepared(attempt, result);
                if let Err(error) = self
                    .projects
                    .trim(running.work.values().map(|(work, _)| &**work))
                {
                    tracing::warn!("{}", with_causes(&error));
                }
            }
            Input::Ended(ended) if ended.log_end > *self.shipper.passed().borrow() => {
                let mut passed = self.shipper.passed();
                self.spawn(running, async move {
                    let _ = timeout(
                        LOG_HEAD_START,
                        passed.wait_for(|&count| count >= ended.log_end),
                    )
                    .await;
                    Input::Logged(ended)
                });
            }
            Input::Ended(ended) | Input::Logged(ended) => {
                if let Launcher::Auto(_) | Launcher::Dtexec(_) = self.settings.launcher {
                    dtexec::remove(&dtexec::command_file(&self.data, ended.attempt));
                }
                self.supervisor.ended(ended.attempt, ended.report);
                running.has_unsynced_result = true;
            }
            Input::Adjust(settings) => self.supervisor.adjust(|rules| {
                rules.max_cpu_percent = settings.task_request_max_cpu;
                rules.min_memory_mb = settings.task_request_min_memory;
                let profile = Arc::make_mut(&mut rules.profile);
                profile.max_task_count = settings.max_task_count;
                profile.tags = settings.tags;
            }),
            Input::Drain => self.drain(running),
            Input::Kill => {
                self.drain(running);
                self.supervisor.hand_back_unlaunched();
                self.orders.send(&Order::KillAll);
            }
            Input::Failed(error) => return Err(error),
        }
        Ok(())
    }

    fn drain(&mut self, running: &mut Running) {
        let count = self.supervisor.running();
        if !running.is_draining && count > 0 {
            tracing::info!(
                "{}: waiting for {count} execution(s); a second signal kills them",
                self.name
            );
        }
        running.is_draining = true;
        self.supervisor.drain();
    }

    fn replied(
        &mut self,
        sequence: u64,
        reply: Result<SyncReply, CallError>,
        running: &mut Running,
    ) {
        let standing = match &reply {
            Err(error) if error.is_superseded() => None,
            Err(error) => Some(format!("{error}; trying again")),
            Ok(reply) if reply.enabled => Some("connected and enabled".to_owned()),
            Ok(_) => Some(format!(
                "connected and disabled; run `scaleout workers enable {}`",
                self.agent
            )),
        };
        if let Some(standing) = standing.filter(|standing| *standing != running.standing) {
            match reply {
                Ok(_) => tracing::info!("{}: {standing}", self.name),
                Err(_) => tracing::warn!("{}: {standing}", self.name),
            }
            running.standing = standing;
        }
        match reply {
            Ok(reply) => self.supervisor.replied(sequence, reply),
            Err(_) => self.supervisor.call_failed(sequence, host::now()),
        }
    }

    fn tick(&mut self, gauge: &mut Gauge, running: &mut Running) {
        self.supervisor.set_load(sample(gauge));
        let before = std::mem::replace(&mut running.limit, self.supervisor.limit());
        if let Some(limit) = running.limit.filter(|&limit| before != Some(limit)) {
            tracing::info!("{}: asking for no work, because {limit}", self.name);
        }
        let mut journal = lock(&self.journal);
        journal.close_finished(*self.shipper.passed().borrow());
        if std::mem::take(&mut running.has_unsynced_result)
            && self.supervisor.unreported() > 0
            && let Some(file) = journal.handle()
        {
            running.tasks.spawn_blocking(move || drop(file.sync_data()));
        }
    }

    fn carry_out_commands(&mut self, running: &mut Running) {
        // First, so that a project that is here already is launched without another round.
        for assignment in self.supervisor.to_prepare() {
            self.prepare(assignment, running);
        }
        for command in self.supervisor.settle(host::now()) {
            match command {
                Command::Send(request) => {
                    let connection = self.connection.clone();
                    self.spawn(running, async move {
                        Input::Replied(request.id.sequence, connection.sync(&request).await)
                    });
                }
                Command::Launch {
                    assignment,
                    deadline,
                } => self.launch(assignment, deadline),
                Command::Extend { attempt, deadline } => {
                    self.orders.send(&Order::Extend { attempt, deadline });
                }
                Command::Stop(attempt) => self.orders.send(&Order::Stop { attempt }),
                Command::Forget(attempt) => {
                    lock(&self.journal).ledger.settle(attempt);
                    if let Some((_, Some(fetch))) = running.work.remove(&attempt) {
                        fetch.abort();
                    }
                }
            }
        }
    }

    fn prepare(&mut self, Assignment { attempt, work, .. }: Assignment, running: &mut Running) {
        let fetch = if let Some(reason) = launcher::refusal(&self.settings, &work) {
            self.supervisor.prepared(attempt, Err(reason.to_owned()));
            None
        } else if self.projects.path(&work).exists() {
            self.supervisor.prepared(attempt, Ok(()));
            None
        } else {
            let (projects, work) = (Arc::clone(&self.projects), Arc::clone(&work));
            Some(self.spawn(running, async move {
                Input::Prepared(attempt, projects.fetch(&work).await)
            }))
        };
        running.work.insert(attempt, (work, fetch));
    }

    fn launch(&self, assignment: Assignment, deadline: Moment) {
        let project = self.projects.path(&assignment.work);
        let launch = launcher::launch(&self.settings, &self.data, &assignment, project, deadline);
        let is_builtin = matches!(launch.program, Program::Builtin { .. });
        self.orders.launch(
            launch,
            Transcript::new(assignment, is_builtin, &self.task_logs),
        );
    }

    fn spawn(
        &self,
        running: &mut Running,
        work: impl Future<Output = Input> + Send + 'static,
    ) -> AbortHandle {
        let inputs = self.inputs.clone();
        running
            .tasks
            .spawn(async move { drop(inputs.send(work.await)) })
    }

    async fn close(&self, longest: Duration) {
        let (end, mut passed) = (self.shipper.push([], true), self.shipper.passed());
        let _ = timeout(longest, passed.wait_for(|&count| count >= end)).await;
        block_in_place(|| {
            self.shipper.close();
            let mut journal = lock(&self.journal);
            journal.close_finished(*passed.borrow());
            journal.handle().map(|file| file.sync_data())
        });
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        self.orders.close();
        self.shipper.close();
    }
}

pub fn sample(gauge: &mut Gauge) -> Load {
    let host::Load {
        cpu_percent,
        free_memory_mb,
    } = gauge.sample();
    Load {
        cpu_percent,
        free_memory_mb,
    }
}
