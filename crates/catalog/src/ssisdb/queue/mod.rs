//! The tasks that this master holds in SSISDB's queue.
//!
//! Each execution is changed in a transaction of its own, because a refused report rolls back the
//! caller's whole transaction. One whose transaction fails falls behind alone: its changes are kept
//! for the next try, and no worker hears of it meanwhile.

mod facts;
mod held;
mod pull;
mod reconcile;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::tz::Offset;
use model::wire::{LogRecord, SyncReply};
use model::{AgentId, ExecutionId, MessageType, Status, VersionId, master_patience, with_causes};

use super::batch::{Batch, arguments};
use super::contract::SWEEP_EXPIRED;
use super::journal::{Journal, id_list};
use super::ledger::Ledger;
use super::log::Appender;
use super::session::Session;
use super::unsettled::STATUSES;
use super::work;
use crate::{Change, Error, KnownWorker, News};
use facts::Facts;
use held::{AGAIN, Held};
use reconcile::{LEASE_SLACK, Plan, Situation, reconcile};

/// The default `HeartbeatErrorTolerance`, for which one of Microsoft's workers may outlive its master.
const FOREIGN_HOLD: Duration = Duration::from_mins(10);

pub struct Queue {
    held: BTreeMap<ExecutionId, Held>,
    /// As SSISDB has them, without the pseudo-worker.
    pub workers: BTreeMap<AgentId, KnownWorker>,
    pub zone: Offset,
    pub news: Vec<News>,
    digests: BTreeMap<VersionId, String>,
    /// Until then a worker may be running an attempt whose lease has lapsed.
    first_sweep: Instant,
    /// A maintenance window may have let a worker count its holds from as late as this.
    pub extended: Instant,
}

struct Written {
    ledger: Ledger,
    facts: Facts,
    plan: Plan,
    began: Instant,
}

impl Queue {
    pub fn new(zone: Offset) -> Self {
        Self {
            held: BTreeMap::new(),
            workers: BTreeMap::new(),
            zone,
            news: Vec::new(),
            digests: BTreeMap::new(),
            first_sweep: Instant::now(),
            extended: Instant::now(),
        }
    }

    /// Takes over what the last master held, or this one before it lost its connection.
    pub fn recover(
        &mut self,
        session: &mut Session,
        unsettled: &[(ExecutionId, Status)],
    ) -> Result<(), Error> {
        let started = unsettled.iter().filter(|own| own.1 != Status::Created);
        let started = id_list(started.map(|(execution, _)| execution.0));
        let journals = Journal::read_all(session, &started)?;
        let open = journals.iter().filter_map(|journal| journal.ledger.open());
        let mut longest_hold = open.map(|open| open.given.hold).max();
        self.held.extend(
            journals
                .into_iter()
                .map(|journal| (journal.execution, Held::new(journal))),
        );
        let query = "SELECT s.id AS execution_id FROM OPENJSON(@P1) WITH (id bigint) s
                     WHERE (SELECT worker_agent_id FROM catalog.executions WITH (NOLOCK)
                            WHERE execution_id = s.id AND status IN (2, 8)) IS NOT NULL";
        let query = Batch::new(query, arguments![started]);
        let running = session.all(query, |row| row.get("execution_id"))?;
        if running
            .iter()
            .any(|execution| !self.held.contains_key(execution))
        {
            longest_hold = longest_hold.max(Some(FOREIGN_HOLD));
        }
        self.first_sweep = Instant::now() + longest_hold.map_or(Duration::ZERO, master_patience);
        self.revisit(session, Vec::from_iter(self.held.keys().copied()))
    }

    /// Whether its lease is already as long as an acknowledgement now would make it.
    pub fn is_fresh(&self, execution: ExecutionId) -> bool {
        let renewed = self.held.get(&execution).and_then(|held| held.renewed);
        renewed.is_some_and(|time| time.elapsed() < LEASE_SLACK)
    }

    /// Reads its journal if need be. `None` if it has none.
    fn find(
        &mut self,
        session: &mut Session,
        execution: ExecutionId,
    ) -> Result<Option<&mut Held>, Error> {
        if !self.held.contains_key(&execution)
            && let Some(journal) = Journal::read(session, execution)?
        {
            self.held.insert(execution, Held::new(journal));
        }
        Ok(self.held.get_mut(&execution))
    }

    /// Stores the changes, renews the lease, and acts on whatever SSISDB says. False if the
    /// execution has never been pulled.
    pub fn step(
        &mut self,
        session: &mut Session,
        execution: ExecutionId,
        changes: &[Change],
    ) -> Result<bool, Error> {
        let Some(held) = self.find(session, execution)? else {
            return Ok(false);
        };
        held.keep(changes);
        let write = |session: &mut Session| self.write(session, execution);
        let written = match session.transaction(write) {
            // What it read was overtaken, as when a worker is disabled at that moment.
            Err(error) if session.connection.is_open() && !error.may_pass() => {
                session.transaction(write)
            }
            written => written,
        };
        let stepped = written.and_then(|written| self.committed(session, execution, written));
        if stepped.is_err()
            && let Some(held) = self.held.get_mut(&execution)
        {
            (held.is_behind, held.revisit) = (true, Instant::now() + AGAIN);
        }
        stepped.map(|()| true)
    }

    /// Keeps the changes for its next try, if it is behind.
    pub fn defer(&mut self, execution: ExecutionId, changes: &[Change]) -> bool {
        let behind = self.held.get_mut(&execution).filter(|held| held.is_behind);
        behind.map(|held| held.keep(changes)).is_some()
    }

    pub fn is_behind(&self, execution: ExecutionId) -> bool {
        self.held.get(&execution).is_some_and(|held| held.is_behind)
    }

    /// The dispatcher stops what it does not know, which includes what it has yet to be given.
    pub fn spare(&self, reply: &mut SyncReply) {
        let is_owed = |held: &Held| {
            let open = held.journal.ledger.open();
            held.is_behind && !held.is_dispatched && open.is_some_and(|open| !open.is_withdrawn)
        };
        (reply.stops).retain(|attempt| !self.held.get(&attempt.execution).is_some_and(is_owed));
    }

    fn write(&self, session: &mut Session, execution: ExecutionId) -> Result<Written, Error> {
        let (held, began) = (&self.held[&execution], Instant::now());
        let mut ledger = held.journal.ledger.clone();
        let facts = Facts::read(session, execution, &ledger.pull)?;
        let name_of = |agent| {
            self.workers
                .get(&agent)
                .map_or_else(|| agent.to_string(), |own| own.name.clone())
        };
        let situation = Situation {
            facts: &facts,
            is_dispatched: held.is_dispatched,
            is_overdue: held.overdue(self.extended).is_some_and(|due| due <= began),
            now: Timestamp::now(),
            name_of: &name_of,
        };
        let plan = reconcile(&mut ledger, &situation, &held.unstored);
        Appender::new(session, execution, self.zone).notes(&plan.notes)?;
        held.journal.store(session, &plan.entries)?;
        facts::perform(session, execution, &ledger.pull, &plan.calls)?;
        Ok(Written {
            ledger,
            facts,
            plan,
            began,
        })
    }

    fn committed(
        &mut self,
        session: &mut Session,
        execution: ExecutionId,
        written: Written,
    ) -> Result<(), Error> {
        let Written {
            ledger,
            facts,
            plan,
            began,
        } = written;
        let Some(mut held) = self.held.remove(&execution) else {
            return Ok(());
        };
        held.journal.ledger = ledger;
        let was_dispatched = held.is_dispatched;
        held.is_dispatched &= plan.dispatch;
        if held.schedule(&facts, &plan, began, self.extended) {
            self.held.insert(execution, held);
        }
        if !plan.entries.is_empty() || !plan.notes.is_empty() {
            self.news.push(News::Changed(execution));
        }
        match (was_dispatched, plan.dispatch) {
            (true, false) => self.news.push(News::Withdrawn(execution)),
            (false, true) => self.dispatch(session, execution)?,
            _ => {}
        }
        if plan.tell_stop {
            let stop = facts.task.and_then(|task| task.stop);
            let query = "SELECT caller_name FROM catalog.operations WHERE operation_id = @P1";
            let row = session.optional(Batch::new(query, arguments![stop.unwrap_or(0)]))?;
            let caller = row.map(|row| row.text("caller_name")).transpose()?;
            let caller = caller.unwrap_or_else(|| "A caller of SSISDB".to_owned());
            self.news.push(News::Stopping { execution, caller });
        }
        Ok(())
    }

    /// An execution whose project or values SSISDB will not give fails, with the cause in its log,
    /// unless that cause may pass.
    fn dispatch(&mut self, session: &mut Session, execution: ExecutionId) -> Result<(), Error> {
        let Some(held) = self.held.get_mut(&execution) else {
            return Ok(());
        };
        let (ledger, digests) = (&held.journal.ledger, &mut self.digests);
        let retries = ledger.pull.most.saturating_sub(1);
        let error = match session
            .transaction(|session| work::load(session, digests, execution, retries))
        {
            Ok(work) => {
                let task = ledger.task(execution, Arc::new(work));
                held.is_dispatched = true;
                self.news.push(News::Queued(Box::new(task)));
                return Ok(());
            }
            Err(error) if !session.connection.is_open() || error.may_pass() => return Err(error),
            Err(error) => error,
        };
        let status = match ledger.open() {
            Some(_) => Status::EndedUnexpectedly,
            None => Status::Failed,
        };
        let note = Change::Noted {
            execution,
            message_type: MessageType::Error,
            message: format!(
                "Its project and values cannot be read: {}",
                with_causes(&error)
            ),
        };
        self.step(
            session,
            execution,
            &[note, Change::StatusSet { execution, status }],
        )
        .map(drop)
    }

    /// Acts on stops and final statuses that others have written, and on what is due.
    pub fn look(
        &mut self,
        session: &mut Session,
        changed_workers: &BTreeSet<AgentId>,
    ) -> Result<(), Error> {
        let now = Instant::now();
        let is_due = |held: &Held| {
            held.revisit <= now
                || changed_workers.contains(&AgentId(held.journal.ledger.pull.owner))
        };
        let mut due: BTreeSet<_> = self
            .held
            .iter()
            .filter(|(_, held)| is_due(held))
            .map(|(&id, _)| id)
            .collect();
        let watched = self
            .held
            .iter()
            .filter(|(_, held)| held.finished.is_none() && !held.is_behind);
        let watched: Vec<_> = watched.map(|(execution, _)| execution.0).collect();
        if !watched.is_empty() {
            // The table has no index on status, so it is asked by id. A row that someone has locked
            // must not hide the others, and each step reads its own again.
            let query = format!(
                "SELECT o.operation_id, o.status FROM {STATUSES} WHERE o.status NOT IN (2, 5)"
            );
            for row in session.run(Batch::new(&query, arguments![id_list(watched.into_iter())]))? {
                let (execution, status) = (row.get("operation_id")?, row.get("status")?);
                if self
                    .held
                    .get(&execution)
                    .is_some_and(|held| held.status != Some(status))
                {
                    due.insert(execution);
                }
            }
        }
        self.revisit(session, due)?;
        if self
            .held
            .values()
            .any(|held| held.is_stuck && held.lease_end <= now)
        {
            self.sweep(session)?;
        }
        Ok(())
    }

    /// One execution that SSISDB refuses must not hold up the rest.
    fn revisit(
        &mut self,
        session: &mut Session,
        due: impl IntoIterator<Item = ExecutionId>,
    ) -> Result<(), Error> {
        let mut has_waited = false;
        for execution in due {
            // Each may wait for the same lock, and heartbeats wait for them all.
            if has_waited && self.is_behind(execution) {
                continue;
            }
            match self.step(session, execution, &[]) {
                Err(error) if session.connection.is_open() && !lacks_anchor(&error) => {
                    has_waited |= error.may_pass();
                    log_refusal(execution, &error);
                }
                outcome => drop(outcome?),
            }
        }
        Ok(())
    }

    /// The dispatcher ends its own holds, and their leases are kept up until it does. So this finds
    /// the tasks of disabled workers and of earlier masters.
    pub fn sweep(&mut self, session: &mut Session) -> Result<(), Error> {
        let now = Instant::now();
        if now < self.first_sweep {
            return Ok(());
        }
        let ids = |queue: &Self, is_meant: &dyn Fn(&Held) -> bool| {
            Vec::from_iter(
                queue
                    .held
                    .iter()
                    .filter(|(_, held)| is_meant(held))
                    .map(|(&id, _)| id),
            )
        };
        self.revisit(
            session,
            ids(self, &|held| held.is_dispatched && held.revisit <= now),
        )?;
        // Its lease may have lapsed while its result waits to be stored.
        if self.held.values().any(|held| held.is_behind) {
            return Ok(());
        }
        let stuck = ids(self, &|held| held.is_stuck);
        // It locks every lease, and a master that froze between two requests would keep them so.
        if stuck.is_empty() {
            return session.write(Batch::calling(SWEEP_EXPIRED, []));
        }
        // The sweep overwrites even a final status, so those are put back before anyone sees it.
        let all = session.transaction(|session| {
            session.run(Batch::calling(SWEEP_EXPIRED, []))?;
            let each = stuck
                .iter()
                .map(|&execution| self.write(session, execution));
            each.collect::<Result<Vec<_>, _>>()
        })?;
        for (execution, written) in stuck.into_iter().zip(all) {
            self.committed(session, execution, written)?;
            self.held
                .entry(execution)
                .and_modify(|held| held.lease_end = held.lease_end.max(now + AGAIN));
        }
        Ok(())
    }

    /// `records` are of one attempt.
    pub fn append_log(
        &mut self,
        session: &mut Session,
        agent: AgentId,
        records: &[LogRecord],
    ) -> Result<(), Error> {
        let (Some(first), zone) = (records.first(), self.zone) else {
            return Ok(());
        };
        let (execution, turn) = (first.attempt.execution, first.attempt.turn);
        let Some(Held { journal, .. }) = self.find(session, execution)? else {
            return Ok(());
        };
        if let Some(attempt) = journal.ledger.attempt(turn, agent) {
            let last = session.transaction(|session| {
                Appender::new(session, execution, zone).records(journal, &attempt.given, records)
            })?;
            journal.ledger.logged.insert(turn, last);
        }
        Ok(())
    }

    pub fn ledgers(&self) -> impl Iterator<Item = (ExecutionId, &Ledger)> {
        self.held
            .iter()
            .map(|(&execution, held)| (execution, &held.journal.ledger))
    }
}

/// Someone has deleted the message that a journal hangs on, so no later try would store it.
pub fn lacks_anchor(error: &Error) -> bool {
    const FOREIGN_KEY: u32 = 547;
    error.sql_number() == Some(FOREIGN_KEY)
}

pub fn log_refusal(execution: ExecutionId, error: &Error) {
    tracing::error!(
        "execution {execution} waits for SSISDB: {}",
        with_causes(error)
    );
}
