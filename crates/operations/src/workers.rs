use std::sync::Arc;

use catalog::Catalog;
use model::api::Worker;
use model::node::{NODE_TAG, RUNTIME_TAG};
use model::{AgentId, Role};

use crate::{Caller, Error, Operations, RuntimeError, Scheduler, blocking};

impl<S: Scheduler> Operations<S> {
    pub async fn workers(&self, caller: &Caller) -> Result<Vec<Worker>, Error> {
        caller.require_somewhere(Role::Reader)?;
        let stored = self.read(|catalog| catalog.workers()).await?;
        self.scheduler.describe(stored).await
    }

    /// `worker` is an id or a name, here and below.
    pub async fn worker(&self, caller: &Caller, worker: &str) -> Result<Worker, Error> {
        caller.require_somewhere(Role::Reader)?;
        let (catalog, wanted) = (Arc::clone(&self.catalog), [worker.to_owned()]);
        let stored = blocking(move || find_all(&*catalog, &wanted)).await??;
        let described = self.scheduler.describe(stored).await?.pop();
        described.ok_or_else(|| Error::NoWorker(worker.to_owned()))
    }

    /// A disabled worker takes no new work and finishes what it has.
    pub async fn set_worker_enabled(
        &self,
        caller: &Caller,
        worker: &str,
        enabled: bool,
    ) -> Result<Worker, Error> {
        caller.require(Role::Admin)?;
        let Worker {
            id: agent, name, ..
        } = self.worker(caller, worker).await?;
        let action = format!(
            "{} worker {name} ({agent})",
            if enabled { "enable" } else { "disable" }
        );
        self.audited(caller, action, self.scheduler.set_enabled(agent, enabled))
            .await?;
        self.worker(caller, &agent.to_string()).await
    }

    /// Forgets the worker and revokes its certificates. Its executions stay in the history.
    pub async fn delete_worker(&self, caller: &Caller, worker: &str) -> Result<Worker, Error> {
        caller.require(Role::Admin)?;
        let worker = self.worker(caller, worker).await?;
        let has_tag = |kind| worker.tags.iter().any(|tag| tag.starts_with(kind));
        if worker.online && has_tag(RUNTIME_TAG) && has_tag(NODE_TAG) {
            return Err(RuntimeError::LiveNode(worker.name).into());
        }
        let busy = |held| Error::WorkerBusy {
            name: worker.name.clone(),
            held,
        };
        let (credentials, agent) = (Arc::clone(&self.credentials), worker.id);
        let delete = async {
            let deleted = self.scheduler.delete_worker(agent, credentials);
            deleted.await?.map_err(busy)
        };
        self.audited(
            caller,
            format!("delete worker {} ({agent})", worker.name),
            delete,
        )
        .await?;
        Ok(worker)
    }
}

/// A few ids are found without reading every worker.
pub fn find_all(catalog: &dyn Catalog, ids_or_names: &[String]) -> Result<Vec<Worker>, Error> {
    const MOST_LOOK_UPS: usize = 4;
    let mut known = Vec::new();
    if ids_or_names.len() <= MOST_LOOK_UPS {
        for id in ids_or_names.iter().filter_map(|own| own.parse().ok()) {
            known.extend(catalog.worker(id)?);
        }
    }
    if known.len() < ids_or_names.len() {
        known = catalog.workers()?;
    }
    let found = ids_or_names.iter().map(|own| find(&known, own).cloned());
    found.collect()
}

fn find<'a>(workers: &'a [Worker], id_or_name: &str) -> Result<&'a Worker, Error> {
    let id = id_or_name.parse::<AgentId>().ok();
    if let Some(worker) = workers.iter().find(|worker| Some(worker.id) == id) {
        return Ok(worker);
    }
    let named = workers
        .iter()
        .filter(|worker| package::same_name(&worker.name, id_or_name));
    let name = id_or_name.to_owned();
    match named.collect::<Vec<_>>()[..] {
        [] => Err(Error::NoWorker(name)),
        [only] => Ok(only),
        ref several => Err(Error::AmbiguousWorker {
            name,
            ids: several.iter().map(|one| one.id).collect(),
        }),
    }
}
