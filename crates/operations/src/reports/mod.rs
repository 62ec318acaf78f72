//! What is worked out for people to look at. None of it changes anything.

mod activity;
mod drawing;
mod progress;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use catalog::{Catalog, Rejection};
use host::lock;
use model::admin::ObjectPath;
use model::api::{FoundLines, Graph, LoadSample, LogSearch, PackageCheck, WorkerCertificate};
use model::{AgentId, ExecutionId, Role, VersionId};

use crate::error::in_range;
use crate::{Caller, Error, Operations, Scheduler, blocking};
use progress::Progress;

const MOST_LINES: usize = 1000;
const LONGEST_SEARCH: usize = 1000;
const SAMPLES_KEPT: usize = 1440;
const GRAPHS_KEPT: usize = 16;
const CHECKS_KEPT: usize = 16;

/// Says why the built-in engine cannot run a package. A master knows nothing of the engine itself.
pub type Checker = fn(&package::Project, &str) -> Vec<String>;

/// What reports keep in memory.
pub struct Reporter {
    checker: Checker,
    load: Mutex<BTreeMap<AgentId, VecDeque<LoadSample>>>,
    /// The latest used is last. Each goes on from where its last reading ended.
    graphs: Mutex<VecDeque<Progress>>,
    /// A version never changes, and a large one takes a second to plan.
    checks: Mutex<VecDeque<(VersionId, Vec<PackageCheck>)>>,
}

impl Reporter {
    pub fn new(checker: Checker) -> Self {
        Self {
            checker,
            load: Mutex::default(),
            graphs: Mutex::default(),
            checks: Mutex::default(),
        }
    }

    /// Takes every worker, with a sample if it is in contact, and forgets the rest.
    pub fn note_load(&self, workers: Vec<(AgentId, Option<LoadSample>)>) {
        let mut load = lock(&self.load);
        let mut earlier = std::mem::take(&mut *load);
        for (agent, sample) in workers {
            let mut samples = earlier.remove(&agent).unwrap_or_default();
            if sample.is_some() && samples.len() == SAMPLES_KEPT {
                samples.pop_front();
            }
            samples.extend(sample);
            load.insert(agent, samples);
        }
    }
}

impl<S: Scheduler> Operations<S> {
    pub async fn search_log(
        &self,
        caller: &Caller,
        execution: ExecutionId,
        mut search: LogSearch,
    ) -> Result<FoundLines, Error> {
        self.require_on(caller, Role::Reader, execution)?;
        let limit = search.limit.unwrap_or(200);
        in_range("limit", limit as usize, 1, MOST_LINES)?;
        search.text = search.text.filter(|text| !text.is_empty());
        let length = search.text.as_ref().map_or(0, |text| text.chars().count());
        in_range("the length of text", length, 0, LONGEST_SEARCH)?;
        self.read(move |catalog| find_lines(catalog, execution, search, limit))
            .await
    }

    pub async fn graph(&self, caller: &Caller, execution: ExecutionId) -> Result<Graph, Error> {
        let detail = self.execution(caller, execution)?;
        let kept = {
            let mut graphs = lock(&self.reporter.graphs);
            let place = graphs.iter().position(|own| own.is_of(&detail));
            place.and_then(|place| graphs.remove(place))
        };
        let read = self.read(move |catalog| {
            let mut progress = kept.map_or_else(|| Progress::new(catalog, &detail), Ok)?;
            let graph = progress.read_on(catalog, &detail)?;
            Ok((progress, graph))
        });
        let (progress, graph) = read.await?;
        let mut graphs = lock(&self.reporter.graphs);
        if graphs.len() == GRAPHS_KEPT {
            graphs.pop_front();
        }
        graphs.push_back(progress);
        Ok(graph)
    }

    /// Of the current version.
    pub async fn check_project(
        &self,
        caller: &Caller,
        path: &ObjectPath,
    ) -> Result<Vec<PackageCheck>, Error> {
        caller.require_in(Role::Reader, &path.folder)?;
        let (version, checker) = (self.current_project(path)?.version, self.reporter.checker);
        let kept = &self.reporter.checks;
        if let Some((_, checks)) = lock(kept).iter().find(|own| own.0 == version) {
            return Ok(checks.clone());
        }
        let ispac = self.read(move |catalog| catalog.project_content(version));
        let ispac = ispac.await?.ok_or(Rejection::NoVersion(version))?;
        let check = move || {
            let project = package::Project::from_ispac(&ispac)?;
            let checks = project.package_names().map(|name| PackageCheck {
                package: name.to_owned(),
                obstacles: checker(&project, name),
            });
            Ok(checks.collect())
        };
        let checks: Vec<_> = blocking(check).await?.map_err(Error::BadProject)?;
        let mut kept = lock(kept);
        kept.push_front((version, checks.clone()));
        kept.truncate(CHECKS_KEPT);
        Ok(checks)
    }

    /// Oldest first.
    pub async fn worker_load(
        &self,
        caller: &Caller,
        worker: &str,
    ) -> Result<Vec<LoadSample>, Error> {
        let agent = self.worker(caller, worker).await?.id;
        let samples = lock(&self.reporter.load).get(&agent).cloned();
        Ok(samples.unwrap_or_default().into())
    }

    /// For each worker that this master has met, the one that lasts longest.
    pub async fn certificates(&self, caller: &Caller) -> Result<Vec<WorkerCertificate>, Error> {
        caller.require_somewhere(Role::Reader)?;
        let credentials = Arc::clone(&self.credentials);
        self.read(move |catalog| {
            let mut all = Vec::new();
            for worker in catalog.workers()? {
                let own = credentials.certificates_of(worker.id)?;
                let ends = own.iter().filter_map(|own| own.certificate.expiry().ok());
                all.extend(ends.max().map(|expiry_time| WorkerCertificate {
                    worker_id: worker.id,
                    expiry_time,
                }));
            }
            Ok(all)
        })
        .await
    }
}

/// The state is read before the end, and the end before the lines, so that a follower misses none.
fn find_lines(
    catalog: &dyn Catalog,
    execution: ExecutionId,
    mut search: LogSearch,
    limit: u32,
) -> Result<FoundLines, catalog::Error> {
    let state = catalog.log(execution, i64::MAX, 1)?;
    let complete = state.ok_or(Rejection::NoExecution(execution))?.complete;
    let newest = LogSearch {
        last: true,
        ..LogSearch::default()
    };
    let newest = catalog.search_log(execution, &newest, 1)?;
    let end = newest.first().map_or(0, |line| line.id);
    search.before = Some(search.before.unwrap_or(i64::MAX).min(end + 1));
    let mut events = catalog.search_log(execution, &search, limit + 1)?;
    let more = events.len() > limit as usize;
    events.truncate(limit as usize);
    events.sort_by_key(|line| line.id);
    Ok(FoundLines {
        events,
        more,
        end,
        complete,
    })
}
