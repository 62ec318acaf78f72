//! Takes tasks from SSISDB's queue, only as workers have room for them.
//!
//! A pull cannot be handed back, and SSISDB shows neither the queue nor who may run a job. Both are
//! learnt in transactions that are rolled back.

use model::AgentId;
use uuid::Uuid;

use super::facts::TaskRow;
use super::{Held, Queue};
use crate::Error;
use crate::ssisdb::batch::{Batch, arguments};
use crate::ssisdb::contract::{ADD_JOB_WORKER, PULL_TASK};
use crate::ssisdb::journal::Journal;
use crate::ssisdb::ledger::{Entry, Pull};
use crate::ssisdb::session::Session;
use crate::ssisdb::workers::PSEUDO_WORKER;

const DUPLICATE_KEY: u32 = 2627;

enum Pulled {
    /// No task waits, or another than the expected one has come first.
    Nothing,
    /// A task that belongs to no execution.
    Orphan,
    Task(Box<Journal>),
}

impl Queue {
    /// Takes for each of these workers its oldest task, if that is pinned. Says how many it took,
    /// or `None` if no task of any kind waits for them.
    pub fn pull_pinned(
        &mut self,
        session: &mut Session,
        workers: &[AgentId],
    ) -> Result<Option<usize>, Error> {
        let mut batch = Batch::default();
        for &agent in workers {
            batch.call(PULL_TASK, arguments![agent]);
        }
        let (waiting, mut taken) = (session.rehearse(batch)?, 0);
        for row in &waiting {
            let task = TaskRow::read(row)?;
            if !is_refused(session, task.job, PSEUDO_WORKER, |_| true)?
                && let Some(owner) = task.owner
            {
                let mut chosen = Vec::new();
                for &agent in self.workers.keys() {
                    if agent.0 == owner
                        || is_refused(session, task.job, agent, |number| number == DUPLICATE_KEY)?
                    {
                        chosen.push(agent);
                    }
                }
                taken +=
                    usize::from(self.pull(session, AgentId(owner), Some((task.task, chosen)))?);
            }
        }
        Ok((!waiting.is_empty()).then_some(taken))
    }

    /// False when no job that is open to any worker is waiting.
    pub fn pull_open(&mut self, session: &mut Session) -> Result<bool, Error> {
        self.pull(session, PSEUDO_WORKER, None)
    }

    /// The pull and its entry are one transaction, so no task is ever held without a record.
    fn pull(
        &mut self,
        session: &mut Session,
        owner: AgentId,
        pinned: Option<(Uuid, Vec<AgentId>)>,
    ) -> Result<bool, Error> {
        let take = |session: &mut Session| {
            let Some(row) = session.optional(Batch::calling(PULL_TASK, arguments![owner]))? else {
                return Ok(Pulled::Nothing);
            };
            let task = TaskRow::read(&row)?;
            let chosen = match &pinned {
                Some((expected, chosen)) if *expected == task.task => chosen.clone(),
                Some(_) => return Ok(Pulled::Nothing),
                None => Vec::new(),
            };
            let query = "SELECT 1 AS found FROM catalog.operations WHERE operation_id = @P1";
            let execution = match task.execution {
                Some(id)
                    if session
                        .optional(Batch::new(query, arguments![id]))?
                        .is_some() =>
                {
                    id
                }
                // Left in the queue, it would come first for ever.
                _ => {
                    tracing::warn!(
                        "task {} belongs to no execution, and is left to expire",
                        task.task
                    );
                    return Ok(Pulled::Orphan);
                }
            };
            let mut journal = match Journal::read(session, execution)? {
                Some(journal) => journal,
                None => Journal::begin(session, execution, task.task, self.zone)?,
            };
            let entry = Entry::Pulled(Pull {
                task: task.task,
                job: task.job,
                owner: owner.0,
                count: task.count,
                most: task.most,
                chosen,
            });
            journal.store(session, std::slice::from_ref(&entry))?;
            journal.ledger.add(entry);
            Ok(Pulled::Task(Box::new(journal)))
        };
        match session.transaction_if(take, |pulled| !matches!(pulled, Pulled::Nothing))? {
            Pulled::Nothing => Ok(false),
            Pulled::Orphan => Ok(true),
            Pulled::Task(journal) => {
                let execution = journal.execution;
                let mut held = Held::new(*journal);
                if let Some(earlier) = self.held.remove(&execution) {
                    held.unstored = earlier.unstored;
                    // The dispatcher still has it if its lease was swept since we last looked.
                    if earlier.is_dispatched {
                        self.news.push(crate::News::Withdrawn(execution));
                    }
                }
                self.held.insert(execution, held);
                self.revisit(session, [execution]).map(|()| true)
            }
        }
    }
}

/// SSISDB refuses to add any worker to an open job, and to add one twice to a pinned job.
fn is_refused(
    session: &mut Session,
    job: Uuid,
    agent: AgentId,
    counts: fn(u32) -> bool,
) -> Result<bool, Error> {
    match session.rehearse(Batch::calling(ADD_JOB_WORKER, arguments![job, agent])) {
        Ok(_) => Ok(false),
        Err(error) if error.sql_number().is_some_and(counts) && session.connection.is_open() => {
            Ok(true)
        }
        Err(error) => Err(error),
    }
}
