//! The active master's one session: it holds the lock, and writes every lease, status and log line.
//!
//! Each write and each answer first passes the [fence](super::fence). So a master that has lost its
//! place can write nothing, and acknowledges nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::{Duration, Instant};

use host::lock;
use jiff::Timestamp;
use model::wire::{LogEntry, LogRecord, SyncReply};
use model::{AgentId, AttemptId, ExecutionId, MessageType, with_causes};
use mssql::Connection;

use super::batch::{Batch, arguments};
use super::contract::{
    DELETE_WORKER, DISABLE_WORKER, ENABLE_WORKER, MASTER_HEARTBEAT, UPDATE_MASTER_ADDRESS,
    UPDATE_MASTER_SETTINGS,
};
use super::fence::Token;
use super::pulse::Pulse;
use super::queue::{Queue, lacks_anchor, log_refusal};
use super::session::Session;
use super::standby::{LOCK_TIMEOUT, Standby};
use super::workers::{self, PSEUDO_WORKER};
use super::{Ssisdb, launch, refusal};
use crate::{
    CatalogWriter, Change, Error, KnownWorker, News, Rejection, Requests, SharedQueue, Task,
};

/// SSISDB tells nobody of a change, so it is asked.
const PULL_INTERVAL: Duration = Duration::from_millis(100);
const LOOK_INTERVAL: Duration = Duration::from_millis(500);
/// How long one poll may keep heartbeats waiting.
const LONGEST_POLL: Duration = Duration::from_millis(200);
/// Jobs for chosen workers are asked for worker by worker.
const WORKERS_A_POLL: usize = 20;
/// The default `ExecutionLogRetryTimeout`, for a worker that this master has not heard from.
const USUAL_LOG_TIMEOUT: Duration = Duration::from_hours(7 * 24);

pub struct Writer {
    catalog: Ssisdb,
    connection: Connection,
    token: Token,
    pulse: Pulse,
    queue: Queue,
    worker_changes: Vec<Change>,
    changes: BTreeMap<ExecutionId, Vec<Change>>,
    /// Those whose changes the last commit could not store.
    refused: BTreeSet<ExecutionId>,
    properties: BTreeMap<String, String>,
    /// Until then logs are refused unasked, so that each worker's does not wait for the same lock.
    next_log: Instant,
    /// A reply is about to leave, so this master must be shown to be the active one still.
    must_confirm: bool,
    log_timeouts: BTreeMap<AgentId, Duration>,
    next_look: Instant,
    next_pull: Instant,
    /// Where the next poll begins among the workers that have room.
    rotation: usize,
}

macro_rules! session {
    ($writer:expr) => {
        &mut Session {
            token: Some($writer.token),
            ..Session::new(&mut $writer.connection)
        }
    };
}

impl Writer {
    /// `successor` has made its claim.
    pub fn new(catalog: Ssisdb, successor: Standby, pulse: Pulse) -> Result<Self, Error> {
        let mut writer = Self {
            catalog,
            connection: successor.connection,
            token: successor.token,
            pulse,
            queue: Queue::new(jiff::tz::Offset::UTC),
            worker_changes: Vec::new(),
            changes: BTreeMap::new(),
            refused: BTreeSet::new(),
            properties: BTreeMap::new(),
            next_log: Instant::now(),
            must_confirm: false,
            log_timeouts: BTreeMap::new(),
            next_look: Instant::now(),
            next_pull: Instant::now(),
            rotation: 0,
        };
        writer.catalog.recall_properties(session!(writer))?;
        writer.read_workers()?;
        let unsettled = writer.catalog.0.unsettled.list(session!(writer))?;
        writer.queue.recover(session!(writer), &unsettled)?;
        Ok(writer)
    }

    /// Returns those that were enabled, disabled or deleted.
    fn read_workers(&mut self) -> Result<BTreeSet<AgentId>, Error> {
        let session = session!(self);
        self.queue.zone = session
            .one(Batch::new("SELECT SYSDATETIMEOFFSET() AS now", []))?
            .get("now")?;
        let listed = workers::list(session)?.into_iter();
        let mut current: BTreeMap<_, _> = listed.map(|(_, known)| (known.agent, known)).collect();
        let pseudo = current.remove(&PSEUDO_WORKER);
        if !pseudo.as_ref().is_some_and(|pseudo| pseudo.enabled) {
            tracing::info!(
                "enabling the pseudo-worker {PSEUDO_WORKER}, in whose name open jobs are held"
            );
            session.write(workers::pseudo_worker_seen())?;
        }
        let own_properties = lock(&self.catalog.0.own_properties).clone();
        if pseudo.is_none_or(|pseudo| pseudo.tags.is_empty()) && !own_properties.is_empty() {
            workers::set_own_properties(session, &own_properties)?;
        }
        let mut earlier = mem::replace(&mut self.queue.workers, current);
        let mut switched = BTreeSet::new();
        for (agent, known) in &self.queue.workers {
            let before = earlier.remove(agent);
            if before.as_ref() != Some(known) {
                self.queue.news.push(News::Worker(known.clone()));
                switched.extend(
                    before
                        .is_none_or(|own| own.enabled != known.enabled)
                        .then_some(*agent),
                );
            }
        }
        self.queue
            .news
            .extend(earlier.keys().copied().map(News::WorkerDeleted));
        switched.extend(earlier.into_keys());
        Ok(switched)
    }

    fn store_worker_change(&mut self, change: Change) -> Result<(), Error> {
        let is_awaited = !matches!(change, Change::WorkerSeen { .. });
        let batch = match change {
            Change::WorkerSeen { agent, .. } if agent == PSEUDO_WORKER => return Ok(()),
            Change::WorkerSeen { agent, profile, .. } => {
                self.log_timeouts.insert(agent, profile.log_retry_timeout);
                workers::seen(agent, &profile)
            }
            Change::WorkerEnabled {
                agent,
                enabled: true,
            } => Batch::calling(ENABLE_WORKER, arguments![agent]),
            Change::WorkerEnabled { agent, .. } => {
                Batch::calling(DISABLE_WORKER, arguments![agent])
            }
            Change::WorkerDeleted { agent } => Batch::calling(DELETE_WORKER, arguments![agent]),
            _ => return Ok(()),
        };
        // The next look then brings the dispatcher level with whatever SSISDB has.
        self.next_look = Instant::now();
        match session!(self).write(batch) {
            Err(error) if is_awaited && error.may_pass() => return Err(error),
            Err(error) if self.connection.is_open() => tracing::error!("{}", with_causes(&error)),
            outcome => outcome?,
        }
        Ok(())
    }

    fn store_properties(&mut self) -> Result<(), Error> {
        let (mut given, session) = (mem::take(&mut self.properties), session!(self));
        if given.remove("LAST_ONLINE_TIME").is_some() {
            let mut take = |name: &str| given.remove(name).unwrap_or_default();
            let query = "SELECT CONVERT(nvarchar(256), CONNECTIONPROPERTY('client_net_address')) AS address";
            let own_address = session.one(Batch::new(query, []))?.text("address")?;
            let mut batch = workers::pseudo_worker_seen();
            batch.call(
                UPDATE_MASTER_SETTINGS,
                arguments![
                    take("MACHINE_NAME"),
                    own_address,
                    take("MASTER_SERVICE_PORT"),
                    take("SSLCERT_THUMBPRINT"),
                    take("MASTER_HEARTBEAT_INTERVALINMS"),
                ],
            );
            batch.call(UPDATE_MASTER_ADDRESS, arguments![take("MASTER_ADDRESS")]);
            batch.call(MASTER_HEARTBEAT, []);
            let shown = session.write(batch);
            self.tolerate(shown)?;
        }
        if !given.is_empty() {
            let mut all = lock(&self.catalog.0.own_properties).clone();
            all.extend(given);
            workers::set_own_properties(session!(self), &all)?;
            *lock(&self.catalog.0.own_properties) = all;
        }
        Ok(())
    }

    fn stop_undispatched(&mut self, execution: ExecutionId, caller: &str) -> Result<(), Error> {
        let Some(note) = launch::stop_note(session!(self), execution, caller)? else {
            return Ok(());
        };
        // The dispatcher may have let go of it in this very turn.
        let mut changes = self.changes.remove(&execution).unwrap_or_default();
        changes.extend([
            Change::StopRequested {
                execution,
                caller: caller.to_owned(),
            },
            Change::Noted {
                execution,
                message_type: MessageType::Information,
                message: note.message.clone(),
            },
        ]);
        if !self.queue.step(session!(self), execution, &changes)? {
            launch::stop_unpulled(session!(self), execution, note, self.queue.zone)?;
        }
        Ok(())
    }

    fn pull(&mut self, room: &[(AgentId, u32)]) -> Result<(), Error> {
        let (began, session) = (Instant::now(), session!(self));
        self.next_pull = began + PULL_INTERVAL;
        self.rotation = Some(self.rotation + WORKERS_A_POLL)
            .filter(|&next| next < room.len())
            .unwrap_or(0);
        let asked = room.iter().skip(self.rotation).take(WORKERS_A_POLL);
        let asked = Vec::from_iter(asked.map(|&(agent, _)| agent));
        let Some(mut taken) = self.queue.pull_pinned(session, &asked)? else {
            return Ok(());
        };
        let mut may_be_more = taken > 0;
        let slots: usize = room.iter().map(|&(_, slots)| slots as usize).sum();
        while taken < slots && began.elapsed() < LONGEST_POLL && self.queue.pull_open(session)? {
            (taken, may_be_more) = (taken + 1, true);
        }
        if may_be_more {
            self.next_pull = began;
        }
        Ok(())
    }

    /// The session survives an ordinary error, and the next round tries again.
    fn tolerate(&mut self, outcome: Result<(), Error>) -> Result<(), Error> {
        match outcome {
            Err(error) if self.connection.is_open() => {
                tracing::warn!("{}", with_causes(&error));
                self.next_pull = Instant::now() + LOOK_INTERVAL;
                Ok(())
            }
            outcome => outcome,
        }
    }
}

impl SharedQueue for Writer {
    fn acknowledge(&mut self, reply: &SyncReply) {
        self.must_confirm = true;
        let given = reply
            .assignments
            .iter()
            .map(|assignment| &assignment.attempt);
        for AttemptId { execution, .. } in reply.renewed.iter().chain(given) {
            if !self.queue.is_fresh(*execution) {
                self.changes.entry(*execution).or_default();
            }
        }
    }

    fn withhold(&self, reply: &mut SyncReply) -> bool {
        let size = |reply: &SyncReply| {
            reply.assignments.len() + reply.renewed.len() + reply.stops.len() + reply.settled.len()
        };
        let is_stored = |AttemptId { execution, .. }: &AttemptId| {
            !self.refused.contains(execution) && !self.queue.is_behind(*execution)
        };
        let before = size(reply);
        reply.assignments.retain(|own| is_stored(&own.attempt));
        reply.renewed.retain(is_stored);
        reply.settled.retain(is_stored);
        self.queue.spare(reply);
        size(reply) < before
    }

    fn extend_holds(&mut self, by: Duration) {
        if !by.is_zero() {
            self.queue.extended = self.queue.extended.max(Instant::now() + by);
        }
    }

    fn next_poll(&self, has_room: bool) -> Instant {
        match has_room {
            true => self.next_look.min(self.next_pull),
            false => self.next_look,
        }
    }

    fn poll(&mut self, room: &[(AgentId, u32)]) -> Result<(), Error> {
        self.pulse.check()?;
        if self.next_look <= Instant::now() {
            self.next_look = Instant::now() + LOOK_INTERVAL;
            let looked = self
                .read_workers()
                .and_then(|switched| self.queue.look(session!(self), &switched));
            self.tolerate(looked)?;
        }
        let is_enabled = |agent| self.queue.workers.get(agent).is_some_and(|own| own.enabled);
        let enabled: Vec<_> = room
            .iter()
            .filter(|(agent, _)| is_enabled(agent))
            .copied()
            .collect();
        if self.next_pull > Instant::now() || room.is_empty() {
            return Ok(());
        }
        if enabled.is_empty() {
            self.next_pull = Instant::now() + PULL_INTERVAL;
            return Ok(());
        }
        let pulled = self.pull(&enabled);
        self.tolerate(pulled)
    }

    fn take_news(&mut self) -> Vec<News> {
        mem::take(&mut self.queue.news)
    }
}

impl CatalogWriter for Writer {
    fn commit(&mut self) -> Result<(), Error> {
        // First, because SSISDB shows a running execution's machine only for a worker that it knows.
        for change in mem::take(&mut self.worker_changes) {
            self.store_worker_change(change)?;
        }
        self.store_properties()?;
        let mut must_confirm = mem::take(&mut self.must_confirm);
        self.refused.clear();
        for (execution, changes) in mem::take(&mut self.changes) {
            if self.queue.defer(execution, &changes) {
                continue;
            }
            match self.queue.step(session!(self), execution, &changes) {
                Err(error) if self.connection.is_open() && !lacks_anchor(&error) => {
                    log_refusal(execution, &error);
                    self.refused.insert(execution);
                }
                outcome => must_confirm &= !outcome?,
            }
        }
        if must_confirm {
            session!(self).confirm()?;
        }
        Ok(())
    }

    fn requests(&mut self) -> &mut dyn Requests {
        &mut self.catalog
    }

    fn shared(&mut self) -> Option<&mut dyn SharedQueue> {
        Some(self)
    }

    fn epoch(&mut self) -> Result<u32, Error> {
        Ok(self.catalog.epoch())
    }

    fn known_workers(&mut self) -> Result<Vec<KnownWorker>, Error> {
        Ok(self.queue.workers.values().cloned().collect())
    }

    fn unfinished(&mut self) -> Result<Vec<Task>, Error> {
        let queued = self
            .queue
            .news
            .extract_if(.., |news| matches!(news, News::Queued(_)));
        let tasks = queued.filter_map(|news| match news {
            News::Queued(task) => Some(*task),
            _ => None,
        });
        Ok(tasks.collect())
    }

    fn stop_elsewhere(&mut self, execution: ExecutionId, caller: &str) -> Result<(), Error> {
        self.stop_undispatched(execution, caller).map_err(refusal)
    }

    fn apply(&mut self, change: &Change) -> Result<(), Error> {
        match (change, change.execution()) {
            (Change::StaleReport { attempt, .. }, _) if attempt.epoch != self.catalog.epoch() => {}
            (_, Some(execution)) => self
                .changes
                .entry(execution)
                .or_default()
                .push(change.clone()),
            (_, None) => self.worker_changes.push(change.clone()),
        }
        Ok(())
    }

    fn append_log(&mut self, agent: AgentId, records: &[LogRecord]) -> Result<(), Error> {
        if Instant::now() < self.next_log {
            return Err(Rejection::Ssisdb("SSISDB is busy".to_owned()).into());
        }
        // It drops the records of attempts that it does not know, as those of a successor would be.
        self.must_confirm = true;
        let runs = records.chunk_by(|one, next| one.attempt == next.attempt);
        for run in runs.filter(|run| run[0].attempt.epoch == self.catalog.epoch()) {
            match self.queue.append_log(session!(self), agent, run) {
                // The worker sends them again, and statuses go on meanwhile.
                Err(error) if self.connection.is_open() => {
                    if error.may_pass() {
                        self.next_log = Instant::now() + LOCK_TIMEOUT;
                    }
                    return Err(Rejection::Ssisdb(with_causes(&error)).into());
                }
                outcome => outcome?,
            }
        }
        Ok(())
    }

    fn deal_with_expired(&mut self) -> Result<Vec<ExecutionId>, Error> {
        let swept = self.queue.sweep(session!(self));
        self.tolerate(swept)?;
        let mut overdue = Vec::new();
        for (execution, ledger) in self.queue.ledgers() {
            for (attempt, _) in ledger.awaited() {
                let (agent, Some(ending)) = (attempt.given.agent, &attempt.ending) else {
                    continue;
                };
                let is_deleted = !self.queue.workers.contains_key(&agent);
                let timeout = self
                    .log_timeouts
                    .get(&agent)
                    .copied()
                    .unwrap_or(USUAL_LOG_TIMEOUT);
                if is_deleted
                    || Timestamp::now().duration_since(ending.time).unsigned_abs() > timeout
                {
                    let attempt = AttemptId {
                        epoch: self.catalog.epoch(),
                        execution,
                        turn: attempt.given.turn,
                    };
                    let entry: LogEntry = crate::undelivered(is_deleted);
                    overdue.push((
                        agent,
                        LogRecord {
                            attempt,
                            sequence: ending.last_event.unwrap_or(0),
                            entry,
                        },
                    ));
                }
            }
        }
        for (agent, record) in &overdue {
            let closed =
                self.queue
                    .append_log(session!(self), *agent, std::slice::from_ref(record));
            self.tolerate(closed)?;
        }
        Ok(overdue
            .iter()
            .map(|(_, record)| record.attempt.execution)
            .collect())
    }

    fn remove_completed_tasks(&mut self, _limit: usize) -> Result<usize, Error> {
        self.catalog.begin_cleanup();
        Ok(0)
    }

    fn set_master_property(&mut self, name: &str, value: &str) -> Result<(), Error> {
        self.properties.insert(name.to_owned(), value.to_owned());
        Ok(())
    }
}
