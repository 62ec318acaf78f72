//! Wakes those who follow an execution when its status or log has changed.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard};

use model::ExecutionId;
use tokio::sync::watch;

#[derive(Default)]
pub struct Watchers(Mutex<HashMap<ExecutionId, Watched>>);

struct Watched {
    sender: watch::Sender<()>,
    watchers: usize,
}

pub struct Watch<'a> {
    watchers: &'a Watchers,
    execution: ExecutionId,
    receiver: watch::Receiver<()>,
}

impl Watchers {
    /// Call it after the commit.
    pub fn notify(&self, executions: impl IntoIterator<Item = ExecutionId>) {
        let all = self.lock();
        for watched in executions
            .into_iter()
            .filter_map(|execution| all.get(&execution))
        {
            watched.sender.send_replace(());
        }
    }

    /// Call it before the first read, so that no change falls between the two.
    pub(crate) fn watch(&self, execution: ExecutionId) -> Watch<'_> {
        let mut all = self.lock();
        let fresh = || Watched {
            sender: watch::Sender::new(()),
            watchers: 0,
        };
        let watched = all.entry(execution).or_insert_with(fresh);
        watched.watchers += 1;
        Watch {
            watchers: self,
            execution,
            receiver: watched.sender.subscribe(),
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<ExecutionId, Watched>> {
        host::lock(&self.0)
    }
}

impl Watch<'_> {
    pub async fn changed(&mut self) {
        // The sender lives as long as any watch does.
        let _ = self.receiver.changed().await;
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        let mut all = self.watchers.lock();
        if let Some(watched) = all.get_mut(&self.execution) {
            watched.watchers -= 1;
            if watched.watchers == 0 {
                all.remove(&self.execution);
            }
        }
    }
}
