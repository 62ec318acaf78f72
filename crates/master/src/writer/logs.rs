//! Logs that wait to be stored. Each commit takes a share of them, so a flood never holds up a status.

use std::collections::{BTreeSet, VecDeque};

use catalog::{CatalogWriter, Error};
use model::wire::{LogEntry, LogRecord};
use model::{AgentId, ExecutionId};
use tokio::sync::oneshot;

use super::Release;

/// What a commit carries, in bytes of messages. A record counts as [`RECORD_WEIGHT`] more.
const FULL_SHARE: usize = 512 * RECORD_WEIGHT;
/// What it carries when others wait for it.
const SMALL_SHARE: usize = FULL_SHARE / 4;
const RECORD_WEIGHT: usize = 512;

/// One call's records. Dropping it tells the caller that they were not stored.
pub struct Delivery {
    pub agent: AgentId,
    pub records: Vec<LogRecord>,
    /// Gets the records back, so that the writer does not spend its time on freeing them.
    pub answer: oneshot::Sender<Vec<LogRecord>>,
}

#[derive(Default)]
pub struct Logs {
    /// With how many of its records have been stored. They take turns.
    waiting: VecDeque<(Delivery, usize)>,
    is_owed_a_full_share: bool,
}

impl Logs {
    pub fn add(&mut self, delivery: Delivery) {
        self.waiting.push_back((delivery, 0));
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// While there is a backlog, at least every other share is a full one.
    pub fn store_share(
        &mut self,
        catalog: &mut dyn CatalogWriter,
        others_wait: bool,
        touched: &mut BTreeSet<ExecutionId>,
        releases: &mut Vec<Release>,
    ) -> Result<(), Error> {
        let is_small = others_wait && !self.is_owed_a_full_share;
        let mut room = if is_small { SMALL_SHARE } else { FULL_SHARE };
        while room > 0
            && let Some((delivery, stored)) = self.waiting.pop_front()
        {
            let mut end = stored;
            while let Some(record) = delivery.records.get(end).filter(|_| room > 0) {
                room = room.saturating_sub(weight(record));
                touched.insert(record.attempt.execution);
                end += 1;
            }
            match catalog.append_log(delivery.agent, &delivery.records[stored..end]) {
                Ok(()) if end < delivery.records.len() => self.waiting.push_back((delivery, end)),
                Ok(()) => releases.push(Box::new(|| drop(delivery.answer.send(delivery.records)))),
                Err(Error::Rejected(cause)) => tracing::error!("cannot store a log: {cause}"),
                Err(error) => return Err(error),
            }
        }
        self.is_owed_a_full_share = is_small && !self.is_empty();
        Ok(())
    }
}

fn weight(record: &LogRecord) -> usize {
    match &record.entry {
        LogEntry::Event(event) => RECORD_WEIGHT * (1 + event.context.len()) + event.message.len(),
        LogEntry::Statistic(_) | LogEntry::Lost { .. } => RECORD_WEIGHT,
    }
}
