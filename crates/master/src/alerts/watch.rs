//! Looks for failed executions, lost workers, a full disk and certificates near their end.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use catalog::Credentials;
use catalog::jobs::{Book, Mark, NewAlert};
use jiff::{SignedDuration, Timestamp};
use model::api::{AlertKind, ExecutionFilter, RunStatus, Worker};
use model::{AgentId, ExecutionId, Role, Severity, Status};
use operations::{Caller, Error, Operations, blocking};
use settings::MasterSettings;
use tokio::time::sleep;
use trust::Certificate;

use crate::jobs::{CALLER_PREFIX, logged};
use crate::writer::Writer;

/// Rounds overlap by this much, since SQL Server's clock gives the times of SSISDB's executions.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_mins(5);
const LONGEST_LOOK_BACK: SignedDuration = SignedDuration::from_hours(24);
const FAILURES_LOOKED_AT: u32 = 1000;

pub struct Watch {
    operations: Arc<Operations<Writer>>,
    caller: Caller,
    settings: MasterSettings,
    data: PathBuf,
    certificates: Vec<(String, Certificate)>,
    offline_since: HashMap<AgentId, Instant>,
}

impl Watch {
    pub fn new(
        operations: Arc<Operations<Writer>>,
        settings: &MasterSettings,
        data: &Path,
        certificates: Vec<(String, Certificate)>,
    ) -> Self {
        Self {
            operations,
            caller: Caller {
                name: "alerts".to_owned(),
                role: Role::Reader,
                folders: Vec::new(),
            },
            settings: settings.clone(),
            data: data.to_owned(),
            certificates,
            offline_since: HashMap::new(),
        }
    }

    pub async fn run(mut self) {
        loop {
            let own = self.certificates.iter();
            let own = own.filter_map(|(whose, certificate)| near_its_end(whose, certificate));
            let local = own.chain(self.low_disk()).collect();
            logged(self.raise(local, None).await);
            if self.operations.scheduler.is_serving() {
                logged(self.look_at_catalog().await);
            } else {
                self.offline_since.clear();
            }
            sleep(self.settings.alert_interval).await;
        }
    }

    async fn look_at_catalog(&mut self) -> Result<(), Error> {
        let began = Timestamp::now();
        let mut alerts = self.failures(began).await?;
        let workers = self.operations.workers(&self.caller).await?;
        let enabled: Vec<_> = workers.into_iter().filter(|own| own.enabled).collect();
        let lost = self.lost(&enabled);
        let credentials = Arc::clone(&self.operations.credentials);
        alerts.extend(blocking(move || near_their_ends(&enabled, &credentials)).await??);
        alerts.extend(lost);
        self.raise(alerts, Some(began)).await
    }

    async fn raise(&self, alerts: Vec<NewAlert>, watched: Option<Timestamp>) -> Result<(), Error> {
        let raise = move |book: &Book| {
            for alert in &alerts {
                book.raise(alert)?;
            }
            Ok(watched.map_or(Ok(()), |_| book.set_mark(Mark::Watched, watched))?)
        };
        self.operations.jobs.change(raise).await
    }

    async fn failures(&self, now: Timestamp) -> Result<Vec<NewAlert>, Error> {
        let watched = (self.operations.jobs).with(|book| Ok(book.mark(Mark::Watched)?));
        let since = watched.await?.unwrap_or(now).max(now - LONGEST_LOOK_BACK) - CLOCK_SLACK;
        let mut all = Vec::new();
        for status in [Status::Failed, Status::EndedUnexpectedly] {
            let filter = ExecutionFilter {
                status: Some(status),
                limit: Some(FAILURES_LOOKED_AT),
                ..ExecutionFilter::default()
            };
            all.extend(self.operations.executions(&self.caller, filter).await?);
        }
        all.retain(|own| own.end_time > Some(since));
        let untold = self.operations.jobs.with(move |book| {
            let mut untold = Vec::new();
            for own in all {
                if !is_left_to_a_job(book, &own.caller, own.execution_id)? {
                    untold.push(own);
                }
            }
            Ok(untold)
        });
        let alerts = untold.await?.into_iter().rev().map(|own| {
            let (id, status) = (own.execution_id, own.status);
            NewAlert {
                kind: AlertKind::Failure,
                occasion: format!("execution {id}"),
                subject: format!("{}/{}/{} failed", own.folder, own.project, own.package),
                detail: format!("Execution {id}: {status}; see `scaleout logs {id}`."),
            }
        });
        Ok(alerts.collect())
    }

    fn lost(&mut self, enabled: &[Worker]) -> Vec<NewAlert> {
        let earlier = std::mem::take(&mut self.offline_since);
        let mut alerts = Vec::new();
        for worker in enabled.iter().filter(|own| !own.online) {
            let since = earlier.get(&worker.id).copied();
            let since = since.unwrap_or_else(Instant::now);
            self.offline_since.insert(worker.id, since);
            if since.elapsed() >= self.settings.alert_worker_absence {
                alerts.push(NewAlert {
                    kind: AlertKind::LostWorker,
                    occasion: format!("{} {}", worker.id, worker.last_online_time),
                    subject: format!("Worker {} is lost", worker.name),
                    detail: format!(
                        "It is enabled, on {}, and its last heartbeat was at {:.0}.",
                        worker.machine_name, worker.last_online_time
                    ),
                });
            }
        }
        alerts
    }

    fn low_disk(&self) -> Option<NewAlert> {
        let least = u64::from(self.settings.alert_free_disk_mb);
        let free = (host::free_disk_mb(&self.data).ok()).filter(|&free| free < least)?;
        Some(NewAlert {
            kind: AlertKind::LowDisk,
            occasion: today(),
            subject: "The master's disk is nearly full".to_owned(),
            detail: format!("Its data folder has {free} MB free, of the {least} MB wanted."),
        })
    }
}

/// A job answers for an execution that its step waits for, since it may retry it or have another
/// way. It never learns how the others end.
fn is_left_to_a_job(book: &Book, caller: &str, id: ExecutionId) -> Result<bool, Error> {
    let of_job = caller.strip_prefix(CALLER_PREFIX);
    let Some(run_id) = of_job.and_then(|own| own.rsplit_once(':')?.1.parse::<i64>().ok()) else {
        return Ok(false);
    };
    let Some(run) = book.run(run_id)? else {
        return Ok(true);
    };
    let mut tries = run.tries.iter();
    Ok(tries.any(|own| own.execution_id == Some(id) && own.status != RunStatus::Succeeded))
}

fn near_their_ends(workers: &[Worker], credentials: &Credentials) -> Result<Vec<NewAlert>, Error> {
    let mut alerts = Vec::new();
    for Worker { id, name, .. } in workers {
        let whose = format!("worker {name}");
        // After a renewal, the newest is the one in use.
        let all = credentials.certificates_of(*id)?;
        let newest = (all.iter()).max_by_key(|own| own.certificate.expiry().ok());
        alerts.extend(newest.and_then(|own| near_its_end(&whose, &own.certificate)));
    }
    Ok(alerts)
}

fn near_its_end(whose: &str, certificate: &Certificate) -> Option<NewAlert> {
    let finding = certificate.examine("The certificate");
    (finding.severity != Severity::Ok).then(|| NewAlert {
        kind: AlertKind::Certificate,
        occasion: format!("{} {}", certificate.thumbprint(), today()),
        subject: format!("The certificate of {whose} is near its end"),
        detail: finding.message,
    })
}

fn today() -> String {
    Timestamp::now().strftime("%F").to_string()
}
