//! The master: the real dispatcher and catalog, driven as the master's writer drives them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;
use std::{fs, mem};

use catalog::{
    Catalog, CatalogWriter, Change, EmbeddedCatalog, Error, GivenValue, Idempotency, NewExecution,
    Purpose, Start,
};
use jiff::Timestamp;
use master::dispatcher::{Dispatcher, Refusal};
use master::maintenance::{self, Now};
use model::wire::RequestId;
use model::{ExecutionId, Moment, Outcome, ParameterScope};
use tempfile::TempDir;

use crate::defects::Tamperer;
use crate::messages::{Answer, Caller, Event, Request};
use crate::stored::Stored;
use crate::surroundings::{Clock, Surroundings};
use crate::template::{CALLER, TEMPLATE, temporary_folder};
use crate::truth::package_name;

/// How long the writer refuses everything after a commit that reports a failure.
const RELOAD: Duration = Duration::from_secs(1);

pub struct MasterHost {
    /// It does nothing before this, being down, frozen or in a commit.
    pub resumes: Duration,
    /// What a reader of the catalog sees.
    pub stored: Stored,
    pub clock: Clock,
    tamperer: Tamperer,
    life: Option<Life>,
    catalog: EmbeddedCatalog,
    /// In milliseconds, for the catalog.
    wall_time: Arc<AtomicI64>,
    _folder: TempDir,
}

/// What a crash loses, the open transaction included.
struct Life {
    dispatcher: Dispatcher,
    writer: Box<dyn CatalogWriter>,
    inbox: VecDeque<(Caller, Request)>,
    open_calls: BTreeMap<RequestId, Caller>,
    /// They wait for the commit.
    answers: Vec<(Caller, Answer)>,
    touched: BTreeSet<ExecutionId>,
    is_committing: bool,
}

impl MasterHost {
    pub fn new(around: &mut Surroundings) -> Result<Self, Error> {
        let (template, folder) = (&*TEMPLATE, temporary_folder());
        for (name, content) in &template.files {
            fs::write(folder.path().join(name), content).expect("a copy of the catalog");
        }
        let wall_time = Arc::new(AtomicI64::new(0));
        let reading = Arc::clone(&wall_time);
        let catalog = EmbeddedCatalog::open(folder.path())?.with_log_clock(move || {
            Timestamp::from_millisecond(reading.load(Ordering::Relaxed)).expect("a time near 1970")
        });
        Ok(Self {
            resumes: Duration::ZERO,
            stored: Stored::default(),
            clock: Clock::new(&mut around.rng),
            tamperer: Tamperer::new(around.defect),
            life: None,
            catalog,
            wall_time,
            _folder: folder,
        })
    }

    pub fn receive(&mut self, caller: Caller, mut request: Request, around: &mut Surroundings) {
        match &mut request {
            Request::Sync(request) => self.tamperer.alter_sync(request),
            Request::Logs(_, records) => self.tamperer.alter_log(records),
            _ => {}
        }
        match &mut self.life {
            Some(life) => life.inbox.push_back((caller, request)),
            None => around.answer(caller, Answer::Failed),
        }
    }

    /// A failed commit comes to the same: the writer is dropped, and every caller fails.
    pub fn crash(&mut self, around: &mut Surroundings) {
        let Some(life) = self.life.take() else {
            return;
        };
        let waiting = (life.open_calls.into_values())
            .chain(life.answers.into_iter().map(|(caller, _)| caller))
            .chain(life.inbox.into_iter().map(|(caller, _)| caller));
        // A host that loses its power closes no connections.
        if around.chance(70) {
            waiting.for_each(|caller| around.answer(caller, Answer::Failed));
        }
        let longest = if around.chance(25) { 12_000 } else { 1000 };
        self.resumes = around.soon(1..=longest);
    }

    pub fn next_due(&self) -> Option<Duration> {
        let due = match &self.life {
            Some(life) if !life.is_committing && life.inbox.is_empty() => {
                self.clock.when(life.dispatcher.next_timeout()?)
            }
            _ => Duration::ZERO,
        };
        Some(due.max(self.resumes))
    }

    pub fn step(&mut self, around: &mut Surroundings) -> Result<(), Error> {
        let now = (
            self.clock.read(around.now),
            self.clock.wall_time(around.now),
        );
        self.wall_time
            .store(now.1.as_millisecond(), Ordering::Relaxed);
        let Some(life) = &mut self.life else {
            self.life = Some(Life::load(&self.catalog, now, around)?);
            return self.read_everything(around);
        };
        if life.is_committing {
            return self.commit(around);
        }
        // After a freeze, a timer may well fire before the sockets are read.
        let count = match around.chance(20) {
            true => around.rng.usize(..=life.inbox.len()),
            false => life.inbox.len(),
        };
        for (caller, request) in life.inbox.drain(..count).collect::<Vec<_>>() {
            life.take(caller, request, now, &mut self.tamperer, around)?;
        }
        life.store_decisions(now.0, &mut self.tamperer, around)?;
        life.is_committing = true;
        self.resumes = around.soon(0..=5);
        Ok(())
    }

    pub fn read_everything(&mut self, around: &mut Surroundings) -> Result<(), Error> {
        self.stored.read_all(&self.catalog, around)
    }

    fn commit(&mut self, around: &mut Surroundings) -> Result<(), Error> {
        let life = self.life.as_mut().expect("only a live master commits");
        let touched = mem::take(&mut life.touched);
        let odds = around.odds.master_fault * u32::from(!touched.is_empty());
        if around.chance(odds) {
            let case = ["commit failed", "crash before a commit"][around.rng.usize(..2)];
            around.count(case);
            self.crash(around);
            return Ok(());
        }
        life.writer.commit()?;
        life.is_committing = false;
        for execution in touched {
            self.stored.read(&self.catalog, execution, around)?;
        }
        if around.chance(odds) {
            around.count("commit made and reported as failed");
            self.crash(around);
            self.resumes = around.now + RELOAD;
            return Ok(());
        }
        let crashes = around.chance(odds);
        let sent = match crashes {
            true => around.rng.usize(..=life.answers.len() / 2),
            false => life.answers.len(),
        };
        for (caller, answer) in life.answers.drain(..sent) {
            around.answer(caller, answer);
        }
        if crashes {
            around.count("crash between commit and reply");
            self.crash(around);
        }
        Ok(())
    }
}

impl Life {
    fn load(
        catalog: &EmbeddedCatalog,
        (now, time): Now,
        around: &mut Surroundings,
    ) -> Result<Self, Error> {
        let mut writer = catalog.writer()?;
        let (epoch, workers) = (writer.epoch()?, writer.known_workers()?);
        let mut tasks = writer.unfinished()?;
        // The catalog takes these from the real wall clock. One that can jump may give anything.
        for task in &mut tasks {
            task.placement.time_used = around.millis(0..=10_000);
            task.placement.time_queued = around.millis(0..=10_000);
        }
        let mut dispatcher = Dispatcher::new(epoch, workers, tasks, now);
        maintenance::resume(&mut dispatcher, catalog, (now, time))?;
        Ok(Self {
            dispatcher,
            writer,
            inbox: VecDeque::new(),
            open_calls: BTreeMap::new(),
            answers: Vec::new(),
            touched: BTreeSet::new(),
            is_committing: true,
        })
    }

    fn take(
        &mut self,
        caller: Caller,
        request: Request,
        (now, time): Now,
        tamperer: &mut Tamperer,
        around: &mut Surroundings,
    ) -> Result<(), Error> {
        match request {
            Request::Sync(request) if self.open_calls.contains_key(&request.id) => {
                self.answers.push((caller, Answer::Failed));
            }
            Request::Sync(request) => {
                self.open_calls.insert(request.id, caller);
                self.dispatcher.sync(request, now);
            }
            Request::HungUp(id) => {
                if self.open_calls.remove(&id).is_some() {
                    self.dispatcher.hung_up(id);
                }
            }
            Request::Logs(agent, records) => {
                (self.touched).extend(records.iter().map(|record| record.attempt.execution));
                self.writer.append_log(agent, &records)?;
                self.answers.push((caller, Answer::Done));
            }
            Request::Start { key } => {
                let execution = self.start(key, now, around)?;
                self.answers.push((caller, Answer::Started(execution)));
            }
            Request::Stop(execution) => self.dispatcher.stop(execution, CALLER),
            Request::SetEnabled(agent, enabled) => {
                self.dispatcher.set_enabled(agent, enabled);
            }
            Request::Delete(agent) => {
                if self.dispatcher.delete_worker(agent).is_ok() {
                    around.count("worker deleted");
                    around.truth.deleted.insert(agent);
                    for run in (around.truth.runs.iter_mut()).filter(|run| run.agent == agent) {
                        run.may_lose_events = true;
                    }
                    around.schedule_soon(0..=8000, Event::Rejoin(agent));
                }
            }
            Request::Maintenance(length) => {
                maintenance::open(&mut self.dispatcher, &mut *self.writer, length, (now, time))?;
            }
            Request::Sweep => {
                self.store_decisions(now, tamperer, around)?;
                self.sweep(around)?;
            }
        }
        Ok(())
    }

    fn start(
        &mut self,
        key: usize,
        now: Moment,
        around: &mut Surroundings,
    ) -> Result<ExecutionId, Error> {
        let wanted = &around.truth.starts[key];
        let mut chosen_workers = wanted.chosen_workers.clone();
        let known = self.writer.known_workers()?;
        chosen_workers.retain(|&agent| known.iter().any(|worker| worker.agent == agent));
        let values = wanted.options.iter().map(|(&name, text)| GivenValue {
            scope: ParameterScope::Execution,
            name: name.to_owned(),
            text: text.clone(),
        });
        let new = NewExecution {
            values: values.collect(),
            chosen_workers: Some(chosen_workers).filter(|chosen| !chosen.is_empty()),
            idempotency: Some(Idempotency {
                key: key.to_string(),
                request: Vec::new(),
            }),
            ..NewExecution::new(Purpose::Run, TEMPLATE.version, &package_name(key), CALLER)
        };
        Ok(
            match self
                .writer
                .requests()
                .create_and_start(&new, wanted.retries)?
            {
                Start::Repeated(repeat) => {
                    around.count("repeated start");
                    repeat.execution
                }
                Start::LeftInQueue(_) => unreachable!("the embedded catalog has no shared queue"),
                Start::Queued(mut task) => {
                    task.placement.time_queued = Duration::ZERO;
                    let execution = task.execution;
                    self.touched.insert(execution);
                    self.dispatcher.adopt(*task, now);
                    execution
                }
            },
        )
    }

    fn sweep(&mut self, around: &mut Surroundings) -> Result<(), Error> {
        let mut unknown = self.writer.unfinished()?;
        unknown.retain(|task| !self.dispatcher.knows(task.execution));
        assert!(unknown.is_empty(), "the dispatcher forgot {unknown:?}");
        for execution in self.writer.deal_with_expired()? {
            around.count("log closed by the master");
            self.touched.insert(execution);
        }
        self.writer.remove_completed_tasks(2).map(drop)
    }

    fn store_decisions(
        &mut self,
        now: Moment,
        tamperer: &mut Tamperer,
        around: &mut Surroundings,
    ) -> Result<(), Error> {
        let decisions = self.dispatcher.settle(now);
        for change in &decisions.changes {
            around.trace(format_args!("master: {change:?}"));
            tamperer.see(change);
            self.writer.apply(change)?;
            self.touched.extend(change.execution());
            if let Change::AttemptEnded {
                report,
                reported: true,
                ..
            } = change
                && let Outcome::Busy | Outcome::Declined { .. } = report.outcome
            {
                around.count(report.outcome.name());
            }
        }
        if decisions.extensions_have_lapsed {
            maintenance::forget(&mut *self.writer)?;
        }
        for (id, reply) in decisions.replies {
            if (reply.as_ref()).is_ok_and(|own| !own.extension.is_zero() && !own.renewed.is_empty())
            {
                around.count("hold extended for maintenance");
            }
            if reply == Err(Refusal::Duplicate) {
                around.count("second live boot refused");
            }
            let answer = reply.map_or(Answer::Failed, Answer::Sync);
            (self.answers).extend(self.open_calls.remove(&id).map(|caller| (caller, answer)));
        }
        Ok(())
    }
}
