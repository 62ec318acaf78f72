//! A worker that runs nothing. It joins, and makes a real worker's calls with its own certificate.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use client::{Api, Connection};
use model::api::TokenRequest;
use model::wire::{
    Held, HeldState, JoinRequest, Limit, Load, Profile, Report, RequestId, SyncReply, SyncRequest,
};
use model::{AgentId, AttemptId, BootId, HoldPolicy, Outcome, Role};
use settings::WorkerSettings;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio::time::Instant;
use trust::{Identity, JoinToken, WorkerKey};

use crate::Result;

/// An execution of it never ends.
pub const ENDLESS: &str = "SplitOrders.dtsx";

/// How the benchmark paces all of them.
pub struct Pace {
    /// Each lets the attempt end that has waited longest.
    pub may_end: Semaphore,
    /// One is added for each result that the master has stored.
    pub ended: Semaphore,
}

/// It has one slot.
pub struct StandIn {
    connection: Connection,
    request: SyncRequest,
    agent_heartbeat: Duration,
    task_heartbeat: Duration,
    next_heartbeat: Instant,
}

impl StandIn {
    /// Returns once it is registered and enabled.
    pub async fn join(api: &Api, folder: &Path, agent: AgentId, tags: String) -> Result<Self> {
        let token = TokenRequest::new(Role::Worker, None);
        let token: JoinToken = api.create_token(&token).await?.token.parse()?;
        let [key, certificate] = ["key", "pem"].map(|own| folder.join(format!("{agent}.{own}")));
        let request = JoinRequest {
            agent,
            signing_request: WorkerKey::open_or_create(&key)?.signing_request()?,
        };
        let (address, trust) = (api.address(), token.server_trust());
        let stranger = Connection::new(&address, &trust, None)?;
        let joined = stranger.join(&token.secret, &request).await?;
        fs::write(&certificate, joined.certificate)?;
        let identity = Identity::load(&certificate, &key)?;
        let settings = WorkerSettings::default();
        let mut stand_in = Self {
            connection: Connection::new(&address, &trust, Some(&identity))?,
            request: first_request(agent, tags, &settings),
            agent_heartbeat: settings.agent_heartbeat_interval,
            task_heartbeat: settings.task_heartbeat_interval,
            next_heartbeat: Instant::now(),
        };
        stand_in.call(None).await??;
        api.set_worker_enabled(&agent.to_string(), true).await?;
        Ok(stand_in)
    }

    /// Returns only with an error.
    pub async fn run(mut self, pace: Arc<Pace>) -> Result<()> {
        let mut reply = SyncReply::default();
        loop {
            let Some(assignment) = reply.assignments.pop() else {
                reply = self.call(None).await??;
                continue;
            };
            let (attempt, ends) = (assignment.attempt, assignment.work.package != ENDLESS);
            let mut leave = std::pin::pin!(pace.may_end.acquire());
            loop {
                // The call stays open when the result overtakes it, as a real worker's does.
                let renewal = self.call(Some((attempt, HeldState::Active)));
                tokio::select! {
                    renewed = renewal => drop(renewed??),
                    permit = &mut leave, if ends => break permit?.forget(),
                }
            }
            let result = HeldState::Ended(Report::without_events(Outcome::Succeeded));
            reply = self.call(Some((attempt, result))).await??;
            pace.ended.add_permits(reply.settled.len());
        }
    }

    fn call(&mut self, held: Option<(AttemptId, HeldState)>) -> JoinHandle<Result<SyncReply>> {
        let state = held.as_ref().map(|(_, state)| state);
        let (request, now) = (&mut self.request, Instant::now());
        request.id.sequence += 1;
        request.heartbeat = now >= self.next_heartbeat;
        if request.heartbeat {
            self.next_heartbeat = now + self.agent_heartbeat;
        }
        request.limit = (state == Some(&HeldState::Active)).then_some(Limit::MaxTaskCount(1));
        request.free_slots = request.limit.is_none().into();
        request.wait = match request.heartbeat || matches!(state, Some(HeldState::Ended(_))) {
            true => Duration::ZERO,
            false => self.task_heartbeat,
        };
        request.held = Vec::from_iter(held.map(|(attempt, state)| Held { attempt, state }));
        let (connection, request) = (self.connection.clone(), request.clone());
        tokio::spawn(async move { Ok(connection.sync(&request).await?) })
    }
}

fn first_request(agent: AgentId, tags: String, settings: &WorkerSettings) -> SyncRequest {
    let name = format!("host-{}", agent.0.as_u128());
    let profile = Profile {
        machine_name: name.clone(),
        name,
        description: String::new(),
        user_account: "scaleout".to_owned(),
        max_task_count: 1,
        tags: Some(tags),
        holds: HoldPolicy {
            lease: settings.lease_interval,
            tolerance: settings.heartbeat_error_tolerance,
        },
        log_retry_timeout: settings.execution_log_retry_timeout,
    };
    let boot = BootId {
        lineage: fastrand::u32(..),
        number: 1,
    };
    SyncRequest {
        id: RequestId {
            agent,
            boot,
            sequence: 0,
        },
        profile: Arc::new(profile),
        load: Load::default(),
        heartbeat: true,
        free_slots: 1,
        limit: None,
        held: Vec::new(),
        extension_left: Duration::ZERO,
        wait: Duration::ZERO,
    }
}
