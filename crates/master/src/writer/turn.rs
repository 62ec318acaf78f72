use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use catalog::{Catalog, CatalogWriter, Change, Error, News};
use model::wire::{RequestId, SyncReply};
use model::{AttemptId, ExecutionId};
use operations::Watchers;

use super::inbox::Inbox;
use super::logs::Logs;
use super::tally::Tally;
use super::{Message, SyncAnswer};
use crate::dispatcher::{Dispatcher, Refusal};

/// A worker asks again at once for what was withheld from it, and the two must not spin.
const WITHHELD_PAUSE: Duration = Duration::from_millis(100);

const IDLE: Duration = Duration::from_secs(3600);

/// A checkpoint holds up whoever comes during it. So it is made in a lull, or while it is still small.
const LULL: Duration = Duration::from_millis(10);
const BACKLOG_IN_A_LULL: usize = 1 << 20;
const BACKLOG_IN_A_FLOOD: usize = 512 << 10;

/// The dispatcher and the open transaction, which must never be seen to differ.
pub struct Turn {
    pub dispatcher: Dispatcher,
    pub catalog: Box<dyn CatalogWriter>,
    /// Whose followers to wake after the commit.
    pub touched: BTreeSet<ExecutionId>,
    pub tally: Tally,
    logs: Logs,
    open_calls: BTreeMap<RequestId, SyncAnswer>,
    replies: Vec<(SyncAnswer, Result<SyncReply, Refusal>)>,
}

impl Turn {
    pub(super) fn load(catalog: &dyn Catalog) -> Result<Self, Error> {
        let mut writer = catalog.writer()?;
        let (epoch, workers) = (writer.epoch()?, writer.known_workers()?);
        let tasks = writer.unfinished()?;
        writer.commit()?;
        let mut dispatcher = Dispatcher::new(epoch, workers, tasks, host::now());
        crate::maintenance::resume(&mut dispatcher, catalog, crate::maintenance::now())?;
        Ok(Self {
            dispatcher,
            catalog: writer,
            touched: BTreeSet::new(),
            tally: Tally::new(),
            logs: Logs::default(),
            open_calls: BTreeMap::new(),
            replies: Vec::new(),
        })
    }

    /// Brings the transaction level with the dispatcher.
    pub fn store_decisions(&mut self) -> Result<(), Error> {
        let decisions = self.dispatcher.settle(host::now());
        for change in &decisions.changes {
            self.catalog.apply(change)?;
            self.touched.extend(change.execution());
            self.tally.note(change);
            if let Change::Noted {
                execution, message, ..
            } = change
            {
                tracing::info!("execution {execution}: {message}");
            }
        }
        if decisions.extensions_have_lapsed {
            crate::maintenance::forget(&mut *self.catalog)?;
        }
        for (id, reply) in decisions.replies {
            self.replies
                .extend(self.open_calls.remove(&id).map(|call| (call, reply)));
        }
        Ok(())
    }

    /// Returns when told to close.
    pub(super) fn serve(mut self, inbox: &mut Inbox, watchers: &Watchers) -> Result<(), Error> {
        // Loading may have decided something, or left news.
        let mut wait = Duration::ZERO;
        self.hear_news();
        loop {
            let mut first = match self.receive(inbox, wait) {
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
                received => received.ok(),
            };
            let (mut releases, mut others_wait) = (Vec::new(), false);
            // Logs go a share to each commit, so to wait for callers would hold those back.
            while let Some(message) = first.take().or_else(|| inbox.more(self.logs.is_empty())) {
                others_wait |= !matches!(message, Message::Log(_));
                match message {
                    Message::Job(job) => releases.push(job(&mut self)?),
                    Message::Sync(request, call) if self.open_calls.contains_key(&request.id) => {
                        self.replies.push((call, Err(Refusal::Stale)));
                    }
                    Message::Sync(request, call) => {
                        self.open_calls.insert(request.id, call);
                        self.dispatcher.sync(request, host::now());
                    }
                    Message::HungUp(id) => {
                        self.open_calls.remove(&id);
                        self.dispatcher.hung_up(id);
                    }
                    Message::Log(delivery) => self.logs.add(delivery),
                    Message::Close => return Ok(()),
                }
            }
            let (catalog, touched) = (&mut *self.catalog, &mut self.touched);
            (self.logs).store_share(catalog, others_wait, touched, &mut releases)?;
            self.store_decisions()?;
            if let Some(shared) = self.catalog.shared() {
                let replies = self
                    .replies
                    .iter()
                    .filter_map(|(_, reply)| reply.as_ref().ok());
                replies.for_each(|reply| shared.acknowledge(reply));
                shared.extend_holds(self.dispatcher.extensions_left(host::now()));
            }
            self.catalog.commit()?;
            inbox.end_turn();
            let has_news = self.hear_news();
            self.withhold_unstored();
            // Workers first: theirs are the answers that start processes.
            for (call, reply) in self.replies.drain(..) {
                let _ = call.send(reply);
            }
            releases.into_iter().for_each(|release| release());
            watchers.notify(mem::take(&mut self.touched));
            wait = if has_news {
                Duration::ZERO
            } else {
                self.poll()?
            };
        }
    }

    /// Makes a checkpoint if there is time for one.
    fn receive(&mut self, inbox: &mut Inbox, wait: Duration) -> Result<Message, RecvTimeoutError> {
        let backlog = self.catalog.backlog();
        let (wait, is_checkpoint_due) = match self.logs.is_empty() {
            false => (Duration::ZERO, backlog >= BACKLOG_IN_A_FLOOD),
            true if backlog >= BACKLOG_IN_A_LULL && wait > LULL => (LULL, true),
            true => (wait, false),
        };
        let received = inbox.take(wait);
        if received.is_ok() || !is_checkpoint_due {
            return received;
        }
        if let Err(error) = self.catalog.clear_backlog() {
            tracing::error!("{}", model::with_causes(&error));
        }
        inbox.take(Duration::ZERO)
    }

    fn withhold_unstored(&mut self) {
        let Some(shared) = self.catalog.shared() else {
            return;
        };
        let mut is_any_withheld = false;
        for (_, reply) in &mut self.replies {
            is_any_withheld |= reply.as_mut().is_ok_and(|reply| shared.withhold(reply));
        }
        if is_any_withheld {
            std::thread::sleep(WITHHELD_PAUSE);
        }
    }

    /// Asks a shared queue for news, if it is time. Returns how long the next turn may wait.
    fn poll(&mut self) -> Result<Duration, Error> {
        let now = host::now();
        let wait = self
            .dispatcher
            .next_timeout()
            .map_or(IDLE, |due| due.since(now));
        let Some(shared) = self.catalog.shared() else {
            return Ok(wait);
        };
        let due = shared.next_poll(self.dispatcher.room(now).next().is_some());
        if let Some(until_due) = due.checked_duration_since(Instant::now()) {
            return Ok(wait.min(until_due));
        }
        shared.poll(&Vec::from_iter(self.dispatcher.room(now)))?;
        self.hear_news();
        Ok(Duration::ZERO)
    }

    /// Says whether there was any.
    fn hear_news(&mut self) -> bool {
        let all = self
            .catalog
            .shared()
            .map_or_else(Vec::new, |shared| shared.take_news());
        let has_news = !all.is_empty();
        for news in all {
            match news {
                News::Changed(execution) => drop(self.touched.insert(execution)),
                News::Withdrawn(execution) => {
                    let is_other = |attempt: &AttemptId| attempt.execution != execution;
                    for reply in self
                        .replies
                        .iter_mut()
                        .filter_map(|(_, reply)| reply.as_mut().ok())
                    {
                        reply.assignments.retain(|own| is_other(&own.attempt));
                        reply.renewed.retain(is_other);
                    }
                }
                _ => {}
            }
            self.dispatcher.learn(news, host::now());
        }
        has_news
    }
}
