//! Decides which worker runs what, and what becomes of each execution.
//!
//! Requests and the time go in. [`Dispatcher::settle`] gives the changes to store and the replies
//! to send, and no reply may leave before those changes are durable. If they cannot be stored, the
//! dispatcher is thrown away and built again from the catalog.

mod attempts;
mod census;
mod explain;
mod lanes;
mod maintenance;
mod news;
mod roster;
mod sessions;
#[cfg(test)]
mod tests;
mod timers;
mod waiting;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::time::Duration;

use catalog::{Change, KnownWorker, Task};
use model::wire::{RequestId, SyncReply};
use model::{
    AgentId, AttemptId, BootId, ExecutionId, MessageType, Moment, Status, VersionId, options,
};

pub use census::{Census, Member};
use maintenance::Window;
use roster::Roster;
use timers::{Timer, Timers};
use waiting::Waiting;

/// A timer that is noticed this long after its end was not being watched: the master was frozen or
/// suspended, and results may be waiting in its sockets.
const STALL: Duration = Duration::from_secs(1);
/// How long the master then has to read them.
const CATCH_UP: Duration = Duration::from_secs(2);

/// Recorded as who stopped an execution that ran out of time.
const TIME_LIMIT: &str = options::TIME_LIMIT_SECONDS;
const QUEUE_LIMIT: &str = options::QUEUE_LIMIT_SECONDS;
/// No retry follows this many lost attempts. The package may be what kills its workers.
pub const MOST_LOST: u32 = 3;
/// How many workers' reasons the log gives for a wait that ran out.
const REASONS_LOGGED: usize = 10;

pub struct Dispatcher {
    epoch: u32,
    /// Boxed, because rising ids leave the nodes of the map half empty.
    entries: BTreeMap<ExecutionId, Box<Entry>>,
    waiting: Waiting,
    roster: Roster,
    /// Keeps a request that was already on its way from registering a deleted worker again.
    deleted: BTreeMap<AgentId, BootId>,
    timers: Timers,
    window: Window,
    /// A hold that ends before this starts again.
    caught_up: Moment,
    /// Workers that there may be something to say to.
    news: BTreeSet<AgentId>,
    decisions: Decisions,
}

#[derive(Debug, Default)]
pub struct Decisions {
    pub changes: Vec<Change>,
    pub replies: Vec<(RequestId, Result<SyncReply, Refusal>)>,
    /// No worker can have anything left of what a maintenance window added to its holds.
    pub extensions_have_lapsed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("a later request from this worker has arrived")]
    Stale,
    #[error(
        "another running worker has this AgentId; give each worker its own data folder and AgentId"
    )]
    Duplicate,
    #[error("this worker has been deleted; join it again with a new token")]
    Deleted,
}

struct Entry {
    task: Task,
    /// Of the current attempt.
    delivery: Delivery,
    /// Why the latest worker to decline it did so.
    declined_for: Vec<String>,
    queue_deadline: Option<Moment>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Delivery {
    /// No reply has carried it, so it can be taken back for nothing.
    Unsent,
    Sent,
    Acknowledged,
}

impl Dispatcher {
    /// Every hold starts in full, because the worker may have been renewed an instant ago.
    pub fn new(epoch: u32, workers: Vec<KnownWorker>, tasks: Vec<Task>, now: Moment) -> Self {
        let mut dispatcher = Self {
            epoch,
            entries: BTreeMap::new(),
            waiting: Waiting::default(),
            roster: Roster::new(workers),
            deleted: BTreeMap::new(),
            timers: Timers::default(),
            window: Window::default(),
            caught_up: now,
            news: BTreeSet::new(),
            decisions: Decisions::default(),
        };
        for task in tasks {
            dispatcher.adopt(task, now);
        }
        dispatcher
    }

    pub fn knows(&self, execution: ExecutionId) -> bool {
        self.entries.contains_key(&execution)
    }

    /// How many executions are waiting or running.
    pub fn unfinished(&self) -> usize {
        self.entries.len()
    }

    /// A worker may fetch only the projects that it has been told to run.
    pub fn runs_version(&self, agent: AgentId, version: VersionId) -> bool {
        let mut held = self
            .roster
            .get(agent)
            .into_iter()
            .flat_map(|peer| &peer.held);
        held.any(|execution| self.entries[execution].task.work.version == version)
    }

    /// Takes charge of a task that is in the catalog's queue.
    pub fn adopt(&mut self, task: Task, now: Moment) {
        let (execution, holder) = (task.execution, task.holder);
        if let Some(limit) = task
            .placement
            .time_limit
            .filter(|_| holder.is_some() || task.spent > 0)
        {
            let left = limit.saturating_sub(task.placement.time_used);
            self.timers.set(Timer::TimeLimit(execution), now + left);
        }
        if holder.is_some() {
            self.waiting.attempt_began(&task);
        }
        let left = |limit: Duration| limit.saturating_sub(task.placement.time_queued);
        let entry = Entry {
            queue_deadline: task.placement.queue_limit.map(|limit| now + left(limit)),
            task,
            delivery: Delivery::Sent,
            declined_for: Vec::new(),
        };
        self.entries.insert(execution, Box::new(entry));
        match holder {
            Some(holder) => {
                self.roster.change(holder.agent, |peer| {
                    peer.held.insert(execution);
                    peer.unacknowledged.insert(execution);
                });
                self.renew(execution, now);
            }
            None => self.queue(execution),
        }
    }

    /// Does nothing to an execution that has ended or is being stopped.
    pub fn stop(&mut self, execution: ExecutionId, caller: &str) {
        let message = format!("{caller} asked for a stop.");
        self.begin_stop(execution, caller, MessageType::Information, message);
    }

    /// Logged as an error, because nobody asked for it and reports look for those.
    fn time_out(&mut self, execution: ExecutionId) {
        let limit = self.entries[&execution].task.placement.time_limit;
        let seconds = limit.unwrap_or_default().as_secs();
        let message = format!("Its time limit of {seconds} s has passed, so it is being stopped.");
        self.begin_stop(execution, TIME_LIMIT, MessageType::Error, message);
    }

    fn end_wait(&mut self, execution: ExecutionId, now: Moment) {
        let limit = self.entries[&execution].task.placement.queue_limit;
        let seconds = limit.unwrap_or_default().as_secs();
        let mut message = format!("It did not start within its queue limit of {seconds} s.");
        if let Some(why) = self.explain(execution, now) {
            message += &format!(" {}", why.summary);
            for worker in why.workers.iter().take(REASONS_LOGGED) {
                message += &format!("\n{}: {}", worker.name, worker.reason);
            }
        }
        self.begin_stop(execution, QUEUE_LIMIT, MessageType::Error, message);
    }

    fn begin_stop(&mut self, execution: ExecutionId, caller: &str, kind: MessageType, why: String) {
        let Some(entry) = self
            .entries
            .get_mut(&execution)
            .filter(|entry| !entry.task.stopping)
        else {
            return;
        };
        entry.task.stopping = true;
        let (holder, delivery) = (entry.task.holder, entry.delivery);
        self.record(Change::StopRequested {
            execution,
            caller: caller.to_owned(),
        });
        self.note(execution, kind, why);
        match holder {
            None => self.finish(execution, Status::Canceled),
            Some(_) if delivery == Delivery::Unsent => self.withdraw(execution),
            Some(holder) => {
                self.record(Change::StatusSet {
                    execution,
                    status: Status::Stopping,
                });
                self.news.insert(holder.agent);
            }
        }
    }

    /// False when there is no such worker.
    pub fn set_enabled(&mut self, agent: AgentId, enabled: bool) -> bool {
        if self
            .roster
            .change(agent, |peer| peer.enabled = enabled)
            .is_none()
        {
            return false;
        }
        self.record(Change::WorkerEnabled { agent, enabled });
        self.news.insert(agent);
        if !enabled {
            self.withdraw_unsent(agent);
            self.fail_the_hopeless();
        }
        true
    }

    pub fn has_tags_in_settings(&self, agent: AgentId) -> bool {
        let session = self.roster.get(agent).and_then(|own| own.session.as_ref());
        session.is_some_and(|session| session.request.profile.tags.is_some())
    }

    /// Takes over a name or tags that an administrator has stored.
    pub fn update_worker(&mut self, worker: KnownWorker) {
        self.roster.change(worker.agent, |peer| {
            (peer.name, peer.is_renamed) = (worker.name, worker.is_renamed);
            peer.tags = worker.tags.into();
        });
        self.withdraw_unsent(worker.agent);
        self.fail_the_hopeless();
    }

    /// How many attempts the worker holds.
    pub fn held_by(&self, agent: AgentId) -> usize {
        self.roster.get(agent).map_or(0, |peer| peer.held.len())
    }

    /// Refuses, with their number, while the worker holds attempts.
    pub fn delete_worker(&mut self, agent: AgentId) -> Result<(), usize> {
        let held = self.held_by(agent);
        if held > 0 {
            return Err(held);
        }
        if let Some(session) = self.roster.remove(agent).and_then(|peer| peer.session) {
            self.deleted.insert(agent, session.request.id.boot);
            if session.link == roster::Link::Waiting {
                self.decisions
                    .replies
                    .push((session.request.id, Err(Refusal::Deleted)));
            }
        }
        self.timers.cancel(Timer::Link(agent));
        self.record(Change::WorkerDeleted { agent });
        self.fail_the_hopeless();
        Ok(())
    }

    /// Acts on the time, hands out work, and returns all that was decided since the last call.
    pub fn settle(&mut self, now: Moment) -> Decisions {
        while let Some((due, timer)) = self.timers.pop_due(now) {
            // Work that is handed back may be long past its queue limit.
            if now.since(due) > STALL && !matches!(timer, Timer::QueueLimit(_)) {
                self.caught_up = now + CATCH_UP;
            }
            match timer {
                Timer::Hold(execution) if now < self.caught_up => self.renew(execution, now),
                Timer::Hold(execution) => self.give_up(execution),
                Timer::TimeLimit(execution) => self.time_out(execution),
                Timer::QueueLimit(execution) => self.end_wait(execution, now),
                Timer::Link(agent) => self.link_timed_out(agent),
                Timer::Window => {}
                Timer::Extensions => self.decisions.extensions_have_lapsed = true,
            }
        }
        while now >= self.window.end
            && let Some((execution, agent)) = self.waiting.next_match(&mut self.roster)
        {
            self.assign(execution, agent, now);
        }
        for agent in mem::take(&mut self.news) {
            self.answer_if_due(agent, now);
        }
        mem::take(&mut self.decisions)
    }

    /// When [`settle`](Self::settle) must next be called, if nothing happens before.
    pub fn next_timeout(&self) -> Option<Moment> {
        self.timers.next()
    }

    fn attempt_of(&self, task: &Task) -> AttemptId {
        AttemptId {
            epoch: self.epoch,
            execution: task.execution,
            turn: task.turns,
        }
    }

    fn record(&mut self, change: Change) {
        self.decisions.changes.push(change);
    }

    fn note(&mut self, execution: ExecutionId, message_type: MessageType, message: String) {
        self.record(Change::Noted {
            execution,
            message_type,
            message,
        });
    }
}
