//! The conversation with each worker: what its requests mean, and when and how they are answered.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use catalog::{Change, Holder, KnownWorker};
use model::wire::{
    Assignment, Held, HeldState, Profile, Report, RequestId, SyncReply, SyncRequest,
};
use model::{AgentId, AttemptId, ExecutionId, Moment, Outcome, options};

use super::roster::{Link, Session};
use super::timers::Timer;
use super::{Delivery, Dispatcher, Refusal};

/// How long a worker that has been answered counts as online without calling again.
const CALL_BACK: Duration = Duration::from_secs(2);
/// Proxies and firewalls drop connections that are silent for much longer.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

impl Dispatcher {
    /// Every request gets exactly one reply, now or from a later [`settle`](Self::settle), unless
    /// its caller [hangs up](Self::hung_up).
    pub fn sync(&mut self, request: SyncRequest, now: Moment) {
        let id = request.id;
        let is_new_boot = match self.admit(id) {
            Ok(is_new_boot) => is_new_boot,
            Err(refusal) => return self.decisions.replies.push((id, Err(refusal))),
        };
        let (agent, name) = (id.agent, request.profile.name.clone());
        self.roster.register(KnownWorker {
            agent,
            name,
            is_renamed: false,
            tags: BTreeSet::new(),
            enabled: false,
        });
        let edited = self.take_profile(agent, &request.profile);
        if is_new_boot || request.heartbeat || edited.is_some() {
            let profile = edited.unwrap_or_else(|| Arc::clone(&request.profile));
            self.record(Change::WorkerSeen {
                agent,
                profile,
                load: request.load,
            });
        }
        for held in &request.held {
            self.hear(id, held, now);
        }
        if is_new_boot {
            self.lose_what_earlier_boots_held(id);
        }
        self.timers
            .set(Timer::Link(agent), now + request.wait.min(LONGEST_WAIT));
        self.open_session(request, is_new_boot, now);
        self.news.insert(agent);
    }

    /// The connection of a request closed before it was answered.
    pub fn hung_up(&mut self, id: RequestId) {
        let session = self
            .roster
            .get(id.agent)
            .and_then(|peer| peer.session.as_ref());
        if session.is_some_and(|session| session.request.id == id) {
            self.disconnect(id.agent);
        }
    }

    pub(super) fn link_timed_out(&mut self, agent: AgentId) {
        match self
            .roster
            .get(agent)
            .and_then(|peer| peer.session.as_ref())
        {
            Some(session) if session.link == Link::Waiting => drop(self.news.insert(agent)),
            _ => self.disconnect(agent),
        }
    }

    pub(super) fn answer_if_due(&mut self, agent: AgentId, now: Moment) {
        let Some(peer) = self.roster.get(agent) else {
            return;
        };
        let Some(session) = peer
            .session
            .as_ref()
            .filter(|session| session.link == Link::Waiting)
        else {
            return;
        };
        let mut reply = self.reply_to(&session.request, peer.enabled, &peer.unacknowledged);
        reply.extension = self.extension_for(session, now);
        let has_news = !reply.assignments.is_empty()
            || !reply.stops.is_empty()
            || !reply.settled.is_empty()
            || !(reply.extension.is_zero() || self.has_confirmed(session))
            || session.told_enabled != Some(reply.enabled);
        if !has_news && self.timers.due(Timer::Link(agent)).is_some() {
            return;
        }
        let (id, received) = (session.request.id, session.received);
        for Assignment { attempt, .. } in &reply.assignments {
            self.set_delivery(*attempt, Delivery::Sent);
            self.renew(attempt.execution, received);
        }
        for attempt in &reply.renewed {
            self.extend_hold(attempt.execution, received, reply.extension);
        }
        self.roster.change(agent, |peer| {
            if let Some(session) = &mut peer.session {
                session.link = Link::Answered;
                session.told_enabled = Some(reply.enabled);
            }
        });
        self.timers.set(Timer::Link(agent), now + CALL_BACK);
        self.decisions.replies.push((id, Ok(reply)));
    }

    /// Says whether the request is the first that this master has had from its boot.
    fn admit(&self, id: RequestId) -> Result<bool, Refusal> {
        if self.deleted.get(&id.agent) == Some(&id.boot) {
            return Err(Refusal::Deleted);
        }
        let Some(session) = self
            .roster
            .get(id.agent)
            .and_then(|peer| peer.session.as_ref())
        else {
            return Ok(true);
        };
        let last = session.request.id;
        if last.boot == id.boot {
            return if id.sequence > last.sequence {
                Ok(false)
            } else {
                Err(Refusal::Stale)
            };
        }
        if last.boot.outlives(id.boot) {
            return Err(Refusal::Stale);
        }
        if id.boot.outlives(last.boot) || session.link == Link::Gone {
            return Ok(true);
        }
        Err(Refusal::Duplicate)
    }

    /// What to store, if the worker's settings have changed.
    fn take_profile(&mut self, agent: AgentId, profile: &Arc<Profile>) -> Option<Arc<Profile>> {
        let peer = self.roster.get(agent)?;
        let before = peer.session.as_ref().map(|own| &own.request.profile);
        let mut stored = Arc::clone(profile);
        if profile.tags.is_none() && before.is_some_and(|before| before.tags.is_some()) {
            Arc::make_mut(&mut stored).tags = Some(String::new());
        }
        let tags = stored.tags.as_deref().map(options::tags);
        let Some(tags) = tags.filter(|tags| *tags != *peer.tags) else {
            return before
                .is_some_and(|before| before != profile)
                .then_some(stored);
        };
        self.roster.change(agent, |peer| peer.tags = tags.into());
        self.withdraw_unsent(agent);
        self.fail_the_hopeless();
        Some(stored)
    }

    fn open_session(&mut self, request: SyncRequest, is_new_boot: bool, now: Moment) {
        let earlier = self.roster.change(request.id.agent, |peer| {
            let earlier = peer.session.take();
            let told_enabled = earlier.as_ref().and_then(|session| session.told_enabled);
            if !peer.is_renamed {
                peer.name.clone_from(&request.profile.name);
            }
            peer.session = Some(Session {
                request,
                received: now,
                link: Link::Waiting,
                told_enabled: told_enabled.filter(|_| !is_new_boot),
            });
            earlier
        });
        // Answering it, rather than having the worker drop it, keeps its connection for reuse.
        if let Some(earlier) = earlier
            .flatten()
            .filter(|session| session.link == Link::Waiting)
        {
            self.decisions
                .replies
                .push((earlier.request.id, Err(Refusal::Stale)));
        }
    }

    fn disconnect(&mut self, agent: AgentId) {
        self.timers.cancel(Timer::Link(agent));
        self.roster.change(agent, |peer| {
            if let Some(session) = &mut peer.session {
                session.link = Link::Gone;
            }
        });
        self.withdraw_unsent(agent);
    }

    fn hear(&mut self, id: RequestId, Held { attempt, state }: &Held, now: Moment) {
        let execution = attempt.execution;
        match (self.current_holder(*attempt, id.agent), state) {
            (Some(holder), HeldState::Ended(report)) if may_report(holder, id, report) => {
                self.end_attempt(execution, report.clone(), true);
            }
            (Some(holder), HeldState::Active | HeldState::Stopping) if holder.boot == id.boot => {
                self.set_delivery(*attempt, Delivery::Acknowledged);
                self.roster
                    .change(id.agent, |peer| peer.unacknowledged.remove(&execution));
                self.renew(execution, now);
            }
            (None, HeldState::Ended(report)) => {
                let (attempt, report) = (*attempt, report.clone());
                self.record(Change::StaleReport {
                    attempt,
                    agent: id.agent,
                    report,
                });
            }
            _ => {}
        }
    }

    /// What a copy on another host holds is left to run out.
    fn lose_what_earlier_boots_held(&mut self, id: RequestId) {
        let held = self.roster.get(id.agent).map(|peer| peer.held.clone());
        for execution in held.unwrap_or_default() {
            match self.holder_of(execution) {
                Some(holder) if id.boot.outlives(holder.boot) => {
                    self.lose(execution, "the worker restarted".to_owned());
                }
                Some(holder) => {
                    let is_owed = holder.boot == id.boot
                        && self.entries[&execution].delivery != Delivery::Acknowledged;
                    self.roster.change(id.agent, |peer| match is_owed {
                        true => peer.unacknowledged.insert(execution),
                        false => peer.unacknowledged.remove(&execution),
                    });
                }
                None => {}
            }
        }
    }

    fn reply_to(
        &self,
        request: &SyncRequest,
        enabled: bool,
        unacknowledged: &BTreeSet<ExecutionId>,
    ) -> SyncReply {
        let mut reply = SyncReply {
            enabled,
            ..SyncReply::default()
        };
        for Held { attempt, state } in &request.held {
            if let HeldState::Ended(_) = state {
                reply.settled.push(*attempt);
                continue;
            }
            let holder = self.current_holder(*attempt, request.id.agent);
            let is_held = holder.is_some_and(|holder| holder.boot == request.id.boot);
            if is_held {
                reply.renewed.push(*attempt);
            }
            let is_unwanted = !is_held || self.entries[&attempt.execution].task.stopping;
            if is_unwanted && *state == HeldState::Active {
                reply.stops.push(*attempt);
            }
        }
        for task in unacknowledged
            .iter()
            .map(|execution| &self.entries[execution].task)
        {
            let attempt = self.attempt_of(task);
            match task.holder.filter(|holder| holder.boot == request.id.boot) {
                Some(_) if task.stopping => reply.stops.push(attempt),
                Some(Holder { hold, .. }) => {
                    let (number, work) = (task.spent + 1, Arc::clone(&task.work));
                    reply.assignments.push(Assignment {
                        attempt,
                        number,
                        hold,
                        work,
                    });
                }
                None => {}
            }
        }
        reply
    }

    /// `None` unless this is the execution's current attempt and that worker's.
    fn current_holder(&self, attempt: AttemptId, agent: AgentId) -> Option<Holder> {
        let task = &self.entries.get(&attempt.execution)?.task;
        task.holder
            .filter(|holder| holder.agent == agent && self.attempt_of(task) == attempt)
    }

    fn set_delivery(&mut self, attempt: AttemptId, delivery: Delivery) {
        if let Some(entry) = self.entries.get_mut(&attempt.execution) {
            entry.delivery = delivery;
        }
    }
}

/// A result on disk is true wherever the disk has gone. That an attempt died without one is known
/// only on the host where it ran.
fn may_report(holder: Holder, id: RequestId, report: &Report) -> bool {
    holder.boot == id.boot
        || id.boot.outlives(holder.boot)
        || !matches!(report.outcome, Outcome::Lost { .. })
}
